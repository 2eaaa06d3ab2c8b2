//! Why a run has no instructions.

use std::collections::BTreeMap;
use std::path::PathBuf;

use wavesight_capture::{Format, Run, TraceOutcome};
use wavesight_sqtt::{Class, Generation};

use super::diagnostic::{count, list, unit_name};
use super::evidence::TraceEvidence;
use super::recorder::{Setup, Unit};
use super::{CheckedRun, Diagnostic, Evidence, Kind, Remedy, Severity};

const ENGINES_LISTED: usize = 8;
const UNITS_LISTED: usize = 16;

type Engine<'a> = (&'a TraceOutcome, &'a TraceEvidence);

/// Blames the recording flags, unless `diagnostics` has damage that may have cost the instructions.
/// The verdict is on the engines that it `takes`.
pub(super) fn explain(
    checked: &CheckedRun<'_>,
    setup: &Setup,
    takes: impl Fn(u32) -> bool,
    diagnostics: &mut Vec<Diagnostic>,
) {
    // With no wave anywhere, nothing but a cut sets one trace apart from the others.
    if (0..checked.traces.len()).all(|index| checked.evidence.trace(index).simds.is_empty()) {
        for diagnostic in diagnostics.iter_mut().filter(|one| one.kind == Kind::Truncated) {
            diagnostic.severity = Severity::Problem;
        }
    }
    let is_damage =
        |one: &Diagnostic| one.severity == Severity::Problem && one.kind != Kind::PacketLoss;
    if !diagnostics.iter().any(is_damage) {
        diagnostics.extend(advice(checked, setup, takes));
    }
}

fn advice(
    checked: &CheckedRun<'_>,
    setup: &Setup,
    takes: impl Fn(u32) -> bool,
) -> Option<Diagnostic> {
    let CheckedRun { run, traces, evidence } = *checked;

    let engines = traces.iter().enumerate().map(|(index, trace)| (trace, evidence.trace(index)));
    let engines: Vec<Engine<'_>> =
        engines.filter(|(trace, _)| trace.generation.is_some() && takes(trace.engine)).collect();
    let (first, _) = engines.first()?;
    let generation = first.generation?;
    let with_data = engines.iter().find(|(_, seen)| seen.has_shader_data).map(|(trace, _)| trace);
    let silent =
        Vec::from_iter(engines.iter().copied().filter(|(_, seen)| seen.waves.no_instructions > 0));
    if !silent.is_empty() {
        let (cause, remedy) = if runs_only_empty_kernels(run, evidence, generation) {
            let remedy = "No option changes that. Trace a kernel that does some work.";
            ("the kernel has only `s_endpgm`".into(), remedy.into())
        } else if let Some(mask) = missed_simds(run, &silent) {
            (format!("none ran on the SIMDs of the mask {mask:#x}"), setup.trace_instructions())
        } else if let Some(trace) = with_data {
            return Some(without_detail(trace, setup));
        } else {
            ("instruction tracing seems to be off there".into(), setup.trace_instructions())
        };
        return Some(no_instructions(&silent, cause, remedy));
    }
    let file = files_of(run);
    if engines.iter().any(|(_, seen)| !seen.simds.is_empty()) {
        let busy = busy_units(&engines, generation);
        let mut message = format!("{}. Waves ran on {busy}", missed(first, generation));
        if with_data.is_some() {
            message += ". It has their occupancy and shader data, so if it was recorded with \
                        --att-no-detail, nothing is missing";
        }
        let remedy = setup.catch_waves(&waves_by_unit(&engines, generation));
        return Some(Diagnostic::problem(Kind::NoWaveOnTracedUnit, &file, message, remedy));
    }
    let message = format!("no wave ran on {}", engine_names(&engines));
    let remedy = setup.catch_any_wave();
    Some(Diagnostic::problem(Kind::NoWaves, &file, message, remedy))
}

/// The run's files, with `*` for the engine if there are several.
fn files_of(run: &Run) -> PathBuf {
    match (run.format(), run.traces(), run.agent()) {
        (Format::Att, [_, _, ..], Some(agent)) => run.path().join(format!(
            "{}_{agent}_shader_engine_*_{}.att",
            run.prefix(),
            run.number()
        )),
        (Format::Att, [first, ..], _) => first.path().into(),
        _ => run.path().into(),
    }
}

