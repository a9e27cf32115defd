//! The time between frames, in which a load goes on uploading.

use std::time::Duration;

use web_time::Instant;

use super::Runtime;

const LONGEST_REST: Duration = Duration::from_millis(40);

impl Runtime {
    /// How long the host should `rest` after a frame that kept it `busy`. It is zero except
    /// while assets load: on a software adapter, whose drawing would otherwise take every core from the
    /// workers, and behind a loading screen that [waits for the display](Self::note_display_wait).
    pub fn rest_after(&self, busy: Duration) -> Duration {
        let competes = self.shared.gpu.is_software() && self.shared.loader.stats().pending > 0;
        let for_workers = if competes { busy.min(LONGEST_REST) } else { Duration::ZERO };
        if self.uploads_at_rest() { for_workers.max(self.slack.get()) } else { for_workers }
    }

    /// Like [`rest_after`](Self::rest_after), where only the drawing rests. Behind a loading screen it may
    /// rest for longer, since the browser's own work needs the frame thread too.
    #[cfg(all(target_family = "wasm", feature = "window"))]
    pub(crate) fn drawing_pause(&self, cost: Duration) -> Duration {
        const LONGEST_BEHIND_SCREEN: Duration = Duration::from_millis(220);
        match self.shared.gpu.is_software() {
            true if self.uploads_at_rest() => (6 * cost).min(LONGEST_BEHIND_SCREEN),
            true => self.rest_after(cost),
            false => Duration::ZERO,
        }
    }

    /// Tells how long this frame's calls to get and present the surface's texture took. With vsync they
    /// block, and nothing is uploaded meanwhile, so [`rest_after`](Self::rest_after) moves that time into
    /// the rest.
    pub fn note_display_wait(&mut self, waited: Duration) {
        self.slack.note_wait(waited, self.uploads_at_rest());
    }

    /// Sleeps for `time`, between frames. Behind a loading screen it goes on uploading meanwhile, so
    /// the frame rate doesn't set the pace of a load. During play it first submits a preload's uploads, also
    /// with no time to sleep, so that the device has copied them before the next frame.
    #[cfg(not(target_family = "wasm"))]
    pub fn rest(&self, time: Duration) {
        const UPLOAD_INTERVAL: Duration = Duration::from_millis(2);
        let began = Instant::now();
        self.end_frame(None);
        while let Some(left) = time.checked_sub(began.elapsed()) {
            if !self.uploads_at_rest() {
                return std::thread::sleep(left);
            }
            std::thread::sleep(left.min(UPLOAD_INTERVAL));
            if left > UPLOAD_INTERVAL {
                self.shared.loader.pump(self.options.budget_behind_screen);
            }
        }
    }

    /// Submits `frame`. While a preload uploads, this also does the next update's pump, since copies that are
    /// submitted just before a frame hold it up.
    pub(super) fn end_frame(&self, frame: Option<wgpu::CommandBuffer>) {
        let (gpu, budget) = (&self.shared.gpu, self.options.budget_in_play);
        if gpu.is_uploading() && self.load.id().is_none() && self.early_pump.get().is_none() {
            let began = Instant::now();
            let submit = || frame.into_iter().for_each(|frame| gpu.submit_frame(frame, budget));
            self.shared.loader.pump_with(budget, submit);
            self.early_pump.set(Some(began.elapsed()));
        } else if let Some(frame) = frame {
            gpu.queue().submit([frame]);
        }
    }

    fn uploads_at_rest(&self) -> bool {
        self.load.is_stack_frozen() && self.shared.loader.stats().pending > 0
    }
}
