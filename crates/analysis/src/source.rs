//! Cycles by source line, by inlined function and by basic block.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::{Code, SourceFrame};
use wavesight_sqtt::{Class, Pc};

use crate::{Address, Profile, RowCost};

/// Where in the source a dispatch spends its cycles. Each list has its costliest first.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceCosts {
    /// Whether any executed instruction has a source line.
    pub has_line_table: bool,
    /// Whether one line holds most of the executed instructions, so that `blocks` says more.
    pub one_line_dominates: bool,
    /// The wave cycles of which those below are a part. Where wave files are missing, they cover
    /// more waves than `wave_cycles` does.
    pub total_cycles: u64,
    /// Lines, by their own cycles.
    pub lines: Vec<LineCost>,
    /// Functions, inlined or not, by their own cycles.
    pub functions: Vec<FunctionCost>,
    /// Basic blocks.
    pub blocks: Vec<BlockCost>,
    /// Whether any of the lists is cut short.
    pub truncated: bool,
}

/// The cycles of a line or function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Attributed {
    /// The cycles of its own instructions.
    pub self_cycles: u64,
    /// `self_cycles`, and the cycles of all that is inlined into it.
    pub inclusive_cycles: u64,
    /// Its own instructions that were executed.
    pub instructions: u64,
}

impl Attributed {
    pub(crate) fn add(&mut self, cycles: u64, is_own: bool) {
        self.inclusive_cycles = self.inclusive_cycles.saturating_add(cycles);
        if is_own {
            self.self_cycles = self.self_cycles.saturating_add(cycles);
            self.instructions += 1;
        }
    }
}

/// One line of source.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LineCost {
    /// Which line it is.
    #[serde(flatten)]
    pub frame: SourceFrame,
    /// What it cost.
    #[serde(flatten)]
    pub cost: Attributed,
}

/// One function, over all the places where it is inlined.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FunctionCost {
    /// Its demangled name.
    pub function: String,
    /// The file that holds it.
    pub file: String,
    /// What it cost.
    #[serde(flatten)]
    pub cost: Attributed,
}

/// Instructions that always run one after another.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BlockCost {
    /// Its first instruction.
    #[serde(flatten)]
    pub place: Address,
    /// The address of its last.
    pub last_address: u64,
    /// How many it has.
    pub instructions: u64,
    /// How often it ran.
    pub hits: u64,
    /// The cycles that they own.
    pub cycles: u64,
}

impl Profile {
    /// The rows that own cycles or were hit, by PC.
    pub fn executed(&self) -> Vec<&RowCost> {
        let mut rows =
            Vec::from_iter(self.rows.iter().filter(|row| row.hits > 0 || row.cycles > 0));
        rows.sort_unstable_by_key(|row| row.instruction.pc);
        rows
    }

    /// The cost of each source line, with one of its frames; costliest first.
    pub fn lines(&self) -> Vec<(&SourceFrame, Attributed)> {
        attribute(&self.executed(), |frame| Some((&frame.file, frame.line)))
    }
}

impl SourceCosts {
    pub(crate) fn of(profile: &Profile, code: &Code, top: usize) -> Self {
        let (rows, total_cycles) = (&profile.executed(), profile.row_totals().1);
        let mut lines = profile.lines();
        let functions = attribute(rows, |frame| Some((&frame.file, frame.function.as_ref()?)));
        let mut blocks = blocks(rows, code);
        blocks.sort_by_key(|block| Reverse(block.cycles));
        let truncated = [lines.len(), functions.len(), blocks.len()].iter().any(|&all| all > top);
        let has_line_table = !lines.is_empty();
        let one_line_dominates =
            lines.iter().any(|(_, cost)| cost.instructions * 2 > rows.len() as u64);
        lines.truncate(top);
        blocks.truncate(top);
        let lines = lines.into_iter().map(|(frame, cost)| LineCost { frame: frame.clone(), cost });
        let functions = functions.into_iter().take(top).map(|(frame, cost)| FunctionCost {
            function: frame.function.clone().unwrap_or_default(),
            file: frame.file.clone(),
            cost,
        });

        Self {
            has_line_table,
            one_line_dominates,
            total_cycles,
            lines: lines.collect(),
            functions: functions.collect(),
            blocks,
            truncated,
        }
    }
}

/// The cost of each distinct `key` in the inline stacks, with one of its frames; costliest first.
fn attribute<'a, K: Ord>(
    rows: &[&'a RowCost],
    key: impl Fn(&'a SourceFrame) -> Option<K>,
) -> Vec<(&'a SourceFrame, Attributed)> {
    let mut costs = BTreeMap::new();
    for (index, row) in rows.iter().enumerate() {
        for (depth, frame) in row.instruction.source.iter().enumerate() {
            let Some(key) = key(frame) else { continue };
            let (_, cost, last_row) =
                costs.entry(key).or_insert((frame, Attributed::default(), usize::MAX));
            // A recursive template has one line at several depths of a stack.
            if std::mem::replace(last_row, index) != index {
                cost.add(row.cycles, depth == 0);
            }
        }
    }
    let mut costs = Vec::from_iter(costs.into_values().map(|(frame, cost, _)| (frame, cost)));
    costs.sort_by_key(|(_, cost)| Reverse((cost.self_cycles, cost.inclusive_cycles)));
    costs
}

fn blocks(rows: &[&RowCost], code: &Code) -> Vec<BlockCost> {
    let mut leaders = BTreeSet::new();
    for pc in rows.iter().map(|row| row.instruction.pc) {
        let Some(line) = code.line(pc) else { continue };
        if matches!(line.class, Class::Branch | Class::EndProgram) {
            let distances = line.displacement.map(i64::from).into_iter().chain([line.size.into()]);
            let addresses = distances.map(|distance| pc.address.wrapping_add_signed(distance));
            leaders.extend(addresses.map(|address| Pc { address, ..pc }));
        }
    }
    // A leader may leave no entry in the trace, and a call ends a block by changing the count.
    let follows = |one: &&RowCost, next: &&RowCost| {
        one.instruction.pc.code_object == next.instruction.pc.code_object
            && one.hits == next.hits
            && leaders
                .range(..=next.instruction.pc)
                .next_back()
                .is_none_or(|leader| *leader <= one.instruction.pc)
    };
    let blocks = rows.chunk_by(follows).map(|block| BlockCost {
        place: block[0].instruction.place,
        last_address: block[block.len() - 1].instruction.place.address,
        instructions: block.len() as u64,
        hits: block[0].hits,
        cycles: block.iter().map(|row| row.cycles).fold(0, u64::saturating_add),
    });
    blocks.collect()
}
