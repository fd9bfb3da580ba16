//! Files, folders, pipes and signals.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Folder, eventually, gzip};

const UNROLL: [&str; 3] = ["run", "-e", "unroll field=v"];

pub fn unroll<'a>(args: &[&'a str]) -> Vec<&'a str> {
    [&UNROLL, args].concat()
}

#[test]
fn folders_are_read_in_name_order_recursively() {
    let folder = Folder::new()
        .with("logs/b.jsonl", r#"{"v":[3]}"#)
        .with("logs/a/2.gz", gzip(br#"{"v":[2]}"#))
        .with("logs/a/1.json", "{\n\"v\": [1]\n}")
        .with("logs/c", "{\"v\":[4]}\n{\"v\":0}")
        .with("logs/_SUCCESS", "")
        .with("logs/.DS_Store", [0xff, 0]);
    let run = folder.pipe(&unroll(&["-", "logs"]), r#"{"v":[0]}"#).exited(1, &["logs/c:2", "left out 1 hidden"]);
    assert_eq!(run.stdout, "{\"v\":0}\n{\"v\":1}\n{\"v\":2}\n{\"v\":3}\n{\"v\":4}\n");
}

#[test]
fn a_cut_file_does_not_run_on_into_the_next() {
    let folder = Folder::new().with("a", "{\"v\":").with("b", "[1]}\n{\"v\":[2]}");
    let run = folder.run(&["run", "--keep-arrays", "--on-error", "discard", "a", "b"]).exited(0, &["2 failed"]);
    assert_eq!(run.stdout, "{\"v\":[2]}\n");
}

#[test]
fn output_is_replaced_only_on_success_even_if_it_is_the_input() {
    let folder = Folder::new().with("data", "{\"v\":[1,2]}\n");
    fs::set_permissions(folder.path("data"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("data", folder.path("link")).unwrap();
    folder.run(&unroll(&["-o", "link", "data"])).succeeded();
    assert_eq!(folder.read("data"), "{\"v\":1}\n{\"v\":2}\n");
    assert_eq!(fs::metadata(folder.path("data")).unwrap().permissions().mode() & 0o777, 0o640);

    folder.run(&unroll(&["-o", "data", "data"])).exited(1, &["data:1"]);
    folder.run(&unroll(&["-o", "new", "data"])).exited(1, &["data:1"]);
    assert_eq!(
        (folder.read("data"), folder.names()),
        ("{\"v\":1}\n{\"v\":2}\n".to_owned(), vec!["data".to_owned(), "link".to_owned()])
    );
    folder.run(&unroll(&["-o", "data", "."])).exited(2, &["in an input folder"]);
    folder.shell("unspool run -e 'fields keep=v' data >>data").exited(2, &["redirected to an input"]);
}

#[test]
fn output_is_compressed_by_its_extension() {
    for (name, magic) in [("out.jsonl.gz", &[0x1f, 0x8b][..]), ("out.zst", &[0x28, 0xb5, 0x2f, 0xfd])] {
        let folder = Folder::new();
        folder.pipe(&unroll(&["-o", name]), r#"{"v":[[1]]}"#).succeeded();
        assert!(fs::read(folder.path(name)).unwrap().starts_with(magic));
        assert_eq!(folder.run(&unroll(&[name])).succeeded().stdout, "{\"v\":1}\n");
    }
}

#[test]
fn pipes_and_devices_are_written_in_place() {
    let script =
        "mkfifo pipe; cat pipe & echo '{\"v\":[1]}' | unspool run -e 'unroll field=v' -o pipe; wait; test -p pipe
        echo first >log; echo '{\"v\":[2]}' | unspool run -e 'unroll field=v' -o /dev/stdout >>log; cat log";
    assert_eq!(Folder::new().shell(script).succeeded().stdout, "{\"v\":1}\nfirst\n{\"v\":2}\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported_and_leaves_nothing_behind() {
    let folder = Folder::new().with("in", format!("{{\"v\":{:?}}}", [0; 9000]));
    folder.run(&unroll(&["in", "-o", "/dev/full"])).exited(1, &["cannot write the output", "No space left"]);
    folder
        .pipe(&unroll(&["--dead-letter", "/dev/full"]), "bad")
        .exited(1, &["cannot write dead letters", "No space left"]);
    folder.shell("ulimit -f 8; unspool run -e 'unroll field=v' in -o out").exited(1, &["cannot write the output"]);
    assert_eq!(folder.names(), ["in"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_gives_a_message_and_leaves_the_output_as_it_was() {
    for (signal, name, status, first_input) in
        [(Signal::INT, "SIGINT", 130, "{\"v\":[1]}\n"), (Signal::TERM, "SIGTERM", 143, "")]
    {
        let folder = Folder::new().with("out", "old");
        let mut run = folder.start(&unroll(&["-o", "out"]));
        run.send(first_input);
        run.wait_for_open_file_in(&folder);
        run.signal(signal);
        run.ended().exited(status, &[&format!("interrupted by {name}")]);
        assert_eq!((folder.names(), folder.read("out")), (vec!["out".to_owned()], "old".to_owned()));
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let run =
        Folder::new().shell("(yes '{\"v\":[1]}' || true) | unspool run -e 'unroll field=v' | head -1").succeeded();
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("{\"v\":1}\n", ""));
}

#[test]
fn live_input_comes_out_without_waiting_for_more() {
    let folder = Folder::new();
    let mut run = folder.start(&unroll(&[]));
    for (text, record) in [
        ("{\"v\":[1]}\n", 1),
        ("{\"v\":[2]}", 2),
        ("\n{\"v\":\n [3]}\n{\"v\"", 3),
        (":[4]}\n[{\"v\":[5]},", 4),
        ("", 5),
    ] {
        run.send(text);
        assert_eq!(run.next_record(), format!("{{\"v\":{record}}}"));
    }
    // A stop does not wait for the input to end, either.
    run.send("{\"v\":6},");
    run.ended().exited(1, &["stdin:6"]);
}

#[test]
fn a_bad_line_of_live_input_is_set_aside_without_waiting_for_more() {
    let folder = Folder::new();
    let mut run = folder.start(&unroll(&["--dead-letter", "dead"]));
    for (count, line) in [(1, "bad line\n"), (2, "another\n")] {
        run.send(line);
        eventually("the letter is written", || (folder.read("dead").lines().count() == count).then_some(()));
    }
    run.finish().exited(0, &["2 dead letters"]);
    assert_eq!(
        (&folder.json_lines("dead")[1]["line"], &folder.json_lines("dead")[1]["text"]),
        (&json!(2), &json!("another"))
    );
}

#[test]
fn live_gzip_survives_its_pauses() {
    let folder = Folder::new();
    let mut run = folder.start(&unroll(&[]));
    for n in 0..3 {
        for piece in gzip(format!("{{\"v\":[{n}]}}\n").as_bytes()).chunks(7) {
            std::io::Write::write_all(run.stdin.as_mut().unwrap(), piece).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(30));
        }
        assert_eq!(run.next_record(), format!("{{\"v\":{n}}}"));
    }
    run.finish().succeeded();
}

#[test]
fn it_runs_without_a_home_directory() {
    let script = "echo '{\"v\":[1]}' >in; mkdir tmp
        env -u UNSPOOL_CACHE_DIR -u XDG_CACHE_HOME HOME=/dev/null/absent TMPDIR=$PWD/tmp unspool run -e 'split-record key=v' in; ls tmp/*/ | wc -l | tr -d ' '
        env -u UNSPOOL_CACHE_DIR -u XDG_CACHE_HOME HOME=/dev/null TMPDIR=/dev/null unspool run -e 'split-record key=v' in";
    assert_eq!(Folder::new().shell(script).succeeded().stdout, "{\"v\":1}\n1\n{\"v\":1}\n");
}

#[test]
fn gzip_output_is_one_member_and_the_same_on_any_number_of_threads() {
    // Runs of records that give nothing leave some jobs too little for a block.
    let items = |n: usize| if n / 20_000 % 3 == 1 && !n.is_multiple_of(999) { 0 } else { n % 9 };
    let input: String = (0..90_000).map(|n| format!("{{\"n\":{n},\"v\":{:?}}}\n", vec![n; items(n)])).collect();
    let folder = Folder::new().with("in", input);
    let plain = folder.run(&unroll(&["in"])).succeeded().stdout;
    let [one, four] = ["1", "4"].map(|threads| {
        folder.run(&unroll(&["in", "--threads", threads, "-o", "out.gz"])).succeeded();
        fs::read(folder.path("out.gz")).unwrap()
    });
    assert!(one == four);
    assert!(std::io::read_to_string(flate2::read::GzDecoder::new(four.as_slice())).unwrap() == plain);
}

#[test]
fn a_gzip_stream_that_is_stopped_holds_all_that_came_before() {
    let folder = Folder::new().with("in", "{\"v\":[1,2]}\n".repeat(50_000) + "{\"v\":0}\n{\"v\":[3]}\n");
    let script = "mkfifo out.gz; unspool run in -e 'unroll field=v' -o out.gz & gzip -d <out.gz >out; wait; wc -l <out";
    assert_eq!(folder.shell(script).succeeded().stdout, "100000\n");
}
