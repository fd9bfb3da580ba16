//! What a worker refuses at start-up, and the limits that it must work within.

use std::time::Duration;

use async_nats::jetstream::consumer::pull;
use async_nats::jetstream::stream::{Config, ConsumerLimits, RetentionPolicy, StorageType};

use super::broker::Broker;

/// Makes OUT again, since a stream's storage and retention cannot be changed.
fn with_output(change: impl FnOnce(&mut Config)) -> Broker {
    let broker = Broker::plain("");
    broker.with(async |jetstream| Ok(jetstream.delete_stream("OUT").await?));
    broker.create_stream("out", change);
    broker
}

#[test]
#[ignore = "needs nats-server"]
fn subjects_and_consumers_that_would_break_the_guarantee_are_refused() {
    let broker = Broker::plain("");
    broker.refuses(&["--nats-output", "nowhere"], "no stream stores `nowhere`");
    broker.refuses(&["--nats-output", "in"], "would read its own output");
    broker.refuses(&["--nats-ack-wait", "6m"], "duplicate window");
    for (name, config, words) in [
        ("impatient", pull::Config { max_deliver: 3, ..Default::default() }, "could lose messages"),
        ("headers", pull::Config { headers_only: true, ..Default::default() }, "could lose messages"),
        ("narrow", pull::Config { max_bytes: 1000, ..Default::default() }, "raise its `max_bytes` to 2.0 MiB"),
    ] {
        broker.create_consumer("IN", name, config);
        broker.refuses(&["--nats-consumer", name], words);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn streams_that_would_lose_or_block_what_is_published_are_refused() {
    let broker = Broker::plain("");
    broker.create_stream("interest", |config| config.retention = RetentionPolicy::Interest);
    broker.create_stream("silent", |config| config.no_ack = true);
    broker.create_stream("memory", |config| config.storage = StorageType::Memory);
    broker.create_stream("tiny", |config| config.max_message_size = 64);
    broker.create_stream("sealed", |_| {});
    broker.update_stream("SEALED", |config| config.sealed = true);
    for (subject, remedy) in [
        ("interest", "create that consumer first"),
        ("silent", "turn off its `no_ack`"),
        ("memory", "`--nats-allow-memory`"),
        ("tiny", "raise its `max_msg_size`"),
        ("sealed", "use another stream"),
    ] {
        broker.refuses(&["--nats-output", subject], remedy);
        broker.refuses(&["--nats-dead-letter", subject], remedy);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn memory_storage_can_be_allowed() {
    with_output(|config| config.storage = StorageType::Memory).assert_works(&["--nats-allow-memory"]);
}

#[test]
#[ignore = "needs nats-server"]
fn an_interest_stream_needs_a_consumer_of_the_subject() {
    let broker = with_output(|config| {
        config.retention = RetentionPolicy::Interest;
        config.subjects.push("other".into());
    });
    let filtered = |subject: &str| pull::Config { filter_subject: subject.into(), ..Default::default() };
    broker.create_consumer("OUT", "elsewhere", filtered("other"));
    broker.refuses(&[], "no durable consumer of `out`");
    broker.create_consumer("OUT", "reader", filtered("out"));
    broker.assert_works(&[]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_user_who_lacks_a_permission_is_refused() {
    for (action, subject, words) in [
        ("publish", "$JS.ACK.>", r#"Publish to "$JS.ACK.IN.unspool."#),
        ("publish", "$JS.API.CONSUMER.MSG.NEXT.>", r#"Publish to "$JS.API.CONSUMER.MSG.NEXT.IN.unspool""#),
        ("publish", "out", r#"Publish to "out"; allow the user"#),
        ("publish", "dead", r#"Publish to "dead"; allow the user"#),
        ("subscribe", "_INBOX.>", r#"Subscription to "_INBOX."#),
    ] {
        Broker::restricted(&format!("{action}: {{ deny: '{subject}' }}")).refuses(&[], words);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn the_documented_permissions_are_enough() {
    let api = ["STREAM.NAMES", "STREAM.INFO.*", "CONSUMER.*.IN.unspool", "CONSUMER.MSG.NEXT.IN.unspool"];
    let api = api.map(|subject| format!("'$JS.API.{subject}'")).join(", ");
    Broker::restricted(&format!("publish: [{api}, '$JS.ACK.IN.unspool.>', out, dead], subscribe: '_INBOX.>'"))
        .assert_works(&[]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_limit_on_pending_acknowledgements_does_not_block_it() {
    let broker = Broker::plain("jetstream { limits { max_ack_pending: 100 } }");
    broker.assert_works(&[]);
    assert!((50..=100).contains(&broker.consumer().config.max_ack_pending));

    // Only 2.10 knows a stream's limit.
    let (broker, limits) = (Broker::plain(""), ConsumerLimits { max_ack_pending: 1, ..Default::default() });
    broker.update_stream("IN", |config| config.consumer_limits = Some(limits));
    broker.assert_works(&[]);
}

#[test]
#[ignore = "needs nats-server"]
fn pulls_stay_within_the_consumers_limits() {
    let (broker, max_expires) = (Broker::plain(""), Duration::from_secs(1));
    let limits = pull::Config { max_batch: 10, max_bytes: 2 << 20, max_expires, ..Default::default() };
    broker.create_consumer("IN", "unspool", limits);
    let padded = |bytes| format!(r#"{{"v":[1],"pad":"{}"}}"#, "x".repeat(bytes));
    broker.publish("in", [900_000; 5].into_iter().chain([0; 25]).map(padded));
    let worker = broker.worker(&[]);
    broker.wait_until_done();
    assert!(!worker.stop().stderr.contains("the server answered"));
    assert_eq!(broker.count("OUT"), 30);
}
