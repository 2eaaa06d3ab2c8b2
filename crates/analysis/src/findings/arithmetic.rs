//! The findings about the instructions that waves compute with, and the gaps between those.

use wavesight_isa::{Control, Measurement, Registers, Unit, mnemonic};
use wavesight_model::WaveState;

use super::words::{self, count, mean, percent};
use super::{Case, Draft, Group, Pattern, Tactic};
use crate::profile::is_scalar_work;
use crate::{Delay, Entry, RowCost, fraction};

/// How many instructions from an exponential or logarithm its fix-up can lie.
const FIXUP_REACH: usize = 64;
/// A loop with more instructions than this has little overhead for unrolling to remove.
const LONGEST_TO_UNROLL: f64 = 64.0;

fn is(row: &RowCost, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| row.instruction.text.starts_with(prefix))
}

/// The instructions that scale the operand and the result of the exponential or logarithm at
/// `index`, as far as the registers lead from one to the next.
fn fixup<'a>(rows: &[&'a RowCost], index: usize) -> Option<Vec<&'a RowCost>> {
    let registers = |at: usize| Registers::of(&rows[at].instruction.text);
    // The last instructions before `at` to write what it reads, if they have one of these opcodes.
    let source = |at: usize, opcodes: &[&str]| {
        let reads = registers(at).reads;
        let earlier =
            (at.saturating_sub(FIXUP_REACH)..at).rev().filter(|&other| is(rows[other], opcodes));
        earlier.into_iter().find(|&other| {
            let shared = registers(other).writes.intersection(&reads);
            !shared.is_empty()
                && (other + 1..at)
                    .all(|between| registers(between).writes.intersection(&shared).is_empty())
        })
    };
    let scale = source(index, &["v_add_f32", "v_fma", "v_mul_f32", "v_ldexp_f32"])?;
    let shift = source(scale, &["v_lshlrev_b32"]);
    let select =
        source(shift.unwrap_or(scale), &["v_cndmask"]).or_else(|| source(scale, &["v_cndmask"]))?;
    let compare = source(select, &["v_cmp_gt_f32", "v_cmp_lt_f32"])?;
    let result = registers(index).writes;
    let mut later = (index + 1..rows.len()).take(FIXUP_REACH);
    let rescale = later.find(|&at| !registers(at).reads.intersection(&result).is_empty())?;
    let reselect = source(rescale, &["v_cndmask"])
        .filter(|_| is(rows[rescale], &["v_ldexp_f32", "v_mul_f32", "v_sub_f32"]))?;
    // Both selections have to follow the same comparison.
    source(reselect, &["v_cmp_gt_f32", "v_cmp_lt_f32"]).filter(|&same| same == compare)?;
    Some([compare, select, scale, reselect, rescale].map(|at| rows[at]).into())
}

