//! The findings about full queues, LDS, stores and spills.

use rustc_hash::FxHashMap;
use wavesight_isa::{Measurement, Operation};
use wavesight_model::WaveState;

use super::case::{mostly_narrow, stakes_by_wait};
use super::words::{self, count, mean, number, percent, share};
use super::{Case, Draft, Pattern, Tactic};
use crate::bound::LONGEST_TURN_CYCLES;
use crate::{BoundKind, Entry, Memory, RowCost, Stalls, fraction};

/// With a queue that is full for less of the time, stalls are only waves taking turns.
const LEAST_FULL: f64 = 0.05;
/// Every wave that stores has some drain.
const LEAST_DRAIN: f64 = 0.15;
/// Fewer loads than this are not a bunch.
const LEAST_BUNCH: usize = 4;
/// A wait that follows its read of LDS by less than this has had nothing to cover it.
const SHORT_DISTANCE_CYCLES: f64 = 64.0;
/// The registers for reading one more pair of 128-bit operands ahead.
pub(super) const OPERAND_VGPRS: u32 = 8;

/// Advises wider accesses if most of `rows`, which are `loads` or else stores, are narrow.
pub(super) fn widen(draft: Draft, rows: &[&RowCost], loads: bool) -> Draft {
    let Some((opcode, narrow)) = mostly_narrow(rows) else { return draft };
    let (tactic, verb) =
        if loads { (Tactic::WidenLoads, "load") } else { (Tactic::WidenStores, "store") };
    let most = if narrow < 1.0 { share(narrow) } else { "All".into() };
    let advice = format!(
        "{most} of these {verb}s are under 128 bits, most often {opcode}: have each thread {verb} adjacent elements at once."
    );
    draft.with([("narrow_share", narrow)]).advises(true, tactic, advice)
}

pub(super) fn is_vector_store(row: &RowCost) -> bool {
    row.unit == Some(WaveState::Vmem) && row.operation() == Some(Operation::Store)
}

pub(super) fn back_pressure(case: &Case<'_>) -> Option<Draft> {
    case.of.bound.shares.filter(|shares| shares.full >= LEAST_FULL)?;
    let stalled_part = |row: &RowCost| {
        (row.ledger.vmem_issue as f64 * fraction(row.stall_cycles, row.cycles)) as u64
    };
    let group =
        case.group(|row| if case.is_scratch(&row.instruction) { 0 } else { stalled_part(row) })?;
    let worst = group.rows[0];
    let noun = match worst.operation()? {
        Operation::Load => "load",
        Operation::Store => "store",
        _ => return None,
    };
    let is_alike = |row: &&RowCost| {
        row.unit == Some(WaveState::Vmem)
            && (row.operation(), &row.loops) == (worst.operation(), &worst.loops)
    };
    let beside = Vec::from_iter(case.rows.iter().copied().filter(is_alike));
    let stalled = beside.iter().map(|row| row.stall_cycles).sum();
    let mut evidence = format!(
        "It stalls for {} on average before memory accepts it",
        count(mean(worst.stall_cycles, worst.hits), "cycle")
    );
    evidence += &match beside.len() {
        1 => format!(", which is {}.", case.share(stalled)),
        all => format!(
            "; the {all} {noun}s {} stall for {}.",
            if worst.loops.is_empty() { "outside loops" } else { "of its loop" },
            case.share(stalled)
        ),
    };
    let rise = rise(&case.of.costs.back_pressure.by_burst_position).filter(|_| worst.is_load());
    let burst = rise.into_iter().flat_map(|(first, most)| {
        [("first_load_stall_cycles", first), ("worst_load_stall_cycles", most)]
    });
    let has_work = case.loop_of(worst).is_some_and(|around| {
        case.body(around).iter().filter(|row| row.unit == Some(case.pipe_state())).count()
            >= beside.len()
    });
    let draft = case.draft(Pattern::BackPressure, &group, &[Entry::VmemIssue]).with(burst).with([
        ("instructions", beside.len() as f64),
        case.wave_share(stalled),
        ("mean_stall_cycles", fraction(worst.stall_cycles, worst.hits)),
    ]);
    let spread =
        "The later loads of a burst stall longest, so spread them out between the arithmetic.";
    let title = if worst.is_load() { "Loads queue for memory" } else { "Stores queue for memory" };
    let is_bunched = rise.is_some() && beside.len() >= LEAST_BUNCH && has_work;
    Some(widen(draft.says(title, evidence), &beside, worst.is_load()).advises(
        is_bunched,
        Tactic::SpreadLoads,
        spread,
    ))
}

