//! What the rules look at, and the drafts that they make.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use wavesight_model::{Dispatch, RowId, WaveState};
use wavesight_sqtt::Pc;

use super::{Finding, Pattern, Tactic, scratch, words};
use crate::bound::SATURATED;
use crate::device::Device;
use crate::{
    Bound, Entry, InstructionRef, Loop, Occupancy, Pipe, Producer, Profile, RowCost, Structure,
    WaitLink, fraction,
};

/// No instruction moves more bytes in a lane.
const WIDEST_BYTES: u64 = 16;

/// All that is known of a dispatch.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub dispatch: &'a Dispatch,
    pub costs: &'a Profile,
    pub occupancy: Option<&'a Occupancy>,
    pub device: &'a Device,
    pub bound: &'a Bound,
    pub structure: &'a Structure,
}

pub(super) struct Case<'a> {
    pub of: Subject<'a>,
    pub pipe: &'a Pipe,
    /// The instructions that no finding explains yet.
    pub rows: Vec<&'a RowCost>,
    /// All instructions, in an order in which only the edges that close a loop lead back.
    pub in_order: Vec<&'a RowCost>,
    /// The index in `in_order` of each.
    positions: FxHashMap<Pc, usize>,
    /// The instructions that reach scratch memory.
    scratch: FxHashSet<Pc>,
    producers: OnceCell<FxHashMap<RowId, Producer>>,
}

/// Instructions that share a pattern.
pub(super) struct Group<'a> {
    /// By their stake, largest first.
    pub rows: Vec<&'a RowCost>,
    pub stake: u64,
}

/// A finding whose advice has yet to be held against the bound and the other findings.
pub(super) struct Draft {
    pub finding: Finding,
    /// Each change that the code allows, with a sentence that stands alone.
    pub advice: Vec<(Tactic, String)>,

    /// The instructions that later rules are to leave alone.
    pub explains: FxHashSet<RowId>,
}

impl<'a> Case<'a> {
    pub fn new(of: Subject<'a>) -> Option<Self> {
        let rows = Vec::from_iter(&of.costs.rows);
        let mut in_order = rows.clone();
        in_order.sort_by_cached_key(|row| of.dispatch.program.row(row.id).map(|row| row.order));
        let executed = rows.iter().map(|row| (row.instruction.pc, row.semantics));
        let declared = of.occupancy.and_then(|it| it.resources.scratch_bytes);
        Some(Self {
            of,
            pipe: of.costs.pipe()?,
            positions: in_order.iter().map(|row| row.instruction.pc).zip(0..).collect(),
            scratch: scratch::accesses(executed, Some(of.device.gpu), declared),
            producers: OnceCell::new(),
            rows,
            in_order,
        })
    }

    pub fn position(&self, instruction: &InstructionRef) -> usize {
        self.positions[&instruction.pc]
    }

