//! The real server, over loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use rustix::process::Signal;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::reload::{assert_flat, broken, version};
use crate::support::server::Server;
use crate::support::wat::Guest;
use crate::support::{Folder, Running, builtin, eventually, gzip, json_lines, mischief};

const UNROLL: [&str; 2] = ["-e", "unroll field=v"];

/// Sends a request's head and the start of its body, and leaves the rest to the test.
fn begin(server: &Server, headers: &str, body: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&server.client.address).unwrap();
    write!(stream, "POST /v1/process HTTP/1.1\r\nHost: test\r\n{headers}\r\n\r\n{body}").unwrap();
    stream
}

fn status(stream: &TcpStream) -> u16 {
    BufReader::new(stream).lines().next().unwrap().unwrap()[9..12].parse().unwrap()
}

#[test]
fn takes_the_same_forms_as_a_file() {
    let server = Server::start(&Folder::new(), &UNROLL);
    let lines = "{\"v\":[1.10]}\n{\"v\":[]}\n{\"v\":[2]}\n";
    for body in [lines.into(), gzip(lines.as_bytes()), "\u{feff}[{\n \"v\": [1.10]\n}, {}]{\"v\":[2]}".into()] {
        let reply = server.client.post(body);
        assert_eq!((reply.status, reply.body.as_str()), (200, "{\"v\":1.10}\n{\"v\":2}\n"));
        assert_eq!(
            ["content-length", "unspool-records", "unspool-skipped"].map(|name| &reply.headers[name]),
            ["19", "2", "1"]
        );
    }
    assert_eq!(server.client.post("").body, "");
    assert_eq!(
        [server.client.get("/healthz").status, server.client.get("/v1/process").status, server.client.get("/").status],
        [200, 405, 404]
    );
    server.stop();
}

#[test]
fn a_failure_late_in_a_large_reply_is_a_422_and_no_records() {
    let server = Server::start(&Folder::new(), &UNROLL);
    let large = format!("{{\"v\":{:?}}}\n", vec![7; 300_000]);
    assert_eq!(server.client.post(&large).body.len(), 8 * 300_000);
    let reply = server.client.post(large + "{\"v\":1}");
    let refusal: Value = serde_json::from_str(&reply.body).unwrap();
    assert_eq!((reply.status, &refusal["step"], &refusal["line"]), (422, &json!("unroll"), &json!(2)));
    assert!(refusal["reason"].as_str().unwrap().contains("not an array"));
    assert_eq!(server.client.post("{\"v\":[1]}").body, "{\"v\":1}\n");
}

#[test]
fn dead_letters_are_filed_and_counted_in_the_reply() {
    let folder = Folder::new();
    let server = Server::start(&folder, &[&UNROLL[..], &["--dead-letter", "dead"]].concat());
    let reply = server.client.post("{\"v\":1}\nnot JSON\n{\"v\":[3]}");
    assert_eq!(
        (reply.status, reply.body.as_str(), &reply.headers["unspool-dead-letters"]),
        (200, "{\"v\":3}\n", &"2".parse().unwrap())
    );
    // A refused request will be sent again, so it leaves no letters.
    assert_eq!(server.client.post([gzip(b"{\"v\":1}\n"), b"this is not gzip".to_vec()].concat()).status, 422);
    assert_eq!(folder.json_lines("dead").len(), 2);
}

#[test]
fn requests_share_no_records_and_no_state() {
    let folder = Folder::new().with("mischief.wasm", mischief());
    let server =
        Server::start(&folder, &["-e", "join-records key=v", "-e", "mischief.wasm stateful=true", "--threads", "1"]);
    assert_eq!(server.client.post("{\"v\":\"secret\"}\n[").status, 422);
    thread::scope(|scope| {
        for n in 0..8 {
            let client = &server.client;
            scope.spawn(move || {
                (0..10).for_each(|_| {
                    assert_eq!(client.post(format!("{{\"v\":{n}}}{{\"v\":0}}")).body, format!("{{\"v\":[{n},0]}}\n1\n"))
                })
            });
        }
    });
}

