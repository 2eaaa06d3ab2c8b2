//! `occupancy.json`: the starts and ends of all waves, and from format 3.1 the dispatches.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::path::Path;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use wavesight_sqtt::{
    self as sqtt, CodeObjectId, Cycle, Dispatch, EventKind, Occupancy, Pc, Place, Record, Wave,
};

use super::{Index, Listing, json};
use crate::dispatch::Launches;
use crate::ui_format::{
    Columns, DispatchEvent, EVENTS_KEY, Event, KERNEL_NAMES_KEY, OccupancyRow, QueueEvent, Time,
    entry_of_name,
};
use crate::{Context, Error, Fold};

/// The early form keeps times in units of this many cycles.
const EARLY_TIME_UNIT: Cycle = 8;

#[derive(Default)]
pub(super) struct OccupancyFile {
    rows: BTreeMap<u32, Vec<AnyRow>>,
    events: BTreeMap<u32, Option<Vec<Event>>>,
    names: HashMap<u64, String>,
    entries: HashMap<u64, Pc>,
    assumed_unit: u8,
}

/// A row in either form.
struct AnyRow(OccupancyRow);

impl<'de> Deserialize<'de> for AnyRow {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(OccupancyRow::default()))
    }
}

impl<'de> Visitor<'de> for AnyRow {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an occupancy row")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, row: A) -> Result<Self, A::Error> {
        Columns::deserialize(SeqAccessDeserializer::new(row)).map(|Columns(row)| Self(row))
    }

    /// The early form packs a row into one number.
    fn visit_u64<E>(self, word: u64) -> Result<Self, E> {
        let bits = |low: u32, width: u32| (word >> low & ((1 << width) - 1)) as i64;
        let [cu, simd, wave_id, start] =
            [bits(19, 4), bits(12, 2), bits(14, 4), bits(18, 1)].map(|field| field as u8);
        let (time, kernel_id) = (Time(bits(23, 41) * EARLY_TIME_UNIT), bits(0, 12));
        Ok(Self(OccupancyRow { time, cu, simd, wave_id, start, kernel_id, ..self.0 }))
    }
}

