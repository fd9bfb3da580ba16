//! What expressions make of nulls, types and numbers.

mod limits;
mod time;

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

#[track_caller]
fn assert_values(values: &[(&str, &str)]) {
    values
        .iter()
        .for_each(|&(expression, expected)| assert_eq!(value(expression).as_deref(), Ok(expected), "{expression}"));
}

#[track_caller]
fn assert_errors(errors: &[(&str, &str)]) {
    for (expression, words) in errors {
        let outcome = value(expression);
        assert!(outcome.as_ref().is_err_and(|reason| reason.contains(words)), "{expression}: {outcome:?}");
    }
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
        "big < bigger",
        "big > 1",
        "big < 1e30",
        "o == {'a': {'b': [10.0, 20]}, 'z': 1}",
        "type(big) in [int]",
        "type(n) in [string, int]",
        "list.all(item, type(item) == map)",
        "list.map(item, type(item.k)) == [int, int, null_type]",
        "type(timestamp(0)) == google.protobuf.Timestamp",
        "s in [absent, s]",
        "has(nil) && !has(absent) && has(o.a.b[1])",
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
        "s == absent",
        "absent != s",
        "absent == absent",
        "nil == absent",
        "absent in o.a.b",
        "s in [absent, n]",
        "n / 0 > absent",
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
        "big + 1 > 1",
        "list[-1] == 1",
        "list[half] == 1",
    ] {
        assert!(is_true(condition, RECORD).is_err_and(|reason| reason.starts_with("cannot evaluate")), "{condition}");
    }
    assert_eq!(is_true("s > 3 || yes", RECORD), Ok(true));
}

#[test]
fn a_number_computes_by_its_value_however_it_is_spelt() {
    let spellings = |whole: &str| [whole.to_owned(), format!("{whole}.0"), format!("{whole}00e-2")];
    let expression =
        "[a / b, int(a / b), math.floor(a / b), a % b, a * 1.0, a - b, type(a), string(a), [0, 1, 2][b], a == b]";
    for (a, expected) in [
        ("7", r#"[3.5,3,3,1,7,5,"int","7",2,false]"#),
        ("-7", r#"[-3.5,-3,-4,-1,-7,-9,"int","-7",2,false]"#),
        (
            "18446744073709551614",
            r#"[9223372036854775807,9223372036854775807,9223372036854775807,0,18446744073709551614,18446744073709551612,"int","18446744073709551614",2,false]"#,
        ),
    ] {
        for (a, b) in spellings(a).iter().flat_map(|a| spellings("2").map(|b| (a, b))) {
            let options = serde_json::json!({ "type": "set", "field": ".", "value": expression });
            assert_eq!(step(options, &format!(r#"{{"a":{a},"b":{b}}}"#)).as_deref(), Ok(expected), "{a} {b}");
        }
    }
}

#[test]
fn halves_of_surrogate_pairs_stay_what_they_are() {
    let record = r#"{"a":"x\ud800","b":"x\ud801","m":{"\ud800":1,"\ud801":2}}"#;
    let options =
        serde_json::json!({ "type": "set", "field": ".", "value": "[a == b, size(a), a + b, m.map(k, m[k])]" });
    assert_eq!(step(options, record).as_deref(), Ok(r#"[false,2,"x\ud800x\ud801",[1,2]]"#));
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
fn fields_may_nest_as_deep_as_a_record_may() {
    let deep = |leaf| format!("{}{leaf}{}", "[".repeat(1020), "]".repeat(1020));
    let record = format!(r#"{{"a":{},"b":{}}}"#, deep("1"), deep("1.0"));
    assert_eq!(is_true("size(a) == 1 && a == b && size('%s'.format([a])) == 2041", &record), Ok(true));
}

#[test]
fn of_duplicate_keys_the_last_counts() {
    assert_eq!(is_true("size(m) == 2 && m.map(k, m[k]) == [2, 3]", r#"{"m":{"a":1,"b":2,"a":3}}"#), Ok(true));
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
        ("[half][n - 2]", "1.50"),
        ("{s: half}.abc", "1.50"),
        ("list.map(item, has(item.z), item['z' + ''])", "[1.10]"),
        ("math.least(n, half)", "1.50"),
    ];
    assert_values(&values);
}

#[test]
fn a_null_for_an_absent_field_is_counted() {
    let set =
        |value: &str| Folder::new().pipe(&["run", "-e", &format!("set field=x value={value}")], r#"{"nil":null}"#);
    for (value, field) in [("prod", "`prod`"), ("[redacted]", "`redacted`"), ("{'k': a.b[0]}", "`a.b[0]`")] {
        set(value).exited(0, &[&format!("set: 1 went on with a note (wrote null, as there is no field {field})")]);
    }
    for value in ["nil", "coalesce(absent, 1)", "[{}].map(item, item.absent)"] {
        assert!(!set(value).succeeded().stderr.contains("wrote null"), "{value}");
    }
}

#[test]
fn computed_values() {
    assert_values(&[
        ("n * 3", "6"),
        ("half * 2.0", "3"),
        ("n * half", "3"),
        ("7 / 2", "3.5"),
        ("int(1700000000999999999 / 1e9)", "1700000000"),
        ("math.ceil(1700000000000000001 / 1000000000)", "1700000001"),
        ("double(n) * 4 * 9223372036854775807", "7.378697629483821e+19"),
        ("-0.0 * n", "0"),
        ("s + '\"\\n'", r#""abc\"\n""#),
        ("absent > 1", "false"),
        ("null", "null"),
        ("{s: 1, 'a': 2, n: 3}", r#"{"abc":1,"a":2,"2":3}"#),
        ("o.map(k, k)", r#"["z","a"]"#),
        ("'%.2f %d %s'.format([n, big, o])", r#""2.00 123456789012345678901234567890 {a: {b: [10, 20]}, z: 1}""#),
        ("strings.quote(s + '\\t')", r#""\"abc\\t\"""#),
        (
            "[math.round(-half), math.sign(-n), math.sqrt(n * 8), math.bitShiftLeft(n, 3), math.greatest(o.a.b)]",
            "[-2,-1,4,16,20]",
        ),
        (
            "['aé'.split(''), 'abc'.split('', 2), 'aé'.replace('', '-'), 'aé'.reverse()]",
            r#"[["a","é"],["a","bc"],"-a-é-","éa"]"#,
        ),
    ]);
}

#[test]
fn an_error_says_what_was_expected_and_shows_the_value() {
    assert_errors(&[
        ("absent + 1", "`absent` is missing or null; `coalesce("),
        ("double(nil)", "`nil` is missing or null"),
        ("1.0 / 0.0", "JSON cannot hold"),
        ("half / (n - 2)", "must not be zero; it got the number 1.50 and the number 0"),
        ("n * 9223372036854775807", "must fit in 64 bits"),
        ("s * n", r#"`*` takes two numbers; it got the string "abc" and the number 2"#),
        ("int(s)", r#"or its digits; it got the string "abc""#),
        ("o.startsWith('a')", r#"expected `text.startsWith(text)`; it got the map {"z":1,"a":{"b":[10,20]}} and"#),
        ("list[n - 3]", "a whole number from 0; it got the number -1"),
        ("s.substring(4)", "within the string; it got the number 4"),
        ("{1: 2, '1': 3}", "differ as strings"),
        ("{s: 1, 'abc': 2}", "must differ"),
        ("record + 1", r#"it got the map {"n":2,"half":1.50,"s":"abc","nil":null,"yes":true,"o":{"z":... and"#),
    ]);
}
