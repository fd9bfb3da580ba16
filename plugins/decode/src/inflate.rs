//! gzip and zlib. Nothing here bounds the result: the sandbox's memory limit does, and fails only that record.

use zlib_rs::{Inflate, InflateFlush, Status};

/// The largest window, as zlib counts it, and what it adds to ask for a gzip header.
const WINDOW_BITS: u8 = 15;
const GZIP_HEADER: u8 = 16;

/// Members may follow one another, and zeros after the last are padding.
pub fn gzip(mut bytes: &[u8], out: &mut Vec<u8>) -> Result<(), String> {
    loop {
        bytes = stream(WINDOW_BITS + GZIP_HEADER, bytes, out)?;
        if bytes.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
    }
}

pub fn zlib(bytes: &[u8], out: &mut Vec<u8>) -> Result<(), String> {
    match stream(WINDOW_BITS, bytes, out)? {
        [] => Ok(()),
        rest => Err(format!("{} bytes follow its end", rest.len())),
    }
}

/// Appends the stream that starts `bytes`, and returns what follows it.
fn stream<'a>(window_bits: u8, bytes: &'a [u8], out: &mut Vec<u8>) -> Result<&'a [u8], String> {
    let (mut inflate, start) = (Inflate::new(true, window_bits), out.len());
    loop {
        let (read, end) = (inflate.total_in() as usize, out.len());
        // Room in proportion to this stream so far, so that many short members are not each given much.
        out.resize(end + (end - start).max(8 << 10), 0);
        let status = inflate.decompress(&bytes[read..], &mut out[end..], InflateFlush::NoFlush);
        let written = start + inflate.total_out() as usize;
        let is_full = written == out.len();
        out.truncate(written);
        match status {
            Ok(Status::StreamEnd) => return Ok(&bytes[inflate.total_in() as usize..]),
            Ok(_) if is_full => {}
            Ok(_) => return Err("it ends too soon".to_owned()),
            Err(error) => return Err(inflate.error_message().unwrap_or(error.as_str()).to_owned()),
        }
    }
}
