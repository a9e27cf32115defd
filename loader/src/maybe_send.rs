//! Futures have to be `Send`, except in a browser. There they all run on one thread, and those that await a
//! JavaScript promise never are.

#[cfg(not(target_family = "wasm"))]
pub use std::marker::Send as MaybeSend;

use futures::future::BoxFuture;

/// `Send` outside a browser. Here, any type.
#[cfg(target_family = "wasm")]
pub trait MaybeSend {}
#[cfg(target_family = "wasm")]
impl<T> MaybeSend for T {}

pub(crate) fn boxed<'a, F: Future + MaybeSend + 'a>(future: F) -> BoxFuture<'a, F::Output> {
    #[cfg(target_family = "wasm")]
    let future = send_wrapper::SendWrapper::new(future);
    Box::pin(future)
}
