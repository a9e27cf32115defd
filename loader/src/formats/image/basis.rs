//! Basis Universal inside KTX2.

use basisu::{DecodeFlags, Error, TargetFormat, Transcoder};

use super::corrections::Corrections;
use super::decode::Decoder;
use super::{Draft, Layout, PixelFormat};
use crate::formats::{TRUNCATED, unsupported};
use crate::{BoxError, Job};

pub(super) struct Basis<'a> {
    pub file: &'a [u8],
    pub layout: Layout,
    pub faces: u32,
    pub corrections: Corrections,
}

impl Decoder for Basis<'_> {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn corrections(&self) -> Corrections {
        self.corrections
    }

    fn feature(&self) -> Option<&'static str> {
        Some("basis")
    }

    fn fill(self: Box<Self>, image: &mut Draft, job: &Job) -> Result<(), BoxError> {
        let transcoder = Transcoder::new(self.file).map_err(explain)?;
        let target = if image.format() == PixelFormat::Bc7 {
            TargetFormat::Bc7Rgba
        } else {
            TargetFormat::Rgba32
        };
        for (layer, level) in self.layout.parts() {
            let (slice, face) = (layer / self.faces, layer % self.faces);
            let pixels = transcoder
                .transcode_image(level, slice, face, target, DecodeFlags::NONE)
                .map_err(explain)?;
            let out = image.level_mut(layer, level);
            if pixels.len() != out.len() {
                return Err("damaged Basis texture: a level has the wrong size".into());
            }
            out.copy_from_slice(&pixels);
            job.report(
                self.layout.range(layer, level).end as f32 / self.layout.byte_count() as f32,
            )?;
        }
        Ok(())
    }
}

fn explain(error: Error) -> BoxError {
    match error {
        Error::Truncated => TRUNCATED.into(),
        Error::InvalidData | Error::InvalidImageOrLevel | Error::OutputTooSmall { .. } => {
            "damaged Basis texture: its data makes no sense".into()
        }
        _ => unsupported("this kind of Basis texture", "a still picture in ETC1S or UASTC"),
    }
}
