//! The commands other than `run`, and the ways to write a step.

use serde_json::{Value, json};

use crate::support::wat::Guest;
use crate::support::{Folder, mischief};

const PIPELINE: &str = "
limits: {timeout: 5s}
functions:
  - {function: UNROLL, lookup_fields: [tags], output_fields: [tag], description: one per tag}
  - type: if
    condition: tag == 'a'
    then:
      - {type: SplitRecord, name: lines, key: lines, keepOrig: false}
    else:
      - {type: drop, condition: tag == 'c'}
  - {type: unnest, unnest_key: x, disabled: true}
  - {type: pivoter, field: jobs, on_missing: drop}";

const INPUT: &str = r#"{"tags":"a,b,c","lines":[1.10,2],"jobs":{"j":true}}
{"tags":["b"],"jobs":7}
{"tags":["b"]}"#;

#[test]
fn check_prints_a_plan_that_loads_as_the_same_plan() {
    let folder = Folder::new().with("p.yaml", PIPELINE);
    let plan = folder.run(&["check", "-m", "p.yaml", "--print"]).succeeded().stdout;
    insta::assert_snapshot!(format!("{}\n{plan}", folder.run(&["check", "-m", "p.yaml"])));
    assert_eq!(folder.with("plan.yaml", &plan).run(&["check", "-m", "plan.yaml", "--print"]).succeeded().stdout, plan);
}

#[test]
fn preview_shows_each_step_and_touches_no_file() {
    let folder = Folder::new().with("p.yaml", format!("dead_letter: dead\n{PIPELINE}"));
    insta::assert_snapshot!(folder.pipe(&["preview", "-m", "p.yaml"], INPUT).succeeded().stdout);
    assert_eq!(folder.names(), ["p.yaml"]);
    assert!(
        folder.shell("echo '{\"a\":1}' | CLICOLOR_FORCE=1 unspool preview").stdout.contains("\x1b[34m\"a\"\x1b[0m")
    );
    assert!(
        folder
            .shell("(yes {} || true) | unspool preview --read 7")
            .succeeded()
            .stdout
            .starts_with("input: 7 in, 7 out")
    );
}

#[test]
fn stats_count_each_step() {
    let run = Folder::new()
        .with("p.yaml", PIPELINE)
        .pipe(&["run", "-m", "p.yaml", "--stats", "--on-error", "discard"], INPUT)
        .succeeded();
    insta::assert_snapshot!(regex::Regex::new(r"\d+\.\d{3}s").unwrap().replace_all(&run.stderr, "0.000s"));
}

