//! The quick scan of gfx9, and its register writes as tokens.

use super::{ScanOutput, Scanner, Stopped};
use crate::gfx9::engine::{Signal, queue_event};
use crate::gfx9::resource_units;
use crate::gfx9::token::{self, Token};
use crate::registers::{Replayed, Write};
use crate::{EventKind, Record};

impl Scanner {
    pub(super) fn walk_gfx9(
        &mut self,
        chunk: &[u8],
        mut offset: usize,
        limit: usize,
        output: &mut ScanOutput<'_>,
    ) -> Result<usize, Stopped> {
        while offset < limit
            && let Some(token) = Token::read(chunk, offset)
        {
            let start = offset as u64;
            offset += token.bytes();
            match token.kind() {
                token::REG if token.get(token::REG_IS_WRITE) == 1 => {
                    self.registers.write_userdata(token.write(), true);
                }
                token::REG_CS | token::REG_CS_PRIV => self.compute(token.write(), start, output)?,
                #[cfg(target_arch = "x86_64")]
                token::INST | token::ISSUE | token::MISC if self.vectors && offset < limit => {
                    // SAFETY: `vectors` is set only if the processor has these features.
                    offset += unsafe { instruction_bytes(&chunk[offset..limit]) };
                }
                _ => {}
            }
        }
        Ok(offset)
    }

    fn compute(
        &mut self,
        write: Write,
        offset: u64,
        output: &mut ScanOutput<'_>,
    ) -> Result<(), Stopped> {
        match Signal::of(write) {
            None => {
                self.registers.write_compute(write);
                Ok(())
            }
            Some(Signal::Dispatch) => {
                let units = resource_units(self.header);
                let launch = self.registers.launch(write.queue, (0, offset), units, output.program);
                output.send(Record::Dispatch(&launch))
            }
            Some(Signal::PartialFlush) => {
                let event = queue_event(EventKind::PartialFlush, write.queue, 0, offset);
                output.send(Record::Event(&event))
            }
        }
    }
}

/// Counts the bytes of the instruction and time tokens with which `tokens` starts. It may stop
/// before the last of them.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2")]
fn instruction_bytes(tokens: &[u8]) -> usize {
    use crate::gfx9::block;

    let mut offset = 0;
    while let Some(window) = tokens[offset..].first_chunk() {
        let units = block::frame(window, 0).units;
        offset += 2 * units;
        if units < block::UNITS {
            break;
        }
    }
    offset
}

/// Appends the token that makes `write` and takes no time.
pub(super) fn encode(Replayed { write, compute }: Replayed, out: &mut Vec<u8>) {
    const USERDATA_CLASS: u64 = 3 << 10;
    let (kind, address, value) = match compute {
        true => (u64::from(token::REG_CS), token::COMPUTE_ADDRESS, token::VALUE),
        false => {
            let kind = u64::from(token::REG) | USERDATA_CLASS | 1 << token::REG_IS_WRITE.low;
            (kind, token::REG_ADDRESS, token::REG_VALUE)
        }
    };
    let token = Token(
        kind | u64::from(write.queue.pipe) << token::REG_PIPE.low
            | u64::from(1 - write.queue.me) << token::REG_ENGINE.low
            | u64::from(write.address) << address.low
            | u64::from(write.value) << value.low,
    );
    out.extend(&token.0.to_le_bytes()[..token.bytes()]);
}
