//! What bounds a kernel: the unit or the property of memory that its time depends on.

mod coverage;
mod usage;

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_isa::Measurement;
use wavesight_model::{Dispatch, WaveState};
use wavesight_sqtt::Generation;

pub(crate) use self::usage::{LONGEST_TURN_CYCLES, Usage, least_cache_cycles, least_lds_cycles};
use crate::device::Device;
use crate::words::{number, percent, share};
use crate::{DispatchSummary, Profile, Structure};

/// In a shorter dispatch, the launch and the first cache misses dominate.
const SHORT_CYCLES: u64 = 10_000;
/// The least shares of `full`, of a unit and of `flight` that make each the bound.
const LEAST_FULL: f64 = 1.0 / 3.0;
const LEAST_BUSY: f64 = 0.6;
const LEAST_FLIGHT: f64 = 0.5;
/// If no share reaches this, the largest of them explains nothing.
const LEAST_NAMED: f64 = 0.25;
/// A share that exceeds its threshold by less than this does so narrowly.
const NARROW_MARGIN: f64 = 0.03;
/// From this `flight` on, time that is saved between the waits mostly becomes more waiting.
pub(crate) const DOMINANT_FLIGHT: f64 = 2.0 / 3.0;
/// From this share on, a unit leaves little to gain.
pub(crate) const SATURATED: f64 = 0.85;

/// What bounds a kernel, as its busiest traced compute unit shows.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Bound {
    /// The verdict.
    pub kind: BoundKind,
    /// The figures behind it; null if they could not be measured.
    pub shares: Option<Shares>,
    /// The shader engine of that compute unit.
    pub engine: Option<u32>,
    /// Its number there.
    pub cu: Option<u8>,
    /// The verdict's reason, in words.
    pub evidence: String,
    /// What follows from it, if anything does beyond the findings.
    pub advice: Option<String>,
}

/// The kinds of [`Bound`]. The first that applies is the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BoundKind {
    /// The dispatch takes under 10,000 cycles.
    Short,
    /// The capture does not show enough.
    Unknown,
    /// `full` is at least a third, or counters show the memory near its peak.
    MemoryThroughput,
    /// The matrix pipe is the busiest unit, at 60% or more.
    Matrix,
    /// The VALU is.
    Valu,
    /// LDS is.
    Lds,
    /// The vector cache is.
    L1,
    /// `flight` is at least a half.
    MemoryLatency,
    /// None of those.
    Mixed,
}

/// Fractions of the time from a compute unit's first wave to the end of its last.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Shares {
    /// The matrix cycles of its busiest SIMD.
    pub matrix: f64,
    /// The VALU cycles of its busiest SIMD, with 4 for each matrix instruction.
    pub valu: f64,
    /// The least time that its LDS needs for the requests; with bank conflicts only if they were counted.
    pub lds: f64,
    /// The least time that its vector cache needs for them.
    pub l1: f64,
    /// Some vector-memory instruction is in a stall of over 64 cycles.
    pub full: f64,
    /// That, or a vector-memory instruction that a wait blocks on is in flight.
    pub flight: f64,
    /// No vector-memory instruction is outstanding.
    pub idle: f64,
}

impl BoundKind {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// Whether one of the units is the bound.
    pub fn is_unit(self) -> bool {
        matches!(self, Self::Matrix | Self::Valu | Self::Lds | Self::L1)
    }

    fn names(self) -> [&'static str; 2] {
        match self {
            Self::Short => ["short", "short launch"],
            Self::Unknown => ["unknown", "cannot tell"],
            Self::MemoryThroughput => ["memory_throughput", "memory throughput"],
            Self::Matrix => ["matrix", "matrix pipe"],
            Self::Valu => ["valu", "VALU"],
            Self::Lds => ["lds", "LDS"],
            Self::L1 => ["l1", "vector cache"],
            Self::MemoryLatency => ["memory_latency", "memory latency"],
            Self::Mixed => ["mixed", "mixed"],
        }
    }
}

impl fmt::Display for BoundKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.names()[1])
    }
}

impl Shares {
    /// Each unit with its share.
    pub fn units(&self) -> [(BoundKind, f64); 4] {
        use BoundKind::{L1, Lds, Matrix, Valu};
        [(Matrix, self.matrix), (Valu, self.valu), (Lds, self.lds), (L1, self.l1)]
    }

    /// The unit with the greatest share.
    pub fn busiest(&self) -> (BoundKind, f64) {
        self.units()
            .into_iter()
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
            .unwrap_or((BoundKind::Matrix, 0.0))
    }

