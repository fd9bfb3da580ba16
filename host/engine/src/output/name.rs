//! What an output file's name asks for.

use std::path::Path;

/// Extensions that promise something other than JSON Lines, plain or in gzip or zstd.
const NOT_WRITTEN: [&str; 10] = ["csv", "tsv", "parquet", "xlsx", "avro", "orc", "xml", "xz", "bz2", "zip"];

/// How a file is compressed.
#[derive(Clone, Copy, PartialEq)]
#[expect(missing_docs, reason = "they are the formats' names")]
pub enum Compression {
    None,
    Gzip,
    Zstd,
}

impl Compression {
    /// Refuses a name that promises a format which is not written.
    pub fn of(path: &Path) -> Result<Self, String> {
        let extension = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let compression = match extension(path).as_str() {
            "gz" => Self::Gzip,
            "zst" | "zstd" => Self::Zstd,
            _ => Self::None,
        };
        match extension(&if compression == Self::None { path.to_owned() } else { path.with_extension("") }) {
            format if NOT_WRITTEN.contains(&format.as_str()) => Err(format!(
                "the name {} promises {format}, and the output is JSON Lines; end it in .jsonl, .jsonl.gz or .jsonl.zst",
                path.display()
            )),
            _ => Ok(compression),
        }
    }
}
