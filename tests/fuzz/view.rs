//! Any text: the checker agrees with serde_json, and so does all that the view reads and writes.
#![no_main]

use std::sync::LazyLock;

use serde::de::IgnoredAny;
use serde_json::{Value as Tree, json};
use unspool_sdk::scan::{Checker, Verdict, is_space};
use unspool_sdk::{Buffer, Conflict, Fanout, Keep, Kind, Merge, Path, Pattern, Selection, Value};

static PATHS: LazyLock<[Path; 8]> = LazyLock::new(|| {
    [".", "a", "b", "b.a", "/a/0", "a[1].b", r#""é\n""#, "aaaaaaaaaaaaaaaaaa"].map(|path| path.parse().unwrap())
});

static PATTERNS: LazyLock<[Pattern; 4]> =
    LazyLock::new(|| ["a.b", "a[*].b", "*.a", "b.*[*]"].map(|pattern| pattern.parse().unwrap()));

fn walk(value: Value) -> Tree {
    match value.kind() {
        Kind::Array => value.items().map(walk).collect(),
        Kind::Object => value.members().map(|member| (member.name().into_owned(), walk(member.value()))).collect(),
        Kind::String => json!(*value.text().unwrap()),
        _ => value.parse().unwrap_or_default(),
    }
}

fn find<'a>(tree: &'a Tree, path: &Path) -> Option<&'a Tree> {
    path.segments().iter().try_fold(tree, |tree, segment| {
        if tree.is_array() { tree.get(segment.index()?) } else { tree.get(segment.key()?) }
    })
}

fn assert_json(value: Value) {
    assert_eq!(Checker::default().check(value.bytes(), true), Verdict::Valid(value.bytes().len()), "{value:?}");
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [field, into, text @ ..] = data else { return };
    let is_json = str::from_utf8(text).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok());
    let trimmed = &text[text.iter().take_while(|&&byte| is_space(byte)).count()..];
    let is_valid = matches!(Checker::default().check(trimmed, true), Verdict::Valid(len) if trimmed[len..].iter().all(|&byte| is_space(byte)));
    assert_eq!(is_valid, is_json);
    let (mut buffer, mut edited) = (Buffer::default(), Buffer::default());
    let Some(Ok(record)) = str::from_utf8(text).ok().map(|text| Value::from_text(text, &mut buffer)) else { return };

    let tree = walk(record);
    // serde_json's tree holds no half surrogates, huge exponents or deep nesting.
    assert!(serde_json::from_slice::<Tree>(text).ok().is_none_or(|parsed| parsed == tree));
    let [field, into] = [field, into].map(|choice| &PATHS[usize::from(*choice) % PATHS.len()]);
    assert_eq!(record.get(field).map(walk).as_ref(), find(&tree, field));
    assert_json(edited.load(Selection::only(std::slice::from_ref(field)).without(into).of(record)));
    let pattern = PATTERNS[usize::from(data[0] ^ data[1]) % PATTERNS.len()].clone().generous();
    assert_json(edited.load(Selection::only_matches([&pattern]).of(record)));
    let rest = edited.load(Selection::all().without_matches(&pattern).of(record));
    assert_json(rest);
    assert!(Buffer::of(Selection::only_matches([&pattern]).of(rest)).value().is_empty(), "a match is left in {rest:?}");
    for keep in [Keep::Every(true), Keep::Every(false), Keep::Only(vec![PATHS[2].clone().into()])] {
        let mut fanout = Fanout::instead_of(field, into, &keep);
        let found = fanout.find_array(record);
        assert_eq!(found.value.map(walk).as_ref(), find(&tree, field));
        let Ok((slot, items)) = fanout.items(&found) else { continue };
        let items: Vec<_> = items.inspect(|&item| assert_json(edited.load(slot.with(item)))).map(walk).collect();
        assert_eq!(items, find(&tree, field).and_then(Tree::as_array).cloned().unwrap_or_default());
    }
    if let Some(Ok(merged)) =
        record.get(field).map(|item| Merge::new(Conflict::Item, "", "").onto(record).with(item).map(Buffer::of))
    {
        assert_json(merged.value());
    }
});
