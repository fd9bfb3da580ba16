//! The encoding `RLE`, of levels and of dictionary indices: a long run is a count and a value, and the rest is bit-packed.

use super::bits::{pack, write_varint};

/// Values are packed in groups of this many.
const GROUP: usize = 8;

/// A shorter run is packed with its neighbours, which readers are quicker at.
const LONG_RUN: usize = 2 * GROUP;

/// Appends `runs` of values that have `width` bits.
pub fn encode(runs: impl Iterator<Item = (u32, usize)>, width: u32, out: &mut Vec<u8>) {
    let mut loose = Vec::new();
    for (value, count) in runs {
        if count < LONG_RUN {
            // A fixed amount, which spares a branch on the count.
            loose.extend_from_slice(&[value; LONG_RUN]);
            loose.truncate(loose.len() - LONG_RUN + count);
            continue;
        }
        // Only the last group of all may be padded, so the run fills the one before it.
        let lent = loose.len().next_multiple_of(GROUP) - loose.len();
        write_packed(&mut loose, value, width, out);
        write_varint(((count - lent) << 1) as u64, out);
        out.extend_from_slice(&value.to_le_bytes()[..width.div_ceil(8) as usize]);
    }
    write_packed(&mut loose, 0, width, out);
}

fn write_packed(values: &mut Vec<u32>, filler: u32, width: u32, out: &mut Vec<u8>) {
    if !values.is_empty() {
        values.resize(values.len().next_multiple_of(GROUP), filler);
        write_varint(((values.len() / GROUP) << 1 | 1) as u64, out);
        pack(values.drain(..).map(u64::from), width, out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_fills_the_group_before_it() {
        let mut out = Vec::new();
        encode([(0, 1), (1, 1), (2, 1), (3, 100), (1, 2)].into_iter(), 2, &mut out);
        assert_eq!(out, [3, 0b1110_0100, 0xff, 190, 1, 3, 3, 0b0101, 0]);
    }
}
