//! Draws a wave: its iterations, its instructions, and the flows from loads to waits.

use std::collections::HashMap;
use std::ops::Range;

use wavesight_analysis::replay::{Event, Outline, Player};
use wavesight_analysis::{Dependencies, Status};
use wavesight_capture::Context;
use wavesight_sqtt::{Cycle, Place, Wave};

use super::canvas::{Canvas, Label, Step, Track};
use super::lane::{Lane, is_seen};

/// How many of a slot's lanes are tried for a wave, which keeps a damaged trace quick.
const LANES_TRIED: usize = 16;

/// The waves of one shader engine.
#[derive(Default)]
pub(super) struct Painter {
    /// When the latest wave in each lane of each slot ended.
    lanes: HashMap<Place, Vec<Cycle>>,
    flows: Flows,
}

impl Painter {
    pub fn draw<'a, C: Canvas<'a>>(
        &mut self,
        canvas: &mut C,
        player: &mut Player<'a>,
        (wave, dispatch): (&Wave, &'a Outline),
        context: &Context<'_>,
        window: &Range<Cycle>,
    ) {
        let life = wave.begin..wave.end.max(wave.begin);
        if !is_seen(&life, window) {
            return;
        }
        if C::FLOWS {
            // The instructions that are seen follow one another.
            let mut seen = None::<Range<usize>>;
            player.wave(wave, dispatch, |event| {
                if let Event::Instruction { index, attempt, end, .. } = event
                    && is_seen(&(attempt..end), window)
                {
                    seen.get_or_insert(index..index).end = index + 1;
                }
            });
            self.flows.find(wave, context, seen.unwrap_or_default());
        }
        let mut lane = Lane::new(self.track(wave.place, &life), window.clone());
        let number = dispatch.number_of(wave, context);
        canvas.set_wave(number);
        lane.enter(canvas, life.start, Label::Wave { dispatch, number, status: Status::of(wave) });
        player.wave(wave, dispatch, |event| match event {
            Event::Iteration { begin, of, number, .. } => {
                lane.enter(canvas, begin, Label::Iteration { of, number });
            }
            Event::IterationEnd(time) => lane.leave(canvas, time),
            Event::Instruction { index, attempt, issue, end, .. } => {
                let Some(cycles) = lane.leaf(canvas, attempt..end) else { return };
                let step = Step {
                    instruction: &wave.instructions[index],
                    cycles,
                    stall_cycles: issue.abs_diff(attempt),
                    flows_out: self.flows.from_accesses.of(index),
                    flows_in: self.flows.to_waits.of(index),
                };
                canvas.step(lane.track, &step);
            }
            _ => {}
        });
        lane.leave(canvas, life.end);
        canvas.set_wave(None);
    }

    fn track(&mut self, place: Place, life: &Range<Cycle>) -> Track {
        let ends = self.lanes.entry(place).or_default();
        let mut tried = ends.len().saturating_sub(LANES_TRIED)..ends.len();
        let lane = tried.find(|&lane| ends[lane] <= life.start).unwrap_or(ends.len());
        ends.resize(ends.len().max(lane + 1), 0);
        ends[lane] = life.end;
        Track::Slot(place, lane)
    }
}

#[derive(Default)]
struct Flows {
    dependencies: Dependencies,
    count: u64,
    /// The access, the wait and the flow's id.
    links: Vec<(usize, usize, u64)>,
    from_accesses: Ends,
    to_waits: Ends,
}

impl Flows {
    /// Finds the flows that have both ends among the instructions `seen`.
    fn find(&mut self, wave: &Wave, context: &Context<'_>, seen: Range<usize>) {
        self.links.clear();
        self.dependencies.of(wave, context, |wait, released| {
            let accesses = released.iter().filter(|&at| seen.contains(at) && seen.contains(&wait));
            self.links.extend(accesses.map(|&access| (access, wait, 0)));
        });
        // A flat instruction is released from two counters.
        self.links.sort_unstable();
        self.links.dedup();
        for (_, _, id) in &mut self.links {
            self.count += 1;
            *id = (context.trace as u64) << 40 | self.count;
        }
        self.from_accesses.fill(self.links.iter().map(|&(access, _, id)| (access, id)));
        self.links.sort_unstable_by_key(|&(access, wait, _)| (wait, access));
        self.to_waits.fill(self.links.iter().map(|&(_, wait, id)| (wait, id)));
    }
}

/// Flow ids by the index of their instruction, to be asked for in rising order.
#[derive(Default)]
struct Ends {
    indexes: Vec<usize>,
    ids: Vec<u64>,
    next: usize,
}

impl Ends {
    fn fill(&mut self, ends: impl Iterator<Item = (usize, u64)>) {
        (self.indexes, self.ids) = ends.unzip();
        self.next = 0;
    }

    #[inline]
    fn of(&mut self, index: usize) -> &[u64] {
        let first = self.next;
        self.next += self.indexes[first..].iter().take_while(|&&at| at <= index).count();
        &self.ids[first..self.next]
    }
}
