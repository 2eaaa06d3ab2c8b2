//! Finds the natural loops in the executed control flow.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::flow::{Edge, Flow};
use super::graph::Graph;
use crate::RowId;

/// Where an instruction lies relative to the outermost loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// No loop leads to it: it is in the prologue, or in a kernel without loops.
    Before,
    /// The instruction is in a loop, or in a function that a loop calls.
    Inside,
    /// The instruction leads from one loop to another.
    Between,
    /// The instruction leads from a loop to the end: it is in the epilogue.
    After,
}

/// The loops among some rows. In its graphs node 0 is the start, and node n is row number n - 1.
pub(super) struct Nest {
    pub bodies: Vec<Body>,
    order: Vec<usize>,
    phases: Vec<Phase>,
}

/// One loop, as indexes into the rows.
pub(super) struct Body {
    pub header: usize,
    /// The rows that lead back to the header.
    pub latches: Vec<usize>,
    pub rows: Vec<usize>,
}

impl Nest {
    /// The loops among `rows`, which are the executed instructions by PC.
    pub fn find(flow: &Flow, rows: &[RowId]) -> Self {
        let nodes = FxHashMap::from_iter([RowId::UNPLACED].iter().chain(rows).zip(0..));
        let number = |(from, to): &Edge| (nodes[from], nodes[to]);
        let mut edges = Vec::from_iter(flow.edges.iter().map(number));
        edges.sort_unstable();
        let graph = Graph::new(nodes.len(), edges.iter().copied());
        let dominators = graph.dominators();
        let mut latches = BTreeMap::<_, Vec<_>>::new();
        for &(from, to) in edges.iter().filter(|&&(from, to)| dominators.dominates(to, from)) {
            latches.entry(to).or_default().push(from);
        }
        let mut marks = vec![false; nodes.len()];
        let bodies = Vec::from_iter(latches.into_iter().map(|(header, latches)| {
            marks[header] = true;
            let mut body = graph.mark_backwards(latches.iter().copied(), &mut marks);
            body.push(header);
            body.iter().for_each(|&node| marks[node] = false);
            let rows = |nodes: Vec<usize>| nodes.into_iter().map(|node| node - 1).collect();
            Body { header: header - 1, latches: rows(latches), rows: rows(body) }
        }));
        let calls = Vec::from_iter(flow.calls.iter().map(number));
        let whole = Graph::new(nodes.len(), edges.iter().chain(&calls).copied());
        let phases = phases(&graph, &whole, &calls, &bodies, nodes.len());
        Self { bodies, order: dominators.order, phases }
    }

    /// The phase of row number `index`, and its place in reverse postorder.
    pub fn place_of(&self, index: usize) -> (Phase, usize) {
        (self.phases[index + 1], self.order[index + 1])
    }
}

/// The phase of each node. `whole` is `graph` with the edges of `calls`.
fn phases(
    graph: &Graph,
    whole: &Graph,
    calls: &[(usize, usize)],
    bodies: &[Body],
    nodes: usize,
) -> Vec<Phase> {
    let [mut inside, mut ahead, mut behind] = [(); 3].map(|()| vec![false; nodes]);
    let members = || bodies.iter().flat_map(|body| body.rows.iter().map(|index| index + 1));
    members().for_each(|node| inside[node] = true);
    let callees = Vec::from_iter(calls.iter().filter(|call| inside[call.0]).map(|call| call.1));
    whole.mark_forwards(callees, &mut inside);
    whole.mark_backwards(members(), &mut ahead);
    let looping_calls = calls.iter().filter(|&&(_, callee)| ahead[callee]);
    let returns = looping_calls.flat_map(|&(call, _)| graph.successors(call).iter().copied());
    whole.mark_forwards(members().chain(returns), &mut behind);
    let phase = |node: usize| match (inside[node], behind[node], ahead[node]) {
        (true, ..) => Phase::Inside,
        (_, false, _) => Phase::Before,
        (_, true, true) => Phase::Between,
        (_, true, false) => Phase::After,
    };
    (0..nodes).map(phase).collect()
}
