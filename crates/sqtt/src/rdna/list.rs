//! Lists the tokens of a stretch of trace that do more than pass time, in time order.

use std::ops::ControlFlow;

use super::format::{Format, Kind};
use super::formats::FORMATS;
use super::reader::{TAIL, TimestampValue, word_at};
use super::shuffles::NEEDS_CARE;
use super::slot::TracePoint;
use super::window::{self, LANE, LanePaths, NIBBLES, PER_LANE, StretchPoint, WINDOW};
use crate::Cycle;
use crate::bits::ones;

/// The longest stretch. It has at most as many listed tokens as bytes.
pub(super) const STRETCH_BYTES: usize = 8192;
/// A stretch ends once it has passed this many cycles, so that 16 bits suffice.
const STRETCH_CYCLES: i16 = 30_000;
const ROOM: usize = STRETCH_BYTES + PER_LANE;

/// Room for the tokens of a stretch.
#[derive(Debug)]
pub(crate) struct List {
    /// The first 28 bits of each token, which is all of an instruction token.
    heads: [u32; ROOM],
    points: [StretchPoint; ROOM],
}

/// How much of a stretch a [`List`] has.
#[derive(Clone, Copy, Debug)]
pub(super) struct Listing {
    pub count: usize,
    /// The first token that is not listed, with the time before its delta.
    pub end: StretchPoint,
    /// The nibble up to which the plain path must go on from there, if it must.
    pub plain_until: Option<u16>,
}

impl Listing {
    /// For a stretch that starts at nibble `start`: the nibble of the first token that is not
    /// listed, and that up to which the plain path must go on.
    pub fn nibbles_from(&self, start: usize) -> (usize, usize) {
        let absolute = |nibble: u16| (start & !1) + usize::from(nibble);
        (absolute(self.end.position), self.plain_until.map_or(0, absolute))
    }
}

/// At most `length` bytes from the one of `nibble` up to `limit`, if they are enough to list.
#[inline]
pub(super) fn stretch_at(
    trace: &[u8],
    nibble: usize,
    length: usize,
    limit: usize,
) -> Option<&[u8]> {
    let end = limit.min(trace.len().saturating_sub(TAIL)).min(nibble / 2 + length);
    trace.get(nibble / 2..end).filter(|stretch| stretch.len() >= WINDOW)
}

/// Whether the token that starts with `head` is sure to be later than all before it.
pub(super) fn opens_cycle(format: &Format, head: u32) -> bool {
    let row = format.row(head);
    row.delta(head) > 0 && !matches!(row.kind, Kind::Ready | Kind::Time)
}

/// The position of a listed token, with the time before its delta.
fn before(format: &Format, head: u32, point: StretchPoint) -> StretchPoint {
    StretchPoint { cycles: point.cycles - i16::from(format.shuffles.step(head).delta), ..point }
}

/// Goes through the first tokens of a [`List`].
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    list: &'a List,
    next: usize,
    count: usize,
    /// The nibble at the start of the stretch.
    pub nibble: u64,
    /// The clock there, plus the time so far that the vector tables do not know of.
    pub clock: Cycle,
}

impl Cursor<'_> {
    /// The head of the next token, and where it is.
    #[inline(always)]
    pub fn peek(&self) -> Option<(u32, TracePoint)> {
        if self.next >= self.count.min(ROOM) {
            return None;
        }
        let StretchPoint { cycles, position } = self.list.points[self.next];
        let (time, nibble) = (self.clock + Cycle::from(cycles), self.nibble + u64::from(position));
        Some((self.list.heads[self.next], TracePoint { time, nibble }))
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        self.next += 1;
    }
}

