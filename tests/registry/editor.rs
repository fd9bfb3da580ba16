//! The editor's endpoints, on a manifest that pins a plugin.

use serde_json::{Value, json};
use ureq::Agent;

use super::mock::Mock;
use super::user::{RECORD, UNROLLED, User, manifest, sha256};
use crate::support::{Folder, builtin};

#[test]
fn the_editor_pulls_only_what_the_file_pins_and_saves_a_case_that_runs() {
    // The editor compiles every built-in, so it uses the cache that all tests share, and plugins that are not in it.
    let folder = Folder::new().with("in.jsonl", RECORD);
    let unique = |name| {
        // A custom section, which has only a name.
        let section = format!("\x40{}", sha256(format!("{:?}", folder.path("")))).into_bytes();
        [builtin(name), vec![0, section.len() as u8], section].concat()
    };
    let (plugin, other) = (unique("unroll"), unique("pivoter"));
    let ((mock, contents), (made_up, _)) = (Mock::holding(&plugin), Mock::holding(&plugin));
    contents.tag("2", &other);
    folder.write("pipeline.yaml", manifest(&mock.reference(), &plugin));
    let editor = folder.start(&["edit", "--no-open", "in.jsonl"]);
    let url = editor.logged("the editor is at").split(' ').find(|word| word.starts_with("http")).unwrap().to_owned();
    let agent: Agent = Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
    let ask = |endpoint: &str, text: &str| {
        let request =
            json!({ "text": text, "source": { "kind": "samples" }, "records": 10, "name": "saved" }).to_string();
        let reply = agent.post(format!("{url}api/{endpoint}")).content_type("application/json").send(request);
        reply.unwrap().body_mut().read_to_string().unwrap()
    };
    for text in [manifest(&made_up.reference(), &plugin), manifest(&mock.reference(), &other)] {
        for endpoint in ["types", "case"] {
            let reply = ask(endpoint, &text);
            assert!(reply.contains("not one of the plugins that were given at the start"), "{reply:.500}");
        }
    }
    ask("types", &format!("[{{ type: '{}' }}]", made_up.reference()));
    assert!(made_up.requests().is_empty() && mock.requests().is_empty());

    let text = folder.read("pipeline.yaml");
    let types: Value = ask("types", &text).parse().unwrap();
    let last = types["types"].as_array().unwrap().last().unwrap();
    assert_eq!((&last["name"], &last["is_plugin"], &types["failures"]), (&json!("mine"), &json!(true), &json!([])));
    let saved = ask("case", &text);
    assert_eq!(folder.read("cases/saved/expected.jsonl"), UNROLLED, "{saved}");
    let colleague = User::new();
    colleague.run(&format!("test {}", folder.path("cases").display())).succeeded();
    assert!(colleague.has_stored(&plugin));
}
