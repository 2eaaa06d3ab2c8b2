//! Compares one kernel with its counterpart.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::diagnosis::{self, BoundChange, BriefBound, ReportedFinding};
use super::launches::Group;
use super::loops::{self, LoopChange};
use super::noise::{Change, Estimate};
use super::places::{ChangesByPlace, KindChange, LineChange, PlaceChange};
use super::verdict::{Judgement, TimeChange, TimeVerdict};
use super::work::{self, Work};
use crate::{DispatchSummary, Entry, Pipe, Profile, Split, Time, fraction};

/// A kernel in both captures. Its time is that of all its launches, and the figures per wave are
/// those of a typical one. Lists of changes have the greatest first, and omit what is equal.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    /// The kernel in the first capture.
    pub before: Side,
    /// The kernel in the second.
    pub after: Side,
    /// Whether it got faster.
    pub verdict: TimeVerdict,
    /// Why the verdict is `not_comparable` or `inconclusive`, and what to do about it.
    pub reason: Option<String>,
    /// Its time.
    pub time_cycles: TimeChange,
    /// What bounds it. Null if the two times cannot be compared.
    pub bound: Option<BoundChange>,
    /// The findings whose kind only the second report has. A report has at most four, and only
    /// those that its bound admits, so the pattern itself may be older. The three lists of
    /// findings are empty if `bound` is null, or if a side shows too little to have findings.
    pub findings_came: Vec<ReportedFinding>,
    /// The findings whose kind only the first report has. The pattern itself may remain.
    pub findings_gone: Vec<ReportedFinding>,
    /// The findings of the second report whose kind the first has too.
    pub findings_kept: Vec<ReportedFinding>,
    /// How its launches divide the work among waves differently. If they do, no figure per wave has
    /// a verdict.
    pub launch_differences: Vec<String>,
    /// Whether the scope takes anything of both. If not, the figures per wave say nothing.
    pub is_in_scope: bool,
    /// Mean wave life. It is not a time: it falls when each wave does less.
    pub wave_life_cycles: Estimate,
    /// The parts of wave life.
    pub split: Vec<PartChange>,
    /// The loops, changed or not: those of the first capture by cost, then the new ones.
    pub loops: Vec<LoopChange>,
    /// The matrix pipe, if both use it.
    pub matrix: Option<PipeChange>,
    /// The vector ALU, if neither does.
    pub valu: Option<PipeChange>,
    /// Instructions by mnemonic.
    pub kinds: Vec<KindChange>,
    /// Source lines, if both have a line table.
    pub lines: Vec<LineChange>,
    /// Single instructions.
    pub instructions: Vec<PlaceChange>,
    /// Whether `loops`, `kinds`, `lines` or `instructions` is cut short.
    pub truncated: bool,
}

/// A kernel in one capture.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Side {
    /// The number of its typical launch, as `--dispatch` takes it.
    pub dispatch: String,
    /// The kernel's demangled name.
    pub kernel: String,
    /// The GPU.
    pub target: String,
    /// The time of its launches.
    pub time: Time,
    /// The waves behind the other figures.
    pub measured_waves: u64,
    /// Their workgroups, each of which is one sample of the noise.
    pub workgroups: u64,
    /// Whether those waves are complete. If none is, the figures cover what there is of them.
    pub complete: bool,
    /// The trace entries of a traced wave.
    pub instructions_per_wave: f64,
    /// The vector registers allocated per thread.
    pub vgprs: Option<u32>,
    /// The LDS of a workgroup.
    pub lds_bytes: Option<u32>,
    /// The most waves that one SIMD held at once.
    pub peak_waves_per_simd: Option<u32>,
    /// The dispatches that it stands for, as indexes into those of its capture. The one
    /// with the typical launch is first.
    #[serde(skip)]
    pub indexes: Vec<usize>,
}

/// One part of wave life.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PartChange {
    /// `issuing`, `stalled`, `waiting` or `idle`.
    pub state: &'static str,
    /// The unit, or what is waited for, in words; empty for `idle`.
    pub part: &'static str,
    /// Its cycles.
    pub cycles_per_wave: Change,
}

/// The matrix pipe or the vector ALU.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PipeChange {
    /// The fraction of resident cycles in which it was busy.
    pub utilisation: Change,
    /// Every entry of the idle ledger, in the ledger's order.
    pub ledger: Vec<EntryChange>,
}

/// One entry of the idle ledger.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct EntryChange {
    /// The entry.
    pub entry: Entry,
    /// The pipe's idle cycles under it, over the measured waves.
    pub idle_cycles_per_wave: Change,
    /// A wave's own cycles in that state, whether or not the pipe was idle.
    pub cycles_per_wave: Change,
}

impl Side {
    /// `summary` is that of the typical launch of `group`.
    pub(super) fn of(group: &Group<'_>, summary: &DispatchSummary) -> Self {
        let typical = group.typical().index;
        let mut others = BTreeSet::from_iter(group.members.iter().map(|member| member.index));
        others.remove(&typical);
        Self {
            dispatch: summary.number.clone(),
            kernel: summary.kernel.clone(),
            target: summary.target.clone(),
            time: group.time(),
            indexes: [typical].into_iter().chain(others).collect(),
            measured_waves: summary.measured_waves,
            workgroups: summary.workgroups,
            complete: summary.counts.complete > 0,
            instructions_per_wave: fraction(summary.instructions, summary.waves()),
            vgprs: summary.resources.vgprs,
            lds_bytes: summary.resources.lds_bytes,
            peak_waves_per_simd: summary.peak_waves_per_simd,
        }
    }
}

