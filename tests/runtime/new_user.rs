//! Three rooms, a key and a locked door, written from the manual and the API docs alone.
//! It stands for the games that use this release: change the library to suit it, never the reverse.

use greenroom::glam::{Vec3, vec2};
use greenroom::loader::{AnySource, Memory, Stacked};
use greenroom::*;

const ASSETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets");
const ROOM: SceneKey<String> = SceneKey::new("room");
const START: f32 = 400.0;
const SPEED: f32 = 300.0;
const REACH: f32 = 20.0;

/// The text files, over the pictures and sounds.
fn base() -> Stacked {
    let level = |room: &str, art: &str| {
        format!("include = ['../common.toml']\nassets = ['{room}.room', '../{art}/*.png']")
    };
    let text = Memory::new()
        .with("common.toml", "assets = ['hero.png', 'door.png', 'door.wav', 'blip.wav']")
        .with("rooms/hall.toml", level("hall", "forest"))
        .with("rooms/hall.room", "door 100 vault key\ndoor 700 shore")
        .with("rooms/shore.toml", level("shore", "lake"))
        .with("rooms/shore.room", "door 100 hall\nitem 500 key")
        .with("rooms/vault.toml", level("vault", "peak"))
        .with("rooms/vault.room", "door 700 hall\nitem 300 gold");
    Stacked::new(ASSETS).overridden_by(text)
}

fn game(source: impl Into<AnySource>) -> Game {
    Game::new(source)
        .loader(|loader| loader.manifest_extension::<Plan>("room"))
        .service(Inventory::default())
        .register(SceneDef::with_args(ROOM, Room::recipe).layer("hud").ready("pause"))
        .scene("hud", |need| need.build(|_| Ok(Hud::default())))
        .scene("pause", Pause::recipe)
        .bind("left", [Key::Left, Key::A])
        .bind("right", [Key::Right, Key::D])
        .bind("use", [Key::E])
        .bind("pause", [Key::Escape])
}

fn room(name: &str) -> Target {
    ROOM.with(name.into())
}

#[derive(Default)]
struct Inventory(Vec<String>);

struct Door {
    x: f32,
    to: String,
    lock: Option<String>,
}

/// A `.room` file. Each line is `door X ROOM [KEY]` or `item X NAME`.
#[derive(Default)]
struct Plan {
    doors: Vec<Door>,
    items: Vec<(f32, String)>,
}

impl Load for Plan {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let mut plan = Plan::default();
        for (number, line) in (1..).zip(cx.read().await?.text().lines()) {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["door", x, to, ref lock @ ..] => {
                    let lock = lock.first().map(|key| key.to_string());
                    plan.doors.push(Door { x: x.parse()?, to: to.into(), lock });
                }
                ["item", x, name] => plan.items.push((x.parse()?, name.into())),
                _ => return Err(format!("line {number}: expected a door or an item").into()),
            }
        }
        Ok(plan)
    }
}

struct Room {
    x: f32,
    plan: Asset<Plan>,
    backdrop: Vec<Asset<Texture>>,
    hero: Asset<Texture>,
    door: Asset<Texture>,
    creak: Asset<Sound>,
    blip: Asset<Sound>,
}

impl Room {
    #[allow(clippy::ptr_arg, reason = "a recipe takes a reference to its key's type")]
    fn recipe(need: &mut Need, name: &String) -> Recipe<Self> {
        let level = need.load::<Manifest>(format!("rooms/{name}.toml"));
        let plan = format!("{name}.room");
        need.build(move |got| {
            let level = got.take(level);
            // `all` includes the common pictures, which alone lie in the root.
            let mut backdrop = level.all::<Texture>();
            backdrop.retain(|picture| picture.path().as_str().contains('/'));
            Ok(Room {
                x: START,
                plan: level.get(plan)?,
                backdrop,
                hero: level.get("../hero.png")?,
                door: level.get("../door.png")?,
                creak: level.get("../door.wav")?,
                blip: level.get("../blip.wav")?,
            })
        })
    }

