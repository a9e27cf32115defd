//! A file of many entries, which never changes once it has its name.
//!
//! ```text
//! entry ... entry | record ... record | footer
//! ```
//!
//! A file for each entry would cost an open and a mapping each, and a process gets only about 65,000
//! mappings.

use std::fs::File;
use std::hash::Hasher;
use std::io::{self, Read, Seek, SeekFrom, Write};

use bytemuck::{Pod, Zeroable};
use twox_hash::XxHash3_64;

use super::{FileId, Packer, fingerprint};

/// Each release has its own entries. Between releases, raise this when their layout or a decoder's
/// output changes.
const REVISION: u32 = 3;

/// What an entry is found by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Label {
    /// By what the source says, or else the same as `content`.
    pub file: FileId,
    pub content: FileId,
    /// Of the asset's type, options and limits.
    pub recipe: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Record {
    pub label: Label,
    pub offset: u64,
    pub length: u64,
    checksum: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Footer {
    records: u64,
    checksum: u64,
}

pub(super) struct SegmentWriter<W> {
    out: W,
    records: Vec<Record>,
    entry_bytes: u64,
}

impl Record {
    pub fn vouches_for(&self, entry: &[u8]) -> bool {
        XxHash3_64::oneshot(entry) == self.checksum
    }
}

/// A checksum that holds only for the same decoders on the same kind of machine.
pub(super) fn versioned_checksum(bytes: &[u8]) -> u64 {
    checksum_at(REVISION, bytes)
}

fn checksum_at(revision: u32, bytes: &[u8]) -> u64 {
    let codecs = [
        cfg!(feature = "basis"),
        cfg!(feature = "draco"),
        cfg!(feature = "meshopt"),
        cfg!(feature = "opus"),
    ];
    let [seed, _] = fingerprint((env!("CARGO_PKG_VERSION"), revision, codecs, usize::BITS));
    XxHash3_64::oneshot_with_seed(seed, bytes)
}

/// What a segment of one entry of `length` takes.
pub(super) fn size_alone(length: u64) -> u64 {
    length + (size_of::<Record>() + size_of::<Footer>()) as u64
}

/// `None` for a file that is damaged, cut short or of another version.
pub(super) fn read_records(mut file: &File) -> Option<Vec<Record>> {
    let mut footer = Footer::zeroed();
    let end = file.seek(SeekFrom::End(-(size_of::<Footer>() as i64))).ok()?;
    file.read_exact(bytemuck::bytes_of_mut(&mut footer)).ok()?;
    let start = end.checked_sub(footer.records.checked_mul(size_of::<Record>() as u64)?)?;
    file.seek(SeekFrom::Start(start)).ok()?;
    let mut records = bytemuck::try_zeroed_vec(footer.records.try_into().ok()?).ok()?;
    file.read_exact(bytemuck::cast_slice_mut(&mut records)).ok()?;
    (versioned_checksum(bytemuck::cast_slice(&records)) == footer.checksum).then_some(records)
}

impl<W: Write> SegmentWriter<W> {
    pub fn new(out: W) -> Self {
        Self { out, records: Vec::new(), entry_bytes: 0 }
    }

    /// Of the file, if it were finished now.
    pub fn size(&self) -> u64 {
        self.entry_bytes + (size_of_val(&self.records[..]) + size_of::<Footer>()) as u64
    }

    pub fn append(&mut self, label: Label, entry: &Packer) -> io::Result<()> {
        let mut checksum = XxHash3_64::new();
        for piece in entry.pieces() {
            checksum.write(piece);
            self.out.write_all(piece)?;
        }
        let (offset, length) = (self.entry_bytes, entry.length());
        self.records.push(Record { label, offset, length, checksum: checksum.finish() });
        self.entry_bytes += length;
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<(W, Vec<Record>)> {
        let records = bytemuck::cast_slice(&self.records);
        let footer =
            Footer { records: self.records.len() as u64, checksum: versioned_checksum(records) };
        self.out.write_all(records)?;
        self.out.write_all(bytemuck::bytes_of(&footer))?;
        self.out.flush()?;
        Ok((self.out, self.records))
    }
}

#[cfg(test)]
mod test {
    use super::*;
    use crate::cache::Decode;
    use crate::{Image, ImageOptions, Job, Pcm};

    fn segment_at(revision: u32) -> File {
        let mut writer = SegmentWriter::new(tempfile::tempfile().unwrap());
        writer.append(Label::zeroed(), &Packer::of(&7_u8)).unwrap();
        let (mut file, records) = writer.finish().unwrap();
        file.seek(SeekFrom::End(-8)).unwrap();
        file.write_all(&checksum_at(revision, bytemuck::cast_slice(&records)).to_ne_bytes())
            .unwrap();
        file
    }

    fn digest(value: &impl Decode) -> u64 {
        XxHash3_64::oneshot(&Packer::of(value).pieces().collect::<Vec<_>>().concat())
    }

    #[test]
    fn only_this_revisions_segments_are_read() {
        let is_read = |revision| read_records(&segment_at(revision)).is_some();
        assert_eq!([REVISION - 1, REVISION, REVISION + 1].map(is_read), [false, true, false]);
    }

    #[cfg(all(target_endian = "little", target_pointer_width = "64"))]
    #[test]
    fn the_revision_is_raised_when_entries_change() {
        let pixels = (0..=255).collect();
        let picture = Image::from_pixels(8, 8, pixels, ImageOptions::new().mips(true)).unwrap();
        let flac = include_bytes!("../../tests/fixtures/tone.flac");
        let sound = Pcm::decode(flac[..].into(), &Job::default()).unwrap();
        let pinned = (3, 3_574_013_545_714_881_994, 13_915_580_663_470_369_841);
        assert_eq!((REVISION, digest(&picture), digest(&sound)), pinned);
    }
}
