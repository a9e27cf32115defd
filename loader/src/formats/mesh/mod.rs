mod blueprint;
mod bounds;
mod flat_normals;
mod gltf;
mod material;
mod named_files;
mod obj;
mod picture;
mod primitive;
mod rest_pose;
mod rig;

use std::ops::Range;

use glam::Mat4;

use blueprint::{Blueprint, Surface};
pub use material::{AlphaMode, Material, TextureRole, TextureUse, Wrap};
pub use primitive::{Primitive, Topology};
use rest_pose::Rigged;
pub use rig::{Animation, Channel, Interpolation, Keyframes, MorphTarget, Skin};

use super::cost_per_byte;
use crate::cache::{cost_of_hit, fetch};
use crate::{BoxError, Cost, FileInfo, Image, ImageOptions, Load, LoadContext, Services};

/// A model in memory: the default scene of a glTF or GLB file, or an OBJ file with its materials.
///
/// Its vertices are the file's own, for a renderer that skins and morphs. One that doesn't should take it
/// [`into_rest_pose`](Self::into_rest_pose).
///
/// Its pictures load as dependencies of type `T`, with mips, so models share them. An engine can
/// name its own GPU texture type there. A picture that fails gives way to its placeholder.
///
/// Its own placeholder is a [marker](Self::marker).
#[derive(Debug)]
pub struct Mesh<T = Image> {
    nodes: Vec<Node>,
    primitives: Vec<Primitive>,
    materials: Vec<Material<T>>,
    skins: Vec<Skin>,
    animations: Vec<Animation>,
}

/// A place in a [`Mesh`]'s hierarchy. Matrices are lists of columns.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// The artist's name for it, or an empty string.
    pub name: String,
    /// An index into [`Mesh::nodes`], lower than this node's own.
    pub parent: Option<usize>,
    /// From this node's space to its parent's.
    pub local: [[f32; 4]; 4],
    /// From this node's space to the model's.
    pub world: [[f32; 4]; 4],
    /// What is drawn here: a range of [`Mesh::primitives`], which other nodes may share.
    pub primitives: Range<usize>,
    /// An index into [`Mesh::skins`].
    pub skin: Option<usize>,
    /// The weights of its primitives' morph targets at rest. Those that are missing are 0.
    pub morph_weights: Vec<f32>,
}

impl Node {
    fn at_origin(name: String, primitives: Range<usize>) -> Self {
        let identity = Mat4::IDENTITY.to_cols_array_2d();
        Self {
            name,
            parent: None,
            local: identity,
            world: identity,
            primitives,
            skin: None,
            morph_weights: Vec::new(),
        }
    }
}

impl<T> Mesh<T> {
    /// The magenta octahedron, one unit across, that stands in for a missing model.
    pub fn marker() -> Self {
        let mut positions = Vec::new();
        for octant in 0..8 {
            let [x, y, z] = [1, 2, 4].map(|bit| if octant & bit == 0 { 0.5 } else { -0.5 });
            let mut face = [[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, z]];
            if x * y * z < 0.0 {
                face.reverse();
            }
            positions.extend(face);
        }
        let mut primitive = Primitive {
            indices: (0..24).collect(),
            positions: positions.into(),
            ..Primitive::empty()
        };
        primitive.set_flat_normals(primitive.flat_normals());
        let material = Surface { base_color: [1.0, 0.0, 0.6, 1.0], ..Surface::plain() };
        Self {
            nodes: vec![Node::at_origin(String::new(), 0..1)],
            primitives: vec![primitive],
            materials: vec![material.without_textures()],
            skins: Vec::new(),
            animations: Vec::new(),
        }
    }

    /// The nodes, parents first. Each instance of `EXT_mesh_gpu_instancing` is a child of its node.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The lists of triangles, lines and points that the nodes use.
    pub fn primitives(&self) -> &[Primitive] {
        &self.primitives
    }

    /// The materials that the primitives use.
    pub fn materials(&self) -> &[Material<T>] {
        &self.materials
    }

    /// The skins that the nodes use.
    pub fn skins(&self) -> &[Skin] {
        &self.skins
    }

    /// The file's animations.
    pub fn animations(&self) -> &[Animation] {
        &self.animations
    }

    /// The triangles drawn, over all nodes.
    pub fn triangles(&self) -> u64 {
        let drawn = self.nodes.iter().flat_map(|node| &self.primitives[node.primitives.clone()]);
        drawn.map(|primitive| primitive.triangles().len() as u64).sum()
    }

    /// The lowest and highest corner of the box around all nodes' triangles
    /// [at rest](Self::into_rest_pose), or `None` with none. This visits every vertex.
    pub fn bounds(&self) -> Option<[[f32; 3]; 2]> {
        let at_rest = self.rigged().at_rest();
        let (nodes, primitives) =
            at_rest.as_ref().map_or((&self.nodes, &self.primitives), |(a, b)| (a, b));
        Some(bounds::of_triangles(nodes, primitives)?.map(Into::into))
    }

    /// Applies its skins and its nodes' morph weights to the vertices, so that drawing each node's
    /// primitives at [`Node::world`] shows the model as its artist left it.
    ///
    /// The primitives lose their joints and morph targets. They keep their places, and one that
    /// nodes pose differently is copied to the end. This visits every vertex.
    #[must_use]
    pub fn into_rest_pose(self) -> Self {
        match self.rigged().at_rest() {
            Some((nodes, primitives)) => Self { nodes, primitives, ..self },
            None => self,
        }
    }

    /// Frees the vertices, and keeps the nodes and materials. For a model that is on the GPU.
    pub fn into_nodes_and_materials(self) -> (Vec<Node>, Vec<Material<T>>) {
        (self.nodes, self.materials)
    }

    fn rigged(&self) -> Rigged<'_> {
        Rigged { nodes: &self.nodes, primitives: &self.primitives, skins: &self.skins }
    }
}

impl<T: Load<Options = ImageOptions>> Load for Mesh<T> {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        if cx.dry_run().is_some() {
            return Box::pin(named_files::ask_for::<T>(cx)).await.map(|()| Self::marker());
        }
        let _asked_early = gltf::look_ahead::<T>(cx).await;
        fetch::<Blueprint>(cx, ()).await?.build(cx).await
    }

    fn cost(file: &FileInfo, _: &()) -> Cost {
        let nanos_per_byte = if file.path.has_extension(&["obj"]) { 12.0 } else { 1.0 };
        cost_of_hit(file).unwrap_or(cost_per_byte(file.size, nanos_per_byte))
    }

    fn size(&self) -> u64 {
        let vertices: usize = self.primitives.iter().map(Primitive::byte_count).sum();
        let animations: usize = self.animations.iter().map(Animation::byte_count).sum();
        (vertices + animations + size_of_val(self.nodes())) as u64
    }

    fn placeholder(_: &Services) -> Option<Self> {
        Some(Self::marker())
    }
}
