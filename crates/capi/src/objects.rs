//! The code objects of a handle, which the built-in disassembler reads.

use std::collections::BTreeMap;
use std::sync::Arc;

use wavesight_codeobj::CodeObject;
use wavesight_isa::Hardware;
use wavesight_sqtt::{CodeObjectId, Generation, Line, Pc};

/// A trace keeps only the bits of an address that the GPU decodes.
const ADDRESS_MASK: u64 = (1 << 48) - 1;

#[derive(Clone, Default)]
pub struct Objects {
    by_id: BTreeMap<u64, Arc<CodeObject>>,
    /// Disjoint ranges of GPU addresses: the end and the id of each, by its start.
    ranges: BTreeMap<u64, (u64, u64)>,
}

impl Objects {
    /// The object replaces any of the same id, and takes over the addresses of any it overlaps.
    pub fn load(&mut self, id: u64, address: u64, size: u64, object: CodeObject) {
        self.unload(id);
        self.by_id.insert(id, Arc::new(object));
        let start = address & ADDRESS_MASK;
        let end = start.saturating_add(size);
        if start < end {
            self.ranges.retain(|&other, &mut (other_end, _)| other_end <= start || end <= other);
            self.ranges.insert(start, (end, id));
        }
    }

    /// Returns whether the object was loaded.
    pub fn unload(&mut self, id: u64) -> bool {
        self.ranges.retain(|_, &mut (_, owner)| owner != id);
        self.by_id.remove(&id).is_some()
    }

    pub fn line(&self, pc: Pc, generation: Generation) -> Option<Line> {
        let (object, address) = self.locate(pc)?;
        object.line_at(address, generation)
    }

    /// The unit of LDS of the GPU that the kernel at `entry` was compiled for. Traces of gfx950
    /// claim to be from an older chip, whose unit is smaller.
    pub fn lds_unit(&self, entry: Pc) -> Option<u32> {
        Hardware::fact(&self.locate(entry)?.0.target_name(), |hardware| hardware.lds_unit_bytes)
    }

    /// The object that holds `pc`, and the ELF address there.
    fn locate(&self, pc: Pc) -> Option<(&CodeObject, u64)> {
        if pc.code_object != CodeObjectId::NONE {
            return Some((self.by_id.get(&pc.code_object.0)?, pc.address));
        }
        let (start, (end, id)) = self.ranges.range(..=pc.address).next_back()?;
        let object = self.by_id.get(id).filter(|_| pc.address < *end)?;
        Some((object, pc.address - start))
    }
}
