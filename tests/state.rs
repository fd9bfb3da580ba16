//! Stateful steps through reloads, signals, idle input and servers.

use std::io::Write;
use std::sync::mpsc;

use rustix::process::Signal;
use unspool::{Input, Loader, RecordSink, Records};

use crate::conformance;
use crate::support::wat::Guest;
use crate::support::{Folder, PATIENCE, Running, mischief};

const JOIN: &str = "{type: join-records, key: v}";

/// Returns once the step holds 1 and 2. A failure gets past held records, so it shows how far the run has come.
fn holding(folder: &Folder, args: &[&str]) -> Running {
    let mut run = folder.start(&[&["run", "-m", "p.yaml", "--dead-letter", "/dev/stderr"], args].concat());
    run.send("{\"v\":1}\n{\"v\":2}\n!\n");
    run.logged(r#""step":"input""#);
    run
}

fn across_a_reload(before: &str, after: &str) -> String {
    let folder = Folder::new().with("p.yaml", before);
    let mut run = holding(&folder, &["--watch"]);
    folder.replace("p.yaml", after);
    run.logged("reloaded");
    run.send("{\"v\":3}\n");
    run.finish().succeeded().stdout.replace('\n', " ")
}

#[test]
fn a_reload_keeps_the_state_of_a_step_that_did_not_change() {
    let tagged = format!("[{JOIN}, {{type: set, field: new, value: true}}]");
    assert_eq!(across_a_reload(JOIN, &tagged), r#"{"v":[1,2,3],"new":true} "#);
    let commented = "[{type: drop, condition: v == 9}, {type: join-records, key: v, comment: new}]";
    assert_eq!(across_a_reload(JOIN, commented), r#"{"v":[1,2,3]} "#);
    assert_eq!(across_a_reload(JOIN, "{type: join-records, key: v, max_items: 9}"), r#"{"v":[1,2]} {"v":[3]} "#);
}

#[test]
fn a_held_record_does_not_miss_a_step_that_moves_across_its_own() {
    let mask = "{type: set, field: masked, value: true}";
    assert_eq!(
        across_a_reload(&format!("[{JOIN}, {mask}]"), &format!("[{mask}, {JOIN}]")),
        r#"{"v":[1,2],"masked":true} {"v":[3],"masked":true} "#
    );
}

#[test]
fn state_that_holds_no_record_lasts_through_any_reload_around_it() {
    let folder = Folder::new().with("mischief.wasm", mischief());
    let manifest = |n: u32| {
        let around = format!("{{type: drop, condition: '{n} == 0'}}");
        format!("[{around}, {{type: mischief.wasm, stateful: true}}, {around}]")
    };
    folder.write("p.yaml", manifest(1));
    let mut run = holding(&folder, &["--watch", "--stats"]);
    folder.replace("p.yaml", manifest(2));
    run.logged("reloaded");
    run.send("{}\n");
    assert_eq!(run.finish().exited(0, &["mischief            3            4"]).stdout, "{\"v\":1}\n{\"v\":2}\n{}\n3\n");
}

#[test]
fn a_signal_flushes_what_is_held() {
    let folder = Folder::new().with("p.yaml", JOIN).with("first", r#"{"v":7}"#);
    for (signal, status) in [(Signal::TERM, 143), (Signal::INT, 130)] {
        let mut run = holding(&folder, &[]);
        run.send("{\"v\":");
        run.signal(signal);
        assert_eq!(
            run.ended().exited(status, &["all whole records that were read are written"]).stdout,
            "{\"v\":[1,2]}\n"
        );
    }

    // The pipe after a file has not given a byte.
    folder.write("first", "{\"v\":7}\n!\n");
    let run = folder.start(&["run", "-m", "p.yaml", "--dead-letter", "/dev/stderr", "first", "-"]);
    run.logged(r#""step":"input""#);
    run.signal(Signal::TERM);
    assert_eq!(run.ended().exited(143, &[]).stdout, "{\"v\":[7]}\n");
}

#[test]
fn only_a_stateful_step_has_a_timer() {
    let guest = Guest {
        version: Some("1.1.0"),
        imports: r#"(import "unspool:plugin/host@1.1.0" "wake-at" (func $wake (param i32 i64)))"#,
        process: "(call $wake (i32.const 1) (i64.const 0))",
        ..Guest::default()
    };
    let folder = Folder::new().with("guest.wasm", guest.component());
    folder.pipe(&["run", "-e", "guest.wasm"], "{}").exited(1, &["set a timer, which only a stateful step has"]);
}

#[test]
fn a_crash_does_not_count_twice() {
    let guest = Guest {
        version: Some("1.1.0"),
        imports: r#"(import "unspool:plugin/host@1.1.0" "count" (func $count (param i32 i32 i64)))"#,
        // It counts its records under the name `{}`, and crashes on more than one.
        process: "(call $count (i32.const 128) (i32.const 2) (i64.extend_i32_u (local.get 3)))
            (if (i32.gt_u (local.get 3) (i32.const 1)) (then unreachable))",
        ..Guest::default()
    };
    let folder = Folder::new().with("guest.wasm", guest.component()).with("in", "1\n2\n3\n");
    folder.run(&["run", "-e", "guest.wasm", "--stats", "in"]).exited(0, &["restarted", "\n  {}: 3\n"]);
}

struct Sent(mpsc::Sender<String>);

impl RecordSink for Sent {
    fn write_records(&mut self, records: Records) -> std::io::Result<()> {
        records.iter().try_for_each(|record| self.0.send(record.json().to_owned())).map_err(std::io::Error::other)
    }
}

#[test]
#[ignore = "needs Rust's wasm target"]
fn a_timer_fires_while_a_reader_waits() {
    let folder = Folder::new().with("c.wasm", conformance::component());
    let pipeline = Loader::default().relative_to(folder.path("")).step("c.wasm").load().unwrap();
    let ((reader, mut writer), (sender, records)) = (std::io::pipe().unwrap(), mpsc::channel());
    let run = std::thread::spawn(move || {
        pipeline.run([Input::reader("pipe", reader)]).write_records(&mut Sent(sender)).result
    });
    for _ in 0..3 {
        writer.write_all(b"{\"do\":\"wake\",\"n\":30}\n").unwrap();
        assert!(records.recv_timeout(PATIENCE).unwrap().contains("wake"));
        assert!(records.recv_timeout(PATIENCE).unwrap().contains("woke"));
    }
    drop(writer);
    run.join().unwrap().unwrap();
}

#[test]
#[ignore = "needs Rust's wasm target"]
fn timers_under_load_lose_and_reorder_nothing() {
    let folder = Folder::new().with("c.wasm", conformance::component());
    let input: String = (0..200_000).map(|n| format!("{{\"do\":\"wake\",\"n\":0,\"at\":{n}}}\n")).collect();
    let output = folder.pipe(&["run", "-e", "c.wasm", "--threads", "4"], &input).succeeded().stdout;
    assert!(output.lines().filter(|line| !line.contains("woke")).eq(input.lines()));
}

#[cfg(feature = "http")]
mod served {
    use super::*;
    use crate::support::server::Server;

    /// Stateful, and with no word on for how long.
    fn undeclared() -> Vec<u8> {
        Guest { version: Some("1.1.0"), declarations: r#"(data (i32.const 4) "\01")"#, ..Guest::default() }.component()
    }

    #[test]
    fn state_that_must_span_the_stream_is_refused_at_the_start_and_in_a_reload() {
        let folder = Folder::new().with("dedupe.wasm", undeclared()).with("p.yaml", JOIN);
        folder.pipe(&["run", "-e", "dedupe.wasm"], "{}").succeeded();
        folder
            .run(&["serve", "-e", "dedupe.wasm"])
            .exited(2, &["needs state that spans the whole stream", "unspool run"]);
        let server = Server::start(&folder, &["-m", "p.yaml"]);
        folder.replace("p.yaml", "{type: dedupe.wasm}");
        assert!(server.process.logged("reload failed").contains("spans the whole stream"));
        assert_eq!(server.client.post(r#"{"v":1}{"v":2}"#).body, "{\"v\":[1,2]}\n");
    }

    #[test]
    fn a_stateful_component_of_interface_1_0_is_still_served() {
        let folder = Folder::new().with("mischief.wasm", mischief());
        let process = folder.start(&["serve", "--listen", "127.0.0.1:0", "-e", "mischief.wasm stateful=true"]);
        process.logged("its state starts anew with each request");
        assert_eq!(Server::of(process).client.post("{}").body, "{}\n1\n");
    }

    #[test]
    fn counters_add_up_in_the_metrics() {
        let guest = Guest {
            version: Some("1.1.0"),
            imports: r#"(import "unspool:plugin/host@1.1.0" "count" (func $count (param i32 i32 i64)))"#,
            declarations: r#"(data (i32.const 256) "a\"\n")"#,
            process: "(call $count (i32.const 256) (i32.const 3) (i64.const 2))",
            ..Guest::default()
        };
        let folder = Folder::new().with("guest.wasm", guest.component());
        let server = Server::start(&folder, &["-e", "guest.wasm"]);
        (0..2).for_each(|_| assert_eq!(server.client.post("{}").status, 200));
        assert_eq!(server.client.metric(r#"unspool_step_counter_total{step="guest",counter="a\"\n"}"#), 4.0);
    }
}
