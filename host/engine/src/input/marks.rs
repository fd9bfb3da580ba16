//! Bytes that may stand between records.

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The record separator, which RFC 7464 puts before each value of a sequence.
pub const SEPARATOR: u8 = 0x1e;
