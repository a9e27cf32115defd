//! Writes a download whose server states no checksum.
//!
//! It makes one of what arrives. To resume, it needs that of the part on the disk too, or it would vouch for
//! whatever a crash has left there. So it keeps a **checkpoint** beside the part: a length and its checksum.

use std::io::{self, Read};

use crc32fast::Hasher;

use super::{Encoding, Label, Lease, Revision, Writer};

pub struct CheckedWriter {
    data: Writer,
    checksum: Hasher,
    checkpoint_lease: Lease,
    /// Opened when it is first needed. Most files come in one piece.
    checkpoint: Option<Writer>,
}

impl Lease {
    /// Starts from the first byte.
    pub fn write_checked(&self, revision: Revision) -> io::Result<CheckedWriter> {
        let mut data = self.write(revision)?;
        data.go_back_to(0)?;
        let checkpoint_lease = self.store.lease(self.slot.of_checkpoint());
        Ok(CheckedWriter { data, checksum: Hasher::new(), checkpoint_lease, checkpoint: None })
    }

    /// Goes on from the last checkpoint. `None` where there is none, or the part doesn't match it.
    pub fn resume_checked(&self, revision: Revision) -> Option<CheckedWriter> {
        let checkpoint_lease = self.store.lease(self.slot.of_checkpoint());
        let has_part = |lease: &Lease| self.store.part_length(lease.slot, revision) > 0;
        if !has_part(self) || !has_part(&checkpoint_lease) {
            return None;
        }
        let (mut data, mut checkpoint) =
            (self.write(revision).ok()?, checkpoint_lease.write(revision).ok()?);
        let mut stated = [0; 12];
        checkpoint.read_from_start().ok()?.read_exact(&mut stated).ok()?;
        let (length, checksum) = stated.split_first_chunk()?;
        let length = u64::from_le_bytes(*length);
        let mut part = flate2::CrcReader::new(data.read_from_start().ok()?.take(length));
        let (found, sum) = (io::copy(&mut part, &mut io::sink()).ok()?, part.crc().sum());
        data.go_back_to(length).ok()?;
        (found == length && sum.to_le_bytes() == checksum).then(|| CheckedWriter {
            data,
            checksum: Hasher::new_with_initial_len(sum, length),
            checkpoint_lease,
            checkpoint: Some(checkpoint),
        })
    }
}

impl CheckedWriter {
    pub fn length(&self) -> u64 {
        self.data.length()
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.checksum.update(bytes);
        self.data.append(bytes)
    }

    /// Lets a later try resume after what has been written.
    pub fn make_checkpoint(&mut self) -> io::Result<()> {
        let checkpoint = match &mut self.checkpoint {
            Some(checkpoint) => checkpoint,
            none => none.insert(self.checkpoint_lease.write(self.data.revision)?),
        };
        let (length, checksum) = (self.data.length(), self.checksum.clone().finalize());
        checkpoint.go_back_to(0)?;
        checkpoint.append(&[&length.to_le_bytes()[..], &checksum.to_le_bytes()].concat())
    }

    /// `revision` may differ from the part's.
    pub fn finish(self, revision: Revision) -> io::Result<()> {
        let (size, checksum) = (self.length(), self.checksum.finalize());
        self.checkpoint.into_iter().for_each(Writer::discard);
        self.data.finish(Label { revision, encoding: Encoding::Plain, size, checksum })
    }

    pub fn discard(self) {
        self.checkpoint.into_iter().chain([self.data]).for_each(Writer::discard);
    }
}
