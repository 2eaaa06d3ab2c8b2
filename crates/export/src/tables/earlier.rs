//! Finds what a dataset already holds of a run, so that an export neither doubles nor thins it.
//!
//! A run's id changes when a trace is added, lost or cut short. The times of its waves do not.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use rayon::prelude::*;
use wavesight_capture::{Context, Selection};
use wavesight_model::{Consumer, Ending, Event, InParts, Needs, Pass};

use super::Table;
use super::dataset::file_name;
use super::identity::Identified;

/// How many of the first waves of each engine are compared.
const SAMPLED_WAVES: usize = 256;
/// The number of waves with the same begin and end that is no coincidence.
const TELLING_WAVES: usize = 16;
/// Damage can falsify the last records of a trace, so one wave in so many may differ.
const AGREEING_PER_DIFFERING: usize = 10;

/// `rocprof` v2 and the first releases of `rocprofv3` round times down to a multiple of this.
const ROUNDING_CYCLES: i64 = 8;

/// A wave's rounded begin cycle, and its engine, CU, SIMD and slot.
type WaveKey = (i64, [i32; 4]);
/// A wave's begin cycle, and its end if that was traced.
type Life = (i64, Option<i64>);

fn rounded(time: i64) -> i64 {
    time - time.rem_euclid(ROUNDING_CYCLES)
}

/// Whether the times that both lives have are equal, or those of one are the other's rounded.
fn is_same_life(one: Life, other: Life) -> bool {
    let pairs = || [Some((one.0, other.0)), one.1.zip(other.1)].into_iter().flatten();
    pairs().all(|(one, other)| one == other)
        || pairs().all(|(one, other)| rounded(one) == other)
        || pairs().all(|(one, other)| one == rounded(other))
}

/// The runs of a dataset that have the name of the capture, but the id of none of its runs.
pub struct EarlierRuns {
    runs: Vec<EarlierRun>,
    /// By the name of the capture.
    sampled: HashMap<String, Sampled>,
}

/// The indexes of the earlier runs that have a wave, by its key and its rounded end.
type Sampled = HashMap<WaveKey, HashMap<Option<i64>, Vec<usize>>>;

pub struct EarlierRun {
    pub id: i64,
    capture: String,
    /// The dispatch number in its file names.
    number: String,
    /// By engine: the first waves.
    first_waves: BTreeMap<i32, BTreeMap<WaveKey, Life>>,
}

impl EarlierRuns {
    /// Files that cannot be read are no export of ours, and are left alone.
    pub fn find(dataset: &Path, runs: &[Identified<'_>]) -> Self {
        let names = HashSet::<_>::from_iter(runs.iter().map(|run| run.capture.as_str()));
        let ids = HashSet::<_>::from_iter(runs.iter().map(|run| run.id));
        let files = fs::read_dir(dataset.join(Table::Dispatches.name())).into_iter().flatten();
        let id_of = |name: &str| name.strip_suffix(".parquet")?.parse::<i64>().ok();
        let found = files.flatten().filter_map(|file| id_of(file.file_name().to_str()?));
        let others = BTreeSet::from_iter(found.filter(|id| !ids.contains(id)));
        let runs = others.into_par_iter().filter_map(|id| EarlierRun::read(dataset, id, &names));
        let (runs, mut sampled): (Vec<_>, HashMap<_, Sampled>) = (runs.collect(), HashMap::new());
        for (index, run) in runs.iter().enumerate() {
            let named = sampled.entry(run.capture.clone()).or_default();
            for (&key, &(_, end)) in run.first_waves.values().flatten() {
                named.entry(key).or_default().entry(end.map(rounded)).or_default().push(index);
            }
        }
        Self { runs, sampled }
    }

    /// The earlier runs that are the same as `run`, which is decoded if any has its name.
    pub fn of(&self, run: &Identified<'_>) -> Vec<&EarlierRun> {
        let Some(sampled) = self.sampled.get(&run.capture) else { return Vec::new() };
        let waves = Waves::of(run, sampled);
        // Only a run that shares the life of some wave can agree.
        let mut sharing = BTreeSet::<usize>::new();
        for (key, &(_, end)) in &waves.lives {
            let by_end = &sampled[key];
            match end.map(rounded) {
                Some(end) => {
                    sharing.extend([Some(end), None].iter().flat_map(|it| by_end.get(it)).flatten())
                }
                None => sharing.extend(by_end.values().flatten()),
            }
        }
        let number = run.run.number().to_string();
        let sharing = sharing.into_iter().map(|index| &self.runs[index]);
        sharing.filter(|one| waves.agree_with(one, one.number == number)).collect()
    }
}

impl EarlierRun {
    fn read(dataset: &Path, id: i64, names: &HashSet<&str>) -> Option<Self> {
        let open = |table, columns| read_columns(dataset.join(file_name(table, id)), columns);
        let first = open(Table::Dispatches, &["capture", "dispatch"])?.next()?.ok()?;
        let text = |column| first.column_by_name(column)?.as_string_opt::<i32>()?.iter().next()?;
        let capture = text("capture").filter(|name| names.contains(name))?.to_owned();
        let number = text("dispatch")?.chars().take_while(char::is_ascii_digit).collect();
        let mut first_waves = BTreeMap::<_, BTreeMap<_, _>>::new();
        let columns = &["engine", "cu", "simd", "slot", "begin_cycle", "end_cycle"];
        for batch in open(Table::Occupancy, columns)? {
            for (key, life) in waves_in(&batch.ok()?)? {
                let of_engine = first_waves.entry(key.1[0]).or_default();
                of_engine.insert(key, life);
                if of_engine.len() > SAMPLED_WAVES {
                    of_engine.pop_last();
                }
            }
        }
        Some(Self { id, capture, number, first_waves })
    }

