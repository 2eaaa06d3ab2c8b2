//! Builds a gfx942 kernel from a few kinds of instruction, without an assembler.

use std::collections::BTreeMap;

use crate::{Branch, Elf, Error, Kernel, Listing, Resources, TiledLoop};

const BRANCH_IF_SCC: u32 = 0xbf85_0000;
const WAIT: u32 = 0xbf8c_0000;

/// An instruction that an [`Assembly`] knows.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// A scalar load.
    LoadArguments,
    /// A global load of 16 bytes a lane.
    Load,
    /// A global store of 4 bytes a lane.
    Store,
    /// A write of 16 bytes a lane to LDS.
    WriteLds,
    /// A read of 16 bytes a lane from LDS.
    ReadLds,
    /// A matrix instruction of 16 cycles.
    Multiply,
    /// A vector addition.
    Add,
    /// A scalar addition.
    Count,
    /// A scalar comparison.
    Compare,
    /// A wait that leaves up to so many accesses to vector memory outstanding, below 63.
    WaitForLoads(u32),
    /// The same for LDS and scalar memory, below 15.
    WaitForLds(u32),
    /// A barrier.
    Barrier,
    /// The end of the program.
    End,
}

impl Step {
    /// Its machine words and its text.
    fn code(self) -> (Vec<u32>, String) {
        let (words, text): (&[u32], &str) = match self {
            Self::LoadArguments => (&[0xc006_0002, 0], "s_load_dwordx2 s[0:1], s[4:5], 0x0"),
            Self::Load => (&[0xdc5c_8000, 0x047f_0002], "global_load_dwordx4 v[4:7], v[2:3], off"),
            Self::Store => (&[0xdc70_8000, 0x007f_0002], "global_store_dword v[2:3], v0, off"),
            Self::WriteLds => (&[0xd9be_0000, 0x0000_0401], "ds_write_b128 v1, v[4:7]"),
            Self::ReadLds => (&[0xd9fe_0000, 0x0800_0001], "ds_read_b128 v[8:11], v1"),
            Self::Multiply => (
                &[0xd3cd_000c, 0x0432_1508],
                "v_mfma_f32_16x16x16_f16 v[12:15], v[8:9], v[10:11], v[12:15]",
            ),
            Self::Add => (&[0x0200_0501], "v_add_f32_e32 v0, v1, v2"),
            Self::Count => (&[0x8102_8102], "s_add_i32 s2, s2, 1"),
            Self::Compare => (&[0xbf04_0302], "s_cmp_lt_i32 s2, s3"),
            Self::WaitForLoads(n) => {
                (&[WAIT | 0x0f70 | (n & 15) | (n >> 4 << 14)], &format!("s_waitcnt vmcnt({n})"))
            }
            Self::WaitForLds(n) => {
                (&[WAIT | 0xc07f | (n << 8)], &format!("s_waitcnt lgkmcnt({n})"))
            }
            Self::Barrier => (&[0xbf8a_0000], "s_barrier"),
            Self::End => (&[0xbf81_0000], "s_endpgm"),
        };
        (words.into(), text.into())
    }
}

/// A kernel for the GPU of a [`TiledLoop`], written from its first instruction to its last.
#[derive(Debug)]
pub struct Assembly {
    words: Vec<u32>,
    listing: Listing,
    branches: BTreeMap<u64, Branch>,
}

impl Default for Assembly {
    fn default() -> Self {
        let listing = Listing::empty(TiledLoop::target().generation());
        Self { words: Vec::new(), listing, branches: BTreeMap::new() }
    }
}

impl Assembly {
    /// The address of the next instruction.
    pub fn address(&self) -> u64 {
        Listing::START + 4 * self.words.len() as u64
    }

    fn push(&mut self, words: &[u32], text: &str) -> Result<(), Error> {
        self.listing.push(self.address(), 4 * words.len() as u32, text)?;
        self.words.extend(words);
        Ok(())
    }

    /// Appends each instruction so many times.
    pub fn emit(&mut self, runs: &[(usize, Step)]) -> Result<(), Error> {
        let mut all =
            runs.iter().flat_map(|&(count, step)| std::iter::repeat_n(step.code(), count));
        all.try_for_each(|(words, text)| self.push(&words, &text))
    }

    /// Appends `step` `count` times, behind a branch that skips them by `rule`.
    pub fn skip_if(&mut self, rule: Branch, count: usize, step: Step) -> Result<(), Error> {
        if count > 0 {
            self.branches.insert(self.address(), rule);
            self.branch_to(self.address() + 4 * (1 + count * step.code().0.len()) as u64)?;
        }
        self.emit(&[(count, step)])
    }

    /// Appends a conditional branch. One that goes backwards closes a loop.
    pub fn branch_to(&mut self, address: u64) -> Result<(), Error> {
        let distance = (address as i64 - self.address() as i64) / 4 - 1;
        let too_far = |_| Error::Syntax(format!("s_cbranch_scc1 {distance}"));
        let operand = i16::try_from(distance).map_err(too_far)? as u16;
        self.push(&[BRANCH_IF_SCC | u32::from(operand)], &format!("s_cbranch_scc1 {operand}"))
    }

    /// Its code object, and a dispatch of it.
    pub fn finish(self, name: &str, resources: Resources) -> (Elf, Kernel) {
        let mut elf = Elf::new(TiledLoop::target());
        elf.add_kernel(name, &self.words, resources);
        (elf, Kernel { resources, branches: self.branches, ..Kernel::new(self.listing) })
    }
}
