//! Tells which instructions reach scratch memory, where registers spill to.

use rustc_hash::FxHashSet;
use wavesight_isa::{Gpu, Operation, Space};
use wavesight_sqtt::Pc;

use crate::Costs;

/// The executed instructions that reach scratch memory. The kernel declares `scratch_bytes` of it.
pub(super) fn accesses(
    costs: &Costs,
    gpu: Option<Gpu>,
    scratch_bytes: Option<u32>,
) -> FxHashSet<Pc> {
    let rows = costs.hotspots.iter();
    let mut accesses =
        Vec::from_iter(rows.filter_map(|row| Some((row.spot.pc, row.semantics.access?))));
    accesses.sort_unstable_by_key(|&(pc, _)| pc);

    // Older GPUs reach it through a buffer, whose descriptor can be in any registers. It is the
    // buffer that the program first stores to at a fixed offset and later loads from. Where it is
    // not known that the kernel has scratch memory, the load must have that very offset.
    let (mut stored, mut stored_buffers) = (FxHashSet::default(), FxHashSet::default());
    let mut descriptors = FxHashSet::default();
    let uses_buffers = gpu.is_some_and(Gpu::may_spill_through_buffers) && scratch_bytes != Some(0);
    for (_, access) in accesses.iter().filter(|_| uses_buffers) {
        let Some(address) = access.buffer else { continue };
        let is_reload = stored.contains(&address)
            || (scratch_bytes.is_some() && stored_buffers.contains(&address.descriptor));
        if access.operation == Operation::Store && address.fixed_offset.is_some() {
            stored.insert(address);
            stored_buffers.insert(address.descriptor);
        } else if access.operation == Operation::Load && is_reload {
            descriptors.insert(address.descriptor);
        }
    }

    accesses.retain(|(_, access)| {
        access.space == Space::Scratch
            || access.buffer.is_some_and(|address| descriptors.contains(&address.descriptor))
    });
    accesses.into_iter().map(|(pc, _)| pc).collect()
}

#[cfg(test)]
mod tests {
    use wavesight_isa::Semantics;
    use wavesight_sqtt::Category;

    use super::*;
    use crate::{Address, InstructionCost, Spot};

    /// Which lines reach scratch memory, in a kernel with a local array and an ordinary buffer.
    fn lines(target: &str, scratch_bytes: u32) -> Vec<u64> {
        let program = [
            "buffer_load_dword v1, v0, s[4:7], 0 offen",
            "buffer_store_dword v1, off, s[8:11], 0 offset:4",
            "buffer_load_dword v2, v0, s[8:11], 0 offen",
            "buffer_store_dword v2, off, s[4:7], 0",
        ];
        let gpu = Gpu::from_name(target).unwrap();
        let rows = program.into_iter().zip(0..).map(|(text, address)| {
            let (pc, place) = (Pc::raw(address), Address { code_object: 0, address });
            let spot = Spot { pc, place, instruction: text.into(), source: Vec::new() };
            let semantics = Semantics::of(text, gpu);
            InstructionCost { semantics, ..InstructionCost::new(spot, Category::Vmem) }
        });
        let costs = Costs { hotspots: rows.collect(), ..Costs::default() };
        let found = accesses(&costs, Some(gpu), Some(scratch_bytes));
        (0..4).filter(|&line| found.contains(&Pc::raw(line))).collect()
    }

    #[test]
    fn a_buffer_is_scratch_only_in_a_kernel_and_on_a_gpu_that_have_one() {
        for target in ["gfx906", "gfx908", "gfx90a", "gfx1030"] {
            assert_eq!([lines(target, 16), lines(target, 0)], [vec![1, 2], vec![]], "{target}");
        }
        assert_eq!([lines("gfx942", 16), lines("gfx1100", 16)], [[0; 0]; 2]);
    }
}
