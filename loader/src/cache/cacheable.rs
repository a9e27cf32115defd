//! Entries of the game's own types. Each lists its inputs, and is used while those are unchanged.

use std::any::type_name;
use std::hash::Hash;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::inputs::{FileInput, Input, ListingInput};
use super::queue::QueuedEntry;
use super::segment::Label;
use super::stored::unpack;
use super::{Companion, FileId, Packer, Store, fingerprint, stored_fields};
use crate::engine::{Flag, ReloadInput};
use crate::{BoxError, Bytes, LoadContext, Stage, io};

/// A value that [`LoadContext::cached`] can keep in the [`Cache`](crate::Cache), such as a parsed level, a
/// navigation mesh or an atlas.
///
/// ```
/// use greenroom_loader::{BoxError, Bytes, Cacheable, Image, Load, LoadContext};
///
/// /// Where one can walk, from the picture that a level's file names.
/// struct Walkable(Vec<u8>);
///
/// impl Cacheable for Walkable {
///     const VERSION: u32 = 1;
///
///     fn to_bytes(&self) -> Result<Vec<u8>, BoxError> {
///         Ok(self.0.clone())
///     }
///
///     fn from_bytes(bytes: Bytes) -> Result<Self, BoxError> {
///         Ok(Self(bytes.to_vec()))
///     }
/// }
///
/// impl Load for Walkable {
///     type Options = ();
///
///     async fn load(cx: &LoadContext, options: &()) -> Result<Self, BoxError> {
///         cx.cached(options, async {
///             let heights = cx.load::<Image>(cx.read().await?.text().trim()).await?;
///             let is_low = |pixel: &[u8]| u8::from(pixel[0] < 100);
///             Ok(cx.compute(|_| Self(heights.pixels().chunks(4).map(is_low).collect())).await)
///         })
///         .await
///     }
/// }
/// ```
pub trait Cacheable: Send + Sync + Sized + 'static {
    /// Change it whenever the same files would give another value, or other bytes. That includes a change to
    /// the code of a dependency that goes into it.
    const VERSION: u32;

    /// A worker calls this. After an error, the value is used and not cached.
    fn to_bytes(&self) -> Result<Vec<u8>, BoxError>;

    /// `bytes` are what `to_bytes` gave on this machine, checked and aligned to 16. They can be kept, which
    /// copies nothing. After an error, the value is made again.
    fn from_bytes(bytes: Bytes) -> Result<Self, BoxError>;
}

struct Entry {
    inputs: Vec<Input>,
    value: Bytes,
}
stored_fields!(Entry { inputs, value });

pub(crate) async fn cached<T: Cacheable>(
    cx: &LoadContext,
    options: &(impl Hash + Sync + ?Sized),
    make: impl Future<Output = Result<T, BoxError>>,
) -> Result<T, BoxError> {
    let task = cx.task();
    // A dry run has to come to every file, and what it makes is of placeholders.
    let store = task.engine.cache().filter(|_| cx.dry_run().is_none());
    let Some((store, log)) = store.zip(task.input_log()) else { return make.await };
    task.set(Flag::Cacheable);
    // The first finds it at once. The second also finds it after an update has rewritten the same file.
    let by_name = FileId::of_value((cx.path(), task.entry.part));
    let types = (task.entry.request.type_name(), type_name::<T>());
    let label = Label {
        file: task.file.get().and_then(|file| file.id).unwrap_or(by_name),
        content: by_name,
        recipe: fingerprint((types, T::VERSION, cx.path(), options, cx.limits()))[0],
    };
    if !task.engine.recorder().is_rehearsal()
        && let Some(value) = take(cx, store, label).await
    {
        return Ok(value);
    }
    let value = make.await?;
    // A dependency that was loaded long ago may be of files that have changed since.
    if let Some(inputs) = log.gather()
        && let Some(inputs) = as_now(cx, &inputs).await
    {
        match cx.compute(|_| value.to_bytes()).await {
            Ok(bytes) => enqueue(cx, store, label, Entry { inputs, value: bytes.into() }),
            Err(error) => log::warn!("{} is not cached: {error}", cx.path()),
        }
    }
    Ok(value)
}

