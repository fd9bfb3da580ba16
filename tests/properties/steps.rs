//! Each built-in, in the real sandbox, against its model, on random options and awkward records.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Map, Value, json};
use unspool::{Input, Loader};

use super::awkward::{self, PATHS};
use super::check;
use super::model::tree;
use super::step_models::*;

/// Options with a value drawn for each name from its choices, of which null means "not set".
fn options(choices: Value) -> impl Strategy<Value = Map<String, Value>> {
    let drawn = choices.as_object().unwrap().iter().map(|(name, values)| {
        let values = match values.as_str() {
            Some("path") => PATHS.iter().map(|path| json!(path)).collect(),
            Some("path?") => PATHS
                .iter()
                .flat_map(|path| [json!(path), json!(null)])
                .chain([json!("new"), json!("new.er")])
                .collect(),
            Some("bool") => vec![json!(null), json!(true), json!(false)],
            _ => values.as_array().unwrap().clone(),
        };
        (Just(name.clone()), select(values))
    });
    drawn.collect::<Vec<_>>().prop_map(|pairs| pairs.into_iter().filter(|(_, value)| !value.is_null()).collect())
}

/// Awkward records. In half, `a` holds a string of JSON or a list.
fn records() -> impl Strategy<Value = Vec<String>> {
    let record = (awkward::object(), awkward::tokens(), 0..4_usize).prop_map(move |(record, inner, kind)| {
        let quoted = json!(tree(&inner.concat()).to_string()).to_string();
        let extra = [format!("\"a\":{quoted}"), format!("\"a\":[{0},{0}]", inner.concat())].into_iter().nth(kind);
        let (mut record, is_empty) = (record.concat(), record.len() == 2);
        record.insert_str(
            record.len() - 1,
            &extra.map_or(String::new(), |extra| if is_empty { extra } else { format!(",{extra}") }),
        );
        record
    });
    let record = prop_oneof![2 => record, 1 => awkward::repetitive().prop_map(|tokens| tokens.concat())];
    vec((record, 1..3_usize), 1..25)
        .prop_map(|records| records.into_iter().flat_map(|(record, copies)| vec![record; copies]).collect())
}

/// The output, and the lines of the failed records.
type Outcome = (Vec<Value>, Vec<u64>);

#[track_caller]
fn compare(kind: &str, choices: Value, model: impl Fn(&Options, &[Value]) -> Outcome) {
    compare_on(records(), kind, choices, model);
}

#[track_caller]
pub fn compare_on(
    records: impl Strategy<Value = Vec<String>>,
    kind: &str,
    choices: Value,
    model: impl Fn(&Options, &[Value]) -> Outcome,
) {
    let changed = Cell::new(0);
    check(200, (options(choices), records), |(mut step, records)| {
        step.insert("type".to_owned(), json!(kind));
        let (step, input) = (Options(step.into()), records.join("\n"));
        // Contradictory options are refused, which `messages` tests.
        let loaded = Loader::from_text(&step.0.to_string()).with_dead_letters().load();
        prop_assume!(loaded.is_ok());
        let (mut output, mut letters) = (Vec::new(), Vec::new());
        loaded
            .unwrap()
            .run([Input::bytes("in", input.as_bytes())])
            .without_path_check()
            .dead_letters(&mut letters)
            .write_to(&mut output)
            .into_result()
            .unwrap();
        let trees = |text: &[u8]| str::from_utf8(text).unwrap().lines().map(tree).collect::<Vec<_>>();
        let (output, letters) = (trees(&output), trees(&letters));
        let input = trees(input.as_bytes());
        let (expected, failed) = model(&step, &input);
        changed.set(changed.get() + usize::from(expected.iter().any(|record| !input.contains(record))));
        prop_assert_eq!(
            letters.iter().map(|letter| letter["line"].as_u64().unwrap()).collect::<Vec<_>>(),
            failed,
            "{:?}",
            letters
        );
        prop_assert!(
            letters.iter().all(|letter| !letter["reason"].as_str().unwrap().starts_with("plugin")),
            "a crash: {:?}",
            letters
        );
        // As text, so that the order of keys counts.
        prop_assert_eq!(json!(output).to_string(), json!(expected).to_string());
        Ok(())
    });
    assert!(changed.get() >= 20, "`{kind}` changed a record in only {} cases", changed.get());
}

pub fn each(model: fn(&Options, &Value) -> Made) -> impl Fn(&Options, &[Value]) -> Outcome {
    move |options, records| outcome(records.iter().map(|record| model(options, record)).collect())
}

