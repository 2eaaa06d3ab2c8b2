//! Gives findings the gains that a replay predicts for their advice, and ranks them by those.

use std::cmp::Reverse;

use wavesight_capture::Run;
use wavesight_model::RunModel;

use super::{Candidate, Edit, Fit, LEAST_GAIN, Plan, Replay};
use crate::{DispatchAnalysis, Finding, Tactic, UnadvisedChange};

/// Only so many dispatches of a run are replayed for their findings: those with the most wave time.
const MOST_DISPATCHES: usize = 2;

/// The edits that stand for `tactic` of `finding`, if a replay can express it.
fn candidate<'a>(plan: &'a Plan, finding: &Finding, tactic: Tactic) -> Option<&'a Candidate> {
    let is_it = |edit: Edit| match tactic {
        Tactic::AddStage | Tactic::Prefetch => edit == Edit::ExtraStage,
        Tactic::HoistLoads => edit == Edit::HoistLoads,
        Tactic::StaggerWaves => edit == Edit::StaggerWaves,
        Tactic::SpreadLoads => edit == Edit::NoBackPressure,
        Tactic::ReadLdsEarlier => edit == Edit::HideLdsWaits,
        Tactic::SeparateLdsBuffers => matches!(edit, Edit::DropWait(_)),
        _ => false,
    };
    plan.candidates.iter().find(|one| is_it(one.edits[0]) && finding.loops.contains(&plan.edited))
}

/// Replays the costliest of `dispatches`, which are those of `model`, if their findings need that.
pub(crate) fn add_gains(run: &Run, model: &RunModel, dispatches: &mut [DispatchAnalysis]) {
    let mut ranked = Vec::from_iter(model.dispatches.iter().zip(dispatches));
    ranked.sort_by_key(|(_, figures)| Reverse(figures.summary.weight()));
    for (rank, (dispatch, figures)) in ranked.into_iter().enumerate() {
        let Ok(plan) = &figures.plan else { continue };
        if !figures
            .findings
            .iter()
            .any(|one| one.tactics.iter().any(|&it| candidate(plan, one, it).is_some()))
        {
            continue;
        }
        if rank >= MOST_DISPATCHES {
            figures.replay = Some(Fit::failed(
                "Only the two costliest dispatches of a run are replayed. Select this one alone for its gains.",
            ));
            continue;
        }
        let (fit, replay) = Replay::of(run, model, dispatch, plan, &[]);
        figures.replay = Some(fit);
        let Some(replay) = replay else { continue };
        figures.findings.retain_mut(|finding| predict(finding, &replay, &mut figures.not_advised));
        figures.findings.sort_by(|one, other| {
            other.estimated_gain.unwrap_or(0.0).total_cmp(&one.estimated_gain.unwrap_or(0.0))
        });
    }
}

/// Puts the tactics of `finding` in the order of their gains, moves those that gain too little to
/// `not_advised`, and says whether any is left.
fn predict(
    finding: &mut Finding,
    replay: &Replay<'_>,
    not_advised: &mut Vec<UnadvisedChange>,
) -> bool {
    let mut kept = Vec::new();
    for (tactic, sentence) in finding.tactics.iter().copied().zip(&finding.sentences) {
        let edits = candidate(replay.plan, finding, tactic).map(|one| &one.edits);
        match edits.and_then(|edits| Some((edits, replay.change(edits, 0)?))) {
            Some((edits, change)) if -change < LEAST_GAIN => {
                not_advised.push(UnadvisedChange {
                    kind: finding.kind,
                    tactic,
                    title: edits[0].meaning().title,
                    estimated_gain: change.abs(),
                });
            }
            prediction => kept.push((prediction, (tactic, sentence.clone()))),
        }
    }
    kept.sort_by(|one, other| {
        one.0.map_or(0.0, |it| it.1).total_cmp(&other.0.map_or(0.0, |it| it.1))
    });
    if let Some(&(Some((edits, change)), _)) = kept.first() {
        let [most, least] = replay.range(edits, change).map(f64::abs);
        (finding.estimated_gain, finding.gain_range) = (Some(-change), Some([least, most]));
    }
    finding.advise(kept.into_iter().map(|it| it.1));
    !finding.tactics.is_empty()
}
