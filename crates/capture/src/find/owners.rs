//! Decides which raw runs a `ui_output` folder was decoded from.
//!
//! Times start near zero in every trace, so one wave's start proves nothing. A folder that has its
//! run's name and place belongs to it unless their waves disagree. Any other must show that they agree.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use wavesight_sqtt::{Category, Cycle, Instruction, Wave};

use super::group::Group;
use super::names::{self, Launch};
use super::{opening, scan};
use crate::ui::{UiFolder, WaveSlot};
use crate::{Error, Trace};

/// Releases of AMD's decoder differ by a few cycles on when a wave ends.
const END_TOLERANCE: u64 = 8;

/// When a wave began, and when it ended if the opening of its trace shows that.
type Life = (WaveSlot, Cycle, Option<Cycle>);
/// The end of each wave that a folder lists, by slot and start.
type Listed = BTreeMap<(WaveSlot, Cycle), Cycle>;
/// The groups and engines that have a wave with this slot and start.
type Starts = HashMap<(WaveSlot, Cycle), Vec<usize>>;

pub(super) struct Owners {
    pub groups: Vec<Group>,
    /// By group and engine.
    lives: Vec<BTreeMap<u32, OnceCell<Vec<Life>>>>,
    /// The groups that are in each folder or one level below it.
    near: HashMap<PathBuf, BTreeMap<Option<Launch>, Vec<usize>>>,
    by_launch: BTreeMap<Option<Launch>, (Vec<usize>, OnceCell<Starts>)>,
    all_starts: OnceCell<Starts>,
}

/// How the first waves of a trace compare with those that a folder lists.
#[derive(Default)]
struct Tally {
    waves: usize,
    same_life: usize,
    /// Those whose end the trace does not show.
    same_start: usize,
    /// Those in whose place and time the folder has another wave.
    contradicted: usize,
}

impl Owners {
    pub fn new(groups: Vec<Group>) -> Self {
        let mut near = HashMap::<_, BTreeMap<_, Vec<_>>>::new();
        let mut by_launch = BTreeMap::<_, (Vec<_>, _)>::new();
        let mut roots = HashMap::new();
        let is_packed = |trace: &Trace| matches!(trace.bytes(), Err(Error::Packed { .. }));
        for (index, group) in groups.iter().enumerate() {
            // A folder that can be read is worth more than raw files that cannot.
            if group.traces.values().all(is_packed) {
                continue;
            }
            let home = &group.process.folder;
            let roots = roots.entry(home).or_insert_with(|| {
                BTreeSet::from([scan::identity(home), scan::identity(&scan::above(home))])
            });
            for root in roots.iter() {
                near.entry(root.clone()).or_default().entry(group.launch).or_default().push(index);
            }
            by_launch.entry(group.launch).or_default().0.push(index);
        }
        let cells =
            |group: &Group| group.traces.keys().map(|&engine| (engine, OnceCell::new())).collect();
        let lives = groups.iter().map(cells).collect();
        Self { groups, lives, near, by_launch, all_starts: OnceCell::new() }
    }

    /// The indexes of the groups that `folder` was decoded from. Renaming can make them several.
    pub fn of(&self, folder: &UiFolder) -> Vec<usize> {
        let real = scan::identity(&folder.path);
        let launch = names::ui_folder_launch(&folder.path);
        if !folder.has_waves() {
            return Vec::from_iter(self.of_listing(folder, &real, launch));
        }
        let namesakes = launch.map_or_else(Vec::new, |_| self.near(&real, launch));
        if self.groups.is_empty() {
            return Vec::new();
        }
        let lives = folder.index().into_iter().flat_map(|index| index.lives());
        let listed: Listed = lives.map(|(slot, life)| ((slot, life.start), life.end)).collect();
        let mut owners = BTreeSet::new();
        let mut indexes = Vec::new();
        match (launch, &namesakes[..]) {
            (None, _) => {
                indexes.push(self.all_starts.get_or_init(|| self.starts(0..self.groups.len())))
            }
            (_, &[only]) if !self.contradicts(only, folder, &listed) => _ = owners.insert(only),
            _ => indexes.extend(self.starts_of(launch)),
        }
        indexes.extend(launch.and_then(|_| self.starts_of(None)));
        let coinciding =
            indexes.iter().flat_map(|starts| listed.keys().filter_map(|key| starts.get(key)));
        let candidates = BTreeSet::from_iter(coinciding.flatten().copied());
        owners.extend(candidates.into_iter().filter(|&group| self.agrees(group, folder, &listed)));
        owners.into_iter().collect()
    }

    /// A `code.json` on its own has no waves. It must be named for its run, lie among that run's
    /// traces, or hold the code that the first waves ran.
    fn of_listing(&self, folder: &UiFolder, real: &Path, launch: Option<Launch>) -> Option<usize> {
        let near = match launch {
            Some(_) => [self.near(real, launch), self.near(real, None)].concat(),
            None => {
                self.around(real).flat_map(BTreeMap::values).flatten().copied().take(3).collect()
            }
        };
        let [only] = Vec::from_iter(BTreeSet::from_iter(near))[..] else { return None };
        let group = &self.groups[only];
        if (launch.is_some() && group.launch == launch)
            || scan::identity(&group.process.folder) == real
        {
            return Some(only);
        }
        let listing = folder.listing().ok()?;
        let (generation, waves) = group.traces.values().find_map(|trace| {
            let waves = Some(opening::waves(trace)).filter(|waves| !waves.is_empty())?;
            Some((trace.header().ok()?.generation, waves))
        })?;
        let fits = |wave: &Wave| wave.fits(generation, &mut |pc| listing.line(pc, generation));
        waves.iter().any(fits).then_some(only)
    }

