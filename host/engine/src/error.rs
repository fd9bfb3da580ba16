use std::io;

use crate::printable::Printable;
use crate::{Failure, UnmatchedPath};

/// Why a run ended early.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A record failed, or the input could not be read on. All that came before it was written.
    #[error("{0}")]
    Stopped(Box<Failure>),
    /// The records could not be written.
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    /// The dead letters could not be written.
    #[error("cannot write dead letters: {0}")]
    DeadLetters(io::Error),
    /// No worker thread could be started.
    #[error("cannot start a thread: {0}; see `ulimit -v` and `ulimit -u`")]
    Thread(io::Error),
    /// An input, once decompressed, was larger than [`Input::at_most`](crate::Input::at_most) allows.
    #[error("the input is larger than {0} bytes")]
    InputTooLarge(u64),
    /// No record was written, and a step reads a path that is spelt nearly like one that the records had.
    #[error("nothing was written, and in step `{}` {path}", Printable(step))]
    MisspeltPath {
        /// The step's id.
        step: String,
        /// The path, and the one that it is like.
        path: Box<UnmatchedPath>,
    },
    /// The flag given to [`Run::cancel_on`](crate::Run::cancel_on) was raised.
    #[error("cancelled")]
    Cancelled,
}
