//! What glTF and MTL files say of a surface, and where its pictures are found.

use greenroom_loader::*;
use serde_json::{Value, json};

use crate::samples::*;
use crate::support::*;

/// The model `m/a.obj` with one material, among `pictures`.
fn with_mtl(lines: &str, pictures: &[(&str, [u8; 4])]) -> Asset<Mesh> {
    let library = format!("newmtl tile\n{lines}");
    let rig = Rig::new(0, &[("m/a.obj", OBJ), ("m/a.mtl", &library)]);
    pictures.iter().for_each(|(path, color)| rig.files.insert(path, png(2, 2, *color)));
    rig.loader.load("m/a.obj").wait().unwrap()
}

fn with_gltf(material: Value) -> Asset<Mesh> {
    let mut model = textured(json!({"uri": "a.png"}));
    model["materials"][0] = material;
    load_bytes("a.glb", &glb(&model)).unwrap()
}

#[test]
fn specular_glossiness_counts_unless_there_is_a_picture_in_its_place() {
    let older = json!({"diffuseFactor": [1, 0, 0, 0.5], "glossinessFactor": 0.25});
    let mut material = json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": older}});
    let look = |mesh: Asset<Mesh>| {
        let material = &mesh.materials()[0];
        (material.base_color, material.metallic, material.roughness)
    };
    assert_eq!(look(with_gltf(material.clone())), ([1.0, 0.0, 0.0, 0.5], 0.0, 0.75));
    material["pbrMetallicRoughness"] = json!({"baseColorTexture": {"index": 0}});
    assert_eq!(look(with_gltf(material)), ([1.0; 4], 1.0, 1.0));
}

#[test]
fn emission_includes_its_strength() {
    let strength = json!({"KHR_materials_emissive_strength": {"emissiveStrength": 4}});
    let mesh = with_gltf(json!({"emissiveFactor": [1, 0.5, 0], "extensions": strength}));
    assert_eq!(mesh.materials()[0].emissive, [4.0, 2.0, 0.0]);
}

#[test]
fn an_mtl_gives_opacity_roughness_and_metalness() {
    for (lines, opacity) in
        [("Tr 0.25", 0.75), ("Tr 1", 1.0), ("d 1\nTr 0.5", 1.0), ("Tr 0.5\nd 1", 1.0)]
    {
        let mesh = with_mtl(&format!("Pr 0.25\nNs 0\nPm 1\n{lines}"), &[]);
        let material = &mesh.materials()[0];
        assert_eq!(
            (material.base_color[3], material.roughness, material.metallic),
            (opacity, 0.25, 1.0)
        );
        assert_eq!(material.double_sided, opacity < 1.0);
    }
}

#[test]
fn map_d_has_its_opacity_in_alpha() {
    let pictures = [("m/grey.png", [60, 60, 60, 255]), ("m/clear.png", [0, 0, 0, 90])];
    let cases =
        [("map_d grey.png", 60), ("map_d clear.png", 90), ("map_d grey.png\nmap_Kd grey.png", 255)];
    for (lines, alpha) in cases {
        let mesh = with_mtl(lines, &pictures);
        let map = mesh.materials()[0].texture(TextureRole::Other).unwrap();
        assert_eq!((map.slot.as_str(), map.image.mip_levels()), ("map_d", 2));
        assert!(map.image.levels().all(|level| level.pixels[3] == alpha), "{lines}");
    }
}

#[test]
fn options_may_come_before_or_after_any_name() {
    for name in ["a.png", "old - wall 2.png", "my -s 2.png", "-a.png", "bare"] {
        let path = format!("m/{name}");
        let lines = [
            format!("bump -bm 0.5 -s 2 3 {name}"),
            format!("bump {name} -s 2 3 1 -clamp off -bm 0.5"),
            format!("bump -o 0 -bm 0.5 \"{name}\"  -s 2 3"),
        ];
        for line in lines {
            let mesh = with_mtl(&line, &[(&path, [9; 4])]);
            let map = &mesh.materials()[0].textures[0];
            assert_eq!((map.image.path().as_str(), map.image.is_placeholder()), (&*path, false));
            assert_eq!(
                (map.strength, map.uv_transform[0][0], map.uv_transform[1][1]),
                (0.5, 2.0, 3.0),
                "{line}"
            );
        }
    }
}

#[test]
fn a_path_on_the_artists_machine_means_the_file_of_that_name_beside_the_model() {
    let outside = folder_of(&[("game/m/a.mtl", "")]);
    let root = outside.path().join("game");
    let real = outside.path().join("a.png");
    std::fs::write(&real, png(1, 1, [1; 4])).unwrap();
    let paths = [
        r"C:\\art\\a.png",
        r"\\host\art\a.png",
        "file:///art/a.png",
        "../../a.png",
        real.to_str().unwrap(),
    ];
    for is_beside in [false, true] {
        if is_beside {
            std::fs::write(root.join("m/a.png"), png(1, 1, [2; 4])).unwrap();
        }
        for path in paths {
            std::fs::write(root.join("m/a.obj"), OBJ.replace("a.mtl", &path.replace("png", "mtl")))
                .unwrap();
            std::fs::write(root.join("m/a.mtl"), format!("newmtl tile\nmap_Kd {path}")).unwrap();
            std::fs::write(root.join("m/a.glb"), glb(&textured(json!({"uri": path})))).unwrap();
            for model in ["m/a.obj", "m/a.glb"] {
                let loader = Loader::new(&root);
                let batch = loader.batch(Priority::Normal);
                let mesh = batch.load::<Mesh>(model).wait().unwrap();
                let image = &mesh.materials()[0].textures[0].image;
                let failures = Vec::from_iter(batch.failures().iter().map(Error::kind));
                if is_beside {
                    assert_eq!((image.pixels(), failures), (&[2; 4][..], vec![]), "{path}");
                } else {
                    assert_eq!(
                        (image.is_placeholder(), failures),
                        (true, vec![ErrorKind::BadPath]),
                        "{path}"
                    );
                }
            }
        }
    }
}
