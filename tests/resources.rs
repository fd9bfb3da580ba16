//! Running within the system's limits, and with a cache that cannot be trusted.
#![cfg(target_os = "linux")]

use std::fs;

use crate::support::{Folder, mischief};

#[test]
fn it_runs_within_a_limit_on_address_space() {
    let folder = Folder::new().with("in", "{\"a\":[{\"v\":[1,2]}]}\n".repeat(100_000));
    let steps = "-e 'unroll field=a into=.' -e 'split-record key=v' -e 'drop condition=v == 1' -e 'fields keep=v'";
    for gibibytes in [1, 4, 8] {
        let script = format!("ulimit -v {}; unspool run -q --threads 16 {steps} in | uniq -c", gibibytes << 20);
        assert_eq!(folder.shell(&script).succeeded().stdout.trim(), "100000 {\"v\":2}");
    }
}

#[test]
fn memory_that_the_system_refuses_stops_the_run_and_fails_no_record() {
    let folder = Folder::new().with("mischief.wasm", mischief()).with("in", r#"{"do":"grow"}"#);
    let script =
        "ulimit -v 1000000; unspool run -e 'mischief.wasm limits={memory: 3GiB, timeout: 100s}' --dead-letter dead in";
    folder.shell(script).exited(1, &["the system refused", "ulimit -v"]);
    assert_eq!(folder.read("dead"), "");
}

#[test]
fn a_damaged_cache_file_is_compiled_again() {
    let folder = Folder::new().with("in", r#"{"v":[1,2]}"#);
    let run = || folder.shell("UNSPOOL_CACHE_DIR=cache unspool run -e 'split-record key=v' in").succeeded().stdout;
    let expected = run();
    let path = fs::read_dir(folder.path("cache/compiled")).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&path).unwrap();
    let damages: [fn(&mut [u8]); 2] = [|code| code[code.len() / 4] ^= 1, |code| code[8192..12288].fill(0)];
    for damage in damages {
        let mut damaged = whole.clone();
        damage(&mut damaged);
        fs::write(&path, damaged).unwrap();
        assert_eq!(run(), expected);
        assert!(fs::read(&path).unwrap() == whole, "it was not replaced");
    }
}
