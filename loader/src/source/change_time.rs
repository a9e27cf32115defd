//! When a file last changed, on Windows. Unlike its date, an editor or unzip doesn't set that back.
//!
//! The standard library has no stable call for it, so this needs `unsafe`.

#![allow(unsafe_code)]

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::time::Duration;

use windows_sys::Win32::Storage::FileSystem::{
    FILE_BASIC_INFO, FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandleEx,
};

/// Windows counts from 1601, in ticks of 100 ns.
const TICKS_BEFORE_1970: u64 = 116_444_736_000_000_000;

/// Since 1970. `None` where the file system keeps none, as FAT doesn't.
pub(super) fn change_time(path: &Path) -> Option<Duration> {
    let file = File::options().access_mode(FILE_READ_ATTRIBUTES).open(path).ok()?;
    let mut info = FILE_BASIC_INFO::default();
    let (place, size) = ((&raw mut info).cast(), size_of::<FILE_BASIC_INFO>() as u32);
    // SAFETY: The handle is open, and `place` has the type and size that `FileBasicInfo` asks for.
    if unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, place, size) }
        == 0
    {
        return None;
    }
    let ticks = u64::try_from(info.ChangeTime).ok()?.checked_sub(TICKS_BEFORE_1970)?;
    Some(Duration::from_nanos(ticks.checked_mul(100)?))
}
