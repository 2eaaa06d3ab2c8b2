//! Reads a `ui_output` folder, which AMD's tools decoded, back into waves and other records.

mod extras;
mod files;
mod json;
mod listing;
mod occupancy;
mod reindex;
mod schedule;
mod series;
mod source_copies;
mod v2;
mod wave;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use wavesight_sqtt::{Cycle, Generation, PieceRules, Place, Record, Wave};

use self::files::Inputs;
pub(crate) use self::files::is_essential_file;
pub(crate) use self::listing::Listing;
pub use self::listing::Totals;
use self::occupancy::OccupancyFile;
use self::schedule::Schedule;
use self::series::OtherSimdFiles;
pub(crate) use self::source_copies::SourceCopies;
pub use self::source_copies::{copy_name, is_copy_name};
use self::wave::{Wanted, WaveReader};
use crate::ui_format::{
    CODE_FILE, EngineExtras, FileSpan, INDEX_FILE, IndexFile, Map, OCCUPANCY_FILE, Time,
};
use crate::{Context, Error, Fold, Run, TraceOutcome};

/// At least so many instructions of a wave are compared with the opening of a trace.
const COMPARED_INSTRUCTIONS: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct UiFolder {
    pub path: PathBuf,
    names: OnceLock<BTreeMap<String, String>>,
    inputs: Inputs,
    index: OnceLock<Result<Index, Error>>,
    listing: OnceLock<Result<Listing, Error>>,
}

/// `filenames.json`, or what stands in for it.
#[derive(Default)]
pub(crate) struct Index {
    file: IndexFile,
    is_gfxip_guessed: bool,
    /// Why the file could not be used, if this stands in for it.
    fault: Option<Error>,
}

/// A wave slot of the traced compute unit.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct WaveSlot {
    pub engine: u32,
    pub simd: u8,
    pub slot: u8,
}

impl Index {
    pub fn generation(&self) -> Option<Generation> {
        self.file.generation()
    }

    pub fn counter_names(&self) -> &[String] {
        let names = self.file.counter_names.as_deref();
        names.filter(|_| !self.file.wavesight.counter_names_unknown).unwrap_or_default()
    }

    pub fn gpu(&self) -> Option<&wavesight_isa::Description> {
        self.file.wavesight.gpu.as_ref()
    }

    pub fn scope(&self) -> Option<&str> {
        self.file.wavesight.scope.as_deref()
    }

    fn engines(&self) -> impl Iterator<Item = u32> {
        self.file.wave_filenames.0.keys().copied()
    }

    fn slots(&self, engine: u32) -> impl Iterator<Item = (WaveSlot, &Map<u64, FileSpan>)> {
        let simds = self.file.wave_filenames.0.get(&engine).into_iter().flat_map(|all| &all.0);
        simds.flat_map(move |(&simd, slots)| {
            slots.0.iter().map(move |(&slot, waves)| (WaveSlot { engine, simd, slot }, waves))
        })
    }

    fn waves(&self, engine: u32) -> impl Iterator<Item = &FileSpan> {
        self.slots(engine).flat_map(|(_, waves)| waves.0.values())
    }

    /// Where and when each wave ran.
    pub fn lives(&self) -> impl Iterator<Item = (WaveSlot, Range<Cycle>)> {
        self.engines().flat_map(|engine| self.slots(engine)).flat_map(|(slot, waves)| {
            waves.0.values().map(move |FileSpan(_, begin, end)| (slot, begin.0..end.0))
        })
    }

    /// How many waves it lists for each engine.
    pub fn wave_counts(&self) -> impl Iterator<Item = (u32, u64)> {
        self.engines().map(|engine| (engine, self.waves(engine).count() as u64))
    }

    /// Whether it has each trace's first waves. Our export, or one made up from the wave files that
    /// are there, may have only later ones.
    pub fn lists_first_waves(&self) -> bool {
        self.file.wavesight.generation.is_empty() && self.fault.is_none()
    }
}

impl UiFolder {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub fn has_listing(&self) -> bool {
        self.file(CODE_FILE).exists()
    }

    /// Whether it has an index or wave files, and so is more than a stray `code.json`.
    pub fn has_waves(&self) -> bool {
        self.file(INDEX_FILE).exists() || reindex::wave_files(self).next().is_some()
    }

    pub fn index(&self) -> Result<&Index, &Error> {
        let path = self.main_files().index.path();
        let read = || {
            let file = json::read(path).map(|file| Index { file, ..Index::default() });
            let mut index = file.or_else(|fault| reindex::index(self, fault))?;
            if index.file.thread_trace == Some(false) {
                return Err(Error::unsupported(path, "made by PC sampling, not by a thread trace"));
            }
            match (index.generation(), index.file.gfxip) {
                (None, Some(gfxip)) => {
                    let cause = format!("gfxip {gfxip} is not one of 9 to 12");
                    return Err(Error::unsupported(path, cause));
                }
                // `rocprof` v2 calls every later GPU `navi`.
                (Some(Generation::Gfx10), None) => {
                    index.file.gfxip = Some(reindex::gfxip(self).max(10));
                    index.is_gfxip_guessed = true;
                }
                _ => {}
            }
            Ok(index)
        };
        self.index.get_or_init(read).as_ref()
    }

