//! The files of samples over time: clocks, counters, shader data and the other SIMD.

use std::io;

use wavesight_sqtt::{CounterSample, Cycle, OtherSimd, Place, Record, ShaderData};

use super::engine::{Engine, Target};
use super::json::{self, Deferred};
use crate::Error;
use crate::outputs::Folder;
use crate::spill::Spill;

/// The records in one file of shader data or of the other SIMD.
const BATCH: usize = 1 << 16;

/// A file's name and the times that it covers.
pub(super) type Entry = (String, Cycle, Cycle);

/// The samples of one engine.
pub(super) struct Series<'a> {
    engine: u32,
    clocks: Deferred<'a>,
    realtime_hertz: u64,
    counters: Deferred<'a>,
    /// How many counters the banks that were sampled hold.
    pub counter_count: usize,
    shader_data: Vec<ShaderData>,
    pub shader_data_files: Vec<Entry>,
    other_simd: Vec<OtherSimd>,
    pub other_simd_files: Vec<Entry>,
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
                    self.clocks.push(&(reading.shader_clock, reading.realtime_clock))?;
                }
            }
            Record::Counters(batch) => {
                // The decoder marks gaps with zeros. AMD's files have none, and its viewer adds them.
                let measured = batch.iter().filter(|sample| sample.values != [0; 4]);
                for &CounterSample { time, values: [a, b, c, d], cu, bank, .. } in measured {
                    self.counter_count = self.counter_count.max(4 * (usize::from(bank) + 1));
                    self.counters.push(&(time, a, b, c, d, cu, bank))?;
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
) -> Result<Entry, Error> {
    let (begin, end, count) = (batch[0].time, batch[batch.len() - 1].time, batch.len());
    let rows = batch.iter().map(|one| {
        let Place { cu, simd, slot } = one.place;
        let flags = u8::from(one.immediate) | u8::from(one.privileged) << 1;
        (one.time, one.value, cu, simd, slot, flags)
    });
    folder.stage(&name, |out| {
        write!(out, r#"{{"type":"shaderdata","begin_time":{begin},"end_time":{end},"#)?;
        out.write_all(br#""records_schema":["time","value","cu","simd","wave_id","flags"],"#)?;
        write!(out, r#""records_count":{count},"records":"#)?;
        json::list(out, rows)?;
        out.write_all(b"}")
    })?;
    Ok((name, begin, end))
}

fn write_other_simd(
    folder: &Folder<'_>,
    name: String,
    batch: &[OtherSimd],
) -> Result<Entry, Error> {
    let (first, last, count) = (batch[0], batch[batch.len() - 1], batch.len());
    let (begin, end) = (first.time, last.time.saturating_add(last.cycles.into()));
    folder.stage(&name, |out| {
        write!(out, r#"{{"begin_time":{begin},"end_time":{end},"instructions":"#)?;
        json::list(out, batch.iter().map(|one| (one.time, one.cycles, one.category as u8)))?;
        write!(out, r#","instructions_count":{count},"#)?;
        out.write_all(br#""instructions_schema":["time","duration","category"],"#)?;
        write!(out, r#""type":"OTHER_SIMD_INSTRUCTIONS","wgp":{}}}"#, first.cu)
    })?;
    Ok((name, begin, end))
}

/// Writes the counters and the clocks.
pub(super) fn write(folder: &Folder<'_>, engines: &[Engine<'_>]) -> Result<(), Error> {
    let all = || engines.iter().map(|engine| &engine.series);
    for series in all().filter(|series| !series.counters.is_empty()) {
        folder.stage(&format!("se{}_perfcounter.json", series.engine), |out| {
            out.write_all(br#"{"data":"#)?;
            series.counters.write(out)?;
            out.write_all(b"}")
        })?;
    }
    if all().all(|series| series.clocks.is_empty()) {
        return Ok(());
    }
    let hertz = all().map(|series| series.realtime_hertz).max().unwrap_or(0);
    folder.stage("realtime.json", |out| {
        out.write_all(b"{")?;
        json::by_engine(out, "SE", all().map(|series| (series.engine, &series.clocks)), ",")?;
        out.write_all(br#""metadata":{"descriptor":"[gfx_clock, realtime_clock]","#)?;
        write!(out, r#""frequency":{hertz}}}}}"#)
    })
}
