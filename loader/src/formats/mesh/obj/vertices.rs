//! The lists of positions, texture coordinates and normals that an OBJ file's faces refer to.

use foldhash::HashMap;
use glam::Vec3;

use crate::{BoxError, Primitive};

/// A corner of a face. Equal ones are one vertex.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Corner {
    pub position: usize,
    /// It may refer to a later line, or to none.
    pub uv: Option<usize>,
    pub normal: Normal,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Normal {
    Stated(usize),
    /// The average of a smoothing group's faces at the corner's position.
    Smooth(u32),
    /// The bits of the face's own.
    Flat([u32; 3]),
}

#[derive(Default)]
pub(super) struct Vertices {
    positions: Vec<[f32; 3]>,
    /// As long as `positions`, up to the last that has a colour.
    colors: Vec<[f32; 4]>,
    uvs: Vec<[f32; 2]>,
    normals: Vec<Vec3>,
    /// By position and smoothing group, so that a seam or a new material makes no crease.
    normal_sums: HashMap<(usize, u32), Vec3>,
}

impl Vertices {
    pub fn count(&self) -> usize {
        self.positions.len()
    }

    pub fn position(&self, index: usize) -> [f32; 3] {
        self.positions[index]
    }

    pub fn add_position(&mut self, text: &str) -> Result<(), BoxError> {
        let ([x, y, z, r, g, b], count) = numbers(text, 3)?;
        self.positions.push([x, y, z]);
        if count == 6 {
            self.colors.resize(self.positions.len() - 1, [1.0; 4]);
            self.colors.push(to_linear([r, g, b].map(|value| finite_or(value, 1.0))));
        }
        Ok(())
    }

    pub fn add_uv(&mut self, text: &str) -> Result<(), BoxError> {
        let [u, v] = numbers(text, 1)?.0.map(|value| finite_or(value, 0.0));
        // OBJ's v points up, and glTF's down.
        self.uvs.push([u, 1.0 - v]);
        Ok(())
    }

    /// One that makes no sense is kept as zero, and made again for the faces that use it.
    pub fn add_normal(&mut self, text: &str) {
        let normal = numbers(text, 3).map_or(Vec3::ZERO, |(normal, _)| normal.into());
        self.normals.push(normal.normalize_or_zero());
    }

    pub fn add_to_smooth_normal(&mut self, position: usize, group: u32, share: Vec3) {
        *self.normal_sums.entry((position, group)).or_default() += share;
    }

    /// Reads a word of a face, such as `7/2/1`. `unstated` is the normal for one that has none.
    pub fn corner(&self, word: &str, unstated: Normal) -> Result<Corner, BoxError> {
        let mut parts = word.split('/');
        let position = resolve(parts.next().unwrap_or_default(), self.positions.len())?;
        if !self.positions[position].iter().all(|coordinate| coordinate.is_finite()) {
            return Err(format!("the position of vertex {} is not a number", position + 1).into());
        }
        // Exporters write 0 for none, and keep the indices when told to leave out the values.
        let mut optional = |known| match parts.next() {
            None | Some("" | "0") => Ok(None),
            Some(part) if known == 0 => Ok(resolve(part, usize::MAX).ok()),
            Some(part) => resolve(part, known).map(Some),
        };
        let uv = optional(self.uvs.len())?;
        let is_usable = |at: &usize| self.normals.get(*at).is_some_and(|it| *it != Vec3::ZERO);
        let normal = optional(self.normals.len())?.filter(is_usable);
        Ok(Corner { position, uv, normal: normal.map_or(unstated, Normal::Stated) })
    }

    /// Without indices or a material. Call it once every face has been read.
    pub fn primitive(&self, corners: &[Corner]) -> Primitive {
        let normal = |corner: &Corner| match corner.normal {
            Normal::Stated(index) => self.normals[index],
            Normal::Smooth(group) => self.normal_sums[&(corner.position, group)],
            Normal::Flat(bits) => bits.map(f32::from_bits).into(),
        };
        let mut primitive = Primitive {
            positions: corners.iter().map(|corner| self.positions[corner.position]).collect(),
            normals: corners.iter().map(|it| normal(it).normalize_or(Vec3::Y).into()).collect(),
            ..Primitive::empty()
        };
        let uvs = || corners.iter().map(|corner| self.uvs.get(corner.uv?).copied());
        if uvs().any(|uv| uv.is_some()) {
            primitive.uv_sets.push(uvs().map(Option::unwrap_or_default).collect());
        }
        if !self.colors.is_empty() {
            let color = |corner: &Corner| *self.colors.get(corner.position).unwrap_or(&[1.0; 4]);
            primitive.colors = corners.iter().map(color).collect();
        }
        primitive
    }
}

/// Up to `N` numbers, which may not be finite, and how many there were.
fn numbers<const N: usize>(text: &str, least: usize) -> Result<([f32; N], usize), BoxError> {
    let (mut values, mut count) = ([0.0; N], 0);
    for (value, word) in values.iter_mut().zip(text.split_whitespace()) {
        // Microsoft's C library prints NaN as `-nan(ind)` or `1.#QNAN0`.
        let nan =
            || (word.to_lowercase().contains("nan(") || word.contains("1.#")).then_some(f32::NAN);
        *value =
            word.parse().ok().or_else(nan).ok_or_else(|| format!("{word:?} is not a number"))?;
        count += 1;
    }
    if count < least {
        Err(format!("it has {count} of {least} numbers").into())
    } else {
        Ok((values, count))
    }
}

fn finite_or(value: f32, other: f32) -> f32 {
    if value.is_finite() { value } else { other }
}

/// Indices count from 1, or back from the last value so far.
fn resolve(text: &str, known: usize) -> Result<usize, BoxError> {
    let index = match text.parse::<isize>().map_err(|_| format!("{text:?} is not an index"))? {
        back @ ..0 => known.checked_add_signed(back),
        forward => forward.unsigned_abs().checked_sub(1),
    };
    index
        .filter(|index| *index < known)
        .ok_or_else(|| format!("index {text} is not among the {known} so far").into())
}

/// Vertex colours are sRGB, from 0 to 1 or to 255.
fn to_linear(color: [f32; 3]) -> [f32; 4] {
    let largest = if color.iter().any(|value| *value > 1.0) { 255.0 } else { 1.0 };
    let [r, g, b] = color.map(|value| (value / largest).clamp(0.0, 1.0).powf(2.2));
    [r, g, b, 1.0]
}
