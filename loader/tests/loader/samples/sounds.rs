/// 12,000 frames of a 440 Hz tone, in the formats whose length is exact.
pub const TONES: &[(&str, &[u8])] = &[
    ("tone.ogg", include_bytes!("../../fixtures/tone.ogg")),
    ("tone.mp3", include_bytes!("../../fixtures/tone.mp3")),
    ("tone.flac", include_bytes!("../../fixtures/tone.flac")),
    #[cfg(feature = "opus")]
    ("opus.ogg", OPUS),
];
pub const OPUS: &[u8] = include_bytes!("../../fixtures/tone.opus");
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
