//! The few tokens that the checker looks at one by one.

/// Whether `text`, which follows a backslash, is an escape as far as it goes.
#[inline(always)]
pub fn is_escape(text: &[u8]) -> bool {
    match text {
        [b'u', digits @ ..] => digits.iter().take(4).all(u8::is_ascii_hexdigit),
        [letter, ..] => matches!(letter, b'/' | b'b' | b'f' | b'n' | b'r' | b't'),
        [] => true,
    }
}

#[inline]
pub fn is_scalar(token: &[u8]) -> bool {
    matches!(token, b"true" | b"false" | b"null") || after_number(token).is_some_and(<[u8]>::is_empty)
}

#[inline(always)]
fn after_number(text: &[u8]) -> Option<&[u8]> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let mut rest = unsigned.strip_prefix(b"0").or_else(|| after_digits(unsigned))?;
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => after_digits(exponent),
        _ => Some(rest),
    }
}

#[inline(always)]
fn after_digits(text: &[u8]) -> Option<&[u8]> {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (count > 0).then(|| &text[count..])
}
