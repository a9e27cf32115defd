//! Fetches a pack's directory, or all of the pack where the server has no ranges.

use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use tempfile::SpooledTempFile;

use super::directory::{Directory, Parsed, Tail};
use crate::source::remote::fault::{Fault, FaultKind};
use crate::source::remote::http::{Address, Part, Response, Version};
use crate::source::remote::schedule::Transfer;
use crate::source::remote::store::{Revision, spool};
use crate::source::remote::thread::Timer;

/// The first request. It has the end record, and the whole directory of a pack of a few dozen files.
const FIRST_BYTES: u64 = 4096;
/// Up to this size, a whole pack is taken without asking for a range in another way.
const SMALL_PACK: u64 = 64 << 10;
/// After so many changes between two requests, the pack is fetched in one.
const MOST_CHANGES: usize = 4;

pub(super) const KEEPS_CHANGING: &str = "it keeps changing, or the server's ranges of it are wrong";

pub(super) struct Opening<'a> {
    pub transfer: &'a Transfer,
    pub address: &'a Address,
    /// What an earlier run has kept.
    pub stored: Option<&'a (Tail, Revision)>,
}

pub(super) struct Opened {
    pub directory: Arc<Directory>,
    /// `None` where the stored one is still right.
    pub tail: Option<Tail>,
    /// The whole pack, where that had to be fetched.
    pub whole: Option<SpooledTempFile>,
}

enum Start {
    Unchanged(Version),
    /// The last is whether it claims to be a web page.
    Tail(Tail, Version, bool),
    Whole(SpooledTempFile, u64, Version),
}

