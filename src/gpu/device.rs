//! Calls to wgpu that survive a lost device or a full video memory.
//!
//! wgpu panics on an error that no scope catches, and hands out an invalid resource that causes more
//! of them. So everything is made through [`Device::try_create`], and never used where that failed.
//! `wgpu::Device::poll` panics when the driver has reset. A submission does the same work, and doesn't.
//!
//! A browser's WebGPU tells of errors only later, so there only asset code can wait for them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::thread;

use futures::FutureExt;
use wgpu::ErrorFilter;

use super::GpuError;
use super::release::ReleaseQueue;

#[derive(Clone)]
pub(super) struct Device {
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    pub is_software: bool,
    pub is_opengl: bool,
    is_webgpu: bool,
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
        let is_webgpu = info.backend == wgpu::Backend::BrowserWebGpu;
        let releases = ReleaseQueue::new(is_opengl && !cfg!(target_family = "wasm"));
        Self { raw, queue, is_software, is_opengl, is_webgpu, releases, lost: Arc::default() }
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
        // In a browser, wgpu's own checks don't notice a loss.
        if self.lost.get().is_none() && !cfg!(target_family = "wasm") && !self.reports_errors() {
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
    #[cfg(not(target_family = "wasm"))]
    pub fn try_create_on_worker<T>(
        &self,
        make: impl FnOnce(&wgpu::Device) -> T,
    ) -> Result<T, GpuError> {
        let (made, result) = self.in_error_scopes(make);
        self.check_known_loss().and(result).map(|()| made)
    }

    /// Like `try_create`, and it also gets WebGPU's errors.
    #[cfg(target_family = "wasm")]
    pub async fn create<T>(&self, make: impl FnOnce(&wgpu::Device) -> T) -> Result<T, GpuError> {
        let (made, errors) = {
            let scopes = self.push_scopes();
            (make(&self.raw), scopes.map(wgpu::ErrorScopeGuard::pop))
        };
        let result = first_error(futures::future::join_all(errors).await);
        self.check().and(result).map(|()| made)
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
        // A scope would only hide its errors from the device's handler.
        if self.is_webgpu {
            return (make(&self.raw), Ok(()));
        }
        let scopes = self.push_scopes();
        (make(&self.raw), first_error(scopes.map(|scope| scope.pop().now_or_never().flatten())))
    }

    /// The innermost first. A validation error may only follow from one of the other kinds, so it counts last.
    fn push_scopes(&self) -> [wgpu::ErrorScopeGuard; 3] {
        let [validation, internal, memory] =
            [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory]
                .map(|filter| self.raw.push_error_scope(filter));
        [memory, internal, validation]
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

    #[cfg(not(target_family = "wasm"))]
    pub fn wait_until_idle(&self) {
        use std::sync::mpsc;
        use std::time::Duration;

        const POLL_INTERVAL: Duration = Duration::from_micros(250);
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

fn first_error(errors: impl IntoIterator<Item = Option<wgpu::Error>>) -> Result<(), GpuError> {
    errors.into_iter().flatten().next().map_or(Ok(()), |error| match error {
        wgpu::Error::OutOfMemory { .. } => Err(GpuError::OutOfMemory),
        other => Err(GpuError::refused(&other)),
    })
}