    /// The verdict, and by how much its share exceeds the threshold.
    fn verdict(&self) -> (BoundKind, f64) {
        let (unit, busy) = self.busiest();
        let margins = [
            (BoundKind::MemoryThroughput, self.full - LEAST_FULL),
            (unit, busy - LEAST_BUSY),
            (BoundKind::MemoryLatency, self.flight - LEAST_FLIGHT),
        ];
        margins.into_iter().find(|&(_, margin)| margin >= 0.0).unwrap_or((BoundKind::Mixed, 1.0))
    }
}

impl Bound {
    /// Whether findings were looked for in a dispatch that has this bound and `structure`.
    pub(crate) fn admits_findings(&self, structure: &Structure) -> bool {
        self.kind != BoundKind::Unknown && self.shares.is_some() && structure.early_exit.is_none()
    }

    pub(crate) fn of(
        usage: Usage,
        (dispatch, summary, profile): (&Dispatch, &DispatchSummary, &Profile),
        device: &Device,
        structure: &Structure,
    ) -> Self {
        let (unit, time) = (usage.busiest(), summary.time());
        let longest = unit.iter().flat_map(|unit| unit.cycles()).chain(time.at_least_cycles).max();
        let counted = device.counted();
        let (engine, cu) = unit.as_ref().map(|unit| (unit.engine, unit.cu)).unzip();
        let lacks = missing(dispatch, summary, profile).or(unit.is_none().then_some(
            "Some instructions of every traced compute unit are lost or not matched to code.",
        ));
        let shares = unit.filter(|_| lacks.is_none()).map(|unit| {
            let shares =
                unit.shares(dispatch.usual_ages, device.lanes, device.gpu.lds_bytes_per_cycle());
            let useful = 1.0 - counted.lds_conflict_share.unwrap_or(0.0);
            let lds = (shares.lds / useful.max(f64::EPSILON)).min(shares.lds.max(1.0));
            Shares { lds, ..shares }
        });
        let (kind, evidence, advice) = match shares {
            _ if time.cycles.is_some_and(|cycles| cycles < SHORT_CYCLES) => (
                BoundKind::Short,
                format!("The kernel takes under {} cycles, so the launch and the first cache misses dominate.", number(SHORT_CYCLES)),
                Some("Fuse it with a neighbouring kernel or, if real problems are larger, trace one of those.".into()),
            ),
            None => (BoundKind::Unknown, lacks.unwrap_or_default().into(), None),
            Some(_) if time.cycles.or(longest) < Some(SHORT_CYCLES) => {
                (BoundKind::Unknown, "The capture shows too little of the launch.".into(), None)
            }
            Some(_) if structure.early_exit.is_some() => {
                (BoundKind::Unknown, "The traced waves did not do the kernel's work.".into(), None)
            }
            Some(shares) => {
                let (kind, evidence) = judge(&shares, profile, device);
                (kind, evidence, advice(kind, &shares, (profile, structure), device))
            }
        };
        let advice = advice.filter(|_| structure.early_exit.is_none());
        Self { kind, shares, engine, cu, evidence, advice }
    }
}

/// The verdict of the shares and the counters, with its evidence.
fn judge(shares: &Shares, profile: &Profile, device: &Device) -> (BoundKind, String) {
    let ((traced, margin), counted) = (shares.verdict(), device.counted());
    // Requests to a saturated memory come back late, which one unit sees as latency.
    let is_saturated = !traced.is_unit() && counted.saturates_memory(device);
    let kind = if is_saturated { BoundKind::MemoryThroughput } else { traced };
    let mut evidence = match traced {
        BoundKind::Mixed if is_saturated => evidence(BoundKind::MemoryLatency, shares, profile),
        _ => evidence(traced, shares, profile),
    };
    match (kind, counted.rate(), counted.costly_conflicts()) {
        (BoundKind::Lds, _, Some(lost)) => {
            evidence += &format!(" Bank conflicts take {} of that.", share(lost))
        }
        (_, Some(rate), _) if !kind.is_unit() => evidence += &format!(" Counters show {rate}."),
        _ => {}
    }
    if margin < NARROW_MARGIN && !is_saturated {
        evidence += " The verdict is narrow.";
    }
    if device.gpu.generation() > Generation::Gfx9 {
        evidence += " Only one SIMD is traced, so LDS and memory are seen in part.";
    }
    (kind, evidence)
}

/// What the capture lacks for the shares, if anything.
fn missing(
    dispatch: &Dispatch,
    summary: &DispatchSummary,
    profile: &Profile,
) -> Option<&'static str> {
    let lacks = [
        (dispatch.counts.unread > 0, "The folder lacks the files of some waves."),
        (summary.measured_waves == 0, "No wave has instructions."),
        (profile.rows.is_empty(), "No instruction is matched to code."),
        (!summary.has_stalls, "The capture does not tell stalls from issue."),
        (
            profile.pipe().is_some_and(|pipe| !pipe.unknown_opcodes.is_empty()),
            "The cycles of some matrix instructions are not known.",
        ),
    ];
    lacks.into_iter().find_map(|(holds, words)| holds.then_some(words))
}

