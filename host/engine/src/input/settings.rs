use encoding_rs::Encoding;
use unspool_sdk::Path;

/// How the input is divided into records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// Any sequence of JSON values
    #[default]
    Json,
    /// Each line of text becomes {"_raw": line}
    Lines,
}

/// How to read the input: a manifest's `input`, or the flags that override it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InputSettings {
    /// How the input is divided into records; by default, as JSON
    pub format: Option<Format>,
    /// Stream the items of the array at this path in each document
    pub items: Option<Path>,
    /// Read a top-level array as one record, not as its items
    pub keep_arrays: bool,
    /// Add each record's source text under this name
    pub raw_field: Option<String>,
    /// The encoding of input without a byte-order mark, such as latin1; by default, UTF-8
    pub encoding: Option<&'static Encoding>,
}

impl InputSettings {
    /// The encoding with this name, or a message that there is none.
    pub fn encoding_named(name: &str) -> Result<&'static Encoding, String> {
        // Python's spellings, such as `latin-1` and `shift-jis`, differ from the standard's in dashes.
        [name, &name.replace('_', "-"), &name.replace(['-', '_'], "")]
            .into_iter()
            .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
            .ok_or_else(|| format!("unknown encoding `{name}`; try utf-8, utf-16le, latin1, windows-1252 or shift_jis"))
    }

    /// These settings, with `defaults` for whatever they leave unset.
    pub(crate) fn or(self, defaults: Self) -> Self {
        Self {
            format: self.format.or(defaults.format),
            items: self.items.or(defaults.items),
            keep_arrays: self.keep_arrays || defaults.keep_arrays,
            raw_field: self.raw_field.or(defaults.raw_field),
            encoding: self.encoding.or(defaults.encoding),
        }
    }

    pub(crate) fn contradiction(&self) -> Option<&'static str> {
        match (self.format, &self.items, self.keep_arrays) {
            (Some(Format::Lines), Some(_), _) => Some("`items` needs JSON input, but the format is `lines`"),
            (Some(Format::Lines), _, true) => Some("`keep_arrays` needs JSON input, but the format is `lines`"),
            (_, Some(_), true) => Some("`items` streams an array and `keep_arrays` keeps it whole; choose one"),
            _ => None,
        }
    }

    /// The encoding to convert from. UTF-8 needs none, and is checked strictly later.
    pub(crate) fn foreign_encoding(&self) -> Option<&'static Encoding> {
        self.encoding.filter(|&encoding| encoding != encoding_rs::UTF_8)
    }
}
