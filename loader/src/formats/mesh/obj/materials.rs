//! MTL files. What can't be understood in one is passed over, since it only affects the look.

use std::collections::HashMap;

use super::statements;
use crate::formats::mesh::blueprint::{Mapping, Picture, Surface};
use crate::{AlphaMode, TextureRole, Wrap};

#[derive(Default)]
pub(super) struct Definition {
    diffuse: Option<[f32; 3]>,
    emissive: Option<[f32; 3]>,
    opacity: Option<f32>,
    shininess: Option<f32>,
    maps: Vec<Map>,
}

struct Map {
    role: TextureRole,
    keyword: String,
    /// Relative to the model.
    path: String,
    scale: [f32; 2],
    offset: [f32; 2],
    is_clamped: bool,
}

/// `library` is the file's path, relative to the model.
pub(super) fn parse(library: &str, text: &str) -> HashMap<String, Definition> {
    let folder = library.rfind(['/', '\\']).map_or("", |slash| &library[..=slash]);
    let mut all: Vec<(String, Definition)> = Vec::new();
    let _ = statements(text, |_, keyword, rest| {
        match (keyword.to_lowercase().as_str(), all.last_mut()) {
            ("newmtl", _) => all.push((rest.into(), Definition::default())),
            (keyword, Some((_, definition))) => definition.take(keyword, rest, folder),
            (_, None) => {}
        }
        Ok(())
    });
    all.into_iter().collect()
}

impl Definition {
    /// Adds its own to `pictures`.
    pub fn surface(&self, pictures: &mut Vec<Picture>) -> Surface {
        let has = |role| self.maps.iter().any(|map| map.role == role);
        // In the programs that write these, a map replaces its colour instead of multiplying it.
        let color = |role, stated: Option<[f32; 3]>, default| {
            if has(role) { [1.0; 3] } else { stated.unwrap_or(default) }
        };
        let ([r, g, b], opacity) =
            (color(TextureRole::BaseColor, self.diffuse, [0.8; 3]), self.opacity.unwrap_or(1.0));
        let cut_out =
            self.maps.iter().any(|map| map.keyword == "map_d").then_some(AlphaMode::Mask(0.5));
        Surface {
            base_color: [r, g, b, opacity],
            emissive: color(TextureRole::Emissive, self.emissive, [0.0; 3]),
            metallic: 0.0,
            roughness: self
                .shininess
                .map_or(1.0, |exponent| 1.0 - (exponent / 1000.0).clamp(0.0, 1.0).sqrt()),
            alpha: if opacity < 1.0 {
                AlphaMode::Blend
            } else {
                cut_out.unwrap_or(AlphaMode::Opaque)
            },
            maps: self.maps.iter().map(|map| map.mapping(pictures)).collect(),
            ..Surface::plain()
        }
    }

    fn take(&mut self, keyword: &str, rest: &str, folder: &str) {
        let numbers: Vec<f32> = rest.split_whitespace().map_while(finite).collect();
        let color = numbers.first_chunk().copied().or(numbers.first().map(|grey| [*grey; 3]));
        let role = match keyword {
            "kd" => return self.diffuse = color,
            "ke" => return self.emissive = color,
            "d" => return self.opacity = numbers.first().copied(),
            "ns" => return self.shininess = numbers.first().copied(),
            "map_kd" => TextureRole::BaseColor,
            "map_ke" => TextureRole::Emissive,
            "map_bump" | "bump" | "norm" => TextureRole::Normal,
            _ if keyword.starts_with("map_") => TextureRole::Other,
            _ => return,
        };
        let map = Map::parse(role, keyword, rest, folder);
        self.maps.retain(|other| {
            other.keyword != keyword && (other.role != role || role == TextureRole::Other)
        });
        self.maps.extend(map);
    }
}

impl Map {
    fn mapping(&self, pictures: &mut Vec<Picture>) -> Mapping {
        let srgb = self.role.is_color(&self.keyword);
        pictures.push(Picture { name: self.path.clone(), inside: None, srgb });
        let ([across, down], [right, up]) = (self.scale, self.offset);
        Mapping {
            role: self.role,
            slot: self.keyword.clone(),
            picture: pictures.len() - 1,
            uv_set: 0,
            uv_transform: [[across, 0.0], [0.0, down], [right, 1.0 - down - up]],
            wrap: [if self.is_clamped { Wrap::Clamp } else { Wrap::Repeat }; 2],
            pixelated: false,
            strength: 1.0,
        }
    }

    /// Options come first, and the rest of the line is the name.
    fn parse(role: TextureRole, keyword: &str, mut rest: &str, folder: &str) -> Option<Self> {
        let (mut scale, mut offset, mut is_clamped) = ([1.0; 2], [0.0; 2], false);
        while let Some((option, after)) = next_word(rest).filter(|(word, _)| word.starts_with('-'))
        {
            let (first, mut after) = next_word(after)?;
            let mut numbers: Vec<_> = finite(first).into_iter().collect();
            while matches!(option, "-s" | "-o" | "-t" | "-mm")
                && let Some((number, later)) =
                    next_word(after).and_then(|(word, later)| Some((finite(word)?, later)))
            {
                numbers.push(number);
                after = later;
            }
            match option {
                "-s" => scale.iter_mut().zip(numbers).for_each(|(value, number)| *value = number),
                "-o" => offset.iter_mut().zip(numbers).for_each(|(value, number)| *value = number),
                "-clamp" => is_clamped = first == "on",
                _ => {}
            }
            rest = after;
        }
        let name = Some(rest.trim_matches('"')).filter(|name| !name.is_empty())?;
        Some(Self {
            role,
            keyword: keyword.into(),
            path: format!("{folder}{name}"),
            scale,
            offset,
            is_clamped,
        })
    }
}

/// `None` for the last word, which has to be part of the name.
fn next_word(text: &str) -> Option<(&str, &str)> {
    text.split_once(char::is_whitespace).map(|(word, rest)| (word, rest.trim_start()))
}

fn finite(word: &str) -> Option<f32> {
    word.parse().ok().filter(|number: &f32| number.is_finite())
}
