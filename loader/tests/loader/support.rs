use std::sync::Arc;
use std::time::Duration;

use greenroom_loader::testing::{Gated, SteppedClock};
use greenroom_loader::*;
use parking_lot::{Condvar, Mutex};

pub const BUDGET: Duration = Duration::from_millis(2);

/// A loader on gated files and a stepped clock.
pub struct Rig {
    pub loader: Loader,
    pub files: Memory,
    pub disk: Gated,
    pub clock: SteppedClock,
}

impl Rig {
    pub fn new(threads: usize, contents: &[(&str, &str)]) -> Self {
        let files = Memory::new();
        for (path, text) in contents {
            files.insert(path, text.to_string());
        }
        let (disk, clock) = (Gated::new(files.clone()), SteppedClock::new());
        let builder = Loader::builder(disk.clone()).threads(threads);
        let loader = builder.clock(clock.clone()).service(clock.clone()).build();
        Self { loader, files, disk, clock }
    }
}

/// Runs `test` with no threads, and on a pool.
pub fn in_both_modes(contents: &[(&str, &str)], test: impl Fn(Rig)) {
    for threads in [0, 2] {
        test(Rig::new(threads, contents));
    }
}

/// A file of words, each of which names a dependency.
#[derive(Debug)]
pub struct List(pub Vec<Asset<List>>);

impl Load for List {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let file = cx.read().await?;
        let handles: Vec<_> = file.text().split_whitespace().map(|name| cx.load(name)).collect();
        Ok(Self(futures::future::try_join_all(handles).await?))
    }
}

/// Text with a placeholder and a swappable inside.
#[derive(Debug)]
pub struct Label(pub Swap<String>);

impl Load for Label {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        Ok(Self(Swap::new(cx.read().await?.text().into_owned())))
    }

    fn placeholder(_: &Services) -> Option<Self> {
        Some(Self(Swap::new("?".to_owned())))
    }

    fn adopt(&self, newer: &mut Self) -> bool {
        self.0.exchange(&mut newer.0);
        true
    }

    fn share(&self) -> Option<Self> {
        Some(Self(self.0.clone()))
    }
}

/// The text of the files that its own names after an `@`, which it lets go of.
pub struct Digest(pub String);

impl Load for Digest {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let mut all = String::new();
        for word in cx.read().await?.text().split_whitespace() {
            match word.strip_prefix('@') {
                Some(path) => all += &cx.load::<Self>(path).await?.0,
                None => all += word,
            }
        }
        Ok(Self(all))
    }
}

pub fn save(rig: &Rig, path: &str, bytes: impl Into<Bytes>) {
    rig.files.insert(path, bytes);
    rig.loader.reload([path]);
    rest(&rig.loader);
}

/// Each pump delivers one generation of dependants.
pub fn rest(loader: &Loader) {
    for _ in 0..4 {
        loader.settle();
        loader.pump(BUDGET);
    }
    loader.settle();
}

/// A file that names a `Label`, and makes do with its placeholder.
#[derive(Debug)]
pub struct Sign(pub Asset<Label>);

impl Load for Sign {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        Ok(Self(cx.load(cx.read().await?.text()).or_placeholder().await?))
    }
}

#[track_caller]
pub fn ready<T: Load>(handle: &Handle<T>) -> Asset<T> {
    match handle.get() {
        LoadState::Ready(asset) => asset,
        LoadState::Loading(stage) => panic!("{} is still {stage}", handle.path()),
        LoadState::Failed(error) => panic!("{error}"),
    }
}

#[track_caller]
pub fn failure<T: Load>(handle: &Handle<T>) -> Error {
    match handle.get() {
        LoadState::Failed(error) => error,
        _ => panic!("{} has not failed", handle.path()),
    }
}

pub fn stage<T: Load>(handle: &Handle<T>) -> Option<Stage> {
    match handle.get() {
        LoadState::Loading(stage) => Some(stage),
        _ => None,
    }
}

/// Loads `bytes` as the file `name`.
pub fn load_bytes<T: Load>(name: &str, bytes: &[u8]) -> Result<Asset<T>, Error> {
    let loader = Loader::builder(Memory::new().with(name, bytes.to_vec())).threads(0).build();
    loader.load(name).wait()
}

#[track_caller]
pub fn assert_refused<T: Load>(name: &str, bytes: &[u8], says: &str) {
    let Err(error) = load_bytes::<T>(name, bytes) else { panic!("{name} loaded") };
    assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
    assert!(error.to_string().starts_with(name), "{error}");
    assert!(error.cause().to_string().contains(says), "{error}");
}

pub fn encode(image: impl Into<image::DynamicImage>, format: image::ImageFormat) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

pub fn png(width: u32, height: u32, colour: [u8; 4]) -> Vec<u8> {
    encode(image::RgbaImage::from_pixel(width, height, colour.into()), image::ImageFormat::Png)
}

pub fn folder_of(contents: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in contents {
        let file = folder.path().join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    folder
}

/// Runs `test` on a thread of its own. The limit only keeps a broken loader from hanging the suite.
pub fn without_hanging<R: Send + 'static>(test: impl FnOnce() -> R + Send + 'static) -> R {
    let (sender, result) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(test()));
    result.recv_timeout(Duration::from_secs(60)).expect("it hung or panicked")
}

/// Blocks the threads that pass it, until it is opened.
#[derive(Clone, Default)]
pub struct Latch(Arc<(Mutex<LatchState>, Condvar)>);

#[derive(Default)]
struct LatchState {
    arrivals: usize,
    is_open: bool,
}

impl Latch {
    pub fn pass(&self) {
        let mut state = self.0.0.lock();
        state.arrivals += 1;
        self.0.1.notify_all();
        self.0.1.wait_while(&mut state, |state| !state.is_open);
    }

    pub fn wait_for(&self, arrivals: usize) {
        self.0.1.wait_while(&mut self.0.0.lock(), |state| state.arrivals < arrivals);
    }

    pub fn open(&self) {
        self.0.0.lock().is_open = true;
        self.0.1.notify_all();
    }
}

/// Every corner has its triangle's normal.
#[track_caller]
pub fn assert_flat(primitive: &Primitive) {
    for corners in primitive.triangles() {
        let [a, b, c] = corners.map(|at| glam::Vec3::from(primitive.positions()[at as usize]));
        for normal in corners.map(|at| primitive.normals()[at as usize]) {
            let own = (b - a).cross(c - a).normalize();
            assert!(own.abs_diff_eq(normal.into(), 1e-4), "{normal:?} is not {own}");
        }
    }
}

/// The error says what the file is and what to do, and doesn't blame it.
#[track_caller]
pub fn assert_unsupported<T: Load>(bytes: &[u8], kind: &str) {
    let Err(error) = load_bytes::<T>("a", bytes) else { panic!("{kind} loaded") };
    let cause = error.cause().to_string();
    assert!(
        cause.contains(kind) && cause.contains("convert") && !cause.contains("damaged"),
        "{cause}"
    );
}

pub fn decode(file: &[u8], options: ImageOptions) -> Image {
    Image::decode(file, options, &Job::default()).unwrap()
}
