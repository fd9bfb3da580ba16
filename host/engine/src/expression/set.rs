//! The `set` step: writes the values of expressions to fields, one after another.

use std::sync::Arc;

use unspool_sdk::{Buffer, Path, Records, Value, json};

use super::budget::Budget;
use super::fields::FieldId;
use super::scope::Scope;
use super::target::Target;
use super::write::write;
use super::{Check, Expression, Unevaluated, Workspace};
use crate::reason::Reason;
use crate::secrets::Secrets;
use crate::step::{Halt, Interruption, Remark, Results, Step, StepFactory};

/// Output is handed on once there is this much.
const HANDOVER: usize = 128 << 10;

type Assignment = (Path, Expression);

pub fn set_step(mut assignments: Vec<Assignment>, secrets: Secrets) -> StepFactory {
    assignments.iter_mut().for_each(|(field, expression)| expression.fields.add_target(field.clone()));
    let assignments: Arc<[Assignment]> = assignments.into();
    Box::new(move || {
        let targets = assignments.iter().map(|(field, _)| Target::new(field)).collect();
        Ok(Box::new(Set { assignments: assignments.clone(), targets, secrets: secrets.clone(), ..Set::default() }))
    })
}

#[derive(Default)]
struct Set {
    assignments: Arc<[Assignment]>,
    targets: Vec<Target>,
    secrets: Secrets,
    workspace: Workspace,
    /// The record before and after an assignment that is not the last.
    drafts: [Buffer; 2],
    data: Buffer,
    ends: Vec<u32>,
    origins: Vec<u32>,
}

impl Set {
    /// Appends the changed record to `data`, and returns any note on it.
    #[inline(always)]
    fn apply(&mut self, record: Value, results: &dyn Results) -> Result<Option<&str>, Unevaluated> {
        let Self { assignments, targets, workspace, drafts: [before, after], data, .. } = self;
        let (mut note, check) = (None, &|| results.check());
        for (at, ((_, expression), target)) in assignments.iter().zip(targets).enumerate() {
            let record = if at == 0 { record } else { before.value() };
            after.clear();
            let out = if at + 1 == assignments.len() { &mut *data } else { &mut *after };
            let absent = assign(record, expression, target, workspace, check, out)?;
            note = note.or(absent.map(|field| expression.fields.null_note(field)));
            std::mem::swap(before, after);
        }
        Ok(note)
    }
}

/// Appends the changed record to `out`. Returns a field for whose absence it wrote null, if there is one.
#[inline(always)]
fn assign(
    record: Value,
    expression: &Expression,
    target: &mut Target,
    workspace: &mut Workspace,
    check: Check,
    out: &mut Buffer,
) -> Result<Option<FieldId>, Unevaluated> {
    let budget = Budget::new(&expression.limits, check);
    let (scope, place) = Scope::new(record, &expression.fields, workspace, &budget);
    let slot = target.open(record, place.expect("`set_step` added the field"));
    let slot = slot.map_err(|error| Unevaluated::Failed(Reason::new(error.message())))?;
    let mut outcome = Ok(None);
    out.write(slot.with(json::from_fn(|out| {
        outcome = expression.root.eval(&scope, None).and_then(|value| write(value, &budget, out));
    })));
    outcome.map_err(|fault| expression.explain(fault))
}

impl Step for Set {
    fn process(&mut self, batch: Records, results: &mut dyn Results) -> Result<(), Interruption> {
        for (record, index) in batch.iter().zip(0..) {
            let start = self.data.len();
            match self.apply(record, results) {
                Ok(note) => {
                    if let Some(note) = note.map(Reason::new) {
                        results.remark(index, Remark::Note, note.hiding(&self.secrets));
                    }
                    self.data.push(b'\n');
                    self.ends.push(self.data.len() as u32);
                    self.origins.push(index);
                }
                Err(Unevaluated::Failed(reason)) => {
                    self.data.truncate(start);
                    results.remark(index, Remark::Reject, reason.hiding(&self.secrets));
                }
                Err(Unevaluated::Halt) => return Err(Halt.into()),
            }
            if self.data.len() >= HANDOVER || index as usize + 1 == batch.len() {
                results.emit(Records { data: self.data.bytes(), ends: &self.ends }, &self.origins, index + 1)?;
                self.data.clear();
                self.ends.clear();
                self.origins.clear();
            }
        }
        Ok(())
    }
}
