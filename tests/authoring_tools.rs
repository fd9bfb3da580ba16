//! What an author has besides a build: snapshot tests, `plugin bench`, backtraces and `plugin upgrade`.

use crate::support::wat::Guest;
use crate::support::{Folder, builtin};

fn case(pipeline: &str, input: &str) -> Folder {
    Folder::new().with("case/pipeline.yaml", pipeline).with("case/input.jsonl", input)
}

#[test]
fn undeclared_state_fails_a_case_and_is_never_accepted() {
    // It emits the first batch that it is given, if that is one record, and nothing else.
    let process = "(if (i32.eqz (i32.load (i32.const 512)))
            (then (call $emit (local.get 0) (i32.const 2) (local.get 2) (i32.const 1) (i32.const 516) (i32.const 1) (local.get 3))))
        (i32.store (i32.const 512) (i32.const 1))";
    let folder =
        case("{type: ../first.wasm}", "1\n2\n").with("first.wasm", Guest { process, ..Guest::default() }.component());
    let report = folder.run(&["test", "--update"]).exited(1, &[]).stdout;
    assert!(report.contains("a plugin that keeps state must declare it"), "{report}");
    assert!(report.contains("in batches of 1 line, each in a new instance") && report.contains("\n+2\n"), "{report}");
    assert!(!folder.path("case/expected.jsonl").exists());
}

#[test]
fn a_bad_clock_is_named() {
    for (clock, words) in [
        ("3: 1s", "a line number up to 2"),
        ("1: soon", "write `2: 10s`"),
        ("{1: 1s, 01: 2s}", "line 1 is here twice"),
        ("[1s]", "expected a map"),
    ] {
        let report = case("[]", "1\n2").with("case/clock.yaml", clock).run(&["test", "--update"]).exited(1, &[]).stdout;
        assert!(report.contains(words) && report.contains("clock.yaml:1"), "{report}");
    }
    case("[]", "1\r\n2")
        .with("case/clock.yaml", "\u{feff}0: 1s\r\n2: 1h 5m\r\n")
        .run(&["test", "--update"])
        .succeeded();
}

#[test]
fn a_feature_that_is_off_is_named() {
    let atomics = Guest { declarations: "(memory 1 1 shared)", ..Guest::default() }.component();
    let folder = Folder::new().with("threads.wasm", atomics);
    folder
        .run(&["check", "-e", "threads.wasm"])
        .exited(2, &["needs a WebAssembly feature that the sandbox has off", "threads"]);
}

