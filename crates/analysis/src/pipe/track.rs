//! What is kept of a wave until the waves beside it are known: eight bytes for each change of state.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavesight_model::WaveStart;
use wavesight_sqtt::{Cycle, Place};

use super::{Entry, Unit};

/// How long after its wave's end an instruction can still hold a pipe.
pub(super) const OVERHANG: u64 = 1024;
const LEAST_CONDENSED_STEPS: usize = 1 << 15;

/// A change of state: 40 bits of time since the wave's begin, 4 of state and 20 of account.
///
/// The state is an [`Entry`], a [`Unit`] that is busy, or [`ABSENT`](Self::ABSENT).
#[derive(Clone, Copy)]
pub(crate) struct StateChange(u64);

impl StateChange {
    /// How many accounts steps can tell apart.
    pub const ACCOUNTS: u32 = 1 << 20;
    pub(super) const LABEL_BITS: u32 = 24;
    pub(super) const ABSENT: u8 = 15;
    /// The state of every lane before its first step.
    pub(super) const BEFORE: Self = Self::of(0, Self::ABSENT, 0);

    #[inline(always)]
    pub fn new(time: u64, entry: Entry, account: u32) -> Self {
        Self::of(time, entry as u8, account)
    }

    /// The last step of a lane.
    pub fn end(time: u64) -> Self {
        Self::of(time, Self::ABSENT, 0)
    }

    #[inline(always)]
    const fn of(time: u64, state: u8, account: u32) -> Self {
        Self(time << Self::LABEL_BITS | (state as u64) << 20 | account as u64)
    }

    #[inline(always)]
    pub(super) fn from_label(bits: u64) -> Self {
        Self(bits)
    }

    #[inline(always)]
    pub fn time(self) -> u64 {
        self.0 >> Self::LABEL_BITS
    }

    /// The state and the account.
    #[inline(always)]
    pub(super) fn label(self) -> u64 {
        self.0 & ((1 << Self::LABEL_BITS) - 1)
    }

    #[inline(always)]
    pub(super) fn state(self) -> usize {
        (self.0 >> 20) as usize & 15
    }

    pub fn entry(self) -> Option<Entry> {
        Entry::ALL.get(self.state()).copied()
    }

    #[inline(always)]
    pub fn account(self) -> u32 {
        self.0 as u32 % Self::ACCOUNTS
    }
}

/// One passage of a wave through a barrier, in cycles since its begin.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub time: u64,
    pub release: u64,
    /// The account of the instruction in which the wave waited.
    pub account: u32,
}

/// One of the traced waves of a workgroup.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    /// When and where the first of them began.
    pub workgroup: (Cycle, Place),
    pub waves: usize,
    /// Its order of launch among them.
    pub rank: usize,
}

/// The states of one wave over time.
pub(crate) struct Track {
    pub place: Place,
    pub workgroup: u8,
    pub begin: Cycle,
    /// The cycles from its begin to its end or, while it runs, to the end of its latest execution.
    pub life: u64,
    pub is_running: bool,
    /// Its entries. The last step is always an [end](StateChange::end), and a long wave's earliest are
    /// forgotten.
    pub steps: Vec<StateChange>,
    /// When it keeps each unit busy.
    pub busy: [Vec<StateChange>; 2],
    /// Its barriers, until they have been compared with those of the rest of its workgroup.
    pub arrivals: Vec<Arrival>,
    /// When it arrived at the barrier before those.
    pub previous_arrival: u64,
    /// When it attempted an `s_barrier_signal` whose barrier it has yet to wait for.
    pub signal: Option<u64>,
    /// Its place in its workgroup, once that is known.
    pub member: Option<Member>,
    /// The cycles since its begin that the ledger has accounted for.
    pub swept: Range<u64>,
    /// With more steps than this, it condenses them.
    condense_at: usize,
}

impl Track {
    pub fn new(wave: &WaveStart) -> Self {
        Self {
            place: wave.place,
            workgroup: wave.workgroup,
            begin: wave.begin,
            life: 0,
            is_running: true,
            steps: Vec::with_capacity(if wave.in_scope {
                wave.expected_entries * 5 / 4 + 2
            } else {
                1
            }),
            busy: Default::default(),
            arrivals: Vec::new(),
            previous_arrival: 0,
            signal: None,
            member: None,
            swept: 0..0,
            condense_at: LEAST_CONDENSED_STEPS,
        }
    }

    /// Marks `unit` as busy for `cycles` from `issue`. A wave issues in order.
    #[inline(always)]
    pub fn occupy(&mut self, unit: Unit, issue: u64, cycles: u64) {
        let end = StateChange::end(issue + cycles);
        let lane = &mut self.busy[unit as usize];
        match lane.last_mut() {
            Some(last) if issue <= last.time() => last.0 = last.0.max(end.0),
            _ => lane.extend_from_slice(&[StateChange::of(issue, unit.state(), 0), end]),
        }
    }

