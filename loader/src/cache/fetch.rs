//! An asset's side of the cache: take the entry, or decode and queue one.

use std::hash::Hash;
use std::marker::PhantomData;
use std::time::Duration;

use super::queue::QueuedEntry;
use super::segment::Label;
use super::stored::unpack;
use super::{FileId, Found, Packer, Store, Stored, fingerprint, stored_fields};
use crate::engine::{Extras, Flag, ReloadInput};
use crate::{AssetPath, Batch, BoxError, Bytes, Cost, FileInfo, Load, LoadContext, Stage, io};

/// What is made of a file, as the cache keeps it.
pub(crate) trait Decode: Stored + Send + Sync + 'static {
    type Options: Copy + Default + Eq + Hash + Send + Sync + 'static;
    const NAME: &str;

    fn decode(
        cx: &LoadContext,
        file: Bytes,
        options: Self::Options,
    ) -> impl Future<Output = Result<Self, BoxError>> + Send;

    /// What tells one entry from another.
    fn entry_options(options: Self::Options) -> Self::Options {
        options
    }

    /// Whether the rest of the options make no difference to this value.
    fn is_entry_for(&self, _: Self::Options) -> bool {
        true
    }

    /// The other files that went into it, or `None` where one of them was missing.
    fn stamps(&self) -> Option<&[InputStamp]> {
        Some(&[])
    }
}

/// A second file that goes into an entry, such as a model's buffer.
pub(crate) struct Companion {
    pub bytes: Bytes,
    /// By what the source says and by content, where there is a cache.
    ids: Option<[FileId; 2]>,
}

/// What a [`Companion`] was when an entry was made.
pub(crate) struct InputStamp {
    /// Relative to the entry's own file.
    path: String,
    ids: Option<[FileId; 2]>,
}
stored_fields!(InputStamp { path, ids });

/// An entry that is decoded again, because its asset let go of the arrays before they were written.
struct Remade<D>(Label, Packer, PhantomData<D>);

/// For each byte of an entry, to map and check it.
const HIT_NANOS_PER_BYTE: f64 = 0.15;

/// What a file costs where the cache has it.
pub(crate) fn cost_of_hit(file: &FileInfo) -> Option<Cost> {
    Some(Cost::decode(Duration::from_nanos(hit_nanos(file.cached?))))
}

pub(crate) fn hit_nanos(entry_bytes: u64) -> u64 {
    (entry_bytes as f64 * HIT_NANOS_PER_BYTE) as u64
}

/// The asset's file, decoded.
pub(crate) async fn fetch<D: Decode>(cx: &LoadContext, options: D::Options) -> Result<D, BoxError> {
    let task = cx.task();
    // Only a constant condition keeps the rest of this future out of a web page.
    if cfg!(target_family = "wasm") || task.engine.cache().is_none() {
        return D::decode(cx, cx.read().await?, options).await;
    }
    let store = task.engine.cache().expect("it was there above");
    task.set(Flag::Cacheable);
    let weighed = task.file.get().and_then(|file| file.cached.as_deref());
    if let Some(id) = stated_id(cx)
        && let Some(value) = take(cx, store, id, options, weighed).await
    {
        return Ok(value);
    }
    // Hits are many and small, so their future leaves the rest out.
    Box::pin(read_and_queue(cx, store, options)).await
}

async fn read_and_queue<D: Decode>(
    cx: &LoadContext,
    store: &Store,
    options: D::Options,
) -> Result<D, BoxError> {
    let (file, label) = read::<D>(cx, options).await?;
    // The file may be known under another name or date, as after an update that rewrote it.
    let known = take(cx, store, label.content, options, None).await;
    // A texture's pixels will be gone by the time that they are written.
    let is_spooled = cx.expects_upload() && (known.is_none() || label.file != label.content);
    let spooled = is_spooled.then(|| store.spool(cx.task(), label, 0, &file)).flatten();
    let value = match known {
        Some(value) if label.file == label.content => return Ok(value),
        Some(value) => value,
        None => D::decode(cx, file, options).await?,
    };
    if value.stamps().is_some() && value.is_entry_for(options) && is_spooled == spooled.is_some() {
        // A slice would keep the whole of its file.
        let part = cx.task().embedded.as_ref().filter(|_| !is_spooled);
        let (part, path) = (part.map(|bytes| Bytes::from(bytes.to_vec())), cx.path().clone());
        let remake = Box::new(move |batch: &Batch| {
            let embedded = spooled.map_or(Some(part), |spooled| spooled.read().map(Some));
            let remade = embedded.map(|embedded| {
                let extras = Extras { embedded, is_internal: true, ..Extras::default() };
                batch.request::<Remade<D>>(Ok(path), options, extras)
            });
            Box::pin(async move {
                let remade = remade?.await.ok()?;
                Some((if is_spooled { label } else { remade.0 }, remade.1.clone()))
            }) as _
        });
        store.enqueue(&cx.task().engine, QueuedEntry::new(label, Packer::of(&value), remake));
    }
    Ok(value)
}

