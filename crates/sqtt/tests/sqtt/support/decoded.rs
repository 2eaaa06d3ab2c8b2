//! Keeps the records of a decode. The fuzz targets include this file too.

use std::ops::ControlFlow;

use wavesight_sqtt::{
    CounterSample, Dispatch, Error, Event, Occupancy, OtherSimd, Progress, Realtime, Record,
    ShaderData, Sink, Wave,
};

/// Everything that a decode delivered.
#[derive(Debug, Default, PartialEq)]
pub struct Decoded {
    pub waves: Vec<Wave>,
    pub occupancy: Vec<Occupancy>,
    pub counters: Vec<CounterSample>,
    pub data: Vec<ShaderData>,
    pub realtime: Vec<Realtime>,
    pub frequency: Option<u64>,
    pub other_simd: Vec<OtherSimd>,
    pub events: Vec<Event>,
    pub dispatches: Vec<Dispatch>,
    /// The kind and size of each delivery, in order.
    pub deliveries: Vec<(&'static str, usize)>,
    /// Each progress record, with the number of waves that came before it.
    pub progress: Vec<(Progress, usize)>,
    pub error: Option<Error>,
}

impl Decoded {
    fn keep(&mut self, record: Record<'_>) {
        fn add<T: Clone>(all: &mut Vec<T>, batch: &[T]) -> usize {
            all.extend_from_slice(batch);
            batch.len()
        }
        let delivery = match record {
            Record::Wave(wave) => ("wave", add(&mut self.waves, std::slice::from_ref(wave))),
            Record::Occupancy(batch) => ("occupancy", add(&mut self.occupancy, batch)),
            Record::Counters(batch) => ("counters", add(&mut self.counters, batch)),
            Record::ShaderData(batch) => ("data", add(&mut self.data, batch)),
            Record::Realtime(batch) => ("realtime", add(&mut self.realtime, batch)),
            Record::OtherSimd(batch) => ("other SIMD", add(&mut self.other_simd, batch)),
            Record::Event(event) => ("event", add(&mut self.events, &[*event])),
            Record::Dispatch(dispatch) => ("dispatch", add(&mut self.dispatches, &[*dispatch])),
            Record::RealtimeFrequency(hz) => {
                self.frequency = Some(hz);
                ("frequency", 1)
            }
            Record::DataLost => ("data lost", 1),
            Record::Scouted(_) => return,
            Record::Progress(progress) => {
                return self.progress.push((progress.clone(), self.waves.len()));
            }
            _ => panic!("unknown record {record:?}"),
        };
        self.deliveries.push(delivery);
    }
}

impl Sink for Decoded {
    fn record(&mut self, record: Record<'_>) -> ControlFlow<()> {
        self.keep(record);
        ControlFlow::Continue(())
    }
}
