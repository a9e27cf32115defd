//! A game that does as the browser's tests and benchmark say, and logs what happens as JSON.
//!
//! Its assets come from `?source=URL`, or else from `files`. It takes its commands from the
//! array `window.commands`. With `?offscreen` it plays the demo on WebGPU instead.

#[path = "../../src/bin/greenroom/demo/mod.rs"]
mod demo;
mod digest;
mod level;
#[path = "../../src/bin/greenroom/load_json.rs"]
mod load_json;
mod offscreen;

use greenroom::{App, Bytes, Error, Game, Runtime};
use js_sys::{Array, JSON, Reflect};
use serde_json::{Value, json};
use wasm_bindgen_futures::spawn_local;
use web_sys::UrlSearchParams;

use level::{LEVEL, Level};

fn main() -> Result<(), Error> {
    if parameter("offscreen").is_some() {
        spawn_local(offscreen::play_demo());
        return Ok(());
    }
    let source = parameter("source").unwrap_or("files".into());
    let timeout = parameter("timeout").and_then(|seconds| seconds.parse().ok());
    let game = Game::new(source)
        .service(level::Caption::default())
        .scene_with(LEVEL, |need, paths: &Vec<String>| Level::recipe(need, paths))
        .load_settings(|settings| settings.timeout = timeout.unwrap_or(settings.timeout))
        .on_load_end(|report| log(load_json::load_json(report)));
    let (commands, mut parsed, mut preload) = (Array::new(), None::<(String, _)>, None);
    Reflect::set(&js_sys::global(), &"commands".into(), &commands)
        .expect("the window is an object");
    let app = App::new(game).each_frame(move |runtime| {
        let status =
            |paths: &Vec<String>| runtime.scenes().preload_status(LEVEL.with(paths.clone()));
        if preload.take_if(|paths| status(paths).is_done).is_some() {
            log(json!({ "preload": "done" }));
        }
        // Parsing has a frame of its own, so that it doesn't count as loading.
        if let Some((verb, paths)) = parsed.take() {
            obey(runtime, &verb, paths, &mut preload);
        } else if commands.length() > 0 {
            let text = String::from(JSON::stringify(&commands.shift()).expect("it is plain data"));
            parsed = Some(serde_json::from_str(&text).expect("[verb, paths]"));
        }
    });
    app.run(LEVEL.with(Vec::new()))
}

fn obey(runtime: &Runtime, verb: &str, paths: Vec<String>, preload: &mut Option<Vec<String>>) {
    let loader = runtime.loader().clone();
    match verb {
        "load" => _ = runtime.scenes().load(LEVEL.with(paths)),
        "preload" => _ = runtime.scenes().preload_kept(LEVEL.with(preload.insert(paths).clone())),
        "digest" => spawn_local(async move {
            let all = paths.iter().map(|path| digest::digest(&loader, path));
            log(json!({ "digests": futures::future::join_all(all).await }));
        }),
        "download" => spawn_local(async move {
            let mut download = loader.download();
            paths.iter().for_each(|path| download.add::<Bytes>(path));
            download.pin("ahead");
            download.batch().finished().await;
            log(json!({ "downloaded": download.batch().progress().finished }));
        }),
        "write" => *runtime.service_mut() = level::Caption(paths.concat()),
        "stats" => {
            let memory = js_sys::WebAssembly::Memory::from(wasm_bindgen::memory());
            let heap = js_sys::ArrayBuffer::from(memory.buffer()).byte_length();
            let backend = format!("{:?}", runtime.gpu().device().adapter_info().backend);
            log(
                json!({ "heap": heap, "resident": loader.stats().bytes_resident, "backend": backend }),
            );
        }
        _ => panic!("no such verb: {verb}"),
    }
}

fn parameter(name: &str) -> Option<String> {
    UrlSearchParams::new_with_str(&web_sys::window()?.location().search().ok()?).ok()?.get(name)
}

fn log(report: Value) {
    web_sys::console::log_1(&report.to_string().into());
}
