//! Holds a stage to a model, for every short sequence of what a step can do with a record.

use unspool_sdk::{Buffer, Records, Value};

use super::cancellation::Cancellation;
use super::context::StageContext;
use super::plan::StagePlan;
use super::stage::Stage;
use crate::batch::{Address, Batch, BatchBuf, Origin, Tag};
use crate::failure::OnError;
use crate::incident::FailureContext;
use crate::log::StepLog;
use crate::reason::Reason;
use crate::step::{FlushCause, Interruption, Remark, Results, Step, StepFactory};

/// Each record is one of these, as a JSON string: how many records it makes, and then what else it does.
const SCRIPTS: [&str; 10] =
    ["0", "1", "2", "0 skip", "1 note", "0 reject", "0 crash", "1 crash", "2 crash-if-used", "1 bypass"];

/// Emits after each record if it `is_eager`, and otherwise as late as it can.
struct Scripted {
    is_eager: bool,
    is_used: bool,
}

fn parse(script: &str) -> (u64, &str) {
    (script[..1].parse().unwrap(), script[1..].trim())
}

impl Step for Scripted {
    fn process(&mut self, batch: Records, results: &mut dyn Results) -> Result<(), Interruption> {
        let (mut output, mut origins) = (BatchBuf::default(), Vec::new());
        for (record, index) in batch.iter().zip(0..) {
            let (count, action) = parse(record.json().trim_matches('"'));
            let crashes = action == "crash" || action == "crash-if-used" && self.is_used;
            self.is_used = true;
            for piece in 0..if crashes { count.min(1) } else { count } {
                output.push(piece, Tag::new(Origin::default(), Address(0)));
                origins.push(index);
            }
            let remarks = [("skip", Remark::Skip), ("note", Remark::Note), ("reject", Remark::Reject)];
            if let Some(&(_, remark)) = remarks.iter().find(|(name, _)| *name == action) {
                results.remark(index, remark, Reason::new(action));
            }
            if self.is_eager || crashes && count > 0 || index as usize + 1 == batch.len() {
                results.emit(output.view().records, &origins, index + u32::from(!crashes))?;
                output.clear();
                origins.clear();
            }
            if crashes {
                return Err(Interruption::Crash(Reason::new(action)));
            }
        }
        Ok(())
    }
}

/// What leaves the stage, as each record's line and text, and how many records it failed, skipped and noted.
type Outcome = (Vec<(u64, String)>, [u64; 3]);

fn model(scripts: &[&str]) -> Outcome {
    let (mut output, [mut failed, mut skipped, mut noted]) = (Vec::new(), [0; 3]);
    for (script, line) in scripts.iter().zip(1..) {
        let (count, action) = parse(script);
        if action == "bypass" {
            output.push((line, format!("{script:?}")));
            continue;
        }
        output.extend((0..count).map(|piece| (line, piece.to_string())));
        let fails = matches!(action, "reject" | "crash");
        output.extend(fails.then(|| (line, format!("letter after {count}"))));
        failed += u64::from(fails);
        skipped += u64::from(count == 0 && !fails);
        noted += u64::from(action == "note");
    }
    (output, [failed, skipped, noted])
}

fn run(scripts: &[&str], is_stateful: bool, step: StepFactory) -> Outcome {
    let plan = StagePlan {
        crashes: StepLog::new("step", &None, &Default::default()),
        id: "step".into(),
        kind: "scripted".to_owned(),
        comment: None,
        span: None,
        guards: Vec::new(),
        step: Some(step),
        is_stateful,
        fingerprint: [0; 32],
        secrets: Default::default(),
        with_files: None,
        on_error: OnError::DeadLetter,
        next: Address(1),
        exit: Address(1),
        inner_stages: 0,
        reads: Vec::new(),
    };
    let (files, cancellation) = (crate::incident::FileNames::default(), Cancellation::default());
    let (file, mut input, mut output) = (files.number("input"), BatchBuf::default(), Vec::new());
    for (script, line) in scripts.iter().zip(1..) {
        let to = Address(script.ends_with("bypass").into());
        input.push(Buffer::of(*script).value(), Tag::new(Origin { file, line }, to));
    }
    let describe = |(record, tag): (Value, &Tag)| {
        if tag.to != Address::DEAD_LETTER {
            return (tag.origin().line, record.json().to_owned());
        }
        let letter: serde_json::Value = serde_json::from_str(record.json()).unwrap();
        (letter["line"].as_u64().unwrap(), format!("letter after {}", letter["emitted"].as_u64().unwrap_or(0)))
    };
    let mut collect = |batch: Batch| {
        output.extend(batch.records.iter().zip(batch.tags).map(describe));
        Ok(())
    };
    let failures = FailureContext { files: &files, metadata: None };
    let context = StageContext {
        plan: &plan,
        address: Address(0),
        failures,
        cancellation: &cancellation,
        timer: None,
        watches: &[],
        samples: 0,
        tracer: None,
        callback: None,
    };
    let mut stage = Stage::new(&plan);
    stage.push(context, input.view(), &mut collect).unwrap();
    stage.flush(FlushCause::End, context, &mut collect).unwrap();
    (output, [&stage.counts.failed, &stage.counts.skipped, &stage.counts.noted].map(|reasons| reasons.total()))
}

