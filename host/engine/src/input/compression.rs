//! Recognises gzip and zstd by their first bytes, and decompresses them.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;

pub type Stream<'a> = Box<dyn Read + Send + 'a>;
type Buffered<'a> = Box<dyn BufRead + Send + 'a>;

/// The format's largest window, which `zstd --long=31` asks for. The library's default stops at 27.
const ZSTD_WINDOW_LOG: u32 = 31;

/// Returns the plain bytes, and the name of the compression if there is one.
pub fn decompress(mut raw: Stream<'_>) -> io::Result<(Stream<'_>, Option<&'static str>)> {
    let mut head = Vec::new();
    // A byte at a time, and no further than a magic number could go: a live writer may send no more.
    while is_partial_magic(&head) && raw.by_ref().take(1).read_to_end(&mut head)? == 1 {}
    let whole = io::Cursor::new(head.clone()).chain(raw);
    let buffered = |whole| Box::new(BufReader::with_capacity(128 << 10, whole)) as Buffered;
    Ok(match head[..] {
        [0x1f, 0x8b] => (Box::new(GzipMembers(GzDecoder::new(buffered(whole)))), Some("gzip")),
        // A frame of data, or any of the sixteen kinds of skippable frame.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            let mut frames = zstd::Decoder::with_buffer(buffered(whole))?;
            frames.window_log_max(ZSTD_WINDOW_LOG)?;
            (Box::new(frames), Some("zstd"))
        }
        _ => (Box::new(whole), None),
    })
}

fn is_partial_magic(head: &[u8]) -> bool {
    match head {
        [] | [0x1f] => true,
        [0x28, rest @ ..] => [0xb5, 0x2f].starts_with(rest),
        [0x50..=0x5f, rest @ ..] => [0x2a, 0x4d].starts_with(rest),
        _ => false,
    }
}

/// Every member of a gzip file. Unlike `MultiGzDecoder`, it passes over the zeros with which tapes and
/// block devices pad a member, and the newline that a shell or an editor adds. A read that fails with `WouldBlock`
/// can be tried again.
struct GzipMembers<'a>(GzDecoder<Buffered<'a>>);

impl Read for GzipMembers<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let member = &mut self.0;
        loop {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() || !skip_padding(member.get_mut())? {
                return Ok(count);
            }
            let rest = std::mem::replace(member.get_mut(), Box::new(io::empty()));
            member.reset(rest);
        }
    }
}

/// Returns whether anything follows it.
fn skip_padding(bytes: &mut Buffered) -> io::Result<bool> {
    loop {
        let available = bytes.fill_buf()?;
        match available.iter().take_while(|&&byte| byte == 0 || byte.is_ascii_whitespace()).count() {
            0 => return Ok(!available.is_empty()),
            padding => bytes.consume(padding),
        }
    }
}
