//! Reads the tables of options, colours and points that scripts pass.

use mlua::{Error, FromLua, Lua, LuaString, Result, Table, Value};

use super::error::describe;
use super::suggest::{choose, unknown};
use crate::Color;
use crate::glam::Vec3;

/// One key of a table of options. Its errors name the key.
pub struct Field<'a> {
    lua: &'a Lua,
    key: &'static str,
    value: Option<Value>,
}

/// `"#rrggbb"`, `"#rrggbbaa"`, `0xrrggbb` or `{ r, g, b, a }` from 0 to 1.
pub struct LuaColor(pub Color);

/// `{ x, y, z }`, with or without those keys. A missing z is 0.
pub struct Point(pub Vec3);

/// The fields for `keys`, in their order. Any other key is an error.
pub fn fields<'a, const N: usize>(
    lua: &'a Lua,
    table: Option<Table>,
    keys: [&'static str; N],
) -> Result<[Field<'a>; N]> {
    let mut fields = keys.map(|key| Field { lua, key, value: None });
    let Some(table) = table else { return Ok(fields) };
    table.for_each(|key: Value, value| {
        let name = key.as_string().map(|name| name.as_bytes());
        match name.and_then(|name| keys.iter().position(|key| *key.as_bytes() == *name)) {
            Some(index) => fields[index].value = Some(value),
            None => return Err(unknown("key", &key.to_string()?, &keys)),
        }
        Ok(())
    })?;
    Ok(fields)
}

pub fn expected(what: &str, got: &Value) -> Error {
    Error::runtime(format!("expected {what}, got {}", got.type_name()))
}

impl Field<'_> {
    pub fn is_set(&self) -> bool {
        self.value.is_some()
    }

    pub fn get<T: FromLua>(self) -> Result<Option<T>> {
        self.read(T::from_lua)
    }

    pub fn require<T: FromLua>(self) -> Result<T> {
        let key = self.key;
        self.get()?.ok_or_else(|| Error::runtime(format!("the key `{key}` is missing")))
    }

    /// Unlike Lua, it doesn't take `"no"` or 0 for true.
    pub fn flag(self) -> Result<Option<bool>> {
        self.read(|value, _| value.as_boolean().ok_or_else(|| expected("true or false", &value)))
    }

    pub fn or_false(self) -> Result<bool> {
        Ok(self.flag()? == Some(true))
    }

    pub fn color(self) -> Result<Option<Color>> {
        Ok(self.get()?.map(|LuaColor(color)| color))
    }

    pub fn point(self) -> Result<Option<Vec3>> {
        Ok(self.get()?.map(|Point(point)| point))
    }

    /// One of a few names.
    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<Option<T>> {
        let key = self.key;
        self.get::<LuaString>()?.map(|name| choose(key, &name.to_str()?, choices)).transpose()
    }

    #[inline]
    fn read<T>(self, convert: impl FnOnce(Value, &Lua) -> Result<T>) -> Result<Option<T>> {
        let Self { lua, key, value } = self;
        let Some(value) = value else { return Ok(None) };
        convert(value, lua)
            .map(Some)
            .map_err(|error| Error::runtime(format!("`{key}`: {}", describe(&error).0)))
    }
}

/// The numbers of a list, or else those under `keys`. Those past the first `required` may be missing.
pub fn numbers<const N: usize>(
    value: &Value,
    keys: [&str; N],
    required: usize,
    default: f32,
) -> Result<[f32; N]> {
    let wanted = || format!("{{ {} }}", keys.join(", "));
    let table = value.as_table().ok_or_else(|| expected(&wanted(), value))?;
    let (mut numbers, is_list) = ([default; N], table.raw_len() > 0);
    for (index, key) in keys.iter().enumerate() {
        match if is_list { table.raw_get(index + 1) } else { table.get(*key) }? {
            Some(number) => numbers[index] = number,
            None if index >= required => {}
            None => {
                return Err(Error::runtime(format!("expected {}, but {key} is missing", wanted())));
            }
        }
    }
    Ok(numbers)
}

impl FromLua for Point {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        Ok(Self(numbers(&value, ["x", "y", "z"], 2, 0.0)?.into()))
    }
}

impl FromLua for LuaColor {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        let color = match &value {
            Value::Integer(rgb @ 0..=0xff_ffff) => Some(Color::hex(*rgb as u32)),
            Value::String(text) => parse_color(&text.to_str()?),
            Value::Table(_) => {
                let [r, g, b, a] = numbers(&value, ["r", "g", "b", "a"], 3, 1.0)?;
                // Parts up to 255 would all show as white, with no hint why.
                (r.max(g).max(b) < 2.0).then_some(Color { r, g, b, a })
            }
            _ => None,
        };
        let wanted =
            "a colour: \"#rrggbb\", \"#rrggbbaa\", 0xrrggbb, or { r, g, b, a } from 0 to 1";
        color.map(Self).ok_or_else(|| Error::runtime(format!("expected {wanted}")))
    }
}

fn parse_color(text: &str) -> Option<Color> {
    let digits = text.strip_prefix('#')?;
    let number = u32::from_str_radix(digits, 16).ok()?;
    match digits.len() {
        6 => Some(Color::hex(number)),
        8 => Some(Color::hex(number >> 8).alpha(f32::from(number as u8) / 255.0)),
        _ => None,
    }
}
