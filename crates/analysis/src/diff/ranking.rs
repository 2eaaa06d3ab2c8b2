//! Ranks any number of variants by their kernels' time, with the pairing and the verdicts of a diff.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use wavesight_model::median;

use super::launches::{self, Group};
use super::verdict::{self, Judgement, TimeChange, TimeVerdict};
use super::work::{self, Work};
use super::{BriefBound, LaunchRef, Subject};
use crate::{DispatchAnalysis, Time};

/// The result of `wavesight compare`.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Ranking {
    /// The kernels of the first variant, from the one with the most time down. If that variant is
    /// of no use, they are those of the first sound one.
    pub kernels: Vec<KernelRanking>,
}

/// One kernel in every variant. Each of its versions and sizes has a ranking of its own.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KernelRanking {
    /// Its demangled name in the variant that the kernels are taken from.
    pub kernel: String,
    /// The number of its typical launch there.
    pub dispatch: String,
    /// The ranked variants from the fastest down, and then the others in the order given.
    pub variants: Vec<Standing>,
}

/// How one variant did.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Standing {
    /// Its path, or what else it was called.
    pub name: String,
    /// Its position among the given variants, from 0.
    pub index: usize,
    /// Its rank, from 1. Variants within the noise of each other can share one, and all that the
    /// fastest does not beat have rank 1. Null if it is not ranked.
    pub rank: Option<usize>,
    /// The verdict of a diff from the fastest variant to it. Null for that one, and without a rank.
    pub verdict: Option<TimeVerdict>,
    /// The times and the noise of that diff.
    pub time_cycles: Option<TimeChange>,
    /// Why it is not ranked, or why the verdict is `inconclusive` or `not_comparable`.
    pub reason: Option<String>,
    /// The kernel's name in it. Null if it has no such kernel.
    pub kernel: Option<String>,
    /// The number of its typical launch, as `--dispatch` takes it.
    pub dispatch: Option<String>,
    /// The time of its launches.
    pub time: Option<Time>,
    /// What bounds its typical launch. Null without a rank.
    pub bound: Option<BriefBound>,
    /// The utilisation of that launch's matrix pipe, if it uses that.
    pub matrix_utilisation: Option<f64>,
    /// The utilisation of its vector ALU, if it does not.
    pub valu_utilisation: Option<f64>,
}

/// One of the captures to rank.
pub struct Entrant<'a> {
    /// What the user calls it.
    pub name: &'a str,
    /// The capture, or why it cannot be read.
    pub subject: Result<Subject<'a>, String>,
}

/// A variant's launches of one kernel, which have a time that can be trusted.
struct Timed<'a> {
    index: usize,
    group: Group<'a>,
    analysis: Arc<DispatchAnalysis>,
}

/// Why a variant has no rank for one kernel, with its launches of that kernel if it has any.
struct Excluded<'a> {
    group: Option<Group<'a>>,
    reason: String,
}

impl Ranking {
    /// Ranks `entrants`. It has no kernels if none of them has any.
    ///
    /// `analyse` gives the figures of some launches of the entrant with that index, and is called
    /// at most once for each entrant.
    pub fn of(
        entrants: &[Entrant<'_>],
        analyse: impl Fn(usize, &[LaunchRef]) -> Vec<Option<Arc<DispatchAnalysis>>> + Sync,
    ) -> Self {
        let Some((lead_index, lead)) = lead(entrants) else { return Self { kernels: Vec::new() } };
        let mut kernels = launches::distinct(lead);
        kernels.sort_by_cached_key(|group| Reverse(group.total_cycles()));
        let each = entrants.par_iter().enumerate().map(|(index, entrant)| {
            let groups = counterparts((lead, called(lead_index)), &kernels, entrant);
            let launches = groups.iter().flatten().map(|group| group.typical().reference());
            let launches = Vec::from_iter(launches);
            let analyses = if launches.is_empty() { Vec::new() } else { analyse(index, &launches) };
            let mut analyses = analyses.into_iter();
            let mut timed = |group| match analyses.next().flatten() {
                Some(analysis) => Ok(Timed { index, group, analysis }),
                None => Err(Excluded { group: None, reason: "Its files have changed.".into() }),
            };
            Vec::from_iter(groups.into_iter().map(|group| group.and_then(&mut timed))).into_iter()
        });
        let mut each: Vec<_> = each.collect();
        let kernels = kernels.iter().map(|kernel| {
            let summary = kernel.typical().summary;
            KernelRanking {
                kernel: summary.kernel.clone(),
                dispatch: summary.number.clone(),
                variants: standings(entrants, each.iter_mut().filter_map(Iterator::next)),
            }
        });
        Self { kernels: kernels.collect() }
    }

    /// Whether any variant has a rank.
    pub fn has_ranks(&self) -> bool {
        self.kernels.iter().flat_map(|kernel| &kernel.variants).any(|one| one.rank.is_some())
    }
}

/// The entrant whose kernels are ranked: the first with a kernel that can be timed on the GPU of
/// the first, or else the first with any kernel.
fn lead<'a>(entrants: &[Entrant<'a>]) -> Option<(usize, Subject<'a>)> {
    let subjects = entrants.iter().enumerate();
    let mut subjects = subjects
        .filter_map(|(index, entrant)| Some((index, *entrant.subject.as_ref().ok()?)))
        .filter(|(_, subject)| !subject.dispatches.is_empty())
        .peekable();
    let first = *subjects.peek()?;
    let is_sound = |&(index, subject): &(usize, Subject<'_>)| {
        launches::distinct(subject).iter().any(|group| {
            let summaries = [&first.1.dispatches[0], group.typical().summary];
            let has_that_gpu = index == first.0 || work::other_gpu(summaries, [""; 2]).is_none();
            has_that_gpu && verdict::flaw("", group, subject.has_faults).is_none()
        })
    };
    subjects.find(is_sound).or(Some(first))
}

