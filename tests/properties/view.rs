//! The checker and the record view, against serde_json.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde::de::IgnoredAny;
use serde_json::{Value as Tree, json};
use unspool_sdk::scan::{Checker, MAX_DEPTH, Verdict};
use unspool_sdk::{Buffer, Fanout, Keep, KeyIndex, Path, Pattern, Selection, Value};

use super::awkward::{self, ANY_SPACE, PATHS};
use super::{check, model};

fn tree(value: Value) -> Tree {
    value.parse().unwrap()
}

/// Puts the value at every offset from a vector's boundary.
fn shifted() -> impl Strategy<Value = Vec<u8>> {
    let value = awkward::spaced(awkward::tokens(), ANY_SPACE);
    (value, 0..80_usize).prop_map(|((text, _), pad)| {
        if pad >= 64 { text } else { format!("[\"{}\",{text}]", "-".repeat(pad)) }.into_bytes()
    })
}

#[test]
fn the_checker_accepts_what_serde_does() {
    check(20_000, awkward::damaged(shifted()), |text| {
        let text = text.trim_ascii();
        let is_json = str::from_utf8(text).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok());
        prop_assert_eq!(
            Checker::default().check(text, true) == Verdict::Valid(text.len()),
            is_json,
            "{}",
            text.escape_ascii()
        );
        Ok(())
    });
}

#[test]
fn a_verdict_does_not_depend_on_how_the_text_arrives() {
    check(5000, (awkward::damaged(shifted()), 1..90_usize, any::<bool>()), |(text, stride, forgets)| {
        let (mut checker, mut forgotten, mut verdict) = (Checker::default(), 0, Verdict::Unfinished);
        for end in (0..text.len()).step_by(stride).chain([text.len()]) {
            verdict = checker.check(&text[forgotten..end], end == text.len());
            if verdict != Verdict::Unfinished {
                break;
            }
            forgotten += if forgets { checker.forget() } else { 0 };
        }
        let verdict = match verdict {
            Verdict::Valid(len) => Verdict::Valid(forgotten + len),
            Verdict::Invalid(at) => Verdict::Invalid(forgotten + at),
            other => other,
        };
        prop_assert_eq!(verdict, Checker::default().check(&text, true), "{}", text.escape_ascii());
        Ok(())
    });
}

#[test]
fn nesting_has_its_limit() {
    let nested = |depth: usize| Checker::default().check(("[".repeat(depth) + &"]".repeat(depth)).as_bytes(), true);
    assert_eq!(nested(MAX_DEPTH), Verdict::Valid(2 * MAX_DEPTH));
    assert_eq!(nested(MAX_DEPTH + 1), Verdict::TooDeep(MAX_DEPTH));
}

#[test]
fn compacting_keeps_every_token() {
    check(5000, awkward::spaced(awkward::tokens(), ANY_SPACE), |(text, compact)| {
        let mut buffer = Buffer::default();
        prop_assert_eq!(Value::from_text(&text, &mut buffer).unwrap().json(), compact);
        Ok(())
    });
}

