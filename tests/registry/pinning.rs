//! `plugin add` and `plugin update`.

use serde_json::json;

use super::mock::Mock;
use super::user::{UNROLLED, User, described, manifest, sha256};
use crate::support::builtin;

#[test]
fn add_writes_the_pin_and_changes_nothing_else() {
    let (mock, _) = Mock::holding(&builtin("unroll"));
    let (user, reference, pin) = (User::new(), mock.reference(), sha256(builtin("unroll")));
    let expand = |text: &str| {
        let text = text.replace("ENTRY", "mine: { oci: REF, sha256: PIN }").replace("STEP", "{ type: mine, field: v }");
        text.replace("REF", &reference).replace("PIN", &pin)
    };
    for (before, after) in [
        (
            "# top\non_error: stop # why\n\n# all\nsteps:\n- STEP\n",
            "# top\non_error: stop # why\n\nplugins:\n  ENTRY\n# all\nsteps:\n- STEP\n",
        ),
        ("Plugins:\n    a: a.wasm  # old\nsteps: [STEP]", "Plugins:\n    a: a.wasm  # old\n    ENTRY\nsteps: [STEP]"),
        ("plugins: # none\nsteps: [STEP]\n", "plugins: # none\n  ENTRY\nsteps: [STEP]\n"),
        ("plugins: {}\nsteps: [STEP]\n", "plugins:\n  ENTRY\nsteps: [STEP]\n"),
        ("plugins: { a: a.wasm }\nsteps: [STEP]\n", "plugins: { a: a.wasm, ENTRY }\nsteps: [STEP]\n"),
        ("- STEP # one\n", "plugins:\n  ENTRY\nsteps:\n  - STEP # one\n"),
        ("\u{feff}steps:\r\n  - STEP\r\n", "\u{feff}plugins:\r\n  ENTRY\r\nsteps:\r\n  - STEP\r\n"),
        (
            r#"{"steps": [{"type": "mine", "field": "v"}]}"#,
            r#"{"plugins": { "mine": { "oci": "REF", "sha256": "PIN" } }, "steps": [{"type": "mine", "field": "v"}]}"#,
        ),
    ] {
        user.0.write("p.yaml", expand(before));
        for _ in 0..2 {
            user.run(&format!("plugin add {reference} -m p.yaml")).succeeded();
            assert_eq!(user.0.read("p.yaml"), expand(after));
        }
        assert_eq!(user.run("run -m p.yaml").succeeded().stdout, UNROLLED);
    }
    user.run(&format!("plugin add {reference}")).succeeded();
    assert_eq!(user.0.read("pipeline.yaml"), expand("plugins:\n  ENTRY\nsteps: []\n"));
}

