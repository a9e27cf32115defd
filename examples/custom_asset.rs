//! An asset type of your own, whose dependencies load side by side and count in the bar.

use greenroom::loader::{Loader, Memory, Stacked};
use greenroom::{Asset, BoxError, Image, Load, LoadContext};

/// A text file with a picture and its scrolling speed on each line.
struct Parallax {
    layers: Vec<(Asset<Image>, f32)>,
}

impl Load for Parallax {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let file = cx.read().await?;
        let mut asked = Vec::new();
        for line in file.text().lines() {
            let (path, speed) = line.split_once(' ').ok_or("a line needs a picture and a speed")?;
            // Paths are relative to this file. In a game, ask for a `Texture` instead.
            asked.push((cx.load::<Image>(path), speed.parse()?));
        }
        let mut layers = Vec::new();
        for (picture, speed) in asked {
            layers.push((picture.or_placeholder().await?, speed));
        }
        Ok(Parallax { layers })
    }
}

fn main() -> Result<(), BoxError> {
    let list = Memory::new().with("forest/view.parallax", "sky.png 0\nfar.png 0.3\nnear.png 1");
    let loader = Loader::new(Stacked::new("assets").overridden_by(list));
    for (image, speed) in &loader.load::<Parallax>("forest/view.parallax").wait()?.layers {
        println!("{}: {} x {}, at speed {speed}", image.path(), image.width(), image.height());
    }
    Ok(())
}
