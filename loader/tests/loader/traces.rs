//! What a game's own `tracing` subscriber is told.

use std::sync::mpsc::{Sender, channel};

use greenroom_loader::*;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::support::*;

const PATH: &str = "traced.png";

/// Sends the names of the spans and events that are about `PATH`.
struct Names(Sender<&'static str>);

impl Subscriber for Names {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target() == "greenroom_loader"
    }

    fn new_span(&self, span: &Attributes) -> Id {
        if span.values().to_string().contains(PATH) {
            let _ = self.0.send(span.metadata().name());
        }
        Id::from_u64(1)
    }

    fn event(&self, event: &Event) {
        event.record(&mut |_: &_, value: &dyn std::fmt::Debug| {
            if format!("{value:?}").contains(PATH) {
                let _ = self.0.send(event.metadata().name());
            }
        });
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn each_step_of_an_asset_is_traced_with_its_path() {
    let (sender, names) = channel();
    tracing::subscriber::set_global_default(Names(sender)).unwrap();
    load_bytes::<Image>(PATH, &png(2, 2, [0; 4])).unwrap();
    let mut names = Vec::from_iter(names.try_iter());
    names.dedup();
    assert_eq!(names, ["requested", "weigh", "read", "decode", "finished"]);
}