#[test]
fn add_refuses_a_name_that_is_taken_and_what_is_no_plugin() {
    let (mock, contents) = Mock::holding(&builtin("pivoter"));
    let user = User::pinning(&mock.reference(), &builtin("unroll"));
    let (before, host) = (user.0.read("pipeline.yaml"), &mock.host);
    contents.tag("empty", b"\0asm\x0d\0\x01\0");
    contents.put("image", r#"{"layers":[{"mediaType":"application/vnd.oci.image.layer.v1.tar+gzip"}]}"#);
    for (rest, reason) in [
        ("mine:1", "has a plugin `mine` already"),
        ("unroll:1", "`unroll` is a built-in step"),
        ("other:gone", "404 Not Found"),
        ("other:image", "not an artifact with one Wasm layer"),
        ("other:empty", "/other:empty "),
    ] {
        user.run(&format!("plugin add {host}/{rest}")).exited(2, &[reason]);
        assert_eq!(user.0.read("pipeline.yaml"), before);
    }
    for data in ["hello", r#"{"a":1}"#, r#"[{"a":1}]"#] {
        user.0.write("data.json", data);
        user.run(&format!("plugin add {host}/other:1 -m data.json")).exited(2, &["is not a manifest"]);
        assert_eq!(user.0.read("data.json"), data);
    }
    user.run(&format!("plugin show {host}/unroll:1")).succeeded();
    user.run(&format!("plugin add {host}/unroll:1 --name second")).succeeded();
    user.run("plugin show second -m pipeline.yaml").succeeded();
}

#[test]
fn update_moves_the_pin_and_shows_what_changed() {
    let text = |default| json!({ "type": "string", "default": default });
    let bounded = |most| json!({ "type": "string", "maxLength": most });
    let old =
        described("1.0.0", &json!({ "field": text("a"), "mask": text("*"), "salt": text(""), "key": bounded(1) }));
    let extra = json!({ "type": "boolean", "description": "Keep\nthe end." });
    let new = described("1.1.0", &json!({ "field": text("a"), "mask": text("#"), "key": bounded(2), "end": extra }));
    let (mock, contents) = Mock::holding(&old);
    let (user, reference) = (User::new(), mock.reference());
    let written = |plugin| {
        let pin = sha256(plugin);
        format!(
            "plugins:\n  file: a.wasm\n  mine:\n    oci: '{reference}' # theirs\n    sha256: {pin} # reviewed\nsteps: []\n"
        )
    };
    user.0.write("pipeline.yaml", written(&old));
    assert!(user.run("plugin update").succeeded().stdout.starts_with("mine is up to date: version 1.0.0"));
    contents.tag("1", &new);
    let expected = format!(
        r##"mine: version 1.1.0, {reference}, sha256 {}
  was version 1.0.0, {reference}, sha256 {}
  - mask (a string; default "*")
  + mask (a string; default "#")
  - salt (a string; default "")
  ~ key: its schema changed; `plugin show --json` has it
  + end (true or false): Keep the end.
"##,
        sha256(&new),
        sha256(&old)
    );
    for (line, plugin) in [("plugin update --dry-run", &old), ("plugin update", &new)] {
        assert_eq!(user.run(line).succeeded().stdout, expected);
        assert_eq!(user.0.read("pipeline.yaml"), written(plugin));
    }
}

#[test]
fn update_pins_what_has_no_pin_and_replaces_a_file_or_a_build_that_is_gone() {
    let (mock, _) = Mock::holding(&builtin("unroll"));
    let (user, reference) = (User::new(), mock.reference());
    let with = |plugin: &str| format!("plugins:\n  mine: {plugin}\nsteps: [{{ type: mine, field: v }}]\n");
    for (before, line, said) in [
        (with(&format!("{{ oci: {reference} }}")), "plugin update", "mine: version"),
        (with("mine.wasm"), &format!("plugin update mine --to {reference}"), "mine: version"),
        (with("{ path: mine.wasm, sha256: 9f }"), &format!("plugin update mine --to {reference}"), "mine: version"),
        (manifest(&reference.replace("mine:1", "mine:0"), b"gone"), "plugin update MINE --to 1", "cannot be compared"),
    ] {
        user.0.write("pipeline.yaml", before);
        assert!(user.run(line).succeeded().stdout.contains(said));
        assert_eq!(user.0.read("pipeline.yaml"), manifest(&reference, &builtin("unroll")));
    }
    user.run("plugin update other").exited(2, &["has no plugin `other`"]);
    user.run("plugin update -m gone.yaml").exited(2, &["does not exist"]);
}

#[test]
fn update_tells_of_the_steps_that_the_new_pin_breaks_and_of_no_others() {
    let renamed = described("2.0.0", &json!({ "fields": { "type": "string" } }));
    let (mock, _) = Mock::holding(&renamed);
    let user = User::new();
    let written = |plugin: &[u8]| manifest(&mock.reference(), plugin).replace("}]", "}, { type: elsewhere }]");
    user.0.write("pipeline.yaml", written(&builtin("unroll")));
    user.0.write(&super::user::stored(&builtin("unroll")), builtin("unroll"));
    let told = user.run("plugin update").exited(2, &["unknown name `field`", "pipeline.yaml:3", "has the new pin"]);
    assert!(!told.stderr.contains("unknown step type") && told.stdout.contains("+ fields"), "{told}");
    assert_eq!(user.0.read("pipeline.yaml"), written(&renamed));
}
