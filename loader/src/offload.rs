//! Built-in work that owns its input. Natively that is one more `compute`. A browser runs it in a web worker,
//! which shares no memory with the frame thread.

use crate::cache::Stored;
use crate::{BoxError, Image, Job, LoadContext};

/// It must call no JavaScript, which rules out the clock too.
pub(crate) type Work<I, O> = fn(I, &Job) -> Result<O, BoxError>;

impl LoadContext {
    /// Whether [`offload`](Self::offload) copies, so that work which can borrow should do that otherwise.
    pub(crate) fn has_web_workers(&self) -> bool {
        #[cfg(target_family = "wasm")]
        return self.task().engine.event_loop().is_some_and(|it| it.workers().are_usable());
        #[cfg(not(target_family = "wasm"))]
        false
    }

    pub(crate) async fn offload<I: Stored + Send, O: Stored + Send>(
        &self,
        input: I,
        work: Work<I, O>,
    ) -> Result<O, BoxError> {
        #[cfg(target_family = "wasm")]
        let input = match self.task().engine.event_loop().filter(|_| self.has_web_workers()) {
            Some(event_loop) => match event_loop.workers().run(self.task(), input, work).await? {
                crate::browser::Offloaded::Done(output) => return Ok(output),
                crate::browser::Offloaded::Refused(input) => input,
            },
            None => input,
        };
        self.compute_built_in(|job| work(input, job)).await
    }

    /// Makes one picture of another, off the frame thread even in a browser. This is no part of the API.
    #[doc(hidden)]
    pub async fn transform_image(
        &self,
        image: Image,
        work: fn(Image, &Job) -> Result<Image, BoxError>,
    ) -> Result<Image, BoxError> {
        self.offload(image, work).await
    }
}
