//! Against Debian's `docker-registry`, with a password, and beside `oras`.

use std::io::Write;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::user::{PASSWORD, PIVOTED, RECORD, UNROLLED, User, described, manifest, sha256};
use crate::docs::{NEEDS_REGISTRY, follow_in};
use crate::support::{Folder, PATIENCE, Running, builtin, finish};

/// The user `me` with [`PASSWORD`], by `htpasswd -nbB -C 4`.
const HTPASSWD: &str = "me:$2y$04$cKQy9uiZV//SSE42MsFdIuQ02wTGOSbdJXTWa06vmpXEzWdYxZrJq";

struct Registry {
    host: String,
    _process: Running,
    folder: Folder,
}

impl Registry {
    fn start() -> Self {
        Self::start_in(Folder::new(), "")
    }

    fn start_in(folder: Folder, more_http: &str) -> Self {
        let config = format!(
            "version: 0.1\nstorage: {{filesystem: {{rootdirectory: data}}}}\n\
             auth: {{htpasswd: {{realm: test, path: htpasswd}}}}\nhttp: {{addr: '127.0.0.1:0', {more_http}}}\n"
        );
        let folder = folder.with("config.yml", config).with("htpasswd", HTPASSWD);
        let process = Running::start(folder.program("docker-registry").args(["serve", "config.yml"]));
        let line = process.logged("listening on ");
        let host = line.split_once("listening on ").unwrap().1.split(['"', ',']).next().unwrap().to_owned();
        Self { host, _process: process, folder }
    }

    fn user(&self) -> User {
        let user = User(Folder::new().with("unroll.wasm", builtin("unroll")).with("pivoter.wasm", builtin("pivoter")));
        user.log_in(&self.host, PASSWORD);
        user
    }
}

fn oras(user: &User, line: &str) -> String {
    let mut command = user.own(user.0.program("oras"));
    finish(command.args(line.split(' ')).arg("--plain-http"), PASSWORD.as_bytes()).succeeded().stdout
}

#[test]
#[ignore = "needs docker-registry and oras"]
fn oras_reads_what_was_pushed() {
    let registry = Registry::start();
    let (user, reference) = (registry.user(), format!("{}/acme/mine:1", registry.host));
    let (push, digest) =
        (format!("plugin push unroll.wasm {reference}"), format!("sha256:{}", sha256(builtin("unroll"))));
    user.log_in(&registry.host, "wrong");
    user.run(&push).exited(2, &["cannot push", "401", "were refused"]);
    oras(&user, &format!("login {} -u me --password-stdin", registry.host));
    assert!(user.run(&push).succeeded().stdout.contains(&sha256(builtin("unroll"))));

    oras(&user, &format!("pull {reference} -o out"));
    assert_eq!(std::fs::read(user.0.path("out/mine.wasm")).unwrap(), builtin("unroll"));
    let [manifest, config] = ["fetch", "fetch-config"]
        .map(|part| oras(&user, &format!("manifest {part} {reference}")).parse::<Value>().unwrap());
    let [layer] = &manifest["layers"].as_array().unwrap()[..] else { panic!("{manifest}") };
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json");
    assert_eq!([&layer["mediaType"], &layer["digest"]], ["application/wasm", &digest]);
    assert_eq!([&config["architecture"], &config["os"], &config["layerDigests"][0]], ["wasm", "wasip2", &digest]);
    humantime::parse_rfc3339(config["created"].as_str().unwrap()).unwrap();
    for (list, interface) in [("imports", "unspool:plugin/host@"), ("exports", "unspool:plugin/processor@")] {
        let [name] = &config["component"][list].as_array().unwrap()[..] else { panic!("{config}") };
        assert!(name.as_str().unwrap().starts_with(interface), "{config}");
    }
}

