//! Memory does not grow with fan-out, with the size of a document, or behind a slow reader.
#![cfg(target_os = "linux")]

use std::io::{self, Read, Write};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use crate::support::{Folder, memory_of};

const BUDGET: u64 = 64_000_000;

/// Writes `head`, then `body` `count` times, then `tail`; stalls; reads `expected` bytes; returns the peak.
fn peak(args: &[&str], [head, body, tail]: [&str; 3], count: usize, expected: u64) -> u64 {
    let folder = Folder::new();
    // Compiling takes memory too, but only once.
    folder.run(&[&["check"], args].concat()).succeeded();
    let mut child = folder
        .command(&[&["run", "--threads", "2"], args].concat())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    thread::scope(|scope| {
        scope.spawn(|| {
            [head]
                .into_iter()
                .chain(std::iter::repeat_n(body, count))
                .chain([tail])
                .for_each(|text| stdin.write_all(text.as_bytes()).unwrap())
        });
        thread::sleep(Duration::from_secs(1));
        assert_eq!(io::copy(&mut (&mut stdout).take(expected), &mut io::sink()).unwrap(), expected);
    });
    let peak = memory_of(&child, "VmHWM");
    drop(stdin);
    assert_eq!(io::copy(&mut stdout, &mut io::sink()).unwrap(), 0);
    assert!(child.wait().unwrap().success());
    peak
}

#[test]
fn one_record_fanned_out_to_two_gigabytes() {
    let head = format!("{{\"pad\":\"{}\",\"v\":[0", "x".repeat(100_000));
    let steps = ["-e", "unroll field=v keep_parent_fields=true", "-e", "split-record key=absent filter=v == 1"];
    let peak = peak(&steps, [&head, ",0", "]}\n"], 19_999, 20_000 * 100_017);
    assert!(peak < BUDGET, "{peak}");
}

#[test]
fn a_document_far_larger_than_memory() {
    let items = format!("{{\"v\":[\"{}\"]}},", "x".repeat(990)).repeat(100);
    let peak = peak(
        &["--items", "rows", "-e", "unroll field=v"],
        ["{\"rows\":[", &items, "{\"v\":[1]}]}"],
        3000,
        300_000 * 999 + 8,
    );
    assert!(peak < BUDGET, "{peak}");
}

#[test]
fn a_huge_value_beside_the_items() {
    let peak =
        peak(&["--items", "rows"], ["{\"other\":[\"", &"é\\n\",123,\"".repeat(10_000), "\"],\"rows\":[1]}"], 2000, 2);
    assert!(peak < BUDGET, "{peak}");
}

#[test]
fn an_endless_record_is_refused_at_the_limit() {
    let folder = Folder::new().with("p.yaml", "{limits: {record_size: 8MiB}, steps: []}");
    for (start, filler) in [("{\"a\":\"", "x"), ("[\"", "x"), ("title", "a,b\\n")] {
        let script = format!(
            "(printf '%s' '{start}'; yes '{filler}' | tr -d '\\n' || true) | unspool run -m p.yaml --on-error discard"
        );
        folder.shell(&script).exited(1, &["stdin:1", "limits.record_size"]);
    }
}
