//! The names of the tracks, and their tree.

use std::collections::HashMap;
use std::io::{self, Write};

use prost::Message;
use wavesight_analysis::check::unit_name;
use wavesight_capture::Context;
use wavesight_sqtt::{Generation, Place};

use super::canvas::Track;
use super::proto::{self, CounterDescriptor, Packet, Trace, TrackDescriptor};
use super::sequence::Sequence;

/// The id of the track that holds the engines, and of the sequence that describes it.
pub(super) const ROOT: u32 = 1;

pub(super) fn write_root(out: &mut dyn Write, run: &str) -> io::Result<()> {
    let track = TrackDescriptor {
        id: ROOT.into(),
        name: format!("{run} (1 ns = 1 cycle)"),
        child_order: proto::BY_RANK,
        ..TrackDescriptor::default()
    };
    let packet = Packet { sequence: ROOT, track: Some(track), ..Packet::default() };
    out.write_all(&Trace { packet }.encode_to_vec())
}

/// The tracks of one shader engine. Each is described when it is first used.
pub(super) struct Tracks<'a> {
    engine: u32,
    generation: Generation,
    counter_names: &'a [String],
    first_id: u64,
    ids: HashMap<Track, u64>,
    latest: Option<(Track, u64)>,
}

impl<'a> Tracks<'a> {
    pub fn new(context: &Context<'_>, counter_names: &'a [String]) -> Self {
        let Context { engine, generation, trace, .. } = *context;
        // The ids of the first engine are short, and it is often the only one.
        let first_id = ((trace as u64) << 32) + u64::from(ROOT) + 1;
        Self { engine, generation, counter_names, first_id, ids: HashMap::new(), latest: None }
    }

    #[inline]
    pub fn id(&mut self, track: Track, sequence: &mut Sequence<'_>) -> u64 {
        if let Some((_, id)) = self.latest.filter(|(latest, _)| *latest == track) {
            return id;
        }
        let id = self.ids.get(&track).copied().unwrap_or_else(|| self.describe(track, sequence));
        self.latest = Some((track, id));
        id
    }

    fn describe(&mut self, track: Track, sequence: &mut Sequence<'_>) -> u64 {
        let (parent, rank, name) = self.place_and_name(track);
        let parent = parent.map_or(ROOT.into(), |parent| self.id(parent, sequence));
        let id = self.first_id + self.ids.len() as u64;
        self.ids.insert(track, id);
        let is_counter =
            matches!(track, Track::Occupancy | Track::UnitOccupancy(_) | Track::UnitCounter(..));
        let counter = is_counter.then_some(CounterDescriptor {});
        let child_order = proto::BY_RANK;
        sequence.track(TrackDescriptor { id, name, parent, counter, child_order, rank });
        id
    }

    /// Its parent, its rank there, and its name.
    fn place_and_name(&self, track: Track) -> (Option<Track>, i32, String) {
        const FIRST_COUNTER: i32 = 4;
        const FIRST_SLOT: i32 = 1 << 16;
        let unit = |cu| unit_name(cu, self.generation);
        let slot = |Place { cu, simd, slot }| format!("{} SIMD {simd} slot {slot}", unit(cu));
        let order = |Place { cu, simd, slot }| i32::from_be_bytes([0, cu, simd, slot]);
        let counter = |index: usize| {
            let unnamed = || format!("counter {}", index + 1);
            self.counter_names.get(index).cloned().unwrap_or_else(unnamed)
        };
        let engine = Some(Track::Engine);
        match track {
            Track::Engine => (None, self.engine as i32, format!("Shader engine {}", self.engine)),
            Track::Events => (engine, 0, "Launches and losses".into()),
            Track::Occupancy => (engine, 1, "Occupancy".into()),
            Track::OccupancyByUnit => (engine, 2, "Occupancy by unit".into()),
            Track::UnitOccupancy(cu) => {
                (Some(Track::OccupancyByUnit), cu.into(), format!("Occupancy of {}", unit(cu)))
            }
            Track::AllMarkers => (engine, 3, "Markers".into()),
            Track::Markers(place) => {
                (Some(Track::AllMarkers), order(place), format!("Markers of {}", slot(place)))
            }
            Track::AllValues => (engine, 3, "Shader data".into()),
            Track::Values(place) => {
                (Some(Track::AllValues), order(place), format!("Shader data of {}", slot(place)))
            }
            Track::Counter(index) => (engine, FIRST_COUNTER + index as i32, counter(index)),
            Track::UnitCounter(index, cu) => {
                let name = format!("{} on {}", counter(index), unit(cu));
                (Some(Track::Counter(index)), cu.into(), name)
            }
            Track::Slot(place, 0) => (engine, FIRST_SLOT + order(place), slot(place)),
            Track::Slot(place, lane) => {
                (engine, FIRST_SLOT + order(place), format!("{} ({})", slot(place), lane + 1))
            }
        }
    }
}
