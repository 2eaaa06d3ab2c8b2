//! Where the cycles went.

use std::io::{self, Write};

use wavesight_analysis::diff::{Change, Comparison, PipeChange, Verdict};

use super::figures::{self, amount, growth, plain, relative};
use crate::columns::Align::{self, Elastic, Left, Right};
use crate::columns::Columns;
use crate::layout;
use crate::style::{FAINT, HEADING};

/// A change of less than this share of wave life is not worth a row.
const LEAST_SHARE: f64 = 0.002;
const SOURCE_COLUMNS: usize = 20;
const CYCLES: [(&str, Align); 3] = [("A", Right), ("B", Right), ("change", Right)];

pub fn write(out: &mut impl Write, one: &Comparison, top: usize) -> io::Result<()> {
    let life = one.wave_life_cycles.change;
    let matters =
        |change: Change| change.growth().abs() >= LEAST_SHARE * life.before.max(life.after);
    if one.wave_life_cycles.verdict == Verdict::WithinNoise {
        writeln!(
            out,
            "\n{FAINT}Wave life is within its noise, so the changes below may be chance.{FAINT:#}"
        )?;
    }

    let parts =
        Vec::from_iter(one.split.iter().filter(|part| matters(part.cycles_per_wave)).take(top));
    let greatest = parts.first().map_or(1.0, |part| part.cycles_per_wave.growth().abs());
    let rows = parts.iter().map(|part| {
        let (name, change) = (format!("{} {}", part.state, part.part), part.cycles_per_wave);
        let last = [plain(relative(change)), figures::bar(change, greatest)];
        [&[plain(name)][..], &figures::cycles(change), &last].concat()
    });
    let columns = [&[("", Left)][..], &CYCLES, &[("", Right), ("", Left)]].concat();
    section(out, "Wave time", "cycles per wave", &columns, rows)?;

    for (title, pipe) in [("Idle matrix pipe", &one.matrix), ("Idle VALU", &one.valu)] {
        pipe.iter().try_for_each(|pipe| write_ledger(out, title, pipe))?;
    }

    let rows = one.kinds.iter().filter(|kind| matters(kind.cycles_per_wave)).map(|kind| {
        let Change { before, after, .. } = kind.hits_per_wave;
        let hits = if before == after {
            amount(before)
        } else {
            format!("{} → {}", amount(before), amount(after))
        };
        [&figures::cycles(kind.cycles_per_wave)[..], &[plain(hits), plain(&kind.mnemonic)]].concat()
    });
    let columns = [&CYCLES[..], &[("executions", Right), ("mnemonic", Elastic)]].concat();
    section(out, "By kind of instruction", "cycles per wave", &columns, rows)?;

    let rows = one.lines.iter().filter(|line| matters(line.cycles_per_wave)).map(|line| {
        let places = [&line.before, &line.after].map(|frame| {
            plain(
                frame
                    .as_ref()
                    .map_or("-".into(), |one| layout::source_line(&one.file, one.line, 32)),
            )
        });
        [&figures::cycles(line.cycles_per_wave)[..], &places].concat()
    });
    let columns = [&CYCLES[..], &[("in A", Left), ("in B", Left)]].concat();
    section(out, "By source line", "cycles per wave", &columns, rows)?;

    let rows = one.instructions.iter().filter(|place| matters(place.cycles_per_wave)).filter_map(
        |place| {
            let [old, new] = [&place.before, &place.after].map(|spot| {
                plain(spot.as_ref().map_or("-".into(), |one| format!("{:#x}", one.place.address)))
            });
            let spot = place.after.as_ref().or(place.before.as_ref())?;
            let source = spot
                .source
                .first()
                .map(|one| layout::source_line(&one.file, one.line, SOURCE_COLUMNS));
            let last = [old, new, plain(&spot.instruction), (FAINT, source.unwrap_or_default())];
            Some([&figures::cycles(place.cycles_per_wave)[..], &last].concat())
        },
    );
    let last = [("in A", Right), ("in B", Right), ("instruction", Elastic), ("source", Left)];
    section(out, "By instruction", "cycles per wave", &[&CYCLES[..], &last].concat(), rows)?;
    if one.truncated {
        writeln!(out, "  {FAINT}More with --top.{FAINT:#}")?;
    }
    Ok(())
}

fn write_ledger(out: &mut impl Write, title: &str, pipe: &PipeChange) -> io::Result<()> {
    let size = |change: Change| change.growth().abs();
    let mut entries = Vec::from_iter(
        pipe.ledger.iter().filter(|one| one.idle_cycles_per_wave != Change::default()),
    );
    entries.sort_by(|one, other| {
        size(other.idle_cycles_per_wave).total_cmp(&size(one.idle_cycles_per_wave))
    });
    let greatest = entries.first().map_or(1.0, |first| size(first.idle_cycles_per_wave));
    let rows = entries.iter().map(|one| {
        let idle = one.idle_cycles_per_wave;
        let own = (growth(one.cycles_per_wave).0, relative(one.cycles_per_wave));
        let last = [plain(relative(idle)), figures::bar(idle, greatest), own];
        [&[plain(one.entry.to_string())][..], &figures::cycles(idle), &last].concat()
    });
    let last = [("", Right), ("", Left), ("wave time", Right)];
    let columns = [&[("", Left)][..], &CYCLES, &last].concat();
    section(out, title, "cycles per wave, by what the SIMD's waves were doing", &columns, rows)
}

/// A titled table, unless it has no rows.
fn section(
    out: &mut impl Write,
    title: &str,
    unit: &str,
    columns: &[(&str, Align)],
    rows: impl Iterator<Item = Vec<figures::Cell>>,
) -> io::Result<()> {
    let (mut table, mut rows) = (Columns::new(columns), rows.peekable());
    if rows.peek().is_none() {
        return Ok(());
    }
    rows.for_each(|row| table.styled_row(row));
    writeln!(out, "\n{HEADING}{title}{HEADING:#}: {unit}")?;
    table.write(out)
}
