//! Counts the waves on each SIMD as they start and end.

use std::collections::BTreeMap;

use wavesight_capture::{Context, DispatchKey};
use wavesight_isa::Hardware;
use wavesight_model::{Consumer, Event, InParts, Needs, cycles_between};
use wavesight_sqtt::{Cycle, Dispatch, Place};

use super::rounds::{RoundSums, UnitRounds};
use super::tail::EngineEnd;

const STEPS: usize = 64;

/// The consumer behind [`super::Occupancy`]. It takes the events of one dispatch.
#[derive(Default)]
pub(crate) struct Residency {
    engine: Engine,
    /// The engines whose trace ended while they held waves.
    unfinished: Vec<Engine>,
    totals: Totals,
}

/// The engine whose records are arriving.
#[derive(Default)]
struct Engine {
    trace: usize,
    first_time: Option<Cycle>,
    last_time: Cycle,
    /// Runs only while the engine holds a wave, so pooled dispatches follow one another.
    clock: u64,
    waves: u64,
    occupied_simds: u64,
    units: BTreeMap<u8, Unit>,
    /// Rounds are counted only for the first of several pooled launches.
    first_launch: Option<DispatchKey>,
}

#[derive(Default)]
struct Unit {
    /// How many waves each SIMD holds.
    simds: [u32; Hardware::SIMDS as usize],
    /// Whether each has held any.
    is_used: [bool; Hardware::SIMDS as usize],
    last_end: Cycle,
    rounds: UnitRounds,
}

#[derive(Default)]
pub(crate) struct Totals {
    pub launch: Option<Dispatch>,
    pub wave_cycles: u128,
    /// Cycles in which a SIMD held a wave, summed over SIMDs.
    pub occupied_cycles: u128,
    pub peak: u32,
    pub units: u64,
    /// The SIMDs that ran a wave.
    simds: u64,
    pub span: u64,
    /// In the order of their traces.
    pub ends: Vec<EngineEnd>,
    timeline: Timeline,
    pub rounds: RoundSums,
    /// For each engine that ran any of its first launch, the compute units that did.
    pub units_by_engine: Vec<u64>,
}

/// Wave cycles in at most [`STEPS`] steps, which double in length as the trace goes on.
#[derive(Default)]
struct Timeline {
    shift: u32,
    steps: Vec<u128>,
}

impl Timeline {
    fn coarsen(&mut self) {
        self.shift += 1;
        self.steps = self.steps.chunks(2).map(|pair| pair.iter().sum()).collect();
    }

    fn add(&mut self, mut from: u64, to: u64, waves: u64) {
        while (to - 1) >> self.shift >= STEPS as u64 {
            self.coarsen();
        }
        while from < to {
            let step = from >> self.shift;
            let next = to.min((step + 1) << self.shift);
            self.steps.resize(self.steps.len().max(step as usize + 1), 0);
            self.steps[step as usize] += u128::from(next - from) * u128::from(waves);
            from = next;
        }
    }

    fn merge(&mut self, mut other: Self) {
        (self.shift..other.shift).for_each(|_| self.coarsen());
        (other.shift..self.shift).for_each(|_| other.coarsen());
        self.steps.resize(self.steps.len().max(other.steps.len()), 0);
        self.steps.iter_mut().zip(other.steps).for_each(|(ours, theirs)| *ours += theirs);
    }
}

impl Totals {
    /// Waves per SIMD in each step, and the cycles of a step.
    pub fn timeline(&self) -> (Vec<f64>, u64) {
        let step = 1 << self.timeline.shift;
        let simds = self.simds as f64;
        let means = self.timeline.steps.iter().zip(0..).map(|(&wave_cycles, index)| {
            wave_cycles as f64 / simds / (self.span - index * step).min(step) as f64
        });
        (means.collect(), step)
    }
}

impl Engine {
    fn advance(&mut self, time: Cycle, totals: &mut Totals) {
        // The clock stops short of overflow, which only a damaged trace can reach.
        let passed = cycles_between(self.last_time, time).min((1 << 62) - self.clock);
        if self.waves > 0 && passed > 0 {
            totals.timeline.add(self.clock, self.clock + passed, self.waves);
            totals.wave_cycles += u128::from(passed) * u128::from(self.waves);
            totals.occupied_cycles += u128::from(passed) * u128::from(self.occupied_simds);
            self.clock += passed;
        }
        self.last_time = self.last_time.max(time);
    }

    fn close(self, totals: &mut Totals) {
        totals.units += self.units.len() as u64;
        totals.span = totals.span.max(self.clock);
        let used = self.units.values().filter(|unit| unit.rounds.has_waves()).count() as u64;
        totals.units_by_engine.extend((used > 0).then_some(used));
        for unit in self.units.values() {
            totals.simds += unit.is_used.iter().filter(|&&is_used| is_used).count() as u64;
        }
        totals.ends.extend(self.first_time.map(|first| EngineEnd {
            trace: self.trace,
            extent: first..self.last_time,
            unit_ends: self.units.values().map(|unit| unit.last_end).collect(),
        }));
    }
}

