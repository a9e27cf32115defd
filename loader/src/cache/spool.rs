//! A nameless file in the cache's folder, for bytes that the writer will need once the loader is idle.

use std::io;
use std::path::Path;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use sync_file::{RandomAccessFile, ReadAt, WriteAt};

use crate::Bytes;

#[derive(Default)]
pub(super) struct Spool {
    /// The file and its length. It is gone once nothing in it is wanted.
    open: Mutex<(Weak<RandomAccessFile>, u64)>,
}

pub(super) struct Spooled {
    file: Arc<RandomAccessFile>,
    offset: u64,
    length: usize,
}

impl Spool {
    /// It blocks, and fails where the file would grow past `most_bytes`.
    pub fn put(&self, folder: &Path, most_bytes: u64, bytes: &[u8]) -> io::Result<Spooled> {
        let mut open = self.open.lock();
        let (file, offset) = match open.0.upgrade() {
            Some(file) => (file, open.1),
            None => {
                std::fs::create_dir_all(folder)?;
                (Arc::new(tempfile::tempfile_in(folder)?.into()), 0)
            }
        };
        let end = offset + bytes.len() as u64;
        if end > most_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        *open = (Arc::downgrade(&file), end);
        drop(open);
        file.write_all_at(bytes, offset)?;
        Ok(Spooled { file, offset, length: bytes.len() })
    }
}

impl Spooled {
    pub fn read(&self) -> Option<Bytes> {
        let mut bytes = vec![0; self.length];
        self.file.read_exact_at(&mut bytes, self.offset).ok()?;
        Some(bytes.into())
    }
}
