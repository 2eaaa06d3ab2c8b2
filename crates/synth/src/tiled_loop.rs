//! A ready-made gfx942 kernel in which a test can plant one performance problem.

use std::path::Path;

use wavesight_isa::Target;

use crate::assembly::Assembly;
use crate::assembly::Step::*;
use crate::{Branch, CaptureFolder, Elf, Error, Kernel, Resources, Simulation, Totals};

/// The main loop of a GEMM, with its code object. The default keeps the matrix pipe busy.
///
/// | To plant | Set |
/// |---|---|
/// | A load issued too late | `prefetch: false`, and few `multiplies` to cover it |
/// | A bound by LDS | many `lds_reads` |
/// | One slow wave at a barrier | `slow_wave_adds` |
/// | Too many registers | `resources.vgprs` above 256 |
/// | A long epilogue | many `epilogue_stores`, and few `iterations` |
#[derive(Clone, Debug)]
pub struct TiledLoop {
    /// The kernel's symbol.
    pub name: String,
    /// Whether the loads come an iteration before their wait, or just before it.
    pub prefetch: bool,
    /// Global loads per iteration.
    pub loads: usize,
    /// LDS reads per iteration.
    pub lds_reads: usize,
    /// Matrix instructions per iteration, of 16 cycles each.
    pub multiplies: usize,
    /// Vector instructions that only the first wave of each workgroup runs before each barrier.
    pub slow_wave_adds: usize,
    /// Global stores after the loop, each with four vector instructions.
    pub epilogue_stores: usize,
    /// Iterations of the loop.
    pub iterations: u64,
    /// Workgroups per shader engine.
    pub workgroups: u32,
    /// What each workgroup needs.
    pub resources: Resources,
}

impl Default for TiledLoop {
    fn default() -> Self {
        Self {
            name: "tiled_loop".to_owned(),
            prefetch: true,
            loads: 2,
            lds_reads: 4,
            multiplies: 32,
            slow_wave_adds: 0,
            epilogue_stores: 4,
            iterations: 32,
            workgroups: 8,
            resources: Resources { vgprs: 128, lds_bytes: 8 << 10, ..Resources::default() },
        }
    }
}

impl TiledLoop {
    /// The GPU that it is written for.
    pub fn target() -> Target {
        Target::from_name("gfx942").expect("a known target")
    }

    /// Its code object, and a dispatch of it.
    pub fn build(&self) -> Result<(Elf, Kernel), Error> {
        let mut code = Assembly::default();
        let (early, late) = if self.prefetch { (self.loads, 0) } else { (0, self.loads) };
        code.emit(&[(1, LoadArguments), (1, WaitForLds(0)), (4, Add), (early, Load)])?;

        let top = code.address();
        code.emit(&[(late, Load), (1, WaitForLoads(0)), (self.loads, WriteLds), (early, Load)])?;
        code.skip_if(Branch::UnlessWave(0), self.slow_wave_adds, Add)?;
        code.emit(&[(1, WaitForLds(0)), (1, Barrier)])?;
        code.emit(&[(self.lds_reads, ReadLds), (1, Count), (1, Compare), (1, WaitForLds(0))])?;
        code.emit(&[(self.multiplies, Multiply)])?;
        code.branch_to(top)?;

        for _ in 0..self.epilogue_stores {
            code.emit(&[(4, Add), (1, Store)])?;
        }
        code.emit(&[(1, End)])?;

        let (elf, kernel) = code.finish(&self.name, self.resources);
        Ok((elf, Kernel { workgroups: self.workgroups, iterations: self.iterations, ..kernel }))
    }

    /// Writes a capture with one dispatch of it into `directory`.
    pub fn write_capture(&self, directory: &Path) -> Result<Totals, Error> {
        let (elf, kernel) = self.build()?;
        let folder = CaptureFolder::new(directory);
        folder.code_object(Self::target(), kernel.code_object, &elf.to_bytes())?;
        folder.dispatch(1, &Simulation::new(kernel))
    }
}
