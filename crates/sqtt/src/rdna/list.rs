//! Lists the tokens of a stretch of trace that do more than pass time, in time order.

use super::format::{Format, Kind};
use super::formats::FORMATS;
use super::reader::{Stamp, word_at};
use super::window::{LANE, NIBBLES, WINDOW, paths};
use crate::bits::ones;

/// The longest stretch. It has at most as many listed tokens as bytes.
pub(super) const STRETCH_BYTES: usize = 8192;
/// A stretch ends once its unlisted tokens have passed this many cycles, so that 16 bits suffice.
const STRETCH_CYCLES: i16 = 30_000;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Listed {
    /// The token's first 32 bits, which is all of an instruction token.
    pub head: u32,
    /// The nibble of the stretch at which it starts.
    pub position: u16,
    /// Its time, less the stretch's start and the deltas of the listed tokens up to itself.
    pub cycles: i16,
}

/// Room for the tokens of a stretch.
#[derive(Debug)]
pub(crate) struct List(Box<[Listed; STRETCH_BYTES]>);

impl Default for List {
    fn default() -> Self {
        Self(Box::new([Listed::default(); STRETCH_BYTES]))
    }
}

pub(super) struct Listing<'a> {
    pub tokens: &'a [Listed],
    /// The place of the first token that is left.
    pub end: Listed,
    /// Whether that token needs the plain path.
    pub stopped: bool,
}

/// The delta of the token that starts with `head`, if that makes it later than all before it.
pub(super) fn opens_cycle(format: &Format, head: u32) -> Option<u32> {
    let row = format.row(head);
    let delta = row.delta(head);
    (delta > 0 && !matches!(row.kind, Kind::Ready | Kind::Time)).then_some(delta)
}

impl List {
    /// Lists `stretch` from its nibble `entry` on, as far as whole windows go.
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub(super) fn fill<const FORMAT: usize>(
        &mut self,
        stretch: &[u8],
        mut entry: usize,
    ) -> Listing<'_> {
        let (format, tokens) = (FORMATS[FORMAT], &mut *self.0);
        let (mut start, mut count, mut cycles) = (0u16, 0, 0);
        while let Some(window) = stretch[usize::from(start / 2)..].first_chunk::<WINDOW>()
            && cycles < STRETCH_CYCLES
        {
            let paths = paths::<FORMAT>(window);
            let (mut acting, mut lane_ends) = (0, [0; NIBBLES / LANE]);
            for (lane, lane_end) in lane_ends.iter_mut().enumerate() {
                let at = LANE * lane + entry % LANE;
                let bits = u16::from_le_bytes([paths.acting[0][at], paths.acting[1][at]]);
                acting |= u64::from(bits) << (LANE * lane);
                cycles += i16::from(paths.cycles[at]);
                *lane_end = cycles;
                entry = paths.exits[at].into();
            }
            let first = count;
            for at in ones(acting) {
                let bytes = window[at / 2..].first_chunk().copied().unwrap_or_default();
                let head = (u64::from_le_bytes(bytes) >> (4 * (at % 2))) as u32;
                let cycles = lane_ends[at / LANE] - i16::from(paths.cycles[at]);
                tokens[count % STRETCH_BYTES] =
                    Listed { head, position: start + at as u16, cycles };
                count += 1;
            }
            for at in ones(acting & paths.needs_care) {
                let index = first + (acting & !(u64::MAX << at)).count_ones() as usize;
                let head = tokens[index % STRETCH_BYTES].head;
                match format.row(head).kind {
                    Kind::Ready => overtake(format, stretch, &mut tokens[..=index]),
                    Kind::Timestamp if Stamp::read(format, head.into()).is_ordinary() => {}
                    _ => {
                        return Listing {
                            tokens: &tokens[..index],
                            end: tokens[index],
                            stopped: true,
                        };
                    }
                }
            }
            start += NIBBLES as u16;
        }
        let end = Listed { head: 0, position: start + (entry % LANE) as u16, cycles };
        Listing { tokens: &tokens[..count], end, stopped: false }
    }
}

/// Moves the `READY` token at the end back by a cycle, ahead of the tokens of its own.
#[inline(always)]
fn overtake(format: &Format, stretch: &[u8], mut tokens: &mut [Listed]) {
    let Some(&(mut ready)) = tokens.last() else { return };
    let mut delta = format.row(ready.head).delta(ready.head);
    while let [.., before, last] = tokens
        && delta == 0
        && before.cycles == ready.cycles
    {
        let row = format.row(before.head);
        if row.kind == Kind::Ready
            || row.kind == Kind::Timestamp && passes_time(format, stretch, *before)
        {
            break;
        }
        delta = row.delta(before.head);
        // That delta will not have been added yet when the `READY` is applied.
        ready.cycles += delta as i16;
        *last = *before;
        let shorter = tokens.len() - 1;
        tokens = &mut tokens[..shorter];
    }
    if let Some(last) = tokens.last_mut() {
        *last = Listed { cycles: ready.cycles - 1, ..ready };
    }
}

#[cold]
fn passes_time(format: &Format, stretch: &[u8], timestamp: Listed) -> bool {
    let word = word_at(stretch, timestamp.position.into());
    matches!(Stamp::read(format, word), Stamp::Time { cycles: 1.., .. })
}
