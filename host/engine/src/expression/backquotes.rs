//! Back-quoted names. CEL's grammar has them only after a dot, and only of a few characters. So each is replaced by
//! a plain name before parsing, and may then stand wherever a name can and hold anything.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Strings and comments are matched too, so that back-quotes inside them are passed over.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let raw = r#"\b(?i:b?r|rb)(?:"""(?s:.*?)"""|'{3}(?s:.*?)'{3}|"[^"]*"|'[^']*')"#;
    let escaped = r#""""(?s:\\.|.)*?"""|'{3}(?s:\\.|.)*?'{3}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"#;
    Regex::new(&format!("{raw}|{escaped}|//.*|`([^`]+)`")).expect("it is a valid pattern")
});

/// The names that were back-quoted, by what stands for each.
#[derive(Default)]
pub struct Backquoted(HashMap<String, String>);

impl Backquoted {
    /// Returns `source` with plain names, padded so that as far as can be all else stays in its column.
    pub fn replace(source: &str) -> (String, Self) {
        if !source.contains('`') {
            return (source.to_owned(), Self::default());
        }
        let mut names = HashMap::new();
        let mut unused = (0..).map(|number| format!("_{number}")).filter(|name| !source.contains(name));
        let replaced = TOKEN.replace_all(source, |token: &Captures| {
            let Some(name) = token.get(1) else { return token[0].to_owned() };
            let plain = unused.next().unwrap_or_default();
            names.insert(plain.clone(), name.as_str().to_owned());
            format!(" {plain:width$} ", width = name.as_str().chars().count())
        });
        (replaced.into_owned(), Self(names))
    }

    /// The name that `parsed` stands for, if it was back-quoted.
    pub fn get(&self, parsed: &str) -> Option<&str> {
        self.0.get(parsed).map(String::as_str)
    }
}
