//! The totals per instruction that `rocprofv3` writes as `stats_ui_output_….csv`.
//!
//! It lists every instruction of each function that a wave entered, under a row with the
//! function's name. Instructions at raw GPU addresses are listed only if they were executed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use wavesight_analysis::FirstPass;
use wavesight_analysis::check::{Evidence, Health};
use wavesight_capture::{Context, Function, Run, Selection, Sources, Totals, real_path};
use wavesight_model::{
    Chunk, Consumer, Filter, InParts, Needs, Pass, PcTable, RunModel, Scope, ScopeError, WaveStart,
};
use wavesight_sqtt::{CodeObjectId, Cycle, Instruction, Pc};

use crate::{Error, OfRun, Outputs};

const TITLES: [&str; 8] =
    ["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"];

/// Spreadsheets in East Asian locales take the wide forms too.
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// The name that `rocprofv3` gives the file of `run`.
pub fn file_name(run: &Run) -> String {
    format!("stats_{}.csv", run.name())
}

/// The totals of one run.
pub struct Stats<'a> {
    run: &'a Run,
    executed: BTreeMap<Pc, Totals>,
    lacks_stall_and_idle: bool,
}

impl<'a> Stats<'a> {
    /// Decodes `run` and checks it on the way; `None` if it ran no selected dispatch.
    pub fn of(run: &'a Run, selection: &Selection) -> Option<(Self, Health)> {
        let make = || (Evidence::default(), Sums::default());
        let ((evidence, sums), traces) = Pass::first(run, selection).in_parts(make);
        let health = evidence.judge(run, &traces, selection)?;
        let takes_all = !evidence.has_several_dispatches() || selection.takes_whole_runs();
        Some((Self::new(run, &sums, takes_all && health.waves_by_status.unread > 0), health))
    }

    /// The totals of what `scope` takes of `run`. Unless that is whole dispatches, it decodes
    /// twice.
    pub fn within(run: &'a Run, scope: &Scope, sources: &mut Sources<'a>) -> OfRun<Self> {
        if scope.takes_whole_dispatches() {
            return Ok(Self::of(run, &scope.dispatches));
        }
        let Some(FirstPass { model, health, .. }) =
            FirstPass::in_parts(run, &scope.dispatches, sources, || ())
        else {
            return Ok(None);
        };
        let filter = model.filter(scope)?;
        let (sums, _) = Pass::second(run, &filter).stopping_early().in_parts(Sums::default);
        Ok(Some((Self::of_part(run, &sums, &filter)?, health)))
    }

    /// The totals from the `sums` of a first pass, which gave `model` and `health`.
    pub(crate) fn of_dispatches(
        run: &'a Run,
        sums: &Sums,
        model: &RunModel,
        health: &Health,
    ) -> Self {
        let takes_all = !model.has_several_dispatches() || model.selection.takes_whole_runs();
        Self::new(run, sums, takes_all && health.waves_by_status.unread > 0)
    }

    /// The totals from the `sums` of a second pass, over what `filter` takes.
    pub(crate) fn of_part(
        run: &'a Run,
        sums: &Sums,
        filter: &Filter<'_>,
    ) -> Result<Self, ScopeError> {
        let stats = Self::new(run, sums, false);
        if stats.is_empty() && !filter.is_without_detail() {
            Err(filter.empty())
        } else {
            Ok(stats)
        }
    }

    /// If a `ui_output` folder `lacks_waves`, its listing has the totals of all of them.
    fn new(run: &'a Run, sums: &Sums, lacks_waves: bool) -> Self {
        if let Some(recorded) = lacks_waves.then(|| run.recorded_totals()).flatten() {
            return Self {
                run,
                executed: recorded.rows.into_iter().collect(),
                lacks_stall_and_idle: !recorded.has_stall_and_idle,
            };
        }
        let executed = sums.0.iter().filter(|(pc, totals)| totals.hits > 0 && !pc.is_null());
        let executed = executed.map(|(pc, totals)| (pc, *totals)).collect();
        Self { run, executed, lacks_stall_and_idle: false }
    }

