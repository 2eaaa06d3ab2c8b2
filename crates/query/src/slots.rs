//! The markers and other shader data of a timeline, by wave slot.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use wavesight_analysis::{Content, Mark, MarkKind, MarkerWalker};
use wavesight_capture::{Context, Run};
use wavesight_model::store::Store;
use wavesight_model::{Consumer, DispatchFilter, Event, Filter, InParts, Needs, hull};
use wavesight_sqtt::{Cycle, Place};

/// What a timeline has of one wave slot, besides instructions.
#[derive(Default)]
#[non_exhaustive]
pub struct SlotTrack {
    /// Its shader engine.
    pub engine: u32,
    /// The slot.
    pub place: Place,
    /// For each depth, its markers in order of time.
    pub markers: Vec<Vec<MarkerSpan>>,
    /// The values that no marker table explains, each after its time, in that order.
    pub values: Vec<(Cycle, u32)>,
    /// If it has shader data of waves without instructions, the lives of such waves in order.
    pub untraced: Vec<Range<Cycle>>,
    /// From the first to the last of that shader data.
    untraced_data: Option<Range<Cycle>>,
}

/// One passage of a wave through a region, or past a point.
#[non_exhaustive]
pub struct MarkerSpan {
    /// The name of the region or point.
    pub name: Arc<str>,
    /// How many regions enclose it.
    pub depth: usize,
    /// When it happened. It is empty for a point.
    pub time: Range<Cycle>,
}

impl SlotTrack {
    /// Its values within `span`.
    pub fn values_in(&self, span: &Range<Cycle>) -> &[(Cycle, u32)] {
        let later = &self.values[self.values.partition_point(|value| value.0 < span.start)..];
        &later[..later.partition_point(|value| value.0 < span.end)]
    }

    /// For each depth, its markers that touch `span`.
    pub fn markers_in(&self, span: &Range<Cycle>) -> impl Iterator<Item = &[MarkerSpan]> {
        self.markers.iter().map(|all| touching(all, span, |marker| &marker.time))
    }

    /// Its waves without instructions that touch `span`.
    pub fn untraced_in(&self, span: &Range<Cycle>) -> &[Range<Cycle>] {
        touching(&self.untraced, span, |life| life)
    }

    /// The cycles of its waves without instructions, and of their shader data.
    pub fn untraced_span(&self) -> Option<Range<Cycle>> {
        let ends = [self.untraced.first(), self.untraced.last(), self.untraced_data.as_ref()];
        ends.into_iter().flatten().cloned().reduce(hull)
    }

    pub(crate) fn bytes(&self) -> usize {
        let markers: usize = self.markers.iter().map(|all| size_of_val(&**all)).sum();
        markers + size_of_val(&*self.values) + size_of_val(&*self.untraced)
    }

    /// Takes over the shader data of `other`, which is of the same slot.
    fn absorb(&mut self, other: Self) {
        self.values.extend(other.values);
        self.markers.resize_with(self.markers.len().max(other.markers.len()), Vec::new);
        self.markers.iter_mut().zip(other.markers).for_each(|(ours, theirs)| ours.extend(theirs));
        self.untraced_data = other.untraced_data.or(self.untraced_data.take());
    }
}

/// Those of `all`, which follow each other in time, that touch `span`.
fn touching<'a, T>(
    all: &'a [T],
    span: &Range<Cycle>,
    time: impl Fn(&T) -> &Range<Cycle>,
) -> &'a [T] {
    let later = &all[all.partition_point(|one| time(one).end < span.start)..];
    &later[..later.partition_point(|one| time(one).start < span.end)]
}

/// Collects the shader data of one dispatch.
pub(crate) struct SlotCollector<'a> {
    filter: &'a Filter<'a>,
    chosen: &'a DispatchFilter<'a>,
    walker: MarkerWalker,
    names: HashSet<Arc<str>>,
    /// That of each wave with instructions, by its number.
    traced: BTreeMap<u64, SlotTrack>,
    /// That of the other waves, by engine and slot.
    untraced: BTreeMap<(u32, Place), SlotTrack>,
}

