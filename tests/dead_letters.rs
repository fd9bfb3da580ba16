//! The dead-letter file, and replaying it.

use std::fs;
use std::io::Write;

use base64::prelude::*;
use serde_json::json;

use crate::files::unroll;
use crate::support::{Folder, eventually, gzip};

#[test]
fn dead_letters_are_appended_and_never_go_to_an_input_or_the_output() {
    let folder = Folder::new().with("in", r#"{"v":1}"#).with("dead", "{\"cut");
    for _ in 0..2 {
        folder.run(&unroll(&["in", "--dead-letter", "dead"])).exited(0, &["1 dead letter in dead"]);
    }
    assert_eq!(folder.read("dead").lines().map(|line| &line[..5]).collect::<Vec<_>>(), ["{\"cut", "{\"ste", "{\"ste"]);

    fs::hard_link(folder.path("in"), folder.path("alias")).unwrap();
    folder.run(&unroll(&["in", "--dead-letter", "alias"])).exited(2, &["also an input"]);
    folder.run(&unroll(&[".", "--dead-letter", "dead"])).exited(2, &["also an input"]);
    folder.run(&unroll(&["--replay", "dead", "--dead-letter", "dead"])).exited(2, &["also an input"]);
    folder.run(&unroll(&["in", "-o", "out", "--dead-letter", "./out"])).exited(2, &["also the output"]);
    folder.shell("unspool run -e 'unroll field=v' in --dead-letter dead >>dead").exited(2, &["also the output"]);
    folder.run(&unroll(&["in", "--dead-letter", "absent/dead"])).exited(2, &["cannot write dead letters"]);
    assert_eq!(folder.names(), ["alias", "dead", "in"]);
}

#[test]
fn replay_feeds_each_record_in_at_its_own_step() {
    let manifest = |wrap: &str| {
        format!(
            "- {{type: unroll, field: a, into: ., {wrap}}}
- {{type: if, condition: k == 1, then: [{{type: pivoter, field: absent, disabled: {}}}], else: [{{type: set, field: else, value: 1}}]}}
- {{type: unroll, field: b, keep_parent_fields: true, {wrap}}}",
            !wrap.is_empty()
        )
    };
    let input = [
        &br#"{"a":{"b":[1.10]}}
{"a":[{"b":2},{"k":1,"b":[3]},{"b":[0]}]}
{"a":[{"b":["caf"#[..],
        b"\xe9",
        b"\"]}]}\nstill bad",
    ]
    .concat();
    let folder = Folder::new()
        .with("strict.yaml", manifest(""))
        .with("mended.yaml", manifest("on_other: wrap"))
        .with("in", input);
    assert_eq!(
        folder.run(&["run", "-m", "strict.yaml", "in", "--dead-letter", "dead"]).succeeded().stdout,
        "{\"b\":0,\"else\":1}\n"
    );

    let run = folder
        .run(&["run", "-m", "mended.yaml", "--replay", "dead", "--encoding", "latin1", "--dead-letter", "again"])
        .succeeded();
    assert_eq!(
        run.stdout,
        "{\"b\":1.10,\"else\":1}\n{\"b\":2,\"else\":1}\n{\"k\":1,\"b\":3}\n{\"b\":\"café\",\"else\":1}\n"
    );
    let again = folder.json_lines("again");
    assert_eq!(
        (again.len(), &again[0]["file"], &again[0]["line"], &again[0]["text"]),
        (1, &json!("in"), &json!(4), &json!("still bad"))
    );

    folder.run(&["run", "-e", "fields keep=a", "--replay", "dead"]).exited(1, &["dead:1", "no step `unroll`"]);
    folder.run(&["run", "-e", "fields keep=a", "--replay", "in"]).exited(1, &["in:1", "not a dead letter"]);
}

#[test]
fn a_rejected_record_that_has_streamed_says_how_many_went_on() {
    let items = "{\"k\":1},".repeat(50_000);
    let folder = Folder::new().with("in", format!("{{\"id\":0,\"v\":[{items}{{\"id\":1}}]}}"));
    let run = folder
        .run(&["run", "-e", "unroll field=v into=. keep_parent_fields=true", "in", "--dead-letter", "dead"])
        .succeeded();
    assert_eq!(folder.json_lines("dead")[0]["emitted"], run.stdout.lines().count());
}

#[test]
fn a_letter_has_its_time_and_pipeline() {
    let folder = Folder::new();
    folder.pipe(&unroll(&["--dead-letter", "dead"]), "{\"v\":1}\nbad").succeeded();
    let pipeline = unspool::Loader::default().step("unroll field=v").with_dead_letters().load().unwrap();
    let letters = folder.json_lines("dead");
    assert_eq!(letters.iter().map(|letter| &letter["pipeline"]).collect::<Vec<_>>(), [pipeline.digest(); 2]);
    assert!(letters.iter().all(|letter| humantime::parse_rfc3339(letter["time"].as_str().unwrap()).is_ok()));
}

#[test]
fn a_torn_line_is_one_failed_record_and_no_writer_continues_it() {
    let folder = Folder::new();
    let mut run = folder.start(&unroll(&["--dead-letter", "dead"]));
    run.send("{\"v\":1}\n");
    eventually("the letter is written", || folder.read("dead").ends_with('\n').then_some(()));
    let torn = r#"{"step":"unroll","reason":"`v` is a n"#;
    fs::File::options().append(true).open(folder.path("dead")).unwrap().write_all(torn.as_bytes()).unwrap();
    run.send("{\"v\":2}\n");
    run.finish().succeeded();

    let replay = ["run", "-e", "unroll field=v on_other=wrap", "--replay", "dead", "--dead-letter", "again"];
    assert_eq!(folder.run(&replay).exited(0, &["1 failed (the letter is torn)"]).stdout, "{\"v\":1}\n{\"v\":2}\n");
    assert_eq!(folder.json_lines("again")[0]["text"], torn);
}

#[test]
fn replay_refuses_a_default_id_that_has_moved() {
    let (double, divide) = ("set field=n value=n * 2", "set field=q value=n / d");
    let run = |folder: &Folder, steps: &[&str], more: &[&str]| {
        let steps = steps.iter().flat_map(|&step| ["-e", step]);
        folder.run(&["run"].into_iter().chain(steps).chain(more.iter().copied()).collect::<Vec<_>>())
    };
    let folder = Folder::new().with("in", r#"{"n":1,"d":0}"#);
    run(&folder, &[double, divide], &["in", "--dead-letter", "dead"]).succeeded();

    let (added, mended, replay) = ("set field=z value=0", "set field=q value=n", ["--replay", "dead"]);
    let refusal = run(&folder, &[added, double, mended], &replay).exited(1, &["dead:1", "`set-2`", "give that `id`"]);
    assert_eq!(refusal.stdout, "");
    for steps in [
        &[double, mended][..],
        &[added, double, &format!("{mended} id=set-2")],
        &[&format!("{added} id=mine"), double, mended],
    ] {
        assert_eq!(run(&folder, steps, &replay).succeeded().stdout, "{\"n\":2,\"d\":0,\"q\":2}\n", "{steps:?}");
    }
}

/// A letter of a whole message, with only the keys of the first format.
fn whole_message(key: &str, payload: &str) -> String {
    json!({ "step": "input", "reason": "", "file": "IN/1", "line": 1, key: payload }).to_string() + "\n"
}

#[test]
fn a_whole_message_is_replayed_in_any_form_that_an_input_may_have() {
    let text = "{\"v\":[1]}";
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let forms =
        [gzip(text.as_bytes()), zstd::encode_all(text.as_bytes(), 0).unwrap(), utf16(&format!("\u{feff}{text}"))];
    let letters: String = forms.iter().map(|bytes| whole_message("base64", &BASE64_STANDARD.encode(bytes))).collect();
    let unmarked = whole_message("text", str::from_utf8(&utf16(text)).unwrap());
    let folder = Folder::new().with("dead", letters).with("unmarked", unmarked);
    assert_eq!(folder.run(&unroll(&["--replay", "dead"])).succeeded().stdout, "{\"v\":1}\n".repeat(3));
    assert_eq!(
        folder.run(&unroll(&["--replay", "unmarked", "--encoding", "utf-16le"])).succeeded().stdout,
        "{\"v\":1}\n"
    );
}

#[test]
fn a_message_that_cannot_be_unpacked_fails_again_and_blocks_nothing() {
    let messages =
        [gzip(&[b' '; 100_000]), gzip(b"{}")[..12].to_vec(), gzip(b"{}")].map(|bytes| BASE64_STANDARD.encode(bytes));
    let folder = Folder::new()
        .with("dead", messages.iter().map(|message| whole_message("base64", message)).collect::<String>())
        .with("p.yaml", "{limits: {record_size: 64KiB}, steps: []}");
    let run = folder.run(&["run", "-m", "p.yaml", "--replay", "dead", "--dead-letter", "again"]).succeeded();
    let again: Vec<_> = folder.json_lines("again").iter().map(|letter| letter["base64"].clone()).collect();
    assert_eq!((run.stdout.as_str(), json!(again)), ("{}\n", json!(messages[..2])));
}

#[test]
fn a_replay_enters_behind_the_steps_that_the_record_has_passed() {
    let folder = Folder::new().with("in", r#"{"n":1,"s":"2"}"#);
    let run = |args: &[&str], steps: &[&str]| {
        folder.run(&[&["run"], args, &steps.iter().flat_map(|step| ["-e", step]).collect::<Vec<_>>()].concat())
    };
    let [double, broken, mended] =
        ["set field=n value=n * 2", "set field=n value=n + s", "set field=n value=n + int(s)"];
    run(&["in", "--dead-letter", "dead"], &[double, broken]).succeeded();
    let replay = ["--replay", "dead"];
    let appended = run(&replay, &[double, mended, "set field=s value=0"]).succeeded();
    assert_eq!(appended.stdout, "{\"n\":4,\"s\":0}\n");
    run(&replay, &[mended, "set field=s value=0"]).exited(1, &["`set-2` may now be another step"]);
    run(&["--replay", "dead", "-o", "dead"], &[double, mended]).exited(2, &["letters being replayed"]);
}
