//! Sums the cycles of each instruction in each state.

use std::cmp::Reverse;
use std::ops::Range;

use wavesight_capture::Context;
use wavesight_model::{
    Chunk, Consumer, Dispatch, Execution, InParts, Release, RowId, WaveEnd, WaveStart, WaveState,
    cycles_between, issue_slot,
};
use wavesight_sqtt::Cycle;

use super::links::WaitPairs;
use super::{Profile, RowCost};
use crate::Split;
use crate::pipe::StateChange;

const STATES: usize = WaveState::ALL.len();
/// The ledger has two accounts for each of these, and any further row counts as unplaced.
const MOST_ACCOUNTS: usize = StateChange::ACCOUNTS as usize / 2 - STATES;

/// How many executions have their accounts looked up together.
const BATCH: usize = 32;

/// The executions of one row in one state.
#[derive(Clone, Copy)]
pub(super) struct Account {
    pub row: RowId,
    pub state: WaveState,
    pub hits: u64,
    pub cycles: u64,
    pub stalled: u64,
    pub idle: u64,
}

/// The consumer behind the costs of instructions and waits. It looks at one wave at a time.
pub struct CostSummer {
    /// The first collects what belongs to no execution.
    pub(super) accounts: Vec<Account>,
    /// For each row and state, the index of its account, or 0.
    indexes: Vec<[u32; STATES]>,
    links: WaitPairs,
    pub(super) waves: u64,
}

/// What a [`CostSummer`] keeps of a wave until its end.
#[derive(Default)]
pub struct SummedWave {
    /// The row and state of its latest execution, to which its tail is charged.
    last: Option<(RowId, WaveState)>,
    is_in_scope: bool,
}

impl Account {
    fn new(row: RowId, state: WaveState) -> Self {
        Self { row, state, hits: 0, cycles: 0, stalled: 0, idle: 0 }
    }

    pub fn split(&self) -> Split {
        let mut split = Split { idle: self.idle, ..Split::default() };
        split.add(self.state, self.cycles, self.stalled);
        split
    }
}

impl Default for CostSummer {
    fn default() -> Self {
        let accounts = vec![Account::new(RowId::UNPLACED, WaveState::OtherWait)];
        Self { accounts, indexes: Vec::new(), links: WaitPairs::default(), waves: 0 }
    }
}

impl CostSummer {
    #[inline(always)]
    pub(super) fn account(&mut self, row: RowId, state: WaveState) -> u32 {
        match self.indexes.get(row.index()).map(|states| states[state as usize]) {
            None | Some(0) => self.open_account(row, state),
            Some(index) => index,
        }
    }

    #[cold]
    fn open_account(&mut self, row: RowId, state: WaveState) -> u32 {
        if self.accounts.len() >= MOST_ACCOUNTS && row != RowId::UNPLACED {
            return self.account(RowId::UNPLACED, state);
        }
        self.indexes.resize(self.indexes.len().max(row.index() + 1), [0; STATES]);
        self.indexes[row.index()][state as usize] = self.accounts.len() as u32;
        self.accounts.push(Account::new(row, state));
        self.accounts.len() as u32 - 1
    }

    /// Counts `executions`, and tells `counted` the account of each part of each.
    #[inline(always)]
    pub(super) fn count(
        &mut self,
        executions: &[Execution],
        releases: &[Release],
        mut counted: impl FnMut(&Execution, u32),
    ) {
        // Only the last execution of a wave can be its store drain.
        let drain = executions.last().filter(|last| last.state == WaveState::StoreDrain);
        let parts = drain.map(Execution::drain_and_end);
        let others = &executions[..executions.len() - usize::from(drain.is_some())];
        for batch in others.chunks(BATCH).chain(parts.as_ref().map(|parts| &parts[..])) {
            // A processor may hold back loads until it knows where all earlier stores go, so the
            // accounts are looked up before any is written to.
            let mut indexes = [0; BATCH];
            for (index, execution) in indexes.iter_mut().zip(batch) {
                *index = self.account(execution.row, execution.state);
            }
            let accounts = &mut self.accounts[..];
            for (index, execution) in indexes.into_iter().zip(batch) {
                let account = &mut accounts[index as usize];
                account.hits += u64::from(execution.is_hit);
                account.cycles += execution.cycles();
                account.stalled += execution.stall_cycles();
                account.idle += execution.idle_cycles();
                counted(execution, index);
                if let Some(release) = execution.release(releases).filter(|_| execution.is_hit) {
                    self.links.charge(execution, release);
                }
            }
        }
    }

    /// Counts what lies in `window` of an execution that was stored.
    #[inline]
    pub fn count_within(
        &mut self,
        wave: &mut SummedWave,
        execution: &Execution,
        releases: &[Release],
        window: &Range<Cycle>,
    ) {
        wave.follow(Some(execution), &[]);
        if let Some(part) = execution.clipped(window) {
            wave.is_in_scope = true;
            self.count(&[part], releases, |_, _| {});
        }
    }