impl<'a> SlotCollector<'a> {
    /// For `chosen`, which is the only dispatch of `filter`.
    pub fn new(run: &Run, filter: &'a Filter<'a>, chosen: &'a DispatchFilter<'a>) -> Self {
        let (names, traced, untraced) = Default::default();
        Self { filter, chosen, walker: MarkerWalker::of_every_wave(run), names, traced, untraced }
    }

    /// A slot for each track of `store`, and then the others that have something `collected`.
    pub fn finish(collected: Option<Self>, store: &Store) -> Vec<SlotTrack> {
        let blank = |engine, place| SlotTrack { engine, place, ..SlotTrack::default() };
        let mut slots = Vec::from_iter(store.tracks.iter().map(|it| blank(it.engine, it.place)));
        let Some(Self { chosen, traced, untraced, .. }) = collected else { return slots };
        for (number, data) in traced {
            if let Some(wave) = store.find_wave(number) {
                slots[store.waves[wave].track].absorb(data);
            }
        }
        let mut indexes = BTreeMap::new();
        for ((engine, place), data) in untraced {
            let tracks = &store.tracks;
            let own = tracks.binary_search_by_key(&(engine, place), |it| (it.engine, it.place));
            let index = own.unwrap_or(slots.len());
            slots.extend(own.is_err().then(|| blank(engine, place)));
            slots[index].absorb(data);
            indexes.insert((engine, place), index);
        }
        for unit in &store.units {
            for wave in unit.waves() {
                let Some(&index) = indexes.get(&(unit.engine, wave.place)) else { continue };
                let [begin, end] =
                    [wave.time.start, wave.time.end].map(|time| time.saturating_sub(unit.offset));
                let is_within = begin < chosen.window.end && chosen.window.start < end;
                if is_within && chosen.dispatch.waves.at(unit.engine, wave.place, begin).is_none() {
                    slots[index].untraced.push(begin..end);
                }
            }
        }
        // Waves are not numbered by time alone.
        for slot in &mut slots {
            slot.values.sort_by_key(|value| value.0);
            slot.markers.iter_mut().for_each(|all| all.sort_by_key(|marker| marker.time.start));
        }
        slots
    }
}

impl InParts for SlotCollector<'_> {}

impl Consumer for SlotCollector<'_> {
    type Wave = ();

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        let Self { filter, chosen, walker, names, traced, untraced } = self;
        let (engine, dispatch) = (context.engine, chosen.dispatch);
        walker.follow(event, context, |written| {
            let begin = match written.content {
                Content::Mark(Mark { kind: MarkKind::Enter, .. }) => return,
                Content::Mark(mark) => mark.begin,
                Content::Value { .. } => written.time,
            };
            let slot = match written.wave_number(filter, engine) {
                Some(number) if chosen.takes_wave(number) => traced.entry(number).or_default(),
                Some(_) => return,
                None => {
                    let is_ours = (written.wave).map_or(dispatch.key.was_already_running(), |it| {
                        it.dispatch == dispatch.key
                    });
                    // The markers of traced waves stand for the rest, which take far more memory.
                    let is_spare = matches!(written.content, Content::Mark(_))
                        && !dispatch.waves.all().is_empty();
                    let is_taken =
                        !filter.scope.needs_traced_waves() && written.is_listed(filter, engine);
                    if !is_ours || is_spare || !is_taken {
                        return;
                    }
                    let slot = untraced.entry((engine, written.place)).or_default();
                    let own = begin..written.time.saturating_add(1);
                    slot.untraced_data =
                        slot.untraced_data.take().into_iter().chain([own]).reduce(hull);
                    slot
                }
            };
            match written.content {
                Content::Value { value, .. } => slot.values.push((written.time, value)),
                Content::Mark(Mark { name, depth, .. }) => {
                    let name = names.get(name).cloned().unwrap_or_else(|| name.into());
                    names.insert(Arc::clone(&name));
                    slot.markers.resize_with(slot.markers.len().max(depth + 1), Vec::new);
                    slot.markers[depth].push(MarkerSpan { name, depth, time: begin..written.time });
                }
            }
        });
    }

    /// Only one consumer gets the shader data of an engine.
    fn merge(&mut self, other: Self) {
        self.traced.extend(other.traced);
        self.untraced.extend(other.untraced);
    }
}
