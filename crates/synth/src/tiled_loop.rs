//! A ready-made gfx942 kernel in which a test can plant one performance problem.

use std::path::Path;

use wavesight_isa::Target;

use crate::{Branch, CaptureFolder, Elf, Error, Kernel, Listing, Resources, Simulation, Totals};

/// Machine words with their text.
type Code = (&'static [u32], &'static str);

const LOAD_ARGUMENTS: Code = (&[0xc006_0002, 0], "s_load_dwordx2 s[0:1], s[4:5], 0x0");
const LOAD: Code = (&[0xdc5c_8000, 0x047f_0002], "global_load_dwordx4 v[4:7], v[2:3], off");
const STORE: Code = (&[0xdc70_8000, 0x007f_0002], "global_store_dword v[2:3], v0, off");
const WRITE_LDS: Code = (&[0xd9be_0000, 0x0000_0401], "ds_write_b128 v1, v[4:7]");
const READ_LDS: Code = (&[0xd9fe_0000, 0x0800_0001], "ds_read_b128 v[8:11], v1");
const MULTIPLY: Code =
    (&[0xd3cd_000c, 0x0432_1508], "v_mfma_f32_16x16x16_f16 v[12:15], v[8:9], v[10:11], v[12:15]");
const ADD: Code = (&[0x0200_0501], "v_add_f32_e32 v0, v1, v2");
const COUNT: Code = (&[0x8102_8102], "s_add_i32 s2, s2, 1");
const COMPARE: Code = (&[0xbf04_0302], "s_cmp_lt_i32 s2, s3");
const WAIT_FOR_LOADS: Code = (&[0xbf8c_0f70], "s_waitcnt vmcnt(0)");
const WAIT_FOR_LDS: Code = (&[0xbf8c_c07f], "s_waitcnt lgkmcnt(0)");
const BARRIER: Code = (&[0xbf8a_0000], "s_barrier");
const END: Code = (&[0xbf81_0000], "s_endpgm");
const BRANCH_IF_SCC: u32 = 0xbf85_0000;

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
        let listing = Listing::empty(Self::target().generation());
        let mut code = Assembly { words: Vec::new(), listing };
        let (early, late) = if self.prefetch { (self.loads, 0) } else { (0, self.loads) };
        code.emit(&[(1, LOAD_ARGUMENTS), (1, WAIT_FOR_LDS), (4, ADD), (early, LOAD)])?;

        let top = code.words.len();
        code.emit(&[(late, LOAD), (1, WAIT_FOR_LOADS), (self.loads, WRITE_LDS), (early, LOAD)])?;
        let skip = code.address();
        if self.slow_wave_adds > 0 {
            code.branch_to(code.words.len() + 1 + self.slow_wave_adds)?;
        }
        code.emit(&[(self.slow_wave_adds, ADD), (1, WAIT_FOR_LDS), (1, BARRIER)])?;
        code.emit(&[(self.lds_reads, READ_LDS), (1, COUNT), (1, COMPARE), (1, WAIT_FOR_LDS)])?;
        code.emit(&[(self.multiplies, MULTIPLY)])?;
        code.branch_to(top)?;

        for _ in 0..self.epilogue_stores {
            code.emit(&[(4, ADD), (1, STORE)])?;
        }
        code.emit(&[(1, END)])?;

        let mut elf = Elf::new(Self::target());
        elf.add_kernel(&self.name, &code.words, self.resources);
        let Self { resources, workgroups, iterations, .. } = *self;
        let branches = [(skip, Branch::UnlessWave(0))].into();
        Ok((
            elf,
            Kernel { resources, workgroups, iterations, branches, ..Kernel::new(code.listing) },
        ))
    }

    /// Writes a capture with one dispatch of it into `directory`.
    pub fn write_capture(&self, directory: &Path) -> Result<Totals, Error> {
        let (elf, kernel) = self.build()?;
        let folder = CaptureFolder::new(directory);
        folder.code_object(Self::target(), kernel.code_object, &elf.to_bytes())?;
        folder.dispatch(1, &Simulation::new(kernel))
    }
}

struct Assembly {
    words: Vec<u32>,
    listing: Listing,
}

impl Assembly {
    fn address(&self) -> u64 {
        Listing::START + 4 * self.words.len() as u64
    }

    fn push(&mut self, words: &[u32], text: &str) -> Result<(), Error> {
        self.listing.push(self.address(), 4 * words.len() as u32, text)?;
        self.words.extend(words);
        Ok(())
    }

    /// Appends each instruction so many times.
    fn emit(&mut self, runs: &[(usize, Code)]) -> Result<(), Error> {
        let mut all = runs.iter().flat_map(|&(count, code)| std::iter::repeat_n(code, count));
        all.try_for_each(|(words, text)| self.push(words, text))
    }

    fn branch_to(&mut self, word: usize) -> Result<(), Error> {
        let distance = word as i64 - self.words.len() as i64 - 1;
        let too_far = |_| Error::Syntax(format!("s_cbranch_scc1 {distance}"));
        let operand = i16::try_from(distance).map_err(too_far)? as u16;
        self.push(&[BRANCH_IF_SCC | u32::from(operand)], &format!("s_cbranch_scc1 {operand}"))
    }
}
