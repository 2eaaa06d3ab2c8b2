//! The costs of instructions and waits within some limits.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Range};

use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{Category, Cycle, Generation, Pc, Wave};

use super::scope::{Error, Filter};
use super::waves;
use crate::waits::{Blame, Effect, Outstanding, Wait};
use crate::{DispatchReport, PcTable, split};

#[derive(PartialEq)]
pub(crate) struct Excerpt {
    pub waves: u64,
    pub cycles: u64,
    pub sums: BTreeMap<Pc, Sums>,
    /// By wait and load.
    pub waits: BTreeMap<(Pc, Pc), Waited>,
}

/// What one instruction cost.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Sums {
    /// Its executions.
    pub hits: u64,
    /// The cycles that it owns.
    pub cycles: u64,
    /// Those before its issue.
    pub stalled: u64,
    /// The cycles between the previous instruction and this one.
    pub idle: u64,
}

impl Sums {
    /// The part of one trace entry that lies in `window`.
    #[inline]
    pub(crate) fn within(times: &Times, window: &Range<Cycle>) -> Self {
        let cycles = overlap(times.attempt..times.end, window);
        Self {
            hits: u64::from(!times.is_release && (cycles > 0 || window.contains(&times.attempt))),
            cycles,
            stalled: overlap(times.attempt..times.issue, window),
            idle: overlap(times.free..times.attempt, window),
        }
    }
}

impl AddAssign for Sums {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.hits += other.hits;
        self.cycles += other.cycles;
        self.stalled += other.stalled;
        self.idle += other.idle;
    }
}

#[inline]
pub(crate) fn overlap(span: Range<Cycle>, window: &Range<Cycle>) -> u64 {
    split::life(span.start.max(window.start), span.end.min(window.end))
}

/// The cycles that a wait owns even if it has nothing to wait for.
pub(crate) fn issue_slot(generation: Generation) -> u64 {
    if generation == Generation::Gfx9 { 4 } else { 1 }
}

#[derive(PartialEq)]
pub(crate) struct Waited {
    pub cycles: u64,
    pub hits: u64,
    pub waited_hits: u64,
    pub median_distance: f64,
}

impl Excerpt {
    pub fn whole(report: &DispatchReport) -> Self {
        let costs = &report.costs;
        let sums = costs.hotspots.iter().map(|row| {
            let (stalled, idle) = (row.stall_cycles, row.idle_cycles);
            (row.spot.pc, Sums { hits: row.hits, cycles: row.cycles, stalled, idle })
        });
        let waits = costs.waits.iter().map(|link| {
            let (cycles, hits, waited_hits) = (link.cycles, link.hits, link.waited_hits);
            let median_distance = link.median_distance_cycles;
            ((link.wait.pc, link.load.pc), Waited { cycles, hits, waited_hits, median_distance })
        });
        let (waves, cycles) = match costs.hotspots.first() {
            // Only the shares say what the listing's totals are a part of.
            Some(first) if report.hotspots_from_listing && first.share > 0.0 => {
                (report.waves, (first.cycles as f64 / first.share).round() as u64)
            }
            _ => (costs.measured_waves, costs.wave_cycles),
        };
        Self { waves, cycles, sums: sums.collect(), waits: waits.collect() }
    }

    /// Decodes the run again.
    pub(super) fn measure(filter: &Filter<'_>) -> Result<Self, Error> {
        let excerpt = filter.run.fold(|| Meter::new(filter)).fold.finish();
        if excerpt.waves == 0 { Err(filter.empty(&waves::list(filter))) } else { Ok(excerpt) }
    }
}

/// The stretches of time that belong to one trace entry. Each runs up to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Times {
    /// The end of the entry before.
    pub free: Cycle,
    /// The first attempt to issue.
    pub attempt: Cycle,
    /// The end of the stall.
    pub issue: Cycle,
    /// The end of what it owns.
    pub end: Cycle,
    /// The second entry of a gfx9 barrier, which is no execution of its own.
    pub is_release: bool,
}

#[inline]
pub(crate) fn times(wave: &Wave) -> impl Iterator<Item = Times> {
    let (mut free, mut previous) = (wave.begin, (Pc::NULL, Category::Context));
    wave.instructions.iter().zip(split::ownership(wave)).map(move |(instruction, owned)| {
        let (pc, category) = (instruction.pc, instruction.category);
        let is_release =
            category == Category::Immediate && previous == (pc, Category::Message) && !pc.is_null();
        let start = wave.begin + owned.start as Cycle;
        let (attempt, end) = (if is_release { free } else { start }, start + owned.cycles as Cycle);
        let times =
            Times { free, attempt, issue: attempt + owned.stalled as Cycle, end, is_release };
        (free, previous) = (end, (pc, category));
        times
    })
}

