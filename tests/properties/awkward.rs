//! JSON text as awkward as it may validly be: odd escapes, long strings, duplicate keys.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// Few enough that paths hit and keys repeat. Each row is one key in several spellings.
const KEYS: &[&[&str]] = &[
    &[r#""a""#, r#""a""#, r#""\u0061""#],
    &[r#""b""#],
    &[r#""c""#],
    &[r#""0""#],
    &[r#""a.b""#],
    &[r#""x.é""#, r#""x.\u00E9""#],
    &[r#""q\"/""#, r#""q\u0022\/""#],
    &[r#""a-key-that-is-longer-than-a-word""#, r#""a-key-that-is-longer-than-a-wor\u0064""#],
];

/// Paths to those keys, in every syntax.
pub const PATHS: &[&str] = &[
    "a",
    "a",
    "a",
    "b",
    "b",
    "c",
    "a.b",
    "a.a",
    "b.c.a",
    "/a/0",
    "/b",
    "a[0]",
    "a[1].b",
    r#""x.é""#,
    r#"/q"~1"#,
    "a-key-that-is-longer-than-a-word",
];

pub fn string() -> impl Strategy<Value = String> {
    let pieces = [
        "a",
        "b",
        "/",
        "/",
        ",",
        ";",
        " ",
        "é",
        "東",
        "😀",
        "{",
        "]",
        ":",
        r#"\""#,
        r"\\",
        r"\/",
        r"\n",
        r"\u002c",
        r"\ud83d\ude00",
    ];
    let piece = prop_oneof![12 => select(pieces.to_vec()).prop_map(str::to_owned), 1 => (0..130_usize).prop_map(|len| "x".repeat(len)), 1 => (0..70_usize).prop_map(|len| r"\\".repeat(len))];
    vec(piece, 0..7).prop_map(|pieces| format!("\"{}\"", pieces.concat()))
}

/// Tokens, so that a test can put what it likes between them.
pub fn tokens() -> impl Strategy<Value = Vec<String>> + Clone {
    let scalars = ["null", "true", "false", "0", "7", "-12", "1.10", "2e3", "-0.5E-2", "18446744073709551615"];
    let leaf = prop_oneof![select(scalars.to_vec()).prop_map(str::to_owned), string()].prop_map(|token| vec![token]);
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![vec(inner.clone(), 0..4).prop_map(|items| enclosed("[", items, "]")), object_of(inner)]
    })
}

pub fn object() -> impl Strategy<Value = Vec<String>> {
    object_of(tokens())
}

/// An object in which keys repeat at every depth, most of them on the way to an array or a string.
pub fn repetitive() -> impl Strategy<Value = Vec<String>> {
    let object = |value: BoxedStrategy<Vec<String>>| {
        let member = (select(&KEYS[..2]).prop_flat_map(select), value);
        let member = member.prop_map(|(key, value)| [vec![key.to_owned(), ":".to_owned()], value].concat());
        vec(member, 2..5).prop_map(|members| enclosed("{", members, "}"))
    };
    let leaf =
        select(&["[1,2]", "[3]", "[]", r#""x/y,z""#, r#""w""#, "null"][..]).prop_map(|text| vec![text.to_owned()]);
    let inner = prop_oneof![leaf.clone(), object(leaf.clone().boxed())].boxed();
    let listed = vec(inner.clone(), 1..3).prop_map(|items| enclosed("[", items, "]"));
    object(prop_oneof![1 => leaf, 1 => listed, 4 => object(inner)].boxed())
}

fn object_of(value: impl Strategy<Value = Vec<String>>) -> impl Strategy<Value = Vec<String>> {
    let key = prop_oneof![2 => select(&KEYS[..3]), 1 => select(KEYS)].prop_flat_map(select);
    let member = (key, value).prop_map(|(key, value)| [vec![key.to_owned(), ":".to_owned()], value].concat());
    vec(member, 0..6).prop_map(|members| enclosed("{", members, "}"))
}

fn enclosed(open: &str, parts: Vec<Vec<String>>, close: &str) -> Vec<String> {
    [vec![open.to_owned()], parts.join(&",".to_owned()), vec![close.to_owned()]].concat()
}

/// The tokens with one of `spaces` between each two, and without.
pub fn spaced(
    tokens: impl Strategy<Value = Vec<String>>,
    spaces: &'static [&'static str],
) -> impl Strategy<Value = (String, String)> {
    (tokens, vec(select(spaces), 1..9)).prop_map(|(tokens, gaps)| {
        let text: String =
            tokens.iter().zip(gaps.iter().cycle()).flat_map(|(token, gap)| [*gap, token.as_str()]).skip(1).collect();
        (text, tokens.concat())
    })
}

pub const ANY_SPACE: &[&str] =
    &["", "", "", " ", "\t", "\n", "\r\n  ", "                                                                  "];

/// `text` with a few bytes changed, added or cut off.
pub fn damaged(text: impl Strategy<Value = Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let byte = select(b"{}[],:\"\\\n \t0-.eux'\x00\x1f\x80\xc3\xff".to_vec());
    (text, vec((any::<prop::sample::Index>(), 0..7, byte), 0..4)).prop_map(|(mut text, edits)| {
        for (index, kind, byte) in edits {
            let at = index.index(text.len() + 1);
            match kind {
                0 => text.truncate(at),
                1 | 2 if at < text.len() => text[at] = byte,
                3 | 4 if at < text.len() => drop(text.remove(at)),
                _ => text.insert(at, byte),
            }
        }
        text
    })
}
