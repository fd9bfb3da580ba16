//! Reads the integer that starts some valid JSON. Each function also returns its length.

/// Up to seven digits at once, without a sign.
#[inline(always)]
pub fn short_integer(head: &[u8; 8]) -> Option<(i64, usize)> {
    const ONES: u64 = u64::MAX / 255;
    let digits = u64::from_le_bytes(*head) ^ (ONES * b'0' as u64);
    let len = (digits & (ONES * 0xf0)).trailing_zeros() as usize / 8;
    if len == 0 || matches!(head.get(len)?, b'.' | b'e' | b'E') {
        return None;
    }
    // With zeros before them, neighbours are joined: into numbers of two digits, of four, and of eight.
    let digits = digits << (64 - 8 * len);
    let twos = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = twos.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64, len))
}

/// Any `i64` but `-0`.
#[inline(never)]
pub fn any_integer(text: &[u8]) -> Option<(i64, usize)> {
    let len = text.iter().take_while(|byte| matches!(byte, b'-' | b'0'..=b'9')).count();
    if matches!(text.get(len), Some(b'.' | b'e' | b'E')) || text[..len] == *b"-0" {
        return None;
    }
    Some((str::from_utf8(&text[..len]).ok()?.parse().ok()?, len))
}
