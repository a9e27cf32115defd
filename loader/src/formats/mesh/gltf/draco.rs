//! `KHR_draco_mesh_compression`.

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index};
use serde_json::Value;

use super::accessor::{Reader, largest_value};
use super::{index_in, item};
use crate::BoxError;

pub(super) struct Decoded<'a> {
    reader: &'a Reader<'a>,
    mesh: draco_core::Mesh,
    /// From each attribute's name to its id in the stream.
    ids: &'a Value,
}

impl<'a> Decoded<'a> {
    /// `None` for a primitive that isn't compressed.
    pub fn of(reader: &'a Reader, primitive: &'a Primitive) -> Result<Option<Self>, BoxError> {
        let extension = primitive
            .extensions
            .as_ref()
            .and_then(|all| all.others.get("KHR_draco_mesh_compression"));
        let Some(extension) = extension else { return Ok(None) };
        let view = index_in(extension, "bufferView")
            .ok_or("damaged glTF: a Draco primitive has no data")?;
        let (bytes, _) = reader.view(view)?;
        let limits = DecodeLimits::default()
            .with_max_points(reader.limits.vertices)
            .with_max_faces(reader.limits.decoded_bytes / 12)
            .with_max_decoded_bytes(reader.limits.decoded_bytes);
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(&bytes).with_limits(limits), &mut mesh)
            .map_err(|error| format!("damaged Draco data: {error}"))?;
        reader.spend(mesh.num_faces() as u64, size_of::<[u32; 3]>())?;
        Ok(Some(Self { reader, mesh, ids: &extension["attributes"] }))
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// `None` for an attribute that is stored outside the stream.
    pub fn attribute<const N: usize>(
        &self,
        semantic: &Semantic,
        accessor: Index<Accessor>,
    ) -> Option<Result<Vec<[f32; N]>, BoxError>> {
        let id = self.ids.get(semantic.to_string())?.as_u64()?;
        Some(self.read(id as u32, accessor))
    }

    fn read<const N: usize>(
        &self,
        id: u32,
        accessor: Index<Accessor>,
    ) -> Result<Vec<[f32; N]>, BoxError> {
        let attribute = self
            .mesh
            .attribute_by_unique_id(id)
            .ok_or("damaged Draco data: an attribute is missing")?;
        let accessor = item(&self.reader.root.accessors, accessor, "accessor")?;
        let largest = match accessor.component_type {
            Valid(component) if accessor.normalized => largest_value(component.0),
            _ => 1.0,
        };
        let (points, width) = (self.mesh.num_points(), usize::from(attribute.num_components()));
        self.reader.spend(points as u64, size_of::<[f32; N]>())?;
        let scaled = |values: &[f32; N]| {
            std::array::from_fn(|i| if i < width { values[i] / largest } else { 1.0 })
        };
        Ok(attribute.read_f32s(points, N).as_chunks().0.iter().map(scaled).collect())
    }
}
