//! Everything that is measured of a run. Reports, annotations and diffs are projections of it.

use std::sync::Arc;

use wavesight_capture::{DispatchKey, Run, Selection, Sources};
use wavesight_isa::Gpu;
use wavesight_model::{
    Dispatch, Filter, Flow, InParts, LaunchTime, LoopTimes, Measured, Pass, PerDispatch, RunModel,
    Scope, ScopeError, Time, WaveCounts, WaveState,
};

use crate::bound::Usage;
use crate::check::Health;
use crate::device::Device;
use crate::occupancy::Residency;
use crate::profile::Profiler;
use crate::replay::{Fit, Plan, add_gains};
use crate::series::{LatencyEstimator, Series, SeriesReader};
use crate::side::Traced;
use crate::units::UnitSweep;
use crate::{
    Bound, BoundKind, Finding, FirstPass, GpuChoice, Occupancy, Pmc, Profile, SideFacts, Structure,
    UnadvisedChange, Units, Work, findings,
};

/// What a first pass measures beyond the costs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AnalysisOptions {
    /// Whether to measure the [`Units`], for which each trace is decoded on one thread. By default
    /// that is done from gfx10 on, for runs of up to 32 MiB.
    pub hidden_latency: Option<bool>,
    /// The names of the streamed counters, in place of those that a `ui_output` folder gives.
    pub counter_names: Vec<String>,
    /// The GPU. It is ignored for a dispatch that cannot have run on it.
    pub gpu: Option<GpuChoice>,
    /// The shader clock, for the launches whose traces do not measure it.
    pub clock_hertz: Option<f64>,
    /// Whether findings go without their predicted gains, which saves decoding a window again.
    pub skips_replay: bool,
}

impl AnalysisOptions {
    /// The value for `clock_hertz`, unless no GPU runs at so many `megahertz`.
    pub fn hertz_of(megahertz: f64) -> Result<f64, &'static str> {
        let is_plausible = (100.0..=10_000.0).contains(&megahertz);
        is_plausible
            .then_some(1e6 * megahertz)
            .ok_or("expected the clock in MHz, from 100 to 10000")
    }

    /// Only what a listing or a comparison needs.
    pub fn costs_only() -> Self {
        Self { hidden_latency: Some(false), skips_replay: true, ..Self::default() }
    }
}

/// The selected dispatches of one run, with all their lists whole.
#[non_exhaustive]
pub struct RunAnalysis {
    /// What the run holds.
    pub model: RunModel,
    /// Whether it can be trusted.
    pub health: Health,
    /// One for each dispatch of the model.
    pub dispatches: Vec<Arc<DispatchAnalysis>>,
    /// Its streamed counters and shader data.
    pub series: Series,
}

/// One dispatch, or the part of it that a scope takes.
#[non_exhaustive]
pub struct DispatchAnalysis {
    /// What it is. All but `profile` is of the whole dispatch, whatever the scope.
    pub summary: DispatchSummary,
    /// Where its cycles go.
    pub profile: Profile,
    /// What bounds it.
    pub bound: Bound,
    /// What it does, unless no wave is complete.
    pub work: Option<Work>,
    /// How it is laid out over the GPU and over time.
    pub structure: Structure,
    /// What the files beside its trace say of it.
    pub side: SideFacts,
    /// What to try first.
    pub findings: Vec<Finding>,
    /// The changes that a replay predicts to gain too little.
    pub not_advised: Vec<UnadvisedChange>,
    /// How well that replay fits, if the findings needed one.
    pub replay: Option<Fit>,
    /// What a replay can try, or why it can try nothing.
    pub(crate) plan: Result<Plan, String>,
    /// How many waves ran at once, if the trace shows that.
    pub occupancy: Option<Occupancy>,
    /// AMD's unit utilisation and hidden latency, if they were measured.
    pub units: Option<Units>,
    /// If it is a part, the whole dispatch.
    pub whole: Option<Arc<Self>>,
}

/// What is worth keeping of every dispatch of a capture, however many it has.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DispatchSummary {
    /// What identifies it within its run.
    pub key: DispatchKey,
    /// Its number, as `--dispatch` takes it.
    pub number: String,
    /// The kernel's demangled name.
    pub kernel: String,
    /// The GPU, such as `gfx950`.
    pub target: String,
    /// All waves of the traced compute units.
    pub counts: WaveCounts,
    /// The waves on any compute unit of the traced engines.
    pub launched_waves: u64,
    /// The trace entries of its waves.
    pub instructions: u64,
    /// The trace entries that have no PC.
    pub unplaced_instructions: u64,
    /// The waves behind its figures.
    pub measured_waves: u64,
    /// The sum of their lives.
    pub wave_cycles: u64,
    /// The utilisation of its matrix pipe, if it uses that.
    pub matrix_utilisation: Option<f64>,
    /// False if the capture does not tell stalls from issue.
    pub has_stalls: bool,
    /// What bounds it.
    pub bound: BoundKind,
    pub(crate) contradicts_named_gpu: bool,
    pub(crate) workgroups: u64,
    pub(crate) launches: Vec<LaunchTime>,
    pub(crate) gpu: Gpu,
    pub(crate) resources: crate::Resources,
    pub(crate) peak_waves_per_simd: Option<u32>,
    /// A hash of the kernel's code, which tells apart kernels that share a name.
    pub(crate) code_hash: Option<u64>,
    /// Whether its run is damaged.
    pub(crate) is_damaged: bool,
}

