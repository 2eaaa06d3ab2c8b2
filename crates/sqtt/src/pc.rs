//! Places in a program.

use std::fmt;

/// The number that the profiler gave a loaded code object, unique within one process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct CodeObjectId(pub u64);

impl CodeObjectId {
    /// No code object is known: the address beside it is a raw GPU address.
    pub const NONE: Self = Self(0);
}

impl fmt::Display for CodeObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A program counter. Ordered by code object, then address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Pc {
    /// An ELF virtual address, or a GPU address if the code object is [`CodeObjectId::NONE`].
    pub address: u64,
    /// The code object that holds the address.
    pub code_object: CodeObjectId,
}

impl Pc {
    /// "No PC".
    pub const NULL: Self = Self::raw(0);

    /// An ELF virtual address in a code object.
    pub const fn new(code_object: CodeObjectId, address: u64) -> Self {
        Self { address, code_object }
    }

    /// A GPU address that belongs to no known code object.
    pub const fn raw(address: u64) -> Self {
        Self::new(CodeObjectId::NONE, address)
    }

    /// Whether this is [`Pc::NULL`].
    #[inline]
    pub fn is_null(self) -> bool {
        self == Self::NULL
    }
}

impl Ord for Pc {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        (self.code_object, self.address).cmp(&(other.code_object, other.address))
    }
}

impl PartialOrd for Pc {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Pc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{:#x}", self.code_object, self.address)
    }
}
