//! The comparison for people: the verdict, and the figures behind it.

mod figures;
mod places;

use std::io::{self, Write};

use wavesight_analysis::diff::{
    Change, Comparison, Diff, Estimate, LoopChange, LoopSide, Side, TimeVerdict,
};

pub use self::figures::time_change;
use self::figures::{amount, plain, relative};
use crate::columns::Align::{Elastic, Left, Right};
use crate::columns::Columns;
use crate::layout::{self, WIDTH, count, number};
use crate::style::{BAD, FAINT, GOOD, HEADING, WARNING};

/// A loop with less of wave life than this in both captures is not worth its rows.
const LEAST_LOOP_SHARE: f64 = 0.01;

/// A table of the pairs if there are several, then `shown` in full.
pub fn write(
    out: &mut impl Write,
    diff: &Diff,
    shown: &Comparison,
    paths: [&str; 2],
    top: usize,
) -> io::Result<()> {
    if diff.dispatches.len() > 1 {
        write_pairs(out, &diff.dispatches, top)?;
    }
    for (name, unpaired) in [("A", &diff.only_before), ("B", &diff.only_after)] {
        if !unpaired.is_empty() {
            let text = format!(
                "Only in {name}: {}",
                crate::choices::kernels(unpaired.iter().map(|side| &side.kernel))
            );
            writeln!(out, "{}\n", layout::wrap(&text, 0, "  "))?;
        }
    }
    let (before, after) = (&shown.before, &shown.after);
    writeln!(out, "{HEADING}{}{HEADING:#}", layout::kernel_name(&before.kernel, WIDTH))?;
    if after.kernel != before.kernel {
        writeln!(out, "{HEADING}→ {}{HEADING:#}", layout::kernel_name(&after.kernel, WIDTH - 2))?;
    }
    write_verdict(out, shown)?;
    writeln!(out)?;
    for (name, path, side) in [("A", paths[0], before), ("B", paths[1], after)] {
        writeln!(out, "  {name}  {}", layout::wrap(path, 5, "     "))?;
        writeln!(out, "     {}", layout::wrap(&describe(side), 5, "     "))?;
    }
    let is_identical = shown.kinds.is_empty() && shown.split.is_empty();
    let is_measured = before.measured_waves > 0 && after.measured_waves > 0;
    if shown.verdict == TimeVerdict::NotComparable || is_identical || !is_measured {
        return Ok(());
    }
    if !shown.launch_differences.is_empty() {
        let text = format!(
            "The launches differ ({}), so the figures per wave below do not say which kernel is better.",
            shown.launch_differences.join(", ")
        );
        writeln!(out, "\n{}", layout::wrap(&text, 0, ""))?;
    }
    write_figures(out, shown)?;
    places::write(out, shown, top)
}

fn describe(side: &Side) -> String {
    let (time, waves) = (layout::time(&side.time), count(side.measured_waves, "traced wave"));
    let Side { target, dispatch, .. } = side;
    let typical = if side.time.launches > 1 { " is typical" } else { "" };
    let median = layout::median_of(&side.time);
    format!("{time} on {target}{median}; dispatch {dispatch}{typical}, {waves}")
}

fn write_pairs(out: &mut impl Write, pairs: &[Comparison], top: usize) -> io::Result<()> {
    writeln!(
        out,
        "{HEADING}{} kernels in both{HEADING:#}, by their time in A",
        number(pairs.len() as u64)
    )?;
    let titles = ["A", "B", "cycles in A", "cycles in B", "change"].map(|title| (title, Right));
    let mut table = Columns::new(&[&titles[..], &[("", Left), ("kernel", Elastic)]].concat());
    for pair @ Comparison { before, after, .. } in pairs.iter().take(top) {
        let [old, new] = [before, after].map(|side| layout::time_cell(&side.time));
        let cells =
            [before.dispatch.clone(), after.dispatch.clone(), old, new, figures::time_change(pair)];
        let last =
            [figures::time_verdict(pair.verdict), plain(layout::kernel_name(&before.kernel, 40))];
        table.styled_row(cells.map(plain).into_iter().chain(last));
    }
    table.write(out)?;
    let more = pairs.len().checked_sub(top).filter(|&more| more > 0);
    let more =
        more.map(|more| format!("{} more with --top. ", number(more as u64))).unwrap_or_default();
    writeln!(
        out,
        "  {FAINT}{more}One follows; choose another with --dispatch or --kernel.{FAINT:#}\n"
    )
}

fn write_verdict(out: &mut impl Write, one: &Comparison) -> io::Result<()> {
    let (style, verdict) = match one.verdict {
        TimeVerdict::Faster => (GOOD, "B is faster"),
        TimeVerdict::Slower => (BAD, "B is slower"),
        TimeVerdict::Same => (HEADING, "No change"),
        TimeVerdict::NotComparable => (WARNING, "Not comparable"),
        _ => (WARNING, "Cannot tell"),
    };
    let change = one.is_judged().then(|| format!(": kernel time {}", figures::time_change(one)));
    writeln!(out, "{style}{verdict}{style:#}{}", change.unwrap_or_default())?;
    one.reason.iter().try_for_each(|reason| writeln!(out, "  {}", layout::wrap(reason, 2, "  ")))
}

fn write_figures(out: &mut impl Write, one: &Comparison) -> io::Result<()> {
    let mut table =
        Columns::new(&[("", Elastic), ("A", Right), ("B", Right), ("change", Right), ("", Left)]);
    estimate_row(&mut table, "mean wave life".into(), &one.wave_life_cycles);
    for (name, pipe) in [("matrix", &one.matrix), ("VALU", &one.valu)] {
        if let Some(Change { before, after, .. }) = pipe.as_ref().map(|pipe| pipe.utilisation) {
            let [old, new] = [before, after].map(|fraction| format!("{:.1}%", 100.0 * fraction));
            table.row([
                format!("{name} utilisation"),
                old,
                new,
                format!("{:+.1} points", 100.0 * (after - before)),
            ]);
        }
    }
    let sides = [&one.before, &one.after];
    figure_row(
        &mut table,
        "instructions per wave",
        sides.map(|side| Some(side.instructions_per_wave)),
    );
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
    for change in one
        .loops
        .iter()
        .filter(|one| matters(&one.before, life.before) || matters(&one.after, life.after))
    {
        loop_rows(&mut table, change);
    }
    writeln!(out)?;
    table.write(out)
}

fn loop_rows(table: &mut Columns, change: &LoopChange) {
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
    table.note(0, anstyle::Style::new(), title);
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
    figure_row(
        table,
        "  instructions per iteration",
        figure(|side| side.instructions_per_iteration),
    );
}

fn estimate_row(table: &mut Columns, name: String, estimate: &Estimate) {
    let Change { before, after, .. } = estimate.change;
    let cells =
        [name, amount(before), amount(after), figures::with_noise(estimate.change, estimate.noise)]
            .map(plain);
    table.styled_row(cells.into_iter().chain([figures::verdict(estimate.verdict)]));
}

fn figure_row(table: &mut Columns, name: &str, values: [Option<f64>; 2]) {
    let [old, new] = values.map(|value| value.map_or("-".into(), amount));
    let change =
        values[0].zip(values[1]).map(|(before, after)| relative(Change::of([before, after])));
    table.row([name.into(), old, new, change.unwrap_or_default()]);
}
