/// 12,000 frames of a 440 Hz tone, in the formats whose length is exact.
pub const TONES: &[(&str, &[u8])] = &[
    ("tone.ogg", include_bytes!("../../fixtures/tone.ogg")),
    ("tone.mp3", include_bytes!("../../fixtures/tone.mp3")),
    ("tone.flac", include_bytes!("../../fixtures/tone.flac")),
    ("lossless.m4a", include_bytes!("../../fixtures/lossless.m4a")),
    ("retagged.mp3", include_bytes!("../../fixtures/retagged.mp3")),
    ("paged.ogg", PAGED_VORBIS),
    #[cfg(feature = "opus")]
    ("opus.ogg", OPUS),
];
pub const OPUS: &[u8] = include_bytes!("../../fixtures/tone.opus");
pub const PAGED_VORBIS: &[u8] = include_bytes!("../../fixtures/paged.ogg");
pub const UNTAGGED_MP3: &[u8] = include_bytes!("../../fixtures/untagged.mp3");
pub const STEREO_MP3: &[u8] = include_bytes!("../../fixtures/stereo.mp3");
pub const MP2: &[u8] = include_bytes!("../../fixtures/tone.mp2");
pub const ADPCM: &[u8] = include_bytes!("../../fixtures/adpcm.wav");
pub const M4A: &[u8] = include_bytes!("../../fixtures/tone.m4a");

pub fn wav(sample_rate: u32, channels: u16, samples: &[i16]) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels,
        sample_rate,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut file = std::io::Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
    samples.iter().for_each(|sample| writer.write_sample(*sample).unwrap());
    writer.finalize().unwrap();
    file.into_inner()
}

/// In mono at 8 kHz.
pub fn aiff(samples: &[i16]) -> Vec<u8> {
    let size = |bytes: usize| (bytes as u32).to_be_bytes();
    let data: Vec<_> = samples.iter().flat_map(|sample| sample.to_be_bytes()).collect();
    let rate_as_80_bit_float = b"\x40\x0b\xfa\0\0\0\0\0\0\0";
    let common: [&[u8]; 4] =
        [b"AIFFCOMM\0\0\0\x12\0\x01", &size(samples.len()), b"\0\x10", rate_as_80_bit_float];
    let sound: [&[u8]; 4] = [b"SSND", &size(8 + data.len()), &[0; 8], &data];
    [&b"FORM"[..], &size(46 + data.len()), &common.concat(), &sound.concat()].concat()
}

/// `data` of any codec, which has `channels` of `bits` at 8 kHz. `more` ends the format chunk.
pub fn wav_of(codec: u16, channels: u16, bits: u16, more: &[u8], data: &[u8]) -> Vec<u8> {
    let fields = [codec, channels, 8000, 0, 0, 0, channels * bits.div_ceil(8), bits];
    let chunk =
        |name: &[u8], body: &[u8]| [name, &(body.len() as u32).to_le_bytes(), body].concat();
    let format = chunk(b"fmt ", &[bytemuck::cast_slice(&fields), more].concat());
    chunk(b"RIFF", &[&b"WAVE"[..], &format, &chunk(b"data", data)].concat())
}

/// In mono, with a chunk after the samples.
pub fn rf64(samples: &[i16]) -> Vec<u8> {
    let plain = wav(8000, 1, samples);
    let sizes = [0, size_of_val(samples) as u64, 0].map(u64::to_le_bytes);
    let head: [&[u8]; 3] =
        [b"RF64\xFF\xFF\xFF\xFFWAVEds64\x1C\0\0\0", sizes.as_flattened(), &[0; 4]];
    [&head.concat(), &plain[12..40], &[0xFF; 4], &plain[44..], b"note\x02\0\0\0hi"].concat()
}
