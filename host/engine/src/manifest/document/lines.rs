//! Lines, indents and comments in YAML text that ends in a newline.

use std::ops::Range;

pub fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// Just past the newline.
pub fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |newline| at + newline + 1)
}

pub fn column(text: &str, at: usize) -> usize {
    at - line_start(text, at)
}

pub fn starts_line(text: &str, at: usize) -> bool {
    text[line_start(text, at)..at].trim_ascii().is_empty()
}

/// Whether nothing but a comma and a comment shares the lines of `part`.
pub fn has_own_lines(text: &str, part: &Range<usize>) -> bool {
    let rest = &text[part.end..line_end(text, part.end)];
    let rest = rest.strip_prefix(',').unwrap_or(rest);
    starts_line(text, part.start) && (rest.trim_ascii().is_empty() || is_comment(rest))
}

pub fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

pub fn is_comment(line: &str) -> bool {
    line.trim_ascii_start().starts_with('#')
}

/// Where the first token at or after `at` starts. `at` must lie between two tokens.
pub fn next_token(text: &str, mut at: usize) -> usize {
    loop {
        at = text.len() - text[at..].trim_ascii_start().len();
        if !text[at..].starts_with('#') {
            return at;
        }
        at = line_end(text, at);
    }
}

/// Where the comment lines start that stand directly above the token at `at`, no further in than it is. Those at the top
/// of the file are about the file.
pub fn comments_above(text: &str, at: usize) -> usize {
    let own = line_start(text, at);
    let is_above = |line: &&str| is_comment(line) && indent_of(line) <= at - own;
    let start = own - text[..own].split_inclusive('\n').rev().take_while(is_above).map(str::len).sum::<usize>();
    if start == 0 { own } else { start }
}

/// The end of the lines of `part`, with any comment lines below it that are further in than it is.
pub fn lines_end(text: &str, part: &Range<usize>) -> usize {
    let end = line_end(text, part.end);
    let is_inside = |line: &&str| is_comment(line) && indent_of(line) > column(text, part.start);
    end + text[end..].split_inclusive('\n').take_while(is_inside).map(str::len).sum::<usize>()
}

/// `text` with each line after the first moved from column `from` to column `to`.
pub fn shifted(text: &str, from: usize, to: usize) -> String {
    let shift = |(number, line): (usize, &str)| match number == 0 || line.trim_ascii().is_empty() {
        true => line.to_owned(),
        false => " ".repeat(to) + &line[indent_of(line).min(from)..],
    };
    text.split_inclusive('\n').enumerate().map(shift).collect()
}

/// The comments in `range` of `text`, where `scalars` are the only places in which `#` starts none.
pub fn comments(text: &str, range: Range<usize>, scalars: &[Range<usize>]) -> Vec<String> {
    let (mut found, mut from) = (Vec::new(), range.start);
    for at in text[range.clone()].match_indices('#').map(|(at, _)| range.start + at) {
        if at >= from && !scalars.iter().any(|scalar| scalar.contains(&at)) {
            from = line_end(text, at);
            found.push(text[at..from].trim_ascii_end().to_owned());
        }
    }
    found
}
