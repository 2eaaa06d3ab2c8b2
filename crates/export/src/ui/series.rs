//! The files of samples over time: clocks, counters, shader data and the other SIMD.

use std::io;

use wavesight_capture::ui_format::*;
use wavesight_sqtt::{CounterSample, OtherSimd, Place, Record, ShaderData};

use super::engine::{Engine, Target};
use super::json::{self, Deferred};
use crate::Error;
use crate::outputs::Folder;
use crate::spill::Spill;

/// The records in one file of shader data or of the other SIMD.
const BATCH: usize = 1 << 16;

/// The samples of one engine.
pub(super) struct Series<'a> {
    engine: u32,
    clocks: Deferred<'a>,
    realtime_hertz: u64,
    counters: Deferred<'a>,
    /// How many counters the banks that were sampled hold.
    pub counter_count: usize,
    shader_data: Vec<ShaderData>,
    pub shader_data_files: Vec<FileSpan>,
    other_simd: Vec<OtherSimd>,
    pub other_simd_files: Vec<FileSpan>,
}

impl<'a> Series<'a> {
    pub fn new(engine: u32, spill: &'a Spill<'a>) -> Self {
        Self {
            engine,
            clocks: Deferred::new(spill.stream()),
            realtime_hertz: 0,
            counters: Deferred::new(spill.stream()),
            counter_count: 0,
            shader_data: Vec::new(),
            shader_data_files: Vec::new(),
            other_simd: Vec::new(),
            other_simd_files: Vec::new(),
        }
    }

    pub fn add(&mut self, record: Record<'_>, target: &Target<'_>) -> Result<(), Error> {
        self.keep(record).map_err(|cause| target.unwritable(cause))?;
        self.write_batches(BATCH, target.folder)
    }

    pub fn close(&mut self, target: &Target<'_>) -> Result<(), Error> {
        self.write_batches(1, target.folder)
    }

    fn keep(&mut self, record: Record<'_>) -> io::Result<()> {
        match record {
            Record::RealtimeFrequency(hertz) => {
                self.realtime_hertz = self.realtime_hertz.max(hertz)
            }
            Record::Realtime(batch) => {
                for reading in batch {
                    self.clocks.push(&ClockRow {
                        gfx_clock: Time(reading.shader_clock),
                        realtime_clock: reading.realtime_clock,
                    })?;
                }
            }
            Record::Counters(batch) => {
                // The decoder marks gaps with zeros. AMD's files have none, and its viewer adds them.
                let measured = batch.iter().filter(|sample| sample.values != [0; 4]);
                for &CounterSample { time, values: [a, b, c, d], cu, bank, .. } in measured {
                    self.counter_count = self.counter_count.max(4 * (usize::from(bank) + 1));
                    self.counters.push(&CounterRow { time: Time(time), a, b, c, d, cu, bank })?;
                }
            }
            Record::ShaderData(batch) => self.shader_data.extend(batch),
            Record::OtherSimd(batch) => self.other_simd.extend(batch),
            _ => {}
        }
        Ok(())
    }

    /// Writes the batches that have at least `records`.
    fn write_batches(&mut self, records: usize, folder: &Folder<'_>) -> Result<(), Error> {
        let engine = self.engine;
        if self.shader_data.len() >= records {
            let name = format!("shaderdata_{engine}_{}.json", self.shader_data_files.len());
            let batch = std::mem::take(&mut self.shader_data);
            self.shader_data_files.push(write_shader_data(folder, name, &batch)?);
        }
        if self.other_simd.len() >= records {
            let name = format!("other_simd_se{engine}_{}.json", self.other_simd_files.len());
            let batch = std::mem::take(&mut self.other_simd);
            self.other_simd_files.push(write_other_simd(folder, name, &batch)?);
        }
        Ok(())
    }
}

fn write_shader_data(
    folder: &Folder<'_>,
    name: String,
    batch: &[ShaderData],
) -> Result<FileSpan, Error> {
    let (begin_time, end_time) = (batch[0].time, batch[batch.len() - 1].time);
    let rows = batch.iter().map(|one| {
        let Place { cu, simd, slot } = one.place;
        let flags = (u8::from(one.immediate) * ShaderDataRow::IMMEDIATE)
            | (u8::from(one.privileged) * ShaderDataRow::PRIVILEGED);
        ShaderDataRow { time: Time(one.time), value: one.value, cu, simd, wave_id: slot, flags }
    });
    let file = ShaderDataFile {
        r#type: "shaderdata",
        begin_time,
        end_time,
        records_schema: ShaderDataRow::COLUMNS,
        records_count: batch.len(),
        records: json::lazy(rows),
    };
    folder.stage(&name, |out| json::value(out, &file))?;
    Ok(FileSpan(name, Time(begin_time), Time(end_time)))
}

fn write_other_simd(
    folder: &Folder<'_>,
    name: String,
    batch: &[OtherSimd],
) -> Result<FileSpan, Error> {
    let (first, last) = (batch[0], batch[batch.len() - 1]);
    let begin_time = first.time;
    let end_time = last.time.saturating_add(last.cycles.into());
    let rows = batch.iter().map(|one| OtherSimdRow {
        time: Time(one.time),
        duration: one.cycles,
        category: one.category as u8,
    });
    let file = OtherSimdFile {
        begin_time,
        end_time,
        instructions: json::lazy(rows),
        instructions_count: batch.len(),
        instructions_schema: OtherSimdRow::COLUMNS,
        r#type: "OTHER_SIMD_INSTRUCTIONS",
        wgp: first.cu,
    };
    folder.stage(&name, |out| json::value(out, &file))?;
    Ok(FileSpan(name, Time(begin_time), Time(end_time)))
}

/// Writes the counters and the clocks.
pub(super) fn write(folder: &Folder<'_>, engines: &[Engine<'_>]) -> Result<(), Error> {
    let all = || engines.iter().map(|engine| &engine.series);
    for series in all().filter(|series| !series.counters.is_empty()) {
        folder.stage(&counters_file(series.engine), |out| {
            write!(out, r#"{{"{}":"#, CountersFile::KEY)?;
            series.counters.write(out)?;
            out.write_all(b"}")
        })?;
    }
    if all().all(|series| series.clocks.is_empty()) {
        return Ok(());
    }
    let hertz = all().map(|series| series.realtime_hertz).max().unwrap_or(0);
    folder.stage(CLOCKS_FILE, |out| {
        out.write_all(b"{")?;
        let clocks = all().map(|series| (series.engine, &series.clocks));
        json::by_engine(out, CLOCK_ENGINE_PREFIX, clocks, ",")?;
        write!(out, r#""{CLOCK_METADATA_KEY}":"#)?;
        json::value(out, &ClockMetadata::new(hertz))?;
        out.write_all(b"}")
    })
}
