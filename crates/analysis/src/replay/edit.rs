//! The changes to a loop that a replay can try.

use std::fmt;
use std::str::FromStr;

use rustc_hash::FxHashSet;

use super::engine::{NO_LIMIT, Need, Op, Wave};
use crate::bound::LONGEST_TURN_CYCLES;

/// The cycles that a barrier takes after the last arrival, if it was not recorded.
const BARRIER_CYCLES: f32 = 8.0;

/// A change to the main loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Edit {
    /// Moves each load up to the first barrier after the latest wait for vector memory.
    HoistLoads,
    /// Lets each wait for vector memory leave one more iteration's loads outstanding.
    ExtraStage,
    /// Runs the second wave of a workgroup on each SIMD one barrier behind the first.
    StaggerWaves,
    /// Lets no load stall at a full queue: the most that spreading the loads could do.
    NoBackPressure,
    /// Has no wait block on LDS or scalar memory.
    HideLdsWaits,
    /// Has the wait at this address ignore vector memory.
    DropWait(u64),
}

const NAMES: [(&str, Edit); 5] = [
    ("hoist-loads", Edit::HoistLoads),
    ("extra-stage", Edit::ExtraStage),
    ("stagger-waves", Edit::StaggerWaves),
    ("no-back-pressure", Edit::NoBackPressure),
    ("hide-lds-waits", Edit::HideLdsWaits),
];

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DropWait(address) => write!(f, "drop-wait={address:#x}"),
            _ => NAMES.iter().filter(|it| it.1 == *self).try_for_each(|it| f.write_str(it.0)),
        }
    }
}

impl FromStr for Edit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let address = text
            .strip_prefix("drop-wait=0x")
            .and_then(|digits| u64::from_str_radix(digits, 16).ok());
        let named = NAMES.iter().find(|it| it.0 == text).map(|it| it.1);
        named.or(address.map(Self::DropWait)).ok_or_else(|| {
            format!("expected {} or drop-wait=0xADDRESS", NAMES.map(|it| it.0).join(", "))
        })
    }
}

impl Edit {
    /// Changes `waves`. Edits combine in the order of their variants.
    pub(super) fn apply(self, waves: &mut [Wave]) {
        let looping = |op: &&mut Op| op.is_in_loop;
        let ops = waves.iter_mut().flat_map(|wave| &mut wave.ops);
        match self {
            Self::HideLdsWaits => ops.filter(looping).for_each(|op| op.limits[1] = NO_LIMIT),
            Self::DropWait(address) => {
                ops.filter(|op| op.address == address as u32).for_each(|op| op.limits[0] = NO_LIMIT)
            }
            Self::NoBackPressure => ops.filter(looping).filter(|op| op.is_load).for_each(|op| {
                (op.depth, op.own) = (f32::INFINITY, op.own.min(LONGEST_TURN_CYCLES as f32));
            }),
            Self::ExtraStage => waves.iter_mut().for_each(|wave| add_stage(&mut wave.ops)),
            Self::HoistLoads => waves.iter_mut().for_each(|wave| hoist(&mut wave.ops)),
            Self::StaggerWaves => {
                let mut taken = FxHashSet::default();
                for wave in waves {
                    let is_first = taken.insert((wave.workgroup, wave.simd));
                    stagger(wave, is_first);
                }
            }
        }
    }
}

fn add_stage(ops: &mut [Op]) {
    // The counter holds the loop's stores too, and those stay between its loads.
    let requests = ops.iter().filter(|op| op.is_in_loop && op.need == Need::Vmem);
    let more =
        FxHashSet::from_iter(requests.map(|op| op.address)).len().try_into().unwrap_or(NO_LIMIT);
    ops.iter_mut()
        .filter(|op| op.is_in_loop)
        .for_each(|op| op.limits[0] = op.limits[0].saturating_add(more));
}

fn hoist(ops: &mut Vec<Op>) {
    let has_barrier = ops.iter().any(|op| op.is_in_loop && op.need == Need::Barrier);
    // The instruction that loads move up to, and whether that is yet to be the next barrier.
    let (mut target, mut awaits_barrier) = (None, false);
    let mut placed = Vec::from_iter(ops.iter().enumerate().map(|(index, op)| {
        if op.need == Need::Wait && op.limits[0] != NO_LIMIT {
            (target, awaits_barrier) = (Some(index).filter(|_| !has_barrier), has_barrier);
        } else if op.need == Need::Barrier && awaits_barrier {
            (target, awaits_barrier) = (Some(index), false);
        }
        target = target.filter(|_| op.is_in_loop);
        (target.filter(|_| op.is_load).unwrap_or(index), *op)
    }));
    placed.sort_by_key(|it| it.0);
    *ops = placed.into_iter().map(|it| it.1).collect();
}

/// Gives the first wave of a SIMD a barrier after each run of the loop, and the second one before it.
fn stagger(wave: &mut Wave, is_first: bool) {
    let mut ops = Vec::with_capacity(wave.ops.len() + 1);
    let mut runs = wave.ops.chunk_by(|one, next| one.is_in_loop == next.is_in_loop).peekable();
    while let Some(run) = runs.next() {
        let barrier = Op {
            need: Need::Barrier,
            is_load: false,
            gap: 0.0,
            own: BARRIER_CYCLES,
            duration: 0.0,
            ..run[0]
        };
        let is_closed = runs.peek().is_some() || !wave.is_cut;
        ops.extend((run[0].is_in_loop && !is_first).then_some(barrier));
        ops.extend(run);
        ops.extend((run[0].is_in_loop && is_first && is_closed).then_some(barrier));
    }
    wave.ops = ops;
}
