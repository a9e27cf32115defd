//! Mapped buffers that workers fill and the main thread only copies from.
//!
//! The bytes on their way are bounded by a window. It follows the pump's budget, so slices are
//! small during play and large behind a loading screen.

#[cfg(test)]
mod test;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::sync::{Arc, Weak};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use greenroom_loader::Priority;
use parking_lot::Mutex;

const SMALLEST_BUFFER: u64 = 16 << 10;
const LARGEST_SLICE: u64 = 4 << 20;
const SMALLEST_WINDOW: u64 = 1 << 20;
const LARGEST_WINDOW: u64 = 32 << 20;
/// The window that each second of budget earns, while submitting stays within the budget.
const WINDOW_PER_SECOND: f64 = 4e9;
/// After this many pumps with nothing to upload, the buffers are freed, one a pump.
const IDLE_PUMPS: u32 = 120;

pub(super) struct Staging {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pool: Mutex<Pool>,
    /// The copies recorded since the last submission.
    encoder: Mutex<Option<wgpu::CommandEncoder>>,
}

struct Pool {
    /// Mapped and unused, oldest first.
    free: Vec<wgpu::Buffer>,
    free_bytes: u64,
    lent_bytes: u64,
    window: u64,
    waiters: BTreeMap<QueueKey, Waker>,
    requests: u64,
    idle_pumps: u32,
}

type QueueKey = (Reverse<Priority>, u64);

/// Room in the window. Dropping it gives the room back.
pub(super) struct Lease {
    staging: Weak<Staging>,
    size: u64,
}

/// Keeps a waiter's place, and gives it up when the waiter is served or cancelled.
struct Waiter<'a>(&'a Staging, QueueKey);

impl Staging {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let pool = Pool {
            free: Vec::new(),
            free_bytes: 0,
            lent_bytes: 0,
            window: SMALLEST_WINDOW,
            waiters: BTreeMap::new(),
            requests: 0,
            idle_pumps: 0,
        };
        Self { device, queue, pool: pool.into(), encoder: None.into() }
    }

    /// The most that one buffer should carry now. A power of two.
    pub fn slice_size(&self) -> u64 {
        (1 << (self.pool.lock().window / 4).ilog2()).min(LARGEST_SLICE)
    }

    /// Waits for room for `bytes`, behind any waiter of at least the same priority.
    pub async fn lease(self: &Arc<Self>, bytes: u64, priority: Priority) -> Lease {
        let size = bytes.max(SMALLEST_BUFFER).next_power_of_two();
        let waiter = Waiter(self, (Reverse(priority), self.pool.lock().next_request()));
        poll_fn(|cx| {
            let mut pool = self.pool.lock();
            let is_first =
                pool.waiters.first_key_value().is_none_or(|(first, _)| *first >= waiter.1);
            if is_first && (pool.lent_bytes == 0 || pool.lent_bytes + size <= pool.window) {
                pool.lent_bytes += size;
                return Poll::Ready(Lease { staging: Arc::downgrade(self), size });
            }
            pool.waiters.insert(waiter.1, cx.waker().clone());
            Poll::Pending
        })
        .await
    }

    /// A mapped buffer of the lease's size.
    pub fn buffer(&self, lease: &Lease) -> wgpu::Buffer {
        let mut pool = self.pool.lock();
        if let Some(index) = pool.free.iter().rposition(|buffer| buffer.size() == lease.size) {
            pool.free_bytes -= lease.size;
            return pool.free.remove(index);
        }
        // Buffers of other sizes make way, here on a worker.
        let mut surplus = Vec::new();
        while !pool.free.is_empty() && pool.free_bytes + pool.lent_bytes > LARGEST_WINDOW {
            surplus.push(pool.take_oldest());
        }
        drop(pool);
        drop(surplus);
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("staging"),
            size: lease.size,
            usage: wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: true,
        })
    }

    /// Records copies from `buffer`, which returns to the pool once the device has done them.
    pub fn record(
        &self,
        buffer: wgpu::Buffer,
        lease: Lease,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) {
        let mut encoder = self.encoder.lock();
        let encoder =
            encoder.get_or_insert_with(|| self.device.create_command_encoder(&Default::default()));
        copy(encoder, &buffer);
        encoder.map_buffer_on_submit(&buffer.clone(), wgpu::MapMode::Write, .., move |mapped| {
            if let (Ok(()), Some(staging)) = (mapped, lease.staging.upgrade()) {
                let mut pool = staging.pool.lock();
                pool.free_bytes += lease.size;
                pool.free.push(buffer);
            }
            drop(lease);
        });
    }

    /// Submits what was recorded and collects finished buffers. It runs after every pump, so
    /// uploads go on while nothing is drawn.
    pub fn submit(&self, budget: Duration) {
        let encoder = self.encoder.lock().take();
        if self.pool.lock().shrink_if_idle(budget) {
            return;
        }
        let began = Instant::now();
        if let Some(encoder) = encoder {
            self.queue.submit([encoder.finish()]);
        }
        // This fails only for a lost device, which the runtime reports.
        let _ = self.device.poll(wgpu::PollType::Poll);

        let mut pool = self.pool.lock();
        let tuned = if began.elapsed() > budget { pool.window / 2 } else { pool.window * 2 };
        pool.window = tuned.clamp(SMALLEST_WINDOW, widest_window(budget));
        drop(pool);
        self.wake_first();
    }

    fn wake_first(&self) {
        let first = self.pool.lock().waiters.values().next().cloned();
        first.into_iter().for_each(Waker::wake);
    }
}

impl Pool {
    fn next_request(&mut self) -> u64 {
        self.requests += 1;
        self.requests
    }

    fn take_oldest(&mut self) -> wgpu::Buffer {
        let oldest = self.free.remove(0);
        self.free_bytes -= oldest.size();
        oldest
    }

    fn shrink_if_idle(&mut self, budget: Duration) -> bool {
        if self.lent_bytes > 0 {
            self.idle_pumps = 0;
            return false;
        }
        self.window = widest_window(budget);
        self.idle_pumps = self.idle_pumps.saturating_add(1);
        if self.idle_pumps > IDLE_PUMPS && !self.free.is_empty() {
            self.take_oldest();
        }
        true
    }
}

fn widest_window(budget: Duration) -> u64 {
    ((budget.as_secs_f64() * WINDOW_PER_SECOND) as u64).clamp(SMALLEST_WINDOW, LARGEST_WINDOW)
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(staging) = self.staging.upgrade() {
            staging.pool.lock().lent_bytes -= self.size;
            staging.wake_first();
        }
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        let waker = self.0.pool.lock().waiters.remove(&self.1);
        if waker.is_some() {
            self.0.wake_first();
        }
    }
}
