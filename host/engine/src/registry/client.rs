//! The requests of the OCI distribution protocol, to one repository.

use std::thread;
use std::time::Duration;

use bytesize::ByteSize;
use docker_credential::DockerCredential;
use ureq::http::Method;
use ureq::http::header::{ACCEPT, CONTENT_TYPE};
use url::Url;

use super::artifact::{MANIFEST_TYPE, digest};
use super::auth::{self, Answer};
use super::credentials;
use super::reference::Reference;
use super::transport::{Call, Reply, Transport};
use crate::diagnostic::{Code, Diagnostic};
use crate::plugin::MAX_FILE_SIZE;

/// What the protocol expects every registry and client to take.
const MAX_MANIFEST_SIZE: ByteSize = ByteSize::mib(4);

/// A registry hides what it is not asked for, and would say of a container image that it is not there.
const OTHER_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, application/vnd.docker.distribution.manifest.list.v2+json";

/// Before each new try of a download, while the registry says that it is busy.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

pub struct Client<'a> {
    reference: &'a Reference,
    transport: Transport,
    scope: String,
    /// Looked for only once the registry asks.
    credential: Option<Result<DockerCredential, String>>,
    authorization: Option<String>,
}

impl<'a> Client<'a> {
    /// `actions` is `pull` or `pull,push`.
    pub fn new(reference: &'a Reference, actions: &str) -> Result<Self, Diagnostic> {
        let scope = format!("repository:{}:{actions}", reference.repository());
        Ok(Self {
            reference,
            transport: Transport::new(reference.url())?,
            scope,
            credential: None,
            authorization: None,
        })
    }

    pub fn manifest(&mut self) -> Result<Vec<u8>, Diagnostic> {
        let accepted = format!("{MANIFEST_TYPE}, {OTHER_TYPES}");
        let manifest = self.get(self.manifest_url(), &accepted)?.read("the artifact's manifest", MAX_MANIFEST_SIZE)?;
        if self.reference.digest().is_some_and(|wanted| !wanted.eq_ignore_ascii_case(&digest(&manifest))) {
            return Err(Diagnostic::new(Code::PinMismatch, "the registry sent a manifest with another digest"));
        }
        Ok(manifest)
    }

    /// Unchecked.
    pub fn blob(&mut self, sha256: &str) -> Result<Vec<u8>, Diagnostic> {
        self.get(self.url(&format!("blobs/sha256:{sha256}")), "*/*")?.read("the plugin", MAX_FILE_SIZE)
    }

    pub fn put_blob(&mut self, body: &[u8]) -> Result<(), Diagnostic> {
        let start = Call { method: Method::POST, url: self.url("blobs/uploads/"), header: None, body: &[] };
        let mut url = self.send(&start)?.accepted()?.location()?;
        url.query_pairs_mut().append_pair("digest", &digest(body));
        self.put(url, "application/octet-stream", body)
    }

    pub fn put_manifest(&mut self, body: &[u8]) -> Result<(), Diagnostic> {
        self.put(self.manifest_url(), MANIFEST_TYPE, body)
    }

    fn manifest_url(&self) -> Url {
        self.url(&format!("manifests/{}", self.reference.version()))
    }

    fn url(&self, endpoint: &str) -> Url {
        self.reference.url().join(endpoint).expect("tags and digests are checked")
    }

    fn get(&mut self, url: Url, accepted: &str) -> Result<Reply, Diagnostic> {
        let call = Call { method: Method::GET, url, header: Some((ACCEPT, accepted)), body: &[] };
        let mut pauses = PAUSES.into_iter();
        loop {
            let reply = self.send(&call)?;
            match pauses.next() {
                Some(pause) if matches!(reply.status(), 429 | 500 | 502..=504) => thread::sleep(pause),
                _ => return reply.accepted(),
            }
        }
    }

    fn put(&mut self, url: Url, media_type: &str, body: &[u8]) -> Result<(), Diagnostic> {
        let call = Call { method: Method::PUT, url, header: Some((CONTENT_TYPE, media_type)), body };
        self.send(&call)?.accepted().map(drop)
    }

    /// Logs in if the registry asks. A host that it redirects to cannot ask.
    fn send(&mut self, call: &Call) -> Result<Reply, Diagnostic> {
        let (transport, registry) = (&self.transport, self.reference.url());
        let reply = transport.send(call, registry, self.authorization.as_deref())?;
        if reply.url.origin() != registry.origin() {
            return Ok(reply);
        }
        let reply = if reply.status() == 401 {
            // Half of the time is kept for trying with no credentials.
            let find = || credentials::find(self.reference.login_key(), transport.time_left() / 2);
            let credential = self.credential.get_or_insert_with(find).as_ref().ok();
            match auth::answer(transport, reply, credential, &self.scope)? {
                Answer::Authorization(value) => {
                    transport.send(call, registry, Some(self.authorization.insert(value)))?
                }
                Answer::Refused(reply) => *reply,
            }
        } else {
            reply
        };
        if !matches!(reply.status(), 401 | 403) {
            return Ok(reply);
        }
        let login = format!("`docker login {0}` or `oras login {0}`", self.reference.host());
        reply.accepted().map_err(|error| match &self.credential {
            Some(Ok(_)) => {
                error.help(format!("your credentials were refused, or do not allow this; renew them with {login}"))
            }
            Some(Err(reason)) => error.help(format!("no credentials were found ({reason}); log in with {login}")),
            None => error,
        })
    }
}
