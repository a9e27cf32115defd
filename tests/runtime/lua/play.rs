//! Tasks, tweens, input, sound and the window.

use super::*;

fn playing() -> LuaRig {
    let main = "Input.bind('jump', { 'Space', 'Pad.South' }) probe('B')
        probe('A', { hum = 'hum.wav', song = { path = 'hum.wav', type = 'music' } }) M.loadScene('A')";
    LuaRig::new(main).started()
}

#[test]
fn a_task_waits_for_time_a_condition_and_another_task() {
    let mut rig = playing();
    rig.inside(
        "A",
        "local start = this.steps
         local function say(word) print(word .. ' ' .. this.steps - start) end
         local timer = Task.after(1, say, 'timer')
         Task.spawn(function(word)
             say(word) Task.wait() say('step') Task.wait(0.5) say('seconds') Task.waitFor(timer) say('task')
             Task.waitUntil(function() return Input.pressed('jump') end) print('pressed')
         end, 'first')",
    );
    rig.run(2.0);
    assert_eq!(rig.printed(), "first 0, step 1, seconds 31, timer 59, task 59");
    rig.tap(Key::Space);
    assert_eq!(rig.printed(), "pressed");
}

#[test]
fn a_task_waits_for_a_load() {
    let mut rig = playing();
    rig.disk.close("hum.wav");
    rig.load("B");
    rig.claimed();
    rig.eval("Task.spawn(function() M.loadScene('A') Task.waitForLoad() print('in ' .. M.currentSceneName) end)");
    rig.run(1.0);
    rig.disk.open("hum.wav");
    rig.run(1.0);
    assert_has(&rig.printed(), "in A");
}

#[test]
fn tasks_and_tweens_pause_and_end_with_their_scene() {
    let mut rig = playing();
    rig.inside("A", "box = { x = 0 } timer = Task.after(1, print, 'late') tween = Tween.to(box, 1, { x = 1 }) M.pushScene('B')");
    rig.run(2.0);
    assert_eq!(rig.eval("box.x, timer.done, tween.done"), "0 false false");
    rig.load("B");
    assert_eq!(rig.eval("box.x, timer.done, tween.done"), "0 true true");
    let cancel = "local function both() return Task.spawn(error), Tween.to(box, 0, { x = 1 }) end
        both() Task.cancelAll() Tween.cancelAll()
        local task, tween = both() task:cancel() tween:cancel()";
    rig.inside("B", cancel);
    rig.run(0.1);
    assert_eq!(rig.eval("box.x"), "0");
}

#[test]
fn only_a_task_can_wait_and_plain_coroutines_work() {
    let mut rig = playing();
    assert_has(
        &rig.inside("A", "return failure(Task.wait, 1)"),
        "only a function that `Task.spawn` has started",
    );
    assert_has(&rig.failure("coroutine.wrap(Task.wait)(1)"), "only a function");
    let counter = "local co = coroutine.create(function(n) error(coroutine.yield(n + 1), 0) end)
        local _, first = coroutine.resume(co, 1) return first, coroutine.resume(co, 'end')";
    assert_eq!(rig.inside("A", counter), "2 false end");
    rig.inside("A", "Task.spawn(function() print(pcall(Task.wait), xpcall(Task.wait, print)) end)");
    rig.run(0.1);
    assert_eq!(rig.printed(), "true\ttrue");
}

#[test]
fn a_tween_eases_from_where_its_delay_ends_to_exactly_its_end() {
    let mut rig = playing();
    rig.inside(
        "A",
        "box = { x = 0, y = 0 }
         Tween.to(box, 1, { x = 8 })
         Tween.to(box, 1, { y = 0.3 }, { easing = 'linear', delay = 1, onComplete = function() print(box.y == 0.3) end })",
    );
    rig.run(0.5 - 1.0 / 60.0);
    assert_eq!(rig.inside("game", "box.y = 0.1 return ('%.2f'):format(box.x)"), "6.00");
    rig.run(1.0 - 1.0 / 60.0);
    assert_eq!(rig.eval("box.x, ('%.2f'):format(box.y)"), "8 0.20");
    rig.run(1.0);
    assert_eq!(rig.printed(), "true");
    assert_has(&rig.failure("Tween.to({ alpha = 1 }, 1, { alhpa = 0 })"), "did you mean `alpha`?");
}

#[test]
fn input_goes_by_the_names_of_keys_and_actions() {
    let mut rig = playing();
    let read = "return Input.pressed('Space'), Input.held('jump'), Input.released('space'), Input.anyPressed()";
    rig.press(Key::Space);
    assert_eq!(rig.inside("A", read), "true true false true");
    assert_eq!(rig.inside("A", read), "false true false false");
    rig.release(Key::Space);
    assert_eq!(rig.inside("A", read), "false false true false");

    rig.inside("A", "Input.held('left') Input.bind('left', { 'A' })");
    rig.press(Key::A);
    assert_eq!(
        rig.inside("A", "return Input.axis('left', 'Right'), Input.value('Left')"),
        "-1.0 0.0"
    );
    assert_eq!(rig.eval("Input.held('left')"), "false");

    let events = [
        Event::Text("é".into()),
        Event::Wheel(vec2(0.0, 2.0)),
        Event::PointerMoved(vec2(100.0, 50.0)),
    ];
    events.into_iter().for_each(|event| rig.handle_event(event));
    assert_eq!(
        rig.eval("Input.text(), select(2, Input.wheel()), Input.pointer(), Input.pointer(20, 10)"),
        "é 2.0 100.0 10.0 5.0"
    );
    assert_has(&rig.failure("Input.pressed('Spcae')"), "did you mean \"Space\"?");
    assert_has(&rig.failure("Input.pressed('jmup')"), "did you mean \"jump\"?");
}

#[test]
fn sounds_end_with_their_scene_and_music_goes_on() {
    let mut rig = playing();
    let level = |rig: &mut LuaRig| (rig.listen(0.2).last().unwrap()[0] * 100.0).round();
    rig.inside("A", "voice = Audio.play(this.assets.hum, { volume = 2, loop = true })");
    assert_eq!(level(&mut rig), 50.0);
    rig.inside("A", "voice:setVolume(0.8) Audio.effectsVolume = 0.5");
    assert_eq!(level(&mut rig), 10.0);
    assert_has(
        &rig.inside("A", "return failure(Audio.playMusic, this.assets.hum)"),
        "list it with type = \"music\"",
    );
    rig.inside("A", "Audio.playMusic(this.assets.song, { fadeIn = 0 }) Audio.musicVolume = 0.2");
    rig.load("B");
    assert_eq!(
        (level(&mut rig), rig.eval("voice.done, Audio.musicVolume").as_str()),
        (5.0, "true 0.2")
    );
    rig.inside("B", "Audio.musicPaused = true");
    assert_eq!(level(&mut rig), 0.0);
    rig.inside("B", "Audio.stopMusic(0)");
    assert!(rig.audio().music().is_none());
}

#[test]
fn the_engine_tells_of_the_window_and_changes_it() {
    let mut rig = playing();
    assert_eq!(
        rig.inside(
            "A",
            "return Engine.width, Engine.height, Engine.headless, Engine.time * 60 // 1 >= 1"
        ),
        "200.0 100.0 true true"
    );
    rig.inside("A", "Engine.setTitle('Cave') Engine.fullscreen = true");
    assert_eq!(
        rig.take_window_requests(),
        [WindowRequest::Title("Cave".into()), WindowRequest::Fullscreen(true)]
    );
    assert_has(&rig.failure("Engine.quit(256)"), "out of range");
}
