//! The scenes and effects that come with the runtime. They use only what a game can.

mod effects;
mod loading;
mod overlay;
mod region_map;

pub use loading::LoadingScreen;
pub use overlay::Overlay;

/// The alpha at which a colour seems to cover `share` of what is beneath. Blending is done in
/// linear light, where a plain fade would linger and then drop.
fn perceived_alpha(share: f32) -> f32 {
    1.0 - (1.0 - share.clamp(0.0, 1.0)).powf(2.2)
}

fn megabytes(bytes: u64) -> f64 {
    bytes as f64 / 1e6
}
