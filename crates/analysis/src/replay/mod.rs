//! What each wave of a run did and when, for timelines that show all of them.
//!
//! [`Replay::of`] decodes the run for what only the whole can tell: loops, wave numbers and the
//! delays of markers. A [`Player`] in a later fold then turns each wave and marker into events.

mod player;

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use wavesight_capture::{ByDispatch, Context, DispatchKey, Fold, Run, Selection, Sources};
use wavesight_sqtt::{Cycle, Pc, Record, Wave};

use self::player::Site;
pub use self::player::{Event, Player};
use crate::annotate::WaveEntry;
use crate::check::{Evidence, Health};
use crate::report::Measured;
use crate::series::{Delays, Walker};
pub use crate::series::{Mark, MarkKind};
use crate::{DispatchReport, Loop, ReportOptions, Spot, Status};

/// The selected dispatches of one run, ready to be played.
pub struct Replay<'a> {
    selection: &'a Selection,
    dispatches: BTreeMap<DispatchKey, Outline>,
    spots: FxHashMap<Pc, Spot>,
    delays: Delays,
}

/// One dispatch of a [`Replay`].
#[non_exhaustive]
pub struct Outline {
    /// Its number, as `--dispatch` takes it.
    pub dispatch: String,
    /// The kernel's demangled name.
    pub kernel: String,
    /// Its measured waves, by the numbers that `annotate` gives them.
    pub waves: Vec<WaveEntry>,
    /// For each shader engine, the cycles from its first wave on any compute unit to its last.
    pub spans: BTreeMap<u32, Range<Cycle>>,
    loops: Vec<Loop>,
    sites: FxHashMap<Pc, Site>,
}

impl<'a> Replay<'a> {
    /// Decodes `run` twice, and checks it on the way; `None` if it ran no selected dispatch.
    pub fn of(run: &Run, selection: &'a Selection) -> Option<(Self, Health)> {
        let make = || {
            let registers = ByDispatch::new(selection, &Register::default);
            (Evidence::default(), (Walker::default(), registers))
        };
        let folded = run.fold(make);
        let (evidence, (markers, registers)) = folded.fold;
        let health = evidence.judge(run, &folded.traces, selection)?;
        let mut registers = registers.into_folds();

        let options =
            ReportOptions { top: usize::MAX, hidden_latency: Some(false), ..Default::default() };
        let reports = Measured::of(run, 0, selection, &options, &mut Sources::default()).dispatches;
        let mut spots = FxHashMap::default();
        for row in reports.iter().flat_map(|report| &report.costs.hotspots) {
            spots.entry(row.spot.pc).or_insert_with(|| row.spot.clone());
        }
        let outline = |report: DispatchReport| {
            let register = registers.remove(&report.key).unwrap_or_default();
            (report.key, Outline::of(report, register, run))
        };
        let dispatches = reports.into_iter().map(outline).collect();
        Some((Self { selection, dispatches, spots, delays: markers.into_delays() }, health))
    }

    /// The dispatches, in the order of launch.
    pub fn dispatches(&self) -> impl Iterator<Item = &Outline> {
        self.dispatches.values()
    }

    /// The dispatch of `wave`, if it is a selected one.
    pub fn dispatch_of(&self, wave: &Wave, context: &Context<'_>) -> Option<&Outline> {
        self.dispatches.get(&self.selection.key_of(wave, context.code)?)
    }

    /// The text and source of an executed instruction.
    pub fn spot(&self, pc: Pc) -> Option<&Spot> {
        self.spots.get(&pc).filter(|_| !pc.is_null())
    }

    /// A player for one trace.
    pub fn player(&self) -> Player<'_> {
        Player::new(self.delays.clone())
    }
}

impl Outline {
    fn of(report: DispatchReport, register: Register, run: &Run) -> Self {
        let Register { complete, others, spans } = register;
        Self {
            waves: WaveEntry::numbered(if complete.is_empty() { others } else { complete }),
            spans,
            sites: Site::table(&report.costs, run.code()),
            dispatch: report.dispatch,
            kernel: report.kernel,
            loops: report.costs.loops,
        }
    }

    /// The number of `wave`, if it is measured.
    pub fn number_of(&self, wave: &Wave, context: &Context<'_>) -> Option<u64> {
        let wanted = WaveEntry::of(wave, context);
        let found = self.waves.binary_search_by_key(&wanted, |&one| WaveEntry { number: 0, ..one });
        found.ok().map(|index| self.waves[index].number)
    }
}

#[derive(Default)]
struct Register {
    complete: Vec<WaveEntry>,
    others: Vec<WaveEntry>,
    spans: BTreeMap<u32, Range<Cycle>>,
}

impl Register {
    fn cover(&mut self, engine: u32, more: Range<Cycle>) {
        let span = self.spans.entry(engine).or_insert(more.clone());
        *span = span.start.min(more.start)..span.end.max(more.end);
    }
}

impl Fold for Register {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        self.cover(context.engine, wave.begin..wave.end.max(wave.begin));
        match Status::of(wave) {
            Status::NoInstructions => {}
            Status::Complete => self.complete.push(WaveEntry::of(wave, context)),
            _ => self.others.push(WaveEntry::of(wave, context)),
        }
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        if let Record::Occupancy(batch) = record {
            batch.iter().for_each(|one| self.cover(context.engine, one.time..one.time));
        }
    }

    fn merge(&mut self, other: Self) {
        self.complete.extend(other.complete);
        self.others.extend(other.others);
        other.spans.into_iter().for_each(|(engine, span)| self.cover(engine, span));
    }
}
