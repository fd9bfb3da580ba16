//! What to do where an array is expected, at any level of `field`.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Kind, Pattern, Result, Value, bail};

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnNothing {
    #[default]
    Drop,
    Pass,
    Keep,
    Error,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnOther {
    #[default]
    Error,
    Drop,
    Pass,
    Wrap,
}

#[derive(Clone, Copy)]
pub struct Policies {
    pub on_empty: OnNothing,
    pub on_missing: OnNothing,
    pub on_other: OnOther,
}

pub enum Action<'a> {
    /// The value is an array that has items.
    Unroll(Value<'a>),
    /// The value is the only item.
    Wrap(Value<'a>),
    /// One record with a null item.
    Keep,
    Pass,
    Drop,
}

/// The policies as they apply to one array.
pub struct Policy {
    policies: Policies,
    name: String,
    empty_reason: String,
    missing_reason: String,
}

impl Policy {
    pub fn new(policies: Policies, array: &Pattern) -> Self {
        Self {
            policies,
            name: array.to_string(),
            empty_reason: format!("`{array}` is empty"),
            missing_reason: format!("`{array}` is missing or null"),
        }
    }

    /// `dropped` hears the reason for [`Action::Drop`].
    #[inline(always)]
    pub fn decide<'a>(&self, value: Option<Value<'a>>, dropped: impl FnOnce(&str)) -> Result<Action<'a>> {
        let (policy, setting, reason) = match value.filter(|value| !value.is_null()) {
            None => (self.policies.on_missing, "on_missing", &self.missing_reason),
            Some(other) if other.kind() != Kind::Array => return self.decide_other(other, dropped),
            Some(array) if array.is_empty() => (self.policies.on_empty, "on_empty", &self.empty_reason),
            Some(array) => return Ok(Action::Unroll(array)),
        };
        Ok(match policy {
            OnNothing::Error => bail!("{reason}, and `{setting}` is `error`"),
            OnNothing::Pass => Action::Pass,
            OnNothing::Keep => Action::Keep,
            OnNothing::Drop => {
                dropped(reason);
                Action::Drop
            }
        })
    }

    fn decide_other<'a>(&self, other: Value<'a>, dropped: impl FnOnce(&str)) -> Result<Action<'a>> {
        let reason = || format!("`{}` is {}, not an array", self.name, other.kind());
        Ok(match self.policies.on_other {
            OnOther::Error => bail!("{}; `on_other` can wrap, pass or drop it", reason()),
            OnOther::Pass => Action::Pass,
            OnOther::Wrap => Action::Wrap(other),
            OnOther::Drop => {
                dropped(&reason());
                Action::Drop
            }
        })
    }
}
