//! A part of a capture, as the user names it.

mod filter;
mod text;

use std::ops::{Range, RangeInclusive};

use wavesight_capture::Selection;
use wavesight_sqtt::Cycle;

pub use self::filter::{DispatchFilter, Filter, hull};
pub use self::text::{parse_iterations, parse_range};

/// A part of a capture. All of its limits apply together, and the default is the whole.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scope {
    /// Only these dispatches. The other limits apply within each of them.
    pub dispatches: Selection,
    /// If there are any, only these shader engines.
    pub engines: Vec<u32>,
    /// If there are any, only these waves.
    pub waves: Vec<WaveChoice>,
    /// Only this loop, with the loops inside it and the functions that it calls.
    pub r#loop: Option<LoopChoice>,
    /// Only these iterations of that loop or the main one. Each wave counts its own from 1.
    pub iterations: Option<RangeInclusive<u64>>,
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

/// Some waves of a dispatch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WaveChoice {
    /// The waves with these [numbers](crate::WaveInfo::number).
    Numbers(RangeInclusive<u64>),
    /// Of the measured waves within the other limits, the one with the longest life.
    Slowest,
    /// One of those with the median life.
    Median,
}

impl Scope {
    /// All of these `dispatches`.
    pub fn of(dispatches: Selection) -> Self {
        Self { dispatches, ..Self::default() }
    }

    /// Whether it takes all of the dispatches that it takes any of.
    pub fn takes_whole_dispatches(&self) -> bool {
        self.engines.is_empty() && self.cycles.is_none() && !self.needs_traced_waves()
    }

    /// Whether it names waves or a loop, which only traced waves can satisfy.
    pub fn needs_traced_waves(&self) -> bool {
        !self.waves.is_empty() || self.chosen_loop().is_some()
    }

    /// Whether it takes `engine`.
    pub fn takes_engine(&self, engine: u32) -> bool {
        self.engines.is_empty() || self.engines.contains(&engine)
    }

    /// The loop that it names, or that its iterations imply.
    pub fn chosen_loop(&self) -> Option<LoopChoice> {
        self.r#loop.or(self.iterations.as_ref().map(|_| LoopChoice::Main))
    }

    /// Its cycles as a span of time.
    pub fn window(&self) -> Range<Cycle> {
        let time = |cycle: u64| Cycle::try_from(cycle).unwrap_or(Cycle::MAX);
        self.cycles.as_ref().map_or(Cycle::MIN..Cycle::MAX, |cycles| {
            time(*cycles.start())..time(cycles.end().saturating_add(1))
        })
    }
}

/// Why a [`Scope`] holds nothing of a dispatch.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ScopeError {
    /// The dispatch has no traced instruction.
    #[error("no wave has instructions")]
    NoInstructions,
    /// Its instructions have no PCs.
    #[error("no instruction could be matched to code")]
    NoCode,
    /// A `ui_output` folder has only totals.
    #[error("the folder has no wave files, and its totals cannot be divided")]
    NoWaveFiles,
    /// A loop is needed, and the kernel ran none.
    #[error("the kernel ran no loop")]
    NoLoops,
    /// No loop has the header that was asked for.
    #[error("no loop has its header at {header:#x}; the costliest have theirs at {}",
        Vec::from_iter(.known.iter().map(|one| format!("{one:#x}"))).join(", "))]
    NoSuchLoop {
        /// What was asked for.
        header: u64,
        /// The headers of the costliest loops.
        known: Vec<u64>,
    },
    /// An engine that was asked for traced nothing.
    #[error("engine {engine} has no wave with instructions; these have: {}",
        Vec::from_iter(.known.iter().map(u32::to_string)).join(", "))]
    NoSuchEngine {
        /// What was asked for.
        engine: u32,
        /// The engines that have waves with instructions.
        known: Vec<u32>,
    },
    /// An engine that was asked for has no trace, in a run without instructions.
    #[error("engine {engine} was not traced; these were: {}",
        Vec::from_iter(.traced.iter().map(u32::to_string)).join(", "))]
    EngineNotTraced {
        /// What was asked for.
        engine: u32,
        /// The engines that have a trace.
        traced: Vec<u32>,
    },
    /// An engine that was asked for ran no wave of a dispatch without instructions.
    #[error("no wave ran on engine {engine}; these ran some: {}",
        Vec::from_iter(.busy.iter().map(u32::to_string)).join(", "))]
    IdleEngine {
        /// What was asked for.
        engine: u32,
        /// The engines that ran its waves.
        busy: Vec<u32>,
    },
    /// There are not that many waves.
    #[error("there is no wave {number}: the waves are 1 to {waves}")]
    NoSuchWave {
        /// What was asked for.
        number: u64,
        /// How many there are.
        waves: u64,
    },
    /// No wave ran the loop that often.
    #[error("there is no iteration {number}: no wave has more than {most}")]
    NoSuchIteration {
        /// What was asked for.
        number: u64,
        /// The most that a wave has.
        most: u64,
    },
    /// A timeline was asked of more than one wave.
    #[error("a timeline shows one wave, and several are chosen")]
    SeveralWaves,
    /// The limits leave no instruction.
    #[error(
        "no traced instruction ran within these limits; the traced waves ran from cycle {begin} to {end}"
    )]
    Empty {
        /// When the first wave began.
        begin: Cycle,
        /// When the last one ended.
        end: Cycle,
    },
    /// The limits leave no wave of a dispatch that has no instructions.
    #[error("no wave ran within these limits; the waves ran from cycle {begin} to {end}")]
    NoWaves {
        /// When the first wave began.
        begin: Cycle,
        /// When the last one ended.
        end: Cycle,
    },
}

impl ScopeError {
    /// The error to show if a scope failed in every one of several runs: the first that is about
    /// the scope, and not about a run that has nothing to divide.
    pub fn of_all<'a, T: 'a>(
        results: impl IntoIterator<Item = &'a Result<T, Self>>,
    ) -> Option<Self> {
        let errors =
            results.into_iter().map(|result| result.as_ref().err()).collect::<Option<Vec<_>>>()?;
        errors.into_iter().min_by_key(|error| **error == Self::NoInstructions).cloned()
    }
}
