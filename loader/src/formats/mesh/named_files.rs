//! A model's dry run, which asks for the files that it names and leaves its vertices alone.

use super::{gltf, obj};
use crate::cache::Companion;
use crate::{BoxError, FileKind, ImageOptions, Load, LoadContext};

pub(super) async fn ask_for<T: Load<Options = ImageOptions>>(
    cx: &LoadContext,
) -> Result<(), BoxError> {
    let file = cx.read().await?;
    FileKind::Mesh.rule_out_others(&file)?;
    let (buffers, pictures) = match gltf::is_gltf(&file) {
        true => cx.compute_built_in(|_| gltf::named_files(&file, &cx.limits())).await?,
        false => (Vec::new(), obj::named_pictures(cx, file).await?),
    };
    let ask = async {
        buffers.iter().for_each(|path| _ = cx.load::<Companion>(path));
        for picture in pictures {
            picture.request::<T>(cx).await;
        }
    };
    cx.asking_for_files_only(ask).await;
    Ok(())
}
