//! Follows a wave through the iterations of its loops.

use std::ops::RangeInclusive;

use wavesight_isa::Control;
use wavesight_sqtt::{Cycle, Pc};

use crate::{Behaviour, Execution, LoopId, Program};

/// An iteration begins or ends. Times never go back, and what begins later ends earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoopEvent {
    /// The index in [`Chunk::all`](crate::Chunk::all) of the execution that it precedes.
    pub position: usize,
    /// When it happens.
    pub time: Cycle,
    /// What happens.
    pub step: LoopStep,
}

/// What happens in a [`LoopEvent`]. Iterations that are still open end with their wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopStep {
    /// The wave attempts the header of this loop for this time, counted from 1.
    Begin(LoopId, u64),
    /// The innermost iteration ends.
    End,
}

/// The iterations that one wave is in.
#[derive(Default)]
pub(crate) struct Iterations {
    /// How often it has executed the header of each loop.
    counts: Vec<u64>,
    /// The open iterations with their numbers, outermost first.
    open: Vec<(LoopId, u64)>,
    /// Where each open call returns to, and how many iterations were open at the call. A callee has
    /// loops of its own within those.
    calls: Vec<(Pc, usize)>,
}

impl Iterations {
    pub fn reset(&mut self, program: &Program) {
        self.counts.clear();
        self.counts.resize(program.loops().len(), 0);
        self.open.clear();
        self.calls.clear();
    }

    /// Whether it is in one of the `numbers` iterations of the loop `id`.
    #[inline]
    pub fn is_in(&self, id: LoopId, numbers: &RangeInclusive<u64>) -> bool {
        self.open.iter().any(|(open, number)| *open == id && numbers.contains(number))
    }

    /// Moves on to `execution`, whose instruction does what `row` says.
    #[inline]
    pub fn step(
        &mut self,
        execution: &Execution,
        row: &Behaviour,
        program: &Program,
        mut emit: impl FnMut(Cycle, LoopStep),
    ) {
        let Some((innermost, is_header)) = program.place_of(execution.row) else { return };
        let stays = innermost == self.open.last().map(|open| open.0);
        if stays && !is_header && self.calls.is_empty() && row.control != Control::Call {
            return;
        }
        if let Some((_, depth)) = self.calls.pop_if(|(returns_to, _)| *returns_to == row.pc) {
            self.open.drain(depth..).for_each(|_| emit(execution.free, LoopStep::End));
        }
        let loops = innermost.map_or(&[][..], |id| &program.loops()[id].nest);
        let base = self.calls.last().map_or(0, |&(_, depth)| depth);
        let mut kept =
            self.open[base..].iter().zip(loops).take_while(|(open, id)| open.0 == **id).count();
        self.open.drain(base + kept..).for_each(|_| emit(execution.free, LoopStep::End));
        if is_header && kept == loops.len() {
            self.open.pop();
            kept -= 1;
            emit(execution.attempt, LoopStep::End);
        }
        for &id in &loops[kept..] {
            self.counts[id] += 1;
            self.open.push((id, self.counts[id]));
            emit(execution.attempt, LoopStep::Begin(id, self.counts[id]));
        }
        if row.control == Control::Call {
            self.calls.push((row.following_pc(), self.open.len()));
        }
    }
}
