//! The reader, through the library: however reads are split, and whatever is damaged.

use std::num::NonZeroUsize;

use base64::prelude::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde::de::IgnoredAny;
use unspool::{Input, Loader, Pipeline};

use super::awkward::{self, ANY_SPACE};
use super::check;
use super::reading::{outcome, reader, split};
use crate::support::json_lines;

/// How long an array may be and still be judged whole.
const REACH: usize = 1 << 20;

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
            let sequence = texts.iter().flat_map(|text| ["\x1e", text, gap]).collect();
            for (pipeline, text) in [(&plain, texts.join(gap)), (&plain, sequence), (&plain, array), (&items, document)]
            {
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
    let gaps = &["\n", "\n", "\n", "\r\n", "", " ", ",\n", " x\n", "\x1e", "\n\x1e", "\u{feff}"][..];
    let values = vec((awkward::spaced(awkward::tokens(), &["", "", "\n", " "]), select(gaps)), 0..8);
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
        prop_assert_eq!(stop, None);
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
fn a_line_that_starts_with_an_array_gives_all_its_items_or_none() {
    let pipeline = reader("");
    let behind_bracket =
        vec(awkward::tokens(), 0..4).prop_map(|items| (items.join(&",".to_owned()).concat() + "]").into_bytes());
    check(3000, awkward::damaged(behind_bracket), |rest| {
        let line: Vec<_> = [b'['].into_iter().chain(rest).filter(|&byte| byte != b'\n').collect();
        let (output, letters, stop) = read(&pipeline, Input::bytes("in", &[&line, &b"\n{}\n"[..]].concat()), 1);
        let mut values = serde_json::Deserializer::from_slice(&line).into_iter::<IgnoredAny>();
        // A later value may go on in the next line.
        let is_json =
            values.next().unwrap().is_ok() && values.all(|value| value.err().is_none_or(|error| error.is_eof()));
        prop_assert_eq!(stop, None);
        prop_assert_eq!(output.lines().last(), Some("{}"));
        if !is_json || str::from_utf8(&line).is_err() {
            prop_assert_eq!((output.as_str(), letters.lines().count()), ("{}\n", 1), "{}", line.escape_ascii());
        }
        Ok(())
    });
}

#[test]
fn only_an_array_beyond_reach_is_streamed() {
    // Far below the reach, to show that the limit applies to each item and not to the array.
    let pipeline = Loader::from_text("{limits: {record_size: 2KiB}, steps: []}")
        .deterministic()
        .with_dead_letters()
        .load()
        .unwrap();
    let item = format!("\"{}\"", "x".repeat(1020));
    let (start, items) = (format!("[{}", format!("{item},\n").repeat(1000)), format!("{item}\n").repeat(1000));
    let ending_at = |len: usize, end: &str| format!("{start}{}{end}", "\n".repeat(len - start.len() - end.len()));
    let last_line = (REACH - start.len() + 1000) as u64;
    for (text, records, has_letters, stop) in [
        (ending_at(REACH, "1]"), format!("{items}1\n"), false, None),
        (ending_at(REACH + 1, "1]"), format!("{items}1\n"), false, None),
        (ending_at(REACH, "1]") + " x", String::new(), true, None),
        (ending_at(REACH + 1, "1]") + " x", format!("{items}1\n"), true, None),
        (ending_at(REACH, "]"), String::new(), true, None),
        (ending_at(REACH + 1, "]"), items.clone(), false, Some(last_line + 1)),
    ] {
        let whole = read(&pipeline, Input::bytes("in", text.as_bytes()), 1);
        assert_eq!((whole.0 == records, !whole.1.is_empty(), whole.2), (true, has_letters, stop));
        assert!(whole == read(&pipeline, split(text.as_bytes(), &[4096, 1]), 2));
    }
}

#[test]
fn a_long_array_is_streamed_after_damage_unless_it_is_part_of_it() {
    let (pipeline, item) = (reader(""), format!("\"{}\"", "x".repeat(1000)));
    let array = format!("[{}]", vec![item.as_str(); 2 * REACH / item.len()].join(","));
    for (before, after, count) in [("{\"a\":oops", "", 2 * REACH / item.len()), ("{\"a\":NaN,\"b\":", "}", 0)] {
        let (output, letters, stop) =
            read(&pipeline, Input::bytes("in", format!("{before}\n{array}{after}").as_bytes()), 2);
        assert_eq!((output.lines().count(), letters.lines().count(), stop), (count, 1, None));
    }
}

#[test]
fn an_item_may_nest_as_deep_as_any_record() {
    let item = format!("{}{}", "[".repeat(1024), "]".repeat(1024));
    let text = format!("[1,{item}][2,{item}]");
    let expected = (format!("1\n{item}\n2\n{item}\n"), String::new(), None);
    assert_eq!(read(&reader(""), Input::bytes("in", text.as_bytes()), 1), expected);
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
    let run = |settings: &str, line: &str| {
        let manifest = format!("{{on_error: discard, input: {{{settings}}}, steps: []}}");
        let (pipeline, text) = (Loader::from_text(&manifest).load().unwrap(), line.repeat(LINES));
        let report =
            pipeline.run([Input::bytes("in", text.as_bytes())]).write_to(&mut Vec::new()).into_result().unwrap();
        assert_eq!((report.written, report.failed()), (0, LINES as u64), "{line}");
    };
    for line in ["{\"a\":\n", "{\"a\":[\n", "{\"a\":\"b\n", "{bad}\n", "{},\n", "\x1e{\"a\":"] {
        run("", line);
    }
    for line in ["[\n", "[1,\n", "[1] [2] x\n"] {
        run("", line);
        run("keep_arrays: true", line);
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
