use super::Hook::*;
use super::*;

const OPAQUE: Flags = Flags { pauses_below: true, shows_below: false, paused: false };
const CLEAR: Flags = Flags { pauses_below: false, shows_below: true, paused: false };

fn push(stack: &mut Stack, scenes: &[Id], flags: Flags) -> Update {
    stack.edit(Band::Stack, Remove::Nothing, scenes.to_vec(), &scenes[1..]);
    stack.set_flags(scenes[0], flags);
    stack.update()
}

fn running(stack: &Stack) -> Vec<Id> {
    stack.statuses().iter().filter(|status| status.runs).map(|status| status.id).collect()
}

#[test]
fn a_change_on_top_of_a_deep_stack_looks_at_two_scenes() {
    for flags in [OPAQUE, CLEAR] {
        let mut stack = Stack::default();
        for id in 0..1000 {
            assert!(push(&mut stack, &[id], flags).statuses.len() <= 2);
        }
        for id in (0..1000).rev() {
            assert_eq!(stack.edit(Band::Stack, Remove::Top, Vec::new(), &[]), [id]);
            assert!(stack.update().statuses.len() <= 2);
        }
    }
}

#[test]
fn a_flag_reaches_down_to_the_next_scene_that_pauses() {
    let mut stack = Stack::default();
    for (id, flags) in [(1, CLEAR), (2, OPAQUE), (3, CLEAR), (4, CLEAR)] {
        push(&mut stack, &[id], flags);
    }
    stack.set_flags(4, OPAQUE);
    assert_eq!((stack.update().hooks, running(&stack)), (vec![(Pause, 3), (Pause, 2)], vec![4]));
    stack.edit(Band::Stack, Remove::Scene(4), Vec::new(), &[]);
    assert_eq!(stack.update().hooks, [(Resume, 2), (Resume, 3)]);
}

#[test]
fn a_layer_of_two_entries_follows_the_topmost_and_exits_once() {
    let mut stack = Stack::default();
    push(&mut stack, &[1, 9], OPAQUE);
    assert_eq!(push(&mut stack, &[2, 9], OPAQUE).hooks, [(Pause, 1), (Enter, 2)]);
    assert_eq!(running(&stack), [2, 9]);
    assert_eq!(stack.edit(Band::Stack, Remove::All, Vec::new(), &[]), [9, 2, 1]);
}

#[test]
fn a_scene_that_starts_paused_enters_first() {
    let update = push(&mut Stack::default(), &[1, 2], Flags { paused: true, ..OPAQUE });
    assert_eq!(update.hooks, [(Enter, 1), (Pause, 1), (Enter, 2)]);
}
