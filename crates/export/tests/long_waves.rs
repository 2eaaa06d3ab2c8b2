//! No export depends on whether waves come whole or in pieces.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wavesight_analysis::{AnalysisOptions, Report, RunAnalysis};
use wavesight_capture::{Capture, Context, Fold, Options, Selection, Sources};
use wavesight_export::cut::Excerpt;
use wavesight_export::perfetto::Timeline;
use wavesight_export::ui::UiOutput;
use wavesight_export::{Error, Outputs};
use wavesight_model::{LoopChoice, Scope, WaveChoice};
use wavesight_sqtt::{Cycle, PieceRules, Record, Wave};
use wavesight_synth::{CaptureFolder, Resources, Simulation, TiledLoop};

const PIECES: PieceRules = PieceRules { long_bytes: 5000, step_bytes: 1000, evidence_entries: 500 };
const WHOLE: PieceRules = PieceRules { long_bytes: usize::MAX, step_bytes: 1 << 40, ..PIECES };

/// Stages an export, and gives anything else that it tells.
type Export = fn(&Capture, &Scope, &Outputs) -> Result<String, Error>;

fn ui(capture: &Capture, scope: &Scope, outputs: &Outputs) -> Result<String, Error> {
    let sources = &mut Sources::default();
    let (folder, _) = UiOutput::of(&capture.runs()[0], scope, sources)?.unwrap();
    folder.stage(outputs, Path::new(""), &Default::default(), sources).map(|it| format!("{it:?}"))
}

fn perfetto(capture: &Capture, scope: &Scope, outputs: &Outputs) -> Result<String, Error> {
    let (timeline, _) = Timeline::of(&capture.runs()[0], scope, &mut Sources::default())?.unwrap();
    let stage = |name: &str, most| timeline.stage(outputs, Path::new(name), &[], most);
    let events = stage("none", 0)?.events;
    // A pass stops sooner behind a window if waves come in pieces, and so writes them in another
    // order. The tests of the command compare the slices of such traces.
    if scope.cycles.is_none() {
        stage("all", u64::MAX)?;
        stage("just enough", events)?;
    }
    outputs.stage(Path::new("events"), |out| write!(out, "{events}"))?;
    let size = stage("too many", events / 3)?;
    Ok(format!(
        "{:?}",
        (size.events, size.cycles_within(events / 3), size.waves_within(events / 3))
    ))
}

fn cut(capture: &Capture, scope: &Scope, outputs: &Outputs) -> Result<String, Error> {
    let (found, _) = Excerpt::find(&capture.runs()[0], scope, &mut Sources::default())?.unwrap();
    found[0].stage(outputs).map(|()| found[0].kernel())
}

#[cfg(feature = "tables")]
fn parquet(capture: &Capture, scope: &Scope, outputs: &Outputs) -> Result<String, Error> {
    use wavesight_export::tables::Tables;
    Tables::within(capture, scope).write_parquet(outputs).map(|it| it.instructions.to_string())
}

fn open(path: &Path, rules: PieceRules) -> Capture {
    let mut options = Options::default();
    options.piece_rules = Some(rules);
    Capture::open(&[path.into()], &options).unwrap()
}

/// What `export` tells, and each file that it writes.
fn written(export: Export, capture: &Capture, scope: &Scope) -> BTreeMap<PathBuf, Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let outputs = Outputs::new(folder.path(), false);
    let told = export(capture, scope, &outputs).unwrap();
    assert!(!outputs.commit().unwrap().is_empty());
    drop(outputs);
    let paths = walkdir::WalkDir::new(folder.path()).into_iter().map(|it| it.unwrap().into_path());
    let files = paths.filter(|path| path.is_file());
    let read = |path: PathBuf| {
        (path.strip_prefix(folder.path()).unwrap().into(), fs::read(&path).unwrap())
    };
    files.map(read).chain([("told".into(), told.into_bytes())]).collect()
}

/// Counts pieces, and checks that no instruction comes after its time was settled.
#[derive(Default)]
struct Deliveries {
    pieces: usize,
    settlements: usize,
    settled: Option<Cycle>,
    late_instructions: usize,
}

impl Fold for Deliveries {
    const PIECES: bool = true;

    fn wave(&mut self, wave: &Wave, _: &Context<'_>) {
        let late = wave.instructions.iter().filter(|one| Some(one.time) < self.settled);
        self.late_instructions += late.count();
    }

    fn piece(&mut self, wave: &Wave, context: &Context<'_>) {
        self.pieces += 1;
        self.wave(wave, context);
    }

