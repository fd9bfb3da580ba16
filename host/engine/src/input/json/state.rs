//! The states of the reader, each with what only it needs.

use std::ops::ControlFlow;
use std::sync::Arc;

use unspool_sdk::Buffer;

use crate::input::diagnosis::Damage;
use crate::input::item_spool::ItemSpool;
use crate::input::walker::Walker;

/// It is moved at every step, so what is large is boxed.
#[derive(Default)]
pub enum State {
    #[default]
    Between,
    /// Checking the value at `start` as a whole.
    Whole,
    /// Walking the document at `start`, and holding back its items.
    Holding(Box<Holding>),
    /// Looking at what follows the valid value at `start`.
    Following(Following),
    /// Handing on the items of the document at `start` as they come.
    Streaming(Box<Streaming>),
    /// Waiting for enough text to say what is wrong.
    Damaged(Damage),
    /// Looking for a line to resume at. What is skipped so far is in `Recovery`, since a value that may be part of it
    /// goes through the other states.
    Skipping,
}

/// The next state: `Continue` to go on in it now, and `Break` to wait in it for more text.
pub type Next = ControlFlow<State, State>;

#[derive(Default)]
pub struct Holding {
    pub walker: Walker,
    pub items: Vec<HeldItem>,
}

/// A valid item, placed from the start of its document. No count passes `MAX_JUDGED_WHOLE`.
pub struct HeldItem {
    pub offset: u32,
    pub lines: u32,
    pub len: u32,
    pub has_spaces: bool,
}

pub struct Following {
    pub len: usize,
    /// Its items, if those are the records.
    pub items: Option<Box<Holding>>,
    /// How much text behind the cursor is known not to end its line, while the end is awaited.
    pub searched: usize,
}

pub struct Streaming {
    pub walker: Walker,
    /// Whether an item or its text has been let go, so that the document can no longer fail as one record.
    pub is_partly_consumed: bool,
    pub kept: Kept,
}

/// How the items of a document get the fields that `keep` names.
#[derive(Default)]
pub enum Kept {
    /// There has been no item yet.
    #[default]
    Undecided,
    /// All came before the items.
    Known(Arc<Buffer>),
    /// Some may yet come, so the items wait.
    Awaited(Box<ItemSpool>),
}