#[test]
fn a_sweep_copies_what_checking_each_object_would() {
    let gaps = select(&["\n", "\n", "\n", "\r\n", "\n\n ", " "][..]);
    let objects = vec((awkward::spaced(awkward::object(), &["", "", "", "", " ", "\n"]), gaps), 1..8);
    let text = objects.prop_map(|objects| objects.into_iter().map(|((text, _), gap)| text + gap).collect::<String>());
    check(10_000, awkward::damaged(text.prop_map(String::into_bytes)), |text| {
        let text = format!("{}{{{}", String::from_utf8_lossy(&text), " ".repeat(150));
        let (mut swept, mut noted) = (Buffer::default(), Vec::new());
        let passed = Checker::default().copy_objects(&text, &mut swept, |end, lines| noted.push((end, lines)));

        let (mut copied, mut expected, mut at) = (Buffer::default(), Vec::new(), 0);
        let lines_before = |at: usize| text[..at].matches('\n').count() as u64;
        loop {
            let (mut checker, rest) = (Checker::default(), &text[at..]);
            let Verdict::Valid(len) = checker.check(rest.as_bytes(), true) else { break };
            let next = rest[len..].trim_start_matches([' ', '\t', '\r', '\n']);
            if !rest.starts_with('{') || !next.starts_with('{') || rest[len..].starts_with('{') {
                break;
            }
            checker.copy_compact(rest.as_bytes(), len, &mut copied);
            copied.push(b'\n');
            expected.push((copied.len(), lines_before(at)));
            at = text.len() - next.len();
        }
        prop_assert_eq!((swept.bytes(), noted), (copied.bytes(), expected), "{}", text);
        prop_assert_eq!((passed.bytes, passed.lines), (at, lines_before(at)), "{}", text);
        Ok(())
    });
}

