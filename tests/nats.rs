//! JetStream workers against a real `nats-server` on loopback.

use std::collections::BTreeSet;
use std::time::Duration;

use async_nats::jetstream::consumer::pull::{self, OrderedConfig};
use async_nats::jetstream::{self, Message, stream};
use async_nats::{ConnectOptions, HeaderMap};
use base64::prelude::*;
use futures_util::{StreamExt, TryStreamExt};
use nkeys::KeyPair;
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::server::Server;
use crate::support::{Folder, Running, eventually, gzip};

struct Broker {
    folder: Folder,
    process: Option<Running>,
    /// What stands before the host in the URL.
    login: String,
    port: String,
    runtime: Runtime,
    options: ConnectOptions,
}

impl Broker {
    /// Starts a server with the streams IN, OUT and DEAD, which store `in`, `out` and `dead`.
    fn start(folder: Folder, config: &str, options: ConnectOptions) -> Self {
        folder.write("nats.conf", format!("jetstream {{ store_dir: store }}\n{config}"));
        let mut broker = Self {
            folder,
            process: None,
            login: String::new(),
            port: "-1".to_owned(),
            runtime: Runtime::new().unwrap(),
            options,
        };
        broker.restart();
        broker.with(async |jetstream| {
            for name in ["in", "out", "dead"] {
                let duplicate_window = Duration::from_secs(600);
                let config = stream::Config {
                    name: name.to_uppercase(),
                    subjects: vec![name.into()],
                    duplicate_window,
                    ..Default::default()
                };
                jetstream.create_stream(config).await.unwrap();
            }
        });
        broker
    }

    fn restart(&mut self) {
        if let Some(old) = self.process.take() {
            old.signal(Signal::TERM);
            old.ended();
        }
        let process = Running::start(self.folder.program("nats-server").args([
            "-c",
            "nats.conf",
            "-a",
            "127.0.0.1",
            "-p",
            &self.port,
        ]));
        self.port = process.logged("Listening for client connections").rsplit(':').next().unwrap().to_owned();
        process.logged("Server is ready");
        self.process = Some(process);
    }

    fn url(&self) -> String {
        format!("nats://{}127.0.0.1:{}", self.login, self.port)
    }

    fn with<T>(&self, act: impl AsyncFnOnce(jetstream::Context) -> T) -> T {
        self.runtime
            .block_on(async { act(jetstream::new(self.options.clone().connect(self.url()).await.unwrap())).await })
    }

    fn publish(&self, payloads: impl IntoIterator<Item = Vec<u8>>) {
        self.with(async |jetstream| {
            let publish =
                async |payload: Vec<u8>| jetstream.publish("in", payload.into()).await.unwrap().await.map(drop);
            futures_util::stream::iter(payloads).map(&publish).buffered(500).try_collect::<()>().await.unwrap();
        });
    }

    fn count(&self, stream: &str) -> u64 {
        self.with(async |jetstream| jetstream.get_stream(stream).await.unwrap().cached_info().state.messages)
    }

    fn unacknowledged(&self) -> u64 {
        let consumer = self
            .with(async |jetstream| jetstream.get_stream("IN").await.unwrap().consumer_info("unspool").await.unwrap());
        consumer.num_pending + consumer.num_ack_pending as u64
    }

    fn create_consumer(&self, name: &str, config: pull::Config) {
        let config = pull::Config { durable_name: Some(name.into()), ..config };
        self.with(async |jetstream| jetstream.create_consumer_on_stream(config, "IN").await.map(drop).unwrap());
    }

    fn wait_until_done(&self) {
        eventually("every message is acknowledged", || (self.unacknowledged() == 0).then_some(()));
    }

    fn stored(&self, stream: &str) -> Vec<(HeaderMap, Vec<u8>)> {
        let count = self.count(stream) as usize;
        self.with(async |jetstream| {
            let consumer =
                jetstream.get_stream(stream).await.unwrap().create_consumer(OrderedConfig::default()).await.unwrap();
            let parts = |message: Message| (message.headers.clone().unwrap_or_default(), message.payload.to_vec());
            consumer.messages().await.unwrap().take(count).map_ok(parts).try_collect().await.unwrap()
        })
    }

