//! Runs a processor natively, for unit tests: no host, no wasm target.

use crate::guest::{FlushCause, Host, Remark, configure};
use crate::{Buffer, Level, Processor, Records, Result, Value};

/// What a processor made of its input.
#[derive(Debug, Default, PartialEq)]
pub struct Run {
    /// The records it emitted.
    pub output: Vec<String>,
    /// Why each failed record failed.
    pub failed: Vec<String>,
    /// The reason given for each skipped record.
    pub skipped: Vec<String>,
}

/// Configures `P` with `options`, a JSON object, and runs it over `input`, JSON Lines.
/// Fails if the options are refused or a line is not JSON. No timer fires: a snapshot case can test that.
pub fn run<P: Processor>(options: &str, input: &str) -> Result<Run> {
    let mut instance = configure::<P>(options)?;
    let (mut data, mut ends, mut line_buffer) = (Buffer::default(), Vec::new(), Buffer::default());
    for line in input.lines().filter(|line| !line.trim().is_empty()) {
        data.write(Value::from_text(line, &mut line_buffer)?);
        data.push(b'\n');
        ends.push(data.len() as u32);
    }
    let mut run = Run::default();
    instance.process(Records { data: data.bytes(), ends: &ends }, &mut run);
    if instance.is_stateful() {
        instance.flush(FlushCause::End, &mut run);
    }
    Ok(run)
}

impl Host for Run {
    fn emit(&mut self, records: Records, _origins: &[u32], _finished: u32) {
        self.output.extend(records.iter().map(|record| record.json().to_owned()));
    }

    fn remark(&mut self, _index: u32, remark: Remark, reason: &str) {
        match remark {
            Remark::Reject => self.failed.push(reason.to_owned()),
            Remark::Skip => self.skipped.push(reason.to_owned()),
            Remark::Note | Remark::Hold => {}
        }
    }

    fn log(&mut self, level: Level, message: &str) {
        eprintln!("{level:?}: {message}");
    }
}