#[test]
fn an_array_is_not_mistaken_for_text_that_looks_like_its_key() {
    let records = [
        ("v", r#"{"in":{"v":[0]},"v":[1]}"#, Some("[1]")),
        ("v", r#"{"in":[{"v":[0]}]}"#, None),
        ("v", r#"{"v":[0],"\u0076":[1]}"#, Some("[1]")),
        ("v", r#"{"\",\"v":[0]}"#, None),
        ("v.w", r#"{"in":{"v":{"w":[0]}},"v":{"w":[1]}}"#, Some("[1]")),
        (r#"",""#, r#"{"a":"b,",":[0]}":1}"#, None),
    ];
    for (path, text, expected) in records {
        let (path, mut buffer) = (path.parse().unwrap(), Buffer::default());
        let record = Value::from_text(text, &mut buffer).unwrap();
        let found = Fanout::beside(&path, &path, &Keep::Every(true)).find_array(record);
        assert_eq!(found.value.map(Value::json), expected, "{text}");
    }
}

fn walk(value: Value) -> Tree {
    match value.bytes()[0] {
        b'[' => value.items().map(walk).collect(),
        b'{' => {
            let members: serde_json::Map<_, _> =
                value.members().map(|member| (member.name().into_owned(), walk(member.value()))).collect();
            let entries: Vec<_> = KeyIndex::default().elements(value).collect();
            assert_eq!(entries.len(), members.len());
            assert!(entries.iter().all(|&(key, value)| members[&*key.unwrap().text().unwrap()] == tree(value)));
            members.into()
        }
        b'"' => json!(*value.text().unwrap()),
        _ => tree(value),
    }
}

#[test]
fn walking_gives_the_same_tree() {
    check(5000, shifted(), |text| {
        let mut buffer = Buffer::default();
        let value = Value::from_text(str::from_utf8(&text).unwrap(), &mut buffer).unwrap();
        prop_assert_eq!(walk(value), serde_json::from_slice::<Tree>(&text).unwrap());
        Ok(())
    });
}

#[test]
fn slices_of_a_string_say_what_its_text_does() {
    check(3000, awkward::string(), |string| {
        let (mut buffer, mut slice) = (Buffer::default(), Buffer::default());
        let text = Value::from_text(&string, &mut buffer).unwrap().text().unwrap();
        for (at, _) in text.char_indices() {
            prop_assert_eq!(tree(slice.load(text.slice(0..at))), json!(text[..at]));
            prop_assert_eq!(tree(slice.load(text.substring(&text[at..]))), json!(text[at..]));
        }
        Ok(())
    });
}

#[test]
fn strings_are_written_as_serde_writes_them() {
    check(3000, vec(prop_oneof![prop::char::range('\0', '\u{80}'), any::<char>(), Just('x')], 0..150), |characters| {
        let text = String::from_iter(characters);
        let written = Buffer::of(&text);
        prop_assert_eq!(written.value().json(), json!(text).to_string());
        prop_assert_eq!(written.value().text().unwrap().into_str(), text);
        Ok(())
    });
}

#[test]
fn paths_read_write_and_select_as_on_a_tree() {
    check(10_000, (awkward::object(), vec(select(PATHS), 1..4)), |(tokens, written)| {
        let (text, mut buffer, mut edited) = (tokens.concat(), Buffer::default(), Buffer::default());
        let (record, model) = (Value::from_text(&text, &mut buffer).unwrap(), serde_json::from_str(&text).unwrap());
        let paths: Vec<Path> = written.iter().map(|path| path.parse().unwrap()).collect();
        let segments: Vec<_> = paths.iter().map(|path| path.segments().to_vec()).collect();
        let exact: Vec<_> = segments.iter().map(|path| model::exactly(path)).collect();

        prop_assert_eq!(record.get(&paths[0]).map(tree), model::get(&model, &segments[0]).cloned());
        let set = record.slot(&paths[0]).map(|slot| tree(edited.load(slot.with("new"))));
        prop_assert_eq!(set.ok(), model::set(&model, &segments[0], &json!("new")).ok());
        if let Some(found) = record.get(&paths[0]) {
            prop_assert_eq!(edited.load(record.around(found).with(found)).json(), &text);
        }
        prop_assert_eq!(
            tree(edited.load(Selection::only(&paths).of(record))),
            model::selected(&model, &exact, &[], false)
        );
        let mut removal = paths.iter().fold(Selection::all(), Selection::without);
        prop_assert_eq!(tree(edited.load(removal.of(record))), model::selected(&model, &[Vec::new()], &exact, false));
        Ok(())
    });
}

#[test]
fn patterns_select_as_on_a_tree() {
    let part = select(&[".a", ".a", ".b", ".b", ".*", "[*]", "[0]", r#"."a.b""#][..]);
    let written = vec(vec(part, 1..4).prop_map(|parts| parts.concat()), 1..4);
    let record = prop_oneof![awkward::object(), awkward::repetitive()];
    check(20_000, (record, written, any::<bool>()), |(tokens, written, is_generous)| {
        let (text, mut buffer) = (tokens.concat(), Buffer::default());
        let (record, model) = (Value::from_text(&text, &mut buffer).unwrap(), model::tree(&text));
        let patterns = written.iter().map(|pattern| pattern.parse::<Pattern>().unwrap());
        let patterns: Vec<_> = patterns.map(|pattern| if is_generous { pattern.generous() } else { pattern }).collect();
        let selectors: Vec<_> = written.iter().map(|pattern| model::pattern(pattern)).collect();
        let of = |mut selection: Selection| model::tree(Buffer::of(selection.of(record)).value().json()).to_string();

        let kept = model::selected(&model, &selectors, &[], is_generous);
        prop_assert_eq!(of(Selection::only_matches(&patterns)), kept.to_string());
        let rest = model::selected(&model, &[Vec::new()], &selectors, is_generous);
        prop_assert_eq!(of(patterns.iter().fold(Selection::all(), Selection::without_matches)), rest.to_string());
        Ok(())
    });
}

#[test]
fn halves_of_surrogate_pairs_are_equal_only_to_themselves() {
    let objects = [r#"{"\ud800":0}"#, r#"{"\ud801":0}"#, r#"{"\ufffd":0}"#, r#"{"a":"\udc00"}"#, r#"{"a":"\udc01"}"#];
    for (left, right) in objects.iter().flat_map(|left| objects.iter().map(move |right| (left, right))) {
        let (mut ours, mut theirs, respelt) = (Buffer::default(), Buffer::default(), right.replace('d', "D"));
        let same = Value::from_text(left, &mut ours).unwrap().same_as(Value::from_text(&respelt, &mut theirs).unwrap());
        assert_eq!(same, left == right, "{left} {right}");
    }
}
