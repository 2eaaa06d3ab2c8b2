//! Decides which raw runs a `ui_output` folder was decoded from.
//!
//! Times start near zero in every trace, so one wave's start proves nothing. A folder that has its
//! run's name and place belongs to it unless their waves disagree. Any other must show that they agree.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use wavesight_sqtt::{Category, Cycle, Instruction, Wave};

use super::group::TraceGroup;
use super::names::{self, RunKey};
use super::{opening, scan};
use crate::ui::{UiFolder, WaveSlot};
use crate::{Error, Trace};

/// Releases of AMD's decoder differ by a few cycles on when a wave ends.
const END_TOLERANCE: u64 = 8;

/// When a wave began, and when it ended if the opening of its trace shows that.
type Life = (WaveSlot, Cycle, Option<Cycle>);
/// The end of each wave that a folder lists, by slot and start.
type ListedEnds = BTreeMap<(WaveSlot, Cycle), Cycle>;
/// The groups that have a wave with this life.
type GroupsByLife = BTreeMap<Life, Vec<usize>>;

pub(super) struct Owners {
    pub groups: Vec<TraceGroup>,
    /// The lives of the first waves, by group and engine.
    lives: Vec<BTreeMap<u32, OnceCell<Vec<Life>>>>,
    /// The groups that are in each folder or one level below it.
    near: HashMap<PathBuf, BTreeMap<Option<RunKey>, Vec<usize>>>,
    by_run_key: BTreeMap<Option<RunKey>, (Vec<usize>, OnceCell<GroupsByLife>)>,
    all_lives: OnceCell<GroupsByLife>,
}

/// How the first waves of a trace compare with those that a folder lists.
#[derive(Default)]
struct WaveMatches {
    waves: usize,
    same_life: usize,
    /// The number of waves that start alike, and whose end the trace does not show.
    same_start: usize,
    /// The number of waves in whose place and time the folder has another wave.
    contradicted: usize,
}

