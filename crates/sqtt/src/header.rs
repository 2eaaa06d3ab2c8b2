//! What the first eight bytes of a trace say.

use crate::bits::bits;
use crate::generation::header_word;
use crate::{Error, Generation, rdna};

/// What the first eight bytes of a trace say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The format of the trace.
    pub generation: Generation,
    /// The compute unit whose instructions are traced, in the form of [`Place::cu`](crate::Place).
    pub cu: u8,
    /// The SIMD whose instructions are traced; `None` on gfx9, which can trace all four.
    pub simd: Option<u8>,
    /// A bit for each SIMD of that unit whose instructions were asked for.
    pub simd_mask: u8,
    /// Whether the trace was recorded into alternating buffers.
    pub double_buffered: bool,
    /// Whether the header has the prefix that hardware writes. Like AMD's, the decoder does not
    /// insist on it, so one arbitrary file in twelve passes for a trace without this test.
    pub well_formed: bool,
}

impl Header {
    /// Reads the header of `trace`.
    pub fn parse(trace: &[u8]) -> Result<Self, Error> {
        let generation = Generation::detect(trace)?;
        let word = header_word(trace)?;
        Ok(match rdna::format_of(generation) {
            None => Self {
                generation,
                cu: bits(word, 24, 20) as u8,
                simd: None,
                simd_mask: bits(word, 19, 16) as u8,
                double_buffered: bits(word, 32, 32) == 1,
                well_formed: true,
            },
            Some(format) => {
                let settings = rdna::Settings::read(format, word.into());
                Self {
                    generation,
                    cu: settings.cu,
                    simd: Some(settings.simd),
                    simd_mask: 1 << (settings.simd % 4),
                    double_buffered: settings.double_buffered,
                    well_formed: bits(word, 6, 0) == 0x11,
                }
            }
        })
    }
}
