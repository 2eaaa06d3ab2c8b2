//! The words of a report: a table of the dispatches, and an overview of one.

mod advice;
mod answer;
mod derived;
mod hardware;
mod kernel;
mod places;
mod side;
mod structure;
mod summary;
mod time;

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::{
    AnalysisOptions, Bound, BoundKind, DispatchReport, Report, RunReport, Structure, Time,
};
use wavesight_capture::Capture;
use wavesight_isa::Gpu;
use wavesight_model::Scope;

use self::advice::Advice;
use self::kernel::Head;
pub use self::kernel::launch_summary;
use self::side::RooflineChart;
pub use self::summary::Summary;
pub use self::time::loop_summary;
use crate::choices::{self, Choice};
use crate::columns::Align::{Elastic, Left};
use crate::layout::{self, number, share};
use crate::rank::{self, Weight};
use crate::sheet::{Cell, Link, Section, Table, Tone, row};
use crate::style::FAINT;
use crate::{Answer, Error, FrontEnd, Hint, Query, health};

/// How many rows the table of dispatches, and each list of the JSON, has by default.
const DISPATCH_ROWS: usize = 10;
/// How many rows each other list of the text has by default.
const ROWS: usize = 4;

/// All that is said of one dispatch.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DispatchSheet {
    head: Head,
    answer: Section,
    /// The hardware counters, and the side files that are not used.
    side: Vec<Section>,
    roofline: Option<RooflineChart>,
    structure: Option<Section>,
    split: Option<Section>,
    /// The terminal describes the main loop and lists the others. The page has room for a table.
    #[serde(skip)]
    main_loop: Option<Section>,
    loops: Option<Section>,
    pipe: Option<Section>,
    /// The costliest places, and what only some captures have.
    details: Vec<Section>,
    advice: Option<Advice>,
}

impl DispatchSheet {
    /// Describes `one`, which is a part of `run`, with about `top` rows in each list.
    pub fn of(one: &DispatchReport, run: Option<&RunReport>, top: usize) -> Self {
        let measured = (one.costs.measured_waves > 0).then_some(one);
        let facts = structure::facts(&one.bound, &one.structure);
        let pmc = one.side.pmc.as_ref();
        let mut details = places::sections(one, top);
        details.extend(one.units.iter().flat_map(|units| hardware::units(units, top, one.is_part)));
        details.extend(run.into_iter().flat_map(|run| hardware::sections(run, &one.dispatch)));
        Self {
            head: Head::of(one),
            side: [pmc.map(side::counters), side::unjoined(&one.side.unjoined)]
                .into_iter()
                .flatten()
                .collect(),
            roofline: pmc.and_then(|pmc| pmc.roofline.as_ref()).map(RooflineChart::of),
            answer: answer::section(&one.bound, one.work.as_ref(), &one.structure),
            structure: (!facts.is_empty()).then(|| Section::new("Structure", "").facts(facts)),
            split: measured.map(time::split),
            main_loop: measured.and_then(|one| time::main_loop(one, top)),
            loops: measured.and_then(time::loops),
            pipe: measured.and_then(|one| time::pipe(&one.costs, one.is_part)),
            details,
            advice: Advice::of(one),
        }
    }
}

/// The report on `scope` that [`write()`] is to print with `top`.
pub fn ask(
    capture: &Capture,
    scope: Scope,
    top: Option<usize>,
    options: AnalysisOptions,
) -> Result<Answer<Report>, Error> {
    Query::with_options(capture, scope, options).report(top.unwrap_or(DISPATCH_ROWS))
}

/// Writes the answer alone for a terminal: that for the costliest dispatch, and a table of the `top` ones.
pub fn write_summary(
    out: &mut impl Write,
    report: &Report,
    top: Option<usize>,
    front: FrontEnd,
) -> io::Result<()> {
    write_answer(out, report, top, front).map(drop)
}

/// Like [`write_summary`], and gives the costliest dispatch with all that is said of it.
fn write_answer<'a>(
    out: &mut impl Write,
    report: &'a Report,
    top: Option<usize>,
    front: FrontEnd,
) -> io::Result<Option<(&'a DispatchReport, DispatchSheet)>> {
    health::write_problems(out, &report.check, front)?;
    let rows = Vec::from_iter(report.dispatches.iter().map(DispatchRow::of));
    let Some(&(costliest, _)) = ranked(&rows).first() else { return Ok(None) };
    let one = &report.dispatches[costliest];
    let number = one.dispatch.split('.').next().and_then(|number| number.parse().ok());
    let run = report.recordings.iter().find(|run| {
        (Some(run.dispatch), &run.path, &run.process) == (number, &one.path, &one.process)
    });
    let sheet = DispatchSheet::of(one, run, top.unwrap_or(ROWS));
    sheet.head.write(out, (rows.len() > 1).then_some(&one.dispatch))?;
    sheet.answer.write_body(out, front)?;
    sheet.advice.iter().try_for_each(|advice| advice.write(out, front))?;
    dispatches(&rows, top).map_or(Ok(()), |table| table.write(out, front))?;
    Ok(Some((one, sheet)))
}

