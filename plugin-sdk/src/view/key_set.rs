use super::{Key, hash};

/// Up to this many keys, a bit for each spares most comparisons. More are sorted.
const FEW: usize = 128;

/// Shows cheaply that keys all differ, which they nearly always do. Keep one and reuse it.
#[derive(Default)]
pub struct KeySet {
    hashes: Vec<u64>,
}

impl KeySet {
    /// Forgets the keys.
    #[inline]
    pub fn clear(&mut self) {
        self.hashes.clear();
    }

    /// Adds a key. `object` is any number that tells its object from the others in the set.
    #[inline(always)]
    pub fn add(&mut self, object: usize, key: Key) {
        self.hashes.push(hash(&key.bytes()) ^ (object as u64).wrapping_mul(0xd6e8_feb8_6659_fd93));
    }

    /// False if no object has a key twice. True is nearly certain, but the keys must still be compared.
    #[inline]
    pub fn may_have_duplicates(&mut self) -> bool {
        has_repeats(&mut self.hashes)
    }
}

/// It may reorder `hashes`.
pub fn has_repeats(hashes: &mut [u64]) -> bool {
    if hashes.len() > FEW {
        hashes.sort_unstable();
        return hashes.windows(2).any(|pair| pair[0] == pair[1]);
    }
    let mut seen = [0_u64; 8];
    hashes.iter().enumerate().any(|(at, hash)| {
        let (word, bit) = (&mut seen[(hash >> 61) as usize], 1 << (hash >> 55 & 63));
        std::mem::replace(word, *word | bit) & bit != 0 && hashes[..at].contains(hash)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_is_found_among_few_and_among_many() {
        for count in [1, 2, FEW - 1, FEW, 10 * FEW] {
            let mut hashes = Vec::from_iter((0..count).map(|number| hash(number.to_string().as_bytes())));
            assert!(!has_repeats(&mut hashes));
            hashes.push(hashes[count / 2]);
            assert!(has_repeats(&mut hashes));
        }
    }
}
