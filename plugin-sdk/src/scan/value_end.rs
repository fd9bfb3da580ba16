//! Finds where one value ends, with no index.

use fearless_simd::{Level, dispatch, prelude::*, u8x16};

use super::block::{BLOCK, bytes_at};
use super::parts::Separators;

/// The length of the item or member's value that starts `text`, which is valid and compact.
#[inline(always)]
pub fn value_len(text: &[u8]) -> usize {
    match text[0] {
        b'[' | b'{' => container_len(text),
        b'"' => {
            let mut at = find(text, 1, [b'"', b'\\', b'"']);
            while text[at] != b'"' {
                at = find(text, at + 2, [b'"', b'\\', b'"']);
            }
            at + 1
        }
        _ => find(text, 1, [b',', b']', b'}']),
    }
}

/// The first of three bytes from `at` on. There must be one.
#[inline(always)]
fn find(text: &[u8], mut at: usize, [a, b, c]: [u8; 3]) -> usize {
    dispatch!(Level::new(), simd => {
        while let Some(bytes) = text[at..].first_chunk::<16>() {
            let bytes = u8x16::from_slice(simd, bytes);
            match (bytes.simd_eq(a) | bytes.simd_eq(b) | bytes.simd_eq(c)).to_bitmask() {
                0 => at += 16,
                found => return at + found.trailing_zeros() as usize,
            }
        }
        at + text[at..].iter().take_while(|byte| ![a, b, c].contains(byte)).count()
    })
}

#[inline(never)]
fn container_len(text: &[u8]) -> usize {
    let (mut at, mut separators) = (1, Separators::default());
    dispatch!(Level::new(), simd => loop {
        let found = separators.advance(simd, bytes_at(text, at, &mut None));
        at += BLOCK;
        if separators.has_ended() {
            break at - found.leading_zeros() as usize;
        }
    })
}