/// Writes the report for a terminal, with the costliest dispatch in full and `top` rows in each list.
pub fn write(
    out: &mut impl Write,
    report: &Report,
    top: Option<usize>,
    front: FrontEnd,
) -> io::Result<()> {
    if let Some((one, sheet)) = write_answer(out, report, top, front)? {
        let DispatchSheet { head, side, structure, split, main_loop, pipe, details, .. } = sheet;
        head.launch().write(out, front)?;
        structure.map_or(Ok(()), |structure| structure.write_body(out, front))?;
        side.iter().try_for_each(|section| section.write(out, front))?;
        let waves = layout::count(one.costs.measured_waves, "wave");
        let caption = |scope| match one.waves {
            0 => format!("{scope} would limit only instructions, so all figures are of the whole"),
            _ => format!("the tables below cover {scope}: {waves}"),
        };
        let scope = report.scope.as_ref().map(|scope| Section::new("Scope", caption(scope)));
        for section in [scope, split, main_loop, pipe].into_iter().flatten().chain(details) {
            section.write(out, front)?;
        }
        let is_gfx9 = Gpu::from_name(&one.target).is_some_and(|gpu| gpu.generation().gfxip() == 9);
        let has_costs = !one.costs.hotspots.is_empty();
        let hints = [
            has_costs.then_some(Hint::Listing),
            (one.units.is_none() && one.costs.measured_waves > 0 && !is_gfx9)
                .then_some(Hint::HiddenLatency),
        ];
        for (index, hint) in hints.into_iter().flatten().enumerate() {
            writeln!(
                out,
                "{}{FAINT}{}{FAINT:#}",
                if index == 0 { "\n" } else { "" },
                hint.words(front)
            )?;
        }
    }
    health::write_notes(out, &report.check, front)
}

/// Writes for a terminal what bounds a dispatch, and how it is laid out.
pub fn write_structure(
    out: &mut impl Write,
    bound: &Bound,
    structure: &Structure,
    front: FrontEnd,
) -> io::Result<()> {
    answer::section(bound, None, structure)
        .facts(structure::facts(bound, structure))
        .write_body(out, front)
}

/// What the table of dispatches says of one.
pub struct DispatchRow {
    pub(crate) choice: Choice,
    pub(crate) time: Time,
    pub(crate) waves: u64,
    pub(crate) instructions: u64,
    pub(crate) wave_cycles: u64,
    pub(crate) matrix_utilisation: Option<f64>,
    pub(crate) bound: BoundKind,
}

impl DispatchRow {
    fn of(one: &DispatchReport) -> Self {
        let DispatchReport { time, waves, instructions, ref costs, .. } = *one;
        let matrix_utilisation = costs.matrix.as_ref().map(|pipe| pipe.utilisation);
        let (choice, wave_cycles) = (Choice::of(one), costs.wave_cycles);
        Self {
            choice,
            time,
            waves,
            instructions,
            wave_cycles,
            matrix_utilisation,
            bound: one.bound.kind,
        }
    }
}

/// The `rows` with their indexes, from the costliest down.
fn ranked(rows: &[DispatchRow]) -> Vec<(usize, &DispatchRow)> {
    let weights = rows.iter().map(|&DispatchRow { wave_cycles, waves, time, .. }| Weight {
        wave_cycles,
        waves,
        time,
    });
    rank::ranked(weights).into_iter().map(|index| (index, &rows[index])).collect()
}

/// The table of the `top` costliest dispatches, if there are several.
pub fn dispatches(rows: &[DispatchRow], top: Option<usize>) -> Option<Section> {
    let (ranked, top) = (ranked(rows), top.unwrap_or(DISPATCH_ROWS));
    let &[(_, first), _, ..] = &ranked[..] else { return None };
    let all = || ranked.iter().map(|&(_, one)| one);
    let process = (&first.choice.path, &first.choice.prefix);
    let several_processes = all().any(|one| (&one.choice.path, &one.choice.prefix) != process);
    let homes = choices::homes(&Vec::from_iter(all().map(|one| one.choice.clone())));
    let (title, origins) = match &homes {
        Some(homes) => ("in", choices::shortened(homes, 22)),
        None => ("process", all().map(|one| layout::clip(&one.choice.prefix, 20)).collect()),
    };
    let figures = ["dispatch", "time, cycles", "waves", "instructions", "matrix"];
    let mut table = Table::new(&figures, &[("bound", Left), ("kernel", Elastic), (title, Left)]);
    for (&(index, one), origin) in ranked.iter().zip(origins).take(top) {
        let kernel =
            layout::kernel_name(&one.choice.kernel, if several_processes { 30 } else { 46 });
        row!(
            table,
            one.choice.number.clone(),
            layout::time_cell(&one.time),
            number(one.waves),
            number(one.instructions),
            one.matrix_utilisation.map(share),
            one.bound.to_string(),
            Cell::new(Tone::Code, kernel).link(Link::Dispatch(index)),
            several_processes.then_some(origin),
        );
    }
    let mut order = String::from(if first.waves > 0 { "by wave time" } else { "by kernel time" });
    if all().any(|one| one.time.launches > 1) {
        order += "; a row with + pools a kernel's launches from that number on";
    }
    let launches = number(all().map(|one| one.time.launches.max(1)).sum());
    let hints = [
        (ranked.len() > top).then(|| Hint::Omitted(ranked.len() - top)),
        Some(Hint::ChooseDispatch),
        homes.map(|_| Hint::NarrowPath),
    ];
    let section = Section::new(format!("{launches} dispatches"), order).table(table);
    Some(section.hints(hints.into_iter().flatten()))
}
