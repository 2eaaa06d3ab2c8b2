//! The program of a dispatch: the instructions that its waves executed, and the loops among them.
//!
//! | Module | Job |
//! |---|---|
//! | `rows` | Numbers and disassembles the instructions while a pass runs |
//! | `flow` | Follows the waves from one instruction to the next, and times their iterations |
//! | `nest`, `graph` | Finds the natural loops in that flow |
//! | `times` | Sums the periods of those loops |
//! | `paths` | Groups the waves by the instructions that they ran |
//! | `listing` | Adds the instructions that no wave executed |

mod flow;
mod graph;
mod listing;
mod nest;
mod paths;
mod rows;
mod times;

use std::cmp::Reverse;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Code, SourceFrame, Sources};
use wavesight_isa::Semantics;
use wavesight_sqtt::{CodeObjectId, Pc};

pub use self::flow::{Flow, Iteration};
pub use self::listing::{Listing, ListingRow};
use self::nest::Nest;
pub use self::nest::Phase;
pub use self::paths::PathClass;
pub use self::rows::{Behaviour, RowId};
pub(crate) use self::rows::{RowTable, RowTables};
pub use self::times::{LoopTimes, PeriodSum, TimedLoop, Workgroup};

/// An index into [`Program::loops`]. The main loop is 0.
pub type LoopId = usize;

/// An instruction of the program: where it is, and what it says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct InstructionRef {
    /// Where it is, as the trace says and as [`Code`] takes it.
    #[serde(skip)]
    pub pc: Pc,
    /// Where it is, as a disassembler says.
    #[serde(flatten)]
    pub place: Address,
    /// Its text.
    #[serde(rename = "instruction")]
    pub text: String,
    /// Its inline stack, innermost first.
    pub source: Vec<SourceFrame>,
}

/// A PC as a disassembler would give it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Address {
    /// The code object's id; 0 if the trace gives raw GPU addresses.
    pub code_object: u64,
    /// The ELF address, or the GPU address if no code object is known to hold it.
    pub address: u64,
}

impl Address {
    /// The address of `pc` in `code`.
    pub fn of(pc: Pc, code: &Code) -> Self {
        let raw = pc.code_object == CodeObjectId::NONE;
        let placed = raw.then(|| code.elf_address(pc)).flatten();
        Self { code_object: pc.code_object.0, address: placed.unwrap_or(pc.address) }
    }
}

/// An instruction that the measured waves of a dispatch executed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Row {
    /// What executions call it.
    pub id: RowId,
    /// Its place, text and source.
    pub instruction: Arc<InstructionRef>,
    /// What it does.
    pub semantics: Semantics,
    /// The loops that hold it, outermost first.
    pub loops: Vec<LoopId>,
    /// Where it lies relative to the outermost loops.
    pub phase: Phase,
    /// Its place in an order in which only the edges that close a loop lead back.
    pub order: usize,
    /// How many waves executed it.
    pub waves: u64,
    /// Whether each of those did so equally often.
    pub is_even: bool,
}

/// A loop of the executed control flow.
#[derive(Debug)]
#[non_exhaustive]
pub struct NaturalLoop {
    /// The instruction through which every wave enters it.
    pub header: Arc<InstructionRef>,
    /// The row of that instruction.
    pub header_row: RowId,
    /// The branch that closes it, if that has a source line, and otherwise the header. A compiler
    /// gives that branch the line of the loop statement.
    pub statement: Arc<InstructionRef>,
    /// The loops around it, outermost first, and then itself.
    pub nest: Vec<LoopId>,
    /// Its instructions, with those of the loops inside it.
    pub rows: Vec<RowId>,
    /// The instructions that lead back to the header.
    latches: Vec<RowId>,
}

/// What the measured waves of one dispatch executed.
pub struct Program {
    table: Arc<RowTable>,
    rows: Vec<Row>,
    loops: Vec<NaturalLoop>,
    /// For each [`RowId`] that is in `rows`, its index there and what [`Self::place_of`] gives.
    places: Vec<Option<(u32, Option<u32>, bool)>>,
}

