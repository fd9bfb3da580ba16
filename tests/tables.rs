//! CSV, TSV, Parquet and arrays: every column and every digit, the same on any number of threads.

use std::fmt::Write;

use crate::support::{Folder, repository};

fn lines(count: usize, record: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| record(n) + "\n").collect()
}

#[test]
#[ignore = "needs Python with duckdb and pyarrow"]
fn other_tools_read_back_what_is_written() {
    let script = repository().join("tests/test_read_back.py");
    assert_eq!(Folder::new().shell(&format!("python3 {}", script.display())).succeeded().stdout, "all read back\n");
}

/// Record `n` has some of 40 keys in an order of its own, and new keys keep coming.
fn keys_of(n: usize) -> Vec<usize> {
    let mut keys: Vec<_> = (0..3).map(|which| (n * 7 + which * which * (n / 500 + 1)) % (2 + n / 2000)).collect();
    keys.sort_unstable();
    keys.dedup();
    let len = keys.len();
    keys.rotate_left(n % len);
    keys
}

#[test]
fn columns_come_in_the_order_first_seen_wherever_the_rows_go() {
    const COUNT: usize = 76_000;
    let member = |n, key| format!(r#""k{key}":{{"v":"{n},\n\"{key}"}}"#);
    let input =
        lines(COUNT, |n| format!("{{{}}}", Vec::from_iter(keys_of(n).into_iter().map(|key| member(n, key))).join(",")));
    let mut order = Vec::new();
    for key in (0..COUNT).flat_map(keys_of) {
        order.extend((!order.contains(&key)).then_some(key));
    }
    let header = Vec::from_iter(order.iter().map(|key| format!("k{key}.v"))).join(",");
    let cell = |n, key: &usize| if keys_of(n).contains(key) { format!("\"{n},\n\"\"{key}\"") } else { String::new() };
    let expected =
        format!("{header}\n{}", lines(COUNT, |n| Vec::from_iter(order.iter().map(|key| cell(n, key))).join(",")));
    let folder = Folder::new().with("in.json", input);
    for script in [
        "unspool run --threads 1 --to csv in.json".to_owned(),
        "unspool run --threads 5 -o out.csv in.json; cat out.csv".to_owned(),
        "unspool run --threads 3 -o out.csv.gz in.json; gzip -dc out.csv.gz".to_owned(),
        format!("unspool run --columns {header} -o out.csv.gz in.json; gzip -dc out.csv.gz"),
    ] {
        assert!(folder.shell(&script).succeeded().stdout == expected, "{script}");
    }
}

#[test]
fn a_column_that_comes_last_widens_a_file_that_was_nearly_written() {
    let folder = Folder::new().with("in.json", lines(200_000, |n| format!(r#"{{"a":{n}}}"#)) + r#"{"b":true}"#);
    folder.run(&["run", "-o", "out.tsv", "in.json"]).succeeded();
    assert!(folder.read("out.tsv") == format!("a\tb\n{}\ttrue\n", lines(200_000, |n| format!("{n}\t"))));
    assert_eq!(folder.names(), ["in.json", "out.tsv"]);
}

#[test]
fn odd_records_and_cells() {
    let mut transcript = String::new();
    for (flags, input) in [
        ("--to csv", ""),
        ("--to csv --columns a,b", ""),
        ("--to array", ""),
        ("--to array", "1\n{\"a\":[]}"),
        ("--to csv", "{}\n{}"),
        ("--to csv", "{\"a\":null}\n{}\n{\"a\":\"\"}"),
        ("--to csv --columns a", "{\"a\":null}\n{\"a\":1}"),
        ("--to csv --keep-arrays", "7\n[1,\"a\"]\n{\"value\":1.50,\"e\":{}}\nnull"),
        ("--to csv", r#"{"=h":"-1+1","":"\tx","a,b":"-1e5","c":"\r\n\ud83d\ude00 \ud800","\ud800":1,"\ud801":2}"#),
        ("--to tsv --exact-cells", r#"{"=h":"@x,y","b":"\t","c":[1,2]}"#),
        ("--to csv", "{\"a\":{\"x\":1},\"b\":2}\n{\"a\":{\"x\":3},\"b\":0,\"\\u0061\":4}"),
        ("--to csv --columns a.b.c,a,zz", "{\"a\":{\"b.c\":1}}\n{\"a.b\":{\"c\":2},\"x\":{\"y\":0}}"),
        ("--to csv", "{\"a\":{\"b\":1}}\n{\"new\":0,\"a.b\":2,\"a\":{\"b\":3}}\n{\"c\":4}"),
        ("--to csv --on-error discard", "{\"a\":{\"b\":1}}\n{\"new\":0,\"a.b\":2,\"a\":{\"b\":3}}\n{\"c\":4}"),
        ("--to jsonl --columns a", "{}"),
        ("--to csv --columns a,a", "{}"),
        ("-o out.parquet.gz --to parquet", "{}"),
        ("-o out.xlsx --to csv", "{}"),
    ] {
        let run = Folder::new().pipe(&Vec::from_iter(["run"].into_iter().chain(flags.split(' '))), input);
        writeln!(transcript, "## {flags} {input:?}\n{}", run.to_string().replace('\r', "<CR>")).unwrap();
    }
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_record_that_cannot_be_a_row_is_a_dead_letter_that_replays() {
    let folder = Folder::new().with("in.json", "{\"v\":[{\"b\":1},2],\"v.b\":0}");
    let run = folder.run(&["run", "-e", "split-record key=v", "--to", "csv", "--dead-letter", "dead", "in.json"]);
    assert_eq!(run.exited(0, &["output: 1 failed (it has two values for the column `v.b`)"]).stdout, "v,v.b\n2,0\n");
    let replay = ["run", "-e", "split-record key=v", "--replay", "dead"];
    assert_eq!(folder.run(&replay).succeeded().stdout, "{\"v\":{\"b\":1},\"v.b\":0}\n");
    let mended = folder.run(&[&replay[..], &["-e", "flatten separator=_ id=output", "--to", "csv"]].concat());
    assert_eq!(mended.succeeded().stdout, "v_b,v.b\n1,0\n");
}

#[test]
fn two_keys_that_give_one_column_fail_their_record() {
    let folder = Folder::new().with("in.json", [r#"{"a":0}"#, r#"{"\ud800":1,"\\ud800":2}"#, r#"{"a":3}"#].join("\n"));
    let run = folder.run(&["run", "--on-error", "discard", "-o", "out.parquet", "in.json"]);
    run.exited(0, &["2 out", "output: 1 failed (it has two keys that give one column)"]);
}

#[test]
fn cells_that_repeat_the_row_before_are_checked_as_any_are() {
    let rows = [
        r#""b":"=1","c":1"#,
        r#""b":"=1","c":2"#,
        r#""b":22,"c":3"#,
        r#""b":2,"c":4"#,
        r#""b":2,"c":4,"b":5"#,
        r#""b":2"#,
    ];
    let input = lines(rows.len(), |n| format!(r#"{{"parent":"the same, in every row",{}}}"#, rows[n]));
    let run = Folder::new().pipe(&["run", "--to", "csv"], &input);
    let cells = ["'=1,1", "'=1,2", "22,3", "2,4", "5,4", "2,"];
    let expected = lines(cells.len(), |n| format!("\"the same, in every row\",{}", cells[n]));
    let said = ["2 cells started like a formula", "1 record had a key twice"];
    assert_eq!(run.exited(0, &said).stdout, format!("parent,b,c\n{expected}"));
}

#[test]
fn a_table_that_cannot_be_finished_leaves_the_old_file() {
    let keyed = lines(10_001, |n| format!(r#"{{"by_id":{{"u{n}":1}}}}"#));
    for name in ["out.csv", "out.parquet"] {
        let folder = Folder::new().with(name, "old").with("keyed.json", &keyed).with("cut.json", "{\"a\":1}\n{\"a\"");
        folder
            .run(&["run", "-o", name, "keyed.json"])
            .exited(1, &["over 10,000 columns", "`by_id.u10000`", "`pivoter`"]);
        folder.run(&["run", "-o", name, "cut.json"]).exited(1, &["cut short"]);
        folder
            .shell(&format!(
                "unspool check -e flatten; ulimit -f 8; seq 100000 | rev | sed s/^/1/ | unspool run -o {name}"
            ))
            .exited(1, &["too large"]);
        assert_eq!((folder.read(name), folder.names().len()), ("old".to_owned(), 3));
        folder.run(&["run", "-o", name, "--columns", "by_id.u7", "keyed.json"]).succeeded();
    }
    Folder::new().shell("echo 1 | TMPDIR=absent unspool run --to csv").exited(1, &["`TMPDIR`", "`--columns`"]);
}

#[test]
fn chosen_columns_stream() {
    let folder = Folder::new();
    let mut run = folder.start(&["run", "--to", "csv", "--columns", "b,a"]);
    run.send("{\"a\":1,\"b\":2}\n");
    assert_eq!([run.next_record(), run.next_record()], ["b,a", "2,1"]);
    run.finish().succeeded();
}

#[test]
fn the_manifest_sets_the_format_and_flags_overrule_it() {
    let folder = Folder::new()
        .with("p.yaml", "{output: {format: tsv, columns: [b, a]}, steps: []}")
        .with("in", r#"{"a":1,"b":2}"#);
    let run = |flags: &[&str]| folder.run(&[&["run", "-m", "p.yaml", "in"], flags].concat());
    assert_eq!(run(&[]).succeeded().stdout, "b\ta\n2\t1\n");
    assert_eq!(run(&["--to", "jsonl"]).succeeded().stdout, "{\"a\":1,\"b\":2}\n");
    run(&["-o", "out.parquet"]).exited(2, &["different formats", "`--to`"]);
}

#[test]
fn a_large_array_is_whole_when_compressed() {
    let folder = Folder::new().with("in.json", lines(150_000, |n| format!("{n}")));
    let run = folder.shell("unspool run --to array -o out.json.gz in.json; gzip -dc out.json.gz");
    assert!(serde_json::from_str::<Vec<usize>>(&run.succeeded().stdout).unwrap() == Vec::from_iter(0..150_000));
}
