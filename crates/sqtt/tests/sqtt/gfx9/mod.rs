//! Vega to MI350.

mod buffers;
mod counters;
mod tokens;
mod waves;

/// A trace of compute unit 0 of an MI300, with the given bytes behind its header.
fn trace(tokens: &str) -> Vec<u8> {
    crate::support::hex(&format!("00a0000000000000 {tokens}"))
}
