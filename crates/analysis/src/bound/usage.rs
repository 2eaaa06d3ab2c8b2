//! Sums what the waves of each traced compute unit ask of its units and of memory.

use std::collections::BTreeMap;
use std::ops::Range;

use wavesight_capture::{Context, DispatchKey};
use wavesight_isa::Hardware;
use wavesight_model::{
    Chunk, Consumer, Event, InParts, Status, UsualAges, WaveEnd, WaveStart, WaveState,
    cycles_between,
};
use wavesight_sqtt::Cycle;

use super::Shares;
use super::coverage::Coverage;
use crate::fraction;
use crate::structure::{Turns, WaveTurns};

const SIMDS: usize = Hardware::SIMDS as usize;
/// Four waves that take turns at a queue stall for less than this, so a longer stall shows it full.
pub(crate) const LONGEST_TURN_CYCLES: u64 = 64;
/// The cycles for which a matrix instruction takes the issue port of the VALU.
const MATRIX_ISSUE_CYCLES: u64 = 4;
/// A write to LDS also sends an address in each lane.
const ADDRESS_BYTES: u8 = 4;
/// The vector cache moves so many bytes in a cycle.
const CACHE_BYTES_PER_CYCLE: f64 = 64.0;
/// A cut leaves a few instructions unplaced. Up to this share of them moves no figure by a point.
const MOST_DOUBTFUL: f64 = 0.01;
/// A load counts as in flight for at most so long before the wait for it, so that the time of a
/// long wave can settle.
const LONGEST_FLIGHT_CYCLES: u64 = 1 << 16;
/// No instruction moves so many bytes in a lane.
const SIZES: usize = 40;

/// The least cycles for which an instruction with so many `bytes` in each lane holds the vector cache.
pub(crate) fn least_cache_cycles(bytes: u32, lanes: u32) -> f64 {
    (f64::from(bytes * lanes) / CACHE_BYTES_PER_CYCLE).max(4.0)
}

/// The same for an LDS that moves `rate` bytes in a cycle.
pub(crate) fn least_lds_cycles(bytes: u32, is_store: bool, lanes: u32, rate: u32) -> f64 {
    (f64::from((bytes + u32::from(is_store) * u32::from(ADDRESS_BYTES)) * lanes) / f64::from(rate))
        .max(2.0)
}

/// The consumer behind a [`Bound`](super::Bound). It takes the waves of one dispatch. A wave that
/// the trace cuts short counts too, since it took its part of the unit until then.
#[derive(Default)]
pub(crate) struct Usage {
    /// By trace and compute unit.
    units: BTreeMap<(usize, u8), UnitUsage>,
    pub turns: Turns,
    running_waves: usize,
    /// Up to when it last settled time while waves ran.
    settled: Cycle,
}

pub(super) struct UnitUsage {
    pub engine: u32,
    pub cu: u8,
    entries: u64,
    /// The entries that are not matched to code, and all those of waves that lost data.
    doubtful_entries: u64,
    /// For each launch, from its first wave's begin to its last one's end.
    spans: BTreeMap<DispatchKey, Range<Cycle>>,
    matrix_cycles: [u64; SIMDS],
    valu_cycles: [u64; SIMDS],
    /// The requests to LDS and to the vector cache, by their bytes in each lane.
    requests: [[u64; SIZES]; 2],
    full: Coverage,
    flight: Coverage,
    outstanding: Coverage,
}

pub(crate) struct UsingWave {
    unit: (usize, u8),
    simd: usize,
    launch: DispatchKey,
    /// Since when it has had vector-memory instructions that no wait has released.
    outstanding_since: Option<Cycle>,
    turns: WaveTurns,
}

impl Consumer for Usage {
    type Wave = UsingWave;

    fn begin(&mut self, start: &WaveStart, context: &Context<'_>) -> Option<UsingWave> {
        let unit =
            (start.status != Status::NoInstructions).then_some((context.trace, start.place.cu))?;
        self.units.entry(unit).or_insert_with(|| UnitUsage::new(context.engine, start.place.cu));
        self.running_waves += 1;
        Some(UsingWave {
            unit,
            simd: usize::from(start.place.simd) % SIMDS,
            launch: start.launch,
            outstanding_since: None,
            turns: WaveTurns::new(context.engine, start.place),
        })
    }

    fn chunk(&mut self, wave: &mut UsingWave, chunk: &Chunk<'_>) {
        let Some(unit) = self.units.get_mut(&wave.unit) else { return };
        let (mut matrix, mut valu) = (0, 0);
        let size = |bytes: u8| usize::from(bytes).min(SIZES - 1);
        for execution in chunk.all {
            let row = || &chunk.rows[execution.row.index()];
            if execution.state == WaveState::Valu {
                valu += u64::from(execution.work_cycles);
            } else if execution.state == WaveState::Matrix {
                matrix += u64::from(execution.work_cycles);
                valu += MATRIX_ISSUE_CYCLES;
                self.turns.follow(&mut wave.turns, execution, row().pc);
            } else if execution.state == WaveState::Lds {
                let address = if row().is_store { ADDRESS_BYTES } else { 0 };
                unit.requests[0][size(row().lane_bytes.saturating_add(address))] += 1;
            } else if execution.state == WaveState::Vmem {
                unit.requests[1][size(row().lane_bytes)] += 1;
                wave.outstanding_since.get_or_insert(execution.attempt);
                if execution.stall_cycles() > LONGEST_TURN_CYCLES {
                    unit.full.add(execution.attempt..execution.issue, None);
                    unit.flight.add(execution.attempt..execution.issue, None);
                }
            } else if execution.state == WaveState::VmemWait
                && let Some(release) = execution.release(chunk.releases)
            {
                if let Some(load) = release.vector.filter(|_| release.has_blocked) {
                    let issue = execution
                        .attempt
                        .saturating_sub_unsigned(load.distance.min(LONGEST_FLIGHT_CYCLES));
                    unit.flight.add(issue..execution.end, release.other);
                }
                if let Some(since) = wave.outstanding_since.take_if(|_| release.has_drained) {
                    unit.outstanding.add(since..execution.end, None);
                }
            }
        }
        if let (Some(since), Some(last)) = (&mut wave.outstanding_since, chunk.all.last()) {
            unit.outstanding.add(std::mem::replace(since, last.end)..last.end, None);
        }
        unit.matrix_cycles[wave.simd] += matrix;
        unit.valu_cycles[wave.simd] += valu;
    }

