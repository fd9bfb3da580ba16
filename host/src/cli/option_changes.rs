//! What differs between two builds of a plugin, for whoever wrote its steps.

use super::describe::{needs, signature};
use crate::{Property, StepType};

/// The line of an option starts with `-` for what the old one had, and `+` for what the new one has.
pub fn between(old: &StepType, new: &StepType) -> Vec<String> {
    let (before, after, mut lines) = (old.options(), new.options(), Vec::new());
    let line = |sign, option: &Property| match option.meaning.as_str() {
        "" => format!("{sign} {}", signature(option)),
        meaning => format!("{sign} {}: {meaning}", signature(option)),
    };
    for option in &before {
        let name = &option.names[0];
        match after.iter().find(|other| other.names[0] == *name) {
            None => lines.push(line('-', option)),
            Some(other) if line(' ', option) != line(' ', other) => lines.extend([line('-', option), line('+', other)]),
            Some(_) if old.schema["properties"][name] != new.schema["properties"][name] => {
                lines.push(format!("~ {name}: its schema changed; `plugin show --json` has it"));
            }
            Some(_) => {}
        }
    }
    let is_added = |option: &&Property| before.iter().all(|other| other.names[0] != option.names[0]);
    lines.extend(after.iter().filter(is_added).map(|option| line('+', option)));
    if lines.is_empty() {
        lines.push("the options are the same".to_owned());
    }
    for (sign, one, other) in [("no longer so:", old, new), ("now:", new, old)] {
        let only_here = needs(one).filter(|need| needs(other).all(|known| known != *need));
        lines.extend(only_here.map(|need| format!("{sign} {need}")));
    }
    lines
}