    /// The row of an instruction that a link or a barrier names, unless it has no cost of its own.
    pub fn row(&self, instruction: &InstructionRef) -> Option<&'a RowCost> {
        Some(self.in_order[*self.positions.get(&instruction.pc)?])
    }

    pub fn is_scratch(&self, instruction: &InstructionRef) -> bool {
        self.scratch.contains(&instruction.pc)
    }

    pub fn producer(&self, row: &RowCost) -> Option<&Producer> {
        self.producers.get_or_init(|| self.of.costs.producers()).get(&row.id)
    }

    /// The innermost loop that holds `row`.
    pub fn loop_of(&self, row: &RowCost) -> Option<&'a Loop> {
        self.of.costs.loops.iter().find(|one| Some(&one.id) == row.loops.last())
    }

    /// The instructions of a loop and of those inside it, in order.
    pub fn body(&self, of: &Loop) -> Vec<&'a RowCost> {
        self.in_order.iter().copied().filter(|row| row.loops.contains(&of.id)).collect()
    }

    /// Whether `row` lies in a loop that keeps the pipe busy, so that rearranging it gains nothing.
    pub fn is_saturated(&self, row: &RowCost) -> bool {
        self.loop_of(row).is_some_and(|around| around.pipe_utilisation >= SATURATED)
    }

    /// The state of the instructions that use the pipe.
    pub fn pipe_state(&self) -> WaveState {
        if self.of.costs.matrix.is_some() { WaveState::Matrix } else { WaveState::Valu }
    }

    /// Whether the kernel could have so many more VGPRs and bytes of LDS without losing a wave, if
    /// its resources are known.
    pub fn has_room_for(&self, vgprs: u32, lds_bytes: u32) -> Option<bool> {
        if vgprs > 0 && !self.scratch.is_empty() {
            return Some(false);
        }
        let mut models = self.of.device.gpu.models();
        let only = models.next().filter(|_| models.next().is_none());
        self.of.occupancy?.has_room_for(
            only.map_or(&self.of.dispatch.target, |model| model.name()),
            vgprs,
            lds_bytes,
        )
    }

    /// Whether the launch has so many like waves that half as many would still fill the GPU.
    pub fn has_waves_to_merge(&self) -> bool {
        let Structure { rounds, filling, wave_classes, .. } = self.of.structure;
        let are_alike =
            wave_classes.first().is_none_or(|main| 2 * main.waves > self.of.costs.measured_waves);
        are_alike && filling.map_or(rounds.len() > 2, |filling| filling.rounds >= 2.0)
    }

    /// The instructions to which `stake` gives anything; `None` if there are none.
    pub fn group(&self, stake: impl Fn(&RowCost) -> u64) -> Option<Group<'a>> {
        let staked = self.rows.iter().map(|&row| (row, stake(row)));
        let mut rows = Vec::from_iter(staked.filter(|&(_, stake)| stake > 0));
        rows.sort_by_key(|&(_, stake)| Reverse(stake));
        let stake = rows.iter().map(|row| row.1).sum();
        (stake > 0).then(|| Group { rows: rows.into_iter().map(|row| row.0).collect(), stake })
    }

    /// The waits that `wanted` links really waited in, and those links by their stake.
    pub fn waits(
        &self,
        wanted: impl Fn(&WaitLink) -> bool,
    ) -> Option<(Group<'a>, Vec<&'a WaitLink>)> {
        let links = self
            .of
            .costs
            .waits
            .iter()
            .filter(|link| link.waited_hits > 0 && self.row(&link.load).is_some());
        let mut links = Vec::from_iter(links.filter(|link| wanted(link)));
        let stakes = stakes_by_wait(&links);
        let group = self.group(|row| stakes.get(&row.instruction.pc).copied().unwrap_or(0))?;
        let order = FxHashMap::from_iter(group.rows.iter().map(|row| row.instruction.pc).zip(0..));
        links.retain(|link| order.contains_key(&link.wait.pc));
        links.sort_by_key(|link| order[&link.wait.pc]);
        Some((group, links))
    }

    /// A draft about `group`, whose instructions are in the states `entries`.
    pub fn draft(&self, kind: Pattern, group: &Group<'_>, entries: &[Entry]) -> Draft {
        let own =
            group.sum(|row| (row.cycles + row.idle_cycles).saturating_sub(row.covered_cycles));
        let rows = self
            .pipe
            .coincidences
            .iter()
            .filter(|row| row.states.iter().any(|state| entries.contains(state)));
        let bound = rows.map(|row| row.idle_cycles).sum::<u64>().min(own);
        self.placeless(kind, group.stake, bound).at(group.rows[0])
    }

    /// A draft about no one instruction. Removing its cause cannot save more than `bound` cycles.
    pub fn placeless(&self, kind: Pattern, stake_cycles: u64, bound: u64) -> Draft {
        let share = |cycles| fraction(cycles, self.pipe.resident_cycles).min(1.0);
        let finding = Finding {
            kind,
            title: String::new(),
            place: None,
            stake_cycles,
            share: share(stake_cycles),
            max_gain: share(bound.max(stake_cycles)),
            evidence: String::new(),
            figures: BTreeMap::new(),
            advice: String::new(),
            tactics: Vec::new(),
            estimated_gain: None,
            gain_range: None,
            sentences: Vec::new(),
            remark: String::new(),
            loops: Vec::new(),
        };
        Draft { finding, advice: Vec::new(), explains: FxHashSet::default() }
    }

    /// This `share` of the resident cycles.
    pub fn resident(&self, share: f64) -> u64 {
        (share * self.pipe.resident_cycles as f64) as u64
    }

    /// `cycles` as a share of wave life, in words.
    pub fn share(&self, cycles: u64) -> String {
        format!("{} of wave time", words::percent(cycles, self.of.costs.wave_cycles))
    }

    /// `cycles` as a figure, which is their share of wave life.
    pub fn wave_share(&self, cycles: u64) -> (&'static str, f64) {
        ("wave_time_share", fraction(cycles, self.of.costs.wave_cycles))
    }
}