impl Opening<'_> {
    pub async fn run(&self) -> Result<Opened, Fault> {
        let (transfer, name) = (self.transfer, &self.address.to_string());
        let timer = transfer.timer();
        for changes in 0..=MOST_CHANGES {
            let (is_whole, mut furthest) = (changes >= MOST_CHANGES, 0);
            match transfer.retrying(async || self.start(is_whole, &mut furthest).await).await? {
                Start::Unchanged(version) => {
                    let Some((tail, _)) = self.stored else { break };
                    let parsed = tail.parse(name, version, timer).await?;
                    let Parsed::Done(directory) = parsed else { break };
                    return Ok(Opened { directory, tail: None, whole: None });
                }
                Start::Whole(file, length, version) => {
                    return open_whole(file, length, name, version, timer).await;
                }
                Start::Tail(mut tail, version, is_page) => loop {
                    let parsed = tail.parse(name, version.clone(), timer).await;
                    match parsed.map_err(|fault| if is_page { Fault::page() } else { fault })? {
                        Parsed::Done(directory) => {
                            return Ok(Opened { directory, tail: Some(tail), whole: None });
                        }
                        // Some hosts' servers each have their own ETag for one file.
                        Parsed::Needs(start) => {
                            match self.range(start, tail.start(), &version, changes < 2).await? {
                                Some(before) => tail.bytes = [before, tail.bytes].concat(),
                                None => break,
                            }
                        }
                    }
                },
            }
        }
        Err(Fault::fatal(KEEPS_CHANGING))
    }

    /// `furthest` is the most that any try has had of a whole pack.
    async fn start(&self, is_whole: bool, furthest: &mut u64) -> Result<Start, Fault> {
        let get = |part| self.transfer.get(self.address, part);
        let mut response =
            get(if is_whole { Part::Whole } else { Part::Last(FIRST_BYTES) }).await?;
        // Some servers know ranges, but not those that count from the end.
        if let Some(length) = response.version.length.filter(|length| *length > SMALL_PACK)
            && (response.range.is_none() && response.offers_ranges() && !is_whole)
        {
            response = get(Part::Between(length - FIRST_BYTES, length)).await?;
        }
        let is_tail = |it: &Response| {
            it.range.as_ref().is_some_and(|range| {
                Some(range.end) == it.version.length && range.end - range.start <= SMALL_PACK
            })
        };
        if response.range.is_some() && !is_tail(&response) {
            response = get(Part::Whole).await?;
        }
        let version = response.version.clone();
        let stored =
            self.stored.filter(|(_, revision)| Some(*revision) == version.settled_revision());
        if !is_tail(&response) {
            return match stored {
                Some(_) => Ok(Start::Unchanged(version)),
                None => self.whole(response, furthest).await,
            };
        }
        let mut tail = Tail { pack_length: version.length.unwrap_or(0), bytes: Vec::new() };
        while let Some(bytes) = self.transfer.next(&mut response).await? {
            tail.bytes.extend(&*bytes);
        }
        self.transfer.note_progress();
        Ok(match stored.filter(|(stored, _)| stored.bytes.ends_with(&tail.bytes)) {
            Some(_) => Start::Unchanged(version),
            None => Start::Tail(tail, version, response.claims_to_be_page()),
        })
    }

    /// `None` where the pack is no longer of this `version`.
    async fn range(
        &self,
        start: u64,
        end: u64,
        version: &Version,
        trusts_validators: bool,
    ) -> Result<Option<Vec<u8>>, Fault> {
        let (transfer, mut bytes) = (self.transfer, Vec::new());
        while start + (bytes.len() as u64) < end {
            let attempt = async || {
                let from = start + bytes.len() as u64;
                let Some(part) = (from < end).then_some(Part::Between(from, end)) else {
                    return Ok(true);
                };
                let mut response = transfer.get(self.address, part).await?;
                let is_right =
                    response.range.as_ref().is_some_and(|it| it.start == from && it.end <= end);
                if !is_right
                    || response.is_encoded()
                    || response.version.differs_from(version, trusts_validators)
                {
                    return Ok(false);
                }
                // No limit on preloads applies, since a load may be waiting for it too.
                while let Some(more) = response.next().await? {
                    bytes.extend(&*more);
                    transfer.note_progress();
                    transfer.touch();
                }
                Ok(true)
            };
            if !transfer.retrying(attempt).await? {
                return Ok(None);
            }
        }
        Ok(Some(bytes))
    }

    async fn whole(&self, mut response: Response<'_>, furthest: &mut u64) -> Result<Start, Fault> {
        let (transfer, want) = (self.transfer, &self.transfer.wants[0]);
        let check = |length| {
            let cause =
                |error| format!("the server has no ranges for it, and in one piece {error}");
            want.limits.check_file(length).map_err(|error| Fault::fatal(cause(error)))
        };
        if response.is_page().await? {
            return Err(Fault::page());
        }
        check(response.version.length.unwrap_or(0))?;
        want.expect(response.version.length.unwrap_or(0));
        let (mut file, mut length) = (spool(), 0);
        while let Some(bytes) = transfer.next(&mut response).await? {
            length += bytes.len() as u64;
            check(length)?;
            let cause = |error| format!("it can't be kept in a temporary file: {error}");
            file.write_all(&bytes).map_err(|error| Fault::fatal(cause(error)))?;
            transfer.receive(want, bytes.len());
            if length > *furthest {
                *furthest = length;
                transfer.note_progress();
            }
        }
        if !response.has_marked_end() && !has_directory(&mut file, length) {
            return Err(Fault::new(
                FaultKind::Broken,
                "it is no zip archive, or the connection closed early",
            ));
        }
        Ok(Start::Whole(file, length, response.version))
    }
}

fn has_directory(file: &mut SpooledTempFile, length: u64) -> bool {
    length > 0 && zip::ZipArchive::new(file).is_ok()
}

async fn open_whole(
    mut file: SpooledTempFile,
    pack_length: u64,
    name: &str,
    version: Version,
    timer: &Timer,
) -> Result<Opened, Fault> {
    let mut start = pack_length.saturating_sub(FIRST_BYTES);
    loop {
        let mut tail = Tail { pack_length, bytes: Vec::new() };
        file.seek(SeekFrom::Start(start))?;
        file.read_to_end(&mut tail.bytes)?;
        match tail.parse(name, version.clone(), timer).await? {
            Parsed::Done(directory) => {
                return Ok(Opened { directory, tail: Some(tail), whole: Some(file) });
            }
            Parsed::Needs(earlier) => start = earlier,
        }
    }
}
