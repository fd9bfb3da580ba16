//! Loading a manifest that pins a plugin.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use serde_json::json;
use unspool::manifest::Manifest;

use super::mock::{Contents, Mock, Reply};
use super::user::{PIVOTED, RECORD, UNROLLED, User, manifest, sha256, stored};
use crate::support::{builtin, finish, json_lines};

const RUN: &str = "run -m pipeline.yaml";

#[test]
fn a_pin_is_pulled_once_by_its_hash_and_again_only_if_its_copy_is_damaged() {
    let plugin = builtin("unroll");
    let (mock, contents) = Mock::holding(&plugin);
    contents.tag("1", &builtin("pivoter"));
    let user = User::pinning(&mock.reference(), &plugin);
    for _ in 0..2 {
        assert_eq!(user.run(RUN).succeeded().stdout, UNROLLED);
    }
    let targets = Vec::from_iter(mock.requests().into_iter().map(|request| request.target));
    assert_eq!(targets, [format!("/v2/acme/mine/blobs/sha256:{}", sha256(&plugin))]);
    user.0.write(&stored(&plugin), builtin("pivoter"));
    assert_eq!(user.run(RUN).exited(0, &["pulling"]).stdout, UNROLLED);
    assert_eq!(std::fs::read(user.0.path(&stored(&plugin))).unwrap(), plugin);
}

#[test]
fn a_plugin_that_no_step_uses_is_not_pulled_and_one_that_cannot_be_stored_still_runs() {
    let (mock, _) = Mock::holding(&builtin("unroll"));
    let user = User::pinning(&mock.reference(), &builtin("unroll"));
    user.0.write("off.yaml", user.0.read("pipeline.yaml").replace("field: v", "disabled: true"));
    assert_eq!((user.run("run -m off.yaml").succeeded().stdout.as_str(), mock.requests().len()), (RECORD, 0));
    user.0.write("cache/plugins", "a file");
    assert_eq!(user.run(RUN).exited(0, &["will be pulled again"]).stdout, UNROLLED);
}

#[test]
fn other_bytes_are_neither_loaded_nor_stored() {
    let (plugin, mock) = (builtin("unroll"), Mock::start(|_| Reply::ok(builtin("pivoter"))));
    let user = User::pinning(&mock.reference(), &plugin);
    let refused = user.run(RUN).exited(2, &["other bytes than the pinned ones", "pipeline.yaml:2"]);
    assert!(refused.stdout.is_empty() && !user.0.path("cache/plugins").exists());
    user.run(&format!("plugin show {}@sha256:{}", mock.reference(), sha256("x"))).exited(2, &["another digest"]);
}

#[test]
fn native_code_is_never_pushed_pulled_or_taken_from_the_store() {
    let native = b"\x7fELF and so on";
    let (mock, _) = Mock::holding(native);
    let user = User::pinning(&mock.reference(), native);
    user.0.write("native.so", native);
    user.run(&format!("plugin push native.so {}", mock.reference())).exited(2, &["nothing else is published"]);
    assert!(mock.requests().is_empty());
    let refused = |line: &str| user.run(line).exited(2, &["it is not a WebAssembly component"]);
    refused("run -m pipeline.yaml --allow-native");
    refused(&format!("plugin show {} --allow-native", mock.reference()));
    assert!(!user.has_stored(native));
    user.0.write(&stored(native), native);
    refused("run -m pipeline.yaml --allow-native");
}

#[test]
fn a_reference_without_a_sound_pin_is_an_error_and_asks_no_registry() {
    let (mock, _) = Mock::holding(&builtin("unroll"));
    let (user, reference, pin) = (User::new(), mock.reference(), sha256(builtin("unroll")));
    for (plugin, kind, code) in [
        (json!({ "oci": reference }), "mine", "unpinned"),
        (json!({ "oci": reference, "sha256": null }), "mine", "unpinned"),
        (json!({ "oci": format!("{reference}@sha256:{pin}") }), "mine", "unpinned"),
        (json!(reference), "mine", "unpinned"),
        (json!("unused.wasm"), &reference, "unpinned"),
        (json!({ "oci": reference, "sha256": "../../x" }), "mine", "bad-value"),
        (json!({ "oci": reference, "path": "x.wasm", "sha256": pin }), "mine", "conflict"),
        (json!({ "ocj": reference, "sha256": pin }), "mine", "unknown-name"),
        (json!({ "sha256": pin }), "mine", "missing"),
        (json!("my.plugins/gone.wasm"), "mine", "io"),
    ] {
        user.0.write("p.json", json!({ "plugins": { "mine": plugin }, "steps": [{ "type": kind }] }).to_string());
        let errors = json_lines(&user.run("check --json -m p.json").exited(2, &[]).stdout);
        assert_eq!(Vec::from_iter(errors.iter().map(|error| &error["code"])), [code], "{plugin}");
    }
    assert!(mock.requests().is_empty());
}

#[test]
fn what_is_too_large_is_refused() {
    let promising = Mock::start(|_| Reply::Stalled("HTTP/1.1 200 X\r\nContent-Length: 268435457\r\n\r\n"));
    let endless = Mock::start(|_| Reply::Endless(1 << 20, Duration::ZERO));
    for mock in [promising, endless] {
        let user = User::pinning(&mock.reference(), b"");
        user.run(RUN).exited(2, &["the plugin is larger than 256.0 MiB"]);
        user.run(&format!("plugin show {}", mock.reference())).exited(2, &["manifest is larger than 4.0 MiB"]);
    }
}

