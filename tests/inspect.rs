//! `inspect` finds the table in the data, and the commands that it prints make that table.

use std::fmt::Write;

use base64::prelude::*;
use serde_json::{Value, json};

use crate::support::{Folder, gzip};

fn inspect(folder: &Folder, flags: &[&str]) -> Value {
    serde_json::from_str(&folder.run(&[&["inspect", "--json", "in.json"], flags].concat()).succeeded().stdout).unwrap()
}

#[test]
fn each_shape_is_described_and_every_command_runs() {
    let packed = BASE64_STANDARD.encode(gzip(br#"{"events":[{"m":"a"}]}"#));
    let inputs = [
        r#"{"id":1,"lines":[{"sku":"nut","n":2},{"sku":"bolt"}]} {"id":2,"lines":[],"note":null}"#,
        r#"[{"a":1,"tags":["x","y"]},{"a":"two","tags":["z"]}]"#,
        r#"{"count":2,"data":{"users":{"17":{"name":"a"},"23":{"name":"b","age":3}}}}"#,
        r#"{"2026-01-01":{"hits":1},"2026-01-02":{"hits":2}}"#,
        r#"{"site":"pier","hourly":{"time":["00","01","02"],"temp":[4.50,4.1,3]}}"#,
        r#"{"columns":[{"name":"zone"},{"name":"hits"}],"rows":[["north",12],["south",7],["east",1]]}"#,
        r#"{"results":[{"series":[{"name":"cpu","columns":["time","v"],"values":[[1,0.5],[2,0.7],[3,0.1]]}]}]}"#,
        r#"{"name":"/","kids":[{"name":"usr","kids":[{"name":"bin","size":1,"kids":[]}]},{"name":"tmp"}]}"#,
        r#"{"name":"app","deps":{"a":{"v":1,"deps":{"b":{"v":2}}},"c":{"v":3}}}"#,
        r#"{"host":"h","spans":[{"op":"get","tags":[{"key":"k","value":{"intValue":"1"}},{"key":"k","value":{"intValue":"2"}}]}]}"#,
        r#"{"at":1,"body":"{\"op\":\"pay\",\"n\":2}"} {"at":2,"body":"{\"op\":\"ship\"}"}"#,
        &format!(r#"{{"records":[{{"data":"{packed}"}}]}}"#),
        r#"{"it's $(odd)\u001b":[{"a b":[1,2]},{"a b":[3]}],"n":1} {"it's $(odd)\u001b":[{"a b":[4]}],"n":2}"#,
        r#"{"id":1,"content":"hi"} {"id":2,"content":[{"text":"x"},{"text":"y"}]}"#,
        r#"{"id":1,"by_day":{"2026-01-01":1,"2026-01-02":2}} {"id":2,"by_day":null}"#,
        "1\n\"two\"\n",
    ];
    let mut transcript = String::new();
    for input in inputs {
        let folder = Folder::new().with("in.json", input);
        writeln!(transcript, "## {input}\n{}", folder.run(&["inspect", "in.json"]).succeeded().stdout).unwrap();
        for (rank, suggestion) in inspect(&folder, &[])["suggestions"].as_array().unwrap().iter().enumerate() {
            folder.shell(suggestion["command"].as_str().unwrap()).succeeded();
            if rank == 0 {
                writeln!(transcript, "{}", folder.read("in.csv")).unwrap();
            }
        }
    }
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_huge_document_is_abridged_and_its_command_streams_it() {
    let rows = Vec::from_iter((0..400_000).map(|n| format!(r#"{{"n":{n},"s":"a]"}}"#))).join(",");
    let folder = Folder::new().with("in.json", format!(r#"{{"rows":[{rows}],"payer":"p"}}"#)).with("in.csv", "mine");
    let found = inspect(&folder, &[]);
    assert_eq!(
        (&found["partial"], &found["fields"].as_array().unwrap().last().unwrap()["path"]),
        (&json!(true), &json!("payer"))
    );
    assert_eq!(found["suggestions"][0]["command"], "unspool run in.json --items=rows --keep=payer -o in-2.csv");

    folder.write("in.json", format!(r#"[{{"rows":[{rows}]}},{{"rows":[],"late":1}}]"#));
    let found = inspect(&folder, &[]);
    assert_eq!((&found["records"], &found["suggestions"][0]["items"]), (&json!(2), &Value::Null));
}

#[test]
fn it_says_when_it_read_only_a_part_and_applies_steps_first() {
    let folder = Folder::new().with("in.json", "{\"a\":\"[1]\"}\n{\"a\":\"[2,3]\"}\nbroken\n{\"b\":1}\n");
    assert_eq!(inspect(&folder, &["--read", "2"])["partial"], true);
    let whole = inspect(&folder, &["--all", "-e", "parse-json field=a"]);
    assert_eq!(
        (&whole["partial"], &whole["failed"], &whole["fields"][1]["lengths"]),
        (&json!(false), &json!(1), &json!([1, 2]))
    );
    assert!(
        whole["suggestions"][0]["command"]
            .as_str()
            .unwrap()
            .starts_with("unspool run in.json -e 'parse-json field=a' -e")
    );
    folder.pipe(&["inspect"], "a,b\n1,2\n").exited(1, &["looks like CSV", "no record could be read"]);
}

#[test]
fn keys_that_are_data_fold_however_many_there_are() {
    let records = (0..30_000).map(|n| format!("{{\"by\":{{\"user{n}\":{{\"seen\":{n}}}}}}}\n"));
    let found = inspect(&Folder::new().with("in.json", String::from_iter(records)), &[]);
    let paths = Vec::from_iter(found["fields"].as_array().unwrap().iter().map(|field| field["path"].as_str().unwrap()));
    assert_eq!((paths, &found["fields"][3]["kinds"]["number"]), (vec![".", "by", "by.*", "by.*.seen"], &json!(30_000)));
}

#[test]
fn a_preview_of_a_large_record_shows_its_last_keys_too() {
    let record = json!({ "text": "é\"".repeat(500), "rows": vec![json!({ "n": [1, 2] }); 500], "last": true });
    let shown = Folder::new().pipe(&["preview"], record.to_string()).succeeded().stdout;
    assert!(
        shown.contains(r#"\"é…","rows":[{"n":[1,2]},{"n":[1,2]},{"n":[1,2]},…497 more],"last":true}  "#),
        "{shown}"
    );
}

fn first_steps(input: &Value) -> Value {
    inspect(&Folder::new().with("in.json", format!("{input:#}")), &[])["suggestions"][0]["steps"].clone()
}

#[test]
fn a_large_collection_is_not_copied_to_every_row() {
    let keyed = |count: usize| Value::from_iter((0..count).map(|n| (n.to_string(), json!({ "n": n }))));
    let steps = first_steps(&json!({ "users": keyed(2000), "teams": keyed(500), "ids": vec![1000; 500], "few": [1] }));
    assert_eq!(steps, json!(["fields remove=teams,ids", "pivoter field=users name_field=key on_missing=pass"]));
}

#[test]
fn lists_are_still_parallel_once_abridged() {
    let steps =
        first_steps(&json!({ "time": vec!["2026-01-01T00"; 300_000], "on": vec![1; 300_000], "unit": ["C", "F"] }));
    assert_eq!(steps, json!(["zip-unroll fields=time,on"]));
}

#[test]
fn one_odd_entry_does_not_hide_that_keys_are_ids() {
    let entries =
        (0..30).map(|n| (format!("node_modules/{}", "p".repeat(n + 1)), json!({ "version": "1", "resolved": "x" })));
    let packages = Value::from_iter([(String::new(), json!({ "name": "app" }))].into_iter().chain(entries));
    assert_eq!(
        first_steps(&json!({ "packages": packages })),
        json!(["pivoter field=packages name_field=key on_missing=pass"])
    );
}
