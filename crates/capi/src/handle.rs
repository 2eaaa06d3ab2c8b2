//! Handles, and the callbacks and code objects that they hold.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex};

use wavesight_codeobj::CodeObject;

use crate::chunks::Stream;
use crate::objects::Objects;
use crate::types::{DataCallback, HandleId, IsaCallback, Status};
use crate::{bytes, guarded, lock};

static HANDLES: Mutex<BTreeMap<HandleId, Arc<Handle>>> = Mutex::new(BTreeMap::new());
static NEXT_HANDLE: AtomicU64 = AtomicU64::new(1);

#[derive(Clone, Copy)]
pub struct Callback<F> {
    pub call: F,
    pub userdata: *mut c_void,
}

// SAFETY: the pointer is only handed back to the callback, which the interface requires to accept
// it on any thread that decodes.
unsafe impl<F: Send> Send for Callback<F> {}

/// What a decode call works with. It takes a copy, so no lock is held during a callback.
#[derive(Clone, Default)]
pub struct Settings {
    pub isa: Option<Callback<IsaCallback>>,
    pub data: Option<Callback<DataCallback>>,
    pub objects: Arc<Objects>,
}

#[derive(Default)]
struct State {
    settings: Settings,
    /// The thread of each decode call under way, by the order in which they began.
    decodes: BTreeMap<u64, usize>,
    decodes_begun: u64,
}

#[derive(Default)]
pub struct Handle {
    state: Mutex<State>,
    decode_ended: Condvar,
    pub stream: Stream,
}

/// Marks a decode call as under way.
pub struct Decoding<'a> {
    handle: &'a Handle,
    number: u64,
}

impl Drop for Decoding<'_> {
    fn drop(&mut self) {
        lock(&self.handle.state).decodes.remove(&self.number);
        self.handle.decode_ended.notify_all();
    }
}

/// Identifies the calling thread, without the destructor that `std::thread::current` would
/// register.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

impl Handle {
    pub fn find(id: HandleId) -> Result<Arc<Self>, Status> {
        lock(&HANDLES).get(&id).cloned().ok_or(Status::INVALID_ARGUMENT)
    }

    pub fn objects(&self) -> Arc<Objects> {
        Arc::clone(&lock(&self.state).settings.objects)
    }

    pub fn begin_decode(&self) -> (Settings, Decoding<'_>) {
        let mut state = lock(&self.state);
        let number = state.decodes_begun;
        state.decodes_begun += 1;
        state.decodes.insert(number, this_thread());
        (state.settings.clone(), Decoding { handle: self, number })
    }

    /// Changes a callback, and waits for the decode calls that use the old one, so that the caller
    /// may then free its user data. It does not wait when called from one of their callbacks, since
    /// that would deadlock.
    fn replace_callback(&self, change: impl FnOnce(&mut Settings)) {
        let mut state = lock(&self.state);
        change(&mut state.settings);
        if state.decodes.values().all(|&thread| thread != this_thread()) {
            let begun = state.decodes_begun;
            let in_use = |state: &mut State| state.decodes.range(..begun).next().is_some();
            drop(self.decode_ended.wait_while(state, in_use));
        }
    }

    fn change_objects<T>(&self, change: impl FnOnce(&mut Objects) -> T) -> T {
        change(Arc::make_mut(&mut lock(&self.state).settings.objects))
    }
}

/// Makes a handle without callbacks or code objects.
///
/// # Safety
///
/// `handle` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_create_handle(handle: *mut HandleId) -> Status {
    if handle.is_null() {
        return Status::INVALID_ARGUMENT;
    }
    guarded(|| {
        let id = HandleId(NEXT_HANDLE.fetch_add(1, Ordering::Relaxed));
        lock(&HANDLES).insert(id, Arc::default());
        // SAFETY: the caller vouches for the pointer.
        unsafe { handle.write(id) };
        Ok(())
    })
}

/// Frees a handle. Calls that are using it go on to their end.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_destroy_handle(handle: HandleId) -> Status {
    guarded(|| {
        let removed = lock(&HANDLES).remove(&handle);
        removed.map(drop).ok_or(Status::INVALID_ARGUMENT)
    })
}

/// Sets the source of instruction text; null means the handle's code objects.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_set_isa_callback(
    handle: HandleId,
    callback: Option<IsaCallback>,
    userdata: *mut c_void,
) -> Status {
    let callback = callback.map(|call| Callback { call, userdata });
    guarded(|| Handle::find(handle).map(|it| it.replace_callback(|now| now.isa = callback)))
}

/// Sets the source of buffers; null means the arguments of each decode call.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_set_se_data_callback(
    handle: HandleId,
    callback: Option<DataCallback>,
    userdata: *mut c_void,
) -> Status {
    let callback = callback.map(|call| Callback { call, userdata });
    guarded(|| Handle::find(handle).map(|it| it.replace_callback(|now| now.data = callback)))
}

/// Copies a code object into a handle.
///
/// # Safety
///
/// `data` must be null or point to `data_size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_codeobj_load(
    handle: HandleId,
    id: u64,
    address: u64,
    size: u64,
    data: *const c_void,
    data_size: u64,
) -> Status {
    guarded(|| {
        let handle = Handle::find(handle)?;
        // SAFETY: the caller vouches for the bytes, which are copied at once.
        let file = unsafe { bytes(data, data_size) }?.to_vec();
        let object = CodeObject::from_bytes("", file).map_err(|_| Status::ERROR)?;
        object.check_gpu().map_err(|_| Status::ERROR)?;
        handle.change_objects(|objects| objects.load(id, address, size, object));
        Ok(())
    })
}

/// Removes a code object from a handle.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_codeobj_unload(handle: HandleId, id: u64) -> Status {
    guarded(|| {
        let was_loaded = Handle::find(handle)?.change_objects(|objects| objects.unload(id));
        was_loaded.then_some(()).ok_or(Status::ERROR)
    })
}
