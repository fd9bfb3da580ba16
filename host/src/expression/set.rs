//! The `set` step: writes the value of an expression to a field.

use std::sync::Arc;

use unspool_sdk::{Buffer, Path, Records, Value};

use super::Formula;
use crate::step::{Interruption, Remark, Results, Step, StepFactory};

/// Output is handed on once there is this much.
const HANDOVER: usize = 256 << 10;

pub fn set_step(field: Path, formula: Formula) -> StepFactory {
    let options = Arc::new((field, formula));
    Box::new(move || {
        Ok(Box::new(Set {
            options: options.clone(),
            value: Buffer::default(),
            data: Buffer::default(),
            ends: Vec::new(),
            origins: Vec::new(),
        }))
    })
}

struct Set {
    options: Arc<(Path, Formula)>,
    value: Buffer,
    data: Buffer,
    ends: Vec<u32>,
    origins: Vec<u32>,
}

impl Set {
    fn apply(&mut self, record: Value, index: u32, results: &mut dyn Results) -> unspool_sdk::Result<()> {
        let (field, formula) = &*self.options;
        self.value.clear();
        let note = formula.write(record, &mut self.value)?;
        self.data.write(record.slot(field)?.with(self.value.value()));
        self.data.push(b'\n');
        self.ends.push(self.data.len() as u32);
        self.origins.push(index);
        if let Some(note) = note {
            results.remark(index, Remark::Note, note);
        }
        Ok(())
    }
}

impl Step for Set {
    fn process(&mut self, batch: Records, results: &mut dyn Results) -> Result<(), Interruption> {
        for (record, index) in batch.iter().zip(0..) {
            if let Err(error) = self.apply(record, index, results) {
                results.remark(index, Remark::Reject, error.message());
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
