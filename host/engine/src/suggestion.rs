//! Names in any case style, and the one that may have been meant.

/// Whether two names are one: `keepParentFields`, `keep_parent_fields`, `KEEP-PARENT-FIELDS`.
pub fn same_name(a: &str, b: &str) -> bool {
    letters(a).eq(letters(b))
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|character| !matches!(character, '_' | '-')).flat_map(char::to_lowercase)
}

/// The one of `known` that is nearest to `name`, if any is near.
pub fn nearest_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted: String = letters(name).collect();
    let likeness = |candidate: &str| strsim::jaro_winkler(&wanted, &letters(candidate).collect::<String>());
    let near =
        known.into_iter().map(|candidate| (likeness(candidate), candidate)).filter(|&(likeness, _)| likeness > 0.75);
    near.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, nearest)| nearest)
}

/// Help for a name that is none of `known`, if one of those is near.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest_name(name, known).map(|nearest| format!("did you mean `{nearest}`?"))
}

/// The same, or else all of them.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    did_you_mean(name, known.iter().copied()).unwrap_or_else(|| match known.as_slice() {
        [] => "it takes none".to_owned(),
        all => format!("the choices are `{}`", all.join("`, `")),
    })
}
