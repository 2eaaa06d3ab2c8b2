//! Diagnostics about one file or trace: unreadable, zeroed, cut short, or with data lost.

use wavesight_capture::{Error, Format, Run, TraceOutcome};
use wavesight_sqtt::{self as sqtt, Generation};

use super::diagnostic::count;
use super::evidence::TraceEvidence;
use super::{Diagnostic, Kind, Remedy, Setup, packed};
use crate::WaveCounts;

/// The hardware writes its buffer in blocks of this size, whether or not a token ends there.
const BLOCK_BYTES: u64 = 32;
/// The header that the profiler puts before a gfx9 buffer.
const GFX9_HEADER_BYTES: u64 = 8;
/// Sound traces can end in a few blocks of zeros.
const MIN_SUSPECT_ZEROS: u64 = 1024;
/// Sound traces of one run without instructions are within a factor of two.
const MUCH_SHORTER: u64 = 3;

pub(super) const COPY_AGAIN: &str =
    "Copy the file again from the machine that recorded it, or record it again.";
pub(super) const UPDATE: &str = "This is not a sign of damage. A newer Wavesight may read it.";

pub(super) fn of_fault(fault: &Error) -> Diagnostic {
    let (kind, remedy) = match fault {
        Error::Unreadable { .. } => (Kind::Unreadable, "Check its permissions and links."),
        Error::Unsupported { .. } => (
            Kind::Unsupported,
            "Wavesight reads what `rocprofv3 --att` records on gfx9 and later GPUs.",
        ),
        Error::Packed { path, packing, holds, .. } => {
            return packed::diagnostic(path, *packing, holds.as_deref());
        }
        Error::Ambiguous { .. } => (
            Kind::AmbiguousTrace,
            "If it is an engine of that run, give it back its name. If it is another recording, \
             move it to a folder of its own.",
        ),
        Error::Changed { cause, .. } => {
            let remedy = "Open the capture again once nothing writes to it.";
            return Diagnostic::problem(Kind::Changed, fault.path(), cause.to_string(), remedy);
        }
        Error::Trace { cause, .. } => match cause {
            sqtt::Error::NewerVersion { .. } | sqtt::Error::NewerGfx9 { .. } => {
                (Kind::Unsupported, UPDATE)
            }
            sqtt::Error::NotATrace { .. } => {
                (Kind::Damaged, "Give an .att file as `rocprofv3 --att` wrote it, uncompressed.")
            }
            _ => (Kind::Damaged, COPY_AGAIN),
        },
        _ => (Kind::Damaged, COPY_AGAIN),
    };
    let byte_offset = match fault {
        Error::Trace { cause: sqtt::Error::InvalidToken { offset, .. }, .. } => Some(*offset),
        _ => None,
    };
    Diagnostic { byte_offset, ..Diagnostic::problem(kind, fault.path(), fault.cause(), remedy) }
}

pub(super) fn of_trace(
    run: &Run,
    setup: &Setup,
    trace: &TraceOutcome,
    seen: &TraceEvidence,
) -> Vec<Diagnostic> {
    let zeros = zeros(trace, seen);
    if trace.size > 0 && trace.trailing_zeros == trace.size {
        return Vec::from_iter(zeros);
    }
    let faults = trace.faults.iter().map(of_fault);
    let mut diagnostics: Vec<_> =
        faults.map(|one| Diagnostic { engine: Some(trace.engine), ..one }).collect();
    // Waves that damage cuts off say nothing about the buffer.
    let stopped_early = trace.faults.iter().any(|fault| matches!(fault, Error::Trace { .. }));
    if !stopped_early && zeros.is_none() {
        diagnostics.extend(early_end(setup, trace, seen));
    }
    diagnostics.extend(zeros);
    diagnostics.extend(packet_loss(setup, trace, seen));
    diagnostics.extend(unknown_code(trace, seen));
    if run.format() != Format::Att {
        for diagnostic in
            diagnostics.iter_mut().filter(|one| one.file == run.path().to_string_lossy())
        {
            diagnostic.message = format!("engine {}: {}", trace.engine, diagnostic.message);
        }
    }
    diagnostics
}

fn unknown_code(trace: &TraceOutcome, seen: &TraceEvidence) -> Option<Diagnostic> {
    let (first, generation) = seen.unknown_code.zip(trace.generation)?;
    let message = format!(
        "{} ran instructions whose codes are not in the table for {generation}, first code {} at \
         byte {}. From there to the next PC that the trace states, no instruction has one",
        count(seen.with_unknown_code.count, "wave"),
        first.code,
        first.offset
    );
    let remedy = "If the GPU is a new model, a newer Wavesight may know its codes. Otherwise the \
                  trace is damaged there: copy or record it again.";
    let diagnostic = Diagnostic::problem(Kind::Unsupported, &trace.path, message, remedy);
    Some(diagnostic.affecting(&seen.with_unknown_code).at(trace, Some(first.offset)))
}

