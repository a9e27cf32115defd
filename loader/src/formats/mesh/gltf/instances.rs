//! `EXT_mesh_gpu_instancing`. Each instance becomes a child of its node, so that code which walks the
//! nodes draws them all.

use glam::Mat4;
use serde_json::Value;

use super::accessor::Reader;
use super::index_in;
use super::scene::transform;
use crate::{BoxError, Node};

pub(super) const EXTENSION: &str = "EXT_mesh_gpu_instancing";

/// Moves what `nodes[parent]` draws into new nodes at the end. `extension` is that node's.
pub(super) fn expand(
    reader: &Reader,
    nodes: &mut Vec<Node>,
    parent: usize,
    extension: &Value,
) -> Result<(), BoxError> {
    let attributes = &extension["attributes"];
    let translations = read(reader, attributes, "TRANSLATION")?;
    let rotations = read(reader, attributes, "ROTATION")?;
    let scales = read(reader, attributes, "SCALE")?;
    let counts = [translations.len(), rotations.len(), scales.len()];
    let Some(count) = counts.into_iter().find(|count| *count > 0) else { return Ok(()) };
    if counts.iter().any(|other| ![0, count].contains(other)) {
        return Err("damaged glTF: the attributes of a node's instances differ in length".into());
    }
    let (primitives, skin) =
        (std::mem::take(&mut nodes[parent].primitives), nodes[parent].skin.take());
    let morph_weights = nodes[parent].morph_weights.clone();
    // Whatever draws them needs a transform for each primitive of each.
    let transforms = primitives.len() * size_of::<Mat4>();
    reader.spend(count as u64, size_of::<Node>() + size_of_val(&morph_weights[..]) + transforms)?;

    let above = Mat4::from_cols_array_2d(&nodes[parent].world);
    nodes.extend((0..count).map(|i| {
        let local = transform(
            translations.get(i).copied(),
            rotations.get(i).copied(),
            scales.get(i).copied(),
        );
        Node {
            parent: Some(parent),
            local: local.to_cols_array_2d(),
            world: (above * local).to_cols_array_2d(),
            skin,
            morph_weights: morph_weights.clone(),
            ..Node::at_origin(String::new(), primitives.clone())
        }
    }));
    Ok(())
}

fn read<const N: usize>(
    reader: &Reader,
    attributes: &Value,
    name: &str,
) -> Result<Vec<[f32; N]>, BoxError> {
    let values = index_in(attributes, name).map_or(Ok(Vec::new()), |index| reader.floats(index))?;
    if !values.as_flattened().iter().all(|value| value.is_finite()) {
        return Err(format!("damaged glTF: an instance's {name} is not a finite number").into());
    }
    Ok(values)
}
