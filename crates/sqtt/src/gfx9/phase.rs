//! The phase by which `INST` tokens lag their issue.
//!
//! An `INST` token comes up to two ticks late, depending on the instruction, the SIMD and a phase
//! that the trace does not state. Like AMD's decoder, we move on to the next phase whenever two
//! entries of a wave overlap. The phase is all that one wave's timing takes from the others.

use super::token::{self, CYCLES_PER_TICK, Token};
use super::types::{Access, INST_TYPES, Special};
use crate::{Category, Cycle};

/// What an `INST` token means in one phase.
#[derive(Clone, Copy, Debug)]
#[repr(align(4))]
pub(crate) struct InstTiming {
    pub category: Category,
    /// The cycles by which the token is late.
    pub lag: u8,
    pub access: Access,
    pub is_special: bool,
}

/// The meaning of each `INST` token in one phase, indexed by [`token::INST_TYPE_AND_SIMD`].
#[derive(Clone, Copy)]
pub(crate) struct InstTimings([InstTiming; 128]);

impl InstTimings {
    #[inline(always)]
    pub fn of(&self, inst: Token) -> &InstTiming {
        &self.0[inst.get(token::INST_TYPE_AND_SIMD) as usize]
    }
}

static TIMINGS: [InstTimings; 4] = {
    let blank = InstTiming {
        category: Category::Unfinished,
        lag: 0,
        access: Access::None,
        is_special: true,
    };
    let (mut timings, mut index) = ([InstTimings([blank; 128]); 4], 0);
    while index < 4 * 128 {
        let (phase, simd, inst) = (index / 128, index % 4, &INST_TYPES[index % 128 / 4]);
        let ticks = (((phase + simd) % 4) as u8 + inst.bias) / 4;
        timings[phase].0[index % 128] = InstTiming {
            category: inst.category,
            lag: ticks * CYCLES_PER_TICK as u8,
            access: inst.access,
            is_special: !matches!(inst.special, Special::None),
        };
        index += 1;
    }
    timings
};

/// Records how the phase changed over a range of bytes, so that two decodes of it can be compared.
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

    #[inline(always)]
    pub fn timings(&self) -> &'static InstTimings {
        &TIMINGS[self.value as usize % 4]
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
