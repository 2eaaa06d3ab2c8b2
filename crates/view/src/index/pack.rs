//! Executions in a few bytes each.
//!
//! An entry starts with its kind and four flags. Each flag announces a number that is not what
//! straight code would make it; a wait ends with what it waited for. A block starts afresh, so that
//! it can be read alone.

use wavesight_analysis::explore::{Awaited, Execution, Kind, Times};
use wavesight_sqtt::Cycle;

const KIND: u8 = 0x0f;
/// In place of a kind: the entry that follows is the release from a barrier.
const RELEASE: u8 = KIND;
/// In place of a kind: it is this or a later one, and the next byte says which.
const RARE: u8 = KIND - 1;
const JUMPS: u8 = 0x10;
const IDLES: u8 = 0x20;
const STALLS: u8 = 0x40;
/// It owns or works for other cycles than the last of its kind.
const DIFFERS: u8 = 0x80;

/// What writer and reader both know of the block so far.
#[derive(Default)]
pub struct History {
    row: u32,
    lengths: [(u64, u32); Kind::ALL.len()],
}

impl History {
    #[inline]
    pub fn write(&mut self, bytes: &mut Vec<u8>, execution: &Execution, awaited: &[Awaited]) {
        let Execution { row, kind, times, work } = *execution;
        let jump = row.wrapping_sub(std::mem::replace(&mut self.row, row)).wrapping_sub(1) as i32;
        let (idle, stall) = (times.attempt - times.free, times.issue - times.attempt);
        let lengths = ((times.end - times.issue) as u64, work);
        let differs = std::mem::replace(&mut self.lengths[kind as usize], lengths) != lengths;
        let flag = |flag, is_set: bool| if is_set { flag } else { 0 };
        if times.is_release {
            bytes.push(RELEASE);
        }
        bytes.push(
            (kind as u8).min(RARE)
                | flag(JUMPS, jump != 0)
                | flag(IDLES, idle != 0)
                | flag(STALLS, stall != 0)
                | flag(DIFFERS, differs),
        );
        if kind as u8 >= RARE {
            bytes.push(kind as u8);
        }
        let zigzag = u64::from((jump << 1 ^ jump >> 31) as u32);
        for number in [zigzag, idle as u64, stall as u64] {
            if number != 0 {
                put(bytes, number);
            }
        }
        if differs {
            put(bytes, lengths.0);
            if kind.uses_unit() {
                put(bytes, work.into());
            }
        }
        if kind.awaits() {
            put(bytes, awaited.len() as u64);
            for load in awaited {
                put(bytes, row.wrapping_sub(load.row).into());
                put(bytes, load.distance);
            }
        }
    }
}

/// Calls `visit` with the first `entries` in `bytes`, of which the first is free from `free` on.
#[inline]
pub fn read(
    mut bytes: &[u8],
    entries: usize,
    mut free: Cycle,
    mut visit: impl FnMut(&Execution, &[Awaited]),
) {
    let (bytes, mut history, mut awaited) = (&mut bytes, History::default(), Vec::new());
    for _ in 0..entries {
        let mut head = take_byte(bytes);
        let is_release = head == RELEASE;
        if is_release {
            head = take_byte(bytes);
        }
        let kind = Kind::ALL
            [usize::from(if head & KIND == RARE { take_byte(bytes) } else { head & KIND })];
        let mut flagged = |flag| if head & flag == 0 { 0 } else { take(bytes) };
        let zigzag = flagged(JUMPS) as u32;
        let row =
            history.row.wrapping_add(1).wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg());
        let attempt = free + flagged(IDLES) as Cycle;
        let issue = attempt + flagged(STALLS) as Cycle;
        let lengths = &mut history.lengths[kind as usize];
        if head & DIFFERS != 0 {
            *lengths = (take(bytes), if kind.uses_unit() { take(bytes) as u32 } else { 0 });
        }
        awaited.clear();
        for _ in 0..if kind.awaits() { take(bytes) } else { 0 } {
            let row = row.wrapping_sub(take(bytes) as u32);
            awaited.push(Awaited { row, distance: take(bytes) });
        }
        let times = Times { free, attempt, issue, end: issue + lengths.0 as Cycle, is_release };
        visit(&Execution { row, kind, times, work: lengths.1 }, &awaited);
        (free, history.row) = (times.end, row);
    }
}

#[inline]
fn put(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
fn take_byte(bytes: &mut &[u8]) -> u8 {
    *bytes.split_off_first().expect("a block holds its entries")
}

#[inline]
fn take(bytes: &mut &[u8]) -> u64 {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = take_byte(bytes);
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return number;
        }
        shift += 7;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_executions_come_back_as_they_were() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut number = |bits: u32| random.u64(..1 << bits) >> random.u32(..2 * bits).min(bits);
        let (mut written, mut bytes, mut history) = (Vec::new(), Vec::new(), History::default());
        let (mut free, mut row) = (-5, 0_u32);
        for _ in 0..5000 {
            let kind = Kind::ALL[number(20) as usize % Kind::ALL.len()];
            row = row.wrapping_add(1).wrapping_add(number(32) as u32);
            let attempt = free + number(39) as Cycle;
            let issue = attempt + number(39) as Cycle;
            let end = issue + number(39) as Cycle;
            let times = Times { free, attempt, issue, end, is_release: number(2) > 0 };
            let work = if kind.uses_unit() { number(32) as u32 } else { 0 };
            let loads = 0..if kind.awaits() { 1 + number(3) } else { 0 };
            let load = |_| Awaited { row: !number(32) as u32, distance: number(39) };
            let entry = (Execution { row, kind, times, work }, Vec::from_iter(loads.map(load)));
            history.write(&mut bytes, &entry.0, &entry.1);
            written.push(entry);
            free = end;
        }
        let mut back = Vec::new();
        read(&bytes, written.len(), -5, |one, awaited| back.push((*one, awaited.to_vec())));
        assert_eq!(back, written);
    }
}