    /// Ends it after `life` cycles.
    pub fn end(&mut self, life: u64) {
        (self.life, self.is_running, self.signal) = (life, false, None);
        for last in self.busy.iter_mut().filter_map(|lane| lane.last_mut()) {
            *last = StateChange::end(last.time().min(life + OVERHANG));
        }
    }

    /// The cycles from its begin until it affects no pipe any more.
    pub fn extent(&self) -> u64 {
        self.busy.iter().filter_map(|lane| lane.last()).fold(self.life, |a, b| a.max(b.time()))
    }

    /// The time on the engine's clock that is `cycles` after its begin.
    pub fn at(&self, cycles: u64) -> Cycle {
        self.begin.saturating_add_unsigned(cycles)
    }

    /// The cycles from its begin to `time`, within its extent.
    pub fn since_begin(&self, time: Cycle) -> u64 {
        (time.saturating_sub(self.begin).max(0) as u64).min(self.extent())
    }

    /// Whether nothing more can be learnt from it.
    pub fn is_done(&self) -> bool {
        let is_swept = self.swept.start == 0 && self.swept.end >= self.extent();
        is_swept && !self.is_running && self.arrivals.is_empty()
    }

    /// Lets go of the changes that the ledger has accounted for, but keeps the cycles of each account
    /// between any two of the sorted `times` and its previous arrival.
    pub fn forget(&mut self, times: &[Cycle]) {
        if self.swept.start != 0 {
            return;
        }
        let mut cuts =
            Vec::from_iter(times.iter().map(|&time| self.since_begin(time).min(self.swept.end)));
        let first = cuts.first().copied().unwrap_or(0);
        let busy = self.busy.iter_mut().map(|lane| (lane, self.swept.end));
        for (lane, until) in busy.chain([(&mut self.steps, first)]) {
            let stale = lane.partition_point(|step| step.time() < until).saturating_sub(1);
            if stale > lane.len() / 2 {
                lane.drain(..stale);
                lane.shrink_to(4 * stale);
            }
        }
        // A sibling may wait at a barrier for most of the trace.
        if self.steps.len() > self.condense_at {
            cuts.push(self.previous_arrival.min(self.swept.end));
            cuts.sort_unstable();
            self.steps = condensed(&self.steps, &cuts);
            self.condense_at = LEAST_CONDENSED_STEPS.max(2 * self.steps.len());
        }
    }

    /// Gives its accounts the numbers that they have in another profiler.
    pub fn renumber(&mut self, new: impl Fn(u32) -> u32) {
        for step in &mut self.steps {
            *step = StateChange::of(step.time(), step.state() as u8, new(step.account()));
        }
        self.arrivals.iter_mut().for_each(|arrival| arrival.account = new(arrival.account));
    }
}

/// A lane that has the same cycles in each state and account between any two `cuts`, with fewer
/// steps. It is the same from the step before the last cut on, and cycles stay on their side of a gap.
fn condensed(mut steps: &[StateChange], cuts: &[u64]) -> Vec<StateChange> {
    let (mut lane, mut cycles) = (Vec::new(), FxHashMap::<u64, u64>::default());
    for &cut in cuts {
        // The step that reaches the cut stays as it is.
        let count = steps.partition_point(|step| step.time() < cut);
        for run in steps[..count].split_inclusive(|step| step.entry().is_none()) {
            for pair in run.windows(2) {
                *cycles.entry(pair[0].label()).or_default() += pair[1].time() - pair[0].time();
            }
            let mut time = run[0].time();
            for (label, cycles) in cycles.drain() {
                lane.push(StateChange(time << StateChange::LABEL_BITS | label));
                time += cycles;
            }
            lane.extend(run.last());
        }
        steps = &steps[count..];
    }
    lane.extend(steps);
    lane
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn condensing_keeps_the_cycles_between_cuts() {
        let step = |index: u64| StateChange::new(10 * index, Entry::Valu, index as u32 % 3);
        let steps = Vec::from_iter((0..1000).map(step).chain([StateChange::end(10_000)]));
        let cuts = [0, 2505, 2505, 7000, 9001];
        let short = condensed(&steps, &cuts);
        assert!(short.len() < 120, "{}", short.len());
        let cycles = |lane: &[StateChange], span: &[u64], account| -> u64 {
            let own = lane.windows(2).filter(|pair| pair[0].account() == account);
            own.map(|pair| pair[1].time().min(span[1]).saturating_sub(pair[0].time().max(span[0])))
                .sum()
        };
        for span in cuts.windows(2).chain([&[9001, 9507][..]]) {
            for account in 0..3 {
                assert_eq!(
                    cycles(&short, span, account),
                    cycles(&steps, span, account),
                    "{span:?}"
                );
            }
        }
    }
}
