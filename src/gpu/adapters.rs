//! Finds an adapter that works.

use futures::executor::block_on;
use wgpu::{DeviceType, PowerPreference};

use super::device::Device;
use super::{Gpu, GpuError};

impl Gpu {
    /// Opens the adapters that can draw to `surface`, the best first, until one passes `test`.
    pub(crate) fn open_first(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
        test: impl Fn(&Self) -> Result<(), GpuError>,
    ) -> Result<(Self, wgpu::Adapter), GpuError> {
        let power_preference =
            PowerPreference::from_env().unwrap_or(PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions {
            power_preference,
            compatible_surface: surface,
            ..Default::default()
        };
        let best = block_on(instance.request_adapter(&options))
            .map_err(|error| GpuError::NoAdapter(error.to_string()))?;
        let best_info = best.get_info();
        // Listing them takes time, and the best nearly always works.
        let others = std::iter::once_with(|| {
            let mut all = block_on(instance.enumerate_adapters(wgpu::Backends::all()));
            all.retain(|adapter| {
                adapter.get_info() != best_info
                    && surface.is_none_or(|surface| adapter.is_surface_supported(surface))
            });
            all.sort_by_key(|adapter| rank(adapter.get_info().device_type, power_preference));
            all
        });

        let mut failures = Vec::new();
        for adapter in std::iter::once(best).chain(others.flatten()) {
            let tested = |gpu| test(&gpu).map(|()| gpu).map_err(|error| error.to_string());
            match Self::open_adapter(&adapter).and_then(tested) {
                Ok(gpu) => {
                    failures.iter().for_each(|failure| log::warn!("passed over {failure}"));
                    return Ok((gpu, adapter));
                }
                Err(cause) => {
                    let info = adapter.get_info();
                    failures.push(format!("{} on {:?}: {cause}", info.name, info.backend));
                }
            }
        }
        Err(GpuError::NoDevice(failures.join("; ")))
    }

    fn open_adapter(adapter: &wgpu::Adapter) -> Result<Self, String> {
        let wanted = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wgpu::Features::TEXTURE_COMPRESSION_BC,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) =
            block_on(adapter.request_device(&wanted)).map_err(|error| error.to_string())?;
        Ok(Self::on(Device::owned(device, queue)))
    }
}

fn rank(device: DeviceType, preference: PowerPreference) -> u8 {
    match device {
        DeviceType::IntegratedGpu if preference == PowerPreference::LowPower => 0,
        DeviceType::DiscreteGpu => 1,
        DeviceType::IntegratedGpu => 2,
        DeviceType::Other => 3,
        DeviceType::VirtualGpu => 4,
        DeviceType::Cpu => 5,
    }
}
