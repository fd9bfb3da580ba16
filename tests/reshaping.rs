//! The reshaping steps on records that are very deep, wide or long. At these sizes, work that grew with the square
//! of one would pass the step's own time limit, and so fail the record.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::support::{gzip, process};

const MANY: usize = 200_000;

fn joined(count: usize, part: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(part)).join(",")
}

#[track_caller]
fn assert_gives(step: &str, input: &str, expected: &str) {
    let (output, letters) = process(step, input);
    assert_eq!(Vec::from_iter(letters.iter().map(|letter| letter["reason"].to_string())), [""; 0]);
    assert!(output.trim_end() == expected, "it starts {output:.200}");
}

#[test]
fn a_compressed_bomb_fails_only_its_record() {
    let record = |bytes: &[u8]| format!("{{\"z\":\"{}\"}}\n", BASE64_STANDARD.encode(bytes));
    let bomb = gzip(&[b'x'; 1 << 20]).repeat(200);
    let input = [record(&gzip(b"before")), record(&bomb), record(&gzip(b"after"))].concat();
    let manifest = "{limits: {memory: 32MiB}, steps: [{type: decode, field: z, from: [base64, gzip]}]}";
    let (output, letters) = process(manifest, &input);
    assert_eq!(output, "{\"z\":\"before\"}\n{\"z\":\"after\"}\n");
    assert_eq!((letters.len(), letters[0]["line"].as_u64()), (1, Some(2)));
    assert!(letters[0]["reason"].as_str().unwrap().contains("raise `limits.memory`"), "{}", letters[0]["reason"]);
}

/// A tree with one node at each depth up to `depth`, each too long for its output to be held back.
fn chain(depth: usize) -> String {
    let node = format!("{{\"n\":\"{}\",\"c\":[", "x".repeat(2000));
    format!("{}{}", node.repeat(depth + 1), "]}".repeat(depth + 1))
}

#[test]
fn a_tree_too_deep_fails_before_any_output() {
    let pipeline = unspool::Loader::from_text("{type: tree-unroll, children: c}").load().unwrap();
    let mut output = Vec::new();
    let input = format!("{}\n{}", chain(256), chain(257));
    let error = pipeline.run([unspool::Input::bytes("in", input.as_bytes())]).write_to(&mut output).into_result();
    let message = error.unwrap_err().to_string();
    assert!(message.contains("in:2") && message.contains("over 256 deep; raise `max_depth`"), "{message}");
    assert_eq!(str::from_utf8(&output).unwrap().lines().count(), 257);
}

#[test]
fn the_deepest_records_that_can_be_read_are_walked() {
    let (output, letters) = process("{type: tree-unroll, children: c, max_depth: 1000, depth_field: d}", &chain(511));
    assert!(letters.is_empty() && output.ends_with("\"d\":511}\n"));
    let deep = format!("{}1{}", "{\"k\":".repeat(1024), "}".repeat(1024));
    assert_gives("{type: flatten}", &deep, &format!("{{\"{}\":1}}", ["k"; 1024].join(".")));
}

#[test]
fn a_wide_object_is_flattened_and_made_from_a_list() {
    let members = |prefix: &str| joined(MANY, |n| format!("\"{prefix}{n}\":{n}"));
    let nested = format!("{{\"a\":{{{}}}}}", members(""));
    let repeated = format!("{{\"a\":{{\"0\":null,{}}}}}", members(""));
    assert_gives("{type: flatten}", &repeated, &format!("{{{}}}", members("a.")));
    let pairs = joined(MANY, |n| format!("[{n},{n}]"));
    let step = "{type: to-object, field: a, key: '[0]', value: '[1]', on_duplicate: first}";
    assert_gives(step, &format!("{{\"a\":[{pairs},{pairs}]}}"), &nested);
}

#[test]
fn many_lists_are_zipped() {
    let record = |value: &str| format!("{{{}}}", joined(MANY, |n| format!("\"{n}\":{value}")));
    assert_gives("{type: zip-unroll, fields: ['*']}", &record("[1,2]"), &[record("1"), record("2")].join("\n"));
}

#[test]
fn a_long_parent_is_not_copied_for_items_that_do_not_carry_it() {
    let (pad, items) = ("x".repeat(5_000_000), |item: &str| vec![item; MANY].join(","));
    let record = |item| format!(r#"{{"id":1,"pad":"{pad}","a":[{{"pad":"{pad}","b":[{}]}}]}}"#, items(item));
    let step = |kept| format!("{{type: unroll, field: 'a[*].b[*].c', into: v, keep_parent_fields: {kept}}}");
    assert_gives(&step("[id]"), &record(r#"{"c":[2]}"#), &vec![r#"{"id":1,"v":2}"#; MANY].join("\n"));
    assert_gives(&step("true"), &record(r#"{"c":[]}"#), "");
}
