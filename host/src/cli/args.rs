//! The flags of each command. The doc comments here are the text of `--help`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::choice::choice;
use super::exit::Exit;
use super::input_args::InputArgs;
use super::output_args::OutputArgs;
use crate::{InputSettings, Loader, OnError};

const POLICIES: &[(OnError, &str, &str)] = &[
    (OnError::Stop, "stop", "End the run; all that came before the record is written"),
    (OnError::DeadLetter, "dead-letter", "Write it to the dead letters, and carry on"),
    (OnError::Discard, "discard", "Count it, and carry on"),
];

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
    Python,
    Js,
}

#[derive(Args)]
pub struct BuildArgs {
    /// The plugin's folder
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// Build a shared library, which runs with no sandbox, from a Rust plugin
    #[arg(long)]
    pub native: bool,
    /// Keep the names and lines of a Rust plugin, for backtraces and for `plugin bench`
    #[arg(long, conflicts_with = "native")]
    pub debug: bool,
    /// Where to put it [default: NAME.wasm, or NAME.so, in the folder]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Plugins")]
pub struct PluginArgs {
    /// Make each NAME.wasm in this folder a step type; may be repeated
    #[arg(long, value_name = "DIR")]
    plugin_dir: Vec<PathBuf>,
    /// Permit native plugins, which run with no sandbox
    #[arg(long)]
    allow_native: bool,
}

impl PluginArgs {
    pub fn apply(&self, loader: Loader) -> Loader {
        self.plugin_dir.iter().fold(loader, Loader::plugin_dir).allow_native(self.allow_native)
    }

    /// The same, for another command line.
    #[cfg(feature = "editor")]
    pub fn flags(&self) -> Vec<String> {
        let folders = self.plugin_dir.iter().map(|folder| format!("--plugin-dir={}", folder.display()));
        folders.chain(self.allow_native.then(|| "--allow-native".to_owned())).collect()
    }
}

#[derive(Args)]
pub struct CatalogArgs {
    /// The manifest, in YAML or JSON
    #[arg(short, long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    #[command(flatten)]
    plugins: PluginArgs,
}

impl CatalogArgs {
    pub fn loader(&self) -> Loader {
        self.plugins.apply(self.manifest.as_ref().map_or_else(Loader::default, Loader::from_file))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Pipeline")]
pub struct PipelineArgs {
    /// A step, as 'TYPE option=value ...'; may be repeated, and follows the manifest's steps
    #[arg(short = 'e', long = "step", value_name = "STEP")]
    steps: Vec<String>,
    /// Append failed records to this file, and carry on
    #[arg(long, value_name = "FILE")]
    dead_letter: Option<PathBuf>,
    /// What becomes of a failed record [default: dead-letter if there is a file, otherwise stop]
    #[arg(long, value_name = "POLICY", value_parser = choice(POLICIES))]
    on_error: Option<OnError>,
    #[command(flatten)]
    catalog: CatalogArgs,
    #[command(flatten)]
    input: InputArgs,
}

impl PipelineArgs {
    pub fn is_given(&self) -> bool {
        self.catalog.manifest.is_some() || !self.steps.is_empty() || self.input.settings() != InputSettings::default()
    }

    /// Another manifest, with the flags about plugins.
    pub fn loader_of(&self, manifest: &Path) -> Loader {
        self.catalog.plugins.apply(Loader::from_file(manifest))
    }

    pub fn loader(&self) -> Result<Loader, Exit> {
        if !self.is_given() {
            return Err(Exit::usage(
                "no pipeline is given: pass `-m pipeline.yaml`, or steps such as `-e 'unroll field=items'`",
            ));
        }
        Ok(self.loader_of_any_length())
    }

    pub fn loader_of_any_length(&self) -> Loader {
        let loader = self
            .steps
            .iter()
            .fold(self.catalog.loader(), |loader, step| loader.step(step))
            .input(self.input.settings());
        let loader = self.on_error.into_iter().fold(loader, Loader::on_error);
        self.dead_letter.iter().fold(loader, Loader::dead_letter_file)
    }
}

#[derive(Args)]
pub struct RunArgs {
    /// Files, and folders to read in name order; standard input if there are none, or for `-`
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Read this dead-letter file, and feed each record in at the step where it failed
    #[arg(long, value_name = "FILE", conflicts_with_all = ["files", "watch"])]
    pub replay: Option<PathBuf>,
    /// Reload when the manifest, a plugin or a file that it reads changes, or on SIGHUP
    #[arg(long)]
    pub watch: bool,
    /// How many threads to use; the output is the same [default: one for each core]
    #[arg(long, value_name = "N", value_parser = thread_count)]
    pub threads: Option<NonZeroUsize>,
    /// Print each step's counts and time at the end; `--stats=json` prints them as one line, in place of the closing line
    #[arg(long, value_name = "FORMAT", num_args = 0..=1, require_equals = true, default_missing_value = "table")]
    pub stats: Option<StatsFormat>,
    /// Say nothing but errors: no progress bar, plugin log or closing line
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub pipeline: PipelineArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum StatsFormat {
    Table,
    Json,
}

pub fn thread_count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().ok().filter(|count: &NonZeroUsize| count.get() <= 1024).ok_or("expected a number from 1 to 1024")
}

#[derive(Args)]
pub struct PreviewArgs {
    /// The input; standard input if there is none
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// How many records to show for each step
    #[arg(short = 'n', long, value_name = "N", default_value = "3")]
    pub show: usize,
    /// How many input records to read
    #[arg(long, value_name = "N", default_value = "100")]
    pub read: u64,
    /// Show long records whole
    #[arg(long)]
    pub full: bool,
    #[command(flatten)]
    pub pipeline: PipelineArgs,
}

#[derive(Args)]
pub struct InspectArgs {
    /// Files, and folders to read in name order; standard input if there are none
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// How many input records to read
    #[arg(long, value_name = "N", default_value = "1000000")]
    pub read: u64,
    /// Read every record
    #[arg(long, conflicts_with = "read")]
    pub all: bool,
    /// Print the same as one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub pipeline: PipelineArgs,
}

#[derive(Args)]
pub struct TestArgs {
    /// Cases, or folders to search for them
    #[arg(value_name = "DIR", default_value = ".")]
    pub dirs: Vec<PathBuf>,
    /// Write what the pipelines give now to the expected files; read the changes before keeping them
    #[arg(long)]
    pub update: bool,
    #[command(flatten)]
    pub plugins: PluginArgs,
}