/// The idle cycles that `links` have in the ledger, for each of their waits.
pub(super) fn stakes_by_wait(links: &[&WaitLink]) -> FxHashMap<Pc, u64> {
    let mut stakes = FxHashMap::default();
    links.iter().for_each(|link| *stakes.entry(link.wait.pc).or_default() += link.ledger_cycles);
    stakes
}

/// The bytes that `row` requests in each lane, if its text says.
pub(super) fn lane_bytes(row: &RowCost) -> Option<u64> {
    Some(row.semantics.access?.bytes.of_wave(32)? / 32)
}

/// The commonest opcode among those of `rows` that could be wider, and their share of the
/// executions, if that is most of them.
pub(super) fn mostly_narrow<'a>(rows: &[&'a RowCost]) -> Option<(&'a str, f64)> {
    // Most GPUs have no wider loads into LDS.
    let is_narrow = |row: &&RowCost| {
        lane_bytes(row).is_some_and(|bytes| (1..WIDEST_BYTES).contains(&bytes))
            && row.semantics.access.is_some_and(|it| !it.to_lds)
            && row.operation() != Some(wavesight_isa::Operation::Atomic)
    };
    let narrow = rows.iter().copied().filter(is_narrow);
    let share =
        fraction(narrow.clone().map(|row| row.hits).sum(), rows.iter().map(|row| row.hits).sum());
    words::commonest(narrow).filter(|_| share > 0.5).map(|(opcode, _)| (opcode, share))
}

impl Group<'_> {
    pub fn sum(&self, value: impl Fn(&RowCost) -> u64) -> u64 {
        self.rows.iter().map(|row| value(row)).sum()
    }
}

impl Draft {
    pub fn at(mut self, row: &RowCost) -> Self {
        (self.finding.place, self.finding.loops) =
            (Some(row.instruction.clone()), row.loops.clone());
        self
    }

    pub fn says(mut self, title: impl Into<String>, evidence: String) -> Self {
        (self.finding.title, self.finding.evidence) = (title.into(), evidence);
        self
    }

    pub fn with(mut self, figures: impl IntoIterator<Item = (&'static str, f64)>) -> Self {
        self.finding.figures.extend(figures);
        self
    }

    /// Advises `tactic` in this `sentence`, if the code allows it.
    pub fn advises(
        mut self,
        is_possible: bool,
        tactic: Tactic,
        sentence: impl Into<String>,
    ) -> Self {
        self.advice.extend(is_possible.then(|| (tactic, sentence.into())));
        self
    }

    pub fn remarks(mut self, remark: String) -> Self {
        self.finding.remark = remark;
        self
    }

    pub fn explains(mut self, rows: &[&RowCost]) -> Self {
        self.explains.extend(rows.iter().map(|row| row.id));
        self
    }
}
