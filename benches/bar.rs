//! How true the bar is for levels of many shapes, on a first run and with no hints. It is sampled from
//! outside, and the figure is its largest gap from the share of time gone.
//!
//!     cargo bench --features bake --bench bar [-- PART_OF_A_NAME]
//!
//! The last column is for a pack with an index, from a rehearsal.

use std::io::Cursor;
use std::time::{Duration, Instant};

use fastrand::Rng;
use greenroom::loader::{
    AnySource, Batch, Loader, Memory, Mesh, Pack, Priority, Throttle, Throttled,
};
use greenroom::tools::{PackWriter, Rehearsal};
use greenroom::{BoxError, Bytes, Image, ImageOptions, Load, LoadContext};
use image::ImageFormat;
use serde_json::{Value, json};

const ROUNDS: usize = 5;
const SAMPLE_EVERY: Duration = Duration::from_millis(4);

/// A name, the disk's speeds in MB/s, and what makes the files and gives the paths to list.
type Shape = (&'static str, &'static [Option<f64>], fn(&mut Files) -> Vec<String>);

const SLOW: &[Option<f64>] = &[Some(1.0)];
const FAST: &[Option<f64>] = &[None];
const BOTH: &[Option<f64>] = &[Some(20.0), None];
const SHAPES: &[Shape] = &[
    ("a level that names 40 pictures", SLOW, |it| {
        let pictures = it.pictures(40, 90);
        vec![it.level(80_000, &pictures)]
    }),
    ("the same with a tileset between", SLOW, |it| {
        let pictures = it.pictures(40, 90);
        let tileset = it.level(80_000, &pictures);
        vec![it.level(80_000, &[tileset])]
    }),
    ("a level, a tileset, 8 sprites, 300 pictures", &[Some(2.0)], |it| {
        let mut sheet = |size, count| {
            let pictures = it.pictures(count, 70);
            it.level(size, &pictures)
        };
        let mut named = vec![sheet(200_000, 200)];
        named.extend((0..8).map(|_| sheet(2_000, 12)));
        named.extend(it.pictures(4, 300));
        vec![it.level(300_000, &named)]
    }),
    ("8 GLBs with 10 picture files each", SLOW, |it| {
        (0..8).map(|_| it.glb(10, 80, false)).collect()
    }),
    ("the same with large pictures", BOTH, |it| (0..8).map(|_| it.glb(10, 500, false)).collect()),
    ("a GLB with 60 pictures inside", BOTH, |it| vec![it.glb(60, 600, true)]),
    ("one PNG of 4096 x 4096", BOTH, |it| vec![it.picture(4096, "png")]),
    ("one PNG of 4096 x 4096, with mips", FAST, |it| vec![it.picture(4096, "mips.png")]),
    ("one JPEG of 4096 x 4096", FAST, |it| vec![it.picture(4096, "jpg")]),
    ("20 pictures", SLOW, |it| it.pictures(20, 150)),
    ("20 large pictures", BOTH, |it| it.pictures(20, 1200)),
    ("200 pictures", BOTH, |it| it.pictures(200, 400)),
    ("20 custom files", SLOW, |it| it.custom(20, 60_000, 5)),
    ("20 custom files, slow to decode", FAST, |it| it.custom(20, 2_000, 60)),
    ("200 custom files", BOTH, |it| it.custom(200, 100_000, 6)),
];

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    println!("{:<46}{:>9}{:>9}  points off: median, range, indexed", "", "disk", "time");
    for (name, speeds, make) in SHAPES {
        if filter.as_ref().is_some_and(|filter| !name.contains(filter)) {
            continue;
        }
        let mut files = Files { memory: Memory::new(), rng: Rng::with_seed(1), count: 0 };
        let paths = make(&mut files);
        let pack = with_index(&files.memory, &paths).expect("the files are sound");
        for speed in *speeds {
            let mut runs = [(); ROUNDS].map(|()| run(files.memory.clone(), &paths, *speed));
            runs.sort_by(|a, b| a.0.total_cmp(&b.0));
            let [(least, _), (median, time), (most, _)] =
                [0, ROUNDS / 2, ROUNDS - 1].map(|n| runs[n]);
            let disk = speed.map_or("memory".into(), |speed| format!("{speed} MB/s"));
            let mut indexed = [(); ROUNDS].map(|()| run(pack.clone(), &paths, *speed).0);
            indexed.sort_by(f64::total_cmp);
            let (range, indexed) = (format!("{least:.1} to {most:.1}"), indexed[ROUNDS / 2]);
            println!("{name:<46}{disk:>9}{time:>9.2?}  {median:4.1}, {range:<13} {indexed:4.1}");
        }
    }
}

