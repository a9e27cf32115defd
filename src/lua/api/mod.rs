//! The globals that scripts see. `lua/greenroom.lua` describes them for editors.

#[cfg(feature = "audio")]
mod audio;
mod canvas;
mod draw_2d;
mod draw_3d;
mod engine;
mod input;
mod loading;
mod preloads;
mod regions;
mod registry;
mod sprites;
mod stack;
mod targets;
mod tasks;
mod tweens;

use std::collections::HashMap;
use std::rc::Rc;

use mlua::Result;

pub use canvas::with_canvas;
pub use loading::report_to_lua;
use targets::Targets;
pub use targets::ToTarget;

use super::assets::Entry;
use super::binding::Namespace;
use super::host::Host;

pub fn install(
    host: &Host,
    print: Box<dyn Fn(&str)>,
    typed_scenes: HashMap<String, ToTarget>,
) -> Result<()> {
    let (lua, targets) = (host.lua(), Rc::new(Targets::new(typed_scenes)));
    engine::install_globals(lua, print)?;
    canvas::install(lua)?;
    Namespace::install(lua, "SceneManager", |manager| {
        registry::install(manager)?;
        stack::install(manager, &targets)?;
        loading::install(manager)?;
        preloads::install(manager, &targets)
    })?;
    Namespace::install(lua, "Assets", |assets| {
        assets.function("sprite", |call, (texture, options)| {
            sprites::Sprite::new(call.lua, texture, options)
        })?;
        assets.function("load", |call, entry: Entry| {
            call.host.admit_request().and_then(|_| call.scene.assets.load(call.lua, call, entry))
        })
    })?;
    #[cfg(feature = "audio")]
    Namespace::install(lua, "Audio", audio::install)?;
    Namespace::install(lua, "Engine", engine::install)?;
    Namespace::install(lua, "Input", input::install)?;
    Namespace::install(lua, "Regions", regions::install)?;
    Namespace::install(lua, "Task", |task| tasks::install(task, host))?;
    Namespace::install(lua, "Tween", tweens::install)
}

/// The `f64` that prints as `number` does, so that a setting of 0.1 reads back as 0.1.
fn widen(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}
