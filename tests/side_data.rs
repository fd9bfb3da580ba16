//! Options that come from outside the manifest: variables and files.

use unspool::manifest::Manifest;
use unspool::{Loader, Records};
use unspool_engine::snapshot::write_case;

use crate::conformance;
use crate::support::{Finished, Folder, finish, mischief};

const SECRET: &str = "hunter2-s3cret";

fn with_variable(folder: &Folder, value: &str, args: &[&str], input: &str) -> Finished {
    finish(folder.command(args).env("VALUE", value), input.as_bytes())
}

#[test]
fn a_variable_is_read_by_the_type_of_its_option() {
    let gives = |step: &str, value: &str| {
        let folder = Folder::new().with("p.yaml", step);
        with_variable(&folder, value, &["run", "-m", "p.yaml"], r#"{"a":1,"b":2,"7":[3,4]}"#).succeeded().stdout
    };
    assert_eq!(gives("{type: unroll, field: !env VALUE}", "7"), "{\"7\":3}\n{\"7\":4}\n");
    assert_eq!(gives("{type: fields, keep: !env VALUE}", "[a, b]"), "{\"a\":1,\"b\":2}\n");
    assert_eq!(gives("{type: fields, keep: [a, !env VALUE]}", "b"), "{\"a\":1,\"b\":2}\n");
    assert_eq!(gives("{type: join-records, key: a, max_items: !env VALUE}", "1"), "{\"a\":[1],\"b\":2,\"7\":[3,4]}\n");
    assert_eq!(gives("{type: drop, condition: !env VALUE}", "a == 1"), "");
    assert_eq!(gives("{type: fields, remove: !env VALUE, keep: a}", ""), "{\"a\":1}\n");
    // It stays text, where the manifest's own would be an expression.
    let set = "- {type: set, values: {c: !env VALUE}}\n- {type: fields, keep: c}";
    assert_eq!(gives(set, "a-b \"\\\n"), "{\"c\":\"a-b \\\"\\\\\\n\"}\n");

    let inline = with_variable(&Folder::new(), "eu", &["run", "-e", "set value=!env VALUE field=c"], "{}");
    assert_eq!(inline.succeeded().stdout, "{\"c\":\"eu\"}\n");
}

#[test]
fn a_variable_is_never_printed() {
    let folder = Folder::new().with("mischief.wasm", mischief());
    for (step, value, status, words) in [
        ("{type: unroll, field: !env VALUE}", SECRET.to_owned(), 0, "no record had `$VALUE`"),
        ("{type: unnest, unnest_key: !env VALUE}", SECRET.to_owned(), 0, "`$VALUE` is missing"),
        (
            "{type: unroll, field: !env VALUE}",
            format!("{SECRET}["),
            2,
            "expected a path, and VALUE holds something else",
        ),
        ("{type: join-records, key: a, max_items: !env VALUE}", SECRET.to_owned(), 2, "expected a whole number"),
        ("{type: split-value, field: a, regex: !env VALUE}", format!("({SECRET}"), 2, "!env VALUE"),
        ("{type: drop, condition: !env VALUE}", format!("'{SECRET}' +"), 2, "!env VALUE"),
        ("{type: drop, condition: !env VALUE}", format!("int('{SECRET}' + string(a)) > 0"), 0, "1 failed"),
        ("{type: drop, condition: !env VALUE}", "a == hunter2_s3cret".to_owned(), 0, "no record had `$VALUE`"),
        ("{type: set, values: !env VALUE}", format!("{{'{SECRET}[': 1}}"), 2, "!env VALUE"),
        ("{type: fields, keep: !env VALUE}", "[!env VALUE]".to_owned(), 2, "holds something else"),
    ] {
        folder.write("p.yaml", step);
        let args = ["run", "-m", "p.yaml", "--dead-letter", "dead", "--stats"];
        let run = with_variable(&folder, &value, &args, r#"{"a":1}"#).exited(status, &[words]);
        let [printed, json] =
            ["--print", "--json"].map(|flag| with_variable(&folder, &value, &["check", "-m", "p.yaml", flag], ""));
        let all = format!("{run}{printed}{json}{}", folder.read("dead"));
        assert!(!all.contains("s3cret"), "{all}");
        assert!(status != 0 || printed.stdout.contains(": !env VALUE\n"), "{printed}");
    }
}

#[test]
fn a_variable_must_be_set_and_stand_in_an_option() {
    let check =
        |manifest: &str| with_variable(&Folder::new().with("p.yaml", manifest), "x", &["check", "-m", "p.yaml"], "");
    check("{type: unroll, field: !env UNSPOOL_ABSENT}")
        .exited(2, &["UNSPOOL_ABSENT is not set", "^^^^^^^^^^^^^^^^^^^"]);
    check("{type: unroll, field: !env 'a b'}").exited(2, &["takes the name of a variable"]);
    for manifest in ["{dead_letter: !env VALUE, steps: []}", "{type: unroll, field: a, filter: !env VALUE}"] {
        check(manifest).exited(2, &["only an option of a step can take"]);
    }
    check("{type: unroll, field: !env UNSPOOL_ABSENT, disabled: true}").succeeded();
}

#[test]
#[ignore = "needs Rust's wasm target"]
fn a_file_is_read_beside_the_manifest_and_a_change_reloads() {
    let folder = Folder::new().with("in/c.wasm", conformance::component()).with("in/t.txt", "one");
    folder.write("in/p.yaml", "{type: c.wasm, text: t.txt}");
    let mut run = folder.start(&["run", "--watch", "-m", "in/p.yaml"]);
    let digest = |line: String| line.split_once("digest=").unwrap().1[..64].to_owned();
    let mut digests = vec![digest(run.logged("running"))];
    for text in ["two", "one"] {
        folder.replace("in/t.txt", text);
        digests.push(digest(run.logged("reloaded")));
        run.send("{\"do\":\"files\"}\n");
        assert_eq!(run.next_record(), format!(r#"{{"text":"{text}","sizes":[]}}"#));
    }
    assert!(digests[0] != digests[1] && digests[0] == digests[2]);
    std::fs::remove_file(folder.path("in/t.txt")).unwrap();
    assert!(run.logged("reload failed").contains("in/t.txt cannot be read"));
    folder.replace("in/t.txt", "back");
    run.logged("reloaded");
}

#[test]
#[ignore = "needs Rust's wasm target"]
fn a_file_that_will_not_do_is_refused_at_once() {
    let folder = Folder::new().with("c.wasm", conformance::component());
    folder.shell("mkfifo pipe; truncate -s 600M big").succeeded();
    let check = |step: &str| with_variable(&folder, SECRET, &["check", "-e", step], "");
    check("c.wasm text=pipe").exited(2, &["pipe is not a regular file"]);
    check("c.wasm list=big limits={memory: 500MB}").exited(2, &["does not fit", "limits.memory"]);
    check("c.wasm text=!env VALUE").exited(2, &["$VALUE cannot be read"]);
    assert!(!check("c.wasm refuse=!env VALUE").exited(2, &["error: $VALUE"]).stderr.contains(SECRET));
}

#[test]
#[ignore = "needs Rust's wasm target"]
fn a_limited_loader_reads_only_what_was_named_and_a_saved_case_finds_it() {
    let folder = Folder::new().with("c.wasm", conformance::component()).with("named", "yes").with("other", "no");
    let (text, loader) =
        ("{type: c.wasm, text: named, comment: named}", Loader::default().relative_to(folder.path("")));
    let loader = loader.clone().only_side_data(loader.with_text(text).side_data());
    let refusal = loader.clone().with_text("{type: c.wasm, list: [other]}").load().err().unwrap();
    assert!(refusal.summary().contains("other is not one of the files that were given at the start"));

    let (record, manifest) = (b"{\"do\":\"files\"}\n", Manifest::parse("p.yaml", text).unwrap());
    let records = Records { data: record, ends: &[record.len() as u32] };
    write_case(&folder.path("cases/one"), &loader.with_text(text), manifest, records, &false.into()).unwrap();
    assert_eq!(folder.read("cases/one/expected.jsonl"), "{\"text\":\"yes\",\"sizes\":[]}\n");
    folder.run(&["test"]).succeeded();
}
