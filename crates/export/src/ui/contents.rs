//! Counts what a `ui_output` folder holds, as our own reader sees it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use wavesight_capture::{Context, Fold, Run, Sources};
use wavesight_sqtt::{Cycle, Place, Record, Wave};

/// One kind of thing in a folder. They sort in the order in which a message names them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Item {
    /// Its name in the plural, and the shader engine.
    OfEngine(&'static str, u32),
    OfRun(&'static str),
    /// Files, by their name with `#` for each number.
    Files(String),
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OfEngine(things, engine) => write!(f, "{things} of engine {engine}"),
            Self::OfRun(things) => f.write_str(things),
            Self::Files(shape) => write!(f, "files called {shape}"),
        }
    }
}

#[derive(Default)]
pub(super) struct Contents {
    pub counts: BTreeMap<Item, u64>,
    /// The engine, place and begin of each wave with instructions.
    pub waves: BTreeSet<(u32, Place, Cycle)>,
}

impl Contents {
    /// Reads all of the folder that `run` stands for.
    pub fn of(run: &Run) -> Self {
        let folded = run.fold(Self::default);
        let mut contents = folded.fold;
        let unread = folded.traces.iter().map(|trace| trace.unread_waves.len()).sum::<usize>();
        contents.add(Item::OfRun("waves in the index"), (contents.waves.len() + unread) as u64);
        contents.add(Item::OfRun("counter names"), run.counter_names().len() as u64);
        contents.add_listing(run);
        contents
    }

    pub fn add(&mut self, item: Item, count: u64) {
        *self.counts.entry(item).or_default() += count;
    }

    /// Only executed instructions count, since AMD's tools differ in what else they list.
    fn add_listing(&mut self, run: &Run) {
        let (code, mut sources, mut code_object) = (run.code(), Sources::default(), None);
        for (pc, totals) in run.recorded_totals().into_iter().flat_map(|recorded| recorded.rows) {
            let frames = sources.frames(code, pc);
            let checked = frames.iter().filter(|it| sources.checksum(code, pc, &it.file).is_some());
            let is_first = code_object.replace(pc.code_object) != Some(pc.code_object);
            let markers = is_first.then(|| code.marker_table(pc)).flatten();
            for (things, count) in [
                ("executions in the listing", totals.hits as usize),
                ("source lines", frames.len()),
                ("source lines with an MD5", checked.count()),
                ("source lines with a function", frames.iter().flat_map(|it| &it.function).count()),
                ("instructions of a named function", code.function(pc).iter().count()),
                ("instructions of a known GPU", code.target_name(pc).iter().count()),
                ("marker names", markers.unwrap_or_default().lines().count()),
            ] {
                self.add(Item::OfRun(things), count as u64);
            }
        }
    }
}

impl Fold for Contents {
    const PIECES: bool = true;

    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        if wave.instructions.is_empty() && wave.earlier_instructions == 0 {
            return;
        }
        self.waves.insert((context.engine, wave.place, wave.begin));
        for (things, count) in [("waves", true), ("waves that fit the code", wave.misfit.is_none())]
        {
            self.add(Item::OfEngine(things, context.engine), count.into());
        }
        self.piece(wave, context);
    }

    fn piece(&mut self, wave: &Wave, context: &Context<'_>) {
        let placed = wave.instructions.iter().filter(|one| !one.pc.is_null());
        for (things, count) in
            [("instructions", wave.instructions.len()), ("placed instructions", placed.count())]
        {
            self.add(Item::OfEngine(things, context.engine), count as u64);
        }
    }

    fn record(&mut self, record: Record<'_>, context: &Context<'_>) {
        let (things, count) = match record {
            Record::Dispatch(_) => ("launches", 1),
            Record::Occupancy(batch) => ("wave starts", batch.iter().filter(|it| it.start).count()),
            Record::Counters(batch) => {
                ("counter samples", batch.iter().filter(|it| it.values != [0; 4]).count())
            }
            Record::Realtime(batch) => ("clock readings", batch.len()),
            Record::RealtimeFrequency(_) => ("clock frequencies", 1),
            Record::ShaderData(batch) => ("markers", batch.len()),
            Record::OtherSimd(batch) => ("records of the other SIMD", batch.len()),
            _ => return,
        };
        self.add(Item::OfEngine(things, context.engine), count as u64);
    }

    fn merge(&mut self, other: Self) {
        other.counts.into_iter().for_each(|(item, count)| self.add(item, count));
        self.waves.extend(other.waves);
    }
}
