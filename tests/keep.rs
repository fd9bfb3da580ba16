//! What the reader adds to records: a document's kept fields, a file's name, and numbers that are not finite.

use crate::support::Folder;

fn rows(count: usize) -> String {
    Vec::from_iter((0..count).map(|n| format!("{{\"n\": {n}}}"))).join(",\n")
}

#[test]
fn kept_fields_reach_every_item_wherever_they_stand() {
    for count in [2, 150_000] {
        let (rows, skipped) = (rows(count), format!("[{}]", rows(count)));
        let documents = [
            format!(r#"{{"id": 1.50, "data": {{"unit": [ "C" ], "rows": [{rows}]}}, "meta": {{}}}}"#),
            format!(r#"{{"data": {{"rows": [{rows}], "other": {skipped}, "unit": ["C"]}}, "id": 0, "\u0069d": 1.50}}"#),
        ];
        let expected: String =
            (0..count).map(|n| format!("{{\"id\":1.50,\"data\":{{\"unit\":[\"C\"]}},\"n\":{n}}}\n")).collect();
        let folder = Folder::new().with("in.json", [&documents[..], &documents[..]].concat().join("\n"));
        for script in ["unspool run $A in.json --threads 1", "cat in.json | unspool run $A --threads 4"] {
            let run = folder.shell(&script.replace("$A", "--items data.rows --keep id,data.unit")).succeeded();
            assert!(run.stdout == expected.repeat(4) && run.stderr.is_empty(), "{count} {script} {}", run.stderr);
        }
    }
}

#[test]
fn items_that_wait_keep_their_lines_and_a_preview_reads_only_the_first() {
    let folder = Folder::new().with("in.json", format!("{{\"rows\":[{},\n{{\"id\":0}}],\"id\":7}}", rows(150_000)));
    let flags = ["--items", "rows", "--keep", "id,absent", "in.json"];
    let run = folder.run(&[&["run", "--dead-letter", "dead"], &flags[..]].concat());
    run.exited(0, &["150001 records in, 150000 out", "already has the key \"id\"", "no `absent` to keep"]);
    assert_eq!(folder.json_lines("dead")[0]["line"], 150_001);
    assert_eq!(folder.run(&["run", "--items", "rows", "--replay", "dead"]).succeeded().stdout, "{\"id\":0}\n");
    let preview = folder.run(&[&["preview", "-n1"], &flags[..]].concat()).succeeded().stdout;
    assert!(preview.starts_with("input: 100 in, 100 out") && preview.contains(r#"{"id":7,"n":0}"#), "{preview}");
}

#[test]
fn a_kept_field_that_changes_after_its_items_were_streamed_stops_the_run() {
    let folder = Folder::new().with("in.json", format!(r#"{{"id":1,"rows":[{}],"id":2}}"#, rows(150_000)));
    folder.run(&["run", "--items", "rows", "--keep", "id", "-o", "out", "in.json"]).exited(1, &["comes twice"]);
}

#[test]
fn paths_that_cannot_be_kept_are_refused() {
    for flags in ["--keep a", "--items a.b --keep a", "--items a --keep b,b.c", "--items a --keep b[0]"] {
        Folder::new().run(&Vec::from_iter(["run"].into_iter().chain(flags.split(' ')))).exited(2, &["`keep`"]);
    }
}

#[test]
fn each_record_gets_its_own_file_and_loses_no_field() {
    let folder = Folder::new().with("a\"1", "{}\n{\"n\":1}\n").with("b", "[{\"n\":2},{\"file\":0}]");
    let run = folder.run(&["run", "--file-field", "file", "a\"1", "b"]).exited(1, &["already has the key `file`"]);
    assert_eq!(run.stdout, "{\"file\":\"a\\\"1\"}\n{\"n\":1,\"file\":\"a\\\"1\"}\n{\"n\":2,\"file\":\"b\"}\n");
}

#[test]
fn letters_of_nan_replay_with_the_flag_that_their_reason_names() {
    let folder = Folder::new()
        .with("in", "{\"a\":NaN,\"b\":\"NaN\"}\n")
        .with("p.yaml", "{input: {non_finite: null}, steps: []}");
    folder.run(&["run", "--format", "json", "--dead-letter", "dead", "in"]).succeeded();
    assert!(folder.read("dead").contains("`--non-finite null`"));
    assert_eq!(
        folder.run(&["run", "--non-finite", "string", "--replay", "dead"]).stdout,
        "{\"a\":\"NaN\",\"b\":\"NaN\"}\n"
    );
    assert_eq!(folder.run(&["run", "-m", "p.yaml", "in"]).stdout, "{\"a\":null,\"b\":\"NaN\"}\n");
}
