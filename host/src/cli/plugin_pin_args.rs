//! The flags of `plugin add` and `plugin update`.

use std::path::PathBuf;

use clap::Args;
use unspool_engine::registry::Reference;

#[derive(Args)]
pub struct AddArgs {
    /// Where it is published, as HOST/REPOSITORY:TAG
    #[arg(value_name = "REF")]
    pub reference: Reference,
    /// What steps are to write as their type [default: the last part of the repository]
    #[arg(long)]
    pub name: Option<String>,
    /// The manifest to change; it is made if there is none
    #[arg(short, long, value_name = "FILE", default_value = "pipeline.yaml")]
    pub manifest: PathBuf,
}

#[derive(Args)]
pub struct UpdateArgs {
    /// A name under `plugins` [default: all that are in registries]
    pub name: Option<String>,
    /// Change to another tag, or to another reference
    #[arg(long, value_name = "TAG|REF", requires = "name")]
    pub to: Option<String>,
    /// Show what would change, and leave the manifest as it is
    #[arg(long)]
    pub dry_run: bool,
    /// The manifest to change
    #[arg(short, long, value_name = "FILE", default_value = "pipeline.yaml")]
    pub manifest: PathBuf,
}
