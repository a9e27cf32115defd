//! Real threads on the real clock load, drop, reprioritise and reload the same few assets.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use greenroom_loader::*;

use crate::support::*;

const FILES: usize = 12;
const PRIORITIES: [Priority; 6] = {
    use Priority::*;
    [Parked, Idle, Background, Normal, High, Urgent]
};

/// Goes through every stage. Its file has a number, and then the names of its dependencies.
struct Node {
    number: usize,
    _dependencies: Vec<Asset<Node>>,
    alive: Arc<AtomicUsize>,
}

impl Load for Node {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let text = cx.read().await?.text().into_owned();
        let mut words = text.split(' ');
        let number = words.next().ok_or("no number")?.parse()?;
        let handles: Vec<_> = words.map(|name| cx.load(name)).collect();
        let _dependencies = futures::future::try_join_all(handles).await?;
        cx.reserve(100 << 20).await;
        cx.compute(|job| job.report(0.5)).await?;
        cx.on_main(|_| ()).await;
        let alive = cx.service::<Arc<AtomicUsize>>()?.clone();
        alive.fetch_add(1, SeqCst);
        Ok(Self { number, _dependencies, alive })
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.alive.fetch_sub(1, SeqCst);
    }
}

/// Each file needs some of the later ones, so there is no cycle.
fn save(files: &Memory, file: usize, rng: &mut fastrand::Rng) {
    let number = rng.usize(..);
    let needs = (file + 1..FILES).filter(|_| rng.u8(..4) == 0);
    files.insert(file.to_string(), needs.fold(number.to_string(), |text, n| format!("{text} {n}")));
}

/// Gives the handles that it ends with.
fn churn(loader: &Loader, files: &Memory, seed: u64, pumps: bool) -> Vec<Handle<Node>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut handles, mut batch, mut shown) = (Vec::new(), loader.batch(Priority::Normal), 0.0);
    for _ in 0..400 {
        let (file, priority) = (rng.usize(..FILES), PRIORITIES[rng.usize(..PRIORITIES.len())]);
        match rng.u8(..12) {
            0 | 1 => handles.push(loader.load::<Node>(file.to_string())),
            2 | 3 => handles.push(batch.load(file.to_string())),
            4 | 5 => handles.retain(|_| rng.bool()),
            6 => handles.iter_mut().take(2).for_each(|handle| handle.set_priority(priority)),
            7 => batch.set_priority(priority),
            8 => (batch, shown) = (loader.batch(priority), 0.0),
            9 => {
                save(files, file, &mut rng);
                loader.reload([file.to_string()]);
            }
            10 if pumps => loader.pump(BUDGET),
            _ => thread::yield_now(),
        }
        let progress = batch.progress();
        assert!(progress.fraction >= shown && progress.finished <= progress.total, "seed {seed}");
        shown = progress.fraction;
    }
    handles.iter_mut().for_each(|handle| handle.set_priority(Priority::Normal));
    handles
}

fn race(seed: u64) {
    let (files, alive) = (Memory::new(), Arc::<AtomicUsize>::default());
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..FILES).for_each(|file| save(&files, file, &mut rng));
    let threads = seed as usize % 4;
    let loader = Loader::builder(files.clone()).threads(threads).service(alive.clone()).build();
    loader.pump(BUDGET);
    let handles = thread::scope(|scope| {
        let (loader, files) = (&loader, &files);
        let others = [1, 2].map(|n| scope.spawn(move || churn(loader, files, 3 * seed + n, false)));
        let own = churn(loader, files, 3 * seed, true);
        [own].into_iter().chain(others.map(|other| other.join().unwrap())).flatten().collect()
    });
    let handles: Vec<Handle<Node>> = handles;

    loader.settle();
    while loader.stats().pending + loader.stats().reloading > 0 {
        loader.pump(BUDGET);
        loader.settle();
    }
    for handle in handles {
        let file = text_of(&files, handle.path());
        assert_eq!(file.split(' ').next(), Some(&*ready(&handle).number.to_string()), "{seed}");
    }
    loader.settle();
    assert_eq!((loader.stats(), alive.load(SeqCst)), (Stats::default(), 0), "seed {seed}");
}

