//! Packs the waves of one dispatch, as they are decoded.

use std::ops::Range;

use wavesight_capture::Context;
use wavesight_sqtt::Cycle;

use super::cell::{self, Cell, IDLE, LANES};
use super::pack::History;
use super::units::Residents;
use crate::{
    Chunk, Consumer, DispatchFilter, Event, Execution, InParts, LoopId, LoopStep, Needs, RowId,
    WaveEnd, WaveInfo, WaveStart, WaveState,
};

/// A block holds at most this many executions.
pub const BLOCK_EXECUTIONS: usize = 128;

/// One wave of a [`Store`](super::Store).
pub struct StoredWave {
    /// Its row of the table of waves.
    pub info: WaveInfo,
    /// Whether figures cover it.
    pub is_measured: bool,
    /// The index of its track.
    pub track: usize,
    /// Its part of that track's blocks.
    pub blocks: Range<usize>,
    /// When its last execution ended.
    pub last_end: Cycle,
    /// By loop, and then by block.
    pub(super) iterations: Box<[IterationStarts]>,
    pub(super) bytes: Box<[u8]>,
}

/// Executions of one wave that can be read without the others.
pub struct Block {
    /// What they did. The cell of a wave's last block runs to the wave's end.
    pub cell: Cell,
    /// The index of their wave.
    pub wave: u32,
    /// The least and the greatest of their rows.
    pub(super) rows: (RowId, RowId),
    pub(super) executions: u8,
    pub(super) offset: usize,
}

/// The iterations of one loop that begin in one block.
pub struct IterationStarts {
    r#loop: u32,
    /// The block, counted from the wave's first.
    pub block: u32,
    /// The number of the first of them.
    pub number: u32,
    /// When that one begins.
    pub begin: Cycle,
    /// How many there are.
    pub count: u8,
}

impl StoredWave {
    /// Where the iterations of the loop `id` begin, in order.
    pub fn iterations_of(&self, id: LoopId) -> &[IterationStarts] {
        let from = |id| self.iterations.partition_point(|starts| (starts.r#loop as LoopId) < id);
        &self.iterations[from(id)..from(id + 1)]
    }
}

impl Block {
    /// False if it surely has no execution of `row`.
    pub fn may_hold(&self, row: RowId) -> bool {
        (self.rows.0..=self.rows.1).contains(&row)
    }
}

/// The consumer behind a [`Store`](super::Store). It keeps whole every wave that it takes.
pub struct Packer<'a> {
    pub(super) filter: &'a DispatchFilter<'a>,
    pub(super) waves: Vec<(StoredWave, Vec<Block>)>,
    pub(super) used_units: [bool; WaveState::UNITS],
    pub(super) residents: Residents,
    pub(super) scope_span: Option<Range<Cycle>>,
}

/// A wave that is being packed.
pub struct Packing {
    bytes: Vec<u8>,
    blocks: Vec<Block>,
    open: OpenBlock,
    iterations: Vec<IterationStarts>,
    last_end: Cycle,
    is_measured: bool,
}

struct OpenBlock {
    history: History,
    begin: Cycle,
    offset: usize,
    executions: usize,
    rows: (RowId, RowId),
    cycles: [u64; LANES],
}

impl OpenBlock {
    fn new(begin: Cycle, offset: usize) -> Self {
        let history = History::default();
        let rows = (RowId(u32::MAX), RowId(0));
        let cycles = [0; LANES];
        Self { history, begin, offset, executions: 0, rows, cycles }
    }

    fn close(&self, end: Cycle) -> Block {
        let cell = Cell::new(self.begin..end, self.cycles.map(|cycles| cycles as f32));
        Block {
            cell,
            rows: self.rows,
            wave: 0,
            executions: self.executions as u8,
            offset: self.offset,
        }
    }
}

impl<'a> Packer<'a> {
    /// For the waves that `filter` takes.
    pub fn new(filter: &'a DispatchFilter<'a>) -> Self {
        let (waves, used_units, residents) = Default::default();
        Self { filter, waves, used_units, residents, scope_span: None }
    }

