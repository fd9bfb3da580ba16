use super::Value;
use crate::scan::find_each;

/// Shows from the first eight bytes of each key that an object has none of another's, without walking its members.
#[derive(Default)]
pub struct KeySieve {
    /// A bit for the first byte of each key, and for a backslash. It settles most.
    initials: u64,
    bits: [u64; 16],
}

impl KeySieve {
    /// Takes the keys of `object`, forgetting the last ones.
    pub fn build(&mut self, object: Value) {
        *self = Self { initials: 1 << (b'\\' % 64), ..Self::default() };
        for member in object.members() {
            let (name, mut head) = (member.name_bytes(), [b'"'; 8]);
            head.iter_mut().zip(name.iter()).for_each(|(place, &byte)| *place = byte);
            self.initials |= 1 << (head[0] % 64);
            if let Some((word, bit)) = bit_of(head) {
                self.bits[word] |= bit;
            }
        }
    }

    /// Whether `object` is sure to have none of the keys. It takes whatever follows any comma for a key.
    #[inline(always)]
    pub fn rules_out(&self, object: Value) -> bool {
        let mut is_sure = self.rules_out_key(object, 2);
        find_each(
            object.0,
            b',',
            #[inline(always)]
            |comma| is_sure &= self.rules_out_key(object, comma + 2),
        );
        is_sure
    }

    #[inline(always)]
    fn rules_out_key(&self, object: Value, start: usize) -> bool {
        let Some(&head) = object.0.onward()[start..].first_chunk::<8>() else { return false };
        self.initials >> (head[0] % 64) & 1 == 0 || bit_of(head).is_some_and(|(word, bit)| self.bits[word] & bit == 0)
    }
}

/// For the start of a key's text, of which what follows a quote does not count. `None` if that has an escape.
#[inline(always)]
fn bit_of(head: [u8; 8]) -> Option<(usize, u64)> {
    const ONES: u64 = u64::MAX / 255;
    let head = u64::from_le_bytes(head);
    // The lowest bit that is set lies in the first such byte.
    let marks = |byte: u8| {
        let zeroed = head ^ (ONES * u64::from(byte));
        zeroed.wrapping_sub(ONES) & !zeroed & (ONES << 7)
    };
    let (quotes, backslashes) = (marks(b'"'), marks(b'\\'));
    let counted = quotes ^ quotes.wrapping_sub(1);
    let hash = (head & counted).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54;
    (backslashes & counted == 0).then_some((hash as usize / 64, 1 << (hash % 64)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Buffer;

    #[test]
    fn a_key_is_never_ruled_out_however_either_is_spelt() {
        let (mut buffer, mut sieve) = (Buffer::default(), KeySieve::default());
        sieve.build(Value::from_text(r#"{"\u0069d":0,"a\"b":0,"":0,"a long/key":0}"#, &mut buffer).unwrap());
        for padding in 0..70 {
            let mut rules_out = |key| {
                let text = format!(r#"{{"x":"{}","{key}":1}}"#, "x".repeat(padding));
                sieve.rules_out(Value::from_text(&text, &mut buffer).unwrap())
            };
            for key in ["id", r"i\u0064", r#"a\"b"#, "", r"a long\/key", r"a long/ke\u0079"] {
                assert!(!rules_out(key), "{key}");
            }
            assert!(["i", "idx", "ab", "a long key"].into_iter().all(rules_out));
        }
    }
}