#[test]
fn a_registry_that_stalls_or_drips_is_given_up_on() {
    for mock in [
        Mock::start(|_| Reply::Stalled("")),
        Mock::start(|_| Reply::Stalled("HTTP/1.1 200 X\r\nContent-Length: 9\r\n\r\n\0asm")),
        Mock::start(|_| Reply::Endless(1, Duration::from_millis(10))),
    ] {
        let user = User::pinning(&mock.reference(), b"");
        let mut command = user.command("check -m pipeline.yaml -e mine -e mine");
        let refused = finish(command.env("UNSPOOL_REGISTRY_TIMEOUT", "300ms"), b"").exited(2, &["took too long"]);
        assert_eq!(refused.stderr.matches("pulling").count(), 1, "{refused}");
    }
}

#[test]
fn a_busy_registry_is_asked_again_and_its_words_stay_text() {
    let (contents, asked) = (Contents::holding(&builtin("unroll")), AtomicUsize::new(0));
    let busy = Mock::start(move |request| match asked.fetch_add(1, Relaxed) {
        0 => Reply::status(503),
        _ => contents.answer(request),
    });
    assert_eq!(User::pinning(&busy.reference(), &builtin("unroll")).run(RUN).succeeded().stdout, UNROLLED);
    let errors = json!({ "errors": [{ "message": "no\nerror: \u{1b}[2J" }] }).to_string();
    let rude = Mock::start(move |_| Reply::Whole(400, String::new(), errors.clone().into()));
    let refused = User::pinning(&rude.reference(), b"").run(RUN).exited(2, &["400 Bad Request (no"]);
    assert!(!refused.stderr.contains('\u{1b}') && !refused.stderr.contains("no\n"), "{refused}");
}

#[test]
fn a_redirect_is_followed_but_not_for_ever() {
    let (storage, _) = Mock::holding(&builtin("unroll"));
    let registry = Mock::start(move |request| Reply::pointing(302, &format!("//{}{}", storage.host, request.target)));
    assert_eq!(User::pinning(&registry.reference(), &builtin("unroll")).run(RUN).succeeded().stdout, UNROLLED);
    let circle = Mock::start(|_| Reply::pointing(307, "again"));
    User::pinning(&circle.reference(), b"").run(RUN).exited(2, &["redirected more than 5 times"]);
}

#[test]
fn a_proxy_never_sees_a_request_to_this_machine() {
    let ((mock, _), proxy) = (Mock::holding(&builtin("unroll")), Mock::start(|_| Reply::status(500)));
    let user = User::pinning(&mock.reference(), &builtin("unroll"));
    let mut command = user.command(RUN);
    command.env("ALL_PROXY", format!("http://{}", proxy.host)).env_remove("NO_PROXY").env_remove("no_proxy");
    assert_eq!(finish(&mut command, RECORD.as_bytes()).succeeded().stdout, UNROLLED);
    assert!(proxy.requests().is_empty());
}

#[test]
fn a_reload_keeps_the_old_plugin_until_the_registry_has_the_new_one() {
    let (mock, contents) = Mock::holding(&builtin("unroll"));
    let user = User::pinning(&mock.reference(), &builtin("unroll"));
    let mut run = user.start("run --watch -m pipeline.yaml");
    run.logged("running");
    user.0.replace("pipeline.yaml", manifest(&mock.reference(), &builtin("pivoter")));
    assert!(run.logged("reload failed").contains("404 Not Found"));
    run.send(RECORD);
    assert_eq!(run.next_record() + "\n", UNROLLED);
    contents.tag("2", &builtin("pivoter"));
    run.logged("reloaded");
    run.send(RECORD);
    assert_eq!(run.next_record() + "\n", PIVOTED);
}

#[test]
fn the_commands_that_describe_a_manifest_know_its_pins() {
    let (mock, _) = Mock::holding(&builtin("unroll"));
    let user = User::pinning(&mock.reference(), &builtin("unroll"));
    let schema: serde_json::Value = user.run("schema -m pipeline.yaml").succeeded().stdout.parse().unwrap();
    let declaration = &schema["anyOf"][0]["properties"]["plugins"]["additionalProperties"]["anyOf"][1];
    assert!(declaration["properties"]["oci"].is_object() && schema.to_string().contains(r#"{"const":"mine"}"#));
    user.0.write("printed.yaml", user.run("check -m pipeline.yaml --print").succeeded().stdout);
    assert!(user.0.read("printed.yaml").contains(&mock.reference()));
    assert_eq!(user.run("run -m printed.yaml").succeeded().stdout, UNROLLED);
    assert!(user.run("plugin list -m pipeline.yaml").stdout.ends_with(&format!("({})\n", mock.reference())));
    for line in ["plugin show --json mine -m pipeline.yaml", &format!("plugin show --json {}", mock.reference())] {
        let shown = &json_lines(&user.run(line).succeeded().stdout)[0];
        assert_eq!(
            [&shown["name"], &shown["oci"], &shown["sha256"]],
            ["mine", &mock.reference(), &sha256(builtin("unroll"))]
        );
    }
}

#[test]
fn joined_manifests_share_a_pin_only_if_it_is_the_same() {
    let pinning = |plugin| Manifest::parse("m", &manifest("localhost/mine", plugin)).unwrap();
    assert_eq!(pinning(b"a").then(pinning(b"a")).plugins.len(), 1);
    assert_eq!(pinning(b"a").then(pinning(b"b")).plugins.len(), 2);
}
