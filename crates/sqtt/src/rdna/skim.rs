//! The fast path from gfx10 on: applies the tokens that [`list`](super::list) finds. Whatever is rare
//! or depends on single tokens is left to the plain path.

use super::Machine;
use super::format::{Format, Kind};
use super::formats::{FORMATS, SKIMMERS};
use super::list::{Listed, STRETCH_BYTES, opens_cycle};
use super::reader::{Reader, Stamp, TAIL, advanced, word_at};
use super::slot::At;
use super::window::WINDOW;
use crate::Cycle;
use crate::batches::BATCH;
use crate::output::Output;

/// No `TIMESTAMP` token is shorter.
const TIMESTAMP_BYTES: usize = 6;

pub(super) type Skimmer = unsafe fn(&mut Machine, &[u8], &mut Output<'_>) -> usize;

pub(super) fn skimmer(format: &Format) -> Skimmer {
    let index = FORMATS.iter().position(|other| other.generation == format.generation);
    SKIMMERS[index.unwrap_or_default()]
}

impl Machine {
    /// The bytes that can be skimmed next. Skimming drops inert tokens and knows no held ones, so
    /// neither may matter.
    #[inline]
    pub(super) fn next_stretch<'t>(
        &self,
        trace: &'t [u8],
        limit: usize,
        out: &Output<'_>,
    ) -> Option<&'t [u8]> {
        let Reader { position, after_long_start, .. } = self.reader;
        let samples = if out.prompt { 0 } else { out.scratch.batches.realtime.len() };
        let length = STRETCH_BYTES.min(TIMESTAMP_BYTES * (BATCH - 1).saturating_sub(samples));
        let end = limit.min(trace.len().saturating_sub(TAIL)).min(position / 2 + length);
        let stretch = trace.get(position / 2..end).filter(|stretch| stretch.len() >= WINDOW)?;
        let head = word_at(stretch, position % 2) as u32;
        let may_release = self.held.is_empty() || opens_cycle(self.format, head).is_some();
        (may_release && !after_long_start && !self.loss_unreported).then_some(stretch)
    }

    /// Processes a stretch, and returns the nibble up to which the plain path must go on.
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub(super) fn skim<const FORMAT: usize>(
        &mut self,
        stretch: &[u8],
        out: &mut Output<'_>,
    ) -> usize {
        self.release_held(out);
        let (format, start) = (FORMATS[FORMAT], self.reader.position);
        let mut list = out.scratch.list.take().unwrap_or_default();
        let listing = list.fill::<FORMAT>(stretch, start % 2);
        let (mut tokens, mut end) = (listing.tokens, listing.end);

        // The last cycle's tokens may yet be overtaken, so they are left for the next stretch.
        if format.quirks.ready_is_late {
            let opens = |token: &&Listed| opens_cycle(format, token.head).is_some();
            let beginning = Listed { position: start as u16 % 2, ..Listed::default() };
            end = tokens.iter().rfind(opens).copied().unwrap_or(beginning);
            tokens = &tokens[..tokens.partition_point(|token| token.position < end.position)];
        }

        let clock = match out.is_survey() {
            true => self.apply::<FORMAT, false>(stretch, tokens, out),
            false => self.apply::<FORMAT, true>(stretch, tokens, out),
        };
        let base = start & !1;
        self.reader.clock = clock + Cycle::from(end.cycles);
        self.reader.position = base + usize::from(end.position);
        let is_stuck = listing.stopped || self.reader.position == start;
        let plain_until = if is_stuck { base + usize::from(listing.end.position) + 1 } else { 0 };
        out.scratch.list = Some(list);
        plain_until
    }

    /// Returns the clock with the deltas of `tokens` added.
    #[inline(never)]
    fn apply<const FORMAT: usize, const WAVES: bool>(
        &mut self,
        stretch: &[u8],
        tokens: &[Listed],
        out: &mut Output<'_>,
    ) -> Cycle {
        let format = FORMATS[FORMAT];
        let (mut clock, base) = (self.reader.clock, self.reader.position as u64 / 2);
        for &Listed { head, position, cycles } in tokens {
            let (kind, delta) = format.shuffles.first_bytes[usize::from(head as u8)];
            clock += Cycle::from(delta);
            let at =
                At { time: clock + Cycle::from(cycles), offset: base + u64::from(position / 2) };
            if !self.route::<WAVES>(format, kind, head, at, out) {
                clock +=
                    self.apply_other::<FORMAT, WAVES>(word_at(stretch, position.into()), at, out);
            }
        }
        clock
    }

    /// Applies any token, and returns the time that it adds beyond the delta in its first byte.
    #[inline(never)]
    fn apply_other<const FORMAT: usize, const WAVES: bool>(
        &mut self,
        word: u128,
        mut at: At,
        out: &mut Output<'_>,
    ) -> Cycle {
        let (format, head) = (FORMATS[FORMAT], word as u32);
        let row = format.row(head);
        if row.kind == Kind::Timestamp {
            match Stamp::read(format, word) {
                Stamp::Time { cycles, .. } => return advanced(at.time, cycles) - at.time,
                Stamp::Realtime(value) => self.sample_realtime(format, at.time, value, out),
                Stamp::Nothing => {}
            }
            return 0;
        }
        let added = Cycle::from(
            row.delta(head) - u32::from(format.shuffles.first_bytes[usize::from(head as u8)].1),
        );
        at.time += added;
        match row.kind {
            Kind::Immediate => _ = self.route::<WAVES>(format, row.kind, head, at, out),
            kind => self.engine_token(format, kind, word, at, out),
        }
        added
    }
}
