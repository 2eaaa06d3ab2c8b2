//! `filenames.json`, by which readers know the folder and find its other files.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use wavesight_capture::TraceOutcome;
use wavesight_sqtt::{Cycle, Generation};

use super::engine::Engine;
use super::series::Entry;
use super::{VERSION, json, wave};
use crate::Error;
use crate::outputs::Folder;

/// The keys are strings so that they sort as AMD's do.
type Map<T> = BTreeMap<String, T>;

#[derive(Serialize)]
struct Index<'a> {
    counter_names: Vec<String>,
    gfxip: u8,
    gfxv: &'static str,
    global_begin_time: Cycle,
    other_simd_filenames: Option<Map<&'a [Entry]>>,
    shaderdata_filenames: Option<Map<&'a [Entry]>>,
    version: &'static str,
    wave_filenames: Option<Map<Map<Map<SlotFiles<'a>>>>>,
    wavesight: Extras<'a>,
}

#[derive(Serialize)]
struct Extras<'a> {
    counter_names_unknown: bool,
    engines: Map<EngineExtras<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    from_rocprof_v2: bool,
    generation: String,
}

#[derive(Serialize)]
struct EngineExtras<'a> {
    lost_data: bool,
    traced_simd: Option<u8>,
    traced_unit: Option<u8>,
    unread_waves: Vec<(Cycle, Cycle)>,
    waves_without_instructions: &'a [(u8, u8, u8, Cycle, Cycle)],
}

/// The waves of one slot. Their names are made one at a time, since there can be millions.
struct SlotFiles<'a> {
    place: (u32, u8, u8),
    lives: &'a [(Cycle, Cycle)],
}

impl Serialize for SlotFiles<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (engine, simd, slot) = self.place;
        let mut numbers = Vec::from_iter(0..self.lives.len());
        numbers.sort_by_cached_key(usize::to_string);
        serializer.collect_map(numbers.into_iter().map(|number| {
            let (begin, end) = self.lives[number];
            (number, (wave::file_name(engine, simd, slot, number), begin, end))
        }))
    }
}

/// `counters` is how many were sampled.
pub(super) fn write(
    folder: &Folder<'_>,
    engines: &[Engine<'_>],
    traces: &[TraceOutcome],
    names: &[String],
    counters: usize,
    from_rocprof_v2: bool,
) -> Result<(), Error> {
    let generation = traces.iter().find_map(|trace| trace.generation).unwrap_or(Generation::Gfx9);
    let counter_names_unknown = names.is_empty() && counters > 0;
    let stand_ins = (1..=counters).map(|number| format!("counter_{number}"));
    let index = Index {
        counter_names: if counter_names_unknown { stand_ins.collect() } else { names.into() },
        gfxip: generation.gfxip(),
        gfxv: if generation == Generation::Gfx9 { "vega" } else { "navi" },
        global_begin_time: 0,
        other_simd_filenames: files(engines, |engine| &engine.series.other_simd_files),
        shaderdata_filenames: files(engines, |engine| &engine.series.shader_data_files),
        version: VERSION,
        wave_filenames: wave_files(engines),
        wavesight: Extras {
            counter_names_unknown,
            engines: engine_extras(engines, traces),
            from_rocprof_v2,
            generation: generation.to_string(),
        },
    };
    folder.stage("filenames.json", |out| json::value(out, &index))
}

fn files<'a>(
    engines: &'a [Engine<'a>],
    of: impl Fn(&'a Engine<'a>) -> &'a [Entry],
) -> Option<Map<&'a [Entry]>> {
    let all = engines.iter().map(|engine| (engine.number.to_string(), of(engine)));
    Some(Map::from_iter(all.filter(|(_, files)| !files.is_empty()))).filter(|it| !it.is_empty())
}

fn wave_files<'a>(engines: &'a [Engine<'_>]) -> Option<Map<Map<Map<SlotFiles<'a>>>>> {
    let mut all = None::<Map<Map<Map<_>>>>;
    for engine in engines {
        for (&(simd, slot), lives) in &engine.lives.with_files {
            let simds = all.get_or_insert_default().entry(engine.number.to_string()).or_default();
            let files = SlotFiles { place: (engine.number, simd, slot), lives };
            simds.entry(simd.to_string()).or_default().insert(slot.to_string(), files);
        }
    }
    all
}

fn engine_extras<'a>(engines: &'a [Engine<'_>], traces: &[TraceOutcome]) -> Map<EngineExtras<'a>> {
    let readable = traces.iter().filter(|trace| trace.generation.is_some());
    let each = readable.map(|trace| {
        let engine = engines.iter().find(|engine| engine.number == trace.engine);
        let extras = EngineExtras {
            lost_data: engine.is_some_and(|engine| engine.lost_data),
            traced_simd: trace.traced_simd,
            traced_unit: trace.traced_unit,
            unread_waves: trace.unread_waves.iter().map(|life| (life.start, life.end)).collect(),
            waves_without_instructions: engine.map_or(&[], |engine| &engine.lives.without_files),
        };
        (trace.engine.to_string(), extras)
    });
    each.collect()
}
