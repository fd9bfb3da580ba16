//! Each bad manifest, step or plugin file, paired with what the user is told.

use std::fmt::Write;

use crate::support::wat::Guest;
use crate::support::{Folder, builtin, mischief};

/// Every run is given input that would fail, so status 2 shows that none of it was read.
fn refusal(folder: &Folder, args: &[&str]) -> String {
    let run = folder.pipe(&[&["run"], args].concat(), "not JSON").exited(2, &[]);
    assert_eq!(run.stdout, "");
    run.stderr
}

#[test]
fn bad_manifests() {
    let manifests = [
        "",
        "just words",
        "steps:\n  - type: unroll\n   field: v",
        "step:\n  - {type: unroll, field: v}",
        "dead_letter: failed.jsonl",
        "steps:\n  - field: v",
        "steps: [unroll]",
        "steps:\n  - type: unrol\n    field: v",
        "steps:\n  - type: unroll",
        "steps:\n  - type: unroll\n    field: v\n    keepParents: true",
        "{type: unroll, field: v, zzz: 1}",
        "{type: unroll, field: v, keep_parent_fields: yes}",
        "{type: unroll, field: v, on_empty: pas}",
        "{type: unroll, field: [a, b]}",
        "{type: split-record, key: 'a[*].b'}",
        "{type: unroll, field: v, keep_parent_fields: [a, 'b..c']}",
        "{type: unroll, field: v, prefix: x_}",
        "{type: unroll, field: v, index_field: v}",
        "{type: split-record, key: v, dest: a, destination_key: b}",
        "{type: field-zip, first: a}",
        "{type: field-zip, first: a, zips: [{first: a, second: b}]}",
        "{type: field-zip, zips: [{first: a, second: b}, {first: a, second: 'b['}]}",
        "{type: pivoter, field: v, name_field: v}",
        "{type: path-unroll, field: v, separator: ''}",
        "{type: split-value, field: v, regex: '(a'}",
        "{type: unnest, unnest_key: v, depth: 2}",
        "{type: join-records, key: v, max_items: 0}",
        "{type: fields}",
        "- type: drop\n  condition: a === 1",
        "- type: drop\n  condition: !done && ready",
        "{type: drop, condition: 'a.startswith(\"x\")'}",
        "{type: drop, condition: 'a.matches(\"(\")'}",
        "- {type: drop, id: a, condition: x}\n- {type: drop, id: a, condition: y}",
        "{type: drop, id: input, condition: x}",
        "{type: drop, condition: x, on_error: dead-letter}",
        "{type: drop, condition: x, disabled: 1}",
        "{limits: {timeout: 10}, steps: []}",
        "{limits: {memory: lots}, steps: []}",
        "{input: {format: lines, items: a}, steps: []}",
        "{input: {encoding: klingon}, steps: []}",
        "{allow_native: true, steps: []}",
        "{function: UNROL, lookup_fields: [a]}",
        "{function: UNROLL, lookup_fields: [a, b]}",
        "{function: UNROLL, lookup_fields: [a + b]}",
        "{function: JSON_UNROLL, lookup_fields: [a], parameters: [{paht: b}]}",
        "- type:\u{a0}unroll\n  field: v",
        "{type: unroll, field: v\u{a0}}",
        "// exported\n{\"steps\":[]}",
        "steps: []\n---\nsteps: []",
    ];
    let mut transcript = String::new();
    for manifest in manifests {
        writeln!(
            transcript,
            "## {manifest:?}\n{}",
            refusal(&Folder::new().with("p.yaml", manifest), &["-m", "p.yaml"])
        )
        .unwrap();
    }
    insta::assert_snapshot!(transcript);
}