async fn take<T: Cacheable>(cx: &LoadContext, store: &Store, label: Label) -> Option<T> {
    let task = cx.task();
    let find = |id| store.find(&task.engine, id, label.recipe);
    while let Some(found) = find(label.file).or_else(|| find(label.content)) {
        cx.reserve(found.size()).await;
        let entry: Option<Entry> = cx.compute(|_| unpack(&store.check(task, &found)?)).await;
        // Those who hold files wait for memory, so memory can't be held while waiting for a file.
        task.release_memory();
        if let Some(entry) = entry
            && let Some(inputs) = as_now(cx, &entry.inputs).await
        {
            cx.reserve(found.size()).await;
            // A panic would come again in every run.
            let read = || catch_unwind(AssertUnwindSafe(|| T::from_bytes(entry.value.clone())));
            let value = cx.compute(|_| read()).await;
            task.release_memory();
            if let Ok(Ok(value)) = value {
                note_hit(cx, &inputs);
                store.schedule_write(&task.engine);
                if inputs != entry.inputs {
                    enqueue(cx, store, label, Entry { inputs, value: entry.value });
                }
                return Some(value);
            }
        }
        store.forget(&task.engine, &found);
    }
    None
}

/// Does what loading the inputs would have done for reloads, and for a cached dependant.
fn note_hit(cx: &LoadContext, inputs: &[Input]) {
    let task = cx.task();
    task.set(Flag::CacheHit);
    for input in inputs {
        task.input_log().inspect(|log| log.note(input.clone()));
        match input {
            Input::File(file) => task.add_reload_input(ReloadInput::File(file.path.clone())),
            Input::Listing(listing) => {
                task.add_reload_input(ReloadInput::Listing(listing.folder.clone()))
            }
            Input::TextureQuality(_) => {}
        }
    }
}

/// The inputs as the source states them now, or `None` where one has changed.
async fn as_now(cx: &LoadContext, inputs: &[Input]) -> Option<Vec<Input>> {
    let mut all = Vec::with_capacity(inputs.len());
    for input in inputs {
        all.push(match input {
            Input::File(file) => Input::File(file_as_now(cx, file).await?),
            Input::Listing(ListingInput { folder, depth, .. }) => {
                let paths = io::list(cx.task(), folder, *depth).await.ok()?;
                Some(Input::Listing(ListingInput::new(folder, *depth, &paths)))
                    .filter(|now| now == input)?
            }
            Input::TextureQuality(halvings) => {
                (cx.texture_quality().halvings() == *halvings).then(|| input.clone())?
            }
        });
    }
    cx.task().set_stage(Stage::Decoding);
    Some(all)
}

async fn file_as_now(cx: &LoadContext, then: &FileInput) -> Option<FileInput> {
    let stat = io::stat(cx.task(), &then.path).await;
    let now = FileInput::of_stat(&then.path, stat.as_ref().copied())?;
    let is_same = match (now.stated, then.content) {
        _ if now.exists != then.exists => false,
        (Some(_), _) | (_, None) if now.stated == then.stated => true,
        (_, None) => false,
        // Another asset may be holding an older read of it.
        (stated, Some(content)) => {
            let read = cx.load_from_root::<Companion>(&then.path).await.ok()?;
            read.ids() == Some([stated.unwrap_or(content), content])
        }
    };
    is_same.then_some(FileInput { content: then.content, ..now })
}

/// The bytes wait on the disk, since nothing else keeps them.
fn enqueue(cx: &LoadContext, store: &Store, label: Label, entry: Entry) {
    let (task, packer) = (cx.task(), Packer::of(&entry));
    let Some(spooled) = store.spool(task, label, packer.length(), &entry.value) else { return };
    let inputs = entry.inputs;
    let remake = Box::new(move |_: &_| {
        let entry = spooled.read().map(|value| (label, Packer::of(&Entry { inputs, value })));
        Box::pin(std::future::ready(entry)) as _
    });
    store.enqueue(&task.engine, QueuedEntry::new(label, packer, remake));
}
