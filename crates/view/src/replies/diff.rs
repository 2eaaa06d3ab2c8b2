//! Two captures side by side.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wavesight_analysis::diff::Diff;
use wavesight_query::OpenDispatch;
use wavesight_query::diff::{self as words, PairSheet};
use wavesight_query::health::HealthSheet;
use wavesight_query::layout::{amount, count};
use wavesight_query::sheet::Section;

use crate::request::{self, Result, SideName};
use crate::viewer::Viewer;

/// How many pairs of kernels are listed, and how many rows each list of one pair has.
const TOP: usize = 20;
const ROWS: usize = 8;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Comparisons")]
pub struct Comparison {
    diff: Diff,
    /// `pairs` and `sheets` have an entry for each of `diff.dispatches`.
    pub pairs: Vec<Pair>,
    sheets: Vec<PairSheet>,
    /// The verdicts on A and B.
    health: [HealthSheet; 2],
    /// The kernels that both have, and those that only one has.
    paired: Section,
    unpaired: Vec<Section>,
}

/// Indexes into each side's dispatches, with the typical launch first.
#[derive(Serialize, JsonSchema)]
pub struct Pair {
    pub a: Vec<usize>,
    pub b: Vec<usize>,
}

impl Comparison {
    fn of(diff: Diff) -> Self {
        let pairs = diff
            .dispatches
            .iter()
            .map(|one| Pair { a: one.before.indexes.clone(), b: one.after.indexes.clone() });
        Self {
            pairs: pairs.collect(),
            sheets: diff.dispatches.iter().map(|pair| PairSheet::of(&diff, pair, ROWS)).collect(),
            health: [
                HealthSheet::of(&diff.check_before, "Capture A"),
                HealthSheet::of(&diff.check_after, "Capture B"),
            ],
            paired: words::pairs(&diff, TOP),
            unpaired: words::unpaired(&diff).collect(),
            diff,
        }
    }
}

/// `a` and `b` are two dispatches of the first capture, to compare in place of the two captures.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffQuery {
    a: Option<usize>,
    b: Option<usize>,
}

fn picked(viewer: &Viewer<'_>, a: Option<usize>, b: Option<usize>) -> Result<Option<[usize; 2]>> {
    let index =
        |name, value| request::index(name, value, viewer.sides[0].survey().dispatches.len());
    match (a, b) {
        (None, None) => Ok(None),
        (Some(a), Some(b)) => Ok(Some([index("a", a)?, index("b", b)?])),
        _ => request::bad("`a` and `b` come together"),
    }
}

/// The comparison of the viewer's two captures, if it has two.
pub fn of_captures<'s>(viewer: &'s Viewer<'_>) -> Result<&'s Arc<Comparison>> {
    let [before, after] = &viewer.sides[..] else {
        return request::bad("there is only one capture; `wavesight view A B` compares two");
    };
    let compare = || Comparison::of(before.query().compare(after.query(), TOP).0).into();
    Ok(viewer.comparison.get_or_init(compare))
}

pub fn comparison(viewer: &Viewer<'_>, query: &DiffQuery) -> Result<Arc<Comparison>> {
    let Some([a, b]) = picked(viewer, query.a, query.b)? else {
        return of_captures(viewer).cloned();
    };
    let mut comparison = Comparison::of(viewer.sides[0].query().compare_dispatches([a, b], TOP));
    comparison.pairs.fill_with(|| Pair { a: vec![a], b: vec![b] });
    Ok(comparison.into())
}

/// `pair` is an index into those of the two captures, unless `a` and `b` are given as for `diff`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AlignmentQuery {
    pair: usize,
    a: Option<usize>,
    b: Option<usize>,
}

/// The executed instructions of a pair side by side, in the order of A, in columns.
#[derive(Default, Serialize, JsonSchema)]
pub struct Alignment {
    /// A row is null where an instruction is only on the other side.
    a: Vec<Option<usize>>,
    b: Vec<Option<usize>>,
    a_cycles_per_wave: Vec<f64>,
    b_cycles_per_wave: Vec<f64>,
    /// The cycles per wave in A and in B and their difference, as they are shown.
    texts: Vec<[String; 3]>,
    /// The indexes in the columns of what changed, from the greatest change down.
    ranked: Vec<usize>,
    caption: String,
}

pub fn alignment(viewer: &Viewer<'_>, query: &AlignmentQuery) -> Result<Alignment> {
    let (a, (side, b)) = match picked(viewer, query.a, query.b)? {
        Some([a, b]) => (a, (SideName::A, b)),
        None => {
            let pairs = &of_captures(viewer)?.pairs;
            let Pair { a, b } = &pairs[request::index("pair", query.pair, pairs.len())?];
            (a[0], (SideName::B, b[0]))
        }
    };
    let before = super::dispatch(viewer, Some(SideName::A), a)?;
    Ok(align(before.open(), super::dispatch(viewer, Some(side), b)?.open()))
}

pub fn align(before: &OpenDispatch<'_>, after: &OpenDispatch<'_>) -> Alignment {
    let rows = before.align(after);
    let has_changed = |&index: &usize| {
        let (sides, cycles) = &rows[index];
        sides.contains(&None) || !words::signed(cycles.growth()).is_empty()
    };
    let mut ranked = Vec::from_iter((0..rows.len()).filter(has_changed));
    let size = |index: usize| rows[index].1.growth().abs();
    ranked.sort_by(|&one, &other| size(other).total_cmp(&size(one)));
    let [added, removed] =
        [0, 1].map(|side| rows.iter().filter(|row| row.0[side].is_none()).count());
    let caption = format!(
        "cycles per wave; {} only in B, {removed} only in A",
        count(added as u64, "instruction")
    );
    let mut alignment = Alignment { ranked, caption, ..Alignment::default() };
    for ([a, b], cycles) in rows {
        alignment.texts.push([
            amount(cycles.before),
            amount(cycles.after),
            words::signed(cycles.growth()),
        ]);
        alignment.a.push(a);
        alignment.b.push(b);
        alignment.a_cycles_per_wave.push(cycles.before);
        alignment.b_cycles_per_wave.push(cycles.after);
    }
    alignment
}
