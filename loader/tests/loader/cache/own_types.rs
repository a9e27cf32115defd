//! The game's own types in the cache.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::*;

/// The text of a file, with each word replaced by what it names: another such file, a picture's first byte,
/// or a glob's matches. One that fails to load gives `?`.
#[derive(Debug, PartialEq)]
struct Digest<const VERSION: u32 = 1>(String);

/// How often one was made.
type Made = Arc<AtomicUsize>;

impl<const VERSION: u32> Cacheable for Digest<VERSION> {
    const VERSION: u32 = VERSION;

    fn to_bytes(&self) -> Result<Vec<u8>, BoxError> {
        if self.0 == "unwritable" {
            Err("it can't be written".into())
        } else {
            Ok(self.0.clone().into())
        }
    }

    fn from_bytes(bytes: Bytes) -> Result<Self, BoxError> {
        assert_eq!(bytes.as_ptr() as usize % 16, 0);
        match &*bytes.text() {
            "unreadable" => Err("it can't be read".into()),
            "explosive" => panic!("it can't be read"),
            text => Ok(Self(text.into())),
        }
    }
}

impl<const VERSION: u32> Load for Digest<VERSION> {
    /// Whether it is in capitals.
    type Options = bool;

    async fn load(cx: &LoadContext, options: &bool) -> Result<Self, BoxError> {
        let make = async {
            cx.service::<Made>()?.fetch_add(1, SeqCst);
            let mut words = Vec::new();
            for word in cx.read().await?.text().split(' ') {
                let named = match word.rsplit('.').next() {
                    _ if word.contains('*') => {
                        cx.load::<FileList>(word).await.map(|it| it.paths().len().to_string())
                    }
                    Some("txt") => cx.load::<Self>(word).await.map(|it| it.0.clone()),
                    Some("png") => {
                        cx.load::<Image>(word).await.map(|it| it.pixels()[0].to_string())
                    }
                    Some("quality") => Ok(cx.texture_quality().halvings().to_string()),
                    _ => Ok(word.into()),
                };
                words.push(named.unwrap_or("?".into()));
            }
            Ok(Self(if *options { words.join(" ").to_uppercase() } else { words.join(" ") }))
        };
        cx.cached(options, make).await
    }
}

struct Run {
    loader: Loader,
    disk: Gated,
    made: Made,
}

impl Run {
    fn of(shelf: &Shelf) -> Self {
        Self::on(shelf, shelf.files.clone())
    }

    fn on(shelf: &Shelf, source: impl Into<AnySource>) -> Self {
        let (disk, made) = (Gated::new(source), Made::default());
        Self { loader: shelf.builder(disk.clone()).service(made.clone()).build(), disk, made }
    }

    /// The text of `a.txt`, and how many have been made.
    fn digest(&self) -> (String, usize) {
        let digest = self.loader.load::<Digest>("a.txt").wait().unwrap();
        self.loader.flush_cache().unwrap();
        (digest.0.clone(), self.made.load(SeqCst))
    }
}

#[track_caller]
fn assert_made_then_cached(shelf: &Shelf, text: &str, made: usize) {
    assert_eq!(Run::of(shelf).digest(), (text.into(), made));
    let again = Run::of(shelf);
    assert_eq!((again.digest(), again.disk.reads()), ((text.into(), 0), Vec::new()));
}

fn level() -> Shelf {
    Shelf::new()
        .with("a.txt", "a b.txt maps/* later.txt")
        .with("b.txt", "b c.png")
        .with("c.png", picture(7))
}

#[test]
fn a_change_to_anything_that_went_into_a_value_makes_it_again() {
    let shelf = level();
    assert_made_then_cached(&shelf, "a b 7 0 ?", 3);
    for (path, bytes, text, made) in [
        ("c.png", picture(8), "a b 8 0 ?", 3),
        ("maps/1", Vec::new(), "a b 8 1 ?", 2),
        ("later.txt", b"here".into(), "a b 8 1 here", 2),
        ("a.txt", b"A b.txt".into(), "A b 8", 1),
        // That picture is known only from the entry of `b.txt`, which was a hit.
        ("c.png", picture(9), "A b 9", 2),
        ("other.txt", Vec::new(), "A b 9", 0),
    ] {
        shelf.files.insert(path, bytes);
        assert_made_then_cached(&shelf, text, made);
    }
    shelf.files.remove("c.png");
    assert_made_then_cached(&shelf, "A b ?", 2);
}

#[test]
fn files_that_are_rewritten_unchanged_are_read_once_and_nothing_is_made() {
    let shelf = level();
    Run::of(&shelf).digest();
    shelf.files.insert("a.txt", "a b.txt maps/* later.txt");
    shelf.files.insert("c.png", picture(7));
    assert_made_then_cached(&shelf, "a b 7 0 ?", 0);
}

