//! Predicts what a change to a kernel's main loop would gain, by replaying its recorded waves.
//!
//! | Module | Job |
//! |---|---|
//! | `window` | Chooses a bounded part of the dispatch, and records it |
//! | `calibrate` | Finds the times with which the shared resources reproduce it |
//! | `engine` | Runs waves through those resources |
//! | `edit` | Changes the waves |
//! | `what_if`, `gains` | The two results: the list of edits, and the gains of findings |

mod calibrate;
mod edit;
mod engine;
mod gains;
mod what_if;
mod window;

use std::sync::OnceLock;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Run;
use wavesight_model::{Dispatch, LoopId, RunModel};

use self::calibrate::Calibrated;
pub use self::edit::Edit;
use self::engine::Wave;
pub(crate) use self::gains::add_gains;
pub use self::what_if::{EditError, Meaning, Outcome, WhatIf};
use crate::words::share;

/// So many cycles of a miss overlap with other misses: first the value to predict with, and then
/// the ends of the range, since one capture cannot tell latency from bandwidth.
const OVERLAP_CYCLES: [f64; 3] = [500.0, 250.0, 1000.0];
/// A replay that is further off than this without any edit predicts nothing.
const MOST_ERROR: f64 = 0.03;
/// The strongest [`Fit::contention`], which about halves a gain.
pub(crate) const MOST_CONTENTION: f64 = 1.0;
/// A change that is predicted to gain less than this is not advised.
pub const LEAST_GAIN: f64 = 0.05;

/// What can be tried on a dispatch.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// The loop that the edits act on.
    pub edited: LoopId,
    pub lds_rate: u32,
    /// The edits that apply, some of which go together.
    pub candidates: Vec<Candidate>,
    /// The loop's waits for vector memory.
    pub waits: Vec<u64>,
    /// See [`Fit::contention`].
    pub contention: Option<f64>,
    /// The loop's share of the dispatch's wave time.
    pub loop_share: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub edits: Vec<Edit>,
    /// Whether the kernel's resources allow it, if they are known.
    pub possible: Option<bool>,
    /// What it needs.
    pub needs: Option<String>,
}

/// How well a replay reproduces a dispatch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Fit {
    /// By what fraction the unedited replay misses the recorded time, on the worst compute unit that
    /// counts. Null if nothing was replayed.
    pub replay_error: Option<f64>,
    /// Why there are no predictions; null if there are.
    pub cannot_predict: Option<String>,
    /// By how many percent a wave's life grows for each percent by which the GPU finishes waves
    /// faster, from 0 to 1. The gains are reduced for it. Null if the rounds do not show it.
    pub contention: Option<f64>,
    /// The compute units that the predictions are the mean of.
    pub replayed_compute_units: u64,
    /// Their executions within the window.
    pub replayed_instructions: u64,
}

struct Unit {
    calibrated: Calibrated,
    /// The loop's share of the dispatch over its share of the window, if that cuts waves short.
    weight: f64,
    /// For each of [`OVERLAP_CYCLES`], the waves and their unedited time.
    baselines: [OnceLock<(Vec<Wave>, Option<f64>)>; 3],
}

/// The compute units that a replay reproduces.
struct Replay<'a> {
    units: Vec<Unit>,
    plan: &'a Plan,
}

impl Fit {
    fn failed(reason: impl Into<String>) -> Self {
        Self { cannot_predict: Some(reason.into()), ..Self::default() }
    }
}

impl Unit {
    fn baseline(&self, overlap: usize) -> &(Vec<Wave>, Option<f64>) {
        self.baselines[overlap].get_or_init(|| {
            let waves = self.calibrated.waves(OVERLAP_CYCLES[overlap]);
            let time = engine::run(&waves).filter(|&time| time > 0.0);
            (waves, time)
        })
    }

    fn error(&self) -> f64 {
        self.baseline(0)
            .1
            .map_or(1.0, |time| (time / self.calibrated.recorded_cycles.max(1.0) - 1.0).abs())
    }

