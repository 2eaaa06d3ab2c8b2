//! How busy each unit of a SIMD is, and how much of each instruction's latency other work hides.
//!
//! These are the definitions of AMD's viewer, which go by the times of the trace entries. Both need
//! all the waves of a SIMD in order of time, so a trace cannot be divided among threads for them.

mod pipes;
mod sweep;

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Run, Trace};
use wavesight_model::Dispatch;
use wavesight_sqtt::Generation;

use self::pipes::Lane;
pub(crate) use self::sweep::UnitSweep;
use crate::{Address, Profile, first};

/// Beyond this a pass that has one thread for each trace would keep the user waiting.
const MOST_BYTES_BY_DEFAULT: u64 = 32 << 20;

/// The units of the traced SIMDs, over the measured waves of a dispatch.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Units {
    /// Cycles in which a SIMD held one of the waves, summed over SIMDs.
    pub resident_cycles: u64,
    /// The resident cycles in which each unit was issuing (gfx9) or executing (later) an
    /// instruction. For the matrix pipe they are its own `busy_cycles`.
    pub busy_cycles: UnitCycles,
    /// The cycles of all instructions.
    pub total_cycles: Stretches,
    /// The part of `total_cycles` during which other work kept the SIMD busy.
    pub hidden_cycles: Stretches,
    /// The instructions with the most cycles that nothing hid, costliest first.
    pub exposed: Vec<Exposure>,
    /// Whether more instructions were executed than `exposed` lists.
    pub exposed_truncated: bool,
}

/// Cycles by unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UnitCycles {
    /// MFMA, SMFMAC and WMMA.
    pub matrix: u64,
    /// Other vector arithmetic.
    pub valu: u64,
    /// Vector and flat memory.
    pub vmem: u64,
    /// Local data share.
    pub lds: u64,
    /// Ray tracing.
    pub bvh: u64,
    /// Scalar arithmetic and memory.
    pub scalar: u64,
    /// Branches.
    pub branch: u64,
    /// The last issue slot of waits, no-ops and messages.
    pub other: u64,
}

/// The three stretches of time that belong to an executed instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Stretches {
    /// From the end of the wave's previous instruction to the first attempt.
    pub idle: u64,
    /// From the first attempt to the issue.
    pub stall: u64,
    /// From the issue to the end.
    pub issue: u64,
}

/// One instruction, and how much of its time other work hid.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Exposure {
    /// Where it is.
    #[serde(flatten)]
    pub place: Address,
    /// Its text.
    pub instruction: String,
    /// The cycles of all its executions.
    pub total_cycles: Stretches,
    /// The part during which other work kept the SIMD busy.
    pub hidden_cycles: Stretches,
}

impl Stretches {
    /// The sum of the three.
    pub fn total(&self) -> u64 {
        self.idle.saturating_add(self.stall).saturating_add(self.issue)
    }

    fn add(&mut self, other: Self) {
        self.idle = self.idle.saturating_add(other.idle);
        self.stall = self.stall.saturating_add(other.stall);
        self.issue = self.issue.saturating_add(other.issue);
    }
}

impl UnitCycles {
    /// Each unit with its name for people.
    pub fn parts(&self) -> Vec<(&'static str, u64)> {
        vec![
            ("matrix", self.matrix),
            ("VALU", self.valu),
            ("vector memory", self.vmem),
            ("LDS", self.lds),
            ("ray tracing", self.bvh),
            ("scalar", self.scalar),
            ("branch", self.branch),
            ("other", self.other),
        ]
    }
}

impl Units {
    /// Whether a report measures them without being asked to.
    pub(crate) fn are_default(run: &Run) -> bool {
        run.code().generation() > Generation::Gfx9
            && run.traces().iter().map(Trace::size).sum::<u64>() <= MOST_BYTES_BY_DEFAULT
    }

    /// With only the `top` instructions.
    pub(crate) fn shortened(&self, top: usize) -> Self {
        Self {
            exposed: first(&self.exposed, top),
            exposed_truncated: self.exposed.len() > top,
            ..*self
        }
    }
}

impl UnitSweep {
    /// The units of `dispatch`, whose pipe is in `profile`, unless it has no measured wave.
    pub(crate) fn of(&self, dispatch: &Dispatch, profile: &Profile) -> Option<Units> {
        let tally = self.tally(dispatch.key)?;
        let mut total_cycles = Stretches::default();
        let mut hidden_cycles = Stretches::default();
        for row in &tally.rows {
            total_cycles.add(row.total);
            hidden_cycles.add(row.hidden);
        }
        let mut exposed = Vec::from_iter(dispatch.program.rows().iter().filter_map(|row| {
            let sums = tally.rows.get(row.id.index()).filter(|sums| sums.total.total() > 0)?;
            let (place, instruction) = (row.instruction.place, row.instruction.text.clone());
            Some(Exposure {
                place,
                instruction,
                total_cycles: sums.total,
                hidden_cycles: sums.hidden,
            })
        }));
        exposed.sort_by_key(|row| Reverse(row.total_cycles.total() - row.hidden_cycles.total()));
        let busy = |lane: Lane| tally.busy[lane as usize];
        Some(Units {
            resident_cycles: busy(Lane::Resident),
            busy_cycles: UnitCycles {
                matrix: profile.matrix.as_ref().map_or(0, |pipe| pipe.busy_cycles),
                valu: profile.valu.as_ref().map_or(busy(Lane::Valu), |pipe| pipe.busy_cycles),
                vmem: busy(Lane::Vmem),
                lds: busy(Lane::Lds),
                bvh: busy(Lane::Bvh),
                scalar: busy(Lane::Scalar),
                branch: busy(Lane::Branch),
                other: busy(Lane::Other),
            },
            total_cycles,
            hidden_cycles,
            exposed,
            exposed_truncated: false,
        })
    }
}