/// The mean stalls of a burst's first load and of its costliest, if that is clearly longer.
fn rise(by_position: &[Stalls]) -> Option<(f64, f64)> {
    let each = |stalls: &Stalls| fraction(stalls.stall_cycles, stalls.loads);
    let (first, worst) =
        (each(by_position.first()?), each(by_position.iter().max_by_key(|it| it.stall_cycles)?));
    (worst > (2.0 * first).max(LONGEST_TURN_CYCLES as f64)).then_some((first, worst))
}

pub(super) fn lds(case: &Case<'_>) -> Option<Draft> {
    let waits = case.waits(|link| link.memory == Memory::Lds).map_or(Vec::new(), |found| found.1);
    let stakes = stakes_by_wait(&waits);
    let group =
        case.group(|row| row.ledger.lds_issue + stakes.get(&row.instruction.pc).unwrap_or(&0))?;
    let accesses =
        Vec::from_iter(case.rows.iter().copied().filter(|row| row.unit == Some(WaveState::Lds)));
    let sum = |value: fn(&RowCost) -> u64| accesses.iter().map(|row| value(row)).sum::<u64>();
    let (issuing, stalled) = (sum(|row| row.cycles), sum(|row| row.stall_cycles));
    let waiting = waits.iter().map(|link| link.cycles).sum();
    let (opcode, _) = words::commonest(accesses.iter().copied())?;
    let mut evidence =
        format!("LDS instructions, most often {opcode}, take {}", case.share(issuing));
    evidence.extend((waiting > 0).then(|| {
        format!(", and the waits for them another {}", percent(waiting, case.of.costs.wave_cycles))
    }));
    let draft = case.draft(Pattern::LdsBound, &group, &[Entry::LdsIssue, Entry::LdsWait]).with([
        case.wave_share(issuing),
        ("stalled_share", fraction(stalled, issuing)),
        ("waits", stakes.len() as f64),
        ("waiting_share", fraction(waiting, case.of.costs.wave_cycles)),
    ]);
    let permutes = sum(|row| if row.operation() == Some(Operation::Other) { row.hits } else { 0 });
    if 2 * permutes > sum(|row| row.hits) {
        let advice = "Where the pattern of lanes is fixed, as in a reduction, DPP modifiers exchange values without LDS.";
        return Some(draft.says("Lanes exchange values through LDS", evidence + ".").advises(
            true,
            Tactic::UseLaneMoves,
            advice,
        ));
    }
    let is_limit = case.of.bound.kind == BoundKind::Lds;
    let narrow = mostly_narrow(&accesses).filter(|_| issuing > waiting);
    let widen = narrow.map(|(opcode, _)| {
        format!(
            "Most accesses are under 128 bits, such as {opcode}: lay out the data for wider ones."
        )
    });
    let soon = waits.first().filter(|link| {
        link.median_distance_cycles < SHORT_DISTANCE_CYCLES
            && case.row(&link.load).is_some_and(RowCost::is_load)
    });
    let earlier = soon.filter(|_| !is_limit && 2 * waiting > issuing && case.has_room_for(OPERAND_VGPRS, 0) != Some(false)).map(|link| {
        format!("The costliest wait comes {} after its read: read operands a step ahead of their use.", count(link.median_distance_cycles.round() as u64, "cycle"))
    });
    let reuse =
        "Move fewer bytes through LDS, by using each value more often while it is in a register.";
    let spread = case.of.device.counted().costly_conflicts().map(|lost| {
        format!("Bank conflicts take {} of LDS cycles: pad or swizzle the layout, so that the lanes of an access fall into different banks.", words::share(lost))
    });
    let conflicts = (2 * stalled > issuing).then(|| {
        case.of
            .device
            .counters_for("whether bank conflicts add to the stalls", Measurement::LdsBankConflicts)
    });
    Some(
        draft
            .says(
                if issuing > waiting {
                    "LDS accesses hold up the waves"
                } else {
                    "Waves wait for LDS"
                },
                evidence + ".",
            )
            .with(case.of.device.counted().lds_conflict_share.map(|lost| ("conflict_share", lost)))
            .advises(spread.is_some(), Tactic::AvoidBankConflicts, spread.unwrap_or_default())
            .advises(widen.is_some(), Tactic::WidenLdsAccesses, widen.unwrap_or_default())
            .advises(earlier.is_some(), Tactic::ReadLdsEarlier, earlier.unwrap_or_default())
            .advises(is_limit || 2 * stalled > issuing + waiting, Tactic::ReuseInRegisters, reuse)
            .remarks(conflicts.unwrap_or_default()),
    )
}

