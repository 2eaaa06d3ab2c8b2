//! Gives shader data to its wave, and follows the scopes of each wave through its markers.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use wavesight_capture::{Context, DispatchKey, Format, Run};
use wavesight_model::{Ending, Event, SlotWave, cycles_between};
use wavesight_sqtt::{Cycle, Pc, Place, Record, ShaderData};

use super::delays::Delays;
use super::lives::Lives;
use super::log::{Content, Mark, MarkKind, WritingWave, Written};
use super::table::{Name, Table};

/// Two limits bound the memory for markers that are never left, or are really other data.
const MAX_DEPTH: usize = 64;
const MAX_SCOPES: usize = 4096;
/// The decoder delivers shader data before so many later waves have started: at the latest after
/// each full batch of starts and ends.
const MAX_LAG_WAVES: u32 = 1 << 16;

/// The names from the outermost scope inwards, each with whether it is a point.
pub(super) type Path = Vec<(Name, bool)>;

#[derive(Default)]
pub(in crate::series) struct Totals {
    /// By the kernel's entry point.
    pub scopes: BTreeMap<(Pc, Path), Sums>,
    pub(super) lives: Lives,
    pub unmatched_exits: u64,
    pub unknown_ids: u64,
    pub ignored: u64,
}

#[derive(Clone, Copy, Default)]
pub(in crate::series) struct Sums {
    pub hits: u64,
    pub left_open: u64,
    pub cycles: u64,
    pub inner_cycles: u64,
}

/// Follows the shader data of the selected dispatches in one trace.
///
/// The default one keeps only the waves that have a marker table, and so gives other values no wave.
#[derive(Default)]
pub struct MarkerWalker {
    keeps_every_wave: bool,
    /// `None` if shader data may come at any time after its wave.
    lag: Option<Lag>,
    /// The correction of a marker's time depends on all the others. So once a kernel's markers
    /// carry clocks, the shader data waits here for the end of the trace.
    held_back: Option<Vec<ShaderData>>,
    observed: Delays,
    corrections: Delays,
    tables: HashMap<Pc, Option<Arc<Table>>>,
    slots: HashMap<Place, Slot>,
    tree: Tree,
}

/// Tells which waves are too old to get more shader data.
#[derive(Default)]
struct Lag {
    /// The begin of a wave, and how many have started since.
    since: Cycle,
    starts: u32,
}

impl Lag {
    /// Counts a wave. Now and then it gives a time before which all shader data has come.
    fn pass(&mut self, begin: Cycle) -> Option<Cycle> {
        self.starts = (self.starts + 1) % MAX_LAG_WAVES;
        (self.starts == 0).then(|| std::mem::replace(&mut self.since, begin))
    }
}

/// The waves of a slot whose markers may still come, and the state of the first.
#[derive(Clone, Default)]
struct Slot {
    place: Place,
    waves: VecDeque<MarkedWave>,
    /// Each open scope, with when it was entered.
    stack: Vec<(usize, Cycle)>,
    /// Open scopes that are beyond the bounds.
    unfollowed: u64,
    payload: u32,
    last_marker: Cycle,
    has_markers: bool,
}

#[derive(Clone)]
struct MarkedWave {
    entry: Pc,
    trace: usize,
    table: Option<Arc<Table>>,
    dispatch: DispatchKey,
    begin: Cycle,
    end: Option<Cycle>,
}

impl MarkedWave {
    fn identity(&self) -> WritingWave {
        WritingWave { dispatch: self.dispatch, begin: self.begin }
    }
}

/// A [`Mark`] whose name is yet to be looked up.
struct Noted {
    place: Place,
    wave: WritingWave,
    kind: MarkKind,
    begin: Cycle,
    time: Cycle,
    scope: usize,
}

#[derive(Default)]
struct Tree {
    /// By kernel, enclosing scope, id and whether it is a point.
    indexes: HashMap<(Pc, Option<usize>, u32, bool), usize>,
    scopes: Vec<((Pc, Path), Sums)>,
    totals: Totals,
    /// The marks not yet handed on.
    log: Vec<Noted>,
}

impl Tree {
    fn note(&mut self, slot: &Slot, (begin, time): (Cycle, Cycle), kind: MarkKind, scope: usize) {
        if let Some(wave) = slot.waves.front().map(MarkedWave::identity) {
            self.log.push(Noted { place: slot.place, wave, kind, begin, time, scope });
        }
    }

