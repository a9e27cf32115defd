//! This thread plays the worker, on a stepped clock.

use parking_lot::Mutex;

use super::*;
use crate::engine::state::Assignment;
use crate::testing::SteppedClock;
use crate::{Batch, BoxError, Handle, Load, LoadContext, LoadState, Loader, Memory};

const FILES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

type Hook = Box<dyn FnOnce(&LoadContext) + Send>;

/// The order of the loads, and what happens in the middle of that of "c".
#[derive(Clone, Default)]
struct Script {
    order: Arc<Mutex<String>>,
    in_c: Arc<Mutex<Option<Hook>>>,
}

struct Scripted;

impl Load for Scripted {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let script = cx.service::<Script>()?;
        cx.read().await?;
        script.order.lock().push_str(cx.path().as_str());
        let hook = script.in_c.lock().take_if(|_| cx.path().as_str() == "c");
        hook.into_iter().for_each(|hook| hook(cx));
        Ok(Self)
    }
}

struct Rig {
    loader: Loader,
    batch: Batch,
    /// Parked. Chunks are made only where many tasks are queued.
    crowd: Mutex<Option<Batch>>,
    handles: Mutex<Vec<Handle<Scripted>>>,
    clock: SteppedClock,
    script: Script,
}

impl Rig {
    /// All of the files are weighed.
    fn new() -> Arc<Self> {
        let files =
            FILES.iter().fold(Memory::new().with("u", "."), |files, name| files.with(name, "."));
        let (clock, script) = (SteppedClock::new(), Script::default());
        let builder = Loader::builder(files).threads(0).clock(clock.clone());
        let loader = builder.service(script.clone()).build();
        let batch = loader.batch(Priority::Normal);
        let handles = Mutex::new(FILES.map(|name| batch.load(name)).into());
        let crowd = loader.batch(Priority::Parked);
        (0..100).for_each(|index| drop(crowd.load::<Scripted>(index.to_string())));
        let rig = Self { loader, batch, crowd: Some(crowd).into(), handles, clock, script };
        assert_eq!((rig.run_chunk(), rig.script.order.lock().len()), (FILES.len(), 0));
        rig.into()
    }

    /// Gives its length.
    fn run_chunk(&self) -> usize {
        let engine = self.loader.engine();
        let worker = engine.lock().add_inline_worker();
        let Assignment::PollEach(chunk) = engine.lock().next_assignment(worker, LONGEST) else {
            panic!("no chunk was made");
        };
        let last = chunk.run();
        let mut state = engine.lock();
        state.end_assignment(worker, Some(last));
        state.remove_worker(worker);
        chunk.tasks.len()
    }

    fn in_c(self: &Arc<Self>, hook: impl FnOnce(&Self, &LoadContext) + Send + 'static) {
        let rig = self.clone();
        *self.script.in_c.lock() = Some(Box::new(move |cx| hook(&rig, cx)));
    }

    fn ready(&self) -> String {
        let handles = self.handles.lock();
        let ready = handles.iter().filter(|it| matches!(it.get(), LoadState::Ready(_)));
        ready.map(|handle| handle.path().as_str()).collect()
    }

    /// Does the rest, and gives the order of all loads.
    fn finish(&self) -> String {
        self.crowd.lock().take();
        self.loader.settle();
        assert_eq!((self.loader.stats().pending, self.loader.stats().bytes_reserved), (0, 0));
        assert!(self.loader.engine().lock().has_no_permits_out());
        self.script.order.lock().clone()
    }
}

#[test]
fn quick_tasks_are_all_entered_at_its_end() {
    let rig = Rig::new();
    rig.in_c(|rig, _| assert_eq!(rig.ready(), ""));
    rig.run_chunk();
    assert_eq!((&*rig.ready(), rig.batch.progress().bytes_read), ("abcdef", 6));
    assert_eq!(rig.finish(), "abcdef");
}

#[test]
fn it_ends_at_a_slow_poll_and_the_rest_keep_their_places() {
    let rig = Rig::new();
    rig.in_c(|rig, _| rig.clock.advance(QUICK_POLL));
    rig.run_chunk();
    assert_eq!((&*rig.ready(), &*rig.finish()), ("abc", "abcdef"));
}

#[test]
fn it_ends_when_something_more_urgent_is_queued() {
    let rig = Rig::new();
    rig.in_c(|rig, _| {
        let mut urgent = rig.loader.load("u");
        urgent.set_priority(Priority::Urgent);
        rig.handles.lock().push(urgent);
    });
    rig.run_chunk();
    assert_eq!((&*rig.ready(), &*rig.finish()), ("abc", "abcudef"));
}

#[test]
fn it_ends_at_a_task_that_was_parked_meanwhile() {
    let rig = Rig::new();
    rig.in_c(|rig, _| rig.batch.set_priority(Priority::Parked));
    rig.run_chunk();
    rig.loader.settle();
    assert_eq!(rig.ready(), "abc");
    rig.batch.set_priority(Priority::Normal);
    assert_eq!(rig.finish().len(), FILES.len());
}

#[test]
fn a_task_that_becomes_urgent_does_not_wait_for_the_present_poll() {
    let rig = Rig::new();
    rig.in_c(|rig, _| {
        rig.handles.lock()[4].set_priority(Priority::Urgent);
        rig.loader.pump(Duration::MAX);
        assert_eq!(rig.ready(), "abe");
    });
    rig.run_chunk();
    assert_eq!((&*rig.ready(), &*rig.finish()), ("abce", "abcedf"));
}

#[test]
fn the_watchdog_frees_the_others_from_a_poll_that_does_not_return() {
    let rig = Rig::new();
    rig.in_c(|rig, _| {
        rig.loader.engine().tick();
        assert_eq!(rig.ready(), "ab");
        (0..3).for_each(|_| rig.loader.pump(Duration::MAX));
        assert_eq!(rig.ready(), "abdef");
    });
    rig.run_chunk();
    assert_eq!((&*rig.ready(), &*rig.finish()), ("abcdef", "abcdef"));
}

#[test]
fn a_task_that_wants_more_than_the_advance_breaks_it_up() {
    let rig = Rig::new();
    rig.in_c(|rig, cx| {
        futures::executor::block_on(cx.reserve(50 << 20));
        assert_eq!((&*rig.ready(), rig.loader.stats().bytes_reserved), ("ab", 50 << 20));
    });
    rig.run_chunk();
    assert_eq!((&*rig.ready(), &*rig.finish()), ("abc", "abcdef"));
}

#[test]
fn a_workers_chunks_grow_while_its_polls_are_quick() {
    let rig = Rig::new();
    let engine = rig.loader.engine();
    let worker = engine.lock().add_inline_worker();
    let Assignment::Poll(job) = engine.lock().next_assignment(worker, 1) else { panic!() };
    let mut result = job.run();
    assert_eq!([1, 4, LONGEST].map(|length| next_length(length, &result)), [2, 8, LONGEST]);
    result.took = QUICK_POLL;
    assert_eq!(next_length(LONGEST, &result), 1);
}

#[test]
fn closing_the_loader_ends_it() {
    let rig = Rig::new();
    rig.in_c(|rig, _| rig.loader.engine().lock().close());
    rig.run_chunk();
    assert_eq!((&*rig.ready(), &*rig.finish()), ("", "abc"));
}
