//! The entry point: a trace's bytes in, records out.

use crate::machine::Machine;
use crate::output::{Output, RecordScope, Scratch};
use crate::{Cycle, Error, Header, Program, Sink};

/// When records are delivered. Their contents are the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delivery {
    /// As early as possible, so that memory does not grow with the trace. Progress is reported,
    /// and a damaged trace still delivers the waves and batches that were waiting.
    #[default]
    Prompt,
    /// In the order and batches of AMD's decoder, which keeps occupancy and counters to the end.
    Compatible,
}

/// What is known once a trace has been decoded to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The trace's header.
    pub header: Header,
    /// The time of the last token.
    pub end: Cycle,
    /// The byte offset of a last token that the end of the trace cuts short; it is ignored. From
    /// gfx10 on, a fifth of sound traces end so.
    pub cut_token: Option<u64>,
}

/// Decodes traces. It keeps its buffers from one to the next, and nothing else.
#[derive(Debug, Default)]
pub struct Decoder {
    pub(crate) scratch: Scratch,
    delivery: Delivery,
    pub(crate) plain: bool,
    without_timelines: bool,
}

impl Decoder {
    /// A decoder with [`Delivery::Prompt`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses when records are delivered.
    pub fn with_delivery(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    /// Whether to use vector instructions where the processor has them, as is the default. The
    /// records are the same without; this is for testing and measuring that.
    pub fn with_vector_instructions(self, allowed: bool) -> Self {
        Self { plain: !allowed, ..self }
    }

    /// Whether waves get their [`timeline`](crate::Wave::timeline), as is the default. On gfx9,
    /// leaving it empty saves time.
    pub fn with_timelines(self, wanted: bool) -> Self {
        Self { without_timelines: !wanted, ..self }
    }

    /// Roughly how many bytes of buffers it keeps for the next trace.
    pub fn retained_bytes(&self) -> usize {
        self.scratch.retained_bytes()
    }

    /// Decodes the whole trace of one shader engine, header included, and places its instructions
    /// in `program`. Records that were delivered before an error stand.
    pub fn decode(
        &mut self,
        trace: &[u8],
        program: &mut dyn Program,
        sink: &mut dyn Sink,
    ) -> Result<Summary, Error> {
        let mut machine = Machine::new(trace, !self.plain)?;
        let mut out = self.output(RecordScope::Everything, program, sink);
        let result = machine.run(usize::MAX, &(Cycle::MIN..Cycle::MAX), &mut out);
        machine.finish(result, &mut out)
    }

    pub(crate) fn output<'a>(
        &'a mut self,
        scope: RecordScope,
        program: &'a mut dyn Program,
        sink: &'a mut dyn Sink,
    ) -> Output<'a> {
        self.scratch.batches.clear();
        self.scratch.stitcher.reset();
        let prompt = self.delivery == Delivery::Prompt;
        let timelines = !self.without_timelines;
        Output {
            program,
            sink,
            scratch: &mut self.scratch,
            scope,
            prompt,
            timelines,
            stopped: false,
        }
    }
}