fn rounds() -> u64 {
    std::env::var("RACE_ROUNDS").map_or(60, |rounds| rounds.parse().unwrap())
}

fn text_of(files: &Memory, path: &AssetPath) -> String {
    let loader = Loader::builder(files.clone()).threads(0).build();
    loader.load::<Bytes>(path).wait().unwrap().text().into_owned()
}

#[test]
fn after_any_race_every_value_is_that_of_its_file_and_nothing_is_left() {
    (0..rounds()).for_each(|seed| without_hanging(move || race(seed)));
}

/// Workers take these several at a time, which they never do with a `Node`.
#[test]
fn after_any_race_among_many_small_files_each_is_up_to_date_and_nothing_is_left() {
    const MANY: usize = 400;
    let race = |seed: u64| {
        let (files, mut rng) = (Memory::new(), fastrand::Rng::with_seed(seed));
        let mut texts = vec![String::new(); MANY];
        (0..MANY).for_each(|file| files.insert(file.to_string(), ""));
        let loader = Loader::builder(files.clone()).threads(1 + seed as usize % 4).build();
        let list = |priority| {
            let batch = loader.batch(priority);
            (Vec::from_iter((0..MANY).map(|file| batch.load::<Bytes>(file.to_string()))), batch)
        };
        let mut level = list(Priority::Parked);
        for round in 0..60 {
            let priority = PRIORITIES[rng.usize(..PRIORITIES.len())];
            match rng.u8(..8) {
                0 => {
                    drop(level);
                    level = list(priority);
                }
                1..=3 => level.1.set_priority(priority),
                4 | 5 => {
                    let changed = rng.usize(..MANY)..MANY;
                    texts[changed.clone()].fill(round.to_string());
                    changed.clone().for_each(|n| files.insert(n.to_string(), round.to_string()));
                    loader.reload(changed.map(|file| file.to_string()));
                }
                _ => thread::yield_now(),
            }
        }
        level.1.set_priority(Priority::Normal);
        loader.settle();
        let loaded = level.0.iter().map(|handle| ready(handle).text().into_owned());
        assert!(loaded.eq(texts), "seed {seed}");
        drop(level);
        loader.settle();
        assert_eq!(loader.stats(), Stats::default(), "seed {seed}");
    };
    (0..rounds() / 3).for_each(|seed| without_hanging(move || race(seed)));
}

#[test]
fn a_reloaded_value_that_nobody_wants_any_more_is_freed_without_a_frame() {
    let (files, alive) = (Memory::new().with("a", "1"), Arc::<AtomicUsize>::default());
    let loader = Loader::builder(files).threads(0).service(alive.clone()).build();
    loader.pump(BUDGET);
    let node = loader.load::<Node>("a").wait().unwrap();
    loader.reload(["a"]);
    while alive.load(SeqCst) < 2 {
        loader.pump(BUDGET);
        loader.settle();
    }
    drop(node);
    loader.settle();
    assert_eq!(alive.load(SeqCst), 0);
}

#[test]
fn a_resident_asset_is_ready_at_once_on_the_frame_thread_however_busy_the_workers_are() {
    let files = Memory::new().with("resident", "R");
    (0..200).for_each(|index| files.insert(index.to_string(), "."));
    let (loader, is_over) = (Loader::new(files), AtomicBool::new(false));
    loader.pump(BUDGET);
    let resident = loader.load::<Bytes>("resident").wait().unwrap();
    let all_is_well = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(SeqCst) {
                let batch = loader.batch(Priority::Background);
                (0..200).for_each(|index| drop(batch.load::<Bytes>(index.to_string())));
                batch.wait();
            }
        });
        let is_ready_at_once = |_| {
            let batch = loader.batch(Priority::Parked);
            let is_ready =
                matches!(batch.load("resident").get(), LoadState::Ready(it) if it == resident);
            let was_done = batch.progress().is_done();
            batch.load::<Bytes>("never");
            is_ready && was_done && !batch.progress().is_done()
        };
        let all_is_well = (0..20_000).all(is_ready_at_once);
        is_over.store(true, SeqCst);
        all_is_well
    });
    assert!(all_is_well);
}
