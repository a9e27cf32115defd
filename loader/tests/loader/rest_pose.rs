//! Skins, default morph weights and instances, applied.

use glam::{Mat4, Quat, Vec3, vec3};
use greenroom_loader::*;
use serde_json::json;

use crate::samples::*;
use crate::support::*;

const QUARTER_TURN: f32 = std::f32::consts::FRAC_PI_2;

/// As an engine's own model type has it.
struct AtRest(Mesh);

impl Load for AtRest {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        Ok(Self(Mesh::load(cx, &()).await?.into_rest_pose()))
    }
}

/// Checks the file's bounds, and that a renderer which knows no rig draws the rest pose within them.
#[track_caller]
fn assert_bounds(model: &Builder, expected: [[f32; 3]; 2]) -> Asset<AtRest> {
    let at_rest = load_bytes::<AtRest>("a.glb", &model.glb()).unwrap();
    let mut drawn = [Vec3::MAX, Vec3::MIN];
    for node in at_rest.0.nodes() {
        for primitive in &at_rest.0.primitives()[node.primitives.clone()] {
            assert!(primitive.joints().is_empty() && primitive.morph_targets().is_empty());
            for point in primitive.positions() {
                let point = Mat4::from_cols_array_2d(&node.world).transform_point3((*point).into());
                drawn = [drawn[0].min(point), drawn[1].max(point)];
            }
        }
    }
    let raw = load_bytes::<Mesh>("a.glb", &model.glb()).unwrap();
    assert_eq!(raw.primitives()[0].positions()[3], [1.0, 1.0, 0.0]);
    for bounds in [drawn.map(Into::into), raw.bounds().unwrap(), at_rest.0.bounds().unwrap()] {
        let mut pairs = bounds.as_flattened().iter().zip(expected.as_flattened());
        assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-4), "{bounds:?} is not {expected:?}");
    }
    at_rest
}

/// Node 0 has the mesh, whose every vertex follows node 1.
fn skinned(inverse_bind: Mat4) -> Builder {
    let mut model = Builder::square();
    model.attribute("JOINTS_0", &[[0.0; 4]; 4]);
    model.attribute("WEIGHTS_0", &[[1.0, 0.0, 0.0, 0.0]; 4]);
    let matrices = model.floats(&[inverse_bind.to_cols_array()]);
    model.json["skins"] = json!([{"joints": [1], "inverseBindMatrices": matrices}]);
    model.json["nodes"] = json!([{"mesh": 0, "skin": 0}, {}]);
    model
}

#[test]
fn a_rig_that_is_scaled_and_turned_stands_upright_at_full_size() {
    let turn = Quat::from_rotation_x(QUARTER_TURN);
    let armature = Mat4::from_scale_rotation_translation(Vec3::splat(0.01), turn, Vec3::ZERO);
    let mut model = skinned(armature.inverse());
    let armature = json!({"children": [0, 1], "matrix": armature.to_cols_array()});
    model.json["nodes"].as_array_mut().unwrap().push(armature);
    model.json["scenes"] = json!([{"nodes": [2]}]);
    assert_bounds(&model, [[0.0; 3], [1.0, 1.0, 0.0]]);
}

#[test]
fn only_the_joints_place_a_skinned_mesh_and_its_normals_turn_with_them() {
    for scale in [1, 50, 0] {
        let mut model = skinned(Mat4::IDENTITY);
        model.attribute("NORMAL", &[[0.0, 0.0, 1.0]; 4]);
        model.json["nodes"] = json!([
            {"mesh": 0, "skin": 0, "scale": [scale, scale, scale], "translation": [9, 9, 9]},
            {"rotation": Quat::from_rotation_y(QUARTER_TURN).to_array(), "translation": [0, 2, 0]}
        ]);
        let mesh = &assert_bounds(&model, [[0.0, 2.0, -1.0], [0.0, 3.0, 0.0]]).0;
        assert!(Vec3::X.abs_diff_eq(mesh.primitives()[0].normals()[0].into(), 1e-5));
    }
}

