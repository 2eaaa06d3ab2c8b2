//! Whether a wave can be trusted.

use std::fmt;
use std::ops::AddAssign;

use serde::Serialize;
use wavesight_sqtt::Wave;

/// The worst that can be said of a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Traced from start to end, and every instruction fits the program.
    Complete,
    /// Some of its instructions do not fit the program, or the program is missing.
    Unplaced,
    /// The trace ends before it does.
    Cut,
    /// The hardware dropped trace data during its life.
    LostData,
    /// The wave ran on the traced compute unit, but none of its instructions was recorded.
    NoInstructions,
}

impl Status {
    /// The status of `wave`.
    pub fn of(wave: &Wave) -> Self {
        if wave.instructions.is_empty() && wave.earlier_instructions == 0 {
            Self::NoInstructions
        } else if wave.lost_data {
            Self::LostData
        } else if !wave.ended {
            Self::Cut
        } else if wave.misfit.is_some() {
            Self::Unplaced
        } else {
            Self::Complete
        }
    }

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Unplaced => "unplaced",
            Self::Cut => "cut",
            Self::LostData => "lost_data",
            Self::NoInstructions => "no_instructions",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Complete => "complete",
            Self::Unplaced => "not matched to code",
            Self::Cut => "cut short",
            Self::LostData => "lost data",
            Self::NoInstructions => "no instructions",
        })
    }
}

/// Waves of the traced compute units, by [`Status`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct WaveCounts {
    /// See [`Status::Complete`].
    pub complete: u64,
    /// See [`Status::Unplaced`].
    pub unplaced: u64,
    /// See [`Status::Cut`].
    pub cut: u64,
    /// See [`Status::LostData`].
    pub lost_data: u64,
    /// Listed in a `ui_output` folder that has no readable file for them.
    pub unread: u64,
    /// See [`Status::NoInstructions`].
    pub no_instructions: u64,
}

impl WaveCounts {
    /// Counts one more wave.
    pub fn add(&mut self, status: Status) {
        *match status {
            Status::Complete => &mut self.complete,
            Status::Unplaced => &mut self.unplaced,
            Status::Cut => &mut self.cut,
            Status::LostData => &mut self.lost_data,
            Status::NoInstructions => &mut self.no_instructions,
        } += 1;
    }

    /// The waves that have instructions.
    pub fn with_instructions(&self) -> u64 {
        self.complete + self.unplaced + self.cut + self.lost_data + self.unread
    }

    /// Whether there are waves and none has instructions, as after `--att-no-detail`.
    pub fn are_without_detail(&self) -> bool {
        self.no_instructions > 0 && self.with_instructions() == 0
    }
}

impl AddAssign for WaveCounts {
    fn add_assign(&mut self, other: Self) {
        self.complete += other.complete;
        self.unplaced += other.unplaced;
        self.cut += other.cut;
        self.lost_data += other.lost_data;
        self.unread += other.unread;
        self.no_instructions += other.no_instructions;
    }
}
