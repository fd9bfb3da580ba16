//! Feeds chunks to the reader for the input's format, and keeps the text that it has not done with.

use std::sync::atomic::Ordering::Relaxed;

use super::abridge::{ABRIDGED_FROM, Abridger};
use super::chunker::{Chunk, End};
use super::json::JsonReader;
use super::lines::LineReader;
use super::non_finite::Rewriter;
use super::replayed::Replay;
use super::{Format, Parsed, ReadContext, lines};
use crate::batch::Origin;

/// Turns the chunks of one input after another into records.
#[derive(Default)]
pub struct Parser {
    /// The unfinished end of the chunks so far.
    held: Vec<u8>,
    json: JsonReader,
    lines: LineReader,
    has_stopped: bool,
    /// Set while the value at the end of `held` is being abridged.
    abridger: Option<Abridger>,
}

impl Parser {
    /// Whether it stands at the start of a line with nothing pending. From there, a new parser would
    /// read the next chunk just as this one will.
    pub fn is_idle(&self) -> bool {
        self.held.is_empty() && self.json.is_idle() && !self.has_stopped
    }

    /// Forgets everything, to stand idle.
    pub fn reset(&mut self) {
        self.held.clear();
        self.json.reset();
        (self.lines, self.has_stopped, self.abridger) = (LineReader::default(), false, None);
    }

    pub fn feed(&mut self, chunk: &Chunk, context: &ReadContext, out: &mut Parsed) {
        self.feed_text(chunk.text(), chunk.origin, &chunk.end, context, out);
    }

    fn feed_text(&mut self, new: &[u8], origin: Origin, end: &End, context: &ReadContext, out: &mut Parsed) {
        if self.has_stopped {
            return;
        }
        if self.held.is_empty() {
            self.json.locate(origin);
            self.lines.locate(origin);
        } else if !self.hold(new, context) && matches!(end, End::More | End::Pause) {
            return;
        }
        let text = if self.held.is_empty() { new } else { &self.held };
        let done = match (context.replay, context.settings.format.unwrap_or_default()) {
            (Some(entries), _) => self.lines.read(text, end, out, |line, origin, out| {
                Replay { entries, context, read_text: read_whole }.letter(line, origin, out)
            }),
            (None, Format::Lines) => {
                self.lines.read(text, end, out, |line, origin, out| lines::record(line, origin, context, out))
            }
            (None, Format::Json) => self.json.read(text, end, context, out),
        };
        let by_line = context.replay.is_some() || context.settings.format == Some(Format::Lines);
        let pending = if by_line { self.lines.origin() } else { self.json.origin() };
        // A dead letter holds a whole record and more, escaped.
        let room = context.record_size.as_u64() * if context.replay.is_some() { 7 } else { 1 } + SLACK;
        match end {
            _ if out.has_stopped() => {}
            End::Broken(reason) => out.abort(context, reason, pending),
            _ if (text.len() - done) as u64 > room && (by_line || !self.json.has_own_limit()) => {
                out.too_large(context, pending)
            }
            _ => {}
        }
        if out.has_stopped() {
            (self.held, self.has_stopped) = (Vec::new(), true);
        } else if *end == End::Finish {
            self.reset();
        } else if self.held.is_empty() {
            self.held.extend_from_slice(&new[done..]);
        } else {
            self.held.drain(..done);
        }
        if done > LARGE {
            self.held.shrink_to_fit();
        }
    }

    /// Adds to the text that is held over. Returns false in the middle of a value that is being abridged.
    fn hold(&mut self, new: &[u8], context: &ReadContext) -> bool {
        if let Some(survey) = context.survey.filter(|_| self.abridger.is_none() && self.held.len() > ABRIDGED_FROM)
            && let Some(start) = self.json.restart_value()
        {
            survey.has_abridged.store(true, Relaxed);
            let so_far = self.held.split_off(start);
            self.abridger.insert(Abridger::default()).feed(&so_far, &mut self.held);
        }
        match &mut self.abridger {
            Some(abridger) => abridger.feed(new, &mut self.held),
            None => self.held.extend_from_slice(new),
        }
        if let Some(survey) = context.survey.filter(|survey| survey.may_give_up)
            && self.abridger.as_mut().is_some_and(|abridger| abridger.give_up_if_long(&mut self.held))
        {
            survey.has_given_up.store(true, Relaxed);
        }
        self.abridger.take_if(|abridger| abridger.is_done);
        self.abridger.is_none()
    }
}

/// Reads the text in a dead letter as the input that it was.
fn read_whole(text: &[u8], origin: Origin, context: &ReadContext, out: &mut Parsed) {
    let mut rewritten = Vec::new();
    let text = context.settings.non_finite.map_or(text, |reading| {
        Rewriter::new(reading).rewrite(text, true, &mut rewritten);
        &rewritten
    });
    Parser::default().feed_text(text, origin, &End::Finish, &ReadContext { replay: None, ..*context }, out);
}

/// What may be held beyond one record: the whitespace and the few bytes that are looked at after it.
const SLACK: u64 = 4096;

/// The room for a record this large is given back before the steps make their own copies of it.
const LARGE: usize = 32 << 20;
