//! Where each dispatch of a capture spends its cycles.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::Serialize;
use wavesight_capture::{
    ByDispatch, Capture, Code, DispatchKey, Run, Selection, SourceFrame, Sources, TraceOutcome,
};
use wavesight_sqtt::{CodeObjectId, Pc};

use crate::check::{Evidence, Health};
use crate::profile::Profile;
use crate::{Split, WaveCounts, split};

/// The result of `wavesight report`.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Whether the capture can be trusted.
    pub check: Health,
    /// Every selected dispatch that ran a wave on a traced engine, by process and then launch.
    pub dispatches: Vec<DispatchReport>,
}

/// One dispatch, summed over its shader engines.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct DispatchReport {
    /// Its number, as `--dispatch` takes it.
    pub dispatch: String,
    /// The folder or file that holds its run.
    pub path: String,
    /// What the files of its process start with.
    pub process: String,
    /// The kernel's demangled name, or its address if it has none.
    pub kernel: String,
    /// The GPU, such as `gfx950`; without a code object only the generation, such as `gfx9`.
    pub target: String,
    /// Traced waves that have instructions.
    pub waves: u64,
    /// Their trace entries.
    pub instructions: u64,
    /// The entries that have no PC.
    pub unplaced_instructions: u64,
    /// All waves of the traced compute units.
    pub waves_by_status: WaveCounts,
    /// Waves on any compute unit of the traced engines.
    pub launched_waves: u64,
    /// The waves behind `wave_cycles` and the split: the complete ones, or else all there are.
    pub measured_waves: u64,
    /// The sum of their lives.
    pub wave_cycles: u64,
    /// The parts of `wave_cycles`.
    pub split_cycles: Split,
    /// The instructions that own the most cycles, costliest first.
    pub hotspots: Vec<Hotspot>,
    /// Whether more instructions were executed than `hotspots` lists.
    pub hotspots_truncated: bool,
    /// Whether `hotspots` are the totals of a `code.json`, because wave files are missing.
    pub hotspots_from_listing: bool,
}

/// One instruction of the program, and what it cost.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Hotspot {
    /// Where it is.
    #[serde(flatten)]
    pub place: Address,
    /// Its text.
    pub instruction: String,
    /// Its executions.
    pub hits: u64,
    /// The cycles that it owns.
    pub cycles: u64,
    /// Those before its issue.
    pub stall_cycles: u64,
    /// `cycles` as a fraction of wave life.
    pub share: f64,
    /// Its inline stack, innermost first.
    pub source: Vec<SourceFrame>,
}

/// A PC as a disassembler would give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Address {
    /// The code object's id; 0 if the trace gives raw GPU addresses.
    pub code_object: u64,
    /// The ELF address, or the GPU address if no code object is known to hold it.
    pub address: u64,
}

impl Address {
    pub(crate) fn of(pc: Pc, code: &Code) -> Self {
        let raw = pc.code_object == CodeObjectId::NONE;
        let placed = raw.then(|| code.object(pc)).flatten();
        Self { code_object: pc.code_object.0, address: placed.map_or(pc.address, |one| one.1) }
    }
}

impl Report {
    /// Decodes the selected dispatches, and lists the `top` costliest instructions of each.
    pub fn of(capture: &Capture, selection: &Selection, top: usize) -> Self {
        let runs = capture.runs().par_iter().filter(|run| selection.may_include(run));
        let (checks, dispatches): (Vec<_>, Vec<Vec<_>>) = runs
            .map_init(Sources::default, |sources, run| {
                let make = || (Evidence::default(), ByDispatch::new(selection, &Profile::default));
                let folded = run.fold(make);
                let (evidence, profiles) = folded.fold;
                let several = evidence.has_several_dispatches();
                let mut builder = Builder { run, traces: &folded.traces, several, top, sources };
                let profiles = profiles.into_folds().into_iter();
                let reports = profiles.map(|(key, profile)| builder.dispatch(key, &profile));
                let reports = reports.collect();
                (evidence.judge(run, &folded.traces, selection), reports)
            })
            .unzip();
        let check = Health::of(capture, checks.into_iter().flatten());
        Self { check, dispatches: dispatches.into_iter().flatten().collect() }
    }
}