pub(super) fn range_fixup(case: &Case<'_>) -> Option<Draft> {
    let rows = &case.in_order;
    let candidates = (0..rows.len()).filter(|&index| is(rows[index], &["v_exp_f32", "v_log_f32"]));
    let fixups =
        Vec::from_iter(candidates.filter_map(|index| Some((rows[index], fixup(rows, index)?))));
    let (costliest, _) = *fixups.iter().rev().max_by_key(|(row, _)| row.hits)?;
    let mut extra = rustc_hash::FxHashSet::from_iter(
        fixups.iter().flat_map(|(_, rows)| rows).map(|row| row.instruction.pc),
    );
    let instructions = extra.len() as u64;
    let forced = |row: &&&RowCost| {
        row.semantics.control == Control::Nop
            && case.producer(row).is_some_and(|it| extra.contains(&it.writer.pc))
    };
    let nops = Vec::from_iter(rows.iter().filter(forced).map(|row| row.instruction.pc));
    extra.extend(&nops);
    // Where the VALU is the pipe, the time that these keep it busy is at stake too.
    let busy =
        |row: &RowCost| if case.of.costs.matrix.is_none() { row.split.issuing.valu } else { 0 };
    let group = case.group(|row| {
        if extra.contains(&row.instruction.pc) {
            (row.ledger.total() + busy(row)).max(1)
        } else {
            0
        }
    })?;
    let (cycles, opcode) =
        (group.sum(|row| row.cycles), if is(costliest, &["v_exp"]) { "exp2" } else { "log" });
    let evidence = format!(
        "{} such as this one {} with comparisons, selections and scalings for denormals: {} more in all. {} take {}.",
        count(fixups.len() as u64, "instruction"),
        if fixups.len() == 1 { "comes" } else { "come" },
        words::number(instructions),
        if nops.is_empty() { "Those" } else { "Those and their no-ops" },
        case.share(cycles),
    );
    let advice = format!(
        "If denormals may be flushed to zero here, as in a softmax, use the raw instruction, which has base 2: __builtin_amdgcn_{opcode}f in HIP, or the intrinsic llvm.amdgcn.{opcode}."
    );
    let draft = case.draft(Pattern::RangeFixup, &group, &[Entry::Valu, Entry::Other]).at(costliest);
    let figures = [
        ("fixups", fixups.len() as f64),
        ("extra_instructions", instructions as f64),
        case.wave_share(cycles),
    ];
    let title = if opcode == "exp2" {
        "Exponentials come with a range fix-up"
    } else {
        "Logarithms come with a range fix-up"
    };
    Some(
        draft
            .says(title, evidence)
            .with(figures)
            .advises(true, Tactic::UseRawInstruction, advice)
            .explains(&group.rows),
    )
}

pub(super) fn hazard_nops(case: &Case<'_>) -> Option<Draft> {
    let delay =
        |row: &RowCost| case.producer(row).filter(|_| !case.is_saturated(row)).map(|it| it.delay);
    let group = case.group(|row| match delay(row) {
        Some(Delay::Nop) => row.scalar_ledger_cycles,
        Some(Delay::Gap) => row.ledger.nothing,
        _ => 0,
    })?;
    let lost =
        |row: &RowCost| if delay(row) == Some(Delay::Nop) { row.cycles } else { row.idle_cycles };
    // The example is of the commonest pair of opcodes, which says more than the costliest.
    let opcode = |row: &RowCost| case.producer(row).map(|it| mnemonic(&it.writer.text));
    let (commonest, _) = words::commonest(
        group.rows.iter().filter_map(|row| case.row(&case.producer(row)?.writer)),
    )?;
    let example = *group.rows.iter().find(|row| opcode(row) == Some(commonest))?;
    let (producer, each, cycles) = (
        case.producer(example)?,
        count(mean(lost(example), example.hits), "cycle"),
        group.sum(lost),
    );
    let (registers, writer) = (&producer.registers, words::place(&producer.writer));
    let mut evidence = match producer.delay {
        Delay::Nop => format!(
            "It takes {each}, and the instruction after it reads {registers} from the {writer}."
        ),
        _ => {
            format!("A gap of {each} precedes it, and it reads {registers} from the {writer}.")
        }
    };
    evidence += &match group.rows.len() {
        1 => format!(" That is {}.", case.share(cycles)),
        all => format!(" {} such places take {}.", words::number(all as u64), case.share(cycles)),
    };
    let advice = "Put independent instructions between the two: work on two or more elements at a time, or compute addresses ahead of their use.";
    let title = if producer.delay == Delay::Nop {
        "Register dependencies force no-ops"
    } else {
        "Register dependencies leave gaps"
    };
    let draft = case
        .draft(Pattern::HazardNops, &group, &[Entry::Other, Entry::Nothing])
        .at(example)
        .says(title, evidence);
    let figures = [
        ("places", group.rows.len() as f64),
        ("mean_cycles", fraction(lost(example), example.hits)),
        case.wave_share(cycles),
    ];
    let nops =
        Vec::from_iter(group.rows.iter().copied().filter(|row| delay(row) == Some(Delay::Nop)));
    Some(draft.with(figures).advises(true, Tactic::Interleave, advice).explains(&nops))
}

