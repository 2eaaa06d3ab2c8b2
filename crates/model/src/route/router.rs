//! Gives each wave and record of a trace its dispatch, and hands it on.

use rustc_hash::FxHashMap;
use wavesight_capture::{Code, Context, DispatchKey, Fold, Launches};
use wavesight_sqtt::{Cycle, Occupancy, Pc, Place, Progress, Record, Wave};

use super::feed::{Feed, Reading};
use super::fit::Fit;
use super::guesses::Guesses;
use super::slots::Slots;
use super::{Ending, Event, Pass, SlotWave};
use crate::{Chunk, Consumer, Needs, Status, WaveInfo, WaveStart};

pub(super) struct Router<'a, C: Consumer> {
    pub consumer: C,
    pub guesses: Guesses,
    pass: &'a Pass<'a>,
    needs: Needs,
    selected_kernels: FxHashMap<Pc, bool>,
    launches: Launches,
    slots: Slots,
    feed: Feed,
    /// The long waves that are running, by place and begin. There is none that no consumer wants.
    long_waves: FxHashMap<(Place, Cycle), Option<OpenWave<'a, C::Wave>>>,
}

/// A wave between its first piece and its last.
struct OpenWave<'a, State> {
    start: WaveStart,
    /// Its row in the table of a first pass.
    row: Option<WaveInfo>,
    state: State,
    reading: Reading<'a>,
    fit: Fit,
}

impl<'a, C: Consumer> Router<'a, C> {
    pub fn new(pass: &'a Pass<'a>, consumer: C) -> Self {
        let (guesses, selected_kernels, launches, slots, feed, long_waves) = Default::default();
        Self {
            needs: consumer.needs(),
            consumer,
            guesses,
            pass,
            selected_kernels,
            launches,
            slots,
            feed,
            long_waves,
        }
    }

    /// The dispatch that `launch` belongs to, if it is selected.
    fn dispatch_of(&mut self, launch: DispatchKey, code: &Code) -> Option<DispatchKey> {
        let Pass { selection, filter, .. } = self.pass;
        let key = selection.key(launch.ordinal(), launch.entry, code)?;
        let includes = || selection.includes_kernel(launch.entry, code);
        let is_selected = *self.selected_kernels.entry(launch.entry).or_insert_with(includes);
        (is_selected && filter.is_none_or(|filter| filter.get(key).is_some())).then_some(key)
    }

    /// Begins a wave with its first piece, unless the consumer wants none of it.
    fn begin(
        &mut self,
        wave: &Wave,
        is_running: bool,
        context: &Context<'_>,
    ) -> Option<OpenWave<'a, C::Wave>> {
        let (launch, info) =
            (DispatchKey::of_launch(wave.dispatch, wave.entry), WaveInfo::of(wave, context));
        let (dispatch, has_entries) = (self.dispatch_of(launch, context.code), info.entries > 0);
        let status = match info.status {
            Status::Cut if is_running && wave.misfit.is_none() => {
                self.pass.corrections.get(&info.identity()).copied().unwrap_or(Status::Complete)
            }
            status => status,
        };
        let mut known = None;
        let mut start = WaveStart {
            place: wave.place,
            workgroup: wave.workgroup,
            begin: wave.begin,
            launch,
            dispatch,
            number: None,
            status,
            in_scope: dispatch.is_some(),
            is_neighbour: false,
            may_be_measured: dispatch.is_some() && has_entries,
            is_long: is_running,
            expected_entries: wave.instructions.len(),
        };
        let filter = self
            .pass
            .filter
            .zip(dispatch)
            .and_then(|(filter, key)| Some((filter.scope, filter.get(key)?)));
        if let Some((scope, filter)) = filter {
            if let Some(&row) = filter.dispatch.waves.find(&info).filter(|_| has_entries) {
                (known, start.number, start.status) = (Some(row), Some(row.number), row.status);
                start.in_scope = filter.takes_wave(row.number);
                start.is_neighbour = !start.in_scope && filter.is_beside(&row);
                start.may_be_measured =
                    (start.in_scope || start.is_neighbour) && filter.measures(&row);
            } else {
                let overlaps = wave.begin < filter.window.end
                    && filter.window.start <= wave.end.max(wave.begin);
                start.in_scope = !has_entries && overlaps && !scope.needs_traced_waves();
                start.may_be_measured = false;
            }
        }
        let state = self.consumer.begin(&start, context)?;
        let reading = self.feed.begin(&start, filter.map(|(_, filter)| filter), self.needs);
        Some(OpenWave { start, row: known, state, reading, fit: Fit::default() })
    }

    fn feed(
        &mut self,
        open: &mut OpenWave<'a, C::Wave>,
        (piece, is_last): (&Wave, bool),
        context: &Context<'_>,
    ) {
        let OpenWave { state, reading, fit, .. } = open;
        let take = |chunk: &Chunk<'_>| self.consumer.chunk(state, chunk);
        self.feed.piece(reading, (piece, is_last), self.pass, context, take);
        self.consumer.timeline(state, &piece.timeline);
        fit.add(piece, is_last);
    }

    /// Tells the consumer of settled time, as far as it has had the executions of long waves.
    fn settle(&mut self, Progress { bytes, settled, .. }: &Progress, context: &Context<'_>) {
        let running = self.long_waves.values().flatten().map(|open| open.reading.read_until());
        let end = running.fold(settled.end, Cycle::min).max(settled.start);
        let progress = Progress::new(bytes.clone(), settled.start..end);
        self.consumer.event(&Event::Settled(&progress), context);
    }

    fn start_or_end(&mut self, record: &Occupancy, context: &Context<'_>) {
        if let Some(wave) = &self.slots.running.remove(&record.place) {
            let ending =
                if record.start { Ending::Replaced(record.time) } else { Ending::Recorded(record) };
            self.consumer.event(&Event::End { wave, ending }, context);
            if !record.start {
                return;
            }
        }
        let ordinal = record.start.then(|| self.launches.ordinal_of(record)).flatten();
        let launch = DispatchKey::of_launch(ordinal, record.pc);
        let dispatch = match record.pc.is_null() {
            true => self.pass.takes_whole_run().then(|| DispatchKey::of_launch(None, record.pc)),
            false => self.dispatch_of(launch, context.code),
        };
        let wave = SlotWave {
            place: record.place,
            begin: record.start.then_some(record.time),
            launch,
            dispatch,
        };
        if !record.start {
            return self
                .consumer
                .event(&Event::End { wave: &wave, ending: Ending::Recorded(record) }, context);
        }
        self.slots.running.insert(record.place, wave);
        if !self.pass.takes_whole_run() {
            self.slots.note_turn(&wave, record.time);
        }
        let launch = ordinal.map(|ordinal| &self.launches.all()[ordinal as usize]);
        self.consumer.event(&Event::Start { wave: &wave, record, launch }, context);
    }
}

