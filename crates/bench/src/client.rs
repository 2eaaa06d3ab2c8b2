//! A caller of the C interface that only counts instructions, and works with any decoder library.

use std::collections::HashMap;
use std::ffi::{c_char, c_void};
use std::path::Path;

use anyhow::{Result, ensure};
use libloading::Library;
use wavesight_capture::Code;
use wavesight_sqtt::Pc;

type GiveData = unsafe extern "C" fn(*mut *const u8, *mut u64, *mut Call) -> u64;
type TakeRecords = unsafe extern "C" fn(i32, *const c_void, u64, *mut Call) -> i32;
type GiveText = unsafe extern "C" fn(*mut c_char, *mut u64, *mut u64, Pc, *mut Call) -> i32;
type Parse = unsafe extern "C" fn(GiveData, TakeRecords, GiveText, *mut Call) -> i32;

/// The size and text of each instruction that has been asked for.
pub type Listing = HashMap<Pc, Option<(u32, String)>>;

struct Call<'a> {
    trace: Option<&'a [u8]>,
    code: &'a Code,
    listing: &'a mut Listing,
    instructions: u64,
}

pub struct Client {
    parse: Parse,
    _library: Library,
}

impl Client {
    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: the user vouches that this is a decoder library, whose function has this type.
        unsafe {
            let library = Library::new(path)?;
            Ok(Self {
                parse: *library.get(b"rocprof_trace_decoder_parse_data")?,
                _library: library,
            })
        }
    }

    /// Decodes `trace`, and returns how many instructions its waves have.
    pub fn decode(&self, trace: &[u8], code: &Code, listing: &mut Listing) -> Result<u64> {
        let mut call = Call { trace: Some(trace), code, listing, instructions: 0 };
        // SAFETY: the callbacks follow the interface, and `call` outlives them.
        let status = unsafe { (self.parse)(give_data, take_records, give_text, &mut call) };
        ensure!(status == 0, "the library returned status {status}");
        Ok(call.instructions)
    }
}

unsafe extern "C" fn give_data(bytes: *mut *const u8, size: *mut u64, call: *mut Call) -> u64 {
    // SAFETY: the library passes two of its variables, and our `Call`.
    unsafe {
        let trace = (*call).trace.take().unwrap_or_default();
        (*bytes, *size) = (trace.as_ptr(), trace.len() as u64);
        *size
    }
}

unsafe extern "C" fn take_records(
    kind: i32,
    records: *const c_void,
    count: u64,
    call: *mut Call,
) -> i32 {
    const WAVE: i32 = 3;
    if kind == WAVE {
        // SAFETY: a wave record is eight words, of which the sixth counts its instructions.
        unsafe {
            let waves = std::slice::from_raw_parts(records.cast::<[u64; 8]>(), count as usize);
            (*call).instructions += waves.iter().map(|wave| wave[5]).sum::<u64>();
        }
    }
    0
}

unsafe extern "C" fn give_text(
    text: *mut c_char,
    size: *mut u64,
    length: *mut u64,
    pc: Pc,
    call: *mut Call,
) -> i32 {
    const OUT_OF_RESOURCES: i32 = 2;
    const INVALID_ARGUMENT: i32 = 3;
    // SAFETY: the library passes two of its variables, and our `Call`.
    let (size, length, Call { code, listing, .. }) =
        unsafe { (&mut *size, &mut *length, &mut *call) };
    let entry = listing.entry(pc).or_insert_with(|| Some((code.line(pc)?.size, code.text(pc)?)));
    let Some((bytes, line)) = entry else { return INVALID_ARGUMENT };
    if std::mem::replace(length, line.len() as u64) < line.len() as u64 {
        return OUT_OF_RESOURCES;
    }
    *size = u64::from(*bytes);
    // SAFETY: `text` has room for the `length` that the library gave.
    unsafe { text.cast::<u8>().copy_from_nonoverlapping(line.as_ptr(), line.len()) };
    0
}