/// Every sequence of one to `longest` of the `scripts`.
fn sequences(scripts: &'static [&'static str], longest: u32) -> impl Iterator<Item = Vec<&'static str>> {
    let count = scripts.len();
    (1..=longest).flat_map(move |length| {
        (0..count.pow(length))
            .map(move |number| (0..length).map(|at| scripts[number / count.pow(at) % count]).collect())
    })
}

#[test]
fn every_record_is_accounted_for_once_and_in_order() {
    for (scripts, is_eager) in sequences(&SCRIPTS, 4).flat_map(|scripts| [(scripts.clone(), false), (scripts, true)]) {
        let step: StepFactory = Box::new(move || Ok(Box::new(Scripted { is_eager, is_used: false })));
        assert_eq!(run(&scripts, false, step), model(&scripts), "{scripts:?}, eager: {is_eager}");
    }
}

/// A stateful step that counts records, and emits the count when a `0 start` begins the next group, or in a flush.
#[derive(Default)]
struct Grouping {
    held: u64,
}

impl Grouping {
    fn emit(&mut self, index: u32, results: &mut dyn Results) -> Result<(), Interruption> {
        let mut output = BatchBuf::default();
        if self.held > 0 {
            output.push(std::mem::take(&mut self.held), Tag::default());
            results.emit(output.view().records, &[index], index)?;
        }
        Ok(())
    }
}

impl Step for Grouping {
    fn process(&mut self, batch: Records, results: &mut dyn Results) -> Result<(), Interruption> {
        for (record, index) in batch.iter().zip(0..) {
            match parse(record.json().trim_matches('"')).1 {
                "reject" => results.remark(index, Remark::Reject, Reason::new("reject")),
                "join" if self.held > 0 => self.held += 1,
                _ => {
                    self.emit(index, results)?;
                    results.remark(index, Remark::Hold, Reason::new(""));
                    self.held = 1;
                }
            }
        }
        Ok(())
    }

    fn flush(&mut self, _: FlushCause, results: &mut dyn Results) -> Result<(), Interruption> {
        self.emit(0, results)
    }
}

/// A group has the line of its first record. A dead letter may overtake it, and nothing else may.
fn grouping_model(scripts: &[&str]) -> Outcome {
    let (mut output, mut failed, mut group) = (Vec::new(), 0, None::<(u64, u64)>);
    let closed = |group: Option<(u64, u64)>| group.map(|(line, count)| (line, count.to_string()));
    for (script, line) in scripts.iter().zip(1..) {
        match (parse(script).1, &mut group) {
            ("reject", _) => {
                output.push((line, "letter after 0".to_owned()));
                failed += 1;
            }
            ("join", Some((_, count))) => *count += 1,
            ("bypass", _) => output.extend(closed(group.take()).into_iter().chain([(line, format!("{script:?}"))])),
            _ => output.extend(closed(group.replace((line, 1)))),
        }
    }
    output.extend(closed(group));
    (output, [failed, 0, 0])
}

#[test]
fn no_record_overtakes_one_that_a_stateful_step_holds() {
    for scripts in sequences(&["0 start", "0 join", "0 reject", "1 bypass"], 6) {
        let step: StepFactory = Box::new(|| Ok(Box::new(Grouping::default())));
        assert_eq!(run(&scripts, true, step), grouping_model(&scripts), "{scripts:?}");
    }
}
