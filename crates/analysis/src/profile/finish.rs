//! Turns the sums over all waves into [`Costs`].

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use wavesight_isa::{PipeCycles, mnemonic};
use wavesight_sqtt::Pc;

use super::sites::{Role, Site, Sums};
use super::tally::Tally;
use crate::barriers::Lateness;
use crate::loops::Nest;
use crate::pipe::Unit;
use crate::waits::Pair;
use crate::{
    Barrier, Costs, Entry, InstructionCost, Phases, Pipe, Split, Spot, WaitLink, fraction,
    workgroups,
};

impl Tally {
    pub fn finish(mut self, spot: impl FnMut(Pc) -> Spot) -> Costs {
        if self.waves.is_empty() {
            return Costs::default();
        }
        self.settle_all();
        let usual_ages = self.blame.usual_ages();
        let pairs = std::mem::take(&mut self.blame).finish(usual_ages);
        for (&(wait, _), pair) in &pairs {
            let owned = pair.shared_cycles + pair.shared_hits * self.issue_slot;
            self.sites.move_to_cause(wait, pair.memory, owned);
        }
        let unit = if self.has_matrix { Unit::Matrix } else { Unit::Valu };
        let mut split = Split::default();
        self.sites.all.iter().for_each(|site| split += site.split());
        let life = split.total();
        let mut rows = self.rows(unit, life, spot);
        let nest = Nest::find(&self.flow, &rows);
        nest.place(&mut rows);
        let mut phases = Phases::default();
        rows.iter().for_each(|row| *phases.of(row.phase) += row.cycles + row.idle_cycles);
        // Unplaced instructions have no row.
        phases.before = life - phases.inside - phases.between - phases.after;
        let pipe = Some(self.pipe(unit, &rows));
        let (matrix, valu) = if self.has_matrix { (pipe, None) } else { (None, pipe) };
        let mut costs = Costs {
            measured_waves: self.waves.len() as u64,
            wave_cycles: life,
            split_cycles: split,
            phase_cycles: phases,
            loops: nest.loops(&rows, life),
            matrix,
            valu,
            waits: Self::links(&pairs, &rows, &nest, life),
            barriers: self.barriers(&rows, life),
            workgroups: workgroups::group(self.waves, &nest.back_edges().collect()),
            back_pressure: self.pressure,
            hotspots: rows,
            usual_ages,
        };
        costs.hotspots.sort_by_cached_key(|row| Reverse(row.cycles));
        costs
    }

    /// The executed instructions by PC, each with all its sites.
    fn rows(
        &self,
        unit: Unit,
        life: u64,
        mut spot: impl FnMut(Pc) -> Spot,
    ) -> Vec<InstructionCost> {
        let numbered = self.sites.all.iter().zip(0..);
        let mut sites = Vec::from_iter(numbered.filter(|(site, _)| site.node != 0));
        sites.sort_unstable_by_key(|(site, _)| (site.pc, site.category, site.kind));
        let rows = sites.chunk_by(|one, other| one.0.pc == other.0.pc).map(|sites| {
            let first = sites[0].0;
            let mut row = InstructionCost::new(spot(first.pc), first.category);
            row.is_matrix = first.is_matrix();
            row.semantics = *first.semantics;
            let all = sites.iter().map(|&(site, _)| site);
            let usual = all.max_by_key(|site| (site.sums.cycles, site.sums.hits));
            row.kind = usual.unwrap_or(first).kind;
            for &(site, number) in sites {
                row.hits += site.sums.hits;
                row.cycles += site.sums.cycles;
                row.stall_cycles += site.sums.stalled;
                row.idle_cycles += site.sums.idle;
                row.split += site.split();
                if site.kind.is_scalar_work(site.semantics.unit) {
                    row.scalar_ledger_cycles += self.sweep.shares(unit, 2 * number).idle_cycles();
                }
                for (account, entry) in [(2 * number, site.entry), (2 * number + 1, Entry::Nothing)]
                {
                    let shares = self.sweep.shares(unit, account);
                    row.ledger[entry] += shares.idle_cycles();
                    row.covered_cycles = row.covered_cycles.saturating_add(shares.covered_cycles);
                }
            }
            row.ledger_cycles = row.ledger.total();
            row.share = fraction(row.cycles, life);
            row
        });
        rows.collect()
    }

