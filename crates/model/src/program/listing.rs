//! Every instruction, executed or not, of each function that a dispatch ran.

use std::collections::BTreeMap;
use std::sync::Arc;

use wavesight_capture::{Code, Function};
use wavesight_sqtt::{Class, Pc};

use crate::{Address, InstructionRef, LoopId, Program, RowId};

/// The listing of a dispatch.
pub struct Listing {
    /// Its instructions, by PC.
    pub rows: Vec<ListingRow>,
}

/// One instruction of a [`Listing`].
#[non_exhaustive]
pub struct ListingRow {
    /// Which instruction it is. Only one that ran has its source.
    pub instruction: Arc<InstructionRef>,
    /// Its row of the program, if it left a trace entry.
    pub row: Option<RowId>,
    /// The row whose hits show that it ran. That is its own, or the next one for an instruction
    /// that leaves no trace entry, such as `s_delay_alu`.
    pub executed_with: Option<RowId>,
    /// The function that starts here.
    pub starts_function: Option<String>,
    /// How many bytes away it branches to.
    pub displacement: Option<i64>,
    /// The loops that hold it, outermost first.
    pub loops: Vec<LoopId>,
}

impl Listing {
    /// The instructions of `program`, and all others of the functions that hold them.
    pub fn of(program: &Program, code: &Code) -> Self {
        let mut all =
            BTreeMap::from_iter(program.rows().iter().map(|row| (row.instruction.pc, Some(row))));
        let functions = code.functions_holding(all.keys().copied());
        for pc in functions.values().flat_map(|function: &Function| code.instructions(function)) {
            all.entry(pc).or_default();
        }
        let mut rows = Vec::from_iter(all.into_iter().map(|(pc, row)| {
            let unexecuted = || {
                let text = code.text(pc).unwrap_or_default();
                Arc::new(InstructionRef {
                    pc,
                    place: Address::of(pc, code),
                    text,
                    source: Vec::new(),
                })
            };
            ListingRow {
                instruction: row.map_or_else(unexecuted, |row| Arc::clone(&row.instruction)),
                row: row.map(|row| row.id),
                executed_with: row.map(|row| row.id),
                starts_function: functions.contains_key(&pc).then(|| code.kernel_name(pc)),
                displacement: code.line(pc).and_then(|line| line.displacement).map(i64::from),
                loops: row.map(|row| row.loops.clone()).unwrap_or_default(),
            }
        }));

        // An instruction without a trace entry is in the loops that hold both of its neighbours.
        let mut before = Vec::new();
        for stretch in rows.split_inclusive_mut(|row| row.row.is_some()) {
            let [untraced @ .., next @ ListingRow { row: Some(_), .. }] = stretch else { break };
            let shared =
                before.iter().zip(&next.loops).take_while(|(one, other)| one == other).count();
            let mut executed_with = next.row;
            for row in untraced.iter_mut().rev() {
                let class = code.line(row.instruction.pc).map(|line| line.class);
                executed_with = executed_with
                    .filter(|_| matches!(class, Some(Class::Silent | Class::BarrierWait)));
                (row.executed_with, row.loops) = (executed_with, next.loops[..shared].to_vec());
            }
            before.clone_from(&next.loops);
        }
        Self { rows }
    }

    /// The index of the instruction at `pc`.
    pub fn index_of(&self, pc: Pc) -> Option<usize> {
        self.rows.binary_search_by_key(&pc, |row| row.instruction.pc).ok()
    }
}
