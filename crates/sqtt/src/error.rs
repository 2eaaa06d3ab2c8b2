//! Why a trace could not be decoded.

use std::fmt;

/// Why a trace could not be decoded, or not to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// There is not even a header.
    #[non_exhaustive]
    TooShort {
        /// The size of the input in bytes.
        length: usize,
    },
    /// A gfx9 header with no token behind it.
    HeaderOnly,
    /// The first eight bytes are no trace header.
    #[non_exhaustive]
    NotATrace {
        /// Those bytes, little-endian.
        header: u64,
    },
    /// A well-formed header of a trace format that is newer than this library.
    #[non_exhaustive]
    NewerVersion {
        /// The header's version field.
        version: u8,
    },
    /// A well-formed gfx9 header that names a chip newer than this library.
    #[non_exhaustive]
    NewerGfx9 {
        /// The header, little-endian.
        header: u64,
    },
    /// A token that no hardware writes. Everything before it was decoded.
    #[non_exhaustive]
    InvalidToken {
        /// Where the token starts, in bytes from the start of the trace.
        offset: u64,
        /// The wave slot that it names; gfx9 has slots 0 to 9.
        slot: u8,
    },
    /// A [`Survey`](crate::Survey) met a long wave, or a gfx9 trap, whose effect only a full
    /// decode can tell.
    Indivisible,
    /// The sink asked to stop.
    Stopped,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooShort { length: 0 } => f.write_str("it is empty"),
            Self::TooShort { length } => {
                write!(f, "it ends at byte {length}, inside the 8-byte header of a thread trace")
            }
            Self::HeaderOnly => f.write_str("it has a gfx9 header but no tokens"),
            Self::NotATrace { header } => write!(
                f,
                "not a thread trace: its first 8 bytes ({:016x}) are no known header",
                header.swap_bytes()
            ),
            Self::NewerVersion { version } => {
                write!(f, "trace version {version} is newer than the newest known, 5 (MI400)")
            }
            Self::NewerGfx9 { .. } => {
                f.write_str("the gfx9 header names generation 7; the newest known is 6 (MI350)")
            }
            Self::InvalidToken { offset, slot } => write!(
                f,
                "damaged at byte {offset}: a token names wave slot {slot}, but gfx9 has 0 to 9"
            ),
            Self::Indivisible => {
                f.write_str("it has traps or long waves, so it cannot be decoded in parts")
            }
            Self::Stopped => f.write_str("decoding was stopped"),
        }
    }
}

impl std::error::Error for Error {}