fn zeros(trace: &TraceOutcome, seen: &TraceEvidence) -> Option<Diagnostic> {
    let TraceOutcome { size, trailing_zeros, .. } = *trace;
    let data = size - trailing_zeros;
    let nearly_all = data <= size / 10;
    let suspect = trailing_zeros >= MIN_SUSPECT_ZEROS && (nearly_all || seen.running() > 0);
    if size == 0 || (data > 0 && !suspect) {
        return None;
    }
    let extent = if nearly_all { "is nearly all zeros" } else { "ends in zeros" };
    let message = match (data, seen.running()) {
        (0, _) => format!("all its {size} bytes are zero"),
        (_, 0) => format!("it {extent}: from byte {data} to its end at {size}"),
        (_, running) => format!(
            "it {extent}: from byte {data}, with {} running, to its end at {size}",
            count(running, "wave")
        ),
    };
    let diagnostic = if !seen.simds.is_empty() && seen.running() == 0 {
        let remedy = "Every wave ends before that, so the zeros seem to be only unused buffer.";
        Diagnostic::note(Kind::MostlyZeros, &trace.path, message, remedy)
    } else {
        let remedy = "The buffer was saved before the GPU had written it, or a copy was \
                      interrupted. Copy it again; if the original is the same, record it again \
                      and let the program exit normally.";
        Diagnostic::problem(Kind::MostlyZeros, &trace.path, message, remedy).affecting(&seen.cut)
    };
    Some(diagnostic.at(trace, Some(data)))
}

fn is_whole_blocks(trace: &TraceOutcome) -> bool {
    let header = if trace.generation == Some(Generation::Gfx9) { GFX9_HEADER_BYTES } else { 0 };
    trace.size % BLOCK_BYTES == header
}

/// A trace that was cut between tokens and between waves shows it only beside the other engines'.
pub(super) fn odd_length(traces: &[TraceOutcome], known: &[Diagnostic]) -> Option<Diagnostic> {
    let (whole, odd): (Vec<_>, Vec<_>) = traces.iter().partition(|trace| is_whole_blocks(trace));
    let ([_, _, ..], [trace]) = (&whole[..], &odd[..]) else { return None };
    let message = format!(
        "it may be truncated: it ends at byte {}, and unlike the other engines' traces not with \
         a whole block of {BLOCK_BYTES} bytes",
        trace.size
    );
    let diagnostic = Diagnostic::note(Kind::Truncated, &trace.path, message, COPY_AGAIN);
    let explained = known.iter().any(|one| one.engine == Some(trace.engine));
    (!explained).then(|| diagnostic.at(trace, Some(trace.size)))
}

/// Only for a run without instructions, since those make sound traces differ far more.
pub(super) fn much_shorter(traces: &[TraceOutcome], known: &[Diagnostic]) -> Option<Diagnostic> {
    let mut by_size = Vec::from_iter(traces);
    by_size.sort_by_key(|trace| trace.size);
    let [trace, next, ..] = by_size[..] else { return None };
    let explained = known.iter().any(|one| one.engine == Some(trace.engine));
    (trace.size < next.size / MUCH_SHORTER && !explained).then(|| {
        let message = format!(
            "it may be truncated: the trace of engine {} ends at byte {}, and every other \
             engine's has at least {} bytes",
            trace.engine, trace.size, next.size
        );
        Diagnostic::note(Kind::Truncated, &trace.path, message, COPY_AGAIN)
            .at(trace, Some(trace.size))
    })
}

/// Garbage reads as waves that never end and as packet loss, so the damage before them goes first.
pub(super) fn blame_earlier_damage(diagnostics: &mut [Diagnostic]) {
    let is_damage = |one: &Diagnostic| one.kind == Kind::Damaged;
    let damage = diagnostics.iter().filter(|one| is_damage(one));
    let places: Vec<_> = damage.filter_map(|one| Some((one.engine, one.byte_offset?))).collect();
    for diagnostic in diagnostics.iter_mut() {
        let precedes = |&&(engine, byte): &&_| {
            engine == diagnostic.engine && Some(byte) < diagnostic.byte_offset
        };
        if matches!(diagnostic.kind, Kind::EndsWithWavesRunning | Kind::PacketLoss)
            && let Some((_, byte)) = places.iter().find(precedes)
        {
            let opening = format!("The damage at byte {byte} may be the cause. If not:");
            diagnostic.remedy = diagnostic.remedy.after(&opening);
        }
    }
    diagnostics.sort_by_key(|one| !is_damage(one));
}

