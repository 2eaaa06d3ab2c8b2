//! The files of samples over time: clocks, counters, shader data and the other SIMD.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use wavesight_sqtt::{Category, CounterSample, OtherSimd, Place, Realtime, Record, ShaderData};

use super::json::{self, Columns, Time};
use super::{Index, UiFolder};
use crate::{Context, Error, Fold};

/// Gives `fold` the engine's samples, and returns what could not be read.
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
    let batches = index.shaderdata_filenames.iter().filter_map(|all| all.get(&context.engine));
    for entry in batches.flatten().flatten() {
        faults.extend(shader_data(folder, &entry.0, &mut send).err());
    }
    let batches = index.other_simd_filenames.iter().filter_map(|all| all.get(&context.engine));
    for entry in batches.flatten().flatten() {
        faults.extend(other_simd(folder, &entry.0, &mut send).err());
    }
    faults
}

fn clocks(folder: &UiFolder, engine: u32, send: &mut impl FnMut(Record<'_>)) -> Result<(), Error> {
    let path = folder.file("realtime.json");
    let mut file: HashMap<String, Value> = json::read_optional(&path)?.unwrap_or_default();
    let frequency = file.get("metadata").and_then(|metadata| metadata["frequency"].as_u64());
    if let Some(hertz @ 1..) = frequency {
        send(Record::RealtimeFrequency(hertz));
    }
    let rows = file.remove(&format!("SE{engine}")).unwrap_or_default();
    let rows: Option<Vec<(Time, u64)>> =
        serde_json::from_value(rows).map_err(|cause| Error::damaged(&path, cause))?;
    for (Time(time), realtime) in rows.into_iter().flatten() {
        let mut sample = Realtime::default();
        (sample.shader_clock, sample.realtime_clock) = (time, realtime);
        send(Record::Realtime(&[sample]));
    }
    Ok(())
}

fn counters(
    folder: &UiFolder,
    engine: u32,
    send: &mut impl FnMut(Record<'_>),
) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Row(Time, u16, u16, u16, u16, u8, u8);
    #[derive(Deserialize)]
    struct File {
        data: Option<Vec<Columns<Row>>>,
    }
    let file = json::read_optional::<File>(&folder.file(&format!("se{engine}_perfcounter.json")))?;
    for Columns(Row(Time(time), a, b, c, d, cu, bank)) in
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
    #[derive(Deserialize)]
    struct Row(Time, u16, u8);
    #[derive(Default, Deserialize)]
    struct File {
        #[serde(default)]
        wgp: u8,
        instructions: Option<Vec<Columns<Row>>>,
    }
    let file = json::read_optional::<File>(&folder.file(name))?.unwrap_or_default();
    for Columns(Row(Time(time), cycles, category)) in file.instructions.into_iter().flatten() {
        let category = Category::from_number(category).unwrap_or(Category::Unfinished);
        send(Record::OtherSimd(&[OtherSimd::new(time, cycles, file.wgp, category)]));
    }
    Ok(())
}

fn shader_data(
    folder: &UiFolder,
    name: &str,
    send: &mut impl FnMut(Record<'_>),
) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Row(Time, u32, u8, u8, u8, u8);
    #[derive(Deserialize)]
    struct File {
        records: Option<Vec<Columns<Row>>>,
    }
    let rows = json::read_optional::<File>(&folder.file(name))?.and_then(|file| file.records);
    for Columns(Row(Time(time), value, cu, simd, slot, flags)) in rows.into_iter().flatten() {
        let mut record = ShaderData::default();
        (record.time, record.value, record.place) = (time, value, Place { cu, simd, slot });
        (record.immediate, record.privileged) = (flags & 1 != 0, flags & 2 != 0);
        send(Record::ShaderData(&[record]));
    }
    Ok(())
}
