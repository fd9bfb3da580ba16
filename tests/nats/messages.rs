//! What becomes of each message.

use std::collections::BTreeSet;

use async_nats::HeaderMap;
use base64::prelude::*;
use serde_json::json;

use super::broker::Broker;
use crate::support::{gzip, json_lines};

#[test]
#[ignore = "needs nats-server"]
fn each_message_is_processed_on_its_own_and_none_can_block_the_rest() {
    let broker = Broker::plain("max_payload: 4096");
    let too_long = format!(r#"{{"v":[1],"pad":"{}"}}"#, "x".repeat(4000));
    let messages = [
        &br#"{"v":[1,2]}{"p":7}"#[..],
        &gzip(br#"{"v":[3]}"#),
        br#"[{"v":[0]},"#,
        too_long.as_bytes(),
        br#"{"v":[4]}"#,
    ];
    broker.publish("in", messages);
    let worker = broker.worker(&["-e", "join-records key=v"]);
    broker.wait_until_done();
    assert_eq!(
        broker.texts("OUT").into_iter().collect::<BTreeSet<_>>(),
        [r#"{"v":[1,2]}"#, r#"{"v":[3]}"#, r#"{"v":[4]}"#].map(str::to_owned).into()
    );
    assert_eq!(
        ["processed", "failed"]
            .map(|outcome| worker.client.metric(&format!("unspool_nats_messages_total{{outcome=\"{outcome}\"}}"))),
        [4.0, 1.0]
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
fn the_letter_of_a_compressed_message_keeps_its_bytes() {
    let too_long = json!({ "v": ["x".repeat(5000)] }).to_string();
    let (broker, message) = (Broker::plain("max_payload: 4096"), gzip(too_long.as_bytes()));
    broker.publish("in", [&message]);
    let _worker = broker.worker(&[]);
    broker.wait_until_done();
    assert_eq!(json_lines(&broker.texts("DEAD").concat())[0]["base64"], BASE64_STANDARD.encode(message));
}

#[test]
#[ignore = "needs nats-server"]
fn a_record_larger_than_its_whole_stream_is_a_dead_letter() {
    let broker = Broker::plain("");
    broker.update_stream("OUT", |config| config.max_bytes = 4000);
    broker.publish("in", [json!({ "v": ["x".repeat(5000)] }).to_string()]);
    let _worker = broker.worker(&[]);
    broker.wait_until_done();
    assert!(broker.texts("DEAD").concat().contains("the stream's limit"));
}