    /// Ends `wave`, which was idle in `tail`, and gives the account that has those cycles.
    pub fn end_wave(&mut self, wave: &SummedWave, tail: &Range<Cycle>) -> u32 {
        let cycles = cycles_between(tail.start, tail.end);
        let index =
            wave.last.filter(|_| cycles > 0).map_or(0, |(row, state)| self.account(row, state));
        self.accounts[index as usize].idle += cycles;
        self.waves += u64::from(wave.is_in_scope || cycles > 0);
        index
    }

    /// Adds the sums of `other`, and gives the index that each of its accounts has here.
    pub(super) fn absorb(&mut self, other: Self) -> Vec<u32> {
        self.links.merge(other.links);
        self.waves += other.waves;
        let indexes = other.accounts.iter().enumerate().map(|(their_index, theirs)| {
            let index = if their_index == 0 { 0 } else { self.account(theirs.row, theirs.state) };
            let ours = &mut self.accounts[index as usize];
            ours.hits += theirs.hits;
            ours.cycles += theirs.cycles;
            ours.stalled += theirs.stalled;
            ours.idle += theirs.idle;
            index
        });
        indexes.collect()
    }

    /// The costs of the instructions and waits of `dispatch`.
    pub fn finish(mut self, dispatch: &Dispatch) -> Profile {
        self.finish_with(dispatch, |_, _, _| {})
    }

    /// Like [`finish`](Self::finish), but calls `add_more` with each account, its index and its
    /// row.
    pub(super) fn finish_with(
        &mut self,
        dispatch: &Dispatch,
        mut add_more: impl FnMut(&mut RowCost, &Account, u32),
    ) -> Profile {
        let pairs = std::mem::take(&mut self.links).decide(dispatch.usual_ages);
        // A wait was counted under vector memory if it released any, whatever its cause turns out to be.
        for (&(wait, _), pair) in &pairs {
            let owned =
                pair.shared_cycles + pair.shared_hits * issue_slot(dispatch.gpu.generation());
            let from = self.indexes[wait.index()][WaveState::VmemWait as usize] as usize;
            let moved = owned.min(self.accounts[from].cycles);
            if moved > 0 {
                let to = self.account(wait, WaveState::waiting_for(pair.memory));
                self.accounts[from].cycles -= moved;
                self.accounts[to as usize].cycles += moved;
            }
        }

        let mut profile = Profile { measured_waves: self.waves, ..Profile::default() };
        self.accounts.iter().for_each(|account| profile.split_cycles += account.split());
        let rows = dispatch.program.rows().iter().map(|row| {
            let indexes = self.indexes.get(row.id.index())?.iter().filter(|&&index| index != 0);
            let accounts = indexes.map(|&index| (&self.accounts[index as usize], index));
            let mut cost = RowCost::new(row, dispatch);
            cost.state =
                Some(accounts.clone().max_by_key(|(one, _)| (one.cycles, one.hits))?.0.state);
            for (account, index) in accounts {
                cost.unit = cost.unit.or(account.state.uses_unit().then_some(account.state));
                cost.hits += account.hits;
                cost.cycles += account.cycles;
                cost.stall_cycles += account.stalled;
                cost.idle_cycles += account.idle;
                cost.split += account.split();
                add_more(&mut cost, account, index);
            }
            *profile.phase_cycles.of(cost.phase) += cost.cycles + cost.idle_cycles;
            Some(cost)
        });
        let rows = Vec::from_iter(rows);
        profile.wave_cycles = profile.split_cycles.total();
        // Unplaced instructions have no row.
        let phases = &mut profile.phase_cycles;
        phases.before = profile.wave_cycles - phases.inside - phases.between - phases.after;
        profile.waits =
            super::links::describe(&pairs, &rows, &dispatch.program, profile.wave_cycles);
        profile.rows = rows.into_iter().flatten().collect();
        profile.rows.sort_by_cached_key(|row| Reverse(row.cycles));
        profile
    }
}

impl SummedWave {
    /// Notes the `last` execution so far, and those of its chunk that are `in_scope`.
    #[inline]
    pub(super) fn follow(&mut self, last: Option<&Execution>, in_scope: &[Execution]) {
        let ending =
            |state| if state == WaveState::StoreDrain { WaveState::Message } else { state };
        self.last = last.map(|last| (last.row, ending(last.state)));
        self.is_in_scope |= !in_scope.is_empty();
    }
}

impl Consumer for CostSummer {
    type Wave = SummedWave;

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<SummedWave> {
        start.in_scope.then(SummedWave::default)
    }

    fn chunk(&mut self, wave: &mut SummedWave, chunk: &Chunk<'_>) {
        wave.follow(chunk.all.last(), chunk.in_scope);
        self.count(chunk.in_scope, chunk.releases, |_, _| {});
    }

    fn end(&mut self, wave: SummedWave, end: &WaveEnd<'_>, _: &Context<'_>) {
        self.end_wave(&wave, &end.tail);
    }

    fn merge(&mut self, other: Self) {
        self.absorb(other);
    }
}

impl InParts for CostSummer {}
