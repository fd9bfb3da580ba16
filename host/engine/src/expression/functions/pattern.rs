//! `matches`, whose patterns are RE2's. The `regex` crate differs in a few places, so they are translated.

use regex::bytes::Regex;

use super::Call;
use crate::expression::constant::Constant;
use crate::expression::fault::{Fault, Result};
use crate::expression::value::Val;

pub fn prepare(pattern: &[u8]) -> Result<Constant, String> {
    compile(pattern).map(Constant::Pattern).map_err(|cause| format!("this is not a regular expression: {cause}"))
}

pub fn matches<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let text = call.text(0)?;
    if let Val::Pattern(pattern) = call.args[1] {
        return Ok(Val::Bool(pattern.is_match(text)));
    }
    let (source, last) = (call.text(1)?, &mut call.scope.last_pattern().borrow_mut().0);
    if last.as_ref().is_none_or(|(known, _)| known != source) {
        call.scope.budget.work(COMPILING)?;
        let bad = |cause| Fault::new(&format!("a pattern must be a regular expression ({cause})"), &call.args[1..]);
        *last = Some((source.to_vec(), compile(source).map_err(bad)?));
    }
    Ok(Val::Bool(last.as_ref().is_some_and(|(_, pattern)| pattern.is_match(text))))
}

/// What compiling a pattern counts as, in bytes scanned.
const COMPILING: usize = 256 << 10;

/// The parser takes memory in proportion, before any limit of its own applies.
const MAX_LENGTH: usize = 16 << 10;

fn compile(pattern: &[u8]) -> Result<Regex, String> {
    if pattern.len() > MAX_LENGTH {
        return Err(format!("it is over {MAX_LENGTH} bytes long"));
    }
    // The lines before the last would show the translated pattern.
    let cause = |error: regex::Error| error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
    Regex::new(&translate(&String::from_utf8_lossy(pattern))).map_err(cause)
}

fn translate(mut rest: &str) -> String {
    let (mut out, mut is_in_class) = (String::new(), false);
    while let Some(next) = rest.chars().next() {
        // How much to copy as it is, unless there is something to write for it.
        let (len, instead) = match (next, is_in_class) {
            ('\\', _) => escape(rest, is_in_class),
            ('[', false) => {
                is_in_class = true;
                let opening = 1 + usize::from(rest.starts_with("[^"));
                (opening + usize::from(rest[opening..].starts_with(']')), None)
            }
            ('[', true) if let Some(end) = rest.find(":]").filter(|_| rest.starts_with("[:")) => {
                class(rest, end + 2, &rest[..end + 2], true)
            }
            (']', true) => {
                is_in_class = false;
                (1, None)
            }
            // To `regex` these would start a class within the class, or an operation on classes.
            ('[' | '&' | '~', true) => (1, Some(format!("\\{next}"))),
            ('-', true) if out.ends_with('-') || rest.starts_with("--") && out.ends_with('[') => {
                (1, Some("\\-".to_owned()))
            }
            ('{', false) if !is_repetition(rest) => (1, Some("\\{".to_owned())),
            _ => (next.len_utf8(), None),
        };
        out += instead.as_deref().unwrap_or(&rest[..len]);
        rest = &rest[len..];
    }
    out
}

/// Takes the escape that starts `text`.
fn escape(text: &str, is_in_class: bool) -> (usize, Option<String>) {
    let Some(letter) = text[1..].chars().next() else { return (1, None) };
    let braced = text[1 + letter.len_utf8()..].starts_with('{').then(|| text.find('}')).flatten().map(|end| end + 1);
    let set = |members: &str| format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" });
    match letter {
        'd' | 'D' => class(text, 2, &set("0-9"), is_in_class),
        'w' | 'W' => class(text, 2, &set("0-9A-Za-z_"), is_in_class),
        's' | 'S' => class(text, 2, &set(r"\t\n\f\r "), is_in_class),
        'p' | 'P' => {
            let len = braced.unwrap_or(text.ceil_char_boundary(3));
            class(text, len, &text[..len], is_in_class)
        }
        'b' | 'B' if !is_in_class => (2, Some(format!(r"(?-u:\{letter})"))),
        'x' => (braced.unwrap_or(2), None),
        '<' | '>' => (2, Some(letter.to_string())),
        'Q' => {
            let (literal, rest) = text[2..].split_once(r"\E").unwrap_or((&text[2..], ""));
            (text.len() - rest.len(), Some(regex::escape(literal)))
        }
        '0'..='7' => {
            let digits = &text[1..=text[1..].bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count()];
            // A lone digit would be a back-reference, which neither has.
            let code = u32::from_str_radix(digits, 8).ok().filter(|_| letter == '0' || digits.len() > 1);
            (1 + digits.len(), code.map(|code| format!(r"\x{{{code:x}}}")))
        }
        _ => (1 + letter.len_utf8(), None),
    }
}

/// Writes `members` for the first `len` bytes of `text`. Inside brackets, a dash behind a class is only a dash.
fn class(text: &str, len: usize, members: &str, is_in_class: bool) -> (usize, Option<String>) {
    let has_dash = is_in_class && text[len..].starts_with('-');
    (len + usize::from(has_dash), Some(format!("{members}{}", if has_dash { r"\-" } else { "" })))
}

/// Whether `text` starts with `{2}`, `{2,}` or `{2,5}`. Any other brace is only a brace.
fn is_repetition(text: &str) -> bool {
    let after_least = text[1..].trim_start_matches(|digit: char| digit.is_ascii_digit());
    let after_most = after_least
        .strip_prefix(',')
        .map_or(after_least, |most| most.trim_start_matches(|digit: char| digit.is_ascii_digit()));
    after_least.len() + 1 < text.len() && after_most.starts_with('}')
}

#[cfg(test)]
mod tests {
    use super::compile;

    #[test]
    fn patterns_mean_what_they_do_in_re2() {
        for (pattern, hit, miss) in [
            (r"^\d+$", "123", "١٢٣"),
            (r"^\w+\s\W$", "a_1 é", "é é"),
            (r"^\S$", "\u{a0}", " "),
            (r"\bx", "éx", "ax"),
            (r"^[\w-.]+$", "a-b.c", "a/b"),
            (r"^[^\D]$", "7", "x"),
            (r"^[[:alpha:]-]+$", "a-b", "1"),
            (r"^[\p{Greek}-]+$", "α-β", "a"),
            (r"^[]a[]+$", "[a]", "b"),
            (r"^[a&&b~~]+$", "a&b~", "c"),
            (r"^[+--]$", ",", "a"),
            (r"^{id}x{2}$", "{id}xx", "{id}x"),
            (r"\<a\>", "<a>", "a"),
            (r"^\Qa.b\E+$", "a.bb", "axb"),
            (r"^\101\x{e9}\x41$", "AéA", "101"),
            (r"(?i)^é$", "É", "e"),
        ] {
            let compiled = compile(pattern.as_bytes()).unwrap_or_else(|cause| panic!("{pattern}: {cause}"));
            assert!(compiled.is_match(hit.as_bytes()) && !compiled.is_match(miss.as_bytes()), "{pattern}");
        }
    }

    #[test]
    fn a_cut_pattern_is_an_error() {
        for pattern in ["\\", "[", "[^", r"\p", r"\p{", r"[\d-", r"(\1", "[[:a"] {
            assert!(compile(pattern.as_bytes()).is_err(), "{pattern}");
        }
    }
}
