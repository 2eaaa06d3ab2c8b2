//! The phase by which `INST` tokens lag their issue.
//!
//! An `INST` token comes up to two ticks late, depending on the instruction, the SIMD and a phase
//! that the trace does not state. Like AMD's decoder, we move on to the next phase whenever two
//! entries of a wave overlap. The phase is all that one wave's timing takes from the others.

use crate::Cycle;

/// The course of the phase over a range of bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PhaseLog {
    first: u32,
    /// For each step: the wave's offset, and when its instruction issued and was reported.
    steps: Vec<(u64, Cycle, Cycle)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Phase {
    value: u32,
    pub log: Option<PhaseLog>,
}

impl Phase {
    pub const INITIAL: Self = Self { value: 3, log: None };

    /// The ticks by which an `INST` token with this bias lags.
    #[inline(always)]
    pub fn lag(&self, simd: u32, bias: u8) -> u32 {
        ((self.value + simd) % 4 + u32::from(bias)) / 4
    }

    pub fn step(&mut self, wave: u64, issue: Cycle, time: Cycle) {
        self.value = (self.value + 1) % 4;
        if let Some(log) = &mut self.log {
            log.steps.push((wave, issue, time));
        }
    }

    pub fn start_log(&mut self) {
        self.log = Some(PhaseLog { first: self.value, steps: Vec::new() });
    }
}
