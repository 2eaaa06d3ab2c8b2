//! Keeps one decoder between calls. Callers decode engine after engine, and fresh buffers would
//! cost each call a tenth of its time in page faults.

use std::sync::Mutex;

use wavesight_sqtt::{Decoder, Delivery};

/// A decoder that has grown larger is freed.
const MAX_RETAINED_BYTES: usize = 32 << 20;

static SPARE: Mutex<Option<Decoder>> = Mutex::new(None);

/// The decoder of one call. No call waits for the lock, which a `fork` may have left taken.
pub(crate) struct Lent(pub Decoder);

impl Lent {
    pub fn take() -> Self {
        let spare = SPARE.try_lock().ok().and_then(|mut spare| spare.take());
        Self(spare.unwrap_or_else(|| Decoder::new().with_delivery(Delivery::Compatible)))
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        if self.0.retained_bytes() <= MAX_RETAINED_BYTES
            && let Ok(mut spare) = SPARE.try_lock()
        {
            *spare = Some(std::mem::take(&mut self.0));
        }
    }
}
