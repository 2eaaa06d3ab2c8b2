//! Reads tokens one at a time, from gfx10 on, and keeps the clock.

use super::format::{Format, Kind, TokenLayout};
use crate::Cycle;
use crate::bits::load;

/// The clock stops here, eleven years in at 3 GHz, so that no sum of times overflows.
const LAST_CYCLE: Cycle = 1 << 60;
/// The nibbles at the end of a trace that AMD's decoder treats apart.
pub(crate) const TAIL: usize = 32;

/// A token and the bits that follow it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub row: &'static TokenLayout,
    /// The nibble at which it starts.
    pub position: usize,
    pub word: u128,
}

/// What a `TIMESTAMP` token says.
pub(crate) enum TimestampValue {
    Time { cycles: u64, data_lost: bool },
    Realtime(u64),
    Nothing,
}

impl TimestampValue {
    pub fn is_ordinary(&self) -> bool {
        !matches!(self, Self::Time { data_lost: true, .. })
    }

    #[inline(always)]
    pub fn read(format: &Format, word: u128) -> Self {
        let fields = &format.fields.timestamp;
        let (realtime, data_lost) = match format.quirks.timestamp_has_kind {
            false => (fields.realtime.is_set(word), fields.lost.is_set(word)),
            true => (fields.kind.of(word) != 1, !matches!(fields.kind.of(word), 1 | 2)),
        };
        match (realtime, fields.value.of(word)) {
            (false, cycles) => Self::Time { cycles, data_lost },
            (true, value) if value != 0 && !data_lost => Self::Realtime(value),
            _ => Self::Nothing,
        }
    }
}

/// Adds `cycles` to `clock`, up to [`LAST_CYCLE`].
#[inline]
pub(crate) fn advanced(clock: Cycle, cycles: u64) -> Cycle {
    (clock + cycles as Cycle).min(LAST_CYCLE.max(clock))
}

/// At least 124 bits from a nibble on; bits past the end read as 0.
#[inline(always)]
pub(crate) fn word_at(trace: &[u8], position: usize) -> u128 {
    load(trace, position / 2) >> (4 * (position % 2))
}

#[derive(Clone, Debug)]
pub(crate) struct Reader {
    pub format: &'static Format,
    /// The nibble at which the next token starts.
    pub position: usize,
    pub clock: Cycle,
    /// Whether extra bytes of a `WAVE_START_LONG` may come next.
    pub after_long_start: bool,
    /// Whether the latest token belongs to the tail: all after the first that starts in the last
    /// [`TAIL`] nibbles.
    pub in_tail: bool,
    tail_is_next: bool,
}

impl Reader {
    pub fn new(format: &'static Format) -> Self {
        let (after_long_start, in_tail, tail_is_next) = (false, false, false);
        Self { format, position: 0, clock: 0, after_long_start, in_tail, tail_is_next }
    }

    /// The next token, whose time the clock then shows; `None` if no whole token is left.
    #[inline(always)]
    pub fn next(&mut self, trace: &[u8]) -> Option<Token> {
        let end = 2 * trace.len();
        loop {
            let position = self.position;
            let word = word_at(trace, position);
            let row = &self.format.rows[usize::from(word as u8)];
            let is_extra = self.after_long_start && word & 1 == 1;
            let nibbles = if is_extra { 2 } else { row.nibbles.into() };
            if position + nibbles > end {
                return None;
            }
            self.position += nibbles;
            let quirks = &self.format.quirks;
            let shift =
                if row.kind == Kind::NewPc && !is_extra { quirks.new_pc_tail_shift } else { 0 };
            self.in_tail = self.tail_is_next;
            self.tail_is_next |= position + usize::from(shift) + TAIL >= end;
            if is_extra {
                continue;
            }
            // AMD's gfx10 and gfx11 decoders stop at 64 zero bits just before the tail.
            if quirks.ready_is_late && self.tail_is_next && !self.in_tail && word as u64 == 0 {
                self.position = end;
            }
            self.clock += Cycle::from(row.delta(word as u32));
            match row.kind {
                Kind::Nop => {}
                kind => {
                    self.after_long_start =
                        kind == Kind::WaveStartLong && quirks.long_start_has_extras;
                }
            }
            if row.kind == Kind::Timestamp
                && let TimestampValue::Time { cycles, .. } = TimestampValue::read(self.format, word)
            {
                self.clock = advanced(self.clock, cycles);
            }
            return Some(Token { row, position, word });
        }
    }

    /// Whether the trace was given up at the zeros before its tail.
    pub fn stopped_before_tail(&self) -> bool {
        !self.in_tail && self.tail_is_next
    }

    /// Passes over zero bytes, which are padding, as far as the body of the trace and `limit` go.
    pub fn skip_padding(&mut self, trace: &[u8], limit: usize) {
        let step = usize::from(self.format.row(0).nibbles);
        while self.position + 2 * TAIL < 2 * trace.len().min(limit) {
            let zeros = (word_at(trace, self.position) as u64).trailing_zeros() as usize / 4;
            if zeros < step {
                break;
            }
            self.position += zeros - zeros % step;
        }
    }
}
