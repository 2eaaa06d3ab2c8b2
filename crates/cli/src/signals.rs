//! Cleaning up when the user or the system ends the program.

#[cfg(unix)]
use std::sync::{Mutex, PoisonError};

/// Held from a signal to the program's death, so that `main` cannot end it some other way first.
#[cfg(unix)]
static DYING: Mutex<()> = Mutex::new(());
#[cfg(unix)]
static CLEAN_UPS: Mutex<Vec<fn()>> = Mutex::new(Vec::new());

/// Has Ctrl-C, a hang-up or a request to terminate call `clean_up`, and then take its usual course.
#[cfg(unix)]
pub fn before_dying(clean_up: fn()) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let clean_ups = || CLEAN_UPS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut all = clean_ups();
    all.push(clean_up);
    // With a thread for each, the first to finish would end the program before the others had.
    if all.len() > 1 {
        return;
    }
    let heeded = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    // Without a handler the program still dies, only less tidily.
    let Ok(mut signals) = signal_hook::iterator::Signals::new(heeded) else { return };
    std::thread::spawn(move || {
        for signal in &mut signals {
            let _dying = DYING.lock();
            clean_ups().iter().for_each(|clean_up| clean_up());
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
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
