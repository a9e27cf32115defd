//! `canvas:sprite`, and `Assets.sprite`, which reads its options once for many calls.

use mlua::{Lua, Result, Table, UserData, Value};

use super::canvas::Canvas;
use super::draw_2d::{ANCHORS, LuaRect};
use crate::glam::{Vec2, vec2};
use crate::lua::assets::{AssetRef, Loaded, LuaAsset};
use crate::lua::options::{expected, fields};
use crate::{Anchor, Asset, Color, Rect, SpriteMark, Texture};

/// A texture, and how to draw it.
pub struct Sprite {
    texture: AssetRef,
    style: Style,
}

#[derive(Clone, Copy, Default)]
struct Style {
    width: Option<f32>,
    height: Option<f32>,
    scale: Option<f32>,
    anchor: Anchor,
    source: Option<Rect>,
    tint: Option<Color>,
    rotation: Option<f32>,
    is_mirrored: bool,
    is_pixelated: bool,
}

impl Sprite {
    pub fn new(lua: &Lua, texture: AssetRef, options: Table) -> Result<Self> {
        texture_of(LuaAsset(texture.get()?))?;
        Ok(Self { texture, style: Style::default().with(lua, options)? })
    }
}

impl UserData for Sprite {}

pub fn draw(
    lua: &Lua,
    canvas: &Canvas,
    (picture, x, y, options): (Value, f32, f32, Option<Table>),
) -> Result<()> {
    let object = picture.as_userdata();
    let plain = object.and_then(|object| object.borrow_scoped(AssetRef::get).ok());
    let prepared = |sprite: &Sprite| (sprite.texture.get(), Some(sprite.style));
    let found = plain.map(|asset| (asset, None)).or_else(|| object?.borrow_scoped(prepared).ok());
    let (asset, style) =
        found.ok_or_else(|| expected("one of the scene's assets, or a sprite", &picture))?;
    let (texture, position) = (texture_of(LuaAsset(asset?))?, vec2(x, y));
    let style = match (style, options) {
        (style, Some(options)) => style.unwrap_or_default().with(lua, options)?,
        (Some(style), None) => style,
        (None, None) => {
            let rect = Rect { min: position, size: texture.size() };
            return canvas.draw(move |canvas| _ = canvas.sprite(&texture, rect));
        }
    };
    canvas.draw(move |canvas| style.draw(canvas, &texture, position))
}

fn texture_of(asset: LuaAsset) -> Result<Asset<Texture>> {
    match asset.0 {
        Loaded::Texture(texture) => Ok(texture),
        _ => Err(asset.is_not("texture")),
    }
}

impl Style {
    fn with(self, lua: &Lua, options: Table) -> Result<Self> {
        let keys = [
            "width",
            "height",
            "scale",
            "anchor",
            "source",
            "tint",
            "rotation",
            "mirrored",
            "pixelated",
        ];
        let [width, height, scale, anchor, source, tint, rotation, mirrored, pixelated] =
            fields(lua, Some(options), keys)?;
        Ok(Self {
            width: width.get()?.or(self.width),
            height: height.get()?.or(self.height),
            scale: scale.get()?.or(self.scale),
            anchor: anchor.choice(&ANCHORS)?.unwrap_or(self.anchor),
            source: source.get()?.map(|LuaRect(source)| source).or(self.source),
            tint: tint.color()?.or(self.tint),
            rotation: rotation.get()?.or(self.rotation),
            is_mirrored: mirrored.flag()?.unwrap_or(self.is_mirrored),
            is_pixelated: pixelated.flag()?.unwrap_or(self.is_pixelated),
        })
    }

    fn draw(&self, canvas: &mut crate::Canvas, texture: &Texture, position: Vec2) {
        let natural = self.source.map_or_else(|| texture.size(), |source| source.size);
        let size = match (self.width, self.height) {
            (Some(width), Some(height)) => vec2(width, height),
            (Some(width), None) => natural * width / natural.x,
            (None, Some(height)) => natural * height / natural.y,
            (None, None) => natural,
        } * self.scale.unwrap_or(1.0);
        let rect = Rect { min: position - size * self.anchor.fraction(), size };
        let mut mark = canvas.sprite(texture, rect).mirrored(self.is_mirrored);
        mark = self.source.into_iter().fold(mark, SpriteMark::source);
        mark = self.tint.into_iter().fold(mark, SpriteMark::tint);
        mark = self.rotation.into_iter().fold(mark, SpriteMark::rotated);
        if self.is_pixelated {
            mark.pixelated();
        }
    }
}