/// From gfx10 on the end of a program leaves no entry, so a kernel of nothing else has none.
fn runs_only_empty_kernels(run: &Run, evidence: &Evidence, generation: Generation) -> bool {
    let is_empty = |&entry| run.code().line(entry).is_some_and(|it| it.class == Class::EndProgram);
    generation != Generation::Gfx9 && evidence.entries.iter().all(is_empty)
}

/// A run that has shader data was most likely meant to have no instructions.
fn without_detail(first: &TraceOutcome, setup: &Setup) -> Diagnostic {
    let message =
        "it holds occupancy and shader data without instructions, as --att-no-detail records them";
    let remedy =
        setup.trace_instructions().after("Only the costs of instructions need another recording.");
    Diagnostic::note(Kind::NoInstructions, &first.path, message.into(), remedy).at(first, None)
}

/// The mask of the SIMDs that gfx9 was told to trace, if the waves of its unit all ran on others.
fn missed_simds(run: &Run, silent: &[Engine<'_>]) -> Option<u8> {
    let missed = silent.iter().map(|(trace, seen)| {
        let header = run.traces().iter().find(|raw| raw.engine() == trace.engine)?.header().ok()?;
        let is_traced =
            |&(cu, simd): &(u8, u8)| cu == header.cu && header.simd_mask >> simd & 1 == 1;
        let chooses = header.simd.is_none() && header.simd_mask != 0;
        (chooses && !seen.simds.keys().any(is_traced)).then_some(header.simd_mask)
    });
    missed.collect::<Option<Vec<_>>>()?.first().copied()
}

fn no_instructions(silent: &[Engine<'_>], cause: String, remedy: Remedy) -> Diagnostic {
    let (first, _) = silent[0];
    let waves = count(silent.iter().map(|(_, seen)| seen.waves.no_instructions).sum(), "wave");
    let message = format!(
        "{waves} ran on the traced unit of {}, but no instruction was recorded: {cause}",
        engine_names(silent)
    );
    Diagnostic::problem(Kind::NoInstructions, &first.path, message, remedy).at(first, None)
}

fn missed(trace: &TraceOutcome, generation: Generation) -> String {
    let Some(unit) = trace.traced_unit else { return "no wave ran on the traced unit".into() };
    let simd = trace.traced_simd.map_or(String::new(), |simd| format!(" SIMD {simd}"));
    format!("no wave ran on the traced unit, {}{simd}", unit_name(unit, generation))
}

/// The units that ran waves, in words such as `engine 0 (CU 2, CU 3)`.
fn busy_units(engines: &[Engine<'_>], generation: Generation) -> String {
    let busy: Vec<_> = engines.iter().filter(|(_, seen)| !seen.simds.is_empty()).collect();
    let describe = |(trace, seen): &&Engine<'_>| {
        let mut units = BTreeMap::<u8, Vec<u8>>::new();
        seen.simds.keys().for_each(|&(cu, simd)| units.entry(cu).or_default().push(simd));
        let names: Vec<_> = (units.iter())
            .map(|(&cu, simds)| match (generation, simds.len()) {
                (Generation::Gfx9, _) | (_, 4) => unit_name(cu, generation),
                _ => {
                    let simds = Vec::from_iter(simds.iter().map(u8::to_string)).join("/");
                    format!("{} SIMD {simds}", unit_name(cu, generation))
                }
            })
            .collect();
        format!("engine {} ({})", trace.engine, list(&names, UNITS_LISTED))
    };
    list(&Vec::from_iter(busy.iter().map(describe)), ENGINES_LISTED)
}

/// How many waves started on each unit of each engine.
fn waves_by_unit(engines: &[Engine<'_>], generation: Generation) -> Vec<(u32, Unit, u64)> {
    // gfx9 traces all four SIMDs of its unit, and later GPUs one.
    let unit = |cu, simd| (cu, (generation != Generation::Gfx9).then_some(simd));
    let units = engines.iter().flat_map(|(trace, seen)| {
        seen.simds.iter().map(|(&(cu, simd), &waves)| (trace.engine, unit(cu, simd), waves))
    });
    units.collect()
}

fn engine_names(engines: &[Engine<'_>]) -> String {
    let numbers: Vec<_> = engines.iter().map(|(trace, _)| trace.engine).collect();
    let noun = if numbers.len() == 1 { "engine" } else { "engines" };
    format!("{noun} {}", list(&numbers, ENGINES_LISTED))
}