    fn record(&mut self, record: Record<'_>, _: &Context<'_>) {
        if let Record::Progress(progress) = record {
            self.settlements += usize::from(Some(progress.settled.end) > self.settled);
            self.settled = Some(progress.settled.end);
        }
    }

    fn merge(&mut self, other: Self) {
        self.pieces += other.pieces;
        self.settlements += other.settlements;
        self.late_instructions += other.late_instructions;
    }
}

fn deliveries(capture: &Capture) -> Deliveries {
    capture.runs()[0].fold(Deliveries::default).fold
}

fn analysis(capture: &Capture) -> RunAnalysis {
    let mut options = AnalysisOptions::costs_only();
    options.hidden_latency = Some(true);
    let (run, sources) = (&capture.runs()[0], &mut Sources::default());
    RunAnalysis::of(run, &Selection::default(), &options, sources).unwrap()
}

fn scopes(capture: &Capture) -> Vec<Scope> {
    let analysis = analysis(capture);
    let dispatch = &analysis.model.dispatches[0];
    let (wave, mut scopes) = (dispatch.waves.all()[0], vec![Scope::default(); 4]);
    let after = |share| wave.begin as u64 + wave.life() / share;
    scopes[1].cycles = Some(after(3)..=after(2));
    scopes[2].waves = vec![WaveChoice::Median];
    (scopes[3].r#loop, scopes[3].iterations) = (Some(LoopChoice::Main), Some(2..=3));
    scopes.truncate(if dispatch.program.loops().is_empty() { 3 } else { 4 });
    scopes
}

#[track_caller]
fn assert_pieces_change_nothing(export: Export, path: &Path) {
    let (pieces, whole) = (open(path, PIECES), open(path, WHOLE));
    assert!(deliveries(&pieces).pieces > 0 && deliveries(&whole).pieces == 0);
    for scope in scopes(&whole) {
        let (found, expected) = (written(export, &pieces, &scope), written(export, &whole, &scope));
        assert!(found.keys().eq(expected.keys()));
        for (name, bytes) in expected {
            assert!(found[&name] == bytes, "{} of {}, {scope:?}", name.display(), path.display());
        }
    }
}

fn record(kernel: &TiledLoop, engines: u8, kept_percent: usize) -> tempfile::TempDir {
    let (root, (elf, kernel)) = (tempfile::tempdir().unwrap(), kernel.build().unwrap());
    let folder = CaptureFolder { engines, ..CaptureFolder::new(root.path()) };
    folder.code_object(TiledLoop::target(), kernel.code_object, &elf.to_bytes()).unwrap();
    folder.dispatch(1, &Simulation::new(kernel)).unwrap();
    let bytes = fs::read(folder.trace_path(0, 1)).unwrap();
    fs::write(folder.trace_path(0, 1), &bytes[..bytes.len() * kept_percent / 100]).unwrap();
    root
}

/// A persistent kernel whose waves outgrow what is held in memory, and rounds of long waves of
/// which the last is cut.
fn simulated() -> [tempfile::TempDir; 2] {
    let persistent =
        TiledLoop { iterations: 400, workgroups: 1, slow_wave_adds: 9, ..TiledLoop::default() };
    let resources = Resources { vgprs: 512, ..Resources::default() };
    let rounds = TiledLoop { iterations: 40, workgroups: 12, resources, ..TiledLoop::default() };
    [record(&persistent, 1, 100), record(&rounds, 2, 80)]
}

#[test]
fn pieces_change_no_byte_of_ui() {
    simulated().iter().for_each(|folder| assert_pieces_change_nothing(ui, folder.path()));
}

#[test]
fn pieces_change_no_byte_of_perfetto() {
    simulated().iter().for_each(|folder| assert_pieces_change_nothing(perfetto, folder.path()));
}

#[test]
fn pieces_change_no_byte_of_a_cut() {
    simulated().iter().for_each(|folder| assert_pieces_change_nothing(cut, folder.path()));
}

#[test]
#[cfg(feature = "tables")]
fn pieces_change_no_byte_of_parquet() {
    simulated().iter().for_each(|folder| assert_pieces_change_nothing(parquet, folder.path()));
}

#[test]
#[cfg(feature = "tables")]
fn large_traces_give_the_rows_of_the_table_on_any_number_of_threads() {
    use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
    use wavesight_export::tables::{Table, Tables};

    let folder =
        record(&TiledLoop { iterations: 1200, workgroups: 1, ..TiledLoop::default() }, 2, 100);
    let (pieces, whole) = (open(folder.path(), PIECES), open(folder.path(), WHOLE));
    let [one, many] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| written(parquet, &whole, &Scope::default()))
    });
    assert!(one == many);

    let file = one.iter().find(|(name, _)| name.starts_with("instructions")).unwrap().1.clone();
    let open_file = || {
        let options = ArrowReaderOptions::new().with_schema(Table::Instructions.schema());
        ParquetRecordBatchReaderBuilder::try_new_with_options(
            bytes::Bytes::from(file.clone()),
            options,
        )
    };
    let footer = open_file().unwrap().metadata().clone();
    assert_eq!(footer.num_row_groups(), 2, "each trace has a lane");
    let mut rows = 0;
    let read = Tables::new(&pieces, &Selection::default()).read(Table::Instructions, |batch| {
        let reader = open_file().unwrap().with_offset(rows).with_batch_size(batch.num_rows());
        assert!(reader.build().unwrap().next().unwrap().unwrap().columns() == batch.columns());
        rows += batch.num_rows();
        std::ops::ControlFlow::Continue(())
    });
    assert_eq!(
        [read.unwrap().instructions as usize, rows],
        [footer.file_metadata().num_rows() as usize; 2]
    );
}

