//! The findings about how the waves of a workgroup wait for each other and for their LDS.

use wavesight_isa::{Control, Hardware, Unit};
use wavesight_model::WaveState;
use wavesight_sqtt::Generation;

use super::words::{self, count, mean, percent};
use super::{Case, Draft, Pattern, Tactic};
use crate::{Barrier, Entry, Loop, RowCost, WaitLink, fraction};

/// Waves that are at most this part of a period apart are in step.
const MOST_PHASE: f64 = 0.125;
/// With a pipe that is busier than this in the loop, other waves already cover the loads.
const MOST_UTILISATION: f64 = 0.6;
/// A wave that comes last this often does not do so by chance, even if it is one of two.
const SLOW_WAVE_SHARE: f64 = 0.75;
const SLOW_WAVE_MEETINGS: u64 = 8;
/// A wave with extra work runs all that the others do, but for so many instructions.
const MOST_LACKED: usize = 4;
/// A finding names at most so many waits.
const WAITS_NAMED: usize = 4;
/// How many instructions after a wait the read that it guards can be.
const READ_REACH: usize = 32;

fn is_barrier(row: &RowCost) -> bool {
    row.semantics.control == Control::Barrier
}

/// A barrier of `around` by which its waves could be staggered, if they are not already.
pub(super) fn barrier_to_stagger<'a>(case: &Case<'a>, around: &Loop) -> Option<&'a Barrier> {
    // A barrier can stagger only waves of one workgroup, so that has to have two on a SIMD.
    let is_gfx9 = case.of.device.gpu.generation() == Generation::Gfx9;
    let traced_simds = if is_gfx9 { Hardware::SIMDS as usize } else { 1 };
    let is_inside =
        |it: &Barrier| case.row(&it.instruction).is_some_and(|row| row.loops.contains(&around.id));
    // A barrier that only some of the loop's waves run has staggered them.
    let rows = case.of.dispatch.program.rows();
    let is_staggered = rows
        .iter()
        .any(|row| row.semantics.control == Control::Barrier && row.waves < around.waves);
    case.of
        .costs
        .barriers
        .iter()
        .find(|it| is_inside(it) && it.most_waves > traced_simds && !is_staggered)
}

pub(super) fn lockstep(case: &Case<'_>) -> Option<Draft> {
    let (main, phase) = (case.of.costs.main_loop()?, case.of.structure.phase?);
    let (body, barrier) =
        (case.body(main), case.row(&barrier_to_stagger(case, main)?.instruction)?);
    let has_loads = body.iter().any(|row| row.unit == Some(WaveState::Vmem) && row.is_load());
    if phase.median > MOST_PHASE || main.pipe_utilisation > MOST_UTILISATION || !has_loads {
        return None;
    }
    // Staggering lays one wave's loads over another's arithmetic, so the lesser of those is at stake.
    let sum = |of: fn(&RowCost) -> u64| body.iter().map(|row| of(row)).sum::<u64>();
    let loading = sum(|row| row.ledger.vmem_issue + row.ledger.vmem_wait + row.ledger.barrier);
    let computing = case.resident(main.share).saturating_sub(loading);
    let evidence = format!(
        "The waves of a SIMD reach the loop's first matrix instruction {:.2} of a period apart, so they load together and then compute together. For {} of SIMD time the matrix pipe idles while they load or wait at a barrier.",
        phase.median,
        percent(loading, case.pipe.resident_cycles),
    );
    let advice = "Run half of the workgroup's waves half an iteration behind the others (\"ping-pong\"): give them one more barrier before the loop, and the others one after it. Both halves' data must then stay valid in LDS for that long.";
    let draft = case.placeless(Pattern::Lockstep, loading.min(computing), loading).at(barrier);
    let figures = [
        ("phase_share", phase.median),
        ("loading_share", fraction(loading, case.pipe.resident_cycles)),
    ];
    let draft = draft.says("The waves of a SIMD run in lockstep", evidence).with(figures);
    Some(
        draft
            .advises(true, Tactic::StaggerWaves, advice)
            .explains(&Vec::from_iter(body.into_iter().filter(|row| is_barrier(row)))),
    )
}

/// Whether `link` drains loads into LDS in a loop, before a read of LDS with no barrier between.
pub(super) fn is_needless(case: &Case<'_>, link: &WaitLink) -> Option<bool> {
    let (wait, load) = (case.row(&link.wait)?, case.row(&link.load)?);
    let counter = load.semantics.raises?.counter;
    if !load.semantics.access?.to_lds
        || !wait.semantics.waits.iter().any(|limit| limit == (counter, 0))
    {
        return None;
    }
    let body = case.body(case.loop_of(wait)?);
    let after = body.iter().cycle().skip_while(|row| row.id != wait.id).take(READ_REACH);
    let reads = after
        .take_while(|row| !is_barrier(row) && row.semantics.control != Control::BarrierSignal)
        .any(|row| row.unit == Some(WaveState::Lds) && row.is_load());
    // Without any barrier, a wave may well read what it has loaded itself.
    Some(reads && body.iter().any(|row| is_barrier(row)))
}

