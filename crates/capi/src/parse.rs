//! The two decode calls.

use std::ffi::c_void;

use wavesight_sqtt::{Generation, Line, Pc, Program};

use crate::deliver::Deliverer;
use crate::handle::Handle;
use crate::isa::CallbackProgram;
use crate::objects::Objects;
use crate::spare::BorrowedDecoder;
use crate::types::{DataCallback, HandleId, IsaCallback, RecordCallback, Status};
use crate::{bytes, guarded};

/// One decode call, which may span several buffers.
struct Call<'a> {
    decoder: BorrowedDecoder,
    code: InstructionSource<'a>,
    sink: Deliverer,
}

/// The instructions come from the callback if there is one, and otherwise from the objects.
struct InstructionSource<'a> {
    callback: Option<CallbackProgram>,
    objects: &'a Objects,
    generation: Generation,
}

impl Program for InstructionSource<'_> {
    fn line(&mut self, pc: Pc) -> Option<Line> {
        match &mut self.callback {
            Some(callback) => callback.line(pc),
            None => self.objects.line(pc, self.generation),
        }
    }

    fn lds_unit(&mut self, entry: Pc) -> Option<u32> {
        self.objects.lds_unit(entry)
    }
}

impl<'a> Call<'a> {
    fn new(callback: Option<CallbackProgram>, objects: &'a Objects, sink: Deliverer) -> Self {
        let decoder = BorrowedDecoder::take();
        Self {
            decoder,
            code: InstructionSource { callback, objects, generation: Generation::Gfx9 },
            sink,
        }
    }

    fn decode(&mut self, trace: &[u8]) -> Result<(), Status> {
        // A gfx9 header without tokens delivers nothing, not even its generation.
        let generation = match Generation::detect(trace) {
            Ok(generation) if generation != Generation::Gfx9 || trace.len() > 8 => generation,
            _ => return Err(Status::INVALID_SHADER_DATA),
        };
        self.code.generation = generation;
        if let Some(callback) = &mut self.code.callback {
            callback.begin_buffer(generation);
        }
        self.sink.begin_buffer(generation);
        self.sink.status().result()?;
        let result = self.decoder.0.decode(trace, &mut self.code, &mut self.sink);
        self.sink.status().result()?;
        result.map(drop).map_err(|_| Status::INVALID_SHADER_DATA)
    }

    /// # Safety
    ///
    /// `lend` must accept `userdata`, and lend each buffer until it is called again.
    unsafe fn decode_all(
        &mut self,
        lend: DataCallback,
        userdata: *mut c_void,
    ) -> Result<(), Status> {
        let (mut address, mut length) = (std::ptr::null_mut(), 0);
        // SAFETY: the callback gets two valid variables to fill in.
        while unsafe { lend(&mut address, &mut length, userdata) } != 0 {
            // SAFETY: the bytes are not used after the next call.
            match unsafe { bytes(address.cast(), length) }? {
                [] => break,
                trace => self.decode(trace)?,
            }
        }
        Ok(())
    }
}

/// Decodes every buffer that `data` lends.
///
/// # Safety
///
/// The callbacks must follow the protocol of `rocprof_trace_decoder.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_parse_data(
    data: Option<DataCallback>,
    records: Option<RecordCallback>,
    isa: Option<IsaCallback>,
    userdata: *mut c_void,
) -> Status {
    let (Some(data), Some(records), Some(isa)) = (data, records, isa) else {
        return Status::INVALID_ARGUMENT;
    };
    // SAFETY: the caller vouches for the three callbacks and their user data.
    guarded(|| unsafe {
        let program = CallbackProgram::new(isa, userdata);
        Call::new(Some(program), &Objects::default(), Deliverer::new(records, userdata))
            .decode_all(data, userdata)
    })
}

/// Decodes `data`, or every buffer that the handle's data callback lends.
///
/// # Safety
///
/// `data` must be null or point to `size` bytes, and `records` and the handle's callbacks must
/// follow the protocol of `rocprof_trace_decoder.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_parse(
    handle: HandleId,
    data: *const c_void,
    size: u64,
    records: Option<RecordCallback>,
    userdata: *mut c_void,
) -> Status {
    guarded(|| {
        let handle = Handle::find(handle)?;
        let records = records.ok_or(Status::INVALID_ARGUMENT)?;
        let (settings, _decoding) = handle.begin_decode();
        // SAFETY: the caller vouches for the data, the callbacks and their user data. Replacing one
        // of the handle's callbacks waits for `_decoding`.
        unsafe {
            let program = settings.isa.map(|isa| CallbackProgram::new(isa.call, isa.userdata));
            let mut call = Call::new(program, &settings.objects, Deliverer::new(records, userdata));
            match settings.data {
                Some(lend) => call.decode_all(lend.call, lend.userdata),
                None => match bytes(data, size)? {
                    [] => Ok(()),
                    trace => call.decode(trace),
                },
            }
        }
    })
}
