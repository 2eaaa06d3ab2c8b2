//! Two captures side by side.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wavesight_analysis::diff::Diff;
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
    pairs: Vec<Pair>,
    sheets: Vec<PairSheet>,
    /// The verdicts on A and B.
    health: [HealthSheet; 2],
    /// The kernels that both have, and those that only one has.
    paired: Section,
    unpaired: Vec<Section>,
}

/// Indexes into each side's dispatches, with the typical launch first.
#[derive(Serialize, JsonSchema)]
struct Pair {
    a: Vec<usize>,
    b: Vec<usize>,
}

pub fn comparison<'s>(viewer: &'s Viewer<'_>) -> Result<&'s Comparison> {
    let [before, after] = &viewer.sides[..] else {
        return request::bad("there is only one capture; `wavesight view A B` compares two");
    };
    Ok(viewer.comparison.get_or_init(|| {
        let diff = before.query().compare(after.query(), TOP).0;
        let pairs = diff
            .dispatches
            .iter()
            .map(|one| Pair { a: one.before.indexes.clone(), b: one.after.indexes.clone() });
        Comparison {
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
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AlignmentQuery {
    pair: usize,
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
    /// Indexes into the columns, from the greatest change down.
    ranked: Vec<usize>,
    caption: String,
}

pub fn alignment(viewer: &Viewer<'_>, query: &AlignmentQuery) -> Result<Alignment> {
    let pairs = &comparison(viewer)?.pairs;
    let Pair { a, b } = &pairs[request::index("pair", query.pair, pairs.len())?];
    let before = super::dispatch(viewer, Some(SideName::A), a[0])?;
    let rows = before.open().align(super::dispatch(viewer, Some(SideName::B), b[0])?.open());
    let mut ranked = Vec::from_iter(0..rows.len());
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
    Ok(alignment)
}
