//! Plugins made as an author would make them, with each language's real toolchain.

use std::io::ErrorKind;
use std::net::TcpListener;

use crate::cases;
use crate::support::{Finished, Folder, finish, repository};

impl Folder {
    /// A shell in which builds share their dependencies, to save compiling them for each test.
    pub fn workshop(&self, script: &str) -> Finished {
        let setting = format!(
            "export CARGO_TARGET_DIR={}/authors npm_config_prefer_offline=true npm_config_audit=false REPOSITORY={}
            if [ -n \"${{GUEST_RUST:-}}\" ]; then export CARGO=$GUEST_RUST/bin/cargo RUSTC=$GUEST_RUST/bin/rustc PATH=$GUEST_RUST/bin:$PATH; fi",
            env!("CARGO_TARGET_TMPDIR"),
            repository().display()
        );
        self.shell(&format!("{setting}\n{script}"))
    }
}

#[test]
fn a_new_plugin_needs_nothing_from_a_checkout() {
    let folder = Folder::new();
    folder.run(&["plugin", "new", "nested/my-words"]).exited(0, &["unspool plugin build"]);
    for (copy, original) in [
        ("src/scan/check.rs", "plugin-sdk/src/scan/check.rs"),
        ("Cargo.toml", "plugin-sdk/Cargo.toml"),
        ("wit/plugin.wit", "wit/plugin.wit"),
    ] {
        assert_eq!(
            folder.read(&format!("nested/my-words/unspool-sdk/{copy}")),
            std::fs::read_to_string(repository().join(original)).unwrap()
        );
    }
    assert!(folder.read("nested/my-words/cases/splits-words/pipeline.yaml").contains("../../my-words.wasm"));
    folder.run(&["plugin", "new", "nested/my-words"]).exited(2, &["already exists"]);
    folder.run(&["plugin", "new", "a\"b"]).exited(2, &["letters, digits"]);
    folder.run(&["plugin", "build"]).exited(2, &["unspool plugin new"]);
}

#[test]
fn a_missing_toolchain_gets_the_command_that_installs_it() {
    for (language, remedy) in [("rust", "sh.rustup.rs"), ("python", "pip install 'componentize-py"), ("js", "Node.js")]
    {
        let folder = Folder::new();
        folder.run(&["plugin", "new", "p", "--lang", language]).succeeded();
        finish(folder.command(&["plugin", "build", "p"]).env("PATH", "/absent").env_remove("RUSTC"), b"")
            .exited(1, &[remedy]);
    }
    // This compiler answers as one without the target does: with a folder that is not there.
    let script = "unspool plugin new p; printf '#!/bin/sh\\necho /absent' >rustc; chmod +x rustc; RUSTC=$PWD/rustc unspool plugin build p";
    Folder::new().shell(script).exited(1, &["rustup target add wasm32-unknown-unknown"]);
}

#[test]
#[ignore = "needs Rust's wasm target"]
fn the_rust_example() {
    let script = "mkdir -p redact; cp -r $REPOSITORY/plugins/examples/redact/cases redact
        unspool plugin build $REPOSITORY/plugins/examples/redact -o redact/redact.wasm; unspool test";
    Folder::new().workshop(script).succeeded();
}

const CURIOUS: &str = r#"
import datetime, os, random, socket, sys, time

def attempt(deed):
    try:
        return deed()
    except OSError:
        return "refused"

def process(record, options):
    match record["do"]:
        case "pry":
            yield {
                "read": attempt(lambda: open(record["file"]).read()),
                "write": attempt(lambda: open(record["file"], "w").write("x")),
                "list": attempt(lambda: os.listdir("/")),
                "environment": [name for name in ("PATH", "UNSPOOL_CACHE_DIR") if name in os.environ],
                "arguments": [word for word in sys.argv if "wasm" in word],
                "connect": attempt(lambda: socket.socket().connect(("127.0.0.1", record["port"]))),
            }
        case "sleep":
            time.sleep(3600)
        case "print":
            while True:
                print("noise", flush=True)
        case "look":
            yield [time.time(), os.urandom(8).hex(), random.random()]
        case "stream":
            yield from ({"n": n, "half": "\ud800"} for n in range(30000))
            raise ValueError("late")
        case "date":
            yield datetime.datetime.strptime("2 Jan 2030", "%d %b %Y").year
"#;

#[test]
#[ignore = "needs componentize-py"]
fn a_guest_with_all_of_wasi_reaches_nothing() {
    let folder = Folder::new().with("secret", "the secret");
    folder.run(&["plugin", "new", "curious", "--lang", "python"]).succeeded();
    folder.write("curious/plugin.py", CURIOUS);
    folder.run(&["plugin", "build", "curious", "-o", "curious.wasm"]).succeeded();
    let ask = |record: &str| folder.pipe(&["run", "-e", "curious.wasm limits={timeout: 3s}"], record);

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let request = serde_json::json!({ "do": "pry", "file": folder.path("secret"), "port": listener.local_addr().unwrap().port() });
    let answer =
        r#"{"read":"refused","write":"refused","list":"refused","environment":[],"arguments":[],"connect":"refused"}"#;
    assert_eq!(ask(&request.to_string()).succeeded().stdout.trim(), answer);
    assert_eq!(
        (listener.accept().unwrap_err().kind(), folder.read("secret").as_str()),
        (ErrorKind::WouldBlock, "the secret")
    );

    assert_eq!(ask(r#"{"do":"date"}"#).succeeded().stdout, "2030\n");
    ask(r#"{"do":"sleep"}"#).exited(1, &["plugin `curious`", "limits.timeout"]);
    assert!(
        ask(r#"{"do":"print"}"#)
            .exited(1, &["curious: noise", "excess is dropped", "limits.timeout"])
            .stderr
            .lines()
            .count()
            < 200
    );
    let streamed = ask(r#"{"do":"stream"}"#).exited(1, &["ValueError at plugin.py:30: late"]);
    assert!(streamed.stdout.starts_with("{\"n\":0,\"half\":\"\\ud800\"}\n"));
    assert!(streamed.stderr.contains(&format!("after {} of its records", streamed.stdout.lines().count())));

    // Only snapshot tests fix the clock and randomness.
    assert_ne!(ask(r#"{"do":"look"}"#).stdout, ask(r#"{"do":"look"}"#).stdout);
    folder.write("case/pipeline.yaml", "{type: ../curious.wasm}");
    folder.write("case/input.jsonl", r#"{"do":"look"}"#);
    folder.shell("unspool test case --update; unspool test case").succeeded();
    assert!(folder.read("case/expected.jsonl").starts_with("[946684800.0,"));
}

const MAIN_BUILTINS: [&str; 5] = ["unroll", "split-record", "field-zip", "pivoter", "path-unroll"];

#[test]
#[ignore = "builds six shared libraries in release mode"]
fn native_builds_give_what_components_do() {
    let libraries = Folder::new();
    let build = |source: &str, name: &str| format!("unspool plugin build --native $REPOSITORY/{source} -o {name}.so\n");
    let script: String = MAIN_BUILTINS.iter().map(|name| build(&format!("plugins/{name}"), name)).collect();
    libraries.workshop(&(script + &build("tests/guests/mischief", "mischief"))).succeeded();

    for (name, mut case) in cases::load("core") {
        let expected = case.check(&name, &Folder::new(), &[]);
        for builtin in MAIN_BUILTINS {
            let library = libraries.path(&format!("{builtin}.so"));
            let types = regex::Regex::new(&format!("(type\"?: \"?){builtin}\\b")).unwrap();
            case.manifest = types.replace_all(&case.manifest, format!("${{1}}{}", library.display())).into_owned();
        }
        assert!(case.manifest.contains(".so") || name == "misspelt-type", "{name}");
        let actual = case.check(&name, &Folder::new(), &["--allow-native"]);
        // A manifest error quotes the manifest, which differs; its first line does not.
        assert!(
            actual == expected || expected.ends_with("exit 2\n") && actual.lines().next() == expected.lines().next(),
            "{name}:\n{actual}"
        );
    }

    let args = ["run", "-e", "mischief.so", "--dead-letter", "dead", "--allow-native"];
    libraries.run(&args[..5]).exited(2, &["--allow-native"]);
    assert_eq!(
        libraries.pipe(&args, "{\"n\":1}{\"do\":\"panic\"}{\"n\":3}").succeeded().stdout,
        "{\"n\":1}\n{\"n\":3}\n"
    );
    assert!(
        libraries.json_lines("dead")[0]["reason"]
            .as_str()
            .unwrap()
            .contains("panicked at tests/guests/mischief/src/lib.rs:")
    );
    libraries
        .run(&["check", "-e", "mischief.so when_configured=panic", "--allow-native"])
        .exited(2, &["asked to, at once"]);
}

#[test]
fn a_library_of_another_abi_is_refused() {
    let folder = Folder::new();
    let script = "echo 'unsigned unspool_abi_version = 99;' | cc -shared -fPIC -xc - -o future.so; echo 'int x;' | cc -shared -fPIC -xc - -o other.so";
    folder.shell(script).succeeded();
    folder.run(&["check", "-e", "future.so", "--allow-native"]).exited(2, &["native ABI 99", "runs 1 to 2"]);
    folder.run(&["check", "-e", "other.so", "--allow-native"]).exited(2, &["not a plugin"]);
}
