//! One wave cycle by cycle, and the list of waves.

use std::io::{self, Write};

use anstyle::Style;
use wavesight_analysis::annotate::{Timeline, TimelineStep, WaveEntry};
use wavesight_analysis::check::WaveId;
use wavesight_isa::mnemonic;
use wavesight_query::columns::Align::{Elastic, Left, Right};
use wavesight_query::columns::Columns;
use wavesight_query::layout::{self, count, number};

use super::heat;
use crate::output::FAINT;

const CHART_COLUMNS: usize = 16;
/// The column of the instructions, where notes start.
const TEXT: usize = 6;
/// A wait that takes no longer than this did not have to wait.
const LONGEST_ISSUE_SLOT: u64 = 4;

pub fn write(out: &mut impl Write, timeline: &Timeline, wide: bool) -> io::Result<()> {
    let (Some(first), Some(last)) = (timeline.steps.first(), timeline.steps.last()) else {
        return Ok(());
    };
    let offset = |step: &TimelineStep| step.attempt_cycle.abs_diff(first.attempt_cycle);
    let span = (offset(last) + last.cycles).max(1) as f64;
    let columns = [
        ("cycle", Right),
        ("idle", Right),
        ("takes", Right),
        ("stall", Right),
        ("", Left),
        ("address", Right),
        ("instruction", Elastic),
    ];
    let mut table = Columns::new(&columns).wide(wide);
    for step in &timeline.steps {
        let column = |cycles: u64| (cycles as f64 / span * CHART_COLUMNS as f64) as usize;
        let start = column(offset(step)).min(CHART_COLUMNS - 1);
        let length = (step.cycles as f64 / span * CHART_COLUMNS as f64).round() as usize;
        let mark = if length == 0 { "·".into() } else { "█".repeat(length) };
        let figure = |cycles: u64| if cycles > 0 { number(cycles) } else { String::new() };
        let (hot, plain) = (heat(step.cycles as f64 / span / 2.0), Style::new());
        table.styled_row([
            (plain, number(offset(step))),
            (FAINT, figure(step.idle_cycles)),
            (hot, number(step.cycles)),
            (plain, figure(step.stall_cycles)),
            (hot, " ".repeat(start) + &mark),
            (FAINT, format!("{:#x}", step.place.address)),
            (hot, step.instruction.clone()),
        ]);
        for load in step.waits_for.iter().filter(|_| step.cycles > LONGEST_ISSUE_SLOT) {
            let mnemonic = mnemonic(&load.instruction);
            let sign = if load.issue_cycle < first.attempt_cycle { "-" } else { "" };
            let issued = number(load.issue_cycle.abs_diff(first.attempt_cycle));
            let address = load.place.address;
            table.note(TEXT, FAINT, format!("↳ {address:#x} {mnemonic} at {sign}{issued}"));
        }
    }
    writeln!(out)?;
    table.write(out)?;
    let mut legend = format!(
        "Cycle 0 is {} on the engine's clock. ↳ what a wait waited for, and when that issued.",
        first.attempt_cycle
    );
    if timeline.steps_truncated {
        let shown = count(timeline.steps.len() as u64, "instruction");
        legend +=
            &format!(" These are the first {shown}; choose others with --cycles or --iterations.");
    }
    writeln!(out, "\n  {FAINT}{}{FAINT:#}", layout::wrap(&legend, 2, "  "))
}

pub fn write_waves(out: &mut impl Write, waves: &[WaveEntry]) -> io::Result<()> {
    let titles = ["wave", "engine", "CU", "SIMD", "slot", "begin", "end", "instructions", "life"];
    let columns = titles.map(|title| (title, Right)).into_iter().chain([("", Left)]);
    let mut table = Columns::new(&Vec::from_iter(columns));
    let longest = waves.iter().map(WaveEntry::life).fold(1, u64::max);
    for wave in waves {
        let WaveId { begin_cycle, cu, simd, slot, .. } = wave.id;
        let place = [wave.engine, cu.into(), simd.into(), slot.into()].map(u64::from);
        let times = [begin_cycle, wave.end_cycle].map(|time| time.max(0) as u64);
        let figures =
            [&[wave.number][..], &place, &times, &[wave.instructions, wave.life()]].concat();
        let bar = layout::bar(wave.life() as f64 / longest as f64, CHART_COLUMNS);
        table.row(figures.into_iter().map(number).chain([bar]));
    }
    writeln!(out)?;
    table.write(out)
}
