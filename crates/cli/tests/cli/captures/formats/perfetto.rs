//! `export --format perfetto` on simulated captures.

use wavesight_capture::{Capture, Options};
use wavesight_export::{Outputs, perfetto};
use wavesight_model::Scope;
use wavesight_sqtt::{Category, PieceRules};
use wavesight_synth::{gfx9, place};

use super::protobuf::{Slice, Timeline};
use super::*;
use crate::captures::hardware::{ENTER, LEAVE, capture};

impl Lab {
    #[track_caller]
    pub(super) fn timeline(&self, arguments: &[&str]) -> Timeline {
        self.export_as("perfetto", 0, &[arguments, &["-o", "t.pftrace", "--force"]].concat());
        Timeline::read(&self.read("t.pftrace"))
    }
}

#[test]
fn a_wave_holds_its_iterations_and_those_their_instructions() {
    let (outer, inner) = (Listing::START, Listing::START + 8);
    let mut expected = vec!["0 wave".to_owned()];
    for pass in 0..3 {
        expected.push(format!("1 iteration {} of loop {outer:#x}", pass + 1));
        expected.push("2 global_load_dword".into());
        for number in 3 * pass + 1..=3 * pass + 3 {
            expected.push(format!("2 iteration {number} of loop {inner:#x}"));
            expected.extend(["3 v_add_f32", "3 s_cbranch"].map(String::from));
        }
        let rest = ["s_swappc", "v_mul_f32", "s_setpc", "s_wait", "s_cbranch"];
        expected.extend(rest.map(|name| format!("2 {name}")));
    }
    expected.push("1 s_endpgm".into());

    for &generation in Generation::ALL {
        let lab = Lab::new();
        let truth = lab.record_nested(generation);
        let timeline = lab.timeline(&["run"]);
        let mut lives = Vec::from_iter(timeline.named("wave").iter().map(|it| (it.begin, it.end)));
        let mut true_lives = Vec::from_iter(truth.iter().flatten().map(|it| (it.begin, it.end)));
        lives.sort_unstable();
        true_lives.sort_unstable();
        assert_eq!(lives, true_lives, "{generation}");
        assert_eq!(timeline.flows.len(), 3 * lives.len());
        for [load, wait] in timeline.flows.iter().map(|ends| ends.map(|at| &timeline.slices[at])) {
            assert!(load.name.starts_with("global_load") && wait.name.starts_with("s_wait"));
        }

        let slices = lab.timeline(&["run", "--wave", "1"]).slices;
        assert_eq!(slices.len(), expected.len(), "{generation}");
        for (slice, expected) in slices.iter().zip(&expected) {
            assert!(format!("{} {}", slice.depth, slice.name).starts_with(expected), "{slice:?}");
        }
        let instructions = slices[1..].iter().filter(|it| !it.name.starts_with("iteration"));
        let true_attempts = truth[0][0].instructions.iter().map(|it| it.time);
        assert!(instructions.map(|it| it.begin).eq(true_attempts), "{generation}");
    }
}

#[test]
fn a_window_cuts_every_slice_to_it() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    let whole = lab.timeline(&["."]);
    // Its borders fall on the borders of slices, and within slices.
    let borders = whole.named("iteration 2")[0];
    for (from, to) in [(borders.begin, borders.end), (borders.begin + 1, borders.end + 501)] {
        let part = lab.timeline(&[".", "--cycles", &format!("{from}-{}", to - 1)]);
        let is_seen = |it: &Slice| it.begin < to && (it.begin >= from || it.end > from);
        let cut =
            |it: &Slice| Slice { begin: it.begin.max(from), end: it.end.min(to), ..it.clone() };
        assert_eq!(
            part.slices,
            Vec::from_iter(whole.slices.iter().filter(|it| is_seen(it)).map(cut))
        );
        let flows =
            whole.flows.iter().filter(|ends| ends.iter().all(|&at| is_seen(&whole.slices[at])));
        assert!(!part.flows.is_empty() && part.flows.len() == flows.count());
        let before = whole.counters["Occupancy"].iter().rfind(|(time, _)| *time <= from).unwrap();
        assert_eq!(part.counters["Occupancy"][0], (from, before.1));
    }
    let printed = lab.export_as("perfetto", 1, &[".", "-o", "out", "--cycles", "90000000-"]);
    assert_mentions(printed.err, &["no traced instruction ran within these limits", "from cycle"]);
}

#[test]
fn waves_have_the_numbers_of_annotate() {
    let lab = Lab::new();
    dispatches::record_three(&lab, true);
    for (wave, list) in [("5", "5"), ("slowest", "slowest"), ("median", "median"), ("3", "3-3,3")] {
        let chosen =
            &lab.json(0, &["annotate", ".", "--dispatch=7.3", "--wave", wave])["only_wave"];
        let timeline = lab.timeline(&[".", "--dispatch=7.3", "--wave", list]);
        let [slice] = timeline.named("wave")[..] else { panic!("{list}") };
        assert_eq!(slice.name, format!("wave {}", chosen["number"]));
        assert_eq!(
            [slice.begin, slice.end],
            [&chosen["begin_cycle"], &chosen["end_cycle"]].map(|it| number(it) as i64)
        );
        assert_eq!(slice.track, format!("CU 0 SIMD {} slot {}", chosen["simd"], chosen["slot"]));
    }
    assert_eq!(lab.timeline(&[".", "--wave", "1-2"]).named("wave").len(), 6);
    let printed = lab.export_as("perfetto", 1, &[".", "-o", "out", "--wave", "1,99"]);
    assert_mentions(printed.err, &["there is no wave 99"]);
}

