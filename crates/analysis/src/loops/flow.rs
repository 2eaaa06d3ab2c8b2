//! Follows waves through the program, and times every edge that may turn out to close a loop.
//!
//! Which edges close loops is known only when all waves have been seen. But a header dominates
//! its loop, so every wave first executes it no later than the instruction that leads back to it.
//! Timing all edges of that kind gives exact periods in one pass.

use rustc_hash::{FxHashMap, FxHashSet};
use wavesight_capture::Code;
use wavesight_isa::{self as isa, Semantics};
use wavesight_sqtt::{Pc, Wave};

use super::Iteration;
use crate::histogram::Histogram;

/// From one instruction to another. A wave starts, and a call enters, from [`Pc::NULL`].
pub(crate) type Edge = (Pc, Pc);

/// How an instruction passes control on, as far as it matters here.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Control {
    /// To an address that the code states.
    #[default]
    Direct,
    /// To a function, which will return to the address this many bytes on.
    Call(u8),
    /// To an address in registers: a return, or a long jump.
    Indirect,
}

impl Control {
    /// That of the instruction at `pc`, which has these `semantics`.
    pub fn of(semantics: &Semantics, pc: Pc, code: &Code) -> Self {
        match semantics.control {
            isa::Control::Call => Self::Call(code.line(pc).map_or(4, |line| line.size as u8)),
            isa::Control::Indirect => Self::Indirect,
            _ => Self::Direct,
        }
    }
}

/// The executed control flow. A call is one step of its caller; the callee has a start of its own.
#[derive(Default)]
pub(crate) struct Flow {
    /// The edges, apart from those that `nodes` still remember.
    edges: FxHashSet<Edge>,
    /// From each call to its callees.
    pub(super) calls: FxHashSet<Edge>,
    /// The cycles from each call to its return.
    pub(super) called_cycles: FxHashMap<Pc, u64>,
    /// For each edge, the cycles since the previous attempt of its target.
    pub(super) periods: FxHashMap<Edge, Histogram<Iteration>>,
    /// The waves that executed each instruction, apart from those still counted in `nodes`.
    waves: FxHashMap<Pc, u64>,
    nodes: Vec<Node>,
    /// How many instructions have had their first execution in some wave.
    firsts: u64,
    stack: Vec<Frame>,
    laps: FxHashMap<Edge, (u64, u64)>,
}

const NOWHERE: u32 = u32::MAX;

#[derive(Clone, Default)]
struct Node {
    pc: Pc,
    /// The value of `Flow::firsts` at its first execution in the latest wave that executed it.
    first: u64,
    /// Its latest attempt, since the wave's begin.
    attempt: u64,
    /// The node from which it was last reached.
    predecessor: u32,
    waves: u64,
}

struct Frame {
    caller: u32,
    returns_to: Pc,
    since: u64,
}

/// What one wave spent in the periods that end with one edge.
pub(crate) struct Lap {
    pub edge: Edge,
    pub count: u64,
    pub cycles: u64,
}

/// Where one wave is.
pub(crate) struct Position<'a> {
    wave: &'a Wave,
    engine: u32,
    /// The value of `Flow::firsts` at its begin.
    base: u64,
    node: u32,
    first: u64,
    control: Control,
}

impl Flow {
    /// Makes `node` stand for `pc`. Node 0 is [`Pc::NULL`].
    pub fn define(&mut self, node: u32, pc: Pc) {
        self.nodes.resize(self.nodes.len().max(node as usize + 1), Node::default());
        if self.nodes[node as usize].pc != pc {
            self.nodes[node as usize] = Node { pc, predecessor: NOWHERE, ..Node::default() };
        }
    }

