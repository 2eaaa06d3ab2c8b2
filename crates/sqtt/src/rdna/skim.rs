//! The fast path from gfx10 on: applies the tokens that [`list`](super::list) finds. Whatever is rare
//! or depends on single tokens is left to the plain path.

use super::Machine;
use super::format::{Format, Kind};
use super::formats::{FORMATS, SKIMMERS};
use super::list::{List, STRETCH_BYTES, before, opens_cycle};
use super::reader::{Reader, Stamp, TAIL, advanced, word_at};
use super::slot::At;
use super::window::{Spot, WINDOW};
use crate::batches::BATCH;
use crate::output::Output;
use crate::{Cycle, OtherSimd};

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
        let may_release = self.held.is_empty() || opens_cycle(self.format, head);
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
        let mut list = out.scratch.list.take().unwrap_or_else(List::new);
        let listing = list.fill::<FORMAT>(stretch, start % 2);
        let (mut spots, mut end) = (listing.spots, listing.end);

        // The last cycle's tokens may yet be overtaken, so they are left for the next stretch.
        if format.quirks.ready_is_late {
            end = match listing.heads.iter().rposition(|&head| opens_cycle(format, head)) {
                Some(last) => before(format, listing.heads[last], spots[last]),
                None => Spot { cycles: 0, position: start as u16 % 2 },
            };
            spots = &spots[..spots.partition_point(|spot| spot.position < end.position)];
        }

        let clock = match out.is_survey() {
            true => self.apply::<FORMAT, false>(stretch, listing.heads, spots, out),
            false => self.apply::<FORMAT, true>(stretch, listing.heads, spots, out),
        };
        let base = start & !1;
        self.reader.clock = clock + Cycle::from(end.cycles);
        self.reader.position = base + usize::from(end.position);
        let is_stuck = listing.stopped || self.reader.position == start;
        let plain_until = if is_stuck { base + usize::from(listing.end.position) + 1 } else { 0 };
        out.scratch.list = Some(list);
        plain_until
    }

    /// Returns the clock with the time added that the spots leave out.
    #[inline]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn apply<const FORMAT: usize, const WAVES: bool>(
        &mut self,
        stretch: &[u8],
        heads: &[u32],
        spots: &[Spot],
        out: &mut Output<'_>,
    ) -> Cycle {
        let (mut clock, mut left) = (self.reader.clock, spots.len());
        let heads = &heads[..left];
        let rest = |left: usize| (&heads[heads.len() - left..], &spots[spots.len() - left..]);
        while left > 0 {
            let other_simd = &mut out.scratch.batches.other_simd;
            left = self.apply_usual::<FORMAT, WAVES>(rest(left), clock, other_simd);
            (clock, left) = self.apply_others::<FORMAT>(stretch, rest(left), clock, out);
        }
        clock
    }

    /// Applies tokens up to the first that has no short cut, and returns how many are left. With no
    /// call in it, the loop keeps its state in registers.
    #[inline(never)]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn apply_usual<const FORMAT: usize, const WAVES: bool>(
        &mut self,
        (heads, spots): (&[u32], &[Spot]),
        clock: Cycle,
        other_simd: &mut Vec<OtherSimd>,
    ) -> usize {
        let base = self.reader.position as u64 & !1;
        let done = heads[..spots.len()].iter().zip(spots).position(|(&head, spot)| {
            let at = At {
                time: clock + Cycle::from(spot.cycles),
                nibble: base + u64::from(spot.position),
            };
            !self.try_route::<WAVES>(FORMATS[FORMAT], head, at, other_simd)
        });
        spots.len() - done.unwrap_or(spots.len())
    }

    /// Applies one token, and then any up to the next instruction token. Returns the clock and how
    /// many tokens are left.
    #[inline(never)]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn apply_others<const FORMAT: usize>(
        &mut self,
        stretch: &[u8],
        (heads, spots): (&[u32], &[Spot]),
        mut clock: Cycle,
        out: &mut Output<'_>,
    ) -> (Cycle, usize) {
        let (format, base) = (FORMATS[FORMAT], self.reader.position as u64 & !1);
        for (index, (&head, &Spot { cycles, position })) in heads.iter().zip(spots).enumerate() {
            let word = || word_at(stretch, position.into());
            let mut at =
                At { time: clock + Cycle::from(cycles), nibble: base + u64::from(position) };
            if format.shuffles.is(Kind::Reg, head) {
                self.register(format, word() as u64, at, out);
            } else if format.shuffles.is(Kind::Timestamp, head) {
                match Stamp::read(format, word()) {
                    Stamp::Time { cycles, .. } => clock += advanced(at.time, cycles) - at.time,
                    Stamp::Realtime(value) => self.sample_realtime(format, at.time, value, out),
                    Stamp::Nothing => {}
                }
            } else {
                let row = format.row(head);
                if index > 0 && row.kind.concerns_an_instruction() {
                    return (clock, spots.len() - index);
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
