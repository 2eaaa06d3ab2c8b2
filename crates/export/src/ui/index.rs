//! `filenames.json`, by which readers know the folder and find its other files.

use serde::{Serialize, Serializer};
use wavesight_analysis::words;
use wavesight_capture::ui_format::{
    EngineExtras, FileSpan, INDEX_FILE, IndexFile, Time, wave_file,
};
use wavesight_capture::{Run, TraceOutcome};
use wavesight_model::Scope;
use wavesight_sqtt::{Cycle, Generation};

use super::engine::Engine;
use super::json;
use crate::Error;
use crate::outputs::Folder;

/// The waves of one slot. Their names are made one at a time, since there can be millions.
#[derive(Default)]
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
            (number, FileSpan(wave_file(engine, simd, slot, number as u64), Time(begin), Time(end)))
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
    (run, scope): (&Run, &Scope),
) -> Result<(), Error> {
    let generation = traces.iter().find_map(|trace| trace.generation).unwrap_or(Generation::Gfx9);
    let mut index = IndexFile::<SlotFiles<'_>>::new(generation);
    let are_unnamed = names.is_empty() && counters > 0;
    let stand_ins = (1..=counters).map(|number| format!("counter_{number}"));
    index.counter_names = Some(if are_unnamed { stand_ins.collect() } else { names.into() });
    index.wavesight.counter_names_unknown = are_unnamed;
    index.wavesight.from_rocprof_v2 = !run.has_stalls();
    index.wavesight.gpu = run.described_gpu().cloned();
    // Whole engines read back as they are. Anything less has to say so.
    let mut limits = scope.clone();
    limits.engines.clear();
    index.wavesight.scope =
        limits.describe(words::number).or(run.exported_scope().map(String::from));
    for &Engine { number, ref lives, ref series, .. } in engines {
        for (&(simd, slot), lives) in &lives.with_files {
            *index.slot_mut(number, simd, slot) = SlotFiles { place: (number, simd, slot), lives };
        }
        for (all, files) in [
            (&mut index.other_simd_filenames, &series.other_simd_files),
            (&mut index.shaderdata_filenames, &series.shader_data_files),
        ] {
            all.0.extend((!files.is_empty()).then(|| (number, Some(files.clone()))));
        }
    }
    for trace in traces.iter().filter(|trace| trace.generation.is_some()) {
        let engine = engines.iter().find(|engine| engine.number == trace.engine);
        let unread = trace.unread_waves.iter().map(|life| (Time(life.start), Time(life.end)));
        let extras = EngineExtras {
            lost_data: engine.is_some_and(|engine| engine.lost_data),
            traced_simd: trace.traced_simd,
            traced_unit: trace.traced_unit,
            unread_waves: unread.collect(),
            waves_without_instructions: engine
                .map(|engine| engine.lives.without_files.clone())
                .unwrap_or_default(),
        };
        index.wavesight.engines.0.insert(trace.engine, extras);
    }
    folder.stage(INDEX_FILE, |out| json::value(out, &index))
}
