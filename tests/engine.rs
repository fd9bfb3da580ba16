//! What front ends build on: the engine, typed manifests, diagnostics, and runs that are pulled from.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;

use serde_json::{Value as Json, json};
use unspool::manifest::{Manifest, StepConfig};
use unspool::{Code, Engine, Error, Input, Loader, Pipeline, PreviewSettings, Pulled, Worker};

use crate::support::Folder;

fn output(pipeline: &Pipeline, input: &str) -> String {
    let mut output = Vec::new();
    pipeline.run([Input::bytes("in", input.as_bytes())]).write_to(&mut output).into_result().unwrap();
    String::from_utf8(output).unwrap()
}

/// The same line for ever, with a count of the bytes read.
struct Endless(&'static str, Arc<AtomicU64>);

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.1.fetch_add(buffer.len() as u64, Relaxed) as usize % self.0.len();
        buffer.iter_mut().zip(self.0.bytes().cycle().skip(start)).for_each(|(place, byte)| *place = byte);
        Ok(buffer.len())
    }
}

#[test]
fn a_manifest_is_built_and_changed_with_no_text_in_between() {
    let mut manifest = Manifest::parse("p.yaml", "- {type: drop, condition: v == 2, disabled: true}").unwrap();
    let unroll = StepConfig::new("unroll").option("field", "v").option("keepParentFields", json!(["id"]));
    manifest.steps.insert(0, unroll);
    let run = |manifest: &Manifest| {
        output(&Loader::from_manifest(manifest.clone()).load().unwrap(), r#"{"id":1.0,"x":0,"v":[1,2]}"#)
    };
    assert_eq!(run(&manifest), "{\"id\":1.0,\"v\":1}\n{\"id\":1.0,\"v\":2}\n");

    let mut printed = Manifest::parse("p.yaml", Loader::from_manifest(manifest).load().unwrap().to_yaml()).unwrap();
    printed.steps[1].disabled = false;
    assert_eq!(run(&printed), "{\"id\":1.0,\"v\":1}\n");
}

#[test]
fn a_disabled_step_keeps_its_ids_and_leaves_the_digest_alone() {
    let load = |inner: &str| {
        let disabled = format!("{{type: if, disabled: true, condition: a, then: [{{type: drop, {inner}}}]}}");
        Loader::from_text(&format!("[{disabled}, {{type: drop, condition: b}}]"))
            .step("fields keep=a,b disabled=true")
            .load()
            .unwrap()
    };
    let (first, second) = (load("id: drop, condition: c"), load("name: drop, condition: d"));
    assert_eq!(first.steps().map(|(id, ..)| id).collect::<Vec<_>>(), ["drop-2"]);
    assert_eq!(first.digest(), second.digest());
    assert!(first.to_yaml().contains("condition: c") && !first.to_yaml().contains("a,b"));
}

#[test]
fn an_unknown_option_hides_no_bad_expression() {
    let errors = Engine::new().check(&Loader::from_text("{type: set, field: a, value: '((', zzz: 1}"));
    assert_eq!(errors.iter().map(|error| error.code).collect::<Vec<_>>(), [Code::BadExpression, Code::UnknownName]);
}

const BROKEN: &str = "\
limits: {timeout: 10}
steps:
  - type: unrol
    filter: a ===
  - type: unroll
    feild: v
    on_empty: pas
  - type: if
    condition: x
    then:
      - {type: unroll, field: é, id: a}
      - {type: split-value, field: v, regex: '(', id: a}
  - field: v
    into: w
";

#[test]
fn check_reports_every_error_with_its_code_and_span() {
    let folder = Folder::new().with("p.yaml", BROKEN);
    let run = folder.run(&["check", "--json", "-m", "p.yaml", "-e", "set field=a"]).exited(2, &[]);
    assert_eq!(run.stderr, "");
    insta::assert_snapshot!(run.stdout);

    let errors = Engine::new().check(&Loader::from_text(BROKEN));
    let first = (errors[0].code, errors[0].span.as_ref().unwrap().text());
    assert_eq!((errors.len(), first), (9, (Code::BadValue, "10")));
    assert_eq!(folder.run(&["check", "-m", "p.yaml"]).exited(2, &[]).stderr.matches("--> p.yaml:").count(), 9);
    assert_eq!(folder.run(&["check", "--json", "-e", "unroll field=v"]).exited(0, &[]).stdout, "");
}

#[test]
fn stats_and_step_types_come_as_json() {
    let folder = Folder::new();
    let step = r#"set field=n value=v + size("a; b")"#;
    let run = folder.pipe(
        &["run", "--stats=json", "--on-error=discard", "-e", step],
        "{\"v\":1}\n{\"v\":[]}\n{\"v\":[2]}\n{\"v\":x}\n",
    );
    let stats: Json = serde_json::from_str(&run.exited(0, &[]).stderr).unwrap();
    assert_eq!((&stats["written"], &stats["error"]), (&json!(1), &Json::Null));
    assert_eq!(stats["steps"][0]["failed"], json!({ "this is not JSON": 1 }));
    let (reason, count) = stats["steps"][1]["failed"].as_object().unwrap().iter().next().unwrap();
    assert!(reason.starts_with(r#"cannot evaluate `v + size("a; b")`: "#) && count == 2, "{stats}");

    let shown: Json = serde_json::from_str(&folder.run(&["plugin", "show", "unroll", "--json"]).stdout).unwrap();
    assert_eq!((&shown["every_record"], &shown["schema"]["required"]), (&json!(true), &json!(["field"])));
    assert_eq!(folder.run(&["plugin", "list", "--json"]).stdout.lines().next().unwrap(), shown.to_string());
}

#[test]
fn a_preview_has_samples_and_can_be_cancelled() {
    let (engine, loader) = (Engine::new(), Loader::default().step("split-record key=v"));
    let preview = |cancel_on| {
        let input = Input::reader("in", Endless("{\"v\":[1,2]}\n", Arc::default()));
        engine.preview(&loader, vec![input], PreviewSettings { read: 5, samples: 3, cancel_on }).unwrap().outcome
    };
    let report = preview(None).into_result().unwrap();
    assert_eq!(report.written, 10);
    assert_eq!(report.steps[1].samples, [r#"{"v":1}"#, r#"{"v":2}"#, r#"{"v":1}"#]);
    let raised = AtomicBool::new(true);
    assert!(matches!(preview(Some(&raised)).result, Err(Error::Cancelled)));
}

#[test]
fn pulled_batches_are_bounded_and_are_the_whole_output() {
    let pipeline = Loader::default().step("split-record key=v").with_dead_letters().load().unwrap();
    let good = format!("{{\"pad\":\"{}\",\"v\":{:?}}}\n", "x".repeat(100), Vec::from_iter(0..20_000));
    let mut batches =
        pipeline.run([Input::reader("in", io::Cursor::new(format!("{good}bad\n{good}")))]).batches().unwrap();
    let (mut records, mut letters) = (Vec::new(), Vec::new());
    for pulled in &mut batches {
        match pulled {
            Pulled::Records(batch) => {
                assert!(batch.records().data.len() <= 256 << 10);
                records.extend(batch.records().iter().map(|record| record.json().to_owned() + "\n"));
            }
            Pulled::DeadLetters(lines) => letters.extend(lines),
        }
    }
    assert!(records.concat() == output(&pipeline, &good.repeat(2)));
    assert_eq!(serde_json::from_slice::<Json>(&letters).unwrap()["text"], "bad");
    assert_eq!(batches.finish().into_result().unwrap().written, 40_000);
}

#[test]
fn a_pulled_run_waits_for_its_reader_and_ends_when_that_leaves() {
    let (pipeline, read) = (Loader::default().step("split-record key=v").load().unwrap(), Arc::<AtomicU64>::default());
    let run = pipeline.run([Input::reader("in", Endless("{\"v\":[1,2]}\n", read.clone()))]);
    let mut batches = run.threads(2.try_into().unwrap()).batches().unwrap();
    assert!(batches.next().is_some());
    // Other runs on the same engine go on meanwhile.
    assert_eq!(output(&pipeline, &"{\"v\":[1]}\n".repeat(300_000)).len(), 8 * 300_000);
    assert!(read.load(Relaxed) < 4 << 20, "{read:?}");
    assert!(matches!(batches.finish().result, Err(Error::Cancelled)));
    assert_eq!(Arc::strong_count(&read), 1);
}

#[test]
fn a_run_that_gives_nothing_is_cancelled_from_another_thread() {
    let (pipeline, read) = (Loader::default().step("drop condition=true").load().unwrap(), Arc::<AtomicU64>::default());
    let run = pipeline.run([Input::reader("in", Endless("1\n", read.clone()))]);
    let (canceller, mut batches) = (run.canceller(), run.batches().unwrap());
    thread::spawn(move || {
        while read.load(Relaxed) < 1 << 20 {
            thread::yield_now();
        }
        canceller.cancel();
    });
    assert!(batches.next().is_none());
    assert!(matches!(batches.finish().result, Err(Error::Cancelled)));
}

#[test]
fn a_thread_with_a_small_stack_runs_the_longest_pipeline() {
    let work = || {
        let loader = (0..256).fold(Loader::default(), |loader, _| loader.step("split-record key=v"));
        let (mut output, mut worker) = (Vec::new(), Worker::default());
        let run = loader.load().unwrap().run([Input::bytes("in", b"{\"w\":1}")]).on(&mut worker);
        run.write_to(&mut output).into_result().map(|_| output).unwrap()
    };
    assert_eq!(thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap().join().unwrap(), b"{\"w\":1}\n");
}
