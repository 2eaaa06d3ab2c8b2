//! The memory that an instruction reaches, and how many bytes it asks for.

use super::pattern::matches;
use super::{Amount, number, split};

/// What a memory instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// The memory that it reaches.
    pub space: Space,
    /// What it does there.
    pub operation: Operation,
    /// The bytes that it requests, whether or not a cache serves them.
    pub bytes: Amount,
    /// Its address, if it is a `buffer_*` instruction.
    pub buffer: Option<BufferAddress>,
    /// Whether it is a load from vector memory that writes to LDS instead of registers.
    pub to_lds: bool,
}

/// The memory that an instruction reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// Device memory through the vector caches: global, buffer, image, cluster and tensor.
    Global,
    /// The private memory of each lane.
    Scratch,
    /// Whichever of global, scratch and LDS the address lies in.
    Flat,
    /// The local data share.
    Lds,
    /// Device memory through the scalar cache.
    Scalar,
}

/// What a memory instruction does with its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// It only reads.
    Load,
    /// It only writes.
    Store,
    /// It reads and writes.
    Atomic,
    /// It fills a cache, and returns nothing.
    Prefetch,
    /// It writes back or invalidates a cache.
    CacheControl,
    /// It uses the unit for something else, as a permutation of lanes does.
    Other,
    /// The opcode is newer than the table.
    Unknown,
}

/// The address of a `buffer_*` instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BufferAddress {
    /// The first of the scalar registers that hold the buffer's descriptor.
    pub descriptor: u32,
    /// The offset in the instruction, if no vector register adds to it. A spill has one.
    pub fixed_offset: Option<u32>,
}

impl Access {
    pub(super) fn of(space: Space, operation: Operation, mnemonic: &str, operands: &str) -> Self {
        let bytes = match operation {
            Operation::Load | Operation::Store | Operation::Atomic => {
                bytes(space, operation, mnemonic)
            }
            Operation::Unknown => Amount::Unknown,
            _ => Amount::default(),
        };
        let buffer = mnemonic.starts_with("buffer_").then(|| BufferAddress::of(operands)).flatten();
        let to_lds = operation == Operation::Load && loads_to_lds(mnemonic, operands);
        Self { space, operation, bytes, buffer, to_lds }
    }
}

/// Whether a load writes to LDS, which either its mnemonic or a modifier says.
pub(super) fn loads_to_lds(mnemonic: &str, operands: &str) -> bool {
    mnemonic.contains("_lds") || operands.split_whitespace().any(|word| word == "lds")
}

/// Whether `text` loads more than a dword for each lane from a buffer into LDS.
pub(crate) fn is_wide_load_to_lds(text: &str) -> bool {
    let (mnemonic, operands) = split(text);
    matches("buffer_load_dwordx{3,4}", mnemonic) && loads_to_lds(mnemonic, operands)
}

/// Whether an atomic outside LDS returns the value that it found.
pub(super) fn returns_old_value(operands: &str) -> bool {
    operands.split_whitespace().any(|word| matches("{glc,sc0}", word) || word.contains("RETURN"))
}

impl BufferAddress {
    fn of(operands: &str) -> Option<Self> {
        let words = || operands.split([' ', ',']);
        let registers = words().find_map(|word| word.strip_prefix("s["))?;
        let offset = words().find_map(|word| number(word.strip_prefix("offset:")?));
        Some(Self {
            descriptor: number(registers.split_once(':')?.0)?,
            fixed_offset: words().any(|word| word == "off").then_some(offset.unwrap_or(0)),
        })
    }
}

fn bytes(space: Space, operation: Operation, mnemonic: &str) -> Amount {
    let words = || mnemonic.split('_');
    let has = |pattern| words().any(|word| matches(pattern, word));
    // The first size counts: in `ds_read_b64_tr_b16` the second is that of an element.
    let size = match words().find_map(size_of_word) {
        _ if has("{image,tensor,format,block}") => return Amount::Unknown,
        _ if has("pk") => 4,
        Some(size) => size,
        None if operation == Operation::Atomic || has("{param,direct}") => {
            4 << u32::from(has("x2"))
        }
        None => return Amount::Unknown,
    };
    if space == Space::Scalar {
        Amount::PerWave(size)
    } else if matches("global_load_tr_*", mnemonic) {
        // A wave of 64 lanes loads the same matrix, with half as much in each lane.
        Amount::PerWave(32 * size)
    } else {
        Amount::PerLane(size << u32::from(has("{2addr,read2,write2,wrxchg2}{,st64}")))
    }
}

/// The bytes that one word of a mnemonic stands for, such as `dwordx2` or `b128`.
fn size_of_word(word: &str) -> Option<u32> {
    let count = |digits: &str| digits.parse::<u16>().ok().map(u32::from);
    match word {
        "byte" | "ubyte" | "sbyte" => Some(1),
        "short" | "ushort" | "sshort" => Some(2),
        "dword" => Some(4),
        _ => match word.strip_prefix("dwordx") {
            Some(dwords) => Some(4 * count(dwords)?),
            None => Some(count(word.strip_prefix(['b', 'u', 'i', 'f'])?)? / 8),
        },
    }
}
