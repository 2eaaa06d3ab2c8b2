//! Costs beside the source text, and the tree of inlined functions.

use std::io::{self, Write};

use anstyle::Style;
use wavesight_analysis::Attributed;
use wavesight_analysis::annotate::{Annotation, SourceFile};
use wavesight_capture::base_name;
use wavesight_query::columns::Align::{Elastic, Left, Right};
use wavesight_query::columns::Columns;
use wavesight_query::layout::{self, fraction, percent};

use super::{Args, fine_bar, heat, share_text};
use crate::output::{Escaped, FAINT, HEADING, WARNING};

pub const NO_LINE_TABLE: &str = "the code has no line table. Compile with `hipcc -gline-tables-only`, \
    or run Triton without TRITON_DISABLE_LINE_INFO, and capture again";
const BAR_COLUMNS: usize = 8;
const LEGEND: &str = "self: its own instructions; total: with all that is inlined into it";
/// The columns that [`cost_cells`] fills.
const COSTS: usize = 3;

fn cost_cells(cost: Attributed, whole: u64, greatest: u64) -> [(Style, String); COSTS] {
    let own = fraction(cost.self_cycles, whole);
    let all = fraction(cost.inclusive_cycles, whole);
    let bar = fine_bar(fraction(cost.self_cycles, greatest), BAR_COLUMNS);
    [(heat(all), share_text(all)), (heat(own), share_text(own)), (heat(own), bar)]
}

pub fn write_lines(out: &mut impl Write, annotation: &Annotation, args: &Args) -> io::Result<()> {
    let whole = annotation.wave_cycles;
    let all_lines = annotation.files.iter().flat_map(|file| &file.lines);
    let greatest = all_lines.map(|line| line.cost.self_cycles).max().unwrap_or(0);
    for file in &annotation.files {
        let is_shown = |cycles: u64| cycles as f64 >= args.min_share * whole as f64;
        let mut lines =
            file.lines.iter().filter(|line| is_shown(line.cost.inclusive_cycles)).peekable();
        if lines.peek().is_none() {
            continue;
        }
        write_file_title(out, file, whole)?;
        let columns =
            [("total", Right), ("self", Right), ("", Left), ("line", Right), ("", Elastic)];
        let mut table = Columns::new(&columns).wide(args.wide);
        let mut previous = None;
        for line in lines {
            if args.min_share == 0.0
                && line.text.is_some()
                && previous.is_some_and(|last| line.line - last > 1)
            {
                table.note(COSTS + 1, FAINT, "⋯".into());
            }
            previous = Some(line.line);
            let text = match (line.line, &line.text) {
                (0, _) => "(code that belongs to no one line)".into(),
                (_, text) => text.as_deref().unwrap_or_default().replace('\t', "    "),
            };
            let ran = line.cost.inclusive_cycles > 0 && line.line > 0;
            let cells =
                [(FAINT, line.line.to_string()), (if ran { Style::new() } else { FAINT }, text)];
            table.styled_row(cost_cells(line.cost, whole, greatest).into_iter().chain(cells));
        }
        table.write(out)?;
    }
    writeln!(out, "\n  {FAINT}{LEGEND}{FAINT:#}")
}

fn write_file_title(out: &mut impl Write, file: &SourceFile, whole: u64) -> io::Result<()> {
    let path = Escaped(file.found_at.as_ref().unwrap_or(&file.file));
    writeln!(out, "\n{HEADING}{path}{HEADING:#}: {}", percent(file.self_cycles, whole))?;
    let Some(caveat) = &file.caveat else { return Ok(()) };
    writeln!(out, "  {WARNING}{}{WARNING:#}", layout::wrap(caveat, 2, "  "))
}

pub fn write_calls(out: &mut impl Write, annotation: &Annotation, args: &Args) -> io::Result<()> {
    let whole = annotation.wave_cycles;
    let greatest = annotation.calls.iter().map(|call| call.cost.self_cycles).max().unwrap_or(0);
    let columns = [
        ("total", Right),
        ("self", Right),
        ("", Left),
        ("function", Elastic),
        ("inlined at", Left),
    ];
    let mut table = Columns::new(&columns).wide(args.wide);
    let (name_columns, place_columns) = if args.wide { (usize::MAX, usize::MAX) } else { (48, 24) };
    for call in &annotation.calls {
        if (call.cost.inclusive_cycles as f64) < args.min_share * whole as f64 {
            continue;
        }
        let file = || format!("(in {})", base_name(&call.file));
        let room = name_columns.saturating_sub(2 * call.depth).max(place_columns);
        let name = call.function.as_ref().map_or_else(file, |name| layout::kernel_name(name, room));
        let caller = call.called_from.as_ref();
        let place = caller.map(|frame| layout::source_line(&frame.file, frame.line, place_columns));
        let cells =
            [(Style::new(), "  ".repeat(call.depth) + &name), (FAINT, place.unwrap_or_default())];
        table.styled_row(cost_cells(call.cost, whole, greatest).into_iter().chain(cells));
    }
    writeln!(out)?;
    table.write(out)?;
    writeln!(out, "\n  {FAINT}{LEGEND}{FAINT:#}")
}
