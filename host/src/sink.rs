//! What a run writes its records to.

use std::io::{self, Write};
use std::sync::Arc;

/// Takes a run's records in order, one thread at a time.
pub trait RecordSink: Send {
    /// Takes whole JSON Lines.
    fn write_lines(&mut self, lines: &[u8]) -> io::Result<()>;

    /// The share of its work that workers can do in parallel, if there is any.
    fn encoder(&self) -> Option<Arc<dyn Encoder>> {
        None
    }

    /// Takes what its encoder made. Lines too few to be worth a block still come to `write_lines`.
    fn write_block(&mut self, block: &[u8]) -> io::Result<()> {
        self.write_lines(block)
    }
}

/// Runs in the workers.
pub trait Encoder: Send + Sync {
    /// Makes a block of whole JSON Lines. It must not depend on any other block.
    fn encode(&self, lines: &[u8]) -> io::Result<Vec<u8>>;
}

/// Writes the lines as they are.
pub struct JsonLines<W>(pub W);

impl<W: Write + Send> RecordSink for JsonLines<W> {
    fn write_lines(&mut self, lines: &[u8]) -> io::Result<()> {
        self.0.write_all(lines)
    }
}
