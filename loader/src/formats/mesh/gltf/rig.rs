//! Reads skins and animations.

use glam::Mat4;
use gltf::json;
use gltf::json::animation::{Interpolation as FileInterpolation, Property};
use gltf::json::validation::Checked::Valid;

use super::accessor::Reader;
use super::item;
use super::scene::Scene;
use crate::{Animation, BoxError, Channel, Interpolation, Keyframes, Skin};

pub(super) fn skins(reader: &Reader, scene: &Scene) -> Result<Vec<Skin>, BoxError> {
    let read = |skin: &&json::Skin| {
        let joints: Option<Vec<_>> =
            skin.joints.iter().map(|joint| scene.place_of(*joint)).collect();
        let joints = joints.ok_or("damaged glTF: a skin's joint doesn't exist")?;
        let matrices = match skin.inverse_bind_matrices {
            Some(accessor) => reader.floats::<16>(accessor)?,
            None => vec![Mat4::IDENTITY.to_cols_array(); joints.len()],
        };
        let matrices = matrices
            .get(..joints.len())
            .ok_or("damaged glTF: a skin has more joints than matrices")?;
        let inverse_binds = bytemuck::cast_slice(matrices).to_vec();
        Ok(Skin { name: skin.name.clone().unwrap_or_default(), joints, inverse_binds })
    };
    scene.skins.iter().map(read).collect()
}

pub(super) fn animations(reader: &Reader, scene: &Scene) -> Result<Vec<Animation>, BoxError> {
    let read = |animation: &json::Animation| {
        let channels = animation.channels.iter().filter_map(|source| {
            let (Some(node), Valid(property)) =
                (scene.place_of(source.target.node), source.target.path)
            else {
                return None;
            };
            Some(
                item(&animation.samplers, source.sampler, "sampler")
                    .and_then(|sampler| channel(reader, node, property, sampler)),
            )
        });
        Ok(Animation {
            name: animation.name.clone().unwrap_or_default(),
            channels: channels.collect::<Result<_, _>>()?,
        })
    };
    reader.root.animations.iter().map(read).collect()
}

fn channel(
    reader: &Reader,
    node: usize,
    property: Property,
    sampler: &json::animation::Sampler,
) -> Result<Channel, BoxError> {
    let (interpolation, values_per_time) = match sampler.interpolation {
        Valid(FileInterpolation::Step) => (Interpolation::Step, 1),
        Valid(FileInterpolation::CubicSpline) => (Interpolation::CubicSpline, 3),
        _ => (Interpolation::Linear, 1),
    };
    let times = reader.floats::<1>(sampler.input)?.into_flattened();
    let values = item(&reader.root.accessors, sampler.output, "accessor")?.count.0;
    let needed = times.len() as u64 * values_per_time;
    if values != needed
        && !(property == Property::MorphTargetWeights && values.is_multiple_of(needed))
    {
        return Err(format!(
            "damaged glTF: an animation has {values} values for {} times",
            times.len()
        )
        .into());
    }
    let keyframes = match property {
        Property::Translation => Keyframes::Translation(reader.floats(sampler.output)?),
        Property::Rotation => Keyframes::Rotation(reader.floats(sampler.output)?),
        Property::Scale => Keyframes::Scale(reader.floats(sampler.output)?),
        Property::MorphTargetWeights => {
            Keyframes::MorphWeights(reader.floats::<1>(sampler.output)?.into_flattened())
        }
    };
    Ok(Channel { node, interpolation, times, keyframes })
}
