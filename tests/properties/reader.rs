//! The reader, through the library: however reads are split, and whatever is damaged.

use std::num::NonZeroUsize;

use base64::prelude::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use unspool::{Input, Loader, Pipeline};

use super::awkward::{self, ANY_SPACE};
use super::check;
use super::reading::{outcome, reader, split};
use crate::support::json_lines;

/// The records, the dead letters, and the line on which the run stopped.
fn read(pipeline: &Pipeline, input: Input, threads: usize) -> (String, String, Option<u64>) {
    let (mut letters, threads) = (Vec::new(), NonZeroUsize::new(threads).unwrap());
    let (records, stop) = outcome(pipeline.run([input]).threads(threads).dead_letters(&mut letters));
    (records, String::from_utf8(letters).unwrap(), stop)
}

#[test]
fn any_layout_gives_the_same_records() {
    let (plain, items) = (reader(""), reader("items: a.b"));
    let records = vec(awkward::spaced(awkward::object(), ANY_SPACE), 0..6);
    check(
        500,
        (records, select(ANY_SPACE), awkward::tokens(), vec(1..200_usize, 1..5)),
        |(records, gap, sibling, sizes)| {
            let (texts, compact): (Vec<_>, Vec<_>) =
                records.into_iter().map(|(text, compact)| (text, compact + "\n")).unzip();
            let (array, sibling) = (format!("[{gap}{}{gap}]", texts.join(&format!("{gap},{gap}"))), sibling.concat());
            let document =
                format!(r#"{{"b":{sibling},{gap}"a":{gap}{{"a":{sibling},"b"{gap}:{array}}},"c":{sibling}}}"#);
            for (pipeline, text) in [(&plain, texts.join(gap)), (&plain, array), (&items, document)] {
                let input = split(text.as_bytes(), &sizes);
                prop_assert_eq!(read(pipeline, input, 2), (compact.concat(), String::new(), None), "{}", text);
            }
            Ok(())
        },
    );
}

#[test]
fn the_result_does_not_depend_on_where_reads_split_the_input() {
    let pipelines = ["", "keep_arrays: true", "items: a", "raw_field: raw", "format: lines"].map(reader);
    let values = vec(
        (awkward::spaced(awkward::tokens(), &["", "", "\n", " "]), select(&["\n", "\n", "\r\n", "", " ", ",\n"][..])),
        0..8,
    );
    let text = values.prop_map(|values| {
        values.iter().flat_map(|((text, _), gap)| [text.as_str(), gap]).collect::<String>().into_bytes()
    });
    check(
        4000,
        (awkward::damaged(text), 0..pipelines.len(), vec(prop_oneof![1..4_usize, 1..100_usize], 1..5), 1..4_usize),
        |(text, which, sizes, threads)| {
            let whole = read(&pipelines[which], Input::bytes("in", &text), 1);
            let in_pieces = read(&pipelines[which], split(&text, &sizes), threads);
            prop_assert_eq!(whole, in_pieces, "{}", text.escape_ascii());
            Ok(())
        },
    );
}

#[test]
fn with_damage_every_record_is_accounted_for_exactly_once() {
    let pipeline = reader("");
    let body = || awkward::object().prop_map(|tokens| tokens.concat().into_bytes());
    let line =
        prop_oneof![body().prop_map(|body| (body, true)), awkward::damaged(body()).prop_map(|body| (body, false))];
    check(3000, vec((line, any::<bool>()), 1..12), |lines| {
        let id = |n: usize| format!("{{\"id\":\"<{n}>\",\"body\":");
        let mut text = Vec::new();
        for (n, ((body, is_whole), is_closed)) in lines.iter().enumerate() {
            let body = body.iter().copied().filter(|&byte| byte != b'\n');
            text.extend(id(n).bytes().chain(body).chain((*is_whole || *is_closed).then_some(b'}')).chain([b'\n']));
        }
        let (output, letters, stop) = read(&pipeline, Input::bytes("in", &text), 1);
        // Damage can leave a top-level array behind on its line, and damage in that stops the run.
        prop_assume!(stop.is_none());
        let set_aside = json_lines(&letters).into_iter().map(|letter| match letter["text"].as_str() {
            Some(text) => text.to_owned(),
            None => String::from_utf8_lossy(&BASE64_STANDARD.decode(letter["base64"].as_str().unwrap()).unwrap())
                .into_owned(),
        });
        let set_aside: String = set_aside.collect();
        for (n, ((_, is_whole), _)) in lines.iter().enumerate() {
            let (written, failed) = (output.matches(&id(n)).count(), set_aside.matches(&id(n)).count());
            prop_assert_eq!(written + failed, 1, "record {} of {}", n, text.escape_ascii());
            prop_assert!(!is_whole || written == 1, "whole record {} of {}", n, text.escape_ascii());
        }
        Ok(())
    });
}

#[test]
fn a_fault_among_many_short_records_is_found_on_its_line() {
    let pipeline = Loader::from_text("{limits: {record_size: 300B}, steps: []}").with_dead_letters().load().unwrap();
    let (good, large) = ("{\"é\": [1]}\r\n\n".repeat(50), format!("{{\"a\":\"{}\"}}", "x".repeat(300)));
    let with = |line: &[u8]| {
        let text = [good.as_bytes(), line, b"\n", good.as_bytes()].concat();
        let (output, letters, stop) = read(&pipeline, Input::bytes("in", &text), 1);
        let lines: Vec<_> = json_lines(&letters).iter().map(|letter| letter["line"].as_u64().unwrap()).collect();
        (output, lines, stop)
    };
    for line in [&b"{\"a\":\"\xff\"}"[..], b"{\"a\":1]", b"{\"a\":01}", b"{},"] {
        assert_eq!(with(line), ("{\"é\":[1]}\n".repeat(100), vec![101], None), "{}", line.escape_ascii());
    }
    assert_eq!(with(large.as_bytes()), ("{\"é\":[1]}\n".repeat(50), vec![], Some(101)));
}

/// Were recovery quadratic, these would take hours.
#[test]
fn recovery_is_linear_when_every_line_is_bad() {
    const LINES: usize = 100_000;
    let pipeline = Loader::from_text("{on_error: discard, input: {keep_arrays: true}, steps: []}").load().unwrap();
    for line in ["{\"a\":\n", "{\"a\":[\n", "[\n", "{\"a\":\"b\n", "{bad}\n", "{},\n"] {
        let report = pipeline
            .run([Input::bytes("in", line.repeat(LINES).as_bytes())])
            .write_to(&mut Vec::new())
            .into_result()
            .unwrap();
        assert_eq!((report.written, report.failed()), (0, LINES as u64), "{line}");
    }
}

#[test]
fn a_line_nested_100_000_deep_is_a_failed_record() {
    let text = format!("{{\"a\":{}{}}}\n{{\"b\":1}}\n", "[".repeat(100_000), "]".repeat(100_000));
    let (output, letters, stop) = read(&reader(""), Input::bytes("in", text.as_bytes()), 2);
    assert_eq!((output.as_str(), json_lines(&letters).len(), stop), ("{\"b\":1}\n", 1, None));
    let text = format!("{}{}\n{{\"b\":1}}\n", "[".repeat(100_000), "]".repeat(100_000));
    let (output, letters, stop) = read(&reader(""), Input::bytes("in", text.as_bytes()), 2);
    assert_eq!((output.as_str(), json_lines(&letters).len(), stop), ("{\"b\":1}\n", 1, None));
}
