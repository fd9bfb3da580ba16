//! Where credentials come from, and who gets them.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::mock::{Contents, Mock, Reply, Request};
use super::user::{PASSWORD, User, basic};
use crate::support::{Finished, builtin, finish};

const CHECK: &str = "check -m pipeline.yaml";
const BASIC: &str = r#"Basic realm="test""#;

/// A registry that gives `answer` only to a request with this `authorization`.
fn guarded(challenge: &str, authorization: &str, answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Mock {
    let (challenge, authorization) = (challenge.to_owned(), Some(authorization.to_owned()));
    Mock::start(move |request| match request.authorization == authorization {
        true => answer(request),
        false => Reply::challenge(&challenge),
    })
}

fn plugin(request: &Request) -> Reply {
    Contents::holding(&builtin("unroll")).answer(request)
}

fn bearer(service: &Mock) -> String {
    format!(r#"Bearer realm="http://{}/token",service="a, b",scope="repository:acme/mine:pull""#, service.host)
}

fn user_of(registry: &Mock) -> User {
    let user = User::pinning(&registry.reference(), &builtin("unroll"));
    user.log_in(&registry.host, PASSWORD);
    user
}

fn authorizations(mock: &Mock) -> Vec<Option<String>> {
    mock.requests().into_iter().map(|request| request.authorization).collect()
}

#[test]
fn a_password_is_found_in_dockers_file_and_a_refusal_says_what_to_do() {
    let registry = guarded(BASIC, &basic(PASSWORD), plugin);
    let (user, login) =
        (User::pinning(&registry.reference(), &builtin("unroll")), format!("docker login {}", registry.host));
    user.run(CHECK).exited(2, &["401", "there is no", &login]);
    user.log_in("127.0.0.1:1", PASSWORD);
    user.run(CHECK).exited(2, &["config.json has none"]);
    user.0.write("docker/config.json", "{");
    user.run(CHECK).exited(2, &["config.json is not valid"]);
    assert_eq!(authorizations(&registry), [None, None, None]);
    user.log_in(&registry.host, "hunter2");
    assert!(!user.run(CHECK).exited(2, &["were refused", &login]).stderr.contains("hunter2"));

    user.log_in(&registry.host, PASSWORD);
    user.0.write("home/.docker/config.json", format!("\u{feff}{}\r\n", user.0.read("docker/config.json")));
    let mut at_home = user.command(CHECK);
    finish(at_home.env_remove("DOCKER_CONFIG").env("HOME", user.0.path("home")), b"").succeeded();
}

#[test]
fn a_credential_helper_is_asked_and_is_not_waited_for_for_ever() {
    let registry = guarded(BASIC, &basic(PASSWORD), plugin);
    let with_helper = |config, script: &str, timeout: &str| -> Finished {
        let user = user_of(&registry);
        user.configure(config);
        // Written by another process, since a file that this one has had open for writing may be too busy to run.
        user.0.write("script", format!("#!/bin/sh\nserver=$(cat)\n{script}\n"));
        user.0.shell("mkdir bin; cp script bin/docker-credential-test").succeeded();
        std::fs::set_permissions(user.0.path("bin/docker-credential-test"), PermissionsExt::from_mode(0o755)).unwrap();
        let path = format!("{}:{}", user.0.path("bin").display(), std::env::var("PATH").unwrap());
        finish(user.command(CHECK).env("PATH", path).env("UNSPOOL_REGISTRY_TIMEOUT", timeout), b"")
    };
    let (store, helpers) = (json!({ "credsStore": "test" }), json!({ "credHelpers": { &registry.host: "test" } }));
    let gives =
        format!(r#"[ "$1 $server" = "get {}" ] && echo '{{"Username":"me","Secret":"{PASSWORD}"}}'"#, registry.host);
    with_helper(&store, &gives, "").succeeded();
    with_helper(&helpers, &gives, "").succeeded();
    with_helper(&store, "echo the keychain is locked; exit 1", "").exited(2, &["says: the keychain is locked"]);
    // It ends when its reader has gone.
    with_helper(&store, "while echo; do sleep 0.1; done", "1s").exited(2, &["cannot pull"]);
}

#[test]
fn a_token_is_fetched_with_no_login_a_password_or_an_identity_token() {
    let service = Mock::start(|request| match request.method.as_str() {
        "GET" if request.authorization == Some(basic("wrong")) => Reply::status(401),
        "GET" => Reply::ok(r#"{"token":"granted"}"#),
        _ => Reply::ok(r#"{"access_token":"granted"}"#),
    });
    let registry = guarded(&bearer(&service), "Bearer granted", plugin);
    for config in [json!({}), json!({ "auths": { &registry.host: { "identitytoken": "a&b" } } })] {
        let user = user_of(&registry);
        user.configure(&config);
        user.run(CHECK).succeeded();
    }
    user_of(&registry).run(&format!("plugin show {}", registry.reference())).succeeded();
    let [anonymous, identity, password, ..] = &service.requests()[..] else { panic!() };
    let (scope, name) = ("scope=repository%3Aacme%2Fmine%3Apull", "service=a%2C+b");
    assert_eq!((&anonymous.target, &anonymous.authorization), (&format!("/token?{name}&{scope}"), &None));
    let form = format!("grant_type=refresh_token&refresh_token=a%26b&client_id=unspool&{scope}&{name}");
    assert_eq!(str::from_utf8(&identity.body).unwrap(), form);
    assert_eq!(password.authorization, Some(basic(PASSWORD)));
    let user = user_of(&registry);
    user.log_in(&registry.host, "wrong");
    user.run(CHECK).exited(2, &["were refused"]);
}

#[test]
fn a_host_that_is_redirected_to_gets_no_credentials_and_cannot_ask_for_any() {
    let (storage, service) = (Mock::start(plugin), Mock::start(|_| Reply::ok(r#"{"token":"granted"}"#)));
    let to = |mock: &Mock| {
        let host = mock.host.clone();
        move |request: &Request| Reply::pointing(307, &format!("http://{host}{}", request.target))
    };
    user_of(&guarded(BASIC, &basic(PASSWORD), to(&storage))).run(CHECK).succeeded();
    assert_eq!(authorizations(&storage), [None]);

    let challenge = bearer(&service);
    let asking = Mock::start(move |_| Reply::challenge(&challenge));
    user_of(&Mock::start(to(&asking))).run(CHECK).exited(2, &["401"]);
    user_of(&guarded(BASIC, &basic(PASSWORD), to(&asking))).run(CHECK).exited(2, &["401"]);
    assert_eq!((authorizations(&asking), service.requests().len()), (vec![None, None], 0));

    let registry = guarded(&bearer(&Mock::start(to(&service))), "Bearer granted", to(&storage));
    user_of(&registry).run(CHECK).succeeded();
    let user = user_of(&registry);
    user.configure(&json!({ "auths": { &registry.host: { "identitytoken": "secret" } } }));
    user.run(CHECK).exited(2, &["307"]);
    assert_eq!((authorizations(&service), authorizations(&storage)), (vec![None], vec![None, None]));
}

#[test]
fn a_push_asks_for_one_token_and_uploads_elsewhere_without_it() {
    let (storage, service) =
        (Mock::start(|_| Reply::status(201)), Mock::start(|_| Reply::ok(r#"{"token":"granted"}"#)));
    let upload = format!("http://{}/upload?signature=a%2Fb", storage.host);
    let registry = guarded(&bearer(&service), "Bearer granted", move |request| match request.method.as_str() {
        "POST" => Reply::pointing(202, &upload),
        _ => Reply::status(201),
    });
    let user = user_of(&registry);
    user.0.write("mine.wasm", builtin("unroll"));
    user.run(&format!("plugin push mine.wasm {}", registry.reference())).succeeded();
    let [asked] = &service.requests()[..] else { panic!() };
    assert!(asked.target.contains("mine%3Apull%2Cpush"), "{asked:?}");
    assert_eq!(authorizations(&storage), [None, None]);
    let layer = &storage.requests()[0];
    assert!(layer.target.starts_with("/upload?signature=a%2Fb&digest=sha256") && layer.body == builtin("unroll"));
}