    fn pipe(&self, unit: Unit, rows: &[InstructionCost]) -> Pipe {
        let mut pipe = self.sweep.pipe(unit);
        let mut unknown = BTreeSet::new();
        for site in &self.sites.all {
            pipe.wave_cycles[site.entry] += site.sums.cycles;
            pipe.wave_cycles.nothing += site.sums.idle;
            if site.is_matrix() || (unit == Unit::Valu && site.role == Role::Valu) {
                pipe.instructions += site.sums.hits;
            }
            if site.role == Role::Matrix(PipeCycles::Unknown) {
                let text = row_at(rows, site.pc).map(|row| &row.spot.instruction);
                unknown.extend(text.map(|text| mnemonic(text)));
            }
        }
        pipe.work_cycles = self.work[unit as usize];
        pipe.unknown_opcodes = unknown.into_iter().map(String::from).collect();
        pipe
    }

    fn links(
        pairs: &FxHashMap<(Pc, Pc), Pair>,
        rows: &[InstructionCost],
        nest: &Nest<'_>,
        life: u64,
    ) -> Vec<WaitLink> {
        let mut links = Vec::from_iter(pairs.iter().filter_map(|(&(wait, load), pair)| {
            let (wait, load) = (row_at(rows, wait)?, row_at(rows, load)?);
            let share_a_loop = !wait.loops.is_empty() && wait.loops.first() == load.loops.first();
            let wraps = nest.precedes(wait.spot.pc, load.spot.pc);
            let idle = u128::from(wait.ledger_cycles - wait.ledger.nothing);
            Some(WaitLink {
                wait: wait.spot.clone(),
                load: load.spot.clone(),
                memory: pair.memory,
                cycles: pair.cycles,
                share: fraction(pair.cycles, life),
                ledger_cycles: (idle * u128::from(pair.cycles) / u128::from(wait.cycles.max(1)))
                    as u64,
                hits: pair.hits,
                waited_hits: pair.waited_hits,
                shared_hits: pair.shared_hits,
                released: pair.released,
                median_distance_cycles: pair.distances.summary()?.median,
                from_earlier_iteration: share_a_loop
                    && (wraps || 2 * pair.repeated_hits > pair.hits),
            })
        }));
        links.sort_unstable_by_key(|link| (Reverse(link.cycles), link.wait.pc, link.load.pc));
        links
    }

    fn barriers(&self, rows: &[InstructionCost], life: u64) -> Vec<Barrier> {
        let site = |account: u32| &self.sites.all[account as usize / 2];
        let barriers = self.sites.all.iter().filter(|site| site.role == Role::Barrier);
        let mut by_pc = BTreeMap::from_iter(barriers.map(|site| (site.pc, Lateness::default())));
        for (&account, lateness) in &self.meetings.0 {
            let all = by_pc.entry(site(account).pc).or_default();
            all.merge(lateness, |account| site(account).node);
        }
        let mut barriers = Vec::from_iter(by_pc.into_iter().filter_map(|(pc, lateness)| {
            let row = row_at(rows, pc)?;
            let places = lateness.accounts.iter().filter(|&(&node, _)| node != 0);
            let longest = places.map(|(&node, &cycles)| (cycles, site(2 * node).pc)).max();
            Some(Barrier {
                spot: row.spot.clone(),
                hits: row.hits,
                cycles: row.cycles,
                share: fraction(row.cycles, life),
                meetings: lateness.meetings,
                spread_cycles: lateness.last_wave_cycles.total(),
                last_wave_counts: lateness.last_wave_counts,
                last_wave_cycles: lateness.last_wave_cycles,
                last_wave_spot: longest.and_then(|(_, pc)| Some(row_at(rows, pc)?.spot.clone())),
            })
        }));
        barriers.sort_by_key(|barrier| Reverse(barrier.cycles));
        barriers
    }
}

fn row_at(rows: &[InstructionCost], pc: Pc) -> Option<&InstructionCost> {
    rows.binary_search_by_key(&pc, |row| row.spot.pc).ok().map(|index| &rows[index])
}

impl Site {
    fn split(&self) -> Split {
        let Sums { cycles, stalled, idle, .. } = self.sums;
        let mut split = Split { idle, ..Split::default() };
        split.add(self.kind, cycles, stalled);
        split
    }
}