impl DispatchSummary {
    /// How long it took.
    pub fn time(&self) -> Time {
        Time::of(self.launches.iter())
    }

    /// Its traced waves that have instructions.
    pub fn waves(&self) -> u64 {
        self.counts.with_instructions()
    }

    /// The mean life of its measured waves, if there are any.
    pub fn mean_wave_cycles(&self) -> Option<f64> {
        (self.measured_waves > 0).then(|| crate::fraction(self.wave_cycles, self.measured_waves))
    }

    /// What commands that show one dispatch choose the greatest of.
    pub fn weight(&self) -> (u64, u64) {
        (self.wave_cycles, self.waves())
    }
}

impl RunAnalysis {
    /// Decodes and checks `run`, once; `None` if it ran no selected dispatch.
    pub fn of<'a>(
        run: &'a Run,
        selection: &Selection,
        options: &AnalysisOptions,
        sources: &mut Sources<'a>,
    ) -> Option<Self> {
        Some(Self::with(run, selection, options, sources, || ())?.0)
    }

    /// Like [`of`](Self::of), with a consumer from `make` in that pass.
    pub fn with<'a, C: InParts>(
        run: &'a Run,
        selection: &Selection,
        options: &AnalysisOptions,
        sources: &mut Sources<'a>,
        make: impl Fn() -> C + Sync,
    ) -> Option<(Self, C)> {
        let names = run.counter_names_or(&options.counter_names);
        let wants_units = options.hidden_latency.unwrap_or_else(|| Units::are_default(run));
        let per_dispatch = PerDispatch::<DispatchMeter>::default;
        let in_parts = || ((per_dispatch(), SeriesReader::default()), make());
        let in_order = || (wants_units.then(UnitSweep::default), LatencyEstimator::new(names));
        let FirstPass { model, health, consumer } = match in_order() {
            (None, None) => FirstPass::in_parts(run, selection, sources, in_parts)?
                .map(|consumer| (consumer, (None, None))),
            _ => FirstPass::in_order(run, selection, sources, || (in_parts(), in_order()))?,
        };
        let (((measured, series), extra), (units, latency)) = consumer;
        let dispatches =
            model.dispatches.iter().zip(measured.0.into_values()).map(|(dispatch, meter)| {
                DispatchAnalysis::of(
                    dispatch,
                    meter,
                    units.as_ref(),
                    (run, &model, &health),
                    options,
                )
            });
        let mut dispatches = Vec::from_iter(dispatches);
        if !options.skips_replay {
            add_gains(run, &model, &mut dispatches);
        }
        let dispatches = dispatches.into_iter().map(Arc::new).collect();
        let series = series.finish(latency, names, run.code(), model.clock.as_ref());
        Some((Self { model, health, dispatches, series }, extra))
    }

    /// What `scope` takes of its dispatches. Unless that is all of them, it decodes `run` again.
    pub fn within(
        &self,
        run: &Run,
        scope: &Scope,
    ) -> Result<Vec<Arc<DispatchAnalysis>>, ScopeError> {
        self.within_filter(run, &self.model.filter(scope)?)
    }

    /// What `filter` takes of its dispatches. Unless it takes them whole, it decodes `run` again.
    pub fn within_filter(
        &self,
        run: &Run,
        filter: &Filter<'_>,
    ) -> Result<Vec<Arc<DispatchAnalysis>>, ScopeError> {
        let measure =
            || Pass::second(run, filter).stopping_early().in_parts(PartProfiler::default).0;
        let is_divided = !filter.scope.takes_whole_dispatches() && !filter.is_without_detail();
        self.parts(filter, is_divided.then(measure))
    }

    /// What `filter` takes of its dispatches, from the `profilers` of a second pass. Without them,
    /// or without instructions to divide, it takes those dispatches whole.
    pub fn parts(
        &self,
        filter: &Filter<'_>,
        mut profilers: Option<PartProfiler>,
    ) -> Result<Vec<Arc<DispatchAnalysis>>, ScopeError> {
        profilers.take_if(|_| filter.is_without_detail());
        let both = self.model.dispatches.iter().zip(&self.dispatches);
        let taken = both.filter(|(one, _)| filter.get(one.key).is_some());
        let parts = Vec::from_iter(taken.filter_map(|(dispatch, whole)| {
            let Some(profilers) = &mut profilers else { return Some(Arc::clone(whole)) };
            let (flow, profiler) = profilers.0.remove(&dispatch.key)?.into_inner()?;
            let mut profile = profiler.finish(dispatch, &LoopTimes::of(flow, &dispatch.program));
            for one in &mut profile.loops {
                one.has_whole_iterations = filter.scope.cycles.is_none();
            }
            (profile.measured_waves > 0).then(|| whole.part(profile))
        }));
        if parts.is_empty() && profilers.is_some() { Err(filter.empty()) } else { Ok(parts) }
    }
}

