//! The hardware's counters of outstanding memory instructions, which say what a wait waits for.

use std::collections::VecDeque;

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

const COUNTERS: [Counter; 9] = [Bvh, Export, Sample, Scalar, Store, Load, Tensor, Async, Lds];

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

/// What a counted instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    Vector,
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
    /// Blocks until each counter is at most its limit; [`ANY`] is no limit.
    Wait([u8; COUNTERS.len()]),
}

const ANY: u8 = u8::MAX;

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
    let mut limits = [ANY; COUNTERS.len()];
    let mut set = |name: &str, limit: Option<u32>| {
        if let (Some((_, counter)), Some(limit)) = (NAMES.iter().find(|one| one.0 == name), limit) {
            limits[*counter as usize] = limit.min(ANY.into()) as u8;
        }
    };
    let last = operands.rsplit([' ', ',']).next().and_then(number);
    match rest.trim_start_matches("cnt").trim_start_matches('_') {
        "idle" => return Effect::Wait([0; COUNTERS.len()]),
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
    if limits == [ANY; COUNTERS.len()] { Effect::None } else { Effect::Wait(limits) }
}

fn number(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16)).ok()
}

/// An instruction that a wait proves complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Released {
    /// Its index in the wave.
    pub index: usize,
    pub memory: Memory,
}

/// The memory instructions of one wave that no wait has released yet.
#[derive(Default)]
pub(crate) struct Outstanding {
    queues: [VecDeque<Released>; COUNTERS.len()],
    /// While a counter holds something unordered, only a wait for 0 proves anything.
    unordered: [bool; COUNTERS.len()],
    flat_loads: Vec<Released>,
    flat_stores: Vec<Released>,
}

impl Outstanding {
    /// Executes the wave's instruction number `index`. A wait calls `release` for each it frees.
    #[inline]
    pub fn execute(&mut self, index: usize, effect: &Effect, release: impl FnMut(Released)) {
        match *effect {
            Effect::None => {}
            Effect::InOrder { counter, memory, times } => {
                (0..times).for_each(|_| {
                    self.queues[counter as usize].push_back(Released { index, memory })
                });
            }
            Effect::Unordered(counter) => {
                self.queues[counter as usize].push_back(Released { index, memory: Memory::Scalar });
                self.unordered[counter as usize] = true;
            }
            Effect::Flat(counter) => {
                let list =
                    if counter == Store { &mut self.flat_stores } else { &mut self.flat_loads };
                list.push(Released { index, memory: Memory::Vector });
                self.unordered[counter as usize] = true;
                self.unordered[Lds as usize] = true;
            }
            Effect::Wait(limits) => self.wait(limits, release),
        }
    }

    fn wait(&mut self, limits: [u8; COUNTERS.len()], mut release: impl FnMut(Released)) {
        for (counter, limit) in COUNTERS.into_iter().zip(limits).filter(|&(_, limit)| limit != ANY)
        {
            let unordered = &mut self.unordered[counter as usize];
            *unordered &= limit != 0;
            if *unordered {
                continue;
            }
            if matches!(counter, Load | Lds) {
                self.flat_loads.drain(..).for_each(&mut release);
            }
            if matches!(counter, Store | Lds) {
                self.flat_stores.drain(..).for_each(&mut release);
            }
            let queue = &mut self.queues[counter as usize];
            queue.drain(..queue.len().saturating_sub(limit.into())).for_each(&mut release);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The indexes that each line of `program` releases, for the lines that release any.
    fn releases(generation: Generation, program: &[&str]) -> Vec<(usize, Vec<usize>)> {
        let mut outstanding = Outstanding::default();
        let lines = program.iter().enumerate().map(|(index, text)| {
            let mut released = Vec::new();
            outstanding
                .execute(index, &Effect::of(text, generation), |one| released.push(one.index));
            (index, released)
        });
        lines.filter(|(_, released)| !released.is_empty()).collect()
    }

    #[test]
    fn a_wait_releases_all_but_the_newest() {
        let load = "global_load_dword v0, v[2:3], off";
        let program = [
            load,
            load,
            "ds_read_b32 v1, v0",
            load,
            "s_waitcnt vmcnt(1)",
            "s_waitcnt vmcnt(0) lgkmcnt(0)",
        ];
        assert_eq!(releases(Generation::Gfx9, &program), [(4, vec![0, 1]), (5, vec![3, 2])]);
    }

    #[test]
    fn scalar_memory_yields_only_to_a_wait_for_zero() {
        let program = [
            "ds_read_b32 v1, v0",
            "s_load_dword s0, s[0:1], 0x0",
            "s_waitcnt lgkmcnt(1)",
            "s_waitcnt lgkmcnt(0)",
        ];
        assert_eq!(releases(Generation::Gfx9, &program), [(3, vec![0, 1])]);
    }

    #[test]
    fn atomics_count_as_loads_only_if_they_return() {
        let program = [
            "global_atomic_add_u32 v0, v1, s[0:1]",
            "global_atomic_add_u32 v2, v0, v1, s[0:1] glc",
            "s_waitcnt vmcnt(0)",
            "s_waitcnt_vscnt null, 0x0",
        ];
        assert_eq!(releases(Generation::Gfx11, &program), [(2, vec![1]), (3, vec![0])]);
    }

    #[test]
    fn a_combined_wait_has_two_counts() {
        let (load, lds) = ("global_load_b32 v0, v0, s[0:1]", "ds_load_b32 v1, v0");
        let program =
            [load, load, lds, lds, lds, "s_wait_alu 0xfffe", "s_wait_loadcnt_dscnt 0x102"];
        assert_eq!(releases(Generation::Gfx12, &program), [(6, vec![0, 2])]);
    }
}
