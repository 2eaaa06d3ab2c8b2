//! The findings about a kernel's shape: its launch, its occupancy, and what surrounds its loops.

use wavesight_isa::Hardware;
use wavesight_model::Phase;

use super::memory::{is_vector_store, widen};
use super::words::{count, mean, number, percent, share};
use super::{Case, Draft, Pattern, Tactic};
use crate::{Entry, Filling, Resource, fraction};

/// The states in which a wave leaves its SIMD free for another.
const WAITING: &[Entry] = &[
    Entry::VmemWait,
    Entry::LdsWait,
    Entry::SmemWait,
    Entry::Barrier,
    Entry::StoreDrain,
    Entry::Nothing,
];
/// Beyond this many waves on a SIMD, one more changes little.
const FEW_WAVES: u32 = 3;
/// Another wave has something to cover if all wait for this share of the time.
const LEAST_WAITING: f64 = 0.1;
/// Cutting a resource to less than this part makes another kernel of it.
const LEAST_KEPT: f64 = 0.6;
/// Some tail is unavoidable. Where the rounds are regular their arithmetic decides, since the
/// measured tail varies from one launch to the next.
const LEAST_TAIL: f64 = 0.15;
/// A last round with at most this part of the first one's compute units explains a tail.
const MOST_LAST_ROUND: f64 = 2.0 / 3.0;
/// So do workgroups of which one lives this many times as long as another.
const LEAST_IMBALANCE: f64 = 1.5;
/// Every loop has some code around it.
const LEAST_OUTSIDE: f64 = 0.1;

pub(super) fn idle_gpu(case: &Case<'_>) -> Option<Draft> {
    let filling = case.of.structure.filling.filter(Filling::lacks_workgroups)?;
    let (used, unused) = (filling.compute_units, filling.unused_compute_units);
    let evidence =
        format!("The traced engines get only {}, and use {}.", filling.launched(), filling.used());
    let advice = format!(
        "It takes about {} times as many workgroups to fill them: use smaller tiles, split the reduction, or batch several problems.",
        (10.0 / (1.0 - filling.unfilled_share())).round() / 10.0
    );
    let stake = case.resident(filling.unfilled_share());
    let figures = [
        ("used_compute_units", used as f64),
        ("unused_compute_units", unused as f64),
        ("waves", filling.waves as f64),
    ];
    let draft = case
        .placeless(Pattern::IdleGpu, stake, stake)
        .says("Part of the GPU stays idle", evidence)
        .with(figures);
    Some(draft.advises(true, Tactic::MoreWorkgroups, advice))
}

pub(super) fn tail(case: &Case<'_>) -> Option<Draft> {
    let structure = case.of.structure;
    let filling = structure.filling.filter(|it| !it.lacks_workgroups())?;
    let tail = case.of.occupancy?.tail_share.filter(|&tail| tail >= LEAST_TAIL / 2.0)?;
    let stake = case.resident(tail);
    let empty = format!(
        "Compute units stand empty for {} of the kernel's time while the others finish.",
        share(tail)
    );
    let draft = case
        .placeless(Pattern::Tail, stake, stake)
        .with([("tail_share", tail), ("rounds", filling.rounds)]);
    if let Some([first, last]) = structure.outer_rounds()
        && fraction(last.compute_units, first.compute_units) <= MOST_LAST_ROUND
        && 1.0 - filling.rounds / filling.rounds.ceil() >= LEAST_TAIL
    {
        let evidence = format!(
            "The traced engines get {} for {}, which is {:.2} rounds, so round {} runs on only {} of them. {empty}",
            filling.launched(),
            count(filling.compute_units, filling.unit),
            filling.rounds,
            structure.rounds.len(),
            last.compute_units,
        );
        let advice = "Choose a tile or a split of the reduction that makes the number of workgroups a whole number of rounds, or divide the last round's work among all units (stream-K).";
        let draft = draft
            .says("The last round is partly empty", evidence)
            .with([("last_round_compute_units", last.compute_units as f64)]);
        return Some(draft.advises(true, Tactic::FillLastRound, advice));
    }
    let [shortest, longest] = filling.wave_cycles;
    let evidence = format!(
        "Waves live for between {} and {}. {empty}",
        number(shortest),
        count(longest, "cycle")
    );
    let advice = "If some workgroups have more work than others, divide it more evenly, or launch the longest first.";
    let draft = draft
        .says("Some compute units finish long before others", evidence)
        .with([("shortest_wave_cycles", shortest as f64), ("longest_wave_cycles", longest as f64)]);
    Some(draft.advises(
        tail >= LEAST_TAIL && fraction(longest, shortest) >= LEAST_IMBALANCE,
        Tactic::BalanceWorkgroups,
        advice,
    ))
}

