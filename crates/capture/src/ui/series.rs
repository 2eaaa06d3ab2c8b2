//! The files of samples over time: clocks, counters, shader data and the other SIMD.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use wavesight_sqtt::{Category, CounterSample, OtherSimd, Place, Realtime, Record, ShaderData};

use super::{Index, UiFolder, json};
use crate::ui_format::*;
use crate::{Context, Error, Fold};

/// Gives `fold` the engine's samples, and returns what could not be read.
pub(super) fn deliver<'a>(
    folder: &UiFolder,
    index: &'a Index,
    context: &Context<'_>,
    fold: &mut impl Fold,
) -> Vec<Error> {
    let mut send = |record: Record<'_>| fold.record(record, context);
    // The engines share one file of clocks, whose fault is worth one message.
    let clocks = clocks(folder, context.engine, &mut send).err().filter(|_| context.trace == 0);
    let mut faults = Vec::from_iter(clocks);
    faults.extend(counters(folder, context.engine, &mut send).err());
    let files = |all: &'a Map<u32, Option<Vec<FileSpan>>>| {
        all.0.get(&context.engine).into_iter().flatten().flatten()
    };
    for FileSpan(name, ..) in files(&index.file.shaderdata_filenames) {
        faults.extend(shader_data(folder, name, &mut send).err());
    }
    for FileSpan(name, ..) in files(&index.file.other_simd_filenames) {
        faults.extend(other_simd(folder, name, &mut send).err());
    }
    faults
}

fn clocks(folder: &UiFolder, engine: u32, send: &mut impl FnMut(Record<'_>)) -> Result<(), Error> {
    let path = folder.file(CLOCKS_FILE);
    let mut file: HashMap<String, Value> = json::read_optional(&path)?.unwrap_or_default();
    let metadata = file.get(CLOCK_METADATA_KEY).map(ClockMetadata::deserialize);
    if let Some(Ok(ClockMetadata { frequency: hertz @ 1.., .. })) = metadata {
        send(Record::RealtimeFrequency(hertz));
    }
    let rows = file.remove(&format!("{CLOCK_ENGINE_PREFIX}{engine}")).unwrap_or_default();
    let rows: Rows<ClockRow> =
        serde_json::from_value(rows).map_err(|cause| Error::damaged(&path, cause))?;
    for Columns(row) in rows.into_iter().flatten() {
        let mut sample = Realtime::default();
        (sample.shader_clock, sample.realtime_clock) = (row.gfx_clock.0, row.realtime_clock);
        send(Record::Realtime(&[sample]));
    }
    Ok(())
}

fn counters(
    folder: &UiFolder,
    engine: u32,
    send: &mut impl FnMut(Record<'_>),
) -> Result<(), Error> {
    let file = json::read_optional::<CountersFile>(&folder.file(&counters_file(engine)))?;
    for Columns(CounterRow { time: Time(time), a, b, c, d, cu, bank }) in
        file.and_then(|file| file.data).into_iter().flatten()
    {
        let mut sample = CounterSample::default();
        (sample.time, sample.values, sample.cu, sample.bank) = (time, [a, b, c, d], cu, bank);
        send(Record::Counters(&[sample]));
    }
    Ok(())
}

fn other_simd(
    folder: &UiFolder,
    name: &str,
    send: &mut impl FnMut(Record<'_>),
) -> Result<(), Error> {
    let Some(file) = json::read_optional::<OtherSimdFile>(&folder.file(name))? else {
        return Ok(());
    };
    for Columns(row) in file.instructions.into_iter().flatten() {
        let category = Category::from_number(row.category).unwrap_or(Category::Unfinished);
        send(Record::OtherSimd(&[OtherSimd::new(row.time.0, row.duration, file.wgp, category)]));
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
