//! A ranking as a table for each kernel.

use std::collections::HashMap;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;
use wavesight_analysis::diff::{KernelRanking, Ranking, Standing};

use super::names;
use crate::columns::Align::{self, Left, Right};
use crate::columns::GAP;
use crate::diff::figures;
use crate::layout::{self, WIDTH, count, share};
use crate::sheet::{Cell, Section, Table, TableRow, Tone};
use crate::style::HEADING;
use crate::{FrontEnd, Hint};

const COLUMNS: [(&str, Align); 8] = [
    ("rank", Right),
    ("variant", Left),
    ("cycles", Right),
    ("µs", Right),
    ("change", Right),
    ("", Left),
    ("bound", Left),
    ("utilisation", Right),
];
/// The index of the column of names, which takes what the others leave but at least so much.
const NAME: usize = 1;
const LEAST_NAME_COLUMNS: usize = 10;

/// Writes the tables of the first `top` kernels for a terminal.
pub fn write(
    out: &mut impl Write,
    ranking: &Ranking,
    top: usize,
    front: FrontEnd,
) -> io::Result<()> {
    let shown = &ranking.kernels[..top.max(1).min(ranking.kernels.len())];
    let omitted = ranking.kernels.len() - shown.len();
    for (nth, kernel) in shown.iter().enumerate() {
        let namesakes = ranking.kernels.iter().filter(|other| other.kernel == kernel.kernel);
        let launch =
            (namesakes.count() > 1).then(|| format!(", as in dispatch {}", kernel.dispatch));
        let launch = launch.unwrap_or_default();
        let name = layout::kernel_name(&kernel.kernel, WIDTH - launch.len());
        writeln!(out, "{}{HEADING}{name}{HEADING:#}{launch}", if nth > 0 { "\n" } else { "" })?;
        section(kernel).write_body(out, front)?;
    }
    if omitted > 0 {
        let more = count(omitted as u64, "more kernel");
        writeln!(out, "\nNot shown: {more}. {}", Hint::MoreRows.words(front))?;
    }
    Ok(())
}

fn section(KernelRanking { variants, .. }: &KernelRanking) -> Section {
    let ranks = || variants.iter().filter_map(|one| one.rank);
    let leaders = ranks().filter(|&rank| rank == 1).count();
    let has_winner = leaders == 1 && ranks().count() > 1;
    let mut rows = Vec::from_iter(variants.iter().map(|one| cells(one, has_winner)));

    let mut given = vec![""; variants.len()];
    variants.iter().for_each(|one| given[one.index] = &one.name);
    let names = names::distinct(&given, room_for_names(&rows));
    for (row, one) in rows.iter_mut().zip(variants) {
        row[NAME] = Cell::new(Tone::Code, &names[one.index]);
    }
    let mut table = Table::new(&[], &COLUMNS);
    table.rows.extend(rows.into_iter().map(|row| TableRow::Cells(row.into())));
    let tie = (leaders > 1).then(|| {
        format!("{leaders} variants share rank 1: the captures do not show which is fastest.")
    });
    Section::default().table(table).paragraphs(tie.into_iter().chain(reasons(variants, &names)))
}

/// The row of `one`, without its name.
fn cells(one: &Standing, has_winner: bool) -> [Cell; COLUMNS.len()] {
    let verdict = match (one.rank, one.verdict) {
        (None, _) => Cell::new(Tone::Warning, "not ranked"),
        (_, Some(verdict)) => figures::time_verdict(verdict)[0].clone(),
        (_, None) => has_winner.then(|| Cell::new(Tone::Good, "fastest")).into(),
    };
    let pipes = [("matrix", one.matrix_utilisation), ("VALU", one.valu_utilisation)];
    let utilisation =
        pipes.into_iter().find_map(|(pipe, busy)| Some(format!("{} {pipe}", share(busy?))));
    [
        one.rank.map_or("-".into(), |rank| rank.to_string()).into(),
        Cell::default(),
        one.time.as_ref().map(layout::time_cell).into(),
        one.time.and_then(|time| time.microseconds).map(layout::microseconds).into(),
        one.time_cycles.as_ref().map(figures::judged_change).into(),
        verdict,
        one.bound.map(|bound| bound.kind.to_string()).into(),
        utilisation.into(),
    ]
}

fn room_for_names(rows: &[[Cell; COLUMNS.len()]]) -> usize {
    let taken = COLUMNS.iter().enumerate().filter_map(|(column, (title, _))| {
        let widest = rows.iter().map(|row| row[column].text.width()).max();
        widest.filter(|&widest| widest > 0).map(|widest| GAP + widest.max(title.width()))
    });
    WIDTH.saturating_sub(GAP + taken.sum::<usize>()).max(LEAST_NAME_COLUMNS)
}

/// Each distinct reason once, after the names of the variants that have it.
fn reasons(variants: &[Standing], names: &[String]) -> Vec<String> {
    let (mut numbers, mut all) = (HashMap::new(), Vec::<(&str, Vec<&str>)>::new());
    for (reason, one) in variants.iter().filter_map(|one| Some((one.reason.as_deref()?, one))) {
        let number = *numbers.entry(reason).or_insert_with(|| {
            all.push((reason, Vec::new()));
            all.len() - 1
        });
        all[number].1.push(&names[one.index]);
    }
    all.into_iter().map(|(reason, names)| format!("{}: {reason}", names.join(", "))).collect()
}