fn evidence(kind: BoundKind, shares: &Shares, profile: &Profile) -> String {
    let (unit, busy) = shares.busiest();
    let busiest = match busy {
        ..0.01 => "every unit is nearly idle".into(),
        _ => format!("the busiest unit, the {unit}, works {} of it", share(busy)),
    };
    match kind {
        BoundKind::MemoryThroughput => {
            format!(
                "The queue to memory is full {} of the time, and {busiest}.",
                share(shares.full)
            )
        }
        BoundKind::MemoryLatency => format!(
            "A request that holds up a wave is in flight {} of the time, and {busiest}.",
            share(shares.flight)
        ),
        BoundKind::Mixed if shares.flight.max(busy) < LEAST_NAMED => {
            let split = profile.split_cycles;
            let waits = split
                .waiting
                .parts()
                .into_iter()
                .map(|(name, cycles)| (format!("waiting ({name})"), cycles));
            let others = [
                ("issuing", split.issuing.total()),
                ("stalled", split.stalled.total()),
                ("between instructions", split.idle),
            ];
            let parts = waits.chain(others.map(|(name, cycles)| (name.into(), cycles)));
            let (name, cycles) = parts.max_by_key(|part| part.1).unwrap_or_default();
            format!(
                "Neither a unit nor vector memory is near its limit. The largest part of wave time, {}, is spent {name}.",
                percent(cycles, split.total())
            )
        }
        BoundKind::Mixed => format!(
            "Nothing is at its limit: a request that holds up a wave is in flight {} of the time, and {busiest}.",
            share(shares.flight)
        ),
        _ => format!("It works {} of the time.", share(busy)),
    }
}

fn advice(
    kind: BoundKind,
    shares: &Shares,
    (profile, structure): (&Profile, &Structure),
    device: &Device,
) -> Option<String> {
    let less = match kind {
        BoundKind::MemoryThroughput
            if structure.filling.is_some_and(|it| it.lacks_workgroups()) =>
        {
            return Some("This compute unit is at its memory limit, so hiding latency will not help. Use more of them, or move fewer bytes.".into());
        }
        BoundKind::MemoryThroughput if shares.l1 >= LEAST_BUSY => {
            return Some("The requests nearly fill the vector cache itself, so only requesting fewer bytes, or the same bytes in fewer requests, helps. Hiding latency will not.".into());
        }
        BoundKind::MemoryThroughput if device.counted().spares_memory() => {
            return Some("The memory has bandwidth to spare, so the limit lies in the caches on the way to it. Requesting fewer bytes, or the same bytes in fewer requests, helps. Hiding latency will not.".into());
        }
        BoundKind::MemoryThroughput => {
            let stalls = |loads: bool| -> u64 {
                let rows = profile
                    .rows
                    .iter()
                    .filter(|row| row.unit == Some(WaveState::Vmem) && row.is_load() == loads);
                rows.map(|row| row.stall_cycles).sum()
            };
            let counters = match stalls(true) >= stalls(false) {
                true => device.counters_for("the bytes read from memory", Measurement::BytesRead),
                false => {
                    device.counters_for("the bytes written to memory", Measurement::BytesWritten)
                }
            };
            return Some(format!(
                "The kernel is memory-bound, at the memory's limit: only moving fewer bytes, or the same bytes in fewer requests, helps. Hiding latency will not.{counters}"
            ));
        }
        BoundKind::MemoryLatency if shares.flight >= DOMINANT_FLIGHT => {
            let counters = device.counters_for("the L2 hit rate", Measurement::L2Hits);
            let hits = if device.counted().mostly_hits() { "" } else { ", or more cache hits" };
            return Some(format!("What helps is more loads in flight at once{hits}.{counters}"));
        }
        BoundKind::Matrix => "less matrix arithmetic or a narrower type",
        BoundKind::Valu => "fewer vector instructions",
        BoundKind::Lds if device.counted().costly_conflicts().is_some() => "fewer bank conflicts",
        BoundKind::Lds => "less traffic through LDS",
        BoundKind::L1 => "requesting fewer bytes",
        _ => return None,
    };
    let busy = shares.busiest().1;
    let is_wasted = kind == BoundKind::Lds && device.counted().costly_conflicts().is_some();
    let opening =
        if busy >= SATURATED && !is_wasted { "Little is left to gain. Keeping" } else { "Keeping" };
    Some(format!(
        "{opening} it busy throughout would save at most {} of this compute unit's time; to save more takes {less}.",
        share(1.0 - busy)
    ))
}