    fn place_exits(&self, cx: &SceneContext) {
        cx.clear_exits();
        for door in &self.plan.doors {
            cx.add_exit(Exit::new(Vec3::X * door.x, 150.0, room(&door.to)));
        }
    }
}

impl Scene for Room {
    fn enter(&mut self, cx: &mut Context<Self>) {
        self.place_exits(cx);
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        // Exits are copies of the doors, so a reloaded plan has to place them again.
        if self.plan.refresh() {
            self.place_exits(cx);
        }
        self.x += cx.input().axis("left", "right") * SPEED * cx.dt();
        cx.set_player_position(Vec3::X * self.x);

        let mut bag = cx.service_mut::<Inventory>();
        for (x, item) in &self.plan.items {
            if (x - self.x).abs() < REACH && !bag.0.contains(item) {
                bag.0.push(item.clone());
                cx.audio().play(&self.blip);
            }
        }
        let door = self.plan.doors.iter().find(|door| (door.x - self.x).abs() < REACH);
        let open = door.filter(|door| door.lock.as_ref().is_none_or(|key| bag.0.contains(key)));
        if let Some(door) = open.filter(|_| cx.input().pressed("use")) {
            // Unowned, or the creak would end with this room.
            cx.audio().play_with(&self.creak, Play::new().unowned());
            cx.scenes().with(Transition::fade()).load(room(&door.to));
        } else if cx.input().pressed("pause") {
            cx.scenes().push("pause");
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fit(vec2(800.0, 450.0));
        for picture in &self.backdrop {
            canvas.sprite(picture, Rect::of_size(canvas.size()));
        }
        for door in &self.plan.doors {
            canvas.sprite(&self.door, Rect::around(vec2(door.x, 360.0), vec2(60.0, 90.0)));
        }
        for (x, item) in &self.plan.items {
            if !canvas.service::<Inventory>().0.contains(item) {
                canvas.circle(vec2(*x, 380.0), 8.0, Color::hex(0xffd700));
            }
        }
        canvas.sprite(&self.hero, Rect::around(vec2(self.x, 380.0), vec2(32.0, 48.0)));
    }
}

/// It counts the rooms itself, so a HUD that was rebuilt would show.
#[derive(Default)]
struct Hud {
    rooms: u32,
    error: String,
}

impl Scene for Hud {
    fn scene_loaded(&mut self, _: &mut Context<Self>, _: &LoadReport) {
        self.rooms += 1;
        self.error.clear();
    }

    fn load_abandoned(&mut self, _: &mut Context<Self>, error: &SceneError) {
        self.error = error.to_string();
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        let bag = canvas.service::<Inventory>().0.join(", ");
        let text = format!("Room {}: {bag}\n{}", self.rooms, self.error);
        canvas.text(&text, vec2(10.0, 10.0), TextStyle::new(20.0));
    }
}

struct Pause(Asset<Texture>, Asset<Sound>);

impl Pause {
    fn recipe(need: &mut Need) -> Recipe<Self> {
        let wanted = (need.load("title.png"), need.load("blip.wav"));
        need.build(|got| {
            let (title, blip) = got.take(wanted);
            Ok(Pause(title, blip))
        })
    }
}

impl Scene for Pause {
    fn enter(&mut self, cx: &mut Context<Self>) {
        cx.audio().play(&self.1);
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        if cx.input().pressed("pause") {
            cx.scenes().pop();
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fill(Color::BLACK.alpha(0.6));
        canvas.sprite(&self.0, Rect::of_size(canvas.size()).inset(100.0).fit(self.0.size()));
    }

    fn shows_below(&self) -> bool {
        true
    }
}

mod play {
    use super::*;
    use greenroom::testing::{Gated, Harness};

    fn start(source: impl Into<AnySource>) -> Harness {
        let mut play = Harness::new(game(source)).unwrap();
        play.load(room("hall"));
        play
    }

    fn hero_x(play: &Runtime) -> f32 {
        play.scenes().visit(ROOM, |room: &mut Room| room.x).unwrap()
    }

    fn room_name(play: &Runtime) -> String {
        play.scenes().current_args(ROOM).unwrap()
    }

