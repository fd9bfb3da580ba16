//! What is to be written, from settings and from the file's name.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::table::MAX_COLUMNS;

/// Extensions that promise something that is not written.
const NOT_WRITTEN: [&str; 7] = ["xlsx", "avro", "orc", "xml", "xz", "bz2", "zip"];

/// The form that records are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OutputFormat {
    /// A record on each line.
    Jsonl,
    /// One JSON array.
    Array,
    /// A table with commas.
    Csv,
    /// A table with tabs.
    Tsv,
    /// A table with types.
    Parquet,
}

/// How to write the output: a manifest's `output`, or the flags that override it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct OutputSettings {
    /// By default, what the file's name says.
    pub format: Option<OutputFormat>,
    /// A table's columns; by default, all that any record has.
    pub columns: Vec<String>,
    /// Whether to leave cells as they are that a spreadsheet would take for formulas.
    pub exact_cells: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
}

/// Settings that have been checked against each other and the file's name.
pub struct OutputPlan {
    pub(super) path: Option<PathBuf>,
    pub(super) format: OutputFormat,
    pub(super) compression: Compression,
    pub(super) columns: Vec<String>,
    pub(super) exact_cells: bool,
}

impl OutputPlan {
    /// For the file at `path`, or for standard output. What `chosen` leaves unset comes from `manifest`.
    pub fn new(path: Option<&Path>, chosen: &OutputSettings, manifest: &OutputSettings) -> Result<Self, String> {
        let (named, compression) = path.map_or(Ok((None, Compression::None)), read_name)?;
        let format = chosen.format.or(manifest.format).or(named).unwrap_or(OutputFormat::Jsonl);
        let is_table = !matches!(format, OutputFormat::Jsonl | OutputFormat::Array);
        let columns = if chosen.columns.is_empty() { &manifest.columns } else { &chosen.columns };
        let repeated = columns.iter().take(MAX_COLUMNS).enumerate().find(|&(at, name)| columns[..at].contains(name));
        Err(match () {
            () if chosen.format.is_none() && named.is_some_and(|named| named != format) => {
                "the file's name and the manifest's `output` ask for different formats; choose one with `--to`"
                    .to_owned()
            }
            () if format == OutputFormat::Parquet && compression != Compression::None => {
                "Parquet is compressed inside, and readers expect no more; end the name in .parquet".to_owned()
            }
            // The manifest's own are for when it writes its own format.
            () if !is_table && (!chosen.columns.is_empty() || !columns.is_empty() && chosen.format.is_none()) => {
                "only a table has columns; add `--to csv`, or keep fields with `-e 'fields keep=a,b'`".to_owned()
            }
            () if columns.len() > MAX_COLUMNS => format!("a table may have at most {MAX_COLUMNS} columns"),
            () if let Some((_, name)) = repeated => format!("the column `{name}` is chosen twice"),
            () => {
                let (path, exact_cells) = (path.map(Path::to_owned), chosen.exact_cells || manifest.exact_cells);
                return Ok(Self { path, format, compression, columns: columns.clone(), exact_cells });
            }
        })
    }

    /// The format that was settled on.
    pub fn format(&self) -> OutputFormat {
        self.format
    }
}

fn read_name(path: &Path) -> Result<(Option<OutputFormat>, Compression), String> {
    let extension = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let compression = match extension(path).as_str() {
        "gz" => Compression::Gzip,
        "zst" | "zstd" => Compression::Zstd,
        _ => Compression::None,
    };
    let format = match extension(&if compression == Compression::None {
        path.to_owned()
    } else {
        path.with_extension("")
    })
    .as_str()
    {
        "csv" => Some(OutputFormat::Csv),
        "tsv" => Some(OutputFormat::Tsv),
        "parquet" => Some(OutputFormat::Parquet),
        other if NOT_WRITTEN.contains(&other) => {
            return Err(format!(
                "the name {} promises {other}, which is not written; end it in .jsonl, .csv or .tsv, with .gz or .zst if you like, or in .parquet",
                path.display()
            ));
        }
        _ => None,
    };
    Ok((format, compression))
}
