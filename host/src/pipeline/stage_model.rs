//! Holds a stage to a model, for every short sequence of what a step can do with a record.

use unspool_sdk::{Buffer, Records, Value};

use super::context::StageContext;
use super::plan::StagePlan;
use super::stage::Stage;
use super::turnstile::Alarm;
use crate::batch::{Address, Batch, BatchBuf, Origin, Tag};
use crate::failure::{Letterhead, OnError};
use crate::log::StepLog;
use crate::step::{Interruption, Remark, Results, Step};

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
                results.remark(index, remark, action);
            }
            if self.is_eager || crashes && count > 0 || index as usize + 1 == batch.len() {
                results.emit(output.view().records, &origins, index + u32::from(!crashes))?;
                output.clear();
                origins.clear();
            }
            if crashes {
                return Err(Interruption::Crash(action.to_owned()));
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

fn run(scripts: &[&str], is_eager: bool) -> Outcome {
    let plan = StagePlan {
        crashes: StepLog::new("step"),
        id: "step".into(),
        kind: "scripted".to_owned(),
        comment: None,
        guards: Vec::new(),
        step: Some(Box::new(move || Ok(Box::new(Scripted { is_eager, is_used: false })))),
        is_stateful: false,
        on_error: OnError::DeadLetter,
        next: Address(1),
        inner_stages: 0,
        reads: Vec::new(),
    };
    let (files, alarm) = (crate::failure::FileNames::default(), Alarm::default());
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
    let letterhead = Letterhead { files: &files, stamp: None };
    let context =
        StageContext { plan: &plan, address: Address(0), letterhead, alarm: &alarm, watches: &[], samples: 0 };
    let mut stage = Stage::new(&plan);
    stage.push(context, input.view(), &mut collect).unwrap();
    (output, [&stage.counts.failed, &stage.counts.skipped, &stage.counts.noted].map(|reasons| reasons.total()))
}

#[test]
fn every_record_is_accounted_for_once_and_in_order() {
    for length in 1..=4 {
        for number in 0..SCRIPTS.len().pow(length) {
            let scripts: Vec<_> =
                (0..length).map(|at| SCRIPTS[number / SCRIPTS.len().pow(at) % SCRIPTS.len()]).collect();
            for is_eager in [false, true] {
                assert_eq!(run(&scripts, is_eager), model(&scripts), "{scripts:?}, eager: {is_eager}");
            }
        }
    }
}
