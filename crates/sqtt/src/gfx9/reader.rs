//! Reads gfx9 tokens one at a time, and keeps the clock.

use super::token::{self, CYCLES_PER_TICK, Token};
use crate::generation::HEADER_BYTES;
use crate::{Cycle, Error};

#[derive(Clone, Debug)]
pub(crate) struct Reader {
    /// The byte at which the next token starts.
    pub offset: usize,
    pub clock: Cycle,
    /// The timestamp that corresponds to clock 0.
    origin: i64,
    /// The offset of the timestamp token that the latest time reset read ahead, and that so is not
    /// applied again.
    partner: usize,
}

impl Reader {
    pub fn new() -> Self {
        Self { offset: HEADER_BYTES, clock: 0, origin: 0, partner: 0 }
    }

    /// The next token, whose time the clock then shows; `None` if no whole token is left.
    #[inline]
    pub fn next(&mut self, trace: &[u8]) -> Result<Option<Token>, Error> {
        let offset = self.offset;
        let Some(token) = checked(trace, offset)? else { return Ok(None) };
        self.offset += token.bytes();
        if offset != self.partner {
            self.clock += CYCLES_PER_TICK * Cycle::from(token.ticks());
            if token.is_time_reset() {
                self.reset(trace)?;
            }
        }
        Ok(Some(token))
    }

    /// A reset's timestamp follows a few tokens later, but is true for the reset itself.
    #[cold]
    fn reset(&mut self, trace: &[u8]) -> Result<(), Error> {
        let mut offset = self.offset;
        while let Some(token) = checked(trace, offset)? {
            if token.kind() == token::TIME {
                let timestamp = token.get(token::TIMESTAMP) as i64;
                if self.origin == 0 {
                    self.origin = timestamp - self.clock + CYCLES_PER_TICK;
                }
                if timestamp > self.origin {
                    self.clock = (timestamp - self.origin) & !(CYCLES_PER_TICK - 1);
                }
            }
            if token.kind() == token::TIME || token.is_time_reset() {
                self.partner = offset;
                break;
            }
            offset += token.bytes();
        }
        Ok(())
    }
}

#[inline]
fn checked(trace: &[u8], offset: usize) -> Result<Option<Token>, Error> {
    let token = Token::read(trace, offset);
    match token.and_then(Token::impossible_slot) {
        Some(slot) => Err(Error::InvalidToken { offset: offset as u64, slot }),
        None => Ok(token),
    }
}
