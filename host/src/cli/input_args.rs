//! The flags that say how to read the input. The doc comments here are the text of `--help`.

use encoding_rs::Encoding;
use unspool_sdk::Path;

use super::choice::choice;
use crate::{Format, InputSettings, NonFinite};

const FORMATS: &[(Format, &str, &str)] = &[
    (Format::Json, "json", "Any sequence of JSON values"),
    (Format::Lines, "lines", r#"Each line of text becomes {"_raw": line}"#),
];

const NON_FINITE: &[(NonFinite, &str, &str)] =
    &[(NonFinite::Null, "null", "null"), (NonFinite::String, "string", "The word, as a string")];

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// How the input is divided into records [default: json]
    #[arg(long, value_parser = choice(FORMATS))]
    format: Option<Format>,
    /// Stream the items of the array at this path in each document
    #[arg(long, value_name = "PATH")]
    items: Option<Path>,
    /// With --items: put these fields of the document on each item
    #[arg(long, value_name = "PATH,...", value_delimiter = ',')]
    keep: Vec<Path>,
    /// Read a top-level array as one record, not as its items
    #[arg(long)]
    keep_arrays: bool,
    /// Add each record's source text under this name
    #[arg(long, value_name = "NAME")]
    raw_field: Option<String>,
    /// Add the name of each record's file under this name
    #[arg(long, value_name = "NAME")]
    file_field: Option<String>,
    /// Read NaN, Infinity and -Infinity, which are not JSON, as this
    #[arg(long, value_name = "KIND", value_parser = choice(NON_FINITE))]
    non_finite: Option<NonFinite>,
    /// The encoding of input without a byte-order mark, such as latin1 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = InputSettings::encoding_named)]
    encoding: Option<&'static Encoding>,
}

impl InputArgs {
    pub fn settings(&self) -> InputSettings {
        let Self { format, items, keep, keep_arrays, raw_field, file_field, non_finite, encoding } = self.clone();
        InputSettings { format, items, keep, keep_arrays, raw_field, file_field, non_finite, encoding }
    }
}
