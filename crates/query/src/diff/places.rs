//! Where the cycles went.

use wavesight_analysis::diff::{Change, Comparison, PipeChange};

use super::figures::{self, relative};
use crate::columns::Align::{self, Elastic, Left, Right};
use crate::layout::{self, amount};
use crate::sheet::{Cell, ComparedPlace, Link, Section, Table, Tone, row};

/// A change of less than this share of wave life is not worth a row.
const LEAST_SHARE: f64 = 0.002;
const SOURCE_COLUMNS: usize = 20;
const CYCLES: [&str; 3] = ["A", "B", "change"];
const PER_WAVE: &str = "cycles per wave";

fn matters(one: &Comparison, change: Change) -> bool {
    let life = one.wave_life_cycles.change;
    change.growth().abs() >= LEAST_SHARE * life.before.max(life.after)
}

/// In quotes, a mnemonic or a source line finds no longer one.
fn whole_search(text: &str) -> Link {
    Link::DiffSearch(format!("\"{text}\""))
}

/// A titled table, unless it has no rows.
fn section(title: &str, caption: &str, table: Table) -> Option<Section> {
    (!table.rows.is_empty()).then(|| Section::new(title, caption).table(table))
}

/// A table of named changes, each with a bar, and then the columns `more`.
fn with_bars(more: &[(&'static str, Align)]) -> Table {
    let cycles = CYCLES.map(|title| (title, Right));
    Table::new(&[], &[&[("", Left)][..], &cycles, &[("", Right), ("", Left)], more].concat())
}

/// The changes by state, by entry of the ledger, by mnemonic, by source line and by instruction.
pub fn sections(one: &Comparison, top: usize) -> Vec<Section> {
    let parts = one.split.iter().filter(|part| matters(one, part.cycles_per_wave)).take(top);
    let greatest = one.split.first().map_or(1.0, |part| part.cycles_per_wave.growth().abs());
    let mut states = with_bars(&[]);
    for part in parts {
        let name = format!("{} {}", part.state, part.part);
        let change = part.cycles_per_wave;
        let [a, b, growth] = figures::cycles(change);
        row!(states, name, a, b, growth, relative(change), figures::bar(change, greatest));
    }

    let mut kinds = Table::new(&CYCLES, &[("executions", Right), ("mnemonic", Elastic)]);
    for kind in one.kinds.iter().filter(|kind| matters(one, kind.cycles_per_wave)).take(top) {
        let [before, after] = [kind.hits_per_wave.before, kind.hits_per_wave.after].map(amount);
        let hits = if before == after { before } else { format!("{before} → {after}") };
        let [a, b, growth] = figures::cycles(kind.cycles_per_wave);
        let search = whole_search(&kind.mnemonic);
        row!(kinds, a, b, growth, hits, Cell::new(Tone::Code, &kind.mnemonic).link(search));
    }

    let mut lines = Table::new(&CYCLES, &[("in A", Left), ("in B", Left)]);
    for line in one.lines.iter().filter(|line| matters(one, line.cycles_per_wave)).take(top) {
        let [old, new] = [&line.before, &line.after].map(|frame| {
            frame.as_ref().map_or("-".into(), |one| {
                let name = |columns| layout::source_line(&one.file, one.line, columns);
                Cell::from(name(32)).link(whole_search(&name(usize::MAX)))
            })
        });
        let [a, b, growth] = figures::cycles(line.cycles_per_wave);
        row!(lines, a, b, growth, old, new);
    }
    let all = [
        section("Wave time", PER_WAVE, states),
        one.matrix.as_ref().and_then(|pipe| ledger("Idle matrix pipe", pipe)),
        one.valu.as_ref().and_then(|pipe| ledger("Idle VALU", pipe)),
        section("By kind of instruction", PER_WAVE, kinds),
        section("By source line", PER_WAVE, lines),
        instructions(one, top),
    ];
    all.into_iter().flatten().collect()
}

fn instructions(one: &Comparison, top: usize) -> Option<Section> {
    let last = [("in A", Right), ("in B", Right), ("instruction", Elastic), ("source", Left)];
    let mut table = Table::new(&CYCLES, &last);
    for place in
        one.instructions.iter().filter(|place| matters(one, place.cycles_per_wave)).take(top)
    {
        let Some(instruction) = place.after.as_ref().or(place.before.as_ref()) else { continue };
        let [old, new] = [&place.before, &place.after].map(|instruction| {
            instruction.as_ref().map_or("-".into(), |one| format!("{:#x}", one.place.address))
        });
        let source = instruction.source.first().map(|one| {
            Cell::new(Tone::Faint, layout::source_line(&one.file, one.line, SOURCE_COLUMNS))
        });
        let [a, b, growth] = figures::cycles(place.cycles_per_wave);
        let [in_a, in_b] = [&place.before, &place.after].map(|instruction| {
            let place = instruction.as_ref()?.place;
            Some(ComparedPlace { code_object: Some(place.code_object), address: place.address })
        });
        let text = Cell::new(Tone::Code, &instruction.text).link(Link::Compared { in_a, in_b });
        row!(table, a, b, growth, old, new, text, source);
    }
    section("By instruction", PER_WAVE, table)
}

fn ledger(title: &str, pipe: &PipeChange) -> Option<Section> {
    let size = |change: Change| change.growth().abs();
    let entries = pipe.ledger.iter().filter(|one| one.idle_cycles_per_wave != Change::default());
    let mut entries = Vec::from_iter(entries);
    entries.sort_by(|one, other| {
        size(other.idle_cycles_per_wave).total_cmp(&size(one.idle_cycles_per_wave))
    });
    let greatest = size(entries.first()?.idle_cycles_per_wave);
    let mut table = with_bars(&[("wave time", Right)]);
    for one in entries {
        let idle = one.idle_cycles_per_wave;
        let own = Cell::new(figures::tone(one.cycles_per_wave), relative(one.cycles_per_wave));
        let [a, b, growth] = figures::cycles(idle);
        let bar = figures::bar(idle, greatest);
        row!(table, one.entry.to_string(), a, b, growth, relative(idle), bar, own);
    }
    section(title, "cycles per wave, by what the SIMD's waves were doing", table)
}
