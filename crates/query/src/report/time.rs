//! Where the time goes: by state, by loop, and on the matrix pipe.

use std::cmp::Reverse;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use wavesight_analysis::{Costs, DispatchReport, Entry, Loop, Pipe, Split};

use super::places;
use super::{heading, paragraph, share};
use crate::columns::Align::{Elastic, Left, Right};
use crate::columns::Columns;
use crate::layout::{self, count, number, percent};
use crate::style::{FAINT, HEADING};

/// Smaller parts go unnamed.
const MIN_SHARE: f64 = 0.01;
const SPLIT_COLUMNS: usize = 24;
const LEDGER_COLUMNS: usize = 44;

const PLAIN: Style = Style::new();
const WORKING: Style = AnsiColor::Green.on_default();
const STALLED: Style = AnsiColor::Red.on_default();
const WAITING: Style = AnsiColor::Yellow.on_default();
const OTHER: Style = AnsiColor::Blue.on_default();

pub fn write(out: &mut impl Write, one: &DispatchReport, top: usize) -> io::Result<()> {
    write_split(out, &one.costs.split_cycles, one.has_stalls)?;
    write_loops(out, one, top)?;
    one.costs.pipe().map_or(Ok(()), |pipe| write_pipe(out, &one.costs, pipe))
}