pub fn outcome(made: Vec<Made>) -> Outcome {
    let failed = made.iter().zip(1..).filter(|(made, _)| made.is_err()).map(|(_, line)| line).collect();
    (made.into_iter().flatten().flatten().collect(), failed)
}

fn keep_choices() -> Value {
    json!([null, true, true, false, ["b"], ["a", "c"], ["b.c", "a[1]"], ["*.b", "a[*].a"], ["."]])
}

#[test]
fn unroll_matches_its_model() {
    let nothing = json!([null, "pass", "keep", "error"]);
    let common = json!({ "field": "path", "keep_parent_fields": keep_choices(), "index_field": [null, null, "i", "a.i"], "on_empty": nothing, "on_missing": nothing, "on_other": [null, "drop", "pass", "wrap", "wrap"] });
    for extra in [
        json!({ "into": "path?" }),
        json!({ "into": ["."], "prefix": [null, "p\"", ""], "on_conflict": [null, "item", "parent"] }),
    ] {
        compare("unroll", merge(&common, &extra, "", "error").unwrap(), each(unroll));
    }
}

#[test]
fn split_record_matches_its_model() {
    let choices = json!({ "key": "path", "destination_key": "path?", "keep_original_array": "bool", "ignore_if_missing": "bool", "ignore_if_empty": "bool" });
    compare("split-record", choices, each(split_record));
}

#[test]
fn pivoter_matches_its_model() {
    let choices = json!({ "field": "path", "into": "path?", "remove_field": "bool", "copy_all_fields": "bool", "name_field": [null, "k", "b"], "on_missing": [null, "pass", "drop"] });
    compare("pivoter", choices, each(pivoter));
}

#[test]
fn field_zip_matches_its_model() {
    let choices = json!({ "first": "path", "second": ["a", "b", "c", "a[0]"], "into": "path?", "values_only": "bool", "pad": "bool", "on_missing": [null, "pass"] });
    compare("field-zip", choices, each(field_zip));
}

#[test]
fn path_unroll_matches_its_model() {
    let choices = json!({ "field": "path", "into": "path?", "separator": [null, ",", "\"", "\\\\", "é"], "file_field": [null, "b", "c"], "file_into": [null, "f"], "keep_parent_fields": keep_choices() });
    compare("path-unroll", choices, each(path_unroll));
}

#[test]
fn split_value_matches_its_model() {
    compare(
        "split-value",
        json!({ "field": "path", "into": "path?", "regex": [null, "[;/ ]", "é"], "keep_empty": "bool" }),
        each(split_value),
    );
}

#[test]
fn json_unroll_matches_its_model() {
    compare(
        "json-unroll",
        json!({ "field": "path", "into": "path?", "path": [null, "a", "b", "[0]"], "new_path": [null, "a", "n.m"] }),
        each(json_unroll),
    );
}

#[test]
fn unnest_matches_its_model() {
    let choices = json!({ "unnest_key": "path", "keep_empty": "bool", "expand_fields": [null, "all", ["a"], ["c", "new", "b"]], "prefix": [null, null, null, "p"], "on_conflict": [null, null, null, "item", "parent", "error"], "recursive": "bool", "depth": [null, null, 1, 2, 3] });
    compare("unnest", choices, each(unnest));
}

#[test]
fn parse_json_matches_its_model() {
    compare(
        "parse-json",
        json!({ "field": ["a", "a", "b", "a[0]"], "into": [null, ".", ".", "b", "a.b", "new"] }),
        each(parse_json),
    );
    let merging =
        json!({ "field": ["a"], "into": ["."], "prefix": [null, "a."], "on_conflict": [null, "item", "parent"] });
    compare("parse-json", merging, each(parse_json));
}

#[test]
fn fields_matches_its_model() {
    let paths = json!([
        null,
        ["a"],
        ["b", "a.b", "/a/0"],
        ["a[1]", "c", "a[0]"],
        ["b.c.a", "b"],
        ["a.b"],
        ["a.b.a", "c.a"],
        ["*.a", "b[*]"],
        ["a[*].b", "a.*.a"]
    ]);
    let renames = json!([null, { "a": "z" }, { "b": "a.new", "c": "b" }, { "a.b": "b", "a[0]": "first" }, { "*.a": "*.b", "a[*].b": "a[*].n.m" }]);
    compare("fields", json!({ "keep": paths, "remove": paths, "rename": renames }), each(fields));
}

#[test]
fn join_records_matches_its_model() {
    compare("join-records", json!({ "key": "path", "max_items": [null, 1, 2] }), |options, records| {
        (join_records(options, records), Vec::new())
    });
}
