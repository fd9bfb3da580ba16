//! Threads change nothing: not the output, the dead letters, the counts, or where a run stops.

use std::fmt::Write;

use crate::support::{Folder, json_lines, unstamped};

const RECORDS: usize = 30_000;

/// Several chunks of records in mixed layouts, with damage and records that fail further on.
fn input(is_damaged: bool) -> String {
    let mut text = String::new();
    for n in 0..RECORDS {
        let items: Vec<_> = (0..n % 4)
            .map(|item| if is_damaged && n % 1013 == 1 { "7".to_owned() } else { format!("\"a/{item}\"") })
            .collect();
        let separator = if n % 50 == 0 { "\n  " } else { " " };
        writeln!(text, r#"{{"group": {},{separator}"pad": "{:x<40}", "items": [{}]}}"#, n / 7, "", items.join(", "))
            .unwrap();
        if is_damaged && n % 4999 == 0 {
            text += "{\"cut\": [\n";
        }
    }
    text
}

const MANIFEST: &str = "
- {type: unroll, field: items, keep_parent_fields: true}
- type: if
  condition: group % 3 == 0
  then: [{type: path-unroll, field: items}]
  else: [{type: set, field: odd, value: group % 2 == 1}]
- {type: join-records, key: items, max_items: 5, filter: group % 5 != 0}
- {type: split-record, key: items, dest: item}
- {type: unnest, unnest_key: ., sample: 50000}";

#[test]
fn output_and_dead_letters_are_the_same_for_any_number_of_threads() {
    let folder = Folder::new().with("p.yaml", MANIFEST).with("in.jsonl", input(true));
    let results = ["1", "2", "8"].map(|threads| {
        let run = folder
            .run(&["run", "-m", "p.yaml", "--threads", threads, "--dead-letter", "dead.jsonl", "in.jsonl"])
            .succeeded();
        let letters = unstamped(&folder.read("dead.jsonl"));
        std::fs::remove_file(folder.path("dead.jsonl")).unwrap();
        (run.stdout, run.stderr, letters)
    });
    assert_eq!(results[0].0.lines().count(), 50_000);
    assert!(results[0].2.contains("\"step\":\"input\"") && results[0].2.contains("\"step\":\"path-unroll\""));
    assert!(results[0] == results[1] && results[0] == results[2]);
    let piped = folder.pipe(&["run", "-m", "p.yaml", "--on-error", "discard"], input(true)).succeeded();
    assert!(piped.stdout == results[0].0);
}

#[test]
fn a_stop_writes_all_before_it_and_nothing_after() {
    let (good, steps) =
        (input(false), ["-e", "unroll field=items keep_parent_fields=true", "-e", "join-records key=items"]);
    let folder = Folder::new().with("good.jsonl", &good).with("bad.jsonl", format!("{good}{{\"items\": 5}}\n{good}"));
    let expected = folder.run(&[&["run", "good.jsonl"], &steps[..]].concat()).succeeded().stdout;
    for threads in ["1", "2", "8"] {
        let run = folder.run(&[&["run", "bad.jsonl", "--threads", threads], &steps[..]].concat());
        assert!(run.exited(1, &[&format!("bad.jsonl:{}: step `unroll`", good.lines().count() + 1)]).stdout == expected);
    }
}

#[test]
fn fan_out_beyond_every_buffer_stays_in_order() {
    let record = |n: usize| {
        format!(
            "{{\"n\":{n},\"pad\":\"{:x<3000}\",\"v\":{:?}}}\n",
            "",
            (0..if n.is_multiple_of(40) { 1500 } else { 1 }).collect::<Vec<_>>()
        )
    };
    let folder = Folder::new().with("in.jsonl", (0..400).map(record).collect::<String>());
    let steps = [
        "-e",
        "split-record key=v filter=n % 3 != 1",
        "-e",
        "unnest unnest_key=. sample=1000000",
        "-e",
        "fields remove=pad",
    ];
    let run = folder.run(&[&["run", "in.jsonl", "--threads", "8"], &steps[..]].concat()).succeeded();
    let places: Vec<_> =
        json_lines(&run.stdout).iter().map(|record| (record["n"].as_u64(), record["v"].as_u64())).collect();
    assert_eq!(places.len(), 400 + 7 * 1499);
    assert!(places.is_sorted_by(|earlier, later| earlier < later));
}