impl Comparison {
    pub(super) fn of(
        groups: &[Group<'_>; 2],
        work: [Work<'_>; 2],
        judgement: Judgement,
        top: usize,
    ) -> Self {
        let [before, after] = work.map(|side| side.summary);
        let costs = work.map(|side| side.part);
        let lives = costs.map(|costs| fraction(costs.wave_cycles, costs.measured_waves));
        let [old_groups, new_groups] = costs.map(|costs| {
            Vec::from_iter(costs.workgroups.iter().map(|group| (group.waves, group.wave_cycles)))
        });
        let loops = loops::pair(costs);
        let ChangesByPlace { mut instructions, mut kinds, mut lines } =
            ChangesByPlace::of(costs, &loops);
        if costs.iter().any(|costs| costs.recorded.is_some()) {
            // Those totals are of more waves than the measured ones.
            (instructions, kinds, lines) = Default::default();
        }
        let mut split = parts(costs);
        if before.has_stalls != after.has_stalls {
            // One side counts its stalls as issue.
            split.retain(|part| !["issuing", "stalled"].contains(&part.state));
        }
        rank(&mut split, usize::MAX, |one| one.cycles_per_wave);
        let truncated = (loops.len() > top)
            | rank(&mut instructions, top, |one| one.cycles_per_wave)
            | rank(&mut kinds, top, |one| one.cycles_per_wave)
            | rank(&mut lines, top, |one| one.cycles_per_wave);
        let mut wave_life_cycles = Estimate::of(lives, [&old_groups, &new_groups]);
        let mut loops =
            Vec::from_iter(loops.iter().take(top).map(|&pair| LoopChange::of(costs, pair)));
        let Judgement { time, verdict, reason } = judgement;
        let is_judged = time.noise.is_some();
        let is_in_scope = work
            .iter()
            .all(|side| side.part.measured_waves > 0 || side.profile.measured_waves == 0);
        let launch_differences =
            if is_judged { work::launch_differences(work) } else { Vec::new() };
        if !is_judged || !is_in_scope || !launch_differences.is_empty() {
            let periods = loops.iter_mut().filter_map(|one| one.period_cycles.as_mut());
            periods.chain([&mut wave_life_cycles]).for_each(Estimate::withdraw_verdict);
        }
        let wholes = is_judged.then(|| work.map(|side| side.whole));
        let bounds = wholes.map(|sides| sides.map(|side| BriefBound::of(&side.bound)));
        let [findings_came, findings_gone, findings_kept] =
            wholes.map(diagnosis::findings).unwrap_or_default();
        Self {
            before: Side::of(&groups[0], before),
            after: Side::of(&groups[1], after),
            verdict,
            reason,
            time_cycles: time,
            bound: bounds.map(|[before, after]| BoundChange { before, after }),
            findings_came,
            findings_gone,
            findings_kept,
            launch_differences,
            is_in_scope,
            wave_life_cycles,
            split,
            loops,
            matrix: PipeChange::of(costs, |costs| costs.matrix.as_ref()),
            valu: PipeChange::of(costs, |costs| costs.valu.as_ref()),
            kinds,
            lines,
            instructions,
            truncated,
        }
    }

    /// Whether the two are sound launches of one problem, so that their other figures are of use.
    pub fn is_judged(&self) -> bool {
        self.time_cycles.noise.is_some()
    }
}

impl PipeChange {
    fn of(costs: [&Profile; 2], pipe: impl Fn(&Profile) -> Option<&Pipe>) -> Option<Self> {
        let pipes = [pipe(costs[0])?, pipe(costs[1])?];
        let ledger = Entry::ALL.iter().map(|&entry| EntryChange {
            entry,
            idle_cycles_per_wave: per_wave(costs, pipes.map(|pipe| pipe.idle_cycles[entry])),
            cycles_per_wave: per_wave(costs, pipes.map(|pipe| pipe.wave_cycles[entry])),
        });
        let utilisation = Change::of(pipes.map(|pipe| pipe.utilisation));
        Some(Self { utilisation, ledger: ledger.collect() })
    }
}

pub(super) fn per_wave(costs: [&Profile; 2], sums: [u64; 2]) -> Change {
    Change::of([0, 1].map(|side| fraction(sums[side], costs[side].measured_waves)))
}

fn parts(costs: [&Profile; 2]) -> Vec<PartChange> {
    let flat = |split: &Split| {
        let states = [
            ("issuing", split.issuing.parts()),
            ("stalled", split.stalled.parts()),
            ("waiting", split.waiting.parts()),
            ("idle", vec![("", split.idle)]),
        ];
        states
            .into_iter()
            .flat_map(|(state, parts)| parts.into_iter().map(move |part| (state, part)))
    };
    let both = flat(&costs[0].split_cycles).zip(flat(&costs[1].split_cycles));
    let change = |((state, (part, old)), (_, (_, new)))| PartChange {
        state,
        part,
        cycles_per_wave: per_wave(costs, [old, new]),
    };
    both.map(change).collect()
}

/// Keeps the `top` greatest changes, and says whether there were more.
fn rank<T>(all: &mut Vec<T>, top: usize, change: impl Fn(&T) -> Change) -> bool {
    all.retain(|one| change(one).growth() != 0.0);
    all.sort_by(|one, other| change(other).growth().abs().total_cmp(&change(one).growth().abs()));
    let truncated = all.len() > top;
    all.truncate(top);
    truncated
}
