//! Plugins in Python, made as an author would make them. Each component takes long to compile, so one serves many checks.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Finished, Folder, json_lines};
use crate::{conformance, docs};

/// Makes wheels from the folders in `packages`, each named as its wheel is, and builds the plugin in `p` with no others.
const BUILD: &str = r#"
mkdir -p wheels packages
for name in $(ls packages); do (
    cd packages/$name; IFS=- read -r package version tags <<<$name; info=$package-$version.dist-info; mkdir -p $info; touch $info/RECORD
    printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s\n' $package $version "$(cat needs 2>/dev/null)" >$info/METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: %s\n' $tags >$info/WHEEL
    tags=${tags/HERE/$(python3 -c 'import sysconfig; print(sysconfig.get_platform())' | tr .- _)}
    python3 -m zipfile -c ../../wheels/$package-$version-$tags.whl *
) done
PIP_NO_INDEX=1 PIP_FIND_LINKS=$PWD/wheels unspool plugin build p -o p.wasm"#;

fn plugin(dependencies: &[&str], source: &str) -> Folder {
    let project = format!("\u{feff}[project]\r\nname = 'p'\r\nversion = '1'\r\ndependencies = {dependencies:?}\r\n");
    Folder::new().with("p/pyproject.toml", project).with("p/plugin.py", source)
}

#[test]
#[ignore = "needs componentize-py"]
fn the_conformance_suite() {
    let folder = Folder::new();
    folder.workshop("unspool plugin build $REPOSITORY/tests/conformance/python -o conformance.wasm").succeeded();
    conformance::check(&folder);
}

#[test]
#[ignore = "needs componentize-py"]
fn the_guide_works_from_an_empty_folder() {
    assert!(docs::follow("docs/plugins-python.md") > 5);
}

#[test]
#[ignore = "needs componentize-py, and pip to fetch tzdata"]
fn the_examples() {
    let script = "for plugin in date-range local-time; do cp -r $REPOSITORY/plugins/examples/$plugin .; unspool plugin build $plugin; done
        unspool test";
    let folder = Folder::new();
    assert!(
        folder
            .workshop(script)
            .exited(0, &["Bundling tzdata", "compiling `date-range`"])
            .stdout
            .ends_with("2 passed, 0 failed\n")
    );
    assert!(!folder.path("date-range/__pycache__").exists());
    let again =
        folder.run(&["check", "-e", "date-range/date-range.wasm start=a end=a"]).exited(2, &["must be different keys"]);
    assert!(!again.stderr.contains("compiling"));
}

#[test]
fn unit_tests_need_no_host() {
    let test = r#"
import datetime, unspool
for encoding in ("utf-8", "utf-8-sig", "utf-16"):
    assert unspool.File("é\n".encode(encoding)).text() == "é\n"
assert unspool.File(b"\xfe\xff\x00a").text() == "a"
unspool.count("a"); unspool.count("a", 2); unspool.hold(); unspool.wake_after(3600)
assert unspool.host.wake_time > datetime.datetime.now().astimezone()
unspool.wake_at(None)
print(dict(unspool.host.counts), unspool.host.holds, unspool.host.wake_time)"#;
    let folder = Folder::new().with("test", test);
    let tested = folder.shell("unspool plugin new p --lang python; cd p; python3 -m unittest; python3 - <../test");
    assert_eq!(tested.exited(0, &["Ran 1 test"]).stdout, "{'a': 3} 1 None\n");
}

#[test]
#[ignore = "needs componentize-py"]
fn nothing_leaks_in_from_the_shell_and_a_late_import_is_tried() {
    let folder = plugin(&[], "def process(record, options):\n    from parts import late")
        .with("p/parts/late.py", "def rarely():\n    import leaked.inner")
        .with("venv/lib/python3.11/site-packages/leaked/inner.py", "");
    let shell = "export VIRTUAL_ENV=$PWD/venv PYTHONPATH=$PWD/venv/lib/python3.11/site-packages";
    let words = ["ModuleNotFoundError at parts/late.py:2", "has `leaked` to `dependencies`"];
    folder.shell(&format!("{shell}\n{BUILD}")).exited(1, &words);
    assert!(!folder.path("p.wasm").exists());
    // With no virtual environment, componentize-py would look where it is installed itself.
    folder.write("p/plugin.py", "import componentize_py");
    folder.shell(&format!("unset VIRTUAL_ENV\n{BUILD}")).exited(1, &["No module named 'componentize_py'"]);
}

