//! Decodes one large trace on several threads.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};

use rayon::iter::{ParallelBridge, ParallelIterator};
use wavesight_sqtt::{self as sqtt, Decoder, Outline, Part, Record, Seam, Summary, Survey};

use crate::Fold;
use crate::bytes::Pages;
use crate::decode::Job;

/// Long enough that reading on to the end of a part's last waves costs little.
const PART_BYTES: usize = 8 << 20;
/// How far behind the survey pages stay mapped, for the parts that are about to read them again.
const SURVEY_LEAD: u64 = 4 * PART_BYTES as u64;

/// A shorter trace is decoded before a second thread would pay for its start.
const LEAST_STAGED_BYTES: u64 = 1 << 20;

/// How one trace is spread over threads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Threads {
    One,
    /// One thread reads tokens, and another stitches and folds.
    Stages,
    /// Each thread decodes parts of it. If it cannot be divided, it is decoded in stages.
    Parts,
}

impl Threads {
    /// For a trace of `size` bytes, among `total` bytes that are being decoded.
    ///
    /// More threads add to the work, so traces that keep all of them busy get one each.
    pub fn of(size: u64, total: u64, may_divide: bool) -> Self {
        let threads = rayon::current_num_threads() as u64;
        if size < LEAST_STAGED_BYTES || 4 * size * threads <= 5 * total {
            Self::One
        } else if may_divide && size >= 2 * PART_BYTES as u64 {
            Self::Parts
        } else {
            Self::Stages
        }
    }
}

enum Task<'t> {
    Outline(Range<usize>, Sender<Outline>),
    /// A part, with its index.
    Decode(usize, Part<'t>),
}

/// The outlines that other threads make ahead of the survey.
struct Outlines {
    /// The bytes that no task has yet.
    left: Range<usize>,
    /// Those that the survey has yet to get, each with its first byte.
    coming: VecDeque<(usize, Receiver<Outline>)>,
}

impl Outlines {
    fn of(bytes: Range<usize>) -> Self {
        Self { left: bytes, coming: VecDeque::new() }
    }

    /// A task that makes one more, unless there is one for each thread.
    fn next_task<'t>(&mut self) -> Option<Task<'t>> {
        if self.left.is_empty() || self.coming.len() >= rayon::current_num_threads().max(2) {
            return None;
        }
        let ((sender, receiver), start) = (channel(), self.left.start);
        self.left.start = self.left.end.min(start + PART_BYTES);
        self.coming.push_back((start, receiver));
        Some(Task::Outline(start..self.left.start, sender))
    }

    /// Gives `survey` those of its next part. A thread is at work on each that is not ready.
    fn give(&mut self, survey: &mut Survey<'_>) {
        while let Some((_, receiver)) =
            self.coming.pop_front_if(|next| next.0 < survey.next_reach())
        {
            receiver.recv().into_iter().for_each(|outline| survey.add_outline(outline));
        }
    }
}

struct Decoded<'t, F> {
    part: Part<'t>,
    seam: Option<Seam<'t>>,
    fold: F,
}

fn decode<'t, F: Fold>(job: &Job<'_>, part: Part<'t>, make: &impl Fn() -> F) -> Decoded<'t, F> {
    let (mut fold, mut code) = (make(), job.context.code);
    let seam = Decoder::new()
        .with_timelines(F::TIMELINES)
        .decode_part(&part, &mut code, &mut job.sink(&mut fold, part.bytes()))
        .ok();
    Decoded { part, seam, fold }
}

/// The parts that are confirmed and merged.
struct Merged<'t, F> {
    count: usize,
    fold: Option<F>,
    seam: Option<Seam<'t>>,
}

impl<'t, F: Fold> Merged<'t, F> {
    fn add(&mut self, mut next: Decoded<'t, F>, job: &Job<'_>, make: &impl Fn() -> F) {
        if let (Some(before), Some(seam)) = (self.seam.take(), &next.seam)
            && !next.part.confirm(seam, before)
        {
            next = decode(job, next.part, make);
        }
        match &mut self.fold {
            Some(fold) => fold.merge(next.fold),
            None => self.fold = Some(next.fold),
        }
        self.seam = next.seam;
        self.count += 1;
    }
}

/// `None` if the trace cannot be divided.
pub(crate) fn fold_parts<F: Fold>(
    job: &Job<'_>,
    make: &(impl Fn() -> F + Sync),
) -> Option<(F, Result<Summary, sqtt::Error>)> {
    let mut survey =
        Survey::new(job.bytes, PART_BYTES).ok()?.refusing_long_waves(job.pieces::<F>());
    let (mut fold, mut code) = (job.first_fold(make), job.context.code);
    let mut pages = Pages::new(job.bytes, SURVEY_LEAD);
    let mut sink = |record: Record<'_>| {
        match record {
            Record::Progress(progress) => pages.read(progress.bytes.clone()),
            record => fold.record(record, &job.context),
        }
        job.context.code.go_on()
    };

    // Parts are merged in order. A thread that finishes early leaves its part for whoever is next.
    let state = Mutex::new((Some(Merged { count: 0, fold: None, seam: None }), BTreeMap::new()));
    let lock = || state.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut outlines, mut parts) = (Outlines::of(PART_BYTES..job.bytes.len()), 0);
    let tasks = std::iter::from_fn(|| {
        // The first part shows whether the trace can be divided at all.
        if parts > 0
            && let Some(task) = outlines.next_task()
        {
            return Some(task);
        }
        outlines.give(&mut survey);
        parts += 1;
        Some(Task::Decode(parts - 1, survey.next_part(&mut code, &mut sink)?))
    });
    tasks.par_bridge().for_each(|task| {
        let (index, part) = match task {
            Task::Outline(bytes, sender) => {
                return drop(sender.send(Outline::of(job.bytes, bytes)));
            }
            Task::Decode(index, part) => (index, part),
        };
        let decoded = decode(job, part, make);
        let mut guard = lock();
        guard.1.insert(index, decoded);
        let Some(mut merged) = guard.0.take() else { return };
        while let Some(next) = guard.1.remove(&merged.count) {
            drop(guard);
            merged.add(next, job, make);
            guard = lock();
        }
        guard.0 = Some(merged);
    });

    let waves = lock().0.take().and_then(|merged| merged.fold);
    let ending = survey.finish();
    if ending == Err(sqtt::Error::Indivisible) {
        return None;
    }
    waves.into_iter().for_each(|waves| fold.merge(waves));
    Some((fold, ending))
}
