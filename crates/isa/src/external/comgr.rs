//! The disassembler of ROCm's code object manager.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use super::library::Loaded;
use super::protocol::Gpu;
use super::worker::{Backend, Window};

const SUCCESS: Status = 0;
const EXECUTABLE: c_int = 8;
const ISA_PREFIX: &str = "amdgcn-amd-amdhsa--";

type Status = c_int;
type Read = unsafe extern "C" fn(from: u64, to: *mut u8, size: u64, user: *mut c_void) -> u64;
type Print = unsafe extern "C" fn(text: *const c_char, user: *mut c_void);
type Annotate = extern "C" fn(target: u64, user: *mut c_void);

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Handle(u64);

pub(super) struct Comgr {
    create_data: unsafe extern "C" fn(c_int, *mut Handle) -> Status,
    set_data: unsafe extern "C" fn(Handle, usize, *const u8) -> Status,
    isa_name: unsafe extern "C" fn(Handle, *mut usize, *mut u8) -> Status,
    create_info: unsafe extern "C" fn(*const c_char, Read, Print, Annotate, *mut Handle) -> Status,
    disassemble: unsafe extern "C" fn(Handle, u64, *mut c_void, *mut u64) -> Status,
}

impl Comgr {
    pub fn open(library: &Loaded) -> Result<Self, String> {
        // SAFETY: the types are those of `amd_comgr.h`.
        unsafe {
            Ok(Self {
                create_data: library.function("amd_comgr_create_data")?,
                set_data: library.function("amd_comgr_set_data")?,
                isa_name: library.function("amd_comgr_get_data_isa_name")?,
                create_info: library.function("amd_comgr_create_disassembly_info")?,
                disassemble: library.function("amd_comgr_disassemble_instruction")?,
            })
        }
    }

    /// Asks what comgr calls a machine id, by showing it an ELF file that is only a header.
    fn name_of_machine(&self, machine_id: u8) -> Option<String> {
        let mut header = [0; 64];
        // 64-bit, little-endian, HSA, code object version 4; a shared object for AMD GPUs.
        header[..9].copy_from_slice(b"\x7fELF\x02\x01\x01\x40\x02");
        header[16..21].copy_from_slice(&[3, 0, 224, 0, 1]);
        header[48] = machine_id;
        let mut data = Handle::default();
        let mut name = [0; 256];
        let mut size = name.len();
        // SAFETY: each buffer is as long as it is said to be, and comgr copies the header.
        let named = unsafe {
            (self.create_data)(EXECUTABLE, &mut data) == SUCCESS
                && (self.set_data)(data, header.len(), header.as_ptr()) == SUCCESS
                && (self.isa_name)(data, &mut size, name.as_mut_ptr()) == SUCCESS
        };
        let name = CStr::from_bytes_until_nul(&name).ok().filter(|_| named)?.to_str().ok()?;
        name.strip_prefix(ISA_PREFIX).map(str::to_owned)
    }
}

/// What the callbacks are given as `user`.
struct Call<'a> {
    window: &'a Window,
    text: String,
}

impl Backend for Comgr {
    type Context = Handle;

    fn context(&self, gpu: &Gpu) -> Option<(String, Handle)> {
        let name = match &*gpu.name {
            "" => self.name_of_machine(gpu.machine_id)?,
            name => name.to_owned(),
        };
        let isa = CString::new(format!("{ISA_PREFIX}{name}")).ok()?;
        let mut info = Handle::default();
        // SAFETY: the name ends in NUL, and the callbacks have the types that comgr declares.
        let status = unsafe { (self.create_info)(isa.as_ptr(), read, print, annotate, &mut info) };
        (status == SUCCESS).then_some((name, info))
    }

    fn instruction(&self, info: &Handle, window: &Window) -> Option<(usize, String)> {
        let mut call = Call { window, text: String::new() };
        let mut size = 0;
        // SAFETY: the handle is live, and comgr passes `call` only to our callbacks, before it returns.
        let status = unsafe { (self.disassemble)(*info, 0, (&raw mut call).cast(), &mut size) };
        (status == SUCCESS).then_some((size as usize, call.text))
    }
}

unsafe extern "C" fn read(from: u64, to: *mut u8, size: u64, user: *mut c_void) -> u64 {
    // SAFETY: `user` is the `Call` of the `instruction` that is running.
    let window = unsafe { &*user.cast::<Call<'_>>() }.window;
    let bytes = window.get(from as usize..).unwrap_or_default();
    let count = bytes.len().min(size as usize);
    // SAFETY: comgr's buffer has room for `size` bytes.
    unsafe { to.copy_from_nonoverlapping(bytes.as_ptr(), count) };
    count as u64
}

unsafe extern "C" fn print(text: *const c_char, user: *mut c_void) {
    // SAFETY: `user` is the `Call` of the `instruction` that is running, and the text ends in NUL.
    let (call, text) = unsafe { (&mut *user.cast::<Call<'_>>(), CStr::from_ptr(text)) };
    call.text = text.to_string_lossy().into_owned();
}

extern "C" fn annotate(_branch_target: u64, _user: *mut c_void) {}
