use fearless_simd::{i8x64, mask8x16, prelude::*, u8x64, u16x32};

pub const BLOCK: usize = 64;

/// 64 bytes of text.
#[derive(Clone, Copy)]
pub struct Block<S: Simd>(u8x64<S>);

impl<S: Simd> Block<S> {
    #[inline(always)]
    pub fn new(simd: S, bytes: &[u8; BLOCK]) -> Self {
        Self(u8x64::from_slice(simd, bytes))
    }

    /// Loads the start of `text`, padded with spaces if it is short.
    #[inline(always)]
    pub fn load(simd: S, text: &[u8]) -> Self {
        Self::new(simd, bytes_at(text, 0, &mut None))
    }

    #[inline(always)]
    pub fn equal(self, byte: u8) -> u64 {
        self.0.simd_eq(byte).to_bitmask()
    }

    /// Where this block has `byte` and the `other` has `other_byte`.
    #[inline(always)]
    pub fn equal_with(self, byte: u8, other: Self, other_byte: u8) -> u64 {
        (self.0.simd_eq(byte) & other.0.simd_eq(other_byte)).to_bitmask()
    }

    #[inline(always)]
    pub fn at_most(self, byte: u8) -> u64 {
        self.0.simd_le(byte).to_bitmask()
    }

    #[inline(always)]
    pub fn digits(self) -> u64 {
        (self.0 - b'0').simd_le(9).to_bitmask()
    }

    /// The bytes that have this bit set.
    #[inline(always)]
    pub fn having_bit(self, bit: u32) -> u64 {
        (self.0.bitcast::<u16x32<S>>() << (7 - bit)).bitcast::<i8x64<S>>().simd_lt(0).to_bitmask()
    }

    #[inline(always)]
    pub fn has(self, byte: u8) -> bool {
        let (low, high) = self.0.split();
        (low.simd_eq(byte) | high.simd_eq(byte)).any_true()
    }

    /// Control characters, and bytes that are not ASCII.
    #[inline(always)]
    pub fn unusual(self) -> u64 {
        self.0.bitcast::<i8x64<S>>().simd_lt(0x20).to_bitmask()
    }

    /// Writes the `kept` bytes at the start of `place`, and may spoil the rest of a block's length.
    #[inline(always)]
    pub fn store(self, kept: u64, place: &mut [u8]) {
        let place = &mut place[..BLOCK];
        if kept == !0 {
            return self.0.store_slice(place);
        }
        let (low, high) = self.0.split();
        let ((a, b), (c, d)) = (low.split(), high.split());
        let mut at = 0;
        for (which, quarter) in [a, b, c, d].into_iter().enumerate() {
            let kept = (kept >> (16 * which)) as u16;
            quarter.compress(mask8x16::from_bitmask(quarter.simd, kept.into())).store_slice(&mut place[at..][..16]);
            at += kept.count_ones() as usize;
        }
    }

    /// Opening and closing brackets. Square and curly ones differ in one bit only.
    #[inline(always)]
    pub fn brackets(self) -> (u64, u64) {
        let curly = Self(self.0 | 0x20);
        (curly.equal(b'{'), curly.equal(b'}'))
    }

    /// All four brackets in one test, which `Y`, `y`, `_` and DEL pass too: valid JSON has those only
    /// inside strings. Then the same for the opening ones alone.
    #[inline(always)]
    pub fn likely_brackets(self) -> (u64, u64) {
        (Self(self.0 | 0x26).equal(0x7f), Self(self.0 | 0x24).equal(0x7f))
    }
}

/// The block at offset `at`. If `text` ends inside it, a padded copy is made in `spare`.
#[inline(always)]
pub fn bytes_at<'a>(text: &'a [u8], at: usize, spare: &'a mut Option<[u8; BLOCK]>) -> &'a [u8; BLOCK] {
    match text[at..].first_chunk() {
        Some(bytes) => bytes,
        None => spare.insert(padded(&text[at..])),
    }
}

#[cold]
#[inline(never)]
fn padded(text: &[u8]) -> [u8; BLOCK] {
    let mut bytes = [b' '; BLOCK];
    bytes[..text.len()].copy_from_slice(text);
    bytes
}

/// Where a block's strings are.
#[derive(Clone, Copy)]
pub struct Strings {
    /// Quotes that open or close a string.
    pub quotes: u64,
    /// From each opening quote up to, but without, its closing one.
    pub inside: u64,
    /// Bytes that follow an escaping backslash, other than quotes and backslashes.
    pub escaped: u64,
}

/// Follows strings from one block to the next.
#[derive(Clone, Copy, Default)]
pub struct StringTracker {
    /// 1 if the next block's first byte is escaped.
    escaping: u64,
    /// All ones if the next block starts inside a string.
    inside: u64,
}

impl StringTracker {
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, block: Block<S>) -> Strings {
        let (mut quotes, mut escaped) = (block.equal(b'"'), 0);
        if block.has(b'\\') | (self.escaping != 0) {
            let backslashes = block.equal(b'\\');
            let all_escaped = self.escaped_by(backslashes);
            escaped = all_escaped & !(quotes | backslashes);
            quotes &= !all_escaped;
        }
        let inside = running_parity(quotes) ^ self.inside;
        self.inside = (inside.cast_signed() >> 63).cast_unsigned();
        Strings { quotes, inside, escaped }
    }

    /// In a run of backslashes every other one escapes, counting from the run's start.
    #[inline(always)]
    fn escaped_by(&mut self, backslashes: u64) -> u64 {
        const EVEN: u64 = 0x5555_5555_5555_5555;
        let runs = backslashes & !self.escaping;
        let even_starts = runs & !(runs << 1) & EVEN;
        let even_runs = runs & !runs.wrapping_add(even_starts);
        let escaping = (even_runs & EVEN) | (runs & !even_runs & !EVEN);
        let escaped = (escaping << 1) | self.escaping;
        self.escaping = escaping >> 63;
        escaped
    }
}

/// Each bit becomes the parity of the bits up to and including it.
#[inline(always)]
pub fn running_parity(mut bits: u64) -> u64 {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    bits ^ (bits << 32)
}

/// The lowest `count` bits.
#[inline(always)]
pub fn first(count: usize) -> u64 {
    if count < BLOCK { (1 << count) - 1 } else { !0 }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn positions(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}
