//! Where the time goes: by state, by loop, and on the matrix pipe.

use std::cmp::Reverse;

use wavesight_analysis::{Costs, DispatchReport, Entry, Loop, Split};

use super::places;
use crate::columns::Align::{Elastic, Left, Right};
use crate::layout::{amount, count, fraction, mean, number, percent, share};
use crate::sheet::{Cell, Chart, Fill, Hue, Link, Section, Segment, Table, Tone, row};

/// Smaller parts go unnamed.
const MIN_SHARE: f64 = 0.01;
const SPLIT_COLUMNS: usize = 24;
const LEDGER_COLUMNS: usize = 44;

/// Each state's name, tone and cycles, and its parts from the greatest down.
fn states(split: &Split) -> [(&'static str, Tone, u64, Vec<Segment>); 4] {
    [
        ("issuing", Tone::Good, Fill::Issuing, split.issuing.parts()),
        ("stalled", Tone::Bad, Fill::Stalled, split.stalled.parts()),
        ("waiting", Tone::Warning, Fill::Waiting, split.waiting.parts()),
        ("idle", Tone::Plain, Fill::Idle, vec![("between instructions", split.idle)]),
    ]
    .map(|(name, tone, state, mut parts)| {
        parts.retain(|&(_, cycles)| cycles > 0);
        parts.sort_by_key(|&(_, cycles)| Reverse(cycles));
        let segments = parts.iter().map(|&(part, cycles)| Segment {
            share: fraction(cycles, split.total()),
            hue: Hue::of(part),
            state,
            title: format!("{part} {}", percent(cycles, split.total())),
        });
        (name, tone, parts.iter().map(|part| part.1).sum(), segments.collect())
    })
}

fn bar(tone: Tone, segments: Vec<Segment>) -> Cell {
    Cell::new(tone, "").chart(Chart::Bar { segments, outline: 0.0, columns: SPLIT_COLUMNS })
}

pub fn split(one: &DispatchReport) -> Section {
    let split = &one.costs.split_cycles;
    let mut table = Table::new(&[], &[("", Left), ("", Right), ("", Left), ("", Left)]);
    for (state, tone, cycles, segments) in states(split) {
        if state == "stalled" && !one.has_stalls {
            continue;
        }
        let named =
            segments.iter().filter(|part| part.share >= MIN_SHARE && part.state != Fill::Idle);
        let named = Vec::from_iter(named.take(3).cloned());
        let text = Vec::from_iter(named.iter().map(|part| part.title.as_str())).join(", ");
        let legend = Cell::from(text).chart(Chart::Legend(named));
        row!(table, state, percent(cycles, split.total()), bar(tone, segments), legend);
    }
    Section::new("Where wave time goes", "").table(table)
}

/// `64 iterations`, or `12 to 64 iterations` if the waves differ.
pub fn iterations(one: &Loop) -> String {
    let [fewest, most] = one.iterations_per_wave;
    let from = (fewest < most).then(|| format!("{} to ", number(fewest)));
    from.unwrap_or_default() + &count(most, "iteration")
}

/// `64 iterations a wave, period 1,126`, for the head of a loop in a listing.
pub fn loop_summary(one: &Loop) -> String {
    format!("{} a wave, period {}", iterations(one), amount(one.period_cycles.mean))
}

/// `, 1.2% before, 0.2% after`.
fn outside_loops(costs: &Costs) -> String {
    let phases = costs.phase_cycles;
    let outside =
        [("before", phases.before), ("between loops", phases.between), ("after", phases.after)];
    let outside = outside.into_iter().filter(|&(_, cycles)| cycles > 0);
    outside
        .map(|(name, cycles)| format!(", {} {name}", percent(cycles, costs.wave_cycles)))
        .collect()
}

fn header(one: &Loop) -> Cell {
    let (code_object, address) = (one.code_object, one.header);
    let link = match places::named_frame(&one.source) {
        Some(at) => Link::Loop { code_object, address, file: at.file.clone(), line: at.line },
        None => Link::Instruction { code_object, address },
    };
    Cell::new(Tone::Code, places::at(one.header, &one.source)).link(link)
}

fn parent(one: &Loop) -> Option<String> {
    one.parent.map(|parent| format!("inside {parent:#x}"))
}

pub fn main_loop(one: &DispatchReport, top: usize) -> Option<Section> {
    let (main, others) = one.costs.loops.split_first()?;
    let caption = format!(
        "{}, {} of wave time{}",
        header(main).text,
        share(main.share),
        outside_loops(&one.costs)
    );
    let section = Section::new(if main.is_main { "Main loop" } else { "Costliest loop" }, caption)
        .paragraphs(describe(main, one.has_stalls));
    let mut table =
        Table::new(&["share", "iterations", "period"], &[("other loops", Elastic), ("", Left)]);
    for other in others.iter().filter(|other| other.share >= MIN_SHARE).take(top.saturating_sub(1))
    {
        let iterations = other.has_whole_iterations.then(|| mean(other.iterations, other.waves));
        let period = (other.period_cycles.count > 0).then(|| amount(other.period_cycles.mean));
        row!(table, share(other.share), iterations, period, header(other), parent(other));
    }
    Some(if table.rows.is_empty() { section } else { section.table(table) })
}

fn describe(main: &Loop, has_stalls: bool) -> Vec<String> {
    let (period, split) = (main.period_cycles, main.split_cycles);
    let (average, median, p95) = (amount(period.mean), amount(period.median), number(period.p95));
    let periods = match period.count {
        0 => "no iteration is timed from its start to the next one's".into(),
        _ => format!("period {average} cycles (median {median}, 95th percentile {p95})"),
    };
    if !main.has_whole_iterations {
        return vec![periods];
    }
    let each = |total| mean(total, main.iterations);
    let stalled = if has_stalls {
        format!(", {} stalled", each(split.stalled.total()))
    } else {
        " or stalled".into()
    };
    let mut mix = main.instruction_mix.parts();
    mix.sort_by_key(|&(_, hits)| Reverse(hits));
    let mix = mix.iter().filter(|&&(_, hits)| hits > 0).take(5);
    let mix = Vec::from_iter(mix.map(|&(unit, hits)| format!("{} {unit}", each(hits))));
    vec![
        format!("{} per wave; {periods}", iterations(main)),
        format!("each has {} instructions, among them {}", each(main.instructions), mix.join(", ")),
        format!(
            "and spends {} cycles issuing{stalled}, {} waiting and {} idle",
            each(split.issuing.total()),
            each(split.waiting.total()),
            each(split.idle),
        ),
    ]
}

pub fn loops(one: &DispatchReport) -> Option<Section> {
    let costs = Some(&one.costs).filter(|costs| !costs.loops.is_empty())?;
    let figures = [
        "share",
        "iterations per wave",
        "instructions each",
        "period",
        "median",
        "95th percentile",
        "pipe busy",
    ];
    let figures = figures.map(|title| (title, Right));
    let columns = [&[("header", Left), ("", Left)][..], &figures, &[("where its time goes", Left)]];
    let mut table = Table::new(&[], &columns.concat());
    for one in &costs.loops {
        let segments = states(&one.split_cycles).into_iter().flat_map(|state| state.3).collect();
        row!(
            table,
            header(one),
            parent(one),
            share(one.share),
            mean(one.iterations, one.waves),
            mean(one.instructions, one.iterations),
            amount(one.period_cycles.mean),
            amount(one.period_cycles.median),
            number(one.period_cycles.p95),
            share(one.pipe_utilisation),
            bar(Tone::Plain, segments),
        );
    }
    let inside = percent(costs.phase_cycles.inside, costs.wave_cycles);
    let title = if one.loops_truncated { "Costliest loops" } else { "Loops" };
    Some(Section::new(title, format!("{inside} of wave time{}", outside_loops(costs))).table(table))
}

/// The pipe that the ledger is about.
pub fn pipe_name(costs: &Costs) -> &'static str {
    if costs.matrix.is_some() { "Matrix pipe" } else { "VALU" }
}

