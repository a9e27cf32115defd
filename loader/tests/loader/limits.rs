use greenroom_loader::testing::Gated;
use greenroom_loader::*;
use serde_json::json;

use crate::samples::*;
use crate::support::*;

/// `file` loads at the limit `at`, and is refused one below it.
#[track_caller]
fn assert_limit<T: Load>(file: &[u8], at: u64, set: fn(&mut Limits, u64), says: &str) {
    let load = |most| {
        let loader = Loader::builder(Memory::new().with("a", file.to_vec())).threads(0);
        loader.limits(|limits| set(limits, most)).build().load::<T>("a").wait().map(drop)
    };
    load(at).unwrap();
    let error = load(at - 1).unwrap_err().to_string();
    assert!(error.contains(&format!("{at} {says} is over the limit of {}", at - 1)), "{error}");
}

#[test]
fn each_limit_is_exact_and_gives_both_figures() {
    let (picture, sound) = (png(7, 2, [0; 4]), wav(10, 2, &[0; 60]));
    assert_limit::<Bytes>(
        b"12345",
        5,
        |limits, most| limits.file_bytes = most,
        "bytes in the file",
    );
    assert_limit::<Image>(
        &picture,
        7,
        |limits, most| limits.dimension = most as u32,
        "pixels a side",
    );
    assert_limit::<Image>(
        &picture,
        56,
        |limits, most| limits.decoded_bytes = most,
        "decoded bytes",
    );
    assert_limit::<Sound>(&sound, 120, |limits, most| limits.decoded_bytes = most, "decoded bytes");
    assert_limit::<Sound>(
        &sound,
        3,
        |limits, most| limits.sound_seconds = most,
        "seconds of sound",
    );
    for model in [&glb(&square())[..], OBJ.as_bytes()] {
        assert_limit::<Mesh>(model, 4, |limits, most| limits.vertices = most, "vertices");
    }
    assert_limit::<Mesh>(
        &rigged(),
        2,
        |limits, most| limits.nesting = most as usize,
        "levels of nodes",
    );
}

#[test]
fn a_file_that_is_too_large_is_not_read() {
    let disk = Gated::new(Memory::new().with("a", "12345"));
    let loader = Loader::builder(disk.clone()).limits(|limits| limits.file_bytes = 4).build();
    assert!(loader.load::<Bytes>("a").wait().is_err() && disk.reads().is_empty());
}

#[test]
fn a_chain_of_dependencies_that_never_ends_is_cut() {
    struct Next;
    impl Load for Next {
        type Options = u32;
        const HAS_FILE: bool = false;
        async fn load(cx: &LoadContext, link: &u32) -> Result<Self, BoxError> {
            cx.load_with::<Self>("link", link + 1).await?;
            Ok(Self)
        }
    }
    let error = Loader::new(Memory::new()).load::<Next>("link").wait().map(drop).unwrap_err();
    assert!(error.to_string().contains("257 levels of dependencies is over the limit of 256"));
}

#[test]
fn a_small_file_that_claims_a_large_picture_is_called_truncated() {
    let mut jpeg = encode(image::RgbImage::new(8, 8), image::ImageFormat::Jpeg);
    let frame = jpeg.windows(2).position(|pair| pair == [0xFF, 0xC0]).unwrap();
    jpeg[frame + 5..frame + 9].copy_from_slice(&[13_000_u16.to_be_bytes(); 2].concat());
    for file in [
        jpeg,
        dds(flat(13_000), four_cc(b"DXT1"), &RED_BC1),
        ktx2(flat(13_000), 43, [1, 1, 2], true, &[vec![0; 4]]),
    ] {
        assert_refused::<Image>("a", &file, "too short for 13000x13000");
    }
}

#[test]
fn an_accessor_with_no_data_cannot_ask_for_any_amount_of_memory() {
    let mut model = square();
    let huge = json!({"componentType": 5126, "count": 1_u64 << 40, "type": "VEC3"});
    model["accessors"].as_array_mut().unwrap().push(huge);
    model["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 2}]);
    assert_refused::<Mesh>("a.glb", &glb(&model), "decoded bytes is over the limit");
}