#[test]
fn too_large_a_trace_is_refused_with_flags_that_fit() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    let events = lab.timeline(&["."]).events();
    lab.timeline(&[".", &format!("--max-events={events}")]);
    lab.export_as("perfetto", 1, &[".", "-o", "out", &format!("--max-events={}", events - 1)]);

    let limit = format!("--max-events={}", events / 2);
    let refusal = lab.export_as("perfetto", 1, &[".", "-o", "out", &limit]).err;
    assert_mentions(&refusal, &["too large for Perfetto", &format!("--max-events {events}")]);
    assert!(!lab.path("out").exists());
    for flag in ["--cycles", "--wave"] {
        let range = refusal.split([' ', ';']).skip_while(|&word| word != flag).nth(1).unwrap();
        let fitting = lab.timeline(&[".", &limit, flag, range]).events();
        assert!((events / 3..=events / 2).contains(&fitting), "{flag}: {fitting} of {events}");
    }
}

#[test]
fn markers_counters_and_occupancy_have_tracks() {
    let lab = capture("gfx942", "U:1:tile\nF:2:_Z4loadv\nP:3:at", |trace| {
        let (traced, other) = (place(0, 0, 0), place(2, 1, 0));
        let sample = gfx9::Token::Perf { cu: 2, bank: 1, counters: [0, 9, 0, 0] };
        trace.counter_interval(64).start(traced).at(1040).start(other);
        trace.at(1080).issue(traced, Category::Flat).at(1100).shader_data(other, 1 << 2 | ENTER);
        trace.at(1120).shader_data(other, 2 << 2 | ENTER).at(1140).shader_data(other, 3 << 2);
        trace.at(1160).shader_data(other, LEAVE).at(1180).put_gfx9(sample);
        trace.at(1200).end(other).at(1300).end_program(traced);
    });
    let markers = |timeline: &Timeline| {
        let slices =
            timeline.slices.iter().filter(|it| it.track == "Markers of CU 2 SIMD 1 slot 0");
        Value::from_iter(slices.map(|it| json!([it.depth, it.name, it.begin, it.end])))
    };
    let timeline = lab.timeline(&["run", "--counters", "A,B,C,D,E,F"]);
    let expected =
        json!([[0, "tile", 1100, 1200], [1, "load()", 1120, 1160], [2, "at", 1140, 1140]]);
    assert_eq!(markers(&timeline), expected);
    assert_eq!(timeline.counters["Occupancy of CU 2"], [(1040, 1), (1200, 0)]);
    assert_eq!(timeline.counters["Occupancy"][..3], [(1000, 1), (1040, 2), (1200, 1)]);
    assert_eq!(timeline.counters["F on CU 2"].iter().map(|it| it.1).sum::<i64>(), 9);
    assert_eq!(
        markers(&lab.timeline(&["run", "--cycles=1170-1179"])),
        json!([[0, "tile", 1170, 1180]])
    );
    assert_eq!(markers(&lab.timeline(&["run", "--wave=1"])), json!([]));
}

#[test]
fn a_cut_trace_without_code_still_has_its_slices() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.remove(OBJECT);
    lab.edit(TRACE, |trace| trace.truncate(trace.len() / 2));
    let printed = lab.export_as("perfetto", 0, &[".", "-o", "out"]);
    assert_mentions(printed.err, &["code object 1"]);
    assert_eq!(printed.out, "out/agent_4000_dispatch_1.pftrace\n");
    assert!(!Timeline::read(&lab.read(printed.out.trim())).named("(VALU)").is_empty());
}

/// The slices, flows and counters of a window, with waves that are long after so many bytes.
fn drawn_in_window(path: &Path, start: u64, long_bytes: usize) -> Vec<String> {
    let (mut options, mut scope) = (Options::default(), Scope::default());
    options.piece_rules = Some(PieceRules { long_bytes, step_bytes: 1000, evidence_entries: 500 });
    scope.cycles = Some(start..=start + 5000);
    let (capture, out) = (Capture::open(&[path.into()], &options).unwrap(), Lab::new());
    let outputs = Outputs::new(&out.path("out"), false);
    let found = perfetto::Timeline::of(&capture.runs()[0], &scope, &mut Default::default());
    found.unwrap().unwrap().0.stage(&outputs, Path::new("t"), &[], u64::MAX).unwrap();
    outputs.commit().unwrap();

    let Timeline { slices, flows, counters } = Timeline::read(&out.read("out/t"));
    assert!(!flows.is_empty());
    let mut all = Vec::from_iter(slices.iter().map(|slice| format!("{slice:?}")));
    all.extend(flows.iter().map(|ends| format!("{:?}", ends.map(|at| &slices[at]))));
    all.push(format!("{counters:?}"));
    all.sort_unstable();
    all
}

#[test]
fn a_window_of_long_waves_is_drawn_as_that_of_whole_ones() {
    let lab = Lab::new();
    lab.record("run", &TiledLoop { iterations: 200, workgroups: 2, ..TiledLoop::default() });
    for start in [0, 20_011, 61_234] {
        let drawn = |long_bytes| drawn_in_window(&lab.path("run"), start, long_bytes);
        assert!(drawn(5000) == drawn(usize::MAX), "{start}");
    }
}
