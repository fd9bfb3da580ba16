//! The steps that need records of a certain shape, against their models. Few random records would have it.

use std::io::Write;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::awkward;
use super::reshaping_models::*;
use super::step_models::merge;
use super::steps::{compare_on, each, outcome};
use crate::support::gzip;

type Text = BoxedStrategy<String>;

fn one_of(texts: &'static [&'static str]) -> Text {
    select(texts).prop_map(str::to_owned).boxed()
}

fn anything() -> Text {
    awkward::tokens().prop_map(|tokens| tokens.concat()).boxed()
}

fn mostly(usual: Text) -> Text {
    prop_oneof![12 => usual, 1 => one_of(&["null", "[]", "{}", r#""""#]), 1 => anything()].boxed()
}

fn list(item: Text) -> Text {
    mostly(vec(item, 1..4).prop_map(|items| format!("[{}]", items.join(","))).boxed())
}

/// Most often with `a` and `b`. They may be escaped or come twice, in any order, among other keys.
fn object(a: Text, b: Text) -> Text {
    let member = |keys, value: Text| (one_of(keys), value).prop_map(|(key, value)| format!("\"{key}\":{value}"));
    let (a, b) = (member(&["a", "a", "a", r"\u0061"], a), member(&["b"], b));
    let other = prop_oneof![1 => a.clone(), 1 => b.clone(), 4 => member(&["c", "0", "a.b", "a_b", "ab"], anything())];
    let members = (prop::option::weighted(0.95, a), prop::option::weighted(0.9, b), vec(other, 0..3));
    let members = members.prop_map(|(a, b, others)| Vec::from_iter(a.into_iter().chain(b).chain(others)));
    members.prop_shuffle().prop_map(|members| format!("{{{}}}", members.join(","))).boxed()
}

fn records(record: Text) -> impl Strategy<Value = Vec<String>> {
    vec(record, 1..12)
}

fn both(common: &Value, extra: Value) -> Value {
    merge(common, &extra, "", "error").unwrap()
}

#[test]
fn unroll_with_wildcards_matches_its_model() {
    let small = || one_of(&["1", r#"{"a":2,"c":3}"#, "[4,5]", r#"{"b":[6]}"#]);
    let inner = object(list(small()), list(prop_oneof![small(), object(list(small()), small())].boxed()));
    let record = object(list(prop_oneof![4 => inner, 1 => list(list(small()))].boxed()), small());
    let nothing = json!([null, null, "pass", "keep", "keep", "error"]);
    let common = json!({
        "field": ["a[*].b", "a[*].b", "a[].b[*]", "a[*].b[*].a", "a[*][*]", "a[*]", "a[0].b[*].a", "a[*].a[0]"],
        "keep_parent_fields": [null, true, true, ["b"], ["a.a", "c"], ["a.b.b", "b[1]"], ["*.c", "a.a[1]"], ["a.b"]],
        "index_field": [null, null, "i"],
        "on_empty": nothing,
        "on_missing": nothing,
        "on_other": [null, "drop", "drop", "pass", "wrap"],
    });
    let merging = json!({ "into": ["."], "prefix": [null, "p"], "on_conflict": [null, "item", "parent"] });
    for extra in [json!({ "into": [null, null, "new", "a.new", "b"] }), merging] {
        compare_on(records(record.clone()), "unroll", both(&common, extra), each(unroll_with_wildcards));
    }
}

#[test]
fn zip_unroll_matches_its_model() {
    let column = || prop_oneof![4 => list(anything()), 1 => awkward::string()].boxed();
    let choices = json!({
        "fields": [["a", "b"], ["b", "a", "b"], ["a", "new.er"], ["*"], ["b.*", "a"], ["b.b", "b.a"], ["a[*]", "*"], ["a[*]"]],
        "separator": [null, ",", "/", "\\\\"],
        "on_unequal": [null, "pad", "truncate"],
        "index_field": [null, "i", "c"],
    });
    let record = object(column(), prop_oneof![column(), object(column(), column())].boxed());
    compare_on(records(record), "zip-unroll", choices, each(zip_unroll));
}

#[test]
fn tree_unroll_matches_its_model() {
    let leaf = object(one_of(&["null", "[]", "{}"]), anything());
    let tree = (0..3).fold(leaf.clone(), |node, _| {
        let child = prop_oneof![2 => node, 1 => leaf.clone()].boxed();
        let keyed = (child.clone(), child.clone(), one_of(&["a", "b", r"\u0061"]));
        let keyed = keyed.prop_map(|(first, second, key)| format!(r#"{{"a":{first},"{key}":{second}}}"#));
        object(prop_oneof![list(child), keyed].boxed(), anything())
    });
    let choices = json!({
        "children": ["a", "a", "a", "a.a", "a[0].a"],
        "depth_field": [null, "d", "c"],
        "name": [null, "b", "b.a"],
        "path_field": [null, "p", "b", "n.p"],
        "max_depth": [null, null, 0, 2],
    });
    compare_on(vec(tree, 1..5), "tree-unroll", choices, each(tree_unroll));
}

#[test]
fn to_object_matches_its_model() {
    let name = || mostly(one_of(&[r#""b""#, r#""\u0062""#, r#""7""#, "7", "1.5", "true", r#""q\"é""#, r#""x""#]));
    let common = json!({ "field": ["a"], "on_duplicate": [null, "first", "last", "list"] });
    let pairs =
        json!({ "key": ["a", "a", "[0]"], "value": [null, "b", "b.*", "b[*].a", "*", "."], "into": [null, ".", "b"] });
    let item = prop_oneof![8 => object(name(), anything()), 1 => list(name())].boxed();
    compare_on(records(object(list(item), anything())), "to-object", both(&common, pairs), each(to_object));

    let rows = json!({ "names": ["b", "b[*]", "b[*].a"], "into": ["."], "prefix": [null, "a."], "on_conflict": [null, "item"] });
    let columns = prop_oneof![list(name()), list(object(name(), name()))].boxed();
    compare_on(records(object(list(anything()), columns)), "to-object", both(&common, rows), each(to_object));
}

#[test]
fn flatten_matches_its_model() {
    let choices = json!({
        "field": [null, null, null, "a", "a", "a.b", "b[0]", "/b/0"],
        "separator": [null, null, "_", "", "\"", "0", "a."],
        "prefix": [null, null, "", "a", "\n"],
        "depth": [null, null, 1, 2],
        "arrays": [null, "index"],
    });
    let inner = || mostly(object(anything(), anything()));
    let record = object(object(inner(), inner()), list(inner()));
    compare_on(records(record), "flatten", choices.clone(), each(flatten));

    // Records that differ only in a value or two, which the step flattens as it did the first.
    let hole = || one_of(&["@"]);
    let layout = object(object(hole(), list(hole())), list(object(hole(), anything())));
    let value = prop_oneof![6 => one_of(&["1", "null", "[]", "{}"]), 3 => awkward::string(), 1 => anything()];
    let alike = (layout, vec(vec(value, 1..3), 2..24)).prop_map(|(layout, fillings)| {
        let fill = |values: Vec<String>| {
            values.iter().fold(layout.clone(), |text, value| text.replacen('@', value, 1)).replace('@', "0")
        };
        fillings.into_iter().map(fill).collect()
    });
    compare_on(alike, "flatten", choices, each(flatten));
}

fn encoded(bytes: Vec<u8>, encoding: &str, is_unusual: bool) -> Vec<u8> {
    match (encoding, is_unusual) {
        ("base64", false) => BASE64_STANDARD.encode(bytes).into(),
        ("base64", true) => {
            Vec::from_iter(BASE64_URL_SAFE_NO_PAD.encode(bytes).as_bytes().chunks(9)).join(&b"\r\n"[..])
        }
        ("hex", false) => hex::encode(bytes).into(),
        ("hex", true) => hex::encode_upper(bytes).into(),
        ("url", _) => {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || is_unusual && b"+% ".contains(&byte);
            let spell = |byte| if is_plain(byte) { vec![byte] } else { format!("%{byte:02X}").into() };
            bytes.into_iter().flat_map(spell).collect()
        }
        ("gzip", true) if !bytes.is_empty() => bytes.chunks(bytes.len().div_ceil(3)).flat_map(gzip).collect(),
        ("gzip", _) => gzip(&bytes),
        _ => {
            let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(&bytes).unwrap();
            encoder.finish().unwrap()
        }
    }
}

#[test]
fn decode_matches_its_model() {
    const CHAINS: &[&[&str]] = &[&["base64"], &["hex"], &["url"], &["url", "base64", "gzip"], &["hex", "zlib"]];
    let plain = (awkward::string(), select(&[1, 1, 1, 300][..]));
    let plain = plain.prop_map(|(text, copies)| serde_json::from_str::<String>(&text).unwrap().repeat(copies));
    let payload = (plain, select(CHAINS), any::<bool>(), select(&[0, 0, 0, 0, 1, 2, 8][..]));
    let payload = payload.prop_map(|(plain, chain, is_unusual, cut)| {
        let mut bytes = chain.iter().rfold(plain.into(), |bytes, encoding| encoded(bytes, encoding, is_unusual));
        bytes.truncate(bytes.len().saturating_sub(cut));
        json!(String::from_utf8(bytes).unwrap()).to_string()
    });
    let choices = json!({ "field": ["a"], "from": CHAINS, "into": [null, null, "b", "n.m", "."] });
    compare_on(records(object(mostly(payload.boxed()), anything())), "decode", choices, each(decode));
}

/// Regular expressions that often match, and often only after backtracking.
fn patterns() -> Vec<String> {
    let atom = one_of(&["a", "b", ",", "é", "ab", ".", "[ab]", "[^,]", r"\w", r"\S", "[^é]", "(?i:A)", r"\n"]);
    let repeat = one_of(&["", "", "*", "*", "+", "?", "{2}", "{1,3}", "{2,}", "*?", "+?", "{1,2}?"]);
    let piece = (atom, repeat).prop_map(|(atom, repeat)| atom + &repeat);
    let nested = piece.prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
            (inner.clone(), inner.clone()).prop_map(|(first, second)| format!("(?:{first}|{second})")),
            (inner, one_of(&["", "?"])).prop_map(|(inner, repeat)| format!("(?<#>{inner}){repeat}")),
        ]
    });
    let whole = (one_of(&["", "^"]), nested.clone(), nested, one_of(&["", "", "$"]));
    let whole = whole.prop_map(|(start, first, second, end)| {
        let unnamed = format!("{start}{first}(?<b>{second}){end}");
        unnamed
            .split('#')
            .enumerate()
            .map(|(n, part)| if n == 0 { part.to_owned() } else { format!("g{n}{part}") })
            .collect()
    });
    let mut runner = TestRunner::deterministic();
    (0..1000).map(|_| whole.new_tree(&mut runner).unwrap().current()).collect()
}

#[test]
fn extract_matches_its_model() {
    let text = vec(one_of(&["a", "a", "b", "b", ",", "é", r"\u00e9", r"\n", "😀", "aaaaaaaaab"]), 0..7);
    let text = mostly(text.prop_map(|pieces| format!("\"{}\"", pieces.concat())).boxed());
    let choices = json!({
        "field": ["a"],
        "on_mismatch": [null, "pass", "drop"],
        "prefix": [null, "p", "a."],
        "on_conflict": [null, "item", "item", "parent"],
    });
    let records = vec(object(text, one_of(&["1"])), 10..40);
    // Each round draws the same cases, so each has patterns of its own.
    for patterns in patterns().chunks(250) {
        let choices = both(&choices, json!({ "regex": patterns }));
        compare_on(&records, "extract", choices, |options, records| outcome(extract(options, records)));
    }
}
