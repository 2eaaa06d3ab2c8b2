//! Whether a kernel got faster, and whether a change may pass.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_model::{Time, median};

use super::launches::Group;
use super::noise::{self, Change};
use super::work::{self, Work};
use super::{Comparison, Diff, Side};

/// Two times are the same only if their noise is at most this fraction of the first.
const MOST_NOISE_FOR_SAME: f64 = 0.05;
/// Two times in microseconds differ for certain beyond this fraction, since each is good to 2%.
const MOST_MICROSECONDS_ERROR: f64 = 0.04;

/// What can be said of a kernel's time in two captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TimeVerdict {
    /// The GPUs, the problems or the kernels differ.
    NotComparable,
    /// A side is damaged or has no time, or the noise hides the answer.
    Inconclusive,
    /// The time fell by more than the noise.
    Faster,
    /// The time grew by more than the noise.
    Slower,
    /// The time changed by no more than the noise, which is at most 5%.
    Same,
}

/// A kernel's time in both captures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TimeChange {
    /// In the first; of several launches, the median. Null if a launch has no time.
    pub before: Option<f64>,
    /// In the second.
    pub after: Option<f64>,
    /// The change that chance can explain. Null if the two times cannot be compared.
    pub noise: Option<f64>,
    /// By how much `after` may be too low, since the second capture traces fewer engines.
    #[serde(skip)]
    untraced_cycles: f64,
}

impl TimeChange {
    /// Both times, if both are known.
    pub fn change(&self) -> Option<Change> {
        Some(Change::of([self.before?, self.after?]))
    }
}

/// The verdict on one pair.
pub(super) struct Judgement {
    pub time: TimeChange,
    pub verdict: TimeVerdict,
    pub reason: Option<String>,
}

