//! The last stage of a decode: it stitches waves, and gives every record to the caller's sink.

use std::ops::ControlFlow;

use crate::stitch::{Quirks, Stitcher};
use crate::{Cycle, Program, Progress, Record, Sink, Wave};

/// What a wave has done since it began or gave a piece, with what stitching needs beside it.
pub(crate) struct TracedWave {
    pub wave: Wave,
    pub quirks: Quirks,
    /// The times at which the hardware dropped data.
    pub losses: Vec<Cycle>,
    /// Whether more of it will follow.
    pub is_running: bool,
}

/// Where the records of a state machine go.
pub(crate) trait Outlet {
    fn program(&mut self) -> &mut dyn Program;

    /// Takes a record other than a wave.
    fn record(&mut self, record: Record<'_>) -> ControlFlow<()>;

    /// Takes a wave. It may exchange the wave's buffers for others.
    fn wave(&mut self, traced: &mut TracedWave) -> ControlFlow<()>;
}

/// The outlet on the caller's thread.
pub(crate) struct Direct<'a> {
    pub program: &'a mut dyn Program,
    pub sink: &'a mut dyn Sink,
    pub stitcher: &'a mut Stitcher,
}

impl Outlet for Direct<'_> {
    fn program(&mut self) -> &mut dyn Program {
        self.program
    }

    fn record(&mut self, record: Record<'_>) -> ControlFlow<()> {
        let Record::Progress(Progress { bytes, settled }) = record else {
            return self.sink.record(record);
        };
        let end = settled.end.min(self.stitcher.delivered_until()).max(settled.start);
        self.sink.record(Record::Progress(&Progress::new(bytes.clone(), settled.start..end)))
    }

    fn wave(&mut self, traced: &mut TracedWave) -> ControlFlow<()> {
        let is_running = traced.is_running;
        match self.stitcher.stitch(traced, self.program) {
            Some(piece) if is_running => self.sink.record(Record::Piece(piece)),
            Some(wave) => self.sink.record(Record::Wave(wave)),
            None => ControlFlow::Continue(()),
        }
    }
}
