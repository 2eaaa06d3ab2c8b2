//! gfx10, gfx11, gfx12 and MI400.

mod buffers;
mod codes;
mod framing;
mod mi400;

/// The given bytes, and the zeros of a buffer that did not fill up.
fn padded(bytes: &str) -> Vec<u8> {
    [crate::support::hex(bytes), vec![0; 24]].concat()
}
