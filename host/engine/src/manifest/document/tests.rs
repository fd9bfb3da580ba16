use serde_json::{Value as Json, json};

use super::*;

fn path(text: &str) -> Vec<Key> {
    text.split('/').map(|part| part.parse().map_or_else(|_| Key::Name(part.to_owned()), Key::Index)).collect()
}

fn set(at: &str, value: Json) -> Edit {
    Edit::Set { path: path(at), value: Some(value.into()) }
}

fn unset(at: &str) -> Edit {
    Edit::Set { path: path(at), value: None }
}

fn insert(at: &str, value: Json) -> Edit {
    Edit::Insert { path: path(at), value: value.into() }
}

fn shift(from: &str, to: &str) -> Edit {
    Edit::Move { from: path(from), to: path(to) }
}

fn edited(text: &str, edit: &Edit) -> Result<String, EditError> {
    let mut document = Document::parse(text).unwrap();
    document.apply(edit).map(|()| document.text().to_owned())
}

/// Each case gives the only part of `text` that changes, before and after.
#[track_caller]
fn check<const N: usize>(text: &str, cases: [(Edit, &str, &str); N]) {
    for (edit, before, after) in cases {
        assert!(text.contains(before), "{before}");
        assert_eq!(edited(text, &edit).as_deref(), Ok(&*text.replacen(before, after, 1)), "{edit:?}");
    }
}

const BLOCK: &str = "\
# Orders
limits:   {timeout: 5s}   # slow disks

steps:
  # first
  - type: unroll   # the lines
    field:   'lines'  # was items
    keep:
      - id     # key
      - shop
    # into: x

  - id: check
    type: if
    condition: >
      a > 1
    then:
    - {type: a}

# end
";

#[test]
fn a_value_changes_and_nothing_around_it() {
    check(
        BLOCK,
        [
            (set("steps/0/field", json!("a.b")), "'lines'", "a.b"),
            (set("steps/0/field", json!("lines")), "", ""),
            (set("steps/0/keep", json!(["id", "day", "shop"])), "      - shop", "      - day\n      - shop"),
            (set("steps/0/keep", json!(["ID", "shop"])), "- id  ", "- ID  "),
            (set("steps/0/keep", json!(["id"])), "      - shop\n", ""),
            (set("steps/0/keep", json!(true)), "\n      - id     # key\n      - shop", " true"),
            (set("steps/1/condition", json!("b == \"x\"")), ">\n      a > 1", ">-\n      b == \"x\""),
            (set("steps/1/condition", json!("a ||\n\n  b\n")), ">\n      a > 1", "|\n      a ||\n\n        b"),
            (set("limits", json!({"timeout": "5s", "memory": "1GiB"})), "5s}", "5s, memory: 1GiB}"),
            (set("limits", json!({"memory": "5s"})), "timeout", "memory"),
        ],
    );
}

#[test]
fn entries_come_and_go_and_comments_stay() {
    check(
        BLOCK,
        [
            (set("steps/0/into", json!(".")), "      - shop\n", "      - shop\n    into: .\n"),
            (set("steps/1/disabled", json!(true)), "    then:", "    disabled: true\n    then:"),
            (set("input", json!({"items": "a"})), "steps:", "input: { items: a }\nsteps:"),
            (unset("steps/0/field"), "field:   'lines'  ", ""),
            (unset("steps/1/id"), "id: check\n    ", ""),
            (unset("steps/1/then/0"), "then:\n    - {type: a}\n", "then: []\n"),
            (unset("limits/timeout"), "timeout: 5s", ""),
        ],
    );
}

#[test]
fn steps_are_added_in_the_style_of_their_list() {
    let step = || json!({"type": "b", "n": [1]});
    check(
        BLOCK,
        [
            (insert("steps/0", step()), "  # first", "  - type: b\n    n: [1]\n\n  # first"),
            (insert("steps/2", step()), "a}\n", "a}\n\n  - type: b\n    n: [1]\n"),
            (insert("steps/1/then/1", step()), "a}\n", "a}\n    - { type: b, n: [1] }\n"),
            (insert("steps/1/else/0", step()), "a}\n", "a}\n    else:\n      - type: b\n        n: [1]\n"),
            (Edit::Copy { path: path("steps/1/then/0") }, "a}\n", "a}\n    - {type: a}\n"),
        ],
    );
    check("# new\n", [(insert("steps/0", step()), "\n", "\nsteps:\n  - type: b\n    n: [1]\n")]);
}

#[test]
fn a_step_moves_with_its_comments() {
    let text = "steps:\n  # one\n  - type: a  # two\n    # three\n  - type: if\n    then: [{type: b}]\n";
    for (to, expected) in [
        ("steps/1", "steps:\n  - type: if\n    then: [{type: b}]\n  # one\n  - type: a  # two\n    # three\n"),
        (
            "steps/0/else/0",
            "steps:\n  - type: if\n    then: [{type: b}]\n    else:\n      # one\n      - type: a  # two\n        # three\n",
        ),
        (
            "steps/0/then/1",
            "steps:\n  - type: if\n    then: [{type: b},  # one\n             # two\n             # three\n            { type: a }]\n",
        ),
    ] {
        assert_eq!(edited(text, &shift("steps/0", to)).unwrap(), expected);
    }
    check(text, [(shift("steps/1/then/0", "steps/2"), "[{type: b}]\n", "[]\n  - {type: b}\n")]);
}

#[test]
fn in_brackets_a_step_with_lines_of_its_own_moves_with_its_comments() {
    let (one, two) = ("  # one\n  {type: a}, # 1\n", "  {type: b}  # 2\n");
    check(
        &format!("steps: [\n{one}{two}]\n"),
        [
            (shift("steps/0", "steps/1"), &format!("{one}{two}"), "  {type: b},  # 2\n  # one\n  {type: a} # 1\n"),
            (unset("steps/1"), &format!(", # 1\n{two}"), " # 1\n"),
        ],
    );
}

