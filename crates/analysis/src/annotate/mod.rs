//! The listing and the source of one dispatch, with what each instruction and line cost.

pub(crate) mod calls;
pub(crate) mod excerpt;
mod files;
pub(crate) mod listing;
mod scope;
mod timeline;
mod waves;

use std::cmp::Reverse;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Capture, Selection};

pub use self::calls::Call;
use self::excerpt::Excerpt;
pub use self::files::{SourceFile, SourceLine, TextStatus};
pub use self::listing::{Link, Row};
use self::scope::Filter;
pub use self::scope::{Error, LoopChoice, Scope, WaveChoice};
pub use self::timeline::{Awaited, Step, Timeline};
pub use self::waves::WaveEntry;
use crate::Loop;
use crate::check::Health;
use crate::source::Executed;
use crate::survey::Survey;

/// What to annotate, and what to add to the listing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The part of the dispatch whose cycles count.
    pub scope: Scope,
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
    /// The wave to which they are limited.
    pub only_wave: Option<WaveEntry>,
    /// The waves behind the figures.
    pub measured_waves: u64,
    /// Their cycles within the limits, of which each `share` is a fraction.
    pub wave_cycles: u64,
    /// Whether the figures are the totals of a `code.json`, because wave files are missing.
    pub from_listing: bool,
    /// The loops of the whole dispatch, costliest first.
    pub loops: Vec<Loop>,
    /// Every instruction, executed or not, of each function that ran, by address.
    pub instructions: Vec<Row>,
    /// The source files, costliest first; none without a line table.
    pub files: Vec<SourceFile>,
    /// The tree of inlined functions: each is followed by those inlined into it, costliest first.
    pub calls: Vec<Call>,
    /// One wave instruction by instruction, if it was asked for.
    pub timeline: Option<Timeline>,
    /// The measured waves of the dispatch, if they were asked for.
    pub waves: Option<Vec<WaveEntry>>,
}

impl Annotation {
    /// Annotates the selected dispatch with the most wave time, and checks the capture on the way.
    pub fn of(
        capture: &Capture,
        selection: &Selection,
        options: &Options,
    ) -> (Result<Self, Error>, Health) {
        let (mut survey, health) = Survey::of(capture, selection);
        (Self::build(&mut survey, selection, options), health)
    }

    fn build(
        survey: &mut Survey<'_>,
        selection: &Selection,
        options: &Options,
    ) -> Result<Self, Error> {
        let traced = survey.dispatches.iter().enumerate().filter(|(_, one)| one.waves > 0);
        let other_dispatches = (traced.clone().count() as u64).saturating_sub(1);
        let costliest = traced.min_by_key(|(_, one)| Reverse((one.costs.wave_cycles, one.waves)));
        let (report, run) = survey.in_full(costliest.ok_or(Error::NoInstructions)?.0);
        if report.costs.hotspots.is_empty() {
            return Err(Error::NoCode);
        }

        let mut filter = Filter::new(report, run, selection);
        let is_whole = options.scope == Scope::default() && !options.timeline;
        if report.costs.measured_waves == 0 && !is_whole {
            return Err(Error::NoWaveFiles);
        }
        let waves = options.list_waves.then(|| waves::list(&filter));
        filter.limit(&options.scope, options.timeline)?;
        let excerpt = if is_whole { Excerpt::whole(report) } else { Excerpt::measure(&filter)? };
        let timeline = options.timeline.then(|| Timeline::of(&filter));

        let mut instructions = listing::rows(report, &excerpt, run.code());
        if let Some(body) = &filter.body {
            instructions = listing::within(instructions, body);
        }
        let executed = instructions.iter().filter(|row| row.hits > 0 || row.cycles > 0);
        let executed = Vec::from_iter(executed.map(|row| Executed {
            pc: row.spot.pc,
            hits: row.hits,
            cycles: row.cycles,
            frames: &row.spot.source,
        }));
        Ok(Self {
            dispatch: report.dispatch.clone(),
            other_dispatches,
            kernel: report.kernel.clone(),
            target: report.target.clone(),
            only_loop: filter.body.as_ref().map(|body| body.of.header),
            only_wave: filter.wave,
            measured_waves: excerpt.waves,
            wave_cycles: excerpt.cycles,
            from_listing: is_whole && report.hotspots_from_listing,
            loops: report.costs.loops.clone(),
            files: files::annotate(&executed, run, &options.source_roots),
            calls: calls::tree(&executed).into_iter().map(|(call, _)| call).collect(),
            instructions,
            timeline,
            waves,
        })
    }
}