impl List {
    /// Its first `count` tokens, for a stretch that starts at `nibble` and at `clock`.
    pub(super) fn cursor(&self, count: usize, nibble: u64, clock: Cycle) -> Cursor<'_> {
        Cursor { list: self, next: 0, count, nibble, clock }
    }

    /// Those of its first `count` tokens whose head is `wanted`. It loses the others.
    #[inline(always)]
    pub(super) fn retain(
        &mut self,
        count: usize,
        wanted: impl Fn(u32) -> bool,
    ) -> (&[u32], &[StretchPoint]) {
        let (mut kept, mut mask) = (0, 0u64);
        for first in (0..count).step_by(64) {
            for &head in self.heads[first..count.min(first + 64)].iter().rev() {
                mask = 2 * mask + u64::from(wanted(head));
            }
            for index in ones(std::mem::take(&mut mask)) {
                let (from, to) = ((first + index) % STRETCH_BYTES, kept % STRETCH_BYTES);
                (self.heads[to], self.points[to]) = (self.heads[from], self.points[from]);
                kept += 1;
            }
        }
        (&self.heads[..kept], &self.points[..kept])
    }

    pub(super) fn set(&mut self, heads: &[u32], points: &[StretchPoint]) {
        self.heads[..heads.len()].copy_from_slice(heads);
        self.points[..points.len()].copy_from_slice(points);
    }

    pub(super) fn new() -> Box<Self> {
        Box::new(Self { heads: [0; ROOM], points: [StretchPoint::default(); ROOM] })
    }

    /// Lists `stretch` from its nibble `entry` on, as far as whole windows go.
    ///
    /// Short tokens are framed a window at a time. Where long ones follow each other, as in the
    /// register writes before a dispatch, taking them singly is cheaper.
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub(super) fn fill<const FORMAT: usize>(&mut self, stretch: &[u8], entry: usize) -> Listing {
        let mut lister = Lister::<FORMAT> {
            list: self,
            stretch,
            count: 0,
            next: StretchPoint { cycles: 0, position: entry as u16 },
        };
        let stopped = loop {
            if let ControlFlow::Break(stopped) = lister.singly() {
                break stopped;
            }
            if let ControlFlow::Break(stopped) = lister.by_windows() {
                break stopped;
            }
        };
        let Lister { mut count, next: mut end, .. } = lister;
        let (format, reached) = (FORMATS[FORMAT], end.position);
        // The last cycle's tokens may yet be overtaken, so they are left for the next stretch.
        if format.quirks.ready_is_late {
            end = match self.heads[..count].iter().rposition(|&head| opens_cycle(format, head)) {
                Some(last) => before(format, self.heads[last], self.points[last]),
                None => StretchPoint { cycles: 0, position: entry as u16 },
            };
            count = self.points[..count].partition_point(|point| point.position < end.position);
        }
        let is_stuck = stopped || usize::from(end.position) == entry;
        Listing { count, end, plain_until: is_stuck.then_some(reached + 1) }
    }
}

struct Lister<'a, const FORMAT: usize> {
    list: &'a mut List,
    stretch: &'a [u8],
    count: usize,
    /// The next token, with the time before its delta.
    next: StretchPoint,
}

/// The window that begins in the byte of nibble `position`, unless the stretch ends first.
#[inline(always)]
fn window_at(stretch: &[u8], position: usize, cycles: i16) -> Option<&[u8; WINDOW]> {
    stretch
        .get(position / 2..position / 2 + WINDOW)?
        .first_chunk()
        .filter(|_| cycles < STRETCH_CYCLES)
}

