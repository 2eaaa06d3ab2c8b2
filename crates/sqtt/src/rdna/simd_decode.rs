//! The vector path from gfx10 on. It applies the tokens that [`list`](super::list) finds, and
//! leaves to the plain path whatever is rare or depends on single tokens.

use super::Machine;
use super::format::{Format, Kind};
use super::formats::{FORMATS, SIMD_DECODERS};
use super::list::{List, STRETCH_BYTES, before, opens_cycle};
use super::reader::{Reader, TAIL, TimestampValue, advanced, word_at};
use super::slot::TracePoint;
use super::window::{StretchPoint, WINDOW};
use crate::batches::BATCH;
use crate::output::Output;
use crate::{Cycle, OtherSimd};

/// No `TIMESTAMP` token is shorter.
const TIMESTAMP_BYTES: usize = 6;

pub(super) type SimdDecoder = unsafe fn(&mut Machine, &[u8], &mut Output<'_>) -> usize;

pub(super) fn simd_decoder(format: &Format) -> SimdDecoder {
    let index = FORMATS.iter().position(|other| other.generation == format.generation);
    SIMD_DECODERS[index.unwrap_or_default()]
}

impl Machine {
    /// The bytes that the vector path can take next. That path drops inert tokens and ignores held
    /// ones, so there are none while either could matter.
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
        let may_release = self.held.is_empty() || opens_cycle(self.format, head);
        (may_release && !after_long_start && !self.loss_unreported).then_some(stretch)
    }

    /// Processes a stretch, and returns the nibble up to which the plain path must go on.
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub(super) fn simd_decode<const FORMAT: usize>(
        &mut self,
        stretch: &[u8],
        out: &mut Output<'_>,
    ) -> usize {
        self.release_held(out);
        let (format, start) = (FORMATS[FORMAT], self.reader.position);
        let mut list = out.scratch.list.take().unwrap_or_else(List::new);
        let listing = list.fill::<FORMAT>(stretch, start % 2);
        let (mut points, mut end) = (listing.points, listing.end);

        // The last cycle's tokens may yet be overtaken, so they are left for the next stretch.
        if format.quirks.ready_is_late {
            end = match listing.heads.iter().rposition(|&head| opens_cycle(format, head)) {
                Some(last) => before(format, listing.heads[last], points[last]),
                None => StretchPoint { cycles: 0, position: start as u16 % 2 },
            };
            points = &points[..points.partition_point(|point| point.position < end.position)];
        }

        let clock = match out.is_survey() {
            true => self.apply::<FORMAT, false>(stretch, listing.heads, points, out),
            false => self.apply::<FORMAT, true>(stretch, listing.heads, points, out),
        };
        let base = start & !1;
        self.reader.clock = clock + Cycle::from(end.cycles);
        self.reader.position = base + usize::from(end.position);
        let is_stuck = listing.stopped || self.reader.position == start;
        let plain_until = if is_stuck { base + usize::from(listing.end.position) + 1 } else { 0 };
        out.scratch.list = Some(list);
        plain_until
    }

    /// Applies the listed tokens. Returns the clock, plus the time that the vector tables do not
    /// know of.
    #[inline]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn apply<const FORMAT: usize, const WAVES: bool>(
        &mut self,
        stretch: &[u8],
        heads: &[u32],
        points: &[StretchPoint],
        out: &mut Output<'_>,
    ) -> Cycle {
        let (mut clock, mut left) = (self.reader.clock, points.len());
        let heads = &heads[..left];
        let rest = |left: usize| (&heads[heads.len() - left..], &points[points.len() - left..]);
        while left > 0 {
            let other_simd = &mut out.scratch.batches.other_simd;
            left = self.apply_fast::<FORMAT, WAVES>(rest(left), clock, other_simd);
            (clock, left) = self.apply_others::<FORMAT>(stretch, rest(left), clock, out);
        }
        clock
    }

    /// Applies tokens up to the first that the fast path refuses, and returns how many are left.
    /// The loop makes no call, so it keeps its state in registers.
    #[inline(never)]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn apply_fast<const FORMAT: usize, const WAVES: bool>(
        &mut self,
        (heads, points): (&[u32], &[StretchPoint]),
        clock: Cycle,
        other_simd: &mut Vec<OtherSimd>,
    ) -> usize {
        let base = self.reader.position as u64 & !1;
        let done = heads[..points.len()].iter().zip(points).position(|(&head, point)| {
            let at = TracePoint {
                time: clock + Cycle::from(point.cycles),
                nibble: base + u64::from(point.position),
            };
            !self.try_route::<WAVES>(FORMATS[FORMAT], head, at, other_simd)
        });
        points.len() - done.unwrap_or(points.len())
    }

    /// Applies one token, and then any up to the next instruction token. Returns the clock and how
    /// many tokens are left.
    #[inline(never)]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn apply_others<const FORMAT: usize>(
        &mut self,
        stretch: &[u8],
        (heads, points): (&[u32], &[StretchPoint]),
        mut clock: Cycle,
        out: &mut Output<'_>,
    ) -> (Cycle, usize) {
        let (format, base) = (FORMATS[FORMAT], self.reader.position as u64 & !1);
        for (index, (&head, &StretchPoint { cycles, position })) in
            heads.iter().zip(points).enumerate()
        {
            let word = || word_at(stretch, position.into());
            let mut at = TracePoint {
                time: clock + Cycle::from(cycles),
                nibble: base + u64::from(position),
            };
            if format.shuffles.is(Kind::Reg, head) {
                self.register(format, word() as u64, at, out);
            } else if format.shuffles.is(Kind::Timestamp, head) {
                match TimestampValue::read(format, word()) {
                    TimestampValue::Time { cycles, .. } => {
                        clock += advanced(at.time, cycles) - at.time
                    }
                    TimestampValue::Realtime(value) => {
                        self.sample_realtime(format, at.time, value, out)
                    }
                    TimestampValue::Nothing => {}
                }
            } else {
                let row = format.row(head);
                if index > 0 && row.kind.concerns_an_instruction() {
                    return (clock, points.len() - index);
                }
                let unlisted =
                    Cycle::from(row.delta(head)) - Cycle::from(format.shuffles.step(head).delta);
                clock += unlisted;
                at.time += unlisted;
                match row.kind {
                    Kind::Misc => self.misc(format, head, at, out),
                    kind => self.route(kind, word(), at, out),
                }
            }
        }
        (clock, 0)
    }
}
