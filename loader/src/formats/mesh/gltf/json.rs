//! Parses a file's JSON.

use gltf::json::Root;
use serde_json::{Value, json};

use crate::formats::TRUNCATED;
use crate::{BoxError, Bytes};

pub(super) fn parse(json: &Bytes) -> Result<Root, BoxError> {
    let text = json.text();
    // Some exporters pad a GLB's chunk with zeros instead of spaces.
    let text = text.trim_end_matches('\0');
    // A second parser would add 50 kB to a web page.
    let root = if cfg!(target_family = "wasm") { None } else { Root::from_str(text).ok() };
    let root = root.map_or_else(|| parse_leniently(text), Ok)?;
    check_version(&root.asset.version).map(|()| root)
}

pub(super) fn other_version(version: &str) -> BoxError {
    format!("it is glTF {version}, which is not supported; export it again as glTF 2").into()
}

fn check_version(version: &str) -> Result<(), BoxError> {
    if version.split('.').next() == Some("2") { Ok(()) } else { Err(other_version(version)) }
}

/// The `gltf` crate asks for more than the format does, and more than a loader needs. This is
/// slower, so it is only for files that the crate refuses.
fn parse_leniently(text: &str) -> Result<Root, BoxError> {
    let mut root: Value = serde_json::from_str(text).map_err(|error| {
        if error.is_eof() { TRUNCATED.into() } else { format!("damaged glTF: {error}") }
    })?;
    match root["asset"]["version"].as_str() {
        Some(version) => check_version(version)?,
        // Only the first version had objects in the place of lists.
        None if root["meshes"].is_object() => return Err(other_version("1")),
        None => {}
    }
    normalize(&mut root);
    root.as_object_mut().map(|root| root.remove("cameras"));
    let optional_lists = [
        ("scenes", "nodes"),
        ("meshes", "primitives"),
        ("animations", "channels"),
        ("animations", "samplers"),
    ];
    for (owners, list) in optional_lists {
        for owner in items(&mut root, owners).filter_map(Value::as_object_mut) {
            owner.entry(list).or_insert(json!([]));
        }
    }
    // A channel without a node animates something else, such as a material.
    for animation in items(&mut root, "animations") {
        if let Some(Value::Array(channels)) = animation.get_mut("channels") {
            channels.retain(|channel| !channel["target"]["node"].is_null());
        }
    }
    serde_path_to_error::deserialize(root).map_err(|error| match error.path().iter().len() {
        0 => format!("damaged glTF: {}", error.inner()).into(),
        _ => format!("damaged glTF: {error}").into(),
    })
}

fn items<'a>(root: &'a mut Value, list: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    root.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten()
}

/// A null stands for a property that is left out, and `4.0` for `4`.
fn normalize(value: &mut Value) {
    match value {
        Value::Object(properties) => {
            properties.retain(|_, value| !value.is_null());
            properties.values_mut().for_each(normalize);
        }
        Value::Array(items) => items.iter_mut().for_each(normalize),
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|float| *float == *float as u32 as f64);
            whole.into_iter().for_each(|whole| *number = (whole as u32).into());
        }
        _ => {}
    }
}
