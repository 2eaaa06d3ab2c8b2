//! The costs do not depend on how waves are divided among consumers.

use wavesight_capture::{Capture, Context, Options, Sources};
use wavesight_model::{Chunk, Consumer, Filter, Flow, LoopTimes, Pass, Scope, WaveEnd, WaveStart};
use wavesight_sqtt::Cycle;
use wavesight_synth::TiledLoop;

use super::*;
use crate::{AnalysisOptions, RunAnalysis};

type Hand = (Flow, Profiler);

/// Gives each wave to the hand that `choose` picks by its index.
struct Dealer<'a> {
    hands: Vec<Hand>,
    choose: &'a (dyn Fn(usize) -> usize + Sync),
}

impl Consumer for Dealer<'_> {
    type Wave = (usize, <Hand as Consumer>::Wave);

    fn begin(&mut self, start: &WaveStart, context: &Context<'_>) -> Option<Self::Wave> {
        let hand = (self.choose)(start.number? as usize - 1);
        self.hands.resize_with(self.hands.len().max(hand + 1), Hand::default);
        Some((hand, self.hands[hand].begin(start, context)?))
    }

    fn chunk(&mut self, (hand, wave): &mut Self::Wave, chunk: &Chunk<'_>) {
        self.hands[*hand].chunk(wave, chunk);
    }

    fn end(&mut self, (hand, wave): Self::Wave, end: &WaveEnd<'_>, context: &Context<'_>) {
        self.hands[hand].end(wave, end, context);
    }

    fn merge(&mut self, _: Self) {
        unreachable!("the capture has one trace");
    }
}

#[test]
fn any_division_of_the_waves_gives_the_same_costs() {
    for multiplies in [8, 0] {
        let (iterations, workgroups) = (5, 48);
        let kernel = TiledLoop {
            multiplies,
            iterations,
            workgroups,
            slow_wave_adds: 9,
            ..TiledLoop::default()
        };
        let folder = tempfile::tempdir().unwrap();
        let expected = kernel.write_capture(&folder.path().join("capture")).unwrap().waves;
        let capture = Capture::open(&[folder.path().join("capture")], &Options::default()).unwrap();
        let (run, scope) = (&capture.runs()[0], Scope::default());
        let analysis = RunAnalysis::of(
            run,
            &scope.dispatches,
            &AnalysisOptions::costs_only(),
            &mut Sources::default(),
        )
        .unwrap();
        let (dispatch, whole) = (&analysis.model.dispatches[0], &analysis.dispatches[0].profile);
        assert_eq!(whole.barriers[0].meetings * 4, expected * iterations);

        let (filter, waves) =
            (Filter::new(&analysis.model, &scope, [dispatch]).unwrap(), dispatch.waves.all());
        let deal = |choose: &(dyn Fn(usize) -> usize + Sync)| {
            Pass::second(run, &filter).in_order(|| Dealer { hands: Vec::new(), choose }).0.hands
        };
        let merged = |hands: Vec<Hand>| {
            let mut all = Hand::default();
            hands.into_iter().for_each(|hand| all.merge(hand));
            all
        };
        let finish = |(flow, profiler): Hand| {
            profiler.finish(dispatch, &LoopTimes::of(flow, &dispatch.program))
        };
        for hands in [1, 2, 7] {
            assert!(finish(merged(deal(&|wave| wave % hands))) == *whole, "{hands} hands");
        }
        // Each part has successive waves, and settles time as the decoder does.
        for size in [1, 5, 27, 50, waves.len()] {
            let mut parts = deal(&|wave| wave / size);
            for ((_, profiler), first) in parts.iter_mut().zip((0..).step_by(size)) {
                let start = waves[..first].iter().map(|wave| wave.end).max().unwrap_or(Cycle::MIN);
                for next in (first + 1..=first + size).map(|index| waves.get(index)) {
                    profiler.settle(0, start..next.map_or(Cycle::MAX, |next| next.begin));
                }
            }
            let all = merged(parts);
            let kept = all.1.traces[&0].tracks.len();
            assert!(size < 50 || kept == 0, "{kept} tracks are left of parts of {size}");
            assert!(finish(all) == *whole, "parts of {size}");
        }
    }
}
