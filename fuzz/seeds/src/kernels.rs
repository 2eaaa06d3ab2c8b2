//! Short simulated runs of real machine code.

use wavesight_isa::Target;
use wavesight_synth::{Elf, Kernel, Listing, Resources, SimulatedTrace, Simulation, TiledLoop};

use crate::Result;

const NAME: &str = "_Z4gemmILi128EEvPKfPf";

/// A loop's body: a global load, an LDS load, their waits, arithmetic and a barrier.
const GFX11_BODY: &[u32] = &[
    0xdc52_0000,
    0x047c_0002,
    0xd8d8_0000,
    0x0800_0001,
    0xbf89_fc07,
    0xbf89_03f7,
    0x0600_0501,
    0x8102_8102,
    0xbfbd_0000,
];
const GFX12_BODY: &[u32] = &[
    0xee05_007c,
    0x0000_0004,
    0x0000_0002,
    0xd8d8_0000,
    0x0800_0001,
    0xbfc6_0000,
    0xbfc0_0000,
    0x0600_0501,
    0xbe80_4ec1,
    0xbf94_ffff,
    0x8102_8102,
];
const BRANCH_IF_SCC: u32 = 0xbfa2_0000;
const END: u32 = 0xbfb0_0000;

pub struct Sample {
    pub target: Target,
    pub elf: Elf,
    pub kernel: Kernel,
    pub run: SimulatedTrace,
}

/// Each kernel with and without code object markers.
pub fn samples(iterations: u64) -> Result<Vec<Sample>> {
    let tiled =
        TiledLoop { name: NAME.into(), multiplies: 3, epilogue_stores: 1, ..TiledLoop::default() };
    let mut samples = Vec::new();
    for markers in [true, false] {
        let mut built = vec![(TiledLoop::target(), tiled.build()?)];
        for (name, body) in
            [("gfx1100", GFX11_BODY), ("gfx1200", GFX12_BODY), ("gfx1250", GFX12_BODY)]
        {
            let target = Target::from_name(name)?;
            built.push((target, looped(target, body)?));
        }
        for (target, (elf, kernel)) in built {
            let resources = Resources { workgroup_size: [128, 1, 1], ..kernel.resources };
            let kernel = Kernel {
                iterations,
                workgroups: (12 / iterations as u32).max(1),
                resources,
                ..kernel
            };
            let run = Simulation { markers, ..Simulation::new(kernel.clone()) }.run(0)?;
            samples.push(Sample { target, elf, kernel, run });
        }
    }
    Ok(samples)
}

fn looped(target: Target, body: &[u32]) -> Result<(Elf, Kernel)> {
    let back = BRANCH_IF_SCC | u32::from(!(body.len() as u16));
    let mut elf = Elf::new(target);
    elf.add_kernel(NAME, &[body, &[back, END]].concat(), Resources::default());
    let listing = Listing::disassemble(target, Listing::START, elf.text())?;
    Ok((elf, Kernel::new(listing)))
}
