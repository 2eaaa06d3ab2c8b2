//! How often each question and export decodes a trace.

use wavesight_analysis::{AnalysisOptions, annotate};
use wavesight_capture::{Capture, Options, Sources};
use wavesight_export::tables::Tables;
use wavesight_export::{Outputs, cut, perfetto, stats_csv, ui};
use wavesight_model::{LoopChoice, Scope, WaveChoice};
use wavesight_query::Query;
use wavesight_query::compare::{self, Variant};
use wavesight_view::{Subject, Viewer, html};

use super::*;

/// Two engines, each with many short waves.
fn lab() -> Lab {
    let lab = Lab::new();
    let folder = CaptureFolder { engines: 2, ..lab.folder("run") };
    record(&folder, &TiledLoop { iterations: 100, workgroups: 60, ..kernel("gemm") }, |_| {});
    lab
}

/// The bytes that `work` decodes, over those of the traces.
fn passes(lab: &Lab, work: impl FnOnce(&Capture, &Outputs)) -> f64 {
    let capture = Capture::open(&[lab.path("run")], &Options::default()).unwrap();
    work(&capture, &Outputs::new(&lab.path("out"), false));
    let run = &capture.runs()[0];
    run.decoded_bytes() as f64 / run.traces().iter().map(|trace| trace.size()).sum::<u64>() as f64
}

/// The passes of every command within `scope`.
fn passes_of_each(lab: &Lab, scope: &Scope) -> Vec<(&'static str, f64)> {
    let annotate = |capture: &Capture, timeline| {
        let mut options = annotate::Options::default();
        (options.timeline, options.list_waves) = (timeline, true);
        Query::new(capture, scope.clone()).annotate(&options).unwrap();
    };
    type Work<'a> = &'a dyn Fn(&Capture, &Outputs);
    let commands: [(_, Work<'_>); _] = [
        ("report", &|capture, _| {
            let mut options = AnalysisOptions::default();
            options.hidden_latency = Some(true);
            Query::with_options(capture, scope.clone(), options).report(5).unwrap();
        }),
        ("check", &|capture, _| drop(Query::new(capture, scope.clone()).check(true).unwrap())),
        ("annotate", &|capture, _| annotate(capture, false)),
        ("diff", &|capture, _| {
            let other = Capture::open(&[lab.path("run")], &Options::default()).unwrap();
            let [before, after] = [capture, &other].map(|side| Query::new(side, scope.clone()));
            before.diff(&after, ["a", "b"], 5).unwrap();
        }),
        ("stats-csv", &|capture, _| {
            let stats =
                stats_csv::Stats::within(&capture.runs()[0], scope, &mut Sources::default());
            stats.unwrap().unwrap();
        }),
        ("cut", &|capture, outputs| {
            let found = cut::Excerpt::find(&capture.runs()[0], scope, &mut Sources::default());
            found.unwrap().unwrap().0[0].stage(outputs).unwrap();
        }),
        ("timeline", &|capture, _| annotate(capture, true)),
        ("ui", &|capture, outputs| {
            let sources = &mut Sources::default();
            let (folder, _) =
                ui::UiOutput::of(&capture.runs()[0], scope, sources).unwrap().unwrap();
            folder.stage(outputs, Path::new(""), &ui::Options::default(), sources).unwrap();
        }),
        ("perfetto", &|capture, outputs| {
            let timeline =
                perfetto::Timeline::of(&capture.runs()[0], scope, &mut Sources::default());
            timeline.unwrap().unwrap().0.stage(outputs, Path::new("t"), &[], u64::MAX).unwrap();
        }),
        ("parquet", &|capture, outputs| {
            Tables::within(capture, scope).write_parquet(outputs).unwrap();
        }),
        ("html", &|capture, _| {
            let mut subject = Subject::new("run", capture);
            subject.scope = scope.clone();
            html::page(&Viewer::new(subject), scope).unwrap();
        }),
    ];
    commands.into_iter().map(|(name, work)| (name, passes(lab, work))).collect()
}

#[test]
fn whole_dispatches_take_one_pass_and_timelines_two() {
    for (name, passes) in passes_of_each(&lab(), &Scope::default()) {
        let is_once = ["report", "check", "annotate", "diff", "stats-csv", "cut"].contains(&name);
        assert!(
            if is_once { passes == 1.0 } else { passes > 1.0 && passes <= 2.0 },
            "{name}: {passes}"
        );
    }
}

#[test]
fn a_ranking_takes_one_pass_over_each_variant() {
    let lab = lab();
    let open = || Capture::open(&[lab.path("run")], &Options::default()).unwrap();
    for position in 0..3 {
        let passes = passes(&lab, |capture, _| {
            let others = [open(), open()];
            let mut captures = Vec::from_iter(&others);
            captures.insert(position, capture);
            let variants = captures.into_iter().map(|capture| Variant {
                name: "run".into(),
                query: Ok(Query::new(capture, Scope::default())),
            });
            assert!(compare::rank(&Vec::from_iter(variants)).unwrap().value.has_ranks());
        });
        assert_eq!(passes, 1.0);
    }
}

#[test]
fn a_diff_of_more_kernels_than_a_query_keeps_takes_one_pass() {
    let lab = Lab::new();
    // A query keeps about 90,000 rows.
    for number in 0..12 {
        let name = format!("gemm_{number}");
        let long = TiledLoop { multiplies: 8000, iterations: 1, workgroups: 1, ..kernel(&name) };
        lab.record(&format!("run/{name}"), &long);
    }
    let captures =
        [(); 2].map(|()| Capture::open(&[lab.path("run")], &Options::default()).unwrap());
    let [before, after] = captures.each_ref().map(|side| Query::new(side, Scope::default()));
    assert_eq!(before.diff(&after, ["a", "b"], 5).unwrap().value.dispatches.len(), 12);
    for run in captures.iter().flat_map(Capture::runs) {
        assert_eq!(run.decoded_bytes(), run.traces()[0].size());
    }
}

#[test]
fn no_scope_takes_a_third_pass() {
    let mut scope = Scope::default();
    (scope.waves, scope.r#loop) = (vec![WaveChoice::Slowest], Some(LoopChoice::Main));
    scope.iterations = Some(2..=3);
    for (name, passes) in passes_of_each(&lab(), &scope) {
        assert!(passes <= 2.0, "{name}: {passes}");
    }
}

#[test]
fn the_second_pass_skips_other_engines_and_what_follows_the_scope() {
    let (lab, mut scope) = (lab(), Scope::default());
    scope.waves = vec![WaveChoice::Numbers(1..=1)];
    for (name, passes) in passes_of_each(&lab, &scope) {
        // These also hold the starts and ends of the other waves of that engine.
        let most = if ["ui", "parquet", "html"].contains(&name) { 1.55 } else { 1.25 };
        assert!(passes < most, "{name}: {passes}");
    }
}

#[test]
fn a_replay_reads_only_the_start_of_a_persistent_kernel() {
    let lab = Lab::new();
    let kernel = TiledLoop {
        prefetch: false,
        multiplies: 8,
        iterations: 20_000,
        workgroups: 2,
        ..kernel("gemm")
    };
    lab.record("run", &kernel);
    let passes = passes(&lab, |capture, _| {
        let result = Query::new(capture, Scope::default()).what_if(&[]).unwrap().value;
        assert!(result.fit.replayed_instructions > 100_000, "{result:?}");
    });
    assert!((1.0..1.3).contains(&passes), "{passes}");
}
