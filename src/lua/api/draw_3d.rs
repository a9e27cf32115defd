//! The canvas's models, sky, camera and light.

use mlua::{Lua, Result, Table, UserDataMethods};

use super::canvas::Canvas;
use crate::glam::{EulerRot, Mat4, Quat, Vec3, vec3};
use crate::lua::assets::{Loaded, LuaAsset};
use crate::lua::options::{LuaColor, Point, fields};
use crate::{Camera, Light};

pub fn add_methods(methods: &mut impl UserDataMethods<Canvas>) {
    methods.add_method("model", model);
    methods.add_method("sky", |_, canvas, asset: LuaAsset| match asset.0 {
        Loaded::Sky(sky) => canvas.draw_3d(move |canvas| canvas.sky(&sky)),
        _ => Err(asset.is_not("sky")),
    });
    methods.add_method("setCamera", |lua, canvas, (Point(eye), Point(target), options)| {
        let [field_of_view, near] = fields(lua, options, ["fieldOfView", "near"])?;
        let camera =
            field_of_view.get()?.into_iter().fold(Camera::new(eye, target), Camera::field_of_view);
        let camera = near.get()?.into_iter().fold(camera, Camera::near);
        canvas.draw_3d(move |canvas| canvas.set_camera(camera))
    });
    methods.add_method("setLight", |lua, canvas, options| {
        let light = read_light(lua, options)?;
        canvas.draw_3d(move |canvas| canvas.set_light(light))
    });
    methods.add_method("project", |_, canvas, (x, y, z)| {
        canvas.ask(move |canvas| canvas.project(vec3(x, y, z)).map(<(f32, f32)>::from).unzip())
    });
}

fn model(
    lua: &Lua,
    canvas: &Canvas,
    (asset, x, y, z, options): (LuaAsset, f32, f32, f32, Option<Table>),
) -> Result<()> {
    let Loaded::Model(model) = asset.0 else { return Err(asset.is_not("model")) };
    let [scale, yaw, pitch, roll, tint] =
        fields(lua, options, ["scale", "yaw", "pitch", "roll", "tint"])?;
    let [yaw, pitch, roll] = [yaw.get()?, pitch.get()?, roll.get()?].map(Option::unwrap_or_default);
    let (scale, turn) = (
        Vec3::splat(scale.get()?.unwrap_or(1.0)),
        Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll),
    );
    let (transform, tint) =
        (Mat4::from_scale_rotation_translation(scale, turn, vec3(x, y, z)), tint.color()?);
    canvas.draw_3d(move |canvas| {
        tint.into_iter().fold(canvas.model(&model, transform), |mark, tint| mark.tint(tint));
    })
}

/// Each part is two keys, which come together.
fn read_light(lua: &Lua, options: Option<Table>) -> Result<Light> {
    let [to_sun, sun, above, below, fog, fog_distance] =
        fields(lua, options, ["toSun", "sun", "above", "below", "fog", "fogDistance"])?;
    let mut light = Light::new();
    if to_sun.is_set() || sun.is_set() {
        light = light.sun(to_sun.require::<Point>()?.0, sun.require::<LuaColor>()?.0);
    }
    if above.is_set() || below.is_set() {
        light = light.ambient(above.require::<LuaColor>()?.0, below.require::<LuaColor>()?.0);
    }
    if fog.is_set() || fog_distance.is_set() {
        light = light.fog(fog.require::<LuaColor>()?.0, fog_distance.require()?);
    }
    Ok(light)
}
