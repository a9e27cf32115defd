//! Sounds that have been cut, joined, copied or wrapped.

use greenroom_loader::*;
use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

use crate::samples::*;
use crate::support::*;

const PAGED: &[&[u8]] = &[
    PAGED_VORBIS,
    #[cfg(feature = "opus")]
    include_bytes!("../fixtures/paged.opus"),
];
const MP3_FRAME: usize = 1152;

#[track_caller]
fn samples(file: &[u8]) -> Vec<i16> {
    load_bytes::<Sound>("a", file).unwrap().pcm().samples().into()
}

fn pages(file: &[u8]) -> Vec<Vec<u8>> {
    let mut starts = Vec::from_iter(memchr::memmem::find_iter(file, b"OggS"));
    starts.push(file.len());
    starts.windows(2).map(|ends| file[ends[0]..ends[1]].to_vec()).collect()
}

/// Moves the timestamps of the page `first` and all after it.
fn shifted(file: &[u8], first: usize, frames: i64) -> Vec<u8> {
    let mut pages = pages(file);
    for page in &mut pages[first..] {
        let time = i64::from_le_bytes(*page[6..].first_chunk().unwrap()) + frames;
        page[6..14].copy_from_slice(&time.to_le_bytes());
        page[22..26].fill(0);
        let mut checksum = Crc32::new(0);
        checksum.process_buf_bytes(page);
        page[22..26].copy_from_slice(&checksum.crc().to_le_bytes());
    }
    pages.concat()
}

#[test]
fn ogg_timestamps_that_start_late_or_step_change_no_sample() {
    let three_hours = 3 * 3600 * 48_000;
    for file in PAGED {
        for (first, frames) in [(2, 5000), (2, three_hours), (5, 7), (5, -7), (5, 1500), (5, -1500)]
        {
            assert!(
                samples(&shifted(file, first, frames)) == samples(file),
                "{frames} from page {first}"
            );
        }
    }
}

#[test]
fn an_ogg_that_lacks_any_page_is_damaged_whatever_its_timestamps() {
    for file in PAGED.iter().flat_map(|file| [file.to_vec(), shifted(file, 2, 5000)]) {
        for lost in 2..pages(&file).len() {
            let mut pages = pages(&file);
            pages.remove(lost);
            assert_refused::<Sound>("a", &pages.concat(), "truncated");
        }
    }
}

#[test]
fn a_clip_that_was_cut_without_encoding_has_all_its_sound() {
    let whole = samples(TONES[0].1);
    assert!(samples(include_bytes!("../fixtures/cut.ogg")).starts_with(&whole));
    let (whole, clip) = (samples(TONES[2].1), samples(include_bytes!("../fixtures/cut.flac")));
    assert!(whole.ends_with(&clip) && (4000..10_000).contains(&clip.len()), "{}", clip.len());
}

#[test]
fn a_file_that_changes_its_channels_is_kept_as_it_began() {
    let (mono, stereo) = (samples(UNTAGGED_MP3), samples(STEREO_MP3));
    let folded = stereo.chunks(2).map(|pair| pair[0].midpoint(pair[1]));
    let doubled = mono.iter().flat_map(|sample| [*sample; 2]);
    assert!(
        samples(&[UNTAGGED_MP3, STEREO_MP3].concat()) == [mono.clone(), folded.collect()].concat()
    );
    assert!(
        samples(&[STEREO_MP3, UNTAGGED_MP3].concat())
            == [stereo.clone(), doubled.collect()].concat()
    );
}

#[test]
fn what_follows_a_tagged_mp3_is_kept_if_it_is_sound() {
    let (file, alone) = (TONES[1].1, samples(TONES[1].1));
    let twice = samples(&file.repeat(2));
    assert!(twice.starts_with(&alone) && twice.len() >= 2 * alone.len());
    for seed in 0..20 {
        let mut picture = vec![0; 30_000];
        fastrand::Rng::with_seed(seed).fill(&mut picture);
        assert!(samples(&[file, &picture].concat()) == alone, "seed {seed}");
    }
}

