//! The ways in which a worker and the broker prove who they are.

use async_nats::ConnectOptions;
use base64::prelude::*;
use nkeys::KeyPair;
use serde_json::{Value, json};

use super::broker::Broker;
use crate::support::Folder;

#[test]
#[ignore = "needs nats-server"]
fn a_password_or_token_in_the_url_may_hold_any_character() {
    let secret = || "p@ss/=".to_owned();
    for (authorization, options, in_url) in [
        ("user: u, password", ConnectOptions::with_user_and_password("u".into(), secret()), "u:p%40ss%2F="),
        ("token", ConnectOptions::with_token(secret()), "p%40ss%2F="),
    ] {
        let config = format!("authorization {{ {authorization}: '{}' }}", secret());
        let mut broker = Broker::start(Folder::new(), &config, options);
        broker.refuses(&[], "cannot connect");
        broker.login = format!("{in_url}@");
        broker.assert_works(&[]);
    }
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn tls_with_a_client_certificate() {
    let folder = Folder::new();
    let script = "key='-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1'
        for ca in ca stranger; do openssl req -x509 $key -subj /CN=$ca -keyout $ca.key -out $ca.pem; done
        openssl req -x509 $key -subj /CN=peer -keyout peer.key -out peer.pem -CA ca.pem -CAkey ca.key \\
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    folder.shell(script).succeeded();
    let options = ConnectOptions::new()
        .add_root_certificates(folder.path("ca.pem"))
        .add_client_certificate(folder.path("peer.pem"), folder.path("peer.key"));
    let broker = Broker::start(
        folder,
        "tls { cert_file: peer.pem, key_file: peer.key, ca_file: ca.pem, verify: true }",
        options,
    );
    let certificate = ["--nats-tls-cert", "peer.pem", "--nats-tls-key", "peer.key"];
    broker.refuses(&[&["--nats-tls-ca", "stranger.pem"], &certificate[..]].concat(), "cannot connect");
    broker.assert_works(&[&["--nats-tls-ca", "ca.pem"], &certificate[..]].concat());
}

#[test]
#[ignore = "needs nats-server"]
fn a_credentials_file() {
    let jwt = |issuer: &KeyPair, subject: &KeyPair, claims: Value| {
        let body = json!({ "iss": issuer.public_key(), "sub": subject.public_key(), "iat": 1, "name": "test", "nats": claims });
        let signed = [json!({ "typ": "JWT", "alg": "ed25519-nkey" }), body]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap()))
    };
    let (operator, system, account, user) =
        (KeyPair::new_operator(), KeyPair::new_account(), KeyPair::new_account(), KeyPair::new_user());
    let limits = json!({ "subs": -1, "data": -1, "payload": -1, "conn": -1, "disk_storage": -1, "mem_storage": -1, "streams": -1, "consumer": -1 });
    let config = format!(
        "operator: {}\nsystem_account: {system_key}\nresolver: MEMORY\nresolver_preload {{\n{system_key}: {}\n{}: {}\n}}",
        jwt(&operator, &operator, json!({ "type": "operator", "version": 2 })),
        jwt(&operator, &system, json!({ "type": "account", "version": 2 })),
        account.public_key(),
        jwt(&operator, &account, json!({ "type": "account", "version": 2, "limits": limits })),
        system_key = system.public_key(),
    );
    let block = |name: &str, text: String| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n");
    let claims = json!({ "type": "user", "version": 2, "subs": -1, "data": -1, "payload": -1 });
    let credentials =
        block("NATS USER JWT", jwt(&account, &user, claims)) + &block("USER NKEY SEED", user.seed().unwrap());
    let broker = Broker::start(
        Folder::new().with("user.creds", &credentials),
        &config,
        ConnectOptions::with_credentials(&credentials).unwrap(),
    );
    broker.refuses(&[], "cannot connect");
    broker.assert_works(&["--nats-creds", "user.creds"]);
}
