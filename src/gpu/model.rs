use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Affine2, Vec2, Vec3};
use greenroom_loader::{
    BoxError, Cost, FileInfo, Load, LoadContext, Material, Mesh, Node, Primitive, Services, Swap,
    TextureRole,
};

use super::device::Device;
use super::release::ReleaseOnMain;
use super::upload::upload_time;
use super::{Gpu, Texture};

/// A model on the GPU, from any file that [`Mesh`] reads. Models share their textures.
///
/// It has the triangles, at rest. For lines, points, skins and animations, load the [`Mesh`].
///
/// The placeholder is a magenta octahedron, which a late arrival replaces between frames.
pub struct Model(Swap<ModelData>);

/// One of a [`Model`]'s triangle lists, as a custom pipeline draws it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ModelPart {
    /// Its share of [`ModelData::indices`].
    pub indices: Range<u32>,
    /// An index into [`ModelData::materials`].
    pub material: usize,
    /// The middle of its vertices, in its node's space.
    pub center: Vec3,
}

/// The wgpu side of a [`Model`], for your own pipelines.
#[non_exhaustive]
pub struct ModelData {
    /// The vertices, laid out as [`Model::VERTEX_LAYOUT`], for every part.
    pub vertices: wgpu::Buffer,
    /// 32-bit indices into `vertices`.
    pub indices: wgpu::Buffer,
    /// What [`Node::primitives`] refers to.
    pub parts: Vec<ModelPart>,
    /// The hierarchy, parents first.
    pub nodes: Vec<Node>,
    /// How the parts look.
    pub materials: Vec<Material<Texture>>,
    bounds: [Vec3; 2],
    triangles: u64,
    _release: ReleaseOnMain,
}

/// A model's buffers, before anything is in them.
struct Buffers {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    release: ReleaseOnMain,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    position: [f32; 3],
    normal: [f32; 3],
    uv: [f32; 2],
    color: [u16; 4],
}

/// A mesh in the GPU's layout.
struct Packed {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
    parts: Vec<ModelPart>,
}

impl Packed {
    fn byte_counts(mesh: &Mesh<Texture>) -> [u64; 2] {
        let sum =
            |count: fn(&Primitive) -> usize| mesh.primitives().iter().map(count).sum::<usize>();
        let vertices = sum(|primitive| primitive.positions().len()) * size_of::<Vertex>();
        [vertices as u64, sum(|primitive| size_of_val(primitive.triangles())) as u64]
    }

    fn new(mesh: &Mesh<Texture>) -> Self {
        let [vertex_bytes, index_bytes] = Self::byte_counts(mesh).map(|bytes| bytes as usize);
        let mut packed = Self {
            vertices: Vec::with_capacity(vertex_bytes / size_of::<Vertex>()),
            indices: Vec::with_capacity(index_bytes / size_of::<u32>()),
            parts: Vec::new(),
        };
        for primitive in mesh.primitives() {
            packed.add(primitive, &mesh.materials()[primitive.material()]);
        }
        packed
    }