    pub(crate) fn executed(&self) -> &BTreeMap<Pc, Totals> {
        &self.executed
    }

    /// Whether no instruction has a row.
    pub fn is_empty(&self) -> bool {
        self.executed.is_empty()
    }

    /// Whether the Stall and Idle columns are 0 for want of data.
    pub fn lacks_stall_and_idle(&self) -> bool {
        self.lacks_stall_and_idle
    }

    /// Whether the Stall column is 0 because the run does not [record stalls](Run::has_stalls).
    pub fn lacks_stall(&self) -> bool {
        !self.run.has_stalls()
    }

    /// The totals of every listed instruction, executed or not.
    pub fn rows(&self) -> BTreeMap<Pc, Totals> {
        let functions = self.functions();
        let listed = functions.values().flat_map(|function| self.run.code().instructions(function));
        let mut rows: BTreeMap<_, _> = listed.map(|pc| (pc, Totals::default())).collect();
        rows.extend(&self.executed);
        rows
    }

    /// Stages the file as `name`.
    ///
    /// The file that `rocprofv3` left beside the traces or the `ui_output` folder is part of the
    /// capture, so it is not replaced by one that holds less.
    pub fn stage(
        &self,
        outputs: &Outputs,
        name: &Path,
        sources: &mut Sources<'a>,
    ) -> Result<(), Error> {
        outputs.check(name)?;
        let path = outputs.folder().join(name);
        if self.is_part_of_capture(&path) {
            let losses = self.losses(&path, sources);
            let losses = losses.map_err(|cause| outputs.unwritable(name, cause.into()))?;
            if !losses.is_empty() {
                return Err(Error::HoldsMore(path, losses));
            }
        }
        outputs.stage(name, |file| self.write(sources, file))
    }

    fn is_part_of_capture(&self, path: &Path) -> bool {
        let Some((path, run)) = real_path(path).zip(real_path(self.run.path())) else {
            return false;
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let ui_folder = name.strip_prefix("stats_").and_then(|name| name.strip_suffix(".csv"));
        ui_folder.is_some_and(|folder| path.with_file_name(folder).is_dir())
            || run.ancestors().take(2).any(|folder| folder.join(file_name(self.run)) == path)
    }

    /// What the CSV file at `old` holds and these totals lack.
    fn losses(&self, old: &Path, sources: &mut Sources<'a>) -> csv::Result<Vec<String>> {
        const HITS: usize = 3;
        const SOURCE: usize = 7;
        let (mut hits, mut with_source) = (0_u64, 0);
        for row in csv::ReaderBuilder::new().flexible(true).from_path(old)?.byte_records() {
            let row = row?;
            let count = row.get(HITS).and_then(|cell| str::from_utf8(cell).ok()?.parse().ok());
            hits = hits.saturating_add(count.unwrap_or(0));
            let has_source = row.get(SOURCE).is_some_and(|cell| !cell.is_empty());
            with_source += u64::from(count > Some(0) && has_source);
        }
        let has_source = |pc: &&Pc| !sources.column(self.run.code(), **pc).is_empty();
        let losses = [
            Error::loss("executions", hits, self.executed.values().map(|totals| totals.hits).sum()),
            Error::loss(
                "source lines",
                with_source,
                self.executed.keys().filter(has_source).count() as u64,
            ),
        ];
        Ok(losses.into_iter().flatten().collect())
    }

    /// Writes the file.
    pub fn write(&self, sources: &mut Sources<'a>, out: &mut dyn Write) -> io::Result<()> {
        let code = self.run.code();
        let functions = self.functions();
        // AMD quotes every text, even an empty one, and no number.
        let mut out =
            csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
        out.write_record(TITLES)?;
        for (pc, totals) in self.rows() {
            if let Some(Function { symbol, .. }) = functions.get(&pc) {
                let (text, source) = header(symbol);
                write_row(&mut out, pc, &text, Totals::default(), &source)?;
            }
            let text = code.text(pc).unwrap_or_default();
            write_row(&mut out, pc, &text, totals, &sources.column(code, pc))?;
        }
        out.flush()
    }

    fn functions(&self) -> BTreeMap<Pc, Function> {
        let with_ids = self.executed.keys().filter(|pc| pc.code_object != CodeObjectId::NONE);
        self.run.code().functions_holding(with_ids.copied())
    }
}

/// The Instruction and Source of the row that heads a function.
pub(crate) fn header(symbol: &str) -> (String, String) {
    let demangled = wavesight_codeobj::demangle(symbol);
    (format!("; {symbol}"), if demangled == symbol { String::new() } else { demangled.into() })
}

fn write_row(
    out: &mut csv::Writer<&mut dyn Write>,
    pc: Pc,
    text: &str,
    totals: Totals,
    source: &str,
) -> io::Result<()> {
    let Totals { hits, latency, stall, idle } = totals;
    let (text, source) = (inert(text), inert(source));
    let row = (pc.code_object.0, pc.address, text, hits, latency, stall, idle, source);
    out.serialize(row).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => unreachable!("numbers and text always make a row: {other:?}"),
    })
}

