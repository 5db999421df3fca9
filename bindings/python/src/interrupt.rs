//! Long work that Ctrl-C can stop. Python handles signals only on its main thread, so the work gets another.

use fansim::api::Watch;
use pyo3::prelude::*;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const BETWEEN_CHECKS: Duration = Duration::from_millis(20);
/// How long stopped work is waited for, so that it can clear away its unfinished files.
const GRACE: Duration = Duration::from_secs(1);
/// As much as the command's main thread has.
const STACK_BYTES: usize = 8 << 20;

#[derive(Default)]
struct Stop(AtomicBool);

impl Watch for Stop {
    fn played(&self, _: u64) -> ControlFlow<()> {
        if self.0.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// Does the work without holding the interpreter, unless a signal's handler raises an exception first.
pub fn heeding_signals<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&dyn Watch) -> T + Send + 'static,
) -> PyResult<T> {
    let (stop, (sender, mut receiver)) = (Arc::new(Stop::default()), mpsc::channel());
    let watch = stop.clone();
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let worker = thread.spawn(move || drop(sender.send(work(&*watch))))?;
    let mut wait = |time| {
        let receiver = &mut receiver;
        py.detach(move || receiver.recv_timeout(time))
    };
    loop {
        match wait(BETWEEN_CHECKS) {
            Ok(done) => return Ok(done),
            Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| {
                stop.0.store(true, Ordering::Relaxed);
                drop(wait(GRACE));
            })?,
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(worker.join().expect_err("only a panic sends nothing"))
            }
        }
    }
}
