//! Cleaning up when the user or the system ends the program.

#[cfg(unix)]
use std::sync::{Mutex, PoisonError, mpsc};

/// Held from a signal to the program's death, so that `main` cannot end it some other way first.
/// While it holds a sender, signals go there and end nothing.
#[cfg(unix)]
static DYING: Mutex<Option<mpsc::Sender<Signal>>> = Mutex::new(None);
#[cfg(unix)]
static CLEAN_UPS: Mutex<Vec<fn()>> = Mutex::new(Vec::new());

/// The number of a signal, and its `si_code`, which tells who sent it.
#[cfg(unix)]
pub type Signal = (libc::c_int, libc::c_int);

/// Has Ctrl-C, a hang-up or a request to terminate call `clean_up`, and then take its usual course.
#[cfg(unix)]
pub fn before_dying(clean_up: fn()) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::{SignalsInfo, exfiltrator::WithRawSiginfo};

    let clean_ups = || CLEAN_UPS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut all = clean_ups();
    all.push(clean_up);
    // With a thread for each, the first to finish would end the program before the others had.
    if all.len() > 1 {
        return;
    }
    let heeded = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    // Without a handler the program still dies, only less tidily.
    let Ok(mut signals) = SignalsInfo::<WithRawSiginfo>::new(heeded) else { return };
    std::thread::spawn(move || {
        for signal in &mut signals {
            let dying = DYING.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(diverted) = &*dying {
                let _ = diverted.send((signal.si_signo, signal.si_code));
                continue;
            }
            clean_ups().iter().for_each(|clean_up| clean_up());
            let _ = signal_hook::low_level::emulate_default_handler(signal.si_signo);
        }
    });
}

/// Gives `work` the signals that [`before_dying`] has caught, in place of their usual course. Those
/// that it leaves unread are returned with its result.
#[cfg(target_os = "linux")]
pub fn divert<T>(work: impl FnOnce(&mpsc::Receiver<Signal>) -> T) -> (T, Vec<Signal>) {
    let (sender, receiver) = mpsc::channel();
    let set = |to| *DYING.lock().unwrap_or_else(PoisonError::into_inner) = to;
    set(Some(sender));
    let result = work(&receiver);
    set(None);
    (result, receiver.try_iter().collect())
}

/// Never returns if a signal is being handled: the clean-up makes work fail, which is no error.
pub fn yield_to_signal() {
    #[cfg(unix)]
    drop(DYING.lock());
}

/// As under `nohup`.
#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
pub fn before_dying(_clean_up: fn()) {}
