//! Scans inside one string, or another short run of text.

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x32};

use super::block::{BLOCK, Block, bytes_at, first, positions};
use crate::Buffer;
use crate::span::Span;

/// Calls `visit` with the offset of each `byte` in `text`. Unlike `memchr`, it may look past the end
/// of a span, so short ones are as quick as long.
#[inline(always)]
pub fn find_each(text: Span, byte: u8, mut visit: impl FnMut(usize)) {
    dispatch!(Level::new(), simd => {
        let mut at = 0;
        while at < text.len() {
            for position in positions(Block::load(simd, &text.onward()[at..]).equal(byte) & first(text.len() - at)) {
                visit(at + position);
            }
            at += BLOCK;
        }
    });
}

/// Whether `text`, which is most often short, has `byte`.
#[inline(always)]
pub fn has_byte(text: Span, byte: u8) -> bool {
    match text.onward().first_chunk::<16>().filter(|_| text.len() <= 16) {
        Some(bytes) => dispatch!(Level::new(), simd => {
            ((u8x16::from_slice(simd, bytes).simd_eq(byte).to_bitmask() as u16).trailing_zeros() as usize) < text.len()
        }),
        None => text.bytes().contains(&byte),
    }
}

/// Whether `text` starts with `start`, which is most often short.
#[inline(always)]
pub fn starts_with(text: Span, start: Span) -> bool {
    match (text.onward().first_chunk::<32>(), start.onward().first_chunk::<32>()) {
        (Some(left), Some(right)) if start.len() <= text.len().min(32) => dispatch!(Level::new(), simd => {
            let equal = u8x32::from_slice(simd, left).simd_eq(u8x32::from_slice(simd, right));
            equal.to_bitmask().trailing_ones() as usize >= start.len()
        }),
        _ => text.bytes().starts_with(start.bytes()),
    }
}

/// The offset of the closing quote of the string that starts `text`, and whether it has escapes.
#[inline(always)]
pub fn string_end(text: &[u8]) -> (usize, bool) {
    // Most are keys, which end within one vector and have no escapes.
    if let Some(bytes) = text.first_chunk::<17>() {
        let (quotes, backslashes) = dispatch!(Level::new(), simd => {
            let bytes = u8x16::from_slice(simd, &bytes[1..]);
            (bytes.simd_eq(b'"').to_bitmask() as u32, bytes.simd_eq(b'\\').to_bitmask() as u32)
        });
        if quotes.trailing_zeros() < backslashes.trailing_zeros() {
            return (1 + quotes.trailing_zeros() as usize, false);
        }
    }
    long_string_end(text)
}

#[inline(never)]
fn long_string_end(text: &[u8]) -> (usize, bool) {
    let mut at = 1;
    dispatch!(Level::new(), simd => while let Some(bytes) = text[at..].first_chunk::<16>() {
        let bytes = u8x16::from_slice(simd, bytes);
        let plain = ((bytes.simd_eq(b'"') | bytes.simd_eq(b'\\')).to_bitmask() as u16).trailing_zeros() as usize;
        at += plain;
        if plain < 16 {
            break;
        }
    });
    let mut has_escapes = false;
    while text[at] != b'"' {
        has_escapes |= text[at] == b'\\';
        at += 1 + usize::from(text[at] == b'\\');
    }
    (at, has_escapes)
}

/// Appends UTF-8 `text` as a JSON string, with the same escapes that serde_json would use.
#[inline(never)]
pub fn quote(text: Span, out: &mut Buffer) {
    out.push(b'"');
    dispatch!(Level::new(), simd => for at in (0..text.len()).step_by(BLOCK) {
        let (rest, mut spare) = (text.slice(at..text.len()), None);
        let (block, len) = (Block::new(simd, bytes_at(rest.onward(), 0, &mut spare)), rest.len().min(BLOCK));
        let (marks, controls) = ((block.equal(b'"') | block.equal(b'\\')) & first(len), block.at_most(0x1f) & first(len));
        match rest.onward().first_chunk() {
            Some(window) if controls == 0 => quote_block(window, len, marks, out),
            _ => quote_slowly(rest.slice(0..len), marks | controls, out),
        }
    });
    out.push(b'"');
}

/// Appends `window[..len]` with a backslash before each of `marks`. Every copy has a fixed size, and overshoots.
#[inline(always)]
fn quote_block(window: &[u8; 2 * BLOCK], len: usize, marks: u64, out: &mut Buffer) {
    let start = out.len();
    let room = out.make_room(0)[start..].first_chunk_mut::<{ 3 * BLOCK + 1 }>().expect("there is room to overshoot");
    room[..BLOCK].copy_from_slice(&window[..BLOCK]);
    let mut added = 0;
    for position in positions(marks) {
        let (from, to) = (position % BLOCK, (position + added) % (2 * BLOCK));
        room[to] = b'\\';
        room[to + 1..][..BLOCK].copy_from_slice(&window[from..][..BLOCK]);
        added += 1;
    }
    out.set_len(start + len + added);
}

#[inline(never)]
fn quote_slowly(text: Span, marks: u64, out: &mut Buffer) {
    let mut copied = 0;
    for position in positions(marks) {
        out.copy(text.slice(copied..position));
        out.push(b'\\');
        // A quote or a backslash then starts the next run, as itself.
        copied = position;
        if let control @ ..0x20 = text.onward()[copied] {
            escape_control(control, out);
            copied += 1;
        }
    }
    out.copy(text.slice(copied..text.len()));
}

#[inline(never)]
fn escape_control(byte: u8, out: &mut Buffer) {
    match b"\x08\t\n\x0c\r".iter().position(|&known| known == byte) {
        Some(which) => out.push(b"btnfr"[which]),
        None => out.extend(&[b'u', b'0', b'0', b'0' + (byte >> 4), b"0123456789abcdef"[usize::from(byte & 15)]]),
    }
}
