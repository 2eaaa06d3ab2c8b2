//! The findings about a kernel's shape: its occupancy, its tail, and what surrounds its loops.

use wavesight_isa::Hardware;
use wavesight_model::Phase;

use super::words::{count, mean, number, percent};
use super::{Case, Finding, Pattern};
use crate::{Entry, Ledger, Resource, fraction};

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
/// Some tail is unavoidable.
const MIN_TAIL: f64 = 0.15;

pub(super) fn outside_loops(case: &Case<'_>, phase: Phase) -> Option<Finding> {
    let costs = case.costs;
    let (kind, title, cycles, advice) = match phase {
        Phase::Before => (
            Pattern::Prologue,
            "The code before the loop is long",
            costs.phase_cycles.before,
            "Give each workgroup more iterations or several tiles, issue the first loads sooner, \
             and compute on the host what all waves compute alike.",
        ),
        _ => (
            Pattern::Epilogue,
            "The code after the loop is long",
            costs.phase_cycles.after,
            "Use fewer and wider stores, or overlap it with a loop: several tiles for each \
             workgroup, or workgroups that do not run in step.",
        ),
    };
    // Where loops are a small part of a kernel, what surrounds them is its body.
    let has_main_loop = costs.loops.first().is_some_and(|main| main.share >= 0.1);
    let group =
        case.group(|row| if has_main_loop && row.phase == phase { row.ledger.total() } else { 0 })?;
    let mut ledger = Ledger::default();
    group.rows.iter().for_each(|row| ledger += row.ledger);
    let (entry, most) = ledger.parts().max_by_key(|&(_, cycles)| cycles)?;
    let evidence = format!(
        "It takes {}, {} a wave. While it keeps the {} idle, {} is {entry}.",
        case.share(cycles),
        count(mean(cycles, costs.measured_waves), "cycle"),
        case.unit(),
        percent(most, group.stake),
    );
    let figures = [
        case.wave_share(cycles),
        ("mean_cycles", fraction(cycles, costs.measured_waves)),
        ("greatest_entry_share", fraction(most, group.stake)),
    ];
    Some(case.finding(kind, &group, Entry::ALL).with(figures).says(title, evidence, advice))
}

pub(super) fn occupancy(case: &Case<'_>) -> Option<Finding> {
    let occupancy = case.occupancy?;
    let (limits, needs) = (occupancy.limits.as_ref()?, &occupancy.resources);
    let waves = occupancy.peak_waves_per_simd.max(1);
    let allowed = limits.waves_per_simd;
    if waves > FEW_WAVES {
        return None;
    }
    let rows = case.pipe.coincidences.iter();
    let rows = rows.filter(|row| row.states.iter().all(|state| WAITING.contains(state)));
    let waiting: u64 = rows.map(|row| row.idle_cycles).sum();
    let resident = case.pipe.resident_cycles;
    let evidence = format!(
        "A SIMD holds at most {}, and {} of the time the {} idles with nothing to issue.",
        count(waves.into(), "wave"),
        percent(waiting, resident),
        case.unit(),
    );
    if fraction(waiting, resident) < Finding::MIN_STAKE {
        return None;
    }
    let figures = [
        ("peak_waves", waves.into()),
        ("allowed_waves", allowed.into()),
        ("all_waiting_share", fraction(waiting, resident)),
    ];
    // Another wave brings as much work as each one has now, and covers some of their waits.
    let (busy, idle) = (case.pipe.busy_cycles, resident - case.pipe.busy_cycles);
    let stake = (busy.max(waiting / 2) / u64::from(waves)).min(idle);
    let bound = |more: u32| idle.min(resident - resident / u64::from(more) * u64::from(waves));
    if waves < allowed && needs.lds_bytes.is_some() {
        let evidence = format!("{evidence} The kernel's resources would allow {allowed}.");
        let advice = "Launch more workgroups: use smaller tiles, split the reduction, or batch \
                      several problems.";
        // The size of a launch is often given, so it counts for half.
        let finding = case.placeless(Pattern::SmallLaunch, stake / 2, bound(allowed)).with(figures);
        return Some(finding.says("The launch is too small to cover the waits", evidence, advice));
    }
    let (kind, need, unit, how) = match limits.limited_by {
        _ if waves < allowed => return None,
        Resource::Vgprs => (Pattern::Registers, needs.vgprs?, "VGPRs", "less unrolling"),
        Resource::Sgprs => (Pattern::Registers, needs.sgprs?, "SGPRs", "fewer arguments"),
        Resource::Lds => (Pattern::LdsSize, needs.lds_bytes?, "bytes of LDS", "fewer stages"),
        _ => return None,
    };
    let title = format!("{} {unit} leave no room for another wave", number(need.into()));
    let advice = format!(
        "Get down to {} {unit} with a smaller tile or {how}, or else cover the waits within a wave.",
        number(limits.for_another_wave?.into()),
    );
    let in_workgroup =
        needs.workgroup_size.unwrap_or(1).div_ceil(needs.wave_size.unwrap_or(32).max(1));
    let more = waves + in_workgroup.div_ceil(Hardware::SIMDS).max(1);
    Some(case.placeless(kind, stake, bound(more)).with(figures).says(title, evidence, advice))
}

pub(super) fn tail(case: &Case<'_>) -> Option<Finding> {
    let share = case.occupancy?.tail_share.filter(|&share| share >= MIN_TAIL)?;
    let cycles = (share * case.pipe.resident_cycles as f64) as u64;
    let evidence = format!(
        "{:.1}% of compute-unit time lies after a unit's last wave, while other units still run.",
        100.0 * share,
    );
    let advice = "Make the number of workgroups a multiple of what the GPU holds at once, use \
                  smaller ones, or launch the longest first.";
    let title = "Compute units stand empty at the end";
    let finding = case.placeless(Pattern::Tail, cycles, cycles).with([("tail_share", share)]);
    Some(finding.says(title, evidence, advice))
}
