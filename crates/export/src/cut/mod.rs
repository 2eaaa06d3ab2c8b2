//! One dispatch of a run as a capture of its own: its part of each trace, and the code it ran.

mod earlier;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavesight_analysis::FirstPass;
use wavesight_capture::{Context, Position, Run, Sources, Trace};
use wavesight_codeobj::CodeObject;
use wavesight_model::{
    Consumer, Dispatch, Event, InParts, Needs, PerDispatch, Scope, WaveEnd, WaveStart,
};
use wavesight_sqtt::{CodeObjectId, Cycle, Pc, Scanner};

use self::earlier::Earlier;
use crate::{Error, OfRun, Outputs};

const LISTING: &str = "code.json";

/// A dispatch, and where it lies in its run's traces.
pub struct Excerpt<'a> {
    /// The run that holds the dispatch.
    pub run: &'a Run,
    label: String,
    entry: Pc,
    /// `None` if the traces do not set it apart from other dispatches.
    parts: Option<Vec<(&'a Trace, Range<usize>)>>,
    overlaps: bool,
    visited: BTreeSet<Pc>,
}

impl<'a> Excerpt<'a> {
    /// Decodes `run` to find its selected dispatches; `None` if it has none.
    pub fn find(run: &'a Run, scope: &Scope, sources: &mut Sources<'a>) -> OfRun<Vec<Self>> {
        let make = <(Timetable, PerDispatch<Visited>)>::default;
        let Some(first) = FirstPass::in_parts(run, &scope.dispatches, sources, make) else {
            return Ok(None);
        };
        let FirstPass { model, health, consumer: (timetable, mut visited), .. } = first;
        let filter = model.filter(scope)?;
        let several = model.has_several_dispatches();
        let is_taken = |&(index, trace): &(usize, &Trace)| {
            filter.takes_engine(trace.engine()) && model.traces[index].generation.is_some()
        };
        let readable = || run.traces().iter().enumerate().filter(is_taken);
        let excerpts = filter.dispatches().map(|one| {
            let Dispatch { key, number, spans, .. } = one.dispatch;
            let mut overlaps = false;
            let parts = match key.position {
                Position::At(ordinal) => {
                    Some(Vec::from_iter(readable().filter_map(|(index, trace)| {
                        let last_end = spans.get(&trace.engine()).map(|span| &span.end);
                        let (bytes, alone) = timetable.part(index, ordinal, last_end)?;
                        overlaps |= !alone;
                        Some((trace, bytes))
                    })))
                }
                _ if several => None,
                _ => Some(readable().map(|(_, trace)| (trace, 0..usize::MAX)).collect()),
            };
            let visited = visited.0.remove(key).unwrap_or_default().0;
            Self { run, label: number.clone(), entry: key.entry, parts, overlaps, visited }
        });
        Ok(Some((excerpts.collect(), health)))
    }

    /// The dispatch's number, as `--dispatch` takes it.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Its kernel's name.
    pub fn kernel(&self) -> String {
        self.run.code().kernel_name(self.entry)
    }

    /// Whether it is one launch that the traces show, and so can be cut out.
    pub fn is_separable(&self) -> bool {
        self.parts.is_some()
    }

    /// Whether another dispatch runs during it, and so shows in the cut in part.
    pub fn overlaps(&self) -> bool {
        self.overlaps
    }

    /// Stages its traces and code under the names that `rocprofv3` would give them.
    ///
    /// They replace the whole of an earlier cut that has the same names. A recorded trace, a
    /// `ui_output` folder and the code of other runs are never changed.
    pub fn stage(&self, outputs: &Outputs) -> Result<(), Error> {
        let (names, folder) = (Names(self.run), outputs.folder());
        self.run.traces().iter().for_each(|trace| outputs.protect(trace.path()));
        let earlier = Earlier::find(folder, &names)?;
        let mut written = BTreeSet::new();
        for (trace, bytes) in self.parts.iter().flatten() {
            let name = names.trace(trace.engine());
            outputs.stage(&name, |file| write_part(trace, bytes.clone(), file))?;
            written.insert(name);
        }
        let mut stage_code = |name: PathBuf, bytes: &[u8]| {
            earlier.check_code(folder, &name, bytes)?;
            outputs.stage(&name, |file| file.write_all(bytes))?;
            written.insert(name);
            Ok::<_, Error>(())
        };
        let (objects, listing) = self.code();
        for (id, object) in objects {
            stage_code(names.object(id, &object), object.bytes())?;
        }
        if let Some(listing) = listing {
            let bytes = fs::read(listing);
            let bytes = bytes.map_err(|cause| outputs.unwritable(Path::new(LISTING), cause))?;
            stage_code(LISTING.into(), &bytes)?;
        }
        earlier.remove(outputs, &names, &written)
    }