pub(super) fn needless_wait(case: &Case<'_>) -> Option<Draft> {
    let (group, links) = case.waits(|link| is_needless(case, link) == Some(true))?;
    let cycles = links.iter().map(|link| link.cycles).sum();
    let mut evidence = format!(
        "It drains the loads into LDS that were issued {} earlier, and a read of LDS follows with no barrier between.",
        count(links[0].median_distance_cycles.round() as u64, "cycle")
    );
    let others = Vec::from_iter(
        group.rows[1..]
            .iter()
            .take(WAITS_NAMED - 1)
            .map(|row| format!("{:#x}", row.instruction.place.address)),
    );
    evidence += &match (others.len(), group.rows.len() > WAITS_NAMED) {
        (0, _) => format!(" It takes {}.", case.share(cycles)),
        (1, _) => format!(" With the same wait at {}, it takes {}.", others[0], case.share(cycles)),
        (_, false) => format!(
            " With the same waits at {}, it takes {}.",
            words::list(&others),
            case.share(cycles)
        ),
        (_, true) => format!(
            " With the same waits at {} and elsewhere, it takes {}.",
            others.join(", "),
            case.share(cycles)
        ),
    };
    let advice = "The compiler adds this wait when it cannot tell the buffer that is being filled from the one that is being read. If they differ, tell it so: make each a shared array of its own, or give them alias scopes. Do not delete the wait.";
    let draft = case
        .draft(Pattern::NeedlessWait, &group, &[Entry::VmemWait])
        .says("A wait drains the prefetch before a read of LDS", evidence);
    let draft = draft.with([("waits", group.rows.len() as f64), case.wave_share(cycles)]);
    Some(draft.advises(true, Tactic::SeparateLdsBuffers, advice).explains(&group.rows))
}

pub(super) fn barrier(case: &Case<'_>) -> Option<Draft> {
    let group = case.group(|row| row.ledger.barrier)?;
    let at = |row: &&RowCost| {
        case.of.costs.barriers.iter().find(|it| it.instruction.pc == row.instruction.pc)
    };
    let barrier = group.rows.iter().find_map(at)?;
    let (row, cycles) = (case.row(&barrier.instruction)?, group.sum(|row| row.cycles));
    let mut evidence = format!(
        "A wave spends {} here on average, and {} at barriers.",
        count(mean(barrier.cycles, barrier.hits), "cycle"),
        case.share(cycles)
    );
    let draft = |kind| {
        let figures =
            [case.wave_share(cycles), ("mean_wait_cycles", fraction(barrier.cycles, barrier.hits))];
        case.draft(kind, &group, &[Entry::Barrier]).at(row).with(figures)
    };
    if let Some((wave, times, extra)) = slow_wave(case, barrier) {
        evidence += &format!(
            " Wave {wave} of the workgroup comes last in {} of the meetings, after code that not all waves run equally often, such as the {}.",
            percent(times, barrier.meetings),
            words::place(&extra.instruction),
        );
        let advice = "Divide that extra work among the workgroup, or move it to where no barrier waits for it.";
        let draft = draft(Pattern::SlowWave)
            .with([("same_last_wave_share", fraction(times, barrier.meetings))]);
        return Some(
            draft.says("One wave keeps the others waiting at a barrier", evidence).advises(
                true,
                Tactic::DivideExtraWork,
                advice,
            ),
        );
    }
    // Where the last wave is late for memory, the barrier only passes on that wait.
    let late = barrier.last_wave_cycles;
    let is_echo = 2 * (late.vmem_issue + late.vmem_wait) > barrier.spread_cycles;
    let in_loop =
        case.body(case.loop_of(row)?).into_iter().filter(|row| is_barrier(row)).count() as u64;
    let lds_bytes = case.of.occupancy.and_then(|it| it.resources.lds_bytes);
    let has_room = lds_bytes.and_then(|bytes| case.has_room_for(0, bytes)) != Some(false);
    let advice = format!(
        "An iteration has {}. One that only guards the reuse of an LDS buffer can go if the loop alternates between two buffers.",
        count(in_loop, "barrier")
    );
    let draft = draft(Pattern::Barriers)
        .says("Waves wait for each other at barriers", evidence)
        .with([("barriers", in_loop as f64)]);
    Some(draft.advises(in_loop > 1 && has_room && !is_echo, Tactic::FewerBarriers, advice))
}

/// The wave that nearly always comes last and how often it does, if what delays it is code that
/// the waves do not all run equally often.
fn slow_wave<'a>(case: &Case<'a>, barrier: &Barrier) -> Option<(usize, u64, &'a RowCost)> {
    let (wave, &times) = barrier.last_wave_counts.iter().enumerate().max_by_key(|&(_, n)| n)?;
    let is_habit =
        fraction(times, barrier.meetings) >= SLOW_WAVE_SHARE && times >= SLOW_WAVE_MEETINGS;
    let delay = case.row(barrier.last_wave_instruction.as_ref()?)?;
    let program = &case.of.dispatch.program;
    let (extra, common) =
        (program.row(delay.id)?, program.row(case.row(&barrier.instruction)?.id)?);
    let is_extra = extra.waves < common.waves || (common.is_even && !extra.is_even);
    // Waves with roles of their own, such as loading and multiplying, each lack the others' work.
    let class = case.of.dispatch.classes.iter().find(|class| class.hits_at(delay.id) > 0)?;
    let beside = Vec::from_iter(
        program.rows().iter().filter(|row| row.loops.is_empty() == extra.loops.is_empty()),
    );
    let lacked = beside
        .iter()
        .filter(|row| class.hits_at(row.id) == 0 && row.semantics.unit != Unit::Branch)
        .count();
    (is_habit && is_extra && lacked <= MOST_LACKED).then_some((wave, times, delay))
}