#[test]
fn bench_takes_cases_or_any_input() {
    let folder = case("{input: {items: a}, steps: [{type: ../mine.wasm, field: v}]}", r#"{"a":[{"v":[1,2,3]}]}"#);
    folder.write("mine.wasm", builtin("unroll"));
    let report = folder.run(&["plugin", "bench", "--time", "20ms"]).succeeded().stdout;
    let row: Vec<_> = report.lines().find(|line| line.ends_with("  mine")).unwrap().split_whitespace().collect();
    let fan_out = row[1].parse::<f64>().unwrap() / row[0].parse::<f64>().unwrap();
    assert!(report.starts_with("./case\n") && (fan_out - 3.0).abs() < 0.1 && row[2] == "0.0%", "{report}");
    let failing = folder.pipe(&["plugin", "bench", "--time", "20ms", "-e", "unnest field=v"], "{}").succeeded().stdout;
    assert!(failing.contains("100.0%  unnest\n"), "{failing}");
    folder.run(&["plugin", "bench", "-e", "unnest field=v"]).exited(1, &["the input has no record"]);
}

#[test]
fn upgrade_replaces_the_sdk_and_keeps_the_old_copy() {
    for (language, copy, own) in [
        ("rust", "unspool-sdk/src/lib.rs", "src/lib.rs"),
        ("python", "unspool.py", "plugin.py"),
        ("js", "unspool.js", "plugin.js"),
    ] {
        let (folder, copy, own) = (Folder::new(), format!("p/{copy}"), format!("p/{own}"));
        folder.run(&["plugin", "new", "p", "--lang", language]).succeeded();
        folder.run(&["plugin", "upgrade", "p"]).exited(0, &["is up to date"]);
        let fresh = folder.read(&copy);
        [&copy, &own].iter().for_each(|file| folder.write(file, "edited"));
        folder.run(&["plugin", "upgrade", "p"]).exited(0, &["Upgraded", "The old copy is in p/.old-sdk-"]);
        assert_eq!((folder.read(&copy), folder.read(&own).as_str()), (fresh, "edited"));
        assert_eq!(folder.shell(&format!("cat p/.old-sdk-*/{}", &copy[2..])).succeeded().stdout, "edited");
    }
    Folder::new().run(&["plugin", "upgrade"]).exited(2, &["has no Cargo.toml"]);
}

#[test]
#[ignore = "needs Rust's wasm target"]
fn the_lookup_and_the_window() {
    let folder = Folder::new();
    let script = "for name in lookup window; do mkdir $name; cp -r $REPOSITORY/plugins/examples/$name/cases $name
        unspool plugin build $REPOSITORY/plugins/examples/$name -o $name/$name.wasm; done; unspool test";
    assert!(folder.workshop(script).succeeded().stdout.ends_with("2 passed, 0 failed\n"));
    let args = ["run", "-e", "lookup/lookup.wasm table=t.csv field=k into=row", "--stats"];
    folder.write("t.csv", "\u{feff}id,name\r\n1,é\r\n\r\n");
    let found = folder.pipe(&args, r#"{"k":1} {"k":2} {}"#).exited(0, &["hits: 1", "misses: 2"]);
    assert_eq!(found.stdout, "{\"k\":1,\"row\":{\"name\":\"é\"}}\n{\"k\":2}\n{}\n");
    folder.write("t.csv", "id;name\n1;a\n");
    folder.run(&args).exited(2, &["with commas between them"]);
}

const RANDOM: &str = r#"use unspool_sdk::{Output, Processor, Result, Value};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Dice {}

impl Processor for Dice {
    type Options = Self;

    fn new(options: Self) -> Result<Self> {
        Ok(options)
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        match record.json().trim_matches('"') {
            "time" => drop(std::time::SystemTime::now()),
            "spin" => out.emit(spin()),
            "crash" => out.emit(first(&[])),
            _ => {}
        }
        let mut old = [0; 4];
        old_getrandom::getrandom(&mut old)?;
        out.serialize(&(old, mid_getrandom::u32()?, rand::random::<u32>(), uuid::Uuid::new_v4().to_string()))
    }
}

fn first(numbers: &[u64]) -> u64 {
    std::hint::black_box(numbers)[0]
}

fn spin() -> u64 {
    (0..1_000_000).fold(1, |product: u64, factor| std::hint::black_box(product.wrapping_mul(factor)))
}

unspool_sdk::export!(Dice);
"#;

#[test]
#[ignore = "needs Rust's wasm target, and fetches crates"]
fn a_rust_plugin_with_random_crates_is_tested_profiled_and_debugged() {
    let folder = Folder::new();
    folder.run(&["plugin", "new", "dice"]).succeeded();
    folder.write("dice/src/lib.rs", RANDOM);
    folder.write("dice/cases/splits-words/pipeline.yaml", "{type: ../../dice.wasm}");
    let script = "cd dice; cargo add -q getrandom@0.2 --rename old_getrandom; cargo add -q getrandom@0.3 --rename mid_getrandom
        cargo add -q rand uuid -F uuid/v4,uuid/rng-getrandom; unspool plugin build --debug; unspool test --update; unspool test";
    assert!(folder.workshop(script).succeeded().stdout.contains("ok      cases/splits-words (its output is random"));

    let ask = |record: &str| folder.pipe(&["run", "-e", "dice/dice.wasm"], record);
    let [first, second] = [(); 2].map(|()| serde_json::from_str::<Vec<serde_json::Value>>(&ask("1").stdout).unwrap());
    assert!(first.iter().zip(&second).all(|(first, second)| first != second));
    ask(r#""time""#).exited(1, &["use `unspool_sdk::now()`"]);
    let crash =
        ask("{}\n\"crash\"").exited(1, &["in dice::first at ", "src/lib.rs:27", "::process at ", "src/lib.rs:17"]);
    assert_eq!(crash.stderr.matches("backtrace of the crash").count(), 1);
    let profile = folder.pipe(&["plugin", "bench", "-e", "dice/dice.wasm"], r#""spin""#).succeeded().stdout;
    assert!(
        profile.lines().skip_while(|line| *line != "Hottest functions:").nth(1).unwrap().contains("dice::spin"),
        "{profile}"
    );

    folder.shell("cd dice; touch src/lib.rs README.md; mkdir tests; touch tests/new.rs; cp -r . ../copy; unspool test ../copy").succeeded();
    let stale = folder.shell("cd dice; echo // >>src/lib.rs; unspool test --update").exited(1, &[]).stdout;
    assert!(stale.contains("dice.wasm is stale: its sources have changed; run `unspool plugin build`"), "{stale}");
}
