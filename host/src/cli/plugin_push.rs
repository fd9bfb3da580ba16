//! `unspool plugin push`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use unspool_engine::Printable;
use unspool_engine::registry::{self, Reference};

use super::exit::Exit;

#[derive(Args)]
pub struct PushArgs {
    /// The component, as `plugin build` made it
    file: PathBuf,
    /// Where to put it, as HOST/REPOSITORY:TAG
    #[arg(value_name = "REF")]
    reference: Reference,
}

pub fn push(PushArgs { file, reference }: &PushArgs) -> Result<(), Exit> {
    let (version, sha256) = registry::push(file, reference)?.build.unwrap_or_default();
    Ok(writeln!(io::stdout(), "pushed {reference}: version {}, sha256 {sha256}", Printable(&version))?)
}
