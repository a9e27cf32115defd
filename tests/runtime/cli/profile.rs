//! `bench --trace` and `bench --report`.

use std::fs;

use serde_json::Value;

use super::{level, run};

#[test]
fn the_trace_has_every_step_of_every_asset_on_a_named_thread() {
    let folder = level();
    let (status, _, errors) = run(&folder, "bench . --gpu --runs 2 --trace trace.json");
    assert_eq!(status, 0, "{errors}");
    let trace: Value =
        serde_json::from_slice(&fs::read(folder.path().join("trace.json")).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let threads_of = |name: &str| {
        let slices = events.iter().filter(|event| event["name"] == name && event["ph"] == "X");
        let thread = |slice: &Value| {
            let named =
                events.iter().find(|e| e["name"] == "thread_name" && e["tid"] == slice["tid"]);
            named.unwrap()["args"]["name"].as_str().unwrap()
        };
        slices.map(thread).collect::<Vec<_>>()
    };
    assert_eq!(threads_of("read hum.wav").len(), 1);
    for name in ["weigh mono.ttf", "read models/square.bin", "decode textures/skin.png"] {
        assert!(threads_of(name)[0].starts_with("worker"), "{name}");
    }
    assert_eq!(threads_of("upload models/square.gltf")[0], "main");
    let count = |phase: &str| events.iter().filter(|event| event["ph"] == phase).count();
    assert!(count("C") > 0 && count("b") > 0 && count("b") == count("e"));
}

#[test]
fn the_report_follows_the_critical_path_down_a_model() {
    let folder = level();
    assert_eq!(run(&folder, "bench models/square.gltf --report report.html").0, 0);
    let page = fs::read_to_string(folder.path().join("report.html")).unwrap();
    let critical = page.split("<h2>").find(|section| section.starts_with("Critical path")).unwrap();
    let rows: Vec<_> = critical.split("<tr><td>").skip(1).collect();
    assert!(
        rows.len() == 2 && rows[0].contains("square.gltf") && rows[1].contains("skin.png"),
        "{rows:?}"
    );
    assert_eq!(run(&folder, "bench . --report gone/report.html").0, 2);
}

#[cfg(unix)]
#[test]
fn names_stay_text_and_the_report_fetches_nothing() {
    let folder = level();
    fs::create_dir(folder.path().join("<em>")).unwrap();
    fs::rename(folder.path().join("hum.wav"), folder.path().join("<em>/<script>\"&amp;.wav"))
        .unwrap();
    fs::write(folder.path().join("<em>/<img>.png"), "").unwrap();
    assert_eq!(run(&folder, "bench <em> --report report.html").0, 1);
    let page = fs::read_to_string(folder.path().join("report.html")).unwrap();
    assert!(
        page.contains("&lt;script&gt;\"&amp;amp;.wav")
            && page.contains("&lt;img&gt;.png: the file is empty")
    );
    for markup in ["<script", "<img", "<em>", "://"] {
        assert!(!page.contains(markup), "{markup}");
    }
}
