//! The words of a comparison: the verdict, and the figures behind it.

mod diagnosis;
pub(crate) mod figures;
mod places;

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::diff::{
    Change, Comparison, Diff, Estimate, LoopChange, LoopSide, Side, TimeVerdict, Verdict,
};

use self::figures::relative;
pub use self::figures::{signed, time_change};
use crate::columns::Align::{Elastic, Left, Right};
use crate::layout::{self, WIDTH, amount, count, number, share};
use crate::sheet::{Cell, ComparedPlace, Link, Section, Table, Tone, row};
use crate::style::HEADING;
use crate::{FrontEnd, Hint, choices, terminal};

/// A loop with less of wave life than this in both captures is not worth its rows.
const LEAST_LOOP_SHARE: f64 = 0.01;

/// All that is said of one pair of kernels.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PairSheet {
    /// The kernel's name in A, and after an arrow that in B if it differs.
    kernels: Vec<String>,
    verdict: Cell,
    change: String,
    reason: Option<String>,
    /// How the bound and the findings changed, each after its subject.
    facts: Vec<(&'static str, String)>,
    /// The time and the launches of A and of B.
    sides: [String; 2],
    /// Why the figures of the sections are to be read with care.
    caveats: Vec<String>,
    /// There are none if the two are the same or do not compare.
    sections: Vec<Section>,
    /// Whether the two listings can be compared, for which both need traced waves.
    is_comparable: bool,
}

impl PairSheet {
    /// Describes a `pair` of `diff`, with at most `top` rows in each list.
    pub fn of(diff: &Diff, pair: &Comparison, top: usize) -> Self {
        let Comparison { before, after, launch_differences: differences, .. } = pair;
        let mut kernels = vec![layout::kernel_name(&before.kernel, WIDTH)];
        if after.kernel != before.kernel {
            kernels.push(format!("→ {}", layout::kernel_name(&after.kernel, WIDTH - 2)));
        }
        let is_identical = pair.kinds.is_empty() && pair.split.is_empty();
        let is_measured = before.measured_waves > 0 && after.measured_waves > 0;
        let is_comparable = pair.verdict != TimeVerdict::NotComparable;
        let (mut caveats, mut sections) = (Vec::new(), Vec::new());
        if is_comparable && is_measured && !is_identical {
            caveats.extend(diff.scope.iter().map(|scope| {
                format!("The time is that of the whole kernel. The figures per wave below are those of {scope}.")
            }));
            caveats.extend((!differences.is_empty()).then(|| format!(
                "The launches differ ({}), so the figures per wave below do not say which kernel is better.",
                differences.join(", ")
            )));
            if pair.wave_life_cycles.verdict == Verdict::WithinNoise {
                caveats.push(
                    "Wave life is within its noise, so the changes below may be chance.".into(),
                );
            }
            sections.push(main_figures(pair, diff.scope.is_some()));
            sections.extend(places::sections(pair, top));
        }
        let [_, verdict] = figures::time_verdict(pair.verdict);
        let change = pair.is_judged().then(|| format!("kernel time {}", time_change(pair)));
        Self {
            kernels,
            verdict,
            change: change.unwrap_or_default(),
            reason: pair.reason.clone(),
            facts: diagnosis::facts(pair),
            sides: [before, after].map(describe),
            caveats,
            sections,
            is_comparable: is_comparable && is_measured,
        }
    }
}

/// Writes a table of the pairs if there are several, then `shown` in full, for a terminal.
/// `names` are those of the two captures.
pub fn write(
    out: &mut impl Write,
    diff: &Diff,
    shown: &Comparison,
    names: [&str; 2],
    top: usize,
    front: FrontEnd,
) -> io::Result<()> {
    let mut lists = Vec::new();
    for section in
        (diff.dispatches.len() > 1).then(|| pairs(diff, top)).into_iter().chain(unpaired(diff))
    {
        section.write(&mut lists, front)?;
    }
    // The empty line that precedes a section follows these, since nothing comes before them.
    if let Some(lists) = lists.strip_prefix(b"\n") {
        out.write_all(lists)?;
        writeln!(out)?;
    }

    let sheet = PairSheet::of(diff, shown, top);
    sheet.kernels.iter().try_for_each(|name| writeln!(out, "{HEADING}{name}{HEADING:#}"))?;
    terminal::heading(out, 0, &sheet.verdict, &sheet.change)?;
    sheet.reason.map_or(Ok(()), |reason| terminal::paragraph(out, &reason.into()))?;
    Section::default().facts(sheet.facts).write_body(out, front)?;
    writeln!(out)?;
    for ((letter, name), side) in ["A", "B"].into_iter().zip(names).zip(&sheet.sides) {
        let [name, side] = [name, side].map(|text| layout::wrap(text, 5, "     "));
        writeln!(out, "  {letter}  {name}\n     {side}")?;
    }
    sheet.caveats.iter().try_for_each(|text| writeln!(out, "\n{}", layout::wrap(text, 0, "")))?;
    if sheet.sections.is_empty() {
        return Ok(());
    }
    sheet.sections.iter().try_for_each(|section| section.write(out, front))?;
    let more = shown.truncated.then(|| Cell::new(Tone::Faint, Hint::MoreRows.words(front)));
    more.map_or(Ok(()), |more| terminal::paragraph(out, &more))
}

fn describe(side: &Side) -> String {
    let time = layout::time(&side.time);
    let waves = count(side.measured_waves, "traced wave");
    let Side { target, dispatch, .. } = side;
    let typical = if side.time.launches > 1 { " is typical" } else { "" };
    let median = layout::median_of(&side.time);
    format!("{time} on {target}{median}; dispatch {dispatch}{typical}, {waves}")
}