#[test]
fn a_comment_beside_a_key_outlives_the_lines_below_it() {
    check(
        "a: | # why\n  one\nb:  # none\n",
        [(set("a", json!(" x")), "| # why\n  one", "\" x\" # why"), (set("b", json!(1)), "b:", "b: 1")],
    );
}

#[test]
fn a_key_may_be_written_twice_for_the_loader_to_refuse() {
    let entries = ["id", "id"].map(|key| (key.to_owned(), json!(1).into())).to_vec();
    check(
        "a:\n  id: 1\n",
        [(Edit::Set { path: path("a"), value: Some(Value::Map { entries }) }, "1\n", "1\n  id: 1\n")],
    );
}

#[test]
fn short_forms_are_spelt_out_only_when_they_must_be() {
    check(
        "# top\n- type: a\n",
        [
            (set("steps/0/n", json!(1)), "a\n", "a\n  n: 1\n"),
            (set("on_error", json!("discard")), "- type", "on_error: discard\nsteps:\n  - type"),
            (unset("steps/0"), "- type: a", "steps: []"),
        ],
    );
    check(
        "type: a\nn: 1",
        [
            (set("steps/0/n", json!(2)), "1", "2"),
            (insert("steps/1", json!({"type": "b"})), "type: a\nn: 1", "- type: a\n  n: 1\n- type: b"),
        ],
    );
}

#[test]
fn json_stays_json() {
    check(
        "[\n  {\"type\": \"a\"},\n  {\"type\": \"b\"}\n]\n",
        [
            (set("steps/0/field", json!("x")), "\"a\"}", "\"a\", \"field\": \"x\"}"),
            (insert("steps/2", json!({"type": "c"})), "\"b\"}", "\"b\"},\n  { \"type\": \"c\" }"),
            (unset("steps/1"), ",\n  {\"type\": \"b\"}", ""),
            (unset("steps/0"), "{\"type\": \"a\"},\n  ", ""),
        ],
    );
}

#[test]
fn text_reads_back_as_that_text() {
    let texts = [
        "", " ", "7", "1.10", "true", "~", "a: b", "a #b", "!x", "*x", "&x", "[a]", "a,b", "{", "- a", "<<", "\"q\"",
        "it's \\d", "a\nb", "a ", "\u{a0}", "\u{85}", "\u{7f}", "\u{2028}", "\u{feff}", "é😀", "%", "---", "a:", "?",
        "|",
    ];
    for (text, manifest) in
        texts.iter().flat_map(|text| ["a: 0\n", "{a: 0}", "{\"a\": 0}"].map(|manifest| (text, manifest)))
    {
        let value = json!({ *text: [text] });
        let result = edited(manifest, &set("a", json!(text))).and_then(|once| edited(&once, &set("b", value.clone())));
        let root = Document::parse(&result.unwrap_or_else(|_| panic!("{text:?} in {manifest}"))).unwrap().root;
        assert_eq!(serde_json::from_str::<Json>(&root.to_string()).unwrap(), json!({"a": text, "b": value}));
    }
}

#[test]
fn an_anchor_is_never_changed_for_its_aliases() {
    let text = "steps:\n  - &base {type: a, n: &one 1}\n  - <<: *base\n    m: *one\n  - *base\n";
    check(
        text,
        [(set("steps/1/n", json!(2)), "*one\n", "*one\n    n: 2\n"), (set("steps/1/m", json!(2)), "*one", "2")],
    );
    check(text, [(unset("steps/2"), "  - *base\n", "")]);
    for edit in [set("steps/0/n", json!(2)), set("steps/2/n", json!(2)), unset("steps/0"), unset("steps/1/n")] {
        assert_eq!(edited(text, &edit), Err(EditError::NotAlone), "{edit:?}");
    }
}

#[test]
fn any_step_can_go_anywhere_and_no_comment_is_lost() {
    fn lists(list: &StepList, found: &mut Vec<(Vec<Key>, usize)>) {
        found.push((list.path.clone(), list.steps.len()));
        list.steps.iter().flat_map(|step| &step.branches).for_each(|branch| lists(branch, found));
    }
    let places = |document: &Document, beyond: usize| {
        let mut found = Vec::new();
        lists(&document.outline().steps, &mut found);
        let each =
            |(path, len): (Vec<Key>, usize)| (0..len + beyond).map(move |at| [&path[..], &[Key::Index(at)]].concat());
        found.into_iter().flat_map(each).collect::<Vec<_>>()
    };
    let flow = "steps: [  # a\n  {type: if, then: {type: x}, else: [{type: y}, # b\n    {type: z},]},  # c\n  # d\n  {type: w}\n  ]\n";
    let unindented = "steps:\n- # a\n  type: if\n  then:\n  -\n    type: x  # b\n  # c\n  - &y {type: y}\n- type: z\n  text: |\n    one\n\n    two\n";
    let unfinished = "- type: if\n  then:\n  else:  # a\n- type: x\n  field:\n\n- {type: y, field: }\n- type: z\n";
    for text in [BLOCK, flow, unindented, unfinished] {
        let document = Document::parse(text).unwrap();
        for from in places(&document, 0) {
            let mut without = document.clone();
            without.apply(&Edit::Set { path: from.clone(), value: None }).unwrap();
            for to in places(&without, 1) {
                let moved = edited(text, &Edit::Move { from: from.clone(), to: to.clone() });
                let moved = moved.unwrap_or_else(|_| panic!("{from:?} to {to:?} in {text}"));
                assert_eq!(moved.matches('#').count(), text.matches('#').count(), "{moved}");
            }
        }
    }
}
