//! The sums over a set of waves, and the tracks of those whose neighbours may be yet to come.

use std::collections::BTreeMap;
use std::ops::Range;

use wavesight_sqtt::Cycle;

use super::sites::{Compiled, Sites};
use crate::BackPressure;
use crate::barriers::Meetings;
use crate::loops::Flow;
use crate::pipe::{Sweep, Track, Unit};
use crate::waits::{Blame, Outstanding};
use crate::workgroups::Member;

#[derive(Default)]
pub(super) struct Tally {
    pub waves: Vec<Member>,
    pub sites: Sites,
    pub compiled: Compiled,
    pub flow: Flow,
    pub blame: Blame,
    pub pressure: BackPressure,
    pub sweep: Sweep,
    pub meetings: Meetings,
    pub has_matrix: bool,
    pub issue_slot: u64,
    /// The sum of the cycles for which instructions hold each [`Unit`].
    pub work: [u64; 2],
    pub traces: BTreeMap<usize, Pending>,
    /// Only here to be reused.
    pub outstanding: Outstanding,
}

/// What is left to do for one trace.
#[derive(Default)]
pub(super) struct Pending {
    pub tracks: Vec<Track>,
    settled: Range<Cycle>,
}

impl Tally {
    pub fn new(compiled: &Compiled) -> Self {
        Self { compiled: compiled.clone(), ..Self::default() }
    }

    /// Accounts for `span` of `trace`. Every wave that overlaps it has been added.
    pub fn settle(&mut self, trace: usize, span: Range<Cycle>) {
        let Some(pending) = self.traces.get_mut(&trace) else { return };
        if span.is_empty() || span == pending.settled {
            return;
        }
        let units = if self.has_matrix { &[Unit::Matrix][..] } else { &[Unit::Matrix, Unit::Valu] };
        self.meetings.settle(&mut pending.tracks, &span);
        self.sweep.settle(&mut pending.tracks, &span, units, self.sites.accounts());
        pending.tracks.retain(|track| !track.is_done());
        pending.settled = span;
    }

    /// Accounts for what is left, once there are no more waves.
    pub fn settle_all(&mut self) {
        for trace in Vec::from_iter(self.traces.keys().copied()) {
            self.traces.entry(trace).or_default().settled = 0..0;
            self.settle(trace, Cycle::MIN..Cycle::MAX);
        }
    }

    pub fn merge(&mut self, other: Self) {
        if self.waves.is_empty() {
            *self = other;
            return;
        }
        let sites = self.sites.merge(&other.sites);
        let renumber = |account: u32| 2 * sites[account as usize / 2] + account % 2;
        self.waves.extend(other.waves);
        self.flow.merge(other.flow);
        self.blame.merge(other.blame);
        self.pressure.merge(other.pressure);
        self.sweep.merge(other.sweep, self.sites.accounts(), renumber);
        self.meetings.merge(other.meetings, renumber);
        self.has_matrix |= other.has_matrix;
        self.work = [0, 1].map(|unit| self.work[unit].saturating_add(other.work[unit]));
        for (trace, Pending { mut tracks, settled: later }) in other.traces {
            tracks.iter_mut().for_each(|track| track.renumber(renumber));
            let ours = self.traces.entry(trace).or_default();
            ours.tracks.append(&mut tracks);
            // Folds merge in the order of the file, so these two hold the seam between their spans.
            let start = if ours.settled.is_empty() { later.start } else { ours.settled.start };
            if !later.is_empty() {
                self.settle(trace, start..later.end);
            }
        }
    }
}