#[test]
fn quiet_says_nothing_but_errors() {
    assert_eq!(Folder::new().pipe(&["run", "-q", "-e", "unroll field=v"], "{}").succeeded().stderr, "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_long_run_on_a_terminal_shows_progress() {
    let run = Folder::new()
        .shell("TERM=xterm script -qec \"(echo {}; sleep 3) | unspool run -e 'fields keep=a' -o out\" /dev/null")
        .succeeded();
    assert!(run.stdout.contains("3 B read"), "{run}");
}

#[test]
fn inline_values_are_read_by_the_options_type() {
    let steps = [
        ("unroll field=a into=. keep_parent_fields=[id, 'x[0]']", "    keep_parent_fields: [\"id\",\"x[0]\"]"),
        ("unroll field=[0].a", "    field: \"[0].a\""),
        ("unroll field=a keep_parent_fields=b,c", r#"    keep_parent_fields: ["b","c"]"#),
        ("unnest unnest_key=a expand_fields=all", "    expand_fields: all"),
        ("set field=a value=\"eu-west 1\"", r#"    value: "\"eu-west 1\"""#),
        ("set field=a value=\"b + 1\"", r#"    value: "\"b + 1\"""#),
        ("drop condition=\"a > 1\"", "    condition: \"a > 1\""),
        ("unnest field=a expand_fields=\"b,c\"", r#"    expand_fields: ["b","c"]"#),
        ("set field=a value='b + 1'", "    value: \"b + 1\""),
        (r#"drop condition=a == "x\"y z=1""#, r#"    condition: "a == \"x\\\"y z=1\"""#),
        ("unroll field=2024", "    field: \"2024\""),
        ("unroll field='\"x.y\"'", r#"    field: "\"x.y\"""#),
        ("split-value field=a regex=[,;]\\s*", r#"    regex: "[,;]\\s*""#),
        ("path-unroll field=a separator=' '", "    separator: \" \""),
        ("path-unroll field=a separator==", "    separator: \"=\""),
        ("fields keep=a,b rename={a: c}", "    keep: [\"a\",\"b\"]\n    rename: {\"a\":\"c\"}"),
        ("drop condition=a == \"b c\" && d==1 id=mine", r#"    condition: "a == \"b c\" && d==1""#),
        ("set field=a value=[1, 2]", "    value: \"[1, 2]\""),
        ("if condition=a then=[{type: drop, condition: b}]", "      - type: drop"),
        ("{type: join-records, key: a, max_items: 3}", "    max_items: 3"),
    ];
    for (step, line) in steps {
        let plan = Folder::new().run(&["check", "--print", "-e", step]).succeeded().stdout;
        assert!(plan.contains(&format!("\n{line}\n")), "{step}:\n{plan}");
    }
}

#[test]
fn quotes_go_by_an_options_format_and_not_its_name() {
    let schema = r#"{"properties":{"value":{"type":"string"},"any":{},"rule":{"type":"string","format":"cel"}}}"#;
    let declarations = format!(r#"(data (i32.const 92) "\{:02x}") (data (i32.const 128) {schema:?})"#, schema.len());
    let folder = Folder::new().with("mine.wasm", Guest { declarations: &declarations, ..Guest::default() }.component());
    let plan = |options: &str| folder.run(&["check", "--print", "-e", &format!("mine.wasm {options}")]);
    let printed = plan(r#"value="a b" any="7" rule="c d""#).succeeded().stdout;
    assert!(printed.ends_with("    value: \"a b\"\n    any: \"7\"\n    rule: \"\\\"c d\\\"\"\n"), "{printed}");
    assert!(plan("rule=a + b any=7").succeeded().stdout.ends_with("    rule: \"a + b\"\n    any: 7\n"));
    plan("value=a b").exited(2, &["found `b`"]);
}

#[test]
fn a_manifest_may_be_saved_in_any_usual_way() {
    let yaml = "steps:\n  - type: unroll\n    field: \"é😀\"\n";
    let json = "{\n\t\"steps\": [\n\t\t{\"type\":\"unroll\",\"field\":\"\\u00e9\\ud83d\\ude00\"}\n\t]\n}";
    let utf16: Vec<u8> = format!("\u{feff}{yaml}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for manifest in
        [yaml.into(), json.into(), yaml.replace('\n', "\r\n").into(), format!("\u{feff}---\n{yaml}...\n").into(), utf16]
    {
        assert_eq!(
            Folder::new().with("p", manifest).pipe(&["run", "-m", "p"], r#"{"é😀":[1]}"#).succeeded().stdout,
            "{\"é😀\":1}\n"
        );
    }
}

#[test]
fn plugins_are_listed_and_shown() {
    let folder = Folder::new().with("mine/mischief.wasm", mischief()).with("mine/broken.wasm", "");
    let listed = folder.run(&["plugin", "list", "--plugin-dir", "mine"]).exited(0, &["broken.wasm is empty"]);
    insta::assert_snapshot!(format!("{}\n{}", listed.stdout, folder.run(&["plugin", "show", "mine/mischief.wasm"])));
}

#[test]
fn the_schema_has_every_known_plugins_options() {
    let folder = Folder::new().with("mine/mischief.wasm", mischief());
    let schema: Value =
        serde_json::from_str(&folder.run(&["schema", "--plugin-dir", "mine"]).succeeded().stdout).unwrap();
    let cases = schema["definitions"]["step"]["allOf"].as_array().unwrap();
    let options = |name: &str| {
        &cases.iter().find(|case| case["if"]["properties"]["type"]["const"] == name).unwrap()["then"]["properties"]
    };
    assert_eq!(options("mischief")["stateful"]["type"], "boolean");
    assert_eq!(options("split-record")["keepOrig"], options("split-record")["keep_original_array"]);
    assert_eq!(options("if")["then"]["items"], json!({ "$ref": "#/definitions/step" }));
}

#[test]
fn completions_complete() {
    let script = "source <(unspool completions bash); COMP_WORDS=(unspool run --dead); COMP_CWORD=2; _unspool unspool --dead run; echo ${COMPREPLY[@]}";
    assert_eq!(Folder::new().shell(script).succeeded().stdout, "--dead-letter\n");
}

fn case() -> Folder {
    Folder::new()
        .with("cases/one/pipeline.yaml", "{type: unroll, field: v}")
        .with("cases/one/input.jsonl", "{\"v\":[1.10,2]}\n{\"v\":3}\n")
}

#[test]
fn snapshot_tests_are_exact_and_updated_only_on_request() {
    let folder = case();
    assert!(folder.run(&["test"]).exited(1, &[]).stdout.contains("expected.jsonl is missing"));
    assert_eq!(folder.run(&["test", "--update"]).succeeded().stdout, "updated cases/one\n1 passed, 0 failed\n");
    assert_eq!(folder.json_lines("cases/one/expected-errors.jsonl")[0]["record"], json!({ "v": 3 }));
    folder.write("cases/one/expected.jsonl", "{\"v\": 1.10}\r\n\r\n{\"v\": 2}");
    folder.run(&["test", "cases/one"]).succeeded();

    for wrong in
        ["{\"v\":2}\n{\"v\":1.10}", "{\"v\":1.10}", "{\"v\":1.10}\n{\"v\":2}\n{\"v\":2}", "{\"v\":1.1}\n{\"v\":2}"]
    {
        folder.write("cases/one/expected.jsonl", wrong);
        folder.run(&["test"]).exited(1, &[]);
    }
    std::fs::remove_file(folder.path("cases/one/expected-errors.jsonl")).unwrap();
    insta::assert_snapshot!(folder.run(&["test"]));
}

#[test]
fn finding_no_case_is_a_failure() {
    Folder::new().run(&["test"]).exited(1, &["no case found"]);
    Folder::new().with("half/expected.jsonl", "").run(&["test"]).exited(1, &[]);
}
