//! Tells which instructions reach scratch memory, where registers spill to.

use rustc_hash::FxHashSet;
use wavesight_isa::{Gpu, Operation, Semantics, Space};
use wavesight_sqtt::Pc;

/// The `executed` instructions that reach scratch memory, of which the kernel declares
/// `scratch_bytes`.
pub(super) fn accesses(
    executed: impl Iterator<Item = (Pc, Semantics)>,
    gpu: Option<Gpu>,
    scratch_bytes: Option<u32>,
) -> FxHashSet<Pc> {
    let mut accesses =
        Vec::from_iter(executed.filter_map(|(pc, semantics)| Some((pc, semantics.access?))));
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
    use super::*;

    /// Which lines reach scratch memory, in a kernel with a local array and an ordinary buffer.
    fn lines(target: &str, scratch_bytes: u32) -> Vec<u64> {
        let program = [
            "buffer_load_dword v1, v0, s[4:7], 0 offen",
            "buffer_store_dword v1, off, s[8:11], 0 offset:4",
            "buffer_load_dword v2, v0, s[8:11], 0 offen",
            "buffer_store_dword v2, off, s[4:7], 0",
        ];
        let gpu = Gpu::from_name(target).unwrap();
        let executed = (0..).map(Pc::raw).zip(program.map(|text| Semantics::of(text, gpu)));
        let found = accesses(executed, Some(gpu), Some(scratch_bytes));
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
