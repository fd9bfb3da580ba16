//! Memory does not grow with fan-out, with the size of a document, or behind a slow reader.
#![cfg(target_os = "linux")]

use std::io::{self, Read, Write};
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use crate::support::{Folder, memory_of};

const BUDGET: u64 = 48_000_000;

/// Without the program's own code, of which a debug build has much.
fn peak_of(child: &Child) -> u64 {
    memory_of(child, "VmHWM") - memory_of(child, "RssFile")
}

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
    let peak = peak_of(&child);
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

/// The peak by the time that all the input has been written and `some` of the output read. The rest must not fit in a pipe.
fn peak_before_the_end(args: &[&str], [head, body, tail]: [&str; 3], count: usize, some: u64) -> u64 {
    let folder = Folder::new();
    let mut child = folder.command(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    stdin.write_all(head.as_bytes()).unwrap();
    (0..count).for_each(|_| stdin.write_all(body.as_bytes()).unwrap());
    let while_reading = peak_of(&child);
    stdin.write_all(tail.as_bytes()).unwrap();
    drop(stdin);
    assert_eq!(io::copy(&mut (&mut stdout).take(some), &mut io::sink()).unwrap(), some);
    let peak = if some > 0 { peak_of(&child) } else { while_reading };
    assert!(io::copy(&mut stdout, &mut io::sink()).unwrap() > 0 && child.wait().unwrap().success());
    peak
}

#[test]
fn tables_kept_fields_and_inspect_hold_no_more_of_a_large_document() {
    // Text that neither compresses nor repeats within a row group, so that the Parquet file is large too.
    let letter = |n: u64| char::from(b'A' + (n.wrapping_mul(n).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 60) as u8);
    let item = |row: u64| format!("{{\"v\":\"{}\"}},", String::from_iter((row * 1000..row * 1000 + 990).map(letter)));
    let document = ["{\"rows\":[", &String::from_iter((0..10_000).map(item)), "{\"late\":1}],\"id\":1}"];
    let flags = ["--threads", "2", "--items", "rows"];
    for (args, some) in [
        ([&["run", "--to", "csv"], &flags[..]].concat(), 100_000_000),
        ([&["run", "--to", "parquet"], &flags[..]].concat(), 50_000_000),
        ([&["run", "--keep", "id"], &flags[..]].concat(), 100_000_000),
        (vec!["inspect"], 0),
    ] {
        let peak = peak_before_the_end(&args, document, 13, some);
        assert!(peak < 80_000_000, "{args:?}: {peak}");
    }
}
