//! Streamed performance counters, with a sample of zeros to mark each gap in a series.

use crate::{CounterSample, Cycle};

const SERIES: usize = 16 * 4;
/// Marking the gaps among earlier samples may visit this many samples for each byte that was read.
/// A real trace sets its interval once or twice. The bound keeps the time linear for a trace that
/// sets it endlessly.
const VISITS_PER_BYTE: u64 = 8;

#[derive(Debug)]
pub(crate) struct Counters {
    samples: Vec<CounterSample>,
    /// The cycles between samples; 0 until the trace says.
    interval: Cycle,
    last_time: [Cycle; SERIES],
    visited: u64,
}

impl Default for Counters {
    fn default() -> Self {
        Self { samples: Vec::new(), interval: 0, last_time: [0; SERIES], visited: 0 }
    }
}

fn series(sample: &CounterSample) -> usize {
    usize::from(sample.cu) * 4 + usize::from(sample.bank)
}

impl Counters {
    pub fn add(&mut self, sample: CounterSample) {
        if self.interval != 0 {
            let last = std::mem::replace(&mut self.last_time[series(&sample)], sample.time);
            if last > 0 && sample.time > last + self.interval {
                self.samples.push(CounterSample { values: [0; 4], ..sample });
            }
        }
        self.samples.push(sample);
    }

    /// Sets the interval, and marks the gaps among the samples so far.
    pub fn set_interval(&mut self, interval: u32, offset: u64) {
        self.interval = interval.into();
        let count = self.samples.len();
        if interval == 0 || self.visited + count as u64 > VISITS_PER_BYTE * offset {
            return;
        }
        self.visited += count as u64;
        let mut previous = [0; SERIES];
        for index in 0..count {
            let sample = self.samples[index];
            let last = std::mem::replace(&mut previous[series(&sample)], sample.time);
            let time = last + self.interval;
            if last > 0 && sample.time > time {
                self.samples.push(CounterSample { time, values: [0; 4], ..sample });
            }
        }
        if self.samples.len() > count {
            self.samples.sort_by_key(|sample| sample.time);
        }
    }

    /// Ends every series with a sample of zeros.
    pub fn close_series(&mut self) {
        for (series, &last) in (0u8..).zip(&self.last_time) {
            if self.interval != 0 && last != 0 {
                let time = last + self.interval;
                let (cu, bank) = (series / 4, series % 4);
                self.samples.push(CounterSample { time, values: [0; 4], cu, bank });
            }
        }
    }

    pub fn waiting(&self) -> usize {
        self.samples.len()
    }

    pub fn take(&mut self) -> Vec<CounterSample> {
        std::mem::take(&mut self.samples)
    }
}
