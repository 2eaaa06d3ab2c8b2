//! Reads a `ui_output` folder, which AMD's tools decoded, back into waves and other records.

mod extras;
mod files;
mod json;
mod listing;
mod occupancy;
mod reindex;
mod series;
mod source_copies;
mod v2;
mod wave;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use serde::Deserialize;
use wavesight_sqtt::{Cycle, Generation, Place, Record, Wave};

pub(crate) use self::extras::Kernel;
use self::extras::{EngineExtras, IndexExtras};
use self::files::Inputs;
pub(crate) use self::files::is_essential_file;
use self::json::Time;
pub(crate) use self::listing::Listing;
pub use self::listing::Totals;
use self::occupancy::OccupancyFile;
pub(crate) use self::source_copies::SourceCopies;
pub use self::source_copies::is_copy_name;
use crate::{Code, Context, Error, Fold, TraceOutcome};

pub(crate) struct UiFolder {
    pub path: PathBuf,
    names: OnceLock<BTreeMap<String, String>>,
    inputs: Inputs,
    index: OnceLock<Result<Index, Error>>,
    listing: OnceLock<Result<Listing, Error>>,
}

/// AMD writes an empty map as `null`.
type Map<K, V> = Option<BTreeMap<K, V>>;

/// By SIMD, slot and sequence number.
type EngineWaves = Map<u8, Map<u8, Map<u64, Entry>>>;

/// `filenames.json`.
#[derive(Default, Deserialize)]
pub(crate) struct Index {
    gfxip: Option<u32>,
    gfxv: Option<String>,
    counter_names: Option<Vec<String>>,
    wave_filenames: Map<u32, EngineWaves>,
    shaderdata_filenames: Map<u32, Option<Vec<Entry>>>,
    other_simd_filenames: Map<u32, Option<Vec<Entry>>>,
    thread_trace: Option<bool>,
    #[serde(skip)]
    is_gfxip_guessed: bool,
    #[serde(default)]
    wavesight: IndexExtras,
    /// Why the file could not be used, if this stands in for it.
    #[serde(skip)]
    fault: Option<Error>,
}

/// A file's name and the times that it covers.
#[derive(Deserialize)]
struct Entry(String, Time, Time);

/// A wave slot of the traced compute unit.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct WaveSlot {
    pub engine: u32,
    pub simd: u8,
    pub slot: u8,
}

impl Index {
    pub fn generation(&self) -> Option<Generation> {
        match (self.gfxip, self.gfxv.as_deref()) {
            (Some(9), _) | (None, Some("vega") | None) => Some(Generation::Gfx9),
            (Some(10), _) | (None, _) => Some(Generation::Gfx10),
            (Some(11), _) => Some(Generation::Gfx11),
            (Some(12), _) if self.wavesight.generation == Generation::Mi400.to_string() => {
                Some(Generation::Mi400)
            }
            (Some(12), _) => Some(Generation::Gfx12),
            _ => None,
        }
    }

    pub fn counter_names(&self) -> &[String] {
        let names = self.counter_names.as_deref();
        names.filter(|_| !self.wavesight.counter_names_unknown).unwrap_or_default()
    }

    fn waves(&self, engine: u32) -> impl Iterator<Item = &Entry> {
        let simds = self.wave_filenames.iter().filter_map(move |all| all.get(&engine)).flatten();
        let slots = simds.flat_map(|simds| simds.values().flatten());
        slots.flat_map(|slots| slots.values().flatten()).flat_map(BTreeMap::values)
    }

    /// Where and when each wave ran.
    pub fn lives(&self) -> impl Iterator<Item = (WaveSlot, Range<Cycle>)> {
        fn each<K: Copy, V>(map: &Map<K, V>) -> impl Iterator<Item = (K, &V)> {
            map.iter().flatten().map(|(&key, value)| (key, value))
        }
        each(&self.wave_filenames).flat_map(|(engine, simds)| {
            each(simds).flat_map(move |(simd, slots)| {
                each(slots).flat_map(move |(slot, waves)| {
                    let seat = WaveSlot { engine, simd, slot };
                    each(waves).map(move |(_, Entry(_, begin, end))| (seat, begin.0..end.0))
                })
            })
        })
    }

    /// How many waves it lists for each engine.
    pub fn wave_counts(&self) -> impl Iterator<Item = (u32, u64)> {
        let engines = self.wave_filenames.iter().flat_map(BTreeMap::keys);
        engines.map(|&engine| (engine, self.waves(engine).count() as u64))
    }

    /// Whether it has each trace's first waves. Our export, or one made up from the wave files that
    /// are there, may have only later ones.
    pub fn lists_first_waves(&self) -> bool {
        self.wavesight.generation.is_empty() && self.fault.is_none()
    }
}

impl UiFolder {
    pub fn new(path: &Path) -> Self {
        Self {
            path: path.into(),
            names: OnceLock::new(),
            inputs: Inputs::default(),
            index: OnceLock::new(),
            listing: OnceLock::new(),
        }
    }

    pub fn has_listing(&self) -> bool {
        self.file("code.json").exists()
    }

    /// Whether it has an index or wave files, and so is more than a stray `code.json`.
    pub fn has_waves(&self) -> bool {
        self.file("filenames.json").exists() || reindex::wave_files(self).next().is_some()
    }