#[test]
fn sizes_are_limited() {
    let server =
        Server::start(&Folder::new(), &[&UNROLL[..], &["--max-body", "64KiB", "--max-reply", "100KiB"]].concat());
    assert_eq!(status(&begin(&server, "Content-Length: 99999999999", "")), 413);
    assert_eq!(
        status(&begin(&server, "Transfer-Encoding: chunked", &format!("10001\r\n{}\r\n", " ".repeat(0x10001)))),
        413
    );
    let bomb = server.client.post(gzip(&vec![b' '; 5 << 20]));
    assert!(bomb.status == 413 && bomb.body.contains("--max-body"), "{}", bomb.body);
    let fan_out = server.client.post(format!("{{\"v\":[{}0]}}", "0,".repeat(30_000)));
    assert!(fan_out.status == 413 && fan_out.body.contains("--max-reply"), "{}", fan_out.body);
    assert_eq!(status(&begin(&server, "Content-Encoding: br\r\nContent-Length: 0", "")), 415);
}

#[test]
fn time_and_concurrency_are_limited() {
    let folder = Folder::new().with("mischief.wasm", mischief());
    let server = Server::start(
        &folder,
        &["-e", "mischief.wasm limits={timeout: 4s}", "--request-timeout", "2s", "--max-requests", "1"],
    );
    let stalled = eventually("a request is in hand", || {
        let stream = begin(&server, "Content-Length: 10", "{");
        (server.client.post("{}").status == 503).then_some(stream)
    });
    assert_eq!(server.client.get("/healthz").status, 200);
    assert_eq!(status(&stalled), 408);
    assert_eq!(
        eventually("there is room", || Some(server.client.post(r#"{"do":"spin"}"#).status)
            .filter(|&status| status != 503)),
        408
    );
    eventually("the plugin has been stopped", || (server.client.post("{}").status == 200).then_some(()));
}

/// Were the plugin left to its time limit, each of these would take an hour.
#[test]
fn work_stops_when_its_request_is_given_up() {
    let sleeper = Guest { process: "(call $block (call $in (i64.const 3000000000000)))", ..Guest::default() };
    let folder = Folder::new().with("mischief.wasm", mischief()).with("sleeper.wasm", sleeper.component());
    let steps = [
        "-e",
        "mischief.wasm limits={timeout: 1h}",
        "-e",
        "sleeper.wasm filter=has(record.sleep) limits={timeout: 1h}",
    ];
    for deed in [r#"{"do":"spin"}"#, r#"{"sleep":1}"#] {
        let start = |timeout| {
            Server::start(
                &folder,
                &[&steps[..], &["--threads", "1", "--max-requests", "1", "--request-timeout", timeout]].concat(),
            )
        };
        let answers = |server: &Server, status| {
            eventually("the status comes", || (server.client.post("{}").status == status).then_some(()));
        };
        let (body, impatient, patient) = (deed.repeat(40), start("1s"), start("1h"));
        assert_eq!(impatient.client.post(&body).status, 408);
        answers(&impatient, 200);

        let connection = eventually("the request is in hand", || {
            let stream = begin(&patient, &format!("Content-Length: {}", body.len()), &body);
            (patient.client.post("{}").status == 503).then_some(stream)
        });
        drop(connection);
        answers(&patient, 200);
    }
}

#[test]
fn idle_connections_leave_a_descriptor_for_the_dead_letters() {
    let (folder, script) = (
        Folder::new(),
        "ulimit -n 128; exec unspool serve --listen 127.0.0.1:0 -e 'unroll field=v' --dead-letter dead",
    );
    let server = Server::of(Running::start(folder.program("bash").args(["-c", script])));
    let mut first = begin(&server, "Content-Length: 7\r\nExpect: 100-continue", "");
    assert_eq!(status(&first), 100);
    let _idle: Vec<_> = (0..125).map(|_| TcpStream::connect(&server.client.address).unwrap()).collect();
    thread::sleep(std::time::Duration::from_millis(500));
    first.write_all(br#"{"v":1}"#).unwrap();
    assert_eq!((status(&first), folder.json_lines("dead").len()), (200, 1));
    let _more: Vec<_> = (0..20).map(|_| TcpStream::connect(&server.client.address).unwrap()).collect();
    let newcomer = begin(&server, "Content-Length: 0", "");
    newcomer.set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
    assert_eq!(status(&newcomer), 200);
}

#[test]
fn a_request_may_lack_a_path() {
    let reply = Server::start(&Folder::new(), &UNROLL).client.post(r#"{"V":[1]}"#);
    assert_eq!((reply.status, reply.body.as_str()), (200, ""));
}

#[test]
fn beyond_loopback_needs_a_token_or_a_flag() {
    let folder = Folder::new().with("token", "s3cret\n").with("empty", "\n");
    folder.run(&[&["serve", "--listen", "0.0.0.0:0"], &UNROLL[..]].concat()).exited(2, &["UNSPOOL_TOKEN", "--no-auth"]);
    folder.run(&[&["serve", "--token-file", "empty"], &UNROLL[..]].concat()).exited(2, &["token is empty"]);
    let mut server = Server::start(&folder, &[&UNROLL[..], &["--token-file", "token"]].concat());
    for (token, status) in [(None, 401), (Some("s3cre"), 401), (Some("s3cret"), 200)] {
        server.client.token = token.map(str::to_owned);
        assert_eq!(
            [server.client.post("").status, server.client.get("/metrics").status, server.client.get("/healthz").status],
            [status, status, 200]
        );
    }
}

#[test]
fn metrics_count_steps_and_keep_ids_as_text() {
    let manifest = r#"[{type: unroll, field: v, into: ., id: "a\"b\\\n"}, {type: mischief.wasm, on_error: discard}]"#;
    let folder = Folder::new().with("mischief.wasm", mischief()).with("p.yaml", manifest);
    let server = Server::start(&folder, &["-m", "p.yaml"]);
    assert_eq!(server.client.post(r#"{"v":[{},{"do":"panic"},{}]}{}"#).headers["unspool-failed"], "1");
    let series = [
        (r#"unspool_step_records_in_total{step="a\"b\\\n"}"#, 2),
        (r#"unspool_step_records_skipped_total{step="a\"b\\\n"}"#, 1),
        (r#"unspool_step_records_out_total{step="mischief"}"#, 2),
        (r#"unspool_step_records_failed_total{step="mischief"}"#, 1),
        (r#"unspool_step_restarts_total{step="mischief"}"#, 1),
        (r#"unspool_http_requests_total{status="200"}"#, 1),
        (
            &format!(
                r#"unspool_plugin_info{{plugin="unroll",version="0.1.0",sha256="{}"}}"#,
                hex::encode(Sha256::digest(builtin("unroll")))
            ),
            1,
        ),
    ];
    series.into_iter().for_each(|(name, value)| assert_eq!(server.client.metric(name), f64::from(value), "{name}"));
    assert!(server.client.metric(r#"unspool_step_seconds_total{step="mischief"}"#) > 0.0);
}

#[test]
fn sigterm_finishes_the_requests_in_hand() {
    let server = Server::start(&Folder::new(), &[&UNROLL[..], &["--log-format", "json"]].concat());
    let mut stream = begin(&server, "Content-Length: 9\r\nExpect: 100-continue", "");
    assert_eq!(status(&stream), 100);
    server.process.signal(Signal::TERM);
    assert_eq!(json_lines(&server.process.logged("draining"))[0]["level"], "INFO");
    stream.write_all(br#"{"v":[1]}"#).unwrap();
    assert!(std::io::read_to_string(stream).unwrap().ends_with("\r\n\r\n{\"v\":1}\n"));
    json_lines(&server.process.ended().exited(0, &["drained"]).stderr);
}

#[test]
fn a_hundred_reloads_under_load_leave_every_reply_whole_and_of_one_version() {
    let folder = Folder::new().with("p.yaml", version(0));
    let (server, is_over) = (Server::start(&folder, &["-m", "p.yaml"]), AtomicBool::new(false));
    let body: String = (0..30).map(|n| format!("{{\"v\":{n}}}\n")).collect();
    let mut memory = Vec::new();
    thread::scope(|scope| {
        let (client, is_over, body) = (&server.client, &is_over, &body);
        let load = move || {
            for _ in (0..1_000_000).take_while(|_| !is_over.load(Relaxed)) {
                let records = json_lines(&client.post(body).body);
                assert!(records.iter().map(|record| record["v"].as_u64().unwrap()).eq(0..30));
                assert!(records.iter().all(|record| record["before"] == records[0]["after"] && record["after"] == records[0]["after"]));
            }
        };
        (0..2).for_each(|_| drop(scope.spawn(load)));
        for n in 1..=100 {
            folder.replace("p.yaml", if n % 3 == 0 { broken(n) } else { version(n) });
            server.process.logged(if n % 3 == 0 { "reload failed" } else { "reloaded" });
            assert_eq!(json_lines(&client.post(body).body)[0]["after"], n - usize::from(n % 3 == 0));
            memory.extend(cfg!(target_os = "linux").then(|| server.process.memory("VmRSS")));
        }
        is_over.store(true, Relaxed);
    });
    assert_eq!(
        ["ok", "error"].map(|result| server.client.metric(&format!("unspool_reloads_total{{result=\"{result}\"}}"))),
        [67.0, 33.0]
    );
    assert_flat(&memory);
}
