//! A file with a mended header, without a copy of the rest.

use std::io::{self, Read, Seek, SeekFrom};

use symphonia::core::io::MediaSource;

use crate::Bytes;

pub(super) struct Spliced {
    head: Vec<u8>,
    rest: Bytes,
    position: u64,
}

impl Spliced {
    pub fn new(head: Vec<u8>, rest: Bytes) -> Self {
        Self { head, rest, position: 0 }
    }

    fn length(&self) -> u64 {
        (self.head.len() + self.rest.len()) as u64
    }
}

impl Read for Spliced {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let at = self.position.min(self.length()) as usize;
        let mut ahead = match at.checked_sub(self.head.len()) {
            Some(at) => &self.rest[at..],
            None => &self.head[at..],
        };
        ahead.read(buffer).inspect(|count| self.position += *count as u64)
    }
}

impl Seek for Spliced {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.length().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

impl MediaSource for Spliced {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.length())
    }
}
