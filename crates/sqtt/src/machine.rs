//! The state of a decode, whatever the generation, and the loop that drives it.

use std::ops::Range;

use crate::generation::{HEADER_BYTES, header_word};
use crate::output::Output;
use crate::{
    Cycle, Error, Generation, Header, Instruction, PieceRules, Progress, Record, Summary, Wave,
    gfx9, rdna, scout,
};

/// At every multiple of this many bytes, the decoder sends a progress record and checks whether to stop.
pub(crate) const STRIDE: usize = 1 << 18;

/// A wave that has begun and is not yet delivered.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ResidentWave {
    pub offset: u64,
    /// When it began, unless it has given a piece.
    pub begin: Option<Cycle>,
    /// Unless it can give no piece: the byte from which nothing of it has been delivered.
    pub waits_since: Option<u64>,
}

impl From<&Wave> for ResidentWave {
    fn from(wave: &Wave) -> Self {
        let begin = (wave.earlier_instructions == 0).then_some(wave.begin);
        let oldest = wave.instructions.first().filter(|_| begin.is_none());
        let waits_since =
            (!wave.ended).then(|| oldest.map_or(wave.offset, Instruction::token_offset));
        Self { offset: wave.offset, begin, waits_since }
    }
}

/// Whether the processor has the instructions that the vector paths use.
pub(crate) fn has_vectors() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

#[derive(Clone, Debug)]
enum Family {
    Gfx9(Box<gfx9::Machine>),
    Rdna(Box<rdna::Machine>),
}

#[derive(Clone, Debug)]
pub(crate) struct Machine<'t> {
    trace: &'t [u8],
    header: Header,
    /// Whether to use the vector path. It is set only if [`has_vectors`].
    vectors: bool,
    family: Family,
    has_long_waves: bool,
    /// Whether a copy of it may [read ahead](scout).
    pub may_scout: bool,
}

impl<'t> Machine<'t> {
    pub fn new(trace: &'t [u8], use_vectors: bool) -> Result<Self, Error> {
        let header = Header::parse(trace)?;
        if header.generation == Generation::Gfx9 && trace.len() == HEADER_BYTES {
            return Err(Error::HeaderOnly);
        }
        let family = match rdna::format_of(header.generation) {
            Some(format) => Family::Rdna(rdna::Machine::new(format).into()),
            None => Family::Gfx9(gfx9::Machine::new(header, header_word(trace)?).into()),
        };
        Ok(Self {
            trace,
            header,
            vectors: use_vectors && has_vectors(),
            family,
            has_long_waves: false,
            may_scout: false,
        })
    }

    pub fn scout(&self) -> Self {
        Self { may_scout: false, ..self.clone() }
    }

    /// The byte in which the next token starts.
    pub fn offset(&self) -> usize {
        match &self.family {
            Family::Gfx9(machine) => machine.reader.offset,
            Family::Rdna(machine) => machine.reader.position / 2,
        }
    }

    pub fn clock(&self) -> Cycle {
        match &self.family {
            Family::Gfx9(machine) => machine.reader.clock,
            Family::Rdna(machine) => machine.reader.clock,
        }
    }

    pub fn generation(&self) -> Generation {
        self.header.generation
    }

    pub fn start_phase_log(&mut self) {
        if let Family::Gfx9(machine) = &mut self.family {
            machine.phase.start_log();
        }
    }

    pub fn take_phase_log(&mut self) -> Option<gfx9::PhaseLog> {
        let Family::Gfx9(machine) = &mut self.family else { return None };
        machine.phase.log.take()
    }

    pub fn residents(&self) -> Vec<ResidentWave> {
        match &self.family {
            Family::Gfx9(machine) => machine.residents().collect(),
            Family::Rdna(machine) => machine.residents().collect(),
        }
    }

    /// Processes the tokens that start before byte `limit`. Returns whether any are left.
    ///
    /// Progress records claim no time outside `window`.
    pub fn run(
        &mut self,
        limit: usize,
        window: &Range<Cycle>,
        out: &mut Output<'_>,
    ) -> Result<bool, Error> {
        let mut more = true;
        while more && self.offset() < limit {
            let start = self.offset();
            let step = match out.pieces {
                Some(rules) if self.has_long_waves => rules.step_bytes,
                rules => rules.map_or(STRIDE, |rules| rules.long_bytes.min(STRIDE)),
            }
            .max(1);
            let [sweep, cut] = [STRIDE, step].map(|bytes| (start + 1).next_multiple_of(bytes));
            let pause = limit.min(sweep).min(cut);
            more = match &mut self.family {
                Family::Gfx9(machine) => machine.run(self.trace, pause, self.vectors, out)?,
                Family::Rdna(machine) => machine.run(self.trace, pause, self.vectors, out),
            };
            if out.prompt {
                let has_reached = |byte| more && self.offset() >= byte;
                let (sweeps, cuts) = (has_reached(sweep), has_reached(cut));
                if let (Family::Rdna(machine), true) = (&mut self.family, sweeps) {
                    machine.deliver_lingering(machine.reader.clock, out);
                }
                if let Some(rules) = out.pieces.filter(|_| cuts) {
                    self.give_pieces(&rules, cut, out)?;
                    if self.has_long_waves && self.may_scout {
                        scout::read_ahead(self, &rules, out);
                    }
                }
                out.flush_other_simd();
                let waves =
                    self.residents().into_iter().filter(|wave| !out.scratch.scouted.has(wave));
                let begins = waves.filter_map(|wave| wave.begin);
                let horizon =
                    begins.fold(self.clock().min(window.end), Cycle::min).max(window.start);
                let bytes = start as u64..self.offset() as u64;
                out.send(Record::Progress(&Progress { bytes, settled: window.start..horizon }));
            }
            if out.stopped {
                return Err(Error::Stopped);
            }
        }
        Ok(more)
    }

    /// Delivers what is final of each wave that is long at byte `now`.
    fn give_pieces(
        &mut self,
        rules: &PieceRules,
        now: usize,
        out: &mut Output<'_>,
    ) -> Result<(), Error> {
        let is_long =
            |wave: ResidentWave| wave.waits_since.is_some() && rules.is_long(wave.offset, now);
        self.has_long_waves = self.residents().into_iter().any(is_long);
        match &mut self.family {
            _ if !self.has_long_waves => {}
            _ if out.is_survey() => return Err(Error::Indivisible),
            Family::Gfx9(machine) => machine.give_pieces(is_long, rules, out),
            Family::Rdna(machine) => machine.give_pieces(is_long, rules, out),
        }
        Ok(())
    }

    /// Delivers all that is waiting, after `run` has ended with `result`.
    pub fn finish(
        &mut self,
        result: Result<bool, Error>,
        out: &mut Output<'_>,
    ) -> Result<Summary, Error> {
        if result.is_ok() || out.prompt {
            match &mut self.family {
                Family::Gfx9(machine) => machine.finish(out),
                Family::Rdna(machine) => machine.finish(self.trace, out),
            }
        }
        result?;
        if out.stopped {
            return Err(Error::Stopped);
        }
        let offset = self.offset();
        let cut_token = (offset < self.trace.len()).then_some(offset as u64);
        Ok(Summary { header: self.header, end: self.clock(), cut_token })
    }
}
