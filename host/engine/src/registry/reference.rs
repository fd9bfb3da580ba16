//! The names of things in a registry.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use url::{Host, Url};

const DOCKER_HUB: &str = "docker.io";

/// `HOST[:PORT]/REPOSITORY[:TAG][@sha256:DIGEST]`. It displays as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// `https://`, `http://` or `oci://`, if one was written.
    scheme: String,
    host: String,
    repository: String,
    tag: Option<String>,
    /// Of the artifact's manifest, and so not a pin.
    digest: Option<String>,
    /// Where the repository's endpoints start.
    url: Box<Url>,
}

/// A plugin in a registry, and the only bytes that may stand for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pinned {
    reference: Reference,
    sha256: String,
}

impl FromStr for Reference {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (scheme, rest) = ["https://", "http://", "oci://"]
            .into_iter()
            .find_map(|scheme| Some((scheme, text.strip_prefix(scheme)?)))
            .unwrap_or(("", text));
        let (host, rest) = rest.split_once('/').filter(|(host, _)| is_host(host)).ok_or_else(|| {
            format!("`{text}` names no registry; a reference is such as `registry.example.com/acme/redact:1.0`")
        })?;
        let (rest, digest) = split_off(rest, '@');
        let (repository, tag) = split_off(rest, ':');
        if repository.len() > 255 || !repository.split('/').all(is_name) {
            return Err(format!(
                "`{repository}` is not a repository's name: that has lower-case letters and digits, joined by `.`, `_`, `-` or `/`"
            ));
        }
        if let Some(tag) = tag.filter(|tag| !is_tag(tag)) {
            return Err(format!("`{tag}` is not a tag: that has up to 128 letters, digits, `_`, `.` and `-`"));
        }
        if let Some(digest) = digest.filter(|digest| hex_of(digest).is_none()) {
            return Err(format!("`{digest}` is not a digest: that is `sha256:` and 64 hex digits"));
        }
        let (server, namespace) = match host {
            DOCKER_HUB | "index.docker.io" => {
                ("registry-1.docker.io", if repository.contains('/') { "" } else { "library/" })
            }
            other => (other, ""),
        };
        let url = |scheme| {
            Url::parse(&format!("{scheme}://{server}/v2/{namespace}{repository}/"))
                .map_err(|error| format!("`{host}` is not a registry's address: {error}"))
        };
        let url = match (scheme, is_loopback(&url("https")?)) {
            ("http://", false) => return Err(format!("plain HTTP is only for this machine, and `{host}` is another")),
            ("https://", _) | (_, false) => url("https")?,
            (_, true) => url("http")?,
        };
        Ok(Self {
            scheme: scheme.to_owned(),
            host: host.to_owned(),
            repository: repository.to_owned(),
            tag: tag.map(str::to_owned),
            digest: digest.map(str::to_owned),
            url: url.into(),
        })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}/{}", self.scheme, self.host, self.repository)?;
        self.tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(f, "@{digest}"))
    }
}

impl Reference {
    /// The reference that `written` was meant as, if it was taken for the path of a `file` that is not there.
    pub(crate) fn mistaken_for(written: &str, file: &Path) -> Option<Self> {
        let is_plugin_file = file.extension().is_some_and(|end| end == "wasm" || end == "so" || end == "dylib");
        written.parse().ok().filter(|_| !is_plugin_file && file.symlink_metadata().is_err())
    }

    /// What its plugin is called unless the user chooses: the last part of the repository.
    pub fn name(&self) -> String {
        self.repository.rsplit('/').next().unwrap_or_default().replace('.', "-")
    }

    /// Another tag of the same repository.
    pub fn with_tag(&self, tag: &str) -> Result<Self, String> {
        format!("{}:{tag}", Self { tag: None, digest: None, ..self.clone() }).parse()
    }

    pub(super) fn url(&self) -> &Url {
        &self.url
    }

    pub(super) fn host(&self) -> &str {
        &self.host
    }

