//! `run --watch`: changes take effect between batches, and bad ones change nothing.

use std::io::Write;
use std::os::unix::fs::symlink;
use std::{fs, thread};

use rustix::process::Signal;
use sha2::{Digest, Sha256};

use crate::support::{Folder, Running, builtin, json_lines};

/// Two steps that must always agree, around a stateful one.
pub fn version(n: usize) -> String {
    format!(
        "- {{type: set, field: before, value: {n}}}\n- {{type: join-records, key: v, max_items: 7}}\n- {{type: split-record, key: v}}\n- {{type: set, field: after, value: {n}}}"
    )
}

/// What a third of the reloads are: empty, cut in the middle of a step, and wrong.
pub fn broken(n: usize) -> String {
    ["".to_owned(), version(n)[..20].to_owned(), version(n).replace("join-records", "join-recs")][n / 3 % 3].clone()
}

fn tag(n: usize) -> String {
    format!("{{type: set, field: tag, value: {n}}}")
}

fn watch(folder: &Folder, args: &[&str]) -> Running {
    let run = folder.start(&[&["run", "--watch"], args].concat());
    run.logged("running");
    run
}

#[track_caller]
fn assert_gives(run: &mut Running, input: &str, output: &str) {
    run.send(&format!("{input}\n"));
    assert_eq!(run.next_record(), output);
}

#[test]
fn a_hundred_reloads_under_load_leave_every_record_out_once_in_order() {
    let folder = Folder::new().with("p.yaml", version(0));
    let mut run = watch(&folder, &["-m", "p.yaml", "--threads", "4"]);
    let (mut stdin, (stop, stopped)) = (run.stdin.take().unwrap(), std::sync::mpsc::channel::<()>());
    let load = thread::spawn(move || {
        let mut sent = 0;
        while stopped.recv_timeout(std::time::Duration::from_millis(2)).is_err() {
            stdin
                .write_all((sent..sent + 20).map(|n| format!("{{\"v\":{n}}}\n")).collect::<String>().as_bytes())
                .unwrap();
            sent += 20;
        }
        sent
    });
    let mut memory = Vec::new();
    for n in 1..=100 {
        folder.replace("p.yaml", if n % 3 == 0 { broken(n) } else { version(n) });
        run.logged(if n % 3 == 0 { "reload failed" } else { "reloaded" });
        memory.extend(cfg!(target_os = "linux").then(|| run.memory("VmRSS")));
    }
    stop.send(()).unwrap();
    let (sent, records) = (load.join().unwrap(), json_lines(&run.ended().succeeded().stdout));
    assert!(records.iter().map(|record| record["v"].as_u64().unwrap()).eq(0..sent));
    assert!(records.iter().all(|record| record["before"] == record["after"]));
    let mut versions: Vec<_> = records.iter().map(|record| record["after"].as_u64().unwrap()).collect();
    versions.dedup();
    assert!(versions.is_sorted() && versions.len() > 30 && versions[1..].iter().all(|n| n % 3 != 0), "{versions:?}");
    assert_flat(&memory);
}

#[track_caller]
pub fn assert_flat(memory: &[u64]) {
    let [early, late] =
        [10..40, 70..100].map(|range| memory.get(range).and_then(|samples| samples.iter().max().copied()).unwrap_or(0));
    assert!(late < early + (8 << 20), "memory grew from {early} to {late}");
}

#[test]
fn a_reload_flushes_a_changed_step_even_while_the_input_is_idle() {
    let folder = Folder::new().with("p.yaml", "{type: join-records, key: v}");
    let mut run = watch(&folder, &["-m", "p.yaml"]);
    assert_gives(&mut run, "{}\n{\"v\":1}\n{\"v\":2}", "{}");
    run.signal(Signal::HUP);
    run.logged("reloaded");
    folder.replace("p.yaml", "{type: join-records, key: w}");
    assert_eq!(run.next_record(), "{\"v\":[1,2]}");
}

#[test]
fn a_changed_plugin_is_taken_up_and_a_cut_one_is_not() {
    let folder = Folder::new().with("mine.wasm", builtin("unroll"));
    let mut run = watch(&folder, &["-e", "mine.wasm field=v"]);
    folder.write("mine.wasm", &builtin("pivoter")[..1000]);
    assert!(run.logged("reload failed").contains("not a valid component"));
    assert_gives(&mut run, r#"{"k":0,"v":[1]}"#, r#"{"v":1}"#);
    folder.write("mine.wasm", builtin("pivoter"));
    assert!(run.logged("reloaded").contains(&hex::encode(Sha256::digest(builtin("pivoter")))));
    assert_gives(&mut run, r#"{"k":0,"v":[1]}"#, r#"{"k":0,"v":1}"#);
}

#[test]
fn a_plugin_dropped_into_a_plugin_directory_can_be_named() {
    let folder = Folder::new().with("p.yaml", "[]").with("plugins/README", "");
    let mut run = watch(&folder, &["-m", "p.yaml", "--plugin-dir", "plugins"]);
    folder.replace("p.yaml", "{type: late, field: v}");
    run.logged("unknown step type `late`");
    folder.replace("plugins/late.wasm", builtin("unroll"));
    run.logged("reloaded");
    assert_gives(&mut run, r#"{"v":[1]}"#, r#"{"v":1}"#);
}

#[test]
fn a_kubernetes_symlink_swap_is_seen() {
    let folder = Folder::new().with("config/..1/p.yaml", tag(1));
    symlink("..1", folder.path("config/..data")).unwrap();
    symlink("..data/p.yaml", folder.path("config/p.yaml")).unwrap();
    let mut run = watch(&folder, &["-m", "config/p.yaml"]);
    for n in 2..5 {
        folder.write(&format!("config/..{n}/p.yaml"), tag(n));
        symlink(format!("..{n}"), folder.path("config/..data_tmp")).unwrap();
        fs::rename(folder.path("config/..data_tmp"), folder.path("config/..data")).unwrap();
        fs::remove_dir_all(folder.path(&format!("config/..{}", n - 1))).unwrap();
        run.logged("reloaded");
        assert_gives(&mut run, "{}", &format!("{{\"tag\":{n}}}"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_valid_first_half_is_not_run_while_its_writer_has_the_file_open() {
    let folder = Folder::new().with("conf/p.yaml", tag(0)).with("next/p.yaml", tag(1));
    let mut run = watch(&folder, &["-m", "conf/p.yaml"]);
    // Not even in a folder that has been replaced.
    fs::remove_dir_all(folder.path("conf")).unwrap();
    fs::rename(folder.path("next"), folder.path("conf")).unwrap();
    run.logged("reloaded");
    let mut file = fs::File::create(folder.path("conf/p.yaml")).unwrap();
    writeln!(file, "- {}", tag(2)).unwrap();
    thread::sleep(std::time::Duration::from_millis(600));
    assert_gives(&mut run, "{}", r#"{"tag":1}"#);
    writeln!(file, "- {}", tag(3)).unwrap();
    drop(file);
    run.logged("reloaded");
    assert_gives(&mut run, "{}", r#"{"tag":3}"#);
}

#[test]
fn how_the_input_is_read_cannot_change_under_way() {
    let folder = Folder::new().with("p.yaml", "[]");
    let mut run = watch(&folder, &["-m", "p.yaml"]);
    folder.replace("p.yaml", "{input: {format: lines}, steps: []}");
    assert!(run.logged("reload failed").contains("`input` cannot change"));
    assert_gives(&mut run, "{}", "{}");
}
