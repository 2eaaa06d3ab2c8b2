//! Divides one trace into parts that can be decoded at the same time.
//!
//! A quick serial pass, the survey, delivers everything but the waves and leaves a copy of its state
//! at the start of each part. A part owns the waves that begin in it, and reads on until they end.
//!
//! From gfx10 on, most of a survey's work is framing, which [outlines](Outline) do in parallel.
//!
//! From gfx10 on, waves are independent. On gfx9 they share a phase that only a full decode knows,
//! but it soon settles whatever its first value. So a part starts early with a guess, and the part
//! before, which overlaps it, later confirms or corrects the guess.

use std::ops::Range;

use crate::gfx9::PhaseLog;
use crate::machine::Machine;
use crate::outlet::Direct;
use crate::output::{Output, RecordScope, Scratch};
use crate::stitch::Stitcher;
use crate::{Cycle, Decoder, Error, Generation, PieceRules, Program, Sink, Summary};
#[cfg(target_arch = "x86_64")]
use crate::{Header, rdna, rdna::outline::Stretches};

/// A part starts reading `1 / WARM_UP_DIVISOR` of its length early, so that the gfx9 phase can
/// settle.
const WARM_UP_DIVISOR: usize = 64;
/// A part may read `1 / OVERLAP_DIVISOR` of its length past its end. If its waves need more, the
/// part is made longer.
const OVERLAP_DIVISOR: usize = 4;
/// Waves and instructions end at most this long after their last token.
const END_MARGIN: Cycle = 8;

/// The border between two parts.
#[derive(Clone, Copy, Debug)]
struct Border {
    /// Waves that begin from this byte on belong to the later part.
    offset: usize,
    time: Cycle,
    /// By this byte and time all waves of the earlier part have ended.
    clear_offset: usize,
    clear_time: Cycle,
}

/// The waves that begin in a range of bytes, ready for [`Decoder::decode_part`].
#[derive(Debug)]
pub struct Part<'t> {
    machine: Machine<'t>,
    start: Option<Border>,
    end: Option<Border>,
}

/// The state at both ends of a decoded part, by which it and the next part are confirmed.
#[derive(Debug)]
pub struct Seam<'t> {
    /// How the phase went where the part overlaps the one before, and the one after.
    at_start: Option<PhaseLog>,
    at_end: Option<PhaseLog>,
    /// The state at the part's end, on gfx9.
    machine: Option<Machine<'t>>,
}

impl<'t> Part<'t> {
    /// The bytes in which its waves begin.
    pub fn bytes(&self) -> Range<u64> {
        let offset = |border: Border| border.offset as u64;
        self.start.map_or(0, offset)..self.end.map_or(u64::MAX, offset)
    }

    /// Whether the decode of this part that returned `seam` was right, given the right decode of
    /// the part before. If not, discard its waves and decode it again, which will be right.
    pub fn confirm(&mut self, seam: &Seam<'t>, before: Seam<'t>) -> bool {
        let is_right = seam.at_start == before.at_end;
        if let Some(machine) = before.machine.filter(|_| !is_right) {
            self.machine = machine;
        }
        is_right
    }
}

/// What a [`Survey`] needs of a range of bytes. Any thread can make it, in any order, which leaves
/// little to the survey. From gfx10 on, with AVX2, that is; otherwise it holds nothing.
#[derive(Debug)]
pub struct Outline {
    #[cfg(target_arch = "x86_64")]
    stretches: Option<Stretches>,
}

impl Outline {
    /// The outline of `bytes` of `trace`. They need not start or end with a token.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn of(trace: &[u8], bytes: Range<usize>) -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            stretches: Header::parse(trace).ok().and_then(|header| {
                let bytes = bytes.start.min(trace.len())..bytes.end.min(trace.len());
                Some(Stretches::of(rdna::format_of(header.generation)?, trace, bytes))
            }),
        }
    }
}

/// The serial pass that divides a trace into [`Part`]s.
///
/// The survey's sink and those of the confirmed parts together get the records that
/// [`Decoder::decode`] gives with [`Delivery::Prompt`](crate::Delivery).
#[derive(Debug)]
pub struct Survey<'t> {
    machine: Machine<'t>,
    scratch: Scratch,
    part_bytes: usize,
    pieces: Option<PieceRules>,
    /// The part whose end is being looked for.
    open: Option<Part<'t>>,
    result: Result<Summary, Error>,
}

impl<'t> Survey<'t> {
    /// Begins to divide `trace` into parts of at least `part_bytes`; some megabytes serve well.
    pub fn new(trace: &'t [u8], part_bytes: usize) -> Result<Self, Error> {
        let machine = Machine::new(trace, true)?;
        let open = Some(Part { machine: machine.clone(), start: None, end: None });
        let part_bytes = part_bytes.clamp(WARM_UP_DIVISOR, trace.len().max(WARM_UP_DIVISOR));
        Ok(Self {
            machine,
            scratch: Scratch::default(),
            part_bytes,
            pieces: None,
            open,
            result: Err(Error::Stopped),
        })
    }

