//! Asks for memory before it is needed.

/// Asks for the cache line `bytes` past `address`, which need not be valid.
///
/// Resident waves grow side by side, in more streams than the processor follows by itself.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T, bytes: usize) {
    let _ahead = address.wrapping_byte_add(bytes);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_ahead.cast());
    }
}
