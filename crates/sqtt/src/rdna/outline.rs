//! Frames a range of bytes ahead of the survey, from a guessed start, and keeps what a survey needs.
//!
//! A listing depends only on where its stretch starts, and counts time from there. A wrong guess
//! gives junk, but soon falls in step with the true tokens. The survey takes over only a stretch
//! that starts where it stands itself, so junk costs time and never changes a record.

use std::collections::VecDeque;
use std::ops::Range;

use super::codes::Action;
use super::format::{Format, Kind};
use super::formats::FORMATS;
use super::list::{List, Listing, STRETCH_BYTES, opens_cycle, stretch_at};
use super::reader::{Reader, word_at};
use super::recent::RecentSlots;
use super::window::StretchPoint;

use super::simd_decode::simd_decoder;
use crate::machine::{STRIDE, has_vectors};

/// The stretches of one range.
#[derive(Debug, Default)]
pub(crate) struct Stretches {
    stretches: VecDeque<Stretch>,
    heads: Vec<u32>,
    points: Vec<StretchPoint>,
}

#[derive(Clone, Debug)]
struct Stretch {
    /// The nibble at which it starts, and the byte at which it ends.
    start: usize,
    end: usize,
    /// The index of its first token in `heads` and `points`.
    first: usize,
    listing: Listing,
}

/// The stretches that lie ahead of a survey, in order.
#[derive(Debug, Default)]
pub(crate) struct Ahead(VecDeque<Stretches>);

impl Ahead {
    pub fn push(&mut self, more: Stretches) {
        self.0.push_back(more);
    }

    /// Forgets the stretches that start before `nibble`, and says where the next one starts.
    #[inline]
    pub(super) fn next_start(&mut self, nibble: usize) -> Option<usize> {
        loop {
            let stretches = &mut self.0.front_mut()?.stretches;
            while stretches.pop_front_if(|stretch| stretch.start < nibble).is_some() {}
            match stretches.front() {
                Some(next) => return Some(next.start),
                None => self.0.pop_front(),
            };
        }
    }

    /// Puts the next stretch into `list`, if it starts at `nibble` and ends by byte `limit`.
    pub(super) fn take(&mut self, nibble: usize, limit: usize, list: &mut List) -> Option<Listing> {
        let Stretches { stretches, heads, points } = self.0.front_mut()?;
        let is_next = |stretch: &mut Stretch| stretch.start == nibble && stretch.end <= limit;
        let Stretch { first, listing, .. } = stretches.pop_front_if(is_next)?;
        list.set(&heads[first..][..listing.count], &points[first..][..listing.count]);
        Some(listing)
    }
}

impl Stretches {
    /// Those of `bytes`; none if the processor lacks the vector path.
    pub fn of(format: &Format, trace: &[u8], bytes: Range<usize>) -> Self {
        if !has_vectors() {
            return Self::default();
        }
        // SAFETY: the processor has the features that it uses.
        unsafe { (simd_decoder(format).outline)(trace, bytes) }
    }
}

/// Goes through `bytes` of `trace` as the decoder would, so that both start the same stretches.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn outline<const FORMAT: usize>(trace: &[u8], bytes: Range<usize>) -> Stretches {
    let (format, mut list, mut all) = (FORMATS[FORMAT], List::new(), Stretches::default());
    // Long tokens have 8 bytes, and few of the short ones are kept.
    all.heads.reserve(bytes.len() / 8);
    all.points.reserve(bytes.len() / 8);
    let mut reader = Reader::new(format);
    let (mut plain_until, mut may_hold) = (0, false);
    reader.position = 2 * bytes.start;
    while reader.position / 2 < bytes.end {
        let start = reader.position;
        let limit = bytes.end.min((start / 2 + 1).next_multiple_of(STRIDE));
        let may_release = !may_hold || opens_cycle(format, word_at(trace, start) as u32);
        let is_clear = start >= plain_until && may_release && !reader.after_long_start;
        if let Some(stretch) = stretch_at(trace, start, STRETCH_BYTES, limit).filter(|_| is_clear) {
            let listing = list.fill::<FORMAT>(stretch, start % 2);
            let (first, end) = (all.heads.len(), start / 2 + stretch.len());
            let (heads, points) = list.retain(
                listing.count,
                #[inline(always)]
                |head| outlasts_its_wave(FORMATS[FORMAT], head),
            );
            all.heads.extend_from_slice(heads);
            all.points.extend_from_slice(points);
            let listing = Listing { count: heads.len(), ..listing };
            all.stretches.push_back(Stretch { start, end, first, listing });
            (reader.position, plain_until) = listing.nibbles_from(start);
            may_hold = false;
        } else {
            let Some(token) = reader.next(trace) else { break };
            if token.row.kind == Kind::Nop {
                reader.skip_padding(trace, limit);
            }
            may_hold = format.quirks.ready_is_late;
        }
    }
    all
}

/// Whether a listed token has an effect on anything but its own wave. It takes no branch.
#[inline(always)]
fn outlasts_its_wave(format: &Format, head: u32) -> bool {
    let Format { shuffles, fields, codes, quirks, .. } = format;
    let code = fields.inst.code.of_head(head);
    let is_other = codes[code % codes.len()].action == Action::OtherSimd;
    let inst_matters = is_other | (quirks.recent_slots & RecentSlots::heeds_code(code as u16));
    let selector = fields.valu.selector.of_head(head) as u8;
    let valu_matters = quirks.recent_slots & RecentSlots::heeds_selector(selector);
    let kind = shuffles.timed_kinds[usize::from(head as u8)];
    !kind.concerns_an_instruction()
        | ((kind == Kind::Inst) & inst_matters)
        | ((kind == Kind::Valu) & valu_matters)
}
