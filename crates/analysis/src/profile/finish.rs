//! Turns the sums of a [`Profiler`] into a [`Profile`].

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavesight_isa::{self as isa, Control, PipeCycles, mnemonic};
use wavesight_model::{Dispatch, LoopTimes, Program, WaveState};

use super::summer::Account;
use super::{Profile, Profiler};
use crate::barriers::Lateness;
use crate::pipe::Unit;
use crate::{Barrier, Entry, Loop, Pipe, fraction};

impl Profiler {
    /// The profile of the waves of `dispatch` that it has seen, whose loops took these `times`.
    pub fn finish(mut self, dispatch: &Dispatch, times: &LoopTimes) -> Profile {
        if self.summer.waves == 0 {
            return Profile::default();
        }
        self.settle_all();
        let rows = dispatch.program.rows();
        let has_matrix =
            self.has_matrix || rows.iter().any(|row| row.semantics.pipe_cycles.is_some());
        let unit = if has_matrix { Unit::Matrix } else { Unit::Valu };
        let mut profile = self.summer.finish_with(dispatch, |row, account, index| {
            let [own, idle] =
                [2 * index, 2 * index + 1].map(|account| self.sweep.shares(unit, account));
            row.ledger[Entry::of(account.state)] += own.idle_cycles();
            row.ledger.nothing += idle.idle_cycles();
            row.covered_cycles = row
                .covered_cycles
                .saturating_add(own.covered_cycles)
                .saturating_add(idle.covered_cycles);
            if is_scalar_work(account.state, row.semantics.unit) {
                row.scalar_ledger_cycles += own.idle_cycles();
            }
        });
        *if has_matrix { &mut profile.matrix } else { &mut profile.valu } =
            Some(self.pipe(unit, &profile));
        profile.barriers = self.barriers(&profile, &dispatch.program);
        profile.loops = Loop::all(&profile, &dispatch.program, times);
        Profile { back_pressure: self.pressure, workgroups: times.workgroups.clone(), ..profile }
    }

    fn pipe(&self, unit: Unit, profile: &Profile) -> Pipe {
        let mut pipe = self.sweep.pipe(unit);
        let state = if unit == Unit::Matrix { WaveState::Matrix } else { WaveState::Valu };
        for account in &self.summer.accounts {
            pipe.wave_cycles[Entry::of(account.state)] += account.cycles;
            pipe.wave_cycles.nothing += account.idle;
            pipe.instructions += if account.state == state { account.hits } else { 0 };
        }
        pipe.work_cycles = self.work[unit as usize];
        let unknown = profile
            .rows
            .iter()
            .filter(|row| row.semantics.pipe_cycles == Some(PipeCycles::Unknown));
        let unknown = BTreeSet::from_iter(unknown.map(|row| mnemonic(&row.instruction.text)));
        pipe.unknown_opcodes = unknown.into_iter().map(String::from).collect();
        pipe
    }

    fn barriers(&self, profile: &Profile, program: &Program) -> Vec<Barrier> {
        let account = |number: u32| -> &Account { &self.summer.accounts[number as usize / 2] };
        let mut by_row = FxHashMap::<_, Lateness>::default();
        for (&number, lateness) in &self.meetings.0 {
            by_row.entry(account(number).row).or_default().merge(lateness, |same| same);
        }
        let rows = profile.rows.iter().filter(|row| row.semantics.control == Control::Barrier);
        let mut barriers = Vec::from_iter(rows.map(|row| {
            let lateness = by_row.remove(&row.id).unwrap_or_default();
            let mut places = BTreeMap::new();
            for (&number, cycles) in &lateness.accounts {
                if let Some(late) = program.row(account(number).row) {
                    places.entry(late.instruction.pc).or_insert((0, late)).0 += cycles;
                }
            }
            let longest = places.into_values().max_by_key(|&(cycles, _)| cycles);
            Barrier {
                instruction: Arc::clone(&row.instruction),
                hits: row.hits,
                cycles: row.cycles,
                share: fraction(row.cycles, profile.wave_cycles),
                meetings: lateness.meetings,
                most_waves: lateness.most_waves,
                spread_cycles: lateness.last_wave_cycles.total(),
                last_wave_counts: lateness.last_wave_counts,
                last_wave_cycles: lateness.last_wave_cycles,
                last_wave_instruction: longest.map(|(_, late)| Arc::clone(&late.instruction)),
            }
        }));
        barriers.sort_by_key(|barrier| Reverse(barrier.cycles));
        barriers
    }
}

/// Whether an instruction of `unit` is scalar work or a no-op in `state`, as against waiting for
/// something else or being a vector instruction that is skipped.
pub(crate) fn is_scalar_work(state: WaveState, unit: isa::Unit) -> bool {
    use WaveState::{Branch, OtherWait, Salu, Smem};
    use isa::Unit::{Lds, Matrix, Valu, Vmem};
    matches!(state, Salu | Smem | Branch | OtherWait) && !matches!(unit, Matrix | Valu | Vmem | Lds)
}
