//! A server or cluster with the streams IN, OUT and DEAD, which store `in`, `out` and `dead`; and workers for it.

use std::net::TcpListener;
use std::time::Duration;

use anyhow::Result;
use async_nats::jetstream::consumer::pull::{self, OrderedConfig};
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::stream::DiscardPolicy;
use async_nats::jetstream::{self, Message, consumer, stream};
use async_nats::{ConnectOptions, HeaderMap};
use futures_util::{StreamExt, TryStreamExt};
use tokio::runtime::Runtime;

use super::node::Node;
use crate::support::server::Server;
use crate::support::{Folder, PATIENCE, eventually};

pub struct Broker {
    pub folder: Folder,
    nodes: Vec<Node>,
    /// What stands before the host in a worker's URL.
    pub login: String,
    runtime: Runtime,
    /// For the test's own connections.
    options: ConnectOptions,
}

impl Broker {
    pub fn plain(config: &str) -> Self {
        Self::start(Folder::new(), config, ConnectOptions::new())
    }

    pub fn start(folder: Folder, config: &str, options: ConnectOptions) -> Self {
        let node = Node::start(&folder, "nats", config);
        Self::with_streams(folder, vec![node], options)
    }

    /// Three servers, each with a replica of every stream.
    pub fn cluster() -> Self {
        // The ports are free until the servers take them, since nothing else uses this loopback address.
        let routes = [(); 3].map(|()| TcpListener::bind("127.0.0.2:0").unwrap()).map(|port| port.local_addr().unwrap());
        let (folder, urls) = (Folder::new(), routes.map(|route| format!("nats://{route}")));
        let nodes = routes.iter().enumerate().map(|(n, route)| {
            let config = format!("cluster {{ name: test, listen: '{route}', routes: {urls:?} }}");
            Node::start(&folder, &format!("nats{n}"), &config)
        });
        let nodes = nodes.collect();
        Self::with_streams(folder, nodes, ConnectOptions::new())
    }

    /// A server on which workers log in as a user with these permissions.
    pub fn restricted(permissions: &str) -> Self {
        let options = ConnectOptions::with_user_and_password("test".into(), "secret".into());
        Self { login: "worker:secret@".into(), ..Self::start(Folder::new(), &users(permissions), options) }
    }

    pub fn change_permissions(&self, permissions: &str) {
        self.nodes[0].reload(&self.folder, &users(permissions));
    }

    fn with_streams(folder: Folder, nodes: Vec<Node>, options: ConnectOptions) -> Self {
        let broker = Self { folder, nodes, login: String::new(), runtime: Runtime::new().unwrap(), options };
        ["in", "out", "dead"].into_iter().for_each(|subject| broker.create_stream(subject, |_| {}));
        broker
    }

    pub fn restart(&mut self) {
        self.nodes = self.nodes.drain(..).map(|node| node.restart(&self.folder)).collect();
    }

    fn url(&self, login: &str) -> String {
        format!("nats://{login}127.0.0.1:{}", self.nodes[0].port)
    }

    /// Tries until it succeeds, because a cluster does not answer while it elects a leader.
    #[track_caller]
    pub fn with<T>(&self, act: impl AsyncFn(jetstream::Context) -> Result<T>) -> T {
        let attempt = async || act(jetstream::new(self.options.clone().connect(self.url("")).await?)).await;
        eventually("the broker does as asked", || {
            self.runtime.block_on(attempt()).inspect_err(|error| eprintln!("{error:#}")).ok()
        })
    }

    /// A stream for `subject`, named the same in capitals.
    pub fn create_stream(&self, subject: &str, change: impl FnOnce(&mut stream::Config)) {
        let mut config = stream::Config {
            name: subject.to_uppercase(),
            subjects: vec![subject.into()],
            duplicate_window: Duration::from_secs(600),
            num_replicas: self.nodes.len(),
            ..Default::default()
        };
        change(&mut config);
        self.with(async |jetstream| Ok(jetstream.create_stream(config.clone()).await?));
    }

    pub fn update_stream(&self, name: &str, change: impl FnOnce(&mut stream::Config)) {
        let mut config = self.stream(name).config;
        change(&mut config);
        self.with(async |jetstream| Ok(jetstream.update_stream(&config).await?));
    }

    /// Makes the stream refuse messages beyond `max_messages`, or none if that is -1.
    pub fn limit(&self, name: &str, max_messages: i64) {
        self.update_stream(name, |config| (config.max_messages, config.discard) = (max_messages, DiscardPolicy::New));
    }

    pub fn create_consumer(&self, stream: &str, name: &str, config: pull::Config) {
        let config = pull::Config { durable_name: Some(name.into()), ..config };
        self.with(async |jetstream| Ok(jetstream.create_consumer_on_stream(config.clone(), stream).await?));
    }

