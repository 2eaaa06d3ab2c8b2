//! Two captures side by side.

use std::collections::BTreeMap;

use serde::Serialize;
use wavesight_analysis::diff::Diff;

use crate::query::{self, Query, Required, Result};
use crate::viewer::Viewer;

const TOP: usize = 20;

#[derive(Serialize)]
pub struct Comparison {
    diff: Diff,
    pairs: Vec<Pair>,
}

#[derive(Serialize)]
struct Pair {
    a: Vec<usize>,
    b: Vec<usize>,
}

pub fn comparison<'s>(viewer: &'s Viewer<'_>, query: Query) -> Result<&'s Comparison> {
    query.finish()?;
    compared(viewer)
}

fn compared<'s>(viewer: &'s Viewer<'_>) -> Result<&'s Comparison> {
    let [before, after] = &viewer.sides[..] else {
        return query::bad("there is only one capture; `wavesight view A B` compares two");
    };
    Ok(viewer.comparison.get_or_init(|| {
        let diff = before.explorer().diff(after.explorer(), TOP);
        let pairs = diff
            .dispatches
            .iter()
            .map(|one| Pair { a: one.before.indexes.clone(), b: one.after.indexes.clone() });
        Comparison { pairs: pairs.collect(), diff }
    }))
}

#[derive(Default, Serialize)]
pub struct Alignment {
    a: Vec<Option<usize>>,
    b: Vec<Option<usize>>,
    a_cycles_per_wave: Vec<f64>,
    b_cycles_per_wave: Vec<f64>,
}

pub fn alignment(viewer: &Viewer<'_>, mut query: Query) -> Result<Alignment> {
    let pairs = &compared(viewer)?.pairs;
    let Pair { a, b } = &pairs[query.index("pair", pairs.len()).required("pair")?];
    query.finish()?;
    let (before, after) = (viewer.sides[0].dispatch(a[0]), viewer.sides[1].dispatch(b[0]));
    let mut rows = before.detail().align(after.detail());
    // What only B has goes after the instruction that precedes it there.
    let partners = BTreeMap::from_iter(rows.iter().filter_map(|([a, b], _)| b.zip(*a)));
    rows.sort_by_key(|&([a, b], _)| match (a, b) {
        (None, Some(b)) => (partners.range(..b).next_back().map(|(_, &a)| a), Some(b)),
        _ => (a, None),
    });
    let mut alignment = Alignment::default();
    for ([a, b], cycles) in rows {
        alignment.a.push(a);
        alignment.b.push(b);
        alignment.a_cycles_per_wave.push(cycles.before);
        alignment.b_cycles_per_wave.push(cycles.after);
    }
    Ok(alignment)
}
