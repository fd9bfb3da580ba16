//! Names for files of each format.

use std::path::Path;

use super::settings::{OutputFormat, OutputSettings};

impl OutputSettings {
    /// The format, if these are for a table. Columns with no format are for one that a file's name gives, such as CSV.
    pub fn table_format(&self) -> Option<OutputFormat> {
        match self.format {
            Some(OutputFormat::Jsonl | OutputFormat::Array) if self.columns.is_empty() => None,
            format => format.or((!self.columns.is_empty()).then_some(OutputFormat::Csv)),
        }
    }
}

impl OutputFormat {
    /// The usual end of a file's name.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Jsonl => "jsonl",
            Self::Array => "json",
            Self::Csv => "csv",
            Self::Tsv => "tsv",
            Self::Parquet => "parquet",
        }
    }

    /// One that no file in the current directory has: pasting a suggested command must not replace a file.
    pub fn unused_file_name(self, stem: &str) -> String {
        let stems = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        stems
            .map(|stem| format!("{stem}.{}", self.extension()))
            .find(|name| !Path::new(name).exists())
            .unwrap_or_default()
    }
}