impl<C: Consumer> Fold for Router<'_, C> {
    const TIMELINES: bool = C::TIMELINES;

    const PIECES: bool = true;

    fn needs_scouting(&self) -> bool {
        self.needs.includes(Needs::SETTLED) && !self.pass.keeps_order
    }

    fn piece(&mut self, wave: &Wave, context: &Context<'_>) {
        let key = (wave.place, wave.begin);
        let mut open =
            self.long_waves.remove(&key).unwrap_or_else(|| self.begin(wave, true, context));
        open.iter_mut().for_each(|open| self.feed(open, (wave, false), context));
        self.long_waves.insert(key, open);
    }

    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        let open = self.long_waves.remove(&(wave.place, wave.begin));
        let Some(mut open) = open.unwrap_or_else(|| self.begin(wave, false, context)) else {
            return;
        };
        self.feed(&mut open, (wave, true), context);
        let info = open.row.unwrap_or_else(|| WaveInfo::of(wave, context));
        self.guesses.note(&open.start, &info);
        let end = open.fit.end(wave, info, self.feed.end(open.reading));
        self.consumer.end(open.state, &end, context);
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        match record {
            Record::Dispatch(record) => {
                let launch =
                    DispatchKey::of_launch(Some(self.launches.all().len() as u32), record.entry);
                let is_selected =
                    self.pass.takes_whole_run() || self.dispatch_of(launch, context.code).is_some();
                self.launches.push(record);
                self.consumer.event(&Event::Launch { record, is_selected }, context);
            }
            Record::Occupancy(batch) => {
                batch.iter().for_each(|one| self.start_or_end(one, context))
            }
            Record::Progress(progress) => self.settle(progress, context),
            Record::ShaderData(batch) if !self.pass.takes_whole_run() => {
                let kept =
                    Vec::from_iter(batch.iter().copied().filter(|one| self.slots.is_selected(one)));
                if !kept.is_empty() {
                    self.consumer.event(&Event::Other(Record::ShaderData(&kept)), context);
                }
            }
            other => self.consumer.event(&Event::Other(other), context),
        }
    }

    fn end_trace(&mut self, context: &Context<'_>) {
        let mut running = Vec::from_iter(std::mem::take(&mut self.slots).running.into_values());
        running.sort_unstable_by_key(|wave| wave.place);
        for wave in &running {
            self.consumer.event(&Event::End { wave, ending: Ending::Cut }, context);
        }
        self.consumer.event(&Event::TraceEnd, context);
        (self.launches, self.feed) = Default::default();
    }

    fn merge(&mut self, other: Self) {
        self.consumer.merge(other.consumer);
        self.guesses.merge(other.guesses);
    }
}
