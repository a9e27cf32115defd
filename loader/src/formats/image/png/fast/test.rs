//! The fast path against the `png` crate, on random files and on damaged ones.

use fastrand::Rng;
use fearless_simd::{Level, dispatch};
use libdeflater::{CompressionLvl, Compressor, crc32};

use super::{Fast, Stock};
use crate::Job;
use crate::formats::storage::Storage;

type Chunk = ([u8; 4], Vec<u8>);

/// Chunks that don't change the pixels, each with its usual length.
const REMARKS: [(&[u8; 4], usize); 12] = [
    (b"bKGD", 6),
    (b"cHRM", 32),
    (b"cICP", 4),
    (b"eXIf", 20),
    (b"gAMA", 4),
    (b"iCCP", 40),
    (b"iTXt", 9),
    (b"pHYs", 9),
    (b"prVt", 3),
    (b"sBIT", 4),
    (b"sRGB", 1),
    (b"tEXt", 9),
];
const OTHER_KINDS: [&[u8; 4]; 8] =
    [b"acTL", b"fcTL", b"fdAT", b"tRNS", b"PLTE", b"IEND", b"NEWS", b"    "];

/// Any bytes make valid rows. Few distinct values make ties, where Paeth's order matters.
fn filtered_rows(rng: &mut Rng, row_bytes: usize, height: usize) -> Vec<u8> {
    let (filters, is_noisy) = (rng.u8(1..=5), rng.bool());
    let mut rows = Vec::new();
    for _ in 0..height {
        rows.push(rng.u8(..filters));
        let value =
            |_| if is_noisy { rng.u8(..) } else { [0, 1, 2, 128, 254, 255][rng.usize(..6)] };
        rows.extend((0..row_bytes).map(value));
    }
    rows
}

fn random_chunks(rng: &mut Rng, spoil_rows: impl Fn(&mut Rng, &mut Vec<u8>)) -> Vec<Chunk> {
    let (color, samples) = [(0, 1), (2, 3), (3, 1), (4, 2), (6, 4)][rng.usize(..5)];
    let (width, height) = (rng.u32(1..70), rng.u32(1..30));
    let depth = if samples == 1 { 1 << rng.u8(..4) } else { 8 };
    let header =
        [&width.to_be_bytes()[..], &height.to_be_bytes(), &[depth, color, 0, 0, 0]].concat();
    let mut chunks = vec![(*b"IHDR", header)];
    if color == 3 {
        let colors = rng.usize(1..=256);
        chunks.push((*b"PLTE", (0..colors * 3).map(|_| rng.u8(..)).collect()));
        chunks.push((*b"tRNS", (0..rng.usize(1..=colors)).map(|_| rng.u8(..)).collect()));
    }
    for _ in 0..rng.u8(..3) {
        let (kind, length) = rng.choice(REMARKS).unwrap();
        let at = if kind == b"bKGD" { chunks.len() } else { rng.usize(1..=chunks.len()) };
        let mut data: Vec<_> = (0..length).map(|_| rng.u8(..)).collect();
        if kind == b"cICP" {
            // The format allows no other matrix or range.
            (data[2], data[3]) = (0, data[3] % 2);
        }
        chunks.insert(at, (*kind, data));
    }
    let row_bytes = (width as usize * samples * usize::from(depth)).div_ceil(8);
    let mut rows = filtered_rows(rng, row_bytes, height as usize);
    spoil_rows(rng, &mut rows);
    let mut compressor = Compressor::new(CompressionLvl::new(rng.i32(0..7)).unwrap());
    let mut stream = vec![0; compressor.zlib_compress_bound(rows.len())];
    let length = compressor.zlib_compress(&rows, &mut stream).unwrap();
    let parts = stream[..length].chunks(rng.usize(1..2 * length));
    chunks.extend(parts.map(|part| (*b"IDAT", part.to_vec())));
    chunks.push((*b"IEND", Vec::new()));
    chunks
}

