//! What a file decodes to, in a few words that have to be the same natively and in a browser.

use std::hash::{DefaultHasher, Hasher};

use greenroom_loader::{AssetPath, FileKind, Image, ImageOptions, Loader, Mesh, Sound};
use serde_json::{Value, json};

pub async fn digest(loader: &Loader, path: &str) -> Value {
    let described = async {
        Ok::<_, greenroom_loader::Error>(match kind_of(path) {
            Some(FileKind::Sound) => {
                let pcm = loader.load::<Sound>(path).await?.pcm();
                // A lossy codec's last bit may differ with the processor's arithmetic.
                let step = (pcm.samples().len() / 4096).max(1);
                let samples = Vec::from_iter(pcm.samples().iter().step_by(step));
                json!({ "exact": [pcm.sample_rate(), pcm.channels(), pcm.frames()], "near": samples })
            }
            Some(FileKind::Mesh) => {
                let mesh = loader.load::<Mesh>(path).await?;
                let used = mesh.materials().iter().flat_map(|material| &material.textures);
                let pictures = Vec::from_iter(used.map(|it| [it.image.width(), it.image.height()]));
                let indices = mesh.primitives().iter().flat_map(|it| it.triangles().as_flattened());
                let indices = hash(&Vec::from_iter(indices.flat_map(|index| index.to_le_bytes())));
                let counts = [mesh.nodes().len(), mesh.animations().len()];
                json!({ "exact": [indices, counts, pictures, mesh.bounds().map(|it| format!("{it:.3?}"))] })
            }
            _ => {
                let image = loader.load_with::<Image>(path, ImageOptions::new().mips(true)).await?;
                let size = [image.width(), image.height(), image.layers(), image.mip_levels()];
                json!({ "exact": [size, hash(image.pixels())] })
            }
        })
    };
    let mut digest = described.await.unwrap_or_else(|error| json!({ "exact": error.to_string() }));
    digest["digest"] = path.into();
    digest
}

pub fn kind_of(path: &str) -> Option<FileKind> {
    FileKind::of_path(&AssetPath::new(path).ok()?)
}

fn hash(bytes: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    format!("{:x}", hasher.finish())
}
