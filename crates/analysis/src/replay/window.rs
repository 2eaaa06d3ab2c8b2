//! Chooses the part of a dispatch that is replayed, and records its executions.

use std::collections::BTreeMap;

use wavesight_capture::{Context, Run};
use wavesight_isa::Hardware;
use wavesight_model::{
    Chunk, Consumer, Dispatch, Execution, Filter, InParts, Memory, Pass, RunModel, Scope, Status,
    UsualAges, WaveChoice, WaveEnd, WaveInfo, WaveStart,
};
use wavesight_sqtt::Cycle;

/// At most so many compute units are replayed, each for about so many trace entries.
const MOST_UNITS: usize = 4;
const MOST_ENTRIES: u64 = 128_000;
/// The window's end is an estimate, so a wave that starts out fast still needs a bound.
const MOST_WAVE_EXECUTIONS: usize = 2 * MOST_ENTRIES as usize;
/// A window stops short of this many waves, or of that many at once, which no compute unit holds.
const MOST_WAVES: usize = 2048;
const MOST_RESIDENT: usize = 10 * Hardware::SIMDS as usize;
/// Another unit is replayed only while the traces that have to be decoded again for all of them are
/// within this many bytes, or this part of the run.
const FREE_BYTES: u64 = 16 << 20;
const MOST_PART: u64 = 8;
/// A launch does not leave a compute unit empty for this long, so a later wave is of another.
const LONGEST_PAUSE_CYCLES: Cycle = 20_000;

/// One wave within a window.
pub(super) struct Recorded {
    pub info: WaveInfo,
    pub workgroup: u8,
    /// Each execution, and for a wait that blocked the memory of its cause.
    pub executions: Vec<(Execution, Option<Memory>)>,
    /// Its end, or that of its last execution within the window.
    pub end: Cycle,
    pub is_cut: bool,
}

/// The waves of one compute unit that begin before `until`, in that order.
struct Window<'a> {
    waves: Vec<&'a WaveInfo>,
    until: Cycle,
}

impl<'a> Window<'a> {
    /// From the first of `waves`, which are in the order of their begins, as far as the bounds allow.
    fn of(mut waves: Vec<&'a WaveInfo>) -> Self {
        let (mut ends, mut last_end) = (Vec::<Cycle>::new(), waves[0].begin);
        let stop = waves.iter().enumerate().position(|(index, wave)| {
            ends.retain(|&end| end > wave.begin);
            ends.push(wave.end);
            let is_next_launch = wave.begin.saturating_sub(last_end) > LONGEST_PAUSE_CYCLES;
            last_end = last_end.max(wave.end);
            let is_known = matches!(wave.status, Status::Complete | Status::Cut);
            is_next_launch || !is_known || index == MOST_WAVES || ends.len() > MOST_RESIDENT
        });
        let mut until = stop.map_or(Cycle::MAX, |index| waves[index].begin);
        waves.truncate(stop.unwrap_or(usize::MAX));
        let entries = |time| waves.iter().map(|wave| entries_until(wave, time)).sum::<f64>();
        if entries(until) > MOST_ENTRIES as f64 {
            let (mut early, mut late) = (waves[0].begin, until.min(last_end));
            while late.abs_diff(early) > 1 {
                let middle = early.midpoint(late);
                *if entries(middle) > MOST_ENTRIES as f64 { &mut late } else { &mut early } =
                    middle;
            }
            until = late;
        }
        waves.retain(|wave| wave.begin < until);
        Self { waves, until }
    }

    /// How many bytes of the trace of `engine` are enough for it.
    fn bytes(&self, model: &RunModel, engine: u32) -> u64 {
        let last_end = self.waves.iter().map(|wave| wave.end).fold(Cycle::MIN, Cycle::max);
        model.bytes_until(engine, last_end.min(self.until))
    }
}

/// About how many entries `wave` has before `time`.
fn entries_until(wave: &WaveInfo, time: Cycle) -> f64 {
    let part = time.saturating_sub(wave.begin) as f64 / wave.life().max(1) as f64;
    wave.entries as f64 * part.clamp(0.0, 1.0)
}

