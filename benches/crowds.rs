//! The loader under very many assets: how it scales, and how long an urgent asset or a cancel waits.
//!
//!     cargo bench --bench crowds

use std::io::Cursor;
use std::time::{Duration, Instant};

use greenroom::loader::{Batch, Loader, Memory, Pack, Priority};
use greenroom::{Asset, BoxError, Bytes, Image, Load, LoadContext};
use zip::write::SimpleFileOptions;

const ROUNDS: usize = 9;
const QUEUED: usize = 10_000;
const BUDGET: Duration = Duration::from_millis(1);

fn main() -> Result<(), BoxError> {
    let (tiny, medium) = (noise(16)?, noise(256)?);
    println!("  files     time  per file   listing  longest frame  change of priority     drop");
    for count in [20_000, 200_000] {
        let files = copies(&tiny, count);
        let [time, listing, frame, change, dropping] = medians(|| in_frames(&files, count));
        let each = time / count as u32;
        println!(
            "{count:>7} {time:>8.0?} {each:>9.1?} {listing:>9.1?} {frame:>14.1?} {change:>19.1?} {dropping:>8.1?}"
        );
    }
    let files = copies(&medium, QUEUED + 1);
    let [alone, urgent, cancel, freed] = medians(|| behind_a_queue(&files));
    println!("an asset alone: {alone:.2?}; urgent, behind {QUEUED}: {urgent:.2?}");
    println!("after a cancel of those, the next asset: {cancel:.2?}; all is freed: {freed:.2?}");
    println!(
        "  assets that share one  asking again  pending and failures  longest frame to free them"
    );
    for count in [5_000, 20_000, 80_000] {
        let [asking, lists, freeing] = medians(|| sharing(count));
        println!("{count:>22} {asking:>13.1?} {lists:>21.1?} {freeing:>27.1?}");
    }
    println!("  files in a pack  the first that it lacks  each further one");
    for count in [1_000, 100_000] {
        let pack = empty_files(count)?;
        let [first, further] = medians(|| missing_from(&pack));
        println!("{count:>17} {first:>24.1?} {further:>17.1?}");
    }
    Ok(())
}

fn missing_from(pack: &Bytes) -> [Duration; 2] {
    let loader = Loader::new(Pack::from_bytes(pack.clone()).expect("it is a whole archive"));
    let miss = |name: u32| assert!(loader.load::<Bytes>(format!("missing/{name}")).wait().is_err());
    [time(|| miss(0)), time(|| (1..=1000).for_each(miss)) / 1000]
}

fn empty_files(count: usize) -> Result<Bytes, BoxError> {
    let mut pack = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::STORE);
    (0..count).try_for_each(|index| pack.start_file(format!("files/{index}"), options))?;
    Ok(pack.finish()?.into_inner().into())
}

/// Needs the file `shared`.
struct Sharer {
    _shared: Asset<Bytes>,
}

impl Load for Sharer {
    type Options = ();
    const HAS_FILE: bool = false;

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        Ok(Self { _shared: cx.load("shared").await? })
    }
}

fn sharing(count: usize) -> [Duration; 3] {
    let loader = Loader::new(Memory::new().with("shared", "."));
    loader.pump(BUDGET);
    let [first, second] = [Priority::Background, Priority::High].map(|it| loader.batch(it));
    let list = |batch: &Batch| (0..count).for_each(|n| drop(batch.load::<Sharer>(n.to_string())));
    list(&first);
    first.wait();
    let asking = time(|| list(&second));
    second.load::<Bytes>("missing");
    second.wait();
    let lists = time(|| drop((second.pending(), second.failures())));
    let mut longest = time(|| drop((first, second)));
    while loader.stats().assets > 0 {
        std::thread::sleep(Duration::from_millis(1));
        longest = longest.max(time(|| loader.pump(BUDGET)));
    }
    [asking, lists, longest]
}

fn in_frames(files: &Memory, count: usize) -> [Duration; 5] {
    let (loader, began) = (Loader::new(files.clone()), Instant::now());
    loader.pump(BUDGET);
    let batch = list(&loader, count);
    let listing = began.elapsed();
    let change = time(|| batch.set_priority(Priority::Normal));
    let (mut longest, mut is_done) = (Duration::ZERO, false);
    while !is_done {
        std::thread::sleep(Duration::from_millis(4));
        longest = longest.max(time(|| {
            loader.pump(BUDGET);
            is_done = batch.progress().is_done();
        }));
    }
    [began.elapsed(), listing, longest, change, time(|| drop(batch))]
}

fn behind_a_queue(files: &Memory) -> [Duration; 4] {
    let loader = Loader::new(files.clone());
    let one = |priority| {
        let batch = loader.batch(priority);
        batch.load::<Image>(QUEUED.to_string()).wait().expect("it is a sound picture");
    };
    one(Priority::Urgent);
    let alone = time(|| one(Priority::Urgent));
    let queue = list(&loader, QUEUED);
    queue.set_priority(Priority::Normal);
    while queue.progress().finished < 20 {
        std::thread::sleep(Duration::from_millis(1));
    }
    let urgent = time(|| one(Priority::Urgent));
    let cancelled = Instant::now();
    drop(queue);
    one(Priority::High);
    let next = cancelled.elapsed();
    loader.settle();
    [alone, urgent, next, cancelled.elapsed()]
}

fn list(loader: &Loader, count: usize) -> Batch {
    let batch = loader.batch(Priority::Parked);
    (0..count).for_each(|index| drop(batch.load::<Image>(index.to_string())));
    batch
}

fn noise(side: u32) -> Result<Bytes, BoxError> {
    let (mut rng, mut file) = (fastrand::Rng::with_seed(1), Cursor::new(Vec::new()));
    image::RgbaImage::from_fn(side, side, |_, _| [rng.u8(..16), rng.u8(..16), 0, 255].into())
        .write_to(&mut file, image::ImageFormat::Png)?;
    Ok(file.into_inner().into())
}

fn copies(file: &Bytes, count: usize) -> Memory {
    (0..count).fold(Memory::new(), |files, index| files.with(index.to_string(), file.clone()))
}

fn time(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

fn medians<const N: usize>(run: impl Fn() -> [Duration; N]) -> [Duration; N] {
    let runs = [(); ROUNDS].map(|()| run());
    std::array::from_fn(|column| {
        let mut times = runs.map(|run| run[column]);
        times.sort();
        times[ROUNDS / 2]
    })
}