fn fraction(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

fn write_split(out: &mut impl Write, split: &Split, has_stalls: bool) -> io::Result<()> {
    let life = split.total();
    writeln!(out, "\n{HEADING}Where wave time goes{HEADING:#}")?;
    let states = [
        ("issuing", WORKING, split.issuing.total(), split.issuing.parts()),
        ("stalled", STALLED, split.stalled.total(), split.stalled.parts()),
        ("waiting", WAITING, split.waiting.total(), split.waiting.parts()),
        ("idle", OTHER, split.idle, Vec::new()),
    ];
    let states = states.into_iter().filter(|(state, ..)| has_stalls || *state != "stalled");
    for (state, style, cycles, mut parts) in states {
        parts.sort_by_key(|&(_, cycles)| Reverse(cycles));
        parts.retain(|&(_, cycles)| fraction(cycles, life) >= MIN_SHARE);
        let parts = parts.iter().take(3).map(|&(name, n)| format!("{name} {}", percent(n, life)));
        let parts = Vec::from_iter(parts).join(", ");
        let bar = layout::bar(fraction(cycles, life), SPLIT_COLUMNS);
        let padding = if parts.is_empty() { 0 } else { SPLIT_COLUMNS + 1 - bar.chars().count() };
        let gap = if bar.is_empty() && parts.is_empty() { "" } else { "  " };
        let share = percent(cycles, life);
        writeln!(out, "  {state:7} {share:>6}{gap}{style}{bar}{style:#}{:padding$}{parts}", "")?;
    }
    Ok(())
}

/// `total` ÷ `times`, with a decimal if it is small and not whole.
fn each(total: u64, times: u64) -> String {
    match fraction(total, times) {
        mean if mean < 10.0 && mean.fract() != 0.0 => format!("{mean:.1}"),
        mean => rounded(mean),
    }
}

fn rounded(cycles: f64) -> String {
    number(cycles.round() as u64)
}

fn write_loops(out: &mut impl Write, one: &DispatchReport, top: usize) -> io::Result<()> {
    let (costs, phases) = (&one.costs, one.costs.phase_cycles);
    let Some((main, others)) = costs.loops.split_first() else { return Ok(()) };
    let outside =
        [("before", phases.before), ("between loops", phases.between), ("after", phases.after)];
    let outside = outside.iter().filter(|&&(_, cycles)| cycles > 0);
    let mut text =
        format!("{}, {} of wave time", places::at(main.header, &main.source), share(main.share));
    text.extend(outside.map(|&(name, n)| format!(", {} {name}", percent(n, costs.wave_cycles))));
    heading(out, "Main loop", &text)?;
    for line in describe(main, one.has_stalls) {
        paragraph(out, &line)?;
    }
    let mut others = Vec::from_iter(others.iter().filter(|it| it.share >= MIN_SHARE));
    others.truncate(top.saturating_sub(1));
    if others.is_empty() {
        return Ok(());
    }
    let figures = ["share", "iterations", "period"].map(|title| (title, Right));
    let mut table = Columns::new(&[&figures[..], &[("other loops", Elastic), ("", Left)]].concat());
    for other in others {
        table.row([
            share(other.share),
            each(other.iterations, other.waves),
            rounded(other.period_cycles.mean),
            places::at(other.header, &other.source),
            other.parent.map(|parent| format!("inside {parent:#x}")).unwrap_or_default(),
        ]);
    }
    table.write(out)
}

fn describe(main: &Loop, has_stalls: bool) -> [String; 3] {
    let (period, split) = (main.period_cycles, main.split_cycles);
    let each_time = |total| each(total, main.iterations);
    let stalled = if has_stalls {
        format!(", {} stalled", each_time(split.stalled.total()))
    } else {
        " or stalled".into()
    };
    let mut mix = main.instruction_mix.parts();
    mix.sort_by_key(|&(_, hits)| Reverse(hits));
    let mix = mix.iter().filter(|&&(_, hits)| hits > 0).take(5);
    let mix = Vec::from_iter(mix.map(|&(unit, hits)| format!("{} {unit}", each_time(hits))));
    [
        format!(
            "{} iterations per wave; period {} (median {}, 95th percentile {})",
            each(main.iterations, main.waves),
            count(period.mean.round() as u64, "cycle"),
            rounded(period.median),
            number(period.p95),
        ),
        format!("each has {} instructions: {}", each_time(main.instructions), mix.join(", ")),
        format!(
            "and spends {} cycles issuing{stalled}, {} waiting and {} idle",
            each_time(split.issuing.total()),
            each_time(split.waiting.total()),
            each_time(split.idle),
        ),
    ]
}

fn write_pipe(out: &mut impl Write, costs: &Costs, pipe: &Pipe) -> io::Result<()> {
    let (is_matrix, resident) = (costs.matrix.is_some(), pipe.resident_cycles);
    let mut text = format!("busy {} of SIMD time", share(pipe.utilisation));
    let main = costs.loops.first();
    text.extend(main.map(|main| format!(", {} in the main loop", share(main.pipe_utilisation))));
    heading(
        out,
        if is_matrix { "Matrix pipe" } else { "VALU" },
        &format!("{text}; while it idles"),
    )?;
    let mut table = Columns::new(&[
        ("some wave is in", Left),
        ("wave time", Right),
        ("ledger", Right),
        ("at most", Right),
        ("", Left),
    ]);
    let mut entries = Vec::from_iter(pipe.idle_cycles.parts());
    entries.sort_by_key(|&(_, cycles)| Reverse(cycles));
    let longest =
        pipe.idle_bound_cycles.parts().map(|(_, cycles)| cycles).fold(resident / 2, u64::max);
    for (entry, cycles) in entries {
        let bound = pipe.idle_bound_cycles[entry];
        if fraction(cycles, resident) < MIN_SHARE && fraction(bound, resident) < 5.0 * MIN_SHARE {
            continue;
        }
        let [solid, whole] =
            [cycles, bound].map(|it| layout::bar(fraction(it, longest), LEDGER_COLUMNS));
        let light = "░".repeat(whole.chars().count() - solid.chars().count());
        let stall = entry == Entry::Valu && !is_matrix;
        table.styled_row([
            (PLAIN, if stall { "VALU stall".into() } else { entry.to_string() }),
            (
                PLAIN,
                percent(
                    if stall { costs.split_cycles.stalled.valu } else { pipe.wave_cycles[entry] },
                    costs.wave_cycles,
                ),
            ),
            (PLAIN, percent(cycles, resident)),
            (PLAIN, percent(bound, resident)),
            (colour(entry), solid + &light),
        ]);
    }
    table.write(out)?;
    let key = "The ledger (█) gives each idle cycle to one state. With ░, it is all that the state overlaps.";
    writeln!(out, "  {FAINT}{key}{FAINT:#}")?;
    if is_matrix && fraction(pipe.work_cycles, pipe.busy_cycles) > 1.0 + MIN_SHARE {
        let (work, busy) = (number(pipe.work_cycles), number(pipe.busy_cycles));
        paragraph(
            out,
            &format!(
                "Queued instructions overlap: their cycles sum to {work}, but cover only {busy}."
            ),
        )?;
    }
    if !pipe.unknown_opcodes.is_empty() {
        let opcodes = pipe.unknown_opcodes.join(", ");
        paragraph(
            out,
            &format!("Busy time is too low: the cycles of {opcodes} on this GPU are not known."),
        )?;
    }
    Ok(())
}

fn colour(entry: Entry) -> Style {
    match entry {
        Entry::VmemIssue | Entry::LdsIssue => STALLED,
        Entry::VmemWait | Entry::LdsWait | Entry::SmemWait | Entry::Barrier | Entry::StoreDrain => {
            WAITING
        }
        Entry::Valu | Entry::Scalar => WORKING,
        _ => OTHER,
    }
}
