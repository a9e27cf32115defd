use super::*;

/// It moves in every step, so any update shows.
struct Restless(f32);

impl Scene for Restless {
    fn update(&mut self, _: &mut Context<Self>) {
        self.0 += 3.0;
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fill(color(RED));
        canvas.rect(Rect::new(self.0 % 300.0, 10.0, 20.0, 20.0), Color::WHITE);
    }
}

fn towards_blue(disk: &Gated) -> Harness {
    let mut game = start(disk.clone(), |game| {
        game.scene("blue", |need| {
            ["one@9000000", "two@9000000", "three@9000000"]
                .iter()
                .for_each(|path| _ = need.load::<Blob>(path));
            need.build(|_| Ok(filled(BLUE)))
        })
    });
    ["one@9000000", "two@9000000", "three@9000000"].iter().for_each(|path| disk.close(path));
    game.scenes().push(Restless(0.0));
    game.run(0.1);
    game
}

#[test]
fn the_old_scene_lies_unchanged_beneath_a_moving_bar() {
    for releases_first in [false, true] {
        let disk = Gated::new(AnyFile);
        let mut game = towards_blue(&disk);
        let scenes = game.scenes();
        if releases_first { scenes.releasing_first() } else { scenes }.load("blue");
        let shots = ["one@9000000", "two@9000000"].map(|path| {
            disk.open(path);
            game.run(0.6);
            Shot::of(&mut game)
        });
        assert_eq!(game.scenes().is_live("Restless"), !releases_first);

        assert!(shots[0].rows(0..120) == shots[1].rows(0..120));
        let [dimmed_red, dimmed_white] = [shots[0].at(160, 60), shots[0].at(30, 20)];
        assert!((40..160).contains(&dimmed_red[0]) && dimmed_red[1] < 20 && dimmed_white[1] > 60);
        let bar =
            |shot: &Shot| (0..320).filter(|x| shot.at(*x, 152)[1] > 180).count() as f32 / 240.0;
        assert!((bar(&shots[0]) - 0.33).abs() < 0.08 && (bar(&shots[1]) - 0.65).abs() < 0.08);

        disk.open("three@9000000");
        game.finish_load();
        assert_eq!(Shot::of(&mut game).share_of(BLUE), 1.0);
    }
}

#[test]
fn the_built_in_screen_fades_in_and_out() {
    let disk = Gated::new(AnyFile);
    let mut game = towards_blue(&disk);
    game.scenes().load("blue");
    let brightness =
        |game: &mut Harness, channel: usize| (game.step(), Shot::of(game).at(160, 60)[channel]).1;
    let fading_in: Vec<_> = (0..20).map(|_| brightness(&mut game, 0)).collect();
    assert!(
        fading_in[0] > 245 && fading_in.is_sorted_by(|a, b| a >= b && a - b < 25),
        "{fading_in:?}"
    );

    ["one@9000000", "two@9000000", "three@9000000"].iter().for_each(|path| disk.open(path));
    let fading_out: Vec<_> = (0..50).map(|_| brightness(&mut game, 2)).collect();
    assert!(fading_out[0] < 160 && fading_out[49] == 255, "{fading_out:?}");
    assert!(fading_out.is_sorted_by(|a, b| a <= b && b - a < 25), "{fading_out:?}");
}

#[test]
fn the_overlay_shows_and_hides_and_switches_the_disk() {
    let throttle = loader::Throttle::new(None);
    let mut game = start(AnyFile, |game| game);
    game.scenes().push(filled(RED));
    game.scenes().add_detached(Overlay::new().disk_speed_key(Key::F4, throttle.clone()));
    game.step();
    game.tap(Key::F4);
    assert!(Shot::of(&mut game).share_of(RED) < 0.6);
    game.tap(Key::F3);
    assert_eq!((Shot::of(&mut game).share_of(RED), throttle.speed()), (1.0, Some(10.0)));
}