/// Both methods break at the end of the listing. The value says whether a token needs the plain
/// path.
impl<const FORMAT: usize> Lister<'_, FORMAT> {
    /// Lists tokens until several in a row are short.
    #[inline(never)]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn singly(&mut self) -> ControlFlow<bool> {
        let (format, stretch, list) = (FORMATS[FORMAT], self.stretch, &mut *self.list);
        let (mut position, mut cycles) = (usize::from(self.next.position), self.next.cycles);
        let (mut count, mut short_tokens) = (self.count, 0);
        let flow = loop {
            let Some(window) = window_at(stretch, position, cycles) else {
                break ControlFlow::Break(false);
            };
            let word = (word_at(window, 0) as u64) >> (4 * (position % 2));
            let (step, index) = (format.shuffles.step(word as u32), count % STRETCH_BYTES);
            cycles += i16::from(step.delta);
            list.heads[index] = word as u32;
            list.points[index] = StretchPoint { cycles, position: position as u16 };
            // These kinds come in runs, and a predicted length need not wait for the table.
            let (timestamp, misc) = const {
                (
                    FORMATS[FORMAT].nibbles_of(Kind::Timestamp),
                    FORMATS[FORMAT].nibbles_of(Kind::Misc),
                )
            };
            if format.shuffles.is(Kind::Reg, word as u32) {
                (position, count, short_tokens) = (position + 16, count + 1, 0);
            } else if format.shuffles.is(Kind::Timestamp, word as u32)
                && TimestampValue::read(format, word.into()).is_ordinary()
            {
                (position, count, short_tokens) = (position + timestamp, count + 1, 0);
            } else if format.row(word as u32).kind == Kind::Misc {
                (position, count, short_tokens) = (position + misc, count + 1, 0);
            } else if word << 8 == 0 {
                position += 14;
            } else if step.length == 0 {
                let zeros = word.trailing_zeros() as usize / 4;
                // MI400's `NOP` is a byte, of which only the low nibble need be zero.
                let length = usize::from(format.row(0).nibbles);
                position += length.max(zeros - zeros % length);
            } else if step.length & NEEDS_CARE != 0 && !list.take_care(format, stretch, index) {
                return self.stop_at(index);
            } else {
                position += usize::from(step.length & !NEEDS_CARE);
                count += usize::from(step.acts);
                short_tokens = if step.is_long { 0 } else { short_tokens + 1 };
                if short_tokens == 4 {
                    break ControlFlow::Continue(());
                }
            }
        };
        (self.count, self.next) = (count, StretchPoint { cycles, position: position as u16 });
        flow
    }

    /// Lists windows until one begins with a long token.
    #[inline]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn by_windows(&mut self) -> ControlFlow<bool> {
        let mut origin = StretchPoint { position: self.next.position & !1, ..self.next };
        let mut entry = usize::from(self.next.position % 2);
        let (mut both, mut turn) = ([LanePaths::NONE; 2], 0);
        loop {
            let Some(window) = window_at(self.stretch, origin.position.into(), origin.cycles)
            else {
                return ControlFlow::Break(false);
            };
            let first_bytes =
                u16::from_le_bytes([window[entry % LANE / 2], window[entry % LANE / 2 + 1]]);
            if FORMATS[FORMAT].shuffles.step(u32::from(first_bytes) >> (4 * (entry % 2))).is_long {
                return ControlFlow::Continue(());
            }
            // A processor may hold back loads until it knows where all earlier stores go. So the next
            // window is read before the tokens of this one are stored.
            let following = window_at(self.stretch, usize::from(origin.position) + NIBBLES, 0);
            if turn == 0 {
                both[0] = window::paths::<FORMAT>(window);
            }
            both[(turn + 1) % 2] = window::paths::<FORMAT>(following.unwrap_or(window));
            let paths = &both[turn % 2];
            turn += 1;
            let (first, mut count, mut acting) = (self.count, self.count, 0);
            let lanes: [_; NIBBLES / LANE] = std::array::from_fn(|lane| {
                let path = paths.through(lane, entry);
                entry = path.exit;
                path
            });
            for (lane, path) in lanes.into_iter().enumerate() {
                origin.cycles += i16::from(path.cycles);
                let (heads, points) = paths.gather(window, lane, path.acting, origin);
                self.list.heads[count % STRETCH_BYTES..][..PER_LANE].copy_from_slice(&heads);
                self.list.points[count % STRETCH_BYTES..][..PER_LANE].copy_from_slice(&points);
                count += path.acting.count_ones() as usize;
                acting |= u64::from(path.acting) << (LANE * lane);
                origin.position += LANE as u16;
            }
            self.count = count;
            self.next = StretchPoint { position: origin.position + entry as u16, ..origin };
            for at in ones(acting & paths.needs_care) {
                let earlier = (acting & !(u64::MAX << at)).count_ones() as usize;
                let index = (first + earlier) % STRETCH_BYTES;
                if !self.list.take_care(FORMATS[FORMAT], self.stretch, index) {
                    return self.stop_at(index);
                }
            }
        }
    }

    #[cold]
    fn stop_at(&mut self, index: usize) -> ControlFlow<bool> {
        self.count = index;
        self.next = before(FORMATS[FORMAT], self.list.heads[index], self.list.points[index]);
        ControlFlow::Break(true)
    }
}

impl List {
    /// Puts a listed token in order, or returns false if it needs the plain path.
    #[inline(always)]
    fn take_care(&mut self, format: &Format, stretch: &[u8], index: usize) -> bool {
        let head = self.heads[index];
        match format.shuffles.timed_kinds[usize::from(head as u8)] {
            Kind::Ready => overtake(format, stretch, self, index),
            kind => {
                return kind == Kind::Timestamp
                    && TimestampValue::read(format, head.into()).is_ordinary();
            }
        }
        true
    }
}

/// Moves a `READY` token back by a cycle, ahead of the other tokens of its own cycle.
#[inline(always)]
fn overtake(format: &Format, stretch: &[u8], List { heads, points }: &mut List, mut index: usize) {
    let (head, point) = (heads[index], points[index]);
    while index > 0
        && points[index - 1].cycles == point.cycles
        && !adds_unlisted_time(format, stretch, heads[index - 1], points[index - 1])
    {
        (heads[index], points[index]) = (heads[index - 1], points[index - 1]);
        index -= 1;
    }
    (heads[index], points[index]) = (head, StretchPoint { cycles: point.cycles - 1, ..point });
}

/// Whether a token adds time that the vector tables do not know of. No such token touches a wave,
/// so a `READY` that should overtake it may as well follow it.
#[inline(always)]
fn adds_unlisted_time(format: &Format, stretch: &[u8], head: u32, point: StretchPoint) -> bool {
    match format.shuffles.timed_kinds[usize::from(head as u8)] {
        Kind::Inert => format.row(head).delta(head) != format.shuffles.step(head).delta.into(),
        Kind::Timestamp => {
            let word = word_at(stretch, point.position.into());
            matches!(TimestampValue::read(format, word), TimestampValue::Time { cycles: 1.., .. })
        }
        _ => false,
    }
}
