//! Skins, morph targets and animations. Nothing here plays them: they are data for your renderer.

/// The joints that deform a [`Node`](crate::Node)'s primitives.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Skin {
    /// The artist's name for it, or an empty string.
    pub name: String,
    /// Indices into [`Mesh::nodes`](crate::Mesh::nodes). A vertex's joints are indices into this.
    pub joints: Vec<usize>,
    /// For each joint, from the model's space to the joint's in the bind pose, as columns.
    pub inverse_binds: Vec<[[f32; 4]; 4]>,
}

/// What one morph weight adds to a primitive. Each list has a value for every vertex, or none.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MorphTarget {
    /// To the positions.
    pub positions: Vec<[f32; 3]>,
    /// To the normals.
    pub normals: Vec<[f32; 3]>,
    /// To the tangents.
    pub tangents: Vec<[f32; 3]>,
}

/// Changes to nodes over time.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Animation {
    /// The artist's name for it, or an empty string.
    pub name: String,
    /// Those for nodes outside the scene are left out.
    pub channels: Vec<Channel>,
}

/// One property of one node, over time.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Channel {
    /// An index into [`Mesh::nodes`](crate::Mesh::nodes).
    pub node: usize,
    /// What lies between keyframes.
    pub interpolation: Interpolation,
    /// The keyframes' times, in seconds.
    pub times: Vec<f32>,
    /// One value for each time, or three for a cubic spline.
    pub keyframes: Keyframes,
}

/// What lies between a [`Channel`]'s keyframes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// The earlier value.
    Step,
    /// A straight line, or the shortest arc.
    Linear,
    /// A curve. Each keyframe has an incoming tangent, a value and an outgoing tangent.
    CubicSpline,
}

/// A [`Channel`]'s values.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Keyframes {
    /// Positions in the parent's space.
    Translation(Vec<[f32; 3]>),
    /// Quaternions, with w last.
    Rotation(Vec<[f32; 4]>),
    /// Factors along the axes.
    Scale(Vec<[f32; 3]>),
    /// A value is one weight for each morph target.
    MorphWeights(Vec<f32>),
}

impl Animation {
    pub(super) fn byte_count(&self) -> usize {
        let of_channel = |channel: &Channel| {
            size_of_val(&channel.times[..])
                + match &channel.keyframes {
                    Keyframes::Translation(values) | Keyframes::Scale(values) => {
                        size_of_val(&values[..])
                    }
                    Keyframes::Rotation(values) => size_of_val(&values[..]),
                    Keyframes::MorphWeights(values) => size_of_val(&values[..]),
                }
        };
        self.channels.iter().map(of_channel).sum()
    }
}