/// The consumers that measure one dispatch in the first pass.
type DispatchMeter = (Measured<Profiler>, (Residency, Usage));

impl DispatchAnalysis {
    fn of(
        dispatch: &Dispatch,
        (profiler, (residency, usage)): DispatchMeter,
        units: Option<&UnitSweep>,
        (run, model, health): (&Run, &RunModel, &Health),
        options: &AnalysisOptions,
    ) -> Self {
        let mut profile =
            profiler.into_inner().unwrap_or_default().finish(dispatch, &dispatch.loop_times);
        let uses_lds = profile.rows.iter().any(|row| row.unit == Some(WaveState::Lds));
        let totals = residency.finish(|trace| model.running_until(trace));
        let occupancy = Occupancy::of(&totals, (dispatch, model), run.code(), uses_lds);
        let mut summary = DispatchSummary::of(dispatch, run, health, &profile, occupancy.as_ref());
        summary
            .launches
            .iter_mut()
            .for_each(|launch| launch.hertz = launch.hertz.or(options.clock_hertz));

        let used = &totals.units_by_engine;
        let mut device = Device::of(
            (run, dispatch),
            occupancy.as_ref(),
            used.iter().copied().fold(0, u64::max),
            options,
        );

        let workgroup_threads = totals.workgroup_threads().map(u64::from);
        let joined = Traced { run, dispatch, workgroup_threads, device: &device }.join();
        device.pmc = Pmc::of(&joined, &device, &summary.time());

        let structure = Structure::of(
            (dispatch, &profile, run.code()),
            (&totals, occupancy.as_ref()),
            &usage.turns,
            &device,
        );
        let bound = Bound::of(usage, (dispatch, &summary, &profile), &device, &structure);
        (summary.bound, summary.contradicts_named_gpu) = (bound.kind, device.contradicts_name);
        let work = Work::of(dispatch, &summary, &device, &structure);
        let subject = findings::Subject {
            dispatch,
            costs: &profile,
            occupancy: occupancy.as_ref(),
            device: &device,
            bound: &bound,
            structure: &structure,
        };
        let (findings, plan) = (findings::of(subject), findings::plan(subject));
        let units = units.and_then(|units| units.of(dispatch, &profile));
        profile.use_recorded_totals(dispatch);
        let side = SideFacts {
            pmc: device
                .pmc
                .take()
                .map(|pmc| pmc.with_roofline(work.as_ref(), joined.waves, &device)),
            gpu: device.described,
            launch: joined.launch,
            unjoined: joined.unjoined,
        };
        Self {
            side,
            summary,
            profile,
            bound,
            work,
            structure,
            findings,
            not_advised: Vec::new(),
            replay: None,
            plan,
            occupancy,
            units,
            whole: None,
        }
    }

    /// The part of it that has `profile`.
    pub fn part(self: &Arc<Self>, profile: Profile) -> Arc<Self> {
        Arc::new(Self {
            summary: self.summary.clone(),
            profile,
            bound: self.bound.clone(),
            work: self.work.clone(),
            side: self.side.clone(),
            structure: self.structure.clone(),
            findings: self.findings.clone(),
            not_advised: self.not_advised.clone(),
            replay: self.replay.clone(),
            plan: self.plan.clone(),
            occupancy: self.occupancy.clone(),
            units: self.units.clone(),
            whole: Some(Arc::clone(self)),
        })
    }
}

/// The consumer that measures a scope in a second pass, for [`RunAnalysis::parts`].
pub type PartProfiler = PerDispatch<Measured<(Flow, Profiler)>>;

impl DispatchSummary {
    fn of(
        dispatch: &Dispatch,
        run: &Run,
        health: &Health,
        profile: &Profile,
        occupancy: Option<&Occupancy>,
    ) -> Self {
        Self {
            key: dispatch.key,
            number: dispatch.number.clone(),
            kernel: dispatch.kernel.clone(),
            target: dispatch.target.clone(),
            counts: dispatch.counts,
            launched_waves: dispatch.launched_waves,
            instructions: dispatch.entries,
            unplaced_instructions: dispatch.unplaced_entries,
            measured_waves: profile.measured_waves,
            wave_cycles: profile.wave_cycles,
            matrix_utilisation: profile.matrix.as_ref().map(|pipe| pipe.utilisation),
            has_stalls: run.has_stalls(),
            bound: BoundKind::Unknown,
            contradicts_named_gpu: false,
            workgroups: profile.workgroups.len() as u64,
            launches: dispatch.launches.clone(),
            gpu: dispatch.gpu,
            resources: occupancy.map(|one| one.resources).unwrap_or_default(),
            peak_waves_per_simd: occupancy.map(|one| one.peak_waves_per_simd),
            code_hash: run.code().function_hash(dispatch.key.entry),
            is_damaged: health.is_damaged(),
        }
    }
}