    fn around(&self, real: &Path) -> impl Iterator<Item = &BTreeMap<Option<Launch>, Vec<usize>>> {
        real.ancestors().take(2).filter_map(|root| self.near.get(root))
    }

    fn near(&self, real: &Path, launch: Option<Launch>) -> Vec<usize> {
        let groups = self.around(real).filter_map(|groups| groups.get(&launch));
        Vec::from_iter(BTreeSet::from_iter(groups.flatten().copied()))
    }

    fn starts_of(&self, launch: Option<Launch>) -> Option<&Starts> {
        let (groups, starts) = self.by_launch.get(&launch)?;
        Some(starts.get_or_init(|| self.starts(groups.iter().copied())))
    }

    fn starts(&self, groups: impl Iterator<Item = usize>) -> Starts {
        let mut starts = Starts::new();
        for group in groups {
            for trace in self.groups[group].traces.values() {
                for &(slot, begin, _) in self.lives(group, trace) {
                    starts.entry((slot, begin)).or_default().push(group);
                }
            }
        }
        starts
    }

    fn lives(&self, group: usize, trace: &Trace) -> &[Life] {
        self.lives[group][&trace.engine].get_or_init(|| {
            let life =
                |wave: &Wave| (slot_of(wave, trace), wave.begin, wave.ended.then_some(wave.end));
            opening::waves(trace).iter().map(life).collect()
        })
    }

    /// The tally of each trace of `group` that has waves, and whose engine the folder has too.
    fn tallies(&self, group: usize, listed: &Listed) -> impl Iterator<Item = (&Trace, Tally)> {
        let is_listed = |trace: &&Trace| {
            let first = (WaveSlot { engine: trace.engine, simd: 0, slot: 0 }, Cycle::MIN);
            listed.range(first..).next().is_some_and(|((slot, _), _)| slot.engine == trace.engine)
        };
        let traces = self.groups[group].traces.values().filter(is_listed);
        let tallies = traces.map(move |trace| (trace, Tally::of(self.lives(group, trace), listed)));
        tallies.filter(|(_, tally)| tally.waves > 0)
    }

    fn contradicts(&self, group: usize, folder: &UiFolder, listed: &Listed) -> bool {
        let lists_first_waves = folder.index().is_ok_and(|index| index.lists_first_waves());
        let mut tallies = self.tallies(group, listed).peekable();
        tallies.peek().is_some()
            && tallies.all(|(_, tally)| {
                let agreeing = tally.same_life + tally.same_start;
                tally.contradicted > agreeing || (agreeing == 0 && lists_first_waves)
            })
    }

    fn agrees(&self, group: usize, folder: &UiFolder, listed: &Listed) -> bool {
        self.tallies(group, listed).any(|(trace, tally)| match tally {
            Tally { same_life: 1.., .. } => tally.same_life + tally.same_start > tally.contradicted,
            Tally { same_start: 1.., contradicted: 0, .. } => has_same_instructions(trace, folder)
                .unwrap_or(tally.same_start == tally.waves && tally.waves > 1),
            _ => false,
        })
    }
}

impl Tally {
    fn of(lives: &[Life], listed: &Listed) -> Self {
        let mut tally = Self { waves: lives.len(), ..Self::default() };
        for &(slot, begin, end) in lives {
            match (listed.get(&(slot, begin)), end) {
                (Some(_), None) => tally.same_start += 1,
                (Some(listed), Some(end)) if listed.abs_diff(end) <= END_TOLERANCE => {
                    tally.same_life += 1
                }
                _ => {
                    let until = end.unwrap_or(begin);
                    let last = listed.range((slot, Cycle::MIN)..=(slot, until)).next_back();
                    tally.contradicted += usize::from(last.is_some_and(|(_, &end)| end > begin));
                }
            }
        }
        tally
    }
}

fn slot_of(wave: &Wave, trace: &Trace) -> WaveSlot {
    WaveSlot { engine: trace.engine, simd: wave.place.simd, slot: wave.place.slot }
}

/// Whether a first wave issues when its file in `folder` says; `None` if none has a file.
fn has_same_instructions(trace: &Trace, folder: &UiFolder) -> Option<bool> {
    // Decoders differ on the times and the number of the other entries.
    let times = |instructions: &[Instruction]| -> Vec<Cycle> {
        let uses_unit = |one: &&Instruction| one.category < Category::Immediate;
        instructions.iter().filter(uses_unit).map(|one| one.time).collect()
    };
    opening::waves(trace).iter().find_map(|wave| {
        let theirs = times(&folder.wave_at(slot_of(wave, trace), wave.begin)?.instructions);
        let ours = Some(times(&wave.instructions)).filter(|times| !times.is_empty())?;
        let same = ours.iter().zip(theirs).filter(|&(&ours, theirs)| ours == theirs).count();
        Some(10 * same >= 9 * ours.len())
    })
}
