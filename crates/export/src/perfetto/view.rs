//! The part of a run that the user wants to see.

use std::collections::{BTreeMap, HashSet};
use std::ops::{Range, RangeInclusive};

use wavesight_analysis::annotate::{Error, WaveChoice, WaveEntry};
use wavesight_analysis::replay::Replay;
use wavesight_capture::Selection;
use wavesight_sqtt::{Cycle, Place};

/// A part of a run. The limits apply together, and the default is the whole.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Limits {
    /// Only these cycles, on each shader engine's own clock.
    pub cycles: Option<RangeInclusive<u64>>,
    /// If there are any, only these waves of each dispatch.
    pub waves: Vec<Waves>,
}

/// Some waves of a dispatch, as `annotate` names them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Waves {
    /// A single one.
    One(WaveChoice),
    /// Those with these numbers.
    Numbers(RangeInclusive<u64>),
}

const ALWAYS: Range<Cycle> = 0..Cycle::MAX;

pub(super) struct View {
    pub window: Range<Cycle>,
    /// By engine, place and begin.
    pub waves: Option<HashSet<(u32, Place, Cycle)>>,
    /// When each engine runs what was chosen, unless that is everything.
    spans: Option<BTreeMap<u32, Range<Cycle>>>,
}

impl View {
    pub fn whole(replay: &Replay<'_>, selection: &Selection) -> Self {
        let spans = (!selection.takes_whole_runs()).then(|| spans(replay));
        Self { window: ALWAYS, waves: None, spans }
    }

    pub fn limit(&mut self, limits: &Limits, replay: &Replay<'_>) -> Result<(), Error> {
        if let Some(cycles) = &limits.cycles {
            let time = |cycle: u64| Cycle::try_from(cycle).unwrap_or(Cycle::MAX);
            self.window = time(*cycles.start())..time(cycles.end().saturating_add(1));
        }
        let mut lives = spans(replay);
        if !limits.waves.is_empty() {
            let chosen = self.choose(&limits.waves, replay)?;
            let id = |one: &WaveEntry| {
                (one.engine, Place { cu: one.cu, simd: one.simd, slot: one.slot }, one.begin_cycle)
            };
            self.waves = Some(chosen.iter().map(id).collect());
            let each = hulls(chosen.iter().map(|it| (it.engine, it.begin_cycle..it.end_cycle)));
            lives = if each.is_empty() { lives } else { each.clone() };
            self.spans = Some(each);
        }
        let Range { start, end } = self.window;
        let is_seen = lives.values().any(|life| life.start < end && start < life.end);
        let has_waves = self.waves.as_ref().is_none_or(|waves| !waves.is_empty());
        if limits.cycles.is_some() && !(is_seen && has_waves) {
            let begin = lives.values().map(|life| life.start).min().unwrap_or(0);
            let end = lives.values().map(|life| life.end).max().unwrap_or(0);
            return Err(Error::Empty { begin, end });
        }
        Ok(())
    }

    fn choose(&self, wanted: &[Waves], replay: &Replay<'_>) -> Result<Vec<WaveEntry>, Error> {
        let most = replay.dispatches().map(|one| one.waves.len() as u64).max().unwrap_or(0);
        let mut chosen = Vec::new();
        for waves in wanted {
            let first = match waves {
                Waves::One(WaveChoice::Number(number)) => *number,
                Waves::One(_) => 1,
                Waves::Numbers(numbers) => *numbers.start(),
            };
            match most {
                0 => return Err(Error::NoInstructions),
                _ if (1..=most).contains(&first) => {}
                _ => return Err(Error::NoSuchWave { number: first, waves: most }),
            }
            for all in replay.dispatches().map(|dispatch| &dispatch.waves) {
                match waves {
                    Waves::One(choice) => chosen.extend(choice.among(all, &self.window)),
                    Waves::Numbers(numbers) => {
                        chosen.extend(all.iter().filter(|one| numbers.contains(&one.number)));
                    }
                }
            }
        }
        Ok(chosen)
    }

    pub fn shows(&self, engine: u32, place: Place, begin: Cycle) -> bool {
        self.waves.as_ref().is_none_or(|waves| waves.contains(&(engine, place, begin)))
    }

    /// The window for what belongs to all of `engine`: no more than surrounds the chosen waves.
    pub fn engine_window(&self, engine: u32) -> Range<Cycle> {
        let Some(spans) = &self.spans else { return self.window.clone() };
        spans.get(&engine).map_or(0..0, |span| {
            span.start.max(self.window.start)..span.end.saturating_add(1).min(self.window.end)
        })
    }
}

fn spans(replay: &Replay<'_>) -> BTreeMap<u32, Range<Cycle>> {
    hulls(replay.dispatches().flat_map(|dispatch| dispatch.spans.clone()))
}

/// For each engine, the least range that holds all of its ranges.
fn hulls(ranges: impl Iterator<Item = (u32, Range<Cycle>)>) -> BTreeMap<u32, Range<Cycle>> {
    let mut hulls = BTreeMap::new();
    for (engine, range) in ranges {
        let hull = hulls.entry(engine).or_insert(range.clone());
        *hull = hull.start.min(range.start)..hull.end.max(range.end);
    }
    hulls
}