pub fn pipe(costs: &Costs, is_part: bool) -> Option<Section> {
    let pipe = costs.pipe()?;
    let (is_matrix, resident) = (costs.matrix.is_some(), pipe.resident_cycles);
    let mut caption = format!("busy {} of SIMD time", share(pipe.utilisation));
    let main = costs.main_loop().filter(|_| !is_part);
    caption.extend(main.map(|main| format!(", {} in the main loop", share(main.pipe_utilisation))));
    let figures = ["wave time", "exposed", "at most"].map(|title| (title, Right));
    let mut table =
        Table::new(&[], &[&[("some wave is in", Left)][..], &figures, &[("", Left)]].concat());
    let mut entries = Vec::from_iter(pipe.idle_cycles.parts());
    entries.sort_by_key(|&(_, cycles)| Reverse(cycles));
    let longest =
        pipe.idle_bound_cycles.parts().map(|(_, cycles)| cycles).fold(resident / 2, u64::max);
    for (entry, cycles) in entries {
        let bound = pipe.idle_bound_cycles[entry];
        if fraction(cycles, resident) < MIN_SHARE && fraction(bound, resident) < 5.0 * MIN_SHARE {
            continue;
        }
        // Without matrix instructions the VALU is the pipe, and only its stalls leave it idle.
        let (name, wave_cycles) = match entry {
            Entry::Valu if !is_matrix => ("VALU stall".into(), costs.split_cycles.stalled.valu),
            _ => (entry.to_string(), pipe.wave_cycles[entry]),
        };
        let ((tone, state), hue) = (look(entry), Hue::of(&entry.to_string()));
        let segments =
            vec![Segment { share: fraction(cycles, longest), hue, state, title: String::new() }];
        let bar =
            Chart::Bar { segments, outline: fraction(bound, longest), columns: LEDGER_COLUMNS };
        row!(
            table,
            name,
            percent(wave_cycles, costs.wave_cycles),
            percent(cycles, resident),
            percent(bound, resident),
            Cell::new(tone, "").chart(bar),
        );
    }
    let key = "The ledger gives each idle cycle to one state. The whole bar is all that the state overlaps.";
    let overlap = (is_matrix && fraction(pipe.work_cycles, pipe.busy_cycles) > 1.0 + MIN_SHARE)
        .then(|| {
            let (work, busy) = (number(pipe.work_cycles), number(pipe.busy_cycles));
            format!(
                "Queued instructions overlap: their cycles sum to {work}, but cover only {busy}."
            )
        });
    let unknown = (!pipe.unknown_opcodes.is_empty()).then(|| {
        let opcodes = pipe.unknown_opcodes.join(", ");
        Cell::new(
            Tone::Bad,
            format!("Busy time is too low: the cycles of {opcodes} on this GPU are not known."),
        )
    });
    let section = Section::new(pipe_name(costs), caption + "; while it idles").table(table);
    Some(section.paragraphs([Cell::new(Tone::Faint, key)]).paragraphs(overlap).paragraphs(unknown))
}

fn look(entry: Entry) -> (Tone, Fill) {
    match entry {
        Entry::VmemIssue | Entry::LdsIssue => (Tone::Bad, Fill::Issuing),
        Entry::VmemWait | Entry::LdsWait | Entry::SmemWait | Entry::Barrier | Entry::StoreDrain => {
            (Tone::Warning, Fill::Waiting)
        }
        Entry::Valu | Entry::Scalar => (Tone::Good, Fill::Issuing),
        Entry::Nothing => (Tone::Plain, Fill::Idle),
        _ => (Tone::Plain, Fill::Issuing),
    }
}
