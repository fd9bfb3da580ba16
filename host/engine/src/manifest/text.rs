use std::io::Read;

use bytesize::ByteSize;
use encoding_rs_io::DecodeReaderBytesBuilder;

const MAX_MANIFEST_SIZE: ByteSize = ByteSize::mib(1);

/// The text of a manifest's file, without any byte-order mark.
pub fn read_text(file: impl Read) -> std::io::Result<String> {
    let (mut text, limit) = (String::new(), MAX_MANIFEST_SIZE.as_u64());
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file)
        .take(limit + 1)
        .read_to_string(&mut text)?;
    if text.len() as u64 > limit {
        return Err(std::io::Error::other(format!("it is larger than {MAX_MANIFEST_SIZE}; is it the input?")));
    }
    Ok(text)
}