    pub fn index(&self) -> Result<&Index, &Error> {
        let path = self.main_files().index.path();
        let read = || match json::read(path).or_else(|fault| reindex::index(self, fault))? {
            Index { thread_trace: Some(false), .. } => {
                Err(Error::unsupported(path, "made by PC sampling, not by a thread trace"))
            }
            index if index.generation().is_none() => {
                let gfxip = index.gfxip.unwrap_or_default();
                Err(Error::unsupported(path, format!("gfxip {gfxip} is not one of 9 to 12")))
            }
            // `rocprof` v2 calls every later GPU `navi`.
            index if index.gfxip.is_none() && index.generation() == Some(Generation::Gfx10) => {
                Ok(Index {
                    gfxip: Some(reindex::gfxip(self).max(10)),
                    is_gfxip_guessed: true,
                    ..index
                })
            }
            index => Ok(index),
        };
        self.index.get_or_init(read).as_ref()
    }

    pub fn listing(&self) -> Result<&Listing, &Error> {
        self.listing.get_or_init(|| Listing::read(self.main_files().listing.path())).as_ref()
    }

    /// Whether `rocprof` v2 wrote it. Its index has no `gfxip`, so others need not be read to tell.
    pub fn is_v2(&self) -> bool {
        self.index().is_ok_and(|index| index.gfxip.is_none() || index.is_gfxip_guessed)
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

    /// The wave that began in `slot` at `begin`, if its file can be read. Its PCs are null.
    pub fn wave_at(&self, slot: WaveSlot, begin: Cycle) -> Option<Wave> {
        let simds = self.index().ok()?.wave_filenames.as_ref()?.get(&slot.engine)?.as_ref()?;
        let waves = simds.get(&slot.simd)?.as_ref()?.get(&slot.slot)?.as_ref()?;
        let Entry(name, ..) = waves.values().find(|entry| entry.1.0 == begin)?;
        wave::read(&self.file(name), None, &Default::default()).ok()
    }

    /// One fold for each shader engine; `serially`, one after the other on this thread.
    pub fn fold<F: Fold>(
        &self,
        code: &Code,
        serially: bool,
        make: &(impl Fn() -> F + Sync),
    ) -> Vec<(F, TraceOutcome)> {
        let Ok(index) = self.index() else { return Vec::new() };
        let listing = self.listing().ok();
        let mut faults = Vec::from_iter(index.fault.iter().chain(self.listing().err()).cloned());
        let occupancy = OccupancyFile::read(&self.file("occupancy.json"), index, listing)
            .unwrap_or_else(|fault| {
                faults.push(fault);
                OccupancyFile::default()
            });
        for name in ["filenames.json", "code.json", "occupancy.json"] {
            self.note_change(&self.file(name));
        }
        let with_waves = index.wave_filenames.iter().flat_map(BTreeMap::keys).copied();
        let mut engines: BTreeSet<u32> = with_waves.chain(occupancy.engines()).collect();
        engines.extend(index.wavesight.engines.keys());
        if engines.is_empty() {
            engines.insert(0);
        }
        let generation = index.generation().unwrap_or(Generation::Gfx9);
        let fold_one = |(trace, engine)| {
            let context = Context { trace, engine, generation, code };
            let mut fold = make();
            let outcome = self.fold_engine(index, &occupancy, &context, &mut fold);
            (fold, outcome)
        };
        let mut results: Vec<_> = if serially {
            engines.into_iter().enumerate().map(fold_one).collect()
        } else {
            Vec::from_iter(engines).into_par_iter().enumerate().map(fold_one).collect()
        };
        results[0].1.faults.extend(faults);
        results
    }

    fn fold_engine(
        &self,
        index: &Index,
        occupancy: &OccupancyFile,
        context: &Context<'_>,
        fold: &mut impl Fold,
    ) -> TraceOutcome {
        let mut outcome = TraceOutcome::new(&self.path, context.engine);
        outcome.generation = Some(context.generation);
        let no_extras = EngineExtras::default();
        let extras = index.wavesight.engines.get(&context.engine).unwrap_or(&no_extras);
        (outcome.traced_unit, outcome.traced_simd) = (extras.traced_unit, extras.traced_simd);
        outcome.unread_waves.extend(extras.unread_waves.iter().map(|(begin, end)| begin.0..end.0));
        let starts = occupancy.deliver(context, fold);
        outcome.faults.extend(series::deliver(self, index, context, fold));
        let waves = index.waves(context.engine).take_while(|_| context.code.go_on().is_continue());
        for Entry(name, Time(begin), Time(end)) in waves {
            let path = self.file(name);
            let read = wave::read(&path, self.listing().ok(), &starts);
            self.note_change(&path);
            match read {
                Ok(mut wave) => {
                    // From gfx10 on, the end of the program has no entry in any form.
                    if let (Ok(listing @ Listing { is_v2: true, .. }), Generation::Gfx9) =
                        (self.listing(), context.generation)
                    {
                        v2::add_end(&mut wave, listing);
                    }
                    fold.wave(&wave, context);
                }
                Err(fault) => {
                    outcome.unread_waves.push(*begin..*end);
                    // People share a few wave files of hundreds, so that is no fault.
                    outcome.faults.extend(path.exists().then_some(fault));
                }
            }
        }
        for &(cu, simd, slot, Time(begin), Time(end)) in &extras.waves_without_instructions {
            fold.wave(&starts.wave(Place { cu, simd, slot }, begin, end), context);
        }
        if extras.lost_data || !starts.losses.is_empty() {
            fold.record(Record::DataLost, context);
        }
        outcome
    }
}