/// What reasons call the entrant that the others are held to.
fn called(index: usize) -> &'static str {
    if index == 0 { "the first variant" } else { "the first sound variant" }
}

/// The launches of `entrant` that stand for each of `kernels`, which are those of `lead`.
fn counterparts<'a>(
    (lead, lead_name): (Subject<'a>, &str),
    kernels: &[Group<'a>],
    entrant: &Entrant<'a>,
) -> Vec<Result<Group<'a>, Excluded<'a>>> {
    let absent = |reason: &str| Err(Excluded { group: None, reason: reason.into() });
    let subject = match &entrant.subject {
        Ok(subject) => *subject,
        Err(reason) => return kernels.iter().map(|_| absent(reason)).collect(),
    };
    let pairs = launches::pair([lead, subject]).pairs;
    let key = |group: &Group<'_>| group.members[0].reference();
    let parts =
        pairs.iter().flat_map(|pair| pair[0].divided().into_iter().map(move |part| (part, pair)));
    let pairs = BTreeMap::from_iter(parts.map(|(part, pair)| (key(&part), pair)));
    let counterpart = |kernel| match pairs.get(&key(kernel)) {
        Some(&pair @ [_, own]) => verdict::flaw("this variant", own, subject.has_faults)
            .or_else(|| verdict::unpaired(pair, [lead_name, "this one"]))
            .map_or(Ok(own.clone()), |reason| Err(Excluded { group: Some(own.clone()), reason })),
        None if subject.check.is_damaged() => {
            absent("This variant is damaged, as its check says, and does not show the kernel.")
        }
        None => absent("This variant has no such kernel."),
    };
    kernels.iter().map(counterpart).collect()
}

/// The table of one kernel, from what each of `entrants` has of it.
fn standings<'a>(
    entrants: &[Entrant<'_>],
    each: impl Iterator<Item = Result<Timed<'a>, Excluded<'a>>>,
) -> Vec<Standing> {
    let (mut ranked, mut unranked) = (Vec::<Timed<'_>>::new(), Vec::new());
    for (index, one) in each.enumerate() {
        match one.and_then(|timed| timed.held_to(ranked.first())) {
            Ok(timed) => ranked.push(timed),
            Err(Excluded { group, reason }) => unranked.push(Standing {
                reason: Some(reason),
                ..Standing::of(entrants, index, group.as_ref())
            }),
        }
    }
    // A median is a multiple of half a cycle.
    ranked.sort_by_cached_key(|one| {
        one.group.all_times().and_then(median).map(|it| (2.0 * it) as u64)
    });
    let standing = |(position, one): (usize, &Timed<'_>)| {
        let judge = |faster: &Timed<'_>| faster.judge(one, "the fastest variant");
        let judgement = (position > 0).then(|| judge(&ranked[0]));
        let beats = |judgement: &Judgement| judgement.verdict == TimeVerdict::Slower;
        let rank = match &judgement {
            Some(judgement) if beats(judgement) => {
                2 + ranked[1..position].partition_point(|faster| beats(&judge(faster)))
            }
            _ => 1,
        };
        let DispatchAnalysis { profile, bound, .. } = &*one.analysis;
        Standing {
            rank: Some(rank),
            verdict: judgement.as_ref().map(|it| it.verdict),
            time_cycles: judgement.as_ref().map(|it| it.time),
            reason: judgement.and_then(|it| it.reason),
            bound: Some(BriefBound::of(bound)),
            matrix_utilisation: profile.matrix.as_ref().map(|pipe| pipe.utilisation),
            valu_utilisation: profile.valu.as_ref().map(|pipe| pipe.utilisation),
            ..Standing::of(entrants, one.index, Some(&one.group))
        }
    };
    ranked.iter().enumerate().map(standing).chain(unranked).collect()
}

impl<'a> Timed<'a> {
    /// The verdict of a diff from it to `other`, whose reason calls it `name`.
    fn judge(&self, other: &Self, name: &str) -> Judgement {
        let sides = [self, other];
        let work = sides.map(|side| Work::of(side.group.typical(), &side.analysis));
        verdict::judge(&sides.map(|side| side.group.clone()), work, [false; 2], [name, "this one"])
    }

    /// Itself, unless it has another GPU, problem or kernel than `first`.
    fn held_to(self, first: Option<&Self>) -> Result<Self, Excluded<'a>> {
        match first.map(|first| first.judge(&self, called(first.index))) {
            Some(Judgement {
                verdict: TimeVerdict::NotComparable, reason: Some(reason), ..
            }) => Err(Excluded { group: Some(self.group), reason }),
            _ => Ok(self),
        }
    }
}

impl Standing {
    fn of(entrants: &[Entrant<'_>], index: usize, group: Option<&Group<'_>>) -> Self {
        let summary = group.map(|group| group.typical().summary);
        Self {
            name: entrants[index].name.into(),
            index,
            kernel: summary.map(|it| it.kernel.clone()),
            dispatch: summary.map(|it| it.number.clone()),
            time: group.map(Group::time),
            ..Self::default()
        }
    }
}
