//! Limits an annotation to a loop, a wave, some iterations or a window of time.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use wavesight_capture::{Context, Run, Selection};
use wavesight_sqtt::{Cycle, Pc, Wave};

use super::waves::{self, WaveEntry};
use crate::{DispatchReport, Loop, Status};

/// A part of a dispatch. All of the limits apply together, and the default is the whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scope {
    /// Only this loop, with those inside it.
    pub r#loop: Option<LoopChoice>,
    /// Only these iterations of that loop or the main one. Each wave counts its own from 1.
    pub iterations: Option<RangeInclusive<u64>>,
    /// Only this wave.
    pub wave: Option<WaveChoice>,
    /// Only these cycles, on each shader engine's own clock.
    pub cycles: Option<RangeInclusive<u64>>,
}

/// One loop of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoopChoice {
    /// The costliest.
    Main,
    /// The one whose header has this address.
    Header(u64),
}

/// One wave of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WaveChoice {
    /// The one with this [`WaveEntry::number`].
    Number(u64),
    /// The one with the longest life.
    Slowest,
    /// One with the median life.
    Median,
}

impl WaveChoice {
    /// The chosen one of `waves`. Only those that overlap `window` can be the slowest or median.
    pub fn among(self, waves: &[WaveEntry], window: &Range<Cycle>) -> Option<WaveEntry> {
        if let Self::Number(number) = self {
            return waves.iter().find(|wave| wave.number == number).copied();
        }
        let mut all = waves.to_vec();
        all.retain(|wave| wave.begin_cycle < window.end && window.start < wave.end_cycle);
        all.sort_by_key(WaveEntry::life);
        if self == Self::Slowest { all.last() } else { all.get(all.len() / 2) }.copied()
    }
}

/// Why there is nothing to annotate.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No selected dispatch has a traced instruction.
    #[error("no wave has instructions, so there is nothing to annotate")]
    NoInstructions,
    /// The traced instructions have no PCs.
    #[error("no instruction could be matched to code, so there is nothing to annotate")]
    NoCode,
    /// A `ui_output` folder has only totals.
    #[error("the folder has no wave files, and its totals cannot be divided")]
    NoWaveFiles,
    /// A loop is needed, and the kernel ran none.
    #[error("the kernel ran no loop")]
    NoLoops,
    /// No loop has the header that was asked for.
    #[error("no loop has its header at {header:#x}; the costliest have theirs at {known}")]
    NoSuchLoop {
        /// What was asked for.
        header: u64,
        /// The headers of the costliest loops.
        known: String,
    },
    /// There are not that many waves.
    #[error("there is no wave {number}: the measured waves are 1 to {waves}")]
    NoSuchWave {
        /// What was asked for.
        number: u64,
        /// How many there are.
        waves: u64,
    },
    /// The limits leave no instruction.
    #[error("nothing ran within these limits; the waves ran from cycle {begin} to {end}")]
    Empty {
        /// When the first wave began.
        begin: Cycle,
        /// When the last one ended.
        end: Cycle,
    },
}

const LOOPS_NAMED: usize = 8;

/// A [`Scope`] whose choices are made.
pub(super) struct Filter<'a> {
    pub report: &'a DispatchReport,
    pub run: &'a Run,
    selection: &'a Selection,
    pub body: Option<Body<'a>>,
    pub wave: Option<WaveEntry>,
    pub window: Range<Cycle>,
}

pub(super) struct Body<'a> {
    pub of: &'a Loop,
    pub pcs: BTreeSet<Pc>,
    iterations: RangeInclusive<u64>,
}

impl<'a> Filter<'a> {
    pub fn new(report: &'a DispatchReport, run: &'a Run, selection: &'a Selection) -> Self {
        Self { report, run, selection, body: None, wave: None, window: Cycle::MIN..Cycle::MAX }
    }

    /// A timeline shows one wave, and by default one iteration, so it fills in what is left open.
    pub fn limit(&mut self, scope: &Scope, for_timeline: bool) -> Result<(), Error> {
        let names_a_time =
            scope.wave.is_some() || scope.iterations.is_some() || scope.cycles.is_some();
        let typical = for_timeline && !names_a_time && !self.report.costs.loops.is_empty();
        let implied = (typical || scope.iterations.is_some()).then_some(LoopChoice::Main);
        if let Some(choice) = scope.r#loop.or(implied) {
            let of = self.find_loop(choice)?;
            let inside = self.report.costs.hotspots.iter().filter(|row| row.loops.contains(&of.pc));
            let iterations = scope.iterations.clone().unwrap_or(0..=u64::MAX);
            self.body = Some(Body { of, pcs: inside.map(|row| row.spot.pc).collect(), iterations });
        }
        if let Some(cycles) = &scope.cycles {
            let time = |cycle: u64| Cycle::try_from(cycle).unwrap_or(Cycle::MAX);
            self.window = time(*cycles.start())..time(cycles.end().saturating_add(1));
        }
        let Some(choice) = scope.wave.or(for_timeline.then_some(WaveChoice::Median)) else {
            return Ok(());
        };
        let mut all = waves::list(self);
        let count = all.len() as u64;
        if let Some(body) = self.body.as_ref().filter(|_| typical) {
            let iteration = body.of.typical_iteration;
            self.window = iteration.begin_cycle..iteration.end_cycle;
            let place = (iteration.engine, iteration.cu, iteration.simd, iteration.slot);
            all.retain(|wave| (wave.engine, wave.cu, wave.simd, wave.slot) == place);
        }
        self.wave = Some(choice.among(&all, &self.window).ok_or_else(|| match choice {
            WaveChoice::Number(number) => Error::NoSuchWave { number, waves: count },
            _ => self.empty(&all),
        })?);
        Ok(())
    }

    fn find_loop(&self, choice: LoopChoice) -> Result<&'a Loop, Error> {
        let loops = &self.report.costs.loops;
        let main = loops.first().ok_or(Error::NoLoops)?;
        let LoopChoice::Header(header) = choice else { return Ok(main) };
        loops.iter().find(|one| one.header == header).ok_or_else(|| {
            let known = loops.iter().take(LOOPS_NAMED).map(|one| format!("{:#x}", one.header));
            Error::NoSuchLoop { header, known: Vec::from_iter(known).join(", ") }
        })
    }

    /// The error for limits that leave nothing of `waves`.
    pub fn empty(&self, waves: &[WaveEntry]) -> Error {
        Error::Empty {
            begin: waves.iter().map(|wave| wave.begin_cycle).min().unwrap_or(0),
            end: waves.iter().map(|wave| wave.end_cycle).max().unwrap_or(0),
        }
    }

    pub fn takes(&self, wave: &Wave, context: &Context<'_>) -> bool {
        self.report.waves_by_status.measures(Status::of(wave))
            && self.selection.key_of(wave, context.code) == Some(self.report.key)
            && self.wave.is_none_or(|wanted| wanted.is(wave, context))
    }

    /// Whether an instruction at `pc` can be within the limits.
    pub fn covers(&self, pc: Pc) -> bool {
        self.body.as_ref().is_none_or(|body| body.pcs.contains(&pc))
    }

    /// Counts a wave's iterations as it executes `pc`, and says whether this one is wanted.
    #[inline]
    pub fn step(&self, pc: Pc, iteration: &mut u64) -> bool {
        self.body.as_ref().is_none_or(|body| {
            *iteration += u64::from(pc == body.of.pc);
            body.iterations.contains(iteration)
        })
    }
}