#[test]
#[ignore = "needs pip"]
fn a_dependency_that_cannot_be_had_is_named() {
    let folder = plugin(&["outer"], "")
        .with("packages/outer-1.0-py3-none-any/needs", "Requires-Dist: fast")
        .with("packages/fast-2.0-py3-none-HERE/fast.so", "")
        .with("packages/fast-1.0-py3-none-any/fast.py", "");
    folder.shell(BUILD).exited(1, &["cannot run native code, which is in fast 2.0;"]);
    plugin(&["absent"], "").shell(BUILD).exited(1, &["absent", "cannot get the `dependencies` of pyproject.toml"]);
    folder.write("p/pyproject.toml", "[project]\nname = 'p'\ndependencies = 'outer'");
    folder.shell(BUILD).exited(2, &["must be a list"]);
}

#[test]
#[ignore = "needs componentize-py"]
fn a_mistake_fails_the_build_with_the_authors_line() {
    let ambiguous = "import dataclasses, unspool\nprocess = print\n@dataclasses.dataclass\nclass Options:\n    a: list[unspool.File | int]";
    for (source, words) in [
        ("\nimport helper", &["error: JSONDecodeError at helper.py:2", "plugin.py:2: import helper"][..]),
        ("\n\ndef process(:", &["error: SyntaxError at plugin.py:3"]),
        (ambiguous, &["error: the option `a` cannot take either a File or a number"]),
    ] {
        let failed =
            plugin(&[], source).with("p/helper.py", "import json\njson.loads('')").shell(BUILD).exited(1, words);
        assert!(failed.stderr.lines().count() < 6, "{}", failed.stderr);
    }
}

const STATELESS: &str = r#"
import collections, copy, datetime, enum, importlib, json, pathlib, random, time, uuid
import helper, tables, unspool

GREETING = pathlib.Path(__file__).with_name("greeting.txt").read_text()
AT_IMPORT = [str(uuid.uuid4()), random.random(), time.time_ns()]
Colour = enum.StrEnum("Colour", ["RED"])
Size, STATE = enum.IntEnum("Size", ["SMALL"]), {"of": "the author's own"}

def process(record, options):
    match record["do"]:
        case "echo":
            yield copy.deepcopy(record) if record.get("copy") else record
        case "compare":
            expected = json.loads(record["json"])
            assert record["value"] == expected
            yield {"ours": expected, "theirs": json.dumps(expected, separators=(",", ":"), ensure_ascii=False)}
        case "kinds":
            ordered = collections.OrderedDict(a=1, b=2)
            ordered.move_to_end("a")
            yield [ordered, (Colour.RED, Size.SMALL), {1: 0, None: 0, 1.5: 0, Colour.RED: 0}, record["n"] + 1, -2**63, 2**63]
        case "reuse":
            for record["do"] in range(2):
                yield record
        case "imports":
            from parts import late
            try:
                import optional
            except ImportError:
                optional = None
            yield [late.NAME, optional, GREETING, tables.table("euro"), b"\x80".decode("cp1252"), tables.speed, tables.names()]
        case "secret":
            yield pathlib.Path(__file__).with_name(".env").read_text()
        case "at import":
            yield AT_IMPORT
        case "dependency":
            yield helper.look_up("absent")
        case "date":
            yield {"fine": 1}
            yield {"day": datetime.date.min}
        case "nan":
            yield float("nan")
        case "circle":
            record["self"] = record
            yield record
        case "wrap":
            yield [record]
        case "exit":
            raise SystemExit("bye")
        case "timer":
            unspool.wake_after(1)
        case "hold":
            unspool.hold()
"#;

const TABLES: &str = r#"
import importlib, importlib.resources, os
from .speed import speed
SALT = os.urandom(4)
def names():
    folder = importlib.resources.files("tables")
    return [[path.name for path in folder.glob("*.txt")], len(list(folder.iterdir())), len(next(os.walk(folder))[2])]
def table(name):
    return importlib.import_module(f"tables.{name}").SIGN + importlib.resources.files("tables").joinpath(name + ".txt").read_text()
"#;

