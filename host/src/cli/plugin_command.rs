//! The commands under `unspool plugin`. The doc comments here are the text of `--help`.

use std::path::PathBuf;

use clap::Subcommand;

use super::args::{BuildArgs, CatalogArgs, Language};
use super::plugin_bench::BenchArgs;
use super::plugin_pin_args::{AddArgs, UpdateArgs};
use super::plugin_push::PushArgs;

#[derive(Subcommand)]
pub enum PluginCommand {
    /// List every step type
    List {
        /// Print each as a line of JSON, as `plugin show --json` does
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        catalog: CatalogArgs,
    },
    /// Show a step type's options
    Show {
        /// A step type, the path of a plugin file, or a reference such as registry.example.com/acme/redact:1.0
        name: String,
        /// Print it as JSON, with the JSON Schema of its options
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        catalog: CatalogArgs,
    },
    /// Make a folder with a working plugin, a unit test and a snapshot case
    New {
        /// The folder to make; its last part names the plugin
        name: PathBuf,
        /// The language to write it in
        #[arg(long, default_value = "rust")]
        lang: Language,
    },
    /// Build the plugin in a folder
    Build(BuildArgs),
    /// Measure records a second, and find the hottest functions in plugins
    #[command(
        after_help = "Examples:\n  unspool plugin bench\n  unspool plugin bench -e 'words.wasm field=text' sample.jsonl"
    )]
    Bench(Box<BenchArgs>),
    /// Replace a plugin folder's copy of the SDK with this unspool's
    Upgrade {
        /// The plugin's folder
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Publish a plugin to an OCI registry
    #[command(after_help = "Example:\n  unspool plugin push redact.wasm registry.example.com/acme/redact:1.0")]
    Push(PushArgs),
    /// Pull a plugin from a registry, and pin it in a manifest
    #[command(after_help = "Example:\n  unspool plugin add registry.example.com/acme/redact:1.0 -m pipeline.yaml")]
    Add(AddArgs),
    /// Move a manifest's pins to what their tags mean now, and show what changed in the options
    #[command(after_help = "Examples:\n  unspool plugin update --dry-run\n  unspool plugin update redact --to 1.1")]
    Update(UpdateArgs),
}
