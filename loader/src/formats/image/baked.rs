//! A picture that `greenroom pack --bake` has turned into KTX2. It loads as its original would: with that
//! size, in the colour space of the options, and with mips only where they ask for them.

use super::decode::Decoder;
use super::encoding::Encoding;
use super::ktx2::Ktx2;
use super::{Draft, ImageOptions, Layout, PixelFormat, resample};
use crate::baking::{PICTURE_VERSION, SMALLEST_REDUCED};
use crate::{BoxError, Job};

pub(super) struct Baked<'a> {
    file: Ktx2<'a>,
    /// What it is loaded as, before any mips are made.
    layout: Layout,
    /// The file's level that becomes the largest.
    first_level: u32,
}

impl<'a> Baked<'a> {
    /// `mark` is the value of the file's [key](crate::baking::PICTURE_KEY).
    pub fn open(file: Ktx2<'a>, mark: &[u8], options: ImageOptions) -> Result<Self, BoxError> {
        let (original, stored) = (original_size(mark)?, file.layout());
        let [width, height] = original;
        let padded = original.map(|side| side.checked_next_multiple_of(4));
        if padded != [Some(stored.width), Some(stored.height)]
            || (stored.format, stored.layers) != (PixelFormat::Bc7, 1)
        {
            return Err(format!("damaged KTX2: it is no baked picture of {width}x{height}").into());
        }
        let is_resampled = original != [stored.width, stored.height];
        // Colours and data are filtered differently, so mips serve only the kind that they were made for.
        let has_mips = stored.levels > 1 && stored.is_srgb == options.is_srgb();
        let keeps_blocks = (options.as_baked || options.blocks && !is_resampled)
            && (has_mips || !options.mips)
            && !options.opacity;
        if !keeps_blocks {
            let layout = Layout::flat((width, height), PixelFormat::Rgba8);
            return Ok(Self { file, layout, first_level: 0 });
        }
        let can_start_at = |level: &u32| {
            let (width, height) = stored.size_at(*level);
            has_mips
                && *level < stored.levels
                && (width % 4, height % 4) == (0, 0)
                && original.iter().all(|side| side >> level >= SMALLEST_REDUCED)
        };
        let first_level = (1..=options.halvings.into()).take_while(can_start_at).count() as u32;
        let layout = Layout {
            levels: if options.mips { stored.levels - first_level } else { 1 },
            baked_size: options.as_baked.then_some(original),
            ..Layout::flat(stored.size_at(first_level), stored.format)
        };
        Ok(Self { file, layout, first_level })
    }
}

/// From a mark such as `1 250x99`: the format's version, and the size.
fn original_size(mark: &[u8]) -> Result<[u32; 2], BoxError> {
    let mark = String::from_utf8_lossy(mark);
    match mark.split([' ', 'x']).map(|number| number.parse().ok()).collect::<Vec<_>>()[..] {
        [Some(PICTURE_VERSION), Some(width), Some(height)] => Ok([width, height]),
        [Some(version), ..] if version > PICTURE_VERSION => Err(format!(
            "a later Greenroom has baked it, in format {version}; update the game, or bake it again"
        )
        .into()),
        _ => Err("damaged KTX2: the size that it was baked from makes no sense".into()),
    }
}

impl Decoder for Baked<'_> {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn could_be_whole(&self) -> bool {
        self.file.could_be_whole()
    }

    fn has_applied_options(&self) -> bool {
        true
    }

    fn fill(self: Box<Self>, image: &mut Draft, job: &Job) -> Result<(), BoxError> {
        if self.layout.format == PixelFormat::Bc7 {
            for level in 0..self.layout.levels {
                self.file.unpack_into(self.first_level + level, image.level_mut(0, level))?;
                job.report(1.0 - 0.25_f32.powi(level as i32 + 1))?;
            }
            return Ok(());
        }
        let (from, to) = (self.file.layout().size_at(0), self.layout.size_at(0));
        let blocks = self.file.unpack(0, PixelFormat::Bc7.byte_count(from.0, from.1) as usize)?;
        job.report(0.1)?;
        let expand = |out: &mut [u8]| {
            Encoding::Plain(PixelFormat::Bc7).convert(&blocks, from.0, PixelFormat::Rgba8, out);
        };
        if from == to {
            expand(image.level_mut(0, 0));
        } else {
            let mut pixels = vec![0; PixelFormat::Rgba8.byte_count(from.0, from.1) as usize];
            expand(&mut pixels);
            resample::bilinear(&pixels, from, image.level_mut(0, 0), to);
        }
        Ok(())
    }
}
