//! The report for people.

use std::cmp::Reverse;
use std::io::{self, Write};

use wavesight_analysis::{DispatchReport, Split};

use crate::findings;
use crate::layout::{self, WIDTH, count, number, percent};
use crate::output::{Escaped, FAINT, HEADING};

/// Parts of wave life below this share one row.
const MIN_SHARE: f64 = 0.01;
const BAR_COLUMNS: usize = 60;
const SOURCE_COLUMNS: usize = 22;

/// A table of `dispatches` if there are several, then the costliest one in full.
pub fn write(out: &mut impl Write, dispatches: &[DispatchReport], top: usize) -> io::Result<()> {
    let mut ranked: Vec<_> = dispatches.iter().collect();
    ranked.sort_by_key(|one| Reverse((one.costs.wave_cycles, one.waves)));
    let Some(costliest) = ranked.first() else { return Ok(()) };
    if ranked.len() > 1 {
        write_table(out, &ranked, top)?;
    }
    write_title(out, costliest)?;
    if costliest.costs.measured_waves > 0 {
        write_split(out, &costliest.costs.split_cycles)?;
    }
    write_hotspots(out, costliest)
}

fn write_table(out: &mut impl Write, ranked: &[&DispatchReport], top: usize) -> io::Result<()> {
    let process = |one: &DispatchReport| (one.path.clone(), one.process.clone());
    let several_processes = ranked.iter().any(|one| process(one) != process(ranked[0]));
    let (process_title, kernel_columns) =
        if several_processes { ("process", 30) } else { ("", 52) };
    writeln!(
        out,
        "\n{HEADING}{} dispatches{HEADING:#}, by wave time",
        number(ranked.len() as u64)
    )?;
    let titles = format!(
        "  dispatch   waves  instructions   mean life  {:kernel_columns$}  {process_title}",
        "kernel"
    );
    writeln!(out, "{FAINT}{}{FAINT:#}", titles.trim_end())?;
    for one in ranked.iter().take(top) {
        let row = format!(
            "  {:>8} {:>7} {:>13} {:>11}  {:kernel_columns$}  {}",
            one.dispatch,
            number(one.waves),
            number(one.instructions),
            one.costs.wave_cycles.checked_div(one.costs.measured_waves).map_or("-".into(), number),
            layout::kernel_name(&one.kernel, kernel_columns),
            if several_processes { layout::clip(&one.process, 20) } else { String::new() },
        );
        writeln!(out, "{}", row.trim_end())?;
    }
    let more = match ranked.len().saturating_sub(top) {
        0 => String::new(),
        more => format!("{} more with --top. ", number(more as u64)),
    };
    let hint = "The first follows; choose another with --dispatch or --kernel.";
    writeln!(out, "  {FAINT}{more}{hint}{FAINT:#}")
}

fn write_title(out: &mut impl Write, one: &DispatchReport) -> io::Result<()> {
    writeln!(out, "\n{HEADING}{}{HEADING:#}", layout::kernel_name(&one.kernel, WIDTH))?;
    write!(out, "  {}, dispatch {}: ", Escaped(&one.target), one.dispatch)?;
    if one.waves == 0 {
        return writeln!(out, "{} seen, none with instructions", count(one.launched_waves, "wave"));
    }
    write!(out, "{}, {}", count(one.waves, "traced wave"), count(one.instructions, "instruction"))?;
    match one.costs.wave_cycles.checked_div(one.costs.measured_waves) {
        Some(life) => writeln!(out, ", mean wave life {}", count(life, "cycle"))?,
        None => return writeln!(out),
    }
    let causes = findings::left_out(&one.waves_by_status).join(", ");
    let caveat = match (one.waves_by_status.complete, one.waves - one.costs.measured_waves) {
        (0, _) => {
            format!("No wave is complete ({causes}), so the figures cover what there is of them.")
        }
        (_, 0) => return Ok(()),
        (_, left_out) => format!("Wave time leaves out {} ({causes}).", count(left_out, "wave")),
    };
    writeln!(out, "  {}", layout::wrap(&caveat, 2, "  "))
}

fn write_split(out: &mut impl Write, split: &Split) -> io::Result<()> {
    let life = split.total();
    writeln!(
        out,
        "\n{HEADING}Where wave time goes{HEADING:#}: issuing {}, stalled {}, waiting {}, idle {}",
        percent(split.issuing.total(), life),
        percent(split.stalled.total(), life),
        percent(split.waiting.total(), life),
        percent(split.idle, life),
    )?;
    let groups = [
        ("issuing", split.issuing.parts()),
        ("stalled", split.stalled.parts()),
        ("waiting", split.waiting.parts()),
        ("idle", vec![("", split.idle)]),
    ];
    let mut rows: Vec<_> = (groups.into_iter())
        .flat_map(|(state, parts)| {
            parts.into_iter().map(move |(part, cycles)| (state, part, cycles))
        })
        .filter(|&(.., cycles)| cycles as f64 / life as f64 >= MIN_SHARE)
        .collect();
    rows.sort_by_key(|&(.., cycles)| Reverse(cycles));
    let rest = life - rows.iter().map(|&(.., cycles)| cycles).sum::<u64>();
    rows.extend((rest > 0).then_some(("the rest", "", rest)));
    for (state, part, cycles) in rows {
        let bar = layout::bar(cycles as f64 / life as f64, BAR_COLUMNS);
        let row = format!("  {state:8} {part:14} {:>6}  {bar}", percent(cycles, life));
        writeln!(out, "{}", row.trim_end())?;
    }
    Ok(())
}

fn write_hotspots(out: &mut impl Write, one: &DispatchReport) -> io::Result<()> {
    if one.costs.hotspots.is_empty() {
        return Ok(());
    }
    let basis = if one.hotspots_from_listing {
        "code.json's totals for all waves"
    } else {
        "share of wave time"
    };
    writeln!(out, "\n{HEADING}Costliest instructions{HEADING:#}, by {basis}")?;
    let mut rows = vec![
        ["share", "hits", "cycles", "stall", "address", "instruction", "source"].map(String::from),
    ];
    rows.extend(one.costs.hotspots.iter().map(|spot| {
        let frame = spot.spot.source.first();
        [
            format!("{:.1}%", 100.0 * spot.share),
            number(spot.hits),
            number(spot.cycles),
            number(spot.stall_cycles),
            format!("{:#x}", spot.spot.place.address),
            spot.spot.instruction.clone(),
            frame.map_or(String::new(), |frame| {
                layout::source_line(&frame.file, frame.line, SOURCE_COLUMNS)
            }),
        ]
    }));
    if one.costs.hotspots.iter().all(|spot| spot.spot.source.is_empty()) {
        rows[0][6].clear();
    }
    let mut widths: [usize; 7] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let others: usize = widths.iter().map(|width| width + 2).sum::<usize>() - widths[5];
    widths[5] = widths[5].min(WIDTH.saturating_sub(others));
    for (index, row) in rows.iter().enumerate() {
        let numbers: String =
            (0..5).map(|column| format!("  {:>1$}", row[column], widths[column])).collect();
        let line =
            format!("{numbers}  {:2$}  {}", layout::clip(&row[5], widths[5]), row[6], widths[5]);
        let style = if index == 0 { FAINT } else { anstyle::Style::new() };
        writeln!(out, "{style}{}{style:#}", line.trim_end())?;
    }
    if one.hotspots_truncated {
        writeln!(out, "  {FAINT}More with --top.{FAINT:#}")?;
    }
    Ok(())
}
