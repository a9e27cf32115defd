use std::cell::RefCell;

thread_local!(static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

struct ToThread;

impl log::Log for ToThread {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("greenroom")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            WARNINGS.with_borrow_mut(|warnings| warnings.push(record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

/// The warnings and errors that this test has logged since the last call.
pub fn take_warnings() -> String {
    if log::set_logger(&ToThread).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    WARNINGS.take().join("\n")
}
