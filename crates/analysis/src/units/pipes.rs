//! When the four pipes of a SIMD are busy, and what that hides.

use wavesight_sqtt::{Category, Cycle};

use super::Stretches;

/// What an interval of time is counted as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lane {
    Matrix,
    Valu,
    Vmem,
    Lds,
    Bvh,
    Scalar,
    Branch,
    Other,
    /// A memory instruction of the SIMD that shares this one's memory pipe.
    Neighbour,
    /// A wave's life.
    Resident,
}

pub(super) const LANES: usize = Lane::Resident as usize + 1;

impl Lane {
    pub fn of(category: Category, is_matrix: bool) -> Self {
        match category {
            Category::Valu if is_matrix => Self::Matrix,
            Category::Valu => Self::Valu,
            Category::Vmem | Category::Flat => Self::Vmem,
            Category::Lds => Self::Lds,
            Category::Bvh => Self::Bvh,
            Category::Salu | Category::Smem => Self::Scalar,
            Category::Jump | Category::Next => Self::Branch,
            _ => Self::Other,
        }
    }
}

/// The pipes, and after them the unions of the first two, three and four.
const MATRIX: usize = 0;
const VECTOR: usize = 1;
const MEMORY: usize = 2;
const SCALAR: usize = 3;
const ARITHMETIC: usize = 4;
const NOT_SCALAR: usize = 5;
const ANY: usize = 6;
const SETS: usize = 7;

/// A stretch of time in which no pipe changes.
#[derive(Clone, Copy, Default)]
struct Segment {
    start: Cycle,
    /// A bit for each set that is busy.
    busy: u8,
    /// Each set's busy cycles before `start`. Only differences are used, so they may wrap.
    before: [u32; SETS],
}

impl Segment {
    #[inline]
    fn busy_until(&self, time: Cycle, set: usize) -> u32 {
        let passed = time.wrapping_sub(self.start) as u32;
        self.before[set].wrapping_add(passed * u32::from(self.busy >> set & 1))
    }
}

/// The history of a SIMD's pipes. Work that finds its pipe busy queues behind what is there.
pub(super) struct Pipes {
    busy_until: [Cycle; 4],
    now: Cycle,
    /// Never empty.
    segments: Vec<Segment>,
}

impl Default for Pipes {
    fn default() -> Self {
        let first = Segment { start: Cycle::MIN, ..Segment::default() };
        Self { busy_until: [Cycle::MIN; 4], now: Cycle::MIN, segments: vec![first] }
    }
}

impl Pipes {
    /// Adds work. Calls come in the order of `start`.
    #[inline]
    pub fn issue(&mut self, lane: Lane, start: Cycle, cycles: Cycle) {
        let pipe = match lane {
            Lane::Matrix => MATRIX,
            Lane::Valu => VECTOR,
            Lane::Vmem | Lane::Lds | Lane::Neighbour => MEMORY,
            Lane::Scalar => SCALAR,
            _ => return,
        };
        self.advance(start);
        let mut queue = |pipe: usize, cycles| {
            self.busy_until[pipe] = self.busy_until[pipe].max(self.now).saturating_add(cycles);
        };
        queue(pipe, cycles);
        if pipe == MATRIX {
            queue(VECTOR, cycles * 3 / 4);
        }
    }

    /// Writes the history up to `time`, before which no more work will start.
    #[inline]
    pub fn advance(&mut self, time: Cycle) {
        while self.now < time {
            let (mut pipes, mut next) = (0, time);
            for (pipe, &until) in self.busy_until.iter().enumerate() {
                pipes |= u8::from(until > self.now) << pipe;
                next = if until > self.now { next.min(until) } else { next };
            }
            let any = |of: u8, set: usize| u8::from(pipes & of != 0) << set;
            let busy = pipes | any(0b11, ARITHMETIC) | any(0b111, NOT_SCALAR) | any(0b1111, ANY);
            let last = &self.segments[self.segments.len() - 1];
            if busy != last.busy {
                let before = std::array::from_fn(|set| last.busy_until(self.now, set));
                self.segments.push(Segment { start: self.now, busy, before });
            }
            self.now = next;
        }
    }