/// The record of `event`; `None` for a type that the decoder does not have.
fn queue_event(event: &QueueEvent) -> Option<sqtt::Event> {
    let r#type = event.r#type.try_into().ok()?;
    let mut record = sqtt::Event::from_numbers(event.time.0, r#type, event.payload, event.flags)?;
    (record.me, record.pipe, record.offset) = (event.me_id, event.pipe_id, event.byte_offset);
    Some(record)
}

/// What the occupancy rows know about a wave and its own file does not.
#[derive(Clone, Copy)]
struct WaveStart {
    record: Occupancy,
    dispatch: Option<u32>,
    ended: bool,
}

#[derive(Default)]
pub(super) struct WaveStarts {
    by_place: BTreeMap<(Place, Cycle), WaveStart>,
    pub losses: Vec<Cycle>,
    /// The compute unit of waves whose files do not name one.
    pub assumed_unit: u8,
}

impl WaveStarts {
    /// The wave with this place and life, as yet without instructions.
    pub fn wave(&self, place: Place, begin: Cycle, end: Cycle) -> Wave {
        let mut wave = Wave::default();
        (wave.place, wave.begin, wave.end, wave.ended) = (place, begin, end, true);
        let later_losses = &self.losses[self.losses.partition_point(|&time| time < begin)..];
        wave.lost_data = later_losses.first().is_some_and(|&time| time <= end);
        let times = (place, begin.saturating_sub(EARLY_TIME_UNIT))..=(place, begin);
        if let Some((_, WaveStart { record, dispatch, ended })) =
            self.by_place.range(times).next_back()
        {
            (wave.entry, wave.dispatch, wave.ended) = (record.pc, *dispatch, *ended);
            (wave.me, wave.pipe, wave.cluster) = (record.me, record.pipe, record.cluster);
            wave.workgroup = record.workgroup.unwrap_or(0);
        }
        wave
    }
}

impl OccupancyFile {
    pub fn read(path: &Path, index: &Index, listing: Option<&Listing>) -> Result<Self, Error> {
        let mut file: Self = json::read_optional(path)?.unwrap_or_default();
        if listing.is_some_and(|listing| listing.is_v2) {
            // Releases of v2 pack a row in different ways. Read in the wrong way, no row fits a wave.
            let Some(unit) = file.traced_unit(index) else { return Ok(Self::default()) };
            file.assumed_unit = unit;
        }
        let entry =
            |name: &str| entry_of_name(name).or_else(|| Some(listing?.function_named(name)?.start));
        // A name may be missing from the listing, or be there twice, so addresses count for more.
        let named = file.names.iter().filter_map(|(&id, name)| Some((id, entry(name)?)));
        let events = file.events.values().flatten().flatten();
        let launched = events.filter_map(|event| {
            let Event::Dispatch(DispatchEvent { kernel_id, entry_point, .. }) = event else {
                return None;
            };
            let point = entry_point.as_ref()?;
            Some((*kernel_id, Pc::new(CodeObjectId(point.code_object_id), point.address)))
        });
        let known = listing.into_iter().flat_map(|listing| listing.known.entries());
        file.entries = named.chain(launched).chain(known).collect();
        Ok(file)
    }

    pub fn engines(&self) -> impl Iterator<Item = u32> {
        self.rows.keys().chain(self.events.keys()).copied()
    }

    /// The compute unit on which most of the waves in `index` start, if there is one.
    fn traced_unit(&self, index: &Index) -> Option<u8> {
        let key = |engine, simd, slot, time: Cycle| (engine, simd, slot, time / EARLY_TIME_UNIT);
        let listed: HashSet<_> = (index.lives())
            .map(|(place, life)| key(place.engine, place.simd, place.slot, life.start))
            .collect();
        let mut by_unit = BTreeMap::<u8, usize>::new();
        for (&engine, rows) in &self.rows {
            for AnyRow(row) in rows.iter().filter(|row| row.0.start != 0) {
                let is_listed = listed.contains(&key(engine, row.simd, row.wave_id, row.time.0));
                *by_unit.entry(row.cu).or_default() += usize::from(is_listed);
            }
        }
        let (unit, waves) = by_unit.into_iter().max_by_key(|&(_, waves)| waves)?;
        (2 * waves > listed.len()).then_some(unit)
    }

    /// Gives `fold` the engine's dispatches, events and occupancy.
    pub fn deliver(&self, context: &Context<'_>, fold: &mut impl Fold) -> WaveStarts {
        let mut starts = WaveStarts { assumed_unit: self.assumed_unit, ..WaveStarts::default() };
        let mut launches = Launches::default();
        for event in self.events.get(&context.engine).into_iter().flatten().flatten() {
            if let Event::Dispatch(event) = event {
                let launch = self.dispatch(event);
                launches.push(&launch);
                fold.record(Record::Dispatch(&launch), context);
            } else if let Event::Event(event) = event
                && let Some(event) = queue_event(event)
            {
                starts.losses.extend((event.kind == EventKind::PacketLoss).then_some(event.time));
                fold.record(Record::Event(&event), context);
            }
        }
        starts.losses.sort_unstable();
        let mut running = HashMap::new();
        for AnyRow(row) in self.rows.get(&context.engine).into_iter().flatten() {
            let record = row.record(self.entry(row.kernel_id as u64));
            let dispatch = launches.ordinal_of(&record);
            let key = (record.place, record.time);
            if record.start {
                starts.by_place.insert(key, WaveStart { record, dispatch, ended: false });
                running.insert(record.place, key);
            } else if let Some(key) = running.remove(&record.place) {
                starts.by_place.entry(key).and_modify(|start| start.ended = true);
            }
            fold.record(Record::Occupancy(&[record]), context);
        }
        starts
    }

    fn entry(&self, kernel: u64) -> Pc {
        self.entries.get(&kernel).copied().unwrap_or(Pc::NULL)
    }

    fn dispatch(&self, event: &DispatchEvent) -> Dispatch {
        let mut launch = Dispatch::default();
        (launch.time, launch.me, launch.pipe) = (event.time.0, event.me_id, event.pipe_id);
        launch.entry = self.entry(event.kernel_id);
        launch.workgroup_size = [event.thread_dim_x, event.thread_dim_y, event.thread_dim_z];
        (launch.user_sgprs, launch.lds_bytes) =
            (event.user_sgprs, event.lds_size.unwrap_or(crate::code::UNKNOWN_LDS_BYTES));
        (launch.vgprs, launch.sgprs) = (event.vgprs, event.sgprs);
        (launch.packet_address, launch.offset) = (event.dispatch_pkt_addr, event.byte_offset);
        launch.set_flags(event.flags);
        launch
    }
}

/// The engines' numbers are keys beside the fixed ones.
impl<'de> Deserialize<'de> for OccupancyFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for OccupancyFile {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map of occupancy rows")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match (key.as_str(), key.parse()) {
                (_, Ok(engine)) => {
                    self.rows.insert(engine, map.next_value::<Option<_>>()?.unwrap_or_default());
                }
                (KERNEL_NAMES_KEY, _) => {
                    self.names = map.next_value::<Option<_>>()?.unwrap_or_default()
                }
                (EVENTS_KEY, _) => self.events = map.next_value::<Option<_>>()?.unwrap_or_default(),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(self)
    }
}
