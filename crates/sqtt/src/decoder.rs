//! The entry point: a trace's bytes in, records out.

use crate::machine::Machine;
use crate::outlet::{Direct, Outlet};
use crate::output::{Output, RecordScope, Scratch};
use crate::stitch::Stitcher;
use crate::{Cycle, Error, Header, PieceRules, Program, Sink, relay};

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
    first_stage: FirstStage,
    stitcher: Stitcher,
}

/// The settings and buffers of the first stage of a decode, which turns tokens into records.
#[derive(Debug, Default)]
pub(crate) struct FirstStage {
    scratch: Scratch,
    delivery: Delivery,
    plain: bool,
    without_timelines: bool,
    pieces: Option<PieceRules>,
    scouts: bool,
}

impl Decoder {
    /// A decoder with [`Delivery::Prompt`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses when records are delivered.
    pub fn with_delivery(mut self, delivery: Delivery) -> Self {
        self.first_stage.delivery = delivery;
        self
    }

    /// Whether to use vector instructions where the processor has them, as is the default. The
    /// records are the same without; this is for testing and measuring that.
    pub fn with_vector_instructions(mut self, allowed: bool) -> Self {
        self.first_stage.plain = !allowed;
        self
    }

    /// Whether waves get their [`timeline`](crate::Wave::timeline), as is the default. Leaving it
    /// empty saves time.
    pub fn with_timelines(mut self, wanted: bool) -> Self {
        self.first_stage.without_timelines = !wanted;
        self
    }

    /// Has [`Delivery::Prompt`] give long waves in [pieces](crate::Record::Piece). By default, and
    /// with `None`, every wave is delivered whole, in memory that grows with its length.
    pub fn with_pieces(mut self, rules: Option<PieceRules>) -> Self {
        self.first_stage.pieces = rules;
        self
    }

    /// Whether to [read ahead](crate::Record::Scouted) for long waves that go quiet, so that time
    /// settles meanwhile. Such a wave may then end before others that really end sooner.
    pub fn with_scouting(mut self, wanted: bool) -> Self {
        self.first_stage.scouts = wanted;
        self
    }

    /// Roughly how many bytes of buffers it keeps for the next trace.
    pub fn retained_bytes(&self) -> usize {
        self.first_stage.scratch.retained_bytes() + self.stitcher.retained_bytes()
    }

    /// Decodes the whole trace of one shader engine, header included, and places its instructions
    /// in `program`. Records that were delivered before an error stand.
    pub fn decode(
        &mut self,
        trace: &[u8],
        program: &mut dyn Program,
        sink: &mut dyn Sink,
    ) -> Result<Summary, Error> {
        let (first_stage, mut outlet) = self.stages(program, sink);
        first_stage.decode(trace, &mut outlet)
    }

    /// Does what [`decode`](Self::decode) does, but reads the tokens on a thread of its own, while
    /// this one stitches and runs `sink`. That serves a trace which cannot be divided into parts.
    pub fn decode_in_stages(
        &mut self,
        trace: &[u8],
        mut program: impl Program + Clone + Send,
        sink: &mut dyn Sink,
    ) -> Result<Summary, Error> {
        let mut copy = program.clone();
        let (first_stage, mut outlet) = self.stages(&mut program, sink);
        let ending = relay::run(&mut copy, |relay| first_stage.decode(trace, relay), &mut outlet);
        ending.continue_value().unwrap_or(Err(Error::Stopped))
    }

    pub(crate) fn stages<'a>(
        &'a mut self,
        program: &'a mut dyn Program,
        sink: &'a mut dyn Sink,
    ) -> (&'a mut FirstStage, Direct<'a>) {
        let Self { first_stage, stitcher } = self;
        let evidence_entries = first_stage.pieces.map_or(0, |rules| rules.evidence_entries);
        stitcher.reset(evidence_entries, !first_stage.without_timelines);
        (first_stage, Direct { program, sink, stitcher })
    }
}

impl FirstStage {
    fn decode(&mut self, trace: &[u8], outlet: &mut dyn Outlet) -> Result<Summary, Error> {
        let mut machine = Machine::new(trace, !self.plain)?;
        machine.may_scout = self.scouts;
        let mut out = self.output(RecordScope::Everything, outlet);
        let result = machine.run(usize::MAX, &(Cycle::MIN..Cycle::MAX), &mut out);
        machine.finish(result, &mut out)
    }

    pub fn output<'a>(&'a mut self, scope: RecordScope, outlet: &'a mut dyn Outlet) -> Output<'a> {
        self.scratch.batches.clear();
        self.scratch.scouted = Default::default();
        let prompt = self.delivery == Delivery::Prompt;
        Output {
            outlet,
            scratch: &mut self.scratch,
            scope,
            prompt,
            timelines: !self.without_timelines,
            pieces: self.pieces.filter(|_| prompt),
            stopped: false,
        }
    }
}
