//! The program's instructions, each with its costs, loops and waits.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Code, Function};
use wavesight_sqtt::{Class, Pc};

use super::excerpt::Excerpt;
use super::scope::Body;
use crate::{Address, DispatchReport, Spot, fraction};

/// One instruction of the listing.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Row {
    /// Which instruction it is. Only one that ran has its source.
    #[serde(flatten)]
    pub spot: Spot,
    /// The function that starts here.
    pub starts_function: Option<String>,
    /// Where it branches to.
    pub branch_target: Option<u64>,
    /// The headers of the loops that hold it, outermost first.
    pub loops: Vec<u64>,
    /// Whether it ran within the limits. Some instructions do so without leaving a trace entry.
    pub executed: bool,
    /// Its traced executions.
    pub hits: u64,
    /// The cycles that it owns.
    pub cycles: u64,
    /// Those before its issue.
    pub stall_cycles: u64,
    /// The cycles between the previous instruction and this one, which neither owns.
    pub idle_cycles: u64,
    /// `cycles` as a fraction of the annotation's `wave_cycles`.
    pub share: f64,
    /// For a wait, the instructions that it waited for, costliest first.
    pub waits_for: Vec<Link>,
}

/// The youngest instruction that a wait released: of vector memory, or else of LDS and scalar
/// memory.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Link {
    /// Where it is.
    #[serde(flatten)]
    pub place: Address,
    /// Its text.
    pub instruction: String,
    /// The cycles that the wait owned beyond its issue slot, when this instruction was their cause.
    pub cycles: u64,
    /// How often the pair occurred.
    pub hits: u64,
    /// How many of those waited beyond the issue slot, with this instruction as the cause.
    pub waited_hits: u64,
    /// From its issue to the wait's attempt.
    pub median_distance_cycles: f64,
    /// Whether, over the whole dispatch, it mostly belongs to an earlier iteration.
    pub from_earlier_iteration: bool,
}

pub(crate) fn rows(report: &DispatchReport, excerpt: &Excerpt, code: &Code) -> Vec<Row> {
    let costs = BTreeMap::from_iter(report.costs.hotspots.iter().map(|row| (row.spot.pc, row)));
    let functions = functions(costs.keys().copied(), code);
    let listed = functions.values().flat_map(|function| code.instructions(function));
    let pcs = BTreeSet::from_iter(listed.chain(costs.keys().copied()));
    let carried = report.costs.waits.iter().filter(|link| link.from_earlier_iteration);
    let carried = BTreeSet::from_iter(carried.map(|link| (link.wait.pc, link.load.pc)));
    let links = |wait: Pc| {
        let pairs = excerpt.waits.range((wait, Pc::NULL)..).take_while(|(pair, _)| pair.0 == wait);
        let mut links = Vec::from_iter(pairs.filter_map(|(pair, waited)| {
            let load = &costs.get(&pair.1)?.spot;
            Some(Link {
                place: load.place,
                instruction: load.instruction.clone(),
                cycles: waited.cycles,
                hits: waited.hits,
                waited_hits: waited.waited_hits,
                median_distance_cycles: waited.median_distance,
                from_earlier_iteration: carried.contains(pair),
            })
        }));
        links.sort_by_key(|link| Reverse((link.cycles, link.hits)));
        links
    };
    let rows = pcs.into_iter().map(|pc| {
        let cost = costs.get(&pc);
        let cold = || {
            let instruction = code.text(pc).unwrap_or_default();
            Spot { pc, place: Address::of(pc, code), instruction, source: Vec::new() }
        };
        let spot = cost.map_or_else(cold, |cost| cost.spot.clone());
        let sums = excerpt.sums.get(&pc).copied().unwrap_or_default();
        let headers = cost.into_iter().flat_map(|cost| &cost.loops);
        let displacement = code.line(pc).and_then(|line| line.displacement);
        Row {
            starts_function: functions.contains_key(&pc).then(|| code.kernel_name(pc)),
            branch_target: displacement.map(|by| spot.place.address.wrapping_add_signed(by.into())),
            loops: headers.map(|&header| Address::of(header, code).address).collect(),
            executed: sums.hits > 0 || sums.cycles > 0,
            hits: sums.hits,
            cycles: sums.cycles,
            stall_cycles: sums.stalled,
            idle_cycles: sums.idle,
            share: fraction(sums.cycles, excerpt.cycles),
            waits_for: links(pc),
            spot,
        }
    });
    let mut rows = Vec::from_iter(rows);
    place_untraced(&mut rows, |pc| costs.contains_key(&pc), code);
    rows
}

fn functions(executed: impl Iterator<Item = Pc>, code: &Code) -> BTreeMap<Pc, Function> {
    let mut functions = BTreeMap::<Pc, Function>::new();
    for pc in executed {
        let known = functions.last_key_value().is_some_and(|(start, function)| {
            start.code_object == pc.code_object && pc.address - start.address < function.size
        });
        if !known {
            functions.extend(code.function(pc).map(|function| (function.start, function)));
        }
    }
    functions
}

/// Gives the instructions that left no trace entry the loops of their neighbours, and marks
/// those that run silently, such as `s_delay_alu`, as executed if the next one was.
fn place_untraced(rows: &mut [Row], is_traced: impl Fn(Pc) -> bool, code: &Code) {
    let mut previous = 0;
    let traced = Vec::from_iter((0..rows.len()).filter(|&index| is_traced(rows[index].spot.pc)));
    for next in traced {
        let (before, after) = (&rows[previous].loops, rows[next].loops.clone());
        let shared = before.iter().zip(&after).take_while(|(one, other)| one == other).count();
        let mut leads_on = true;
        for index in (previous..next).rev() {
            if is_traced(rows[index].spot.pc) {
                break;
            }
            let class = code.line(rows[index].spot.pc).map(|line| line.class);
            leads_on &= matches!(class, Some(Class::Silent | Class::BarrierWait));
            rows[index].executed = leads_on && rows[next].executed;
            rows[index].loops = after[..shared].to_vec();
        }
        previous = next;
    }
}

/// The rows of one loop.
pub(super) fn within(mut rows: Vec<Row>, body: &Body<'_>) -> Vec<Row> {
    let is_beside = |row: &Row| row.hits == 0 && row.loops.contains(&body.of.header);
    rows.retain(|row| body.pcs.contains(&row.spot.pc) || is_beside(row));
    rows
}
