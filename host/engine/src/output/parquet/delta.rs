//! The encoding `DELTA_BINARY_PACKED`: each integer's difference from the one before, in as few bits as its neighbours need.

use super::bits::{pack, width_of, write_varint};

/// A block has one least difference, and each of its miniblocks one width.
const BLOCK: usize = MINIBLOCKS * MINIBLOCK;
const MINIBLOCKS: usize = 4;
const MINIBLOCK: usize = 32;

pub fn encode(values: &[i64], out: &mut Vec<u8>) {
    let first = values.first().copied().unwrap_or_default();
    for number in [BLOCK as u64, MINIBLOCKS as u64, values.len() as u64, zigzag(first)] {
        write_varint(number, out);
    }
    for (earlier, later) in values.chunks(BLOCK).zip(values.get(1..).unwrap_or_default().chunks(BLOCK)) {
        let mut deltas = [0; BLOCK];
        for ((delta, earlier), later) in deltas.iter_mut().zip(earlier).zip(later) {
            *delta = later.wrapping_sub(*earlier);
        }
        let least = deltas[..later.len()].iter().min().copied().unwrap_or_default();
        deltas[later.len()..].fill(least);
        let excesses = deltas.map(|delta| delta.wrapping_sub(least).cast_unsigned());
        let miniblocks = excesses.as_chunks::<MINIBLOCK>().0;
        let widths: [_; MINIBLOCKS] =
            std::array::from_fn(|which| width_of(miniblocks[which].iter().fold(0, |all, excess| all | excess)));
        write_varint(zigzag(least), out);
        out.extend(widths.map(|width| width as u8));
        miniblocks.iter().zip(widths).for_each(|(miniblock, width)| pack(miniblock.iter().copied(), width, out));
    }
}

fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)).cast_unsigned()
}
