//! Plugins in JavaScript, built as an author would build them. All need Node.js, and npm to fetch the tools.

use std::path::PathBuf;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::{Folder, json_lines};
use crate::{conformance, docs};

/// A folder that can see the tools, and the example's dependency. They are installed once.
fn workshop() -> Folder {
    static MODULES: LazyLock<PathBuf> = LazyLock::new(|| {
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("js-tools");
        let script = "cp $REPOSITORY/plugins/examples/user-agent/package.json .; npm install";
        Folder::new().workshop(&format!("mkdir -p '{0}'; cd '{0}'; {script}", path.display())).succeeded();
        path.join("node_modules")
    });
    let folder = Folder::new();
    std::os::unix::fs::symlink(&*MODULES, folder.path("node_modules")).unwrap();
    folder
}

/// Builds one of `tests/guests` as `p.wasm`, with a package of each kind.
fn guest(name: &str) -> Folder {
    let folder = workshop()
        .with("p/node_modules/old-style/index.js", "module.exports = require('./inner');")
        .with(
            "p/node_modules/old-style/inner.js",
            "try { require('fs') } catch {}\nexports.check = () => { throw new RangeError(require('./why.json')) };",
        )
        .with("p/node_modules/old-style/why.json", r#""old""#)
        .with("p/node_modules/new-style/package.json", r#"{"type":"module","exports":{"import":"./main.js"}}"#)
        .with("p/node_modules/new-style/main.js", "export function check() { throw new RangeError('new') }");
    folder
        .workshop(&format!("cp -r $REPOSITORY/tests/guests/{name}/. p; unspool plugin build p -o p.wasm"))
        .succeeded();
    folder
}

fn run(folder: &Folder, options: &str, input: &str) -> String {
    folder.pipe(&["run", "-e", &format!("p.wasm {options}")], input).succeeded().stdout
}

/// Records that are thick with equal values in different spellings, and with text that looks like them.
fn records(count: usize) -> String {
    let words = |text: &'static str| select(Vec::from_iter(text.split(' ').map(String::from)));
    let zeros = "1 1.0 1.00 1.5 1.50 0 0.0 -2.50 -2.5 20.0 0.1 0.10 7 0.000010 null";
    let others = r#"-0 -0.0 1e3 1000 1E-7 1e-7 0.0000001 1e999 1e-999 0.1 0.1000000000000000000001 9007199254740992 9007199254740993
        -9007199254740993 100000000000000000 1e17 9007199254740993.0 ":1.5," "[1]" "\"a\":1," "x\\" ":9007199254740993," "é""#;
    let others = select(Vec::from_iter(others.split_whitespace().map(String::from)));
    let key = prop_oneof![8 => words("a b c d e"), 1 => words(r#"x\"a : , $& #1 1 0 10 q\\"#)].boxed();
    let object = move |value: BoxedStrategy<String>| {
        prop::collection::hash_map(key.clone(), value, 0..5)
            .prop_map(|members| {
                let mut members = Vec::from_iter(members.iter().map(|(key, value)| format!("\"{key}\":{value}")));
                members.sort();
                members
            })
            .prop_shuffle()
            .prop_map(|members| format!("{{{}}}", members.join(",")))
    };
    let nest = object.clone();
    let value = prop_oneof![6 => words(zeros), 1 => others].prop_recursive(3, 12, 3, move |inner| {
        let array = prop::collection::vec(inner.clone(), 0..4).prop_map(|items| format!("[{}]", items.join(",")));
        prop_oneof![array, nest(inner)]
    });
    let (record, mut runner) = (object(value.boxed()), TestRunner::deterministic());
    (0..count).map(|_| record.new_tree(&mut runner).unwrap().current() + "\n").collect()
}

#[track_caller]
fn assert_same_lines(actual: &str, expected: &str) {
    actual.lines().zip(expected.lines()).for_each(|(actual, expected)| assert_eq!(actual, expected));
    assert_eq!(actual.len(), expected.len());
}

/// A value, an expression in which it is `r`, and the result.
const NUMBERS: &[[&str; 3]] = &[
    [
        "[0.0,1.50,1e999,9007199254740991,9007199254740993]",
        "r.map(n => typeof n)[4] + r.filter(n => typeof n == 'number').length",
        r#""bigint4""#,
    ],
    [r#"{"a":0.0,"b":1.50}"#, "[!r.a, r.b === 1.5]", "[true,true]"],
    [
        r#"{"id":9007199254740993}"#,
        "[r.id + 2n, JSON.stringify(r)]",
        r#"[9007199254740995,"{\"id\":9007199254740993}"]"#,
    ],
    [r#"{"id":9007199254740993}"#, "{id: Number(r.id)}", r#"{"id":9007199254740992}"#],
    [r#"{"a":1.50,"b":2.0}"#, "{b: r.b, a: r.a * 2, c: 2}", r#"{"b":2.0,"a":3,"c":2}"#],
    [r#"{"a":1e3,"b":-0,"c":1e999}"#, "Object.fromEntries(Object.entries(r))", r#"{"a":1e3,"b":-0,"c":1e999}"#],
    [r#"{"a":1e3,"b":1.50}"#, "structuredClone(r)", r#"{"a":1e3,"b":1.50}"#],
    [r#"{"a":-0}"#, "{a: Math.abs(r.a)}", r#"{"a":0}"#],
    [r#"{"a":0.1000000000000000000001}"#, "{...r, b: 0.1}", r#"{"a":0.1000000000000000000001,"b":0.1}"#],
    [r#"{"a":[0.1000000000000000000001,0.1]}"#, "(r.a.shift(), r)", r#"{"a":[0.1]}"#],
    [r#"{"a":[0.1000000000000000000001]}"#, "{b: [0.1], c: r.a}", r#"{"b":[0.1],"c":[0.1000000000000000000001]}"#],
    [r#"{"a":[3.0,1.50,2]}"#, "{a: r.a.sort(), n: {a: r.a[2]}}", r#"{"a":[1.50,2,3.0],"n":{"a":3.0}}"#],
    [r#"{"a":[1.0,2]}"#, "{b: r.a, text: JSON.stringify(r)}", r#"{"b":[1.0,2],"text":"{\"a\":[1,2]}"}"#],
    [
        r#"{"a":{"p":1.50},"b":{"p":1.5}}"#,
        "[{...r.b}, {x: r.a}, {...r.a}]",
        r#"[{"p":1.5},{"x":{"p":1.50}},{"p":1.50}]"#,
    ],
    [r#"[{"p":1.0},{"p":2.50}]"#, "{p: r.map(item => item.p)}", r#"{"p":[1.0,2.50]}"#],
    [r#"{"a":1.0,"a":2.50,"\u00e9":3.0,"__proto__":4.0}"#, "{...r}", r#"{"a":2.50,"é":3.0,"__proto__":4.0}"#],
    [r#"{"z":1,"10":2,"2":3}"#, "{first: 0, ...r, last: 4}", r#"{"first":0,"z":1,"10":2,"2":3,"last":4}"#],
    [r#"{"a":1e3}"#, "{...r, at: new Date(0), none: undefined}", r#"{"a":1e3,"at":"1970-01-01T00:00:00.000Z"}"#],
];

#[test]
#[ignore = "needs npm"]
fn a_stateless_plugin_keeps_values_and_points_at_its_own_lines() {
    let folder = guest("js-stateless");
    let input = records(5000);
    assert_same_lines(&run(&folder, "do=copy", &input), &input);
    let scalars = "1.50\n-0\n1e999\n18446744073709551617\n\"a\"\nnull\n";
    assert_same_lines(&run(&folder, "do=same", scalars), scalars);

    let input: String =
        NUMBERS.iter().map(|[value, code, _]| format!("{{\"code\":\"{code}\",\"r\":{value}}}")).collect();
    assert_same_lines(
        &run(&folder, "do=code", &input),
        &(NUMBERS.iter().map(|case| case[2].to_owned() + "\n").collect::<String>()),
    );

    for (deed, record, message) in [
        ("code", r#"{"code":"{a: 0/0}"}"#, "JSON cannot hold NaN, which is under `a`"),
        ("code", r#"{"code":"{b: r.a}","r":{"a":1e999}}"#, "JSON cannot hold Infinity"),
        ("code", r#"{"code":"(r.r = r)","r":{"a":1e3}}"#, "step `p`: "),
        ("helper", "{}", "TypeError at lib/helper.js:4: "),
        ("module", "{}", "RangeError at plugin.js:24: new"),
        ("commonjs", "{}", "RangeError at plugin.js:25: old"),
    ] {
        let failed = folder.pipe(&["run", "-e", &format!("p.wasm do={deed}")], record).exited(1, &[message]);
        assert!(!failed.stderr.contains("crashed"), "{failed}");
    }

    let [first, second] = [(); 2].map(|()| json_lines(&run(&folder, "do=random", "{}")));
    for at in [0, 1, 2, 4] {
        assert_ne!(first[at], second[at]);
    }
    let folder = folder.with("case/pipeline.yaml", "{type: ../p.wasm, do: random}").with("case/input.jsonl", "{}");
    folder.run(&["test", "case", "--update"]).succeeded();
    assert_eq!(folder.json_lines("case/expected.jsonl")[3], 946_684_800_000_u64);
}

#[test]
#[ignore = "needs npm"]
fn a_stateful_plugin_keeps_values_and_order() {
    let folder = guest("js-stateful");
    let input = records(3000);
    assert_same_lines(&run(&folder, "as=copy size=100", &input), &input);
    let prices = "{\"price\":1.50}\n{\"price\":2}\n{\"price\":1e3}\n{\"price\":0.1000000000000000000001}\n";
    assert_same_lines(&run(&folder, "as=new", prices), prices);
    // Which of the two was meant is unknown, so neither gets digits that it may not have had.
    assert_eq!(
        run(&folder, "as=new", r#"{"price":0.1} {"price":0.1000000000000000000001}"#),
        "{\"price\":0.1}\n".repeat(2)
    );

    // Far more than is remembered: spellings go on working, and a forgotten number does not get a later one's.
    let many: String = (0..150_000).map(|n| format!("{{\"price\":{n}.50}}\n")).collect();
    let streamed = run(&folder, "as=new size=1 limits={memory: 128MiB}", &many);
    assert_eq!(streamed.lines().last(), many.lines().last());
    let mixed = format!(
        "{{\"price\":0.1}}\n{{\"price\":7}}\n{}{{\"price\":0.1000000000000000000001}}\n{{\"price\":7.0}}\n",
        &many[..many.find("{\"price\":40000.").unwrap()]
    );
    assert_same_lines(&run(&folder, "as=copy", &mixed), &mixed);

    // While nothing is held, each record decides for its own numbers.
    let spellings = ["1.50", "1.5", "1.50", "0.1", "0.1000000000000000000001"].map(str::to_owned);
    let prices = (0..40_000).map(|n| format!("{n}.123456789012345678901")).chain(spellings);
    let [input, output] = [",\"now\":true", ""]
        .map(|more| String::from_iter(prices.clone().map(|price| format!("{{\"price\":{price}{more}}}\n"))));
    assert_same_lines(&run(&folder, "as=new", &input), &output);
    let cut = folder.pipe(&["run", "-e", "p.wasm as=each"], r#"{"n":1} {"n":0} {"n":2}"#);
    assert_eq!(cut.exited(1, &["a record cannot hold a Map"]).stdout, "1\n");

    let input = r#"{"n":1} {"n":2} {"n":3} {"by":1} {"by":2} {"n":4} {"by":3} {"n":5}"#;
    let ordered = "[1,2]\n[3]\n{\"by\":1}\n{\"by\":2}\n[4]\n{\"by\":3}\n[5]\n";
    assert_eq!(run(&folder, "as=list size=2 filter=has(n)", input), ordered);
    folder.pipe(&["run", "-e", "p.wasm as=list clears=false filter=has(n)"], input).exited(1, &["keepsOrder = false"]);

    // With no `wake`, the timer calls `flush`.
    let mut idle = folder.start(&["run", "-e", "p.wasm as=list"]);
    idle.send("{\"n\":1,\"wait\":20}\n");
    assert_eq!(idle.next_record(), "[1]");
}

#[test]
#[ignore = "needs npm"]
fn a_build_that_fails_says_where_and_what_to_do() {
    let folder = Folder::new();
    folder.shell("unspool plugin new p --lang js; unspool plugin build p").exited(1, &["run `npm install` in"]);

    let folder = workshop().with("p/node_modules/reader/index.js", "\nconst fs = require('fs');");
    folder.write("p/package.json", r#"{"name":"p","type":"module","dependencies":{"listed":"1"}}"#);
    folder.run(&["plugin", "build", "p"]).exited(1, &["has no plugin.js"]);
    folder.write("p/plugin.js", "export * from './lib/more.js';");
    for (source, message) in [
        ("\nimport '@no/such/file';", "lib/more.js:2: `@no/such/file` is not installed; run `npm install @no/such`"),
        ("import 'listed';", "lib/more.js:1: `listed` cannot be found; run `npm install` in"),
        ("import './absent.js';", "lib/more.js:1: `./absent.js` does not exist"),
        ("import 'node:path';", "lib/more.js:1: `node:path` is built into Node.js"),
        (
            "import 'reader';",
            "lib/more.js:1: `reader` cannot be used: at node_modules/reader/index.js:2, `fs` is built",
        ),
        ("\n\nlet 1;", "lib/more.js:3: "),
        ("\u{feff}// first\r\n\r\nBuffer.from('a');\r\n", "ReferenceError at lib/more.js:3: Buffer is not defined"),
    ] {
        folder.write("p/lib/more.js", source);
        folder.run(&["plugin", "build", "p"]).exited(1, &[message]);
    }

    // A folder that lists only componentize-js, where npm has not put the bundler beside it.
    let old = Folder::new().with("package.json", r#"{"name":"old"}"#);
    old.write("node_modules/@bytecodealliance/componentize-js/src/componentize.js", "");
    old.run(&["plugin", "build"]).exited(1, &["run `npm install --save-dev rolldown` in"]);
}

#[test]
#[ignore = "needs npm"]
fn the_examples_pass_their_cases() {
    let script = "for plugin in chunk-text user-agent; do cp -r $REPOSITORY/plugins/examples/$plugin .; unspool plugin build $plugin; done
        unspool test chunk-text user-agent";
    let folder = workshop();
    assert!(folder.workshop(script).succeeded().stdout.ends_with("2 passed, 0 failed\n"));
    folder.run(&["check", "-e", "chunk-text/chunk-text.wasm field=a words=5"]).exited(2, &["must be less than"]);
}

#[test]
#[ignore = "needs npm"]
fn it_passes_the_conformance_suite() {
    let folder = workshop();
    folder.workshop("cp -r $REPOSITORY/tests/conformance/js p; unspool plugin build p -o conformance.wasm").succeeded();
    conformance::check(&folder);
}

#[test]
#[ignore = "needs npm"]
fn the_guide_works_from_an_empty_folder() {
    assert!(docs::follow("docs/plugins-js.md") > 5);
}
