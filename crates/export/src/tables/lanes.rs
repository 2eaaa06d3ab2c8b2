//! Writes the tables that grow with the trace, for several traces at once.
//!
//! A lane is some portions of a run that follow each other. The first lane writes to the run's files.
//! Each other one writes to scratch files, whose row groups are then appended to those.

use std::collections::BTreeSet;
use std::io;
use std::ops::{ControlFlow, Range};

use arrow_array::RecordBatch;
use rayon::prelude::*;
use wavesight_capture::{Run, Trace};
use wavesight_model::{Consumer, Filter};

use super::Table;
use super::earlier::waves_in;
use super::file::{PAGE_ROWS, Writer};
use super::identity::Identified;
use super::schema::Instructions;
use super::stream::{self, Sink};
use crate::Outputs;
use crate::spill::Spill;

/// With less trace, a lane would make the files larger for no gain in time.
const LEAST_LANE_BYTES: u64 = 1 << 20;

/// What could not be written.
type Fault = (Table, io::Error);

/// What is left of the pass.
pub struct Streamed<C> {
    /// The merged consumers, unless no trace was read.
    pub consumer: Option<C>,
    /// The engines that have a whole wave in the table of occupancy.
    pub engines: BTreeSet<i32>,
}

/// Decodes `run` into `writers`, of which there is one for each table, and into consumers.
pub fn write<C: Consumer>(
    run: &Identified<'_>,
    filter: &Filter<'_>,
    outputs: &Outputs,
    writers: &mut Vec<Writer>,
    make: impl Fn() -> C + Sync,
) -> Result<Streamed<C>, Fault> {
    let mut first = Some(Vec::from_iter(writers.drain(..).map(Some)));
    let lanes = Vec::from_iter(divide(run.run).into_iter().map(|portions| {
        let writers = first.take().unwrap_or_else(|| Table::ALL.iter().map(|_| None).collect());
        (portions, Lane { outputs, writers, engines: BTreeSet::new(), fault: None })
    }));
    // Open files are few on some systems, so only the lanes at work keep theirs.
    let finished = Spill::new(outputs);
    let lanes = lanes.into_par_iter().with_max_len(1).map(|(portions, mut lane)| {
        let (mut consumer, mut set_aside, is_first) = (None, Vec::new(), portions.start == 0);
        for portion in portions {
            let spill = Spill::new(outputs);
            let read =
                stream::portion(run, filter, (portion, Table::ALL), &spill, &mut lane, &make);
            lane.fault.take().map_or(Ok(()), Err)?;
            let consumers = read.map_err(|cause| (Table::Instructions, cause))?;
            consumers.into_iter().for_each(|more| consumer.merge(Some(more)));
        }
        for &table in Table::ALL.iter().filter(|_| !is_first) {
            if let Some(writer) = lane.writers[table as usize].take() {
                set_aside
                    .push((table, writer.set_aside(&finished).map_err(|cause| (table, cause))?));
            }
        }
        Ok((lane, set_aside, consumer))
    });

    let mut all = Streamed { consumer: None, engines: BTreeSet::new() };
    for (lane, set_aside, consumer) in lanes.collect::<Result<Vec<_>, Fault>>()? {
        all.consumer.merge(consumer);
        all.engines.extend(lane.engines);
        writers.extend(lane.writers.into_iter().flatten());
        for (table, file) in set_aside {
            writers[table as usize].append(&file).map_err(|cause| (table, cause))?;
        }
    }
    Ok(all)
}

/// The portions of each lane. They do not depend on the number of threads, and so no byte does.
fn divide(run: &Run) -> Vec<Range<usize>> {
    let (mut lanes, mut start, mut bytes) = (Vec::new(), 0, 0);
    for portion in 0..run.portions() {
        bytes += run.traces().get(portion).map_or(0, Trace::size);
        if bytes >= LEAST_LANE_BYTES || portion + 1 == run.portions() {
            lanes.push(start..portion + 1);
            (start, bytes) = (portion + 1, 0);
        }
    }
    lanes
}

struct Lane<'a> {
    outputs: &'a Outputs,
    /// By table. Scratch files are made when they get their first rows.
    writers: Vec<Option<Writer>>,
    engines: BTreeSet<i32>,
    fault: Option<Fault>,
}

impl Lane<'_> {
    fn write(
        &mut self,
        table: Table,
        write: impl FnOnce(&mut Writer) -> io::Result<()>,
    ) -> ControlFlow<()> {
        let written = match &mut self.writers[table as usize] {
            Some(writer) => write(writer),
            none => (self.outputs.scratch().and_then(|file| Writer::new(table, file)))
                .and_then(|writer| write(none.insert(writer))),
        };
        self.fault = written.err().map(|cause| (table, cause));
        if self.fault.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Sink for Lane<'_> {
    fn instruction_rows(&self) -> usize {
        PAGE_ROWS
    }

    fn batch(&mut self, table: Table, batch: RecordBatch) -> ControlFlow<()> {
        if table == Table::Occupancy {
            let waves = waves_in(&batch).into_iter().flatten();
            self.engines.extend(waves.map(|((_, [engine, ..]), _)| engine));
        }
        self.write(table, |writer| writer.write(&batch))
    }

    fn instructions(&mut self, run: &Identified<'_>, rows: &mut Instructions) -> ControlFlow<()> {
        let run = (run.capture.as_str(), run.id);
        self.write(Table::Instructions, |writer| writer.write_instructions(run, rows))
    }
}
