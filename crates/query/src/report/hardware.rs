//! The report's sections that only some captures have: units, clock, counters and markers.

use std::io::{self, Write};

use wavesight_analysis::{Counters, DispatchReport, Markers, Recording, Report, Units};
use wavesight_isa::Gpu;

use super::heading;
use crate::columns::Align::{Elastic, Left, Right};
use crate::columns::Columns;
use crate::layout::{self, count, number, percent};
use crate::style::{FAINT, HEADING};

const BAR_COLUMNS: usize = 30;

pub fn write(
    out: &mut impl Write,
    report: &Report,
    one: &DispatchReport,
    top: usize,
) -> io::Result<()> {
    let is_gfx9 = Gpu::from_name(&one.target).is_some_and(|gpu| gpu.generation().gfxip() == 9);
    match &one.units {
        Some(units) => write_units(out, units, top)?,
        None if one.costs.measured_waves > 0 && !is_gfx9 => {
            writeln!(
                out,
                "\n{FAINT}--hidden-latency adds unit utilisation and hidden latency.{FAINT:#}"
            )?;
        }
        None => {}
    }
    let number = one.dispatch.split('.').next().and_then(|number| number.parse().ok());
    let holds_it = |run: &&Recording| {
        (Some(run.dispatch), &run.path, &run.process) == (number, &one.path, &one.process)
    };
    let Some(recording) = report.recordings.iter().find(holds_it) else { return Ok(()) };
    recording.counters.iter().try_for_each(|counters| write_counters(out, counters))?;
    write_latency(out, recording)?;
    recording.markers.iter().try_for_each(|markers| write_markers(out, markers))?;
    let Some(clock) = &recording.clock else { return Ok(()) };
    writeln!(out, "\n{HEADING}Shader clock{HEADING:#}: {:.0} MHz", clock.shader_hertz / 1e6)
}

fn write_units(out: &mut impl Write, units: &Units, top: usize) -> io::Result<()> {
    let busy = units.busy_cycles.parts().into_iter().filter(|&(_, cycles)| cycles > 0);
    let busy =
        busy.map(|(name, cycles)| format!("{name} {}", percent(cycles, units.resident_cycles)));
    heading(out, "Unit utilisation", &Vec::from_iter(busy).join(", "))?;
    let (all, hidden) = (units.total_cycles, units.hidden_cycles);
    let stalls =
        (all.stall > 0).then(|| format!(", and {} of stalls", percent(hidden.stall, all.stall)));
    let text = format!(
        "other work on the SIMD hides {} of instruction time{}. Least hidden:",
        percent(hidden.total(), all.total()),
        stalls.unwrap_or_default()
    );
    heading(out, "Hidden latency", &text)?;
    let columns = ["exposed", "cycles", "hidden", "address"].map(|title| (title, Right));
    let mut table = Columns::new(&[&columns[..], &[("instruction", Elastic)]].concat());
    for row in units.exposed.iter().take(top.div_ceil(2)) {
        let (cycles, hidden) = (row.total_cycles.total(), row.hidden_cycles.total());
        let (exposed, address) =
            (percent(cycles - hidden, all.total()), format!("{:#x}", row.place.address));
        table.row([
            exposed,
            number(cycles),
            percent(hidden, cycles),
            address,
            row.instruction.clone(),
        ]);
    }
    table.write(out)
}

