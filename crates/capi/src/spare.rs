//! Keeps one decoder between calls. Callers decode engine after engine, and fresh buffers would
//! cost each call a tenth of its time in page faults.

use std::sync::Mutex;

use wavesight_sqtt::{Decoder, Delivery};

/// A decoder whose buffers have grown beyond this is freed rather than kept.
const MAX_RETAINED_BYTES: usize = 32 << 20;

static SPARE: Mutex<Option<Decoder>> = Mutex::new(None);

/// The decoder of one call. No call waits for the lock, which a `fork` may have left taken.
pub(crate) struct BorrowedDecoder(pub Decoder);

impl BorrowedDecoder {
    pub fn take() -> Self {
        let spare = SPARE.try_lock().ok().and_then(|mut spare| spare.take());
        Self(spare.unwrap_or_else(|| Decoder::new().with_delivery(Delivery::Compatible)))
    }
}

impl Drop for BorrowedDecoder {
    fn drop(&mut self) {
        if self.0.retained_bytes() <= MAX_RETAINED_BYTES
            && let Ok(mut spare) = SPARE.try_lock()
        {
            *spare = Some(std::mem::take(&mut self.0));
        }
    }
}

/// Frees the spare when the library is unloaded. A call after that, as the process exits, still works.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section holds pointers to functions of this type.
#[unsafe(link_section = ".fini_array")]
static ON_UNLOAD: extern "C" fn() = {
    extern "C" fn free_spare() {
        drop(SPARE.try_lock().map(|mut spare| spare.take()));
    }
    free_spare
};
