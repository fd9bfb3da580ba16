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

/// What `NaN`, `Infinity` and `-Infinity` are read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum NonFinite {
    /// `null`
    Null,
    /// The word, as a string
    String,
}

/// How to read the input: a manifest's `input`, or the flags that override it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InputSettings {
    /// How the input is divided into records; by default, as JSON
    pub format: Option<Format>,
    /// Stream the items of the array at this path in each document
    pub items: Option<Path>,
    /// With `items`: the fields of the document that go on each item
    pub keep: Vec<Path>,
    /// Read a top-level array as one record, not as its items
    pub keep_arrays: bool,
    /// Add each record's source text under this name
    pub raw_field: Option<String>,
    /// Add the name of each record's file under this name
    pub file_field: Option<String>,
    /// Read `NaN` and `Infinity`, which are not JSON
    pub non_finite: Option<NonFinite>,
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
            keep: if self.keep.is_empty() { defaults.keep } else { self.keep },
            file_field: self.file_field.or(defaults.file_field),
            non_finite: self.non_finite.or(defaults.non_finite),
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
            (Some(Format::Lines), ..) if self.non_finite.is_some() => {
                Some("`non_finite` needs JSON input, but the format is `lines`")
            }
            _ if self.file_field.is_some() && self.file_field == self.raw_field => {
                Some("`file_field` and `raw_field` must differ")
            }
            (_, None, _) if !self.keep.is_empty() => {
                Some("`keep` needs `items`; to keep some fields of each record, use the step `fields`")
            }
            (_, Some(items), _) => self.bad_keep(items),
            _ => None,
        }
    }

    fn bad_keep(&self, items: &Path) -> Option<&'static str> {
        let overlap = |a: &Path, b: &Path| a.contains(b) || b.contains(a);
        if self.keep.len() > u64::BITS as usize {
            Some("`keep` takes at most 64 paths")
        } else if self.keep.iter().flat_map(Path::segments).any(|segment| segment.key().is_none()) {
            Some("`keep` takes paths of keys; keep the whole array")
        } else if self.keep.iter().any(|path| overlap(path, items)) {
            Some("`keep` takes fields beside the array of `items`, and none around it or inside it")
        } else {
            let is_repeated = |(at, path)| self.keep[..at].iter().any(|earlier| overlap(earlier, path));
            self.keep
                .iter()
                .enumerate()
                .any(is_repeated)
                .then_some("one path of `keep` is inside another; leave one out")
        }
    }

    /// The encoding to convert from. UTF-8 needs none, and is checked strictly later.
    pub(crate) fn foreign_encoding(&self) -> Option<&'static Encoding> {
        self.encoding.filter(|&encoding| encoding != encoding_rs::UTF_8)
    }
}
