//! The delivery guarantee: nothing is lost, repeated or reordered.

use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use async_nats::jetstream::consumer::pull;
use async_nats::jetstream::stream::DiscardPolicy;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::broker::Broker;
use crate::support::{eventually, mischief};

/// So short that the server soon stops hiding what a worker repeats.
const WINDOW: Duration = Duration::from_secs(2);
const ACK_WAIT: [&str; 2] = ["--nats-ack-wait", "1s"];

/// A worker tries twice a second, so this many attempts outlast the window.
const ATTEMPTS: usize = 8;

/// The value at `pointer` in each message of the stream, in order.
fn values(broker: &Broker, stream: &str, pointer: &str) -> Vec<Value> {
    let value = |text: &String| serde_json::from_str::<Value>(text).unwrap().pointer(pointer).unwrap().clone();
    broker.texts(stream).iter().map(value).collect()
}

fn sorted_numbers(broker: &Broker, stream: &str, pointer: &str) -> impl Iterator<Item = u64> {
    let mut numbers: Vec<_> = values(broker, stream, pointer).iter().map(|value| value.as_u64().unwrap()).collect();
    numbers.sort_unstable();
    numbers.into_iter()
}

#[test]
#[ignore = "needs nats-server"]
fn three_workers_lose_and_repeat_nothing_through_a_kill_and_a_broker_restart() {
    const MESSAGES: u64 = 100_000;
    let mut broker = Broker::plain("");
    let message = |n: u64| {
        if n % 1000 == 7 { format!(r#"{{"p":{n}}}"#) } else { format!(r#"{{"v":[{},{}]}}"#, 2 * n, 2 * n + 1) }
    };
    broker.publish("in", (0..MESSAGES).map(message));
    let workers = [(); 3].map(|()| broker.worker(&[]));

    eventually("the work is under way", || (broker.count("OUT") > MESSAGES / 4).then_some(()));
    workers[0].process.signal(Signal::KILL);
    eventually("more is done", || (broker.count("OUT") > MESSAGES / 2).then_some(()));
    broker.restart();
    assert!(broker.unacknowledged() > 0, "the restart came too late to test anything");
    broker.wait_until_done();
    workers.into_iter().skip(1).for_each(|worker| drop(worker.stop()));

    assert!(sorted_numbers(&broker, "OUT", "/v").eq((0..2 * MESSAGES).filter(|v| v / 2 % 1000 != 7)));
    assert!(sorted_numbers(&broker, "DEAD", "/record/p").eq((0..MESSAGES).filter(|n| n % 1000 == 7)));
}

#[test]
#[ignore = "needs nats-server"]
fn a_slow_pipeline_repeats_nothing() {
    let (broker, messages, hangs) = (Broker::plain(""), 0..1200, |n: &u64| n.is_multiple_of(40));
    broker.update_stream("OUT", |config| config.duplicate_window = WINDOW);
    // Each hang lasts until the timeout, so the pipeline is as slow on any machine.
    broker.folder.write("mischief.wasm", mischief());
    broker.folder.write("slow.yaml", "- { type: ./mischief.wasm, limits: { timeout: 200ms } }");
    let message = |n| json!({ "n": n, "do": if hangs(&n) { "spin" } else { "" }, "copies": u8::from(!hangs(&n)) });
    broker.publish("in", messages.clone().map(|n| message(n).to_string()));
    let worker = broker.worker(&[&["-m", "slow.yaml", "--threads", "1"], &ACK_WAIT[..]].concat());
    broker.wait_until_done();
    worker.stop();

    // On a loaded machine any record may time out, so each may be in either stream.
    let (records, letters) = (sorted_numbers(&broker, "OUT", "/n"), sorted_numbers(&broker, "DEAD", "/record/n"));
    assert_eq!(broker.count("OUT") + broker.count("DEAD"), messages.end);
    assert_eq!(BTreeSet::from_iter(records.chain(letters)), messages.collect());
}

#[test]
#[ignore = "needs nats-server"]
fn a_message_is_not_acknowledged_until_its_output_is_stored() {
    let broker = Broker::plain("");
    broker.limit("OUT", 1);
    broker.publish("in", [r#"{"v":[1,2]}"#]);
    let worker = broker.worker(&[]);
    worker.process.logged("cannot publish");
    worker.stop();
    assert_eq!((broker.unacknowledged(), broker.count("OUT")), (1, 1));

    broker.limit("OUT", -1);
    let _worker = broker.worker(&[]);
    broker.wait_until_done();
    assert_eq!(values(&broker, "OUT", "/v"), [1, 2]);
}

/// A broker whose first message gives a record, and a dead letter for which there is no room.
fn with_full_dead_letters() -> Broker {
    let broker = Broker::plain("");
    broker.update_stream("OUT", |config| config.duplicate_window = WINDOW);
    broker.publish("dead", ["{}"]);
    broker.limit("DEAD", 1);
    broker.publish("in", [r#"{"v":[1]}{"p":7}"#]);
    broker
}

#[test]
#[ignore = "needs nats-server"]
fn a_retry_leaves_out_what_is_confirmed_and_holds_up_no_other_message() {
    let broker = with_full_dead_letters();
    broker.publish("in", [r#"{"v":[2]}"#]);
    let _worker = broker.worker(&ACK_WAIT);
    broker.wait_for_attempts("dead", ATTEMPTS);
    assert_eq!(broker.count("OUT"), 2);
    eventually("the second message is acknowledged", || (broker.unacknowledged() == 1).then_some(()));

    broker.limit("DEAD", -1);
    broker.wait_until_done();
    assert_eq!((broker.count("OUT"), broker.count("DEAD")), (2, 2));
}

#[test]
#[ignore = "needs nats-server"]
fn a_message_that_is_delivered_again_while_it_is_retried_is_not_repeated() {
    let broker = with_full_dead_letters();
    let worker = broker.worker(&ACK_WAIT);
    worker.process.logged("cannot publish");
    worker.process.signal(Signal::STOP);
    thread::sleep(2 * WINDOW);
    worker.process.signal(Signal::CONT);
    eventually("it is delivered again", || (broker.consumer().delivered.consumer_sequence > 1).then_some(()));
    broker.wait_for_attempts("dead", 2);

    broker.limit("DEAD", -1);
    broker.wait_until_done();
    worker.stop();
    assert_eq!((broker.count("OUT"), broker.count("DEAD")), (1, 2));
}

/// What is stored of a small, a large and a small record, if at first the large one does not fit.
fn stored_around_a_refusal(more: &[&str]) -> Vec<Value> {
    let broker = Broker::plain("");
    broker.update_stream("OUT", |config| {
        (config.max_bytes, config.discard, config.duplicate_window) = (2000, DiscardPolicy::New, WINDOW);
    });
    broker.publish("in", [json!({ "v": [[1], [2, "x".repeat(3000)], [3]] }).to_string()]);
    let _worker = broker.worker(&[more, &ACK_WAIT].concat());
    broker.wait_for_attempts("out", ATTEMPTS + 3);
    broker.update_stream("OUT", |config| config.max_bytes = -1);
    broker.wait_until_done();
    values(&broker, "OUT", "/v/0")
}

#[test]
#[ignore = "needs nats-server"]
fn a_record_that_fits_does_not_overtake_one_that_does_not() {
    assert_eq!(stored_around_a_refusal(&[]), [1, 2, 3]);
}

#[test]
#[ignore = "needs nats-server"]
fn unordered_records_overtake_and_are_still_stored_once() {
    assert_eq!(stored_around_a_refusal(&["--nats-unordered"]), [1, 3, 2]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_large_fan_out_stays_in_order_through_a_full_stream_and_a_broker_restart() {
    let (mut broker, items) = (Broker::plain(""), Vec::from_iter(0..5000));
    broker.limit("OUT", 1000);
    broker.publish("in", [json!({ "v": items }).to_string()]);
    let worker = broker.worker(&[]);
    worker.process.logged("cannot publish");
    broker.limit("OUT", 4000);
    eventually("it goes on", || (broker.count("OUT") > 1000).then_some(()));
    broker.restart();
    broker.limit("OUT", -1);
    broker.wait_until_done();
    assert_eq!(values(&broker, "OUT", "/v"), items);
}

/// On 2.10 each retry is answered as a duplicate with no sequence, although nothing was stored.
#[test]
#[ignore = "needs nats-server"]
fn what_a_full_replicated_stream_refuses_is_stored_once_even_by_another_worker() {
    let broker = Broker::cluster();
    broker.update_stream("OUT", |config| config.duplicate_window = 4 * WINDOW);
    broker.publish("out", [r#"{"v":0}"#]);
    broker.limit("OUT", 1);
    broker.create_consumer("IN", "unspool", pull::Config { ack_wait: WINDOW, ..Default::default() });
    broker.publish("in", [r#"{"v":[1,2]}"#]);
    let first = broker.worker(&[]);
    first.process.logged("cannot publish");
    // Long enough for a retry, which must not end in an acknowledgement.
    thread::sleep(WINDOW);
    assert_eq!((broker.unacknowledged(), first.client.get("/healthz").status), (1, 503));
    drop(first);

    let _second = broker.worker(&[]);
    broker.limit("OUT", -1);
    broker.wait_until_done();
    assert_eq!(values(&broker, "OUT", "/v"), [0, 1, 2]);
}
