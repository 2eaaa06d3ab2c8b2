//! The processor time and the heap that a piece of work takes.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const REPEATS: usize = 5;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub struct Cost {
    /// The least of several runs.
    pub seconds: f64,
    /// The most that was allocated at once.
    pub bytes: usize,
}

impl Cost {
    pub fn of(work: impl Fn()) -> Self {
        let held = HELD.load(Relaxed);
        PEAK.store(held, Relaxed);
        let times = (0..REPEATS).map(|_| {
            let start = processor_seconds();
            work();
            processor_seconds() - start
        });
        Self { seconds: times.fold(f64::MAX, f64::min), bytes: PEAK.load(Relaxed) - held }
    }
}

/// Unlike the time of day, this does not count other programs.
fn processor_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid for the call.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
