//! Keeps the process alive when a mapped file is shortened, or its disk fails.
//!
//! Reading such a page raises `SIGBUS`. The handler here puts zeros in place of the rest of that
//! map and sets a flag, so that the reader runs to its end and can then report an error.

use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::{mem, ptr};

use libc::{SIGBUS, c_int, c_void, sigaction, siginfo_t};

/// The place of one map. Entries are never freed, so that the handler can walk them without a lock.
#[derive(Default)]
struct GuardedRange {
    /// Odd while the entry is in use. It grows with every use, which exposes a torn read.
    version: AtomicUsize,
    start: AtomicUsize,
    end: AtomicUsize,
    flag: AtomicPtr<AtomicBool>,
    next: AtomicPtr<GuardedRange>,
}

static FIRST: AtomicPtr<GuardedRange> = AtomicPtr::new(ptr::null_mut());
/// Only ever tried, since a forked process may inherit it locked.
static UNUSED: Mutex<Vec<&'static GuardedRange>> = Mutex::new(Vec::new());
/// The action that the handler displaced.
static DISPLACED: AtomicPtr<sigaction> = AtomicPtr::new(ptr::null_mut());
static PAGE_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Protects one map until it is dropped.
pub(crate) struct Guard(&'static GuardedRange);

impl Guard {
    /// Has `flag` set if pages of `map` are lost.
    ///
    /// # Safety
    ///
    /// `map` must be a whole memory map, and both it and `flag` must outlive the guard.
    pub unsafe fn new(map: &[u8], flag: &AtomicBool) -> Self {
        install();
        let unused = UNUSED.try_lock().ok().and_then(|mut unused| unused.pop());
        let entry = unused.unwrap_or_else(new_entry);
        entry.start.store(map.as_ptr_range().start.addr(), SeqCst);
        entry.end.store(map.as_ptr_range().end.addr(), SeqCst);
        entry.flag.store(ptr::from_ref(flag).cast_mut(), SeqCst);
        entry.version.fetch_add(1, SeqCst);
        Self(entry)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.version.fetch_add(1, SeqCst);
        if let Ok(mut unused) = UNUSED.try_lock() {
            unused.push(self.0);
        }
    }
}

fn new_entry() -> &'static GuardedRange {
    let entry: &'static GuardedRange = Box::leak(Box::default());
    FIRST.update(SeqCst, SeqCst, |first| {
        entry.next.store(first, SeqCst);
        ptr::from_ref(entry).cast_mut()
    });
    entry
}

/// Checked for every map, since a host such as Python's `faulthandler` may take the signal later.
fn install() {
    let ours = handle as extern "C" fn(c_int, *mut siginfo_t, *mut c_void) as usize;
    // SAFETY: all zeros is a valid `sigaction`. The first call only fills one in, and the second
    // installs a function with the signature that `SA_SIGINFO` requires.
    unsafe {
        let mut current: sigaction = mem::zeroed();
        if sigaction(SIGBUS, ptr::null(), &mut current) != 0 || current.sa_sigaction == ours {
            return;
        }
        PAGE_BYTES.store(libc::sysconf(libc::_SC_PAGESIZE) as usize, SeqCst);
        DISPLACED.store(Box::into_raw(Box::new(current)), SeqCst);
        let mut action: sigaction = mem::zeroed();
        action.sa_sigaction = ours;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        sigaction(SIGBUS, &action, ptr::null_mut());
    }
}

extern "C" fn handle(_: c_int, info: *mut siginfo_t, _: *mut c_void) {
    // SAFETY: the system passes a valid `info`, which has an address if the signal is a fault.
    let address = unsafe {
        let is_fault =
            matches!((*info).si_code, libc::BUS_ADRALN | libc::BUS_ADRERR | libc::BUS_OBJERR);
        is_fault.then(|| (*info).si_addr().addr())
    };
    if address.is_some_and(fill_with_zeros) {
        return;
    }
    // The displaced action is used up, so two handlers cannot pass a signal back and forth.
    let displaced = DISPLACED.swap(ptr::null_mut(), SeqCst);
    // SAFETY: `displaced` is null or a leaked action, and all zeros is the default action. Both
    // calls are allowed in a handler. A fault recurs by itself when the handler returns.
    unsafe {
        sigaction(SIGBUS, displaced.as_ref().unwrap_or(&mem::zeroed()), ptr::null_mut());
        if address.is_none() {
            libc::raise(SIGBUS);
        }
    }
}

/// Replaces a guarded map from the page of `address` on. It is false if no such map has `address`.
fn fill_with_zeros(address: usize) -> bool {
    // SAFETY: each link is null or leads to a leaked entry.
    let follow = |link: &AtomicPtr<GuardedRange>| unsafe { link.load(SeqCst).as_ref::<'static>() };
    std::iter::successors(follow(&FIRST), |entry| follow(&entry.next)).any(|entry| {
        let version = entry.version.load(SeqCst);
        let (map, flag) =
            (entry.start.load(SeqCst)..entry.end.load(SeqCst), entry.flag.load(SeqCst));
        if version % 2 == 0 || entry.version.load(SeqCst) != version || !map.contains(&address) {
            return false;
        }
        let page = address - address % PAGE_BYTES.load(SeqCst);
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
        // SAFETY: the interrupted thread is reading this map, so the map and its flag are alive,
        // and only its own pages are replaced. `mmap` is a bare system call, which takes no lock.
        unsafe {
            (*flag).store(true, SeqCst);
            let start = ptr::without_provenance_mut(page);
            libc::mmap(start, map.end - page, libc::PROT_READ, flags, -1, 0) != libc::MAP_FAILED
        }
    })
}
