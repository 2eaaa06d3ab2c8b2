//! The consumer that hands each record of a shader engine to the writer of its file.

use std::io;

use wavesight_capture::Context;
use wavesight_model::{Chunk, Consumer, Event, Needs, PcTable, WaveEnd, WaveStart};
use wavesight_sqtt::{Record, Span};

use super::listing::Listing;
use super::occupancy::Activity;
use super::series::Series;
use super::states::Changes;
use super::wave::{Lives, WaveWriter};
use crate::Error;
use crate::outputs::Folder;
use crate::spill::Spill;

/// What all engines write to and by.
pub(super) struct Target<'a> {
    pub folder: &'a Folder<'a>,
    pub spill: &'a Spill<'a>,
    pub listing: &'a Listing,
}

impl Target<'_> {
    pub fn unwritable(&self, cause: io::Error) -> Error {
        Error::Unwritable(self.folder.destination.clone(), cause)
    }
}

/// What an engine leaves for the files that all engines share.
pub(super) struct Engine<'a> {
    pub number: u32,
    pub lost_data: bool,
    pub lives: Lives,
    pub changes: Changes,
    pub activity: Activity<'a>,
    pub series: Series<'a>,
}

pub(super) struct Engines<'a> {
    target: &'a Target<'a>,
    /// The line of the listing for each PC that has been looked up.
    lines: PcTable<Option<u32>>,
    current: Option<Engine<'a>>,
    /// Nothing is written after the first fault.
    closed: Result<Vec<Engine<'a>>, Error>,
}

impl<'a> Engines<'a> {
    pub fn new(target: &'a Target<'a>) -> Self {
        Self { target, lines: PcTable::default(), current: None, closed: Ok(Vec::new()) }
    }

    fn on_engine(&mut self, number: u32, work: impl FnOnce(&mut Engine<'a>) -> Result<(), Error>) {
        let spill = self.target.spill;
        let engine = self.current.get_or_insert_with(|| Engine {
            number,
            lost_data: false,
            lives: Lives::default(),
            changes: Changes::default(),
            activity: Activity::new(spill),
            series: Series::new(number, spill),
        });
        if self.closed.is_ok()
            && let Err(fault) = work(engine)
        {
            self.closed = Err(fault);
        }
    }

    pub fn finish(self) -> Result<Vec<Engine<'a>>, Error> {
        let (mut engines, target) = (self.closed?, self.target);
        if let Some(mut engine) = self.current {
            engine.series.close(target)?;
            engine.activity.close().map_err(|cause| target.unwritable(cause))?;
            engine.changes.close(target.spill).map_err(|cause| target.unwritable(cause))?;
            engines.push(engine);
        }
        Ok(engines)
    }
}

impl<'a> Consumer for Engines<'a> {
    type Wave = WaveWriter<'a>;

    const TIMELINES: bool = true;

    fn needs(&self) -> Needs {
        Needs::FREED
    }

    fn begin(&mut self, start: &WaveStart, context: &Context<'_>) -> Option<Self::Wave> {
        start.in_scope.then(|| WaveWriter::new(start, context.generation, self.target.spill))
    }

    fn chunk(&mut self, file: &mut Self::Wave, chunk: &Chunk<'_>) {
        file.add(chunk, |pc| {
            *self.lines.at(pc).get_or_insert_with(|| self.target.listing.line(pc))
        });
    }

    fn timeline(&mut self, file: &mut Self::Wave, spans: &[Span]) {
        file.add_spans(spans);
    }

    fn end(&mut self, file: Self::Wave, end: &WaveEnd<'_>, context: &Context<'_>) {
        let target = self.target;
        self.on_engine(context.engine, |engine| {
            let Some(number) = engine.lives.add(end, &file) else { return Ok(()) };
            let mut fault = Ok(());
            let added = engine.changes.add(end.info.begin, file.states(&mut fault), target.spill);
            added.and(fault).map_err(|cause| target.unwritable(cause))?;
            file.write(end, number, target)
        });
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        let target = self.target;
        self.on_engine(context.engine, |engine| {
            let Some(record) = event.selected_record() else { return Ok(()) };
            engine.lost_data |= matches!(record, Record::DataLost);
            let added = engine.activity.add(record, target.listing, context.code);
            added.map_err(|cause| target.unwritable(cause))?;
            engine.series.add(record, target)
        });
    }

    fn merge(&mut self, other: Self) {
        let ours = std::mem::replace(self, Self::new(self.target));
        self.closed = ours.finish().and_then(|mut engines| {
            engines.extend(other.finish()?);
            Ok(engines)
        });
    }
}
