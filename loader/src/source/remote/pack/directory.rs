//! One version of a pack, as its last bytes describe it.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use twox_hash::XxHash3_64;
use zip::{CompressionMethod, ZipArchive};

use crate::AssetPath;
use crate::source::pack_directory::{PackDirectory, no_archive};
use crate::source::pack_index::PACK_INDEX;
use crate::source::remote::fault::Fault;
use crate::source::remote::http::Version;
use crate::source::remote::store::{Encoding, Label, Lease, Revision};
use crate::source::remote::thread::Timer;

/// The fixed part of the header before each entry's data.
pub(super) const HEADER_BYTES: u64 = 30;
/// More than a header's extra fields usually take. The directory doesn't say how long they are.
const USUAL_EXTRA_BYTES: u64 = 1024;
/// Enough for about half a million entries.
const LARGEST_DIRECTORY: u64 = 64 << 20;
/// Baking writes the index last. Where another tool has moved it further away, the bar does without.
const FURTHEST_INDEX: u64 = 1 << 20;
/// Fetched along with the directory, which spares a small index a round trip of its own.
const MARGIN: u64 = 2048;
const END_SIGNATURE: &[u8] = b"PK\x05\x06";

/// The last bytes of a pack.
pub(super) struct Tail {
    pub pack_length: u64,
    pub bytes: Vec<u8>,
}

pub(super) struct Directory {
    pub listing: PackDirectory,
    pub version: Version,
    /// Equal for equal directories.
    pub digest: u64,
    /// For each entry of the archive.
    spans: Vec<Span>,
}

/// Where one entry lies.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// That of its header.
    pub start: u64,
    /// Where it most likely ends.
    pub end: u64,
    /// Where the next one starts.
    pub limit: u64,
    pub data_bytes: u64,
}

/// An entry that can be fetched.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub span: Span,
    pub label: Label,
}

pub(super) enum Parsed {
    Done(Arc<Directory>),
    /// The tail has to begin here.
    Needs(u64),
}

/// Reads a tail as if it were the whole pack, and notes the first place that it lacks.
struct TailReader<'a> {
    tail: &'a Tail,
    position: u64,
    missed: &'a Cell<Option<u64>>,
}

impl Tail {
    pub fn start(&self) -> u64 {
        self.pack_length - self.bytes.len() as u64
    }

    pub fn store(&self, lease: &Lease, revision: Revision) -> io::Result<()> {
        let file = [&self.pack_length.to_le_bytes(), &self.bytes[..]].concat();
        let (size, checksum) = (file.len() as u64, crc32fast::hash(&file));
        lease.put(Label { revision, encoding: Encoding::Directory, size, checksum }, &file)
    }

    /// `None` where there is none, or it is damaged.
    pub async fn stored(lease: &Lease) -> Option<(Self, Revision)> {
        let (label, mut file) = (lease.whole()?, Vec::new());
        lease.load(label).await;
        lease.open(label).ok()?.take(label.size).read_to_end(&mut file).ok()?;
        let (length, bytes) =
            file.split_first_chunk().filter(|_| crc32fast::hash(&file) == label.checksum)?;
        let tail = Self { pack_length: u64::from_le_bytes(*length), bytes: bytes.into() };
        (bytes.len() as u64 <= tail.pack_length).then_some((tail, label.revision))
    }

    /// `name` is what messages call the pack.
    pub async fn parse(
        &self,
        name: &str,
        version: Version,
        timer: &Timer,
    ) -> Result<Parsed, Fault> {
        timer.give_way().await;
        let missed = Cell::new(None);
        let archive = ZipArchive::new(TailReader { tail: self, position: 0, missed: &missed });
        let index = archive.as_ref().ok().and_then(|archive| {
            Some(archive.by_index_data(archive.index_for_name(PACK_INDEX)?).ok()?.header_start())
        });
        let index =
            index.filter(|at| (1..FURTHEST_INDEX).contains(&self.start().saturating_sub(*at)));
        match (missed.get(), index) {
            // The end record may lie before a long comment.
            (Some(at), _) if memchr::memmem::find(&self.bytes, END_SIGNATURE).is_none() => {
                self.needs(at, self.bytes.len() as u64)
            }
            (Some(at), _) => self.needs(at, MARGIN),
            (None, Some(at)) => self.needs(at, 0),
            (None, None) => {
                timer.give_way().await;
                let directory = self.directory(archive.map_err(no_archive)?, name, version)?;
                timer.give_way().await;
                Ok(Parsed::Done(directory.into()))
            }
        }
    }

    fn needs(&self, start: u64, margin: u64) -> Result<Parsed, Fault> {
        match self.pack_length - start <= LARGEST_DIRECTORY {
            true => Ok(Parsed::Needs(start.saturating_sub(margin))),
            false => Err(Fault::fatal("its list of entries is over the limit of 64 MiB")),
        }
    }