/// The rehearsal loads every picture as an `Image`, so none is baked.
fn with_index(files: &Memory, paths: &[String]) -> Result<Pack, BoxError> {
    let (folder, mut rehearsal) =
        (tempfile::tempdir()?, Rehearsal::of_loader(Loader::new(files.clone())));
    rehearsal.assets("all", |batch| paths.iter().for_each(|path| list(batch, path)));
    for path in rehearsal.files("*")? {
        std::fs::write(
            folder.path().join(path.as_str()),
            &*rehearsal.loader().load::<Bytes>(&path).wait()?,
        )?;
    }
    let out = folder.path().join("all.zip");
    PackWriter::new(folder.path()).as_used_by(&rehearsal).bake(&out, |_| ())?;
    Ok(Pack::from_bytes(std::fs::read(out)?)?)
}

/// Gives the gap in points, and the load's time.
fn run(files: impl Into<AnySource>, paths: &[String], speed: Option<f64>) -> (f64, Duration) {
    let loader = Loader::new(Throttled::new(files, Throttle::new(speed)));
    let (batch, mut bar, began) = (loader.batch(Priority::Parked), Vec::new(), Instant::now());
    paths.iter().for_each(|path| list(&batch, path));
    batch.set_priority(Priority::High);
    while bar.last().is_none_or(|(_, fraction)| *fraction < 1.0) {
        std::thread::sleep(SAMPLE_EVERY);
        let fraction = f64::from(batch.progress().fraction);
        bar.push((began.elapsed(), fraction));
    }
    let time = began.elapsed();
    assert!(batch.failures().is_empty(), "{:?}", batch.failures());
    let gaps = bar.iter().map(|(at, fraction)| (at.div_duration_f64(time) - fraction).abs());
    (100.0 * gaps.fold(0.0, f64::max), time)
}

fn list(batch: &Batch, path: &str) {
    match path.split_once('.').map_or("", |(_, extension)| extension) {
        "glb" => _ = batch.load::<Mesh>(path),
        "level" => _ = batch.load::<Level>(path),
        "custom" => _ = batch.load::<Custom>(path),
        ending => {
            _ = batch.load_with::<Image>(path, ImageOptions::new().mips(ending == "mips.png"))
        }
    }
}

/// A text file that names pictures and other such files.
struct Level;

impl Load for Level {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let file = cx.read().await?;
        let text = file.text();
        let (levels, pictures): (Vec<_>, Vec<_>) =
            text.split_whitespace().partition(|name| name.ends_with(".level"));
        let levels = futures::future::try_join_all(levels.iter().map(|name| cx.load::<Self>(name)));
        let pictures =
            futures::future::try_join_all(pictures.iter().map(|name| cx.load::<Image>(name)));
        futures::try_join!(levels, pictures)?;
        Ok(Self)
    }
}

/// Takes as many microseconds as its file begins with. It states no cost and reports nothing.
struct Custom;

impl Load for Custom {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let time = Duration::from_micros(cx.read().await?.text().trim().parse()?);
        let work = |_: &_| {
            let began = Instant::now();
            while began.elapsed() < time {}
        };
        cx.compute(work).await;
        Ok(Self)
    }
}