    fn enter(&mut self, slot: &Slot, id: u32, is_point: bool) -> Option<usize> {
        let MarkedWave { entry, table: Some(table), .. } = slot.waves.front()? else { return None };
        let parent = slot.stack.last().map(|open| open.0);
        let (key, name) = ((*entry, parent, id, is_point), table.names.get(&id));
        self.totals.unknown_ids += u64::from(name.is_none());
        let is_full = self.scopes.len() >= MAX_SCOPES && !self.indexes.contains_key(&key);
        if is_full || slot.unfollowed > 0 || slot.stack.len() >= MAX_DEPTH {
            self.totals.ignored += 1;
            return None;
        }
        let index = *self.indexes.entry(key).or_insert_with(|| {
            let mut path = parent.map_or(Vec::new(), |parent| self.scopes[parent].0.1.clone());
            let unknown = || Name { text: format!("(id {id})"), source: None };
            path.push((name.cloned().unwrap_or_else(unknown), is_point));
            self.scopes.push(((*entry, path), Sums::default()));
            self.scopes.len() - 1
        });
        self.scopes[index].1.hits += 1;
        let kind = if is_point { MarkKind::Point } else { MarkKind::Enter };
        self.note(slot, (slot.last_marker, slot.last_marker), kind, index);
        Some(index)
    }

    fn leave(&mut self, slot: &mut Slot, time: Cycle, kind: MarkKind) -> Option<&mut Sums> {
        let (index, entered) = slot.stack.pop()?;
        self.note(slot, (entered, time), kind, index);
        let cycles = cycles_between(entered, time);
        if let Some(&(parent, _)) = slot.stack.last() {
            let inner = &mut self.scopes[parent].1.inner_cycles;
            *inner = inner.saturating_add(cycles);
        }
        let sums = &mut self.scopes[index].1;
        sums.cycles = sums.cycles.saturating_add(cycles);
        Some(sums)
    }

    /// Ends the slot's first wave, and the scopes that it left open.
    fn retire(&mut self, slot: &mut Slot) {
        let Some(&MarkedWave { entry, trace, begin, end, ref table, .. }) = slot.waves.front()
        else {
            return;
        };
        let has_table = table.is_some();
        let end = end.unwrap_or(begin).max(slot.last_marker);
        while let Some(sums) = self.leave(slot, end, MarkKind::LeftOpen) {
            sums.left_open += 1;
        }
        slot.waves.pop_front();
        (slot.unfollowed, slot.payload) = (0, 0);
        let has_markers = std::mem::take(&mut slot.has_markers);
        if has_table {
            self.totals.lives.add(
                entry,
                trace,
                slot.place,
                cycles_between(begin, end),
                has_markers,
            );
        }
    }

    /// Ends the waves of the slot that another has followed by `time`.
    fn retire_until(&mut self, slot: &mut Slot, time: Cycle) {
        while slot.waves.get(1).is_some_and(|next| next.begin <= time) {
            self.retire(slot);
        }
    }
}

impl MarkerWalker {
    /// One for a trace of `run` that also gives each plain value its wave.
    pub fn of_every_wave(run: &Run) -> Self {
        // A folder's reader delivers all waves first, and holds them all anyway.
        let lag = (run.format() != Format::UiOutput).then(Lag::default);
        Self { keeps_every_wave: true, lag, ..Self::default() }
    }

