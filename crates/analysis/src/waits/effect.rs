//! The hardware's counters of outstanding memory instructions, which say what a wait waits for.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_sqtt::Generation;

/// In the order in which one wait treats them. Earlier GPUs fold several into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    Bvh,
    Export,
    Sample,
    Scalar,
    Store,
    Load,
    Tensor,
    Async,
    Lds,
}

use Counter::*;

pub(super) const COUNTERS: usize = Lds as usize + 1;

/// The names in `s_waitcnt vmcnt(1)`, `s_waitcnt_vmcnt null, 0x1` and `s_wait_loadcnt 0x1`.
const NAMES: &[(&str, Counter)] = &[
    ("vmcnt", Load),
    ("vscnt", Store),
    ("lgkmcnt", Lds),
    ("expcnt", Export),
    ("loadcnt", Load),
    ("storecnt", Store),
    ("samplecnt", Sample),
    ("bvhcnt", Bvh),
    ("dscnt", Lds),
    ("kmcnt", Scalar),
    ("asynccnt", Async),
    ("tensorcnt", Tensor),
];

const SCALAR_MEMORY: &[&str] = &[
    "s_load",
    "s_store",
    "s_buffer_",
    "s_scratch_",
    "s_atomic",
    "s_dcache",
    "s_memtime",
    "s_memrealtime",
];
const VECTOR_MEMORY: &[&str] = &["buffer_", "tbuffer_", "global_", "scratch_", "image_"];

/// What an instruction that can be waited for uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Memory {
    /// Buffer, image, global, scratch and flat memory.
    Vector,
    /// Local data share.
    Lds,
    /// Scalar memory and messages.
    Scalar,
}

/// What an instruction does to the counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Effect {
    #[default]
    None,
    /// Raises a counter `times` times, and completes after the earlier ones of its kind.
    InOrder { counter: Counter, memory: Memory, times: u8 },
    /// Scalar memory, which completes in any order.
    Unordered(Counter),
    /// A flat instruction, which raises this counter and that of LDS and completes in any order.
    Flat(Counter),
    /// Blocks until each counter that has its bit in `named` is at most its limit.
    Wait { named: u16, limits: [u8; COUNTERS] },
}

impl Effect {
    /// The effect of the instruction that LLVM prints as `text`.
    pub fn of(text: &str, generation: Generation) -> Self {
        let (mnemonic, operands) =
            text.trim().split_once(char::is_whitespace).unwrap_or((text, ""));
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| mnemonic.starts_with(prefix));
        let in_order = |counter, memory| Self::InOrder { counter, memory, times: 1 };
        let split = generation >= Generation::Gfx12;
        let scalar = if split { Scalar } else { Lds };
        if let Some(rest) = mnemonic.strip_prefix("s_wait") {
            wait(rest, operands)
        } else if starts(SCALAR_MEMORY) {
            Self::Unordered(scalar)
        } else if starts(&["s_sendmsg"]) {
            let times = 1 + u8::from(starts(&["s_sendmsg_rtn"]));
            Self::InOrder { counter: scalar, memory: Memory::Scalar, times }
        } else if starts(&["lds_param", "lds_direct", "ds_param", "ds_direct"]) {
            in_order(Export, Memory::Lds)
        } else if starts(&["ds_"]) {
            in_order(Lds, Memory::Lds)
        } else if mnemonic.contains("_prefetch_") {
            Self::None
        } else if starts(&["tensor_"]) {
            in_order(Tensor, Memory::Vector)
        } else if starts(&["global_load_async_", "global_store_async_"]) {
            in_order(Async, Memory::Vector)
        } else if split && starts(&["image_sample", "image_gather"]) {
            in_order(Sample, Memory::Vector)
        } else if split && starts(&["image_bvh"]) {
            in_order(Bvh, Memory::Vector)
        } else if starts(&["flat_"]) {
            Self::Flat(vector_counter(mnemonic, operands, generation))
        } else if starts(VECTOR_MEMORY) {
            in_order(vector_counter(mnemonic, operands, generation), Memory::Vector)
        } else {
            Self::None
        }
    }
}

/// From gfx10 on, what returns no data has a counter of its own.
fn vector_counter(mnemonic: &str, operands: &str, generation: Generation) -> Counter {
    let returns = operands.split(' ').any(|word| word == "glc" || word.contains("RETURN"));
    let stores = mnemonic.contains("store")
        || mnemonic.starts_with("global_wb")
        || (mnemonic.contains("atomic") && !returns);
    if stores && generation != Generation::Gfx9 { Store } else { Load }
}

/// A wait whose mnemonic is `s_wait` and then `rest`.
fn wait(rest: &str, operands: &str) -> Effect {
    let (mut named, mut limits) = (0, [0; COUNTERS]);
    let mut set = |name: &str, limit: Option<u32>| {
        if let (Some((_, counter)), Some(limit)) = (NAMES.iter().find(|one| one.0 == name), limit) {
            named |= 1 << *counter as u16;
            limits[*counter as usize] = limit.try_into().unwrap_or(u8::MAX);
        }
    };
    let last = operands.rsplit([' ', ',']).next().and_then(number);
    match rest.trim_start_matches("cnt").trim_start_matches('_') {
        "idle" => return Effect::Wait { named: (1 << COUNTERS) - 1, limits: [0; COUNTERS] },
        "" => {
            for (name, limit) in
                operands.split([' ', '&', ',']).filter_map(|one| one.split_once('('))
            {
                set(name, number(limit.trim_end_matches(')')));
            }
        }
        names => match names.split_once('_') {
            Some((high, low)) => {
                set(high, last.map(|both| both >> 8 & 0x3F));
                set(low, last.map(|both| both & 0x3F));
            }
            None => set(names, last),
        },
    }
    if named == 0 { Effect::None } else { Effect::Wait { named, limits } }
}

fn number(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16)).ok()
}

/// Whether the memory instruction `text` only reads.
pub(crate) fn is_load(text: &str) -> bool {
    let opcode = text.split_whitespace().next().unwrap_or_default();
    ["_load", "_read", "_sample", "_gather"].iter().any(|part| opcode.contains(part))
}
