//! Holds the rows of `docs/architecture.md`.

use std::path::Path;

const ROWS: [&[&str]; 9] = [
    &["color", "rect", "services"],
    &["gpu", "input", "audio", "time", "window"],
    &["draw"],
    &["stack", "loading", "residency"],
    &["scene"],
    &["screens"],
    &["runtime"],
    &["tools"],
    &["app", "gamepads", "lua", "testing", "bin"],
];

fn row_of(module: &str) -> Option<usize> {
    ROWS.iter().position(|row| row.contains(&module))
}

/// Each source file's top module and its code, without comments.
fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let rust = files
        .filter(|file| file.extension().is_some_and(|e| e == "rs") && *file != root.join("lib.rs"));
    rust.map(|file| {
        let top = Path::new(file.strip_prefix(&root).unwrap().iter().next().unwrap())
            .file_stem()
            .unwrap();
        let text = std::fs::read_to_string(&file).unwrap();
        (
            top.to_string_lossy().into(),
            text.lines().filter(|line| !line.trim().starts_with("//")).collect(),
        )
    })
    .collect()
}

#[test]
fn a_module_imports_only_from_earlier_rows() {
    let mut imports = 0;
    for (module, code) in sources().into_iter().filter(|(module, _)| module != "bin") {
        let row = row_of(&module).unwrap_or_else(|| panic!("`{module}` has no row"));
        assert!(!code.contains("super::super::"), "`{module}` climbs out of itself");
        for rest in code.split("crate::").skip(1) {
            let used: String =
                rest.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
            let is_allowed = match (row, row_of(&used)) {
                _ if used == module => true,
                // The last row sees only what the crate's root exports.
                (8, row) => row.is_none() || used == "tools",
                (3, _) => false,
                (_, used) => used.is_some_and(|used| used < row),
            };
            assert!(is_allowed, "`{module}` imports `{used}`");
            imports += 1;
        }
    }
    assert!(imports > 50);
}

#[test]
fn the_state_machines_know_no_clock_device_or_loader() {
    for (module, code) in sources().into_iter().filter(|(module, _)| row_of(module) == Some(3)) {
        for word in ["Instant", "SystemTime", "wgpu", "greenroom_loader", "std::fs", "std::thread"]
        {
            assert!(!code.contains(word), "`{module}` uses {word}");
        }
    }
}
