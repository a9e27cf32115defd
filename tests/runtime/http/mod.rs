//! Packs and folders on a server: a faulty one of our own, and nginx.

mod ahead;
#[cfg(target_os = "linux")]
mod commands;
mod folders;
mod game;
mod host;
#[cfg(target_os = "linux")]
mod nginx;
#[cfg(target_os = "linux")]
mod on_nginx;
mod packs;
mod scheduling;
mod servers;
mod updates;

use std::io::{Cursor, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use greenroom::loader::{
    AnySource, Batch, Downloads, ErrorKind, Loader, Priority, Remote, RemoteBuilder,
};
use greenroom::testing::SteppedClock;
use tempfile::TempDir;
use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

use crate::support::*;
use host::{End, Framing, Host, Reply, Request};

type Files = Vec<(String, Vec<u8>)>;

/// Only keeps a failure from hanging the test.
const PATIENCE: Duration = Duration::from_secs(60);

fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// They are called `f000`, `f001` and so on.
fn files(count: usize, length: usize) -> Files {
    (0..count).map(|number| (format!("f{number:03}"), noise(number as u64, length))).collect()
}

fn zip_with(files: &[(String, Vec<u8>)], options: SimpleFileOptions) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn zip_of(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    zip_with(files, SimpleFileOptions::default().compression_method(CompressionMethod::STORE))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The bytes that a store has on the disk.
fn stored_bytes(downloads: &Path) -> usize {
    let all = walkdir::WalkDir::new(downloads).into_iter().flatten();
    let sizes = all.filter_map(|entry| entry.metadata().ok().filter(|it| it.is_file()));
    sizes.map(|file| file.len() as usize).sum()
}

/// For what other threads bring about, and don't announce.
#[track_caller]
fn until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::park_timeout(Duration::from_millis(1));
    }
}

/// A host with the same files as `game.zip` and under `files/`, and a folder for downloads.
struct Site {
    host: Host,
    downloads: TempDir,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Pack,
    Folder,
}
const KINDS: [Kind; 2] = [Kind::Pack, Kind::Folder];

/// One run of a game, on a clock that stands still unless the test moves it.
struct Player {
    remote: Remote,
    loader: Loader,
    clock: SteppedClock,
}

impl Site {
    fn new(files: &[(String, Vec<u8>)]) -> Self {
        let site = Self { host: Host::start(), downloads: TempDir::new().unwrap() };
        site.publish(files);
        site
    }

    fn publish(&self, files: &[(String, Vec<u8>)]) {
        self.host.put("game.zip", zip_of(files));
        files.iter().for_each(|(name, bytes)| self.host.put(&format!("files/{name}"), &bytes[..]));
    }

    fn remote(&self, kind: Kind) -> RemoteBuilder {
        let remote = match kind {
            Kind::Pack => Remote::pack(self.host.url("game.zip")),
            Kind::Folder => Remote::folder(self.host.url("files")),
        };
        remote.downloads(Downloads::in_folder(self.downloads.path()))
    }

    fn play(&self, kind: Kind) -> Player {
        Player::new(self.remote(kind))
    }

    fn stored_bytes(&self) -> usize {
        stored_bytes(self.downloads.path())
    }
}

impl Player {
    fn new(remote: RemoteBuilder) -> Self {
        Self::through(remote, AnySource::from)
    }

    fn through(remote: RemoteBuilder, wrap: impl FnOnce(Remote) -> AnySource) -> Self {
        let (remote, clock) = (remote.build().unwrap(), SteppedClock::new());
        let loader = Loader::builder(wrap(remote.clone())).clock(clock.clone()).build();
        Self { remote, loader, clock }
    }

    fn ask_for(
        &self,
        files: &[(String, Vec<u8>)],
        priority: Priority,
    ) -> (Batch, Vec<Handle<Bytes>>) {
        let batch = self.loader.batch(Priority::Parked);
        let handles = files.iter().map(|(name, _)| batch.load(name)).collect();
        batch.set_priority(priority);
        (batch, handles)
    }

    /// Lets the loader's time go by, in steps that are short beside every timeout.
    #[track_caller]
    fn pass_time_until(&self, mut condition: impl FnMut() -> bool) {
        until(|| {
            self.clock.advance(Duration::from_millis(5));
            condition()
        });
    }

    /// They have to arrive whole, with no time going by.
    #[track_caller]
    fn expect(&self, files: &[(String, Vec<u8>)]) {
        let (batch, handles) = self.ask_for(files, Priority::High);
        until(|| batch.progress().is_done());
        assert_arrived(&handles, files);
    }

    #[track_caller]
    fn expect_in_time(&self, files: &[(String, Vec<u8>)]) {
        let (batch, handles) = self.ask_for(files, Priority::High);
        self.pass_time_until(|| batch.progress().is_done());
        assert_arrived(&handles, files);
    }

    /// The error's kind and message, with no time going by.
    #[track_caller]
    fn failure(&self, path: &str) -> (ErrorKind, String) {
        let handle = self.loader.load::<Bytes>(path);
        until(|| !matches!(handle.get(), LoadState::Loading(_)));
        describe(&handle)
    }

    #[track_caller]
    fn failure_in_time(&self, path: &str) -> (ErrorKind, String) {
        let handle = self.loader.load::<Bytes>(path);
        self.pass_time_until(|| !matches!(handle.get(), LoadState::Loading(_)));
        describe(&handle)
    }
}

#[track_caller]
fn describe(handle: &Handle<Bytes>) -> (ErrorKind, String) {
    let error = handle.wait().unwrap_err();
    (error.kind(), error.to_string())
}

#[track_caller]
fn assert_arrived(handles: &[Handle<Bytes>], files: &[(String, Vec<u8>)]) {
    for (handle, (name, bytes)) in handles.iter().zip(files) {
        assert!(**handle.wait().unwrap() == bytes[..], "{name} differs");
    }
}

#[track_caller]
fn assert_says((kind, message): (ErrorKind, String), expected: ErrorKind, parts: &[&str]) {
    assert!(
        kind == expected && parts.iter().all(|part| message.contains(part)),
        "{kind:?}: {message}"
    );
}