    fn texts(&self, stream: &str) -> Vec<String> {
        self.stored(stream).into_iter().map(|(_, payload)| String::from_utf8(payload).unwrap()).collect()
    }

    fn args<'a>(url: &'a str, more: &[&'a str]) -> Vec<&'a str> {
        let step = ["-e", "split-record key=v", "-e", "path-unroll field=p"];
        [&["--nats", url, "--nats-stream", "IN", "--nats-dead-letter", "dead"], &step[..], more].concat()
    }

    fn worker(&self, more: &[&str]) -> Server {
        Server::start(
            &self.folder,
            &Self::args(&self.url(), &[&["--nats-output", "out", "--nats-ack-wait", "3s"], more].concat()),
        )
    }

    #[track_caller]
    fn refuses(&self, more: &[&str], words: &str) {
        self.folder
            .run(&[&["serve", "--listen", "127.0.0.1:0"], &Self::args(&self.url(), more)[..]].concat())
            .exited(2, &[words]);
    }

    fn assert_works(&self, more: &[&str]) {
        self.publish([br#"{"v":[1]}"#.to_vec()]);
        let worker = self.worker(more);
        self.wait_until_done();
        worker.stop();
        assert_eq!(self.texts("OUT"), [r#"{"v":1}"#]);
    }
}

fn plain_broker(config: &str) -> Broker {
    Broker::start(Folder::new(), config, ConnectOptions::new())
}

#[test]
#[ignore = "needs nats-server"]
fn three_workers_lose_and_repeat_nothing_through_a_kill_and_a_broker_restart() {
    const MESSAGES: u64 = 100_000;
    let mut broker = plain_broker("");
    let message = |n: u64| {
        if n % 1000 == 7 { format!(r#"{{"p":{n}}}"#) } else { format!(r#"{{"v":[{},{}]}}"#, 2 * n, 2 * n + 1) }
    };
    broker.publish((0..MESSAGES).map(|n| message(n).into_bytes()));
    let workers = [(); 3].map(|()| broker.worker(&[]));

    eventually("the work is under way", || (broker.count("OUT") > MESSAGES / 4).then_some(()));
    workers[0].process.signal(Signal::KILL);
    eventually("more is done", || (broker.count("OUT") > MESSAGES / 2).then_some(()));
    broker.restart();
    assert!(broker.unacknowledged() > 0, "the restart came too late to test anything");
    broker.wait_until_done();
    workers.into_iter().skip(1).for_each(|worker| drop(worker.stop()));

    let numbers = |stream: &str, pointer: &str| {
        let number =
            |text: &String| serde_json::from_str::<Value>(text).unwrap().pointer(pointer).unwrap().as_u64().unwrap();
        let mut numbers: Vec<_> = broker.texts(stream).iter().map(number).collect();
        numbers.sort_unstable();
        numbers
    };
    assert!(numbers("OUT", "/v").into_iter().eq((0..2 * MESSAGES).filter(|v| v / 2 % 1000 != 7)));
    assert!(numbers("DEAD", "/record/p").into_iter().eq((0..MESSAGES).filter(|n| n % 1000 == 7)));
}

#[test]
#[ignore = "needs nats-server"]
fn each_message_is_processed_on_its_own_and_none_can_block_the_rest() {
    let broker = plain_broker("max_payload: 4096");
    let too_long = format!(r#"{{"v":[1],"pad":"{}"}}"#, "x".repeat(4000));
    let messages = [
        &br#"{"v":[1,2]}{"p":7}"#[..],
        &gzip(br#"{"v":[3]}"#),
        br#"[{"v":[0]},"#,
        too_long.as_bytes(),
        br#"{"v":[4]}"#,
    ];
    broker.publish(messages.map(<[u8]>::to_vec));
    let worker = broker.worker(&["-e", "join-records key=v"]);
    broker.wait_until_done();
    assert_eq!(
        broker.texts("OUT").into_iter().collect::<BTreeSet<_>>(),
        [r#"{"v":[1,2]}"#, r#"{"v":[3]}"#, r#"{"v":[4]}"#].map(str::to_owned).into()
    );
    assert_eq!(
        ["processed", "failed"]
            .map(|outcome| worker.client.metric(&format!("unspool_nats_messages_total{{outcome=\"{outcome}\"}}"))),
        [3.0, 2.0]
    );
    assert_eq!(worker.client.post(r#"{"p":8}"#).headers["unspool-dead-letters"], "1");
    worker.stop();

    // A letter too large for one message comes in parts, which join into one line.
    let is_last_part = |headers: &HeaderMap| headers.get("Unspool-Part").is_none_or(|part| part.as_str() == "2/2");
    let joined = broker
        .stored("DEAD")
        .into_iter()
        .flat_map(|(headers, payload)| payload.into_iter().chain(is_last_part(&headers).then_some(b'\n')));
    broker.folder.write("letters", joined.collect::<Vec<_>>());
    let letters = broker.folder.json_lines("letters");
    let from = |file: &str| letters.iter().find(|letter| letter["file"] == file).unwrap();
    assert_eq!(
        (letters.len(), &from("IN/1")["record"], &from("request")["record"]),
        (4, &json!({ "p": 7 }), &json!({ "p": 8 }))
    );
    assert_eq!((&from("IN/3")["text"], &from("IN/4")["text"]), (&json!(r#"[{"v":[0]},"#), &json!(too_long)));
    assert!(from("IN/4")["reason"].as_str().unwrap().contains("max_payload"));
}

#[test]
#[ignore = "needs nats-server"]
fn a_message_is_not_acknowledged_until_its_output_is_stored() {
    let broker = plain_broker("");
    let resize = |max_messages| {
        broker.with(async |jetstream| {
            let config = jetstream.get_stream("OUT").await.unwrap().cached_info().config.clone();
            jetstream
                .update_stream(stream::Config { max_messages, discard: stream::DiscardPolicy::New, ..config })
                .await
                .unwrap();
        });
    };
    resize(1);
    broker.publish([br#"{"v":[1,2]}"#.to_vec()]);
    let worker = broker.worker(&[]);
    worker.process.logged("cannot publish");
    worker.stop();
    assert_eq!((broker.unacknowledged(), broker.count("OUT")), (1, 1));

    resize(-1);
    let _worker = broker.worker(&[]);
    broker.wait_until_done();
    assert_eq!(broker.texts("OUT"), [r#"{"v":1}"#, r#"{"v":2}"#]);
}

#[test]
#[ignore = "needs nats-server"]
fn settings_that_would_break_the_guarantee_are_refused() {
    let broker = plain_broker("");
    broker.refuses(&["--nats-output", "nowhere"], "no stream stores `nowhere`");
    broker.refuses(&["--nats-output", "in"], "would read its own output");
    broker.refuses(&["--nats-output", "out", "--nats-ack-wait", "6m"], "duplicate window");
    for (name, config, words) in [
        ("impatient", pull::Config { max_deliver: 3, ..Default::default() }, "could lose messages"),
        ("headers", pull::Config { headers_only: true, ..Default::default() }, "could lose messages"),
        ("narrow", pull::Config { max_bytes: 1000, ..Default::default() }, "raise its `max_bytes` to 2.0 MiB"),
    ] {
        broker.create_consumer(name, config);
        broker.refuses(&["--nats-output", "out", "--nats-consumer", name], words);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn pulls_stay_within_the_consumers_limits() {
    let (broker, max_expires) = (plain_broker(""), Duration::from_secs(1));
    let limits = pull::Config { max_batch: 10, max_bytes: 3 << 20, max_expires, ..Default::default() };
    broker.create_consumer("unspool", limits);
    broker.assert_works(&[]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_is_unhealthy_while_its_consumer_is_gone() {
    let broker = plain_broker("");
    let worker = broker.worker(&[]);
    let health_becomes =
        |status| eventually("health changes", || (worker.client.get("/healthz").status == status).then_some(()));
    health_becomes(200);
    broker.with(async |jetstream| jetstream.delete_consumer_from_stream("unspool", "IN").await.unwrap());
    worker.process.logged("consumer not found");
    health_becomes(503);

    broker.create_consumer("unspool", pull::Config::default());
    broker.publish([br#"{"v":[1]}"#.to_vec()]);
    broker.wait_until_done();
    assert_eq!(broker.texts("OUT"), [r#"{"v":1}"#]);
    health_becomes(200);
}

#[test]
#[ignore = "needs nats-server"]
fn a_password_or_token_in_the_url_may_hold_any_character() {
    let secret = || "p@ss/=".to_owned();
    for (authorization, options, in_url) in [
        ("user: u, password", ConnectOptions::with_user_and_password("u".into(), secret()), "u:p%40ss%2F="),
        ("token", ConnectOptions::with_token(secret()), "p%40ss%2F="),
    ] {
        let config = format!("authorization {{ {authorization}: '{}' }}", secret());
        let mut broker = Broker::start(Folder::new(), &config, options);
        broker.refuses(&["--nats-output", "out"], "cannot connect");
        broker.login = format!("{in_url}@");
        broker.assert_works(&[]);
    }
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn tls_with_a_client_certificate() {
    let folder = Folder::new();
    let script = "key='-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1'
        for ca in ca stranger; do openssl req -x509 $key -subj /CN=$ca -keyout $ca.key -out $ca.pem; done
        openssl req -x509 $key -subj /CN=peer -keyout peer.key -out peer.pem -CA ca.pem -CAkey ca.key \\
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    folder.shell(script).succeeded();
    let options = ConnectOptions::new()
        .add_root_certificates(folder.path("ca.pem"))
        .add_client_certificate(folder.path("peer.pem"), folder.path("peer.key"));
    let broker = Broker::start(
        folder,
        "tls { cert_file: peer.pem, key_file: peer.key, ca_file: ca.pem, verify: true }",
        options,
    );
    let certificate = ["--nats-tls-cert", "peer.pem", "--nats-tls-key", "peer.key"];
    broker.refuses(
        &[&["--nats-output", "out", "--nats-tls-ca", "stranger.pem"], &certificate[..]].concat(),
        "cannot connect",
    );
    broker.assert_works(&[&["--nats-tls-ca", "ca.pem"], &certificate[..]].concat());
}

#[test]
#[ignore = "needs nats-server"]
fn a_credentials_file() {
    let jwt = |issuer: &KeyPair, subject: &KeyPair, claims: Value| {
        let body = json!({ "iss": issuer.public_key(), "sub": subject.public_key(), "iat": 1, "name": "test", "nats": claims });
        let signed = [json!({ "typ": "JWT", "alg": "ed25519-nkey" }), body]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap()))
    };
    let (operator, system, account, user) =
        (KeyPair::new_operator(), KeyPair::new_account(), KeyPair::new_account(), KeyPair::new_user());
    let limits = json!({ "subs": -1, "data": -1, "payload": -1, "conn": -1, "disk_storage": -1, "mem_storage": -1, "streams": -1, "consumer": -1 });
    let config = format!(
        "operator: {}\nsystem_account: {system_key}\nresolver: MEMORY\nresolver_preload {{\n{system_key}: {}\n{}: {}\n}}",
        jwt(&operator, &operator, json!({ "type": "operator", "version": 2 })),
        jwt(&operator, &system, json!({ "type": "account", "version": 2 })),
        account.public_key(),
        jwt(&operator, &account, json!({ "type": "account", "version": 2, "limits": limits })),
        system_key = system.public_key(),
    );
    let block = |name: &str, text: String| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n");
    let claims = json!({ "type": "user", "version": 2, "subs": -1, "data": -1, "payload": -1 });
    let credentials =
        block("NATS USER JWT", jwt(&account, &user, claims)) + &block("USER NKEY SEED", user.seed().unwrap());
    let broker = Broker::start(
        Folder::new().with("user.creds", &credentials),
        &config,
        ConnectOptions::with_credentials(&credentials).unwrap(),
    );
    broker.refuses(&["--nats-output", "out"], "cannot connect");
    broker.assert_works(&["--nats-creds", "user.creds"]);
}
