//! Finds, among the paths that records had, the one that may have been meant.

use unspool_sdk::{Pattern, Selector};

const OTHERS_SHOWN: usize = 5;

type Known = Vec<Selector>;

/// The one that is spelt nearly alike: in another case, with a slip of a letter or two, with other punctuation, or
/// with an array in the way.
pub fn alike<'a>(wanted: &Pattern, known: &'a [Known]) -> Option<&'a Known> {
    let slips = known.iter().filter_map(|path| Some((slips(wanted.selectors(), path)?, path)));
    slips.min_by_key(|&(slips, _)| slips).map(|(_, path)| path)
}

/// One that ends in the same key, somewhere else.
pub fn elsewhere<'a>(wanted: &Pattern, known: &'a [Known]) -> Option<&'a Known> {
    let last = wanted.selectors().last().filter(|last| last.segment().is_some())?;
    known.iter().find(|path| path.last() == Some(last) && keys(path) != keys(wanted.selectors()))
}

/// A few from the place where `wanted` stops matching.
pub fn neighbours<'a>(wanted: &Pattern, known: &'a [Known]) -> impl Iterator<Item = &'a Known> {
    let wanted = keys(wanted.selectors());
    let likeness = move |path: &Known| {
        let parents = keys(&path[..path.len() - 1]);
        (common(wanted.iter(), parents.iter()) == parents.len()).then_some(parents.len())
    };
    let deepest = known.iter().filter_map(&likeness).max();
    known.iter().filter(move |path| likeness(path) == deepest).take(OTHERS_SHOWN)
}

/// A key, or `None` for any, and whether an array stands before it.
type Key<'a> = (Option<&'a str>, bool);

fn keys(path: &[Selector]) -> Vec<Key<'_>> {
    let (mut keys, mut is_in_array) = (Vec::new(), false);
    for selector in path {
        match selector {
            Selector::EveryMember => keys.push((None, std::mem::take(&mut is_in_array))),
            Selector::One(segment) if segment.index().is_none() => {
                keys.push((segment.key(), std::mem::take(&mut is_in_array)));
            }
            Selector::One(_) | Selector::EveryItem => is_in_array = true,
        }
    }
    keys
}

/// How many keys agree, from the start.
fn common<'a>(wanted: impl Iterator<Item = &'a Key<'a>>, known: impl Iterator<Item = &'a Key<'a>>) -> usize {
    wanted.zip(known).take_while(|((wanted, _), (known, _))| wanted.is_none() || wanted == known).count()
}

/// How many letters differ, if that is few for the length of the keys that do.
fn slips(wanted: &[Selector], known: &[Selector]) -> Option<usize> {
    let (wanted, known) = (keys(wanted), keys(known));
    let start = common(wanted.iter(), known.iter());
    if start == wanted.len() || start == known.len() {
        let has_other_arrays = wanted.iter().zip(&known).any(|(wanted, known)| wanted.1 != known.1);
        return (wanted.len() == known.len() && has_other_arrays).then_some(0);
    }
    let end = common(wanted[start..].iter().rev(), known[start..].iter().rev());
    let [wanted, known] = [wanted, known].map(|keys| {
        let letters = keys[start..keys.len() - end].iter().flat_map(|(key, _)| key.unwrap_or_default().chars());
        letters.filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>()
    });
    let allowed = match wanted.chars().count().max(known.chars().count()) {
        ..3 => 0,
        3..5 => 1,
        _ => 2,
    };
    Some(strsim::osa_distance(&wanted, &known)).filter(|&slips| slips <= allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_alike(wanted: &str, known: &str) -> bool {
        alike(&wanted.parse().unwrap(), &[known.parse::<Pattern>().unwrap().selectors().to_vec()]).is_some()
    }

    #[test]
    fn slips_of_the_hand_are_alike() {
        for (wanted, known) in [
            ("records", "Records"),
            ("itme", "items"),
            ("user.nmae", "user.name"),
            ("userId", "user_id"),
            ("a.b", r#""a.b""#),
            ("$.a", "a"),
            ("lines.sku", "lines[*].sku"),
            ("byId.*.pinn", "byId.x.pin"),
        ] {
            assert!(are_alike(wanted, known), "{wanted} {known}");
        }
    }

    #[test]
    fn other_names_parents_and_short_arrays_are_not() {
        for (wanted, known) in [
            ("v", "a"),
            ("tags", "logs"),
            ("order.a", "order.b"),
            ("user.id", "user"),
            ("a[5]", "a"),
            ("a[5].b", "a[*].b"),
        ] {
            assert!(!are_alike(wanted, known), "{wanted} {known}");
        }
    }
}
