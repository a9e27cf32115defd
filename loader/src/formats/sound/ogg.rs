//! Tells an Ogg file that has lost a page from one whose timestamps merely start late or jump.

use foldhash::HashMap;
use memchr::memmem;
use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

const HEADER: usize = 27;
const IS_FIRST: u8 = 2;
const IS_LAST: u8 = 4;

struct Page {
    flags: u8,
    stream: u32,
    number: u32,
    length: usize,
}

/// Whether each stream has every page up to its last, with the right checksum.
pub(super) fn has_every_page(mut file: &[u8]) -> bool {
    let mut expected = HashMap::default();
    while let Some(start) = memmem::find(file, b"OggS") {
        let Some(page) = Page::read(&file[start..]) else { return false };
        let is_next = match expected.insert(page.stream, page.number.wrapping_add(1)) {
            Some(number) => number == page.number,
            None => page.flags & IS_FIRST != 0,
        };
        if !is_next {
            return false;
        }
        if page.flags & IS_LAST != 0 {
            expected.remove(&page.stream);
        }
        file = &file[start + page.length..];
    }
    expected.is_empty()
}

impl Page {
    fn read(bytes: &[u8]) -> Option<Self> {
        let header: &[u8; HEADER] = bytes.first_chunk()?;
        let field = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|i| header[at + i]));
        let sizes = bytes[HEADER..].get(..header[26].into())?;
        let body: usize = sizes.iter().map(|size| usize::from(*size)).sum();
        let page = bytes.get(..HEADER + sizes.len() + body)?;
        let mut checksum = Crc32::new(0);
        [&page[..22], &[0; 4], &page[26..]].iter().for_each(|it| checksum.process_buf_bytes(it));
        let page =
            Self { flags: header[5], stream: field(14), number: field(18), length: page.len() };
        (checksum.crc() == field(22)).then_some(page)
    }
}
