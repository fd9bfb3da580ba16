//! Paths that no record has, through the library, `preview` and third parties' plugins. `cases/faults.toml` has more.

use unspool::{Error, Input, Loader};

use crate::support::wat::Guest;
use crate::support::{Folder, builtin};

#[test]
fn the_library_reports_them() {
    let pipeline = Loader::default().step("unroll field=records").load().unwrap();
    let run = || pipeline.run([Input::bytes("in", br#"{"Records":[1]}"#)]);
    let outcome = run().write_to(&mut Vec::new());
    assert!(matches!(outcome.result, Err(Error::MisspeltPath { step, .. }) if step == "unroll"));
    let path = &outcome.report.steps[1].unmatched[0];
    assert_eq!((path.path.as_str(), path.nearest.as_deref()), ("records", Some("Records")));
    assert_eq!(run().without_path_check().write_to(&mut Vec::new()).into_result().unwrap().unmatched().count(), 0);
}

#[test]
fn preview_reports_them_under_their_step() {
    let run = Folder::new().pipe(&["preview", "-e", "unroll field=records"], r#"{"Records":[1]}"#).exited(1, &[]);
    assert!(run.stdout.contains("no record had `records` (the nearest is `Records`)"), "{run}");
}

#[test]
fn a_snapshot_case_may_have_no_record_with_the_path() {
    let folder = Folder::new().with("pipeline.yaml", "{type: unroll, field: records}");
    folder.with("input.jsonl", r#"{"Records":[1]}"#).with("expected.jsonl", "").run(&["test"]).succeeded();
}

#[test]
fn one_record_in_a_large_input_decides_on_any_number_of_threads() {
    let filler = "{\"digest\":\"0123456789abcdef0123456789abcdef\"}\n".repeat(60_000);
    let folder = Folder::new().with("in", format!("{filler}{{\"Records\":[1]}}\n{filler}"));
    for threads in ["1", "4"] {
        let run = |step| folder.run(&["run", "in", "--threads", threads, "-e", step]);
        run("unroll field=records").exited(1, &["the nearest is `Records`"]);
        assert!(!run("unroll field=Records").succeeded().stderr.contains("no record had"));
    }
}

#[test]
fn a_third_partys_options_are_watched_unless_it_writes_them() {
    let folder = Folder::new().with("mine.wasm", builtin("unroll"));
    folder.pipe(&["run", "-e", "mine.wasm field=itms"], r#"{"items":[1]}"#).exited(1, &["`itms`", "`items`"]);

    // Its schema does not say that it writes `into`. Whatever it is given, it emits `{"new":1}`.
    let schema =
        r#"{"properties":{"field":{"type":"string","format":"path"},"into":{"type":"string","format":"path"}}}"#;
    let declarations = format!(
        r#"(data (i32.const 92) "\{:02x}") (data (i32.const 128) {schema:?})
           (data (i32.const 1024) "{{\"new\":1}}\n") (data (i32.const 2048) "\0a")"#,
        schema.len()
    );
    let process = "(call $emit (i32.const 1024) (i32.const 10) (i32.const 2048) (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 1))";
    folder.write("old.wasm", Guest { declarations: &declarations, process, ..Guest::default() }.component());
    let run = folder.pipe(&["run", "-e", "old.wasm field=typo into=new"], r#"{"id":1}"#).exited(0, &["`typo`"]);
    assert!(run.stdout == "{\"new\":1}\n" && !run.stderr.contains("`new`"), "{run}");
}

#[test]
fn an_input_is_replaced_only_if_no_slip_can_have_cost_data() {
    let original = "{\"Records\":[1],\"name\":\"Ada Lovelace\",\"pin\":1}\n";
    let replace = |args: &[&str]| {
        let folder = Folder::new().with("in", original);
        (folder.run(&[&["run", "in", "-o", "in"], args].concat()), folder.read("in"))
    };
    for args in [
        &["--items", "rows", "--on-error", "discard"][..],
        &["-e", "set field=name value=coalesce(fullName, 0)"],
        &["-e", "set field=pin value=coalesce(Pin, 1000)"],
        &["-e", "unroll field=records on_missing=keep"],
    ] {
        let (run, left) = replace(&[&["-e", "fields remove=none"], args].concat());
        run.exited(1, &["in is left as it was"]);
        assert_eq!(left, original, "{args:?}");
    }
    let (run, left) = replace(&["-e", "fields keep=name,pin remove=pin,pins rename={name: a, a: b}"]);
    assert!(!run.exited(0, &["`pins`"]).stderr.contains("`a`"));
    assert_eq!(left, "{\"b\":\"Ada Lovelace\"}\n");
}

#[test]
fn a_preview_that_stops_early_cannot_tell_a_slip() {
    let input = "{\"Records\":[1]}\n".repeat(100) + "{\"records\":[1]}";
    Folder::new().pipe(&["preview", "-e", "unroll field=records"], input).succeeded();
}
