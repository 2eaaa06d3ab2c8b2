//! The listing and the source of one dispatch, with what each instruction and line cost.

mod calls;
mod files;
mod listing;
mod timeline;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Run;
use wavesight_model::{
    Dispatch, Filter, Listing, LoopChoice, Measured, Pass, Scope, ScopeError, WaveChoice, WaveInfo,
};
use wavesight_sqtt::Cycle;

pub use self::calls::{Call, call_tree};
pub use self::files::{SourceFile, SourceLine, TextStatus};
pub use self::listing::{AnnotatedRow, AwaitedInstruction};
use self::timeline::TimelineBuilder;
pub use self::timeline::{Timeline, TimelineStep, WaitCause};
use crate::check::WaveId;
use crate::{Bound, CostSummer, Loop, RunAnalysis, Structure, fraction};

const CLASSES_LISTED: usize = 10;

/// What to add to the listing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Whether to fill in [`Annotation::timeline`].
    pub timeline: bool,
    /// Whether to fill in [`Annotation::waves`].
    pub list_waves: bool,
    /// Folders in which to look for source files first.
    pub source_roots: Vec<PathBuf>,
}

/// The result of `wavesight annotate`.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Annotation {
    /// The dispatch's number, as `--dispatch` takes it.
    pub dispatch: String,
    /// How many other dispatches were selected too. None of them has more wave time.
    pub other_dispatches: u64,
    /// The kernel's demangled name.
    pub kernel: String,
    /// The GPU, such as `gfx950`.
    pub target: String,
    /// The header of the loop to which the figures are limited.
    pub only_loop: Option<u64>,
    /// The wave to which they are limited, if that is one.
    pub only_wave: Option<WaveEntry>,
    /// The waves behind the figures.
    pub measured_waves: u64,
    /// Their cycles within the limits, of which each `share` is a fraction.
    pub wave_cycles: u64,
    /// Whether the figures are the totals of a `code.json`, because wave files are missing.
    pub from_listing: bool,
    /// What bounds the whole dispatch.
    pub bound: Bound,
    /// How the whole dispatch is laid out.
    #[serde(flatten)]
    pub structure: Structure,
    /// Whether instructions, lines or calls are left out because they cost too little.
    pub truncated: bool,
    /// The loops of the whole dispatch, costliest first.
    pub loops: Vec<Loop>,
    /// Every instruction, executed or not, of each function that ran, by address.
    pub instructions: Vec<AnnotatedRow>,
    /// The source files, costliest first; none without a line table.
    pub files: Vec<SourceFile>,
    /// The tree of inlined functions: each is followed by those inlined into it, costliest first.
    pub calls: Vec<Call>,
    /// One wave instruction by instruction, if it was asked for.
    pub timeline: Option<Timeline>,
    /// The measured waves of the dispatch, if they were asked for.
    pub waves: Option<Vec<WaveEntry>>,
}

/// One measured wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WaveEntry {
    /// Counts from 1, by shader engine and then by begin.
    pub number: u64,
    /// Its shader engine.
    pub engine: u32,
    /// When it began, and where.
    #[serde(flatten)]
    pub id: WaveId,
    /// When it ended.
    pub end_cycle: Cycle,
    /// Its trace entries.
    pub instructions: u64,
}

impl WaveEntry {
    fn of(wave: &WaveInfo) -> Self {
        let WaveInfo { number, engine, end, entries, .. } = *wave;
        Self { number, engine, id: WaveId::of(wave), end_cycle: end, instructions: entries }
    }

    /// The cycles from its begin to its end.
    pub fn life(&self) -> u64 {
        wavesight_model::cycles_between(self.id.begin_cycle, self.end_cycle)
    }
}

