//! Turns the decoder's records into calls of the record callback.

use std::ffi::c_void;
use std::ops::ControlFlow;

use wavesight_sqtt::{Category, CodeObjectId, Generation, MisfitCause, Record, Sink, Wave};

use crate::types::{self, Info, RecordCallback, RecordType, Status};

/// Delivers the records of one decode call, which may span several buffers.
pub struct Deliverer {
    callback: RecordCallback,
    userdata: *mut c_void,
    generation: Generation,
    /// What has been sent of the records that come once per call.
    sent: SentRecords,
    /// The callback's first result other than success, which ends the call.
    status: Status,
    /// Whether records get their byte offsets. Only those of the quick scan do.
    byte_offsets: bool,
}

#[derive(Default)]
struct SentRecords {
    gfxip: bool,
    frequency: bool,
    wave_incomplete: bool,
    stitch_incomplete: bool,
}

fn first_time(sent: &mut bool) -> bool {
    !std::mem::replace(sent, true)
}

/// Whether instructions were left without a PC in code that the caller should have.
fn is_badly_stitched(wave: &Wave) -> bool {
    let Some(misfit) = wave.misfit else { return false };
    let traced = || wave.instructions.iter().filter(|entry| entry.category != Category::Context);
    let code_is_known = misfit.cause == MisfitCause::WrongKind
        || wave.anchors.first().is_some_and(|anchor| anchor.pc.code_object != CodeObjectId::NONE)
        || traced().any(|entry| !entry.pc.is_null());
    code_is_known && traced().any(|entry| entry.pc.is_null())
}

impl Deliverer {
    /// # Safety
    ///
    /// `callback` must accept any record together with `userdata` for as long as this lives.
    pub unsafe fn new(callback: RecordCallback, userdata: *mut c_void) -> Self {
        Self {
            callback,
            userdata,
            generation: Generation::Gfx9,
            sent: SentRecords::default(),
            status: Status::SUCCESS,
            byte_offsets: false,
        }
    }

    pub fn with_byte_offsets(self) -> Self {
        Self { byte_offsets: true, ..self }
    }

    fn byte_offset(&self, offset: u64) -> u64 {
        if self.byte_offsets { offset } else { 0 }
    }

    pub fn status(&self) -> Status {
        self.status
    }

    pub fn begin_buffer(&mut self, generation: Generation) {
        self.generation = generation;
        if first_time(&mut self.sent.gfxip) {
            // This record's pointer is the number itself.
            let number = std::ptr::without_provenance_mut(generation.gfxip().into());
            self.call(RecordType::Gfxip, number, 0);
        }
    }

    fn call(&mut self, kind: RecordType, records: *mut c_void, count: usize) {
        if self.status == Status::SUCCESS {
            // SAFETY: see `new`; every caller passes the layout that `kind` stands for.
            self.status = unsafe { (self.callback)(kind, records, count as u64, self.userdata) };
        }
    }

    fn send<T>(&mut self, kind: RecordType, records: &[T]) {
        self.call(kind, records.as_ptr().cast_mut().cast(), records.len());
    }

    fn send_as<'a, C: From<&'a T>, T>(&mut self, kind: RecordType, records: &'a [T]) {
        self.send(kind, &records.iter().map(C::from).collect::<Vec<_>>());
    }

    fn wave(&mut self, wave: &Wave) {
        let may_be_elsewhere = self.generation == Generation::Gfx9 && wave.trapped;
        let is_cut = !wave.ended && !may_be_elsewhere;
        if is_cut && first_time(&mut self.sent.wave_incomplete) {
            self.send(RecordType::Info, &[Info::WAVE_INCOMPLETE]);
        }
        let lacks_pcs = wave.unknown_code.is_some() || (!is_cut && is_badly_stitched(wave));
        if lacks_pcs && first_time(&mut self.sent.stitch_incomplete) {
            self.send(RecordType::Info, &[Info::STITCH_INCOMPLETE]);
        }
        self.send(RecordType::Wave, &[types::Wave::new(wave, self.generation)]);
    }
}

impl Sink for Deliverer {
    fn record(&mut self, record: Record<'_>) -> ControlFlow<()> {
        use RecordType as Type;
        match record {
            Record::Wave(wave) => self.wave(wave),
            Record::Occupancy(batch) => self.send_as::<types::Occupancy, _>(Type::Occupancy, batch),
            Record::Counters(batch) => self.send_as::<types::PerfEvent, _>(Type::PerfEvent, batch),
            Record::ShaderData(batch) => {
                self.send_as::<types::ShaderData, _>(Type::ShaderData, batch)
            }
            Record::Realtime(batch) => self.send(Type::Realtime, batch),
            Record::OtherSimd(batch) => self.send(Type::OtherSimd, batch),
            Record::Event(event) => {
                self.send(Type::Event, &[types::Event::new(event, self.byte_offset(event.offset))])
            }
            Record::Dispatch(launch) => self.send(
                Type::Dispatch,
                &[types::Dispatch::new(launch, self.byte_offset(launch.offset))],
            ),
            Record::DataLost => self.send(Type::Info, &[Info::DATA_LOST]),
            Record::RealtimeFrequency(hertz) if first_time(&mut self.sent.frequency) => {
                self.send(Type::RealtimeFrequency, &[hertz]);
            }
            _ => {}
        }
        if self.status == Status::SUCCESS {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }
}

#[cfg(test)]
mod tests {
    use wavesight_sqtt::UnknownCode;

    use super::*;

    unsafe extern "C" fn keep_notices(
        kind: RecordType,
        records: *mut c_void,
        _: u64,
        notices: *mut c_void,
    ) -> Status {
        if matches!(kind, RecordType::Info) {
            // SAFETY: a record of this type is an `Info`, and the test passes its list of them.
            unsafe { (*notices.cast::<Vec<i32>>()).push((*records.cast::<Info>()).0) };
        }
        Status::SUCCESS
    }

    #[test]
    fn unknown_codes_bring_one_notice() {
        let unknown = Some(UnknownCode::new(8, 27));
        for (unknown_code, expected) in [(None, &[][..]), (unknown, &[Info::STITCH_INCOMPLETE.0])] {
            let (mut wave, mut notices) = (Wave::default(), Vec::<i32>::new());
            (wave.ended, wave.unknown_code) = (true, unknown_code);
            // SAFETY: the callback takes any record with this list, which outlives the deliverer.
            let mut deliverer = unsafe { Deliverer::new(keep_notices, (&raw mut notices).cast()) };
            (0..2).for_each(|_| deliverer.wave(&wave));
            assert_eq!(notices, expected);
        }
    }
}