    /// The code objects that it entered, and the listing if that stands in for any.
    fn code(&self) -> (BTreeMap<CodeObjectId, Arc<CodeObject>>, Option<PathBuf>) {
        let code = self.run.code();
        let mut objects = BTreeMap::new();
        let mut listing = None;
        // Those with ids come first, so that raw addresses take the numbers that are left.
        for &pc in self.visited.iter().rev() {
            let Some((object, _)) = code.object(pc) else {
                listing = listing.or(code.origin(pc).ok().map(|origin| origin.path.into()));
                continue;
            };
            if pc.code_object != CodeObjectId::NONE {
                objects.insert(pc.code_object, object);
            } else if !objects.values().any(|known| Arc::ptr_eq(known, &object)) {
                let free = (1..).map(CodeObjectId).find(|id| !objects.contains_key(id));
                objects.extend(free.map(|id| (id, object)));
            }
        }
        (objects, listing)
    }
}

/// The names of the files of a cut from this run.
struct Names<'a>(&'a Run);

impl Names<'_> {
    fn trace(&self, engine: u32) -> PathBuf {
        let prefix = self.0.prefix();
        let agent = self.0.agent().unwrap_or(0);
        let number = self.0.number();
        format!("{prefix}_{agent}_shader_engine_{engine}_{number}.att").into()
    }

    fn object(&self, id: CodeObjectId, object: &CodeObject) -> PathBuf {
        // The name of an unknown GPU comes from the file.
        let gpu = object.target().map_or("gfx", |target| target.name());
        format!("{}_{gpu}_code_object_id_{id}.out", self.0.prefix()).into()
    }

    /// Whether `name` is that of its trace for some engine.
    fn is_trace(&self, name: &Path) -> bool {
        let engine = name.to_str().and_then(|name| name.rsplit('_').nth(1)?.parse().ok());
        engine.is_some_and(|engine| self.trace(engine) == name)
    }

    /// Whether `name` is one that it could give to a code object or listing.
    fn is_code(&self, name: &Path) -> bool {
        let name = name.to_string_lossy();
        let rest = name.strip_prefix(self.0.prefix()).and_then(|rest| rest.strip_prefix("_gfx"));
        name == LISTING
            || rest.is_some_and(|it| it.contains("_code_object_id_") && it.ends_with(".out"))
    }
}

fn write_part(trace: &Trace, part: Range<usize>, file: &mut dyn Write) -> io::Result<()> {
    let bytes = trace.bytes().map_err(io::Error::other)?;
    let scanner = Scanner::new(&bytes).map_err(io::Error::other)?;
    let mut written = part.start as u64;
    let cut = scanner.cut_with_progress(&bytes, part, |read| bytes.release_behind(&read));
    cut.pieces().flat_map(|piece| piece.chunks(1 << 20)).try_for_each(|block| {
        file.write_all(block)?;
        let end = written + block.len() as u64;
        bytes.release_behind(&(std::mem::replace(&mut written, end)..end));
        Ok(())
    })
}

/// By trace: the launches, and how many waves were running when.
#[derive(Default)]
struct Timetable(BTreeMap<usize, TraceTimetable>);

#[derive(Default)]
struct TraceTimetable {
    launches: Vec<(Cycle, usize)>,
    /// The launches before which a wave began that was still running then.
    crowded: BTreeSet<usize>,
    /// How many launches the occupancy records so far have passed.
    passed: usize,
    running: u64,
}

impl Timetable {
    /// The bytes from a launch to the first one after its last wave, and whether it is alone there.
    fn part(
        &self,
        trace: usize,
        ordinal: u32,
        last_end: Option<&Cycle>,
    ) -> Option<(Range<usize>, bool)> {
        let TraceTimetable { launches, crowded, .. } = self.0.get(&trace)?;
        let (&(_, start), later) = launches.get(ordinal as usize..)?.split_first()?;
        let during = later.iter().take_while(|(time, _)| Some(time) < last_end).count();
        let end = later.get(during).map_or(usize::MAX, |&(_, offset)| offset);
        Some((start..end, during == 0 && !crowded.contains(&(ordinal as usize))))
    }
}

impl InParts for Timetable {}

impl Consumer for Timetable {
    type Wave = ();

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        let (time, more) = match *event {
            Event::Launch { record, .. } => {
                let table = self.0.entry(context.trace).or_default();
                return table.launches.push((record.time, record.offset as usize));
            }
            Event::Start { record, .. } => (Some(record.time), 1),
            Event::End { wave, ending, .. } if wave.begin.is_some() => (ending.time(), -1),
            _ => return,
        };
        let table = self.0.entry(context.trace).or_default();
        while table.launches.get(table.passed).is_some_and(|&(launch, _)| Some(launch) < time) {
            table.crowded.extend((table.running > 0).then_some(table.passed));
            table.passed += 1;
        }
        table.running = table.running.saturating_add_signed(more);
    }

    fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

/// The PCs that waves start at or jump to, and so the code that a copy of their traces needs.
#[derive(Default)]
pub struct Visited(pub BTreeSet<Pc>);

impl InParts for Visited {}

impl Consumer for Visited {
    type Wave = ();

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn begin(&mut self, _: &WaveStart, _: &Context<'_>) -> Option<()> {
        Some(())
    }

    fn end(&mut self, (): (), end: &WaveEnd<'_>, _: &Context<'_>) {
        self.0.extend(end.stated_pcs);
    }

    fn event(&mut self, event: &Event<'_>, _: &Context<'_>) {
        if let Event::Start { record, .. } = event {
            self.0.insert(record.pc);
        }
    }

    fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}
