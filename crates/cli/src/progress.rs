//! A progress bar for long work, and what Ctrl-C does meanwhile.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, Once, Weak};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use wavesight_capture::{Capture, Run, Trace};
use wavesight_export::Outputs;
use wavesight_model::Scope;

use crate::signals;

/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(300);
const TICK: Duration = Duration::from_millis(100);
const TEMPLATE: &str = "decoding [{bar:40}] {bytes} of {total_bytes}, {eta} left";

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);
static OUTPUTS: Mutex<Weak<Outputs>> = Mutex::new(Weak::new());

/// Runs `work`, which decodes the selected runs of `capture`, with a bar if this is a terminal.
pub fn show<T>(capture: &Capture, scope: &Scope, work: impl FnOnce() -> T) -> T {
    show_all(&[(capture, scope)], work)
}

/// Like [`show`], with one bar for several captures.
pub fn show_all<T>(inputs: &[(&Capture, &Scope)], work: impl FnOnce() -> T) -> T {
    let is_whole = inputs.iter().all(|(_, scope)| scope.takes_whole_dispatches());
    show_passes(inputs, if is_whole { 1 } else { 2 }, work)
}

/// Like [`show_all`], for work that decodes each run `passes` times.
pub fn show_passes<T>(inputs: &[(&Capture, &Scope)], passes: u64, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let runs = inputs.iter().flat_map(|(capture, scope)| capture.selected_runs(&scope.dispatches));
    let runs = Vec::from_iter(runs);
    let (working, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            draw(&runs, passes, |time| done.recv_timeout(time) == Err(RecvTimeoutError::Timeout))
        });
        let _working = working;
        work()
    })
}

fn draw(runs: &[&Run], passes: u64, still_working_after: impl Fn(Duration) -> bool) {
    if !still_working_after(PATIENCE) {
        return;
    }
    let total = runs.iter().flat_map(|run| run.traces()).map(Trace::size).sum();
    let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
    let bar = ProgressBar::new(total).with_style(style.progress_chars("=> "));
    if let Ok(mut shown) = BAR.lock() {
        *shown = Some(bar.clone());
    }
    handle_interrupts();
    while total > 0 && still_working_after(TICK) {
        bar.set_position(runs.iter().map(|run| run.decoded_bytes()).sum::<u64>() / passes);
    }
    bar.finish_and_clear();
}

/// Makes Ctrl-C and a request to terminate remove whatever `outputs` has not committed.
pub fn guard(outputs: Outputs) -> Arc<Outputs> {
    let outputs = Arc::new(outputs);
    if let Ok(mut guarded) = OUTPUTS.lock() {
        *guarded = Arc::downgrade(&outputs);
    }
    handle_interrupts();
    outputs
}

fn handle_interrupts() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        signals::before_dying(|| {
            if let Some(outputs) = OUTPUTS.lock().ok().and_then(|outputs| outputs.upgrade()) {
                outputs.abandon();
            }
            if let Some(bar) = BAR.lock().ok().and_then(|mut bar| bar.take()) {
                bar.finish_and_clear();
            }
        });
    });
}