/// Each method adds files, and gives their paths. Sizes vary by half either way.
struct Files {
    memory: Memory,
    rng: Rng,
    count: usize,
}

impl Files {
    fn add(&mut self, extension: &str, bytes: Vec<u8>) -> String {
        self.count += 1;
        let path = format!("{}.{extension}", self.count);
        self.memory.insert(&path, bytes);
        path
    }

    fn vary(&mut self) -> f64 {
        0.5 + self.rng.f64()
    }

    /// Smooth in places and noisy in others, as a painting is.
    fn encode(&mut self, side: u32, format: ImageFormat) -> Vec<u8> {
        let picture = image::RgbImage::from_fn(side, side, |x, y| {
            let noise = 4 << ((x * 4 / side + y * 3 / side) % 4);
            [x, y, x + y].map(|ramp| ((ramp / 8) as u8).wrapping_add(self.rng.u8(..noise))).into()
        });
        let mut file = Cursor::new(Vec::new());
        picture.write_to(&mut file, format).expect("it is written to memory");
        file.into_inner()
    }

    fn picture(&mut self, side: u32, extension: &str) -> String {
        let format = if extension == "jpg" { ImageFormat::Jpeg } else { ImageFormat::Png };
        let file = self.encode(side, format);
        self.add(extension, file)
    }

    fn pictures(&mut self, count: usize, side: u32) -> Vec<String> {
        let mut picture = || {
            let side = f64::from(side) * self.vary();
            self.picture(side as u32, "png")
        };
        (0..count).map(|_| picture()).collect()
    }

    fn level(&mut self, size: usize, names: &[String]) -> String {
        self.add("level", (names.join(" ") + &" ".repeat(size)).into())
    }

    fn custom(&mut self, count: usize, size: usize, millis: u32) -> Vec<String> {
        let mut file = || {
            let scale = self.vary();
            let micros = (f64::from(millis) * 1e3 * scale) as u64;
            self.add(
                "custom",
                (micros.to_string() + &" ".repeat((size as f64 * scale) as usize)).into(),
            )
        };
        (0..count).map(|_| file()).collect()
    }

    /// 60 kB of triangles, drawn once with each picture.
    fn glb(&mut self, pictures: usize, side: u32, are_inside: bool) -> String {
        let mut binary = vec![0; 1665 * 36];
        let mut views = vec![json!({ "buffer": 0, "byteLength": binary.len() })];
        let mut image = || {
            if !are_inside {
                return json!({ "uri": self.pictures(1, side)[0] });
            }
            let side = f64::from(side) * self.vary();
            let file = self.encode(side as u32, ImageFormat::Png);
            views
                .push(json!({ "buffer": 0, "byteOffset": binary.len(), "byteLength": file.len() }));
            binary.extend(file);
            json!({ "bufferView": views.len() - 1, "mimeType": "image/png" })
        };
        let images: Value = (0..pictures).map(|_| image()).collect();
        let each = |item: fn(usize) -> Value| (0..pictures).map(item).collect::<Value>();
        let root = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": each(|n| json!({ "attributes": { "POSITION": 0 }, "material": n })) }],
            "materials": each(|n| json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": n } } })),
            "textures": each(|n| json!({ "source": n })),
            "images": images,
            "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 1665 * 3, "type": "VEC3" }],
            "bufferViews": views,
            "buffers": [{ "byteLength": binary.len() }],
        });
        let (text, word) =
            (root.to_string().into_bytes(), |size: usize| (size as u32).to_le_bytes());
        let header =
            [*b"glTF", word(2), word(28 + text.len() + binary.len()), word(text.len()), *b"JSON"];
        self.add(
            "glb",
            [header.as_flattened(), &text, &word(binary.len()), b"BIN\0", &binary].concat(),
        )
    }
}
