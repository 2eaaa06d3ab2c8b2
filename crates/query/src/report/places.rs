//! The costliest places: source lines or basic blocks, instructions, waits and barriers.

use std::io::{self, Write};

use wavesight_analysis::{Barrier, DispatchReport, Spot};
use wavesight_capture::SourceFrame;
use wavesight_isa::{Control, mnemonic};

use super::{heading, share};
use crate::columns::Align::{Elastic, Left, Right};
use crate::columns::Columns;
use crate::layout::{self, count, number, percent};
use crate::style::FAINT;

const SOURCE_COLUMNS: usize = 30;
/// A wait or a barrier with less of wave life is left out.
const MIN_SHARE: f64 = 0.005;

pub fn write(out: &mut impl Write, one: &DispatchReport, top: usize) -> io::Result<()> {
    if one.costs.hotspots.is_empty() {
        return Ok(());
    }
    write_source(out, one, top)?;
    write_instructions(out, one, top)?;
    write_waits(out, one, top)?;
    write_barriers(out, &one.costs.barriers, top.div_ceil(2))
}

fn line(source: &[SourceFrame]) -> String {
    let frame = source.iter().find(|frame| frame.line > 0);
    frame.map(|it| layout::source_line(&it.file, it.line, SOURCE_COLUMNS)).unwrap_or_default()
}

/// `0x1f40 (gemm.py:17)`.
pub fn at(address: u64, source: &[SourceFrame]) -> String {
    match line(source) {
        line if line.is_empty() => format!("{address:#x}"),
        line => format!("{address:#x} ({line})"),
    }
}

/// A wait's operands say what it waits for; those of other instructions are only registers.
pub fn brief(spot: &Spot) -> &str {
    let text = spot.instruction.as_str();
    match Control::of(text) {
        Control::Wait | Control::TranslationWait => text,
        _ => mnemonic(text),
    }
}

fn write_source(out: &mut impl Write, one: &DispatchReport, top: usize) -> io::Result<()> {
    let source = &one.source;
    // A listing's totals cover more waves than `wave_cycles` does.
    let costliest = &one.costs.hotspots[0];
    let share_of =
        |cycles: u64| share(costliest.share * cycles as f64 / costliest.cycles.max(1) as f64);
    if source.has_line_table && !source.one_line_dominates {
        heading(out, "Costliest source lines", "by share of wave time")?;
        let columns =
            [("own", Right), ("with inlined", Right), ("line", Left), ("function", Elastic)];
        let mut table = Columns::new(&columns);
        let rows = source.lines.iter().take(top);
        let several = rows.clone().any(|row| row.function != source.lines[0].function);
        for row in rows {
            let inlines = row.cost.inclusive_cycles > row.cost.self_cycles;
            let place = layout::source_line(&row.file, row.line, 44);
            table.row([
                share_of(row.cost.self_cycles),
                if inlines { share_of(row.cost.inclusive_cycles) } else { String::new() },
                place.strip_suffix(":0").map_or(place.clone(), |file| format!("{file}, no line")),
                row.function
                    .as_deref()
                    .filter(|_| several)
                    .map(|name| layout::kernel_name(name, 40))
                    .unwrap_or_default(),
            ]);
        }
        return table.write(out);
    }
    let why = if source.has_line_table {
        "one source line holds most of the instructions"
    } else {
        "there is no line table"
    };
    if source.blocks.len() < 2 {
        return heading(out, "No source lines", why);
    }
    heading(out, "Costliest basic blocks", why)?;
    let titles = ["share", "hits", "instructions", "from", "to"];
    let mut table = Columns::new(&titles.map(|title| (title, Right)));
    for block in source.blocks.iter().take(top) {
        let [from, to] = [block.place.address, block.last_address].map(|it| format!("{it:#x}"));
        table.row([
            share_of(block.cycles),
            number(block.hits),
            number(block.instructions),
            from,
            to,
        ]);
    }
    table.write(out)
}

fn write_instructions(out: &mut impl Write, one: &DispatchReport, top: usize) -> io::Result<()> {
    let basis = if one.hotspots_from_listing {
        "by code.json's totals for all waves"
    } else {
        "by share of wave time"
    };
    heading(out, "Costliest instructions", basis)?;
    let figures = ["share", "hits", "cycles each", "address"].map(|title| (title, Right));
    let mut table =
        Columns::new(&[&figures[..], &[("instruction", Elastic), ("source", Left)]].concat());
    for row in one.costs.hotspots.iter().take(top) {
        table.row([
            share(row.share),
            number(row.hits),
            number(row.cycles / row.hits.max(1)),
            format!("{:#x}", row.spot.place.address),
            row.spot.instruction.clone(),
            line(&row.spot.source),
        ]);
    }
    table.write(out)
}

fn write_waits(out: &mut impl Write, one: &DispatchReport, top: usize) -> io::Result<()> {
    let links = one.costs.waits.iter().filter(|link| link.share >= MIN_SHARE);
    let links = Vec::from_iter(links.take(top.div_ceil(2)));
    if links.is_empty() {
        return Ok(());
    }
    heading(out, "Costliest waits", "by share of wave time, each with what it waits for")?;
    let figures = ["share", "waited", "cycles", "address"].map(|title| (title, Right));
    let mut table =
        Columns::new(&[&figures[..], &[("instruction", Elastic), ("source", Left)]].concat());
    for link in links {
        table.row([
            share(link.share),
            format!("{:.0}%", 100.0 * link.waited_hits as f64 / link.hits as f64),
            number(link.cycles / link.waited_hits.max(1)),
            format!("{:#x}", link.wait.place.address),
            link.wait.instruction.clone(),
            line(&link.wait.source),
        ]);
        let mut text = format!(
            "  └ {} at {}, {} earlier",
            brief(&link.load),
            at(link.load.place.address, &link.load.source),
            count(link.median_distance_cycles.round() as u64, "cycle"),
        );
        text.extend(link.from_earlier_iteration.then_some(", past iteration"));
        table.note(0, FAINT, text);
    }
    table.write(out)
}

fn write_barriers(out: &mut impl Write, barriers: &[Barrier], top: usize) -> io::Result<()> {
    let barriers =
        Vec::from_iter(barriers.iter().filter(|it| it.share >= 2.0 * MIN_SHARE).take(top));
    if !barriers.is_empty() {
        heading(
            out,
            "Costliest barriers",
            "by share of wave time, with what holds up the last wave",
        )?;
    }
    for barrier in barriers {
        let place = at(barrier.spot.place.address, &barrier.spot.source);
        let mut text = format!("{:>5}  {place}", share(barrier.share));
        let last = barrier.last_wave_counts.iter().enumerate().max_by_key(|&(_, times)| times);
        let doing = barrier.last_wave_cycles.parts().max_by_key(|&(_, cycles)| cycles);
        text.extend(last.zip(doing).map(|((wave, &times), (entry, cycles))| {
            let (doing, often) =
                (percent(cycles, barrier.spread_cycles), percent(times, barrier.meetings));
            format!(": {entry} {doing}; wave {wave} is last in {often}")
        }));
        writeln!(out, "  {}", layout::clip(&text, layout::WIDTH - 2))?;
    }
    Ok(())
}
