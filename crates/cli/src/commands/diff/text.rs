//! The comparison for people: the verdict, and the figures behind it.

use std::io::{self, Write};
use std::path::Path;

use wavesight_analysis::diff::{
    Change, Comparison, Diff, Estimate, LoopChange, LoopSide, Side, Verdict,
};

use super::figures::{self, amount, plain, relative};
use super::places;
use crate::columns::Align::{Elastic, Left, Right};
use crate::columns::Columns;
use crate::layout::{self, WIDTH, count, number};
use crate::output::{BAD, Escaped, FAINT, GOOD, HEADING};

/// Fewer workgroups than this give only a rough idea of the noise.
const FEW_WORKGROUPS: u64 = 8;
/// A loop with less of wave life than this in both captures is not worth its rows.
const LEAST_LOOP_SHARE: f64 = 0.01;

/// A table of the pairs if there are several, then `shown` in full.
pub fn write(
    out: &mut impl Write,
    diff: &Diff,
    shown: &Comparison,
    paths: [&Path; 2],
    top: usize,
) -> io::Result<()> {
    if diff.dispatches.len() > 1 {
        write_pairs(out, &diff.dispatches, top)?;
    }
    for (name, unpaired) in [("A", &diff.only_before), ("B", &diff.only_after)] {
        if !unpaired.is_empty() {
            let text = format!(
                "Only in {name}: {} of {}",
                dispatches(unpaired.len()),
                super::kernels(unpaired)
            );
            writeln!(out, "{}\n", layout::wrap(&text, 0, "  "))?;
        }
    }
    let (before, after) = (&shown.before, &shown.after);
    writeln!(out, "{HEADING}{}{HEADING:#}", layout::kernel_name(&before.kernel, WIDTH))?;
    if after.kernel != before.kernel {
        writeln!(out, "{HEADING}→ {}{HEADING:#}", layout::kernel_name(&after.kernel, WIDTH - 2))?;
    }
    for (name, path, side) in [("A", paths[0], before), ("B", paths[1], after)] {
        let (waves, groups) =
            (count(side.measured_waves, "wave"), count(side.workgroups, "workgroup"));
        let text = format!(
            "{}: {}, dispatch {}, {waves} in {groups}",
            path.display(),
            side.target,
            side.dispatch
        );
        writeln!(out, "  {name}  {}", layout::wrap(&text, 5, "     "))?;
    }
    write_verdict(out, shown)?;
    if shown.wave_life_cycles.verdict == Verdict::Same
        && shown.kinds.is_empty()
        && shown.split.is_empty()
    {
        return Ok(());
    }
    write_figures(out, shown)?;
    places::write(out, shown, top)
}

fn dispatches(how_many: usize) -> String {
    format!("{} dispatch{}", number(how_many as u64), if how_many == 1 { "" } else { "es" })
}

fn write_pairs(out: &mut impl Write, pairs: &[Comparison], top: usize) -> io::Result<()> {
    writeln!(out, "{HEADING}{} in both{HEADING:#}, by wave time in A", dispatches(pairs.len()))?;
    let titles = ["A", "B", "life in A", "life in B", "change"].map(|title| (title, Right));
    let mut table = Columns::new(&[&titles[..], &[("", Left), ("kernel", Elastic)]].concat());
    for Comparison { before, after, wave_life_cycles: life, .. } in pairs.iter().take(top) {
        let (old, new) = (amount(life.change.before), amount(life.change.after));
        let cells =
            [before.dispatch.clone(), after.dispatch.clone(), old, new, figures::estimate(life)];
        let last = [figures::verdict(life.verdict), plain(layout::kernel_name(&before.kernel, 40))];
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
    let life = &one.wave_life_cycles;
    let (style, verdict) = match life.verdict {
        Verdict::Faster => (GOOD, "B is faster"),
        Verdict::Slower => (BAD, "B is slower"),
        Verdict::Same => (HEADING, "No change"),
        Verdict::WithinNoise => (HEADING, "No change beyond the noise"),
        _ => (HEADING, "The noise is unknown"),
    };
    write!(out, "\n{style}{verdict}{style:#}: mean wave life ")?;
    if life.verdict == Verdict::Same {
        return writeln!(out, "is {} cycles in both", amount(life.change.before));
    }
    writeln!(out, "{}", figures::estimate(life))?;
    for caveat in caveats(&one.before, &one.after) {
        writeln!(out, "  {}", layout::wrap(&caveat, 2, "  "))?;
    }
    Ok(())
}

fn caveats(before: &Side, after: &Side) -> Vec<String> {
    let mut caveats = Vec::new();
    match before.workgroups.min(after.workgroups) {
        ..2 => caveats.push(
            "One workgroup shows no spread; trace more shader engines or a larger grid.".into(),
        ),
        few @ ..FEW_WORKGROUPS => {
            caveats.push(format!("With only {few} workgroups, the noise is a rough estimate."))
        }
        _ => {}
    }
    if !(before.complete && after.complete) {
        caveats.push(
            "A capture has no complete wave, so its lives are only what there is of them.".into(),
        );
    }
    if before.target != after.target {
        caveats.push(format!(
            "These are cycles of two GPUs, {} and {}.",
            Escaped(&before.target),
            Escaped(&after.target)
        ));
    }
    if before
        .peak_waves_per_simd
        .zip(after.peak_waves_per_simd)
        .is_some_and(|(old, new)| old != new)
    {
        let text = "Occupancy differs. Waves that share a SIMD with more others live longer even if the \
                    kernel is faster, so compare the utilisation too.";
        caveats.push(text.into());
    }
    caveats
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
    let cells = [name, amount(before), amount(after), figures::estimate(estimate)].map(plain);
    table.styled_row(cells.into_iter().chain([figures::verdict(estimate.verdict)]));
}

fn figure_row(table: &mut Columns, name: &str, values: [Option<f64>; 2]) {
    let [old, new] = values.map(|value| value.map_or("-".into(), amount));
    let change =
        values[0].zip(values[1]).map(|(before, after)| relative(Change::of([before, after])));
    table.row([name.into(), old, new, change.unwrap_or_default()]);
}
