//! The disassembler of LLVM's C interface.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{NonNull, null, null_mut};

use super::library::Loaded;
use super::names;
use super::protocol::Gpu;
use super::worker::{Backend, Window};

type Create = unsafe extern "C" fn(
    triple: *const c_char,
    cpu: *const c_char,
    features: *const c_char,
    user: *mut c_void,
    tag_type: c_int,
    operand_callback: *const c_void,
    symbol_callback: *const c_void,
) -> *mut c_void;

type Disassemble = unsafe extern "C" fn(
    context: *mut c_void,
    bytes: *const u8,
    length: u64,
    pc: u64,
    text: *mut c_char,
    capacity: usize,
) -> usize;

pub(super) struct Llvm {
    create: Create,
    disassemble: Disassemble,
}

impl Llvm {
    pub fn open(library: &Loaded) -> Result<Self, String> {
        // SAFETY: the types are those of `llvm-c/Target.h` and `llvm-c/Disassembler.h`.
        unsafe {
            for part in ["TargetInfo", "TargetMC", "Disassembler"] {
                let name = format!("LLVMInitializeAMDGPU{part}");
                library.function::<unsafe extern "C" fn()>(&name)?();
            }
            Ok(Self {
                create: library.function("LLVMCreateDisasmCPUFeatures")?,
                disassemble: library.function("LLVMDisasmInstruction")?,
            })
        }
    }
}

impl Backend for Llvm {
    type Context = NonNull<c_void>;

    fn context(&self, gpu: &Gpu) -> Option<(String, Self::Context)> {
        let name = if gpu.name.is_empty() { names::of_machine(gpu.machine_id)? } else { &gpu.name };
        let (triple, cpu) = (c"amdgcn-amd-amdhsa", CString::new(name).ok()?);
        let features = if gpu.wave64 { c"+wavefrontsize64" } else { c"" };
        let [triple, cpu, features] = [triple, &cpu, features].map(CStr::as_ptr);
        // SAFETY: the strings end in NUL and outlive the call; the callbacks are optional.
        let context =
            unsafe { (self.create)(triple, cpu, features, null_mut(), 0, null(), null()) };
        Some((name.to_owned(), NonNull::new(context)?))
    }

    fn instruction(&self, context: &Self::Context, window: &Window) -> Option<(usize, String)> {
        let mut text = [0u8; 1024];
        let (bytes, length) = (window.as_ptr(), window.len() as u64);
        // SAFETY: the context is live, and both buffers are as long as they are said to be.
        let size = unsafe {
            (self.disassemble)(
                context.as_ptr(),
                bytes,
                length,
                0,
                text.as_mut_ptr().cast(),
                text.len(),
            )
        };
        Some((size, CStr::from_bytes_until_nul(&text).ok()?.to_string_lossy().into_owned()))
    }
}