/// The table of the first `top` kernels that both captures have.
pub fn pairs(diff: &Diff, top: usize) -> Section {
    let figures = ["A", "B", "cycles in A", "cycles in B", "change"];
    let mut table = Table::new(&figures, &[("", Left), ("kernel", Elastic)]);
    for pair @ Comparison { before, after, .. } in diff.dispatches.iter().take(top) {
        let [old, new] = [before, after].map(|side| layout::time_cell(&side.time));
        let [verdict, _] = figures::time_verdict(pair.verdict);
        let link = before.indexes.first().copied().map(Link::Dispatch);
        let kernel =
            Cell { link, ..Cell::new(Tone::Code, layout::kernel_name(&before.kernel, 40)) };
        let (a, b) = (before.dispatch.clone(), after.dispatch.clone());
        row!(table, a, b, old, new, time_change(pair), verdict, kernel);
    }
    let all = diff.dispatches.len();
    let noun = if all == 1 { "kernel" } else { "kernels" };
    let section =
        Section::new(format!("{} {noun} in both", number(all as u64)), "by their time in A");
    section
        .table(table)
        .hints((all > top).then(|| Hint::Omitted(all - top)))
        .hints([Hint::ChooseDispatch])
}

/// The kernels that only one capture has.
pub fn unpaired(diff: &Diff) -> impl Iterator<Item = Section> {
    let sides = [("Only in A", &diff.only_before), ("Only in B", &diff.only_after)];
    let sides = sides.into_iter().filter(|(_, kernels)| !kernels.is_empty());
    sides.map(|(title, all)| {
        Section::new(title, choices::kernels(all.iter().map(|one| &one.kernel)))
    })
}

fn main_figures(one: &Comparison, is_part: bool) -> Section {
    let mut table = Table::new(
        &[],
        &[("", Elastic), ("A", Right), ("B", Right), ("change", Right), ("", Left)],
    );
    let name = if is_part { "cycles per wave" } else { "mean wave life" };
    estimate_row(&mut table, name.into(), &one.wave_life_cycles);
    for (name, pipe) in [("matrix", &one.matrix), ("VALU", &one.valu)] {
        if let Some(Change { before, after, .. }) = pipe.as_ref().map(|pipe| pipe.utilisation) {
            let points = format!("{:+.1} points", 100.0 * (after - before));
            row!(table, format!("{name} utilisation"), share(before), share(after), points);
        }
    }
    let sides = [&one.before, &one.after];
    let name = if is_part { "instructions per whole wave" } else { "instructions per wave" };
    figure_row(&mut table, name, sides.map(|side| Some(side.instructions_per_wave)));
    for (name, values) in [
        ("waves per SIMD", sides.map(|side| side.peak_waves_per_simd)),
        ("VGPRs", sides.map(|side| side.vgprs)),
        ("LDS bytes", sides.map(|side| side.lds_bytes)),
    ] {
        if values[0] != values[1] {
            figure_row(&mut table, name, values.map(|value| value.map(f64::from)));
        }
    }
    let life = one.wave_life_cycles.change;
    let matters = |side: &Option<LoopSide>, life: f64| {
        side.as_ref().is_some_and(|side| side.cycles_per_wave >= LEAST_LOOP_SHARE * life)
    };
    for change in &one.loops {
        if matters(&change.before, life.before) || matters(&change.after, life.after) {
            loop_rows(&mut table, change);
        }
    }
    Section::new("Figures", "").table(table)
}

fn loop_rows(table: &mut Table, change: &LoopChange) {
    let sides = [change.before.as_ref(), change.after.as_ref()];
    let mut title = match sides.map(|side| side.map(|side| format!("{:#x}", side.header))) {
        [Some(old), Some(new)] => format!("loop {old} → {new}"),
        [Some(old), None] => format!("loop {old}, only in A"),
        [None, new] => format!("loop {}, only in B", new.unwrap_or_default()),
    };
    let frame = sides[1].or(sides[0]).and_then(|side| side.source.first());
    title.extend(
        frame.map(|frame| format!(" ({})", layout::source_line(&frame.file, frame.line, 40))),
    );
    let [in_a, in_b] = sides
        .map(|side| side.map(|side| ComparedPlace { code_object: None, address: side.header }));
    table.note(Cell::from(title).link(Link::Compared { in_a, in_b }));
    if let Some(period) = &change.period_cycles {
        estimate_row(table, "  period".into(), period);
    }
    let figure = |of: fn(&LoopSide) -> f64| sides.map(|side| side.map(of));
    let iterations = figure(|side| side.iterations_per_wave);
    // Periods of loops that divide the work differently say nothing by themselves.
    if iterations[0] != iterations[1] {
        figure_row(table, "  iterations per wave", iterations);
        figure_row(table, "  cycles per wave", figure(|side| side.cycles_per_wave));
    }
    let instructions = sides.map(|side| side?.instructions_per_iteration);
    if instructions != [None; 2] {
        figure_row(table, "  instructions per iteration", instructions);
    }
}

fn estimate_row(table: &mut Table, name: String, estimate: &Estimate) {
    let Change { before, after, .. } = estimate.change;
    let change = figures::with_noise(estimate.change, estimate.noise);
    row!(table, name, amount(before), amount(after), change, figures::verdict(estimate.verdict));
}

fn figure_row(table: &mut Table, name: &str, values: [Option<f64>; 2]) {
    let [old, new] = values.map(|value| value.map_or("-".into(), amount));
    let change =
        values[0].zip(values[1]).map(|(before, after)| relative(Change::of([before, after])));
    row!(table, name, old, new, change);
}
