//! What a function is, and how it gets at its arguments.

use std::ops::RangeInclusive;

use crate::expression::constant::Constant;
use crate::expression::fault::{Fault, Result};
use crate::expression::number::{Number, Rounding};
use crate::expression::scope::Scope;
use crate::expression::value::Val;

/// A function or macro that expressions can call.
pub struct Function {
    pub(super) group: &'static str,
    pub(super) name: &'static str,
    pub(super) usage: &'static str,
    pub(super) summary: &'static str,
    pub(super) style: Style,
    /// With the receiver.
    pub(super) arity: RangeInclusive<usize>,
    pub(super) takes_null: bool,
    pub(in crate::expression) body: Body,
    /// How it makes its argument whole, if it does.
    pub(in crate::expression) rounding: Option<Rounding>,
    /// The position of an argument that is worth making ready, when it is a literal string.
    pub(in crate::expression) prepare: Option<(usize, Prepare)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Global,
    Method,
    Either,
}

#[derive(Clone, Copy)]
pub(in crate::expression) enum Body {
    Compute(Compute),
    Loop(LoopKind),
    Has,
    Coalesce,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LoopKind {
    All,
    Exists,
    ExistsOne,
    Filter,
    Map,
}

pub(in crate::expression) type Compute = for<'a> fn(Call<'_, 'a>) -> Result<Val<'a>>;
pub(in crate::expression) type Prepare = fn(&[u8]) -> Result<Constant, String>;

impl Function {
    /// What it is about, such as `Text` or `Time`.
    pub fn group(&self) -> &'static str {
        self.group
    }

    /// Its name, with its namespace if it has one.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// How it is called: `text.substring(start[, end])`.
    pub fn usage(&self) -> &'static str {
        self.usage
    }

    /// What it gives.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    pub(in crate::expression) fn accepts(&self, has_receiver: bool, args: usize) -> bool {
        self.arity.contains(&args) && self.style != if has_receiver { Style::Global } else { Style::Method }
    }

    #[inline(always)]
    pub(in crate::expression) fn takes_null(&self) -> bool {
        self.takes_null
    }
}

/// The arguments of one call, which are as many as the table says. Each accessor fails on another kind of value.
#[derive(Clone, Copy)]
pub(in crate::expression) struct Call<'c, 'a> {
    pub function: &'c Function,
    pub args: &'c [Val<'a>],
    pub scope: &'c Scope<'a>,
}

impl<'a> Call<'_, 'a> {
    #[inline(always)]
    pub(super) fn decoded(self, at: usize) -> Result<Val<'a>> {
        let value = self.args[at].decoded(self.scope)?;
        self.scope.budget.work(if let Val::Text(text) = value { text.len() } else { 0 })?;
        Ok(value)
    }

    #[inline(always)]
    pub(super) fn text(self, at: usize) -> Result<&'a [u8]> {
        if let Some(text) = self.args[at].as_text() {
            return self.scope.budget.work(text.len()).map(|()| text);
        }
        if let Val::Text(text) = self.decoded(at)? { Ok(text) } else { Err(self.mismatch()) }
    }

    #[inline(always)]
    pub(super) fn number(self, at: usize) -> Result<Number> {
        if let Val::Number(number) = self.decoded(at)? { Ok(number) } else { Err(self.mismatch()) }
    }

    #[inline]
    pub(super) fn whole(self, at: usize) -> Result<i128> {
        self.number(at)?.whole().ok_or_else(|| self.mismatch())
    }

    /// The same for an argument that may be left out.
    pub(super) fn optional<T>(self, at: usize, read: fn(Self, usize) -> Result<T>) -> Result<Option<T>> {
        (at < self.args.len()).then(|| read(self, at)).transpose()
    }

    /// The function does not take these values.
    #[cold]
    pub(super) fn mismatch(self) -> Fault {
        let Function { name, usage, .. } = self.function;
        let hint = match self.args[0].type_name() {
            "list" if *name == "contains" => " (for a list, `item in list`)",
            "string" if usage.contains("timestamp") => " (`parseTime` makes a timestamp of text)",
            _ => "",
        };
        Fault::new(&format!("expected `{usage}`{hint}"), self.args)
    }

    /// An error about argument `at`.
    pub(super) fn error(self, at: usize, expected: &str) -> Fault {
        Fault::new(expected, &self.args[at..=at])
    }
}
