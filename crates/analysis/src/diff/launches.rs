//! Gathers the launches of each kernel, and pairs them with those of the other capture.

use std::collections::HashMap;

use wavesight_model::{LaunchTime, median};

use super::{LaunchRef, Subject, kernels};
use crate::{DispatchSummary, Time};

/// Launches of one size differ by chance in their waves per engine, by this fraction and by one
/// workgroup.
const SAME_SIZE_TOLERANCE: f64 = 0.1;
/// The waves of a workgroup whose size is unknown: those of 1,024 threads in wave64.
const USUAL_MOST_WORKGROUP_WAVES: u32 = 16;

/// Launches of one kernel in one capture, which are taken as samples of one time.
#[derive(Clone)]
pub(super) struct Group<'a> {
    pub members: Vec<Member<'a>>,
    /// How many versions and sizes of the kernel it mixes.
    pub variants: usize,
}

/// One launch of a [`Group`].
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    /// The dispatch that it is, or that pools it.
    pub summary: &'a DispatchSummary,
    /// The index of that dispatch in its capture's report.
    pub index: usize,
    /// `None` if the capture does not show when its waves began and ended.
    pub launch: Option<&'a LaunchTime>,
}

/// What tells apart kernels that share a name: the GPU, a hash of the code, and the registers.
type Version<'a> = (&'a str, Option<u64>, Option<u32>);

impl<'a> Member<'a> {
    pub fn reference(&self) -> LaunchRef {
        (self.index, self.launch.map_or(self.summary.key, |launch| launch.key))
    }

    fn waves_per_engine(&self) -> f64 {
        self.launch.map_or(0.0, LaunchTime::waves_per_engine)
    }

    fn workgroup_waves(&self) -> f64 {
        let needs = self.summary.resources;
        let waves = |threads: u32| threads.div_ceil(needs.wave_size.unwrap_or(32).max(1));
        f64::from(needs.workgroup_size.map_or(USUAL_MOST_WORKGROUP_WAVES, waves))
    }

    fn version(&self) -> Version<'a> {
        (&self.summary.target, self.summary.code_hash, self.summary.resources.vgprs)
    }

    pub fn is_traced(&self) -> bool {
        self.summary.measured_waves > 0 && self.launch.is_none_or(|launch| launch.is_traced)
    }

    /// Whether the two launched clearly different numbers of waves.
    pub fn differs_in_size(&self, other: &Self) -> bool {
        let workgroup_waves = self.workgroup_waves().min(other.workgroup_waves());
        let (one, other) = (self.waves_per_engine(), other.waves_per_engine());
        let chance = SAME_SIZE_TOLERANCE * one.min(other) + workgroup_waves;
        (one - other).abs() > chance
    }
}

impl<'a> Group<'a> {
    pub fn launches(&self) -> impl Iterator<Item = &'a LaunchTime> + Clone {
        self.members.iter().filter_map(|member| member.launch)
    }

    pub fn time(&self) -> Time {
        Time::of(self.launches())
    }

    pub fn total_cycles(&self) -> u128 {
        self.launches().map(|launch| u128::from(launch.cycles)).sum()
    }

    /// The times of its launches, if every one has a time.
    pub fn all_times(&self) -> Option<Vec<f64>> {
        let time =
            |member: &Member<'_>| member.launch.filter(|it| it.is_whole).map(|it| it.cycles as f64);
        self.members.iter().map(time).collect()
    }

    /// The fewest engines that any of its launches is traced on.
    pub fn engines(&self) -> Option<usize> {
        self.launches().map(|launch| launch.engines).min()
    }

    /// The launch that stands for all: of those with instructions, the nearest to the median time.
    pub fn typical(&self) -> Member<'a> {
        let middle = median(self.launches().map(|launch| launch.cycles as f64)).unwrap_or(0.0);
        let distance = |member: &&Member<'_>| {
            let off =
                member.launch.map_or(f64::MAX, |launch| (launch.cycles as f64 - middle).abs());
            (!member.is_traced(), !member.launch.is_some_and(|launch| launch.is_whole), off as u64)
        };
        *self.members.iter().min_by_key(distance).expect("a group has a member")
    }

    /// Divides it where the code or the size of the launch differs, since a median over a small
    /// problem and a large one would hide a change in either.
    pub fn divided(&self) -> Vec<Self> {
        let mut numbers = HashMap::new();
        let mut versions = Vec::<Vec<Member<'a>>>::new();
        for member in &self.members {
            let number = *numbers.entry(member.version()).or_insert(versions.len());
            versions.resize_with(versions.len().max(number + 1), Vec::new);
            versions[number].push(*member);
        }
        let sizes = versions.into_iter().flat_map(|mut members| {
            members
                .sort_by(|one, other| one.waves_per_engine().total_cmp(&other.waves_per_engine()));
            let sizes = members.chunk_by(|one, next| !one.differs_in_size(next));
            Vec::from_iter(sizes.map(|members| Self { members: members.to_vec(), variants: 1 }))
        });
        sizes.collect()
    }
}