struct Meter<'a> {
    filter: &'a Filter<'a>,
    waves: u64,
    cycles: u64,
    rows: PcTable<Row>,
    outstanding: Outstanding,
    blame: Blame,
}

#[derive(Default)]
struct Row {
    sums: Sums,
    /// Its effect on the counters, and whether the limits cover it.
    facts: Option<(Effect, bool)>,
}

impl<'a> Meter<'a> {
    fn new(filter: &'a Filter<'a>) -> Self {
        let (rows, outstanding, blame) = Default::default();
        Self { filter, waves: 0, cycles: 0, rows, outstanding, blame }
    }

    fn finish(self) -> Excerpt {
        let Self { waves, cycles, rows, blame, .. } = self;
        let used = rows.iter().filter(|(pc, row)| row.sums != Sums::default() && !pc.is_null());
        let waits = blame.0.into_iter().filter_map(|(key, pair)| {
            let (cycles, hits, waited_hits) = (pair.cycles, pair.hits, pair.waited_hits);
            let median_distance = pair.distances.summary()?.median;
            Some((key, Waited { cycles, hits, waited_hits, median_distance }))
        });
        let sums = used.map(|(pc, row)| (pc, row.sums)).collect();
        Excerpt { waves, cycles, sums, waits: waits.collect() }
    }
}

impl Fold for Meter<'_> {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        let filter = self.filter;
        if !filter.takes(wave, context) {
            return;
        }
        let window = &filter.window;
        let (mut iteration, mut total, mut last_end) = (0, 0, wave.begin);
        self.outstanding.clear();
        for (index, times) in times(wave).enumerate() {
            let pc = wave.instructions[index].pc;
            let row = self.rows.at(pc);
            let (effect, covered) = row.facts.get_or_insert_with(|| {
                let text = context.code.text(pc).unwrap_or_default();
                (Effect::of(&text, context.generation), filter.covers(pc))
            });
            let counted = if times.is_release { Pc::NULL } else { pc };
            let wanted = filter.step(counted, &mut iteration) && *covered;
            let sums = if wanted { Sums::within(&times, window) } else { Sums::default() };
            row.sums += sums;
            total += sums.idle + sums.cycles;
            if sums.hits > 0 && matches!(effect, Effect::Wait { .. }) {
                let cycles = sums.cycles.saturating_sub(issue_slot(context.generation));
                let wait = Wait { wave: &wave.instructions, index, last_attempt: None, cycles };
                self.blame.charge(&wait, effect, &mut self.outstanding);
            } else {
                self.outstanding.execute(index, effect, |_| {});
            }
            last_end = times.end;
        }
        if let Some(last) = wave.instructions.last().filter(|_| filter.body.is_none()) {
            let idle =
                overlap(last_end..wave.begin + split::life(wave.begin, wave.end) as Cycle, window);
            self.rows.at(last.pc).sums.idle += idle;
            total += idle;
        }
        self.waves += u64::from(total > 0);
        self.cycles += total;
    }

    fn merge(&mut self, other: Self) {
        self.waves += other.waves;
        self.cycles += other.cycles;
        self.blame.merge(other.blame);
        self.rows.merge(&other.rows, |ours, theirs| ours.sums += theirs.sums);
    }
}

#[cfg(test)]
mod tests {
    use wavesight_capture::Selection;

    use super::*;
    use crate::annotate::Scope;
    use crate::{Report, scatter};

    #[test]
    fn the_division_of_waves_among_folds_does_not_matter() {
        let (capture, selection) = (scatter::example(), Selection::default());
        let report = Report::of(&capture, &selection, usize::MAX);
        let mut filter = Filter::new(&report.dispatches[0], &capture.runs()[0], &selection);
        filter.limit(&Scope { iterations: Some(2..=9), ..Scope::default() }, false).unwrap();
        let divided = scatter::divisions(filter.run, || Meter::new(&filter));
        let [whole, one, other] = divided.map(Meter::finish);
        assert!(whole.waves == 8 && whole == one && whole == other);
    }
}
