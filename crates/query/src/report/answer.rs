//! The answer: what bounds a kernel, and the work that it does.

use wavesight_analysis::{Bound, BoundKind, EarlyExit, Rates, Structure, Work};

use crate::Hint;
use crate::layout::{amount, bytes, count, number, share};
use crate::sheet::Section;

/// A lower rate for each compute unit and cycle is not worth naming, nor is less vector arithmetic
/// than the next.
const LEAST_RATE: f64 = 0.5;
const LEAST_VECTOR_FLOPS: f64 = 8.0;

pub fn section(bound: &Bound, work: Option<&Work>, structure: &Structure) -> Section {
    let verdict = ("Bound", format!("{}. {}", bound.kind, bound.evidence));
    let advice = bound.advice.clone().map(|advice| ("Advice", advice));
    let section = Section::new("What bounds it", "");
    if let Some(exit) = &structure.early_exit {
        return section.facts([("No traced wave did the kernel's work", early_exit(exit))]);
    }
    // The rates of a short launch are those of its start and end.
    let rates =
        work.and_then(|work| work.rates.as_ref()).filter(|_| bound.kind != BoundKind::Short);
    let work = work.and_then(|work| describe(work, rates, structure.wave_classes.len() > 1));
    let hint = rates.filter(|it| {
        work.is_some() && describe_rates(it).is_some() && (it.needs_gpu || it.needs_clock)
    });
    let facts = [Some(verdict), advice, work.map(|work| ("Work", work))];
    section
        .facts(facts.into_iter().flatten())
        .hints(hint.map(|it| Hint::WholeGpu { gpu: it.needs_gpu, clock: it.needs_clock }))
}

fn early_exit(exit: &EarlyExit) -> String {
    let (ran, all) = (number(exit.executed_instructions), count(exit.instructions, "instruction"));
    let matrix = match exit.matrix_instructions {
        0 => String::new(),
        1 => ", and not its matrix instruction".into(),
        matrix => format!(", and none of its {} matrix instructions", number(matrix)),
    };
    let longest = exit.longest_wave_cycles.map(|cycles| {
        format!(" No wave of the traced engines lived longer than {}.", count(cycles, "cycle"))
    });
    format!(
        "they ran {ran} of its {all}{matrix}, so the figures below say nothing about its speed.{}",
        longest.unwrap_or_default()
    )
}

fn describe(work: &Work, rates: Option<&Rates>, has_classes: bool) -> Option<String> {
    let least = if work.has_unknown_sizes { "at least " } else { "" };
    let parts = [
        (
            work.matrix_flops_per_wave,
            format!("does {} matrix FLOPs", number(work.matrix_flops_per_wave.round() as u64)),
        ),
        (
            work.requested_bytes_per_wave,
            format!("loads {least}{}", bytes(work.requested_bytes_per_wave)),
        ),
        (
            work.stored_bytes_per_wave,
            format!("stores {least}{}", bytes(work.stored_bytes_per_wave)),
        ),
    ];
    let parts = Vec::from_iter(parts.into_iter().filter(|part| part.0 >= 1.0).map(|part| part.1));
    let subject = if has_classes { "wave of the main class" } else { "wave" };
    let lanes = if work.requested_bytes_per_wave + work.stored_bytes_per_wave >= 1.0 {
        ", if all lanes are active"
    } else {
        ""
    };
    let each = format!("a {subject} {}{lanes}.", wavesight_analysis::words::list(&parts));
    (!parts.is_empty()).then(|| each + &rates.and_then(describe_rates).unwrap_or_default())
}

fn describe_rates(rates: &Rates) -> Option<String> {
    let is_whole = rates.matrix_tflops.is_some();
    let pick =
        |whole: Option<f64>, each: f64| (each >= LEAST_RATE).then(|| amount(whole.unwrap_or(each)));
    let flops = if is_whole { "TFLOP/s" } else { "FLOPs" };
    let peak = rates
        .matrix_peak_share
        .map(|peak| format!(" ({} of the peak)", share(peak)))
        .unwrap_or_default();
    let matrix = pick(rates.matrix_tflops, rates.matrix_flops_per_cu_cycle)
        .map(|rate| format!("{rate} matrix {flops}{peak}"));
    let vector = pick(rates.vector_tflops, rates.vector_flops_per_cu_cycle)
        .filter(|_| matrix.is_none() && rates.vector_flops_per_cu_cycle >= LEAST_VECTOR_FLOPS);
    let requests = pick(rates.gigabytes_per_second, rates.bytes_per_cu_cycle).map(|rate| {
        format!("{rate} {} requested, cache hits included", if is_whole { "GB/s" } else { "bytes" })
    });
    let parts = Vec::from_iter(
        [matrix, vector.map(|rate| format!("at most {rate} vector {flops}")), requests]
            .into_iter()
            .flatten(),
    );
    let opening = match (is_whole, rates.counts_unused_units) {
        (true, _) => "Scaled to the whole GPU",
        (false, true) => "For each compute unit and cycle",
        (false, false) => "For each used compute unit and cycle",
    };
    let assumed = (!rates.assumptions.is_empty())
        .then(|| format!(" This assumes {}.", wavesight_analysis::words::list(&rates.assumptions)));
    (!parts.is_empty())
        .then(|| format!(" {opening}: {}.{}", parts.join("; "), assumed.unwrap_or_default()))
}
