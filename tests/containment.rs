//! Real guests that misbehave. Each ends in a message that names the plugin and the limit, and takes
//! nothing with it but the record at fault.

use std::io::Read;
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::wat::{Guest, emitting};
use crate::support::{Finished, Folder, builtin, mischief};

const SPIN: &str = "(loop $again (br $again))";

fn run_guest(component: Vec<u8>, limits: &str) -> Finished {
    Folder::new().with("guest.wasm", component).pipe(&["run", "-e", &format!("guest.wasm limits={limits}")], "{}\n")
}

/// Runs `{"do": deed}` between two good records, which must come out; returns the dead letter's reason.
fn survive(deed: &str, limits: &str) -> String {
    let folder = Folder::new().with("mischief.wasm", mischief());
    let mut run = folder.start(&[
        "run",
        "-e",
        &format!("mischief.wasm limits={limits}"),
        "-e",
        "drop condition=has(record.do)",
        "--dead-letter",
        "dead.jsonl",
    ]);
    run.send(&format!("{{\"n\":1}}\n{{\"do\":\"{deed}\"}}\n{{\"n\":3}}\n"));
    assert_eq!([run.next_record(), run.next_record()], [r#"{"n":1}"#, r#"{"n":3}"#]);
    #[cfg(target_os = "linux")]
    assert!(run.memory("VmHWM") < 200 << 20, "the host took {} bytes", run.memory("VmHWM"));
    let log = run.finish().succeeded().stderr;
    assert!(log.lines().count() < 200 && log.len() < 400_000, "the log is not bounded");
    let letters = folder.json_lines("dead.jsonl");
    assert_eq!((letters.len(), &letters[0]["line"]), (1, &json!(2)));
    letters[0]["reason"].as_str().unwrap().to_owned()
}

#[test]
fn a_panic_gives_its_message_and_line() {
    let reason = survive("panic", "{}");
    assert!(
        reason.starts_with("plugin `mischief` panicked at tests/guests/mischief/src/lib.rs:")
            && reason.ends_with(": asked to"),
        "{reason}"
    );
}

#[test]
fn every_limit_names_its_setting() {
    let timed_out = "plugin `mischief` needed more than its time limit of 500ms; raise `limits.timeout` to allow more";
    assert_eq!(survive("spin", "{timeout: 500ms}"), timed_out);
    assert_eq!(survive("log", "{timeout: 500ms}"), timed_out);
    assert_eq!(
        survive("grow", "{memory: 32MiB}"),
        "plugin `mischief` needed more than its memory limit of 32.0 MiB; raise `limits.memory` to allow more"
    );
    assert_eq!(
        survive("emit", "{output: 1MiB}"),
        "plugin `mischief` emitted over 1.0 MiB for one record; raise `limits.output` to allow more"
    );
    assert!(survive("recurse", "{}").starts_with("plugin `mischief` overflowed its stack limit"));
}

#[test]
fn emitting_for_ever_runs_out_of_time_too() {
    let folder = Folder::new().with("mischief.wasm", mischief());
    let run = folder.pipe(
        &["run", "-e", "mischief.wasm limits={timeout: 200ms, output: 1000TiB}", "-o", "/dev/null"],
        r#"{"do":"emit"}"#,
    );
    run.exited(1, &["time limit of 200ms", "of its records had gone on"]);
}

#[test]
fn endless_loops_before_any_record() {
    let guests = [
        (Guest { start: SPIN, ..Guest::default() }, "start"),
        (Guest { describe: SPIN, ..Guest::default() }, "describe itself"),
        (Guest { configure: SPIN, ..Guest::default() }, "take its options"),
    ];
    for (guest, action) in guests {
        run_guest(guest.component(), "{timeout: 300ms}").exited(2, &["plugin `guest`", "time limit of 300ms", action]);
    }
}

#[test]
fn sleep_does_not_escape_the_deadline() {
    let hour = "(i64.const 3600000000000)";
    let naps = "(loop $again (call $block (call $in (i64.const 20000000))) (br $again))".to_owned();
    for process in [
        format!("(call $block (call $in {hour}))"),
        format!("(call $block (call $at {hour}))"),
        "(call $block (call $in (i64.const -1)))".to_owned(),
        naps,
    ] {
        run_guest(Guest { process: &process, ..Guest::default() }.component(), "{timeout: 300ms}")
            .exited(1, &["plugin `guest`", "time limit of 300ms"]);
    }
    let nap = Guest { process: "(call $block (call $in (i64.const 1000000)))", ..Guest::default() };
    run_guest(nap.component(), "{}").exited(0, &["1 made no output"]);
}

#[test]
fn memory_is_limited_in_sum() {
    let memories: String = (0..8).map(|n| format!("(memory $m{n} 0)")).collect();
    let grow_each: String = (0..8).map(|n| format!("(drop (memory.grow $m{n} (i32.const 128)))")).collect();
    let many = Guest { declarations: &memories, process: &grow_each, ..Guest::default() };
    run_guest(many.component(), "{memory: 32MiB}").exited(1, &["plugin `guest`", "memory limit of 32.0 MiB"]);
    run_guest(many.component(), "{memory: 80MiB}").succeeded();

    let table = Guest {
        declarations: "(table $t 0 funcref)",
        process: "(drop (table.grow $t (ref.null func) (i32.const 9000000)))",
        ..Guest::default()
    };
    run_guest(table.component(), "{memory: 32MiB}").exited(1, &["memory limit"]);
    let handles = Guest { process: "(loop $again (drop (call $in (i64.const 0))) (br $again))", ..Guest::default() };
    run_guest(handles.component(), "{}").exited(1, &["plugin `guest` crashed"]);
}

#[test]
fn growth_past_a_guests_own_maximum_fails_and_costs_nothing() {
    let process = "(if (i32.ne (memory.grow $m (i32.const 1000)) (i32.const -1)) (then unreachable))";
    let guest = Guest { declarations: "(memory $m 0 1)", process, ..Guest::default() };
    run_guest(guest.component(), "{memory: 32MiB}").succeeded();
}

#[test]
fn a_plugin_that_uses_wasi_loads_from_an_async_task() {
    let guest = Guest { configure: "(call $block (call $in (i64.const 1000)))", ..Guest::default() };
    let folder = Folder::new().with("guest.wasm", guest.component()).with("p.yaml", "{type: guest.wasm}");
    let load = async { unspool::Loader::from_file(folder.path("p.yaml")).load().map(drop) };
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(load).unwrap();
}

#[test]
fn bad_output_never_gets_through() {
    let line = |data: &[u8]| emitting(data, &[data.len() as u32], &[0], 1);
    let faults = [
        (line(b"{\"a\":}\n"), "is not JSON"),
        (line(b"{}{}\n"), "is not JSON"),
        (line(b"\n"), "is not JSON"),
        (line(b"\"\xff\"\n"), "is not UTF-8"),
        (line(b"{\n}\n"), "holds a newline"),
        (line(b"1\n2\n"), "holds a newline"),
        (line(b"{} "), "does not end in a newline"),
        (emitting(b"[\n]\n", &[2, 4], &[0, 0], 1), "is not JSON"),
        (emitting(b"{}\n", &[900], &[0], 1), "offsets"),
        (emitting(b"{}\n{}\n", &[3], &[0], 1), "offsets"),
        (emitting(b"{}\n{}\n", &[6, 6], &[0, 0], 1), "offsets"),
        (emitting(b"{}\n", &[0, 3], &[0, 0], 1), "offsets"),
        (emitting(b"{}\n", &[3], &[1], 1), "origins"),
        (emitting(b"{}\n", &[3], &[], 1), "origins"),
        (emitting(b"{}\n{}\n{}\n", &[3, 6, 9], &[0, 7, 0], 1), "origins"),
        (emitting(b"{}\n", &[3], &[0], 2), "finished"),
        (
            Guest { process: "(call $reject (i32.const 5) (i32.const 0) (i32.const 0))", ..Guest::default() }
                .component(),
            "named record 5",
        ),
    ];
    for (component, fault) in faults {
        assert_eq!(run_guest(component, "{}").exited(1, &["stdin:1", "plugin `guest`", fault]).stdout, "");
    }
    let early = Guest { configure: "(call $reject (i32.const 0) (i32.const 0) (i32.const 0))", ..Guest::default() };
    run_guest(early.component(), "{}").exited(2, &["outside `process`"]);
}

#[test]
fn spaces_in_output_are_stripped() {
    let spaced = emitting(b"1\n{\"a b\": [1,\t2]}\n3\n", &[2, 18, 20], &[0, 0, 0], 1);
    assert_eq!(run_guest(spaced, "{}").succeeded().stdout, "1\n{\"a b\":[1,2]}\n3\n");
}

#[test]
fn a_crash_takes_exactly_one_record() {
    const COUNT: usize = 60;
    // With 400 copies of each, the neighbours' output has streamed; with 40,000, the culprit's has too.
    for (copies, own_copies) in [(1, 1), (400, 1), (400, 40_000)] {
        for culprits in [&[0][..], &[COUNT / 2], &[COUNT - 1], &[7, 8, 40]] {
            let record = |n: usize| match culprits.contains(&n) {
                true => format!("{{\"n\":{n},\"copies\":{own_copies},\"do\":\"panic\"}}\n"),
                false => format!("{{\"n\":{n},\"copies\":{copies}}}\n"),
            };
            let folder = Folder::new()
                .with("mischief.wasm", mischief())
                .with("in.jsonl", (0..COUNT).map(record).collect::<String>());
            let run =
                folder.run(&["run", "-e", "mischief.wasm", "--dead-letter", "dead.jsonl", "in.jsonl"]).succeeded();
            let letters = folder.json_lines("dead.jsonl");
            assert_eq!(
                letters.iter().map(|letter| letter["record"]["n"].as_u64().unwrap() as usize).collect::<Vec<_>>(),
                culprits
            );
            assert!(letters.iter().all(|letter| letter["emitted"].is_u64() == (own_copies > 1)));
            let streamed = |n: usize| {
                letters
                    .iter()
                    .find(|letter| letter["line"] == n + 1)
                    .map(|letter| letter["emitted"].as_u64().unwrap_or(0))
            };
            let expected: String =
                (0..COUNT).map(|n| record(n).repeat(streamed(n).unwrap_or(copies) as usize)).collect();
            assert!(run.stdout == expected, "copies {copies} and {own_copies}, culprits {culprits:?}");
        }
    }
}

#[test]
fn a_plugin_that_leaks_fails_no_record() {
    let process = "(global.set $seen (i32.add (global.get $seen) (local.get 3)))
        (if (i32.gt_u (global.get $seen) (i32.const 20)) (then unreachable))";
    let guest = Guest { declarations: "(global $seen (mut i32) (i32.const 0))", process, ..Guest::default() };
    let folder = Folder::new().with("guest.wasm", guest.component()).with("in", "{}\n".repeat(10_000));
    let run = folder.run(&["run", "-e", "guest.wasm", "in"]);
    let run = run.exited(0, &["restarted, and no record was at fault", "10000 made no output", "were dropped"]);
    assert!(run.stderr.lines().count() < 400, "{run}");
}

#[test]
fn a_leak_that_strikes_midway_through_a_record_repeats_and_loses_nothing() {
    let emit = |at: u32, finished: u32| {
        let arguments = [at, 2, 2048, 1, 0, 1, finished].map(|number| format!("(i32.const {number})"));
        format!("(call $emit {})", arguments.concat())
    };
    let declarations =
        r#"(global $used (mut i32) (i32.const 0)) (data (i32.const 1024) "1\n2\n") (data (i32.const 2048) "\02")"#;
    let process = format!(
        "{} (if (global.get $used) (then unreachable)) (global.set $used (i32.const 1)) {}",
        emit(1024, 0),
        emit(1026, 1)
    );
    let guest = Guest { declarations, process: &process, ..Guest::default() };
    let folder = Folder::new().with("guest.wasm", guest.component()).with("in", "{}");
    let run = folder.run(&["run", "-e", "guest.wasm", "--threads", "1", "in", "in", "in"]).succeeded();
    assert_eq!((run.stdout, run.stderr.matches("restarted").count()), ("1\n2\n".repeat(3), 2));
}

#[test]
fn a_stateful_crash_stops_the_run_whatever_the_policy() {
    let folder = Folder::new().with("mischief.wasm", mischief());
    let args = ["run", "-e", "mischief.wasm stateful=true", "--on-error", "discard"];
    folder.pipe(&args, "{}\n{\"do\":\"panic\"}\n{}\n").exited(1, &["plugin `mischief` panicked", "held are gone"]);
    assert_eq!(folder.pipe(&args, "{}\n{}\n").succeeded().stdout, "{}\n{}\n2\n");
    assert_eq!(folder.pipe(&args, "").succeeded().stdout, "0\n");
}

#[test]
fn a_batch_that_is_slow_only_in_sum_fails_no_record() {
    let nap = "(loop $each (call $block (call $in (i64.const 30000000))) (br_if $each (local.tee 3 (i32.sub (local.get 3) (i32.const 1)))))";
    let folder = Folder::new()
        .with("guest.wasm", Guest { process: nap, ..Guest::default() }.component())
        .with("in.jsonl", "{}\n".repeat(50));
    folder.run(&["run", "-e", "guest.wasm limits={timeout: 1s}", "in.jsonl"]).exited(0, &["50 made no output"]);
}

#[test]
fn a_slow_reader_never_times_a_plugin_out() {
    let folder = Folder::new().with("mischief.wasm", mischief()).with("in.jsonl", r#"{"copies":300000}"#);
    let mut child = folder
        .command(&["run", "-e", "mischief.wasm limits={timeout: 1s}", "in.jsonl"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut stdout, mut output) = (child.stdout.take().unwrap(), vec![0]);
    stdout.read_exact(&mut output).unwrap();
    std::thread::sleep(Duration::from_millis(2500));
    stdout.read_to_end(&mut output).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(output.len(), 300_000 * 18);
}

#[test]
fn what_a_plugin_says_stays_text_and_bounded() {
    let folder = Folder::new().with("mischief.wasm", mischief());
    folder.pipe(&["run", "-e", "mischief.wasm"], r#"{"do":"reject"}"#).exited(1, &[r"asked to\nreject \u{1b}[2J"]);
    let run = folder
        .pipe(&["run", "-e", "mischief.wasm"], "{\"do\":\"skip\",\"copies\":0}\n".repeat(5000))
        .exited(0, &["5000 made no output"]);
    assert!(run.stderr.len() < 200, "{run}");
}

#[test]
fn a_pin_admits_only_its_own_bytes() {
    let pin = hex::encode_upper(Sha256::digest(builtin("unroll")));
    let manifest = format!("plugins: {{mine: {{path: mine.wasm, sha256: {pin}}}}}\nsteps: [{{type: mine, field: v}}]");
    let folder = Folder::new().with("sub/p.yaml", manifest).with("sub/mine.wasm", builtin("unroll"));
    assert_eq!(folder.pipe(&["run", "-m", "sub/p.yaml"], r#"{"v":[1]}"#).succeeded().stdout, "{\"v\":1}\n");
    folder.write("sub/mine.wasm", builtin("pivoter"));
    folder.run(&["run", "-m", "sub/p.yaml"]).exited(2, &["does not match its `sha256` pin"]);
}

#[test]
fn the_every_record_rule_follows_the_plugin_and_not_its_name() {
    let folder = Folder::new().with("renamed.wasm", builtin("unroll")).with("unroll.wasm", builtin("pivoter"));
    folder.run(&["check", "-e", "renamed.wasm field=v filter=true"]).exited(2, &["`renamed` runs on every record"]);
    folder.run(&["check", "-e", "./unroll.wasm field=v filter=true"]).succeeded();
}

#[test]
fn a_cache_that_others_could_write_is_not_used() {
    let folder = Folder::new().with("guest.wasm", Guest::default().component());
    let script = "mkdir -p open/compiled; chmod 777 open/compiled
        for cache in open private; do UNSPOOL_CACHE_DIR=$cache unspool check -e guest.wasm >/dev/null; ls $cache/compiled | wc -l | tr -d ' '; done
        for file in private/compiled/*; do echo damaged >$file; done
        UNSPOOL_CACHE_DIR=private unspool check -e guest.wasm | head -1";
    assert_eq!(folder.shell(script).succeeded().stdout, "0\n1\nok: 1 step\n");
}
