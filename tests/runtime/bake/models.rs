use base64::prelude::*;
use greenroom::loader::Mesh;
use serde_json::{Value, json};

use super::*;

fn uri(bytes: &[u8]) -> Value {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes)).into()
}

/// A square whose buffer has a picture, then its vertices, and then another picture.
fn model() -> (Value, Vec<u8>) {
    let material = json!({ "emissiveTexture": { "index": 1 } });
    let (text, vertices) = square(material, Some(""));
    let (mut json, mut buffer, mut views) =
        (text.parse::<Value>().unwrap(), Vec::new(), Vec::new());
    for part in [painting(96, 96, 1), vertices, painting(80, 96, 50)] {
        views.push(json!({ "buffer": 0, "byteOffset": buffer.len(), "byteLength": part.len() }));
        buffer.extend(part);
        buffer.resize(buffer.len().next_multiple_of(4), 0);
    }
    views.swap(0, 1);
    json["bufferViews"] = views.into();
    json["buffers"] = json!([{ "byteLength": buffer.len() }]);
    json["images"] =
        json!([1, 2].map(|view| json!({ "bufferView": view, "mimeType": "image/png" })));
    json["textures"] = json!([{ "source": 0 }, { "source": 1 }]);
    (json, buffer)
}

fn glb(json: &Value, buffer: &[u8]) -> Vec<u8> {
    let mut text = json.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let head =
        [*b"glTF", word(2), word(28 + text.len() + buffer.len()), word(text.len()), *b"JSON"];
    [head.as_flattened(), &text, &word(buffer.len()), b"BIN\0", buffer].concat()
}

#[track_caller]
fn assert_same_model(project: &Project, path: &str) {
    let [original, baked] = project.both::<Mesh>(path, ());
    assert_eq!(original.primitives(), baked.primitives());
    let [before, after] = [&original, &baked].map(|mesh| &mesh.materials()[0].textures);
    assert_eq!((before.len(), after.len()), (2, 2));
    for (before, after) in before.iter().zip(after) {
        assert!(largest_difference(&before.image, &after.image) <= 6, "{}", after.image.path());
    }
}

#[test]
fn pictures_are_baked_wherever_a_model_holds_them() {
    let (json, buffer) = model();
    let (mut in_buffer, mut in_uris) = (json.clone(), json.clone());
    in_buffer["buffers"][0]["uri"] = uri(&buffer);
    in_uris["buffers"][0]["uri"] = "a.bin".into();
    in_uris["images"] = json!([{ "uri": uri(&painting(96, 96, 2)) }, { "uri": "skin.png" }]);
    let project = Project::new()
        .with("a#image1.glb", glb(&json, &buffer))
        .with("b.gltf", format!("\u{feff}{in_buffer:#}"))
        .with("c.gltf", in_uris.to_string())
        .with("a.bin", &buffer)
        .with("skin.png", painting(96, 96, 3));
    let baked = [
        "a#image1.glb#image0",
        "a#image1.glb#image1",
        "b.gltf#image0",
        "b.gltf#image1",
        "c.gltf#image0",
        "skin.png",
    ];
    assert_eq!(outcomes(&project.bake()), baked.map(|path| (path, None)));
    for path in ["a#image1.glb", "b.gltf", "c.gltf"] {
        assert!(!project.is_unchanged(path));
        assert_same_model(&project, path);
    }
}

#[test]
fn a_models_pictures_are_kept_where_their_use_or_their_place_says_so() {
    let (json, buffer) = model();
    let changed = |change: fn(&mut Value)| {
        let mut json = json.clone();
        change(&mut json);
        json
    };
    let pixelated = changed(|json| {
        (json["samplers"], json["textures"][0]["sampler"]) =
            (json!([{ "magFilter": 9728 }]), 0.into());
    });
    let project = Project::new()
        .with("cut.glb", &glb(&json, &buffer)[..900])
        .with("exact.glb", glb(&json, &buffer))
        .with("in memory.glb", glb(&json, &buffer))
        .with("in raw bytes.glb", glb(&json, &buffer))
        .with(
            "level.toml",
            "assets = [{ path = 'in m*', type = 'mesh' }, { path = 'in r*', type = 'bytes' }]",
        )
        .with(
            "odd.glb",
            glb(
                &changed(|json| {
                    json["nodes"][0]["extras"] = (0..200).fold(json!(0), |inner, _| json!([inner]))
                }),
                &buffer,
            ),
        )
        .with(
            "outside.gltf",
            changed(|json| json["buffers"][0]["uri"] = "a.bin".into()).to_string(),
        )
        .with("a.bin", &buffer)
        .with("pixelated.glb", glb(&pixelated, &buffer))
        .with(
            "shared.glb",
            glb(&changed(|json| json["images"][1]["bufferView"] = 1.into()), &buffer),
        );
    let summary = project.bake_with(|writer| writer.exact("exact.glb"));
    use KeepReason::*;
    let kept = [
        [Some(Exact); 2],
        [Some(Data); 2],
        [Some(Data); 2],
        [Some(Unreadable); 2],
        [Some(PixelArt), None],
        [Some(Unreadable); 2],
    ];
    assert_eq!(Vec::from_iter(outcomes(&summary).iter().map(|it| it.1)), kept.as_flattened());
    for path in [
        "cut.glb",
        "odd.glb",
        "in raw bytes.glb",
        "exact.glb",
        "in memory.glb",
        "outside.gltf",
        "a.bin",
        "shared.glb",
    ] {
        assert!(project.is_unchanged(path), "{path}");
    }
    assert_same_model(&project, "pixelated.glb");
    assert!(take_warnings().starts_with("cut.glb: "));
}
