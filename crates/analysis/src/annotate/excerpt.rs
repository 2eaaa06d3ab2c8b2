//! The costs of instructions and waits within some limits.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Range};

use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{Cycle, Generation, Instruction, Pc, Wave};

use super::scope::{Error, Filter};
use super::waves;
use crate::waits::{Blame, Effect, Outstanding, Wait};
use crate::walk::{Entry, Times, walk};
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

impl AddAssign for Sums {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.hits += other.hits;
        self.cycles += other.cycles;
        self.stalled += other.stalled;
        self.idle += other.idle;
    }
}

/// Cuts the entries of waves, which it must be given in order, to a span of time.
pub(crate) struct Window {
    span: Range<Cycle>,
    issue_slot: Cycle,
    /// Whether the entry before was counted as an execution.
    was_hit: bool,
}

impl Window {
    pub fn new(span: Range<Cycle>, generation: Generation) -> Self {
        Self { span, issue_slot: split::issue_slot(generation) as Cycle, was_hit: false }
    }

    #[inline]
    pub fn overlap(&self, time: Range<Cycle>) -> u64 {
        split::life(time.start.max(self.span.start), time.end.min(self.span.end))
    }

    /// The part of one entry that lies inside. An execution that has any cycles there is a hit.
    #[inline]
    pub fn count(&mut self, times: &Times) -> Sums {
        let cycles = self.overlap(times.attempt..times.end);
        // A gfx9 barrier is one hit, whether its arrival lies inside, its release, or both.
        let is_hit = if times.is_release {
            cycles > 0 && !self.was_hit
        } else {
            cycles > 0 || self.span.contains(&times.attempt)
        };
        self.was_hit = is_hit;
        Sums {
            hits: is_hit.into(),
            cycles,
            stalled: self.overlap(times.attempt..times.issue),
            idle: self.overlap(times.free..times.attempt),
        }
    }

    /// The cycles inside that a wait owns beyond its issue slot.
    #[inline]
    pub fn waited(&self, times: &Times) -> u64 {
        self.overlap(times.attempt.saturating_add(self.issue_slot)..times.end)
    }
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

struct Meter<'a> {
    filter: &'a Filter<'a>,
    waves: u64,
    cycles: u64,
    rows: PcTable<Sums>,
    /// Each instruction's effect on the counters, and whether the limits cover it.
    facts: PcTable<Option<(Effect, bool)>>,
    outstanding: Outstanding,
    blame: Blame,
}

impl<'a> Meter<'a> {
    fn new(filter: &'a Filter<'a>) -> Self {
        let (rows, facts, outstanding, blame) = Default::default();
        Self { filter, waves: 0, cycles: 0, rows, facts, outstanding, blame }
    }

    fn finish(self) -> Excerpt {
        let Self { filter, waves, cycles, rows, blame, .. } = self;
        let used = rows.iter().filter(|&(pc, sums)| *sums != Sums::default() && !pc.is_null());
        let waits =
            blame.finish(filter.report.costs.usual_ages).into_iter().filter_map(|(key, pair)| {
                let (cycles, hits, waited_hits) = (pair.cycles, pair.hits, pair.waited_hits);
                let median_distance = pair.distances.summary()?.median;
                Some((key, Waited { cycles, hits, waited_hits, median_distance }))
            });
        let sums = used.map(|(pc, sums)| (pc, *sums)).collect();
        Excerpt { waves, cycles, sums, waits: waits.collect() }
    }
}

impl Fold for Meter<'_> {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        let filter = self.filter;
        if !filter.takes(wave, context) {
            return;
        }
        let mut window = Window::new(filter.window.clone(), context.generation);
        let (mut iteration, mut total, mut last_end) = (0, 0, wave.begin);
        let look_up = |&Instruction { pc, .. }: &Instruction| {
            *self.facts.at(pc).get_or_insert_with(|| (Effect::at(pc, context), filter.covers(pc)))
        };
        for (entry, covered) in walk(wave, &mut self.outstanding, look_up) {
            let Entry { index, times, released, .. } = entry;
            let pc = wave.instructions[index].pc;
            let counted = if times.is_release { Pc::NULL } else { pc };
            last_end = times.end;
            if !(filter.step(counted, &mut iteration) && covered) {
                continue;
            }
            let sums = window.count(&times);
            *self.rows.at(pc) += sums;
            total += sums.idle + sums.cycles;
            if sums.hits > 0 {
                let cycles = window.waited(&times);
                let wait = Wait { wave: &wave.instructions, index, last_attempt: None, cycles };
                self.blame.charge(&wait, &released);
            }
        }
        if let Some(last) = wave.instructions.last().filter(|_| filter.body.is_none()) {
            let idle =
                window.overlap(last_end..wave.begin + split::life(wave.begin, wave.end) as Cycle);
            self.rows.at(last.pc).idle += idle;
            total += idle;
        }
        self.waves += u64::from(total > 0);
        self.cycles += total;
    }

    fn merge(&mut self, other: Self) {
        self.waves += other.waves;
        self.cycles += other.cycles;
        self.blame.merge(other.blame);
        self.rows.merge(&other.rows, |ours, theirs| *ours += *theirs);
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
