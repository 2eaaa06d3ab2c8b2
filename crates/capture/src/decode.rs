//! Maps a trace and runs the decoder on it.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering;

use wavesight_sqtt::{self as sqtt, Decoder, Generation, Program, Record, Sink};

use crate::{Context, Error, Fold, Run, Trace, TraceOutcome, trace};

/// Feeds the run's trace number `index` to a new fold.
pub(crate) fn fold_trace<F: Fold>(
    run: &Run,
    index: usize,
    make: &(impl Fn() -> F + Sync),
) -> (F, TraceOutcome) {
    let trace = &run.traces()[index];
    let generation = trace.header().map_or(Generation::Gfx9, |header| header.generation);
    let context = Context { trace: index, engine: trace.engine, generation, code: &run.code };
    let mut fold = make();
    if let Some(hertz) = run.realtime_frequency {
        fold.record(Record::RealtimeFrequency(hertz), &context);
    }
    let mut reached = 0;
    let mut advance = |offset: u64| {
        run.decoded_bytes.fetch_add(offset.saturating_sub(reached), Ordering::Relaxed);
        reached = offset.max(reached);
    };
    let outcome = decode(trace, &mut &run.code, &mut |record: Record<'_>| {
        if let Record::Progress(progress) = record {
            advance(progress.bytes.end);
        }
        context.deliver(record, &mut fold);
        ControlFlow::Continue(())
    });
    advance(outcome.size);
    (fold, outcome)
}

pub(crate) fn decode(
    trace: &Trace,
    program: &mut dyn Program,
    sink: &mut dyn Sink,
) -> TraceOutcome {
    let mut outcome = TraceOutcome::new(&trace.path, trace.engine);
    let bytes = match trace.bytes() {
        Ok(bytes) => bytes,
        Err(fault) => return TraceOutcome { faults: vec![fault], ..outcome },
    };
    outcome.size = bytes.len() as u64;
    outcome.trailing_zeros = bytes.iter().rev().take_while(|&&byte| byte == 0).count() as u64;
    let header = match trace::header(&trace.path, &bytes) {
        Ok(header) => header,
        Err(fault) => return TraceOutcome { faults: vec![fault], ..outcome },
    };
    outcome.generation = Some(header.generation);
    (outcome.traced_unit, outcome.traced_simd) = (Some(header.cu), header.simd);
    match Decoder::new().decode(&bytes, program, sink) {
        Ok(summary) => outcome.cut_token = summary.cut_token,
        Err(sqtt::Error::Stopped) => {}
        Err(cause) => outcome.faults.push(Error::Trace { path: trace.path.clone(), cause }),
    }
    outcome
}
