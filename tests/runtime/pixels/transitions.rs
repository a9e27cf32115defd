use super::*;

/// From red to blue, stopped at `share` of its time.
fn part_way(transition: Transition, share: f32) -> Shot {
    let mut game = start(AnyFile, |game| game.steps_per_second(20));
    game.scenes().push(filled(RED));
    game.scenes().with(transition.seconds(1.0)).replace(filled(BLUE));
    game.step();
    game.run(share);
    Shot::of(&mut game)
}

#[test]
fn every_effect_covers_everything_at_its_midpoint_in_its_colour() {
    for transition in [
        Transition::fade(),
        Transition::iris(vec2(0.9, 0.1)),
        Transition::diamonds(),
        Transition::wipe(),
    ] {
        assert_eq!(part_way(transition.clone(), 0.5).share_of(BLACK), 1.0);
        assert_eq!(part_way(transition.clone().color(color(GREEN)), 0.5).share_of(GREEN), 1.0);
        assert_eq!(part_way(transition, 1.0).share_of(BLUE), 1.0);
    }
}

#[test]
fn a_fade_is_half_as_bright_half_way() {
    assert_near(part_way(Transition::fade(), 0.25).at(100, 100), [128, 0, 0], 4);
    assert_near(part_way(Transition::fade(), 0.75).at(100, 100), [0, 0, 128], 4);
}

#[test]
fn an_iris_closes_around_its_point() {
    let shot = part_way(Transition::iris(vec2(0.25, 0.5)), 0.35);
    let [first, last] = shot.inked();
    assert!((first + last).as_vec2().abs_diff_eq(vec2(159.0, 179.0), 1.0), "{first} {last}");
    assert_eq!([shot.at(80, 90), shot.at(first.x + 5, first.y + 5)], [RED, BLACK]);
}

#[test]
fn diamonds_grow_from_the_top_left() {
    let shot = part_way(Transition::diamonds(), 0.25);
    assert_eq!([shot.at(1, 1), shot.at(319, 179)], [BLACK, RED]);
    let edges =
        (1..320).filter(|x| (shot.at(*x, 80) == RED) != (shot.at(x - 1, 80) == RED)).count();
    assert!(edges >= 8 && (0.2..0.7).contains(&shot.share_of(RED)), "{edges}");
}

#[test]
fn a_wipe_comes_from_the_left() {
    let shot = part_way(Transition::wipe(), 0.25);
    assert_eq!(
        [shot.at(157, 0), shot.at(157, 179), shot.at(163, 0), shot.at(163, 179)],
        [BLACK, BLACK, RED, RED]
    );
}

#[test]
fn a_cross_fade_mixes_both_pictures_though_the_old_scene_is_gone() {
    assert_eq!(part_way(Transition::cross_fade(), 0.0).share_of(RED), 1.0);
    assert_near(part_way(Transition::cross_fade(), 0.5).at(100, 100), [188, 0, 188], 2);
}

#[test]
fn a_custom_effect_draws_from_how_much_is_covered() {
    let blind = Transition::custom(1.0, |canvas, covered, color| {
        canvas.rect(Rect::of_size(canvas.size() * vec2(1.0, covered)), color);
    });
    assert_eq!(part_way(blind, 0.75).share_of(BLUE), 0.5);
}
