//! Maps a trace and runs the decoder on it.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use wavesight_sqtt::{
    self as sqtt, Decoder, Generation, PieceRules, Program, Record, Sink, Summary,
};

use crate::bytes::{Pages, TraceBytes};
use crate::parallel::Threads;
use crate::{Context, Error, Fold, Run, Trace, TraceOutcome, parallel, trace};

/// One trace of a run, on its way into folds.
pub(crate) struct Job<'a> {
    pub bytes: &'a TraceBytes,
    pub context: Context<'a>,
    run: &'a Run,
    /// How much of the run's progress this trace has accounted for.
    counted: AtomicU64,
}

impl Job<'_> {
    /// A sink that feeds `fold`, and counts the reading of the bytes `own` as progress.
    pub fn sink<'s>(&'s self, fold: &'s mut impl Fold, own: Range<u64>) -> impl Sink + 's {
        let mut pages = Pages::new(self.bytes, 0);
        move |record: Record<'_>| {
            if let Record::Progress(progress) = record {
                let read = &progress.bytes;
                self.count(read.end.min(own.end).saturating_sub(read.start.max(own.start)));
            }
            pages.follow(record);
            self.context.deliver(record, fold);
            self.context.code.go_on()
        }
    }

    /// A new fold for the records that are not waves.
    pub fn first_fold<F: Fold>(&self, make: impl Fn() -> F) -> F {
        let mut fold = make();
        if let Some(hertz) = self.run.realtime_frequency {
            fold.record(Record::RealtimeFrequency(hertz), &self.context);
        }
        fold
    }

    /// Bytes that are decoded a second time do not take the total past the trace's size.
    fn count(&self, bytes: u64) {
        let before = self.counted.fetch_add(bytes, Ordering::Relaxed);
        let left = (self.bytes.len() as u64).saturating_sub(before);
        self.run.decoded_bytes.fetch_add(bytes.min(left), Ordering::Relaxed);
    }

    /// The rules by which `F` gets long waves.
    pub fn pieces<F: Fold>(&self) -> Option<PieceRules> {
        F::PIECES.then(|| self.run.piece_rules.unwrap_or(PieceRules::of(self.context.generation)))
    }

    fn fold_whole<F: Fold>(
        &self,
        make: impl Fn() -> F,
        in_stages: bool,
    ) -> (F, Result<Summary, sqtt::Error>) {
        let (mut fold, mut code) = (self.first_fold(make), self.context.code);
        let mut decoder = Decoder::new()
            .with_timelines(F::TIMELINES)
            .with_pieces(self.pieces::<F>())
            .with_scouting(fold.needs_scouting());
        let mut sink = self.sink(&mut fold, 0..u64::MAX);
        let ending = if in_stages {
            decoder.decode_in_stages(self.bytes, code, &mut sink)
        } else {
            decoder.decode(self.bytes, &mut code, &mut sink)
        };
        drop(sink);
        (fold, ending)
    }
}

/// Feeds the first `most_bytes` of the run's trace number `index` to a new fold, or to several
/// that it merges.
pub(crate) fn fold_trace<F: Fold>(
    run: &Run,
    index: usize,
    most_bytes: u64,
    threads: Threads,
    make: &(impl Fn() -> F + Sync),
) -> (F, TraceOutcome) {
    let trace = &run.traces()[index];
    let mut fold = None;
    let outcome = examine(trace, |bytes, generation| {
        let context = Context { trace: index, engine: trace.engine, generation, code: &run.code };
        let bytes = &bytes.part(0, most_bytes.try_into().unwrap_or(usize::MAX));
        let job = Job { bytes, context, run, counted: AtomicU64::new(0) };
        let divided =
            (threads == Threads::Parts).then(|| parallel::fold_parts(&job, make)).flatten();
        let (mut folded, ending) =
            divided.unwrap_or_else(|| job.fold_whole(make, threads != Threads::One));
        folded.end_trace(&context);
        job.count(bytes.len() as u64);
        fold = Some(folded);
        ending
    });
    (fold.unwrap_or_else(make), outcome)
}

/// Those who only want the starts of waves need not read further than this for them.
const FIRST_PIECE_BYTES: usize = 1 << 20;

/// Gives `sink` the records of `trace`, with long waves in pieces.
pub(crate) fn decode(
    trace: &Trace,
    program: &mut dyn Program,
    sink: &mut dyn Sink,
) -> TraceOutcome {
    examine(trace, |bytes, generation| {
        let mut pages = Pages::new(bytes, 0);
        let rules = PieceRules::of(generation);
        let rules = PieceRules { long_bytes: rules.long_bytes.min(FIRST_PIECE_BYTES), ..rules };
        Decoder::new().with_pieces(Some(rules)).decode(bytes, program, &mut |record: Record<'_>| {
            pages.follow(record);
            sink.record(record)
        })
    })
}

/// Calls `decode` if the trace can be read and has a header, and says how all of that went.
fn examine(
    trace: &Trace,
    decode: impl FnOnce(&TraceBytes, Generation) -> Result<Summary, sqtt::Error>,
) -> TraceOutcome {
    let mut outcome = TraceOutcome::new(&trace.path, trace.engine);
    let bytes = match trace.bytes() {
        Ok(bytes) => bytes,
        Err(fault) => return TraceOutcome { faults: vec![fault], ..outcome },
    };
    outcome.size = bytes.len() as u64;
    outcome.trailing_zeros = bytes.trailing_zeros();
    let header = match trace::header(&trace.path, &bytes) {
        Ok(header) => header,
        Err(fault) => return TraceOutcome { faults: vec![fault], ..outcome },
    };
    outcome.generation = Some(header.generation);
    (outcome.traced_unit, outcome.traced_simd) = (Some(header.cu), header.simd);
    match decode(&bytes, header.generation) {
        Ok(summary) => outcome.cut_token = summary.cut_token,
        Err(sqtt::Error::Stopped) => {}
        Err(cause) => outcome.faults.push(Error::Trace { path: trace.path.clone(), cause }),
    }
    outcome
}