impl Residency {
    /// A wave `starts` or ends at `place`.
    fn change(&mut self, place: Place, time: Cycle, starts: bool) {
        let Self { engine, totals, .. } = self;
        engine.advance(time, totals);
        let unit = engine.units.entry(place.cu).or_default();
        let simd = usize::from(place.simd) % Hardware::SIMDS as usize;
        unit.is_used[simd] = true;
        let waves = &mut unit.simds[simd];
        engine.occupied_simds -= u64::from(*waves != 0);
        (*waves, engine.waves) =
            if starts { (*waves + 1, engine.waves + 1) } else { (*waves - 1, engine.waves - 1) };
        engine.occupied_simds += u64::from(*waves != 0);
        totals.peak = totals.peak.max(*waves);
        unit.last_end = engine.last_time;
        engine.first_time.get_or_insert(engine.last_time);
    }

    fn retire_engine(&mut self) {
        let engine = std::mem::take(&mut self.engine);
        if engine.waves > 0 { self.unfinished.push(engine) } else { engine.close(&mut self.totals) }
    }

    /// `running_until` says how long the waves that a trace leaves running are known to have run.
    pub fn finish(mut self, running_until: impl Fn(usize) -> Option<Cycle>) -> Totals {
        self.retire_engine();
        for mut engine in self.unfinished {
            if let Some(time) = running_until(engine.trace) {
                engine.advance(time, &mut self.totals);
            }
            engine.close(&mut self.totals);
        }
        self.totals.ends.sort_by_key(|end| end.trace);
        self.totals
    }
}

impl InParts for Residency {}

impl Consumer for Residency {
    type Wave = ();

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        match *event {
            Event::Start { wave, record, launch, .. } => {
                self.engine.trace = context.trace;
                self.totals.launch = self.totals.launch.or(launch.copied());
                self.change(wave.place, record.time, true);
                if *self.engine.first_launch.get_or_insert(wave.launch) == wave.launch {
                    let unit = self.engine.units.entry(wave.place.cu).or_default();
                    unit.rounds.start(wave.place, &mut self.totals.rounds);
                }
            }
            Event::End { wave, ending, .. } if wave.begin.is_some() => {
                let Some((begin, time)) = wave.begin.zip(ending.time()) else { return };
                self.change(wave.place, time, false);
                let unit = self.engine.units.entry(wave.place.cu).or_default();
                unit.rounds.end(wave.place, cycles_between(begin, time), &mut self.totals.rounds);
            }
            _ => {}
        }
    }

    fn merge(&mut self, mut other: Self) {
        other.retire_engine();
        self.unfinished.extend(other.unfinished);
        let (ours, theirs) = (&mut self.totals, other.totals);
        ours.launch = ours.launch.or(theirs.launch);
        ours.wave_cycles += theirs.wave_cycles;
        ours.occupied_cycles += theirs.occupied_cycles;
        ours.peak = ours.peak.max(theirs.peak);
        ours.units += theirs.units;
        ours.simds += theirs.simds;
        ours.span = ours.span.max(theirs.span);
        ours.ends.extend(theirs.ends);
        ours.timeline.merge(theirs.timeline);
        ours.rounds.merge(theirs.rounds);
        ours.units_by_engine.extend(theirs.units_by_engine);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each wave is (compute unit, slot, begin, end), on SIMD 0.
    fn engine(waves: &[(u8, u8, Cycle, Cycle)]) -> Residency {
        let changes = waves.iter().flat_map(|&(cu, slot, begin, end)| {
            [(begin, true), (end, false)]
                .map(|(time, starts)| (time, starts, Place { cu, simd: 0, slot }))
        });
        let (mut changes, mut residency) = (Vec::from_iter(changes), Residency::default());
        changes.sort_unstable();
        changes.into_iter().for_each(|(time, starts, place)| residency.change(place, time, starts));
        residency
    }

    #[test]
    fn waves_are_counted_on_each_unit() {
        let totals =
            engine(&[(0, 0, 1000, 1128), (0, 1, 1000, 1064), (1, 0, 1000, 1032)]).finish(|_| None);
        assert_eq!((totals.wave_cycles, totals.occupied_cycles, totals.peak), (224, 160, 2));
        assert_eq!(totals.ends[0].unit_ends, [1128, 1032]);
        let (steps, cycles) = totals.timeline();
        assert_eq!((steps.len(), cycles, steps[0], steps[63]), (64, 2, 3.0 / 2.0, 1.0 / 2.0));
    }

    #[test]
    fn a_pause_does_not_bring_an_engines_end_forward() {
        let totals = engine(&[(0, 0, 1000, 1100), (0, 0, 1500, 1600)]).finish(|_| None);
        assert_eq!((totals.span, &totals.ends[0].extent), (200, &(1000..1600)));
    }

    #[test]
    fn engines_of_any_length_merge_in_either_order() {
        let (short, endless) = (&[(0, 0, 5, 50)], &[(0, 0, 0, 1 << 60)]);
        let merged = |first, second| {
            let mut all = engine(first);
            all.merge(engine(second));
            all.finish(|_| None).timeline()
        };
        assert_eq!(merged(short, endless), merged(endless, short));
        assert_eq!(merged(short, endless).0.len(), STEPS);
    }
}