fn file_of(chunks: &[Chunk]) -> Vec<u8> {
    let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
    for (kind, data) in chunks {
        let body = [&kind[..], data].concat();
        file.extend((data.len() as u32).to_be_bytes());
        file.extend(&body);
        file.extend(crc32(&body).to_be_bytes());
    }
    file
}

fn spoil(rng: &mut Rng, bytes: &mut Vec<u8>) {
    let at = rng.usize(..bytes.len().max(1));
    match (rng.u8(..4), bytes.get_mut(at)) {
        (0, _) => bytes.truncate(at),
        (1, _) | (_, None) => bytes.push(rng.u8(..)),
        (_, Some(byte)) => *byte ^= 1 << rng.u8(..8),
    }
}

/// Whether the fast path took the file, both whole and streamed. Where either did, the stock decoder
/// has to agree.
fn check(file: &[u8], seed: u64) -> bool {
    let Some(Fast { header: fast, .. }) = Fast::new(file) else { return false };
    if fast.width.saturating_mul(fast.height) > 1 << 24 {
        return false;
    }
    let [mut whole, mut streamed] =
        [(); 2].map(|()| Storage::Heap(vec![0xAA; fast.buffer_bytes()]));
    let taken = [
        fast.decode(&mut whole).map(|()| whole),
        fast.stream(file.len(), &mut streamed, &Job::default()).unwrap().map(|()| streamed),
    ];
    for buffer in taken.iter().flatten() {
        let mut stock = vec![0; fast.width * fast.height * 4];
        let decoded = Stock::open(file).and_then(|mut png| png.decode(&mut stock, &Job::default()));
        decoded.unwrap_or_else(|e| panic!("seed {seed}: {e}"));
        assert!(buffer.starts_with(&stock), "seed {seed}");
    }
    taken.iter().all(Option::is_some)
}

#[test]
fn it_takes_every_usual_file_and_gives_the_stock_pixels() {
    for seed in 0..2000 {
        let file = file_of(&random_chunks(&mut Rng::with_seed(seed), |_, _| {}));
        assert!(check(&file, seed), "seed {seed} was left to the stock decoder");
    }
}

#[test]
fn it_takes_no_damaged_file_that_the_stock_decoder_refuses_or_reads_otherwise() {
    let mut taken = 0;
    for seed in 0..12_000 {
        let rng = &mut Rng::with_seed(seed);
        // Each layer is spoilt in turn, beneath checksums that hold.
        let mut chunks = random_chunks(rng, |rng, rows| {
            if seed % 4 == 0 {
                spoil(rng, rows);
            }
        });
        let (one, other) = (rng.usize(..chunks.len()), rng.usize(..chunks.len()));
        match seed % 4 {
            1 => spoil(rng, &mut chunks[one].1),
            2 if rng.bool() => chunks.insert(one, chunks[other].clone()),
            2 if rng.bool() => chunks[one].0 = *rng.choice(OTHER_KINDS).unwrap(),
            2 => chunks.swap(one, other),
            _ => {}
        }
        let mut file = file_of(&chunks);
        if seed % 4 == 3 {
            spoil(rng, &mut file);
        }
        taken += u32::from(check(&file, seed));
    }
    assert!((1000..8000).contains(&taken), "{taken} were taken, so one side is hardly tested");
}

#[test]
fn the_plainest_instructions_give_the_same_pixels_as_the_best() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let file = file_of(&random_chunks(rng, |_, _| {}));
        let fast = Fast::new(&file).unwrap().header;
        let rows = filtered_rows(rng, fast.stride() - 1, fast.height);
        let start = fast.buffer_bytes() - rows.len();
        let [plain, best] = [Level::baseline(), Level::new()].map(|level| {
            let mut buffer = [vec![0; start], rows.clone()].concat();
            dispatch!(level, simd => fast.unfilter(simd, &mut buffer, start)).unwrap();
            buffer
        });
        assert!(plain == best, "seed {seed}");
    }
}
