//! Corrects the times that a trace cannot give right without knowing the instruction.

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

/// Makes up an entry and a waiting span for each `s_barrier_wait` that left none.
pub(super) fn insert_mute_waits(wave: &mut Wave, waits: &[(usize, Pc)]) {
    let mut entries = Vec::with_capacity(wave.instructions.len() + waits.len());
    let mut timeline = Splitter::new(wave.begin, &wave.timeline);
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
        timeline.wait(start, end);
        if let Some(misfit) = &mut wave.misfit {
            misfit.index += usize::from(index <= misfit_index);
        }
    }
    entries.extend_from_slice(&wave.instructions[copied..]);
    (wave.instructions, wave.timeline) = (entries, timeline.finish());
}

/// Copies a timeline, cutting waits out of its spans.
struct Splitter<'a> {
    done: Vec<Span>,
    /// When the last span of `done` ends.
    end: Cycle,
    rest: std::slice::Iter<'a, Span>,
}

impl<'a> Splitter<'a> {
    fn new(begin: Cycle, timeline: &'a [Span]) -> Self {
        Self { done: Vec::with_capacity(timeline.len()), end: begin, rest: timeline.iter() }
    }

    fn wait(&mut self, start: Cycle, end: Cycle) {
        while self.end <= start
            && let Some(&span) = self.rest.next()
        {
            self.done.push(span);
            self.end += Cycle::from(span.duration);
        }
        let Some(span) = self.done.last_mut() else { return };
        let (state, span_start) = (span.state, self.end - Cycle::from(span.duration));
        if span_start <= start && end <= self.end {
            span.duration = (start - span_start) as i32;
            self.done.push(Span { state: State::Wait, duration: (end - start) as i32 });
            self.done.push(Span { state, duration: (self.end - end) as i32 });
        }
    }

    fn finish(mut self) -> Vec<Span> {
        self.done.extend(self.rest);
        self.done
    }
}
