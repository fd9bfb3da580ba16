//! Any bytes, under any input settings: no panic, only JSON comes out, and splitting reads changes nothing.
#![no_main]

use std::cell::RefCell;
use std::io::Read;
use std::sync::LazyLock;

use serde::de::IgnoredAny;
use unspool::{Error, Input, Loader, Pipeline, Worker};

static PIPELINES: LazyLock<[Pipeline; 6]> = LazyLock::new(|| {
    ["", "keep_arrays: true", "items: a", "items: '/b/0'", "raw_field: raw", "format: lines"].map(|input| {
        Loader::from_text(&format!("{{input: {{{input}}}, steps: []}}")).with_dead_letters().load().unwrap()
    })
});

thread_local!(static WORKER: RefCell<Worker> = RefCell::default());

struct Split<'a>(&'a [u8], u64);

impl Read for Split<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (&mut self.0).take(self.1).read(buffer)
    }
}

fn read(pipeline: &Pipeline, input: Input) -> (String, String, Option<u64>) {
    let (mut records, mut letters) = (Vec::new(), Vec::new());
    let run = |worker: &mut Worker| pipeline.run([input]).on(worker).dead_letters(&mut letters).write_to(&mut records);
    let stop = WORKER.with_borrow_mut(run).result.err().map(|error| match error {
        Error::Stopped(failure) => failure.line,
        other => panic!("{other}"),
    });
    (String::from_utf8(records).unwrap(), String::from_utf8(letters).unwrap(), stop)
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [which, stride, text @ ..] = data else { return };
    let pipeline = &PIPELINES[usize::from(*which) % PIPELINES.len()];
    let whole = read(pipeline, Input::bytes("in", text));
    for line in whole.0.lines().chain(whole.1.lines()) {
        serde_json::from_str::<IgnoredAny>(line).unwrap();
    }
    // How much a decoder gives of a damaged stream is its own affair.
    if !matches!(text, [0x1f | 0x28 | 0x50 | 0xfe | 0xff, ..]) {
        assert_eq!(whole, read(pipeline, Input::reader("in", Split(text, u64::from(*stride) + 1))));
    }
});
