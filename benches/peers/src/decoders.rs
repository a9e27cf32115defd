//! What a game would write around the usual crates. Every peer but Bevy decodes with these.

use std::io::Cursor;

use anyhow::{Context, Result};
use symphonia::core::formats::TrackType;
use symphonia::core::io::MediaSourceStream;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Picture,
    Sound,
    Model,
}

pub enum Decoded {
    Picture(Vec<u8>),
    Sound(Vec<i16>),
    Model(Vec<Primitive>),
}

pub struct Primitive {
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
    indices: Vec<u32>,
}

impl Kind {
    pub fn of(name: &str) -> Option<Self> {
        match name.rsplit_once('.')?.1 {
            "png" | "jpg" => Some(Self::Picture),
            "ogg" | "wav" => Some(Self::Sound),
            "glb" => Some(Self::Model),
            _ => None,
        }
    }

    pub fn decode(self, file: Vec<u8>) -> Result<Decoded> {
        Ok(match self {
            Self::Picture if file.starts_with(&ktx2::MAGIC) => Decoded::Picture(blocks(&file)?),
            Self::Picture => {
                Decoded::Picture(image::load_from_memory(&file)?.into_rgba8().into_raw())
            }
            Self::Sound => Decoded::Sound(sound(file)?),
            Self::Model => Decoded::Model(model(&file)?),
        })
    }
}

impl Decoded {
    pub fn parts(&self) -> Vec<&[u8]> {
        match self {
            Self::Picture(pixels) => vec![pixels],
            Self::Sound(samples) => vec![bytemuck::cast_slice(samples)],
            Self::Model(primitives) => primitives
                .iter()
                .flat_map(|p| vertex_parts(&p.positions, &p.normals, &p.uvs, &p.indices))
                .collect(),
        }
    }
}

pub fn vertex_parts<'a>(
    positions: &'a [[f32; 3]],
    normals: &'a [[f32; 3]],
    uvs: &'a [[f32; 2]],
    indices: &'a [u32],
) -> [&'a [u8]; 4] {
    use bytemuck::cast_slice;
    [cast_slice(positions), cast_slice(normals), cast_slice(uvs), cast_slice(indices)]
}

/// Of a baked picture's largest level.
fn blocks(file: &[u8]) -> Result<Vec<u8>> {
    let reader = ktx2::Reader::new(file)?;
    let level = reader.levels().next().context("no level")?;
    Ok(zstd::bulk::decompress(level.data, level.uncompressed_byte_length as usize)?)
}

fn sound(file: Vec<u8>) -> Result<Vec<i16>> {
    let source = MediaSourceStream::new(Box::new(Cursor::new(file)), Default::default());
    let probe = symphonia::default::get_probe();
    let mut format =
        probe.probe(&Default::default(), source, Default::default(), Default::default())?;
    let track = format.default_track(TrackType::Audio).context("no track")?;
    let codec = track.codec_params.as_ref().and_then(|codec| codec.audio()).context("no codec")?;
    let channels = codec.channels.as_ref().map_or(1, |channels| channels.count());
    let mut samples = Vec::with_capacity(track.num_frames.unwrap_or(0) as usize * channels);
    let mut decoder =
        symphonia::default::get_codecs().make_audio_decoder(codec, &Default::default())?;
    while let Some(packet) = format.next_packet()? {
        let (decoded, start) = (decoder.decode(&packet)?, samples.len());
        samples.resize(start + decoded.samples_interleaved(), 0);
        decoded.copy_to_slice_interleaved(&mut samples[start..]);
    }
    Ok(samples)
}

fn model(file: &[u8]) -> Result<Vec<Primitive>> {
    // This borrows the binary chunk, where `Gltf::from_slice` would copy it.
    let glb = gltf::Glb::from_slice(file)?;
    let document = gltf::Document::from_json(gltf::json::Root::from_slice(&glb.json)?)?;
    let read = |primitive: gltf::Primitive| {
        let reader = primitive.reader(|_| glb.bin.as_deref());
        Some(Primitive {
            positions: reader.read_positions()?.collect(),
            normals: reader.read_normals()?.collect(),
            uvs: reader.read_tex_coords(0)?.into_f32().collect(),
            indices: reader.read_indices()?.into_u32().collect(),
        })
    };
    let primitives = document.meshes().flat_map(|mesh| mesh.primitives());
    primitives.map(read).collect::<Option<_>>().context("an attribute is missing")
}