impl Program {
    /// The program of the waves in `flow`, with `more` rows that no wave shows.
    pub(crate) fn new<'a>(
        table: Arc<RowTable>,
        flow: &Flow,
        more: impl Iterator<Item = RowId>,
        code: &'a Code,
        sources: &mut Sources<'a>,
    ) -> Self {
        let (mut ids, pcs) = (Vec::from_iter(flow.executed().chain(more)), table.pcs());
        ids.sort_unstable_by_key(|id| pcs[id.index()]);
        ids.dedup();
        let mut nest = Nest::find(flow, &ids);
        let life = flow.wave_cycles();
        nest.bodies.sort_by_cached_key(|body| {
            let cycles = body.rows.iter().map(|&index| flow.cycles_with_callees(ids[index]));
            (
                Reverse(cycles.fold(0, u64::saturating_add).min(life)),
                Reverse(body.rows.len()),
                body.header,
            )
        });

        let mut holders = vec![Vec::new(); ids.len()];
        let mut outer_first = Vec::from_iter(nest.bodies.iter().enumerate());
        outer_first.sort_by_key(|(_, body)| Reverse(body.rows.len()));
        for (id, body) in outer_first {
            body.rows.iter().for_each(|&index| holders[index].push(id));
        }
        let rows = Vec::from_iter(holders.into_iter().enumerate().map(|(index, loops)| {
            let (instruction, semantics) = table.describe(ids[index], code, sources);
            let (phase, order) = nest.place_of(index);
            let totals = flow.totals_at(ids[index]);
            let (waves, is_even) =
                (totals.waves, totals.hits.is_none_or(|(fewest, most)| fewest == most));
            Row { id: ids[index], instruction, semantics, loops, phase, order, waves, is_even }
        }));
        let loops = Vec::from_iter(nest.bodies.iter().map(|body| {
            let header = &rows[body.header];
            let closing = body.latches.iter().max().map(|&index| &rows[index]);
            let has_line =
                |row: &&Row| row.instruction.source.first().is_some_and(|frame| frame.line > 0);
            NaturalLoop {
                header: Arc::clone(&header.instruction),
                header_row: header.id,
                statement: Arc::clone(&closing.filter(has_line).unwrap_or(header).instruction),
                nest: header.loops.clone(),
                rows: body.rows.iter().map(|&index| ids[index]).collect(),
                latches: body.latches.iter().map(|&index| ids[index]).collect(),
            }
        }));
        let mut places = vec![None; ids.iter().max().map_or(0, |id| id.index() + 1)];
        for (row, index) in rows.iter().zip(0..) {
            let is_header = row.loops.last().is_some_and(|&id| loops[id].header_row == row.id);
            places[row.id.index()] =
                Some((index, row.loops.last().map(|&id| id as u32), is_header));
        }
        Self { table, rows, loops, places }
    }

    /// Its instructions, by PC.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The index in [`rows`](Self::rows) of `id`, unless no measured wave executed it.
    #[inline]
    pub fn index_of(&self, id: RowId) -> Option<usize> {
        Some((*self.places.get(id.index())?)?.0 as usize)
    }

    /// The row `id`, unless no measured wave executed it.
    #[inline]
    pub fn row(&self, id: RowId) -> Option<&Row> {
        Some(&self.rows[self.index_of(id)?])
    }

    /// Its loops, costliest first. The first is the main loop.
    pub fn loops(&self) -> &[NaturalLoop] {
        &self.loops
    }

    /// The innermost loop that holds the row `id`, and whether the row is its header.
    #[inline]
    pub(crate) fn place_of(&self, id: RowId) -> Option<(Option<LoopId>, bool)> {
        let (_, innermost, is_header) = (*self.places.get(id.index())?)?;
        Some((innermost.map(|id| id as LoopId), is_header))
    }

    /// The PC of each [`RowId`] that any wave has executed so far.
    pub(crate) fn pcs(&self) -> Vec<Pc> {
        self.table.pcs()
    }
}
