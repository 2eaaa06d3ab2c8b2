//! The findings about memory: stalls at issue, and waits for data.

use rustc_hash::FxHashMap;
use wavesight_isa::{Measurement, Operation};
use wavesight_model::WaveState;
use wavesight_sqtt::Pc;

use super::words::{self, count, mean, number, percent};
use super::{Case, Finding, Group, Pattern, stalled_part};
use crate::{Entry, InstructionRef, Memory, RowCost, Stalls, WaitLink, fraction};

fn is_load(row: &RowCost) -> bool {
    row.semantics.access.is_some_and(|access| access.operation == Operation::Load)
}

/// The idle cycles that `links` have in the ledger, for each of their waits.
fn stakes_by_wait(links: &[&WaitLink]) -> FxHashMap<Pc, u64> {
    let mut stakes = FxHashMap::default();
    links.iter().for_each(|link| *stakes.entry(link.wait.pc).or_default() += link.ledger_cycles);
    stakes
}

impl<'a> Case<'a> {
    fn is_scratch(&self, instruction: &InstructionRef) -> bool {
        self.scratch.contains(&instruction.pc)
    }

    /// The waits that `wanted` links really waited in, and those links by their stake.
    fn waits(&self, wanted: impl Fn(&WaitLink) -> bool) -> Option<(Group<'a>, Vec<&'a WaitLink>)> {
        let links = self.costs.waits.iter().filter(|link| link.waited_hits > 0 && wanted(link));
        let mut links = Vec::from_iter(links);
        let stakes = stakes_by_wait(&links);
        let group = self.group(|row| stakes.get(&row.instruction.pc).copied().unwrap_or(0))?;
        let order = FxHashMap::from_iter(group.rows.iter().map(|row| row.instruction.pc).zip(0..));
        links.retain(|link| order.contains_key(&link.wait.pc));
        links.sort_by_key(|link| order[&link.wait.pc]);
        Some((group, links))
    }
}

/// What the costliest of `links` waits for, and for how long.
fn describe(case: &Case<'_>, links: &[&WaitLink]) -> String {
    let link = links[0];
    let mut text = format!(
        "It waits for the {}, issued {} earlier{}; {} of its executions wait, for {} on average.",
        words::place(&link.load),
        count(link.median_distance_cycles.round() as u64, "cycle"),
        if link.from_earlier_iteration { " in a previous iteration" } else { "" },
        if link.waited_hits == link.hits {
            "all".into()
        } else {
            percent(link.waited_hits, link.hits)
        },
        count(mean(link.cycles, link.waited_hits), "cycle"),
    );
    let all = links.iter().map(|link| link.cycles).sum();
    text += &format!(" Such waits take {}.", case.share(all));
    text
}

/// The numbers behind [`describe`].
fn wait_figures(case: &Case<'_>, links: &[&WaitLink]) -> [(&'static str, f64); 4] {
    [
        ("median_distance_cycles", links[0].median_distance_cycles),
        ("waited_share", fraction(links[0].waited_hits, links[0].hits)),
        ("mean_wait_cycles", fraction(links[0].cycles, links[0].waited_hits)),
        case.wave_share(links.iter().map(|link| link.cycles).sum()),
    ]
}

pub(super) fn late_load(case: &Case<'_>) -> Option<Finding> {
    let (group, links) =
        case.waits(|it| it.memory == Memory::Vector && !case.is_scratch(&it.load))?;
    let link = links[0];
    let late = count(mean(link.cycles, link.waited_hits), "cycle");
    let awaited = case.costs.rows.iter().find(|row| row.instruction.pc == link.load.pc)?;
    let (title, advice) = if !is_load(awaited) {
        let advice = "Wait only for what is needed next: order the loads before the stores, or \
                      remove the fence or atomic that forces the wait.";
        ("Waves wait for stores or atomics", advice.to_owned())
    } else if link.from_earlier_iteration {
        let advice = format!(
            "Issue it about {late} earlier: nearer the top of the loop, or with one more \
             pipeline stage."
        );
        ("Loads are not issued far enough ahead", advice)
    } else if group.rows[0].loops.is_empty() {
        let advice = "Issue independent loads together and early, and give each wave more to do \
                      while they are in flight.";
        ("Waves wait for loads", advice.to_owned())
    } else {
        let advice = format!(
            "Issue it about {late} earlier: load the next iteration's data before computing on \
             this one's."
        );
        ("A load is issued too late", advice)
    };
    let advice = format!("{advice} {}", case.not_traced("cache misses", Measurement::L2Hits));
    let finding = case.finding(Pattern::LateLoad, &group, &[Entry::VmemWait]);
    Some(finding.says(title, describe(case, &links), advice).with(wait_figures(case, &links)))
}