/// `weighed` is the entry that weighing found for `id`, which spares a second search.
async fn take<D: Decode>(
    cx: &LoadContext,
    store: &Store,
    id: FileId,
    options: D::Options,
    weighed: Option<&Found>,
) -> Option<D> {
    let recipe = recipe::<D>(cx, options);
    let (task, mut first) = (cx.task(), weighed.filter(|found| found.has_recipe(recipe)));
    // An older entry may be whole where the newest is not.
    while let Some(found) = first.take().copied().or_else(|| store.find(&task.engine, id, recipe)) {
        cx.reserve(found.size()).await;
        let value: Option<D> = cx.compute(|_| unpack(&store.check(task, &found)?)).await;
        if value.as_ref().is_some_and(|value| !value.is_entry_for(options)) {
            task.release_memory();
            return None;
        }
        let stamps = value.as_ref().and_then(D::stamps);
        if let Some(stamps) = stamps
            && (stamps.is_empty() || Box::pin(are_unchanged(cx, stamps)).await)
        {
            task.set(Flag::CacheHit);
            if let Some(log) = task.input_log().filter(|_| task.embedded.is_none()) {
                log.note_content(cx.path(), Ok(found.content_id()));
            }
            store.schedule_write(&task.engine);
            return value;
        }
        store.forget(&task.engine, &found);
        // Those who hold files wait for memory, so memory can't be held while waiting for a file.
        task.release_memory();
    }
    None
}

async fn are_unchanged(cx: &LoadContext, stamps: &[InputStamp]) -> bool {
    for InputStamp { path, ids } in stamps {
        let (Ok(whole), Some([stated, content])) = (cx.path().sibling(path), *ids) else {
            return false;
        };
        cx.task().add_reload_input(ReloadInput::File(whole.clone()));
        if id_now(cx, &whole).await != Some(stated) {
            let now = cx.load::<Companion>(path).await;
            if now.ok().and_then(|now| now.ids).is_none_or(|[_, now]| now != content) {
                return false;
            }
        }
    }
    cx.task().set_stage(Stage::Decoding);
    true
}

/// Tighter limits have to refuse what looser ones let in.
fn recipe<D: Decode>(cx: &LoadContext, options: D::Options) -> u64 {
    fingerprint((D::NAME, D::entry_options(options), cx.limits()))[0]
}

async fn read<D: Decode>(
    cx: &LoadContext,
    options: D::Options,
) -> Result<(Bytes, Label), BoxError> {
    let bytes = cx.read().await?;
    let [file, content] = identify(cx, &bytes).await;
    Ok((bytes, Label { file, content, recipe: recipe::<D>(cx, options) }))
}

/// What the source said before the read counts only if it still says so.
async fn identify(cx: &LoadContext, bytes: &[u8]) -> [FileId; 2] {
    match (stated_id(cx), &cx.task().embedded) {
        (Some(content), Some(_)) => [content; 2],
        (Some(stated), None) if id_now(cx, cx.path()).await == Some(stated) => {
            [stated, FileId::of_content(bytes)]
        }
        _ => [FileId::of_content(bytes); 2],
    }
}

fn stated_id(cx: &LoadContext) -> Option<FileId> {
    cx.task().file.get()?.id
}

async fn id_now(cx: &LoadContext, path: &AssetPath) -> Option<FileId> {
    FileId::of(path, io::stat(cx.task(), path).await.ok()?)
}

impl Companion {
    pub(super) fn ids(&self) -> Option<[FileId; 2]> {
        self.ids
    }

    pub fn stamp(&self, path: &str) -> InputStamp {
        InputStamp { path: path.into(), ids: self.ids }
    }
}

impl Load for Companion {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let bytes = cx.read().await?;
        let ids = match cx.task().engine.cache() {
            Some(_) => Some(identify(cx, &bytes).await),
            None => None,
        };
        Ok(Self { bytes, ids })
    }

    fn cost(_: &FileInfo, _: &()) -> Cost {
        Cost::default().with_dependencies(0)
    }

    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }
}

impl<D: Decode> Load for Remade<D> {
    type Options = D::Options;

    async fn load(cx: &LoadContext, options: &D::Options) -> Result<Self, BoxError> {
        let (file, label) = read::<D>(cx, *options).await?;
        let value = D::decode(cx, file, *options).await?;
        value.stamps().ok_or("a file that it needs has gone")?;
        Ok(Self(label, Packer::of(&value), PhantomData))
    }

    /// No bar follows it, so its dependencies are not worth remembering.
    fn cost(file: &FileInfo, _: &D::Options) -> Cost {
        Cost::decode(Duration::from_nanos(file.size.saturating_mul(10))).with_dependencies(0)
    }
}
