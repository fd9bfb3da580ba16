//! What expressions make of nulls, types and numbers.

use crate::support::{Folder, process};

const RECORD: &str = r#"{"n":2,"half":1.50,"s":"abc","nil":null,"yes":true,"o":{"z":1,"a":{"b":[10,20]}},"a.b":5,"type":"t","big":123456789012345678901234567890,"bigger":123456789012345678901234567891,"list":[{"k":1,"z":1.10},{"k":3,"a":2},{}]}"#;

fn step(options: serde_json::Value, record: &str) -> Result<String, String> {
    match process(&options.to_string(), record) {
        (output, letters) if letters.is_empty() => Ok(output.trim_end().to_owned()),
        (_, letters) => Err(letters[0]["reason"].as_str().unwrap().to_owned()),
    }
}

fn is_true(condition: &str, record: &str) -> Result<bool, String> {
    step(serde_json::json!({ "type": "drop", "condition": condition }), record).map(|output| output.is_empty())
}

fn value(expression: &str) -> Result<String, String> {
    step(serde_json::json!({ "type": "set", "field": ".", "value": expression }), RECORD)
}

#[test]
fn true_conditions() {
    let conditions = [
        "n == 2",
        "n == 2.0",
        "2 == n",
        "1 < n",
        "half > 1",
        "half <= 1.5",
        "n < 2.5",
        "big == big",
        "big != 1",
        "big != bigger",
        "n != 'two'",
        "s >= 'abc'",
        "yes",
        "yes == true",
        "absent == null",
        "nil == null",
        "absent.deep[3].er == null",
        "s.length == null",
        "o.a.b[5] == null",
        "absent != 3",
        "o.a.b[1] == 20",
        "o['a'].b[n - 2] == 10",
        "record['a.b'] == 5",
        "'s' in record",
        "type == 't'",
        "type(n) == int",
        "has(record.nil)",
        "!has(o.absent)",
        "!has(absent.x)",
        "!(absent in [1, 2])",
        "absent > 3 || n == 2",
        "n == 2 || absent > 3",
        "!(absent > 3 && n == 3)",
        "(absent > 3 ? 1 : 2) == 2",
        "s.startsWith('a')",
        "s.matches('^a.c$')",
        "matches(s, s)",
        "s.upperAscii() == 'ABC'",
        "size(list) == 3",
        "list.exists(item, item.k > 2)",
        "list.filter(item, item.k > 0).size() == 2",
        "list.exists(n, has(n.a))",
        "!list.all(item, item.k > 0)",
    ];
    for condition in conditions {
        assert_eq!(is_true(condition, RECORD), Ok(true), "{condition}");
    }
}

#[test]
fn what_a_null_leaves_undecided_is_not_true_either_way() {
    let undecided = [
        "absent",
        "absent > 3",
        "3 >= nil",
        "absent + 1 == 2",
        "-absent < 0",
        "absent.startsWith('a')",
        "s.contains(absent)",
        "size(absent) == 0",
        "1 in absent",
        "absent.exists(x, x > 1)",
        "absent.matches('a')",
        "absent > 3 && yes",
        "absent > 3 || !yes",
        "list[n].k > 0",
        "(yes ? absent : 1) > 0",
    ];
    for condition in undecided {
        assert_eq!(is_true(condition, RECORD), Ok(false), "{condition}");
        assert_eq!(is_true(&format!("!({condition})"), RECORD), Ok(false), "!({condition})");
    }
}

#[test]
fn other_type_errors_fail_the_record() {
    for condition in [
        "s > 3",
        "n > 'a'",
        "n",
        "n + s == 1",
        "n.startsWith('a')",
        "n.matches('a')",
        "n / 0 == 1",
        "!s",
        "s > 3 && yes",
        "o > 1",
        "big > 1",
    ] {
        assert!(is_true(condition, RECORD).is_err_and(|reason| reason.starts_with("cannot evaluate")), "{condition}");
    }
    assert_eq!(is_true("s > 3 || yes", RECORD), Ok(true));
}

/// `dyn` hides a field from the shortcut for simple expressions, and changes nothing else.
#[test]
fn simple_expressions_agree_with_the_interpreter() {
    let numbers = "0 -0 -0.0 1 -1 7 1.0 1.5 1e0 1e308 1E400 9007199254740993 9007199254740992.0 9223372036854775807 \
        -9223372036854775808 9223372036854775808 123456789012345678901234567890";
    let others = r#""" "a" "\u0061" "ab\n" "é" "1" true false null [1]"#;
    let values = || numbers.split(' ').chain(others.split(' '));
    let pairs = values().flat_map(|v| values().map(move |w| format!("{{\"v\":{v},\"w\":{w}}}\n")));
    let input: String = pairs.chain(["{}".to_owned()]).collect();
    let operations = "== != < <= > >= + - * / % && ||".split(' ').map(|operator| format!("V {operator} w"));
    let tests = ["V.startsWith(w)", "V.endsWith(w)", "V.contains(w)", "!V", "double(V)", "V < 1", "V * 1.5", "V + 'a'"];
    for expression in operations.chain(tests.map(str::to_owned)) {
        for step in ["type: drop, condition", "type: set, field: x, value"] {
            let [quick, interpreted] = ["v", "dyn(v)"].map(|field| {
                let (output, letters) = process(&format!("{{{step}: \"{}\"}}", expression.replace('V', field)), &input);
                (output, letters.iter().map(|letter| letter["line"].clone()).collect::<Vec<_>>())
            });
            assert_eq!(quick, interpreted, "{step}: {expression}");
        }
    }
}

