//! Mapped buffers that workers fill and the main thread only copies from.
//!
//! The bytes of one submission are bounded by a window. It follows the pump's budget, so slices are
//! small during play and large behind a loading screen. Their room comes free when they are submitted,
//! unless the device has fallen behind, so workers fill the next frame's while it copies.
//!
//! A worker can lose its core while it holds the pool's lock, so the main thread never waits for
//! that. Changes to the pool are messages, which whoever has the lock applies.

mod pool;
#[cfg(test)]
mod test;

use std::future::poll_fn;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, fence};
use std::sync::{Arc, Weak};
use std::task::Context;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use futures::FutureExt;
use futures::channel::oneshot;
use greenroom_loader::{BoxError, Priority};
use parking_lot::Mutex;
use web_time::Instant;

use super::device::Device;
use super::release::ReleaseOnMain;
use pool::{Message, Pool, Room, Waiter};

const SMALLEST_BUFFER: u64 = 16 << 10;
const LARGEST_SLICE: u64 = 4 << 20;
const SMALLEST_WINDOW: u64 = 1 << 20;
const LARGEST_WINDOW: u64 = 16 << 20;
/// The window that each second of budget earns, while submitting stays within the budget.
const WINDOW_PER_SECOND: f64 = 6.5e9;
/// A device may be this many windows behind, as it is some frames behind.
const WINDOWS_IN_FLIGHT: u64 = 3;
/// After this many pumps with nothing to upload, the buffers are freed, one a pump.
const IDLE_PUMPS: u32 = 120;

pub(super) struct Staging {
    device: Device,
    window: AtomicU64,
    live_leases: AtomicUsize,
    /// Recorded, and not yet copied by the device.
    bytes_in_flight: AtomicU64,
    idle_pumps: AtomicU32,
    sender: Sender<Message>,
    inbox: Receiver<Message>,
    pool: Mutex<Pool>,
    /// Workers never lock this.
    recorded: Mutex<Recorded>,
}

#[derive(Default)]
struct Recorded {
    /// The copies since the last submission.
    encoder: Option<wgpu::CommandEncoder>,
    bytes: u64,
    /// Of those, and of earlier ones while the device is behind.
    leases: Vec<Lease>,
}

pub(super) struct Buffer {
    raw: wgpu::Buffer,
    _release: ReleaseOnMain,
}

/// Room in the window. Dropping it gives the room back.
pub(super) struct Lease {
    staging: Weak<Staging>,
    room: Room,
}

impl Staging {
    pub fn new(device: Device) -> Self {
        let (sender, inbox) = crossbeam_channel::unbounded();
        Self {
            device,
            window: SMALLEST_WINDOW.into(),
            live_leases: 0.into(),
            bytes_in_flight: 0.into(),
            idle_pumps: 0.into(),
            sender,
            inbox,
            pool: Mutex::default(),
            recorded: Mutex::default(),
        }
    }

    /// The most that one buffer should carry now. A power of two.
    pub fn slice_size(&self) -> u64 {
        (1 << (self.window.load(Relaxed) / 4).ilog2()).min(LARGEST_SLICE)
    }

    /// Waits for room for `bytes`. Only leases and waiters of at least this priority are in its way.
    /// `priority` is asked at each poll, and a change queues the request anew.
    pub async fn lease(self: &Arc<Self>, bytes: u64, priority: impl Fn() -> Priority) -> Lease {
        let (size, mut request) = (bytes.max(SMALLEST_BUFFER), None);
        let poll = |cx: &mut Context| {
            let priority = priority().max(Priority::Idle);
            request.take_if(|(asked_at, _)| *asked_at != priority);
            let (_, lease) = request.get_or_insert_with(|| {
                let (reply, lease) = oneshot::channel();
                self.send(Message::Request(Waiter { room: Room { size, priority }, reply }));
                (priority, lease)
            });
            lease.poll_unpin(cx)
        };
        poll_fn(poll).await.expect("the pool keeps a waiter until it is served or cancelled")
    }

