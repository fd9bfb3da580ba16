//! `/healthz` gives 503 while a worker cannot work, and 200 once it can again.

use async_nats::jetstream::consumer::pull;

use super::broker::Broker;
use crate::support::eventually;
use crate::support::server::Server;

#[track_caller]
fn wait_for_health(worker: &Server, status: u16, words: &str) {
    eventually(&format!("health is {status}, `{words}`"), || {
        let reply = worker.client.get("/healthz");
        (reply.status == status && reply.body.contains(words)).then_some(())
    });
}

/// Gives a worker a message while `fault` holds it up, and then has `remedy` let it finish.
#[track_caller]
fn assert_recovers(broker: &Broker, words: &str, fault: impl FnOnce(), remedy: impl FnOnce()) {
    let worker = broker.worker(&[]);
    wait_for_health(&worker, 200, "ok");
    fault();
    broker.publish("in", [r#"{"v":[1,2]}"#]);
    wait_for_health(&worker, 503, words);
    remedy();
    broker.wait_until_done();
    wait_for_health(&worker, 200, "ok");
    assert_eq!(broker.texts("OUT"), [r#"{"v":1}"#, r#"{"v":2}"#]);
}

#[test]
#[ignore = "needs nats-server"]
fn while_its_consumer_is_gone() {
    let broker = Broker::plain("");
    let delete =
        || _ = broker.with(async |jetstream| Ok(jetstream.delete_consumer_from_stream("unspool", "IN").await?));
    let create = || broker.create_consumer("IN", "unspool", pull::Config::default());
    assert_recovers(&broker, "the consumer is gone", delete, create);
}

#[test]
#[ignore = "needs nats-server"]
fn while_its_output_is_full() {
    let broker = Broker::plain("");
    assert_recovers(&broker, "cannot publish", || broker.limit("OUT", 1), || broker.limit("OUT", -1));
}

fn assert_recovers_from_denial(subject: &str, words: &str) {
    let broker = Broker::restricted("publish: '>'");
    let deny = || broker.change_permissions(&format!("publish: {{ deny: '{subject}' }}"));
    assert_recovers(&broker, words, deny, || broker.change_permissions("publish: '>'"));
}

#[test]
#[ignore = "needs nats-server"]
fn while_it_may_not_publish() {
    assert_recovers_from_denial("out", "cannot publish");
}

#[test]
#[ignore = "needs nats-server"]
fn while_it_may_not_acknowledge() {
    assert_recovers_from_denial("$JS.ACK.>", "cannot acknowledge");
}