    pub fn publish(&self, subject: &'static str, payloads: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        // With ids, so that trying again repeats nothing.
        let ids = self.stream(&subject.to_uppercase()).state.last_sequence..;
        let message =
            |(id, payload): (u64, Vec<u8>)| PublishMessage::build().message_id(id.to_string()).payload(payload.into());
        let messages: Vec<_> =
            ids.zip(payloads.into_iter().map(|payload| payload.as_ref().to_vec())).map(message).collect();
        self.with(async |jetstream| {
            let publish = async |message| jetstream.send_publish(subject, message).await?.await.map(drop);
            Ok(futures_util::stream::iter(messages.clone()).map(&publish).buffered(500).try_collect::<()>().await?)
        });
    }

    /// Waits until `count` more messages have been sent to `subject`, stored or not.
    pub fn wait_for_attempts(&self, subject: &'static str, count: usize) {
        let seen = self.with(async |jetstream| {
            let attempts = jetstream.client().subscribe(subject).await?;
            Ok(attempts.take(count).take_until(tokio::time::sleep(PATIENCE)).count().await)
        });
        assert_eq!(seen, count, "the worker gave up publishing to `{subject}`");
    }

    fn stream(&self, name: &str) -> stream::Info {
        self.with(async |jetstream| Ok(jetstream.get_stream(name).await?.cached_info().clone()))
    }

    pub fn count(&self, stream: &str) -> u64 {
        self.stream(stream).state.messages
    }

    pub fn consumer(&self) -> consumer::Info {
        self.with(async |jetstream| Ok(jetstream.get_stream("IN").await?.consumer_info("unspool").await?))
    }

    pub fn unacknowledged(&self) -> u64 {
        let consumer = self.consumer();
        consumer.num_pending + consumer.num_ack_pending as u64
    }

    pub fn wait_until_done(&self) {
        eventually("every message is acknowledged", || (self.unacknowledged() == 0).then_some(()));
    }

    pub fn stored(&self, stream: &str) -> Vec<(HeaderMap, Vec<u8>)> {
        let count = self.count(stream) as usize;
        self.with(async |jetstream| {
            let consumer = jetstream.get_stream(stream).await?.create_consumer(OrderedConfig::default()).await?;
            let parts = |message: Message| (message.headers.clone().unwrap_or_default(), message.payload.to_vec());
            Ok(consumer.messages().await?.take(count).map_ok(parts).try_collect().await?)
        })
    }

    pub fn texts(&self, stream: &str) -> Vec<String> {
        self.stored(stream).into_iter().map(|(_, payload)| String::from_utf8(payload).unwrap()).collect()
    }

    /// A worker's arguments: `more`, and the usual value of each flag that is not among them.
    fn args<'a>(url: &'a str, more: &[&'a str]) -> Vec<&'a str> {
        let usual = [["--nats-output", "out"], ["--nats-dead-letter", "dead"], ["--nats-ack-wait", "3s"]];
        let usual = usual.into_iter().filter(|[flag, _]| !more.contains(flag)).flatten();
        let steps =
            if more.contains(&"-m") { &[][..] } else { &["-e", "split-record key=v", "-e", "path-unroll field=p"] };
        [&["--nats", url, "--nats-stream", "IN"], steps, more].concat().into_iter().chain(usual).collect()
    }

    /// Unless it is given a manifest, it makes a record of each item of `v`, and a dead letter of a number in `p`.
    pub fn worker(&self, more: &[&str]) -> Server {
        Server::start(&self.folder, &Self::args(&self.url(&self.login), more))
    }

    #[track_caller]
    pub fn refuses(&self, more: &[&str], words: &str) {
        let url = self.url(&self.login);
        let worker = self.folder.start(&[&["serve", "--listen", "127.0.0.1:0"], &Self::args(&url, more)[..]].concat());
        let verdict = worker.stderr.iter().find(|line| line.starts_with("error") || line.contains("consuming"));
        assert!(verdict.as_ref().is_some_and(|line| line.contains(words)), "no `{words}` in {verdict:?}");
        worker.ended().exited(2, &[]);
    }

    /// Also shows that starting a worker stores nothing.
    pub fn assert_works(&self, more: &[&str]) {
        self.publish("in", [r#"{"v":[1]}"#]);
        let worker = self.worker(more);
        self.wait_until_done();
        worker.stop();
        assert_eq!((self.texts("OUT"), self.count("DEAD")), (vec![r#"{"v":1}"#.to_owned()], 0));
    }
}

fn users(permissions: &str) -> String {
    let worker = format!("{{ user: worker, password: secret, permissions: {{ {permissions} }} }}");
    format!("authorization {{ users: [{{ user: test, password: secret }}, {worker}] }}")
}