    /// A free, mapped buffer of the lease's size. It waits for the pool's lock, so call it on a worker.
    pub fn recycled(self: &Arc<Self>, lease: &Lease) -> Option<Buffer> {
        let size = lease.buffer_size();
        let mut pool = self.pool.lock();
        self.inbox.try_iter().for_each(|message| pool.apply(message));
        let recycled = pool.take_free(size);
        // Buffers of other sizes make way, and are freed here, outside the lock.
        let surplus = if recycled.is_none() { pool.take_surplus() } else { Vec::new() };
        drop(pool);
        self.serve();
        drop(surplus);
        recycled
    }

    /// Call it inside `Gpu::create`.
    pub fn new_buffer(&self, size: u64) -> Buffer {
        let raw = self.device.raw.create_buffer(&wgpu::BufferDescriptor {
            label: Some("staging"),
            size,
            usage: wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: true,
        });
        Buffer { _release: self.device.releases.guard(|| raw.clone()), raw }
    }

    pub fn fill(
        &self,
        buffer: &Buffer,
        write: impl FnOnce(&mut wgpu::BufferViewMut),
    ) -> Result<(), BoxError> {
        self.device.check_known_loss()?;
        write(&mut buffer.raw.get_mapped_range_mut(..)?);
        // Unmapping may flush the whole buffer, so the main thread does it only where it must.
        if !self.device.is_opengl {
            buffer.raw.unmap();
        }
        Ok(())
    }

    /// Records copies from `buffer`, which returns to the pool once the device has done them.
    pub fn record(
        &self,
        buffer: Buffer,
        lease: Lease,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) {
        if self.device.is_opengl {
            buffer.raw.unmap();
        }
        let (mut recorded, staging, bytes) =
            (self.recorded.lock(), lease.staging.clone(), lease.room.size);
        recorded.leases.push(lease);
        recorded.bytes += bytes;
        self.bytes_in_flight.fetch_add(bytes, Relaxed);
        let new = || self.device.raw.create_command_encoder(&Default::default());
        let encoder = recorded.encoder.get_or_insert_with(new);
        copy(encoder, &buffer.raw);
        encoder.map_buffer_on_submit(
            &buffer.raw.clone(),
            wgpu::MapMode::Write,
            ..,
            move |mapped| {
                let Some(staging) = staging.upgrade() else { return };
                staging.bytes_in_flight.fetch_sub(bytes, Relaxed);
                if mapped.is_ok() {
                    staging.send(Message::Recycle(buffer));
                }
            },
        );
    }

    pub fn is_busy(&self) -> bool {
        self.live_leases.load(Relaxed) > 0 || self.bytes_in_flight.load(Relaxed) > 0
    }

    /// Submits what was recorded and collects finished buffers. It runs after every pump, so
    /// uploads go on while nothing is drawn.
    pub fn submit(self: &Arc<Self>, budget: Duration) {
        self.submit_behind(None, budget);
    }

    /// Like `submit`, with a `frame` ahead of the copies in the same submission.
    pub fn submit_behind(
        self: &Arc<Self>,
        mut frame: Option<wgpu::CommandBuffer>,
        budget: Duration,
    ) {
        if !self.is_busy() {
            self.window.store(widest_window(budget), Relaxed);
            self.free_a_buffer_if_idle();
        } else if self.device.check().is_err() {
            // A lost device gives no lease back. Those who wait get one anyway, and fail at their next call.
            self.window.store(u64::MAX, Relaxed);
        } else {
            self.idle_pumps.store(0, Relaxed);
            let factor = self.submit_copies(frame.take()).map_or(1.0, |time| change(time, budget));
            let tuned = (self.window.load(Relaxed) as f64 * factor) as u64;
            let window = tuned.clamp(SMALLEST_WINDOW, widest_window(budget));
            self.window.store(window, Relaxed);
            if self.bytes_in_flight.load(Relaxed)
                <= (WINDOWS_IN_FLIGHT * window).min(LARGEST_WINDOW)
            {
                let submitted = std::mem::take(&mut self.recorded.lock().leases);
                drop(submitted);
            }
        }
        frame.map(|frame| self.device.queue.submit([frame]));
        self.serve();
    }

