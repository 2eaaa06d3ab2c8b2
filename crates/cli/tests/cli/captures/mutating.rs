//! Seeded damage to each kind of input: every command still ends with an answer or a message.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use wavesight_analysis::annotate;
use wavesight_analysis::{AnalysisOptions, Report, check};
use wavesight_capture::{Capture, Options, Selection, Sources};
use wavesight_export::stats_csv::Stats;

use super::ui::{Form, UI, record_decoded};
use super::*;

/// Damages one of `files` at a time, and reads `folder` with everything we have.
fn survives_damage(lab: &Lab, folder: &str, files: &[PathBuf], alphabet: &[u8]) {
    let config = Config {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let edits = vec((any::<Index>(), any::<Index>()), 1..8);
    let damage = (any::<Index>(), edits, proptest::option::weighted(0.2, any::<Index>()));
    let outcome = TestRunner::new(config).run(&damage, |(file, edits, cut)| {
        let file = file.get(files);
        let sound = lab.read(file);
        lab.edit(file, |bytes| {
            edits.iter().for_each(|(place, byte)| *place.get_mut(bytes) = *byte.get(alphabet));
            bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(sound.len())));
        });
        read_everything(&lab.path(folder));
        lab.write(file, sound);
        Ok(())
    });
    outcome.unwrap();
}

fn read_everything(folder: &Path) {
    let capture = Capture::open(&[folder.into()], &Options::default()).unwrap();
    let all = Selection::default();
    let (health, waves) = check::run(&capture, &Default::default(), true).unwrap();
    assert_eq!(waves.iter().map(|wave| wave.instructions).sum::<u64>(), health.instructions);
    // Whatever is lost, a finding says so.
    assert!(
        !health.sound || (health.unplaced_instructions == 0 && health.traces > 0),
        "{health:?}"
    );
    let (mut everything, mut timeline) = (AnalysisOptions::default(), annotate::Options::default());
    (everything.hidden_latency, timeline.timeline) = (Some(true), true);
    let mut part = wavesight_model::Scope::default();
    assert_eq!(Report::within(&capture, &part, &everything, 3).0.check.sound, health.sound);
    (part.iterations, part.cycles) = (Some(2..=3), Some(1500..=4000));
    Report::within(&capture, &part, &everything, 3);
    let query = wavesight_query::Query::new(&capture, Default::default());
    assert!(query.annotate(&timeline).is_ok() || !health.sound);
    for pair in query.compare(&query, 3).0.dispatches {
        assert!(pair.instructions.is_empty() && pair.lines.is_empty(), "{pair:?}");
    }
    for run in capture.runs() {
        let (stats, _) = Stats::of(run, &all).unwrap();
        stats.write(&mut Sources::default(), &mut std::io::sink()).unwrap();
    }
}

fn small() -> TiledLoop {
    TiledLoop { workgroups: 2, ..kernel("gemm") }
}

fn any_byte() -> Vec<u8> {
    (0..=u8::MAX).collect()
}

#[test]
fn raw_files() {
    for markers in [true, false] {
        let lab = Lab::new();
        record(&lab.folder(""), &small(), |simulation| simulation.markers = markers);
        survives_damage(&lab, "", &[TRACE.into(), OBJECT.into()], &any_byte());
    }
}

#[test]
fn rgp_files() {
    let lab = Lab::new();
    lab.write("frame.rgp", rgp::rgp_file(true).0);
    survives_damage(&lab, "", &["frame.rgp".into()], &any_byte());
}

#[test]
fn rgp_files_with_counters_in_both_containers() {
    use wavesight_synth::rgp::rdf;
    let classic = derived::example_file();
    let chunks = rdf::chunks(&classic, 1);
    for file in [classic, rdf::file(&chunks, false), rdf::file(&chunks, true)] {
        let lab = Lab::new();
        lab.write("frame.rgp", file);
        survives_damage(&lab, "", &["frame.rgp".into()], &any_byte());
    }
}

#[test]
fn ui_folders() {
    let lab = Lab::new();
    record_decoded(&lab, Form::Version31);
    lab.rename(format!("tree/{UI}"), "shared/ui");
    let files = fs::read_dir(lab.path("shared/ui")).unwrap().map(|entry| entry.unwrap().path());
    let mut files = Vec::from_iter(files);
    files.sort();
    files.truncate(4);
    survives_damage(&lab, "shared", &files, b"0123456789-");
}