/// The waves of each compute unit that is replayed, in the order of their begins. It decodes the
/// traces of those units again, as far as their windows go.
pub(super) fn record(
    run: &Run,
    model: &RunModel,
    dispatch: &Dispatch,
    engines: &[u32],
) -> Vec<Vec<Recorded>> {
    let mut units = BTreeMap::<_, Vec<_>>::new();
    for wave in dispatch
        .waves
        .all()
        .iter()
        .filter(|wave| engines.is_empty() || engines.contains(&wave.engine))
    {
        units.entry((wave.engine, wave.place.cu)).or_default().push(wave);
    }
    let windows = units.into_iter().map(|(unit, mut waves)| {
        waves.sort_unstable_by_key(|wave| (wave.begin, wave.place));
        (unit, Window::of(waves))
    });
    let all_bytes = model.traces.iter().map(|trace| trace.size).sum::<u64>();
    let (mut chosen, mut most_bytes, mut bytes) = (BTreeMap::new(), BTreeMap::new(), 0);
    for (unit, window) in windows.filter(|(_, window)| !window.waves.is_empty()).take(MOST_UNITS) {
        let needed = window.bytes(model, unit.0);
        bytes += needed;
        if chosen.is_empty() || bytes <= FREE_BYTES.max(all_bytes / MOST_PART) {
            chosen.insert(unit, window);
            let most = most_bytes.entry(unit.0).or_default();
            *most = needed.max(*most);
        }
    }
    let mut scope = Scope::default();
    let waves = chosen.values().flat_map(|window| &window.waves);
    scope.waves = waves.map(|wave| WaveChoice::Numbers(wave.number..=wave.number)).collect();
    let Some(filter) = Filter::new(model, &scope, [dispatch]).ok().filter(|_| !chosen.is_empty())
    else {
        return Vec::new();
    };
    let make = || Recorder { windows: &chosen, usual: dispatch.usual_ages, waves: Vec::new() };
    let mut all = Pass::second(run, &filter).stopping_after(most_bytes).in_parts(make).0.waves;
    all.sort_unstable_by_key(|wave| {
        (wave.info.engine, wave.info.place.cu, wave.info.begin, wave.info.place)
    });
    let mut units = BTreeMap::<_, Vec<_>>::new();
    all.into_iter().for_each(|wave| {
        units.entry((wave.info.engine, wave.info.place.cu)).or_default().push(wave)
    });
    units.into_values().collect()
}

struct Recorder<'a> {
    windows: &'a BTreeMap<(u32, u8), Window<'a>>,
    usual: UsualAges,
    waves: Vec<Recorded>,
}

struct Recording {
    workgroup: u8,
    until: Cycle,
    executions: Vec<(Execution, Option<Memory>)>,
}

impl Consumer for Recorder<'_> {
    type Wave = Recording;

    fn begin(&mut self, start: &WaveStart, context: &Context<'_>) -> Option<Recording> {
        let window =
            self.windows.get(&(context.engine, start.place.cu)).filter(|_| start.in_scope)?;
        Some(Recording { workgroup: start.workgroup, until: window.until, executions: Vec::new() })
    }

    fn chunk(&mut self, wave: &mut Recording, chunk: &Chunk<'_>) {
        let room = MOST_WAVE_EXECUTIONS.saturating_sub(wave.executions.len());
        let within =
            chunk.all.iter().take_while(|execution| execution.attempt < wave.until).take(room);
        wave.executions.extend(within.map(|execution| {
            let release = execution.release(chunk.releases).filter(|release| release.has_blocked);
            (*execution, release.and_then(|release| Some(release.cause(self.usual)?.memory)))
        }));
    }

    fn end(&mut self, wave: Recording, end: &WaveEnd<'_>, _: &Context<'_>) {
        let Recording { workgroup, until, executions } = wave;
        let (info, last) = (end.info, executions.last().map(|last| last.0.end));
        let is_cut = info.status != Status::Complete
            || info.end > until
            || executions.len() >= MOST_WAVE_EXECUTIONS;
        let end = if is_cut { last.unwrap_or(info.begin) } else { info.span().end };
        self.waves.push(Recorded { info, workgroup, executions, end, is_cut });
    }

    fn merge(&mut self, other: Self) {
        self.waves.extend(other.waves);
    }
}

impl InParts for Recorder<'_> {}
