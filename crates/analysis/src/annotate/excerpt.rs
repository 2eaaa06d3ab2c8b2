//! The costs of instructions and waits within some limits.

use std::collections::BTreeMap;

use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{Category, Cycle, Generation, Pc, Wave};

use super::scope::{Error, Filter};
use super::waves;
use crate::waits::{Blame, Effect, Outstanding, Wait};
use crate::{DispatchReport, PcTable, split};

#[derive(PartialEq)]
pub(super) struct Excerpt {
    pub waves: u64,
    pub cycles: u64,
    pub sums: BTreeMap<Pc, Sums>,
    /// By wait and load.
    pub waits: BTreeMap<(Pc, Pc), Waited>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Sums {
    pub hits: u64,
    pub cycles: u64,
    pub stalled: u64,
    pub idle: u64,
}

#[derive(PartialEq)]
pub(super) struct Waited {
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
    pub fn measure(filter: &Filter<'_>) -> Result<Self, Error> {
        let excerpt = filter.run.fold(|| Meter::new(filter)).fold.finish();
        if excerpt.waves == 0 { Err(filter.empty(&waves::list(filter))) } else { Ok(excerpt) }
    }
}

/// The stretches of time that belong to one trace entry. Each runs up to the next.
pub(crate) struct Times {
    pub free: Cycle,
    pub attempt: Cycle,
    pub issue: Cycle,
    pub end: Cycle,
    /// The second entry of a gfx9 barrier, which is no execution of its own.
    pub is_release: bool,
}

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
        let inside =
            |from: Cycle, to: Cycle| split::life(from.max(window.start), to.min(window.end));
        let issue_slot = if context.generation == Generation::Gfx9 { 4 } else { 1 };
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
            let (idle, cycles) =
                (inside(times.free, times.attempt), inside(times.attempt, times.end));
            let is_hit =
                wanted && !times.is_release && (cycles > 0 || window.contains(&times.attempt));
            if wanted {
                row.sums.hits += u64::from(is_hit);
                row.sums.cycles += cycles;
                row.sums.stalled += inside(times.attempt, times.issue);
                row.sums.idle += idle;
                total += idle + cycles;
            }
            if is_hit && matches!(effect, Effect::Wait { .. }) {
                let cycles = cycles.saturating_sub(issue_slot);
                let wait = Wait { wave: &wave.instructions, index, last_attempt: None, cycles };
                self.blame.charge(&wait, effect, &mut self.outstanding);
            } else {
                self.outstanding.execute(index, effect, |_| {});
            }
            last_end = times.end;
        }
        if let Some(last) = wave.instructions.last().filter(|_| filter.body.is_none()) {
            let idle = inside(last_end, wave.begin + split::life(wave.begin, wave.end) as Cycle);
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
        self.rows.merge(&other.rows, |Row { sums: ours, .. }, Row { sums: theirs, .. }| {
            ours.hits += theirs.hits;
            ours.cycles += theirs.cycles;
            ours.stalled += theirs.stalled;
            ours.idle += theirs.idle;
        });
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
