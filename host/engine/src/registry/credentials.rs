//! What `docker login` has stored.

use std::fs::File;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use docker_credential::{CredentialRetrievalError as Error, DockerCredential};

use crate::manifest::read_text;
use crate::printable::Printable;

/// An error says why there are none. That need not be a fault, since a repository may be public.
pub fn find(server: &str, patience: Duration) -> Result<DockerCredential, String> {
    let chosen = std::env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let path = chosen.or_else(|| Some(dirs::home_dir()?.join(".docker"))).ok_or("there is no home folder")?;
    let path = path.join("config.json");
    let file = path.display();
    let config = File::open(&path).and_then(read_text).map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!("there is no {file}"),
        _ => format!("cannot read {file}: {error}"),
    })?;
    // A helper may wait for a person for ever.
    let ((sender, found), server) = (mpsc::channel(), server.to_owned());
    let ask = move || sender.send(docker_credential::get_credential_from_reader(config.as_bytes(), &server)).ok();
    thread::Builder::new().spawn(ask).map_err(|error| format!("cannot start a thread: {error}"))?;
    let found = found.recv_timeout(patience).map_err(|_| format!("the credential helper in {file} did not answer"))?;
    found.map_err(|error| match error {
        Error::NoCredentialConfigured => format!("{file} has none"),
        Error::ConfigReadError => format!("{file} is not valid"),
        Error::HelperCommunicationError => format!("the credential helper in {file} cannot be run"),
        Error::HelperFailure { helper, stdout, stderr } => {
            format!("{helper} says: {}", Printable(&format!("{:.200}", (stdout + &stderr).trim())))
        }
        other => format!("{file}: {other}"),
    })
}
