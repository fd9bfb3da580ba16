use unspool_sdk::Records;

use crate::callback::Answers;
use crate::reason::Reason;
use crate::step::{Halt, Interruption, Remark, Results, Step, StepFactory};

/// Asks its run's callback.
struct CallbackStep {
    id: String,
    name: String,
}

pub fn callback_step(id: String, name: String) -> StepFactory {
    Box::new(move || Ok(Box::new(CallbackStep { id: id.clone(), name: name.clone() })))
}

impl Step for CallbackStep {
    fn process(&mut self, batch: Records, results: &mut dyn Results) -> Result<(), Interruption> {
        let (mut done, mut ends) = (0, Vec::new());
        while done < batch.len() as u32 {
            let start = batch.start(done as usize);
            ends.clear();
            ends.extend(batch.ends[done as usize..].iter().map(|end| end - start as u32));
            let callback = results.callback().ok_or(Interruption::Exhausted(Reason::new("the run has no callback")))?;
            let rest = Records { data: &batch.data[start..], ends: &ends };
            let Answers { output, mut origins, failure, finished } =
                callback.call(&self.id, &self.name, rest).ok_or(Halt)?;
            assert!((1..=rest.len()).contains(&(finished as usize)), "a callback answers for some of its records");
            origins.iter_mut().for_each(|origin| *origin += done);
            done += finished;
            failure.into_iter().for_each(|reason| results.remark(done - 1, Remark::Reject, reason));
            results.emit(output.records(), &origins, done)?;
        }
        Ok(())
    }
}