#[test]
fn bad_command_lines() {
    let lines: [&[&str]; 9] = [
        &[],
        &["-m", "absent.yaml"],
        &["-e", "unroll items"],
        &["-e", "unroll feild=items"],
        &["-e", "unroll field=items keep_parent_fields=[a"],
        &["-e", "drop condition=a >"],
        &["-e", "drop condition=a = 1"],
        &["-e", "unroll field=v", "--on-error", "dead-letter"],
        &["-e", "unroll field=v", "absent.jsonl"],
    ];
    let transcript: Vec<_> =
        lines.iter().map(|args| format!("## {args:?}\n{}", refusal(&Folder::new(), args))).collect();
    insta::assert_snapshot!(transcript.join("\n"));
}

#[test]
fn bad_plugin_files() {
    let folder = Folder::new()
        .with("empty.wasm", "")
        .with("text.wasm", "(module)")
        .with("core.wasm", Guest::default().module())
        .with("cut.wasm", &builtin("unroll")[..5000])
        .with("other.wasm", wat::parse_str("(component)").unwrap())
        .with("future.wasm", Guest { version: Some("2.0.0"), ..Guest::default() }.component())
        .with("newer.wasm", Guest { version: Some("1.2.0"), ..Guest::default() }.component())
        .with("native.so", b"\x7fELF and so on")
        .with("mischief.wasm", mischief())
        .with("plugins/unroll.wasm", mischief())
        .with("pinned.yaml", "plugins:\n  p: {path: mischief.wasm, sha256: 9f2c}\nsteps: [{type: p}]");
    let mut transcript = String::new();
    for step in
        ["absent.wasm", "empty.wasm", "text.wasm", "core.wasm", "other.wasm", "future.wasm", "newer.wasm", "native.so"]
    {
        writeln!(transcript, "{}", refusal(&folder, &["-e", step]).lines().next().unwrap()).unwrap();
    }
    transcript += &refusal(&folder, &["-e", "mischief.wasm when_configured=refuse"]);
    transcript += &refusal(&folder, &["-e", "mischief.wasm when_configured=panic"]);
    transcript += &refusal(&folder, &["-e", "unroll field=v", "--plugin-dir", "plugins"]);
    transcript += &refusal(&folder, &["-m", "pinned.yaml"]);
    insta::assert_snapshot!(transcript);
    assert!(refusal(&folder, &["-e", "cut.wasm"]).contains("cut.wasm is not a valid component; is it complete?"));
}

#[test]
fn other_formats_are_named() {
    let folder = Folder::new().with("a.json", "{}");
    folder.shell("tar cz a.json | unspool run --format json").exited(1, &["stdin:1: this looks like a tar archive"]);
    for (head, name) in [(&b"\xfd7zXZ\0\0\x04"[..], "xz"), (b"BZh91AY&SY\xd2", "bzip2"), (b"PK\x03\x04\x14\0", "a zip")]
    {
        folder.pipe(&["run", "--format", "json"], head).exited(1, &[&format!("stdin:1: this looks like {name}")]);
    }
}

#[test]
fn the_closing_line_says_how_many_lines_damage_took() {
    let input = format!(" {{\"i\":0}}\n {{bad\n{}", " {}\n".repeat(9));
    let run = Folder::new().pipe(&["run", "--format", "json", "--on-error", "discard"], input);
    assert_eq!(run.exited(0, &["input: 1 failed (this is not JSON, spanning 10 lines)"]).stdout, "{\"i\":0}\n");
}

#[test]
fn a_manifest_that_expands_without_end_is_refused() {
    let levels = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    let bomb: String = ["a0: &a0 [x]\n".to_owned()].into_iter().chain(levels).collect();
    assert!(refusal(&Folder::new().with("p.yaml", bomb), &["-m", "p.yaml"]).contains("too large"));
    assert!(refusal(&Folder::new().with("p.yaml", "[".repeat(100_000)), &["-m", "p.yaml"]).contains("YAML"));
    for expression in ["(".repeat(5000), "a+".repeat(5000) + "a", "!".repeat(5000) + "(", "a.".repeat(5000) + "b("] {
        refusal(&Folder::new(), &["-e", &format!("drop condition={expression}")]);
    }
}
