//! One dispatch of a simulation.

use std::collections::BTreeMap;

use crate::{Listing, Resources};

/// When a conditional branch is taken. The simulator computes no values, so it has to be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branch {
    /// Never.
    Never,
    /// Always.
    Always,
    /// All but each n-th time: the bottom of a loop of n iterations.
    Loop(u64),
    /// Only each n-th time: the exit of such a loop.
    Exit(u64),
    /// In every wave of a workgroup but this one, which so gets extra work.
    UnlessWave(u32),
    /// In the waves of a workgroup from the first of these numbers up to the second.
    InWaves(u32, u32),
    /// In this many cases out of 100.
    Percent(u64),
}

/// A kernel and how it is launched.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its code.
    pub listing: Listing,
    /// The ELF address at which its waves start.
    pub entry: u64,
    /// The id of its code object.
    pub code_object: u64,
    /// The GPU address of that object's ELF address 0.
    pub load_address: u64,
    /// What each workgroup needs, which limits how many run at once.
    pub resources: Resources,
    /// Threads per wave.
    pub wave_size: u32,
    /// Workgroups per shader engine.
    pub workgroups: u32,
    /// The iterations of each loop that ends in a backward conditional branch.
    pub iterations: u64,
    /// Rules for particular branches, by address. Other forward branches are never taken.
    pub branches: BTreeMap<u64, Branch>,
}

impl Kernel {
    /// Four workgroups of four waves that start at the first instruction, in code object 1.
    pub fn new(listing: Listing) -> Self {
        Self {
            entry: listing.rows().first().map_or(0, |row| row.address),
            listing,
            code_object: 1,
            load_address: 0x7f00_0010_0000,
            resources: Resources::default(),
            wave_size: 64,
            workgroups: 4,
            iterations: 8,
            branches: BTreeMap::new(),
        }
    }

    pub(super) fn waves_per_workgroup(&self) -> u32 {
        self.resources.workgroup_size.iter().product::<u32>().div_ceil(self.wave_size)
    }
}
