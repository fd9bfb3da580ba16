//! Cuts records or dead letters into pieces, each of which is published as one message.

use std::io::{self, BufRead, BufReader, Seek};

use async_nats::HeaderMap;
use async_nats::header::NATS_MESSAGE_ID;
use bytes::Bytes;

use crate::spool::Spool;

const PART_HEADER: &str = "Unspool-Part";

pub struct Piece {
    pub headers: HeaderMap,
    pub payload: Bytes,
}

impl Piece {
    pub fn is_part(&self) -> bool {
        self.headers.get(PART_HEADER).is_some()
    }
}

pub fn lines(spool: &mut Spool) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
    spool.rewind()?;
    let capacity = spool.len().min(64 << 10) as usize;
    Ok(BufReader::with_capacity(capacity, spool).split(b'\n'))
}

/// One piece for the line, or numbered parts if it is longer than `room`, as a dead letter can be.
pub fn cut(line: Vec<u8>, id: Option<String>, room: usize) -> impl Iterator<Item = Piece> {
    let mut rest = Bytes::from(line);
    let parts = rest.len().div_ceil(room);
    (1..=parts).map(move |part| {
        let mut headers = HeaderMap::new();
        if let Some(id) = &id {
            headers.insert(NATS_MESSAGE_ID, if parts == 1 { id.clone() } else { format!("{id}.{part}") });
        }
        if parts > 1 {
            headers.insert(PART_HEADER, format!("{part}/{parts}"));
        }
        Piece { headers, payload: rest.split_to(room.min(rest.len())) }
    })
}