#[test]
fn nesting_has_its_limit() {
    let shapes: [fn(usize) -> String; 3] = [
        |depth| vec!["n"; depth].join("+"),
        |depth| format!("{}n{}", "(".repeat(depth), ")".repeat(depth)),
        |depth| format!("{}n{}", "[".repeat(depth - 1), "]".repeat(depth - 1)),
    ];
    assert_eq!(value(&shapes[0](128)).as_deref(), Ok("256"));
    assert_eq!(value(&shapes[1](128)).as_deref(), Ok("2"));
    for (shape, depth) in shapes.into_iter().flat_map(|shape| [(shape, 129), (shape, 8000)]) {
        let manifest = format!("{{type: set, field: x, value: '{}'}}", shape(depth));
        let refusal = unspool::Loader::from_text(&manifest).load().err().unwrap().to_string();
        assert!(refusal.contains("may nest at most 128 deep"), "{depth}: {refusal:.300}");
    }
}

#[test]
fn a_field_called_record_comes_first() {
    assert_eq!(is_true("record.x == 1", r#"{"x":2,"record":{"x":1}}"#), Ok(true));
}

#[test]
fn only_the_fields_mentioned_are_decoded() {
    let record = format!(r#"{{"n":1,"deep":{}{}}}"#, "[".repeat(110), "]".repeat(110));
    assert_eq!(is_true("n == 1 && deep != null", &record), Ok(true));
    assert!(is_true("size(deep) == 1", &record).is_err_and(|reason| reason.contains("nested")));
}

#[test]
fn what_is_only_selected_stays_exact() {
    let values = [
        ("half", "1.50"),
        ("absent", "null"),
        ("coalesce(absent, nil, half, 0)", "1.50"),
        ("coalesce(absent, []) + coalesce(o.a.b, [])", "[10,20]"),
        ("dyn(big)", "123456789012345678901234567890"),
        (
            "o.a.b.map(b, list.filter(item, item.k < n).map(item, [b, half, size(list)]))",
            "[[[10,1.50,3]],[[20,1.50,3]]]",
        ),
        ("[big, o.a.b[0]]", "[123456789012345678901234567890,10]"),
        ("{'z': half, 'a': o}", r#"{"z":1.50,"a":{"z":1,"a":{"b":[10,20]}}}"#),
        ("absent > 1 ? 0 : half", "1.50"),
        ("o.a.b + [half] + []", "[10,20,1.50]"),
        ("list.filter(item, item.k < n)", r#"[{"k":1,"z":1.10}]"#),
        ("list.map(item, o.a.b.map(b, [item.z, b]))[0][0][1]", "10"),
        ("list.map(item, item.z)", "[1.10,null,null]"),
    ];
    values
        .into_iter()
        .for_each(|(expression, expected)| assert_eq!(value(expression).as_deref(), Ok(expected), "{expression}"));
}

#[test]
fn a_null_for_an_absent_field_is_counted() {
    let set =
        |value: &str| Folder::new().pipe(&["run", "-e", &format!("set field=x value={value}")], r#"{"nil":null}"#);
    for (value, field) in [("prod", "`prod`"), (r#""[redacted]""#, "`redacted`"), ("{'k': a.b[0]}", "`a.b[0]`")] {
        set(value).exited(0, &[&format!("set: 1 went on with a note (wrote null, as there is no field {field})")]);
    }
    for value in ["nil", "coalesce(absent, 1)", "[{}].map(item, item.absent)"] {
        assert!(!set(value).succeeded().stderr.contains("wrote null"), "{value}");
    }
}

#[test]
fn computed_values() {
    let values = [
        ("n * 3", "6"),
        ("half * 2.0", "3.0"),
        ("s + '\"\\n'", r#""abc\"\n""#),
        ("s + s", r#""abcabc""#),
        ("absent > 1", "false"),
        ("null", "null"),
        ("{s: 1, 'a': 2}", r#"{"a":2,"abc":1}"#),
        ("timestamp('2030-01-01T00:00:00Z') + duration('1h')", r#""2030-01-01T01:00:00+00:00""#),
    ];
    values
        .into_iter()
        .for_each(|(expression, expected)| assert_eq!(value(expression).as_deref(), Ok(expected), "{expression}"));
    for (expression, cause) in [
        ("absent + 1", "coalesce"),
        ("double(absent)", "coalesce"),
        ("1.0 / 0.0", "JSON cannot hold"),
        ("n * half", "double("),
        ("{1: 2, '1': 3}", "same as strings"),
    ] {
        assert!(value(expression).is_err_and(|reason| reason.contains(cause)), "{expression}: {:?}", value(expression));
    }
}

/// Were each item to scan the record again, this would take hours.
#[test]
fn a_loop_reads_the_fields_around_it_once() {
    let record = format!(r#"{{"v":[{}0],"least":1}}"#, "2,".repeat(100_000));
    let options =
        serde_json::json!({ "type": "set", "field": ".", "value": "v.filter(item, item < least).map(item, size(v))" });
    assert_eq!(step(options, &record).as_deref(), Ok("[100001]"));
}
