//! The workloads that are made, not downloaded. They are the same every time.

use std::fs;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use serde_json::{Value, json};

use crate::sheets::sheet;

const TINY_FILES: usize = 20_000;
const MODELS: usize = 400;
const SHEETS: usize = 48;

pub fn workloads(folder: &Path) -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    for n in 0..TINY_FILES {
        write(&folder.join(format!("tiny/{:02}/{n:05}.png", n / 200)), &pixel_art(rng)?)?;
    }
    for n in 0..MODELS {
        write(&folder.join(format!("models/{n:03}.glb")), &model(rng))?;
    }
    for n in 0..SHEETS {
        write(&folder.join(format!("sheets/{n:02}.png")), &sheet(rng)?)?;
    }
    Ok(())
}

pub fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    file.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(file, bytes)?)
}

/// 16 by 16 pixels in 8 colours.
fn pixel_art(rng: &mut Rng) -> Result<Vec<u8>> {
    let colours = [(); 8].map(|()| [rng.u8(..), rng.u8(..), rng.u8(..), 255]);
    let picture = image::RgbaImage::from_fn(16, 16, |_, _| colours[rng.usize(..8)].into());
    let mut file = Vec::new();
    let (compression, filter) = (CompressionType::Default, FilterType::NoFilter);
    picture.write_with_encoder(PngEncoder::new_with_quality(&mut file, compression, filter))?;
    Ok(file)
}

#[derive(Default)]
struct Glb {
    binary: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

/// Up to eight bumpy sheets. Most are small and a few are large, as props and terrain are. One file
/// in four interleaves its vertices, as some exporters do.
fn model(rng: &mut Rng) -> Vec<u8> {
    let (mut glb, is_interleaved, sheets) = (Glb::default(), rng.u8(..4) == 0, rng.usize(1..=8));
    let sheet = |_| {
        let side = (8.0 * 36_f32.powf(rng.f32().powi(2))) as u32;
        json!({ "primitives": [glb.sheet(rng, side, is_interleaved)] })
    };
    let meshes: Vec<_> = (0..sheets).map(sheet).collect();
    let node =
        |mesh| json!({ "name": format!("part {mesh}"), "mesh": mesh, "translation": [mesh, 0, 0] });
    let root = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": Vec::from_iter(0..meshes.len()) }],
        "nodes": Vec::from_iter((0..meshes.len()).map(node)),
        "meshes": meshes,
        "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": [rng.f32(), 0.5, 0.5, 1] } }],
        "buffers": [{ "byteLength": glb.binary.len() }],
        "bufferViews": glb.views,
        "accessors": glb.accessors,
    });
    let mut text = root.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let (whole, binary) = (word(28 + text.len() + glb.binary.len()), &glb.binary[..]);
    [
        b"glTF",
        &word(2)[..],
        &whole,
        &word(text.len()),
        b"JSON",
        &text,
        &word(binary.len()),
        b"BIN\0",
        binary,
    ]
    .concat()
}

impl Glb {
    fn sheet(&mut self, rng: &mut Rng, side: u32, is_interleaved: bool) -> Value {
        let vertex = |n: u32| {
            let [u, v] = [n % side, n / side].map(|step| step as f32 / (side - 1) as f32);
            let (sine, cosine) = (rng.f32() - 0.5).sin_cos();
            [u, rng.f32(), v, sine, cosine, 0.0, u, v]
        };
        let vertices: Vec<[f32; 8]> = (0..side * side).map(vertex).collect();
        let shared = is_interleaved.then(|| self.view(bytemuck::cast_slice(&vertices)));
        let [positions, normals, uvs] = [0..3, 3..6, 6..8].map(|columns| {
            let (view, offset) =
                shared.map(|view| (view, columns.start * 4)).unwrap_or_else(|| {
                    let alone =
                        vertices.iter().flat_map(|vertex| &vertex[columns.clone()]).copied();
                    (self.view(bytemuck::cast_slice(&Vec::from_iter(alone))), 0)
                });
            self.accessor(view, offset, 5126, &format!("VEC{}", columns.len()), vertices.len())
        });
        shared.inspect(|view| self.views[*view]["byteStride"] = 32.into());
        self.accessors[positions]["min"] = json!([0, 0, 0]);
        self.accessors[positions]["max"] = json!([1, 1, 1]);

        let cells = (0..side * (side - 1)).filter(|n| n % side != side - 1);
        let corners = cells.flat_map(|n| [n, n + side, n + 1, n + 1, n + side, n + side + 1]);
        let (component, width) = if side * side <= 0xFFFF { (5123, 2) } else { (5125, 4) };
        let bytes: Vec<_> = corners.flat_map(|n| n.to_le_bytes().into_iter().take(width)).collect();
        let view = self.view(&bytes);
        json!({
            "attributes": { "POSITION": positions, "NORMAL": normals, "TEXCOORD_0": uvs },
            "indices": self.accessor(view, 0, component, "SCALAR", bytes.len() / width),
            "material": 0,
        })
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let (offset, length) = (self.binary.len(), bytes.len());
        self.views.push(json!({ "buffer": 0, "byteOffset": offset, "byteLength": length }));
        self.binary.extend(bytes);
        self.views.len() - 1
    }

    fn accessor(
        &mut self,
        view: usize,
        offset: usize,
        component: u32,
        shape: &str,
        count: usize,
    ) -> usize {
        self.accessors.push(json!({
            "bufferView": view, "byteOffset": offset, "componentType": component, "type": shape, "count": count,
        }));
        self.accessors.len() - 1
    }
}
