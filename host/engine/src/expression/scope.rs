//! What an evaluation works with: the record's fields, its budget, and memory for the values that it makes.

use std::cell::{Cell, RefCell};

use bumpalo::Bump;
use regex::bytes::Regex;
use smallvec::SmallVec;
use unspool_sdk::{Place, Value};

use super::budget::Budget;
use super::fault::Result;
use super::fields::Fields;
use super::indexes::Indexes;
use super::value::Val;

/// The memory that one thread's evaluations use, one after another.
#[derive(Default)]
pub struct Workspace {
    arena: Arena,
    indexes: RefCell<Indexes>,
    pattern: RefCell<LastPattern>,
    text: RefCell<Vec<u8>>,
}

/// The last pattern that came from a record, which is often the next one too.
#[derive(Default)]
pub struct LastPattern(pub Option<(Vec<u8>, Regex)>);

#[derive(Default)]
struct Arena {
    memory: Bump,
    /// What the budget has been charged for it.
    size: Cell<usize>,
}

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// By [`FieldId`](super::fields::FieldId).
    pub fields: &'a [Option<Value<'a>>],
    pub budget: &'a Budget<'a>,
    /// Whether what is being evaluated may be evaluated many times for this record.
    pub repeats: bool,
    workspace: &'a Workspace,
    arena: &'a Arena,
}

impl<'a> Scope<'a> {
    /// Also gives the place of the last of `fields`.
    #[inline(always)]
    pub fn new(
        record: Value<'a>,
        fields: &Fields,
        workspace: &'a mut Workspace,
        budget: &'a Budget<'a>,
    ) -> (Self, Option<Place<'a>>) {
        workspace.arena.memory.reset();
        workspace.arena.size.set(0);
        workspace.indexes.get_mut().clear();
        let found = workspace.arena.memory.alloc_slice_fill_copy(fields.len(), None);
        let last = fields.find(record, found);
        (Self { fields: found, budget, repeats: false, workspace, arena: &workspace.arena }, last)
    }

    pub fn repeating(&self) -> Self {
        Self { repeats: true, ..*self }
    }

    /// Frees whatever `work` makes as soon as it returns, so that a loop's memory does not grow with its length.
    #[inline]
    pub fn temporarily<T>(&self, work: impl FnOnce(&Scope) -> T) -> T {
        let arena = Arena::default();
        let outcome = work(&Scope { arena: &arena, ..*self });
        self.budget.give_back(arena.size.get());
        outcome
    }

    pub fn indexes(&self) -> &RefCell<Indexes> {
        &self.workspace.indexes
    }

    pub fn last_pattern(&self) -> &RefCell<LastPattern> {
        &self.workspace.pattern
    }

    /// Room for `len` values, each of them `filler` to begin with.
    #[inline]
    pub fn room<T: Copy>(&self, len: usize, filler: T) -> Result<&'a mut [T]> {
        self.charge(len.saturating_mul(size_of::<T>()))?;
        Ok(self.arena.memory.alloc_slice_fill_copy(len, filler))
    }

    #[inline]
    pub fn keep<T: Copy>(&self, values: &[T]) -> Result<&'a mut [T]> {
        self.charge(size_of_val(values))?;
        Ok(self.arena.memory.alloc_slice_copy(values))
    }

    #[inline]
    fn charge(&self, bytes: usize) -> Result<()> {
        self.budget.take(bytes)?;
        self.arena.size.set(self.arena.size.get() + bytes);
        Ok(())
    }

    /// Keeps values whose number is not known beforehand, up to the first error.
    #[inline(always)]
    pub fn collect<T: Copy>(&self, values: impl Iterator<Item = Result<T>>) -> Result<&'a [T]> {
        let (mut gathered, mut values) = (SmallVec::<[T; 16]>::new(), values);
        let outcome = values.try_for_each(|value| {
            gathered.push(value?);
            self.budget.take(size_of::<T>())
        });
        let kept = outcome.and_then(|()| self.keep(&gathered));
        self.budget.give_back(size_of_val(gathered.as_slice()));
        Ok(kept?)
    }

    /// The string that `write` builds. It must not build another meanwhile.
    #[inline]
    pub fn text(&self, write: impl FnOnce(&mut TextBuilder) -> Result<()>) -> Result<Val<'a>> {
        let mut bytes = self.workspace.text.borrow_mut();
        bytes.clear();
        let outcome = write(&mut TextBuilder { bytes: &mut bytes, budget: self.budget });
        let kept = outcome.and_then(|()| self.keep(&bytes));
        self.budget.give_back(bytes.len());
        Ok(Val::Text(kept?))
    }
}

pub struct TextBuilder<'a> {
    bytes: &'a mut Vec<u8>,
    budget: &'a Budget<'a>,
}

impl TextBuilder<'_> {
    #[inline]
    pub fn push(&mut self, piece: &[u8]) -> Result<()> {
        self.budget.take(piece.len())?;
        self.bytes.extend_from_slice(piece);
        self.budget.work(piece.len())
    }

    /// For numbers and times, which are short.
    pub fn display(&mut self, value: impl std::fmt::Display) -> Result<()> {
        let written = self.reserving(0, |bytes| std::io::Write::write_fmt(bytes, format_args!("{value}")))?;
        written.expect("a vector takes every write");
        Ok(())
    }

    /// Lets `write` append to the text, if there is memory for the `most` that it could.
    pub fn reserving<T>(&mut self, most: usize, write: impl FnOnce(&mut Vec<u8>) -> T) -> Result<T> {
        self.budget.take(most)?;
        let (before, outcome) = (self.bytes.len(), write(self.bytes));
        self.budget.give_back(most);
        self.budget.take(self.bytes.len() - before).map(|()| outcome)
    }
}
