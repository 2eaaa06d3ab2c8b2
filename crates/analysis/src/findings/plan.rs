//! Which edits a replay can try on a dispatch, and whether the kernel's resources allow each.

use wavesight_isa::{Hardware, WaitCounter};
use wavesight_model::WaveState;
use wavesight_sqtt::Generation;

use super::memory::OPERAND_VGPRS;
use super::schedule::{barrier_to_stagger, is_needless};
use super::stage::Stage;
use super::{Case, Subject};
use crate::replay::{Candidate, Edit, MOST_CONTENTION, Plan};
use crate::{BoundKind, Loop, Structure, fraction};

/// The edits act on a loop inside the main one if it has this part of that one's cycles.
const LEAST_INNER_SHARE: f64 = 0.5;
/// Two rounds say something about contention only if their numbers of waves differ by this factor.
const LEAST_WAVE_RATIO: f64 = 1.2;

/// What can be tried on the dispatch, or else why nothing can.
pub(crate) fn plan(subject: Subject<'_>) -> Result<Plan, String> {
    let Subject { costs, bound, structure, device, .. } = subject;
    if device.gpu.generation() != Generation::Gfx9 {
        return Err(
            "The replay knows only gfx9, whose traces show all four SIMDs of a compute unit."
                .into(),
        );
    }
    if structure.early_exit.is_some() {
        return Err("No traced wave did the kernel's work.".into());
    }
    if bound.kind == BoundKind::Unknown || bound.shares.is_none() {
        return Err(if bound.kind == BoundKind::Unknown {
            bound.evidence.clone()
        } else {
            "The capture shows too little.".into()
        });
    }
    let no_loop = "The edits act on the main loop, and this kernel has none.";
    let (main, case) = costs.main_loop().zip(Case::new(subject)).ok_or(no_loop)?;
    let program = &subject.dispatch.program;
    let is_within_main = |one: &&Loop| {
        program.loops()[one.id].nest.contains(&main.id)
            && fraction(one.cycles, main.cycles) >= LEAST_INNER_SHARE
    };
    let edited =
        costs.loops.iter().filter(is_within_main).max_by_key(|one| one.depth).unwrap_or(main);

    let body = case.body(edited);
    let waits_on = |counter| {
        body.iter().filter(move |row| row.semantics.waits.iter().any(|it| it.0 == counter))
    };
    let waits =
        Vec::from_iter(waits_on(WaitCounter::Load).map(|row| row.instruction.place.address));
    let has_loads = body.iter().any(|row| row.unit == Some(WaveState::Vmem) && row.is_load());
    let reads_lds = body.iter().any(|row| row.unit == Some(WaveState::Lds))
        && waits_on(WaitCounter::Lds).next().is_some();
    let is_in_pairs = barrier_to_stagger(&case, edited)
        .is_some_and(|it| it.most_waves == 2 * Hardware::SIMDS as usize);
    let needless = costs
        .waits
        .iter()
        .filter(|link| link.waited_hits > 0 && is_needless(&case, link) == Some(true));
    let mut drops = Vec::from_iter(
        needless
            .map(|link| link.wait.place.address)
            .filter(|it| waits.contains(it))
            .map(Edit::DropWait),
    );
    drops.sort_unstable();
    drops.dedup();

    let (stage, awaits_loads) = (Stage::of(&case, edited), has_loads && !waits.is_empty());
    let operands = case.has_room_for(OPERAND_VGPRS, 0);
    let candidates = [
        (
            awaits_loads,
            vec![Edit::ExtraStage],
            stage.fits,
            (stage.vgprs + stage.lds_bytes > 0).then(|| format!("It takes {}.", stage.needs())),
        ),
        (awaits_loads, vec![Edit::HoistLoads], Some(true), None),
        (has_loads, vec![Edit::NoBackPressure], Some(true), None),
        (
            is_in_pairs,
            vec![Edit::StaggerWaves],
            Some(true),
            Some("Both halves' data must stay valid in LDS for half an iteration longer.".into()),
        ),
        (
            reads_lds,
            vec![Edit::HideLdsWaits],
            operands,
            Some(format!("It takes at least {OPERAND_VGPRS} VGPRs.")),
        ),
        (
            !drops.is_empty(),
            drops,
            Some(true),
            Some("The buffer that is read must not be the one that is being filled.".into()),
        ),
    ];
    let candidates = candidates
        .into_iter()
        .filter(|it| it.0)
        .map(|(_, edits, possible, needs)| Candidate { edits, possible, needs });
    Ok(Plan {
        edited: edited.id,
        lds_rate: device.gpu.lds_bytes_per_cycle(),
        candidates: candidates.collect(),
        waits,
        contention: contention(structure),
        loop_share: fraction(edited.cycles, costs.wave_cycles),
    })
}

/// By how many percent a wave's life grows for each percent by which the GPU finishes waves faster.
///
/// A replay sees one compute unit, but an edit speeds up all of them, and they share the memory. A
/// last round that is partly empty shows what that costs, beside the full one before it.
fn contention(structure: &Structure) -> Option<f64> {
    structure.outer_rounds()?;
    let &[.., full, last] = &structure.rounds[..] else { return None };
    let lives = full.mean_wave_cycles? / last.mean_wave_cycles?;
    let waves = fraction(full.waves, last.waves);
    // Where a unit itself holds fewer waves in the last round, they run faster for that reason.
    let is_as_full =
        fraction(last.waves, last.compute_units) >= 0.9 * fraction(full.waves, full.compute_units);
    (is_as_full && waves >= LEAST_WAVE_RATIO).then(|| elasticity(waves, lives))
}

/// The contention of a GPU on which `waves` times as many waves live `lives` times as long.
fn elasticity(waves: f64, lives: f64) -> f64 {
    let rates = waves / lives;
    if rates <= lives { MOST_CONTENTION } else { (lives.ln() / rates.ln()).max(0.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contention_grows_with_the_lives_of_the_full_round() {
        let all = [0.9, 1.0, 1.1, 1.24, 1.38, 1.6, 2.0].map(|lives| elasticity(1.6, lives));
        assert!(all.is_sorted() && all[1] == 0.0 && all[4..] == [1.0; 3], "{all:?}");
        assert!((all[3] - 0.84).abs() < 0.01, "{all:?}");
    }
}
