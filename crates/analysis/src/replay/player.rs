//! Turns a wave into its iterations and instructions, and shader data into markers.

use rustc_hash::FxHashMap;
use wavesight_capture::{Code, Context, Fold};
use wavesight_sqtt::{Cycle, Instruction, Pc, Record, Wave};

use super::{Mark, Outline};
use crate::loops::Control;
use crate::series::{Delays, Walker};
use crate::waits::{Effect, Outstanding};
use crate::walk::{Entry, join_barriers, walk};
use crate::{Costs, Loop, PcTable};

/// Something in the life of a wave. Times never go back, and what begins later ends earlier.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The wave attempts the header of a loop.
    #[non_exhaustive]
    Iteration {
        /// When.
        begin: Cycle,
        /// The loop.
        of: &'a Loop,
        /// Each wave counts the executions of a header from 1.
        number: u64,
    },
    /// The innermost iteration ends at this time.
    IterationEnd(Cycle),
    /// The cycles that an instruction owns. A gfx9 barrier is one, from arrival to release.
    #[non_exhaustive]
    Instruction {
        /// Its index in [`Wave::instructions`].
        index: usize,
        /// Its first attempt to issue.
        attempt: Cycle,
        /// Its issue.
        issue: Cycle,
        /// Its end, or the next one's attempt if that is earlier.
        end: Cycle,
    },
}

/// An instruction's place in the loops of one dispatch.
pub(super) struct Site {
    /// Outermost first, as indexes into [`Outline::loops`].
    loops: Vec<usize>,
    is_header: bool,
    control: Control,
    effect: Effect,
}

impl Site {
    pub fn table(costs: &Costs, code: &Code) -> FxHashMap<Pc, Self> {
        let indexes = FxHashMap::from_iter(costs.loops.iter().map(|one| one.pc).zip(0..));
        let rows = costs.hotspots.iter().filter(|row| !row.spot.pc.is_null()).map(|row| {
            let pc = row.spot.pc;
            let loops = row.loops.iter().filter_map(|header| indexes.get(header)).copied();
            let control = Control::of(&row.semantics, pc, code);
            let (is_header, effect) = (indexes.contains_key(&pc), Effect::of(&row.semantics));
            (pc, Self { loops: loops.collect(), is_header, control, effect })
        });
        rows.collect()
    }
}

/// Plays the waves and markers of one trace.
pub struct Player<'a> {
    /// What the latest dispatch to execute each instruction knows of it.
    sites: PcTable<Option<(&'a Outline, Option<&'a Site>)>>,
    markers: Walker,
    /// Only here to be reused.
    outstanding: Outstanding,
}

impl<'a> Player<'a> {
    pub(super) fn new(delays: Delays) -> Self {
        let (sites, outstanding) = Default::default();
        Self { sites, markers: Walker::logging(delays), outstanding }
    }

    /// Gives `visit` the events of `wave`, which belongs to `dispatch`.
    pub fn wave(&mut self, wave: &Wave, dispatch: &'a Outline, mut visit: impl FnMut(Event<'a>)) {
        let mut counts = vec![0; dispatch.loops.len()];
        // A callee has loops of its own, within the iterations that were open at the call.
        let (mut open, mut calls) = (Vec::new(), Vec::<(Pc, usize)>::new());
        let mut free = wave.begin;
        let look_up = |&Instruction { pc, .. }: &Instruction| {
            let site = match self.sites.at(pc) {
                Some((known_to, site)) if std::ptr::eq(*known_to, dispatch) => *site,
                entry => entry.insert((dispatch, dispatch.sites.get(&pc))).1,
            };
            (site.map_or(Effect::None, |site| site.effect), site)
        };
        for (entry, site) in join_barriers(walk(wave, &mut self.outstanding, look_up)) {
            let Entry { index, times: step, .. } = entry;
            let pc = wave.instructions[index].pc;
            if let Some(site) = site {
                if let Some((_, depth)) = calls.pop_if(|(returns_to, _)| *returns_to == pc) {
                    open.drain(depth..).for_each(|_| visit(Event::IterationEnd(free)));
                }
                let base = calls.last().map_or(0, |&(_, depth)| depth);
                let same = open[base..].iter().zip(&site.loops).take_while(|(a, b)| a == b);
                let mut kept = same.count();
                open.drain(base + kept..).for_each(|_| visit(Event::IterationEnd(free)));
                if site.is_header && kept == site.loops.len() && kept > 0 {
                    open.pop();
                    kept -= 1;
                    visit(Event::IterationEnd(step.attempt));
                }
                for &entered in &site.loops[kept..] {
                    open.push(entered);
                    counts[entered] += 1;
                    let (of, number) = (&dispatch.loops[entered], counts[entered]);
                    visit(Event::Iteration { begin: step.attempt, of, number });
                }
                if let Control::Call(size) = site.control {
                    let returns_to = Pc { address: pc.address.wrapping_add(size.into()), ..pc };
                    calls.push((returns_to, open.len()));
                }
            }
            free = step.end;
            let (attempt, issue) = (step.attempt, step.issue);
            visit(Event::Instruction { index, attempt, issue, end: free });
        }
        open.iter().for_each(|_| visit(Event::IterationEnd(free)));
    }

    /// Takes a record that is not a wave, and gives `visit` the markers that it completes.
    pub fn record(
        &mut self,
        record: Record<'_>,
        context: &Context<'_>,
        visit: impl FnMut(Mark<'_>),
    ) {
        self.markers.record(record, context);
        self.markers.drain_log(visit);
    }

    /// Ends the trace, and with it the regions that are still open.
    pub fn finish(&mut self, visit: impl FnMut(Mark<'_>)) {
        self.markers.retire_all();
        self.markers.drain_log(visit);
    }
}
