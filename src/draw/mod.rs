//! Sprites, shapes, text, lit models and a sky. A convenience, not an engine.

mod atlas;
mod camera;
mod canvas;
mod flat;
mod fonts;
mod instance;
mod layer;
mod marks;
mod open;
mod picture;
mod pipelines;
#[cfg(not(target_family = "wasm"))]
mod readback;
mod renderer;
mod solid;
#[cfg_attr(target_family = "wasm", path = "browser_symbol_fonts.rs")]
mod symbol_fonts;
mod text;

pub use camera::{Camera, Light};
pub use canvas::{Canvas, CustomPass};
pub use layer::CustomPass3d;
pub use marks::{ModelMark, ShapeMark, SpriteMark};
pub(crate) use picture::Picture;
pub(crate) use renderer::Renderer;
pub use text::{Anchor, TextStyle};
