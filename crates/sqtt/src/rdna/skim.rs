//! The fast path from gfx10 on: lists the tokens of a stretch that do more than pass time, then
//! applies them. Whatever is rare or depends on single tokens is left to the plain path.

use super::Machine;
use super::format::{Format, Kind};
use super::formats::{FORMATS, SKIMMERS};
use super::reader::{Reader, Stamp, TAIL, advanced, word_at};
use super::route::Waves;
use super::slot::At;
use super::window::{LANE, NIBBLES, WINDOW, paths};
use crate::Cycle;
use crate::batches::BATCH;
use crate::bits::ones;
use crate::output::Output;

/// The length of a stretch. It holds no more tokens than bytes, NOPs aside.
const STRETCH_BYTES: usize = 1024;
/// The bytes that are read of a stretch: its last token may reach further.
const STRETCH_READ: usize = STRETCH_BYTES + WINDOW - NIBBLES / 2;
const STRETCHES_PER_CALL: usize = 16;

pub(super) type Skimmer = unsafe fn(&mut Machine, &[u8], usize, &mut Output<'_>) -> usize;

pub(super) fn skimmer(format: &Format) -> Skimmer {
    let index = FORMATS.iter().position(|other| other.generation == format.generation);
    SKIMMERS[index.unwrap_or_default()]
}

#[derive(Clone, Copy, Debug)]
struct Listed {
    time: Cycle,
    /// The token's first 32 bits, which is all of an instruction token.
    head: u32,
    /// The nibble of the stretch at which it starts.
    position: u16,
    kind: Kind,
}

#[derive(Debug)]
pub(crate) struct List(Box<[Listed; STRETCH_BYTES]>);

impl Default for List {
    fn default() -> Self {
        Self(Box::new([Listed { time: 0, head: 0, position: 0, kind: Kind::Nop }; STRETCH_BYTES]))
    }
}

/// Where the listing of a stretch ended.
struct End {
    tokens: usize,
    position: usize,
    clock: Cycle,
    /// Whether the next token needs the plain path.
    stopped: bool,
}

/// Lists the tokens of `stretch`, from its nibble `entry` on, in time order.
#[inline(never)]
#[target_feature(enable = "avx2,bmi1,bmi2")]
fn list<const FORMAT: usize>(
    stretch: &[u8],
    mut entry: usize,
    mut clock: Cycle,
    tokens: &mut [Listed; STRETCH_BYTES],
) -> End {
    let format = FORMATS[FORMAT];
    let (mut start, mut count) = (0, 0);
    while let Some(window) = stretch[start / 2..].first_chunk::<WINDOW>() {
        let paths = paths::<FORMAT>(window);
        // Tokens that only pass time add `lane_ends[lane]` by the end of each lane.
        let (mut acting, mut passed, mut lane_ends) = (0, 0, [0; NIBBLES / LANE]);
        for (lane, lane_end) in lane_ends.iter_mut().enumerate() {
            let at = LANE * lane + entry % LANE;
            let bits = u16::from_le_bytes([paths.acting[0][at], paths.acting[1][at]]);
            acting |= u64::from(bits) << (LANE * lane);
            passed += Cycle::from(paths.cycles[at]);
            *lane_end = passed;
            entry = paths.exits[at].into();
        }
        for at in ones(acting) {
            let bytes = window[at / 2..].first_chunk().copied().unwrap_or_default();
            let word = u64::from_le_bytes(bytes) >> (4 * (at % 2));
            let (head, row) = (word as u32, &format.rows[usize::from(word as u8)]);
            let passed = lane_ends[at / LANE] - Cycle::from(paths.cycles[at]);
            let (position, kind) = (start + at, row.kind);
            clock += Cycle::from(row.delta(head));
            let token = Listed { time: clock + passed, head, position: position as u16, kind };
            tokens[count % STRETCH_BYTES] = token;
            count += 1;
            if format.quirks.ready_is_late && kind == Kind::Ready {
                overtake(&mut tokens[..count]);
            } else if kind.needs_care() {
                let bytes = window[at / 2..].first_chunk().copied().unwrap_or_default();
                match Stamp::read(format, u128::from_le_bytes(bytes) >> (4 * (at % 2))) {
                    Stamp::Realtime(_) if kind == Kind::Timestamp => {}
                    Stamp::Time { cycles, data_lost: false } if kind == Kind::Timestamp => {
                        clock = advanced(token.time, cycles) - passed;
                        count -= 1;
                    }
                    _ => {
                        let clock = token.time - Cycle::from(row.delta(head));
                        return End { tokens: count - 1, position, clock, stopped: true };
                    }
                }
            }
        }
        clock += passed;
        start += NIBBLES;
    }
    End { tokens: count, position: start + entry % LANE, clock, stopped: false }
}

/// Moves the `READY` token at the end back by a cycle, ahead of the tokens of its own.
#[inline(always)]
fn overtake(tokens: &mut [Listed]) {
    let mut index = tokens.len() - 1;
    let ready = Listed { time: tokens[index].time - 1, ..tokens[index] };
    while index > 0 && tokens[index - 1].time > ready.time {
        tokens[index] = tokens[index - 1];
        index -= 1;
    }
    tokens[index] = ready;
}

/// The delta of the token that starts with `head`, if that makes it later than all before it.
fn opens_cycle(format: &Format, head: u32) -> Option<Cycle> {
    let row = &format.rows[usize::from(head as u8)];
    let delta = row.delta(head);
    (delta > 0 && !matches!(row.kind, Kind::Ready | Kind::Time)).then_some(delta.into())
}

/// Applies instruction tokens up to the first of another kind, and returns the rest.
#[inline(always)]
fn route<'a, const FORMAT: usize, const WAVES: bool>(
    mut waves: Waves<'_>,
    mut tokens: &'a [Listed],
    base: usize,
    out: &mut Output<'_>,
) -> &'a [Listed] {
    while let [token, rest @ ..] = tokens {
        let at = At { time: token.time, offset: (base + usize::from(token.position) / 2) as u64 };
        if !waves.route::<WAVES>(FORMATS[FORMAT], token.kind, token.head, at, out) {
            break;
        }
        tokens = rest;
    }
    tokens
}