fn early_end(setup: &Setup, trace: &TraceOutcome, seen: &TraceEvidence) -> Option<Diagnostic> {
    // A gfx9 trace that was stopped in good order ends with a whole token.
    let unfinished = trace.generation == Some(Generation::Gfx9) && seen.running() == 0;
    let torn = trace.cut_token.filter(|_| unfinished || !is_whole_blocks(trace));
    let place = if trace.size == 0 { String::new() } else { format!(" at byte {}", trace.size) };
    let inside = torn.map_or(String::new(), |at| format!(", inside the token at byte {at},"));
    let diagnostic = match seen.running() {
        0 => {
            torn?;
            let message =
                format!("the file is truncated: it ends{place}{}", inside.trim_end_matches(','));
            Diagnostic::problem(Kind::Truncated, &trace.path, message, COPY_AGAIN)
        }
        // A lost end of a wave is explained by the loss.
        _ if seen.lost_data && seen.cut.count == 0 && torn.is_none() => return None,
        running => {
            let traced = match seen.cut.count {
                0 => "none of them traced".into(),
                cut => format!("{cut} of them traced: {}", seen.cut),
            };
            let running = count(running, "wave");
            let message = format!(
                "the trace is cut short: it ends{place}{inside} with {running} running, {traced}"
            );
            let remedy = larger_buffer(setup, trace, torn.is_some());
            Diagnostic::problem(Kind::EndsWithWavesRunning, &trace.path, message, remedy)
        }
    };
    Some(diagnostic.at(trace, (trace.size > 0).then_some(trace.size)).affecting(&seen.cut))
}

fn larger_buffer(setup: &Setup, trace: &TraceOutcome, torn: bool) -> Remedy {
    let cause = if torn || !setup.may_have_filled(trace.size) {
        "The file seems truncated, so copy it again. If the original is the same, the trace buffer \
         may have filled."
    } else {
        "The trace buffer probably filled."
    };
    setup.hold_more(trace.engine).after(cause)
}

fn packet_loss(setup: &Setup, trace: &TraceOutcome, seen: &TraceEvidence) -> Option<Diagnostic> {
    if !seen.lost_data && seen.losses == 0 {
        return None;
    }
    // AMD's files give every event the offset 0.
    let byte = seen.first_loss.map(|(_, byte)| byte).filter(|&byte| byte > 0);
    let at = byte.map(|byte| format!(" (byte {byte})")).unwrap_or_default();
    let when = match seen.first_loss {
        None => String::new(),
        Some((cycle, _)) if seen.losses == 1 => format!(" at cycle {cycle}{at}"),
        Some((cycle, _)) => format!(" {} times, first at cycle {cycle}{at}", seen.losses),
    };
    let whom = match seen.lossy.count {
        0 => "no traced wave was running".into(),
        waves => format!("it affects {}: {}", count(waves, "traced wave"), seen.lossy),
    };
    let message = format!("packet loss: the hardware dropped trace data{when}; {whom}");
    let remedy = setup.lose_less(trace.engine, seen.has_counters);
    let diagnostic = Diagnostic::problem(Kind::PacketLoss, &trace.path, message, remedy);
    Some(diagnostic.at(trace, byte).affecting(&seen.lossy))
}

pub(super) fn of_unread_waves(run: &Run, waves: &WaveCounts) -> Option<Diagnostic> {
    (waves.unread > 0).then(|| {
        let (unread, all) = (waves.unread, count(waves.with_instructions(), "wave"));
        let message = format!(
            "it has no readable file for {unread} of its {all}, so only the totals in code.json include them"
        );
        let remedy = "Copy the whole folder or, better, the .att and .out files.";
        Diagnostic::note(Kind::MissingWaveFiles, run.path(), message, remedy)
    })
}

/// If `run` was exported in part, says so in place of the diagnostics that blame the recording.
pub(super) fn explain_partial_export(run: &Run, diagnostics: &mut Vec<Diagnostic>) {
    let Some(scope) = run.exported_scope() else { return };
    diagnostics.retain(|one| one.kind != Kind::EndsWithWavesRunning);
    let message = format!("it is an export of {scope} only, so its figures are not the kernel's");
    let remedy = "Read the capture that it was exported from.";
    diagnostics.push(Diagnostic::problem(Kind::PartialExport, run.path(), message, remedy));
}
