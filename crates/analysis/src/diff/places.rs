//! Where cycles appeared or vanished: by instruction, by kind of instruction and by source line.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::SourceFrame;
use wavesight_model::LoopId;

use super::Pair;
use super::instructions::{self, Item, Line, line, mnemonic};
use super::noise::Change;
use crate::{InstructionRef, Profile, RowCost};

/// An instruction in both captures, or in one.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PlaceChange {
    /// Null if the instruction is new.
    pub before: Option<Arc<InstructionRef>>,
    /// Null if it is gone.
    pub after: Option<Arc<InstructionRef>>,
    /// The cycles that it owns.
    pub cycles_per_wave: Change,
    /// Its executions.
    pub hits_per_wave: Change,
}

/// All the instructions with one mnemonic. A stall that only moves among them cancels out here.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KindChange {
    /// The mnemonic.
    pub mnemonic: String,
    /// The cycles that they own.
    pub cycles_per_wave: Change,
    /// Their executions.
    pub hits_per_wave: Change,
}

/// A source line in both captures, or in one.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LineChange {
    /// Null if the line is new.
    pub before: Option<SourceFrame>,
    /// Null if it is gone.
    pub after: Option<SourceFrame>,
    /// The cycles of its own instructions.
    pub cycles_per_wave: Change,
}

/// All that changed, in no particular order.
pub(super) struct ChangesByPlace {
    pub instructions: Vec<PlaceChange>,
    pub kinds: Vec<KindChange>,
    pub lines: Vec<LineChange>,
}

impl ChangesByPlace {
    pub fn of(costs: [&Profile; 2], loops: &[Pair]) -> Self {
        let rows = costs.map(|costs| {
            let mut rows = Vec::from_iter(&costs.rows);
            rows.sort_by_key(|row| row.instruction.pc);
            rows
        });
        let paired = Vec::from_iter(loops.iter().filter_map(|pair| Some([pair.0?, pair.1?])));
        let [old, new] = [0, 1].map(|side| {
            let headers = paired.iter().map(|pair| costs[side].loops[pair[side]].id);
            items(&rows[side], &headers.zip(1..).collect())
        });
        let moved = instructions::moved_lines(&old, &new);
        let per_wave = |sums| super::compare::per_wave(costs, sums);

        let pairs = instructions::pair(&old, &new, &moved).into_iter().map(|(old, new)| {
            let rows = [old.map(|index| rows[0][index]), new.map(|index| rows[1][index])];
            PlaceChange {
                before: rows[0].map(|row| row.instruction.clone()),
                after: rows[1].map(|row| row.instruction.clone()),
                cycles_per_wave: per_wave(rows.map(|row| row.map_or(0, |row| row.cycles))),
                hits_per_wave: per_wave(rows.map(|row| row.map_or(0, |row| row.hits))),
            }
        });

        let mut kinds = BTreeMap::<_, ([u64; 2], [u64; 2])>::new();
        // An old line that has no place in the new source keeps a key of its own.
        let mut lines = BTreeMap::<Result<Line<'_>, Line<'_>>, ([Option<_>; 2], [u64; 2])>::new();
        let both_have_lines =
            [&old, &new].iter().all(|all| all.iter().any(|one| one.source.is_some()));
        for side in [0, 1] {
            for row in &rows[side] {
                let (cycles, hits) = kinds.entry(mnemonic(&row.instruction.text)).or_default();
                cycles[side] = cycles[side].saturating_add(row.cycles);
                hits[side] = hits[side].saturating_add(row.hits);
                let Some(frame) = row.instruction.source.first().filter(|_| both_have_lines) else {
                    continue;
                };
                let here = line(frame);
                let key = if side == 0 { moved.get(&here).copied().ok_or(here) } else { Ok(here) };
                let (frames, cycles) = lines.entry(key).or_default();
                frames[side] = Some(frame);
                cycles[side] = cycles[side].saturating_add(row.cycles);
            }
        }
        let kinds = kinds.into_iter().map(|(mnemonic, (cycles, hits))| KindChange {
            mnemonic: mnemonic.into(),
            cycles_per_wave: per_wave(cycles),
            hits_per_wave: per_wave(hits),
        });
        let lines = lines.into_values().map(|([before, after], cycles)| LineChange {
            before: before.cloned(),
            after: after.cloned(),
            cycles_per_wave: per_wave(cycles),
        });
        Self { instructions: pairs.collect(), kinds: kinds.collect(), lines: lines.collect() }
    }
}

/// Each row in the region of the innermost loop around it that has a counterpart.
fn items<'a>(rows: &[&'a RowCost], regions: &HashMap<LoopId, usize>) -> Vec<Item<'a>> {
    let items = rows.iter().map(|row| Item {
        text: &row.instruction.text,
        source: row.instruction.source.first(),
        region: row.loops.iter().rev().find_map(|header| regions.get(header)).map_or(0, |&one| one),
    });
    items.collect()
}
