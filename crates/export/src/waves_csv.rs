//! The waves and shader data of a run as CSV. It stands in for the totals of a run that was recorded
//! without instructions.

use std::io;
use std::path::Path;

use wavesight_analysis::{Content, FirstPass, MarkKind, MarkerWalker};
use wavesight_capture::{Context, DispatchKey, Run, Sources};
use wavesight_model::{Consumer, Ending, Event, Filter, Needs, Pass, Scope};
use wavesight_sqtt::{Cycle, Place};

use crate::spill::{Spill, Stream};
use crate::stats_csv::inert;
use crate::{Error, Outputs};

const TITLES: &str = "Kind,Dispatch,Engine,CU,SIMD,Slot,WaveBegin,Begin,End,Name,Value";

/// The name of the file of `run`.
pub fn file_name(run: &Run) -> String {
    format!("waves_{}.csv", run.name())
}

/// Decodes `run` twice, and stages what `scope` takes of it as `name`.
pub fn stage<'a>(
    run: &'a Run,
    scope: &Scope,
    outputs: &Outputs,
    name: &Path,
    sources: &mut Sources<'a>,
) -> Result<(), Error> {
    outputs.check(name)?;
    let Some(first) = FirstPass::in_parts(run, &scope.dispatches, sources, || ()) else {
        return Ok(());
    };
    let (filter, spill) = (first.model.filter(scope)?, Spill::new(outputs));
    let (rows, _) = Pass::second(run, &filter).in_order(|| Rows {
        filter: &filter,
        walker: MarkerWalker::of_every_wave(run),
        engines: vec![Ok(csv::Writer::from_writer(spill.stream()))],
    });
    outputs.stage(name, |out| {
        writeln!(out, "{TITLES}")?;
        rows.engines.into_iter().try_for_each(|engine| {
            engine?.into_inner().map_err(csv::IntoInnerError::into_error)?.copy_to(out)
        })
    })
}

/// One row, but for its engine.
struct Row<'a> {
    kind: &'static str,
    /// The dispatch and begin of its wave.
    wave: Option<(DispatchKey, Cycle)>,
    place: Place,
    begin: Option<Cycle>,
    end: Option<Cycle>,
    name: &'a str,
    value: Option<u32>,
}

/// The rows of one engine. Nothing is written after the first fault.
type Engine<'a> = io::Result<csv::Writer<Stream<'a>>>;

impl Row<'_> {
    fn write(self, out: &mut Engine<'_>, filter: &Filter<'_>, engine: u32) {
        let Self { kind, wave, place: Place { cu, simd, slot }, begin, end, name, value } = self;
        let (key, wave_begin) = wave.filter(|(key, _)| !key.was_already_running()).unzip();
        let dispatch = key.and_then(|key| filter.get(key)).map(|one| &one.dispatch.number);
        let row =
            (kind, dispatch, engine, cu, simd, slot, wave_begin, begin, end, inert(name), value);
        if let Ok(writer) = out
            && let Err(fault) = writer.serialize(row)
        {
            *out = Err(fault.into());
        }
    }
}

struct Rows<'a> {
    filter: &'a Filter<'a>,
    walker: MarkerWalker,
    /// Its own engine, and then those that were merged.
    engines: Vec<Engine<'a>>,
}

impl Consumer for Rows<'_> {
    type Wave = ();

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn event(&mut self, event: &Event<'_>, context: &Context<'_>) {
        let (filter, out, engine) = (self.filter, &mut self.engines[0], context.engine);
        self.walker.follow(event, context, |written| {
            let (kind, begin, name, value) = match written.content {
                Content::Value { value, .. } => ("value", written.time, "", Some(value)),
                Content::Mark(it) if it.kind == MarkKind::Point => {
                    ("point", it.begin, it.name, None)
                }
                Content::Mark(it) => ("region", it.begin, it.name, None),
            };
            if written.is_listed(filter, engine) {
                let wave = written.wave.map(|wave| (wave.dispatch, wave.begin));
                let (place, begin, end) = (written.place, Some(begin), Some(written.time));
                Row { kind, wave, place, begin, end, name, value }.write(out, filter, engine);
            }
        });
        if let Event::End { wave, ending, .. } = *event
            && let Some(key) = wave.dispatch
            && wave.overlaps(ending, &filter.scope.window())
        {
            let begin = wave.begin.filter(|_| !key.was_already_running());
            let end = ending.time().filter(|_| matches!(ending, Ending::Recorded(_)));
            let name = filter.get(key).map_or("", |one| &one.dispatch.kernel);
            let (place, wave) = (wave.place, begin.map(|begin| (key, begin)));
            Row { kind: "wave", wave, place, begin, end, name, value: None }
                .write(out, filter, engine);
        }
    }

    fn merge(&mut self, other: Self) {
        self.engines.extend(other.engines);
    }
}
