//! A file in JavaScript's memory. Unlike WebAssembly's, that is given back, and isn't limited to 4 GiB.
//!
//! It is in pages, so that neither growing nor saving a large one is one long copy.

use std::cell::{Cell, RefCell};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::rc::Rc;

use js_sys::Uint8Array;
use send_wrapper::SendWrapper;

const PAGE: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct Pages {
    /// All but the last are full. That one may have room to spare.
    pages: RefCell<Vec<Uint8Array>>,
    length: Cell<u64>,
}

pub(super) struct PageStream {
    file: SendWrapper<Rc<Pages>>,
    position: u64,
}

impl Pages {
    pub fn of(bytes: &Uint8Array) -> Self {
        let starts = (0..bytes.length()).step_by(PAGE as usize);
        let pages = starts.map(|start| bytes.subarray(start, start.saturating_add(PAGE as u32)));
        Self { pages: Vec::from_iter(pages).into(), length: u64::from(bytes.length()).into() }
    }

    pub fn length(&self) -> u64 {
        self.length.get()
    }

    /// Without the spare room, which would be saved along with a view.
    pub fn filled(&self) -> Vec<Uint8Array> {
        let trim = |(index, page): (usize, &Uint8Array)| {
            let length = (self.length() - index as u64 * PAGE).min(PAGE) as u32;
            if length < page.length() { page.slice(0, length) } else { page.clone() }
        };
        self.pages.borrow().iter().enumerate().map(trim).collect()
    }

    pub fn stream(self: Rc<Self>) -> PageStream {
        PageStream { file: SendWrapper::new(self), position: 0 }
    }
}

impl PageStream {
    /// The page at the position, and as many as `most` bytes of it from there.
    fn span(&self, most: u64) -> (usize, u32, u32) {
        let start = self.position % PAGE;
        ((self.position / PAGE) as usize, start as u32, (start + most).min(PAGE) as u32)
    }
}

impl Read for PageStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.file.length().saturating_sub(self.position);
        let (index, start, end) = self.span(left.min(buffer.len() as u64));
        let count = (end - start) as usize;
        if count > 0 {
            self.file.pages.borrow()[index].subarray(start, end).copy_to(&mut buffer[..count]);
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Write for PageStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (index, start, end) = self.span(bytes.len() as u64);
        let mut pages = self.file.pages.borrow_mut();
        if index == pages.len() {
            pages.push(Uint8Array::new_with_length(if index == 0 { end } else { PAGE as u32 }));
        }
        let page = &mut pages[index];
        if page.length() < end {
            let larger = Uint8Array::new_with_length(end.max(2 * page.length()).min(PAGE as u32));
            larger.set(page, 0);
            *page = larger;
        }
        let count = (end - start) as usize;
        page.subarray(start, end).copy_from(&bytes[..count]);
        self.position += count as u64;
        self.file.length.update(|length| length.max(self.position));
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for PageStream {
    /// It can't go past the end.
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.file.length().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        let position = position.filter(|position| *position <= self.file.length());
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
