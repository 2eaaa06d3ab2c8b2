//! The findings about barriers, and about what waves execute while the pipe idles.

use wavesight_isa::{Control, Measurement};
use wavesight_model::WaveState;

use super::words::{self, count, mean, percent};
use super::{Case, Finding, Group, Pattern};
use crate::profile::is_scalar_work;
use crate::{Barrier, Entry, RowCost, Split, fraction};

/// A wave that comes last this often does not do so by chance, even if it is one of two.
const SLOW_WAVE_SHARE: f64 = 0.75;
const SLOW_WAVE_MEETINGS: u64 = 8;

pub(super) fn barrier(case: &Case<'_>) -> Option<Finding> {
    let group = case.group(|row| row.ledger.barrier)?;
    let at = |row: &&RowCost| {
        case.costs.barriers.iter().find(|it| it.instruction.pc == row.instruction.pc)
    };
    let barrier = group.rows.iter().find_map(at)?;
    let mut evidence = format!(
        "Barriers take {}, this one {} each time.",
        case.share(group.sum(|row| row.cycles)),
        count(mean(barrier.cycles, barrier.hits), "cycle"),
    );
    let slow = slow_wave(barrier);
    evidence.extend(slow.map(|(wave, times)| {
        format!(
            " Wave {wave} of the workgroup comes last {} of the time.",
            percent(times, barrier.meetings)
        )
    }));
    let doing = barrier.last_wave_cycles.parts().max_by_key(|&(_, cycles)| cycles);
    if let (Some((entry, cycles)), Some(instruction)) = (doing, &barrier.last_wave_instruction) {
        evidence += &format!(
            " While the others wait, the last wave spends {} on {entry}, most in the {}.",
            percent(cycles, barrier.spread_cycles),
            words::place(instruction),
        );
    }
    let (kind, title, advice) = if slow.is_some() {
        let advice = "Divide that wave's extra work among the workgroup, or move it to where no \
                      barrier waits for it.";
        (Pattern::SlowWave, "One wave keeps the others waiting at a barrier", advice)
    } else {
        let advice = "Remove what delays the last wave, or need fewer barriers: double-buffer LDS, \
                      or do more work between two.";
        (Pattern::Barriers, "Waves wait for each other at barriers", advice)
    };
    let mut finding = case
        .finding(kind, &group, &[Entry::Barrier])
        .with([
            case.wave_share(group.sum(|row| row.cycles)),
            ("mean_wait_cycles", fraction(barrier.cycles, barrier.hits)),
        ])
        .with(slow.map(|(_, times)| ("same_last_wave_share", fraction(times, barrier.meetings))));
    finding.place = Some(barrier.instruction.clone());
    Some(finding.says(title, evidence, advice))
}

/// The wave that nearly always comes last, and how often it does.
fn slow_wave(barrier: &Barrier) -> Option<(usize, u64)> {
    let (wave, &times) = barrier.last_wave_counts.iter().enumerate().max_by_key(|&(_, n)| n)?;
    let habitual = fraction(times, barrier.meetings) >= SLOW_WAVE_SHARE;
    (habitual && times >= SLOW_WAVE_MEETINGS).then_some((wave, times))
}

