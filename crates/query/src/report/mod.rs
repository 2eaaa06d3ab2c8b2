//! The report for people: a table of the dispatches, then the costliest in full.

mod advice;
mod hardware;
mod kernel;
mod places;
mod time;

use std::cmp::Reverse;
use std::io::{self, Write};

use wavesight_analysis::{DispatchReport, Report, ReportOptions};

use crate::choices::{self, Choice};
use crate::columns::Align::{Elastic, Left, Right};
use crate::columns::Columns;
use crate::layout::{self, number};
use crate::style::{FAINT, HEADING};
use crate::{FrontEnd, Hint, health};

/// How many rows the table of dispatches, and each list of the JSON, has by default.
const DISPATCH_ROWS: usize = 10;
/// How many rows each other list of the text has by default.
const ROWS: usize = 5;

/// The options for a report that [`write`] is to print with `top`.
pub fn options(
    top: Option<usize>,
    hidden_latency: Option<bool>,
    counters: Vec<String>,
) -> ReportOptions {
    let mut options = ReportOptions::default();
    options.top = top.unwrap_or(DISPATCH_ROWS);
    (options.hidden_latency, options.counter_names) = (hidden_latency, counters);
    options
}

/// Writes the report for a terminal, with `top` rows in each list.
pub fn write(
    out: &mut impl Write,
    report: &Report,
    top: Option<usize>,
    front: FrontEnd,
) -> io::Result<()> {
    health::write(out, &report.check, health::BRIEF, front)?;
    let mut ranked: Vec<_> = report.dispatches.iter().collect();
    ranked.sort_by_key(|one| Reverse((one.costs.wave_cycles, one.waves)));
    let Some(&one) = ranked.first() else { return Ok(()) };
    if ranked.len() > 1 {
        write_table(out, &ranked, top.unwrap_or(DISPATCH_ROWS))?;
    }
    kernel::write(out, one)?;
    if one.costs.measured_waves > 0 {
        time::write(out, one, top.unwrap_or(ROWS))?;
    }
    places::write(out, one, top.unwrap_or(ROWS))?;
    hardware::write(out, report, one, top.unwrap_or(ROWS))?;
    advice::write(out, one)
}

/// Starts a section with `title`, and `text` after it.
fn heading(out: &mut impl Write, title: &str, text: &str) -> io::Result<()> {
    writeln!(out, "\n{HEADING}{title}{HEADING:#}: {}", layout::wrap(text, title.len() + 2, "  "))
}

/// An indented paragraph.
fn paragraph(out: &mut impl Write, text: &str) -> io::Result<()> {
    writeln!(out, "  {}", layout::wrap(text, 2, "  "))
}

/// A fraction as `12.3%`.
fn share(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

fn write_table(out: &mut impl Write, ranked: &[&DispatchReport], top: usize) -> io::Result<()> {
    let process = |one: &DispatchReport| (one.path.clone(), one.process.clone());
    let several_processes = ranked.iter().any(|one| process(one) != process(ranked[0]));
    let homes = choices::homes(&Vec::from_iter(ranked.iter().map(|one| Choice::of(one))));
    let (title, origins) = match &homes {
        Some(homes) => ("in", choices::shortened(homes, 22)),
        None => ("process", ranked.iter().map(|one| layout::clip(&one.process, 20)).collect()),
    };
    let order = if ranked.iter().any(|one| one.time.launches > 1) {
        "by wave time; a row with + pools a kernel's launches from that number on"
    } else {
        "by wave time"
    };
    let launches = ranked.iter().map(|one| one.time.launches.max(1)).sum();
    heading(out, &format!("{} dispatches", number(launches)), order)?;
    let figures =
        ["dispatch", "time, cycles", "waves", "instructions", "matrix"].map(|it| (it, Right));
    let mut table = Columns::new(&[&figures[..], &[("kernel", Elastic), (title, Left)]].concat());
    for (one, origin) in ranked.iter().zip(origins).take(top) {
        let costs = &one.costs;
        table.row([
            one.dispatch.clone(),
            layout::time_cell(&one.time),
            number(one.waves),
            number(one.instructions),
            costs.matrix.as_ref().map(|pipe| share(pipe.utilisation)).unwrap_or_default(),
            layout::kernel_name(&one.kernel, if several_processes { 30 } else { 46 }),
            if several_processes { origin } else { String::new() },
        ]);
    }
    table.write(out)?;
    let more = match ranked.len().saturating_sub(top) {
        0 => String::new(),
        more => format!("{} more with --top. ", number(more as u64)),
    };
    let hint = "The first follows; choose another with --dispatch or --kernel.";
    writeln!(out, "  {FAINT}{more}{hint}{FAINT:#}")?;
    homes.map_or(Ok(()), |_| {
        writeln!(out, "  {FAINT}{}{FAINT:#}", Hint::NarrowPath.words(FrontEnd::CommandLine))
    })
}
