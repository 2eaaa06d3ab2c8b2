//! The costs do not depend on how waves are divided among folds.

use std::sync::Mutex;

use wavesight_capture::{Capture, Options, Sources};
use wavesight_sqtt::Cycle;
use wavesight_synth::TiledLoop;

use super::*;

/// Gathers waves, and hands them over with their context once it has `expected`.
struct Gather<'a> {
    waves: Vec<Wave>,
    expected: u64,
    then: &'a (dyn Fn(&[Wave], &Context<'_>) + Sync),
}

impl Fold for Gather<'_> {
    fn wave(&mut self, wave: &Wave, context: &Context<'_>) {
        self.waves.push(wave.clone());
        if self.waves.len() as u64 == self.expected {
            self.waves.sort_by_key(|wave| wave.begin);
            (self.then)(&self.waves, context);
        }
    }

    fn merge(&mut self, _: Self) {}
}

fn merged(folds: impl IntoIterator<Item = Profile>) -> Profile {
    folds.into_iter().fold(Profile::default(), |mut all, one| {
        all.merge(one);
        all
    })
}

/// Deals the waves out to `hands` folds, last first.
fn dealt(waves: &[Wave], hands: usize, context: &Context<'_>) -> Profile {
    merged((0..hands).map(|hand| {
        let mut fold = Profile::default();
        waves.iter().rev().skip(hand).step_by(hands).for_each(|wave| fold.wave(wave, context));
        fold
    }))
}

/// Gives each fold `size` successive waves, and settles time as the decoder does.
fn in_parts(waves: &[Wave], size: usize, context: &Context<'_>) -> Profile {
    merged((0..waves.len()).step_by(size).map(|first| {
        let start = waves[..first].iter().map(|wave| wave.end).max().unwrap_or(Cycle::MIN);
        let mut fold = Profile::default();
        for (index, wave) in waves.iter().enumerate().skip(first).take(size) {
            fold.wave(wave, context);
            let horizon = waves.get(index + 1).map_or(Cycle::MAX, |next| next.begin);
            fold.tally.settle(context.trace, start..horizon);
        }
        fold
    }))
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
        let (run, folds) = (&capture.runs()[0], Mutex::new(Vec::new()));
        let then = |waves: &[Wave], context: &Context<'_>| {
            let mut folds = folds.lock().unwrap();
            folds.extend([1, 2, 7].map(|hands| dealt(waves, hands, context)));
            for size in [1, 5, 27, 50, waves.len()] {
                let fold = in_parts(waves, size, context);
                let kept = fold.tally.traces[&context.trace].tracks.len();
                assert!(size < 50 || kept == 0, "{kept} tracks are left of parts of {size}");
                folds.push(fold);
            }
        };
        run.fold(|| Gather { waves: Vec::new(), expected, then: &then });
        let costs =
            |fold: Profile| fold.costs(|pc| Spot::at(pc, run.code(), &mut Sources::default()));
        let whole = costs(run.fold(Profile::default).fold);
        assert_eq!(whole.barriers[0].meetings * 4, expected * iterations);
        let folds = folds.into_inner().unwrap();
        assert_eq!(folds.len(), 8);
        folds
            .into_iter()
            .enumerate()
            .for_each(|(nth, fold)| assert!(costs(fold) == whole, "{nth}"));
    }
}
