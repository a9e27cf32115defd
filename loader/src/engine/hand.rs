//! The turns that a worker takes from the line at one time.
//!
//! With thousands of tiny assets, the workers would otherwise spend their time passing the loader's
//! lock between them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::job::{Job, PollResult};
use super::{Core, State, Task};

pub(super) const MOST_TURNS: usize = 64;
/// After this long, results are handed in and the rest goes back to the line.
const LONGEST: Duration = Duration::from_micros(500);

/// The pool can reach into it, to take back what lies behind a turn that doesn't end.
#[derive(Default)]
pub(super) struct LocalQueue(Mutex<Turns>);

#[derive(Default)]
struct Turns {
    to_play: VecDeque<Job>,
    playing: Option<Arc<Task>>,
    played: Vec<PollResult>,
    begun: u64,
}

/// How a hand went.
#[derive(Default)]
pub(super) struct Score {
    pub turns: usize,
    pub waited_for_disk: usize,
}

impl LocalQueue {
    /// Takes the next turn. If that is light, it takes up to `most` of them, and returns true.
    pub fn deal(&self, state: &mut State, most: usize) -> bool {
        let light = state.next_light_turn();
        let to_play = &mut self.0.lock().to_play;
        to_play.extend(state.next_turn());
        while to_play.len() < most && light.is_some() && state.next_light_turn() == light {
            to_play.extend(state.next_turn());
        }
        light.is_some()
    }

    /// Call this without the loader's lock.
    pub fn play(&self, core: &Core) -> Score {
        let (began, mut score) = (core.clock.now(), Score::default());
        let (mut now, mut last) = (began, None::<PollResult>);
        loop {
            let is_over =
                last.as_ref().is_some_and(|last| last.owes_read_permit) || now - began > LONGEST;
            let mut turns = self.0.lock();
            turns.played.extend(last.take());
            let next = turns.to_play.pop_front_if(|turn| {
                score.turns == 0 || !(is_over || core.has_waiting_above(turn.priority))
            });
            turns.playing = next.as_ref().map(|turn| turn.task.clone());
            turns.begun += 1;
            drop(turns);

            let Some(turn) = next else { return score };
            let played = last.insert(turn.play(&mut now));
            score.turns += 1;
            score.waited_for_disk += usize::from(played.waited_for_disk);
        }
    }

    /// Ends every turn but one that is being played. Drop `spent` without the lock.
    pub fn hand_in(&self, state: &mut State, spent: &mut Vec<Arc<Task>>) {
        let Turns { to_play, played, .. } = &mut *self.0.lock();
        let all = played.drain(..).chain(to_play.drain(..).map(Job::pass));
        spent.extend(all.map(|played| state.end_turn(played)));
    }

    /// The task that is being polled, and a number that changes with each turn.
    pub fn playing(&self) -> Option<(Arc<Task>, u64)> {
        let turns = self.0.lock();
        Some((turns.playing.clone()?, turns.begun))
    }
}
