//! The flags that say how to write the output. The doc comments here are the text of `--help`.

use std::path::{Path, PathBuf};

use super::choice::choice;
use crate::output::{OutputFormat, OutputSettings};

const FORMATS: &[(OutputFormat, &str, &str)] = &[
    (OutputFormat::Jsonl, "jsonl", "A record on each line"),
    (OutputFormat::Array, "array", "One JSON array"),
    (OutputFormat::Csv, "csv", "A table with commas, with every column that any record has"),
    (OutputFormat::Tsv, "tsv", "The same with tabs"),
    (OutputFormat::Parquet, "parquet", "A table with types, lists and structs"),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Write here, compressed if it ends in .gz or .zst; a regular file is replaced only on success
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format [default: what the file's name says, or jsonl]
    #[arg(long, value_name = "FORMAT", value_parser = choice(FORMATS))]
    to: Option<OutputFormat>,
    /// A table's columns, in order, such as id,user.name; CSV then comes out as it is made
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    columns: Vec<String>,
    /// Put no ' before text that a spreadsheet would take for a formula
    #[arg(long)]
    exact_cells: bool,
}

impl OutputArgs {
    /// `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    pub fn settings(&self) -> OutputSettings {
        OutputSettings { format: self.to, columns: self.columns.clone(), exact_cells: self.exact_cells }
    }
}
