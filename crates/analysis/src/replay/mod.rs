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
    /// How much a wave's life grows with the rate at which the GPU finishes waves.
    pub contention: f64,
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
    /// The compute units that the predictions are the mean of.
    pub replayed_compute_units: u64,
    /// Their executions within the window.
    pub replayed_instructions: u64,
}

struct Unit {
    calibrated: Calibrated,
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
        Some(engine::run(&waves)? / (*before)?)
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
                let unit = Unit { calibrated, baselines: Default::default() };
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
            replayed_compute_units: units.len() as u64,
            replayed_instructions: units.iter().map(|unit| unit.1).sum(),
        };
        (fit, Some(Self { units: units.into_iter().map(|unit| unit.2).collect(), plan }))
    }

    /// The change of time as a fraction, which is never above 0, since predicted slowdowns have come
    /// out doubled. `None` means that the edited waves wait for each other for ever.
    fn change(&self, edits: &[Edit], overlap: usize) -> Option<f64> {
        let ratios: Option<Vec<_>> =
            self.units.par_iter().map(|unit| unit.ratio(edits, overlap)).collect();
        let ratio = ratios?.iter().sum::<f64>() / self.units.len() as f64;
        Some((ratio.powf(1.0 / (1.0 + self.plan.contention)) - 1.0).min(0.0))
    }

    /// The least and the greatest change, of which the central one is `change`.
    fn range(&self, edits: &[Edit], change: f64) -> [f64; 2] {
        let ends = [1, 2].map(|overlap| self.change(edits, overlap).unwrap_or(change));
        [ends.into_iter().fold(change, f64::min), ends.into_iter().fold(change, f64::max)]
    }
}
