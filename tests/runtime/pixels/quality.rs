use greenroom::loader::Memory;

use super::*;

/// Four cells in a row: red, green, blue and black.
fn sheet(width: u32, height: u32) -> Vec<u8> {
    png(width, height, move |x, _| {
        std::array::from_fn(
            |channel| if channel == 3 || channel as u32 == x * 4 / width { 255 } else { 0 },
        )
    })
}

/// The second cell's colour, the size that the game sees, and the width on the GPU.
fn second_cell(game: &mut Harness, sheet: &Asset<Texture>) -> ([u8; 3], Vec2, u32) {
    let (drawn, size) = (sheet.clone(), sheet.size());
    let cell = Rect::new(size.x / 4.0, 0.0, size.x / 4.0, size.y);
    let shot = Shot::drawn(game, move |canvas| {
        _ = canvas.sprite(&drawn, Rect::new(0.0, 0.0, 40.0, 40.0)).source(cell)
    });
    assert_eq!(shot.at(4, 20), shot.at(36, 20));
    (shot.at(20, 20), size, sheet.view().texture().width())
}

#[test]
fn a_lower_quality_frees_memory_and_a_sheet_keeps_its_size_and_cells() {
    let files = Memory::new().with("sheet.png", sheet(512, 130)).with("icon.png", sheet(64, 16));
    let mut game =
        start(files, |game| game.asset_settings(|it| it.texture_quality = TextureQuality::Half));
    let [sheet, icon] =
        ["sheet.png", "icon.png"].map(|it| fetch::<Texture>(&mut game, it, ImageOptions::new()));
    assert_eq!(second_cell(&mut game, &sheet), (GREEN, vec2(512.0, 130.0), 256));
    for (quality, width, height) in
        [(TextureQuality::Quarter, 128, 32), (TextureQuality::Full, 512, 130)]
    {
        game.scenes().switch_assets(|to| to.texture_quality = quality);
        game.finish_load();
        assert_eq!(second_cell(&mut game, &sheet), (GREEN, vec2(512.0, 130.0), width));
        assert_eq!(game.loader().stats().bytes_resident, u64::from(width * height + 64 * 16) * 4);
    }
    assert_eq!((icon.generation(), sheet.generation()), (0, 2));
}

#[test]
fn a_sheet_that_is_too_large_for_the_device_draws_the_right_cells() {
    let most = GPU.device().limits().max_texture_dimension_2d;
    let files = Memory::new().with("sheet.png", sheet(most + 8, 2));
    let mut game = start(files, |game| game.loader(|it| it.limits(|it| it.dimension = u32::MAX)));
    let sheet = fetch::<Texture>(&mut game, "sheet.png", ImageOptions::new());
    assert_eq!(second_cell(&mut game, &sheet), (GREEN, vec2(most as f32 + 8.0, 2.0), most / 2 + 4));
}
