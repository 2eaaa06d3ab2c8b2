//! Makes the report of one dispatch from its fold.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavesight_capture::{DispatchKey, Run, Selection, Sources, TraceOutcome};
use wavesight_isa::Gpu;
use wavesight_sqtt::{Category, Pc};

use super::DispatchReport;
use super::fold::DispatchFold;
use crate::check::Evidence;
use crate::source::Executed;
use crate::time::{Launch, Timing};
use crate::{InstructionCost, Occupancy, SourceCosts, Spot, Time, findings, fraction, split};

pub(super) struct Builder<'a, 'run> {
    pub run: &'run Run,
    /// Of the run in its capture.
    pub index: usize,
    pub traces: &'a [TraceOutcome],
    pub selection: &'a Selection,
    pub evidence: &'a Evidence,
    pub timing: &'a Timing,
    /// Those of each dispatch that has not been built yet.
    pub launches: BTreeMap<DispatchKey, Vec<Launch>>,
    pub is_damaged: bool,
    pub top: usize,
    pub sources: &'a mut Sources<'run>,
    /// What earlier dispatches of the run have looked up.
    pub spots: FxHashMap<Pc, Spot>,
}

impl Builder<'_, '_> {
    pub fn dispatch(&mut self, key: DispatchKey, fold: DispatchFold) -> DispatchReport {
        let (code, profile) = (self.run.code(), fold.profile);
        let target = code.target_name(key.entry).map(String::from);
        let gpu = profile.generation.map(|generation| Gpu::new(generation, target.as_deref()));
        let launches = self.launches.remove(&key).unwrap_or_default();
        let mut report = DispatchReport {
            dispatch: self.selection.label(key, self.run, self.evidence.has_dispatch_besides(key)),
            path: self.run.path().display().to_string(),
            process: self.run.prefix().into(),
            kernel: code.kernel_name(key.entry),
            target: target.or(profile.generation.map(|one| one.to_string())).unwrap_or_default(),
            time: Time::of(launches.iter()),
            waves: profile.waves.with_instructions(),
            instructions: profile.instructions,
            unplaced_instructions: profile.unplaced_instructions,
            waves_by_status: profile.waves,
            launched_waves: profile.launched_waves,
            findings: Vec::new(),
            costs: profile.costs(|pc| self.spot(pc)),
            has_stalls: self.run.has_stalls(),
            hotspots_truncated: false,
            hotspots_from_listing: false,
            loops_truncated: false,
            waits_truncated: false,
            barriers_truncated: false,
            occupancy: None,
            source: SourceCosts::default(),
            units: None,
            run: self.index,
            key,
            launches,
            is_damaged: self.is_damaged,
            gpu,
            code_hash: code.function_hash(key.entry),
        };
        let uses_lds = report.costs.hotspots.iter().any(|row| row.category == Category::Lds);
        let residency = fold.residency.finish(|trace| self.timing.running_until(trace));
        report.occupancy = Occupancy::of(residency, key.entry, code, uses_lds);
        report.findings = findings::of(&report.costs, report.occupancy.as_ref(), &report.target);
        let total = self.use_recorded_totals(&mut report).unwrap_or(report.costs.wave_cycles);
        report.source = self.source(&report.costs.hotspots, total);
        report.truncate(self.top);
        report
    }

    fn spot(&mut self, pc: Pc) -> Spot {
        let mut look_up = || Spot::at(pc, self.run.code(), self.sources);
        if self.evidence.has_several_dispatches() {
            self.spots.entry(pc).or_insert_with(look_up).clone()
        } else {
            look_up()
        }
    }

    fn source(&self, rows: &[InstructionCost], total_cycles: u64) -> SourceCosts {
        let mut executed = Vec::from_iter(rows.iter().map(|row| Executed {
            pc: row.spot.pc,
            hits: row.hits,
            cycles: row.cycles,
            frames: &row.spot.source,
        }));
        executed.sort_unstable_by_key(|row| row.pc);
        SourceCosts::of(&executed, total_cycles, self.run.code(), self.top)
    }

    /// Where a `ui_output` folder lacks wave files, its listing still has the totals of all waves.
    /// If it uses them, it gives the lives of all those waves.
    fn use_recorded_totals(&mut self, report: &mut DispatchReport) -> Option<u64> {
        let unread = Vec::from_iter(self.traces.iter().flat_map(|trace| &trace.unread_waves));
        let applies = !unread.is_empty() && !self.evidence.has_several_dispatches();
        let recorded = applies.then(|| self.run.recorded_totals())??;
        report.waves_by_status.unread = unread.len() as u64;
        report.waves = report.waves_by_status.with_instructions();
        report.instructions = (recorded.rows.iter().map(|(_, totals)| totals.hits))
            .fold(report.unplaced_instructions, u64::saturating_add);
        report.hotspots_from_listing = true;
        let unread: u64 = unread.iter().map(|life| split::life(life.start, life.end)).sum();
        let life = report.costs.wave_cycles + unread;
        let mut measured = std::mem::take(&mut report.costs.hotspots);
        measured.sort_by_cached_key(|row| row.spot.pc);
        let rows = recorded.rows.into_iter().map(|(pc, totals)| {
            let row = match measured.binary_search_by_key(&pc, |row| row.spot.pc) {
                Ok(index) => measured[index].clone(),
                Err(_) => {
                    let spot = Spot::at(pc, self.run.code(), self.sources);
                    InstructionCost::new(spot, Category::Unfinished)
                }
            };
            InstructionCost {
                hits: totals.hits,
                cycles: totals.latency,
                stall_cycles: totals.stall,
                idle_cycles: totals.idle,
                share: fraction(totals.latency, life),
                ..row
            }
        });
        report.costs.hotspots = rows.collect();
        report.costs.hotspots.sort_by_cached_key(|row| Reverse(row.cycles));
        Some(life)
    }
}

impl DispatchReport {
    /// What the report would have been with a smaller `top`.
    pub(crate) fn abridged(&self, top: usize) -> Self {
        let mut report = self.clone();
        report.truncate(top);
        let SourceCosts { lines, functions, blocks, truncated, .. } = &mut report.source;
        *truncated |= cut(lines, top) | cut(functions, top) | cut(blocks, top);
        if let Some(units) = &mut report.units {
            units.exposed_truncated |= cut(&mut units.exposed, top);
        }
        report
    }

    fn truncate(&mut self, top: usize) {
        let costs = &mut self.costs;
        self.hotspots_truncated |= cut(&mut costs.hotspots, top);
        self.loops_truncated |= cut(&mut costs.loops, top);
        self.waits_truncated |= cut(&mut costs.waits, top);
        self.barriers_truncated |= cut(&mut costs.barriers, top);
        for pipe in costs.matrix.iter_mut().chain(&mut costs.valu) {
            pipe.coincidences_truncated |= cut(&mut pipe.coincidences, top);
        }
    }
}

/// Keeps the first `top` of `rows`, and says whether there were more.
fn cut<T>(rows: &mut Vec<T>, top: usize) -> bool {
    let more = rows.len() > top;
    rows.truncate(top);
    rows.shrink_to_fit();
    more
}
