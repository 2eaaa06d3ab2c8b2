//! The findings about waits for loads.

use wavesight_isa::{Control, Operation};
use wavesight_model::WaveState;

use super::stage::{Stage, goes_to_lds};
use super::words::{self, count, mean, percent};
use super::{Case, Draft, Group, Pattern, Tactic};
use crate::{Entry, Loop, Memory, RowCost, WaitLink, fraction};

/// Loads are worth moving up past so many LDS or matrix instructions, or past the next number of
/// VALU instructions where the VALU is the pipe.
const LEAST_PASSED: [usize; 2] = [4, 16];
/// They also have to gain this part of their wait by that.
const LEAST_GAINED: f64 = 0.1;
/// A loop with fewer iterations cannot run another stage ahead.
const LEAST_ITERATIONS: u64 = 3;

/// A draft that says what the costliest of `links` waits for, and for how long.
fn describe(
    case: &Case<'_>,
    kind: Pattern,
    title: &str,
    (group, links): &(Group<'_>, Vec<&WaitLink>),
) -> Draft {
    let (link, all) = (links[0], links.iter().map(|link| link.cycles).sum());
    let evidence = format!(
        "It waits for the {}, issued {} earlier{}; {} of its executions wait, for {} on average. Such waits take {}.",
        words::place(&link.load),
        count(link.median_distance_cycles.round() as u64, "cycle"),
        if link.from_earlier_iteration { " in a previous iteration" } else { "" },
        if link.waited_hits == link.hits {
            "all".into()
        } else {
            percent(link.waited_hits, link.hits)
        },
        count(mean(link.cycles, link.waited_hits), "cycle"),
        case.share(all),
    );
    let entries = [Entry::VmemWait, Entry::SmemWait, Entry::LdsWait];
    let entries = if link.memory == Memory::Vector { &entries[..1] } else { &entries };
    let figures = [
        ("median_distance_cycles", link.median_distance_cycles),
        ("waited_share", fraction(link.waited_hits, link.hits)),
        ("mean_wait_cycles", fraction(link.cycles, link.waited_hits)),
        case.wave_share(all),
    ];
    let latency = link.latency_cycles.map(|latency| ("mean_latency_cycles", latency.mean));
    case.draft(kind, group, entries).says(title, evidence).with(figures).with(latency)
}

/// How many times over a wave outside loops issues a load only after it has waited for an earlier one.
fn round_trips(case: &Case<'_>, links: &[&WaitLink]) -> u64 {
    let costliest = links.iter().map(|link| link.cycles).max().unwrap_or(0);
    let matters = |link: &&&WaitLink| {
        10 * link.cycles >= costliest
            && case.row(&link.wait).is_some_and(|row| row.loops.is_empty())
    };
    let mut pairs = Vec::from_iter(
        links
            .iter()
            .filter(matters)
            .map(|link| (case.position(&link.wait), case.position(&link.load))),
    );
    pairs.sort_unstable();
    let (mut trips, mut waited) = (0, 0);
    for (wait, load) in pairs {
        trips += u64::from(load >= waited);
        waited = if load >= waited { wait } else { waited };
    }
    trips
}

pub(super) fn late_load(case: &Case<'_>) -> Option<Draft> {
    let waits = case.waits(|it| it.memory == Memory::Vector && !case.is_scratch(&it.load))?;
    let (wait, link) = (waits.0.rows[0], waits.1[0]);
    let load = case.row(&link.load)?;
    let draft = |title| describe(case, Pattern::LateLoad, title, &waits);
    if !load.is_load() {
        let advice = "If the wave needs only a load there, issue that load before the store, since the two complete in order.";
        let is_before_barrier = case.in_order[case.position(&link.wait)..]
            .iter()
            .take(3)
            .any(|row| row.semantics.control == Control::Barrier);
        let shares_counter =
            load.semantics.raises.is_some_and(|it| it.counter == wavesight_isa::WaitCounter::Load);
        let is_possible =
            load.operation() == Some(Operation::Store) && shares_counter && !is_before_barrier;
        return Some(draft("Waves wait for stores").advises(
            is_possible,
            Tactic::DeferStores,
            advice,
        ));
    }
    if let Some(around) = case.loop_of(wait).filter(|_| load.loops == wait.loops) {
        return Some(in_loop(case, draft("Loads are not issued far enough ahead"), link, around));
    }
    if !wait.loops.is_empty() {
        return None;
    }
    let trips = round_trips(case, &waits.1);
    let draft = draft("Waves wait for loads").with([("round_trips", trips as f64)]);
    let group = format!(
        "A wave makes {} to memory, one after another. Issue together the loads whose addresses do not depend on an earlier one.",
        count(trips, "round trip")
    );
    let more = "Give each thread several elements, and issue all their loads before it uses any.";
    Some(draft.advises(trips > 1, Tactic::GroupLoads, group).advises(
        trips == 1 && case.has_waves_to_merge(),
        Tactic::MoreWorkPerWave,
        more,
    ))
}

/// The advice for a wait whose load is in the same loop.
fn in_loop(case: &Case<'_>, draft: Draft, link: &WaitLink, around: &Loop) -> Draft {
    let body = case.body(around);
    let index = |of: &crate::InstructionRef| {
        body.iter().position(|row| row.instruction.pc == of.pc).unwrap_or(0)
    };
    let (wait, load) = (index(&link.wait), index(&link.load));
    let stage = Stage::of(case, around);
    let (room, needs) = (stage.fits, stage.needs());
    let no_room = format!(
        "Running the loads further ahead would take {needs}. What is left is to shorten their latency: order the workgroups so that neighbours share data in the caches."
    );

    // A load is already a prefetch if it feeds LDS, or if the iteration has done its work when it is awaited.
    let work =
        |rows: &[&RowCost]| rows.iter().filter(|row| row.unit == Some(case.pipe_state())).count();
    let feeds_lds = goes_to_lds(body[load])
        || body.iter().any(|row| {
            row.unit == Some(WaveState::Lds) && row.operation() == Some(Operation::Store)
        });
    let is_prefetch =
        link.from_earlier_iteration || feeds_lds || 2 * work(&body[wait..]) < work(&body);
    let (tactic, ahead) = match is_prefetch {
        true => (
            Tactic::AddStage,
            "Add a pipeline stage, so that the loop's loads run one more iteration ahead.",
        ),
        false => {
            (Tactic::Prefetch, "Load the next iteration's data before computing on this one's.")
        }
    };

    // A load can move up as far as the previous barrier or wait for vector memory.
    let is_fence = |row: &RowCost| {
        row.semantics.control == Control::Barrier || row.state == Some(WaveState::VmemWait)
    };
    let before = body[..load].iter().rev().take_while(|row| !is_fence(row));
    let others = before.clone().filter(|row| row.unit != Some(WaveState::Vmem));
    let gained = fraction(others.map(|row| row.cycles).sum(), around.iterations);
    let passed = before
        .filter(|row| row.unit == Some(WaveState::Lds) || row.unit == Some(case.pipe_state()))
        .count();
    let (least, units) = match case.pipe_state() {
        WaveState::Matrix => (LEAST_PASSED[0], "LDS or matrix"),
        _ => (LEAST_PASSED[1], "LDS or VALU"),
    };
    let hoist = format!(
        "Hoist the loads, as far as their addresses allow: {passed} {units} instructions precede the awaited one."
    );
    let can_hoist =
        passed >= least && gained >= LEAST_GAINED * fraction(link.cycles, link.waited_hits);
    let can_stage = room != Some(false) && around.iterations_per_wave[1] >= LEAST_ITERATIONS;
    draft
        .with([("stage_vgprs", stage.vgprs.into())])
        .with(stage.has_workgroup_size.then_some(("stage_lds_bytes", stage.lds_bytes.into())))
        .advises(can_stage, tactic, format!("{ahead} That takes {needs}."))
        .advises(can_hoist, Tactic::HoistLoads, hoist)
        .advises(
            room == Some(false) && !can_hoist && !case.of.device.counted().mostly_hits(),
            Tactic::RaiseCacheHits,
            no_room,
        )
}

pub(super) fn scalar_wait(case: &Case<'_>) -> Option<Draft> {
    let is_load = |link: &WaitLink| case.row(&link.load).is_some_and(RowCost::is_load);
    let waits = case.waits(|link| link.memory == Memory::Scalar && is_load(link))?;
    let draft = describe(case, Pattern::ScalarWait, "Waves wait for scalar memory", &waits);
    if !case.row(&waits.1[0].load)?.loops.is_empty() {
        let advice = "Move the scalar load out of the loop, or an iteration ahead.";
        return Some(draft.advises(true, Tactic::HoistScalarLoad, advice));
    }
    let trips = round_trips(case, &waits.1);
    let group = format!(
        "A wave makes {} to scalar memory, one after another. Fetch the kernel's arguments together, and pass small tables by value.",
        count(trips, "round trip")
    );
    let more = "Each wave pays this once, so launch fewer waves that each do more.";
    let has_rounds = case.has_waves_to_merge();
    let draft = draft.with([("round_trips", trips as f64)]);
    Some(draft.advises(trips > 1, Tactic::GroupScalarLoads, group).advises(
        trips == 1 && has_rounds,
        Tactic::MoreWorkPerWave,
        more,
    ))
}
