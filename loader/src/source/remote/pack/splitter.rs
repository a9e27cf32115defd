//! Takes the wanted entries out of a stretch of a pack as that goes by, and stores them.

use std::collections::VecDeque;
use std::rc::Rc;

use super::directory::{HEADER_BYTES, Place};
use crate::source::remote::fault::Fault;
use crate::source::remote::schedule::{Transfer, Want};
use crate::source::remote::store::{Lease, Writer};

const HEADER_SIGNATURE: &[u8] = b"PK\x03\x04";

pub(super) struct Target {
    pub want: Rc<Want>,
    pub place: Place,
    pub lease: Lease,
}

pub(super) struct Splitter {
    /// In the order of the pack. One whose next byte has gone by is left unfinished.
    targets: VecDeque<Target>,
    /// Of the directory that the places are from.
    generation: u64,
    position: u64,
    header: Vec<u8>,
    writer: Option<Writer>,
    has_advanced: bool,
}

pub(super) enum Stop {
    /// What lies where the directory has this entry is no header that fits it.
    BadHeader(Rc<Want>),
    Fault(Fault),
}

impl Splitter {
    pub fn new(targets: impl Into<VecDeque<Target>>, generation: u64, position: u64) -> Self {
        let targets = targets.into();
        Self {
            targets,
            generation,
            position,
            header: Vec::new(),
            writer: None,
            has_advanced: false,
        }
    }

    pub fn is_done(&self) -> bool {
        self.targets.is_empty()
    }

    /// Whether any target has come closer to its end.
    pub fn has_advanced(&self) -> bool {
        self.has_advanced
    }

    /// Takes the pack's next bytes.
    pub fn feed(&mut self, bytes: &[u8], transfer: &Transfer) -> Result<(), Stop> {
        let start = self.position;
        self.position += bytes.len() as u64;
        // The part of `bytes` from a place in the pack on, or `None` where that has gone by.
        let part = |from: u64, most: u64| {
            let rest = &bytes[from.checked_sub(start)?.min(bytes.len() as u64) as usize..];
            Some(&rest[..most.min(rest.len() as u64) as usize])
        };
        while let Some(Target { want, place, lease }) = self.targets.front() {
            let Some(data_start) = want.data_start(self.generation) else {
                let have = self.header.len() as u64;
                match part(place.span.start + have, HEADER_BYTES - have) {
                    Some([]) => break,
                    Some(more) => self.take_header(more, transfer)?,
                    None => self.next_target(),
                }
                continue;
            };
            let whole = part(data_start, place.span.data_bytes);
            if let Some(whole) =
                whole.filter(|it| it.len() as u64 == place.span.data_bytes && !lease.has_part())
            {
                lease.put(place.label, whole).map_err(store_fault)?;
                transfer.receive(want, whole.len());
                self.finish_target(transfer);
                continue;
            }
            let writer = match &mut self.writer {
                Some(writer) => writer,
                // A file is made only when there is something to put in it.
                None if data_start >= self.position && place.span.data_bytes > 0 => break,
                none => none.insert(lease.write(place.label.revision).map_err(store_fault)?),
            };
            let Some(left) = place.span.data_bytes.checked_sub(writer.length()) else {
                self.writer.take().into_iter().for_each(Writer::discard);
                self.next_target();
                continue;
            };
            match part(data_start + writer.length(), left) {
                _ if left == 0 => {
                    let finished = self.writer.take().map(|writer| writer.finish(place.label));
                    finished.transpose().map_err(store_fault)?;
                    self.finish_target(transfer);
                }
                Some([]) => break,
                Some(more) => {
                    writer.append(more).map_err(store_fault)?;
                    transfer.receive(want, more.len());
                    transfer.note_progress();
                    self.has_advanced = true;
                }
                None => self.next_target(),
            }
        }
        Ok(())
    }

    fn take_header(&mut self, more: &[u8], transfer: &Transfer) -> Result<(), Stop> {
        self.header.extend(more);
        let Target { want, place, .. } = &self.targets[0];
        if let [.., name_low, name_high, extra_low, extra_high] = self.header[..]
            && self.header.len() as u64 == HEADER_BYTES
        {
            let lengths = [[name_low, name_high], [extra_low, extra_high]].map(u16::from_le_bytes);
            let data_start =
                place.span.start + HEADER_BYTES + lengths.map(u64::from).iter().sum::<u64>();
            if !self.header.starts_with(HEADER_SIGNATURE) || !place.span.has_room_from(data_start) {
                return Err(Stop::BadHeader(want.clone()));
            }
            want.set_data_start(self.generation, data_start);
            transfer.note_progress();
            self.has_advanced = true;
        }
        Ok(())
    }

    fn finish_target(&mut self, transfer: &Transfer) {
        self.targets[0].want.finish(&Ok(()));
        transfer.note_progress();
        self.has_advanced = true;
        self.next_target();
    }

    fn next_target(&mut self) {
        self.header.clear();
        self.writer = None;
        self.targets.pop_front();
    }
}

fn store_fault(error: std::io::Error) -> Stop {
    Stop::Fault(error.into())
}
