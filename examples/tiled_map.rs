//! A Tiled map as an asset type, through the `tiled` crate. Space goes to the next map.
//!
//! `cargo test --example tiled_map` rehearses every map, and fails on a missing tileset or picture.

use std::collections::HashMap;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};

use greenroom::glam::uvec2;
use greenroom::{
    Asset, BoxError, Bytes, Canvas, Context, FileList, Game, Key, Load, LoadContext, Need, Recipe,
    Rect, Scene, SceneKey, Texture,
};

const LEVEL: SceneKey<String> = SceneKey::new("level");
const MAPS: &str = "maps/*.tmx";

struct Map {
    map: tiled::Map,
    /// One for each tileset.
    sheets: Vec<Asset<Texture>>,
}

impl Load for Map {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let own = PathBuf::from(cx.path().as_str());
        let mut files = HashMap::from([(own.clone(), cx.read().await?)]);
        // `tiled` can't wait for a file, so each one that it misses is loaded for the next try.
        let map = loop {
            let read = |path: &Path| {
                files
                    .get(path)
                    .cloned()
                    .map(Cursor::new)
                    .ok_or(io::Error::from(io::ErrorKind::NotFound))
            };
            match cx.compute(|_| tiled::Loader::with_reader(read).load_tmx_map(&own)).await {
                Err(tiled::Error::ResourceLoadingError { path, .. }) => {
                    let file = cx.load_from_root::<Bytes>(path.to_string_lossy()).await?;
                    files.insert(path, Bytes::clone(&file));
                }
                result => break result?,
            }
        };
        let mut handles = Vec::new();
        for tileset in map.tilesets() {
            let image = tileset.image.as_ref().ok_or("a tileset is not one picture")?;
            handles.push(cx.load_from_root(image.source.to_string_lossy()).or_placeholder());
        }
        Ok(Map { map, sheets: futures::future::try_join_all(handles).await? })
    }
}

struct Level {
    map: Asset<Map>,
    all: Asset<FileList>,
}

impl Level {
    fn recipe(need: &mut Need, path: &str) -> Recipe<Self> {
        let (map, all) = (need.load(path), need.load(MAPS));
        need.build(|got| Ok(Level { map: got.take(map), all: got.take(all) }))
    }
}

impl Scene for Level {
    fn update(&mut self, cx: &mut Context<Self>) {
        self.map.refresh();
        let later = self.all.paths().iter().find(|path| *path > self.map.path());
        if let Some(next) =
            later.or(self.all.paths().first()).filter(|_| cx.input().pressed(Key::Space))
        {
            cx.scenes().load(LEVEL.with(next.to_string()));
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        let Map { map, sheets } = &*self.map;
        let size = uvec2(map.tile_width, map.tile_height).as_vec2();
        canvas.fit(uvec2(map.width, map.height).as_vec2() * size);
        let cell = |x, y| Rect { min: uvec2(x, y).as_vec2() * size, size };
        for layer in map.layers().filter_map(|layer| layer.as_tile_layer()) {
            for (x, y) in (0..map.height).flat_map(|y| (0..map.width).map(move |x| (x, y))) {
                let Some(tile) = layer.get_tile(x as i32, y as i32) else { continue };
                let columns = tile.get_tileset().columns;
                let source = cell(tile.id() % columns, tile.id() / columns);
                canvas.sprite(&sheets[tile.tileset_index()], cell(x, y)).source(source).pixelated();
            }
        }
    }
}

fn game() -> Game {
    Game::new("assets/examples").scene_with(LEVEL, |need, path| Level::recipe(need, path))
}

fn main() -> Result<(), greenroom::Error> {
    game().hot_reload(true).run(LEVEL.with("maps/island.tmx".into()))
}

#[test]
fn every_map_loads() -> Result<(), BoxError> {
    let mut rehearsal = greenroom::tools::Rehearsal::of_game(game())?;
    for path in rehearsal.files(MAPS)? {
        let report = rehearsal.scene(LEVEL.with(path.to_string()));
        assert!(report.passed(), "{path}: {report}");
    }
    // That model is another example's.
    assert_eq!(rehearsal.unused_files()?, rehearsal.files("*.glb")?);
    Ok(())
}
