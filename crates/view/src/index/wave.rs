//! Packs the waves of one dispatch, as they are decoded.

use std::ops::{Range, RangeInclusive};

use wavesight_analysis::Status;
use wavesight_analysis::explore::{Detail, Execution, Interpreter, Kind};
use wavesight_capture::{Context, Fold};
use wavesight_sqtt::{self as sqtt, Cycle, Generation, Place};

use super::cell::{self, Cell, IDLE, LANES};
use super::pack::History;

/// A block ends with its entry number this, or with the release that follows it.
pub const BLOCK_ENTRIES: usize = 128;

pub struct Wave {
    pub engine: u32,
    pub place: Place,
    pub time: Range<Cycle>,
    pub instructions: u64,
    pub status: Status,
    /// Whether the report's figures cover it.
    pub is_measured: bool,
    pub track: usize,
    /// Of that track's blocks.
    pub blocks: Range<usize>,
    /// The row of its last instruction, and when that ended.
    pub last: (u32, Cycle),
    /// By loop, and then by block.
    pub laps: Box<[Lap]>,
    pub(super) bytes: Box<[u8]>,
}

/// Entries of one wave that can be read without the others.
pub struct Block {
    /// That of a wave's last block runs to the wave's end.
    pub cell: Cell,
    pub rows: (u32, u32),
    pub wave: u32,
    pub(super) entries: u8,
    pub(super) offset: usize,
}

/// The iterations of one loop that begin in one block.
pub struct Lap {
    pub r#loop: u32,
    /// Counted from the wave's first.
    pub block: u32,
    /// The number of the first of them, and its begin.
    pub number: u32,
    pub begin: Cycle,
    pub count: u8,
}

impl Wave {
    pub fn life(&self) -> u64 {
        self.time.end.abs_diff(self.time.start)
    }

    pub fn laps_of(&self, r#loop: usize) -> &[Lap] {
        let from = |r#loop| self.laps.partition_point(|lap| (lap.r#loop as usize) < r#loop);
        &self.laps[from(r#loop)..from(r#loop + 1)]
    }
}

impl Block {
    pub fn may_hold(&self, row: u32) -> bool {
        RangeInclusive::new(self.rows.0, self.rows.1).contains(&row)
    }
}

/// For each row, the loop whose header it is.
pub fn headers(detail: &Detail<'_>) -> Vec<Option<u32>> {
    let mut headers = vec![None; detail.rows.len()];
    for (one, index) in detail.report.costs.loops.iter().zip(0..) {
        detail.row_of(one.pc).into_iter().for_each(|row| headers[row] = Some(index));
    }
    headers
}

pub struct Packer<'a> {
    detail: &'a Detail<'a>,
    headers: &'a [Option<u32>],
    interpreter: Interpreter<'a>,
    /// Only here to be reused.
    bytes: Vec<u8>,
    pub waves: Vec<(Wave, Vec<Block>)>,
    pub generation: Option<Generation>,
    pub used_units: [bool; Kind::UNITS],
}

/// The block that is being written.
struct Open {
    history: History,
    begin: Cycle,
    offset: usize,
    entries: usize,
    rows: (u32, u32),
    cycles: [u64; LANES],
}

impl Open {
    fn new(begin: Cycle, offset: usize) -> Self {
        let (history, rows, cycles) = (History::default(), (u32::MAX, 0), [0; LANES]);
        Self { history, begin, offset, entries: 0, rows, cycles }
    }

    fn close(&self, end: Cycle) -> Block {
        let cell = Cell::new(self.begin..end, self.cycles.map(|cycles| cycles as f32));
        Block { cell, rows: self.rows, wave: 0, entries: self.entries as u8, offset: self.offset }
    }
}

impl<'a> Packer<'a> {
    pub fn new(detail: &'a Detail<'a>, headers: &'a [Option<u32>]) -> Self {
        let (bytes, waves, generation, used_units) = Default::default();
        let interpreter = Interpreter::new(detail);
        Self { detail, headers, interpreter, bytes, waves, generation, used_units }
    }
}

/// Counts an attempt of a loop's header in the block that is being written.
fn count_lap(laps: &mut Vec<Lap>, r#loop: u32, block: u32, begin: Cycle) {
    let mut in_block = laps.iter_mut().rev().take_while(|lap| lap.block == block);
    match in_block.find(|lap| lap.r#loop == r#loop) {
        Some(lap) => lap.count += 1,
        None => laps.push(Lap { r#loop, block, number: 0, begin, count: 1 }),
    }
}

fn numbered(mut laps: Vec<Lap>) -> Box<[Lap]> {
    laps.sort_by_key(|lap| lap.r#loop);
    for of_loop in laps.chunk_by_mut(|one, next| one.r#loop == next.r#loop) {
        of_loop.iter_mut().fold(1, |number, lap| {
            lap.number = number;
            number.saturating_add(lap.count.into())
        });
    }
    laps.into()
}

impl Fold for Packer<'_> {
    fn wave(&mut self, wave: &sqtt::Wave, context: &Context<'_>) {
        if wave.instructions.is_empty() || !self.detail.holds(wave, context) {
            return;
        }
        let Self { headers, interpreter, bytes, used_units, .. } = self;
        bytes.clear();
        let mut blocks = Vec::with_capacity(wave.instructions.len().div_ceil(BLOCK_ENTRIES));
        let (mut open, mut laps, mut last) = (Open::new(wave.begin, 0), Vec::new(), (0, 0));
        let end = interpreter.run(wave, context, |execution, awaited| {
            let Execution { row, kind, times, .. } = *execution;
            if !times.is_release {
                if open.entries >= BLOCK_ENTRIES {
                    blocks.push(open.close(times.free));
                    open = Open::new(times.free, bytes.len());
                }
                if let Some(&Some(r#loop)) = headers.get(row as usize) {
                    count_lap(&mut laps, r#loop, blocks.len() as u32, times.attempt);
                }
            }
            open.history.write(bytes, execution, awaited);
            cell::parts(execution, |lane, time| {
                open.cycles[lane] += (time.end - time.start) as u64
            });
            open.entries += 1;
            open.rows = (open.rows.0.min(row), open.rows.1.max(row));
            if kind.uses_unit() {
                used_units[kind as usize] = true;
            }
            last = (row, times.end);
        });
        open.cycles[IDLE] += end.abs_diff(last.1);
        blocks.push(open.close(end));

        let status = Status::of(wave);
        let packed = Wave {
            engine: context.engine,
            place: wave.place,
            time: wave.begin..end,
            instructions: wave.instructions.len() as u64,
            status,
            is_measured: self.detail.measures(status),
            track: 0,
            blocks: 0..0,
            last,
            laps: numbered(laps),
            bytes: self.bytes[..].into(),
        };
        self.waves.push((packed, blocks));
        self.generation = Some(context.generation);
    }

    fn merge(&mut self, other: Self) {
        self.waves.extend(other.waves);
        self.generation = self.generation.max(other.generation);
        self.used_units.iter_mut().zip(other.used_units).for_each(|(ours, theirs)| *ours |= theirs);
    }
}
