//! Pairs the loops of two dispatches, and compares them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::SourceFrame;

use super::instructions::{mnemonic, shared_mix};
use super::noise::{Estimate, Group};
use super::{Pair, with_unpaired};
use crate::{Loop, Profile, fraction};

/// The share of their instruction mix that two loops must have in common.
const LEAST_LIKENESS: f64 = 0.4;
/// What it adds to their likeness to be closed by the same source line, and to be equally deep.
const SAME_LINE: f64 = 0.3;
const SAME_DEPTH: f64 = 0.05;
/// Aligning takes the product of the two counts, so any cheaper loops stay unpaired.
const MOST_ALIGNED: usize = 512;

/// A loop in both captures, or in one.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LoopChange {
    /// Null if the loop is new.
    pub before: Option<LoopSide>,
    /// Null if it is gone.
    pub after: Option<LoopSide>,
    /// Its mean period, if both have one.
    pub period_cycles: Option<Estimate>,
}

/// A loop in one capture.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LoopSide {
    /// The address of its header.
    pub header: u64,
    /// The inline stack of the branch that closes it.
    pub source: Vec<SourceFrame>,
    /// Its iterations, over the dispatch's measured waves.
    pub iterations_per_wave: f64,
    /// The instructions of one iteration; null if the scope's cycles cut iterations.
    pub instructions_per_iteration: Option<f64>,
    /// The cycles in it, over the dispatch's measured waves.
    pub cycles_per_wave: f64,
    /// The fraction of that time in which the matrix pipe, or else the VALU, was busy.
    pub pipe_utilisation: f64,
}

impl LoopChange {
    pub(super) fn of(costs: [&Profile; 2], (old, new): Pair) -> Self {
        let [old, new] = [(costs[0], old), (costs[1], new)]
            .map(|(costs, index)| index.map(|index| (costs, &costs.loops[index])));
        let side = |(costs, of): (&Profile, &Loop)| LoopSide {
            header: of.header,
            source: of.source.clone(),
            iterations_per_wave: fraction(of.iterations, costs.measured_waves),
            instructions_per_iteration: of
                .has_whole_iterations
                .then(|| fraction(of.instructions, of.iterations)),
            cycles_per_wave: fraction(of.cycles, costs.measured_waves),
            pipe_utilisation: of.pipe_utilisation,
        };
        let periods = |(costs, of): (&Profile, &Loop)| -> (f64, Vec<Group>) {
            let sums = costs.workgroups.iter().filter_map(|group| group.periods.get(&of.id));
            let sums = sums.map(|sum| (sum.count, sum.cycles));
            (of.period_cycles.mean, sums.collect())
        };
        let both = old
            .map(periods)
            .zip(new.map(periods))
            .filter(|(old, new)| !old.1.is_empty() && !new.1.is_empty());
        Self {
            before: old.map(side),
            after: new.map(side),
            period_cycles: both.map(|(old, new)| Estimate::of([old.0, new.0], [&old.1, &new.1])),
        }
    }
}

/// A loop's index, and each mnemonic's share of what it executes, which unrolling leaves alone.
struct Signature<'a> {
    index: usize,
    of: &'a Loop,
    mix: BTreeMap<&'a str, f64>,
}

fn signatures(costs: &Profile) -> Vec<Signature<'_>> {
    let loops = costs.loops.iter().enumerate().take(MOST_ALIGNED);
    let signature = |(index, of)| Signature { index, of, mix: BTreeMap::new() };
    let mut by_id = BTreeMap::from_iter(loops.map(signature).map(|one| (one.of.id, one)));
    for row in &costs.rows {
        for header in &row.loops {
            if let Some(Signature { of, mix, .. }) = by_id.get_mut(header) {
                let share = fraction(row.hits, of.instructions);
                *mix.entry(mnemonic(&row.instruction.text)).or_default() += share;
            }
        }
    }
    by_id.into_values().collect()
}

fn likeness(old: &Signature<'_>, new: &Signature<'_>) -> f64 {
    let line = |of: &Loop| of.source.first().map(|frame| (frame.line, frame.function.clone()));
    let same_line = line(old.of).is_some() && line(old.of) == line(new.of);
    let bonus = |holds: bool, worth: f64| if holds { worth } else { 0.0 };
    shared_mix(&old.mix, &new.mix)
        + bonus(same_line, SAME_LINE)
        + bonus(old.of.depth == new.of.depth, SAME_DEPTH)
}

/// The pairing that keeps the loops in their order and has the greatest likeness in all.
pub(super) fn pair([before, after]: [&Profile; 2]) -> Vec<Pair> {
    let (old, new) = (signatures(before), signatures(after));
    let is_only_choice = old.len() == 1 && new.len() == 1;
    let worth = |i: usize, j: usize| {
        let likeness = likeness(&old[i], &new[j]);
        // Of two loops that fit equally, the one that takes the time is the one to compare.
        let weight = 1.0 + old[i].of.share.min(new[j].of.share);
        (is_only_choice || likeness >= LEAST_LIKENESS).then_some(likeness * weight)
    };
    // For the loops from i and j on: the best total, and whether it pairs those two.
    let mut best = vec![vec![(0.0_f64, false); new.len() + 1]; old.len() + 1];
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            let skipping = best[i + 1][j].0.max(best[i][j + 1].0);
            let pairing = worth(i, j).map(|worth| worth + best[i + 1][j + 1].0);
            best[i][j] =
                pairing.filter(|&all| all >= skipping).map_or((skipping, false), |all| (all, true));
        }
    }
    let mut partners = vec![None; before.loops.len()];
    let (mut i, mut j) = (0, 0);
    while i < old.len() && j < new.len() {
        if best[i][j].1 {
            partners[old[i].index] = Some(new[j].index);
            (i, j) = (i + 1, j + 1);
        } else if best[i + 1][j].0 >= best[i][j + 1].0 {
            i += 1;
        } else {
            j += 1;
        }
    }
    with_unpaired(partners, after.loops.len())
}
