//! The option `field`, as a row of arrays that each lie in an item of the one before.

use unspool_sdk::{Error, Keep, Path, Pattern, Result, Selector};

pub struct Array {
    /// From the record, or from an item of the array before.
    pub path: Path,
    /// From the record, once the arrays before it are unrolled in place.
    pub unrolled_path: Path,
    /// From the record as it came, for messages.
    pub pattern: Pattern,
}

/// The outer arrays, outermost first, and the last.
pub fn arrays(field: &Pattern) -> Result<(Vec<Array>, Array)> {
    if let Some(path) = field.to_path() {
        return Ok((Vec::new(), Array { unrolled_path: path.clone(), path, pattern: field.clone() }));
    }
    if field.selectors().contains(&Selector::EveryMember) {
        let cause = "`*` would lose the keys, so the only wildcard here is `[*]`; `pivoter` unrolls an object";
        return Err(Error::option("field", cause));
    }
    let selectors = field.selectors().strip_suffix(&[Selector::EveryItem]).unwrap_or(field.selectors());
    let segments = |selectors: &[Selector]| selectors.iter().filter_map(Selector::segment).cloned().collect();
    let ending_at = |end: usize| {
        let start = selectors[..end].iter().rposition(|selector| *selector == Selector::EveryItem).unwrap_or(0);
        Array {
            path: segments(&selectors[start..end]),
            unrolled_path: segments(&selectors[..end]),
            pattern: selectors[..end].iter().cloned().collect(),
        }
    };
    let wildcards = (0..selectors.len()).filter(|&at| selectors[at] == Selector::EveryItem);
    Ok((wildcards.map(ending_at).collect(), ending_at(selectors.len())))
}

/// Lets a kept path repeat the wildcards of `field`: with `a[*].b`, `a[*].c` means `a.c`.
pub fn without_shared_wildcards(keep: Keep, field: &Pattern) -> Keep {
    let Keep::Only(patterns) = keep else { return keep };
    let shorten = |pattern: Pattern| {
        let shared = pattern.selectors().iter().zip(field.selectors()).take_while(|(a, b)| a == b).count();
        let (start, rest) = pattern.selectors().split_at(shared);
        start.iter().filter(|selector| selector.segment().is_some()).chain(rest).cloned().collect()
    };
    Keep::Only(patterns.into_iter().map(shorten).collect())
}
