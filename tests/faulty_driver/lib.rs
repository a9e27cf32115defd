//! A Vulkan driver that passes every call on to Mesa's software one, and fails when told to.
//! `tests/runtime/faults.rs` compiles it. It calls itself a discrete GPU, so that it is chosen first.
//!
//! | Variable | Effect |
//! |---|---|
//! | `FAULT_LOSE_AT=N` | The device is lost from its Nth submission, poll, wait or present on |
//! | `FAULT_LARGEST_IMAGE=BYTES` | A larger image finds no memory |
//! | `FAULT_SWAPCHAINS=N` | The first N swapchains can't be made |
//! | `FAULT_PIPELINES=1` | No pipeline compiles |
//! | `FAULT_VSYNC_US=N` | Presenting waits for a display with this period, and prints the frame's submissions |

#![cfg(target_os = "linux")]
#![allow(unsafe_code, reason = "a driver is a set of C functions")]

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

const OUT_OF_DEVICE_MEMORY: i32 = -2;
const DEVICE_LOST: i32 = -4;
const UNKNOWN: i32 = -13;
const SURFACE_LOST: i32 = -1_000_000_000;
const DISCRETE_GPU: u32 = 2;

/// Every argument that matters here is a handle, a pointer or an integer.
type Word = usize;
type Lookup = unsafe extern "C" fn(Word, *const c_char) -> Word;

/// Mesa's functions that are wrapped below, by name.
static REAL: Mutex<BTreeMap<&str, Word>> = Mutex::new(BTreeMap::new());

/// Since the last present.
static SUBMISSIONS: AtomicU64 = AtomicU64::new(0);

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> Word;
}

fn mesa(name: &CStr) -> Word {
    // SAFETY: Both names are C strings. 2 is RTLD_NOW.
    let function = unsafe { dlsym(dlopen(c"libvulkan_lvp.so".as_ptr(), 2), name.as_ptr()) };
    assert_ne!(function, 0, "install mesa-vulkan-drivers");
    function
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok()?.parse().ok()
}

fn lose() -> Option<i32> {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    (CALLS.fetch_add(1, Relaxed) >= setting("FAULT_LOSE_AT")?).then_some(DEVICE_LOST)
}

fn refuse_swapchain() -> Option<i32> {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    (CALLS.fetch_add(1, Relaxed) < setting("FAULT_SWAPCHAINS")?).then_some(SURFACE_LOST)
}

fn refuse_image(create_info: Word) -> Option<i32> {
    // SAFETY: A `VkImageCreateInfo` has its width and height at byte 28.
    let [width, height] = unsafe { ((create_info + 28) as *const [u32; 2]).read() }.map(u64::from);
    (4 * width * height > setting("FAULT_LARGEST_IMAGE")?).then_some(OUT_OF_DEVICE_MEMORY)
}

fn wait_for_display() {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    if let Some(period) = setting("FAULT_VSYNC_US") {
        println!("submissions: {}", SUBMISSIONS.swap(0, Relaxed));
        std::thread::sleep(Duration::from_micros(
            period - START.elapsed().as_micros() as u64 % period,
        ));
    }
}

/// Defines `wrap`, which exchanges each of these functions for one that may fail instead, and
/// otherwise calls it and then does something more.
macro_rules! wrappers {
    ($($name:ident($($argument:ident),*) => $fault:expr, then $after:expr;)*) => {
        fn wrap(name: &CStr, real: Word) -> Word {
            $(if real != 0 && name.to_bytes() == stringify!($name).as_bytes() {
                unsafe extern "C" fn wrapper($($argument: Word),*) -> i32 {
                    let fault: Option<i32> = $fault;
                    fault.unwrap_or_else(|| {
                        let real = REAL.lock().unwrap()[stringify!($name)];
                        // SAFETY: It is the function of this name, and gets the caller's arguments.
                        let result = unsafe {
                            transmute::<Word, unsafe extern "C" fn($($argument: Word),*) -> i32>(real)($($argument),*)
                        };
                        $after;
                        result
                    })
                }
                REAL.lock().unwrap().insert(stringify!($name), real);
                return wrapper as *const () as Word;
            })*
            match name.to_bytes() {
                b"vkGetDeviceProcAddr" if real != 0 => {
                    REAL.lock().unwrap().insert("vkGetDeviceProcAddr", real);
                    device_function as *const () as Word
                }
                _ => real,
            }
        }
    };
}

wrappers! {
    vkQueueSubmit(queue, count, submits, fence) => lose(), then SUBMISSIONS.fetch_add(1, Relaxed);
    vkGetSemaphoreCounterValue(device, semaphore, value) => lose(), then {};
    vkWaitSemaphores(device, info, timeout) => lose(), then {};
    vkAcquireNextImageKHR(device, swapchain, timeout, semaphore, fence, index) => lose(), then {};
    vkQueuePresentKHR(queue, info) => lose(), then wait_for_display();
    vkCreateSwapchainKHR(device, info, allocator, out) => refuse_swapchain(), then {};
    vkCreateImage(device, info, allocator, out) => refuse_image(info), then {};
    vkCreateGraphicsPipelines(device, cache, count, infos, allocator, out) =>
        setting("FAULT_PIPELINES").map(|_| UNKNOWN), then {};
    // SAFETY: `VkPhysicalDeviceProperties` has the type at byte 16, and the second form has that at 16.
    vkGetPhysicalDeviceProperties(device, out) => None, then unsafe { *((out + 16) as *mut u32) = DISCRETE_GPU };
    vkGetPhysicalDeviceProperties2(device, out) => None, then unsafe { *((out + 32) as *mut u32) = DISCRETE_GPU };
}

/// # Safety
/// `lookup` is one of Mesa's, for `owner`, and `name` is a C string.
unsafe fn look_up(lookup: Word, owner: Word, name: *const c_char) -> Word {
    unsafe { wrap(CStr::from_ptr(name), transmute::<Word, Lookup>(lookup)(owner, name)) }
}

unsafe extern "C" fn device_function(device: Word, name: *const c_char) -> Word {
    let lookup = REAL.lock().unwrap()["vkGetDeviceProcAddr"];
    unsafe { look_up(lookup, device, name) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vk_icdGetInstanceProcAddr(instance: Word, name: *const c_char) -> Word {
    unsafe { look_up(mesa(c"vk_icdGetInstanceProcAddr"), instance, name) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> i32 {
    let real = mesa(c"vk_icdNegotiateLoaderICDInterfaceVersion");
    unsafe { transmute::<Word, unsafe extern "C" fn(*mut u32) -> i32>(real)(version) }
}
