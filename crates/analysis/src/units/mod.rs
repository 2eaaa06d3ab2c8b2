//! How busy each unit of a SIMD is, and how much of each instruction's latency other work hides.
//!
//! Both need all the waves of a SIMD in time order, so they take a pass of their own.

mod pipes;
mod sweep;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Code, DispatchKey, Run, Selection, TraceOutcome};
use wavesight_sqtt::Generation;

use self::pipes::Lane;
use self::sweep::{Sweep, Tally};
use crate::Address;

/// Beyond this the extra pass, which has one thread for each trace, would keep the user waiting.
const MOST_BYTES_BY_DEFAULT: u64 = 32 << 20;

/// The units of the traced SIMDs, over all the waves of a dispatch that have instructions.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Units {
    /// Cycles in which a SIMD held one of the waves, summed over SIMDs.
    pub resident_cycles: u64,
    /// Those in which each unit was issuing (gfx9) or executing (later) an instruction.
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
    pub(crate) fn are_default(traces: &[TraceOutcome]) -> bool {
        traces.iter().any(|trace| trace.generation > Some(Generation::Gfx9))
            && traces.iter().map(|trace| trace.size).sum::<u64>() <= MOST_BYTES_BY_DEFAULT
    }

    /// Decodes `run`, and lists the `top` most exposed instructions of each selected dispatch.
    pub(crate) fn of(run: &Run, selection: &Selection, top: usize) -> BTreeMap<DispatchKey, Self> {
        let tallies = run.fold_in_order(|| Sweep::new(selection)).fold.finish();
        tallies.into_iter().map(|(key, tally)| (key, Self::new(&tally, run.code(), top))).collect()
    }

    fn new(tally: &Tally, code: &Code, top: usize) -> Self {
        let (mut total_cycles, mut hidden_cycles) = (Stretches::default(), Stretches::default());
        let mut rows = Vec::from_iter(tally.rows.iter().filter(|(_, row)| row.total.total() > 0));
        for (_, row) in &rows {
            total_cycles.add(row.total);
            hidden_cycles.add(row.hidden);
        }
        rows.retain(|(pc, _)| !pc.is_null());
        rows.sort_by_key(|(_, row)| Reverse(row.total.total() - row.hidden.total()));
        let busy = |lane: Lane| tally.busy[lane as usize];
        let exposed = rows.iter().take(top).map(|&(pc, row)| Exposure {
            place: Address::of(pc, code),
            instruction: code.text(pc).unwrap_or_default(),
            total_cycles: row.total,
            hidden_cycles: row.hidden,
        });
        Self {
            resident_cycles: busy(Lane::Resident),
            busy_cycles: UnitCycles {
                matrix: busy(Lane::Matrix),
                valu: busy(Lane::Valu),
                vmem: busy(Lane::Vmem),
                lds: busy(Lane::Lds),
                bvh: busy(Lane::Bvh),
                scalar: busy(Lane::Scalar),
                branch: busy(Lane::Branch),
                other: busy(Lane::Other),
            },
            total_cycles,
            hidden_cycles,
            exposed: exposed.collect(),
            exposed_truncated: rows.len() > top,
        }
    }
}
