//! The shader data of a trace one by one, for timelines and tables.

use wavesight_capture::DispatchKey;
use wavesight_model::Filter;
use wavesight_sqtt::{Cycle, Place};

/// What a wave wrote into the trace with `s_ttracedata`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Written<'a> {
    /// Where the wave runs.
    pub place: Place,
    /// The wave, unless the trace lacks its start.
    pub wave: Option<WritingWave>,
    /// When it happened.
    pub time: Cycle,
    /// What it means.
    pub content: Content<'a>,
}

/// Tells a wave from the others of its slot.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct WritingWave {
    /// Its dispatch.
    pub dispatch: DispatchKey,
    /// When it began.
    pub begin: Cycle,
}

/// The meaning of something [`Written`].
#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    /// A marker table explains it. Those of one place are in order and nest.
    Mark(Mark<'a>),
    /// No marker table explains it.
    Value {
        /// The value.
        value: u32,
        /// Whether it is the operand of `s_ttracedata_imm`.
        is_immediate: bool,
    },
}

/// A wave enters or leaves a region, or passes a point.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Mark<'a> {
    /// What happened.
    pub kind: MarkKind,
    /// The name of the region or point.
    pub name: &'a str,
    /// Where that is in the source, if it is recorded.
    pub source: Option<&'a str>,
    /// How many regions enclose it.
    pub depth: usize,
    /// When the region was entered, or the point passed.
    pub begin: Cycle,
}

/// The kinds of [`Mark`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    /// A region begins.
    Enter,
    /// The innermost region ends.
    Leave,
    /// The innermost region ends with its wave or the trace, without an exit.
    LeftOpen,
    /// A point.
    Point,
}

impl Written<'_> {
    /// The number of its wave, which ran on `engine`. Only waves with instructions have one.
    pub fn wave_number(&self, filter: &Filter<'_>, engine: u32) -> Option<u64> {
        let WritingWave { dispatch, begin } = self.wave?;
        Some(filter.get(dispatch)?.dispatch.waves.at(engine, self.place, begin)?.number)
    }

    /// Whether its wave, which ran on `engine`, is among those that `filter` names, if it names any.
    pub fn is_of_chosen_wave(&self, filter: &Filter<'_>, engine: u32) -> bool {
        let is_named = || {
            let chosen = filter.get(self.wave?.dispatch)?;
            Some(chosen.takes_wave(self.wave_number(filter, engine)?))
        };
        filter.scope.waves.is_empty() || is_named() == Some(true)
    }

    /// Whether a list of what `filter` takes has a row for it. A region has its row when it ends.
    pub fn is_listed(&self, filter: &Filter<'_>, engine: u32) -> bool {
        let window = filter.scope.window();
        let is_within = match self.content {
            Content::Mark(Mark { kind: MarkKind::Enter, .. }) => false,
            Content::Mark(Mark { begin, .. }) if begin < self.time => {
                begin < window.end && window.start < self.time
            }
            _ => window.contains(&self.time),
        };
        is_within && self.is_of_chosen_wave(filter, engine)
    }
}
