//! Carries records from the thread that reads tokens to the one that stitches and delivers them.

use std::ops::{ControlFlow, Range};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

use crate::outlet::{Outlet, TracedWave};
use crate::{
    CounterSample, Dispatch, Event, Occupancy, OtherSimd, Program, Progress, Realtime, Record,
    ShaderData, Wave,
};

/// The reader is at most so many parcels ahead.
const LEAD: usize = 8;
/// A parcel is full with so many entries, of which a dense trace has many in few bytes.
const PARCEL_ENTRIES: usize = 1 << 13;

/// A [`Record`] that owns its contents.
enum Owned {
    Wave(TracedWave),
    Occupancy(Vec<Occupancy>),
    Counters(Vec<CounterSample>),
    ShaderData(Vec<ShaderData>),
    Realtime(Vec<Realtime>),
    RealtimeFrequency(u64),
    OtherSimd(Vec<OtherSimd>),
    Event(Event),
    Dispatch(Dispatch),
    DataLost,
    Progress(Progress),
    Scouted(Range<u64>),
}

/// The reader's end. Records cross in parcels, which end with a progress record or when full.
struct Relay<'a> {
    program: &'a mut dyn Program,
    parcel: Vec<Owned>,
    parcel_entries: usize,
    parcels: SyncSender<Vec<Owned>>,
    /// Waves that have been delivered, whose buffers are used again.
    spent: Receiver<Wave>,
}

/// The other end.
struct Inbox {
    parcels: Receiver<Vec<Owned>>,
    spent: Sender<Wave>,
}

/// Runs `read` on a new thread, and gives its records to `outlet` on this one.
pub(crate) fn run<T: Send>(
    program: &mut (dyn Program + Send),
    read: impl FnOnce(&mut dyn Outlet) -> T + Send,
    outlet: &mut dyn Outlet,
) -> ControlFlow<(), T> {
    let ((sender, parcels), (spent_sender, spent)) = (sync_channel(LEAD), channel());
    std::thread::scope(|scope| {
        let reader = scope.spawn(move || {
            let (parcel, parcel_entries) = Default::default();
            let mut relay = Relay { program, parcel, parcel_entries, parcels: sender, spent };
            let result = read(&mut relay);
            _ = relay.send();
            result
        });
        let flow = Inbox { parcels, spent: spent_sender }.empty_into(outlet);
        let result = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        flow.map_continue(|()| result)
    })
}

impl Relay<'_> {
    fn send(&mut self) -> ControlFlow<()> {
        self.parcel_entries = 0;
        match self.parcels.send(std::mem::take(&mut self.parcel)) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    }
}

impl Outlet for Relay<'_> {
    fn program(&mut self) -> &mut dyn Program {
        self.program
    }

    fn record(&mut self, record: Record<'_>) -> ControlFlow<()> {
        self.parcel.push(match record {
            Record::Wave(_) | Record::Piece(_) => unreachable!("waves have a method of their own"),
            Record::Occupancy(batch) => Owned::Occupancy(batch.into()),
            Record::Counters(batch) => Owned::Counters(batch.into()),
            Record::ShaderData(batch) => Owned::ShaderData(batch.into()),
            Record::Realtime(batch) => Owned::Realtime(batch.into()),
            Record::RealtimeFrequency(hertz) => Owned::RealtimeFrequency(hertz),
            Record::OtherSimd(batch) => Owned::OtherSimd(batch.into()),
            Record::Event(event) => Owned::Event(*event),
            Record::Dispatch(dispatch) => Owned::Dispatch(*dispatch),
            Record::DataLost => Owned::DataLost,
            Record::Progress(progress) => Owned::Progress(progress.clone()),
            Record::Scouted(bytes) => Owned::Scouted(bytes.clone()),
        });
        if matches!(record, Record::Progress(_) | Record::Scouted(_)) {
            self.send()
        } else {
            ControlFlow::Continue(())
        }
    }

    fn wave(&mut self, traced: &mut TracedWave) -> ControlFlow<()> {
        let wave = std::mem::replace(&mut traced.wave, self.spent.try_recv().unwrap_or_default());
        let losses = std::mem::take(&mut traced.losses);
        self.parcel_entries += wave.instructions.len();
        self.parcel.push(Owned::Wave(TracedWave { wave, losses, ..*traced }));
        if self.parcel_entries < PARCEL_ENTRIES { ControlFlow::Continue(()) } else { self.send() }
    }
}

impl Inbox {
    /// Dropping the inbox afterwards stops a reader that has not finished.
    fn empty_into(self, outlet: &mut dyn Outlet) -> ControlFlow<()> {
        self.parcels.iter().flatten().try_for_each(|owned| match owned {
            Owned::Wave(mut traced) => {
                let flow = outlet.wave(&mut traced);
                _ = self.spent.send(traced.wave);
                flow
            }
            Owned::Occupancy(batch) => outlet.record(Record::Occupancy(&batch)),
            Owned::Counters(batch) => outlet.record(Record::Counters(&batch)),
            Owned::ShaderData(batch) => outlet.record(Record::ShaderData(&batch)),
            Owned::Realtime(batch) => outlet.record(Record::Realtime(&batch)),
            Owned::RealtimeFrequency(hertz) => outlet.record(Record::RealtimeFrequency(hertz)),
            Owned::OtherSimd(batch) => outlet.record(Record::OtherSimd(&batch)),
            Owned::Event(event) => outlet.record(Record::Event(&event)),
            Owned::Dispatch(dispatch) => outlet.record(Record::Dispatch(&dispatch)),
            Owned::DataLost => outlet.record(Record::DataLost),
            Owned::Progress(progress) => outlet.record(Record::Progress(&progress)),
            Owned::Scouted(bytes) => outlet.record(Record::Scouted(&bytes)),
        })
    }
}
