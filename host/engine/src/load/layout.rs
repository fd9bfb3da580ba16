//! Lays steps, which nest, out in a row of stages: an `if`, its `then`, its `else`. A disabled step has no stage.

use super::resolve::Resolved;
use crate::batch::Address;

pub struct Placed<'a> {
    pub step: &'a Resolved,
    /// Its stage or, if it is disabled, where a record would go on to.
    pub entry: Address,
    /// Where a record goes that is done with the step, and with any steps inside it.
    pub exit: Address,
    /// Where `then` and `else` take their records in.
    pub branch_entries: [Address; 2],
    /// How many stages its branches have.
    pub inner_stages: usize,
    /// For each `if` around it, 0 if it is in `then` and 1 in `else`.
    pub branch_path: Vec<usize>,
}

/// Every step, in the order of the manifest.
pub fn place(steps: &[Resolved]) -> Vec<Placed<'_>> {
    let mut placed = Vec::new();
    place_list(steps, 0, Address(stage_count(steps) as u32), &[], &mut placed);
    placed
}

/// The stages of `steps` are numbered from `start`, and what leaves the last goes to `exit`.
fn place_list<'a>(
    steps: &'a [Resolved],
    mut start: usize,
    exit: Address,
    branch_path: &[usize],
    placed: &mut Vec<Placed<'a>>,
) {
    let end = start + stage_count(steps);
    let address = |stage: usize, end: usize, exit: Address| if stage < end { Address(stage as u32) } else { exit };
    for step in steps {
        let next = start + stage_count(std::slice::from_ref(step));
        let (then, step_exit) = (start + 1, address(next, end, exit));
        let otherwise = then + stage_count(&step.branches[0]);
        placed.push(Placed {
            step,
            entry: address(start, end, exit),
            exit: step_exit,
            branch_entries: [address(then, otherwise, step_exit), address(otherwise, next, step_exit)],
            inner_stages: next.saturating_sub(then),
            branch_path: branch_path.to_vec(),
        });
        for (which, start) in [then, otherwise].into_iter().enumerate() {
            place_list(&step.branches[which], start, step_exit, &[branch_path, &[which]].concat(), placed);
        }
        start = next;
    }
}

fn stage_count(steps: &[Resolved]) -> usize {
    let enabled = steps.iter().filter(|step| !step.config.disabled);
    enabled.map(|step| 1 + stage_count(&step.branches[0]) + stage_count(&step.branches[1])).sum()
}

#[cfg(test)]
mod tests {
    use super::super::resolve::Inherited;
    use super::*;
    use crate::OnError;
    use crate::manifest::StepConfig;

    fn step(disabled: bool, branches: [Vec<Resolved>; 2]) -> Resolved {
        let inherited = Inherited { on_error: OnError::Stop, limits: Default::default(), is_in_branch: false };
        let config = StepConfig { disabled, ..StepConfig::default() };
        Resolved {
            config,
            type_name: String::new(),
            kind: None,
            lacks_options: false,
            inherited,
            has_default_id: false,
            branches,
        }
    }

    #[test]
    fn whatever_leaves_a_branch_goes_past_the_other() {
        let (plain, disabled) = (|| step(false, Default::default()), || step(true, Default::default()));
        let inner = step(false, [vec![], vec![plain()]]);
        let steps = [step(false, [vec![inner, disabled()], vec![disabled(), plain()]]), plain()];
        let addresses = |placed: &Placed| {
            [placed.entry, placed.branch_entries[0], placed.branch_entries[1], placed.exit].map(|to| to.0)
        };
        let placed = place(&steps);
        assert_eq!([addresses(&placed[0]), addresses(&placed[1])], [[0, 1, 3, 4], [1, 4, 2, 4]]);
        let others: Vec<_> = placed[2..].iter().map(|placed| (placed.entry.0, placed.exit.0)).collect();
        assert_eq!(others, [(2, 4), (4, 4), (3, 3), (3, 4), (4, 5)]);
    }
}
