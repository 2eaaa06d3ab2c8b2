//! Ranks the variants of a kernel, and puts the ranking into words.

mod names;
mod table;

use rayon::prelude::*;
use wavesight_analysis::diff::{Entrant, Ranking};

pub use self::table::write;
use crate::survey::Purpose;
use crate::{Answer, Error, FrontEnd, Query};

/// So many kernels have a table, unless the user asks for another number.
pub const KERNELS_SHOWN: usize = 3;

/// One of the captures to rank.
pub struct Variant<'a> {
    /// What the user calls it.
    pub name: String,
    /// Its whole dispatches, or why it could not be opened.
    pub query: Result<Query<'a>, String>,
}

/// Ranks `variants` by the time of each kernel that the first has. It fails only if none of them
/// has a kernel, or if none can have run on the GPU that was named.
pub fn rank(variants: &[Variant<'_>]) -> Result<Answer<Ranking>, Error> {
    let queries = Vec::from_iter(variants.iter().map(|one| one.query.as_ref()));
    let verdicts = queries.par_iter().map(|query| {
        query.map_or(Ok(Vec::new()), |query| {
            query.accept(&query.survey_for(Purpose::Comparing).health)
        })
    });
    let verdicts: Vec<_> = verdicts.collect();
    let entrants = variants.iter().zip(&verdicts).map(|(Variant { name, query }, verdict)| {
        let subject = match (query, verdict) {
            (Ok(query), Ok(_)) => Ok(query.subject()),
            (Ok(_), Err(error)) => Err(reason(error)),
            (Err(cause), _) => {
                Err(unreadable(cause.strip_prefix(&format!("{name}: ")).unwrap_or(cause)))
            }
        };
        Entrant { name, subject }
    });
    let entrants = Vec::from_iter(entrants);
    let ranking = Ranking::of(&entrants, |index, launches| {
        let error = Default::default();
        queries[index].map_or(Vec::new(), |query| query.analyse(launches, &error))
    });

    let mut warnings = Vec::new();
    for (verdict, variant) in verdicts.into_iter().zip(variants) {
        match verdict {
            Ok(own) => warnings.extend(own),
            Err(error) if ranking.kernels.is_empty() => return Err(error.in_capture(&variant.name)),
            Err(_) => {}
        }
    }
    if ranking.kernels.is_empty() {
        let causes = variants.iter().map(|Variant { name, query }| match query {
            Ok(_) => format!("{name}: no wave ran on a traced engine"),
            Err(cause) => cause.clone(),
        });
        return Err(Error::NothingToRank { causes: causes.collect(), warnings });
    }
    Query::require_named_gpu(entrants.iter().filter_map(|one| one.subject.as_ref().ok().copied()))?;
    Ok(Answer { value: ranking, warnings })
}

/// Why a variant that gave `error` has no rank.
fn reason(error: &Error) -> String {
    match error {
        Error::NoMatch { .. } => "No dispatch of this variant matches the selection.".into(),
        Error::NoTrace { diagnostics } if !diagnostics.is_empty() => {
            unreadable(&diagnostics[0].message)
        }
        _ => unreadable(&error.words(FrontEnd::CommandLine)),
    }
}

fn unreadable(cause: &str) -> String {
    format!("This variant cannot be read: {}.", cause.trim_end_matches('.'))
}
