//! How paths and patterns are written.

use super::{Segment, Selector};

type Parsed<'a> = Result<(Selector, &'a str), &'static str>;

pub fn parse(written: &str) -> Result<Vec<Selector>, String> {
    match written.strip_prefix('/') {
        Some(pointer) => Ok(pointer.split('/').map(pointer_token).collect()),
        None => dotted(written).map_err(|cause| format!("`{written}` is not a path: {cause}")),
    }
}

/// The dotted form of `selectors`, which [`parse`] reads back.
pub fn spell(selectors: &[Selector]) -> String {
    let mut written = String::new();
    for selector in selectors {
        let dot = if written.is_empty() { "" } else { "." };
        written += &match selector {
            Selector::EveryItem => "[*]".to_owned(),
            Selector::EveryMember => format!("{dot}*"),
            Selector::One(segment) => match segment.key() {
                Some(key) if is_plain(key) => format!("{dot}{key}"),
                Some(_) => {
                    let label = segment.label(false).bytes();
                    format!("{dot}{}", String::from_utf8_lossy(&label[..label.len() - 1]))
                }
                None => format!("[{}]", segment.index().unwrap_or_default()),
            },
        };
    }
    if written.is_empty() { ".".to_owned() } else { written }
}

fn is_plain(key: &str) -> bool {
    !matches!(key, "" | "*") && !key.starts_with(['"', '/']) && !key.contains(['.', '['])
}

fn pointer_token(token: &str) -> Selector {
    let index = token.parse().ok().filter(|index: &usize| index.to_string() == token);
    let mut segment = Segment::of_key(&token.replace("~1", "/").replace("~0", "~"));
    segment.index = index;
    Selector::One(segment)
}

fn dotted(written: &str) -> Result<Vec<Selector>, &'static str> {
    if written.is_empty() {
        return Err("it is empty; write `.` for the record itself");
    }
    let (mut selectors, mut rest) = (Vec::new(), written.strip_prefix('.').unwrap_or(written));
    while !rest.is_empty() {
        let selector;
        (selector, rest) = match rest.strip_prefix('[') {
            Some(inside) => bracketed(inside)?,
            None if selectors.is_empty() => key(rest)?,
            None => key(rest.strip_prefix('.').ok_or("a dot or a bracket is missing between two of its parts")?)?,
        };
        selectors.push(selector);
    }
    Ok(selectors)
}

fn key(text: &str) -> Parsed<'_> {
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let key = strings.next().and_then(Result::ok).ok_or("a quoted key must be a whole JSON string")?;
        return Ok((Selector::One(Segment::of_key(&key)), &text[strings.byte_offset()..]));
    }
    match text.split_at(text.find(['.', '[']).unwrap_or(text.len())) {
        ("", _) => Err("a key is missing after a dot"),
        ("*", rest) => Ok((Selector::EveryMember, rest)),
        (key, rest) => Ok((Selector::One(Segment::of_key(key)), rest)),
    }
}

fn bracketed(inside: &str) -> Parsed<'_> {
    const EXPECTED: &str = "brackets take a position such as `[0]`, a quoted key, or `*`";
    let (selector, rest) = if inside.starts_with('"') {
        key(inside)?
    } else {
        match inside.split_at(inside.find(']').ok_or("a `[` is not closed")?) {
            ("*" | "", rest) => (Selector::EveryItem, rest),
            (digits, rest) => (Selector::One(Segment::of_index(digits.parse().map_err(|_| EXPECTED)?)), rest),
        }
    };
    Ok((selector, rest.strip_prefix(']').ok_or(EXPECTED)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_spelt_parses_back() {
        let keys =
            ["a", "", "*", "a.b", "[0]", "\"", "/a", "a]", "é \n", "0"].map(|key| Selector::One(Segment::of_key(key)));
        let all =
            [&keys[..], &[Selector::One(Segment::of_index(0)), Selector::EveryItem, Selector::EveryMember]].concat();
        for pair in all.iter().flat_map(|first| all.iter().map(|second| [first.clone(), second.clone()])) {
            assert!(parse(&spell(&pair)).unwrap() == pair, "{}", spell(&pair));
        }
    }
}
