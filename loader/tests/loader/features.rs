//! Built only with no optional codec: `cargo test -p greenroom-loader`.

use greenroom_loader::*;
use serde_json::json;

use crate::samples::*;
use crate::support::*;

#[test]
fn a_missing_codec_names_its_feature() {
    assert_refused::<Sound>("a", OPUS, "feature `opus`");
    assert_refused::<Image>("a", &uastc([0; 4]), "feature `basis`");
    assert_refused::<Mesh>("a", &draco_square(), "feature `draco`");
    let mut model = square();
    model["extensionsRequired"] = json!(["EXT_meshopt_compression"]);
    assert_refused::<Mesh>("a", &glb(&model), "feature `meshopt`");
}
