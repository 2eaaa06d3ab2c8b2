//! Whatever a chunk of derived counters holds, the trace stays whole, and the counters are no more
//! than the chunk's bytes and add up to numbers.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use wavesight_analysis::Report;
use wavesight_capture::Selection;
use wavesight_fuzz::capture::open;
use wavesight_synth::rgp;

const DERIVED_COUNTERS: u8 = 128;

/// A sound file. A later chunk of counters replaces its own.
static SOUND: LazyLock<Vec<u8>> = LazyLock::new(|| rgp::example(&[]));

fuzz_target!(|contents: &[u8]| {
    let file = [&SOUND[..], &rgp::chunk(DERIVED_COUNTERS, 0, &[], contents)].concat();
    let capture = open(&["frame.rgp"], [&file[..]].into_iter()).expect("it has a trace");
    let report = Report::of(&capture, &Selection::default(), 5);
    assert!(report.check.sound && report.dispatches[0].waves == 1, "{:?}", report.check);
    let Some(all) = &report.recordings[0].derived_counters else { return };
    assert!(size_of::<f64>() * all.samples * (1 + all.counters.len()) <= contents.len());
    for window in &all.dispatches {
        assert!(window.first_sample + window.samples <= all.samples);
        assert_eq!(window.counters.len(), all.counters.len());
    }
    let during = all.dispatches.iter().flat_map(|window| &window.counters);
    for total in all.counters.iter().map(|counter| &counter.total).chain(during) {
        assert!(total.value.is_none_or(|value| value.is_finite() && value >= 0.0), "{total:?}");
    }
});