pub(super) fn scalar_wait(case: &Case<'_>) -> Option<Finding> {
    let (group, links) = case.waits(|link| link.memory == Memory::Scalar)?;
    let advice = if group.rows[0].loops.is_empty() {
        "Each wave pays this once: give a wave more work, fetch the arguments together, or \
         preload them where the GPU can."
    } else {
        "Move the scalar load out of the loop, or an iteration ahead. While one is outstanding, \
         a wait on its counter has to drain it completely."
    };
    let finding = case.finding(Pattern::ScalarWait, &group, &[Entry::SmemWait, Entry::LdsWait]);
    let finding = finding.with(wait_figures(case, &links));
    Some(finding.says("Waves wait for scalar memory", describe(case, &links), advice))
}

pub(super) fn back_pressure(case: &Case<'_>) -> Option<Finding> {
    let stake = |row: &_| stalled_part(row, row.ledger.vmem_issue);
    let group = case.group(|row| if case.is_scratch(&row.instruction) { 0 } else { stake(row) })?;
    let worst = group.rows[0];
    let loads = is_load(worst);
    let beside = case.rows.iter().filter(|row| {
        row.unit == Some(WaveState::Vmem) && (is_load(row), &row.loops) == (loads, &worst.loops)
    });
    let beside = Vec::from_iter(beside);
    let stalled = beside.iter().map(|row| row.stall_cycles).sum();
    let mut evidence = format!(
        "The {} {} stall for {} before memory accepts them, this one for {} each time.",
        count(beside.len() as u64, if loads { "load" } else { "store" }),
        if worst.loops.is_empty() { "outside loops" } else { "of its loop" },
        case.share(stalled),
        count(mean(worst.stall_cycles, worst.hits), "cycle"),
    );
    let rise = loads.then(|| rise(&case.costs.back_pressure.by_burst_position)).flatten();
    evidence.extend(rise.map(|(first, position, most)| {
        let (first, most) = (count(first, "cycle"), number(most));
        format!(" The first load of a burst stalls {first}, and number {position} stalls {most}.")
    }));
    let (title, advice) = if loads {
        let advice = format!(
            "Spread them out between the arithmetic, or use fewer and wider ones; issuing them \
             earlier will not help. {}",
            case.not_traced("the bytes read from memory", Measurement::BytesRead),
        );
        ("Bunched loads queue for the memory pipeline", advice)
    } else {
        let advice = format!(
            "Use fewer and wider stores to adjacent addresses, and put arithmetic between them. {}",
            case.not_traced("the bytes written to memory", Measurement::BytesWritten),
        );
        ("Stores queue for the memory pipeline", advice)
    };
    let finding = case.finding(Pattern::BackPressure, &group, &[Entry::VmemIssue]).with([
        ("instructions", beside.len() as f64),
        case.wave_share(stalled),
        ("mean_stall_cycles", fraction(worst.stall_cycles, worst.hits)),
    ]);
    let burst = rise.into_iter().flat_map(|(first, _, most)| {
        [("first_load_stall_cycles", first as f64), ("worst_load_stall_cycles", most as f64)]
    });
    Some(finding.with(burst).says(title, evidence, advice))
}

/// The mean stall of a burst's first load, and the place and mean stall of its costliest, if that
/// is clearly longer.
fn rise(by_position: &[Stalls]) -> Option<(u64, usize, u64)> {
    let each = |stalls: &Stalls| mean(stalls.stall_cycles, stalls.loads);
    let (worst, position) = by_position.iter().zip(1..).max_by_key(|(it, _)| it.stall_cycles)?;
    let first = each(&by_position[0]);
    (each(worst) > 2 * first).then_some((first, position, each(worst)))
}

