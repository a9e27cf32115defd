//! Finds an adapter that works.

use wgpu::{DeviceType, PowerPreference};

use super::device::Device;
use super::{Gpu, GpuError};

impl Gpu {
    /// Opens the adapters that can draw to `surface`, the best first, until one passes `test`.
    pub(crate) async fn open_first(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface<'_>>,
        test: impl Fn(&Self) -> Result<(), GpuError>,
    ) -> Result<(Self, wgpu::Adapter), GpuError> {
        let power_preference =
            PowerPreference::from_env().unwrap_or(PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions {
            power_preference,
            compatible_surface: surface,
            ..Default::default()
        };
        let best = instance
            .request_adapter(&options)
            .await
            .map_err(|error| GpuError::NoAdapter(error.to_string()))?;
        let best_info = best.get_info();
        // The next to try is the last.
        let (mut adapters, mut failures) = (vec![best], Vec::new());
        while let Some(adapter) = adapters.pop() {
            let tested = |gpu| test(&gpu).map(|()| gpu).map_err(|error| error.to_string());
            match Self::open_adapter(&adapter).await.and_then(tested) {
                Ok(gpu) => {
                    failures.iter().for_each(|failure| log::warn!("passed over {failure}"));
                    return Ok((gpu, adapter));
                }
                Err(cause) => {
                    let info = adapter.get_info();
                    failures.push(format!("{} on {:?}: {cause}", info.name, info.backend));
                }
            }
            // Listing the others takes time, and the best nearly always works.
            if failures.len() == 1 {
                adapters = instance.enumerate_adapters(wgpu::Backends::all()).await;
                adapters.retain(|adapter| {
                    adapter.get_info() != best_info
                        && surface.is_none_or(|surface| adapter.is_surface_supported(surface))
                });
                adapters.sort_by_key(|it| rank(it.get_info().device_type, power_preference));
                adapters.reverse();
            }
        }
        Err(GpuError::NoDevice(failures.join("; ")))
    }

    async fn open_adapter(adapter: &wgpu::Adapter) -> Result<Self, String> {
        let wanted = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wgpu::Features::TEXTURE_COMPRESSION_BC,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) =
            adapter.request_device(&wanted).await.map_err(|error| error.to_string())?;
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