    /// Returns the time that fewer bytes would have shortened, where there were any.
    fn submit_copies(&self, mut frame: Option<wgpu::CommandBuffer>) -> Option<Duration> {
        let mut recorded = self.recorded.lock();
        let encoder = recorded.encoder.take();
        let new_bytes = std::mem::take(&mut recorded.bytes);
        drop(recorded);
        // OpenGL copies within the submission, which therefore has to be timed alone.
        frame.take_if(|_| self.device.is_opengl).map(|frame| self.device.queue.submit([frame]));
        // A software adapter waits in it for the last copies, if those are unfinished.
        let waits = self.device.is_software && {
            self.device.poll();
            self.bytes_in_flight.load(Relaxed) > new_bytes
        };
        let began = Instant::now();
        let (copies, encoding) = (encoder.map(wgpu::CommandEncoder::finish), began.elapsed());
        match (frame, copies) {
            (None, None) => self.device.poll(),
            // This also collects the finished buffers.
            (frame, copies) => _ = self.device.queue.submit(frame.into_iter().chain(copies)),
        }
        (new_bytes > 0)
            .then(|| if waits || self.device.is_opengl { began.elapsed() } else { encoding })
    }

    fn free_a_buffer_if_idle(&self) {
        if self.idle_pumps.load(Relaxed) < IDLE_PUMPS {
            self.idle_pumps.fetch_add(1, Relaxed);
            return;
        }
        let oldest = self.pool.try_lock().and_then(|mut pool| pool.take_oldest());
        drop(oldest);
    }

    fn send(self: &Arc<Self>, message: Message) {
        // It can't fail while `self` has the receiver.
        let _ = self.sender.send(message);
        fence(SeqCst);
        self.serve();
    }

    /// Applies the messages, and grants the leases that now fit. Where another thread has the lock,
    /// this leaves the work to it: every holder looks at the inbox again after unlocking.
    fn serve(self: &Arc<Self>) {
        while let Some(mut pool) = self.pool.try_lock() {
            self.inbox.try_iter().for_each(|message| pool.apply(message));
            let admitted = pool.admit(self.window.load(Relaxed));
            drop(pool);
            for Waiter { room, reply } in admitted {
                self.live_leases.fetch_add(1, Relaxed);
                // If the waiter has just been cancelled, this drops the lease.
                let _ = reply.send(Lease { staging: Arc::downgrade(self), room });
            }
            fence(SeqCst);
            if self.inbox.is_empty() {
                return;
            }
        }
    }
}

/// The factor for the window, after a submission that took `time`.
fn change(time: Duration, budget: Duration) -> f64 {
    let spare = budget.as_secs_f64() / time.as_secs_f64();
    match widest_window(budget) {
        // Behind a screen, speed counts for more than even frames.
        LARGEST_WINDOW => {
            if spare < 1.0 {
                0.5
            } else {
                2.0
            }
        }
        // Half of the budget is for recording.
        _ => (spare / 2.0).clamp(0.25, 1.1),
    }
}

fn widest_window(budget: Duration) -> u64 {
    ((budget.as_secs_f64() * WINDOW_PER_SECOND) as u64).clamp(SMALLEST_WINDOW, LARGEST_WINDOW)
}

impl Lease {
    /// Buffers come in few sizes, so that they can be used again.
    pub fn buffer_size(&self) -> u64 {
        self.room.size.next_power_of_two()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(staging) = self.staging.upgrade() {
            staging.live_leases.fetch_sub(1, Relaxed);
            staging.send(Message::Release(self.room));
        }
    }
}