struct Builder<'a, 'run> {
    run: &'run Run,
    traces: &'a [TraceOutcome],
    several: bool,
    top: usize,
    sources: &'a mut Sources<'run>,
}

#[derive(Clone, Copy)]
struct Cost {
    pc: Pc,
    hits: u64,
    cycles: u64,
    stall_cycles: u64,
}

impl Builder<'_, '_> {
    fn dispatch(&mut self, key: DispatchKey, profile: &Profile) -> DispatchReport {
        let code = self.run.code();
        let target = code.object(key.entry).map(|(object, _)| object.target_name().into());
        let costs = profile.costs();
        let mut report = DispatchReport {
            dispatch: key.label(self.run, self.several),
            path: self.run.path().display().to_string(),
            process: self.run.prefix().into(),
            kernel: code.kernel_name(key.entry),
            target: target.or(profile.generation.map(|one| one.to_string())).unwrap_or_default(),
            waves: profile.waves.with_instructions(),
            instructions: profile.instructions,
            unplaced_instructions: profile.unplaced_instructions,
            waves_by_status: profile.waves,
            launched_waves: profile.launched_waves,
            measured_waves: costs.waves,
            wave_cycles: costs.split.total(),
            split_cycles: costs.split,
            hotspots: Vec::new(),
            hotspots_truncated: false,
            hotspots_from_listing: false,
        };
        let (mut rows, life) = self.recorded(&mut report).unwrap_or_else(|| {
            let executed = costs.rows.iter().filter(|(pc, row)| row.hits > 0 && !pc.is_null());
            let rows = executed.map(|(pc, row)| Cost {
                pc,
                hits: row.hits,
                cycles: row.cycles,
                stall_cycles: row.stall_cycles,
            });
            (rows.collect(), costs.split.total())
        });
        rows.sort_by_key(|cost| Reverse(cost.cycles));
        report.hotspots_truncated = rows.len() > self.top;
        report.hotspots = rows.iter().take(self.top).map(|cost| self.hotspot(cost, life)).collect();
        report
    }

    /// Where a `ui_output` folder lacks wave files, its listing still has the totals of all waves.
    fn recorded(&self, report: &mut DispatchReport) -> Option<(Vec<Cost>, u64)> {
        let unread = Vec::from_iter(self.traces.iter().flat_map(|trace| &trace.unread_waves));
        if unread.is_empty() || self.several {
            return None;
        }
        let rows = self.run.recorded_totals()?.rows;
        report.waves_by_status.unread = unread.len() as u64;
        report.waves = report.waves_by_status.with_instructions();
        report.instructions = (rows.iter().map(|(_, totals)| totals.hits))
            .fold(report.unplaced_instructions, u64::saturating_add);
        report.hotspots_from_listing = true;
        let life: u64 = unread.iter().map(|life| split::life(life.start, life.end)).sum();
        let costs = rows.into_iter().map(|(pc, totals)| Cost {
            pc,
            hits: totals.hits,
            cycles: totals.latency,
            stall_cycles: totals.stall,
        });
        Some((costs.collect(), report.wave_cycles + life))
    }

    fn hotspot(&mut self, cost: &Cost, life: u64) -> Hotspot {
        let code = self.run.code();
        Hotspot {
            place: Address::of(cost.pc, code),
            instruction: code.text(cost.pc).unwrap_or_default(),
            hits: cost.hits,
            cycles: cost.cycles,
            stall_cycles: cost.stall_cycles,
            share: cost.cycles as f64 / life.max(1) as f64,
            source: self.sources.frames(code, cost.pc),
        }
    }
}
