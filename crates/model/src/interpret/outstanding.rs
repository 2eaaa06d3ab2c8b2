//! The memory instructions of one wave that no wait has released yet.

use wavesight_isa::{Gpu, Raises, Semantics, WaitCounter, WaitLimits};
use wavesight_sqtt::{Cycle, Generation};

use super::effect::{Effect, Memory};
use crate::RowId;

const COUNTERS: usize = WaitCounter::ALL.len();
/// A counter holds at least its latest so many instructions. The hardware counts to 63, but a
/// persistent kernel may never wait for its stores.
const REMEMBERED: usize = 2048;

/// One execution of an instruction that can be waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Access {
    /// The index of its trace entry in the wave.
    pub entry: u64,
    pub attempt: Cycle,
    pub stall: u32,
    pub row: RowId,
    pub memory: Memory,
    /// Whether it writes to vector memory.
    pub is_store: bool,
    /// The bytes that a vector-memory load requests in each lane.
    pub loaded_bytes: u8,
}

#[derive(Default)]
pub(super) struct Outstanding {
    queues: [Vec<Access>; COUNTERS],
    /// While a counter holds something unordered, only a wait for 0 proves anything.
    unordered: [bool; COUNTERS],
}

impl Outstanding {
    pub fn clear(&mut self) {
        self.queues.iter_mut().for_each(Vec::clear);
        self.unordered = [false; COUNTERS];
    }

    /// How many instructions the counter of vector-memory loads holds.
    #[inline]
    pub fn loads(&self) -> u8 {
        self.queues[WaitCounter::Load as usize].len().try_into().unwrap_or(u8::MAX)
    }

    /// The bytes that those request in each lane.
    pub fn loaded_bytes(&self) -> u32 {
        loaded_bytes(&self.queues[WaitCounter::Load as usize])
    }

    /// Whether it holds any vector-memory instruction.
    pub fn has_vector_memory(&self) -> bool {
        self.queues.iter().flatten().any(|access| access.memory == Memory::Vector)
    }

    /// Whether a store to vector memory is among them.
    pub fn has_stores(&self) -> bool {
        self.queues.iter().flatten().any(|access| access.is_store)
    }

    #[inline(always)]
    pub fn raise(&mut self, raises: Raises, access: Access) {
        let mut raise = |counter: WaitCounter| {
            let queue = &mut self.queues[counter as usize];
            if queue.len() == 2 * REMEMBERED {
                std::hint::cold_path();
                queue.drain(..REMEMBERED);
            }
            queue.push(access);
            self.unordered[counter as usize] |= !raises.in_order;
        };
        raise(raises.counter);
        raises.second.into_iter().for_each(raise);
    }

    /// Executes a wait. It calls `release` with each counter that it frees something from, and
    /// with those instructions, oldest first.
    #[inline(always)]
    pub fn wait(&mut self, limits: &WaitLimits, mut release: impl FnMut(u8, &[Access])) {
        for (counter, limit) in limits.iter() {
            let (counter, limit) = (counter as usize, usize::from(limit));
            let queue = &mut self.queues[counter];
            self.unordered[counter] &= limit != 0;
            if queue.len() > limit && !self.unordered[counter] {
                let freed = queue.len() - limit;
                release(counter as u8, &queue[..freed]);
                queue.drain(..freed);
            }
        }
    }
}

/// The bytes that the loads among `accesses` request in each lane. The hardware counts no more
/// than 63, and the bound keeps the work on a wave that never waits for them linear.
pub(super) fn loaded_bytes(accesses: &[Access]) -> u32 {
    accesses.iter().rev().take(63).map(|access| u32::from(access.loaded_bytes)).sum()
}

/// Links each wait of a wave to the instructions that it proves complete.
///
/// `executed` is the text of what the wave executed, as LLVM prints it. The result has the index
/// of each wait that releases anything, with the indexes of what it releases.
pub fn released_by_waits(
    executed: impl IntoIterator<Item = impl AsRef<str>>,
    generation: Generation,
) -> Vec<(usize, Vec<usize>)> {
    let (mut outstanding, gpu) = (Outstanding::default(), Gpu::new(generation, None));
    let all = executed.into_iter().enumerate().map(|(index, text)| {
        let mut released = Vec::new();
        match Effect::of(&Semantics::of(text.as_ref(), gpu)) {
            Effect::Raise { raises, memory, is_store, loaded_bytes, .. } => {
                let (entry, row) = (index as u64, RowId::UNPLACED);
                outstanding.raise(
                    raises,
                    Access { entry, attempt: 0, stall: 0, row, memory, is_store, loaded_bytes },
                );
            }
            Effect::Wait(limits) => outstanding.wait(&limits, |_, freed| {
                released.extend(freed.iter().map(|access| access.entry as usize));
            }),
            Effect::None | Effect::End => {}
        }
        (index, released)
    });
    all.filter(|(_, released)| !released.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn releases(generation: Generation, program: &[&str]) -> Vec<(usize, Vec<usize>)> {
        released_by_waits(program, generation)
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

    #[test]
    fn flat_loads_keep_their_order_from_gfx10_on() {
        let load = "flat_load_dword v0, v[2:3]";
        let program = [load, load, "s_waitcnt vmcnt(1) lgkmcnt(1)"];
        assert_eq!(releases(Generation::Gfx9, &program), []);
        assert_eq!(releases(Generation::Gfx10, &program), [(2, vec![0, 0])]);
    }

    #[test]
    fn on_gfx12_the_old_wait_covers_scalar_loads_too() {
        let (scalar, lds) = ("s_load_b32 s0, s[0:1], 0x0", "ds_load_b32 v1, v0");
        let program = [scalar, lds, "s_wait_dscnt 0x0", lds, "s_waitcnt lgkmcnt(0)"];
        assert_eq!(releases(Generation::Gfx12, &program), [(2, vec![1]), (4, vec![0, 3])]);
    }

    #[test]
    fn mi400_has_counters_of_its_own() {
        let program = [
            "cluster_load_b32 v1, v0, s[0:1]",
            "cluster_load_async_to_lds_b32 v1, v0, s[0:1]",
            "ds_atomic_async_barrier_arrive_b64 v1",
            "flat_prefetch_b8 v[2:3]",
            "s_wait_xcnt 0x0",
            "s_wait_dscnt 0x0",
            "s_wait_loadcnt 0x0",
            "s_wait_asynccnt 0x0",
        ];
        assert_eq!(releases(Generation::Mi400, &program), [(6, vec![0]), (7, vec![1, 2])]);
    }

    #[test]
    fn a_flat_load_is_linked_under_both_counters() {
        let program = [
            "flat_load_dword v0, v[2:3]",
            "global_load_dword v1, v[2:3], off",
            "s_waitcnt vmcnt(1)",
            "s_waitcnt lgkmcnt(0)",
            "s_waitcnt vmcnt(0)",
        ];
        assert_eq!(releases(Generation::Gfx9, &program), [(3, vec![0]), (4, vec![0, 1])]);
    }
}
