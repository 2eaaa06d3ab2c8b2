//! What two launches computed, which decides whether their times and their waves compare.

use std::collections::BTreeMap;

use super::instructions::{mnemonic, shared_mix};
use super::launches::Member;
use crate::{DispatchAnalysis, DispatchSummary, Profile, fraction};

/// Launches whose matrix FLOPs differ by more than this factor solve different problems.
const MOST_FLOPS_RATIO: f64 = 2.0;
/// Kernels with different names must have this share of their executed mnemonics in common.
const LEAST_SHARED_MIX: f64 = 0.5;
/// Waves do the same work if their matrix FLOPs differ by no more than this factor or, without
/// any, their instructions by no more than the next.
const MOST_WAVE_FLOPS_RATIO: f64 = 1.1;
const MOST_WAVE_INSTRUCTIONS_RATIO: f64 = 2.0;

/// One launch, with every instruction that it executed.
#[derive(Clone, Copy)]
pub(super) struct Work<'a> {
    pub member: Member<'a>,
    pub whole: &'a DispatchAnalysis,
    pub summary: &'a DispatchSummary,
    pub profile: &'a Profile,
    /// The part of `profile` that lies in the scope. It does not affect the verdict.
    pub part: &'a Profile,
}

fn differ([one, other]: [f64; 2], most_ratio: f64) -> bool {
    one.max(other) > most_ratio * one.min(other)
}

impl<'a> Work<'a> {
    /// `analysis` is what the scope takes of `member`.
    pub fn of(member: Member<'a>, analysis: &'a DispatchAnalysis) -> Self {
        let whole = analysis.whole.as_deref().unwrap_or(analysis);
        Self {
            member,
            whole,
            summary: &whole.summary,
            profile: &whole.profile,
            part: &analysis.profile,
        }
    }

    /// `None` if some instruction is not known, or does not say.
    fn matrix_flops_per_wave(&self) -> Option<f64> {
        if self.profile.rows.is_empty() || self.summary.unplaced_instructions > 0 {
            return None;
        }
        let rows = self.profile.rows.iter().map(|row| (&row.semantics, row.hits));
        Some(crate::work::matrix_flops(rows)? / self.profile.row_totals().0.max(1) as f64)
    }

    /// Each mnemonic's share of the executed instructions.
    fn mix(&self) -> BTreeMap<&str, f64> {
        let rows = &self.profile.rows;
        let all = rows.iter().map(|row| row.hits).sum();
        let mut mix = BTreeMap::new();
        for row in rows {
            *mix.entry(mnemonic(&row.instruction.text)).or_default() += fraction(row.hits, all);
        }
        mix
    }
}

/// Why the two ran on different GPUs, if they did. What is unknown of a GPU is no difference.
pub(super) fn other_gpu([old, new]: [&DispatchSummary; 2], [a, b]: [&str; 2]) -> Option<String> {
    let share_a_model = old.gpu.models().any(|model| new.gpu.models().any(|it| it == model));
    let differ = old.target != new.target && !share_a_model;
    differ.then(|| format!("{a} ran on {} and {b} on {}.", old.target, new.target))
}

/// The matrix FLOPs of each whole launch, for each shader engine.
fn matrix_flops([old, new]: [Work<'_>; 2]) -> Option<[f64; 2]> {
    let [old_launch, new_launch] =
        [old, new].map(|side| side.member.launch.filter(|it| it.is_whole));
    let launches = [old_launch?, new_launch?];
    let per_wave = [old.matrix_flops_per_wave()?, new.matrix_flops_per_wave()?];
    let per_engine = |engines: [usize; 2]| {
        [0, 1]
            .map(|side| per_wave[side] * launches[side].waves as f64 / engines[side].max(1) as f64)
    };
    let per_traced = per_engine(launches.map(|launch| launch.engines));
    let per_busy = per_engine(launches.map(|launch| launch.busy_engines));
    // A small launch leaves engines empty, and the side that traces more engines shows more such.
    let is_artefact =
        launches[0].engines != launches[1].engines && !differ(per_busy, MOST_FLOPS_RATIO);
    Some(if is_artefact { per_busy } else { per_traced })
}

/// Why the two solve different problems, if they do.
pub(super) fn other_problem([old, new]: [Work<'_>; 2], [a, b]: [&str; 2]) -> Option<String> {
    if let Some([before, after]) = matrix_flops([old, new])
        && differ([before, after], MOST_FLOPS_RATIO)
    {
        let (more, less) = if before > after { (a, b) } else { (b, a) };
        let ratio = before.max(after) / before.min(after);
        let decimals = usize::from(ratio < 10.0);
        return Some(if ratio.is_finite() {
            format!(
                "{more} does {ratio:.decimals$} times the matrix arithmetic of {less}, so it solves another problem."
            )
        } else {
            format!(
                "{more} does matrix arithmetic and {less} does none, so nothing shows that they solve one problem."
            )
        });
    }
    let (old_mix, new_mix) = (old.mix(), new.mix());
    if old.summary.kernel == new.summary.kernel || old_mix.is_empty() || new_mix.is_empty() {
        return None;
    }
    let shared = shared_mix(&old_mix, &new_mix);
    (shared < LEAST_SHARED_MIX).then(|| {
        format!(
            "They are different kernels: their names differ, and they have only {:.0}% of their \
             instruction mix in common.",
            (100.0 * shared).floor()
        )
    })
}

/// The ways in which the two divide their work among waves differently.
pub(super) fn launch_differences(sides @ [old, new]: [Work<'_>; 2]) -> Vec<String> {
    let mut differences = Vec::new();
    if let Some((before, after)) = old.member.launch.zip(new.member.launch)
        && old.member.differs_in_size(&new.member)
    {
        let (before, after) = (before.waves_per_engine(), after.waves_per_engine());
        differences.push(format!("{before:.0} → {after:.0} waves on an engine"));
    }
    if let [Some(before), Some(after)] = sides.map(|side| side.summary.resources.workgroup_size)
        && before != after
    {
        differences.push(format!("workgroups of {before} → {after} threads"));
    }
    // Waves that share a SIMD with more others live longer, even if the kernel takes less time.
    if let [Some(before), Some(after)] = sides.map(|side| side.summary.peak_waves_per_simd)
        && before != after
    {
        differences.push(format!("{before} → {after} waves on a SIMD"));
    }
    let (unit, work, most_ratio) = match sides.map(|side| side.matrix_flops_per_wave()) {
        [Some(before), Some(after)] if before > 0.0 && after > 0.0 => {
            ("matrix arithmetic", [before, after], MOST_WAVE_FLOPS_RATIO)
        }
        _ => {
            let each = sides.map(|side| fraction(side.summary.instructions, side.summary.waves()));
            ("instructions", each, MOST_WAVE_INSTRUCTIONS_RATIO)
        }
    };
    if work[0] > 0.0 && work[1] > 0.0 && differ(work, most_ratio) {
        differences.push(format!("{:.2} times the {unit} in a wave", work[1] / work[0]));
    }
    differences
}
