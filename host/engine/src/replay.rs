//! What a dead letter says of the pipeline that wrote it, and how a replay finds its step by that.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::json;
use unspool_sdk::Buffer;

use crate::batch::Address;

/// The steps of one type that have default ids, which count them in order: each id, and a hash of its settings.
pub type Numbering = BTreeMap<String, String>;

/// Where a replayed record enters, by step id. Disabled steps are here too.
#[derive(Default)]
pub struct ReplayTargets {
    pub addresses: HashMap<Arc<str>, Address>,
    /// By type.
    pub numberings: HashMap<String, Numbering>,
    /// By default id: a hash of all that comes before that step.
    pub upstreams: HashMap<String, String>,
}

impl ReplayTargets {
    /// The address for a letter of step `id`, unless that id may now mean another step than it did in `earlier`.
    /// Whatever the step, it is the right place if it comes `after` the same steps.
    pub fn find(&self, id: &str, earlier: Option<&Numbering>, after: Option<&str>) -> Result<Address, String> {
        let remedy = "give that `id` to the step that should take it";
        let address = self.addresses.get(id).ok_or_else(|| format!("the pipeline has no step `{id}`; {remedy}"))?;
        let earlier = earlier.filter(|_| after != self.upstreams.get(id).map(String::as_str));
        match earlier.zip(self.numberings.values().find(|numbering| numbering.contains_key(id))) {
            Some((earlier, now)) if !is_same_step(id, earlier, now) => Err(format!(
                "steps of its type were added, removed, moved or changed since this letter was written, so `{id}` may now be another step, and one could be applied twice or not at all; {remedy}"
            )),
            _ => Ok(*address),
        }
    }
}

/// Whether the step with this id is unchanged, or is the only one of its type that changed.
fn is_same_step(id: &str, earlier: &Numbering, now: &Numbering) -> bool {
    let own = earlier.get(id);
    let is_twin = |&(_, hash): &(&String, &String)| Some(hash) == own;
    let is_other = |&(other, _): &(&String, &String)| other != id;
    earlier.iter().filter(is_twin).eq(now.iter().filter(is_twin))
        || earlier.iter().filter(is_other).eq(now.iter().filter(is_other))
}

/// The keys that every letter of one pipeline has, beyond the failure.
pub struct LetterMetadata {
    digest: String,
    /// The numbering of each step that has a default id, as JSON, and the hash of what is before it.
    numberings: HashMap<String, (Arc<str>, String)>,
}

impl LetterMetadata {
    pub fn new(digest: &str, entries: &ReplayTargets) -> Self {
        let numberings = entries.numberings.values().flat_map(|numbering| {
            let text: Arc<str> = json!(numbering).to_string().into();
            numbering.keys().map(move |id| (id.clone(), (text.clone(), entries.upstreams[id].clone())))
        });
        Self { digest: digest.to_owned(), numberings: numberings.collect() }
    }

    /// Appends them to a letter of `step`, each after a comma.
    pub fn write(&self, step: &str, out: &mut Buffer) {
        let time = humantime::format_rfc3339_millis(SystemTime::now());
        out.extend(format!(r#","time":"{time}","pipeline":"{}""#, self.digest).as_bytes());
        if let Some((numbering, upstream)) = self.numberings.get(step) {
            out.extend(format!(r#","ids":{numbering},"after":"{upstream}""#).as_bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter of the two strings is a step's settings, and its position the step's id.
    fn is_same(id: usize, earlier: &str, now: &str) -> bool {
        let numbering = |steps: &str| steps.char_indices().map(|(id, step)| (id.to_string(), step.into())).collect();
        is_same_step(&id.to_string(), &numbering(earlier), &numbering(now))
    }

    #[test]
    fn a_step_may_be_mended_and_others_may_follow_it() {
        for now in ["ab", "aB", "Ab", "abc"] {
            assert!(is_same(1, "ab", now), "{now}");
        }
        assert!(is_same(1, "aa", "aB"));
    }

    #[test]
    fn a_shift_is_noticed_even_if_every_step_was_edited() {
        for (earlier, now) in [
            ("ab", "Bc"),
            ("aab", "baa"),
            ("ab", "nab"),
            ("ab", "nAB"),
            ("ab", "ba"),
            ("abc", "bc"),
            ("abc", "nab"),
            ("aa", "aaa"),
        ] {
            assert!(!is_same(1, earlier, now), "{earlier} {now}");
        }
    }
}
