//! Calls to wgpu that survive a lost device or a full video memory.
//!
//! wgpu panics on an error that no scope catches, and hands out an invalid resource that causes more
//! of them. So everything is made through [`Device::try_create`], and never used where that failed.
//! `wgpu::Device::poll` panics when the driver has reset. A submission does the same work, and doesn't.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use futures::FutureExt;
use wgpu::ErrorFilter;

use super::GpuError;
use super::release::ReleaseQueue;

const POLL_INTERVAL: Duration = Duration::from_micros(250);

#[derive(Clone)]
pub(super) struct Device {
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    pub is_software: bool,
    pub is_opengl: bool,
    pub releases: ReleaseQueue,
    /// Why it was lost, once that is known.
    lost: Arc<OnceLock<String>>,
}

impl Device {
    /// Leaves the device's callbacks to the host.
    pub fn borrowed(raw: wgpu::Device, queue: wgpu::Queue) -> Self {
        let info = raw.adapter_info();
        let is_software = info.device_type == wgpu::DeviceType::Cpu;
        let is_opengl = info.backend == wgpu::Backend::Gl;
        let releases = ReleaseQueue::new(is_opengl);
        Self { raw, queue, is_software, is_opengl, releases, lost: Arc::default() }
    }

    /// Sets the callbacks, to learn why it is lost and to guard the game's own calls too.
    pub fn owned(raw: wgpu::Device, queue: wgpu::Queue) -> Self {
        let device = Self::borrowed(raw, queue);
        let lost = device.lost.clone();
        device.raw.set_device_lost_callback(move |reason, message| {
            let _ = lost.set(if message.is_empty() { format!("{reason:?}") } else { message });
        });
        let (lost, main_thread) = (device.lost.clone(), thread::current().id());
        device.raw.on_uncaptured_error(Arc::new(move |error| match error {
            _ if lost.get().is_some() => {}
            // The game now holds an invalid resource. Ending as for a loss lets it save.
            wgpu::Error::OutOfMemory { .. } if thread::current().id() == main_thread => {
                let _ = lost.set(GpuError::OutOfMemory.to_string());
            }
            // On a worker, this fails only the asset.
            wgpu::Error::OutOfMemory { .. } => panic!("{}", GpuError::OutOfMemory),
            error => panic!("wgpu error: {error}"),
        }));
        device
    }

    /// Fails where the device is lost.
    pub fn check(&self) -> Result<(), GpuError> {
        if self.lost.get().is_none() && !self.reports_errors() {
            self.give_up("its driver has reset or failed, or it was destroyed");
        }
        self.check_known_loss()
    }

    /// Like `check`, but only from what has been found out already.
    pub fn check_known_loss(&self) -> Result<(), GpuError> {
        self.lost.get().map_or(Ok(()), |cause| Err(GpuError::Lost(cause.clone())))
    }

    /// Makes it count as lost.
    pub fn give_up(&self, cause: impl ToString) {
        let _ = self.lost.set(cause.to_string());
    }

    pub fn try_create<T>(&self, make: impl FnOnce(&wgpu::Device) -> T) -> Result<T, GpuError> {
        let (made, result) = self.catch_errors(make);
        result.map(|()| made)
    }

    /// Like `try_create`, but it may miss a loss that the main thread hasn't found yet. Looking for
    /// one holds a lock that the main thread needs, and that thread looks before it uses the result.
    pub fn try_create_on_worker<T>(
        &self,
        make: impl FnOnce(&wgpu::Device) -> T,
    ) -> Result<T, GpuError> {
        let (made, result) = self.in_error_scopes(make);
        self.check_known_loss().and(result).map(|()| made)
    }

    /// Where this fails, what `make` returns may hold invalid resources.
    pub fn catch_errors<T>(
        &self,
        make: impl FnOnce(&wgpu::Device) -> T,
    ) -> (T, Result<(), GpuError>) {
        let (made, result) = self.in_error_scopes(make);
        (made, self.check().and(result))
    }

    fn in_error_scopes<T>(
        &self,
        make: impl FnOnce(&wgpu::Device) -> T,
    ) -> (T, Result<(), GpuError>) {
        let validation = self.raw.push_error_scope(ErrorFilter::Validation);
        let internal = self.raw.push_error_scope(ErrorFilter::Internal);
        let memory = self.raw.push_error_scope(ErrorFilter::OutOfMemory);
        let made = make(&self.raw);
        // A validation error may only follow from one of the other kinds, so it counts last.
        let error = match [memory, internal, validation].map(pop).into_iter().flatten().next() {
            Some(wgpu::Error::OutOfMemory { .. }) => Some(GpuError::OutOfMemory),
            other => other.as_ref().map(GpuError::refused),
        };
        (made, error.map_or(Ok(()), Err))
    }

    /// Runs the callbacks of the work that has finished.
    pub fn poll(&self) {
        if self.is_software {
            // There a submission would wait for the last one to finish, and no driver resets.
            // Should it fail all the same, `check` reports that.
            let _ = catch_unwind(AssertUnwindSafe(|| self.raw.poll(wgpu::PollType::Poll)));
        } else {
            self.queue.submit([]);
        }
    }

    pub fn wait_until_idle(&self) {
        let (sender, done) = mpsc::channel();
        self.queue.on_submitted_work_done(move || _ = sender.send(()));
        loop {
            self.poll();
            if self.check().is_err()
                || done.recv_timeout(POLL_INTERVAL) != Err(mpsc::RecvTimeoutError::Timeout)
            {
                return;
            }
        }
    }

    /// A lost device reports no errors, so a call that is always wrong tells whether it is. The only
    /// other way to learn that is the lost callback, of which there is one, and it may be the host's.
    fn reports_errors(&self) -> bool {
        let scope = self.raw.push_error_scope(ErrorFilter::Validation);
        drop(self.raw.create_buffer(&wgpu::BufferDescriptor {
            label: Some("invalid, to tell whether the device is lost"),
            size: 0,
            usage: wgpu::BufferUsages::empty(),
            mapped_at_creation: false,
        }));
        scope.pop().now_or_never().is_none_or(|error| error.is_some())
    }
}

/// Native backends answer at once.
fn pop(scope: wgpu::ErrorScopeGuard) -> Option<wgpu::Error> {
    scope.pop().now_or_never().flatten()
}
