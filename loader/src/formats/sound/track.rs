//! Turns one track's packets into samples of the right length.

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::{
    CODEC_ID_AAC, CODEC_ID_MP1, CODEC_ID_MP2, CODEC_ID_MP3, CODEC_ID_OPUS, CODEC_ID_VORBIS,
};
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::packet::Packet;
use symphonia::core::units::Duration;

use super::decoder::{Decoder, RATE_CHANGES, Spec};
use super::mpeg::FrameHeader;
use super::padding::Padding;
use super::unsupported;
use crate::BoxError;

/// In frames. An MP3's tag can't state more.
const MOST_MP3_PADDING: usize = 8192;
/// Encoders pad only the last packet. A short clip that was cut out of a longer file has more marked.
const MOST_VORBIS_PADDING: usize = 1024;
/// What one Ogg page can hold.
const MOST_PADDING: usize = 255 * 5760;
/// More frames than this in a row with one header are no accident.
const MOST_FALSE_FRAMES: u32 = 2;

pub(super) struct Track {
    pub id: u32,
    /// What it is decoded to.
    pub spec: Spec,
    /// What the header says, which may be a wild guess.
    pub stated_frames: Option<u64>,
    is_length_exact: bool,
    /// Up to the last timestamp, where that is exact.
    frames_owed: u64,
    parameters: AudioCodecParameters,
    decoder: Decoder,
    padding: Padding,
    mpeg: Option<MpegFrames>,
}

/// The frames of MPEG audio each have a header, and nothing else holds them together.
#[derive(Default)]
struct MpegFrames {
    latest: Option<FrameHeader>,
    /// The header of the last frames, if their format is not the track's, and how many have had it.
    foreign: Option<(FrameHeader, u32)>,
}

impl Track {
    /// `before` is the spec of the track that this one goes on from, if any.
    pub fn of(format: &dyn FormatReader, before: Option<Spec>) -> Result<Self, BoxError> {
        let no_track = || unsupported("a file with no sound track in a known codec");
        let track = format.default_track(TrackType::Audio).ok_or_else(no_track)?;
        let parameters = track.codec_params.as_ref().and_then(|codec| codec.audio());
        let parameters = parameters.ok_or_else(no_track)?.clone();
        let (decoder, own) = Decoder::open(&parameters)?;
        let spec = before.unwrap_or(own);
        spec.check_follows(own)?;

        let is_mpeg = matches!(parameters.codec, CODEC_ID_MP1 | CODEC_ID_MP2 | CODEC_ID_MP3);
        // With no encoder's tag, an MP3's length is an estimate from its bit rate.
        let is_length_exact =
            parameters.codec != CODEC_ID_AAC && (!is_mpeg || track.delay.is_some());
        let skipped = track.delay.filter(|_| parameters.codec == CODEC_ID_OPUS).unwrap_or(0);
        let end = track.num_frames.map(|frames| frames.saturating_sub(skipped.into()));
        let start = track.start_ts.get().max(0).unsigned_abs();
        let most_padding = match parameters.codec {
            CODEC_ID_MP3 => MOST_MP3_PADDING,
            CODEC_ID_VORBIS => MOST_VORBIS_PADDING,
            _ => MOST_PADDING,
        };
        Ok(Self {
            id: track.id,
            spec,
            stated_frames: end.map(|end| end.saturating_sub(start)),
            is_length_exact,
            frames_owed: end.filter(|_| is_length_exact).unwrap_or(0),
            parameters,
            decoder,
            padding: Padding::of_at_most(most_padding * spec.channels),
            mpeg: is_mpeg.then(MpegFrames::default),
        })
    }

    /// The frames that it has if it is whole, where that is known.
    pub fn exact_frames(&self) -> Option<u64> {
        self.stated_frames.filter(|_| self.is_length_exact)
    }

    /// The frames that its timestamps have yet to be made good with.
    pub fn frames_owed(&self) -> u64 {
        self.frames_owed
    }

    /// Says that the track begins at this frame of a longer one.
    pub fn start_at(&mut self, frame: u64) {
        self.frames_owed = self.frames_owed.saturating_sub(frame);
    }

    /// The cargo feature that it is behind.
    pub fn feature(&self) -> Option<&'static str> {
        self.decoder.feature()
    }

    /// Appends the packet's samples, interleaved. For a bad packet, it appends as much silence.
    pub fn decode(&mut self, mut packet: Packet, samples: &mut Vec<i16>) -> Result<(), BoxError> {
        if !self.prepare_for(&packet)? {
            return Ok(());
        }
        let (start, channels) = (samples.len(), self.spec.channels);
        let marked = std::mem::replace(&mut packet.trim_end, Duration::ZERO).get() as usize;
        // Trimming to an estimated length would cut the end off.
        let marked = if self.is_length_exact { marked.min(MOST_PADDING) } else { 0 };
        let result = self.decoder.decode(&packet, self.spec, samples);
        if result.is_ok() {
            self.padding.trim(samples, start, marked * channels);
        } else if marked > 0 && packet.dur == Duration::ZERO {
            // It lies past the end, so nothing is lost.
            return Ok(());
        } else {
            let frames = packet.dur.get().min(self.spec.sample_rate.min(48_000).into());
            samples.resize(start + frames as usize * channels, 0);
        }
        self.frames_owed =
            self.frames_owed.saturating_sub(((samples.len() - start) / channels) as u64);
        result
    }

    /// False for what only looks like an MPEG frame, as bytes in a tag's picture can.
    fn prepare_for(&mut self, packet: &Packet) -> Result<bool, BoxError> {
        let Some((frames, header)) = self.mpeg.as_mut().zip(FrameHeader::of(&packet.data)) else {
            return Ok(true);
        };
        let latest = frames.latest.get_or_insert(header);
        if header.format != latest.format {
            let run = frames.foreign.filter(|(before, _)| *before == header);
            let count = run.map_or(1, |(_, count)| count + 1);
            frames.foreign = Some((header, count));
            return if count > MOST_FALSE_FRAMES {
                Err(unsupported(RATE_CHANGES))
            } else {
                Ok(false)
            };
        }
        frames.foreign = None;
        // A decoder keeps to the channels of its first frame.
        if std::mem::replace(latest, header).is_mono != header.is_mono {
            self.decoder = Decoder::open(&self.parameters)?.0;
        }
        Ok(true)
    }
}