pub(super) fn occupancy(case: &Case<'_>) -> Option<Draft> {
    let (occupancy, filling) = (case.of.occupancy?, case.of.structure.filling?);
    let (limits, needs) = (occupancy.limits.as_ref()?, &occupancy.resources);
    let (waves, allowed, resident) =
        (occupancy.peak_waves_per_simd.max(1), limits.waves_per_simd, case.pipe.resident_cycles);
    let rows = case
        .pipe
        .coincidences
        .iter()
        .filter(|row| row.states.iter().all(|state| WAITING.contains(state)));
    let waiting: u64 = rows.map(|row| row.idle_cycles).sum();
    if waves > FEW_WAVES
        || fraction(waiting, resident) < LEAST_WAITING
        || needs.lds_bytes.is_none()
        || filling.lacks_workgroups()
    {
        return None;
    }
    let evidence = format!(
        "A SIMD holds at most {}, and has nothing to issue or compute for {} of its time.",
        count(waves.into(), "wave"),
        percent(waiting, resident)
    );
    let figures = [
        ("peak_waves", waves.into()),
        ("allowed_waves", allowed.into()),
        ("all_waiting_share", fraction(waiting, resident)),
    ];
    // Another wave brings as much work as each one has now, and covers some of their waits.
    let (busy, idle) = (case.pipe.busy_cycles, resident - case.pipe.busy_cycles);
    let stake = (busy.max(waiting / 2) / u64::from(waves)).min(waiting);
    let bound = |more: u32| idle.min(resident - resident / u64::from(more) * u64::from(waves));
    if waves < allowed {
        let evidence = format!("{evidence} The kernel's resources would allow {allowed}.");
        let advice = "Launch more workgroups: use smaller tiles, split the reduction, or batch several problems.";
        // The size of a launch is often given, so it counts for half.
        let draft = case.placeless(Pattern::SmallLaunch, stake / 2, bound(allowed)).with(figures);
        return Some(draft.says("The launch is too small to cover the waits", evidence).advises(
            filling.rounds <= 1.0 && !case.of.structure.leaves_gpu_idle(),
            Tactic::MoreWorkgroups,
            advice,
        ));
    }
    let (kind, tactic, need, unit, how) = match limits.limited_by {
        Resource::Vgprs => {
            (Pattern::Registers, Tactic::FewerRegisters, needs.vgprs?, "VGPRs", "fewer live values")
        }
        Resource::Sgprs => {
            (Pattern::Registers, Tactic::FewerRegisters, needs.sgprs?, "SGPRs", "fewer arguments")
        }
        Resource::Lds => (
            Pattern::LdsSize,
            Tactic::LessLds,
            needs.lds_bytes?,
            "bytes of LDS",
            "buffers that share their space",
        ),
        _ => return None,
    };
    let enough = limits.for_another_wave?;
    // Another wave needs room in every resource, and a workgroup that is waiting to start.
    let is_only_limit =
        limits.by_resource.iter().filter(|limit| limit.waves_per_simd <= allowed).count() == 1;
    let is_possible =
        is_only_limit && filling.rounds > 1.0 && fraction(enough.into(), need.into()) >= LEAST_KEPT;
    let advice =
        format!("Get down to {} {unit}, with a smaller tile or {how}.", number(enough.into()));
    let in_workgroup = needs.workgroup_size.unwrap_or(1).div_ceil(case.of.device.lanes.max(1));
    let draft = case
        .placeless(kind, stake, bound(waves + in_workgroup.div_ceil(Hardware::SIMDS).max(1)))
        .with(figures);
    Some(
        draft
            .says(
                format!("{} {unit} leave no room for another wave", number(need.into())),
                evidence,
            )
            .advises(is_possible, tactic, advice),
    )
}

pub(super) fn prologue(case: &Case<'_>) -> Option<Draft> {
    let draft = outside_loops(case, Phase::Before)?;
    let advice = "Keep each workgroup for several tiles, and issue the next tile's first loads during the last iterations of this one.";
    Some(draft.advises(case.has_waves_to_merge(), Tactic::MoreWorkPerWave, advice))
}

pub(super) fn epilogue(case: &Case<'_>) -> Option<Draft> {
    let draft = outside_loops(case, Phase::After)?;
    let stores = Vec::from_iter(
        case.rows.iter().copied().filter(|row| row.phase == Phase::After && is_vector_store(row)),
    );
    let advice = "Keep each workgroup for several tiles, so that the stores of one overlap the loop of the next.";
    Some(widen(draft, &stores, false).advises(
        case.has_waves_to_merge(),
        Tactic::MoreWorkPerWave,
        advice,
    ))
}

fn outside_loops(case: &Case<'_>, phase: Phase) -> Option<Draft> {
    let costs = case.of.costs;
    let (kind, title, cycles) = match phase {
        Phase::Before => {
            (Pattern::Prologue, "The code before the loop is long", costs.phase_cycles.before)
        }
        _ => (Pattern::Epilogue, "The code after the loop is long", costs.phase_cycles.after),
    };
    costs.main_loop().filter(|_| fraction(cycles, costs.wave_cycles) >= LEAST_OUTSIDE)?;
    let group = case.group(|row| if row.phase == phase { row.ledger.total() } else { 0 })?;
    let evidence = format!(
        "That code takes {} in a wave, which is {}. This is its costliest instruction.",
        count(mean(cycles, costs.measured_waves), "cycle"),
        case.share(cycles)
    );
    let figures =
        [case.wave_share(cycles), ("mean_cycles", fraction(cycles, costs.measured_waves))];
    Some(
        case.draft(kind, &group, Entry::ALL)
            .with(figures)
            .says(title, evidence)
            .explains(&group.rows),
    )
}
