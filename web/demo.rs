//! The demo in a browser. `scripts/web` builds it. With `?auto` it plays itself through, and logs each load.

#[path = "../src/bin/greenroom/demo/mod.rs"]
mod demo;
#[path = "../src/bin/greenroom/load_json.rs"]
mod load_json;

use greenroom::loader::Throttle;
use greenroom::{App, Error};
use web_sys::{UrlSearchParams, console};

use demo::auto::Player;
use load_json::load_json;

fn main() -> Result<(), Error> {
    let game = demo::game("assets", Throttle::new(None));
    let game = game.on_load_end(|report| console::log_1(&load_json(report).to_string().into()));
    let mut player = has_parameter("auto").then(Player::new);
    let app = App::new(game).title("Lantern").each_frame(move |runtime| {
        match player.as_mut().map(|player| player.frame(runtime, |_, _| Ok(()))) {
            Some(Err(error)) => {
                console::error_1(&error.to_string().into());
                runtime.quit();
            }
            Some(Ok(())) if runtime.wants_quit() => console::log_1(&"demo finished".into()),
            _ => {}
        }
    });
    app.run("title")
}

fn has_parameter(name: &str) -> bool {
    let query = web_sys::window().and_then(|window| window.location().search().ok());
    query.and_then(|it| UrlSearchParams::new_with_str(&it).ok()).is_some_and(|it| it.has(name))
}
