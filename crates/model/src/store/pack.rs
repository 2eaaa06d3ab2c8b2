//! Executions in a few bytes each.
//!
//! An execution starts with its state and four flags. Each flag announces a number that is not what
//! straight code would make it, and a wait ends with what it released. A block starts afresh, so
//! that it can be read alone.

use wavesight_sqtt::Cycle;

use crate::{Awaited, Execution, Memory, Release, RowId, WaveState};

/// The bits of the state. With all of them set it is this state or a later one, and the next byte
/// says which.
const STATE: u8 = 0x0f;
const JUMPS: u8 = 0x10;
const IDLES: u8 = 0x20;
const STALLS: u8 = 0x40;
/// The execution owns or works for other cycles than the last one in its state.
const DIFFERS: u8 = 0x80;

/// What writer and reader both know of the block so far.
#[derive(Default)]
pub(super) struct History {
    row: u32,
    /// For each state, the cycles from issue to end, and those of work with the lead in their top.
    lengths: [(u64, u64); WaveState::ALL.len()],
}

fn has_release(state: WaveState) -> bool {
    matches!(state, WaveState::VmemWait | WaveState::LdsWait | WaveState::SmemWait)
}

impl History {
    #[inline]
    pub fn write(&mut self, bytes: &mut Vec<u8>, execution: &Execution, release: Option<&Release>) {
        let Execution { row: RowId(row), state, free, attempt, issue, end, .. } = *execution;
        let jump = row.wrapping_sub(std::mem::replace(&mut self.row, row)).wrapping_sub(1) as i32;
        let (idle, stall) = (attempt - free, issue - attempt);
        let work = u64::from(execution.lead_cycles) << 32 | u64::from(execution.work_cycles);
        let lengths = ((end - issue) as u64, work);
        let differs = std::mem::replace(&mut self.lengths[state as usize], lengths) != lengths;
        let flag = |flag, is_set: bool| if is_set { flag } else { 0 };
        bytes.push(
            (state as u8).min(STATE)
                | flag(JUMPS, jump != 0)
                | flag(IDLES, idle != 0)
                | flag(STALLS, stall != 0)
                | flag(DIFFERS, differs),
        );
        if state as u8 >= STATE {
            bytes.push(state as u8);
        }
        let zigzag = u64::from((jump << 1 ^ jump >> 31) as u32);
        for number in [zigzag, idle as u64, stall as u64] {
            if number != 0 {
                put(bytes, number);
            }
        }
        if differs {
            put(bytes, lengths.0);
            if state.uses_unit() {
                put(bytes, work);
            }
        }
        if let Some(Release { vector, other, .. }) = release {
            // The issue slot is shorter than 8 cycles, so it shares a byte with what is released.
            let slot = (execution.cycles() - u64::from(execution.blocked_cycles)) as u8;
            let other_kind = other.map_or(0, |other| other.memory as u8);
            let passed = [vector, other].map(|one| u8::from(one.is_some_and(|one| one.was_passed)));
            bytes.push(
                slot << 5
                    | passed[1] << 4
                    | passed[0] << 3
                    | other_kind << 1
                    | u8::from(vector.is_some()),
            );
            for awaited in vector.iter().chain(other) {
                put(bytes, row.wrapping_sub(awaited.row.0).into());
                put(bytes, awaited.distance);
            }
            other.iter().for_each(|other| put(bytes, other.age));
        }
    }
}

/// Calls `visit` with the first `count` executions in `bytes`, of which the first is free from
/// `free` on. A release comes back without the counts of what it released.
#[inline]
pub(super) fn read(
    mut bytes: &[u8],
    count: usize,
    mut free: Cycle,
    mut visit: impl FnMut(&Execution, &[Release]),
) {
    let bytes = &mut bytes;
    let mut history = History::default();
    let mut release = [Release::default()];
    for _ in 0..count {
        let head = take_byte(bytes);
        let state = WaveState::ALL
            [usize::from(if head & STATE == STATE { take_byte(bytes) } else { head & STATE })];
        let mut flagged = |flag| if head & flag == 0 { 0 } else { take(bytes) };
        let zigzag = flagged(JUMPS) as u32;
        let row =
            history.row.wrapping_add(1).wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg());
        let attempt = free + flagged(IDLES) as Cycle;
        let issue = attempt + flagged(STALLS) as Cycle;
        let lengths = &mut history.lengths[state as usize];
        if head & DIFFERS != 0 {
            *lengths = (take(bytes), if state.uses_unit() { take(bytes) } else { 0 });
        }
        let mut execution =
            Execution::new(RowId(row), state, [free, attempt, issue, issue + lengths.0 as Cycle]);
        (execution.lead_cycles, execution.work_cycles) =
            ((lengths.1 >> 32) as u8, lengths.1 as u32);
        if has_release(state) {
            let summary = take_byte(bytes);
            let mut awaited = |memory| {
                let row = RowId(row.wrapping_sub(take(bytes) as u32));
                let distance = take(bytes);
                let (age, passed_bit) =
                    if memory == Memory::Vector { (0, 3) } else { (take(bytes), 4) };
                Awaited {
                    row,
                    released: 0,
                    distance,
                    age,
                    memory,
                    was_passed: summary >> passed_bit & 1 == 1,
                }
            };
            let vector = (summary & 1 == 1).then(|| awaited(Memory::Vector));
            let other = [None, Some(Memory::Lds), Some(Memory::Scalar)]
                [usize::from(summary >> 1 & 3)]
            .map(awaited);
            (execution.release, execution.blocked_cycles) =
                (0, (execution.cycles() - u64::from(summary >> 5)) as u32);
            release[0] = Release {
                vector,
                other,
                has_blocked: execution.blocked_cycles > 0,
                ..Release::default()
            };
        }
        visit(&execution, &release);
        (free, history.row) = (execution.end, row);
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
            let state = WaveState::ALL[number(20) as usize % WaveState::ALL.len()];
            row = row.wrapping_add(1).wrapping_add(number(32) as u32);
            let attempt = free + number(30) as Cycle;
            let issue = attempt + number(30) as Cycle;
            let mut execution = Execution::new(
                RowId(row),
                state,
                [free, attempt, issue, issue + number(30) as Cycle],
            );
            if state.uses_unit() {
                (execution.lead_cycles, execution.work_cycles) =
                    (number(2) as u8, number(32) as u32);
            }
            let release = has_release(state).then(|| {
                (execution.release, execution.blocked_cycles) =
                    (0, execution.cycles().saturating_sub(4) as u32);
                let [vector, other] =
                    [(Memory::Vector, 0), (Memory::Lds, number(39))].map(|(memory, age)| {
                        let (row, distance) = (RowId(!number(32) as u32), number(39));
                        (number(2) > 0).then_some(Awaited {
                            row,
                            released: 0,
                            distance,
                            age,
                            memory,
                            was_passed: distance % 2 == 1,
                        })
                    });
                Release {
                    vector,
                    other,
                    has_blocked: execution.blocked_cycles > 0,
                    ..Release::default()
                }
            });
            history.write(&mut bytes, &execution, release.as_ref());
            written.push((execution, release));
            free = execution.end;
        }
        let mut back = Vec::new();
        read(&bytes, written.len(), -5, |one, releases| {
            back.push((*one, one.release(releases).copied()))
        });
        assert_eq!(back, written);
    }
}
