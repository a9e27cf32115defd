//! A mesh in the GPU's layout.

use bytemuck::{Pod, Zeroable};
use glam::{Affine2, Vec2, Vec3};
use greenroom_loader::{Material, Mesh, Primitive, TextureRole, TextureUse};

use super::{ModelPart, Texture};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Vertex {
    position: [f32; 3],
    normal: [f32; 3],
    uv: [f32; 2],
    color: [u16; 4],
}

/// A vertex's coordinates in the pictures of emission and of opacity.
pub(crate) type ExtraUvs = [[f32; 2]; 2];

pub(super) struct Packed {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    /// Empty where each material maps all its pictures alike, as most do.
    pub extra_uvs: Vec<ExtraUvs>,
    pub parts: Vec<ModelPart>,
}

/// The set of coordinates that a picture uses, and their transform.
#[derive(Clone, Copy, Default, PartialEq)]
struct UvMapping(usize, Affine2);

/// The pictures that the built-in drawing takes colour, emission and opacity from.
pub(crate) fn drawn_pictures(material: &Material<Texture>) -> [Option<&TextureUse<Texture>>; 3] {
    let base = material.texture(TextureRole::BaseColor);
    [base, material.texture(TextureRole::Emissive), opacity_map(material).or(base)]
}

pub(crate) fn opacity_map(material: &Material<Texture>) -> Option<&TextureUse<Texture>> {
    material.textures.iter().find(|texture| texture.slot == "map_d")
}

impl UvMapping {
    /// For each of the [`drawn_pictures`]. One that is missing follows the first that isn't.
    fn of(material: &Material<Texture>) -> [Self; 3] {
        let mappings = drawn_pictures(material).map(|used| {
            used.map(|used| Self(used.uv_set, Affine2::from_cols_array_2d(&used.uv_transform)))
        });
        let first = mappings.into_iter().flatten().next().unwrap_or_default();
        mappings.map(|mapping| mapping.unwrap_or(first))
    }

    /// Those of each vertex.
    fn uvs(self, primitive: &Primitive) -> impl Iterator<Item = [f32; 2]> {
        let stored = primitive.uvs(self.0);
        let uv = move |i: usize| stored.get(i).map_or(Vec2::ZERO, |uv| Vec2::from(*uv));
        (0..primitive.positions().len()).map(move |i| self.1.transform_point2(uv(i)).into())
    }
}

impl Packed {
    /// Of the vertices, the indices and the extra coordinates.
    pub fn byte_counts(mesh: &Mesh<Texture>) -> [u64; 3] {
        let sum =
            |count: fn(&Primitive) -> usize| mesh.primitives().iter().map(count).sum::<usize>();
        let vertices = sum(|primitive| primitive.positions().len());
        let maps_differ = |[base, others @ ..]: [UvMapping; 3]| others != [base; 2];
        let has_extra_uvs = mesh.materials().iter().map(UvMapping::of).any(maps_differ);
        [
            vertices * size_of::<Vertex>(),
            sum(|primitive| size_of_val(primitive.triangles())),
            if has_extra_uvs { vertices * size_of::<ExtraUvs>() } else { 0 },
        ]
        .map(|bytes| bytes as u64)
    }

    pub fn new(mesh: &Mesh<Texture>) -> Self {
        let [vertices, indices, extra_uvs] = Self::byte_counts(mesh).map(|bytes| bytes as usize);
        let mut packed = Self {
            vertices: Vec::with_capacity(vertices / size_of::<Vertex>()),
            indices: Vec::with_capacity(indices / size_of::<u32>()),
            extra_uvs: Vec::with_capacity(extra_uvs / size_of::<ExtraUvs>()),
            parts: Vec::new(),
        };
        for primitive in mesh.primitives() {
            let [base, emissive, opacity] = UvMapping::of(&mesh.materials()[primitive.material()]);
            packed.add(primitive, base);
            if extra_uvs > 0 {
                let pairs = emissive.uvs(primitive).zip(opacity.uvs(primitive));
                packed.extra_uvs.extend(pairs.map(ExtraUvs::from));
            }
        }
        packed
    }

    fn add(&mut self, primitive: &Primitive, mapping: UvMapping) {
        let (first_vertex, first_index) = (self.vertices.len() as u32, self.indices.len() as u32);
        let points = primitive.positions().iter().zip(primitive.normals());
        let points = points.zip(mapping.uvs(primitive)).enumerate();
        self.vertices.extend(points.map(|(i, ((&position, &normal), uv))| Vertex {
            position,
            normal,
            uv,
            color: primitive.colors().get(i).unwrap_or(&[1.0; 4]).map(|c| (c * 65535.0) as u16),
        }));
        self.indices
            .extend(primitive.triangles().as_flattened().iter().map(|index| first_vertex + index));

        let sum: Vec3 = primitive.positions().iter().map(|&point| Vec3::from(point)).sum();
        self.parts.push(ModelPart {
            indices: first_index..self.indices.len() as u32,
            material: primitive.material(),
            center: sum / primitive.positions().len().max(1) as f32,
        });
    }
}
