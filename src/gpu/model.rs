use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;
use greenroom_loader::{
    BoxError, Cost, FileInfo, Load, LoadContext, Material, Mesh, Node, Services, Swap,
};

use super::device::Device;
use super::release::ReleaseOnMain;
use super::upload::upload_time;
use super::vertices::{Packed, Vertex};
use super::{Gpu, Texture};

/// A model on the GPU, from any file that [`Mesh`] reads. Models share their textures.
///
/// It has the triangles [at rest](Mesh::into_rest_pose). For lines, points and animation, load the [`Mesh`].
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
    /// The vertices at rest, laid out as [`Model::VERTEX_LAYOUT`], for every part.
    pub vertices: wgpu::Buffer,
    /// 32-bit indices into `vertices`.
    pub indices: wgpu::Buffer,
    /// What [`Node::primitives`] refers to.
    pub parts: Vec<ModelPart>,
    /// The hierarchy, parents first.
    pub nodes: Vec<Node>,
    /// How the parts look.
    pub materials: Vec<Material<Texture>>,
    /// One for each vertex, where a material maps its pictures differently.
    pub(crate) extra_uvs: Option<wgpu::Buffer>,
    bounds: [Vec3; 2],
    triangles: u64,
    _release: ReleaseOnMain,
}

/// A model's buffers, before anything is in them.
struct Buffers {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    extra_uvs: Option<wgpu::Buffer>,
    release: ReleaseOnMain,
}

impl Buffers {
    fn new(device: &Device, label: &str, sizes: [u64; 3]) -> Self {
        let buffer = |size, usage| {
            let (label, usage) = (Some(label), usage | wgpu::BufferUsages::COPY_DST);
            let descriptor =
                wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false };
            device.raw.create_buffer(&descriptor)
        };
        let vertices = buffer(sizes[0], wgpu::BufferUsages::VERTEX);
        let indices = buffer(sizes[1], wgpu::BufferUsages::INDEX);
        let extra_uvs = (sizes[2] > 0).then(|| buffer(sizes[2], wgpu::BufferUsages::VERTEX));
        let release =
            device.releases.guard(|| (vertices.clone(), indices.clone(), extra_uvs.clone()));
        Self { vertices, indices, extra_uvs, release }
    }
}

impl ModelData {
    /// Uploads a small mesh without pictures from this thread.
    pub(super) fn at_once(device: &Device, mesh: Mesh<Texture>) -> Self {
        let Packed { vertices, indices, parts, .. } = Packed::new(&mesh);
        let buffers = Buffers::new(device, "marker", Packed::byte_counts(&mesh));
        device.queue.write_buffer(&buffers.vertices, 0, bytemuck::cast_slice(&vertices));
        device.queue.write_buffer(&buffers.indices, 0, bytemuck::cast_slice(&indices));
        Self::new(mesh, buffers, parts)
    }

    fn new(mesh: Mesh<Texture>, buffers: Buffers, parts: Vec<ModelPart>) -> Self {
        let Buffers { vertices, indices, extra_uvs, release: _release } = buffers;
        let bounds = mesh.bounds().unwrap_or_default().map(Vec3::from);
        let triangles = mesh.triangles();
        let (nodes, materials) = mesh.into_nodes_and_materials();
        Self { vertices, indices, parts, nodes, materials, extra_uvs, bounds, triangles, _release }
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
        let is_rigged = !mesh.skins().is_empty()
            || mesh.nodes().iter().any(|node| !node.morph_weights.is_empty());
        let mesh =
            if is_rigged { cx.compute_built_in(|_| mesh.into_rest_pose()).await } else { mesh };
        let sizes = Packed::byte_counts(&mesh);
        let most = gpu.device().limits().max_buffer_size;
        if let Some(size) = sizes.into_iter().find(|size| *size > most) {
            return Err(
                format!("it needs a buffer of {size} bytes; the device's limit is {most}").into()
            );
        }
        cx.reserve(sizes.iter().sum()).await;

        let (path, device) = (cx.path().clone(), gpu.0.device.clone());
        let buffers = gpu.create(cx, move |_| Buffers::new(&device, path.as_str(), sizes));
        let buffers = buffers.await?;
        let pack = cx.compute_built_in(|_| {
            let Packed { vertices, indices, extra_uvs, parts } = Packed::new(&mesh);
            (ModelData::new(mesh, buffers, parts), vertices, indices, extra_uvs)
        });
        let (data, vertices, indices, extra_uvs) = pack.await;
        futures::try_join!(
            gpu.upload_bytes(cx, bytemuck::cast_slice(&vertices), &data.vertices),
            gpu.upload_bytes(cx, bytemuck::cast_slice(&indices), &data.indices),
        )?;
        if let Some(buffer) = &data.extra_uvs {
            gpu.upload_bytes(cx, bytemuck::cast_slice(&extra_uvs), buffer).await?;
        }
        Ok(Self(Swap::new(data)))
    }

    fn cost(file: &FileInfo, _: &()) -> Cost {
        Mesh::<Texture>::cost(file, &()).with_upload(upload_time(file.size))
    }

    fn size(&self) -> u64 {
        let data = self.data();
        let extra_uvs = data.extra_uvs.as_ref().map_or(0, wgpu::Buffer::size);
        data.vertices.size() + data.indices.size() + extra_uvs
    }

    fn placeholder(services: &Services) -> Option<Self> {
        Some(Self(Swap::new(services.get::<Gpu>().ok()?.marker())))
    }

    fn adopt(&self, newer: &mut Self) -> bool {
        self.0.exchange(&mut newer.0);
        true
    }

    fn share(&self) -> Option<Self> {
        Some(Self(self.0.clone()))
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Model({} triangles)", self.triangles())
    }
}
