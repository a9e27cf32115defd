//! MTL files. What can't be understood in one is passed over, since it only affects the look.

use std::collections::HashMap;

use super::map::{Map, finite};
use super::statements;
use crate::formats::mesh::blueprint::{Mapping, Surface};
use crate::formats::mesh::picture::{Content, Picture};
use crate::{AlphaMode, TextureRole, Wrap};

#[derive(Default)]
pub(super) struct Definition {
    /// That of its MTL file, relative to the model.
    folder: String,
    diffuse: Option<[f32; 3]>,
    emissive: Option<[f32; 3]>,
    opacity: Option<f32>,
    shininess: Option<f32>,
    roughness: Option<f32>,
    metallic: Option<f32>,
    slots: Vec<Slot>,
}

struct Slot {
    role: TextureRole,
    keyword: String,
    map: Map,
}

/// `library` is the file's path, relative to the model.
pub(super) fn parse(library: &str, text: &str) -> HashMap<String, Definition> {
    let folder = library.rfind(['/', '\\']).map_or("", |slash| &library[..=slash]);
    let mut all: Vec<(String, Definition)> = Vec::new();
    let _ = statements(text, |_, keyword, rest| {
        match (keyword.to_lowercase().as_str(), all.last_mut()) {
            ("newmtl", _) => {
                all.push((rest.into(), Definition { folder: folder.into(), ..Default::default() }))
            }
            (keyword, Some((_, definition))) => definition.take(keyword, rest),
            (_, None) => {}
        }
        Ok(())
    });
    all.into_iter().collect()
}

impl Definition {
    /// Adds its own to `pictures`.
    pub fn surface(&self, pictures: &mut Vec<Picture>) -> Surface {
        // In the programs that write these, a map replaces its colour instead of multiplying it.
        let color = |role, stated: Option<[f32; 3]>, default| {
            if self.map_for(role).is_some() { [1.0; 3] } else { stated.unwrap_or(default) }
        };
        let ([r, g, b], opacity) =
            (color(TextureRole::BaseColor, self.diffuse, [0.8; 3]), self.opacity.unwrap_or(1.0));
        let alpha = match self.slots.iter().any(|slot| slot.keyword == "map_d") {
            _ if opacity < 1.0 => AlphaMode::Blend,
            true => AlphaMode::Mask(0.5),
            false => AlphaMode::Opaque,
        };
        let by_shininess = |exponent: f32| 1.0 - (exponent / 1000.0).clamp(0.0, 1.0).sqrt();
        Surface {
            base_color: [r, g, b, opacity],
            emissive: color(TextureRole::Emissive, self.emissive, [0.0; 3]),
            metallic: self.metallic.unwrap_or(0.0),
            roughness: self.roughness.or(self.shininess.map(by_shininess)).unwrap_or(1.0),
            alpha,
            // MTL can't say this, and leaves and panes are single sheets.
            double_sided: alpha != AlphaMode::Opaque,
            maps: self.slots.iter().map(|slot| self.mapping(slot, pictures)).collect(),
            ..Surface::plain()
        }
    }

    fn map_for(&self, role: TextureRole) -> Option<&Map> {
        self.slots.iter().find(|slot| slot.role == role).map(|slot| &slot.map)
    }

    fn mapping(&self, Slot { role, keyword, map }: &Slot, pictures: &mut Vec<Picture>) -> Mapping {
        let is_base =
            self.map_for(TextureRole::BaseColor).is_some_and(|base| base.name == map.name);
        let content = match keyword.as_str() {
            // Naming the colour's picture again says that its alpha counts, even if it has none.
            "map_d" if is_base => Content::Color,
            "map_d" => Content::Opacity,
            _ => Content::of(*role, keyword),
        };
        pictures.push(Picture::in_file(&self.folder, &map.name, content));
        let ([across, down], [right, up]) = (map.scale, map.offset);
        Mapping {
            role: *role,
            slot: keyword.clone(),
            picture: pictures.len() - 1,
            uv_set: 0,
            uv_transform: [[across, 0.0], [0.0, down], [right, 1.0 - down - up]],
            wrap: [if map.is_clamped { Wrap::Clamp } else { Wrap::Repeat }; 2],
            pixelated: false,
            strength: if *role == TextureRole::Normal { map.bump_scale } else { 1.0 },
        }
    }

    fn take(&mut self, keyword: &str, rest: &str) {
        let numbers: Vec<f32> = rest.split_whitespace().map_while(finite).collect();
        let color = numbers.first_chunk().copied().or(numbers.first().map(|grey| [*grey; 3]));
        let fraction = numbers.first().map(|number| number.clamp(0.0, 1.0));
        let role = match keyword {
            "kd" => return self.diffuse = color,
            "ke" => return self.emissive = color,
            "d" => return self.opacity = fraction,
            // It is the opposite of `d`, but some programs write `Tr 1` for opaque.
            "tr" => {
                return self.opacity =
                    self.opacity.or(fraction.filter(|tr| *tr < 1.0).map(|tr| 1.0 - tr));
            }
            "ns" => return self.shininess = numbers.first().copied(),
            "pr" => return self.roughness = fraction,
            "pm" => return self.metallic = fraction,
            "map_kd" => TextureRole::BaseColor,
            "map_ke" => TextureRole::Emissive,
            "map_bump" | "bump" | "norm" => TextureRole::Normal,
            _ if keyword.starts_with("map_") => TextureRole::Other,
            _ => return,
        };
        self.slots.retain(|other| {
            other.keyword != keyword && (other.role != role || role == TextureRole::Other)
        });
        self.slots.extend(Map::parse(rest).map(|map| Slot { role, keyword: keyword.into(), map }));
    }
}
