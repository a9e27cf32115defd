//! The canvas's shapes, text and view.

use mlua::{FromLua, Lua, LuaString, Result, Table, UserDataMethods, Value};

use super::canvas::Canvas;
use super::sprites;
use crate::glam::{Vec2, vec2};
use crate::lua::assets::{Loaded, LuaAsset};
use crate::lua::options::{LuaColor, fields, numbers};
use crate::{Anchor, Asset, Color, Font, Rect, ShapeMark, TextStyle};

const TEXT_SIZE: f32 = 24.0;
pub const ANCHORS: [(&str, Anchor); 9] = [
    ("topLeft", Anchor::TopLeft),
    ("top", Anchor::Top),
    ("topRight", Anchor::TopRight),
    ("left", Anchor::Left),
    ("center", Anchor::Center),
    ("right", Anchor::Right),
    ("bottomLeft", Anchor::BottomLeft),
    ("bottom", Anchor::Bottom),
    ("bottomRight", Anchor::BottomRight),
];

pub struct LuaRect(pub Rect);

#[derive(Default)]
struct Shape {
    rounded: Option<f32>,
    outline: Option<f32>,
    soft: Option<f32>,
    gradient: Option<Color>,
    rotation: Option<f32>,
}

struct Text {
    text: String,
    style: TextStyle<'static>,
    font: Option<Asset<Font>>,
}

pub fn add_methods(methods: &mut impl UserDataMethods<Canvas>) {
    methods.add_method("fill", |_, canvas, LuaColor(color)| {
        canvas.draw(move |canvas| canvas.fill(color))
    });
    methods.add_method("rect", |lua, canvas, (x, y, width, height, color, options)| {
        let (shape, color) = (Shape::read(lua, options)?, or_white(color));
        canvas.draw(move |canvas| shape.adjust(canvas.rect(Rect::new(x, y, width, height), color)))
    });
    methods.add_method("circle", |lua, canvas, (x, y, radius, color, options)| {
        let (shape, color) = (Shape::read(lua, options)?, or_white(color));
        canvas.draw(move |canvas| shape.adjust(canvas.circle(vec2(x, y), radius, color)))
    });
    methods.add_method(
        "line",
        |_, canvas, (x1, y1, x2, y2, color, width): (_, _, _, _, _, Option<f32>)| {
            let (color, width) = (or_white(color), width.unwrap_or(1.0));
            canvas.draw(move |canvas| _ = canvas.line(vec2(x1, y1), vec2(x2, y2), width, color))
        },
    );
    methods.add_method("sprite", sprites::draw);
    methods.add_method("text", |lua, canvas, (text, x, y, options)| {
        let text = Text::read(lua, canvas, &text, options)?;
        canvas.draw(move |canvas| _ = canvas.text(&text.text, vec2(x, y), text.style()))
    });
    methods.add_method("measure", |lua, canvas, (text, options)| {
        let text = Text::read(lua, canvas, &text, options)?;
        canvas.ask(move |canvas| <(f32, f32)>::from(canvas.measure(&text.text, text.style())))
    });

    methods.add_method("fit", |_, canvas, (width, height)| {
        canvas.draw(move |canvas| canvas.fit(vec2(width, height)))
    });
    methods.add_method("centerOn", |_, canvas, (x, y): (Option<f32>, Option<f32>)| {
        canvas.draw(move |canvas| canvas.center_on(x.zip(y).map(Vec2::from)))
    });
    methods.add_method("setArea", |_, canvas, area: Option<LuaRect>| {
        canvas.draw(move |canvas| canvas.set_area(area.map(|area| area.0)))
    });
    methods.add_method("setOpacity", |_, canvas, opacity| {
        canvas.draw(move |canvas| canvas.set_opacity(opacity))
    });
}

fn or_white(color: Option<LuaColor>) -> Color {
    color.map_or(Color::WHITE, |color| color.0)
}

impl Shape {
    fn read(lua: &Lua, options: Option<Table>) -> Result<Self> {
        if options.is_none() {
            return Ok(Self::default());
        }
        let [rounded, outline, soft, gradient, rotation] =
            fields(lua, options, ["rounded", "outline", "soft", "gradient", "rotation"])?;
        Ok(Self {
            rounded: rounded.get()?,
            outline: outline.get()?,
            soft: soft.get()?,
            gradient: gradient.color()?,
            rotation: rotation.get()?,
        })
    }

    fn adjust(&self, mut mark: ShapeMark) {
        mark = self.rounded.into_iter().fold(mark, ShapeMark::rounded);
        mark = self.outline.into_iter().fold(mark, ShapeMark::outline);
        mark = self.soft.into_iter().fold(mark, ShapeMark::soft);
        mark = self.gradient.into_iter().fold(mark, ShapeMark::gradient);
        self.rotation.into_iter().fold(mark, ShapeMark::rotated);
    }
}

impl Text {
    fn read(lua: &Lua, canvas: &Canvas, text: &LuaString, options: Option<Table>) -> Result<Self> {
        canvas.count_letters(&text.as_bytes())?;
        let [size, color, anchor, font, wrap] =
            fields(lua, options, ["size", "color", "anchor", "font", "wrap"])?;
        let style = TextStyle::new(size.get()?.unwrap_or(TEXT_SIZE))
            .color(or_white(color.get()?))
            .anchor(anchor.choice(&ANCHORS)?.unwrap_or_default());
        let font = font.get()?.map(|asset: LuaAsset| match asset.0 {
            Loaded::Font(font) => Ok(font),
            _ => Err(asset.is_not("font")),
        });
        let style = wrap.get()?.into_iter().fold(style, TextStyle::wrap);
        Ok(Self { text: text.to_string_lossy(), style, font: font.transpose()? })
    }

    fn style(&self) -> TextStyle<'_> {
        self.font.as_ref().map_or(self.style, |font| self.style.font(font))
    }
}

impl FromLua for LuaRect {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        let [x, y, width, height] = numbers(&value, ["x", "y", "width", "height"], 4, 0.0)?;
        Ok(Self(Rect::new(x, y, width, height)))
    }
}