    /// Has it give up with [`Error::Indivisible`] at the first wave that is long by `rules`, since
    /// a part delivers its waves whole.
    pub fn refusing_long_waves(self, rules: Option<PieceRules>) -> Self {
        Self { pieces: rules, ..self }
    }

    /// Lets it use the `outline` of a later range of its trace. Its records stay the same.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn add_outline(&mut self, outline: Outline) {
        #[cfg(target_arch = "x86_64")]
        outline.stretches.into_iter().for_each(|more| self.scratch.ahead.push(more));
    }

    /// Up to which byte [`next_part`](Self::next_part) will read, unless waves are long.
    pub fn next_reach(&self) -> usize {
        let start =
            self.open.as_ref().and_then(|part| part.start).map_or(0, |border| border.offset);
        start + self.part_bytes + self.part_bytes / OVERLAP_DIVISOR
    }

    /// Reads on to the end of the next part, giving `sink` every record but the waves.
    pub fn next_part(
        &mut self,
        program: &mut dyn Program,
        sink: &mut dyn Sink,
    ) -> Option<Part<'t>> {
        let mut part = self.open.take()?;
        let Self { machine, scratch, part_bytes, pieces, .. } = self;
        let mut out = Output {
            outlet: &mut Direct { program, sink, stitcher: &mut Stitcher::default() },
            scratch,
            scope: RecordScope::Survey,
            prompt: true,
            timelines: false,
            pieces: *pieces,
            stopped: false,
        };
        let start = part.start.map_or(0, |border| border.offset);
        match find_border(machine, start, *part_bytes, &mut out) {
            Ok(next) => {
                part.end = next.start;
                self.open = Some(next);
            }
            Err(ending) => self.result = machine.finish(ending.map(|()| false), &mut out),
        }
        let is_void =
            self.open.is_none() && matches!(self.result, Err(Error::Indivisible | Error::Stopped));
        (!is_void).then_some(part)
    }

    /// How the trace ends, once there are no more parts. After [`Error::Indivisible`], discard all
    /// records and use [`Decoder::decode`].
    pub fn finish(self) -> Result<Summary, Error> {
        self.result
    }
}

/// Finds the part after the one that begins at `start`. If there is none, the error says how the
/// trace ended.
fn find_border<'t>(
    machine: &mut Machine<'t>,
    start: usize,
    part_bytes: usize,
    out: &mut Output<'_>,
) -> Result<Part<'t>, Result<(), Error>> {
    let mut run_to = |machine: &mut Machine<'t>, limit| match machine.run(limit, &(0..0), out) {
        Ok(true) => Ok(machine.offset()),
        ending => Err(ending.map(drop)),
    };
    let step = part_bytes / WARM_UP_DIVISOR;
    let mut reached = run_to(machine, start + part_bytes)?;
    loop {
        let snapshot = machine.clone();
        let offset = run_to(machine, reached + step)?;
        let time = machine.clock();
        reached = offset;
        while reached - offset <= (offset - start) / OVERLAP_DIVISOR {
            reached = run_to(machine, reached + step)?;
            if machine.residents().iter().all(|wave| wave.offset >= offset as u64) {
                let border =
                    Border { offset, time, clear_offset: reached, clear_time: machine.clock() };
                return Ok(Part { machine: snapshot, start: Some(border), end: None });
            }
        }
    }
}

impl Decoder {
    /// Gives `sink` the waves of one part, and progress records. Every part but the first must then
    /// be [confirmed](Part::confirm), in order.
    pub fn decode_part<'t>(
        &mut self,
        part: &Part<'t>,
        program: &mut dyn Program,
        sink: &mut dyn Sink,
    ) -> Result<Seam<'t>, Error> {
        let mut machine = part.machine.clone();
        let (first_stage, mut outlet) = self.stages(program, sink);
        let out = first_stage.output(RecordScope::Waves(part.bytes()), &mut outlet);
        let mut out = Output { prompt: true, pieces: None, ..out };
        let window = part.start.map_or(Cycle::MIN, |border| border.clear_time + END_MARGIN)
            ..part.end.map_or(Cycle::MAX, |border| border.time - END_MARGIN);
        let mut seam = Seam { at_start: None, at_end: None, machine: None };

        if let Some(border) = part.start {
            machine.run(border.offset, &window, &mut out)?;
            machine.start_phase_log();
            machine.run(border.clear_offset, &window, &mut out)?;
            seam.at_start = machine.take_phase_log();
        }
        let Some(border) = part.end else {
            let ending = machine.run(usize::MAX, &window, &mut out);
            // The survey reports any damage, so a part ignores it.
            return match machine.finish(ending, &mut out) {
                Err(Error::Stopped) => Err(Error::Stopped),
                _ => Ok(seam),
            };
        };
        machine.run(border.offset, &window, &mut out)?;
        seam.machine = (machine.generation() == Generation::Gfx9).then(|| machine.clone());
        machine.start_phase_log();
        machine.run(border.clear_offset, &window, &mut out)?;
        seam.at_end = machine.take_phase_log();
        Ok(seam)
    }
}
