//! One suite that every SDK passes: see `conformance/README.md`.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::Folder;

/// The plugin in Rust, built once.
pub fn component() -> &'static [u8] {
    static BUILT: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let folder = Folder::new();
        folder.workshop("unspool plugin build $REPOSITORY/tests/conformance/rust -o built").succeeded();
        std::fs::read(folder.path("built")).unwrap()
    });
    &BUILT
}

/// Tests the `conformance.wasm` in `folder`, which may be a native library too.
pub fn check(folder: &Folder) {
    let cases = folder.workshop("cp -r $REPOSITORY/tests/conformance/cases .; unspool test --allow-native cases");
    assert!(cases.succeeded().stdout.ends_with("6 passed, 0 failed\n"));

    let shown = folder.run(&["plugin", "show", "conformance.wasm", "--allow-native"]).succeeded().stdout;
    assert!(shown.contains("must span the whole stream") && shown.contains("text (a file)"), "{shown}");
    folder.run(&["check", "--allow-native", "-e", "conformance.wasm refuse=because"]).exited(2, &["error: because"]);

    let args = ["run", "--allow-native", "-e", "conformance.wasm", "--stats=json"];
    let input = r#"{"do":"random"} {"do":"count","name":"é","n":2} {"do":"count","name":"é","n":3} {"do":"skip","name":"why"}
        {"do":"copies","n":200000}"#;
    let [first, second] = [(); 2].map(|()| folder.pipe(&args, input).succeeded());
    assert_ne!(first.stdout.lines().next(), second.stdout.lines().next(), "randomness is frozen");
    assert!(first.stdout.lines().skip(3).eq((0..200_000).map(|copy| copy.to_string())));
    let stats: Value = serde_json::from_str(first.stderr.lines().last().unwrap()).unwrap();
    assert_eq!([&stats["steps"][1]["counters"], &stats["steps"][1]["skipped"]], [&json!({"é": 5}), &json!({"why": 1})]);

    let mut idle = folder.start(&args);
    idle.send("{\"do\":\"keep\",\"n\":1}\n{\"do\":\"wake\",\"n\":50}\n");
    idle.next_record();
    assert_eq!(idle.next_record(), r#"{"kept":[1]}"#);
    let woke = serde_json::from_str::<Value>(&idle.next_record()).unwrap()["woke"].as_u64().unwrap();
    assert!(std::time::UNIX_EPOCH.elapsed().unwrap().as_secs().abs_diff(woke) < 3600);
}

#[test]
#[ignore = "needs Rust's wasm target"]
fn rust() {
    check(&Folder::new().with("conformance.wasm", component()));
}

#[test]
#[ignore = "builds a shared library in release mode"]
fn native() {
    let folder = Folder::new();
    folder.workshop("unspool plugin build --native $REPOSITORY/tests/conformance/rust -o conformance.wasm").succeeded();
    check(&folder);
}
