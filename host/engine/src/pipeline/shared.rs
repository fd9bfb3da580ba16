//! What the workers of one run have in common.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;

use super::LivePipeline;
use super::cancellation::Cancellation;
use super::ordered::Ordered;
use super::ticket_lock::TicketLock;
use super::tickets::Tickets;
use crate::callback::Callback;
use crate::incident::FileNames;
use crate::input::{InputSurvey, Parser};
use crate::report::Report;
use crate::trace::tracer::Tracer;

pub struct Shared<'a> {
    pub pipeline: LivePipeline,
    pub tickets: Mutex<Tickets>,
    /// The parser that has seen every chunk so far, and how many more records are wanted.
    pub parser: TicketLock<(Parser, u64)>,
    /// Whether that parser was idle when last seen, so that guessing it still is will likely pay.
    pub parser_is_idle: AtomicBool,
    pub output: Ordered<'a>,
    pub cancellation: Cancellation<'a>,
    pub files: FileNames,
    pub report: Mutex<Report>,
    pub survey: Option<Arc<InputSurvey>>,
    pub tracer: Option<&'a Tracer>,
    pub callback: Option<&'a dyn Callback>,
    pub replays: bool,
    pub samples: usize,
    pub checks_paths: bool,
    /// Whether each job gets new instances of the stateless steps.
    pub renews_instances: bool,
}
