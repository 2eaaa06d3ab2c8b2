//! Names the instruction whose result a no-op, a gap or a stall waits for.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_isa::{Control, RegisterSet, Registers, Unit};
use wavesight_model::RowId;

use crate::{InstructionRef, Profile, RowCost, fraction};

/// How many instructions back a result can force a no-op, and a gap or a stall.
const NOP_REACH: usize = 8;
const REACH: usize = 2;
/// A dependency costs at least so many cycles each time. No gap that it forces is longer than the
/// next, and no stall longer than the last, which is twice the slowest matrix instruction.
const LEAST_CYCLES: f64 = 1.5;
const LONGEST_GAP_CYCLES: f64 = 32.0;
const LONGEST_STALL_CYCLES: f64 = 128.0;

/// An instruction that shortly before another writes a register which that one reads.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Producer {
    /// The instruction that writes.
    pub writer: Arc<InstructionRef>,
    /// The address of the one that reads. For a no-op, that is the next other instruction.
    pub reader: u64,
    /// The registers, such as `vcc`.
    pub registers: String,
    /// What lies between the two.
    pub delay: Delay,
}

/// How the time between an instruction and its [`Producer`] shows in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Delay {
    /// The compiler put a no-op between them.
    Nop,
    /// The wave is idle before the reader.
    Gap,
    /// The reader stalls. Other waves can cause that too.
    Stall,
}

impl Profile {
    /// The producer behind each row that is a no-op, follows a gap or stalls, where there is one.
    pub(crate) fn producers(&self) -> FxHashMap<RowId, Producer> {
        let mut producers = FxHashMap::default();
        let executed = self.executed();
        // Within straight code, every wave ran the instructions before each one.
        let is_straight = |one: &&RowCost, next: &&RowCost| {
            one.hits == next.hits
                && matches!(one.semantics.control, Control::Next | Control::Nop | Control::Wait)
        };
        for rows in executed.chunk_by(is_straight) {
            let found =
                (0..rows.len()).filter_map(|index| Some((rows[index].id, producer(rows, index)?)));
            producers.extend(found);
        }
        producers
    }
}

fn producer(rows: &[&RowCost], index: usize) -> Option<Producer> {
    let (row, is_nop) = (rows[index], |row: &RowCost| row.semantics.control == Control::Nop);
    let lasts = |cycles, longest| (LEAST_CYCLES..=longest).contains(&fraction(cycles, row.hits));
    let computes =
        |row: &RowCost| matches!(row.semantics.unit, Unit::Matrix | Unit::Valu | Unit::Salu);
    let (delay, reader, reach) = if is_nop(row) {
        (Delay::Nop, *rows[index..].iter().take(NOP_REACH).find(|row| !is_nop(row))?, NOP_REACH)
    } else if lasts(row.idle_cycles, LONGEST_GAP_CYCLES) {
        (Delay::Gap, row, REACH)
    } else if computes(row) && lasts(row.stall_cycles, LONGEST_STALL_CYCLES) {
        (Delay::Stall, row, REACH)
    } else {
        return None;
    };
    let mut reads = None;
    let writers =
        rows[..index].iter().rev().take(reach).filter(|row| computes(row)).filter_map(|writer| {
            let reads: &RegisterSet =
                reads.get_or_insert_with(|| Registers::of(&reader.instruction.text).reads);
            let shared = Registers::of(&writer.instruction.text).writes.intersection(reads);
            (!shared.is_empty()).then_some((writer, shared))
        });
    // The results that need no-ops most often are those of the matrix pipe, and scalar ones of the VALU.
    let (writer, registers) =
        writers.min_by_key(|(writer, shared)| match writer.semantics.unit {
            Unit::Matrix => 0,
            Unit::Valu if shared.has_scalar() => 0,
            _ => u8::from(delay == Delay::Nop),
        })?;
    Some(Producer {
        writer: Arc::clone(&writer.instruction),
        reader: reader.instruction.place.address,
        registers: registers.to_string(),
        delay,
    })
}
