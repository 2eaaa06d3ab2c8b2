//! The sections that only some captures have: units, clock, counters and shader data.

use wavesight_analysis::{Counters, Markers, MemoryLatency, RunReport, ShaderValues, Units};

use super::derived;
use crate::Hint;
use crate::columns::Align::{Elastic, Left, Right};
use crate::layout::{self, amount, count, fraction, mean, number, percent, share};
use crate::sheet::{Cell, Hue, Section, Table, Tone, row};

const BAR_COLUMNS: usize = 30;

/// Unit utilisation and hidden latency. "Exposed" is the ledger's word, so it is not used here.
pub fn units(units: &Units, top: usize, is_part: bool) -> [Section; 2] {
    let whole = if is_part { " of the whole dispatch" } else { "" };
    let busy = units.busy_cycles.parts().into_iter().filter(|&(_, cycles)| cycles > 0);
    let mut shares = Table::new(&[], &[("", Left), ("", Right), ("", Left)]);
    for (name, cycles) in busy {
        let busy = fraction(cycles, units.resident_cycles);
        row!(shares, name, share(busy), Cell::bar(busy, Hue::of(name), BAR_COLUMNS));
    }
    let (all, hidden) = (units.total_cycles, units.hidden_cycles);
    let mut caption = format!(
        "as AMD's viewer counts it, other work on the SIMD hides {} of instruction time",
        percent(hidden.total(), all.total()),
    );
    caption.extend(
        (all.stall > 0).then(|| format!(", and {} of stalls", percent(hidden.stall, all.stall))),
    );
    let mut table =
        Table::new(&["not hidden", "cycles", "hidden", "address"], &[("instruction", Elastic)]);
    for one in units.exposed.iter().take(top.div_ceil(2)) {
        let (cycles, hidden) = (one.total_cycles.total(), one.hidden_cycles.total());
        row!(
            table,
            percent(cycles - hidden, all.total()),
            number(cycles),
            percent(hidden, cycles),
            format!("{:#x}", one.place.address),
            Cell::at(one.place, &one.instruction),
        );
    }
    [
        Section::new(format!("Unit utilisation{whole}"), "by share of SIMD time").table(shares),
        Section::new(format!("Hidden latency{whole}"), caption).table(table),
    ]
}

/// What `run` has, for the dispatch of it with the number `dispatch`.
pub fn sections(run: &RunReport, dispatch: &str) -> impl Iterator<Item = Section> + use<> {
    let clock = run.clock.as_ref().map(|clock| format!("{:.0} MHz", clock.shader_hertz / 1e6));
    let all = [
        run.counters.as_ref().map(counters),
        run.derived_counters.as_ref().map(|all| derived::section(all, dispatch)),
        (!run.memory_latency.is_empty()).then(|| latency(&run.memory_latency)),
        run.markers.as_ref().map(regions),
        run.shader_data.as_ref().map(shader_data),
        clock.map(|clock| Section::new("Shader clock", clock)),
    ];
    all.into_iter().flatten()
}

fn counters(counters: &Counters) -> Section {
    let mut caption = "all sampled compute units".to_owned();
    caption.extend(
        counters.interval_cycles.map(|cycles| format!(", every {}", count(cycles, "cycle"))),
    );
    caption.extend(
        counters.overall_utilisation.map(|all| format!("; overall utilisation {}", share(all))),
    );
    let figures = ["total", "sum of peaks", "busy", "at peaks"].map(|title| (title, Right));
    let mut table = Table::new(&[], &[&[("", Elastic)][..], &figures, &[("", Left)]].concat());
    for (counter, position) in counters.counters.iter().zip(1..) {
        let unit =
            counters.utilisation.iter().find(|unit| Some(&unit.counter) == counter.name.as_ref());
        let name = counter.name.clone().unwrap_or_else(|| format!("counter {position}"));
        row!(
            table,
            Cell::new(Tone::Code, name),
            number(counter.total),
            number(counter.peak),
            unit.map(|unit| share(unit.mean)),
            unit.map(|unit| share(unit.peak)),
            unit.map(|unit| Cell::bar(unit.mean.min(1.0), Hue::Accent, BAR_COLUMNS)),
        );
    }
    let peaks = "Each engine peaks in its own interval, so together they may never reach the sum.";
    table.note(Cell::new(Tone::Faint, peaks));
    let throughput = counters.matrix_throughput.iter().map(|work| {
        let rate = work
            .peak_operations_per_second
            .map(|rate| format!(", at up to {:.2} T a second", rate / 1e12));
        let operations = number(work.operations as u64);
        format!(
            "{operations} matrix operations of type {}{}",
            work.r#type,
            rate.unwrap_or_default()
        )
    });
    let is_unnamed = counters.counters.iter().any(|counter| counter.name.is_none());
    let section = Section::new("Streamed counters", caption).table(table).paragraphs(throughput);
    section.hints(is_unnamed.then_some(Hint::NameCounters))
}

fn latency(latencies: &[MemoryLatency]) -> Section {
    let figures = ["mean", "error", "deviation", "stall", "hits", "address"];
    let mut table = Table::new(&figures, &[("instruction", Elastic)]);
    for one in latencies {
        row!(
            table,
            amount(one.mean_cycles),
            amount(one.error_cycles),
            amount(one.deviation_cycles),
            amount(one.mean_stall_cycles),
            number(one.hits),
            format!("{:#x}", one.place.address),
            Cell::at(one.place, &one.instruction),
        );
    }
    let caption = "cycles from issue to completion, estimated from the level counters";
    Section::new("Memory latency", caption).table(table)
}

fn shader_data(all: &ShaderValues) -> Section {
    let &ShaderValues { min_value: least, max_value: greatest, .. } = all;
    let spread = match all.distinct_values {
        Some(1) => format!("always {least:#x}"),
        Some(distinct) => {
            format!("{} distinct, from {least:#x} to {greatest:#x}", number(distinct))
        }
        None => {
            let limit = number(ShaderValues::MAX_DISTINCT as u64);
            format!("over {limit} distinct, from {least:#x} to {greatest:#x}")
        }
    };
    let values = count(all.count, "value");
    Section::new("Shader data", format!("{values}; {spread}"))
}

fn regions(markers: &Markers) -> Section {
    let mut table = Table::new(&["share", "hits", "cycles each", "self"], &[("region", Elastic)]);
    let by_kernel = || markers.regions.chunk_by(|one, next| one.kernel == next.kernel);
    for regions in by_kernel() {
        if by_kernel().nth(1).is_some() {
            table.note(Cell::new(Tone::Strong, layout::kernel_name(&regions[0].kernel, 90)));
        }
        for region in regions {
            let timed = |text: String| (!region.is_point).then_some(text);
            row!(
                table,
                timed(share(region.share)),
                number(region.hits),
                timed(mean(region.inclusive_cycles, region.hits)),
                timed(percent(region.self_cycles, region.inclusive_cycles)),
                "  ".repeat(region.depth) + &layout::kernel_name(&region.name, 60),
            );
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
            table.note(Cell::new(Tone::Faint, format!("{} {fault}.", count(how_many, noun))));
        }
    }
    let waves = if markers.only_traced_unit {
        "only the traced unit's waves"
    } else {
        "traced and other waves"
    };
    let section = Section::new("Regions", format!("from shader markers, of {waves}"));
    section.table(table).hints(markers.regions_truncated.then_some(Hint::MoreRows))
}
