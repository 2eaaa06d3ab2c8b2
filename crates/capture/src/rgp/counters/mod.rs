//! The derived counters: figures of the whole GPU, which the driver computes from sampled ones.

mod classic;
mod fields;
mod rdf;
mod stored;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

pub(super) use self::classic::read as of_classic;
pub(super) use self::rdf::read as of_rdf;

/// The samples of the derived counters of an `.rgp` file. They cover the whole GPU.
#[derive(Debug)]
#[non_exhaustive]
pub struct DerivedSamples {
    /// The shader cycles between two samples, as the driver asked for them.
    pub interval_cycles: u32,
    /// The real-time clock at the end of each sample, which begins where the one before ends. There
    /// is at least one, and they never fall.
    pub timestamps: Vec<u64>,
    /// The counters, group by group.
    pub counters: Vec<DerivedSeries>,
}

/// One derived counter. Each of its lists has a number for each sample, or NaN for an impossible one.
#[derive(Debug)]
#[non_exhaustive]
pub struct DerivedSeries {
    /// Its name, as the file spells it.
    pub name: String,
    /// The name of its group, if it is in one.
    pub group: Option<String>,
    /// What it is measured in.
    pub unit: DerivedUnit,
    /// Its values, which are not running totals.
    pub values: Arc<[f64]>,
    /// For a percentage, the numerators and the denominators, if the file has those.
    pub ratio: Option<[Arc<[f64]>; 2]>,
}

/// What a derived counter is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DerivedUnit {
    /// From 0 to 100.
    Percent,
    /// Shader cycles.
    Cycles,
    /// Bytes.
    Bytes,
    /// A count of things.
    Items,
    /// Anything else. Its samples are not added up.
    Other,
}

impl DerivedUnit {
    /// As JSON has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Percent => "percent",
            Self::Cycles => "cycles",
            Self::Bytes => "bytes",
            Self::Items => "items",
            Self::Other => "other",
        }
    }

    /// Whether the sum of some samples is the figure for their time together.
    pub fn adds_up(self) -> bool {
        matches!(self, Self::Cycles | Self::Bytes | Self::Items)
    }

    fn from_number(number: u32) -> Self {
        match number {
            1 => Self::Percent,
            2 => Self::Cycles,
            4 => Self::Bytes,
            5 => Self::Items,
            _ => Self::Other,
        }
    }
}
