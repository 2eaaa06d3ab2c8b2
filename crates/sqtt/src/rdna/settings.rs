//! What a `HEADER` token sets.

use super::codes::Code;
use super::fields::unit;
use super::format::Format;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub cu: u8,
    pub simd: u8,
    pub double_buffered: bool,
    pub no_barrier_wait: bool,
    pub barrier_lasts: bool,
    /// Indexed by [`Rate`](super::codes::Rate).
    rates: [u32; 4],
}

impl Settings {
    pub fn read(format: &Format, word: u128) -> Self {
        let header = &format.fields.header;
        let double_precision = 1 << header.dp_rate.of(word).saturating_sub(1);
        let derated = double_precision << header.dp_derate.of(word);
        let transcendental = if header.fast_transcendental.is_set(word) { 2 } else { 4 };
        Self {
            cu: unit(header.array.byte(word), header.wgp.byte(word)),
            simd: header.simd.byte(word),
            double_buffered: header.double_buffered.is_set(word),
            no_barrier_wait: header.no_barrier_wait.is_set(word),
            barrier_lasts: format.quirks.barrier_lasts,
            rates: [1, double_precision, derated, transcendental],
        }
    }

    #[inline(always)]
    pub fn cycles(&self, code: &Code) -> u32 {
        u32::from(code.cycles) * self.rates[code.rate as usize]
    }
}
