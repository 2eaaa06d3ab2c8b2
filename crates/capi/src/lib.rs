//! A drop-in replacement for AMD's `librocprof-trace-decoder`.
//!
//! [`types`] has the C layouts, [`deliver`] turns records into calls of the record callback, and
//! [`isa`] turns the ISA callback into a program. No panic crosses into C.

mod deliver;
mod isa;
mod strings;
mod types;

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use deliver::Deliverer;
use isa::CallbackProgram;
use types::{DataCallback, IsaCallback, RecordCallback, Status};
use wavesight_sqtt::{Decoder, Delivery, Generation};

/// Runs `call`, turning a panic into a status.
fn guarded(call: impl FnOnce() -> Status) -> Status {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or(Status::ERROR)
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
    guarded(|| {
        let mut decoder = Decoder::new().with_delivery(Delivery::Compatible);
        // SAFETY: the caller vouches for both callbacks and their user data.
        let (mut program, mut sink) =
            unsafe { (CallbackProgram::new(isa, userdata), Deliverer::new(records, userdata)) };
        let (mut address, mut length) = (std::ptr::null_mut(), 0);
        // SAFETY: the callback gets two valid variables to fill in.
        while unsafe { data(&mut address, &mut length, userdata) } != 0
            && length != 0
            && !address.is_null()
        {
            // SAFETY: the callback lends these bytes until it is called again.
            let trace = unsafe { std::slice::from_raw_parts(address, length as usize) };
            // A gfx9 header without tokens delivers nothing, not even its generation.
            let generation = match Generation::detect(trace) {
                Ok(generation) if generation != Generation::Gfx9 || trace.len() > 8 => generation,
                _ => return Status::INVALID_SHADER_DATA,
            };
            program.begin_buffer(generation);
            sink.begin_buffer(generation);
            let result = decoder.decode(trace, &mut program, &mut sink);
            if sink.status() != Status::SUCCESS {
                return sink.status();
            } else if result.is_err() {
                return Status::INVALID_SHADER_DATA;
            }
        }
        Status::SUCCESS
    })
}
