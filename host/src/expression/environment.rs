//! The functions and variables that a rewritten expression may name.

use std::sync::{Arc, LazyLock};

use cel::common::types::{CelBool, CelNull, DYN_TYPE};
use cel::common::value::CowVal;
use cel::parser::Macro;
use cel::{Env, ExecutionError};

use super::tree::coalesce;

/// `@get(container, key)` is the element or null; with a third argument, whether there is one.
pub const GET: &str = "@get";

pub fn environment() -> &'static Arc<Env> {
    static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
        let mut env = Env::stdlib().with_optional_support(false);
        env.add_library(cel::extensions::Strings::default())
            .and_then(|()| env.add_overload(GET, "get", vec![DYN_TYPE, DYN_TYPE], get))
            .and_then(|()| env.add_overload(GET, "has", vec![DYN_TYPE, DYN_TYPE, DYN_TYPE], get))
            .and_then(|()| env.add_macro(Macro::global_var_arg("coalesce", |_, _, choices| Ok(coalesce(choices)))))
            .expect("these names are not taken");
        Arc::new(env)
    });
    &ENVIRONMENT
}

fn get<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let key = args[1].as_ref();
    let element = match &args[0] {
        CowVal::Borrowed(container) => container.as_indexer().and_then(|indexer| indexer.get(key).ok()),
        CowVal::Owned(container) => {
            container.as_indexer().and_then(|indexer| Some(indexer.get(key).ok()?.into_owned().into()))
        }
    };
    Ok(if args.len() == 3 { truth(element.is_some()) } else { element.unwrap_or(CowVal::Borrowed(&CelNull)) })
}

pub fn truth<'b, 'v>(is_true: bool) -> CowVal<'b, 'v> {
    CowVal::Borrowed(if is_true { &CelBool::TRUE } else { &CelBool::FALSE })
}

/// What a variable of the rewritten expression says of its field.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Value,
    IsPresent,
    /// It is present and not null.
    IsKnown,
}

impl Reading {
    const ALL: [Self; 3] = [Self::Value, Self::IsPresent, Self::IsKnown];

    /// No expression can spell such a name.
    pub fn variable(self, field: usize) -> String {
        format!("${}", field * Self::ALL.len() + self as usize)
    }

    pub fn of_variable(name: &str) -> Option<(Self, usize)> {
        let number: usize = name.strip_prefix('$')?.parse().ok()?;
        Some((Self::ALL[number % Self::ALL.len()], number / Self::ALL.len()))
    }
}

pub fn pattern_name(index: usize) -> String {
    format!("@matches{index}")
}
