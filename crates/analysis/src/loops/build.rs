//! Finds the loops in the executed control flow, and sums their instructions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use wavesight_sqtt::Pc;

use super::flow::{Edge, Flow};
use super::graph::Graph;
use super::{Loop, Periods, Phase};
use crate::histogram::Histogram;
use crate::{ByUnit, InstructionCost, Split, fraction};

/// The loops of a dispatch. Node 0 is the start, and node n is the instruction `rows[n - 1]`.
pub(crate) struct Nest<'a> {
    flow: &'a Flow,
    pcs: Vec<Pc>,
    /// Outer loops first.
    bodies: Vec<Body>,
    order: Vec<usize>,
    phases: Vec<Phase>,
}

struct Body {
    header: usize,
    /// The nodes that lead back to the header.
    latches: Vec<usize>,
    nodes: Vec<usize>,
}

impl<'a> Nest<'a> {
    /// The loops among `rows`, which are the executed instructions by PC.
    pub fn find(flow: &'a Flow, rows: &[InstructionCost]) -> Self {
        let pcs = Vec::from_iter([Pc::NULL].into_iter().chain(rows.iter().map(|row| row.spot.pc)));
        let number =
            |&(from, to): &Edge| pcs.binary_search(&from).ok().zip(pcs.binary_search(&to).ok());
        let mut edges = Vec::from_iter(flow.edges().filter_map(|edge| number(&edge)));
        edges.sort_unstable();
        edges.dedup();
        let graph = Graph::new(pcs.len(), edges.iter().copied());
        let dominators = graph.dominators();
        let mut latches = BTreeMap::<_, Vec<_>>::new();
        for &(from, to) in edges.iter().filter(|&&(from, to)| dominators.dominates(to, from)) {
            latches.entry(to).or_default().push(from);
        }
        let mut marks = vec![false; pcs.len()];
        let mut bodies = Vec::from_iter(latches.into_iter().map(|(header, latches)| {
            marks[header] = true;
            let mut nodes = graph.mark_backwards(latches.iter().copied(), &mut marks);
            nodes.push(header);
            nodes.iter().for_each(|&node| marks[node] = false);
            Body { header, latches, nodes }
        }));
        bodies.sort_by_key(|body| Reverse(body.nodes.len()));
        let calls = Vec::from_iter(flow.calls.iter().filter_map(number));
        let whole = Graph::new(pcs.len(), edges.iter().chain(&calls).copied());
        let phases = phases(&graph, &whole, &calls, &bodies, pcs.len());
        Self { flow, pcs, bodies, order: dominators.order, phases }
    }

    /// Tells each of `rows` its loops and its phase.
    pub fn place(&self, rows: &mut [InstructionCost]) {
        for body in &self.bodies {
            let header = rows[body.header - 1].spot.place.address;
            for node in &body.nodes {
                rows[node - 1].loops.push(self.pcs[body.header]);
                rows[node - 1].loop_header = Some(header);
            }
        }
        rows.iter_mut().zip(&self.phases[1..]).for_each(|(row, &phase)| row.phase = phase);
    }

    /// Whether a pass through the program meets `one` before `other`.
    pub fn precedes(&self, one: Pc, other: Pc) -> bool {
        let order = |pc| self.pcs.binary_search(&pc).ok().map(|node| self.order[node]);
        order(one) < order(other)
    }

    /// The edges that close a loop.
    pub fn back_edges(&self) -> impl Iterator<Item = Edge> {
        self.bodies.iter().flat_map(|body| self.edges_of(body))
    }

    fn edges_of(&self, body: &Body) -> impl Iterator<Item = Edge> {
        body.latches.iter().map(|&latch| (self.pcs[latch], self.pcs[body.header]))
    }

    /// The loops, costliest first. `rows` have been [placed](Self::place).
    pub fn loops(&self, rows: &[InstructionCost], wave_cycles: u64) -> Vec<Loop> {
        let mut waves = BTreeMap::from_iter(self.bodies.iter().map(|it| (self.pcs[it.header], 0)));
        for (pc, count) in self.flow.waves() {
            waves.entry(pc).and_modify(|waves| *waves += count);
        }
        let sum = |body: &Body| self.sum(body, rows, waves[&self.pcs[body.header]], wave_cycles);
        let mut loops = Vec::from_iter(self.bodies.iter().filter_map(sum));
        loops.sort_by_key(|one| (Reverse(one.cycles), one.depth, one.pc));
        loops
    }

    fn sum(&self, body: &Body, rows: &[InstructionCost], waves: u64, life: u64) -> Option<Loop> {
        let mut periods = Histogram::default();
        let timed = self.edges_of(body).filter_map(|edge| self.flow.periods.get(&edge));
        timed.for_each(|more| periods.merge(more));
        let periods = periods.summary()?;
        let (mut split, mut mix) = (Split::default(), ByUnit::default());
        let (mut instructions, mut called, mut covered) = (0, 0_u64, 0_u64);
        for row in body.nodes.iter().map(|node| &rows[node - 1]) {
            split += row.split;
            instructions += row.hits;
            covered = covered.saturating_add(row.covered_cycles);
            called =
                called.saturating_add(*self.flow.called_cycles.get(&row.spot.pc).unwrap_or(&0));
            if let Some(count) = mix.of(row.kind) {
                *count += row.hits;
            }
        }
        let header = &rows[body.header - 1];
        // A compiler gives the closing branch the line of the loop statement.
        let closing = body.latches.iter().max().map(|latch| &rows[latch - 1].spot.source);
        let source = closing.filter(|stack| stack.first().is_some_and(|frame| frame.line > 0));
        let outer = &header.loops[..header.loops.len() - 1];
        let parent = outer.last().and_then(|pc| self.pcs.binary_search(pc).ok());
        let cycles = split.total().saturating_add(called).min(life);
        Some(Loop {
            pc: header.spot.pc,
            header: header.spot.place.address,
            code_object: header.spot.place.code_object,
            source: source.unwrap_or(&header.spot.source).clone(),
            parent: parent.map(|node| rows[node - 1].spot.place.address),
            depth: outer.len() as u32,
            waves,
            iterations: header.hits,
            period_cycles: Periods {
                count: periods.count,
                mean: periods.mean,
                median: periods.median,
                p95: periods.p95,
            },
            typical_iteration: periods.typical,
            cycles,
            share: fraction(cycles, life),
            split_cycles: split,
            instructions,
            instruction_mix: mix,
            pipe_utilisation: fraction(covered, split.total()),
        })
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
    let members = || bodies.iter().flat_map(|body| body.nodes.iter().copied());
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
