//! Functions and macros. [`table`] lists them all, and the other modules compute them.

mod convert;
mod duration;
mod format;
mod math;
mod pattern;
mod table;
mod text;
mod time;
mod zone;

use std::ops::RangeInclusive;

pub(super) use duration::Seconds;
pub(super) use pattern::LastPattern;
pub(super) use time::{Rfc3339, timestamp};

use super::fault::{Fault, Result};
use super::node::{Constant, LoopKind};
use super::number::{Number, Rounding};
use super::scope::Scope;
use super::value::Val;

/// A function or macro that expressions can call.
pub struct Function {
    group: &'static str,
    name: &'static str,
    usage: &'static str,
    summary: &'static str,
    style: Style,
    /// With the receiver.
    arity: RangeInclusive<usize>,
    takes_null: bool,
    pub(super) body: Body,
    /// How it makes its argument whole, if it does.
    pub(super) rounding: Option<Rounding>,
    /// The position of an argument that is worth making ready, when it is a literal string.
    pub(super) prepare: Option<(usize, Prepare)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Global,
    Method,
    Either,
}

#[derive(Clone, Copy)]
pub(super) enum Body {
    Compute(Compute),
    Loop(LoopKind),
    Has,
    Coalesce,
}

pub(super) type Compute = for<'a> fn(Call<'_, 'a>) -> Result<Val<'a>>;
pub(super) type Prepare = fn(&[u8]) -> Result<Constant, String>;

impl Function {
    /// All of them, those of one group together.
    pub fn all() -> &'static [Self] {
        table::FUNCTIONS
    }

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

    pub(super) fn named(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|function| function.name == name)
    }

    /// Whether `space.name(...)` means a function in a namespace, and not a method of the field `space`.
    pub(super) fn is_in_namespace(space: &str, name: &str) -> bool {
        let is_space =
            Self::all().iter().any(|function| function.name.split_once('.').is_some_and(|(known, _)| known == space));
        is_space && Self::named(name).is_none_or(|method| method.style == Style::Global)
    }

    pub(super) fn accepts(&self, has_receiver: bool, args: usize) -> bool {
        self.arity.contains(&args) && self.style != if has_receiver { Style::Global } else { Style::Method }
    }

    #[inline(always)]
    pub(super) fn takes_null(&self) -> bool {
        self.takes_null
    }
}

/// The arguments of one call, which are as many as the table says. Each accessor fails on another kind of value.
#[derive(Clone, Copy)]
pub(super) struct Call<'c, 'a> {
    pub function: &'c Function,
    pub args: &'c [Val<'a>],
    pub scope: &'c Scope<'a>,
}

impl<'a> Call<'_, 'a> {
    #[inline(always)]
    fn decoded(self, at: usize) -> Result<Val<'a>> {
        let value = self.args[at].decoded(self.scope)?;
        self.scope.budget.work(if let Val::Text(text) = value { text.len() } else { 0 })?;
        Ok(value)
    }

    #[inline(always)]
    fn text(self, at: usize) -> Result<&'a [u8]> {
        if let Some(text) = self.args[at].as_text() {
            return self.scope.budget.work(text.len()).map(|()| text);
        }
        if let Val::Text(text) = self.decoded(at)? { Ok(text) } else { Err(self.mismatch()) }
    }

    #[inline(always)]
    fn number(self, at: usize) -> Result<Number> {
        if let Val::Number(number) = self.decoded(at)? { Ok(number) } else { Err(self.mismatch()) }
    }

    #[inline]
    fn whole(self, at: usize) -> Result<i128> {
        self.number(at)?.whole().ok_or_else(|| self.mismatch())
    }

    /// The same for an argument that may be left out.
    fn optional<T>(self, at: usize, read: fn(Self, usize) -> Result<T>) -> Result<Option<T>> {
        (at < self.args.len()).then(|| read(self, at)).transpose()
    }

    /// The function does not take these values.
    #[cold]
    fn mismatch(self) -> Fault {
        let Function { name, usage, .. } = self.function;
        let hint = match self.args[0].type_name() {
            "list" if *name == "contains" => " (for a list, `item in list`)",
            "string" if usage.contains("timestamp") => " (`parseTime` makes a timestamp of text)",
            _ => "",
        };
        Fault::new(&format!("expected `{usage}`{hint}"), self.args)
    }

    /// An error about argument `at`.
    fn error(self, at: usize, expected: &str) -> Fault {
        Fault::new(expected, &self.args[at..=at])
    }
}
