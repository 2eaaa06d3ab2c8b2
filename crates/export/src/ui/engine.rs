//! The fold that hands each record of a shader engine to the writer of its file.

use std::io;

use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{Record, Wave};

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
    writer: WaveWriter,
    current: Option<Engine<'a>>,
    /// Nothing is written after the first fault.
    closed: Result<Vec<Engine<'a>>, Error>,
}

impl<'a> Engines<'a> {
    pub fn new(target: &'a Target<'a>) -> Self {
        Self { target, writer: WaveWriter::default(), current: None, closed: Ok(Vec::new()) }
    }

    fn on_engine(
        &mut self,
        number: u32,
        work: impl FnOnce(&mut Engine<'a>, &mut WaveWriter) -> Result<(), Error>,
    ) {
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
            && let Err(fault) = work(engine, &mut self.writer)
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

impl Fold for Engines<'_> {
    const TIMELINES: bool = true;

    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        let target = self.target;
        self.on_engine(context.engine, |engine, writer| {
            let Some(number) = engine.lives.add(wave) else { return Ok(()) };
            engine.changes.add(wave, target.spill).map_err(|cause| target.unwritable(cause))?;
            writer.write(wave, number, context, target)
        });
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        let target = self.target;
        self.on_engine(context.engine, |engine, _| {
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
