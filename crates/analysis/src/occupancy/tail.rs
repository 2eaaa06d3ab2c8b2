//! How much compute-unit time is left between each unit's last wave and the launch's.

use std::ops::Range;

use wavesight_model::cycles_between;
use wavesight_sqtt::Cycle;

/// One engine's clock can be this many times as fast as another's. Real captures show up to 1.12.
const MOST_CLOCK_RATIO: f64 = 1.15;

/// When the compute units of one engine ran out of waves, by that engine's clock.
pub(crate) struct EngineEnd {
    pub trace: usize,
    /// From its first wave's start to its last one's end.
    pub extent: Range<Cycle>,
    /// The end of the last wave of each unit that ran any.
    pub unit_ends: Vec<Cycle>,
}

impl EngineEnd {
    fn cycles_until(&self, time: Cycle) -> f64 {
        cycles_between(self.extent.start, time) as f64
    }

    fn cycles(&self) -> f64 {
        self.cycles_until(self.extent.end)
    }
}

/// The tail's share of the time of all units, with each engine starting at its first wave.
///
/// Where `hertz` does not know a clock, an engine ends early only by what no difference between
/// the clocks could explain.
pub(super) fn share(
    engines: &[EngineEnd],
    hertz: impl Fn(&EngineEnd) -> Option<f64>,
) -> Option<f64> {
    let engines = Vec::from_iter(engines.iter().filter(|engine| engine.cycles() > 0.0));
    let reference = engines.iter().max_by(|a, b| a.cycles().total_cmp(&b.cycles()))?;
    let reference_hertz = hertz(reference);
    let (mut longest, mut before_tail, mut units) = (0.0_f64, 0.0, 0);
    for engine in &engines {
        // The cycles of the reference to one of this engine.
        let ratio = match reference_hertz.zip(hertz(engine)) {
            Some((reference, own)) => reference / own,
            None => MOST_CLOCK_RATIO.min(reference.cycles() / engine.cycles()),
        };
        longest = longest.max(ratio * engine.cycles());
        before_tail +=
            ratio * engine.unit_ends.iter().map(|&end| engine.cycles_until(end)).sum::<f64>();
        units += engine.unit_ends.len();
    }
    Some((1.0 - before_tail / (units as f64 * longest)).max(0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tail in percent of engines that start at cycle 1000, each with its frequency and the
    /// cycles until each unit's end.
    fn percent(engines: &[(Option<f64>, &[Cycle])]) -> f64 {
        let ends = engines.iter().enumerate().map(|(trace, (_, cycles))| {
            let unit_ends = Vec::from_iter(cycles.iter().map(|cycles| 1000 + cycles));
            EngineEnd { trace, extent: 1000..*unit_ends.iter().max().unwrap(), unit_ends }
        });
        (100.0 * share(&Vec::from_iter(ends), |end| engines[end.trace].0).unwrap()).round()
    }

    #[test]
    fn units_and_engines_that_end_early_are_the_tail() {
        assert_eq!(percent(&[(None, &[100, 20])]), 40.0);
        assert_eq!(percent(&[(Some(2e9), &[100, 100]), (Some(2e9), &[20, 20])]), 40.0);
    }

    #[test]
    fn a_slower_clock_is_no_tail() {
        assert_eq!(percent(&[(Some(2e9), &[1000]), (Some(1.8e9), &[900])]), 0.0);
        assert_eq!(percent(&[(None, &[1000]), (Some(1.8e9), &[900])]), 0.0);
        // The engine with fewer cycles takes longer here.
        assert_eq!(percent(&[(Some(2e9), &[1000]), (Some(1.6e9), &[960])]), 8.0);
    }

    #[test]
    fn an_unknown_clock_excuses_only_so_much() {
        assert_eq!(percent(&[(None, &[1000]), (None, &[400])]), 27.0);
    }
}