fn write_counters(out: &mut impl Write, counters: &Counters) -> io::Result<()> {
    let fraction = |value: f64| format!("{:.1}%", 100.0 * value);
    let mut text = "all sampled compute units".to_owned();
    text.extend(
        counters.interval_cycles.map(|cycles| format!(", every {}", count(cycles, "cycle"))),
    );
    text.extend(
        counters.overall_utilisation.map(|all| format!("; overall utilisation {}", fraction(all))),
    );
    if counters.counters.iter().any(|counter| counter.name.is_none()) {
        text += ". A trace does not name them; --counters does";
    }
    heading(out, "Streamed counters", &text)?;
    let mut table = Columns::new(&[
        ("", Elastic),
        ("total", Right),
        ("peak", Right),
        ("busy", Right),
        ("at peak", Right),
        ("", Left),
    ]);
    for (counter, position) in counters.counters.iter().zip(1..) {
        let name = counter.name.clone().unwrap_or_else(|| format!("counter {position}"));
        let unit =
            counters.utilisation.iter().find(|unit| Some(&unit.counter) == counter.name.as_ref());
        let unit = unit.map(|unit| {
            [fraction(unit.mean), fraction(unit.peak), layout::bar(unit.mean, BAR_COLUMNS)]
        });
        table.row(
            [name, number(counter.total), number(counter.peak)]
                .into_iter()
                .chain(unit.into_iter().flatten()),
        );
    }
    table.write(out)?;
    for work in &counters.matrix_throughput {
        let mut text =
            format!("{} matrix operations of type {}", number(work.operations as u64), work.r#type);
        text.extend(
            work.peak_operations_per_second
                .map(|rate| format!(", at up to {:.2} T a second", rate / 1e12)),
        );
        writeln!(out, "  {}", layout::wrap(&text, 2, "  "))?;
    }
    Ok(())
}

fn write_latency(out: &mut impl Write, recording: &Recording) -> io::Result<()> {
    if recording.memory_latency.is_empty() {
        return Ok(());
    }
    heading(
        out,
        "Memory latency",
        "cycles from issue to completion, estimated from the level counters",
    )?;
    let columns =
        ["mean", "error", "deviation", "stall", "hits", "address"].map(|title| (title, Right));
    let mut table = Columns::new(&[&columns[..], &[("instruction", Elastic)]].concat());
    for row in &recording.memory_latency {
        let cycles =
            [row.mean_cycles, row.error_cycles, row.deviation_cycles, row.mean_stall_cycles];
        let rest = [number(row.hits), format!("{:#x}", row.place.address), row.instruction.clone()];
        table.row(cycles.map(|cycles| number(cycles.round() as u64)).into_iter().chain(rest));
    }
    table.write(out)
}

fn write_markers(out: &mut impl Write, markers: &Markers) -> io::Result<()> {
    heading(out, "Regions", "from shader markers, on every compute unit")?;
    let columns = ["share", "hits", "cycles each", "self"].map(|title| (title, Right));
    let mut table = Columns::new(&[&columns[..], &[("region", Elastic)]].concat());
    let by_kernel = || markers.regions.chunk_by(|one, next| one.kernel == next.kernel);
    for regions in by_kernel() {
        if by_kernel().nth(1).is_some() {
            table.note(0, HEADING, layout::kernel_name(&regions[0].kernel, 90));
        }
        for region in regions {
            let timed = |text: String| if region.is_point { String::new() } else { text };
            table.row([
                timed(format!("{:.1}%", 100.0 * region.share)),
                number(region.hits),
                timed(number(region.inclusive_cycles / region.hits.max(1))),
                timed(percent(region.self_cycles, region.inclusive_cycles)),
                "  ".repeat(region.depth) + &layout::kernel_name(&region.name, 60),
            ]);
        }
    }
    let left_open = markers.regions.iter().map(|region| region.left_open).sum();
    for (how_many, noun, fault) in [
        (left_open, "region", "ended with its wave, without an exit"),
        (markers.unmatched_exits, "exit", "had no region to leave"),
        (markers.unknown_ids, "marker", "had an id that the code object does not name"),
        (markers.ignored, "marker", "nested too deeply to follow"),
    ] {
        if how_many > 0 {
            table.note(0, FAINT, format!("{} {fault}.", count(how_many, noun)));
        }
    }
    if markers.regions_truncated {
        table.note(0, FAINT, "More with --top.".into());
    }
    table.write(out)
}