#[test]
fn every_set_of_joints_counts_by_its_share_of_the_weights() {
    let mut model = skinned(Mat4::IDENTITY);
    model.attribute("JOINTS_1", &[[1.0, 7.0, 0.0, 0.0]; 4]);
    model.attribute("WEIGHTS_1", &[[3.0, 0.0, 0.0, 0.0]; 4]);
    model.json["skins"] = json!([{"joints": [1, 2]}]);
    model.json["nodes"] = json!([{"mesh": 0, "skin": 0}, {}, {"translation": [0, 0, 4]}]);
    assert_bounds(&model, [[0.0, 0.0, 3.0], [1.0, 1.0, 3.0]]);
}

#[test]
fn each_node_morphs_by_its_own_weights_before_it_is_skinned() {
    let mut model = skinned(Mat4::from_scale(vec3(1.0, 1.0, -2.0)));
    let corner = model.floats(&[[0.0; 3], [0.0; 3], [0.0; 3], [0.0, 0.0, 1.0]]);
    model.primitive()["targets"] = json!([{"POSITION": 0}, {"POSITION": corner}]);
    model.json["meshes"][0]["weights"] = json!([0, 0.5]);
    model.json["nodes"] = json!([{"mesh": 0, "skin": 0}, {}, {"mesh": 0, "weights": [2, 3]}, {"mesh": 0}, {"mesh": 0}]);
    model.json["scenes"] = json!([{"nodes": [0, 1, 2, 3, 4]}]);
    let mesh = &assert_bounds(&model, [[0.0, 0.0, -1.0], [3.0, 3.0, 3.0]]).0;
    assert_eq!((mesh.primitives().len(), mesh.triangles()), (3, 8));
    mesh.primitives().iter().for_each(assert_flat);
}

#[test]
fn instances_are_placed_within_their_node_and_share_its_vertices() {
    let mut model = instanced();
    model.json["nodes"][0]["scale"] = json!([2, 2, 2]);
    let mesh = &assert_bounds(&model, [[0.0, -8.0, 0.0], [8.0, 2.0, 10.0]]).0;
    assert_eq!((mesh.triangles(), mesh.primitives().len()), (6, 1));
    assert!(mesh.nodes()[1..].iter().all(|node| node.parent == Some(0)));

    model.json["accessors"][2]["count"] = json!(2);
    assert_refused::<Mesh>("a.glb", &model.glb(), "instances differ in length");
}

#[test]
fn a_small_file_cannot_pass_the_limits_by_instances_or_poses() {
    let mut crowd = instanced();
    for accessor in &mut crowd.json["accessors"].as_array_mut().unwrap()[2..] {
        (accessor["bufferView"], accessor["count"]) = (json!(null), json!(10_000));
    }
    let mut poses = skinned(Mat4::IDENTITY);
    poses.json["nodes"] = vec![json!({"mesh": 0, "skin": 0}); 30].into();
    poses.json["scenes"] = json!([]);
    let mut parts = instanced();
    parts.json["meshes"][0]["primitives"] = vec![parts.primitive().clone(); 20].into();
    for accessor in &mut parts.json["accessors"].as_array_mut().unwrap()[2..] {
        (accessor["bufferView"], accessor["count"]) = (json!(null), json!(1000));
    }
    let mut creases = skinned(Mat4::IDENTITY);
    creases.json["accessors"][1] =
        json!({"componentType": 5121, "count": 60_000, "type": "SCALAR"});
    let bytes = "decoded_bytes";
    for (model, limit) in [(crowd, bytes), (parts, bytes), (creases, bytes), (poses, "vertices")] {
        let loader = Loader::builder(Memory::new().with("a", model.glb()))
            .limits(|limits| (limits.decoded_bytes, limits.vertices) = (1 << 20, 100));
        let error = loader.build().load::<Mesh>("a").wait().unwrap_err();
        assert!(error.to_string().contains(limit), "{error}");
    }
}
