//! Searches for keys. These loops keep little, since in WebAssembly more would double their cost. So each
//! gives up on a hard case (an escape that could hide a match, no room to read ahead), and its caller
//! walks the members instead.

use std::ops::{ControlFlow, Range};

use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x16};

use super::block::{BLOCK, Block, bytes_at, positions};
use super::parts::Separators;

/// How many bytes of each member are compared.
pub const HEAD: usize = 16;

/// The start of a plainly spelt `"key":`, ready to compare with many.
#[derive(Clone, Copy)]
pub struct Needle {
    head: [u8; HEAD],
    len: u32,
}

impl Needle {
    /// No member starts like this.
    pub const NONE: Self = Self { head: [0; HEAD], len: 1 };

    pub fn new(label: &[u8]) -> Self {
        // No member has a zero byte, so the padding ends every comparison in time.
        Self { head: std::array::from_fn(|at| label.get(at).copied().unwrap_or(0)), len: label.len().min(HEAD) as u32 }
    }

    /// Whether the member that starts `text` begins like this, if that can be told at a glance.
    #[inline(always)]
    pub fn starts(&self, text: &[u8]) -> Option<bool> {
        dispatch!(Level::new(), simd => self.begins(simd, text, 0))
    }

    /// Whether the member at `start` begins like this.
    #[inline(always)]
    fn begins<S: Simd>(&self, simd: S, text: &[u8], start: usize) -> Option<bool> {
        let head = text.get(start..)?.first_chunk::<{ HEAD + 1 }>()?;
        let equal = u8x16::from_slice(simd, &head[..HEAD]).simd_eq(u8x16::from_slice(simd, &self.head));
        let agreed = (equal.to_bitmask() as u16).trailing_ones();
        (agreed == self.len || head[agreed as usize] != b'\\').then_some(agreed == self.len)
    }
}

/// Calls `visit` with the offset of each comma of the container whose inside goes on at `from`, and last
/// with that of its closing bracket.
#[inline(always)]
fn each_separator<S: Simd, T>(
    simd: S,
    text: &[u8],
    from: usize,
    mut visit: impl FnMut(usize, bool) -> ControlFlow<Option<T>>,
) -> Option<T> {
    let (mut separators, mut at) = (Separators::default(), from);
    loop {
        let mut found = separators.advance(simd, bytes_at(text, at, &mut None));
        while let Some(position) = positions(found).next() {
            found &= found - 1;
            if let ControlFlow::Break(outcome) = visit(at + position, separators.has_ended() && found == 0) {
                return outcome;
            }
        }
        at += BLOCK;
    }
}

/// Finds, in one pass over the object that starts `text`, the last member that begins like each needle.
/// An empty range means that none does.
#[inline(always)]
pub fn find_keys<const N: usize>(text: &[u8], needles: [&Needle; N]) -> Option<[Range<usize>; N]> {
    let (mut found, mut start) = ([const { 0..0 }; N], 1);
    dispatch!(Level::new(), simd => each_separator(simd, text, 1, #[inline(always)] |end, is_last| {
        for which in 0..N {
            match needles[which].begins(simd, text, start) {
                Some(true) => found[which] = start..end,
                Some(false) => {}
                None => return ControlFlow::Break(None),
            }
        }
        start = end + 1;
        if is_last { ControlFlow::Break(Some(())) } else { ControlFlow::Continue(()) }
    }))?;
    Some(found)
}

/// Where a member that begins like `needle` first stands in `text[..len]`, at any depth. This is a plain
/// search for text, several times quicker than one that follows strings and brackets.
#[inline(never)]
pub fn spot_key(text: &[u8], len: usize, needle: &Needle) -> Option<usize> {
    let last = needle.len as usize - 1;
    let (initial, ending) = (needle.head[1], needle.head[last]);
    // Then the quote before it might be one that closes a string.
    if matches!(initial, b',' | b':' | b']' | b'}') {
        return None;
    }
    dispatch!(Level::new(), simd => {
        let mut at = 1;
        while at < len {
            let window = text.get(at..)?.first_chunk::<{ BLOCK + HEAD }>()?;
            let (initials, endings) = (Block::load(simd, &window[1..]), Block::load(simd, &window[last % HEAD..]));
            for position in positions(initials.equal_with(initial, endings, ending)) {
                let start = at + position;
                if matches!(text[start - 1], b',' | b'{') && needle.begins(simd, text, start) == Some(true) {
                    return Some(start).filter(|_| start < len);
                }
            }
            at += BLOCK;
        }
        None
    })
}

/// From the member at `from` on: the start of the first that begins like `needle`, or else the offset of
/// the object's closing brace. It scans no further than that.
#[inline(never)]
pub fn seek_key(text: &[u8], from: usize, needle: &Needle) -> Option<Result<usize, usize>> {
    dispatch!(Level::new(), simd => {
        if needle.begins(simd, text, from)? {
            return Some(Ok(from));
        }
        each_separator(simd, text, from, #[inline(always)] |end, is_last| match needle.begins(simd, text, end + 1) {
            _ if is_last => ControlFlow::Break(Some(Err(end))),
            Some(false) => ControlFlow::Continue(()),
            begins => ControlFlow::Break(begins.map(|_| Ok(end + 1))),
        })
    })
}

/// Adds to `ends` the offset at which each item of the array at `start` ends, counted from there.
#[inline(never)]
pub fn find_item_ends(text: &[u8], start: usize, ends: &mut Vec<u32>) -> Option<usize> {
    dispatch!(Level::new(), simd => each_separator(simd, text, start + 1, #[inline(always)] |end, is_last| {
        ends.push((end - start) as u32);
        if is_last { ControlFlow::Break(Some(end + 1)) } else { ControlFlow::Continue(()) }
    }))
}
