//! The loop on a remote's thread. The loader's workers reach it only through a channel.

mod bandwidth;
mod downloader;
mod queue;
mod transfer;
mod want;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::channel::mpsc::UnboundedReceiver;
use futures::future::{Fuse, FusedFuture};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt, select_biased};

pub(super) use bandwidth::Bandwidth;
use downloader::Downloader;
pub(super) use queue::{Extent, Urgency};
pub(super) use transfer::Transfer;
pub(super) use want::{Order, Waiter, Want};

use super::catalog::Catalog;
use super::http::Server;
use super::thread::pause;

/// While anything is wanted, priorities and cancels are looked at this often.
const TICK: Duration = Duration::from_millis(20);
/// Each look visits all wants, so with very many it comes more seldom.
const TICK_PER_WANT: Duration = Duration::from_micros(4);
/// A load's orders come in a burst, and in no useful order. Requests wait for a gap of this length in that.
const GATHERING_GAP: Duration = Duration::from_millis(1);
const MOST_GATHERING_GAPS: usize = 10;

pub(super) enum Message {
    Order(Order),
    /// Something to do off the sender's thread, in order with the others.
    Run(Box<dyn FnOnce() + Send>),
}

/// It ends when the channel is closed.
pub(super) async fn serve(
    mut inbox: UnboundedReceiver<Message>,
    catalog: Arc<dyn Catalog>,
    server: Arc<Server>,
    bandwidth: Arc<Bandwidth>,
) {
    let (mut downloader, mut transfers) =
        (Downloader::new(catalog, server, bandwidth), FuturesUnordered::new());
    let (mut tick, mut gathering) = (pin!(Fuse::terminated()), pin!(Fuse::terminated()));
    let (mut has_new_orders, mut gaps) = (false, 0);
    loop {
        select_biased! {
            () = tick => downloader.refresh(),
            ended = transfers.select_next_some() => downloader.end(ended),
            message = inbox.next() => match message {
                Some(Message::Order(order)) => has_new_orders |= downloader.take_order(order),
                Some(Message::Run(act)) => act(),
                None => return,
            },
            () = gathering => gaps += 1,
        }
        if gathering.is_terminated() {
            if std::mem::take(&mut has_new_orders) && gaps < MOST_GATHERING_GAPS {
                gathering.set(pause(GATHERING_GAP).fuse());
            } else {
                gaps = 0;
                transfers.extend(std::iter::from_fn(|| downloader.poll_start()));
            }
        }
        if tick.is_terminated() && downloader.wants() > 0 {
            tick.set(pause(TICK + TICK_PER_WANT * downloader.wants() as u32).fuse());
        }
    }
}