    /// As the registry knows it.
    pub(super) fn repository(&self) -> &str {
        self.url.path().trim_end_matches('/').strip_prefix("/v2/").unwrap_or_default()
    }

    /// The name under which `docker login` keeps its credentials.
    pub(super) fn login_key(&self) -> &str {
        if self.url.host_str() == Some("registry-1.docker.io") { "https://index.docker.io/v1/" } else { &self.host }
    }

    pub(super) fn digest(&self) -> Option<&str> {
        self.digest.as_deref()
    }

    /// What the registry is asked for: the digest, or else the tag.
    pub(super) fn version(&self) -> &str {
        self.digest().or(self.tag.as_deref()).unwrap_or("latest")
    }
}

impl Pinned {
    /// `None` unless `sha256` is 64 hex digits.
    pub fn new(reference: Reference, sha256: &str) -> Option<Self> {
        is_sha256(sha256).then(|| Self { reference, sha256: sha256.to_ascii_lowercase() })
    }

    /// Where it is.
    pub fn reference(&self) -> &Reference {
        &self.reference
    }

    /// Of the component, in lower-case hex.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }
}

pub(super) fn hex_of(digest: &str) -> Option<&str> {
    digest.strip_prefix("sha256:").filter(|hex| is_sha256(hex))
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn split_off(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(head, tail)| (head, Some(tail)))
}

/// Docker's rule for telling a host from the first part of a repository.
fn is_host(text: &str) -> bool {
    (text == "localhost" || text.contains(['.', ':']))
        && !text.starts_with('.')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-:[]".contains(&byte))
}

fn is_name(part: &str) -> bool {
    let is_letter = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    let is_separator = |run: &str| matches!(run, "." | "_" | "__") || run.bytes().all(|byte| byte == b'-');
    part.starts_with(is_letter) && part.ends_with(is_letter) && part.split(is_letter).all(is_separator)
}

fn is_tag(text: &str) -> bool {
    (1..=128).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_asked_in_plain_http() {
        for (text, url) in [
            ("registry.example/a/b__c.d--e:V1.0", "https://registry.example/v2/a/b__c.d--e/"),
            ("oci://registry.example:80/a", "https://registry.example:80/v2/a/"),
            ("localhost.example/a", "https://localhost.example/v2/a/"),
            ("127.0.0.1.example/a", "https://127.0.0.1.example/v2/a/"),
            ("192.0.2.1:5000/a", "https://192.0.2.1:5000/v2/a/"),
            ("docker.io/a", "https://registry-1.docker.io/v2/library/a/"),
            ("docker.io/a/b", "https://registry-1.docker.io/v2/a/b/"),
            ("https://localhost:5000/a", "https://localhost:5000/v2/a/"),
            ("localhost/a", "http://localhost/v2/a/"),
            ("http://127.0.0.2:443/a", "http://127.0.0.2:443/v2/a/"),
            ("[::1]:5000/a:1", "http://[::1]:5000/v2/a/"),
        ] {
            let reference: Reference = text.parse().unwrap();
            assert_eq!((reference.url().as_str(), reference.to_string().as_str()), (url, text));
        }
    }

    #[test]
    fn what_is_no_reference_is_refused() {
        for (text, reason) in [
            ("redact:1", "names no registry"),
            ("acme/redact", "names no registry"),
            ("../redact", "names no registry"),
            ("user:secret@registry.example/a", "names no registry"),
            ("registry.example:port/a", "not a registry's address"),
            ("http://registry.example/a", "plain HTTP is only for this machine"),
            ("registry.example/", "not a repository's name"),
            ("registry.example/Redact", "not a repository's name"),
            ("registry.example/a/../b", "not a repository's name"),
            ("registry.example/a?b", "not a repository's name"),
            ("registry.example/a:", "not a tag"),
            ("registry.example/a:1/../2", "not a tag"),
            ("registry.example/a@sha256:9f", "not a digest"),
        ] {
            let error = text.parse::<Reference>().unwrap_err();
            assert!(error.contains(reason), "{text}: {error}");
        }
    }
}
