use greenroom::loader::Memory;

use crate::support::*;

fn resident(game: &Runtime) -> u64 {
    game.loader().settle();
    game.loader().stats().bytes_resident
}

fn within(budget: u64) -> Rig {
    let scenes = [
        scene("a: a@1000"),
        scene("b: b1@2000 b2@2000"),
        scene("c: c1@2000 c2@2000"),
        scene("huge: h@9000"),
    ];
    Rig::with(scenes, |game| game.memory_budget(budget)).start("a")
}

fn run_within(rig: &mut Rig, budget: u64) {
    for _ in 0..20 {
        rig.step();
        assert!(resident(rig) <= budget);
    }
}

#[test]
fn the_least_urgent_preload_gives_way_and_comes_back() {
    let mut rig = within(6000);
    rig.scenes().preload_kept("b");
    run_within(&mut rig, 6000);
    assert!(rig.scenes().preload_status("b").is_done);

    rig.inside("a", |_, cx| cx.scenes().preload("c"));
    run_within(&mut rig, 6000);
    let [b, c] = ["b", "c"].map(|name| rig.scenes().preload_status(name));
    assert!(c.is_done && !c.over_budget && b.over_budget && b.bytes_resident == 0, "{b:?} {c:?}");
    let reads = rig.disk.reads().len();
    run_within(&mut rig, 6000);
    assert_eq!(rig.disk.reads().len(), reads, "they don't evict each other");

    rig.scenes().cancel_preload("c");
    run_within(&mut rig, 6000);
    assert!(rig.scenes().preload_status("b").is_done);
}

#[test]
fn a_preload_that_cannot_fit_says_so_and_a_load_is_not_limited() {
    let mut rig = within(6000);
    rig.scenes().preload("huge");
    run_within(&mut rig, 6000);
    assert!(rig.scenes().preload_status("huge").over_budget);

    rig.scenes().load("huge");
    rig.finish_load();
    rig.scenes().preload("b");
    rig.run(0.5);
    assert_eq!((rig.probe("huge", |huge| huge.blobs[0].length()), resident(&rig)), (9000, 9000));
    assert_eq!(rig.disk.reads_of("h@9000"), 1);
    assert!(rig.scenes().preload_status("b").over_budget);
}

#[test]
fn preloads_give_back_the_memory_that_a_load_takes() {
    let mut rig = within(6000);
    rig.scenes().preload_kept("b");
    run_within(&mut rig, 6000);
    let mut rig = rig.start("c");
    rig.run(0.1);
    run_within(&mut rig, 6000);
    assert!(rig.scenes().preload_status("b").over_budget);
}

const ROOMS: u32 = 40;
const WIDTH: f32 = 30.0;
const RADIUS: f32 = 10.0;
const SCENERY_BYTES: usize = 10_000;
const ROOM: SceneKey<u32> = SceneKey::new("room");

/// A file that names its scenery and its two neighbours.
struct Plan {
    _scenery: Vec<Asset<Bytes>>,
    neighbours: [u32; 2],
}

impl Load for Plan {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let file = cx.read().await?;
        let text = file.text();
        let words: Vec<_> = text.split(' ').collect();
        let mut scenery = Vec::new();
        for path in &words[2..] {
            scenery.push(cx.load(path).await?);
        }
        Ok(Self { _scenery: scenery, neighbours: [words[0].parse()?, words[1].parse()?] })
    }
}

struct Room(Asset<Plan>);

/// Where the player is in the room.
struct Player(f32);

impl Scene for Room {
    fn enter(&mut self, cx: &mut Context<Self>) {
        for (x, neighbour) in [0.0, WIDTH].into_iter().zip(self.0.neighbours) {
            cx.add_exit(Exit::new(Vec3::X * x, RADIUS, ROOM.with(neighbour)));
        }
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        let Player(x) = &mut *cx.service_mut();
        *x += cx.input().axis("west", "east");
        if (0.0..=WIDTH).contains(x) {
            return cx.set_player_position(Vec3::X * *x);
        }
        cx.scenes().load(ROOM.with(self.0.neighbours[usize::from(*x > 0.0)]));
        *x = x.rem_euclid(WIDTH);
    }
}

#[test]
fn a_ring_of_rooms_is_walked_with_no_screen_within_the_budget() {
    let files = Memory::new().with("tiles", vec![0; SCENERY_BYTES]);
    for n in 0..ROOMS {
        files.insert(
            format!("{n}.room"),
            format!("{} {} tiles {n}.art", (n + ROOMS - 1) % ROOMS, (n + 1) % ROOMS),
        );
        files.insert(format!("{n}.art"), vec![0; SCENERY_BYTES]);
    }
    // The shared tiles and two rooms fit, and a third doesn't.
    let budget = SCENERY_BYTES as u64 * 7 / 2;
    let (disk, screens, loads) =
        (Gated::new(files), Shared::<u32>::default(), Shared::<Vec<_>>::default());
    let (screen_count, load_list) = (screens.clone(), loads.clone());
    let game = Game::new(disk.clone())
        .memory_budget(budget)
        .service(Player(WIDTH / 2.0))
        .before_enter(move |cx| {
            *screen_count.borrow_mut() += u32::from(cx.name() == "LoadingScreen")
        })
        .on_load_end(move |report| load_list.borrow_mut().push((report.preloaded, report.frames)))
        .scene_with(ROOM, |need, n| {
            let plan = need.load(format!("{n}.room"));
            need.build(|got| Ok(Room(got.take(plan))))
        });
    let mut game = Harness::new(game).unwrap();
    game.scenes().load(ROOM.with(0));
    game.finish_load();
    let mut walk = |direction: &'static str, steps: u32| {
        for _ in 0..steps {
            game.tap(direction);
            assert!(resident(&game) <= budget);
        }
    };

    walk("east", 8);
    for _ in 0..20 {
        walk("west", 6);
        walk("east", 6);
    }
    assert_eq!(disk.reads(), ["0.room", "tiles", "0.art", "1.room", "1.art"]);

    walk("east", ROOMS * WIDTH as u32);
    assert_eq!(disk.reads().len() as u32, 5 + 2 * ROOMS);
    walk("west", ROOMS * WIDTH as u32);
    assert_eq!((*screens.borrow(), disk.reads_of("tiles")), (1, 1));
    assert_eq!(loads.borrow()[1..], [(true, 1); 2 * ROOMS as usize]);
}