/// A draft about the `wanted` instructions of the loop that holds the costliest of `group`, and
/// those instructions.
fn mix<'a>(
    case: &Case<'a>,
    draft: Draft,
    (group, noun): (&Group<'_>, &str),
    wanted: impl Fn(&RowCost) -> bool,
) -> Option<(Draft, Vec<&'a RowCost>)> {
    let around = case.loop_of(group.rows[0]).filter(|_| !case.is_saturated(group.rows[0]))?;
    let rows = Vec::from_iter(
        case.rows.iter().copied().filter(|row| row.loops.last() == Some(&around.id) && wanted(row)),
    );
    let (opcode, _) = words::commonest(rows.iter().copied())?;
    let (all, cycles) =
        (rows.iter().map(|row| row.hits).sum(), rows.iter().map(|row| row.cycles).sum());
    let each = mean(all, around.iterations).max(1);
    let evidence = match each {
        1 => format!("An iteration runs 1 {noun}, which takes {}.", case.share(cycles)),
        _ => format!(
            "An iteration runs {}, most often {opcode}. They take {}.",
            count(each, noun),
            case.share(cycles)
        ),
    };
    let mut draft = draft
        .with([("mean_instructions", fraction(all, around.iterations)), case.wave_share(cycles)]);
    draft.finding.evidence = evidence;
    Some((draft, rows))
}

pub(super) fn vector_work(case: &Case<'_>) -> Option<Draft> {
    case.of.costs.matrix.as_ref()?;
    let is_plain = |row: &RowCost| row.unit == Some(WaveState::Valu);
    let group =
        case.group(|row| if is_plain(row) && !row.loops.is_empty() { row.ledger.valu } else { 0 })?;
    let draft = case
        .draft(Pattern::VectorWork, &group, &[Entry::Valu])
        .says("Vector arithmetic does not overlap the matrix work", String::new());
    let (draft, rows) = mix(case, draft, (&group, "other vector instruction"), is_plain)?;
    let integer = [
        "v_add_u",
        "v_add_co",
        "v_addc",
        "v_add_nc",
        "v_add3",
        "v_add_lshl",
        "v_lshl",
        "v_mad_u",
        "v_mad_i",
        "v_mul_lo",
        "v_mul_u",
        "v_sub_u",
    ];
    let integer_share = fraction(
        rows.iter().filter(|row| is(row, &integer)).map(|row| row.hits).sum(),
        rows.iter().map(|row| row.hits).sum(),
    );
    let has_matrix = case
        .body(case.loop_of(group.rows[0])?)
        .iter()
        .any(|row| row.semantics.unit == Unit::Matrix);
    let hoist = format!(
        "{} of them are integer arithmetic. Where that computes addresses, hoist it out of the loop or into instruction offsets.",
        words::share(integer_share)
    );
    let interleave = "Schedule them between matrix instructions that do not depend on them, such as those of the next tile.";
    let is_addressing = integer_share >= 1.0 / 3.0;
    let draft = draft.with([("integer_share", integer_share)]).advises(
        is_addressing,
        Tactic::HoistArithmetic,
        hoist,
    );
    Some(draft.advises(has_matrix && !is_addressing, Tactic::Interleave, interleave))
}

