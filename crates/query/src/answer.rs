//! What a query gives when it succeeds.

use std::path::PathBuf;

use serde::Serialize;
use wavesight_analysis::DispatchSummary;
use wavesight_analysis::check::{Diagnostic, Health, WaveRow};

use crate::layout::count;
use crate::{FrontEnd, Hint, health};

/// The version is raised whenever a field of any JSON result is removed or changes its meaning.
const SCHEMA_VERSION: u32 = 1;

/// A result, with whatever casts doubt on it.
#[derive(Debug)]
pub struct Answer<T> {
    /// The result.
    pub value: T,
    /// The damage that the capture has. A sound capture gives none.
    pub warnings: Vec<Warning>,
}

/// A reason to doubt a result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Warning {
    /// Something is wrong with the capture.
    Diagnostic(Box<Diagnostic>),
    /// There are too many diagnostics to warn of each.
    Omitted {
        /// How many are left out.
        omitted: usize,
        /// How many a check lists.
        total: usize,
    },
}

impl Warning {
    /// The warnings that `health` gives cause for.
    pub fn all_of(health: &Health) -> Vec<Self> {
        let mut doubts = health.findings.iter().filter(|one| one.deserves_warning());
        let first = doubts.by_ref().take(health::BRIEF);
        let mut all = Vec::from_iter(first.map(|one| Self::Diagnostic(one.clone().into())));
        let (omitted, total) = (doubts.count(), health.findings.len());
        all.extend((omitted > 0).then_some(Self::Omitted { omitted, total }));
        all
    }

    /// The warning and its remedy, for a user of `front`.
    pub fn words(&self, front: FrontEnd) -> String {
        match *self {
            Self::Diagnostic(ref one) => {
                format!("{}: {}\n{}", one.file, one.message, one.remedy.words(front))
            }
            Self::Omitted { omitted, total } => {
                let more = count(omitted as u64, "more diagnostic");
                format!("{more}; {}", Hint::AllDiagnostics(total).words(front))
            }
        }
    }
}

/// The result of [`Query::check`](crate::Query::check).
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// The verdict.
    #[serde(flatten)]
    pub health: Health,
    /// Every traced wave with its status, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waves: Option<Vec<WaveRow>>,
}

/// One of [`Query::dispatches`](crate::Query::dispatches).
#[derive(Debug)]
#[non_exhaustive]
pub struct Listed {
    /// The first file of its run. With the report's key, it selects this dispatch alone.
    pub file: PathBuf,
    /// What it is.
    pub summary: DispatchSummary,
}

/// The fields of `body` after the schema's version, as every JSON result has them.
pub fn versioned(body: impl Serialize) -> impl Serialize {
    #[derive(Serialize)]
    struct Versioned<T> {
        schema_version: u32,
        #[serde(flatten)]
        body: T,
    }
    Versioned { schema_version: SCHEMA_VERSION, body }
}