    /// The edited time over the unedited one.
    fn ratio(&self, edits: &[Edit], overlap: usize) -> Option<f64> {
        let (waves, before) = self.baseline(overlap);
        let mut waves = waves.clone();
        edits.iter().for_each(|edit| edit.apply(&mut waves));
        let ratio = engine::run(&waves)? / (*before)?;
        // For a small gain the two are the same, but the first stays above 0.
        Some(if self.weight > 1.0 {
            ratio.powf(self.weight)
        } else {
            1.0 + self.weight * (ratio - 1.0)
        })
    }
}

impl<'a> Replay<'a> {
    /// Replays `dispatch` on `engines`, or on any if there are none.
    fn of(
        run: &Run,
        model: &RunModel,
        dispatch: &Dispatch,
        plan: &'a Plan,
        engines: &[u32],
    ) -> (Fit, Option<Self>) {
        let loops = |waves: &Vec<window::Recorded>| {
            let header = dispatch.program.loops()[plan.edited].header_row;
            waves.iter().flat_map(|wave| &wave.executions).any(|it| it.0.row == header)
        };
        let recorded = window::record(run, model, dispatch, engines).into_par_iter().filter(loops);
        let mut units: Vec<_> = recorded
            .map(|waves| {
                let calibrated =
                    Calibrated::of(&waves, &dispatch.program, plan.edited, plan.lds_rate);
                let is_cut = waves.iter().any(|wave| wave.is_cut);
                let weight = if is_cut { plan.loop_share / calibrated.loop_share } else { 1.0 };
                let unit = Unit { calibrated, weight, baselines: Default::default() };
                (
                    unit.error(),
                    waves.iter().map(|wave| wave.executions.len() as u64).sum::<u64>(),
                    unit,
                )
            })
            .collect();
        units.sort_by(|one, other| one.0.total_cmp(&other.0));
        // At least half of the units have to fit, so that those that do are no accident.
        let Some(&(error, ..)) = units.get(units.len().saturating_sub(1) / 2) else {
            return (
                Fit::failed("No traced compute unit has whole waves that reach the loop."),
                None,
            );
        };
        if error > MOST_ERROR {
            let reason = format!(
                "Without any edit the replay misses the recorded time by {}, and at most 3% is allowed.",
                share(error)
            );
            return (Fit { replay_error: Some(error), ..Fit::failed(reason) }, None);
        }
        units.retain(|unit| unit.0 <= MOST_ERROR);
        let fit = Fit {
            replay_error: units.last().map(|unit| unit.0),
            cannot_predict: None,
            contention: plan.contention,
            replayed_compute_units: units.len() as u64,
            replayed_instructions: units.iter().map(|unit| unit.1).sum(),
        };
        (fit, Some(Self { units: units.into_iter().map(|unit| unit.2).collect(), plan }))
    }

    /// The mean of the units' ratios. `None` means that the edited waves wait for each other for ever.
    fn ratio(&self, edits: &[Edit], overlap: usize) -> Option<f64> {
        let ratios: Option<Vec<_>> =
            self.units.par_iter().map(|unit| unit.ratio(edits, overlap)).collect();
        Some(ratios?.iter().sum::<f64>() / self.units.len() as f64)
    }

    /// The change of time as a fraction.
    fn change(&self, edits: &[Edit], overlap: usize) -> Option<f64> {
        Some(corrected(self.ratio(edits, overlap)?, self.plan.contention.unwrap_or(0.0)))
    }

    /// The least and the greatest change, of which the central one is `change`.
    fn range(&self, edits: &[Edit], change: f64) -> [f64; 2] {
        let other_contention = match self.plan.contention {
            Some(contention) => (1.0 + change).powf(1.0 + contention) - 1.0,
            None => corrected(1.0 + change, MOST_CONTENTION),
        };
        let [low, high] = [1, 2].map(|overlap| self.change(edits, overlap).unwrap_or(change));
        [f64::min, f64::max]
            .map(|pick| [low, high, other_contention].into_iter().fold(change, pick))
    }
}

/// The change of time for a replayed `ratio`. It is never above 0, since predicted slowdowns have
/// come out doubled.
fn corrected(ratio: f64, contention: f64) -> f64 {
    (ratio.powf(1.0 / (1.0 + contention)) - 1.0).min(0.0)
}