/// `text` in a form that a spreadsheet will not run as a formula.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    if text.trim_start().starts_with(FORMULA_SIGNS) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// Follows the idle time of one wave as AMD's tools define it. It holds when the wave was last busy.
pub(crate) struct AmdIdle(Cycle);

impl AmdIdle {
    pub fn new(start: &WaveStart) -> Self {
        Self(start.begin)
    }

    /// The idle cycles before `entry`. Those of an unplaced entry are the next one's idle time.
    #[inline]
    pub fn before(&mut self, entry: &Instruction) -> Cycle {
        if entry.pc.is_null() {
            return 0;
        }
        let idle = entry.time.wrapping_sub(self.0).max(0);
        self.0 = self.0.max(entry.end());
        idle
    }
}

/// The consumer behind [`Stats`].
#[derive(Default)]
pub(crate) struct Sums(PcTable<Totals>);

impl InParts for Sums {}

impl Consumer for Sums {
    type Wave = AmdIdle;

    fn needs(&self) -> Needs {
        Needs::ENTRIES
    }

    fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<AmdIdle> {
        start.in_scope.then(|| AmdIdle::new(start))
    }

    fn chunk(&mut self, wave: &mut AmdIdle, chunk: &Chunk<'_>) {
        let mut idle = AmdIdle(wave.0);
        let mut totals = |entry: &Instruction| {
            let (latency, stall) = (entry.duration.max(0) as u64, entry.stall().into());
            (entry.pc, Totals { hits: 1, latency, stall, idle: idle.before(entry) as u64 })
        };
        // What is unplaced is summed too, and left out later.

        if chunk.is_whole {
            let (groups, rest) = chunk.entries.as_chunks();
            for [a, b, c, d] in groups {
                self.0.change_each([totals(a), totals(b), totals(c), totals(d)], |sum, more| {
                    add(sum, &more)
                });
            }
            rest.iter().map(totals).for_each(|(pc, more)| add(self.0.at(pc), &more));
        } else {
            chunk.for_each_entry(|entry, is_hit| {
                let (pc, more) = totals(entry);
                if is_hit {
                    add(self.0.at(pc), &more);
                }
            });
        }
        *wave = idle;
    }

    fn merge(&mut self, other: Self) {
        self.0.merge(&other.0, add);
    }
}

/// Only the times of a damaged trace can make the sums wrap.
#[inline]
fn add(sum: &mut Totals, more: &Totals) {
    sum.hits += more.hits;
    sum.latency = sum.latency.wrapping_add(more.latency);
    sum.stall += more.stall;
    sum.idle = sum.idle.wrapping_add(more.idle);
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn cells_stay_text() {
        assert_eq!(inert("a = b"), "a = b");
        assert_eq!(inert(" =1+1"), "' =1+1");
        assert_eq!(inert("\t＝1"), "'\t＝1");
        assert_eq!(inert("@SUM(A1)"), "'@SUM(A1)");
    }
}