/// The launches of each kernel, in the order in which the kernels first ran.
fn by_kernel(Subject { dispatches, copies, .. }: Subject<'_>) -> (Vec<String>, Vec<Group<'_>>) {
    let (mut names, mut groups, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
    for (index, summary) in dispatches.iter().enumerate() {
        // The check has a finding about these, and they belong to no kernel that is known.
        if summary.key.was_already_running() && dispatches.len() > 1 {
            continue;
        }
        // A copy of a run is no second sample of its time.
        if copies[index] {
            continue;
        }
        let number = *numbers.entry(&summary.kernel).or_insert_with(|| {
            names.push(summary.kernel.clone());
            groups.push(Group { members: Vec::new(), variants: 1 });
            groups.len() - 1
        });
        let launches =
            summary.launches.iter().map(Some).chain(summary.launches.is_empty().then_some(None));
        groups[number].members.extend(launches.map(|launch| Member { summary, index, launch }));
    }
    (names, groups)
}

/// The launches of each version and size of each kernel.
pub(super) fn distinct(subject: Subject<'_>) -> Vec<Group<'_>> {
    by_kernel(subject).1.iter().flat_map(Group::divided).collect()
}

/// The groups that both captures have, and the kernels that only one has.
#[derive(Default)]
pub(super) struct Pairing<'a> {
    pub pairs: Vec<[Group<'a>; 2]>,
    pub alone: [Vec<Group<'a>>; 2],
}

pub(super) fn pair([before, after]: [Subject<'_>; 2]) -> Pairing<'_> {
    let ((old_names, old), (new_names, new)) = (by_kernel(before), by_kernel(after));
    let mut pairing = Pairing::default();
    for (i, j) in kernels::pair(&old_names, &new_names) {
        match (i.map(|i| &old[i]), j.map(|j| &new[j])) {
            (Some(old), Some(new)) => {
                let (old_parts, new_parts) = (old.divided(), new.divided());
                let whole = [(old, old_parts.len()), (new, new_parts.len())];
                let mixed = || whole.map(|(all, variants)| Group { variants, ..all.clone() });
                pairing
                    .pairs
                    .extend(pair_variants(old_parts, new_parts).unwrap_or_else(|| vec![mixed()]));
            }
            (old, new) => {
                pairing.alone[0].extend(old.cloned());
                pairing.alone[1].extend(new.cloned());
            }
        }
    }
    pairing
}

/// Pairs the versions and sizes of one kernel, unless some could be paired in more than one way.
/// The order in which versions ran is no evidence, since an autotuner may change it.
fn pair_variants<'a>(
    mut old: Vec<Group<'a>>,
    mut new: Vec<Group<'a>>,
) -> Option<Vec<[Group<'a>; 2]>> {
    if old.len() != new.len() {
        return None;
    }
    let has_one_version = |groups: &[Group<'_>]| {
        groups.windows(2).all(|two| two[0].members[0].version() == two[1].members[0].version())
    };
    let mut pairs = Vec::new();
    for needs_same_version in [true, false] {
        if has_one_version(&old) && has_one_version(&new) {
            break;
        }
        let [in_old, in_new] = [&old, &new].map(|groups| Sizes::new(groups, needs_same_version));
        let partners = old.iter().map(|group| {
            in_new.only_fit(group).filter(|&index| in_old.only_fit(&new[index]).is_some())
        });
        let partners = Vec::from_iter(partners);
        let mut unpaired = Vec::from_iter(new.into_iter().map(Some));
        for (group, partner) in std::mem::take(&mut old).into_iter().zip(partners).rev() {
            match partner.and_then(|index| unpaired[index].take()) {
                Some(partner) => pairs.push([group, partner]),
                None => old.push(group),
            }
        }
        old.reverse();
        new = unpaired.into_iter().flatten().collect();
    }
    // The sizes of one version are in ascending order.
    let is_clear = has_one_version(&old) && has_one_version(&new);
    is_clear.then(|| old.into_iter().zip(new).map(<[_; 2]>::from).chain(pairs).collect())
}

/// The first launch of each of some groups, with the group's index, from the smallest up.
struct Sizes<'a> {
    /// By version, if a fit must have the same.
    launches: HashMap<Option<Version<'a>>, Vec<(Member<'a>, usize)>>,
    needs_same_version: bool,
}

impl<'a> Sizes<'a> {
    fn new(groups: &[Group<'a>], needs_same_version: bool) -> Self {
        let mut firsts = Vec::from_iter(groups.iter().map(|group| group.members[0]).zip(0..));
        firsts
            .sort_by(|one, other| one.0.waves_per_engine().total_cmp(&other.0.waves_per_engine()));
        let mut launches = HashMap::<_, Vec<_>>::new();
        for first in firsts {
            launches.entry(needs_same_version.then(|| first.0.version())).or_default().push(first);
        }
        Self { launches, needs_same_version }
    }

    /// The index of the group that fits `group`, if just one does.
    fn only_fit(&self, group: &Group<'a>) -> Option<usize> {
        let one = group.members[0];
        let all = self.launches.get(&self.needs_same_version.then(|| one.version()))?;
        let size = one.waves_per_engine();
        let reach = SAME_SIZE_TOLERANCE * size + one.workgroup_waves();
        let is_near = |other: &Member<'_>| (size - other.waves_per_engine()).abs() <= reach;
        let smaller = all.partition_point(|(it, _)| it.waves_per_engine() < size && !is_near(it));
        let near = all[smaller..].iter().take_while(|(other, _)| is_near(other));
        let mut fitting = near.filter(|(other, _)| !one.differs_in_size(other));
        fitting.next().filter(|_| fitting.next().is_none()).map(|&(_, index)| index)
    }
}
