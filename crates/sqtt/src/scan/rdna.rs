//! The quick scan from gfx10 on, and its state as tokens.

use super::{ScanOutput, Scanner, Stopped};
use crate::Record;
use crate::rdna::engine::{launching_queue, queue_event, write_register};
use crate::rdna::format::{Format, Kind};
use crate::rdna::reader::word_at;
use crate::rdna::recent::{RecentSlots, UNSET};
use crate::registers::Replayed;

impl Scanner {
    pub(super) fn walk_rdna(
        &mut self,
        format: &Format,
        chunk: &[u8],
        mut position: usize,
        limit: usize,
        output: &mut ScanOutput<'_>,
    ) -> Result<usize, Stopped> {
        #[cfg(target_arch = "x86_64")]
        let lengths = self.vectors.then(|| super::simd_skip::Lengths::of(format));
        while position < 2 * limit {
            #[cfg_attr(not(target_arch = "x86_64"), expect(unused_mut))]
            let mut word = word_at(chunk, position) as u64;
            #[cfg(target_arch = "x86_64")]
            if let Some(lengths) = &lengths
                && lengths.can_skip(word as u8)
            {
                // SAFETY: `vectors` is set only if the processor has AVX2.
                position = unsafe { lengths.simd_skip(&chunk[..limit], position) };
                word = word_at(chunk, position) as u64;
            }
            let row = &format.rows[usize::from(word as u8)];
            let end = position + usize::from(row.nibbles);
            if end > 2 * chunk.len() {
                break;
            }
            self.apply(format, row.kind, word, position, output)?;
            position = past_extras(format, row.kind, chunk, end);
        }
        Ok(position)
    }

    #[inline(always)]
    fn apply(
        &mut self,
        format: &Format,
        kind: Kind,
        word: u64,
        position: usize,
        output: &mut ScanOutput<'_>,
    ) -> Result<(), Stopped> {
        let Format { fields, quirks, .. } = format;
        let (head, offset) = (word as u32, position as u64 / 2);
        if quirks.recent_slots && kind == Kind::Valu {
            self.recent.select(fields.valu.selector.of_head(head) as u8);
        } else if quirks.recent_slots && kind == Kind::Inst {
            let (slot, code) = (fields.inst.slot.of_head(head), fields.inst.code.of_head(head));
            self.recent.observe(slot as u8, code as u16);
        } else if kind == Kind::Reg {
            write_register(format, word, &mut self.registers);
        } else if kind == Kind::Initiator
            && let Some(queue) = launching_queue(format, word.into())
        {
            let launch = self.registers.launch(queue, (0, offset), format.units, output.program);
            output.send(Record::Dispatch(&launch))?;
        } else if kind == Kind::Event
            && let Some(event) = queue_event(format, word.into(), 0, offset)
        {
            output.send(Record::Event(&event))?;
        }
        Ok(())
    }
}

/// Where a token really ends: a `WAVE_START_LONG` can have extra bytes, with NOPs between them.
#[inline(always)]
fn past_extras(format: &Format, kind: Kind, chunk: &[u8], mut end: usize) -> usize {
    if kind != Kind::WaveStartLong || !format.quirks.long_start_has_extras {
        return end;
    }
    let mut position = end;
    while position + 2 <= 2 * chunk.len() {
        let first = word_at(chunk, position) as u8;
        let row = &format.rows[usize::from(first)];
        if first & 1 == 1 {
            position += 2;
            end = position;
        } else if row.kind == Kind::Nop {
            position += usize::from(row.nibbles);
        } else {
            break;
        }
    }
    end
}

/// Appends the token that makes `write` and takes no time.
pub(super) fn encode(format: &Format, Replayed { write, compute }: Replayed, out: &mut Vec<u8>) {
    const REG: u64 = 0b1001;
    let fields = &format.fields.reg;
    let token = REG
        | u64::from(write.queue.pipe) << fields.pipe.low
        | u64::from(write.queue.me) << fields.me.low
        | u64::from(compute) << fields.compute.low
        | u64::from(write.address) << fields.address.low
        | u64::from(write.value) << fields.value.low;
    out.extend(token.to_le_bytes());
}

/// Appends a vector instruction for each of the `recent` slots, oldest first. It makes its slot the
/// most recent, and since no wave has started yet, it does nothing else.
pub(super) fn encode_recent(format: &Format, recent: RecentSlots, out: &mut Vec<u8>) {
    const INST: u32 = 0b0010;
    const VECTOR_CODE: u32 = 10;
    let fields = &format.fields.inst;
    for entry in recent.0.into_iter().rev().skip_while(|&entry| entry == UNSET) {
        let slot = u32::from(entry) & fields.slot.mask as u32;
        let token = INST | slot << fields.slot.low | VECTOR_CODE << fields.code.low;
        out.extend(&token.to_le_bytes()[..3]);
    }
}
