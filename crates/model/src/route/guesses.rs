//! A first pass begins a long wave before its status is known, and guesses that it is complete.

use std::collections::{BTreeMap, BTreeSet};

use wavesight_capture::DispatchKey;

use crate::waves::WaveIdentity;
use crate::{Status, WaveInfo, WaveStart};

/// The true status of each wave for which that guess was wrong.
pub(super) type Corrections = BTreeMap<WaveIdentity, Status>;

#[derive(Default)]
pub(super) struct Guesses {
    corrections: Corrections,
    /// The dispatches that have such a wave, and those that have any other with instructions.
    wrong: BTreeSet<DispatchKey>,
    right: BTreeSet<DispatchKey>,
}

impl Guesses {
    pub fn note(&mut self, start: &WaveStart, end: &WaveInfo) {
        let Some(dispatch) = start.dispatch.filter(|_| end.entries > 0) else { return };
        if start.status == Status::Complete && end.status != Status::Complete {
            self.corrections.insert(end.identity(), end.status);
            self.wrong.insert(dispatch);
        } else {
            self.right.insert(dispatch);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.corrections.extend(other.corrections);
        self.wrong.extend(other.wrong);
        self.right.extend(other.right);
    }

    /// What the pass must be repeated with, if it must. A dispatch whose waves were all taken for
    /// complete ones in error needs none, since without a complete wave all of them are measured.
    pub fn corrections(self) -> Option<Corrections> {
        (!self.wrong.is_disjoint(&self.right)).then_some(self.corrections)
    }
}