    fn directory(
        &self,
        mut archive: ZipArchive<TailReader>,
        name: &str,
        version: Version,
    ) -> io::Result<Directory> {
        let list_start = archive.central_directory_start().min(self.pack_length);
        let entries = (0..archive.len()).map(|index| archive.by_index_data(index));
        let entries = entries.collect::<Result<Vec<_>, _>>()?;
        let mut starts = Vec::from_iter(entries.iter().map(|entry| entry.header_start()));
        starts.sort_unstable();
        let spans = Vec::from_iter(entries.into_iter().map(|entry| {
            let (start, data_bytes) = (entry.header_start(), entry.compressed_size());
            let next = starts.get(starts.partition_point(|other| *other <= start));
            let limit = next.map_or(list_start, |next| list_start.min(*next));
            let header_bytes = HEADER_BYTES + entry.name_raw().len() as u64 + USUAL_EXTRA_BYTES;
            let end = limit.min(start.saturating_add(header_bytes).saturating_add(data_bytes));
            Span { start, end, limit, data_bytes }
        }));
        let list = &self.bytes[list_start.saturating_sub(self.start()) as usize..];
        Ok(Directory {
            spans,
            listing: PackDirectory::new(name.into(), &mut archive)?,
            digest: XxHash3_64::oneshot_with_seed(self.pack_length, list),
            version,
        })
    }
}

impl Directory {
    /// `None` where it has no such entry.
    pub fn place(&self, path: &AssetPath) -> Option<io::Result<Place>> {
        let entry = self.listing.entry(path)?;
        let (span, size, checksum) = (self.spans[entry.index], entry.size, entry.checksum);
        let encoding = match entry.method {
            CompressionMethod::DEFLATE => Encoding::Deflate,
            CompressionMethod::DEFLATE64 => Encoding::Deflate64,
            _ => Encoding::Plain,
        };
        let revision =
            Revision::of(&format!("{checksum} {size} {} {}", span.data_bytes, encoding as u8));
        let place = Place { span, label: Label { revision, encoding, size, checksum } };
        let fits = span.has_room_from(span.start.saturating_add(HEADER_BYTES));
        let overlap = || self.listing.damaged(&"it reaches into the next entry");
        Some(
            self.listing
                .check_readable(entry)
                .and_then(|()| fits.then_some(place).ok_or_else(overlap)),
        )
    }
}

impl Span {
    pub fn has_room_from(self, data_start: u64) -> bool {
        self.limit.checked_sub(data_start).is_some_and(|room| self.data_bytes <= room)
    }
}

impl Read for TailReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(offset) = self.position.checked_sub(self.tail.start()) else {
            self.missed.set(self.missed.get().or(Some(self.position)));
            return Err(io::Error::other("it has not been fetched"));
        };
        let rest = usize::try_from(offset).ok().and_then(|offset| self.tail.bytes.get(offset..));
        rest.unwrap_or_default().read(buffer).inspect(|count| self.position += *count as u64)
    }
}

impl Seek for TailReader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.tail.pack_length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

#[cfg(test)]
mod test {
    use std::path::Path;

    use super::*;
    use crate::source::remote::store::{Downloads, Slot};

    const URL: &str = "https://example.com/game.zip";

    /// The fixture has a pack's directory, two whole entries of which the first is pinned, and half a third.
    #[test]
    fn downloads_of_the_first_format_open() {
        let (fixture, copy) =
            (Path::new("tests/fixtures/first-downloads"), tempfile::tempdir().unwrap());
        for entry in walkdir::WalkDir::new(fixture).min_depth(1).into_iter().map(Result::unwrap) {
            let to = copy.path().join(entry.path().strip_prefix(fixture).unwrap());
            match entry.file_type().is_dir() {
                true => std::fs::create_dir(to).unwrap(),
                false => _ = std::fs::copy(entry.path(), to).unwrap(),
            }
        }
        let downloads = Downloads::in_folder(copy.path()).max_bytes(0);
        let names = ["", "pinned.txt", "de/grüße.txt", "half.txt"];
        let [own, leases @ ..] = names.map(|path| downloads.store().lease(Slot::of(URL, path)));
        let (tail, _) = futures::executor::block_on(Tail::stored(&own)).unwrap();
        let parsed =
            futures::executor::block_on(tail.parse(URL, Version::default(), &Timer::default()));
        let Ok(Parsed::Done(directory)) = parsed else { panic!() };
        let label = |path| directory.place(&AssetPath::new(path).unwrap()).unwrap().unwrap().label;
        let text =
            |index: usize| io::read_to_string(leases[index].open(label(names[index + 1])).unwrap());
        assert_eq!([text(0).unwrap(), text(1).unwrap()], ["stored".into(), "deflated ".repeat(9)]);
        assert_eq!(leases[2].write(label("half.txt").revision).unwrap().length(), 5);
        drop(leases);
        let is_kept = names.map(|path| downloads.store().whole(Slot::of(URL, path)).is_some());
        assert_eq!(is_kept, [true, true, false, false]);
    }
}
