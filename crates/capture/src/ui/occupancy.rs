//! `occupancy.json`: the starts and ends of all waves, and from format 3.1 the dispatches.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::path::Path;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use wavesight_sqtt::{
    self as sqtt, CodeObjectId, Cycle, Dispatch, EventKind, Occupancy, Pc, Place, Record, Wave,
};

use super::{Index, Listing, json};
use crate::dispatch::Launches;
use crate::{Context, Error, Fold};

/// The early form keeps times in units of this many cycles.
const EARLY_TIME_UNIT: Cycle = 8;

#[derive(Default)]
pub(super) struct OccupancyFile {
    rows: BTreeMap<u32, Vec<Row>>,
    events: BTreeMap<u32, Option<Vec<Event>>>,
    names: HashMap<u64, String>,
    entries: HashMap<u64, Pc>,
    assumed_unit: u8,
}

/// Time, CU, SIMD, slot, start, kernel; from 3.1 also ME, pipe, has-workgroup, workgroup, cluster.
#[derive(Deserialize)]
#[serde(try_from = "RowJson")]
struct Row(Occupancy, u64);

#[derive(Deserialize)]
#[serde(untagged, expecting = "an occupancy row")]
enum RowJson {
    Columns(Vec<i64>),
    Early(u64),
}

impl TryFrom<RowJson> for Row {
    type Error = &'static str;

    fn try_from(json: RowJson) -> Result<Self, Self::Error> {
        let mut columns = match json {
            RowJson::Columns(columns) if columns.len() < 6 => return Err("a row has 6 columns"),
            RowJson::Columns(columns) => columns,
            RowJson::Early(word) => {
                let bits = |low: u32, width: u32| (word >> low & ((1 << width) - 1)) as i64;
                let time = bits(23, 41) * EARLY_TIME_UNIT;
                vec![time, bits(19, 4), bits(12, 2), bits(14, 4), bits(18, 1), bits(0, 12)]
            }
        };
        columns.resize(11, 0);
        let byte = |index: usize| u8::try_from(columns[index]).map_err(|_| "a column is too large");
        let mut record = Occupancy::default();
        record.time = json::Time::try_from(columns[0])?.0;
        record.place = Place { cu: byte(1)?, simd: byte(2)?, slot: byte(3)? };
        record.start = columns[4] != 0;
        (record.me, record.pipe, record.cluster) = (byte(6)?, byte(7)?, byte(10)?);
        record.workgroup = (columns[8] != 0).then_some(byte(9)?);
        Ok(Self(record, columns[5] as u64))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    kind: String,
    r#type: u32,
    time: json::Time,
    me_id: u8,
    pipe_id: u8,
    flags: u16,
    payload: u64,
    byte_offset: u64,
    kernel_id: u64,
    entry_point: Option<EntryPoint>,
    dispatch_pkt_addr: u64,
    user_sgprs: u16,
    vgprs: u32,
    sgprs: u32,
    lds_size: Option<u32>,
    thread_dim_x: u32,
    thread_dim_y: u32,
    thread_dim_z: u32,
}

#[derive(Deserialize)]
struct EntryPoint {
    address: u64,
    code_object_id: u64,
}

impl Event {
    fn entry(&self) -> Option<Pc> {
        let point = self.entry_point.as_ref()?;
        Some(Pc::new(CodeObjectId(point.code_object_id), point.address))
    }

    /// `None` for a type that the decoder does not have.
    fn record(&self) -> Option<sqtt::Event> {
        let r#type = self.r#type.try_into().ok()?;
        let mut event = sqtt::Event::from_numbers(self.time.0, r#type, self.payload, self.flags)?;
        (event.me, event.pipe, event.offset) = (self.me_id, self.pipe_id, self.byte_offset);
        Some(event)
    }
}

/// What the occupancy rows know about a wave and its own file does not.
#[derive(Clone, Copy)]
struct Start {
    record: Occupancy,
    dispatch: Option<u32>,
    ended: bool,
}

#[derive(Default)]
pub(super) struct Starts {
    by_place: BTreeMap<(Place, Cycle), Start>,
    pub losses: Vec<Cycle>,
    /// The compute unit of waves whose files do not name one.
    pub assumed_unit: u8,
}

impl Starts {
    /// The wave with this place and life, as yet without instructions.
    pub fn wave(&self, place: Place, begin: Cycle, end: Cycle) -> Wave {
        let mut wave = Wave::default();
        (wave.place, wave.begin, wave.end, wave.ended) = (place, begin, end, true);
        let later_losses = &self.losses[self.losses.partition_point(|&time| time < begin)..];
        wave.lost_data = later_losses.first().is_some_and(|&time| time <= end);
        let times = (place, begin.saturating_sub(EARLY_TIME_UNIT))..=(place, begin);
        if let Some((_, Start { record, dispatch, ended })) = self.by_place.range(times).next_back()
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
        let entry = |name: &str| match name.split_once(" / 0x") {
            Some((id, address)) => Some(Pc::new(
                CodeObjectId(id.parse().ok()?),
                u64::from_str_radix(address, 16).ok()?,
            )),
            None => Some(listing?.function_named(name)?.start),
        };
        // A name may be missing from the listing, or be there twice, so addresses count for more.
        let named = file.names.iter().filter_map(|(&id, name)| Some((id, entry(name)?)));
        let events = file.events.values().flatten().flatten();
        let launched = events.filter_map(|event| Some((event.kernel_id, event.entry()?)));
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
            .map(|(seat, life)| key(seat.engine, seat.simd, seat.slot, life.start))
            .collect();
        let mut by_unit = BTreeMap::<u8, usize>::new();
        for (&engine, rows) in &self.rows {
            for Row(Occupancy { place, time, .. }, _) in rows.iter().filter(|row| row.0.start) {
                let is_listed = listed.contains(&key(engine, place.simd, place.slot, *time));
                *by_unit.entry(place.cu).or_default() += usize::from(is_listed);
            }
        }
        let (unit, waves) = by_unit.into_iter().max_by_key(|&(_, waves)| waves)?;
        (2 * waves > listed.len()).then_some(unit)
    }

    /// Gives `fold` the engine's dispatches, events and occupancy.
    pub fn deliver(&self, context: &Context<'_>, fold: &mut impl Fold) -> Starts {
        let mut starts = Starts { assumed_unit: self.assumed_unit, ..Starts::default() };
        let mut launches = Launches::default();
        for event in self.events.get(&context.engine).into_iter().flatten().flatten() {
            if event.kind == "dispatch" {
                let launch = self.dispatch(event);
                launches.push(&launch);
                fold.record(Record::Dispatch(&launch), context);
            } else if let Some(event) = event.record() {
                starts.losses.extend((event.kind == EventKind::PacketLoss).then_some(event.time));
                fold.record(Record::Event(&event), context);
            }
        }
        starts.losses.sort_unstable();
        let mut running = HashMap::new();
        for &Row(mut record, kernel) in self.rows.get(&context.engine).into_iter().flatten() {
            record.pc = self.entry(kernel);
            let (dispatch, _) = launches.origin_of(&record);
            let key = (record.place, record.time);
            if record.start {
                starts.by_place.insert(key, Start { record, dispatch, ended: false });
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

    fn dispatch(&self, event: &Event) -> Dispatch {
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
                ("dispatches", _) => {
                    self.names = map.next_value::<Option<_>>()?.unwrap_or_default()
                }
                ("events", _) => self.events = map.next_value::<Option<_>>()?.unwrap_or_default(),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(self)
    }
}
