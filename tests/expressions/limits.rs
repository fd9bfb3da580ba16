//! An expression stays within its step's limits, and its cost grows no faster than its job.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::json;
use unspool::{Error, Input, Loader};

use super::step;

fn numbers(count: usize) -> String {
    json!({ "a": Vec::from_iter(0..count), "s": "x".repeat(count) }).to_string()
}

const ENDLESS: &str = "a.all(x, a.all(y, a.all(z, a.all(w, true))))";

#[test]
fn each_limit_fails_the_record_and_names_its_setting() {
    let doubled = (0..40).fold("[a]".to_owned(), |list, _| format!("{list}.map(x, [x, x])"));
    for (expression, limits, setting) in [
        (ENDLESS, json!({ "timeout": "100ms" }), "limits.timeout"),
        (&format!("{ENDLESS} || true"), json!({ "timeout": "100ms" }), "limits.timeout"),
        (&format!("{doubled} == {doubled}"), json!({ "timeout": "100ms" }), "limits.timeout"),
        ("a.map(x, a)", json!({ "memory": "8MiB" }), "limits.memory"),
        ("a.map(x, a)", json!({ "output": "1MiB" }), "limits.output"),
        (&doubled, json!({ "output": "1MiB" }), "limits.output"),
        ("size(a.map(x, s + s))", json!({ "memory": "8MiB" }), "limits.memory"),
        ("size(s.replace('x', s))", json!({ "memory": "8MiB" }), "limits.memory"),
        ("size(a.map(x, s).join())", json!({ "memory": "8MiB" }), "limits.memory"),
    ] {
        let outcome =
            step(json!({ "type": "set", "field": "r", "value": expression, "limits": limits }), &numbers(10_000));
        assert!(outcome.as_ref().is_err_and(|reason| reason.contains(setting)), "{expression}: {:?}", outcome.err());
    }
    let filter = json!({ "type": "fields", "keep": "a", "filter": ENDLESS, "limits": { "timeout": "100ms" } });
    assert!(step(filter, &numbers(10_000)).is_err_and(|reason| reason.contains("limits.timeout")));
}

#[test]
fn what_a_loop_builds_only_to_test_or_count_it_is_freed() {
    for (expression, expected) in [
        ("a.all(x, a.all(y, string(x) + string(y) != ''))", "true"),
        ("a.map(x, size(a.filter(y, y <= x)))[599]", "600"),
    ] {
        let options = json!({ "type": "set", "field": ".", "value": expression, "limits": { "memory": "128KiB", "timeout": "1h" } });
        assert_eq!(step(options, &numbers(600)).as_deref(), Ok(expected), "{expression}");
    }
}

#[test]
fn cancellation_reaches_an_expression() {
    for step in ["drop condition", "set field=r value"] {
        let pipeline = Loader::default().step(&format!("{step}={ENDLESS} limits={{timeout: 1h}}")).load().unwrap();
        let (record, flag) = (numbers(10_000), AtomicBool::new(false));
        let outcome = std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(std::time::Duration::from_millis(300));
                flag.store(true, Relaxed);
            });
            pipeline.run([Input::bytes("in", record.as_bytes())]).cancel_on(&flag).write_to(&mut Vec::new())
        });
        assert!(matches!(outcome.result, Err(Error::Cancelled)), "{step}");
    }
}

/// Were each item to scan a container again, these would pass their time limit many times over.
#[test]
fn looking_into_a_container_for_each_item_is_linear() {
    let keyed: serde_json::Map<_, _> = (0..200_000).map(|n| (format!("k{n}"), json!(n))).collect();
    let record = json!({ "a": Vec::from_iter(0..200_000), "m": keyed, "o": [{ "k": 1, "pad": keyed }] }).to_string();
    for expression in [
        "a.all(i, a[i] == i && size(a) > i)",
        "m.all(k, k in m && a[m[k]] < size(m))",
        "o.all(item, a.all(i, item.k == 1 && record.m.k7 == 7))",
        "size(a.map(i, a[size(a) - 1 - i])) == 200000",
    ] {
        let options = json!({ "type": "set", "field": ".", "value": expression, "limits": { "timeout": "60s" } });
        assert_eq!(step(options, &record).as_deref(), Ok("true"), "{expression}");
    }
}

/// Were any of these to repeat its operand when it is compiled, it would never load.
#[test]
fn loading_is_linear() {
    for wrap in ["coalesce(X, 1)", "(X > 0 ? n : 0)", "size([X])", "[X][0]", "dyn(X) + 0"] {
        let expression = (0..40).fold("n".to_owned(), |inner, _| wrap.replace('X', &inner));
        assert_eq!(step(json!({ "type": "set", "field": ".", "value": expression }), r#"{"n":1}"#).as_deref(), Ok("1"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn size_builds_nothing() {
    let folder = crate::support::Folder::new();
    let mut run = folder.start(&["run", "-e", "set field=. value=size(a)"]);
    run.send("{\"a\":[]}\n");
    assert_eq!(run.next_record(), "0");
    let at_rest = run.memory("VmHWM");
    run.send(&format!("{{\"a\":[{}{{}}]}}\n", "{\"k\":1},".repeat(3_000_000)));
    assert_eq!(run.next_record(), "3000001");
    let growth = run.memory("VmHWM") - at_rest;
    assert!(growth < 100_000_000, "{growth}");
}