    fn end(&mut self, wave: UsingWave, end: &WaveEnd<'_>, _: &Context<'_>) {
        let Some(unit) = self.units.get_mut(&wave.unit) else { return };
        self.running_waves -= 1;
        let life = end.info.span();
        if let Some(since) = wave.outstanding_since {
            unit.outstanding.add(since..life.end, None);
        }
        unit.entries += end.info.entries;
        unit.doubtful_entries +=
            if end.lost_data { end.info.entries } else { end.unplaced_entries };
        unit.cover(wave.launch, life);
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        let Event::Settled(progress) = event else { return };
        let mut settled = progress.settled.clone();
        if self.running_waves > 0 {
            settled.end = settled.end.saturating_sub_unsigned(LONGEST_FLIGHT_CYCLES);
            if cycles_between(self.settled, settled.end) < LONGEST_FLIGHT_CYCLES {
                return;
            }
            self.settled = settled.end;
        }
        let of_trace = self.units.range_mut((context.trace, 0)..=(context.trace, u8::MAX));
        for (_, unit) in of_trace.filter(|_| !settled.is_empty()) {
            for coverage in [&mut unit.full, &mut unit.flight, &mut unit.outstanding] {
                coverage.settle(&settled);
            }
        }
    }

    fn merge(&mut self, other: Self) {
        self.turns.merge(other.turns);
        for (key, theirs) in other.units {
            self.units
                .entry(key)
                .or_insert_with(|| UnitUsage::new(theirs.engine, theirs.cu))
                .merge(theirs);
        }
    }
}

impl InParts for Usage {}

impl Usage {
    /// The compute unit with the most instructions, of those whose instructions are nearly all known.
    pub(super) fn busiest(self) -> Option<UnitUsage> {
        self.units
            .into_values()
            .filter(|unit| fraction(unit.doubtful_entries, unit.entries) <= MOST_DOUBTFUL)
            .rev()
            .max_by_key(|unit| unit.entries)
    }
}

impl UnitUsage {
    fn new(engine: u32, cu: u8) -> Self {
        Self {
            engine,
            cu,
            entries: 0,
            doubtful_entries: 0,
            spans: BTreeMap::new(),
            matrix_cycles: [0; SIMDS],
            valu_cycles: [0; SIMDS],
            requests: [[0; SIZES]; 2],
            full: Coverage::default(),
            flight: Coverage::default(),
            outstanding: Coverage::default(),
        }
    }

    fn cover(&mut self, launch: DispatchKey, more: Range<Cycle>) {
        let span = self.spans.entry(launch).or_insert(more.clone());
        *span = span.start.min(more.start)..span.end.max(more.end);
    }

    fn merge(&mut self, other: Self) {
        let add = |ours: &mut [u64], theirs: &[u64]| {
            ours.iter_mut().zip(theirs).for_each(|(a, b)| *a += b)
        };
        add(&mut self.matrix_cycles, &other.matrix_cycles);
        add(&mut self.valu_cycles, &other.valu_cycles);
        add(self.requests.as_flattened_mut(), other.requests.as_flattened());
        self.entries += other.entries;
        self.doubtful_entries += other.doubtful_entries;
        other.spans.into_iter().for_each(|(launch, span)| self.cover(launch, span));
        self.full.merge(other.full);
        self.flight.merge(other.flight);
        self.outstanding.merge(other.outstanding);
    }

    /// The cycles of each of its launches.
    pub fn cycles(&self) -> impl Iterator<Item = u64> {
        self.spans.values().map(|span| cycles_between(span.start, span.end))
    }

    /// Its figures, for waves of so many `lanes` and an LDS that moves `lds_rate` bytes in a cycle.
    pub fn shares(self, usual: UsualAges, lanes: u32, lds_rate: u32) -> Shares {
        let all = self.cycles().fold(0, u64::saturating_add);
        let share = |cycles: u64| fraction(cycles, all).min(1.0);
        let sum = |queue: usize, each: &dyn Fn(u32) -> f64| {
            share(
                (0..)
                    .zip(self.requests[queue])
                    .map(|(bytes, count)| count as f64 * each(bytes))
                    .sum::<f64>() as u64,
            )
        };
        // The sizes of writes to LDS include their addresses already.
        let lds = sum(0, &|bytes| least_lds_cycles(bytes, false, lanes, lds_rate));
        let l1 = sum(1, &|bytes| least_cache_cycles(bytes, lanes));
        Shares {
            matrix: share(self.matrix_cycles.into_iter().fold(0, u64::max)),
            valu: share(self.valu_cycles.into_iter().fold(0, u64::max)),
            lds,
            l1,
            full: share(self.full.finish(usual)),
            flight: share(self.flight.finish(usual)),
            idle: 1.0 - share(self.outstanding.finish(usual)),
        }
    }
}
