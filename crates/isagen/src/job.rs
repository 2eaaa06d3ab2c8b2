//! The work that needs LLVM. A job goes to a worker as JSON, and its result comes back as JSON.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};
use wavesight_isa::Target;
use wavesight_isa::generator_support::Word;

use crate::probe::Oracle;
use crate::worker::Worker;
use crate::{bench, corpus, differential, learn};

#[derive(Debug, Serialize, Deserialize)]
pub enum Job {
    /// Gives the text of the table file for `targets`, which are of one generation.
    Learn { targets: Vec<String> },
    /// Gives a `differential::Outcome`.
    Compare { target: String, seed: u64, samples: usize },
    /// Gives the size and text of the instruction that starts `code`, if LLVM accepts it.
    Read { target: String, code: Vec<u8> },
    /// Gives a `corpus::Outcome` for each target.
    Corpus { paths: Vec<PathBuf> },
    /// Gives a `bench::Timing` for each target.
    Bench { paths: Vec<PathBuf> },
}

impl Job {
    pub fn perform(&self, worker: &Worker) -> Result<Value> {
        match self {
            Self::Learn { targets } => {
                let targets: Vec<_> =
                    targets.iter().map(|name| Target::from_name(name)).collect::<Result<_, _>>()?;
                Ok(learn::table(worker, &targets)?.into())
            }
            Self::Compare { target, seed, samples } => {
                let oracle = Oracle::new(worker, Target::from_name(target)?)?;
                Ok(to_value(differential::compare(&oracle, *seed, *samples))?)
            }
            Self::Read { target, code } => {
                let reading = Oracle::new(worker, Target::from_name(target)?)?
                    .read_verbatim(Word::new(code, false));
                Ok(to_value(reading.map(|reading| (reading.size, reading.text)))?)
            }
            Self::Corpus { paths } => (corpus::load(paths)?.iter())
                .map(|(&target, code)| Ok(to_value(corpus::compare(worker, target, code)?)?))
                .collect(),
            Self::Bench { paths } => (corpus::load(paths)?.iter())
                .map(|(&target, code)| Ok(to_value(bench::measure(worker, target, code)?)?))
                .collect(),
        }
    }
}