/// How many of the instructions that `wanted` picks run beside the costliest of `group`, and how
/// many `cycles` they take.
fn mix(
    case: &Case<'_>,
    group: &Group<'_>,
    noun: &str,
    wanted: impl Fn(&RowCost) -> bool,
    cycles: impl Fn(&RowCost) -> u64,
) -> (String, [(&'static str, f64); 2]) {
    let header = group.rows[0].loops.last();
    let around = case.costs.loops.iter().find(|one| Some(&one.id) == header);
    let rows = case.rows.iter().copied().filter(|row| row.loops.last() == header && wanted(row));
    let (scope, times) = match around {
        Some(around) => ("Each iteration", around.iterations),
        None => ("Outside loops, each wave", case.costs.measured_waves),
    };
    let (opcode, hits) = words::commonest(rows.clone()).unwrap_or_default();
    let all = rows.clone().map(|row| row.hits).sum();
    let cycles = rows.map(cycles).sum();
    let evidence = format!(
        "{scope} runs {}, {} of them {opcode}. They take {}.",
        count(mean(all, times), noun),
        mean(hits, times),
        case.share(cycles),
    );
    (evidence, [("mean_instructions", fraction(all, times)), case.wave_share(cycles)])
}

pub(super) fn vector_work(case: &Case<'_>) -> Option<Finding> {
    case.costs.matrix.as_ref()?;
    let is_plain = |row: &RowCost| row.unit == Some(WaveState::Valu);
    let group = case.group(|row| if is_plain(row) { row.ledger.valu } else { 0 })?;
    let advice = "Hoist address arithmetic and conversions out of the loop or into instruction \
                  offsets, and put what remains between matrix instructions.";
    let (evidence, figures) =
        mix(case, &group, "other vector instruction", is_plain, |row| row.cycles);
    let finding = case.finding(Pattern::VectorWork, &group, &[Entry::Valu]).with(figures);
    Some(finding.says("Vector arithmetic runs while the matrix pipe idles", evidence, advice))
}

pub(super) fn dependencies(case: &Case<'_>) -> Option<Finding> {
    // Once such an instruction issues its pipe is busy, so all its share of the ledger is stall.
    let on_pipe =
        |row: &RowCost| row.unit == Some(WaveState::Matrix) || case.costs.matrix.is_none();
    let group = case.group(|row| if on_pipe(row) { row.ledger.valu } else { 0 })?;
    let worst = group.rows[0];
    let evidence = format!(
        "This one stalls {} each time. The {} has an instruction ready, yet idles, {} of the time.",
        count(mean(worst.stall_cycles, worst.hits), "cycle"),
        case.unit(),
        percent(group.stake, case.pipe.resident_cycles),
    );
    let advice = "It probably needs a result that is not ready, or shares its issue slot: \
                  interleave independent chains, with separate accumulators.";
    let finding = case.finding(Pattern::Dependencies, &group, &[Entry::Valu]).with([
        ("mean_stall_cycles", fraction(worst.stall_cycles, worst.hits)),
        ("ready_but_idle_share", fraction(group.stake, case.pipe.resident_cycles)),
    ]);
    Some(finding.says("Arithmetic stalls although its pipe is idle", evidence, advice))
}

pub(super) fn scalar_work(case: &Case<'_>) -> Option<Finding> {
    let is_scalar =
        |row: &RowCost| row.state.is_some_and(|state| is_scalar_work(state, row.semantics.unit));
    let group = case.group(|row| if is_scalar(row) { row.scalar_ledger_cycles } else { 0 })?;
    let cycles = |row: &RowCost| {
        let Split { issuing, stalled, waiting, .. } = row.split;
        let scalar = [issuing, stalled].map(|part| part.salu + part.smem + part.branch);
        scalar[0] + scalar[1] + waiting.other
    };
    let (evidence, figures) = mix(case, &group, "such instruction", is_scalar, cycles);
    let advice = if group.rows[0].semantics.control == Control::Nop {
        "No-ops wait out hazards between dependent instructions: put independent ones between those."
    } else {
        "Unroll, hoist scalar address arithmetic, or give each wave more vector work."
    };
    let finding =
        case.finding(Pattern::ScalarWork, &group, &[Entry::Scalar, Entry::Other]).with(figures);
    let title = format!("Scalar instructions and no-ops run while the {} idles", case.unit());
    Some(finding.says(title, evidence, advice))
}

pub(super) fn gaps(case: &Case<'_>) -> Option<Finding> {
    let group = case.group(|row| row.ledger.nothing)?;
    let worst = group.rows[0];
    let evidence = format!(
        "Waves are between instructions for {}, and for {} before this one.",
        case.share(group.sum(|row| row.idle_cycles)),
        count(mean(worst.idle_cycles, worst.hits), "cycle"),
    );
    let advice = if worst.loops.is_empty() {
        format!(
            "Code that runs once has to be fetched first: give each wave more work. {}",
            case.not_traced("instruction cache misses", Measurement::InstructionCacheMisses),
        )
    } else {
        "Taken branches and dependent instructions leave gaps: unroll, interleave independent \
         work, or run more waves on a SIMD."
            .into()
    };
    let finding = case.finding(Pattern::Gaps, &group, &[Entry::Nothing]).with([
        case.wave_share(group.sum(|row| row.idle_cycles)),
        ("mean_idle_cycles", fraction(worst.idle_cycles, worst.hits)),
    ]);
    Some(finding.says("No wave has an instruction ready", evidence, advice))
}
