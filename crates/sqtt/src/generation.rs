//! Tells the hardware generation from the first eight bytes of a trace.

use std::fmt;

use crate::Error;
use crate::bits::bits;

/// The size of the word that starts every trace.
pub(crate) const HEADER_BYTES: usize = 8;

/// A family of GPUs that share one trace format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Generation {
    /// Vega, MI200, MI300 and MI350.
    Gfx9,
    /// RDNA 1 and 2.
    Gfx10,
    /// RDNA 3 and 3.5.
    Gfx11,
    /// RDNA 4.
    Gfx12,
    /// MI400 (gfx1250).
    Mi400,
}

impl Generation {
    /// Every generation, oldest first.
    pub const ALL: &[Self] = &[Self::Gfx9, Self::Gfx10, Self::Gfx11, Self::Gfx12, Self::Mi400];

    /// The generation that wrote `trace`.
    pub fn detect(trace: &[u8]) -> Result<Self, Error> {
        let header = header_word(trace)?;
        let unrecognised = Error::NotATrace { header };
        if matches!(bits(header, 12, 0), 0 | 0x11) {
            return match bits(header, 15, 13) {
                4..=6 => Ok(Self::Gfx9),
                7 => Err(Error::NewerGfx9 { header }),
                _ => Err(unrecognised),
            };
        }
        match bits(header, 12, 7) {
            1 | 2 => Ok(Self::Gfx10),
            3 => Ok(Self::Gfx11),
            4 => Ok(Self::Gfx12),
            5 => Ok(Self::Mi400),
            version if bits(header, 6, 0) == 0x11 => {
                Err(Error::NewerVersion { version: version as u8 })
            }
            _ => Err(unrecognised),
        }
    }

    /// The major GFXIP number, which is 12 for MI400 too.
    pub fn gfxip(self) -> u8 {
        match self {
            Self::Gfx9 => 9,
            Self::Gfx10 => 10,
            Self::Gfx11 => 11,
            Self::Gfx12 | Self::Mi400 => 12,
        }
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gfx9 => "gfx9",
            Self::Gfx10 => "gfx10",
            Self::Gfx11 => "gfx11",
            Self::Gfx12 => "gfx12",
            Self::Mi400 => "MI400",
        })
    }
}

pub(crate) fn header_word(trace: &[u8]) -> Result<u64, Error> {
    let bytes = trace.first_chunk().ok_or(Error::TooShort { length: trace.len() })?;
    Ok(u64::from_le_bytes(*bytes))
}
