//! The commands. The doc comments here are the text of `--help`.

use clap::{Parser, Subcommand};

use super::args::{CatalogArgs, InspectArgs, PipelineArgs, PreviewArgs, RunArgs, TestArgs};
use super::plugin_command::PluginCommand;
use super::serve::ServeCommand;

const EXAMPLES: &str = "\
Examples:
  unspool inspect orders.jsonl
  unspool edit orders.jsonl
  unspool run -e 'split-record key=items' orders.jsonl
  unspool run -m pipeline.yaml --dead-letter failed.jsonl -o out.jsonl.gz logs/
  unspool preview -e 'unroll field=Records into=.' trail.json.gz
  unspool plugin show unroll

Exit status: 0 done; 1 stopped by a record, a plugin or I/O; 2 a bad command line, manifest or plugin.";

const RUN_EXAMPLES: &str = "\
Examples:
  One record per item, with all other fields:
    unspool run -e 'split-record key=items' orders.jsonl
  Lift the items out of an envelope, and keep one of its fields:
    unspool run -e 'unroll field=logEvents into=. keep_parent_fields=[logGroup]' batch.json.gz
  Write a table with every column that any record has:
    unspool run -e 'split-record key=items' -o items.csv orders.jsonl
  Stream a document of any size:
    unspool run --items features -e 'drop condition=properties.mag < 4' quakes.geojson
  Set failed records aside, and try them again once the pipeline is mended:
    unspool run -m pipeline.yaml --dead-letter failed.jsonl -o out.jsonl logs/
    unspool run -m pipeline.yaml --replay failed.jsonl --dead-letter still-failed.jsonl";

/// Reshape JSON records through sandboxed WebAssembly plugins
#[derive(Parser)]
#[command(name = "unspool", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run records through a pipeline, and write JSON Lines or a table
    #[command(after_help = RUN_EXAMPLES)]
    Run(RunArgs),
    /// Show what is in some data, and commands that turn it into a table
    #[command(
        after_help = "Examples:\n  unspool inspect export.json.gz\n  unspool inspect -e 'parse-json field=body' logs/"
    )]
    Inspect(InspectArgs),
    /// Build a pipeline in the browser, by looking at your own data
    #[cfg(feature = "editor")]
    #[command(
        after_help = "Examples:\n  unspool edit orders.jsonl\n  unspool edit -m logs.yaml --plugin-dir plugins logs/"
    )]
    Edit(super::edit::EditArgs),
    /// Load and configure a pipeline, and read no data
    #[command(after_help = "Example:\n  unspool check -m pipeline.yaml --print")]
    Check {
        /// Print the plan as a manifest, with aliases and other tools' forms made native
        #[arg(long)]
        print: bool,
        /// Print each error as a line of JSON, with its code, message, help and span; nothing if there is none
        #[arg(long, conflicts_with = "print")]
        json: bool,
        #[command(flatten)]
        pipeline: PipelineArgs,
    },
    /// Show the first few records as they leave each step
    #[command(
        after_help = "Example:\n  unspool preview -e 'unroll field=matches into=.' -e 'split-record key=goals' cup.json"
    )]
    Preview(PreviewArgs),
    /// Run snapshot tests: folders with pipeline.yaml, input.jsonl and expected.jsonl
    #[command(after_help = "Examples:\n  unspool test\n  unspool test cases/masks-cards --update")]
    Test(TestArgs),
    /// List, inspect, create, build and publish plugins
    #[command(
        subcommand,
        after_help = "Example:\n  unspool plugin new redact && cd redact && unspool plugin build && unspool test"
    )]
    Plugin(PluginCommand),
    #[command(flatten)]
    Serve(ServeCommand),
    /// Print a JSON Schema of the manifest, for editors
    #[command(after_help = "Example:\n  unspool schema --plugin-dir plugins > unspool.schema.json")]
    Schema(CatalogArgs),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(unspool completions bash)")]
    Completions { shell: clap_complete::Shell },
}
