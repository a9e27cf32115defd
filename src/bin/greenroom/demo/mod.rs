//! Lantern, the sample game: carry a light through a forest and over a lake, up to a beacon.
//!
//! Read it in this order: this file, `trail`, `door`, `ferry`, `peak`, `cutscene`, `hud`, `menus`,
//! `options`, `words`, `isles`. `greenroom demo` runs it in a window, and `web/demo.rs` in a browser.

pub mod auto;
mod cutscene;
mod door;
mod ferry;
mod hud;
mod isles;
mod menu;
mod menus;
mod options;
mod peak;
mod sparks;
mod trail;
mod words;

use std::collections::HashSet;

use greenroom::glam::{Vec2, vec2};
use greenroom::loader::{AnySource, Throttle, Throttled};
use greenroom::{Color, Game, Key, Overlay, Pad, SceneDef, SceneKey};

use trail::Trail;

/// The size that everything is drawn at, whatever the window's.
pub const VIEW: Vec2 = vec2(960.0, 540.0);
const GOLD: Color = Color::hex(0xffd98a);
const NIGHT: Color = Color::hex(0x0b1022);

// A level's argument is the door that the player comes in by.
const FOREST: SceneKey<Side> = SceneKey::new("forest");
const LAKE: SceneKey<Side> = SceneKey::new("lake");
const PEAK: SceneKey<()> = SceneKey::new("peak");

#[derive(Clone, Copy, PartialEq)]
enum Side {
    West,
    East,
}

/// What outlives the levels.
#[derive(Default)]
struct Journey {
    /// The names of the sparks that were found.
    sparks: HashSet<String>,
    is_beacon_lit: bool,
}

pub fn game(assets: impl Into<AnySource>, disk: Throttle) -> Game {
    let level = |def: SceneDef| def.layer("hud").ready("pause").ready("options");
    Game::new(Throttled::new(assets, disk.clone()))
        .service(Journey::default())
        .service(words::Dictionary::default())
        .register(SceneDef::new("title", menus::Title::recipe).ready("about").ready("options"))
        .register(level(SceneDef::with_args(FOREST, Trail::forest)))
        .register(level(SceneDef::with_args(LAKE, Trail::lake)))
        .register(level(SceneDef::with_args(PEAK, peak::Peak::recipe)).ready("cutscene"))
        .register(SceneDef::new("isles", isles::Isles::recipe).ready("pause").ready("options"))
        .scene("hud", hud::Hud::recipe)
        .scene("pause", menus::Pause::recipe)
        .scene("about", menus::About::recipe)
        .scene("options", options::Options::recipe)
        .scene("cutscene", cutscene::Cutscene::recipe)
        .scene("ferry", ferry::Ferry::recipe)
        .scene("overlay", move |need| {
            let overlay = Overlay::new().hidden().disk_speed_key(Key::F4, disk.clone());
            need.build(|_| Ok(overlay))
        })
        .bind("left", [Key::Left, Key::A])
        .bind("right", [Key::Right, Key::D])
        .bind("up", [Key::Up, Key::W])
        .bind("down", [Key::Down, Key::S])
        .bind("jump", [Key::Space, Key::Up, Key::W])
        .bind("confirm", [Key::Enter, Key::NumpadEnter, Key::Space])
        .bind("back", [Key::Escape])
        .bind("pause", [Key::Escape])
        .bind("left", [Pad::Left, Pad::LeftStickLeft])
        .bind("right", [Pad::Right, Pad::LeftStickRight])
        .bind("up", [Pad::Up, Pad::LeftStickUp])
        .bind("down", [Pad::Down, Pad::LeftStickDown])
        .bind("jump", [Pad::South])
        .bind("confirm", [Pad::South])
        .bind("back", [Pad::East, Pad::Start])
        .bind("pause", [Pad::Start])
}
