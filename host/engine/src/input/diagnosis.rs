//! Says what text that is not JSON seems to be.

use serde::de::IgnoredAny;
use unspool_sdk::scan::{MAX_DEPTH, is_space};

use super::marks::SEPARATOR;
use crate::reason::Reason;

pub fn not_utf8() -> Reason {
    Reason::new(NOT_UTF8).with_detail("name its encoding with `--encoding`, such as `--encoding latin1`")
}

pub fn never_closed() -> Reason {
    Reason::new(CUT_SHORT).with_detail("it is never closed")
}

const NOT_UTF8: &str = "the text is not UTF-8";
const NON_FINITE_REMEDY: &str = "`--non-finite null` or `--non-finite string` reads them";
const CUT_SHORT: &str = "the record is cut short";

/// How far past the damage a diagnosis may look, within its line.
const LOOKAHEAD: usize = 200;
const EXCERPT: usize = 40;

/// What is wrong with a value. Offsets count from its start.
#[derive(Clone, Copy)]
pub enum Damage {
    /// It stops being JSON here, or the input ends here.
    Syntax(usize),
    TooDeep(usize),
    /// It is valid, but what stands here shows that it is not a record.
    NotAlone(usize),
    /// It is a number that ends here, with the element of a sequence that it is in.
    CutNumber(usize),
    /// In a streamed document: a comma stands before this closing bracket.
    TrailingComma,
    /// In a streamed document: other punctuation was due here.
    Unexpected,
}

impl Damage {
    pub fn offset(self) -> usize {
        match self {
            Self::Syntax(at) | Self::TooDeep(at) | Self::NotAlone(at) | Self::CutNumber(at) => at,
            Self::TrailingComma | Self::Unexpected => 0,
        }
    }
}

/// What follows the stamp that `text` starts with, from its `]` on. A stamp, such as `[12,345]` or
/// `[INFO]`, is short and holds no string, bracket or newline. Empty if `text` ends inside one.
fn behind_stamp(text: &[u8]) -> Option<&[u8]> {
    let inside = text.strip_prefix(b"[")?;
    let len = inside.iter().take(LOOKAHEAD).take_while(|byte| !b"\"{[]\n".contains(byte)).count();
    Some(&inside[len..]).filter(|rest| matches!(rest, [] | [b']', ..]))
}

/// Whether `text`, which is JSON so far, starts as a line of a log might.
pub fn may_be_log_line(text: &[u8]) -> bool {
    behind_stamp(text).is_some()
}

/// Whether `text`, which is damaged, is better called a line of a log than a broken array.
pub fn is_log_line(text: &[u8]) -> bool {
    let Some([_, rest @ ..]) = behind_stamp(text) else { return false };
    !matches!(
        rest.iter().copied().find(|byte| !b" \t\r".contains(byte)),
        None | Some(b'\n' | SEPARATOR | b',' | b']' | b'}')
    )
}

/// The part of `text` that a diagnosis rests on, once all of it has come. Its extent does not depend
/// on how reads were split, so neither does the diagnosis.
pub fn evidence(text: &[u8], damage: Damage, is_all: bool) -> Option<&[u8]> {
    let at = damage.offset().min(text.len());
    let ahead = &text[at..text.len().min(at + LOOKAHEAD)];
    match memchr::memchr2(b'\n', SEPARATOR, ahead) {
        Some(end) => Some(&text[..=at + end]),
        None => (is_all || ahead.len() == LOOKAHEAD).then(|| &text[..at + ahead.len()]),
    }
}

/// Explains damage in a value that starts `text`, on `line`.
pub fn explain(text: &[u8], damage: Damage, line: u64) -> Reason {
    let is_bare = !matches!(text.first(), Some(b'{' | b'['));
    if let Some(format) = binary_format(text) {
        Reason::new(format!("this looks like {format}, not JSON"))
            .with_detail("unpack or convert it first; only gzip and zstd are read as they are")
    } else if let Some(reason) = encoding_fault(text, damage.offset()) {
        reason
    } else if matches!(damage, Damage::CutNumber(_)) {
        Reason::new("the number may be cut short").with_detail("in a sequence, a newline must follow it")
    } else if is_log_line(text) || is_bare && (text[0] != b'"' || matches!(damage, Damage::NotAlone(_))) {
        other_text(text.split(|&byte| matches!(byte, b'\n' | SEPARATOR)).next().unwrap_or(text).trim_ascii_end())
    } else {
        broken_json(text, damage, line)
    }
}

/// Explains damage in the part of a streamed document that starts `text`.
pub fn in_stream(text: &[u8], damage: Damage, line: u64) -> Reason {
    let text = evidence(text, damage, true).unwrap_or(text);
    encoding_fault(text, damage.offset()).unwrap_or_else(|| broken_json(text, damage, line))
}

fn binary_format(text: &[u8]) -> Option<&'static str> {
    // A tar file starts with a name, padded with zeros to this length.
    const TAR_NAME: usize = 100;
    Some(match text {
        [0xfd, b'7', b'z', b'X', b'Z', ..] => "xz",
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "bzip2",
        [0x04, 0x22, 0x4d, 0x18, ..] => "lz4",
        [b'P', b'K', 3, 4, ..] => "a zip archive",
        [b'P', b'A', b'R', b'1', 0x15, ..] => "Parquet",
        _ if text.get(TAR_NAME - 2..TAR_NAME + 2) == Some(&[0, 0, b'0', b'0']) => "a tar archive",
        _ => return None,
    })
}

