//! The costliest places: source lines or basic blocks, instructions, waits and barriers.

use wavesight_analysis::{Barrier, DispatchReport, InstructionRef, LineCost, WaitLink};
use wavesight_capture::SourceFrame;
use wavesight_isa::{Control, mnemonic};

use crate::columns::Align::{Elastic, Left};
use crate::layout::{self, count, fraction, mean, number, percent, share};
use crate::sheet::{Cell, Link, Section, Table, Tone, row};

const SOURCE_COLUMNS: usize = 30;
/// A wait with less of wave time is left out, and so is a barrier with less than twice that.
const MIN_SHARE: f64 = 0.005;
const BY_SHARE: &str = "by share of wave time";

pub fn sections(one: &DispatchReport, top: usize) -> Vec<Section> {
    if one.costs.hotspots.is_empty() {
        return Vec::new();
    }
    let mut all = vec![source(one, top), instructions(one, top)];
    all.extend(waits(&one.costs.waits, top.div_ceil(2)));
    all.extend(barriers(&one.costs.barriers, top.div_ceil(2)));
    all
}

/// The innermost frame that has a line.
pub fn named_frame(source: &[SourceFrame]) -> Option<&SourceFrame> {
    source.iter().find(|frame| frame.line > 0)
}

fn line(source: &[SourceFrame]) -> Option<String> {
    let frame = named_frame(source)?;
    Some(layout::source_line(&frame.file, frame.line, SOURCE_COLUMNS))
}

/// `0x1f40 (gemm.py:17)`.
pub fn at(address: u64, source: &[SourceFrame]) -> String {
    line(source).map_or(format!("{address:#x}"), |line| format!("{address:#x} ({line})"))
}

/// `ds_read_b128 at 0x1f40 (gemm.py:17)`. A wait keeps its operands, which say what it waits for.
pub fn brief(instruction: &InstructionRef) -> String {
    let text = match Control::of(&instruction.text) {
        Control::Wait | Control::TranslationWait => &instruction.text,
        _ => mnemonic(&instruction.text),
    };
    format!("{text} at {}", at(instruction.place.address, &instruction.source))
}

fn source(one: &DispatchReport, top: usize) -> Section {
    let source = &one.source;
    // A listing's totals cover more waves than `wave_cycles` does.
    let costliest = &one.costs.hotspots[0];
    let share_of = |cycles: u64| share(costliest.share * fraction(cycles, costliest.cycles));
    if source.has_line_table && !source.one_line_dominates {
        let mut table =
            Table::new(&["own", "with inlined"], &[("line", Left), ("function", Elastic)]);
        let lines = source.lines.iter().take(top);
        let several =
            lines.clone().any(|line| line.frame.function != source.lines[0].frame.function);
        for LineCost { frame, cost, .. } in lines {
            let (own, inclusive) = (cost.self_cycles, cost.inclusive_cycles);
            let place = layout::source_line(&frame.file, frame.line, 44);
            let place =
                place.strip_suffix(":0").map_or(place.clone(), |file| format!("{file}, no line"));
            let function = frame.function.as_deref().filter(|_| several);
            row!(
                table,
                share_of(own),
                (inclusive > own).then(|| share_of(inclusive)),
                Cell::from(place).link(Link::Line { file: frame.file.clone(), line: frame.line }),
                function.map(|name| Cell::new(Tone::Code, layout::kernel_name(name, 40))),
            );
        }
        return Section::new("Costliest source lines", BY_SHARE).table(table);
    }
    let why = if source.has_line_table {
        "one source line holds most of the instructions"
    } else {
        "there is no line table"
    };
    if source.blocks.len() < 2 {
        return Section::new("No source lines", why);
    }
    let mut table = Table::new(&["share", "hits", "instructions", "from", "to"], &[]);
    for block in source.blocks.iter().take(top) {
        row!(
            table,
            share_of(block.cycles),
            number(block.hits),
            number(block.instructions),
            Cell::at(block.place, format!("{:#x}", block.place.address)),
            Cell::new(Tone::Code, format!("{:#x}", block.last_address)),
        );
    }
    Section::new("Costliest basic blocks", why).table(table)
}

fn instructions(one: &DispatchReport, top: usize) -> Section {
    let figures = ["share", "hits", "cycles each", "address"];
    let mut table = Table::new(&figures, &[("instruction", Elastic), ("source", Left)]);
    for cost in one.costs.hotspots.iter().take(top) {
        row!(
            table,
            share(cost.share),
            number(cost.hits),
            mean(cost.cycles, cost.hits),
            format!("{:#x}", cost.instruction.place.address),
            Cell::instruction(&cost.instruction),
            line(&cost.instruction.source),
        );
    }
    let basis =
        if one.hotspots_from_listing { "by code.json's totals for all waves" } else { BY_SHARE };
    Section::new("Costliest instructions", basis).table(table)
}

fn waits(links: &[WaitLink], top: usize) -> Option<Section> {
    let figures = ["share", "waited", "cycles", "address"];
    let mut table = Table::new(&figures, &[("instruction", Elastic), ("source", Left)]);
    for link in links.iter().filter(|link| link.share >= MIN_SHARE).take(top) {
        row!(
            table,
            share(link.share),
            layout::whole_percent(link.waited_hits, link.hits),
            mean(link.cycles, link.waited_hits),
            format!("{:#x}", link.wait.place.address),
            Cell::instruction(&link.wait).link(Link::Wait {
                code_object: link.wait.place.code_object,
                address: link.wait.place.address,
                load: link.load.place.address
            }),
            line(&link.wait.source),
        );
        let distance = count(link.median_distance_cycles.round() as u64, "cycle");
        let iteration = if link.from_earlier_iteration { ", past iteration" } else { "" };
        let text = format!("  └ {}, {distance} earlier{iteration}", brief(&link.load));
        table.note(Cell::new(Tone::Faint, text).link(link.load.place.into()));
    }
    let caption = format!("{BY_SHARE}, each with what it waits for");
    (!table.rows.is_empty()).then(|| Section::new("Costliest waits", caption).table(table))
}

fn barriers(barriers: &[Barrier], top: usize) -> Option<Section> {
    let mut table = Table::new(&[""], &[("", Left), ("", Elastic)]);
    for barrier in barriers.iter().filter(|one| one.share >= 2.0 * MIN_SHARE).take(top) {
        let last = barrier.last_wave_counts.iter().enumerate().max_by_key(|&(_, times)| times);
        let doing = barrier.last_wave_cycles.parts().max_by_key(|&(_, cycles)| cycles);
        let cause = last.zip(doing).map(|((wave, &times), (entry, cycles))| {
            let doing = percent(cycles, barrier.spread_cycles);
            let often = percent(times, barrier.meetings);
            let link =
                barrier.last_wave_instruction.as_ref().map(|instruction| instruction.place.into());
            Cell { link, ..format!("{entry} {doing}; wave {wave} is last in {often}").into() }
        });
        let place = Cell::at(
            barrier.instruction.place,
            at(barrier.instruction.place.address, &barrier.instruction.source),
        );
        row!(table, share(barrier.share), place, cause);
    }
    let caption = format!("{BY_SHARE}, with what holds up the last wave");
    (!table.rows.is_empty()).then(|| Section::new("Costliest barriers", caption).table(table))
}