    pub fn listing(&self) -> Result<&Listing, &Error> {
        self.listing.get_or_init(|| Listing::read(self.main_files().listing.path())).as_ref()
    }

    /// Whether `rocprof` v2 wrote it. Its index has no `gfxip`, so others need not be read to tell.
    pub fn is_v2(&self) -> bool {
        self.index().is_ok_and(|index| index.file.gfxip.is_none() || index.is_gfxip_guessed)
            && self.listing().is_ok_and(|listing| listing.is_v2)
    }

    /// Why `filenames.json` could not be used, if it could not.
    pub fn index_fault(&self) -> Option<&Error> {
        self.index().map_or_else(Some, |index| index.fault.as_ref())
    }

    /// What is wrong with `code.json`, if it is there and some code was sought in it.
    pub fn listing_fault(&self) -> Option<&Error> {
        self.listing.get()?.as_ref().err().filter(|_| self.has_listing())
    }

    /// The start of the wave that began in `slot` at `begin`, if its file can be read. Its PCs are
    /// null.
    pub fn wave_at(&self, slot: WaveSlot, begin: Cycle) -> Option<Wave> {
        let (_, waves) = self.index().ok()?.slots(slot.engine).find(|(own, _)| *own == slot)?;
        let FileSpan(name, ..) = waves.0.values().find(|span| span.1.0 == begin)?;
        let wanted = Wanted { pieces: true, timeline: false };
        let reader = WaveReader::open(&self.file(name), None, &Default::default(), wanted);
        reader.ok()?.read(2 * COMPARED_INSTRUCTIONS).ok()
    }

    /// One fold for each shader engine; `serially`, one after the other on this thread.
    pub fn fold<F: Fold>(
        &self,
        run: &Run,
        reach: crate::Reach<'_>,
        serially: bool,
        make: &(impl Fn() -> F + Sync),
    ) -> Vec<(F, TraceOutcome)> {
        let Ok(index) = self.index() else { return Vec::new() };
        let (code, listing) = (&run.code, self.listing().ok());
        let rules = run.piece_rules.unwrap_or(schedule::PIECE_RULES);
        let mut faults = Vec::from_iter(index.fault.iter().chain(self.listing().err()).cloned());
        let occupancy = OccupancyFile::read(&self.file(OCCUPANCY_FILE), index, listing)
            .unwrap_or_else(|fault| {
                faults.push(fault);
                OccupancyFile::default()
            });
        for name in [INDEX_FILE, CODE_FILE, OCCUPANCY_FILE] {
            self.note_change(&self.file(name));
        }
        let mut engines: BTreeSet<u32> = index.engines().chain(occupancy.engines()).collect();
        engines.extend(index.file.wavesight.engines.0.keys());
        if engines.is_empty() {
            engines.insert(0);
        }
        let generation = index.generation().unwrap_or(Generation::Gfx9);
        let fold_one = |(trace, engine)| {
            let context = Context { trace, engine, generation, code };
            let mut fold = make();
            let outcome = self.fold_engine(index, &occupancy, rules, &context, &mut fold);
            fold.end_trace(&context);
            (fold, outcome)
        };
        let engines =
            engines.into_iter().enumerate().filter(|&(_, engine)| reach(engine).is_some());
        let mut results: Vec<_> = if serially {
            engines.map(fold_one).collect()
        } else {
            Vec::from_iter(engines).into_par_iter().map(fold_one).collect()
        };
        if let Some((_, first)) = results.first_mut() {
            first.faults.extend(faults);
        }
        results
    }

    fn fold_engine(
        &self,
        index: &Index,
        occupancy: &OccupancyFile,
        rules: PieceRules,
        context: &Context<'_>,
        fold: &mut impl Fold,
    ) -> TraceOutcome {
        let mut outcome = TraceOutcome::new(&self.path, context.engine);
        outcome.generation = Some(context.generation);
        let no_extras = EngineExtras::default();
        let extras = index.file.wavesight.engines.0.get(&context.engine).unwrap_or(&no_extras);
        (outcome.traced_unit, outcome.traced_simd) = (extras.traced_unit, extras.traced_simd);
        outcome.unread_waves.extend(extras.unread_waves.iter().map(|(begin, end)| begin.0..end.0));
        let starts = occupancy.deliver(context, fold);
        outcome.faults.extend(series::deliver(self, index, context, fold));
        for &(cu, simd, slot, Time(begin), Time(end)) in &extras.waves_without_instructions {
            fold.wave(&starts.wave(Place { cu, simd, slot }, begin, end), context);
        }
        let files = &Vec::from_iter(index.waves(context.engine));
        let mut other_simd = OtherSimdFiles::new(self, index, context.engine);
        let schedule = Schedule { folder: self, files, starts: &starts, rules };
        let unread = schedule.deliver(&mut other_simd, context, fold);
        other_simd.deliver_until(Cycle::MAX, context, fold);
        outcome.faults.extend(other_simd.faults);
        for (file, fault) in unread {
            let FileSpan(name, Time(begin), Time(end)) = files[file];
            outcome.unread_waves.push(*begin..*end);
            // People share a few wave files of hundreds, so that is no fault.
            outcome.faults.extend(self.file(name).exists().then_some(fault));
        }
        if extras.lost_data || !starts.losses.is_empty() {
            fold.record(Record::DataLost, context);
        }
        outcome
    }
}
