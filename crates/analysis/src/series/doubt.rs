//! Which derived counters look wrong. Real captures of gfx1100 have the last two kinds.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{DerivedSamples, DerivedSeries};

const SHADER_CACHES: [&str; 2] = ["Instruction cache hit", "Scalar cache hit"];
const L2: &str = "L2 cache hit";
const FETCHED: &str = "Fetch size";
/// The largest read by which L2 fills itself, on any generation.
const MOST_BYTES_PER_MISS: f64 = 256.0;

/// Why a derived counter may be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Doubt {
    /// Some of its samples are negative, far too large, or no numbers.
    ImpossibleValues,
    /// The instruction or scalar cache has requests, but not one hit.
    NeverHits,
    /// More bytes were fetched than the misses of L2 can account for.
    FetchExceedsMisses,
}

impl Doubt {
    /// The doubt about each counter of `all`.
    pub fn of_each(all: &DerivedSamples) -> Vec<Option<Self>> {
        let named = |name| all.counters.iter().find(|one| one.name == name);
        let misses = named(L2).and_then(ratio_sums).map(|[hits, requests]| requests - hits);
        let fetched = named(FETCHED).map(|one| one.values.iter().sum::<f64>());
        let disagree = misses.zip(fetched).is_some_and(|it| it.1 > MOST_BYTES_PER_MISS * it.0);
        let of = |one: &DerivedSeries| {
            let name = one.name.as_str();
            let [part, whole] = ratio_sums(one).unwrap_or_else(|| [one.values.iter().sum(), 0.0]);
            if (part + whole).is_nan() {
                Some(Self::ImpossibleValues)
            } else if SHADER_CACHES.contains(&name) && part == 0.0 && whole > 0.0 {
                Some(Self::NeverHits)
            } else {
                (disagree && [L2, FETCHED].contains(&name)).then_some(Self::FetchExceedsMisses)
            }
        };
        all.counters.iter().map(of).collect()
    }

    /// As JSON has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::ImpossibleValues => "impossible_values",
            Self::NeverHits => "never_hits",
            Self::FetchExceedsMisses => "fetch_exceeds_misses",
        }
    }

    /// The reason, as the end of a sentence.
    pub fn reason(self) -> &'static str {
        match self {
            Self::ImpossibleValues => "some samples have impossible values",
            Self::NeverHits => "not one request hits, so hits may not be counted",
            Self::FetchExceedsMisses => "L2 has too few misses for the bytes that were fetched",
        }
    }
}

fn ratio_sums(series: &DerivedSeries) -> Option<[f64; 2]> {
    Some(series.ratio.as_ref()?.each_ref().map(|values| values.iter().sum()))
}
