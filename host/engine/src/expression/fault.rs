use super::fields::FieldId;
use super::value::Val;
use crate::reason::Reason;

pub type Result<T, E = Fault> = std::result::Result<T, E>;

/// Why part of an expression has no value.
#[repr(C, u64)]
pub enum Fault {
    /// It met a null, from this field if that is known. The nearest test around it is then not true.
    Undecided(Option<FieldId>),
    /// What was expected, and what was found. `&&`, `||`, `all` and `exists` can do without such a part.
    Error(Box<Reason>),
    /// Nothing can make up for this, or for the next.
    Limit(Box<Reason>),
    Halt,
}

impl Fault {
    /// `expected` is what failures are counted by, so it holds nothing of the record.
    #[cold]
    pub fn new(expected: &str, found: &[Val]) -> Self {
        let found: Vec<_> = found.iter().map(ToString::to_string).collect();
        Self::Error(Reason::new(expected).with_note(format!("it got {}", found.join(" and "))).into())
    }

    pub fn is_final(&self) -> bool {
        matches!(self, Self::Limit(_) | Self::Halt)
    }
}