pub(super) fn dependencies(case: &Case<'_>) -> Option<Draft> {
    // Once such an instruction issues its pipe is busy, so all its share of the ledger is stall.
    let is_held = |row: &RowCost| {
        row.unit == Some(case.pipe_state())
            && !case.is_saturated(row)
            && case.producer(row).is_some_and(|it| it.delay == Delay::Stall)
    };
    let group =
        case.group(|row| if row.ledger.valu > 0 && is_held(row) { row.ledger.valu } else { 0 })?;
    let (worst, resident) = (group.rows[0], case.pipe.resident_cycles);
    let producer = case.producer(worst)?;
    let evidence = format!(
        "It stalls for {} on average, and reads {} from the {}. Such stalls leave their unit idle for {} of SIMD time.",
        count(mean(worst.stall_cycles, worst.hits), "cycle"),
        producer.registers,
        words::place(&producer.writer),
        percent(group.stake, resident),
    );
    let figures = [
        ("mean_stall_cycles", fraction(worst.stall_cycles, worst.hits)),
        ("ready_but_idle_share", fraction(group.stake, resident)),
    ];
    let draft = case
        .draft(Pattern::Dependencies, &group, &[Entry::Valu])
        .says("Arithmetic waits for earlier results", evidence);
    Some(draft.with(figures).advises(
        true,
        Tactic::Interleave,
        "Interleave independent chains, each with registers of its own.",
    ))
}

/// Whether the loop around `row` is so short, and runs so often, that unrolling could pay.
fn can_unroll(case: &Case<'_>, row: &RowCost) -> bool {
    case.loop_of(row).is_some_and(|around| {
        fraction(around.instructions, around.iterations) <= LONGEST_TO_UNROLL
            && around.iterations_per_wave[1] >= 4
    })
}

pub(super) fn scalar_work(case: &Case<'_>) -> Option<Draft> {
    let is_scalar =
        |row: &RowCost| row.unit.is_some_and(|state| is_scalar_work(state, row.semantics.unit));
    let group = case.group(|row| {
        if is_scalar(row) && !row.loops.is_empty() { row.scalar_ledger_cycles } else { 0 }
    })?;
    let draft = case
        .draft(Pattern::ScalarWork, &group, &[Entry::Scalar])
        .says("Scalar instructions hold up the loop", String::new());
    let (draft, _) = mix(case, draft, (&group, "scalar instruction"), is_scalar)?;
    let is_short = can_unroll(case, group.rows[0]);
    let draft = draft.advises(
        is_short,
        Tactic::Unroll,
        "Unroll the loop, so that its counting and branching are paid less often.",
    );
    Some(draft.advises(!is_short, Tactic::HoistArithmetic, "Hoist what does not change out of the loop, and step addresses in place of computing them anew."))
}

pub(super) fn gaps(case: &Case<'_>) -> Option<Draft> {
    let is_open = |row: &RowCost| {
        !case.is_saturated(row) && case.producer(row).is_none_or(|it| it.delay != Delay::Gap)
    };
    let group = case
        .group(|row| if row.ledger.nothing > 0 && is_open(row) { row.ledger.nothing } else { 0 })?;
    let (worst, cycles) = (group.rows[0], group.sum(|row| row.idle_cycles));
    let evidence = format!(
        "A wave has no instruction to issue for {} before this one, and in such gaps for {}.",
        count(mean(worst.idle_cycles, worst.hits), "cycle"),
        case.share(cycles)
    );
    let is_header =
        case.loop_of(worst).is_some_and(|around| around.header == worst.instruction.place.address);
    let runs_once = worst.loops.is_empty() && case.has_waves_to_merge();
    let misses = runs_once.then(|| {
        case.of.device.counters_for(
            "whether instruction fetch is the cause",
            Measurement::InstructionCacheMisses,
        )
    });
    let draft = case
        .draft(Pattern::Gaps, &group, &[Entry::Nothing])
        .says("Waves have no instruction ready", evidence);
    Some(
        draft
            .with([
                case.wave_share(cycles),
                ("mean_idle_cycles", fraction(worst.idle_cycles, worst.hits)),
            ])
            .advises(
                is_header && can_unroll(case, worst),
                Tactic::Unroll,
                "This gap follows the branch that closes the loop, so unroll the loop.",
            )
            .advises(
                runs_once,
                Tactic::MoreWorkPerWave,
                "Each wave pays this once, so launch fewer waves that each do more.",
            )
            .remarks(misses.unwrap_or_default()),
    )
}
