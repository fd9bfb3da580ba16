//! Answers a registry's `401`: with a password, or with a token from the service that it names.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytesize::ByteSize;
use docker_credential::DockerCredential;
use http_auth::ChallengeRef;
use ureq::http::Method;
use ureq::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use url::{Url, form_urlencoded};

use super::transport::{Call, Reply, Transport};
use crate::diagnostic::{Code, Diagnostic};

const MAX_TOKEN_SIZE: ByteSize = ByteSize::mib(1);

pub enum Answer {
    /// The value of `Authorization` to try again with.
    Authorization(String),
    /// The reply that says why there is none.
    Refused(Box<Reply>),
}

/// `scope` is what the whole pull or push needs.
pub fn answer(
    transport: &Transport,
    refusal: Reply,
    credential: Option<&DockerCredential>,
    scope: &str,
) -> Result<Answer, Diagnostic> {
    let headers = refusal.response.headers().get_all(WWW_AUTHENTICATE);
    let challenges = headers.iter().filter_map(|header| http_auth::parse_challenges(header.to_str().ok()?).ok());
    let challenges = Vec::from_iter(challenges.flatten());
    let offered = |scheme| challenges.iter().find(|challenge| challenge.scheme.eq_ignore_ascii_case(scheme));
    match (offered("bearer"), offered("basic").and(basic(credential))) {
        (Some(challenge), _) => token(transport, challenge, credential, scope),
        (None, Some(password)) => Ok(Answer::Authorization(password)),
        (None, None) => Ok(Answer::Refused(refusal.into())),
    }
}

fn basic(credential: Option<&DockerCredential>) -> Option<String> {
    let DockerCredential::UsernamePassword(user, password) = credential? else { return None };
    Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))
}

fn token(
    transport: &Transport,
    challenge: &ChallengeRef,
    credential: Option<&DockerCredential>,
    scope: &str,
) -> Result<Answer, Diagnostic> {
    let parameter = |wanted| {
        challenge
            .params
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
            .map(|(_, value)| value.to_unescaped())
    };
    let realm = parameter("realm").and_then(|realm| Url::parse(&realm).ok());
    let realm = realm.ok_or_else(|| Diagnostic::new(Code::Io, "the registry asks for a token, and not where from"))?;
    let (service, asked) = (parameter("service"), parameter("scope").unwrap_or_default());
    let service = service.as_deref().map(|service| ("service", service));
    let scopes = Vec::from_iter([scope].into_iter().chain(asked.split_whitespace().filter(|&asked| asked != scope)));
    let reply = if let Some(DockerCredential::IdentityToken(secret)) = credential {
        let scopes = scopes.join(" ");
        let fields =
            [("grant_type", "refresh_token"), ("refresh_token", secret), ("client_id", "unspool"), ("scope", &scopes)];
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).extend_pairs(service).finish();
        let header = Some((CONTENT_TYPE, "application/x-www-form-urlencoded"));
        let call = Call { method: Method::POST, url: realm, header, body: form.as_bytes() };
        // The secret is in the body, which a redirect would take along.
        transport.send_once(&call, &call.url, None)?
    } else {
        let mut url = realm.clone();
        url.query_pairs_mut().extend_pairs(service).extend_pairs(scopes.iter().map(|scope| ("scope", scope)));
        let call = Call { method: Method::GET, url, header: None, body: &[] };
        transport.send(&call, &realm, basic(credential).as_deref())?
    };
    if !reply.response.status().is_success() {
        return Ok(Answer::Refused(reply.into()));
    }
    let granted = reply.read("the token", MAX_TOKEN_SIZE)?;
    let granted = serde_json::from_slice::<serde_json::Value>(&granted).unwrap_or_default();
    let token =
        ["token", "access_token"].iter().find_map(|name| granted[name].as_str().filter(|text| !text.is_empty()));
    let token = token.ok_or_else(|| Diagnostic::new(Code::Io, "the registry's token service gave no token"))?;
    Ok(Answer::Authorization(format!("Bearer {token}")))
}
