//! The fast path from gfx10 on: lists the tokens of a kilobyte that do more than pass time, then
//! applies them. Whatever is rare or depends on single tokens is left to the plain path.

use super::format::Kind;
use super::reader::{Reader, Stamp, TAIL, advanced, word_at};
use super::window::{LANE, NIBBLES, WINDOW, paths};
use super::{Machine, Timed};
use crate::Cycle;
use crate::batches::BATCH;
use crate::bits::ones;
use crate::output::Output;

const STRETCH_BYTES: usize = 1024;

impl Reader {
    /// Appends the tokens of the next stretch to `tokens`, in time order, and moves on. It stops
    /// early at a token that needs the plain path, and returns whether it did.
    #[inline]
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    pub(crate) fn skim(&mut self, trace: &[u8], limit: usize, tokens: &mut Vec<Timed>) -> bool {
        let format = self.format;
        let (mut byte, mut entry) = (self.position / 2, self.position % 2);
        let end = self.skim_end(trace, limit).min(byte + STRETCH_BYTES + WINDOW);
        let mut clock = self.clock;
        while let Some(window) = trace[byte..end].first_chunk::<WINDOW>() {
            let paths = paths(window, &format.shuffles);
            // Tokens that only pass time add `lane_ends[lane]` by the end of each lane.
            let (mut acting, mut passed, mut lane_ends) = (0, 0, [0; NIBBLES / LANE]);
            for (lane, lane_end) in lane_ends.iter_mut().enumerate() {
                let at = LANE * lane + entry;
                let bits = u16::from_le_bytes([paths.acting[0][at], paths.acting[1][at]]);
                acting |= u64::from(bits) << (LANE * lane);
                passed += u32::from(paths.cycles[at]);
                *lane_end = passed;
                entry = usize::from(paths.exits[at]) % LANE;
            }
            for at in ones(acting) {
                let bytes = window[at / 2..].first_chunk().copied().unwrap_or_default();
                let head = (u64::from_le_bytes(bytes) >> (4 * (at % 2))) as u32;
                let row = &format.rows[usize::from(head as u8)];
                let passed = Cycle::from(lane_ends[at / LANE] - u32::from(paths.cycles[at]));
                let (position, kind) = (2 * byte + at, row.kind);
                if kind.needs_care() {
                    match Stamp::read(format, word_at(trace, position)) {
                        Stamp::Realtime(_) if kind == Kind::Timestamp => {}
                        Stamp::Time { cycles, data_lost: false } if kind == Kind::Timestamp => {
                            clock = advanced(clock + passed, cycles) - passed;
                            continue;
                        }
                        _ => {
                            (self.position, self.clock) = (position, clock + passed);
                            return true;
                        }
                    }
                }
                clock += Cycle::from(row.delta(head));
                tokens.push(Timed { time: clock + passed, position, head, kind });
                if format.quirks.ready_is_late && kind == Kind::Ready {
                    overtake(tokens);
                }
            }
            clock += Cycle::from(passed);
            byte += NIBBLES / 2;
        }
        (self.position, self.clock) = (2 * byte + entry, clock);
        false
    }

    fn skim_end(&self, trace: &[u8], limit: usize) -> usize {
        limit.min(trace.len().saturating_sub(TAIL))
    }

    pub(crate) fn can_skim(&self, trace: &[u8], limit: usize) -> bool {
        !self.after_long_start && self.position / 2 + WINDOW <= self.skim_end(trace, limit)
    }

    /// The delta of the token that starts with `head`, if it is sure to be later than all before it.
    fn opens_new_cycle(&self, head: u32) -> Option<Cycle> {
        let row = &self.format.rows[usize::from(head as u8)];
        let delta = row.delta(head);
        (delta > 0 && !matches!(row.kind, Kind::Ready | Kind::Time)).then_some(delta.into())
    }
}

/// Moves the `READY` token at the end back by a cycle, ahead of the tokens of its own.
#[inline(always)]
fn overtake(tokens: &mut [Timed]) {
    let mut index = tokens.len() - 1;
    tokens[index].time -= 1;
    while index > 0 && tokens[index - 1].time > tokens[index].time {
        tokens.swap(index - 1, index);
        index -= 1;
    }
}

impl Machine {
    /// Skimming drops inert tokens and knows no held ones, so neither may matter.
    pub(super) fn can_skim(&self, trace: &[u8], limit: usize, out: &Output<'_>) -> bool {
        let next = || word_at(trace, self.reader.position) as u32;
        self.reader.can_skim(trace, limit)
            && !self.loss_unreported
            && (out.prompt || out.scratch.batches.realtime.len() + STRETCH_BYTES < BATCH)
            && (self.held.is_empty() || self.reader.opens_new_cycle(next()).is_some())
    }

    /// Processes one stretch, and returns the nibble up to which the plain path must go on.
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    pub(super) fn run_skimmed(
        &mut self,
        trace: &[u8],
        limit: usize,
        out: &mut Output<'_>,
    ) -> usize {
        self.release_held(trace, out);
        let mut tokens = std::mem::take(&mut self.held);
        let Reader { position: start, clock, .. } = self.reader;
        let stopped = self.reader.skim(trace, limit, &mut tokens);
        let scanned = self.reader.position;

        // The last cycle's tokens may yet be overtaken, so they are left for the next stretch.
        if self.format.quirks.ready_is_late {
            let opening = tokens.iter().rev().find_map(|token| {
                Some((token.position, token.time - self.reader.opens_new_cycle(token.head)?))
            });
            (self.reader.position, self.reader.clock) = opening.unwrap_or((start, clock));
            while tokens.pop_if(|token| token.position >= self.reader.position).is_some() {}
        }

        if out.is_survey() {
            tokens.iter().for_each(|&token| self.route::<false>(token, trace, out));
        } else {
            tokens.iter().for_each(|&token| self.route::<true>(token, trace, out));
        }
        tokens.clear();
        self.held = tokens;
        if stopped || self.reader.position == start { scanned + 1 } else { 0 }
    }
}