    /// Lets go of the history before `time`.
    pub fn forget_before(&mut self, time: Cycle) {
        let stale = self.find(0, time);
        if stale > self.segments.len() / 2 {
            self.segments.drain(..stale);
        }
    }

    /// The segment that holds `time`. It is usually at `hint` or shortly after.
    #[inline]
    fn find(&self, hint: usize, time: Cycle) -> usize {
        let mut low = if self.segments[hint].start <= time { hint } else { 0 };
        let mut stride = 1;
        while self.segments.get(low + stride).is_some_and(|segment| segment.start <= time) {
            low += stride;
            stride *= 2;
        }
        let rest = &self.segments[low + 1..self.segments.len().min(low + stride)];
        low + rest.partition_point(|segment| segment.start <= time)
    }

    /// How much other work hides of the stretches between the ascending `times`.
    #[inline]
    pub fn hidden(&self, lane: Lane, times: [Cycle; 4], hint: &mut usize) -> Stretches {
        let segments = times.map(|time| {
            *hint = self.find(*hint, time);
            &self.segments[*hint]
        });
        let full = |set: usize| {
            let busy = |point: usize| segments[point].busy_until(times[point], set);
            let overlap = |phase: usize| {
                let length = times[phase + 1].abs_diff(times[phase]);
                u64::from(busy(phase + 1).wrapping_sub(busy(phase))).min(length)
            };
            Stretches { idle: overlap(0), stall: overlap(1), issue: overlap(2) }
        };
        // An instruction's own pipe cannot hide its issue.
        let waiting = |set| Stretches { issue: 0, ..full(set) };
        let (first, second) = match lane {
            Lane::Matrix => (waiting(VECTOR), waiting(MATRIX)),
            Lane::Valu => (waiting(VECTOR), full(MATRIX)),
            Lane::Vmem | Lane::Lds => (full(ARITHMETIC), waiting(MEMORY)),
            Lane::Scalar => (full(NOT_SCALAR), waiting(SCALAR)),
            _ => return full(ANY),
        };
        if first.total() > second.total() { first } else { second }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(work: &[(Lane, Cycle, Cycle)], lane: Lane, times: [Cycle; 4]) -> [u64; 3] {
        let mut pipes = Pipes::default();
        work.iter().for_each(|&(lane, start, cycles)| pipes.issue(lane, start, cycles));
        pipes.advance(Cycle::MAX);
        let Stretches { idle, stall, issue } = pipes.hidden(lane, times, &mut 0);
        [idle, stall, issue]
    }

    #[test]
    fn overlapping_work_queues() {
        let work = [(Lane::Valu, 10, 8), (Lane::Valu, 12, 8), (Lane::Valu, 40, 4)];
        assert_eq!(hidden(&work, Lane::Other, [0, 12, 42, 50]), [2, 16, 2]);
    }

    #[test]
    fn a_matrix_instruction_takes_three_quarters_of_the_vector_pipe() {
        let work = [(Lane::Matrix, 0, 16), (Lane::Valu, 4, 8)];
        assert_eq!(hidden(&work, Lane::Matrix, [0, 0, 30, 46]), [0, 20, 0]);
    }

    #[test]
    fn an_instruction_does_not_hide_itself() {
        assert_eq!(hidden(&[(Lane::Lds, 10, 4)], Lane::Lds, [0, 8, 10, 14]), [0, 0, 0]);
        let beside = [(Lane::Valu, 9, 3), (Lane::Lds, 10, 4)];
        assert_eq!(hidden(&beside, Lane::Lds, [0, 8, 10, 14]), [0, 1, 2]);
    }
}
