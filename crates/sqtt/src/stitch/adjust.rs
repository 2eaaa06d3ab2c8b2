//! Corrects the times that a trace cannot give right without knowing the instruction.

use std::collections::VecDeque;

use crate::timeline::narrow;
use crate::{Category, Cycle, Instruction, Pc, Span, State, Wave};

/// A gfx9 scaled matrix instruction loads its scales in the issue slot before, and holds the one
/// after, unless a neighbour is there.
#[inline(never)]
pub(super) fn widen_scaled_matrices(wave: &mut Wave, indices: &[usize]) {
    const SLOT: Cycle = 4;
    let entries = &mut wave.instructions[..];
    for &index in indices {
        let free_from = entries.get(index.wrapping_sub(1)).map_or(wave.begin, Instruction::end);
        let free_until = entries.get(index + 1).map_or(wave.end, |next| next.time);
        let entry = &mut entries[index];
        if !entry.pc.is_null() {
            let earlier = if entry.time > free_from { SLOT } else { 0 };
            let ends_later = entry.end() + if earlier > 0 { 1 } else { SLOT } <= free_until;
            entry.time -= earlier;
            entry.duration =
                entry.duration.wrapping_add((earlier + SLOT * Cycle::from(ends_later)) as i32);
        }
    }
}

/// `v_mov_b64` takes two cycles but is reported with one.
pub(super) fn widen_moves(wave: &mut Wave, indices: &[usize]) {
    for &index in indices {
        let entry = &mut wave.instructions[index];
        if entry.category == Category::Valu && !entry.pc.is_null() {
            entry.duration = entry.duration.max(entry.stall() as i32 + 2);
        }
    }
}

/// Makes up an entry for each `s_barrier_wait` that left none, and returns their starts and ends.
pub(super) fn insert_mute_waits(wave: &mut Wave, waits: &[(usize, Pc)]) -> Vec<(Cycle, Cycle)> {
    let mut times = Vec::with_capacity(waits.len());
    if waits.is_empty() {
        return times;
    }
    let mut entries = Vec::with_capacity(wave.instructions.len() + waits.len());

    let mut copied = 0;
    let misfit_index = wave.misfit.map_or(0, |misfit| misfit.index);
    for &(index, pc) in waits {
        if index <= copied {
            continue;
        }
        entries.extend_from_slice(&wave.instructions[copied..index]);
        copied = index;
        let start = wave.instructions[index - 1].end();
        let next = &mut wave.instructions[index];
        if next.time == start && next.duration > 1 {
            next.time += 1;
            next.duration -= 1;
            next.set_stall(next.stall().min(next.duration as u32));
        }
        let end = next.time.max(start);
        entries.push(Instruction::new(
            start,
            Category::Immediate,
            0,
            narrow::<true>(end - start),
            pc,
        ));
        times.push((start, end));
        if let Some(misfit) = &mut wave.misfit {
            misfit.index += usize::from(index <= misfit_index);
        }
    }
    entries.extend_from_slice(&wave.instructions[copied..]);
    wave.instructions = entries;
    times
}

/// Cuts waits out of the spans of a timeline. Spans and waits may come a few at a time.
#[derive(Debug)]
pub(super) struct Splitter {
    /// The latest span that has been passed. The next wait may lie in it too.
    last: Option<Span>,
    /// When that span ends.
    end: Cycle,
    spans: VecDeque<Span>,
    waits: VecDeque<(Cycle, Cycle)>,
}

impl Splitter {
    pub fn new(begin: Cycle) -> Self {
        Self { last: None, end: begin, spans: VecDeque::new(), waits: VecDeque::new() }
    }

    /// Takes the next spans of `timeline` and the next `waits`, and leaves in `timeline` what is
    /// final. If more are to come, every wait that starts before `known_until` has been given.
    pub fn split(
        &mut self,
        timeline: &mut Vec<Span>,
        waits: Vec<(Cycle, Cycle)>,
        known_until: Option<Cycle>,
    ) {
        self.spans.extend(timeline.drain(..));
        self.waits.extend(waits);
        while let Some(&(start, end)) = self.waits.front() {
            if !self.pass(start, timeline) && known_until.is_some() {
                return;
            }
            self.waits.pop_front();
            let Some(span) = &mut self.last else { continue };
            let span_start = self.end - Cycle::from(span.duration);
            if span_start <= start && end <= self.end {
                timeline.push(Span { duration: (start - span_start) as i32, ..*span });
                timeline.push(Span { state: State::Wait, duration: (end - start) as i32 });
                span.duration = (self.end - end) as i32;
            }
        }
        match known_until {
            Some(time) => _ = self.pass(time, timeline),
            None => timeline.extend(self.last.take().into_iter().chain(self.spans.drain(..))),
        }
    }

    /// Goes on to the span that holds `time`, and returns whether there is one.
    fn pass(&mut self, time: Cycle, done: &mut Vec<Span>) -> bool {
        while self.end <= time
            && let Some(span) = self.spans.pop_front()
        {
            done.extend(self.last.replace(span));
            self.end += Cycle::from(span.duration);
        }
        self.end > time
    }
}