    fn walk_to(play: &mut Harness, x: f32) {
        let way = if x < hero_x(play) { Key::Left } else { Key::Right };
        play.press(way);
        play.run_until(|play| (hero_x(play) - x).abs() < REACH / 2.0);
        play.release(way);
    }

    fn use_door(play: &mut Harness, x: f32) {
        walk_to(play, x);
        play.tap("use");
        // `finish_load` would return while the fade is still opening.
        play.run_until(|play| !play.scenes().is_loading() && !play.scenes().is_transitioning());
    }

    #[test]
    fn the_key_opens_the_vault_and_the_hud_survives() {
        let mut play = start(base());
        use_door(&mut play, 100.0);
        assert_eq!(room_name(&play), "hall");
        use_door(&mut play, 700.0);
        walk_to(&mut play, 500.0);
        use_door(&mut play, 100.0);
        use_door(&mut play, 100.0);
        walk_to(&mut play, 300.0);
        assert_eq!(play.service::<Inventory>().0, ["key", "gold"]);
        assert_eq!(play.scenes().visit("hud", |hud: &mut Hud| hud.rooms), Some(4));
    }

    #[test]
    fn a_near_door_preloads_and_nothing_is_read_twice() {
        let disk = Gated::new(base());
        let mut play = start(disk.clone());
        assert_eq!(disk.reads_of("lake/sky.png"), 0);
        walk_to(&mut play, 600.0);
        play.run_until(|play| play.scenes().preload_status(room("shore")).is_done);
        use_door(&mut play, 700.0);
        assert_eq!(room_name(&play), "shore");
        assert_eq!((disk.reads_of("lake/sky.png"), disk.reads_of("hero.png")), (1, 1));
    }

    #[test]
    fn the_exit_that_leads_back_keeps_the_whole_manifest() {
        let patch = Memory::new().with("rooms/shore.room", "door 450 hall");
        let disk = Gated::new(base().overridden_by(patch));
        let mut play = start(disk.clone());
        use_door(&mut play, 700.0);
        use_door(&mut play, 450.0);
        assert_eq!(room_name(&play), "hall");
        assert_eq!((disk.reads_of("rooms/hall.toml"), disk.reads_of("forest/sky.png")), (1, 1));
    }

    #[test]
    fn a_door_creaks_through_its_fade() {
        let mut play = start(base());
        let is_heard = |play: &mut Harness| play.listen(0.1).iter().any(|&both| both != [0.0; 2]);
        walk_to(&mut play, 700.0);
        assert!(!is_heard(&mut play));
        play.tap("use");
        assert!(is_heard(&mut play) && play.scenes().is_transitioning());
    }

    #[test]
    fn the_pause_menu_opens_at_once_and_stops_the_hero() {
        let mut play = start(base());
        play.tap(Key::Escape);
        assert_eq!(play.scenes().names(), ["room", "hud", "pause"]);
        play.press(Key::Right);
        play.run(0.5);
        assert_eq!(hero_x(&play), START);
        play.tap(Key::Escape);
        play.step();
        assert!(hero_x(&play) > START);
    }

    #[test]
    fn a_patch_with_a_broken_door_leaves_the_player_in_the_room() {
        let patch = Memory::new().with("rooms/hall.room", "door 700 attic");
        let mut play = start(base().overridden_by(patch));
        use_door(&mut play, 700.0);
        assert_eq!(room_name(&play), "hall");
        let error = play.scenes().visit("hud", |hud: &mut Hud| hud.error.clone()).unwrap();
        assert!(error.contains("rooms/attic.toml"), "{error}");
    }

    #[test]
    fn a_reload_moves_the_doors_and_survives_a_typo() {
        let patch = Memory::new();
        let mut play = start(base().overridden_by(patch.clone()));
        for text in ["door 450 vault", "dor 450 shore"] {
            patch.insert("rooms/hall.room", text);
            play.loader().reload(["rooms/hall.room"]);
            play.run(0.1);
            play.run_until(|play| play.scenes().preload_status(room("vault")).is_done);
        }
        use_door(&mut play, 450.0);
        assert_eq!(room_name(&play), "vault");
    }
}
