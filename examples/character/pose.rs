//! Plays a mesh's first animation, with straight lines between its keyframes.

use greenroom::glam::{Mat4, Quat, Vec3};
use greenroom::loader::{Channel, Keyframes, Mesh};

/// For each joint of the first skin, the matrix that moves its vertices at `time`.
pub fn joints(mesh: &Mesh, time: f32) -> Vec<Mat4> {
    let channels = &mesh.animations()[0].channels;
    let length = channels.iter().flat_map(|it| it.times.last()).copied().fold(0.0, f32::max);
    let locals = mesh.nodes().iter().map(|node| Mat4::from_cols_array_2d(&node.local));
    let mut locals = Vec::from_iter(locals.map(|local| local.to_scale_rotation_translation()));
    for channel in channels {
        let (scale, rotation, translation) = &mut locals[channel.node];
        let (a, b, share) = keyframes_around(channel, time % length);
        match &channel.keyframes {
            Keyframes::Scale(all) => *scale = Vec3::from(all[a]).lerp(all[b].into(), share),
            Keyframes::Translation(all) => {
                *translation = Vec3::from(all[a]).lerp(all[b].into(), share)
            }
            Keyframes::Rotation(all) => {
                *rotation = Quat::from_array(all[a]).slerp(Quat::from_array(all[b]), share)
            }
            _ => {}
        }
    }

    // Parents come first.
    let mut worlds = Vec::<Mat4>::new();
    for (node, (scale, rotation, translation)) in mesh.nodes().iter().zip(locals) {
        let parent = node.parent.map_or(Mat4::IDENTITY, |parent| worlds[parent]);
        worlds.push(parent * Mat4::from_scale_rotation_translation(scale, rotation, translation));
    }
    let skin = &mesh.skins()[0];
    let joints = skin.joints.iter().zip(&skin.inverse_binds);
    joints.map(|(node, bind)| worlds[*node] * Mat4::from_cols_array_2d(bind)).collect()
}

/// Their indices, and how far `time` is from the first to the second.
fn keyframes_around(Channel { times, .. }: &Channel, time: f32) -> (usize, usize, f32) {
    let after = times.partition_point(|at| *at <= time);
    let (a, b) = (after.saturating_sub(1), after.min(times.len() - 1));
    (a, b, if a == b { 0.0 } else { (time - times[a]) / (times[b] - times[a]) })
}
