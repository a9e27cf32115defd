//! Faceted shapes with coloured vertices, written as GLB.

use std::f32::consts::TAU;

use glam::{Mat4, Vec3, vec3};
use serde_json::{Value, json};

/// Texture coordinates map this many units, seen from above.
const TEXTURE_SPAN: f32 = 20.0;

/// Triangles with one material. A vertex is a position, a normal, coordinates and a colour.
pub struct Part {
    material: Value,
    vertices: Vec<[f32; 12]>,
}

/// A radius, a height, and `0xRRGGBBAA`.
pub type Ring = (f32, f32, u32);

impl Part {
    pub fn new(material: Value) -> Self {
        Self { material, vertices: Vec::new() }
    }

    /// Turns `rings`, from the bottom up, about the y axis.
    pub fn lathe(mut self, sides: u32, rings: &[Ring], place: Mat4) -> Self {
        let corner = |(radius, y, rgba): Ring, side: u32| {
            let angle = (side as f32 + 0.5) / sides as f32 * TAU;
            (place.transform_point3(vec3(radius * angle.sin(), y, radius * angle.cos())), rgba)
        };
        for (pair, side) in
            rings.windows(2).flat_map(|pair| (0..sides).map(move |side| (pair, side)))
        {
            let [a, b] = [side, side + 1].map(|side| corner(pair[0], side));
            let [d, c] = [side, side + 1].map(|side| corner(pair[1], side));
            self.triangle([a, b, c]);
            self.triangle([a, c, d]);
        }
        self
    }

    pub fn positions(&self) -> impl Iterator<Item = Vec3> {
        self.vertices.iter().map(|vertex| Vec3::from_slice(vertex))
    }

    fn triangle(&mut self, corners: [(Vec3, u32); 3]) {
        let [a, b, c] = corners.map(|(position, _)| position);
        let Some(normal) = (b - a).cross(c - a).try_normalize() else { return };
        self.vertices.extend(corners.map(|(at, rgba)| {
            let [r, g, b, alpha] = rgba.to_be_bytes().map(|byte| f32::from(byte) / 255.0);
            let [r, g, b] = [r, g, b].map(|value| value.powf(2.2));
            let [u, v] = [at.x, at.z].map(|along| along / TEXTURE_SPAN + 0.5);
            [at.x, at.y, at.z, normal.x, normal.y, normal.z, u, v, r, g, b, alpha]
        }));
    }
}

/// `picture` is texture 0, for a material that wants one.
pub fn glb(parts: &[Part], picture: Option<&str>) -> Vec<u8> {
    let (document, binary) = document(parts, picture);
    pack(&document, &binary)
}

/// The JSON and the buffer, for a model that adds to them.
pub fn document(parts: &[Part], picture: Option<&str>) -> (Value, Vec<u8>) {
    let (mut binary, mut views, mut accessors, mut primitives) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (index, part) in parts.iter().enumerate() {
        let bytes: &[u8] = bytemuck::cast_slice(&part.vertices);
        views.push(json!({ "buffer": 0, "byteOffset": binary.len(), "byteLength": bytes.len(), "byteStride": 48 }));
        binary.extend(bytes);
        let first = accessors.len();
        accessors.extend([(0, "VEC3"), (12, "VEC3"), (24, "VEC2"), (32, "VEC4")].map(|(offset, kind)| {
            json!({ "bufferView": index, "byteOffset": offset, "componentType": 5126, "count": part.vertices.len(), "type": kind })
        }));
        accessors[first]["min"] = json!(part.positions().fold(Vec3::MAX, Vec3::min).to_array());
        accessors[first]["max"] = json!(part.positions().fold(Vec3::MIN, Vec3::max).to_array());
        let attributes = json!({ "POSITION": first, "NORMAL": first + 1, "TEXCOORD_0": first + 2, "COLOR_0": first + 3 });
        primitives.push(json!({ "attributes": attributes, "material": index }));
    }
    let mut document = json!({
        "asset": { "version": "2.0" },
        "extensionsUsed": ["KHR_materials_unlit"],
        "scene": 0,
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": primitives }],
        "materials": parts.iter().map(|part| part.material.clone()).collect::<Value>(),
        "buffers": [{ "byteLength": binary.len() }],
        "bufferViews": views,
        "accessors": accessors,
    });
    if let Some(uri) = picture {
        (document["images"], document["textures"]) =
            (json!([{ "uri": uri }]), json!([{ "source": 0 }]));
    }
    (document, binary)
}

pub fn pack(document: &Value, binary: &[u8]) -> Vec<u8> {
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');

    let length = |bytes: usize| (bytes as u32).to_le_bytes();
    let header = [*b"glTF", length(2), length(28 + text.len() + binary.len())].concat();
    [&header[..], &length(text.len()), b"JSON", &text, &length(binary.len()), b"BIN\0", binary]
        .concat()
}
