//! The chunk that describes the GPU.

use wavesight_isa::Description;

use super::contents::{long, word};

/// A mask of 16 bits for each of two shader arrays, for each of 32 engines.
const MASK_BYTES: usize = 2 * 2 * 32;
/// The transfers in each cycle of GDDR6's clock, as [`Description::memory_bus`] counts that clock.
const GDDR6_TRANSFERS: u32 = 16;

/// The offsets of the fields.
pub(super) struct Layout {
    pci_device: usize,
    bus_bits: usize,
    realtime_hertz: usize,
    top_shader_hertz: usize,
    top_memory_hertz: usize,
    transfers_per_cycle: usize,
    active_units: usize,
}

pub(super) const CLASSIC: Layout = Layout {
    pci_device: 40,
    bus_bits: 136,
    realtime_hertz: 424,
    top_shader_hertz: 432,
    top_memory_hertz: 440,
    transfers_per_cycle: 448,
    active_units: 460,
};

pub(super) const RDF: Layout = Layout {
    realtime_hertz: 24,
    top_shader_hertz: 32,
    top_memory_hertz: 40,
    pci_device: 48,
    bus_bits: 144,
    transfers_per_cycle: 432,
    active_units: 444,
};

#[derive(Default)]
pub(super) struct GpuChunk {
    pub realtime_frequency: Option<u64>,
    pub description: Option<Description>,
}

impl GpuChunk {
    /// Early versions of the classic chunk end before some of the fields.
    pub fn read(chunk: &[u8], at: &Layout) -> Self {
        let realtime_frequency = long(chunk, at.realtime_hertz).filter(|&hertz| hertz != 0);
        Self { realtime_frequency, description: describe(chunk, at) }
    }
}

fn describe(chunk: &[u8], at: &Layout) -> Option<Description> {
    let megahertz = |offset| u32::try_from(long(chunk, offset)? / 1_000_000).ok();
    // The chunk's own count of units is that of one engine, and engines can differ.
    let (masks, _) = chunk.get(at.active_units..)?.get(..MASK_BYTES)?.as_chunks();
    let units = masks.iter().map(|&engine| u32::from_le_bytes(engine).count_ones());
    let units = units.filter(|&units| units > 0);
    // The HIP runtime makes its masks up from the traced engines, and leaves this field empty.
    let transfers = word(chunk, at.transfers_per_cycle).filter(|&transfers| transfers > 0)?;
    let bus = word(chunk, at.bus_bits).zip(megahertz(at.top_memory_hertz));
    let description = Description {
        // Mesa names one model for a whole family.
        target: None,
        pci_id: word(chunk, at.pci_device)?,
        compute_units: units.clone().sum(),
        engines: units.count() as u32,
        megahertz: megahertz(at.top_shader_hertz)?,
        memory_bus: bus.filter(|_| transfers == GDDR6_TRANSFERS),
    };
    (description.compute_units > 0).then_some(description)
}