    fn add(&mut self, primitive: &Primitive, material: &Material<Texture>) {
        let mapped = [TextureRole::BaseColor, TextureRole::Emissive];
        let texture = mapped.into_iter().find_map(|role| material.texture(role));
        let uvs = primitive.uvs(texture.map_or(0, |texture| texture.uv_set));
        let to_texture = texture.map_or(Affine2::IDENTITY, |texture| {
            Affine2::from_cols_array_2d(&texture.uv_transform)
        });

        let (first_vertex, first_index) = (self.vertices.len() as u32, self.indices.len() as u32);
        let points = primitive.positions().iter().zip(primitive.normals());
        self.vertices.extend(points.enumerate().map(|(i, (&position, &normal))| Vertex {
            position,
            normal,
            uv: to_texture.transform_point2(uvs.get(i).map_or(Vec2::ZERO, |&uv| uv.into())).into(),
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

impl Buffers {
    fn new(device: &Device, label: &str, sizes: [u64; 2]) -> Self {
        let buffer = |size, usage| {
            let (label, usage) = (Some(label), usage | wgpu::BufferUsages::COPY_DST);
            let descriptor =
                wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false };
            device.raw.create_buffer(&descriptor)
        };
        let vertices = buffer(sizes[0], wgpu::BufferUsages::VERTEX);
        let indices = buffer(sizes[1], wgpu::BufferUsages::INDEX);
        let release = device.releases.guard(|| (vertices.clone(), indices.clone()));
        Self { vertices, indices, release }
    }
}

impl ModelData {
    /// Uploads a small mesh from this thread.
    pub(super) fn at_once(device: &Device, mesh: Mesh<Texture>) -> Self {
        let Packed { vertices, indices, parts } = Packed::new(&mesh);
        let buffers = Buffers::new(device, "marker", Packed::byte_counts(&mesh));
        device.queue.write_buffer(&buffers.vertices, 0, bytemuck::cast_slice(&vertices));
        device.queue.write_buffer(&buffers.indices, 0, bytemuck::cast_slice(&indices));
        Self::new(mesh, buffers, parts)
    }

    fn new(mesh: Mesh<Texture>, buffers: Buffers, parts: Vec<ModelPart>) -> Self {
        let Buffers { vertices, indices, release: _release } = buffers;
        let bounds = mesh.bounds().unwrap_or_default().map(Vec3::from);
        let triangles = mesh.triangles();
        let (nodes, materials) = mesh.into_nodes_and_materials();
        Self { vertices, indices, parts, nodes, materials, bounds, triangles, _release }
    }
}

impl Model {
    /// Position, normal, texture coordinates and linear colour, at shader locations 0 to 3.
    /// The coordinates are those of the base colour, with its transform applied.
    pub const VERTEX_LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![
            0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Unorm16x4
        ],
    };

    /// The lowest and highest corner of the box around it.
    pub fn bounds(&self) -> [Vec3; 2] {
        self.data().bounds
    }

    /// The triangles drawn, over all nodes.
    pub fn triangles(&self) -> u64 {
        self.data().triangles
    }

    /// The buffers, nodes and materials as they are now. Keep them for a frame at most.
    pub fn data(&self) -> Arc<ModelData> {
        self.0.get()
    }

    /// Rises when the model is replaced.
    pub fn generation(&self) -> u64 {
        self.0.generation()
    }
}

impl Load for Model {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let gpu = cx.service::<Gpu>()?;
        let mesh = Mesh::<Texture>::load(cx, &()).await?;
        let sizes @ [vertex_bytes, index_bytes] = Packed::byte_counts(&mesh);
        let most = gpu.device().limits().max_buffer_size;
        if let Some(size) = sizes.into_iter().find(|size| *size > most) {
            return Err(
                format!("it needs a buffer of {size} bytes; the device's limit is {most}").into()
            );
        }
        cx.reserve(vertex_bytes + index_bytes).await;

        let (path, device) = (cx.path().clone(), gpu.0.device.clone());
        let buffers = gpu.create(cx, move |_| Buffers::new(&device, path.as_str(), sizes));
        let buffers = buffers.await?;
        let pack = cx.compute_built_in(|_| {
            let Packed { vertices, indices, parts } = Packed::new(&mesh);
            (ModelData::new(mesh, buffers, parts), vertices, indices)
        });
        let (data, vertices, indices) = pack.await;
        futures::try_join!(
            gpu.upload_bytes(cx, bytemuck::cast_slice(&vertices), &data.vertices),
            gpu.upload_bytes(cx, bytemuck::cast_slice(&indices), &data.indices),
        )?;
        Ok(Self(Swap::new(data)))
    }

    fn cost(file: &FileInfo, _: &()) -> Cost {
        Mesh::<Texture>::cost(file, &()).with_upload(upload_time(file.size))
    }

    fn size(&self) -> u64 {
        let data = self.data();
        data.vertices.size() + data.indices.size()
    }

    fn placeholder(services: &Services) -> Option<Self> {
        Some(Self(Swap::new(services.get::<Gpu>().ok()?.marker())))
    }

    fn adopt(&self, newer: &mut Self) -> bool {
        self.0.exchange(&mut newer.0);
        true
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Model({} triangles)", self.triangles())
    }
}
