//! Keeps the values that a step took from the environment out of whatever is printed of it.

use std::borrow::Cow;
use std::sync::Arc;

/// A value shorter than this is hidden only as a whole word, or `5` would garble `line 25`.
const SHORT: usize = 8;

/// Each text to hide with what stands in its place, the longest first.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Vec<(String, String)>>);

impl Secrets {
    /// From the name of each variable, and a text that it gave.
    pub fn new<'a>(values: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut hidden = Vec::new();
        for (name, value) in values {
            let (json, debug) = (serde_json::Value::from(value).to_string(), format!("{value:?}"));
            // What a plugin prints is logged line by line, and messages quote values with escapes.
            let forms =
                value.lines().map(str::trim).chain([value, &json[1..json.len() - 1], &debug[1..debug.len() - 1]]);
            // Of an expression, a message may quote one literal.
            let literals = value.split(['"', '\'']).skip(1).step_by(2);
            hidden.extend(
                forms.chain(literals).filter(|form| !form.is_empty()).map(|form| (form.to_owned(), format!("${name}"))),
            );
        }
        hidden.sort_by(|(a, _), (b, _)| (b.len(), a).cmp(&(a.len(), b)));
        hidden.dedup_by(|(a, _), (b, _)| a == b);
        Self(Arc::new(hidden))
    }

    /// The length of the longest.
    pub fn max_len(&self) -> usize {
        self.0.first().map_or(0, |(value, _)| value.len())
    }

    pub fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let (mut shown, mut copied) = (String::new(), 0);
        for (at, _) in text.char_indices().take_while(|_| !self.0.is_empty()) {
            let is_here = |(value, _): &&(String, String)| {
                let is_word = |after: &str| {
                    !text[..at].ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
                };
                at >= copied
                    && text[at..].strip_prefix(value).is_some_and(|after| value.len() >= SHORT || is_word(after))
            };
            if let Some((value, name)) = self.0.iter().find(is_here) {
                shown.extend([&text[copied..at], name]);
                copied = at + value.len();
            }
        }
        if copied == 0 { text.into() } else { (shown + &text[copied..]).into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_hidden_in_each_form_that_a_message_may_give_it() {
        let secrets = Secrets::new([("KEY", "first \"line\"\nsecond line"), ("SIZE", "5"), ("EMPTY", "")]);
        assert_eq!(secrets.hide("got first \"line\"\nsecond line."), "got $KEY.");
        assert_eq!(secrets.hide(r#"got "first \"line\"\nsecond line""#), r#"got "$KEY""#);
        assert_eq!(secrets.hide("xsecond linex"), "x$KEYx");
        assert_eq!(secrets.hide("5 is bad at line 25"), "$SIZE is bad at line 25");
    }
}
