/// How many bytes both start with. It goes a word at a time, so it may miss some of the last few.
#[inline(always)]
pub fn shared_length(a: &[u8], b: &[u8]) -> usize {
    let mut shared = 0;
    for (&a, &b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        match u64::from_le_bytes(a) ^ u64::from_le_bytes(b) {
            0 => shared += 8,
            differences => return shared + differences.trailing_zeros() as usize / 8,
        }
    }
    shared
}