#[test]
fn a_source_without_versions_is_compared_by_content() {
    struct Plain(Memory);

    impl Source for Plain {
        async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> std::io::Result<Stat> {
            Ok(Stat::new(self.0.stat(path, cx).await?.size()))
        }

        async fn read(&self, path: &AssetPath, cx: &ReadContext) -> std::io::Result<Bytes> {
            self.0.read(path, cx).await
        }
    }
    let shelf = Shelf::new().with("a.txt", "a b.txt");
    for (inner, made) in [("one", 2), ("one", 0), ("two", 2), ("two", 0)] {
        shelf.files.insert("b.txt", inner);
        assert_eq!(
            Run::on(&shelf, Plain(shelf.files.clone())).digest(),
            (format!("a {inner}"), made)
        );
    }
}

#[test]
fn each_version_set_of_options_and_path_has_its_own_entry() {
    let shelf = Shelf::new().with("a.txt", "b.txt").with("b.txt", "one");
    let shelf = shelf.with("sub/a.txt", "b.txt").with("sub/b.txt", "two");
    for made in [7, 0] {
        let run = Run::of(&shelf);
        let load = |path, options| run.loader.load_with::<Digest>(path, options).wait().unwrap();
        let _shared = load("b.txt", false);
        let texts = [load("a.txt", false), load("a.txt", true), load("sub/a.txt", false)];
        assert_eq!(texts.each_ref().map(|it| &*it.0), ["one", "ONE", "two"]);
        let _later = run.loader.load::<Digest<2>>("a.txt").wait().unwrap();
        run.loader.flush_cache().unwrap();
        assert_eq!(run.made.load(SeqCst), made);
    }
}

#[test]
fn what_was_made_of_a_stale_or_failed_dependency_is_not_kept() {
    let shelf = Shelf::new().with("a.txt", "c.png").with("c.png", picture(7));
    let run = Run::of(&shelf);
    let _resident = run.loader.load::<Image>("c.png").wait().unwrap();
    shelf.files.insert("c.png", picture(8));
    assert_eq!(run.digest().0, "7");

    let run = Run::of(&shelf);
    run.disk.fail("c.png");
    assert_eq!(run.digest().0, "?");
    assert_made_then_cached(&shelf, "8", 1);
}

#[test]
fn a_hit_follows_reloads_and_switches() {
    let shelf =
        Shelf::new().with("a.txt", "b.txt .quality").with("b.txt", "one").with("de/b.txt", "eins");
    Run::of(&shelf).digest();
    let run = Run::of(&shelf);
    let mut digest = run.loader.load::<Digest>("a.txt").wait().unwrap();
    assert_eq!(run.made.load(SeqCst), 0);
    let mut assert_becomes = |text: &str| {
        run.loader.settle();
        assert!(digest.refresh());
        assert_eq!(digest.0, text);
        run.loader.flush_cache().unwrap();
    };
    shelf.files.insert("b.txt", "two");
    run.loader.reload(["b.txt"]);
    assert_becomes("two 0");
    let changes: [(fn(&mut AssetSettings), _); 2] = [
        (|it| it.overlays = vec![SourceOverlay::folder("de")], "eins 0"),
        (|it| it.texture_quality = TextureQuality::Half, "eins 1"),
    ];
    for (change, text) in changes {
        run.loader.switch(change).wait().unwrap();
        assert_becomes(text);
    }
    assert_eq!(Run::of(&shelf).digest().0, "two 0");
}

#[test]
fn a_value_that_cannot_be_written_or_read_back_is_made_each_time() {
    for text in ["unwritable", "unreadable", "explosive"] {
        let shelf = Shelf::new().with("a.txt", text);
        assert_eq!([(); 2].map(|()| Run::of(&shelf).digest()), [(); 2].map(|()| (text.into(), 1)));
    }
}

#[test]
fn without_a_cache_or_with_one_that_cannot_be_written_it_is_simply_made() {
    let shelf = level();
    let loader = Loader::builder(shelf.files.clone()).service(Made::default()).build();
    assert_eq!(loader.load::<Digest>("b.txt").wait().unwrap().0, "b 7");
    std::fs::write(shelf.own_folder(), "a file in the folder's place").unwrap();
    let run = Run::of(&shelf);
    assert_eq!(run.loader.load::<Digest>("b.txt").wait().unwrap().0, "b 7");
    assert!(run.loader.flush_cache().is_err());
}

#[test]
fn two_asset_types_that_keep_one_type_of_value_have_an_entry_each() {
    struct Fixed(Digest);

    impl Load for Fixed {
        type Options = ();

        async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
            cx.cached(&false, async { Ok(Digest("fixed".into())) }).await.map(Self)
        }
    }
    let shelf = Shelf::new().with("a.txt", "text");
    Run::of(&shelf).digest();
    assert_eq!(shelf.visit::<Fixed>("a.txt").asset.0.0, "fixed");
}
