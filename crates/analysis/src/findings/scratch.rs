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