/// Exports `path` as `ui`, and reads that back in pieces and whole.
fn assert_folder_reads_the_same(path: &Path) {
    let (folder, all) = (tempfile::tempdir().unwrap(), Scope::default());
    let outputs = Outputs::new(&folder.path().join("out"), false);
    ui(&open(path, WHOLE), &all, &outputs).unwrap();
    outputs.commit().unwrap();
    let (pieces, whole) = (open(outputs.folder(), PIECES), open(outputs.folder(), WHOLE));
    let (found, plain) = (deliveries(&pieces), deliveries(&whole));
    assert!(found.pieces > 0 && found.settlements > 0 && plain.pieces + plain.settlements == 0);
    assert_eq!(found.late_instructions, 0);

    let figures = |capture: &Capture| -> [Value; 2] {
        let report = Report::of(capture, &Selection::default(), usize::MAX);
        [json!(report), json!(analysis(capture).dispatches[0].units)]
    };
    let expected = figures(&whole);
    assert!(figures(&pieces) == expected, "{}", path.display());
    assert!(written(ui, &pieces, &all) == written(ui, &whole, &all), "{}", path.display());

    // An index that is wrong about when the waves begin changes nothing.
    let index = whole.runs()[0].path().join("filenames.json");
    let text = fs::read_to_string(&index).unwrap();
    fs::write(&index, text.replace("_wv0.json\",", "_wv0.json\",99")).unwrap();
    assert!(figures(&open(outputs.folder(), PIECES)) == expected, "{}", path.display());
}

#[test]
fn a_folder_reads_the_same_in_pieces() {
    simulated().iter().for_each(|folder| assert_folder_reads_the_same(folder.path()));
}

#[test]
fn a_listed_wave_ends_at_its_end_in_every_piece() {
    let (folder, recorded) = (tempfile::tempdir().unwrap(), &simulated()[0]);
    let outputs = Outputs::new(&folder.path().join("out"), false);
    ui(&open(recorded.path(), WHOLE), &Scope::default(), &outputs).unwrap();
    outputs.commit().unwrap();
    let report = |rules| {
        let capture = open(outputs.folder(), rules);
        json!(Report::of(&capture, &Selection::default(), usize::MAX))
    };
    let uncut = report(WHOLE);
    for entry in walkdir::WalkDir::new(outputs.folder()).into_iter().flatten() {
        if entry.file_name().to_string_lossy().contains("_wv") {
            let mut file: Value = serde_json::from_slice(&fs::read(entry.path()).unwrap()).unwrap();
            let [begin, end] = ["begin", "end"].map(|key| file["wave"][key].as_i64().unwrap());
            file["wave"]["end"] = json!(begin + (end - begin) / 3);
            fs::write(entry.path(), file.to_string()).unwrap();
        }
    }
    let whole = report(WHOLE);
    assert!(whole != uncut && report(PIECES) == whole);
}

#[test]
#[ignore = "needs ../shared"]
fn real_waves_give_the_same_exports_in_pieces() {
    let captures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/captures");
    for name in [
        "gfx950-mxfp4-m128-v0",
        "gfx1100-r_2_8_16_4_4_16_4-c2a02a",
        "gfx1200-r_2_8_16_4_4_16_4-5bc7f1",
    ] {
        let path = &captures.join(name);
        [ui, perfetto, cut]
            .into_iter()
            .for_each(|export| assert_pieces_change_nothing(export, path));
        #[cfg(feature = "tables")]
        assert_pieces_change_nothing(parquet, path);
        assert_folder_reads_the_same(path);
    }
}