fn skim_end(trace: &[u8], limit: usize) -> usize {
    limit.min(trace.len().saturating_sub(TAIL))
}

impl Machine {
    /// Skimming drops inert tokens and knows no held ones, so neither may matter.
    pub(super) fn can_skim(&self, trace: &[u8], limit: usize, out: &Output<'_>) -> bool {
        let Reader { position, after_long_start, .. } = self.reader;
        position / 2 + WINDOW <= skim_end(trace, limit)
            && !after_long_start
            && !self.loss_unreported
            && (out.prompt || out.scratch.batches.realtime.len() + STRETCH_BYTES / 4 < BATCH)
            && (self.held.is_empty()
                || opens_cycle(self.format, word_at(trace, position) as u32).is_some())
    }

    /// Processes some stretches, and returns the nibble up to which the plain path must go on.
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    pub(super) fn skim<const FORMAT: usize>(
        &mut self,
        trace: &[u8],
        limit: usize,
        out: &mut Output<'_>,
    ) -> usize {
        self.release_held(out);
        let mut list = out.scratch.list.take().unwrap_or_default();
        let mut plain_until = 0;
        for _ in 0..STRETCHES_PER_CALL {
            plain_until = self.skim_stretch::<FORMAT>(trace, limit, &mut list, out);
            if plain_until != 0 || !self.can_skim(trace, limit, out) {
                break;
            }
        }
        out.scratch.list = Some(list);
        plain_until
    }

    #[inline]
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    fn skim_stretch<const FORMAT: usize>(
        &mut self,
        trace: &[u8],
        limit: usize,
        List(tokens): &mut List,
        out: &mut Output<'_>,
    ) -> usize {
        let format = FORMATS[FORMAT];
        let Reader { position: start, clock, .. } = self.reader;
        let base = start / 2;
        let stretch = &trace[base..skim_end(trace, limit).min(base + STRETCH_READ)];
        let end = list::<FORMAT>(stretch, start % 2, clock, tokens);
        let mut tokens = &tokens[..end.tokens];
        let (mut position, mut time) = (end.position, end.clock);

        // The last cycle's tokens may yet be overtaken, so they are left for the next stretch.
        if format.quirks.ready_is_late {
            let opening = tokens.iter().rev().find_map(|token| {
                Some((token.position.into(), token.time - opens_cycle(format, token.head)?))
            });
            (position, time) = opening.unwrap_or((start % 2, clock));
            let last = tokens.iter().rposition(|token| usize::from(token.position) < position);
            tokens = &tokens[..last.map_or(0, |index| index + 1)];
        }
        (self.reader.position, self.reader.clock) = (2 * base + position, time);

        loop {
            let waves = Waves {
                slots: &mut self.slots,
                recent: &mut self.recent,
                settings: &self.settings,
            };
            tokens = match out.is_survey() {
                true => route::<FORMAT, false>(waves, tokens, base, out),
                false => route::<FORMAT, true>(waves, tokens, base, out),
            };
            let Some((token, rest)) = tokens.split_first() else { break };
            let position = usize::from(token.position);
            let at = At { time: token.time, offset: (base + position / 2) as u64 };
            self.engine_token(format, token.kind, word_at(stretch, position), at, out);
            tokens = rest;
        }
        if end.stopped || self.reader.position == start { 2 * base + end.position + 1 } else { 0 }
    }
}
