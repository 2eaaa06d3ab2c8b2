//! No figure depends on whether waves come whole or in pieces.

use wavesight_capture::Run;
use wavesight_isa::Target;
use wavesight_model::LoopChoice;
use wavesight_sqtt::{Generation, PieceRules};
use wavesight_synth::{
    Branch, CaptureFolder, Elf, Kernel, Listing, Resources, Simulation, TiledLoop, Trace, place,
};

use super::*;

/// The report and the listings of `path`, with waves that are long after so many bytes.
fn figures(path: &Path, long_bytes: usize) -> (Vec<Value>, u64) {
    let mut options = Options::default();
    options.piece_rules = Some(PieceRules { long_bytes, step_bytes: 1000, evidence_entries: 500 });
    let capture = Capture::open(&[path.into()], &options).unwrap();
    let (run, mut options): (&Run, _) = (&capture.runs()[0], AnalysisOptions::costs_only());
    options.hidden_latency = Some(true);
    let whole =
        RunAnalysis::of(run, &Selection::default(), &options, &mut Default::default()).unwrap();
    let passes = run.decoded_bytes() / run.traces().iter().map(|trace| trace.size()).sum::<u64>();

    let mut all = vec![json!(Report::of(&capture, &Selection::default(), usize::MAX))];
    all.push(json!(whole.dispatches[0].units));
    let Some(wave) = whole.model.dispatches[0].waves.all().first() else { return (all, passes) };
    let mut scopes = vec![Scope::default(); 3];
    scopes[0].cycles =
        Some((wave.begin as u64 + wave.life() / 3)..=(wave.begin as u64 + wave.life() / 2));
    scopes[1].waves = vec![WaveChoice::Median];
    (scopes[2].r#loop, scopes[2].iterations) = (Some(LoopChoice::Main), Some(2..=9));
    for scope in scopes {
        let annotation = Annotation::of(run, &whole, 0, &scope, &annotate::Options::default());
        all.push(annotation.map_or_else(|error| json!(error.to_string()), |it| json!(it)));
    }
    (all, passes)
}

/// Where two values first differ.
fn difference(found: &Value, expected: &Value) -> String {
    let inner = match (found, expected) {
        (Value::Object(ours), _) => ours
            .iter()
            .map(|(key, value)| (key.clone(), value, &expected[key]))
            .find(|it| it.1 != it.2),
        (Value::Array(ours), _) => ours
            .iter()
            .enumerate()
            .map(|(at, value)| (at.to_string(), value, &expected[at]))
            .find(|it| it.1 != it.2),
        _ => None,
    };
    inner.map_or_else(
        || format!(": {found} is not {expected}"),
        |(key, one, other)| format!(".{key}{}", difference(one, other)),
    )
}

/// Returns how many passes the first analysis in pieces took.
#[track_caller]
fn assert_pieces_change_nothing(path: &Path) -> u64 {
    let ((found, passes), (expected, _)) = (figures(path, 5000), figures(path, usize::MAX));
    assert!(found == expected, "{}{}", path.display(), difference(&json!(found), &json!(expected)));
    passes
}

fn write(kernel: &TiledLoop, folder: &Path) -> PathBuf {
    let ((elf, kernel), folder) = (kernel.build().unwrap(), CaptureFolder::new(folder));
    folder.code_object(TiledLoop::target(), kernel.code_object, &elf.to_bytes()).unwrap();
    folder.dispatch(1, &Simulation::new(kernel)).unwrap();
    folder.trace_path(0, 1)
}

fn cut(trace: &Path, percent: usize) {
    let bytes = fs::read(trace).unwrap();
    fs::write(trace, &bytes[..bytes.len() * percent / 100]).unwrap();
}

#[test]
fn a_persistent_kernel_takes_one_pass_whether_it_is_cut_or_not() {
    for multiplies in [8, 0] {
        let kernel = TiledLoop {
            multiplies,
            prefetch: multiplies > 0,
            iterations: 1500,
            workgroups: 2,
            slow_wave_adds: 9,
            ..TiledLoop::default()
        };
        let folder = tempfile::tempdir().unwrap();
        let trace = write(&kernel, folder.path());
        assert_eq!(assert_pieces_change_nothing(folder.path()), 1);
        cut(&trace, 40);
        assert_eq!(assert_pieces_change_nothing(folder.path()), 1);
    }
}

#[test]
fn long_waves_that_are_cut_stay_out_of_the_figures_of_complete_ones() {
    let resources = Resources { vgprs: 512, ..Resources::default() };
    let kernel = TiledLoop { iterations: 100, workgroups: 12, resources, ..TiledLoop::default() };
    let folder = tempfile::tempdir().unwrap();
    cut(&write(&kernel, folder.path()), 80);
    let counts = analysis(folder.path()).1.model.dispatches[0].counts;
    assert!(counts.complete > 0 && counts.cut > 0, "{counts:?}");
    assert_eq!(assert_pieces_change_nothing(folder.path()), 2);
}

/// Writes a capture of these `words`, with the waves that `launch` gives them.
fn write_words(
    target: &str,
    words: &[u32],
    folder: &Path,
    launch: impl Fn(Kernel) -> Kernel,
) -> PathBuf {
    let (target, folder) = (Target::from_name(target).unwrap(), CaptureFolder::new(folder));
    let mut elf = Elf::new(target);
    elf.add_kernel("kernel", words, Resources::default());
    let kernel =
        launch(Kernel::new(Listing::disassemble(target, Listing::START, elf.text()).unwrap()));
    folder.code_object(target, kernel.code_object, &elf.to_bytes()).unwrap();
    folder.dispatch(1, &Simulation::new(kernel)).unwrap();
    folder.trace_path(0, 1)
}

#[test]
fn waves_that_wait_at_a_barrier_for_the_whole_trace_change_nothing() {
    // A branch past the loop, the loop of two additions, a barrier and the end.
    let words = [0xbf85_0003, 0x0200_0501, 0x0200_0501, 0xbf85_fffd, 0xbf8a_0000, 0xbf81_0000];
    let folder = tempfile::tempdir().unwrap();
    write_words("gfx942", &words, folder.path(), |kernel| {
        let branches = [(Listing::START, Branch::UnlessWave(0))].into();
        Kernel { iterations: 40_000, workgroups: 1, branches, ..kernel }
    });
    assert_eq!(assert_pieces_change_nothing(folder.path()), 1);
    let dispatch = &dispatches(folder.path())[0];
    let spread = dispatch.costs.barriers[0].spread_cycles as f64;
    assert!(spread > 0.99 * dispatch.mean_wave_cycles.unwrap(), "{spread}");
}

#[test]
fn cut_waves_take_no_residence_from_the_complete_ones_beside_them() {
    // A loop of two additions.
    let words = [0x0600_0501, 0x0600_0501, 0xbfa2_fffd, 0xbfb0_0000];
    let folder = tempfile::tempdir().unwrap();
    let launch = |kernel| Kernel { iterations: 3000, workgroups: 40, ..kernel };
    cut(&write_words("gfx1200", &words, folder.path(), launch), 70);
    assert_pieces_change_nothing(folder.path());
    let (_, analysis) = analysis(folder.path());
    let (dispatch, counts) = (&analysis.dispatches[0], analysis.model.dispatches[0].counts);
    assert!(counts.complete > 0 && counts.cut > 0, "{counts:?}");
    let resident_cycles = dispatch.profile.valu.as_ref().unwrap().resident_cycles;
    assert_eq!(dispatch.units.as_ref().unwrap().resident_cycles, resident_cycles);
}

#[test]
fn a_long_wave_lives_no_longer_than_the_limit() {
    let (mut trace, wave) = (Trace::new(Generation::Gfx12), place(0, 0, 0));
    trace.program(0x1000).dispatch().start(wave);
    for step in 0..20_000 {
        trace.after(if step == 5000 { 1 << 42 } else { 4 }).issue(wave, Category::Next);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = CaptureFolder::new(folder.path()).trace_path(0, 1);
    fs::write(path, trace.after(4).end(wave).finish()).unwrap();
    let report = &figures(folder.path(), 5000).0[0];
    assert_eq!(report["dispatches"][0]["wave_cycles"], 1u64 << 39);
}

#[test]
fn a_wave_that_misses_a_barrier_joins_the_next_meeting() {
    let round = |adding: i64, last_line| [(0, 0, adding), (last_line, 0, 100_000 - adding)];
    let late = Vec::from_iter((0..10).flat_map(|index| round(90_000, usize::from(index != 7))));
    let script = Script::new(&[ADD, "s_barrier"]).wave(0, 0, &round(40_000, 1).repeat(10));
    let barrier = &script.wave(1, 0, &late).report().costs.barriers[0];
    assert_eq!((barrier.meetings, barrier.spread_cycles), (9, 9 * 50_000));
}

#[test]
#[ignore = "needs ../shared"]
fn real_waves_give_the_same_figures_in_pieces() {
    for name in [
        "gfx950-mxfp4-m128-v0",
        "gfx950-gemm-counters",
        "gfx1100-r_2_8_16_4_4_16_4-c2a02a",
        "gfx1200-r_2_8_16_4_4_16_4-5bc7f1",
    ] {
        assert_pieces_change_nothing(&shared("data/captures").join(name));
    }
}