    /// The engines on which it has a wave.
    pub fn engines(&self) -> impl Iterator<Item = i32> {
        self.first_waves.keys().copied()
    }
}

/// What a run has of the waves that were sampled from earlier ones.
#[derive(Default)]
struct Waves {
    lives: HashMap<WaveKey, Life>,
    /// By engine.
    last_begins: BTreeMap<i32, i64>,
}

/// Finds the [`Waves`] of a run, given the sampled ones.
struct Sampler<'a>(&'a Sampled, Waves);

impl InParts for Sampler<'_> {}

impl Consumer for Sampler<'_> {
    type Wave = ();

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        let Event::End { wave, ending, .. } = event else { return };
        let Some(begin) = wave.begin.filter(|_| !wave.launch.was_already_running()) else { return };
        let (engine, place, waves) = (context.engine as i32, wave.place, &mut self.1);
        let key = (rounded(begin), [engine, place.cu.into(), place.simd.into(), place.slot.into()]);
        let last = waves.last_begins.entry(engine).or_insert(key.0);
        *last = key.0.max(*last);
        let end = ending.time().filter(|_| matches!(ending, Ending::Recorded(_)));
        waves.lives.extend(self.0.contains_key(&key).then_some((key, (begin, end))));
    }

    fn merge(&mut self, other: Self) {
        self.1.lives.extend(other.1.lives);
        self.1.last_begins.extend(other.1.last_begins);
    }
}

impl Waves {
    fn of(run: &Identified<'_>, sampled: &Sampled) -> Self {
        let make = || Sampler(sampled, Self::default());
        let (Sampler(_, waves), _) = Pass::first(run.run, &Selection::default()).in_parts(make);
        waves
    }

    /// Whether they began and ended as those of `earlier` did, as far as both traces reach.
    ///
    /// The first waves of any two launches can begin alike, so without many ends that agree as
    /// well, the dispatch must have the `same_number`.
    fn agree_with(&self, earlier: &EarlierRun, same_number: bool) -> bool {
        let (mut agreeing, mut ended, mut differing) = (0, 0, 0);
        for (engine, waves) in &earlier.first_waves {
            let Some(last_begin) = self.last_begins.get(engine) else { continue };
            for (key, &theirs) in waves.iter().take_while(|(key, _)| key.0 <= *last_begin) {
                match self.lives.get(key) {
                    Some(&ours) if is_same_life(ours, theirs) => {
                        agreeing += 1;
                        ended += usize::from(ours.1.and(theirs.1).is_some());
                    }
                    _ => differing += 1,
                }
            }
        }
        agreeing > differing * AGREEING_PER_DIFFERING && (same_number || ended >= TELLING_WAVES)
    }
}

/// The rows of the `occupancy` table that have a begin; `None` if `batch` is not of that table.
pub fn waves_in(batch: &RecordBatch) -> Option<impl Iterator<Item = (WaveKey, Life)>> {
    let narrow = |name| batch.column_by_name(name)?.as_primitive_opt::<Int32Type>();
    let wide = |name| batch.column_by_name(name)?.as_primitive_opt::<Int64Type>();
    let place = [narrow("engine")?, narrow("cu")?, narrow("simd")?, narrow("slot")?];
    let (begins, ends) = (wide("begin_cycle")?, wide("end_cycle")?);
    Some(begins.iter().enumerate().filter_map(move |(row, begin)| {
        let end = ends.is_valid(row).then(|| ends.value(row));
        Some(((rounded(begin?), place.map(|column| column.value(row))), (begin?, end)))
    }))
}

/// `None` unless `path` is a Parquet file.
pub fn open(path: &Path) -> Option<ParquetRecordBatchReaderBuilder<File>> {
    // Opening a named pipe would wait for ever.
    let file = path.is_file().then(|| File::open(path).ok())??;
    ParquetRecordBatchReaderBuilder::try_new(file).ok()
}

fn read_columns(path: PathBuf, columns: &[&str]) -> Option<ParquetRecordBatchReader> {
    let file = open(&path)?;
    let mask = ProjectionMask::columns(file.parquet_schema(), columns.iter().copied());
    file.with_projection(mask).build().ok()
}
