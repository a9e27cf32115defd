//! Threads and descriptors belong to the whole process, so each of these runs in one of its own.

use std::process::Command;
use std::{env, fs, io};

use greenroom::loader::{AssetPath, Loader, ReadContext, Source, Stat};

use crate::support::*;
use crate::sweeps::{files, level};

/// Runs the calling test again in a child process, which alone runs `test`.
fn alone(test: impl FnOnce()) {
    if env::var_os("IS_ALONE").is_some() {
        return test();
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let child = Command::new(env::current_exe().unwrap())
        .args([&name, "--exact"])
        .env("IS_ALONE", "1")
        // While Mesa fills its cache, it starts threads and opens files, which would be counted.
        .env("MESA_SHADER_CACHE_DISABLE", "true")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&child.stdout);
    assert!(child.status.success() && said.contains("1 passed"), "{said}");
}

fn descriptors() -> usize {
    fs::read_dir("/proc/self/fd").unwrap().count()
}

/// A thread that has been joined can stay listed for a moment.
#[track_caller]
fn assert_threads_return_to(baseline: usize) {
    assert!(
        (0..100_000).any(|_| (std::thread::yield_now(), threads()).1 == baseline),
        "{} threads, not {baseline}",
        threads()
    );
}

fn threads() -> usize {
    fs::read_dir("/proc/self/task").unwrap().count()
}

#[test]
fn a_thousand_level_changes_leave_nothing_behind() {
    alone(|| {
        let gpu = Gpu::headless().unwrap_or_else(|error| panic!("{error}"));
        // Staging buffers are a pool, which comes and goes with the load.
        let allocations = || {
            let report =
                gpu.device().generate_allocator_report().expect("it needs a Vulkan adapter");
            report.allocations.iter().filter(|allocation| allocation.name != "staging").count()
        };
        let game = || {
            Game::new(files())
                .scene("level", level)
                .scene("menu", |need| need.build(|_| Ok(painter(|_| {}))))
        };
        drop(Harness::on(game(), gpu.clone(), 16, 16).unwrap());
        let before = (threads(), descriptors());

        let mut game =
            Harness::on(game().loading_screen(Screen::None), gpu.clone(), 16, 16).unwrap();
        let mut go_round = |times| {
            for name in ["level", "menu"].repeat(times) {
                game.load(name);
            }
            game.run(0.1);
            (game.loader().stats(), allocations(), descriptors())
        };
        let baseline = go_round(1);
        assert_eq!(go_round(500), baseline);
        drop(game);
        assert_threads_return_to(before.0);
        assert_eq!(descriptors(), before.1);
    });
}

#[test]
fn a_loader_inside_another_tokio_runtime_leaves_no_thread_or_descriptor() {
    alone(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let before = (threads(), descriptors());
        for _ in 0..20 {
            runtime
                .block_on(async { Loader::new(files()).load::<Image>("wall.png").await.unwrap() });
        }
        assert_threads_return_to(before.0);
        assert_eq!(descriptors(), before.1);
    });
}

#[test]
fn a_read_that_never_returns_does_not_keep_the_process_alive() {
    struct Hung(std::sync::mpsc::Sender<()>);
    impl Source for Hung {
        async fn stat(&self, _: &AssetPath, _: &ReadContext) -> io::Result<Stat> {
            Ok(Stat::new(0))
        }

        async fn read(&self, _: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
            self.0.send(()).unwrap();
            loop {
                cx.blocking(std::thread::park);
            }
        }
    }
    alone(|| {
        let (sender, has_begun) = std::sync::mpsc::channel();
        let loader = Loader::new(Hung(sender));
        let handle = loader.load::<Bytes>("a");
        has_begun.recv().unwrap();
        drop(loader);
        assert_eq!(handle.wait().unwrap_err().kind(), loader::ErrorKind::Closed);
    });
}

#[test]
fn twenty_thousand_files_load_with_sixty_four_descriptors() {
    let (folder, picture) = (tempfile::tempdir().unwrap(), png(2, 2, |_, _| [9; 4]));
    (0..20_000)
        .for_each(|index| fs::write(folder.path().join(format!("{index}.png")), &picture).unwrap());
    let script = r#"ulimit -n 64 && exec "$0" bench . --runs 1 --threads 64 --json"#;
    let mut bench = Command::new("sh");
    let output = bench
        .args(["-c", script, env!("CARGO_BIN_EXE_greenroom")])
        .current_dir(&folder)
        .output()
        .unwrap();
    let result: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((result["files"].as_u64(), result["failed"].as_u64()), (Some(20_000), Some(0)));
}
