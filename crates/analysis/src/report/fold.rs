//! The analyses that a report runs in its one pass over a dispatch.

use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{Record, Wave};

use crate::occupancy::Residency;
use crate::profile::{Compiled, Profile};

pub(super) struct DispatchFold {
    pub profile: Profile,
    pub residency: Residency,
}

impl DispatchFold {
    pub fn new(compiled: &Compiled) -> Self {
        Self { profile: Profile::new(compiled), residency: Residency::default() }
    }
}

impl Fold for DispatchFold {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        self.profile.wave(wave, context);
        self.residency.wave(wave, context);
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        self.profile.record(record, context);
        self.residency.record(record, context);
    }

    fn merge(&mut self, other: Self) {
        self.profile.merge(other.profile);
        self.residency.merge(other.residency);
    }
}
