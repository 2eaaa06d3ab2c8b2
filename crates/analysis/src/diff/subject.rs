//! One of the two captures, and the full figures of the launches that stand for its kernels.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use wavesight_capture::{Capture, Position, Selection, Sources};

use super::launches::Member;
use crate::DispatchReport;
use crate::check::Health;
use crate::report::Measured;

/// A capture whose selected dispatches have been measured.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub capture: &'a Capture,
    pub selection: &'a Selection,
    pub check: &'a Health,
    pub dispatches: &'a [DispatchReport],
    /// Whether the lists of `dispatches` are whole.
    pub is_full: bool,
}

impl<'a> Subject<'a> {
    /// Each of `members` on its own, with whole lists. No run is decoded again more than once.
    pub(super) fn in_full(&self, members: &[Member<'a>]) -> Vec<Cow<'a, DispatchReport>> {
        let key =
            |member: &Member<'_>| member.launch.map_or(member.report.key, |launch| launch.key);
        let mut wanted = BTreeMap::<usize, BTreeSet<_>>::new();
        for member in members {
            if !self.is_full || member.report.key.position == Position::Pooled {
                wanted.entry(member.report.run).or_default().insert(key(member));
            }
        }
        let decoded = wanted.into_par_iter().flat_map_iter(|(index, launches)| {
            let mut selection = self.selection.clone();
            selection.launches = Some(launches);
            let (run, options) = (&self.capture.runs()[index], crate::survey::options(true));
            Measured::of(run, index, &selection, &options, &mut Sources::default()).dispatches
        });
        let mut decoded: BTreeMap<_, _> = decoded.map(|one| ((one.run, one.key), one)).collect();
        let reports = members.iter().map(|member| {
            let alone = decoded.remove(&(member.report.run, key(member)));
            alone.map_or(Cow::Borrowed(member.report), Cow::Owned)
        });
        reports.collect()
    }
}
