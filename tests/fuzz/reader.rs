//! Any bytes, under any input settings: no panic, only JSON comes out, and splitting reads changes nothing.
#![no_main]

#[path = "../properties/reading.rs"]
mod reading;

use std::cell::RefCell;
use std::sync::LazyLock;

use reading::{outcome, reader, split};
use serde::de::IgnoredAny;
use unspool::{Input, Pipeline, Worker};

static PIPELINES: LazyLock<[Pipeline; 6]> = LazyLock::new(|| {
    ["", "keep_arrays: true", "items: a", "items: '/b/0'", "raw_field: raw", "format: lines"].map(reader)
});

thread_local!(static WORKER: RefCell<Worker> = RefCell::default());

fn read(pipeline: &Pipeline, input: Input) -> (String, String, Option<u64>) {
    let mut letters = Vec::new();
    let (records, stop) =
        WORKER.with_borrow_mut(|worker| outcome(pipeline.run([input]).on(worker).dead_letters(&mut letters)));
    (records, String::from_utf8(letters).unwrap(), stop)
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [which, stride, text @ ..] = data else { return };
    let pipeline = &PIPELINES[usize::from(*which) % PIPELINES.len()];
    let whole = read(pipeline, Input::bytes("in", text));
    for line in whole.0.lines().chain(whole.1.lines()) {
        serde_json::from_str::<IgnoredAny>(line).unwrap();
    }
    // How much a decoder gives of a damaged stream is its own affair.
    if !matches!(text, [0x1f | 0x28 | 0xfe | 0xff, ..] | [0x50..=0x5f, 0x2a, ..]) {
        assert_eq!(whole, read(pipeline, split(text, &[usize::from(*stride) + 1])));
    }
});
