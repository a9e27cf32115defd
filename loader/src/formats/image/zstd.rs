//! Unpacks zstd, with the C library where the feature is on, outside a browser.

use std::io::{self, Read};

/// Fills `out` from the start of what `packed` holds.
#[cfg(all(feature = "zstd", not(target_family = "wasm")))]
pub(super) fn unpack(packed: &[u8], out: &mut [u8]) -> io::Result<()> {
    use std::cell::RefCell;

    use zstd::zstd_safe::{DCtx, ResetDirective};

    thread_local! {
        /// Making one takes longer than unpacking a small mip level.
        static CONTEXT: RefCell<DCtx<'static>> = DCtx::create().into();
    }
    CONTEXT.with_borrow_mut(|context| {
        // The last stream may have ended early. This kind of reset can't fail.
        let _ = context.reset(ResetDirective::SessionOnly);
        zstd::Decoder::with_context(packed, context).read_exact(out)
    })
}

#[cfg(any(not(feature = "zstd"), target_family = "wasm"))]
pub(super) fn unpack(packed: &[u8], out: &mut [u8]) -> io::Result<()> {
    ruzstd::decoding::StreamingDecoder::new(packed).map_err(io::Error::other)?.read_exact(out)
}