impl Owners {
    pub fn new(groups: Vec<TraceGroup>) -> Self {
        let mut near = HashMap::<_, BTreeMap<_, Vec<_>>>::new();
        let mut by_run_key = BTreeMap::<_, (Vec<_>, _)>::new();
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
                near.entry(root.clone()).or_default().entry(group.run_key).or_default().push(index);
            }
            by_run_key.entry(group.run_key).or_default().0.push(index);
        }
        let cells = |group: &TraceGroup| {
            group.traces.keys().map(|&engine| (engine, OnceCell::new())).collect()
        };
        let lives = groups.iter().map(cells).collect();
        Self { groups, lives, near, by_run_key, all_lives: OnceCell::new() }
    }

    /// False if a folder that is named for `run_key` cannot be of any of the groups.
    pub fn may_have(&self, run_key: Option<RunKey>) -> bool {
        run_key.is_none() || [run_key, None].iter().any(|key| self.by_run_key.contains_key(key))
    }

    /// The indexes of the groups that `folder` was decoded from. Renaming can make them several.
    pub fn of(&self, folder: &UiFolder) -> Vec<usize> {
        let real = scan::identity(&folder.path);
        let run_key = names::ui_folder_run_key(&folder.path);
        if !folder.has_waves() {
            return Vec::from_iter(self.of_listing(folder, &real, run_key));
        }
        let namesakes = run_key.map_or_else(Vec::new, |_| self.near(&real, run_key));
        if self.groups.is_empty() {
            return Vec::new();
        }
        let lives = folder.index().into_iter().flat_map(|index| index.lives());
        let listed: ListedEnds = lives.map(|(slot, life)| ((slot, life.start), life.end)).collect();
        let mut owners = BTreeSet::new();
        let mut indexes = Vec::new();
        match (run_key, &namesakes[..]) {
            (None, _) => {
                indexes.push(self.all_lives.get_or_init(|| self.by_life(0..self.groups.len())))
            }
            (_, &[only]) if !self.contradicts(only, folder, &listed) => _ = owners.insert(only),
            _ => indexes.extend(self.lives_of(run_key)),
        }
        indexes.extend(run_key.and_then(|_| self.lives_of(None)));
        let candidates = BTreeSet::from_iter(indexes.iter().flat_map(|it| coinciding(it, &listed)));
        owners.extend(candidates.into_iter().filter(|&group| self.agrees(group, folder, &listed)));
        owners.into_iter().collect()
    }

    /// A `code.json` on its own has no waves. It must be named for its run, lie among that run's
    /// traces, or hold the code that the first waves ran.
    fn of_listing(&self, folder: &UiFolder, real: &Path, run_key: Option<RunKey>) -> Option<usize> {
        let near = match run_key {
            Some(_) => [self.near(real, run_key), self.near(real, None)].concat(),
            None => {
                self.around(real).flat_map(BTreeMap::values).flatten().copied().take(3).collect()
            }
        };
        let [only] = Vec::from_iter(BTreeSet::from_iter(near))[..] else { return None };
        let group = &self.groups[only];
        if (run_key.is_some() && group.run_key == run_key)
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

    fn around(&self, real: &Path) -> impl Iterator<Item = &BTreeMap<Option<RunKey>, Vec<usize>>> {
        real.ancestors().take(2).filter_map(|root| self.near.get(root))
    }

    fn near(&self, real: &Path, run_key: Option<RunKey>) -> Vec<usize> {
        let groups = self.around(real).filter_map(|groups| groups.get(&run_key));
        Vec::from_iter(BTreeSet::from_iter(groups.flatten().copied()))
    }

    fn lives_of(&self, run_key: Option<RunKey>) -> Option<&GroupsByLife> {
        let (groups, by_life) = self.by_run_key.get(&run_key)?;
        Some(by_life.get_or_init(|| self.by_life(groups.iter().copied())))
    }

    fn by_life(&self, groups: impl Iterator<Item = usize>) -> GroupsByLife {
        let mut by_life = GroupsByLife::new();
        for group in groups {
            for trace in self.groups[group].traces.values() {
                for &life in self.lives(group, trace) {
                    by_life.entry(life).or_default().push(group);
                }
            }
        }
        by_life
    }

    fn lives(&self, group: usize, trace: &Trace) -> &[Life] {
        self.lives[group][&trace.engine].get_or_init(|| {
            let life =
                |wave: &Wave| (slot_of(wave, trace), wave.begin, wave.ended.then_some(wave.end));
            opening::waves(trace).iter().map(life).collect()
        })
    }

    /// The tally of each trace of `group` that has waves, and whose engine the folder has too.
    fn matches_by_trace(
        &self,
        group: usize,
        listed: &ListedEnds,
    ) -> impl Iterator<Item = (&Trace, WaveMatches)> {
        let is_listed = |trace: &&Trace| {
            let first = (WaveSlot { engine: trace.engine, simd: 0, slot: 0 }, Cycle::MIN);
            listed.range(first..).next().is_some_and(|((slot, _), _)| slot.engine == trace.engine)
        };
        let traces = self.groups[group].traces.values().filter(is_listed);
        let matches_by_trace =
            traces.map(move |trace| (trace, WaveMatches::of(self.lives(group, trace), listed)));
        matches_by_trace.filter(|(_, matches)| matches.waves > 0)
    }

    fn contradicts(&self, group: usize, folder: &UiFolder, listed: &ListedEnds) -> bool {
        let lists_first_waves = folder.index().is_ok_and(|index| index.lists_first_waves());
        let mut matches_by_trace = self.matches_by_trace(group, listed).peekable();
        matches_by_trace.peek().is_some()
            && matches_by_trace.all(|(_, matches)| {
                let agreeing = matches.same_life + matches.same_start;
                matches.contradicted > agreeing || (agreeing == 0 && lists_first_waves)
            })
    }

    fn agrees(&self, group: usize, folder: &UiFolder, listed: &ListedEnds) -> bool {
        self.matches_by_trace(group, listed).any(|(trace, matches)| match matches {
            WaveMatches { same_life: 1.., .. } => {
                matches.same_life + matches.same_start > matches.contradicted
            }
            WaveMatches { same_start: 1.., contradicted: 0, .. } => {
                has_same_instructions(trace, folder)
                    .unwrap_or(matches.same_start == matches.waves && matches.waves > 1)
            }
            _ => false,
        })
    }
}

impl WaveMatches {
    fn of(lives: &[Life], listed: &ListedEnds) -> Self {
        let mut matches = Self { waves: lives.len(), ..Self::default() };
        for &(slot, begin, end) in lives {
            match (listed.get(&(slot, begin)), end) {
                (Some(_), None) => matches.same_start += 1,
                (Some(listed), Some(end)) if listed.abs_diff(end) <= END_TOLERANCE => {
                    matches.same_life += 1
                }
                _ => {
                    let until = end.unwrap_or(begin);
                    let last = listed.range((slot, Cycle::MIN)..=(slot, until)).next_back();
                    matches.contradicted += usize::from(last.is_some_and(|(_, &end)| end > begin));
                }
            }
        }
        matches
    }
}

/// The groups that have a wave which starts as one of `listed` does, and is not seen to end otherwise.
fn coinciding(groups: &GroupsByLife, listed: &ListedEnds) -> impl Iterator<Item = usize> {
    let lists = listed.iter().flat_map(|(&(slot, begin), &end)| {
        let earliest = Some(end.saturating_sub_unsigned(END_TOLERANCE));
        let latest = Some(end.saturating_add_unsigned(END_TOLERANCE));
        let ended = groups.range((slot, begin, earliest)..=(slot, begin, latest));
        ended.map(|(_, list)| list).chain(groups.get(&(slot, begin, None)))
    });
    lists.flatten().copied()
}

fn slot_of(wave: &Wave, trace: &Trace) -> WaveSlot {
    WaveSlot { engine: trace.engine, simd: wave.place.simd, slot: wave.place.slot }
}

/// Whether the instructions of one of the first waves issue at the times that its file in `folder`
/// gives. It is `None` if none of those waves has a file.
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
