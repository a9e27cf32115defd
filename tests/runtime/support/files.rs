use std::io::{self, Cursor};
use std::time::Duration;

use greenroom::loader::{AssetPath, ReadContext, Services, Source, Stat, Swap};
use greenroom::{Asset, BoxError, Bytes, Load, LoadContext};
use serde_json::json;

/// Has every file but those whose name starts with `missing`. One called `name@N` has N bytes, and
/// any other 1,000.
pub struct AnyFile;

impl Source for AnyFile {
    async fn stat(&self, path: &AssetPath, _: &ReadContext) -> io::Result<Stat> {
        if path.as_str().starts_with("missing") {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(Stat::new(
            path.as_str().rsplit_once('@').and_then(|(_, size)| size.parse().ok()).unwrap_or(1000),
        ))
    }

    async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        Ok(vec![0; self.stat(path, cx).await?.size() as usize].into())
    }
}

/// An asset with a placeholder. One called `a>b` depends on `b`, and one called `slow` announces
/// 20 s of silence.
pub struct Blob {
    length: Swap<usize>,
    pub dependency: Option<Asset<Blob>>,
}

impl Blob {
    pub fn length(&self) -> usize {
        *self.length.get()
    }
}

impl Load for Blob {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        if cx.path().as_str() == "slow" {
            cx.allow(Duration::from_secs(20));
        }
        let length = cx.read().await?.len();
        let dependency = match cx.path().as_str().split_once('>') {
            Some((_, other)) => Some(cx.load::<Self>(other).or_placeholder().await?),
            None => None,
        };
        cx.reserve(length as u64).await;
        Ok(Self { length: cx.compute(|_| Swap::new(length)).await, dependency })
    }

    fn size(&self) -> u64 {
        self.length() as u64
    }

    fn placeholder(_: &Services) -> Option<Self> {
        Some(Self { length: Swap::new(0), dependency: None })
    }

    fn adopt(&self, newer: &mut Self) -> bool {
        self.length.exchange(&mut newer.length);
        true
    }
}

pub fn png(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let picture = image::RgbaImage::from_fn(width, height, |x, y| pixel(x, y).into());
    picture.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

/// `sample` gets the frame and the channel.
pub fn wav(
    sample_rate: u32,
    channels: u16,
    frames: u32,
    sample: impl Fn(u32, u16) -> f32,
) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels,
        sample_rate,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut file = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
    for (frame, channel) in
        (0..frames).flat_map(|frame| (0..channels).map(move |channel| (frame, channel)))
    {
        writer.write_sample((sample(frame, channel) * 32768.0) as i16).unwrap();
    }
    writer.finalize().unwrap();
    file.into_inner()
}

/// A glTF square from -1 to 1 that faces +z, and the `square.bin` that it needs.
pub fn square(material: serde_json::Value, picture: Option<&str>) -> (String, Vec<u8>) {
    let corners =
        [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0_f32]];
    let positions = corners.iter().flat_map(|&[x, y]| [x, y, 0.0]);
    let uvs = corners.iter().flat_map(|&[x, y]| [(x + 1.0) / 2.0, (1.0 - y) / 2.0]);
    let mut gltf = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 }] }],
        "materials": [material],
        "buffers": [{ "uri": "square.bin", "byteLength": 120 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 120 }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3", "min": [-1, -1, 0], "max": [1, 1, 0] },
            { "bufferView": 0, "byteOffset": 72, "componentType": 5126, "count": 6, "type": "VEC2" },
        ],
    });
    if let Some(uri) = picture {
        (gltf["images"], gltf["textures"]) = (json!([{ "uri": uri }]), json!([{ "source": 0 }]));
        gltf["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({ "index": 0 });
    }
    (gltf.to_string(), positions.chain(uvs).flat_map(f32::to_le_bytes).collect())
}