    fn cover(&mut self, more: Option<Range<Cycle>>) {
        self.scope_span = self.scope_span.take().into_iter().chain(more).reduce(crate::scope::hull);
    }
}

impl Consumer for Packer<'_> {
    type Wave = Packing;

    fn needs(&self) -> Needs {
        Needs::LOOP_EVENTS
    }

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<Packing> {
        (start.in_scope && start.number.is_some()).then(|| Packing {
            bytes: Vec::with_capacity(2 * start.expected_entries),
            blocks: Vec::with_capacity(start.expected_entries.div_ceil(BLOCK_EXECUTIONS)),
            open: OpenBlock::new(start.begin, 0),
            iterations: Vec::new(),
            last_end: start.begin,
            is_measured: start.may_be_measured,
        })
    }

    fn chunk(&mut self, wave: &mut Packing, chunk: &Chunk<'_>) {
        let Packing { bytes, blocks, open, iterations, last_end, .. } = wave;
        if let Some((first, last)) = chunk.in_scope.first().zip(chunk.in_scope.last()) {
            self.cover(Some(first.free..last.end));
        }
        for (execution, _, events) in chunk.steps() {
            if open.executions == BLOCK_EXECUTIONS {
                blocks.push(open.close(execution.free));
                *open = OpenBlock::new(execution.free, bytes.len());
            }
            for event in events {
                let LoopStep::Begin(id, number) = event.step else { continue };
                let (r#loop, block, number) = (id as u32, blocks.len() as u32, number as u32);
                let mut in_block =
                    iterations.iter_mut().rev().take_while(|starts| starts.block == block);
                match in_block.find(|starts| starts.r#loop == r#loop) {
                    Some(starts) => starts.count += 1,
                    None => iterations.push(IterationStarts {
                        r#loop,
                        block,
                        number,
                        begin: event.time,
                        count: 1,
                    }),
                }
            }
            let state = execution.state_by_cause(chunk.releases, self.filter.dispatch.usual_ages);
            let execution = &Execution { state, ..*execution };
            open.history.write(bytes, execution, execution.release(chunk.releases));
            cell::parts(execution, |lane, time| {
                open.cycles[lane] += (time.end - time.start) as u64
            });
            open.executions += 1;
            open.rows = (open.rows.0.min(execution.row), open.rows.1.max(execution.row));
            if state.uses_unit() {
                self.used_units[state as usize] = true;
            }
            *last_end = execution.end;
        }
    }

    fn end(&mut self, wave: Packing, end: &WaveEnd<'_>, _: &Context<'_>) {
        let Packing { bytes, mut blocks, mut open, mut iterations, last_end, is_measured } = wave;
        let wave_end = end.info.span().end.max(last_end);
        self.cover(Some(end.tail.clone()).filter(|tail| !tail.is_empty()));
        open.cycles[IDLE] += wave_end.abs_diff(last_end);
        blocks.push(open.close(wave_end));
        iterations.sort_by_key(|starts| starts.r#loop);
        let (info, iterations, bytes) = (end.info, iterations.into(), bytes.into());
        self.waves.push((
            StoredWave { info, is_measured, track: 0, blocks: 0..0, last_end, iterations, bytes },
            blocks,
        ));
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        if let Event::End { wave, ending } = event
            && wave.dispatch == Some(self.filter.dispatch.key)
            && !wave.launch.was_already_running()
        {
            self.residents.add(context.engine, wave, ending.time());
        }
    }

    fn merge(&mut self, other: Self) {
        self.waves.extend(other.waves);
        self.cover(other.scope_span);
        self.residents.merge(other.residents);
        self.used_units.iter_mut().zip(other.used_units).for_each(|(ours, theirs)| *ours |= theirs);
    }
}

impl InParts for Packer<'_> {}
