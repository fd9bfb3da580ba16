//! Drives the reader alone. The fuzzer uses this too.

use std::io::Read;

use unspool::{Error, Input, Loader, Pipeline, Run};

/// A pipeline without steps, with these keys under `input`.
pub fn reader(settings: &str) -> Pipeline {
    Loader::from_text(&format!("{{input: {{{settings}}}, steps: []}}"))
        .deterministic()
        .with_dead_letters()
        .load()
        .unwrap()
}

/// `text` in reads of these sizes, over and over.
pub fn split<'a>(text: &'a [u8], sizes: &'a [usize]) -> Input<'a> {
    struct Split<'a>(&'a [u8], std::iter::Cycle<std::slice::Iter<'a, usize>>);

    impl Read for Split<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            (&mut self.0).take(*self.1.next().unwrap() as u64).read(buffer)
        }
    }

    Input::reader("in", Split(text, sizes.iter().cycle()))
}

/// The records, and the line on which the run stopped.
pub fn outcome(run: Run) -> (String, Option<u64>) {
    let mut records = Vec::new();
    let stop = run.write_to(&mut records).result.err().map(|error| match error {
        Error::Stopped(failure) => failure.line,
        other => panic!("{other}"),
    });
    (String::from_utf8(records).unwrap(), stop)
}
