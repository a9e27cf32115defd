//! DDS and KTX2 files, byte by byte.

pub const RED_BC1: [u8; 8] = [0, 0xF8, 0, 0xF8, 0, 0, 0, 0];
pub const BLUE_BC1: [u8; 8] = [0x1F, 0, 0x1F, 0, 0, 0, 0, 0];

/// A KTX2 descriptor's colour model, primaries and transfer function.
pub const SRGB: [u8; 3] = [1, 1, 2];

pub struct Shape {
    pub side: u32,
    pub levels: u32,
    pub faces: u32,
}

pub fn flat(side: u32) -> Shape {
    Shape { side, levels: 1, faces: 1 }
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// `format` is the header's flags, code, bit count and four masks.
pub fn dds(Shape { side, levels, faces }: Shape, format: [u32; 7], data: &[u8]) -> Vec<u8> {
    let cube = if faces == 6 { 0xFE00 } else { 0 };
    let header = [
        &[124, 0x2_1007, side, side, 0, 0, levels][..],
        &[0; 11],
        &[32],
        &format,
        &[0x1000, cube, 0, 0, 0],
    ];
    [b"DDS ", &words(&header.concat())[..], data].concat()
}

pub fn four_cc(code: &[u8; 4]) -> [u32; 7] {
    [4, u32::from_le_bytes(*code), 0, 0, 0, 0, 0]
}

pub fn dx10(shape: Shape, dxgi_format: u32, data: &[u8]) -> Vec<u8> {
    dds(shape, four_cc(b"DX10"), &[&words(&[dxgi_format, 3, 0, 1, 0]), data].concat())
}

/// `model` is the descriptor's colour model, primaries and transfer function.
pub fn ktx2(
    Shape { side, faces, .. }: Shape,
    format: u32,
    model: [u8; 3],
    zstd: bool,
    levels: &[Vec<u8>],
) -> Vec<u8> {
    let colours = u32::from_le_bytes([model[0], model[1], model[2], 0]);
    let descriptor =
        words(&[44, 0, 2 | 40 << 16, colours, 0x303, 16, 0, 127 << 16, 0, 0, u32::MAX]);
    let descriptor_at = 80 + 24 * levels.len() as u32;
    let header = [
        format,
        1,
        side,
        side,
        0,
        0,
        faces,
        levels.len() as u32,
        2 * u32::from(zstd),
        descriptor_at,
        44,
        0,
        0,
        0,
        0,
        0,
        0,
    ];
    let (mut index, mut data) = (Vec::new(), Vec::new());
    for level in levels {
        let packed = ruzstd::encoding::compress_to_vec(
            &level[..],
            ruzstd::encoding::CompressionLevel::Fastest,
        );
        let stored = if zstd { &packed } else { level };
        index.extend([
            descriptor_at + 44 + data.len() as u32,
            0,
            stored.len() as u32,
            0,
            level.len() as u32,
            0,
        ]);
        data.extend(stored);
    }
    [&b"\xABKTX 20\xBB\r\n\x1A\n"[..], &words(&header), &words(&index), &descriptor, &data].concat()
}

/// Basis Universal: one block of one colour.
pub fn uastc(rgba: [u8; 4]) -> Vec<u8> {
    let block = 0x17 | u128::from(u32::from_le_bytes(rgba)) << 5;
    ktx2(flat(4), 0, [166, 1, 2], false, &[block.to_le_bytes().into()])
}

/// Adds a key and its value, which take the place of any before.
pub fn with_key(mut ktx2: Vec<u8>, key: &str, value: &str) -> Vec<u8> {
    let pair = format!("{key}\0{value}\0");
    let section =
        [&words(&[pair.len() as u32]), pair.as_bytes(), &[0; 3][..3 - (pair.len() + 3) % 4]]
            .concat();
    let place = words(&[ktx2.len() as u32, section.len() as u32]);
    ktx2[56..64].copy_from_slice(&place);
    [ktx2, section, vec![0]].concat()
}

/// Of 32 bits and one column, with the plain header that says nothing of alpha.
pub fn bmp(height: i32, bgra: &[[u8; 4]]) -> Vec<u8> {
    let header = [0, 0, 54, 40, 1, height as u32, 32 << 16 | 1, 0, 0, 0, 0, 0, 0];
    [b"BM", &words(&header)[..], bgra.as_flattened()].concat()
}

/// Of one pixel.
pub fn tga(is_grey: bool, alpha_bits: u8, pixel: &[u8]) -> Vec<u8> {
    let shape = [1, 0, 1, 0, 8 * pixel.len() as u8, alpha_bits];
    [&[0, 0, 2 + u8::from(is_grey)][..], &[0; 9], &shape, pixel].concat()
}