pub(super) fn store_drain(case: &Case<'_>) -> Option<Draft> {
    let group = case.group(|row| row.split.waiting.store_drain)?;
    let figure @ (_, drained) =
        Some(case.wave_share(group.stake)).filter(|it| it.1 >= LEAST_DRAIN)?;
    let each = fraction(group.stake, group.sum(|row| row.hits));
    let evidence = format!(
        "After its last instruction a wave keeps its slot for {} on average, until its stores complete. That is {}.",
        count(each.round() as u64, "cycle"),
        case.share(group.stake),
    );
    // The ledger counts a drain only while every wave drains, but each keeps out the next wave.
    let stake = case.resident(drained);
    let draft =
        case.placeless(Pattern::StoreDrain, stake, stake).at(group.rows[0]).explains(&group.rows);
    let draft = draft
        .says("Finished waves wait for their stores", evidence)
        .with([figure, ("mean_drain_cycles", each)]);
    let stores = Vec::from_iter(case.in_order.iter().copied().filter(|row| is_vector_store(row)));
    let more = "Launch fewer waves that each handle several tiles, so that the next loads overlap the stores.";
    let less =
        "Store fewer bytes: use a narrower type, or fuse the kernel with the one that reads them.";
    let is_limit = case.of.bound.kind == BoundKind::MemoryThroughput;
    let draft = draft.advises(case.has_waves_to_merge(), Tactic::MoreWorkPerWave, more);
    let draft = widen(draft, &stores, false);
    let has_other_advice = !draft.advice.is_empty();
    Some(draft.advises(is_limit || !has_other_advice, Tactic::StoreLess, less))
}

pub(super) fn spills(case: &Case<'_>) -> Option<Draft> {
    let accesses =
        case.group(|row| if case.is_scratch(&row.instruction) { row.cycles } else { 0 })?;
    let waits = case.waits(|link| case.is_scratch(&link.load)).map_or(Vec::new(), |found| found.1);
    let mut stakes = FxHashMap::from_iter(
        accesses.rows.iter().map(|it| (it.instruction.pc, it.ledger.vmem_issue)),
    );
    stakes.extend(stakes_by_wait(&waits));
    let group = case.group(|row| stakes.get(&row.instruction.pc).copied().unwrap_or(0))?;
    let spilled =
        case.of.occupancy.and_then(|it| it.resources.vgpr_spills).filter(|&count| count > 0);
    let (hits, waves) = (accesses.sum(|row| row.hits), case.of.costs.measured_waves);
    let cycles = accesses.stake + waits.iter().map(|link| link.cycles).sum::<u64>();
    let mut evidence = format!(
        "Scratch accesses, {} for each wave, and the waits for them take {}.",
        number(mean(hits, waves).max(1)),
        case.share(cycles)
    );
    evidence.extend(spilled.map(|n| format!(" The compiler spilled {}.", count(n.into(), "VGPR"))));
    let (title, advice) = match spilled {
        Some(_) => (
            "Registers spill to scratch memory",
            "Keep fewer values live, with a smaller tile, or lift a launch bound that caps the registers.",
        ),
        None => (
            "Values live in scratch memory",
            "Index local arrays only by constants and, if registers spill, keep fewer values live.",
        ),
    };
    let draft = case
        .draft(Pattern::Spills, &group, &[Entry::VmemIssue, Entry::VmemWait])
        .says(title, evidence);
    let draft = draft.with([("mean_accesses", fraction(hits, waves)), case.wave_share(cycles)]);
    Some(draft.with(spilled.map(|vgprs| ("spilled_vgprs", vgprs.into()))).advises(
        true,
        Tactic::FewerRegisters,
        advice,
    ))
}
