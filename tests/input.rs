//! Compressed input as tools write it, long input, and arrays on a pipe that pauses.

use std::io::Write;
use std::thread::sleep;
use std::time::Duration;

use crate::support::{Folder, eventually, gzip};

/// Several times what the reader takes for a pause.
const PAUSE: Duration = Duration::from_millis(100);

const COPY: [&str; 3] = ["run", "-m", "copy.yaml"];

fn folder() -> Folder {
    Folder::new().with("copy.yaml", "steps: []")
}

#[test]
fn zeros_may_pad_any_gzip_member() {
    // More zeros than one buffer holds.
    let input = [gzip(b"1\n"), vec![0; 300_000], gzip(b"2\n"), gzip(b"3\n"), vec![0]].concat();
    assert_eq!(folder().pipe(&COPY, input).succeeded().stdout, "1\n2\n3\n");
}

#[test]
fn other_bytes_behind_a_gzip_member_stop_the_run() {
    for zeros in [0, 512] {
        let input = [gzip(b"100\n"), vec![0; zeros], b"{\"not\":\"gzip\"}\n".to_vec()].concat();
        assert_eq!(folder().pipe(&COPY, input).exited(1, &["gzip stream is damaged"]).stdout, "100\n");
    }
}

#[test]
fn a_newline_may_follow_gzip() {
    let input = [gzip(b"1\n"), b"\r\n".to_vec(), gzip(b"2\n"), b"\n".to_vec()].concat();
    assert_eq!(Folder::new().pipe(&["run", "-e", "drop condition=false"], input).succeeded().stdout, "1\n2\n");
}

#[test]
fn live_gzip_may_pause_in_its_padding() {
    let folder = folder();
    let mut run = folder.start(&COPY);
    for record in ["10", "20", "30"] {
        for piece in [gzip(format!("{record}\n").as_bytes()), vec![0; 9], vec![0; 9]] {
            run.stdin.as_mut().unwrap().write_all(&piece).unwrap();
            sleep(PAUSE);
        }
        assert_eq!(run.next_record(), record);
    }
    run.finish().succeeded();
}

#[test]
fn zstd_may_ask_for_any_window() {
    for window_log in 28..=31 {
        // Written by hand, as an encoder would allocate the window: the magic number, no flags, the
        // window, and a last block of eight stored bytes.
        let header = [0x28, 0xb5, 0x2f, 0xfd, 0, (window_log - 10) << 3, 8 << 3 | 1, 0, 0];
        let input = [&header[..], b"{\"a\":1}\n"].concat();
        assert_eq!(folder().pipe(&COPY, input).succeeded().stdout, "{\"a\":1}\n");
    }
}

#[test]
fn zstd_may_start_with_any_skippable_frame() {
    let frame = zstd::encode_all(&b"{\"a\":1}\n"[..], 0).unwrap();
    for magic in 0x184d_2a50..=0x184d_2a5f_u32 {
        let input = [&magic.to_le_bytes()[..], &4_u32.to_le_bytes(), b"note", &frame].concat();
        assert_eq!(folder().pipe(&COPY, input).succeeded().stdout, "{\"a\":1}\n");
    }
}

#[test]
fn damage_in_a_long_array_stops_the_run_whatever_the_policy() {
    let items = format!("\"{}\",\n", "x".repeat(1000)).repeat(2000);
    for (end, cause) in [("NaN]", "NaN"), ("]", "trailing comma"), ("3", "cut short")] {
        let run =
            folder().with("in", format!("[{items}{end}")).run(&[&COPY[..], &["in", "--on-error", "discard"]].concat());
        let run = run.exited(1, &["in:2001", cause, "a streamed array cannot be resumed"]);
        assert_eq!(run.stdout.lines().count(), 2000);
    }
}

#[test]
fn a_long_damaged_sequence_reads_the_same_on_any_threads() {
    let input: String = (0..30_000).map(|n| format!("\x1e{{\n\"n\":{n}}}\n\x1e[\n{{\"cut\":{n}}}\n")).collect();
    let expected: String = (0..30_000).map(|n| format!("{{\"n\":{n}}}\n")).collect();
    let folder = folder().with("in", input);
    for threads in ["1", "4"] {
        let run = folder.run(&[&COPY[..], &["in", "--on-error", "discard", "--threads", threads]].concat());
        assert!(run.succeeded().stdout == expected, "{threads} threads");
    }
}

#[test]
fn a_pause_in_a_log_line_invents_no_records() {
    let folder = folder();
    let mut run = folder.start(&[&COPY[..], &["--dead-letter", "dead"]].concat());
    run.send("{\"id\":1}\n");
    assert_eq!(run.next_record(), "{\"id\":1}");
    for piece in ["[12,", "345]", " [", "INFO] x\n"] {
        run.send(piece);
        sleep(PAUSE);
    }
    eventually("the letter is written", || folder.read("dead").ends_with('\n').then_some(()));
    assert_eq!(run.finish().succeeded().stdout, "");
    assert_eq!(folder.json_lines("dead")[0]["text"], "[12,345] [INFO] x");
}

#[test]
fn a_pause_in_an_array_gives_the_items_that_have_come() {
    let rows = ["--items", "rows"];
    for (args, start, item, end) in
        [(&[][..], "[\n1,", "1", "2]"), (&[], "[\"a\",", "\"a\"", "2]"), (&rows, "{\"rows\":[1,", "1", "2]}")]
    {
        let folder = folder();
        let mut run = folder.start(&[&COPY, args].concat());
        run.send(start);
        assert_eq!(run.next_record(), item);
        run.send(end);
        assert_eq!(run.finish().succeeded().stdout, "2\n");
    }
}