#[test]
fn a_bad_packet_fails_a_sound_but_a_stream_goes_on_in_time() {
    let mut file = TONES[1].1.to_vec();
    let header = file.windows(2).position(|sync| sync == [0xFF, 0xFB]).unwrap();
    // Its frames have 192 bytes. This one's side information now makes no sense.
    file[header + 5 * 192 + 4..][..17].fill(0xFF);
    assert_refused::<Sound>("a", &file, "damaged");

    let mut stream = SoundStream::open(file.into()).unwrap();
    let (mut played, mut errors) = (Vec::new(), 0);
    while stream.read_into(&mut played).inspect_err(|_| errors += 1).unwrap_or(true) {}
    let whole = samples(TONES[1].1);
    assert_eq!((errors, played.len()), (1, whole.len()));
    assert!(played.ends_with(&whole[whole.len() - MP3_FRAME..]));
}

#[test]
fn a_wav_may_wrap_mpeg_or_be_rf64() {
    assert!(samples(&wav_of(0x55, 1, 0, &[0; 14], UNTAGGED_MP3)) == samples(UNTAGGED_MP3));
    assert!(samples(&wav_of(0x50, 1, 0, &[], MP2)) == samples(MP2));
    assert_eq!(samples(&rf64(&[1, -2, 3])), [1, -2, 3]);
    assert_refused::<Sound>("a", &rf64(&[1; 100])[..200], "truncated");
}

#[test]
fn a_wavs_channel_mask_and_bits_in_use_change_no_sample() {
    let data: Vec<i16> = (0..24).map(|index| index * 1024).collect();
    let guid = b"\x01\0\0\0\0\0\x10\0\x80\0\0\xAA\0\x38\x9B\x71";
    for (channels, mask) in [(1, 0), (2, 4), (2, 0x6000_0000), (3, u32::MAX), (6, 1 << 31), (24, 3)]
    {
        for bits_in_use in [0, 12, 16, 24] {
            let more = [&[22, 0, bits_in_use, 0], &mask.to_le_bytes(), &guid[..]].concat();
            let file = wav_of(0xFFFE, channels, 16, &more, bytemuck::cast_slice(&data));
            let pcm = load_bytes::<Sound>("a", &file).unwrap().pcm();
            assert_eq!((pcm.channels(), pcm.samples()), (channels.into(), &data[..]), "{mask:x}");
        }
    }
    assert_eq!(samples(&wav_of(1, 1, 12, &[], bytemuck::cast_slice(&data))), data);
    let loudest = samples(ADPCM).into_iter().max().unwrap();
    assert!((16_000..17_000).contains(&loudest), "{loudest}");
}

#[test]
fn a_rare_sound_is_named_and_not_called_damaged() {
    assert_unsupported::<Sound>(
        include_bytes!("../fixtures/surround.aac"),
        "AAC with more than two channels",
    );
    assert_unsupported::<Sound>(include_bytes!("../fixtures/ima4.aiff"), "ima4");
    assert_unsupported::<Sound>(&wav_of(0x31, 1, 0, &[], &[0; 65]), "codec 0x0031");
    assert_unsupported::<Sound>(&wav_of(1, 64, 8, &[], &[0; 64]), "count of channels");
    let mut slots = wav_of(1, 1, 24, &[], &[0; 12]);
    slots[32] = 4;
    assert_unsupported::<Sound>(&slots, "slots of 32");
    // Three frames of another kind are sound, and not a tag.
    assert_unsupported::<Sound>(&[UNTAGGED_MP3, &MP2[..3 * 192]].concat(), "changes part-way");
}

#[test]
fn a_manifest_takes_mp2_for_sound_only_when_told() {
    let manifest = "assets = ['a.mp2', { path = 'a.mp2', type = 'sound' }]";
    let rig = Rig::new(0, &[("a.toml", manifest)]);
    rig.files.insert("a.mp2", MP2);
    let manifest = rig.loader.load::<Manifest>("a.toml").wait().unwrap();
    assert_eq!((manifest.all::<Bytes>().len(), manifest.all::<Sound>().len()), (1, 1));
    assert_eq!(FileKind::of_path(&AssetPath::new("a.mp2").unwrap()), Some(FileKind::Sound));
}