fn encoding_fault(text: &[u8], at: usize) -> Option<Reason> {
    let near = &text[..text.len().min(at + 4)];
    if near.len() >= 4 && near[..4].iter().filter(|&&byte| byte == 0).count() == 2 {
        return Some(
            Reason::new(NOT_UTF8)
                .with_detail("it looks like UTF-16 without a byte-order mark; try `--encoding utf-16le`"),
        );
    }
    str::from_utf8(near).is_err_and(|error| error.error_len().is_some()).then(not_utf8)
}

fn other_text(line: &[u8]) -> Reason {
    let count = |delimiter: u8| line.iter().filter(|&&byte| byte == delimiter).count();
    let is_table = !line.starts_with(b"[") && b",;\t".iter().any(|&delimiter| count(delimiter) > count(b' ') / 2);
    let (kind, remedy) = match line {
        [b',' | b':' | b']' | b'}', ..] => ("stray punctuation between records", "remove it"),
        [b'/', b'/' | b'*', ..] | [b'#', ..] => ("a comment is not JSON", "remove it"),
        [b'<', ..] => ("this looks like XML or HTML, not JSON", "convert it first"),
        [b'N', b'a', b'N'] => ("NaN is not JSON", NON_FINITE_REMEDY),
        _ if is_table => {
            ("this looks like CSV, not JSON", "convert it first, or read each line as text with `--format lines`")
        }
        _ => ("this is a line of text, not JSON", "remove a title or log line, or read lines with `--format lines`"),
    };
    Reason::new(kind).with_detail(excerpt(line)).with_note(remedy)
}

fn broken_json(text: &[u8], damage: Damage, first_line: u64) -> Reason {
    let (before, after) = text.split_at(damage.offset().min(text.len()));
    let word_start =
        before.iter().rposition(|&byte| is_space(byte) || b"{}[],:\"".contains(&byte)).map_or(0, |at| at + 1);
    let word = &text[word_start..];
    let starts_with_any = |words: &[&str]| words.iter().any(|start| word.starts_with(start.as_bytes()));
    let kind = match (damage, after) {
        (Damage::TooDeep(_), _) => {
            return Reason::new("the record is nested too deep")
                .with_detail(format!("the limit is {MAX_DEPTH} levels"));
        }
        (Damage::NotAlone(_), [b',', ..]) => "a trailing comma follows the record",
        (Damage::NotAlone(_), [b':' | b']' | b'}', ..]) => "stray punctuation follows the record",
        (Damage::TrailingComma, _) => "a trailing comma is not JSON",
        (Damage::Unexpected, _) => "a comma, colon or closing bracket is missing",
        (_, []) => {
            return Reason::new(CUT_SHORT).with_detail("the input ends inside it, so the file may be incomplete");
        }
        (_, [b'{' | b'[' | SEPARATOR, ..]) if before.ends_with(b"\n") => return never_closed(),
        (_, [b']' | b'}', ..]) if before.trim_ascii_end().ends_with(b",") => "a trailing comma is not JSON",
        _ if starts_with_any(&["NaN", "Infinity", "-Infinity"]) => {
            let place = place(text, word_start.min(before.len()), first_line);
            return Reason::new("NaN and Infinity are not JSON").with_detail(place).with_note(NON_FINITE_REMEDY);
        }
        _ if starts_with_any(&["None", "True", "False"]) => "Python's None, True and False are not JSON",
        _ if starts_with_any(&["'"]) => "single quotes are not JSON",
        _ if starts_with_any(&["\u{a0}", "\u{201c}"]) => "non-breaking spaces and curly quotes are not JSON",
        _ if starts_with_any(&["//", "/*", "#"]) => "a comment is not JSON",
        (Damage::NotAlone(_), _) => "other text follows the record on its line",
        (_, [b'\n' | SEPARATOR, ..] | [b'\r', b'\n', ..]) => CUT_SHORT,
        _ => {
            return Reason::new("this is not JSON")
                .with_detail(parser_message(text) + &place(text, word_start, first_line));
        }
    };
    Reason::new(kind).with_detail(place(text, word_start.min(before.len()), first_line))
}

fn parser_message(text: &[u8]) -> String {
    let message = serde_json::from_slice::<IgnoredAny>(text).err().map(|error| error.to_string()).unwrap_or_default();
    message.rsplit_once(" at line ").map_or(String::new(), |(cause, _)| format!("{cause}; "))
}

/// Points at offset `at`, with the text on either side of it.
fn place(text: &[u8], at: usize, first_line: u64) -> String {
    let line_start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
    let line = first_line + memchr::memchr_iter(b'\n', &text[..at]).count() as u64;
    let around = &text[line_start.max(at.saturating_sub(EXCERPT / 2))..];
    let around = around.strip_suffix(&[SEPARATOR]).unwrap_or(around).trim_ascii();
    format!("see line {line}, near {}", excerpt(around))
}

fn excerpt(text: &[u8]) -> String {
    let shown = String::from_utf8_lossy(&text[..text.len().min(EXCERPT)]);
    format!("`{}{}`", shown.trim_matches(char::REPLACEMENT_CHARACTER), if text.len() > EXCERPT { "..." } else { "" })
}