pub(super) fn lds(case: &Case<'_>) -> Option<Finding> {
    let waits = case.waits(|link| link.memory == Memory::Lds).map_or(Vec::new(), |found| found.1);
    let stakes = stakes_by_wait(&waits);
    let group =
        case.group(|row| row.ledger.lds_issue + stakes.get(&row.instruction.pc).unwrap_or(&0))?;
    let accesses = || case.rows.iter().copied().filter(|row| row.unit == Some(WaveState::Lds));
    let issuing: u64 = accesses().map(|row| row.cycles).sum();
    let waiting: u64 = waits.iter().map(|link| link.cycles).sum();
    let (opcode, hits) = words::commonest(accesses())?;
    let stalled: u64 = accesses().map(|row| row.stall_cycles).sum();
    let in_stalls =
        (stalled > 0).then(|| format!(" {} of that in stalls,", percent(stalled, issuing)));
    let mut evidence = format!(
        "LDS instructions take {} to issue,{} and {} of them are {opcode}.",
        case.share(issuing),
        in_stalls.unwrap_or_default(),
        percent(hits, accesses().map(|row| row.hits).sum()),
    );
    evidence.extend(waits.first().map(|link| {
        format!(
            " {} for them add{} {}; the costliest comes {} after its access.",
            count(stakes.len() as u64, "wait"),
            if stakes.len() == 1 { "s" } else { "" },
            percent(waiting, case.costs.wave_cycles),
            count(link.median_distance_cycles.round() as u64, "cycle"),
        )
    }));
    let remedy = if issuing > waiting {
        "Use fewer and wider accesses, keep what is reused in registers, and read operands \
         further ahead of their use."
    } else {
        "Read operands into registers a step ahead of their use, so that arithmetic covers the \
         latency."
    };
    let advice =
        format!("{remedy} {}", case.not_traced("bank conflicts", Measurement::LdsBankConflicts));
    let finding =
        case.finding(Pattern::LdsBound, &group, &[Entry::LdsIssue, Entry::LdsWait]).with([
            case.wave_share(issuing),
            ("stalled_share", fraction(stalled, issuing)),
            ("waits", stakes.len() as f64),
            ("waiting_share", fraction(waiting, case.costs.wave_cycles)),
        ]);
    Some(finding.says(format!("LDS holds up the {}", case.unit()), evidence, advice))
}

pub(super) fn spills(case: &Case<'_>) -> Option<Finding> {
    let waits = case.waits(|link| case.is_scratch(&link.load)).map_or(Vec::new(), |found| found.1);
    let accesses =
        case.group(|row| if case.is_scratch(&row.instruction) { row.cycles } else { 0 })?;
    let mut stakes = FxHashMap::from_iter(
        accesses.rows.iter().map(|it| (it.instruction.pc, it.ledger.vmem_issue)),
    );
    waits.iter().for_each(|link| *stakes.entry(link.wait.pc).or_default() += link.ledger_cycles);
    let group = case.group(|row| stakes.get(&row.instruction.pc).copied().unwrap_or(0))?;
    let spilled = case.occupancy.and_then(|it| it.resources.vgpr_spills).filter(|&count| count > 0);
    let hits = accesses.sum(|row| row.hits);
    let cycles = accesses.stake + waits.iter().map(|link| link.cycles).sum::<u64>();
    let mut evidence = format!(
        "Scratch accesses, {} for each wave, and the waits for them take {}.",
        number(mean(hits, case.costs.measured_waves)),
        case.share(cycles),
    );
    evidence.extend(spilled.map(|n| format!(" The compiler spilled {}.", count(n.into(), "VGPR"))));
    let advice = "Keep fewer values live with a smaller tile or less unrolling, allow the kernel \
                  more registers, and index local arrays only by constants.";
    let finding = case
        .finding(Pattern::Spills, &group, &[Entry::VmemIssue, Entry::VmemWait])
        .with([
            ("mean_accesses", fraction(hits, case.costs.measured_waves)),
            case.wave_share(cycles),
        ])
        .with(spilled.map(|vgprs| ("spilled_vgprs", vgprs.into())));
    Some(finding.says("Registers spill to scratch memory", evidence, advice))
}