#[test]
#[ignore = "needs docker-registry and oras"]
fn what_oras_pushed_is_pulled_and_then_runs_with_no_registry() {
    let registry = Registry::start();
    let (author, repository) = (registry.user(), format!("{}/acme/mine", registry.host));
    author.0.write("config.json", r#"{"architecture":"wasm","os":"wasip2"}"#);
    let config = "--config config.json:application/vnd.wasm.config.v0+json";
    oras(&author, &format!("push {repository}:standard {config} unroll.wasm:application/wasm"));
    oras(&author, &format!("push {repository}:bare pivoter.wasm config.json"));
    let digest = oras(&author, &format!("resolve {repository}:standard"));
    let users = [(":standard", UNROLLED), (":bare", PIVOTED), (&format!("@{}", digest.trim()), UNROLLED)].map(
        |(version, output)| {
            let user = registry.user();
            user.0.write("pipeline.yaml", "{ type: mine, field: v }");
            user.run(&format!("plugin add {repository}{version}")).succeeded();
            (user, output)
        },
    );
    drop(registry);
    for (user, output) in users {
        let run = user.run("run -m pipeline.yaml").succeeded();
        assert!(run.stdout == output && !run.stderr.contains("pulling"), "{run}");
    }
}

#[test]
#[ignore = "needs docker-registry and openssl"]
fn https_needs_a_certificate_that_is_trusted() {
    let folder = Folder::new();
    let script = "key='-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1'
        openssl req -x509 $key -subj /CN=ca -keyout ca.key -out ca.pem
        openssl req -x509 $key -subj /CN=registry -keyout tls.key -out tls.pem -CA ca.pem -CAkey ca.key \\
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    folder.shell(script).succeeded();
    let registry = Registry::start_in(folder, "tls: {certificate: tls.pem, key: tls.key}");
    let (user, reference) = (registry.user(), format!("https://{}/mine", registry.host));
    let push = format!("plugin push unroll.wasm {reference}");
    user.run(&push).exited(2, &["gave no secure connection", "SSL_CERT_FILE"]);
    user.0.write("pipeline.yaml", "{ type: mine, field: v }");
    for line in [&push, &format!("plugin add {reference}")] {
        finish(user.command(line).env("SSL_CERT_FILE", registry.folder.path("ca.pem")), b"").succeeded();
    }
    assert_eq!(user.run("run -m pipeline.yaml").succeeded().stdout, UNROLLED);
}

#[test]
#[ignore = "needs docker-registry"]
fn a_rollout_and_a_rollback_by_pin_lose_no_record_under_load() {
    let registry = Registry::start();
    let (author, operator, reference) = (registry.user(), registry.user(), format!("{}/mine:stable", registry.host));
    author.run(&format!("plugin push unroll.wasm {reference}")).succeeded();
    let first = manifest(&reference, &builtin("unroll"));
    operator.0.write("pipeline.yaml", &first);
    let mut run = operator.start("run --watch -m pipeline.yaml --threads 4");
    let (mut stdin, (stop, stopped)) = (run.stdin.take().unwrap(), mpsc::channel::<()>());
    let load = thread::spawn(move || {
        let mut sent = 0;
        while stopped.recv_timeout(Duration::from_millis(2)).is_err() {
            let records = (sent..sent + 50).map(|n| RECORD.replace('1', &n.to_string()));
            stdin.write_all(String::from_iter(records).as_bytes()).unwrap();
            sent += 50;
        }
        sent
    });
    let mut records = Vec::<Value>::new();
    // Only the newer plugin keeps `k`.
    let is_newer = |record: &Value| record.get("k").is_some();
    let mut wait_for = |newer: bool| {
        let start = std::time::Instant::now();
        while records.last().is_none_or(|last| is_newer(last) != newer) {
            assert!(start.elapsed() < PATIENCE);
            records.push(run.next_record().parse().unwrap());
        }
    };
    wait_for(false);

    // The pin is moved on another machine, so the reload has to pull.
    author.0.write("pipeline.yaml", &first);
    author.run(&format!("plugin push pivoter.wasm {reference}")).succeeded();
    author.run("plugin update").succeeded();
    operator.0.replace("pipeline.yaml", author.0.read("pipeline.yaml"));
    wait_for(true);

    // So does the rollback, though the tag has moved on.
    std::fs::remove_dir_all(operator.0.path("cache/plugins")).unwrap();
    operator.0.replace("pipeline.yaml", &first);
    wait_for(false);
    assert!(operator.has_stored(&builtin("unroll")));

    stop.send(()).unwrap();
    let sent = load.join().unwrap();
    records.extend(run.ended().succeeded().stdout.lines().map(|line| line.parse::<Value>().unwrap()));
    assert!(records.iter().map(|record| record["v"].as_u64().unwrap()).eq(0..sent));
    assert_eq!(records.chunk_by(|a, b| is_newer(a) == is_newer(b)).count(), 3);
}

#[test]
#[ignore = "needs docker-registry"]
fn the_page_on_publishing_works() {
    let registry = Registry::start();
    let user = registry.user();
    let options = |mask| json!({ "field": { "type": "string" }, "mask": { "type": "string", "default": mask } });
    let mut next = options("#");
    next["keep_last"] = json!({ "type": "integer", "default": 0 });
    user.0.write("redact.wasm", described("1.0.0", &options("*")));
    user.0.write("next/redact.wasm", described("1.1.0", &next));
    let prelude = format!("export REGISTRY={} DOCKER_CONFIG=$PWD/docker UNSPOOL_CACHE_DIR=$PWD/cache\n", registry.host);
    assert!(follow_in(&user.0, &prelude, NEEDS_REGISTRY) > 5);
}