impl Annotation {
    /// Annotates dispatch number `index` of `analysis`, which is that of `run`. It decodes the run
    /// again for a timeline, or if `scope` takes only a part of the dispatch.
    pub fn of(
        run: &Run,
        analysis: &RunAnalysis,
        index: usize,
        scope: &Scope,
        options: &Options,
    ) -> Result<Self, ScopeError> {
        let dispatch = &analysis.model.dispatches[index];
        let whole = &analysis.dispatches[index].profile;
        if whole.rows.is_empty() {
            return Err(if dispatch.counts.with_instructions() == 0 {
                ScopeError::NoInstructions
            } else {
                ScopeError::NoCode
            });
        }
        let scope = &if options.timeline {
            one_wave(scope, dispatch, whole.loops.first())
        } else {
            scope.clone()
        };
        let filter = Filter::new(&analysis.model, scope, [dispatch])?;
        let chosen = filter.get(dispatch.key).ok_or(ScopeError::NoInstructions)?;
        if options.timeline && chosen.waves.len() > 1 {
            return Err(ScopeError::SeveralWaves);
        }
        let (mut part, mut timeline) = (None, None);
        if !scope.takes_whole_dispatches() {
            let builder = || {
                options
                    .timeline
                    .then(|| TimelineBuilder { filter: chosen, timeline: Timeline::default() })
            };
            let pass = Pass::second(run, &filter).stopping_early();
            let ((summer, builder), _) =
                pass.in_parts(|| (Measured::<CostSummer>::default(), builder()));
            let profile = summer.into_inner().unwrap_or_default().finish(dispatch);
            if profile.measured_waves == 0 {
                return Err(filter.empty());
            }
            (part, timeline) = (Some(profile), builder.map(|builder| builder.timeline));
        }

        let (profile, program) = (part.as_ref().unwrap_or(whole), &dispatch.program);
        let only_loop = chosen.iterations.as_ref().map(|(id, _)| *id);
        let (measured_waves, wave_cycles) = profile.row_totals();
        let listing = Listing::of(program, run.code());
        let waves = || dispatch.waves.measured().iter().map(WaveEntry::of).collect();
        Ok(Self {
            dispatch: dispatch.number.clone(),
            other_dispatches: 0,
            kernel: dispatch.kernel.clone(),
            target: dispatch.target.clone(),
            only_loop: only_loop.map(|id| program.loops()[id].header.place.address),
            only_wave: (!scope.waves.is_empty() && chosen.waves.len() == 1)
                .then(|| WaveEntry::of(chosen.waves[0])),
            measured_waves,
            wave_cycles,
            from_listing: profile.recorded.is_some(),
            bound: analysis.dispatches[index].bound.clone(),
            structure: analysis.dispatches[index].structure.shortened(CLASSES_LISTED),
            truncated: false,
            loops: whole.loops.clone(),
            instructions: listing::rows(listing, program, profile, only_loop),
            files: files::annotate(profile, run, &options.source_roots),
            calls: call_tree(profile).into_iter().map(|(call, _)| call).collect(),
            timeline,
            waves: options.list_waves.then(waves),
        })
    }

    /// Leaves out the instructions, lines and calls that have less than this `share` of the cycles.
    pub fn keep_at_least(&mut self, share: f64) {
        let (all, sizes) = (self.wave_cycles, |it: &Self| {
            (
                it.instructions.len(),
                it.calls.len(),
                it.files.iter().map(|file| file.lines.len()).sum::<usize>(),
            )
        });
        let (before, matters) = (sizes(self), |cycles: u64| fraction(cycles, all) >= share);
        self.instructions.retain(|row| matters(row.cycles.saturating_add(row.idle_cycles)));
        self.calls.retain(|call| matters(call.cost.inclusive_cycles));
        self.files
            .iter_mut()
            .for_each(|file| file.lines.retain(|line| matters(line.cost.inclusive_cycles)));
        self.files.retain(|file| !file.lines.is_empty());
        self.truncated |= sizes(self) != before;
    }
}

/// A timeline shows one wave, and by default one iteration, so this fills in what `scope` leaves
/// open. That is the typical iteration or, if another engine ran that, one in the middle.
fn one_wave(scope: &Scope, dispatch: &Dispatch, main: Option<&Loop>) -> Scope {
    let mut scope = scope.clone();
    let names_a_time =
        !scope.waves.is_empty() || scope.iterations.is_some() || scope.cycles.is_some();
    let id = match scope.r#loop {
        Some(LoopChoice::Header(header)) => {
            dispatch.program.loops().iter().position(|one| one.header.place.address == header)
        }
        _ => main.map(|main| main.id),
    };
    if let Some(id) = id.filter(|_| !names_a_time) {
        let typical = dispatch.loop_times.loops[id].periods.typical;
        scope.r#loop.get_or_insert(LoopChoice::Main);
        if let Some(wave) =
            dispatch.waves.holding(&typical).filter(|wave| scope.takes_engine(wave.engine))
        {
            scope.waves = vec![WaveChoice::Numbers(wave.number..=wave.number)];
            scope.cycles =
                Some(typical.begin_cycle as u64..=(typical.end_cycle as u64).saturating_sub(1));
        } else {
            let middle = dispatch.loop_times.loops[id].iterations.start().div_ceil(2);
            scope.iterations = Some(middle..=middle);
        }
    }
    if scope.waves.is_empty() {
        scope.waves.push(WaveChoice::Median);
    }
    scope
}
