//! A scene of any files.

use greenroom::glam::Vec2;
use greenroom::{
    Asset, BoxError, Canvas, Color, Context, Event, Load, LoadContext, Manifest, Model, Need,
    Recipe, Rect, Scene, SceneKey, Sound, TextStyle, Texture,
};
use serde_json::json;
use wasm_bindgen_futures::JsFuture;

pub const LEVEL: SceneKey<Vec<String>> = SceneKey::new("level");

/// It shows its first picture, plays its first sound, and logs its events.
pub struct Level {
    textures: Vec<Asset<Texture>>,
    sounds: Vec<Asset<Sound>>,
    links: Vec<Asset<Link>>,
    _others: (Vec<Asset<Model>>, Vec<Asset<Manifest>>),
}

#[derive(Default)]
pub struct Caption(pub String);

/// A type of the game's own: a file that names a picture.
struct Link(Asset<Texture>);

impl Load for Link {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        // A future that awaits a promise isn't `Send`.
        let name =
            js_sys::Promise::resolve(&wasm_bindgen::JsValue::from(cx.read().await?.text().trim()));
        let name = JsFuture::from(name).await.ok().and_then(|name| name.as_string());
        Ok(Self(cx.load(name.ok_or("the promise was broken")?).await?))
    }
}

impl Level {
    pub fn recipe(need: &mut Need, paths: &[String]) -> Recipe<Self> {
        let (mut textures, mut sounds, mut links, mut models, mut manifests) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            match path.rsplit('.').next() {
                Some("link") => links.push(need.load(path)),
                Some("toml") => manifests.push(need.load(path)),
                Some("ogg" | "wav" | "mp3" | "flac") => sounds.push(need.load(path)),
                Some("glb" | "gltf" | "obj") => models.push(need.load(path)),
                _ => textures.push(need.load(path)),
            }
        }
        need.build(|got| {
            let (textures, sounds, links) = got.take((textures, sounds, links));
            Ok(Self { textures, sounds, links, _others: got.take((models, manifests)) })
        })
    }
}

impl Scene for Level {
    fn enter(&mut self, cx: &mut Context<Self>) {
        if let Some(sound) = self.sounds.first() {
            cx.audio().play_with(sound, greenroom::Play::new().looping());
        }
    }

    fn event(&mut self, _: &mut Context<Self>, event: &Event) {
        super::log(json!({ "event": format!("{event:?}") }));
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fill(Color::hex(0x204060));
        let caption = canvas.service::<Caption>().0.clone();
        canvas.text(&caption, Vec2::splat(100.0), TextStyle::new(64.0));
        if let Some(texture) = self.textures.first().or(self.links.first().map(|link| &link.0)) {
            canvas.sprite(texture, Rect::of_size(texture.size()));
        }
    }
}
