//! Limits as the server states them.

/// `wanted`, or the server's `limit` if that is lower. To the server, a limit that is not positive is none.
pub fn within(wanted: usize, limit: i64) -> usize {
    usize::try_from(limit).ok().filter(|&limit| limit > 0).map_or(wanted, |limit| wanted.min(limit))
}