#[test]
#[ignore = "needs componentize-py"]
fn a_stateless_plugin_with_a_dependency() {
    let folder = plugin(&["tables"], STATELESS)
        .with("p/helper.py", "import tables\ndef look_up(name):\n    return tables.table(name)")
        .with("p/parts/__init__.py", "")
        .with("p/parts/late.py", "NAME = __name__")
        .with("p/greeting.txt", "hello")
        .with("p/.env", "secret")
        .with("p/test_plugin.py", "def test():\n    import pytest")
        .with("p/unspool.py", "raise Exception('an old copy')")
        .with("packages/tables-1.0-py3-none-HERE/tables/__init__.py", "speed = 'native'")
        .with("packages/tables-1.0-py3-none-any/tables/__init__.py", TABLES)
        .with("packages/tables-1.0-py3-none-any/tables/speed.py", "speed = 'pure'")
        .with("packages/tables-1.0-py3-none-any/tables/euro.py", "SIGN = '€'")
        .with("packages/tables-1.0-py3-none-any/tables/euro.txt", "uro");
    let notes = ["Bundling tables 1.0", "plugin.py:6 uses randomness", "`tables` draws a random value on import"];
    folder.shell(BUILD).exited(0, &notes);
    let ask = |records: &str| folder.pipe(&["run", "-e", "p.wasm"], records);

    let imported = ask(r#"{"do":"imports"}"#).succeeded().stdout;
    assert_eq!(imported, "[\"parts.late\",null,\"hello\",\"€uro\",\"€\",\"pure\",[[\"euro.txt\"],4,4]]\n");
    let [first, second] = [(); 2].map(|()| json_lines(&ask(r#"{"do":"at import"}"#).succeeded().stdout).remove(0));
    assert!((0..3).all(|index| first[index] != second[index]), "{first} {second}");

    let deepest = format!(r#""a":{}{}"#, "[".repeat(1023), "]".repeat(1023));
    for (deed, words) in [
        (r#""secret""#, "FileNotFoundError at plugin.py:"),
        (r#""dependency""#, "ModuleNotFoundError at helper.py:3"),
        (r#""date""#, "TypeError at plugin.py:40: Object of type date is not JSON serializable"),
        (r#""nan""#, "ValueError at plugin.py:42: Out of range"),
        (r#""circle""#, "ValueError at plugin.py:45: a record is nested over 1024 deep"),
        (&format!(r#""wrap",{deepest}"#), "ValueError at plugin.py:47: a record is nested over 1024 deep"),
        (r#""exit""#, "SystemExit at plugin.py:49: bye"),
        (r#""timer""#, "at plugin.py:51: a timer needs a plugin that defines `wake` or `flush`"),
        (r#""hold""#, "at plugin.py:53: `hold` is for `process`, in a plugin that defines `flush`"),
    ] {
        assert_eq!(ask(&format!(r#"{{"do":{deed}}}"#)).exited(1, &[words]).stdout, "");
    }

    let numbers = "[-0,0,-0.0,0.00,1.10,1e3,1E+3,1e-07,1e999,0.00001,10000000000000000.0,0.10000000000000001,\
        999999999999999999,9999999999999999999,-9223372036854775809,123456789012345678901234567890]";
    let texts = r#"{"\ud800":"\udc00\ud800x","":"\u0000\u001f\b\f\n\r\t\"\\é😀"}"#;
    let exact =
        format!("{{\"do\":\"echo\",\"copy\":true,\"a\":{numbers},\"b\":{texts}}}\n{{\"do\":\"echo\",{deepest}}}\n");
    assert_eq!(ask(&exact).succeeded().stdout, exact);
    assert_eq!(
        ask(r#"{"do":"kinds","n":-0} {"do":"reuse"} {"do":"echo","\u0061":"\/\ud83d\ude00\u00E9"}"#).succeeded().stdout,
        r#"[{"b":2,"a":1},["red",1],{"1":0,"null":0,"1.5":0,"red":0},1,-9223372036854775808,9223372036854775808]
{"do":0}
{"do":1}
{"do":"echo","a":"/😀é"}
"#
    );
    agrees_with_the_json_module(&folder, ask);
}

/// Seeded values, each as JSON and as a string of that JSON.
const VALUES: &str = r#"
import json, random, struct
random.seed(1)
def text():
    return "".join(random.choices('ab"\\/\n\x01\x7f ,]}é日😀', [30, 30] + [1] * 13, k=random.randrange(random.choice([3, 40, 200]))))
def value(depth):
    bits, size = random.getrandbits(random.randrange(1, 80)), range(random.randrange(6))
    match random.randrange(8 if depth < 4 else 6):
        case 0: return random.choice([None, True, False, bits, -bits])
        case 1: return random.uniform(-1, 1) * 10 ** random.randrange(-8, 20)
        case 2: return round(random.uniform(-1000, 1000), random.randrange(5))
        case 3: return struct.unpack("d", struct.pack("Q", random.randrange(0x7ff << 52)))[0]
        case 4 | 5: return text()
        case 6: return [value(depth + 1) for _ in size]
        case 7: return {text(): value(depth + 1) for _ in size}
for n in range(5000):
    spelt = json.dumps([value(0), value(0)], ensure_ascii=n % 2 == 0)
    print('{"do":"compare","value":%s,"json":%s}' % (spelt, json.dumps(spelt)))
"#;

fn agrees_with_the_json_module(folder: &Folder, ask: impl Fn(&str) -> Finished) {
    folder.write("values.py", VALUES);
    let compared = ask(&folder.shell("python3 -X utf8 values.py").succeeded().stdout).succeeded().stdout;
    assert_eq!(compared.lines().count(), 5000);
    for line in compared.lines() {
        let (ours, theirs) = line.strip_prefix(r#"{"ours":"#).unwrap().rsplit_once(r#"],"theirs":"#).unwrap();
        assert_eq!(format!("{ours}]"), serde_json::from_str::<String>(theirs.strip_suffix('}').unwrap()).unwrap());
    }
}

const STATEFUL: &str = r#"
import dataclasses, datetime, random, unspool

STATE = "message"
fresh, seeded, kept = random.Random(), random.Random(1), []
random.seed(1)

@dataclasses.dataclass
class Options:
    clears: bool = True
    nested: dict[str, list[unspool.File] | bool] | None = None
    plain: int = 0

def process(record, options):
    match record.get("do"):
        case "random":
            yield [fresh.random(), seeded.random(), random.random()]
        case "options":
            yield [options.nested["files"][0].text(), options.nested["flag"], options.plain]
        case "timer":
            unspool.wake_at(datetime.datetime(1900, 1, 1, tzinfo=datetime.UTC))
            kept.append("timer")
        case "hold":
            unspool.hold()
            kept.append("held")
        case _:
            kept.append(record["n"])

def flush(options):
    if "fail" in kept:
        raise KeyError("late")
    if kept:
        yield kept
    if "nan" in kept:
        yield float("nan")
    if options.clears:
        kept.clear()
"#;

#[test]
#[ignore = "needs componentize-py"]
fn a_stateful_plugin() {
    let folder = plugin(&[], STATEFUL).with("side.txt", "side");
    assert!(!folder.shell(BUILD).succeeded().stderr.contains("note:"));
    let ask = |options: &str, records: &str| folder.pipe(&["run", "-e", &format!("p.wasm {options}")], records);
    let made = |options: &str, records: &str| Value::from(json_lines(&ask(options, records).succeeded().stdout));

    let [first, second] = [(); 2].map(|()| made("", r#"{"do":"random"}"#)[0].clone());
    assert_eq!(BTreeSet::from([&first[0], &second[0], &first[1]].map(Value::to_string)).len(), 3);
    assert!(first[1] == second[1] && first[1] == first[2], "{first} {second}");

    let options = "nested={files: [side.txt], flag: true} plain=0";
    assert_eq!(made(options, r#"{"do":"options"}"#), json!([["side", true, 0]]));
    ask("", r#"{"n":"fail"}"#).exited(1, &["raised KeyError at plugin.py:31: 'late'"]);
    assert_eq!(ask("", r#"{"n":"nan"}"#).exited(1, &["are gone"]).stdout, "[\"nan\"]\n");

    let passed = r#"{"n":1} {"n":2} {"by":1} {"n":3}"#;
    assert_eq!(made("filter=!has(by)", passed), json!([[1, 2], {"by": 1}, [3]]));
    ask("clears=false filter=!has(by)", passed).exited(1, &["have it clear what it holds", "KEEPS_ORDER = False"]);
    // After a hold of the author's own, none is inferred, and a flush is taken at its word.
    let held = made("clears=false filter=!has(by)", r#"{"do":"hold"} {"by":1} {"n":1} {"by":2}"#);
    assert_eq!(held, json!([["held"], {"by": 1}, {"by": 2}, ["held", 1]]));

    let mut idle = folder.start(&["run", "-e", "p.wasm"]);
    idle.send("{\"do\":\"timer\"}\n");
    assert_eq!(idle.next_record(), r#"["timer"]"#);
}