    /// Takes the next event of the trace, and gives `visit` the marks and values that it completes.
    pub fn follow(
        &mut self,
        event: &Event<'_>,
        context: &Context<'_>,
        mut visit: impl FnMut(Written<'_>),
    ) {
        match *event {
            Event::Start { wave: wave @ &SlotWave { dispatch: Some(key), .. }, record, .. } => {
                self.start(wave, key, record.time, context);
                let settled = self.lag.as_mut().and_then(|lag| lag.pass(record.time));
                if let Some(time) = settled.filter(|_| self.held_back.is_none()) {
                    for slot in BTreeMap::from_iter(&mut self.slots).into_values() {
                        self.tree.retire_until(slot, time);
                    }
                    self.hand_on(&mut visit);
                }
            }
            Event::End { wave, ending: Ending::Recorded(record), .. } => {
                let latest = self.slots.get_mut(&wave.place).and_then(|slot| slot.waves.back_mut());
                if let Some(ended) = latest.filter(|one| Some(one.begin) == wave.begin) {
                    ended.end = Some(record.time);
                }
            }
            Event::Other(Record::ShaderData(batch)) => {
                let of_kernels = batch.iter().filter(|one| !one.privileged);
                match &mut self.held_back {
                    Some(held) => held.extend(of_kernels),
                    None => self.walk(of_kernels, &mut visit),
                }
            }
            Event::TraceEnd => {
                if let Some(records) = self.held_back.take() {
                    let mut trial = Self { slots: self.slots.clone(), ..Self::default() };
                    trial.walk(&records, &mut |_| {});
                    self.corrections = trial.observed;
                    self.walk(&records, &mut visit);
                }
                for mut slot in BTreeMap::from_iter(self.slots.drain()).into_values() {
                    (0..slot.waves.len()).for_each(|_| self.tree.retire(&mut slot));
                }
                self.hand_on(&mut visit);
            }
            _ => {}
        }
    }

    fn walk<'r>(
        &mut self,
        records: impl IntoIterator<Item = &'r ShaderData>,
        visit: &mut impl FnMut(Written<'_>),
    ) {
        for record @ &ShaderData { place, time, value, immediate, .. } in records {
            let wave = self.slots.get_mut(&place).and_then(|slot| {
                self.tree.retire_until(slot, time);
                slot.waves.front().filter(|wave| wave.begin <= time)
            });
            if wave.is_some_and(|wave| wave.table.is_some()) {
                self.marker(record);
            } else {
                let wave = wave.filter(|_| self.keeps_every_wave).map(MarkedWave::identity);
                let content = Content::Value { value, is_immediate: immediate };
                visit(Written { place, wave, time, content });
            }
            self.hand_on(visit);
        }
    }

    fn hand_on(&mut self, visit: &mut impl FnMut(Written<'_>)) {
        for Noted { place, wave, kind, begin, time, scope } in self.tree.log.drain(..) {
            let ((_, path), _) = &self.tree.scopes[scope];
            if let Some(((name, _), outer)) = path.split_last() {
                let (name, source) = (name.text.as_str(), name.source.as_deref());
                let content = Content::Mark(Mark { kind, name, source, depth: outer.len(), begin });
                visit(Written { place, wave: Some(wave), time, content });
            }
        }
    }

    fn start(
        &mut self,
        wave: &SlotWave,
        dispatch: DispatchKey,
        begin: Cycle,
        context: &Context<'_>,
    ) {
        let (entry, place) = (wave.launch.entry, wave.place);
        let table = self.tables.entry(entry).or_insert_with(|| {
            let table = Table::parse(&context.code.marker_table(entry)?);
            (!table.names.is_empty()).then(|| Arc::new(table))
        });
        if table.as_ref().is_some_and(|table| table.packing.is_some()) {
            self.held_back.get_or_insert_default();
        }
        // For markers, a wave without a table matters only in that it ends the turn of one that has.
        let previous = self.slots.get(&place).and_then(|slot| slot.waves.back());
        if self.keeps_every_wave || table.is_some() || previous.is_some_and(|it| it.table.is_some())
        {
            let wave = MarkedWave {
                entry,
                trace: context.trace,
                table: table.clone(),
                dispatch,
                begin,
                end: None,
            };
            let slot = self.slots.entry(place).or_insert_with(|| Slot { place, ..Slot::default() });
            slot.waves.push_back(wave);
        }
    }

    /// Reads `record` by the table of the first wave of its slot.
    fn marker(&mut self, record: &ShaderData) {
        let Some(slot) = self.slots.get_mut(&record.place) else { return };
        let Some(table) = slot.waves.front().and_then(|wave| wave.table.as_ref()) else { return };
        slot.has_markers = true;
        if slot.payload > 0 {
            slot.payload -= 1;
            return;
        }
        let marker = table.read(record);
        let time = marker.clock.map_or(record.time, |clock| {
            self.observed.observe(record, clock);
            self.corrections.corrected(record, clock)
        });
        (slot.payload, slot.last_marker) = (marker.payload, time.max(slot.last_marker));
        let time = slot.last_marker;
        if marker.leaves && slot.unfollowed > 0 {
            slot.unfollowed -= 1;
        } else if marker.leaves && self.tree.leave(slot, time, MarkKind::Leave).is_none() {
            self.tree.totals.unmatched_exits += 1;
        }
        if marker.enters {
            match self.tree.enter(slot, marker.id, false) {
                Some(scope) => slot.stack.push((scope, time)),
                None => slot.unfollowed += 1,
            }
        } else if !marker.leaves && marker.id != 0 {
            self.tree.enter(slot, marker.id, true);
        }
    }

    pub(in crate::series) fn finish(mut self) -> Totals {
        self.tree.totals.absorb(self.tree.scopes);
        self.tree.totals
    }
}

impl Totals {
    fn absorb(&mut self, scopes: impl IntoIterator<Item = ((Pc, Path), Sums)>) {
        for (key, theirs) in scopes {
            let ours = self.scopes.entry(key).or_default();
            ours.hits += theirs.hits;
            ours.left_open += theirs.left_open;
            ours.cycles = ours.cycles.saturating_add(theirs.cycles);
            ours.inner_cycles = ours.inner_cycles.saturating_add(theirs.inner_cycles);
        }
    }
}

impl MarkerWalker {
    pub(in crate::series) fn merge(&mut self, other: Self) {
        let (ours, theirs) = (&mut self.tree.totals, other.finish());
        ours.absorb(theirs.scopes);
        ours.lives.merge(theirs.lives);
        ours.unmatched_exits += theirs.unmatched_exits;
        ours.unknown_ids += theirs.unknown_ids;
        ours.ignored += theirs.ignored;
    }
}
