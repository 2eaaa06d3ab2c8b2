//! The files of samples over time: clocks, counters, shader data and the other SIMD.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use wavesight_sqtt::{
    Category, CounterSample, Cycle, OtherSimd, Place, Realtime, Record, ShaderData,
};

use super::json::{self, LongList};
use super::{Index, UiFolder};
use crate::ui_format::*;
use crate::{Context, Error, Fold};

/// Gives `fold` the engine's samples but for the other SIMD's, and returns what could not be read.
pub(super) fn deliver(
    folder: &UiFolder,
    index: &Index,
    context: &Context<'_>,
    fold: &mut impl Fold,
) -> Vec<Error> {
    let mut send = |record: Record<'_>| fold.record(record, context);
    // The engines share one file of clocks, whose fault is worth one message.
    let clocks = clocks(folder, context.engine, &mut send).err().filter(|_| context.trace == 0);
    let mut faults = Vec::from_iter(clocks);
    faults.extend(counters(folder, context.engine, &mut send).err());
    for FileSpan(name, ..) in files_of(&index.file.shaderdata_filenames, context.engine) {
        faults.extend(shader_data(folder, name, &mut send).err());
    }
    faults
}

fn files_of(all: &Map<u32, Option<Vec<FileSpan>>>, engine: u32) -> &[FileSpan] {
    all.0.get(&engine).and_then(Option::as_deref).unwrap_or_default()
}

/// The files of an engine's other SIMD. Analyses hold their records until time settles, so they
/// are delivered along with the waves.
pub(super) struct OtherSimdFiles<'a> {
    folder: &'a UiFolder,
    unread: std::slice::Iter<'a, FileSpan>,
    /// When the latest file starts. Those that follow it start no earlier.
    reached: Cycle,
    pub faults: Vec<Error>,
}

impl<'a> OtherSimdFiles<'a> {
    pub fn new(folder: &'a UiFolder, index: &'a Index, engine: u32) -> Self {
        let unread = files_of(&index.file.other_simd_filenames, engine).iter();
        Self { folder, unread, reached: Cycle::MIN, faults: Vec::new() }
    }

    /// Gives `fold` at least the records before `time`.
    pub fn deliver_until(&mut self, time: Cycle, context: &Context<'_>, fold: &mut impl Fold) {
        while self.reached < time
            && let Some(FileSpan(name, ..)) = self.unread.next()
        {
            let mut first = None;
            let read = other_simd(self.folder, name, &mut |one| {
                first.get_or_insert(one.time);
                fold.record(Record::OtherSimd(&[one]), context);
            });
            self.faults.extend(read.err());
            self.reached = first.unwrap_or(self.reached);
        }
    }
}

fn clocks(folder: &UiFolder, engine: u32, send: &mut impl FnMut(Record<'_>)) -> Result<(), Error> {
    let (path, key) = (folder.file(CLOCKS_FILE), format!("{CLOCK_ENGINE_PREFIX}{engine}"));
    if !path.exists() {
        return Ok(());
    }
    let mut list = LongList::<ClockRow>::default();
    let mut file: HashMap<String, Value> =
        json::read_outline(&path, |keys, text| match keys == [key.as_str()] {
            true => LongList::skim(text, false, |_| {}).map(|found| list = found),
            false => json::skip_rows(text),
        })?;
    let metadata = file.get(CLOCK_METADATA_KEY).map(ClockMetadata::deserialize);
    if let Some(Ok(ClockMetadata { frequency: hertz @ 1.., .. })) = metadata {
        send(Record::RealtimeFrequency(hertz));
    }
    let rest = serde_json::from_value(file.remove(&key).unwrap_or_default());
    let rest = rest.map_err(|cause| Error::damaged(&path, cause))?;
    list.rows(&path, rest).read(usize::MAX, |row| {
        let mut sample = Realtime::default();
        (sample.shader_clock, sample.realtime_clock) = (row.gfx_clock.0, row.realtime_clock);
        send(Record::Realtime(&[sample]));
    })
}

fn counters(
    folder: &UiFolder,
    engine: u32,
    send: &mut impl FnMut(Record<'_>),
) -> Result<(), Error> {
    let (path, mut list) = (folder.file(&counters_file(engine)), LongList::default());
    if !path.exists() {
        return Ok(());
    }
    let file: CountersFile =
        json::read_outline(&path, |keys, text| match keys == [CountersFile::KEY] {
            true => LongList::skim(text, false, |_| {}).map(|found| list = found),
            false => json::skip_rows(text),
        })?;
    list.rows(&path, file.data).read(usize::MAX, |CounterRow { time, a, b, c, d, cu, bank }| {
        let mut sample = CounterSample::default();
        (sample.time, sample.values, sample.cu, sample.bank) = (time.0, [a, b, c, d], cu, bank);
        send(Record::Counters(&[sample]));
    })
}

fn other_simd(
    folder: &UiFolder,
    name: &str,
    send: &mut impl FnMut(OtherSimd),
) -> Result<(), Error> {
    let Some(file) = json::read_optional::<OtherSimdFile>(&folder.file(name))? else {
        return Ok(());
    };
    for Columns(row) in file.instructions.into_iter().flatten() {
        let category = Category::from_number(row.category).unwrap_or(Category::Unfinished);
        send(OtherSimd::new(row.time.0, row.duration, file.wgp, category));
    }
    Ok(())
}

fn shader_data(
    folder: &UiFolder,
    name: &str,
    send: &mut impl FnMut(Record<'_>),
) -> Result<(), Error> {
    let file = json::read_optional::<ShaderDataFile>(&folder.file(name))?;
    for Columns(row) in file.and_then(|file| file.records).into_iter().flatten() {
        let mut record = ShaderData::default();
        (record.time, record.value) = (row.time.0, row.value);
        record.place = Place { cu: row.cu, simd: row.simd, slot: row.wave_id };
        record.immediate = row.flags & ShaderDataRow::IMMEDIATE != 0;
        record.privileged = row.flags & ShaderDataRow::PRIVILEGED != 0;
        send(Record::ShaderData(&[record]));
    }
    Ok(())
}