    pub fn begin<'a>(&self, wave: &'a Wave, engine: u32) -> Position<'a> {
        Position { wave, engine, base: self.firsts, node: 0, first: 0, control: Control::Direct }
    }

    /// The wave attempts `node` at `attempt`; its previous instruction ended at `free`.
    ///
    /// Returns its previous attempt of `node`.
    #[inline(always)]
    pub fn step(
        &mut self,
        at: &mut Position<'_>,
        node: u32,
        control: Control,
        free: u64,
        attempt: u64,
    ) -> Option<u64> {
        if at.control != Control::Direct {
            (at.node, at.first) = self.call_or_return(at.node, at.control, node, free);
        }
        if self.nodes[node as usize].predecessor != at.node {
            self.connect(at.node, node);
        }
        let visited = &mut self.nodes[node as usize];
        let previous = std::mem::replace(&mut visited.attempt, attempt);
        let again = visited.first > at.base;
        if !again {
            self.firsts += 1;
            visited.first = self.firsts;
            visited.waves += 1;
        }
        let first = visited.first;
        if first <= at.first {
            self.lap(at.wave, at.engine, (at.node, node), previous..attempt);
        }
        (at.node, at.first, at.control) = (node, first, control);
        again.then_some(previous)
    }

    #[cold]
    fn connect(&mut self, from: u32, to: u32) {
        self.edges.extend(self.latest_edge(&self.nodes[to as usize]));
        self.nodes[to as usize].predecessor = from;
    }

    fn latest_edge(&self, node: &Node) -> Option<Edge> {
        let from = self.nodes.get(node.predecessor as usize).filter(|_| node.waves > 0)?;
        Some((from.pc, node.pc))
    }

    /// Every edge, some of them twice.
    pub(super) fn edges(&self) -> impl Iterator<Item = Edge> {
        let latest = self.nodes.iter().filter_map(|node| self.latest_edge(node));
        latest.chain(self.edges.iter().copied())
    }

    /// The node that counts as the one before `to`, and its `first`.
    #[cold]
    fn call_or_return(&mut self, from: u32, control: Control, to: u32, now: u64) -> (u32, u64) {
        let (source, target) = (self.nodes[from as usize].pc, self.nodes[to as usize].pc);
        let from = if let Control::Call(size) = control {
            let returns_to = Pc { address: source.address.wrapping_add(size.into()), ..source };
            self.stack.push(Frame { caller: from, returns_to, since: now });
            self.calls.insert((source, target));
            0
        } else if let Some(frame) = self.stack.pop_if(|frame| frame.returns_to == target) {
            self.leave(&frame, now);
            frame.caller
        } else {
            from
        };
        (from, self.nodes[from as usize].first)
    }

    fn leave(&mut self, frame: &Frame, now: u64) {
        let cycles = self.called_cycles.entry(self.nodes[frame.caller as usize].pc).or_default();
        *cycles = cycles.saturating_add(now - frame.since);
    }

    #[inline(never)]
    fn lap(
        &mut self,
        wave: &Wave,
        engine: u32,
        (from, to): (u32, u32),
        span: std::ops::Range<u64>,
    ) {
        let edge = (self.nodes[from as usize].pc, self.nodes[to as usize].pc);
        let iteration = Iteration {
            engine,
            begin_cycle: wave.begin.saturating_add_unsigned(span.start),
            end_cycle: wave.begin.saturating_add_unsigned(span.end),
            cu: wave.place.cu,
            simd: wave.place.simd,
            slot: wave.place.slot,
        };
        self.periods.entry(edge).or_default().add(span.end - span.start, iteration);
        let (count, cycles) = self.laps.entry(edge).or_default();
        (*count, *cycles) = (*count + 1, *cycles + span.end - span.start);
    }

    /// Ends the wave, which lived for `life` cycles, and gives its laps.
    pub fn end(&mut self, life: u64) -> Box<[Lap]> {
        while let Some(frame) = self.stack.pop() {
            self.leave(&frame, life);
        }
        self.laps.drain().map(|(edge, (count, cycles))| Lap { edge, count, cycles }).collect()
    }

    /// How many waves executed each instruction.
    pub(super) fn waves(&self) -> impl Iterator<Item = (Pc, u64)> {
        let own = self.nodes.iter().filter(|node| node.waves > 0).map(|node| (node.pc, node.waves));
        own.chain(self.waves.iter().map(|(&pc, &waves)| (pc, waves)))
    }

    pub fn merge(&mut self, other: Self) {
        other.waves().for_each(|(pc, waves)| *self.waves.entry(pc).or_default() += waves);
        self.edges.extend(other.edges());
        self.calls.extend(other.calls);
        for (call, cycles) in other.called_cycles {
            let ours = self.called_cycles.entry(call).or_default();
            *ours = ours.saturating_add(cycles);
        }
        for (edge, periods) in other.periods {
            self.periods.entry(edge).or_default().merge(&periods);
        }
    }
}
