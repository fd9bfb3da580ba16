//! Keeps the values that a step took from the environment out of whatever is printed of it.
//!
//! A message may quote a value cut short, in part, or with escapes in it. So any run of its bytes is hidden.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

/// The shortest run that is hidden. A shorter value is hidden only as a whole word, or `5` would garble `line 25`.
const RUN: usize = 6;

/// Each run or short value, with the name of its variable.
#[derive(Clone, Default)]
pub struct Secrets(Arc<HashMap<Box<[u8]>, Arc<str>>>);

impl Secrets {
    /// From the name of each variable, and a text that it gave.
    pub fn new<'a>(values: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut hidden = HashMap::new();
        for (name, value) in values.into_iter().filter(|(_, value)| !value.is_empty()) {
            let name = Arc::<str>::from(name);
            hidden.extend(value.as_bytes().windows(RUN.min(value.len())).map(|run| (run.into(), name.clone())));
        }
        Self(Arc::new(hidden))
    }

    pub fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let (mut shown, mut hidden_until) = (String::new(), 0);
        for at in (0..text.len()).take_while(|_| !self.0.is_empty()) {
            let Some((name, end)) = self.find_at(text, at) else { continue };
            let start = text.floor_char_boundary(at);
            if start > hidden_until || hidden_until == 0 {
                shown.extend([&text[hidden_until..start], "$", name]);
            }
            hidden_until = text.ceil_char_boundary(end).max(hidden_until);
        }
        if hidden_until == 0 { text.into() } else { (shown + &text[hidden_until..]).into() }
    }

    /// The variable of which some text starts `at`, and where that ends.
    fn find_at(&self, text: &str, at: usize) -> Option<(&str, usize)> {
        let is_word = |end: usize| {
            text.get(..at).is_some_and(|before| !before.ends_with(char::is_alphanumeric))
                && text.get(end..).is_some_and(|after| !after.starts_with(char::is_alphanumeric))
        };
        let mut ends = (at + 1..=text.len().min(at + RUN)).rev().filter(|&end| end == at + RUN || is_word(end));
        ends.find_map(|end| Some((&**self.0.get(&text.as_bytes()[at..end])?, end)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_hidden_in_each_form_that_a_message_may_give_it() {
        let long = "0123456789abcdef".repeat(100);
        let secrets =
            Secrets::new([("KEY", "pässw0rd \"XYZ-123\"\nsecond line"), ("SIZE", "5"), ("EMPTY", ""), ("LONG", &long)]);
        for (text, shown) in [
            ("got pässw0rd \"XYZ-123\"\nsecond line.", "got $KEY."),
            (r#"got p\u00e4ssw0rd \"XYZ-123\"\nsecond l"#, r#"got p\u00e4$KEY\$KEY\"\n$KEY"#),
            ("5 is bad at line 25", "$SIZE is bad at line 25"),
            (&format!("bad: {}...", &long[..200]), "bad: $LONG..."),
            ("éssw0rdé", "é$KEYé"),
        ] {
            assert_eq!(secrets.hide(text), shown);
        }
    }
}
