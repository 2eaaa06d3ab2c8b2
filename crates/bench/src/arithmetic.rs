//! A simulated kernel for the GPUs from gfx10 on.

use anyhow::{Context, Result};
use tempfile::TempDir;
use wavesight_isa::Target;
use wavesight_synth::{CaptureFolder, Elf, Kernel, Listing, Resources, Simulation, Totals};

/// A capture of so many `workgroups` in a loop of 48 additions.
pub fn arithmetic_loop(gpu: &str, workgroups: u32, iterations: u64) -> Result<(TempDir, Totals)> {
    const V_ADD_F32: u32 = 0x0600_0501;
    const S_ADD_I32: u32 = 0x8102_8102;
    let (s_cbranch_scc1, s_endpgm) = if gpu.starts_with("gfx10") {
        (0xbf85_0000, 0xbf81_0000)
    } else {
        (0xbfa2_0000, 0xbfb0_0000)
    };
    let mut words = [V_ADD_F32, V_ADD_F32, V_ADD_F32, S_ADD_I32].repeat(12);
    words.extend([s_cbranch_scc1 | u32::from(!(words.len() as u16)), s_endpgm]);
    let target = Target::from_name(gpu).context("unknown GPU")?;
    let mut elf = Elf::new(target);
    elf.add_kernel("arithmetic", &words, Resources::default());
    let listing = Listing::disassemble(target, Listing::START, elf.text())?;
    let kernel = Kernel { iterations, workgroups, ..Kernel::new(listing) };
    let directory = TempDir::new()?;
    let folder = CaptureFolder::new(directory.path());
    folder.code_object(target, kernel.code_object, &elf.to_bytes())?;
    let totals = folder.dispatch(1, &Simulation::new(kernel))?;
    Ok((directory, totals))
}
