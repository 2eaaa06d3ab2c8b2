//! The markers of a trace one by one, for timelines.

use wavesight_sqtt::{Cycle, Place};

/// A wave enters or leaves a region, or passes a point. Those of one place are in order and nest.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Mark<'a> {
    /// Where the wave runs.
    pub place: Place,
    /// When the wave began.
    pub wave_begin: Cycle,
    /// When it happened.
    pub time: Cycle,
    /// What happened.
    pub kind: MarkKind,
    /// The name of the region or point.
    pub name: &'a str,
    /// Where that is in the source, if it is recorded.
    pub source: Option<&'a str>,
}

/// The kinds of [`Mark`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    /// A region begins.
    Enter,
    /// The innermost region ends, if need be with its wave.
    Leave,
    /// A point.
    Point,
}