/// `has_faults` says of each capture whether it has files that could not even be given to a run.
/// The reason calls the two by their `names`.
pub(super) fn judge(
    groups: &[Group<'_>; 2],
    work: [Work<'_>; 2],
    has_faults: [bool; 2],
    names: [&str; 2],
) -> Judgement {
    let times = [0, 1].map(|side| groups[side].all_times());
    let [before, after] = [0, 1].map(|side| median(times[side].clone()?));
    let untraced = [0, 1].map(|side| untraced_cycles(&groups[side], &groups[1 - side]));
    let noise = times[0].as_ref().zip(times[1].as_ref()).map(|(a, b)| noise::of_times([a, b]));
    let noise = noise.map(|noise| noise + untraced[0] + untraced[1]);
    let time = TimeChange { before, after, noise, untraced_cycles: untraced[1] };
    let unjudged = |verdict, reason| Judgement {
        time: TimeChange { noise: None, ..time },
        verdict,
        reason: Some(capitalised(reason)),
    };

    if let Some(reason) = work::other_gpu(work.map(|side| side.summary), names) {
        return unjudged(TimeVerdict::NotComparable, reason);
    }
    let is_damaged = [0, 1].map(|side| is_damaged(&groups[side], has_faults[side]));
    let flaws = [0, 1].map(|side| flaw(names[side], &groups[side], has_faults[side]));
    // What is left of a damaged launch says nothing about the size of its problem.
    if let Some(reason) = work::other_problem(work, names).filter(|_| is_damaged == [false; 2]) {
        return unjudged(TimeVerdict::NotComparable, reason);
    }
    let (Some((change, noise)), [None, None]) = (time.change().zip(noise), &flaws) else {
        return unjudged(
            TimeVerdict::Inconclusive,
            Vec::from_iter(flaws.into_iter().flatten()).join(" "),
        );
    };
    let verdict = match change.growth() {
        growth if growth > noise => TimeVerdict::Slower,
        growth if growth < -noise => TimeVerdict::Faster,
        _ if noise <= MOST_NOISE_FOR_SAME * change.before => TimeVerdict::Same,
        _ => TimeVerdict::Inconclusive,
    };
    // Most of B's launches being slower is a regression, whichever of A's they stand for.
    let is_regression = verdict == TimeVerdict::Slower && groups[0].variants == 1;
    if let Some(reason) = unpaired(groups, names).filter(|_| !is_regression) {
        return unjudged(TimeVerdict::Inconclusive, reason);
    }
    if let Some(reason) = other_clock(groups, verdict, names) {
        return unjudged(TimeVerdict::Inconclusive, reason);
    }
    let reason = (verdict == TimeVerdict::Inconclusive).then(|| {
        if 2.0 * (untraced[0] + untraced[1]) > noise {
            "One side traces fewer shader engines, and may lack the slowest. Trace the same engines \
             on both sides."
        } else if groups.iter().all(|group| group.members.len() > 1) {
            "The launches differ too much among themselves. Record more of them, and only warm ones."
        } else {
            "Single launches of a short kernel differ by this much. Record several launches on each \
             side, or a larger problem."
        }
    });
    Judgement { time, verdict, reason: reason.map(String::from) }
}

fn capitalised(mut sentence: String) -> String {
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    sentence
}

/// Why the launches of the two do not pair up, if either mixes several sizes or versions.
pub(super) fn unpaired(groups: &[Group<'_>; 2], [a, b]: [&str; 2]) -> Option<String> {
    let [old, new] = groups.each_ref().map(|group| group.variants);
    (old.max(new) > 1).then(|| {
        format!(
            "The kernel's launches do not pair up: its distinct sizes and versions number {old} in \
             {a} and {new} in {b}. Choose one dispatch on each side."
        )
    })
}

/// By how much the time of `group` may be too low, if it is traced on fewer engines than `other`.
/// It may lack the slowest engine, and `other` shows how much engines differ.
fn untraced_cycles(group: &Group<'_>, other: &Group<'_>) -> f64 {
    let spread = || median(other.launches().map(|launch| launch.engine_spread_cycles as f64));
    (group.engines() < other.engines()).then(spread).flatten().unwrap_or(0.0)
}

/// Why a `verdict` on cycles does not hold, if the microseconds moved the other way.
fn other_clock(groups: &[Group<'_>; 2], verdict: TimeVerdict, [a, b]: [&str; 2]) -> Option<String> {
    let [old, new] = groups.each_ref().map(|group| group.time());
    let growth = Change::of([old.microseconds?, new.microseconds?]).relative()?;
    let contradicts = match verdict {
        TimeVerdict::Faster => growth > MOST_MICROSECONDS_ERROR,
        TimeVerdict::Slower => growth < -MOST_MICROSECONDS_ERROR,
        _ => false,
    };
    let megahertz = |time: Time| Some(time.cycles? as f64 / time.microseconds?);
    let (before, after) = (megahertz(old)?, megahertz(new)?);
    contradicts.then(|| {
        format!(
            "Cycles and microseconds moved in opposite directions, since {a} ran at {before:.0} MHz \
             and {b} at {after:.0} MHz. Record both with the GPU warm, or at one fixed clock."
        )
    })
}

fn is_damaged(group: &Group<'_>, has_faults: bool) -> bool {
    has_faults || group.members.iter().any(|member| member.summary.is_damaged)
}

/// Why the side called `name` cannot be compared with anything.
pub(super) fn flaw(name: &str, group: &Group<'_>, has_faults: bool) -> Option<String> {
    let flaw = if is_damaged(group, has_faults) {
        Some(format!("{name} is damaged, cut short or incomplete, as its check says."))
    } else if group.all_times().is_none() {
        Some(format!("{name} has no time, since it does not hold the start and end of every wave."))
    } else if !group.typical().is_traced() {
        let advice = match group.typical().summary.counts.are_without_detail() {
            true => "Its check says why.",
            false => "Trace more shader engines.",
        };
        Some(format!(
            "No wave of {name} has instructions, so nothing shows that it solves the same problem. \
             {advice}"
        ))
    } else {
        None
    };
    flaw.map(capitalised)
}

/// Whether a change may pass, given the most by which a kernel may get slower.
#[derive(Clone, Copy, Debug)]
pub enum Gate<'a> {
    /// Every kernel was compared, and none grew by more.
    Pass,
    /// This pair is slower by more than is allowed.
    Slower(&'a Comparison),
    /// This pair could not be compared, or grew by more than is allowed but within the noise.
    Unjudged(&'a Comparison),
    /// This kernel of the first capture is not in the second.
    Absent(&'a Side),
    /// Damage outside the pairs may hide a kernel: 0 in the first capture, 1 in the second.
    Damaged(usize),
}

impl Diff {
    /// Judges the change, which may make a kernel slower by `fraction` of its time.
    pub fn gate(&self, fraction: f64) -> Gate<'_> {
        let grew = |pair: &Comparison, allowance: f64| {
            pair.time_cycles
                .change()
                .is_some_and(|time| time.growth() + allowance > fraction * time.before)
        };
        let pairs = || self.dispatches.iter();
        let slower = pairs().find(|pair| pair.verdict == TimeVerdict::Slower && grew(pair, 0.0));
        let unjudged =
            pairs().find(|pair| !pair.is_judged() || grew(pair, pair.time_cycles.untraced_cycles));
        let damaged =
            [&self.check_before, &self.check_after].iter().position(|check| check.is_damaged());
        (slower.map(Gate::Slower))
            .or(unjudged.map(Gate::Unjudged))
            .or(self.only_before.first().map(Gate::Absent))
            .or(damaged.map(Gate::Damaged))
            .unwrap_or(Gate::Pass)
    }
}
