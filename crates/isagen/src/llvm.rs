//! LLVM's disassembler, called in this process. Only a worker may use it, because it crashes.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use wavesight_isa::Target;

/// LLVM reads past the end of a cut instruction, so it always gets this many bytes.
pub const PADDED_BYTES: usize = 32;

type Create = unsafe extern "C" fn(
    triple: *const c_char,
    cpu: *const c_char,
    features: *const c_char,
    user: *const c_void,
    tag_type: i32,
    operand_info: *const c_void,
    symbol_lookup: *const c_void,
) -> *mut c_void;
type Disassemble = unsafe extern "C" fn(*mut c_void, *const u8, u64, u64, *mut u8, usize) -> usize;

pub struct Llvm {
    create: Create,
    disassemble: Disassemble,
}

/// A disassembler for one target and wave size. It lasts as long as the worker.
pub struct LlvmDisassembler {
    context: *mut c_void,
    disassemble: Disassemble,
    text: [u8; 1024],
}

impl Llvm {
    /// That of `WAVESIGHT_LLVM_23` or the like, or else the one on the library path.
    pub fn load(version: u32) -> Result<Self> {
        let variable = format!("WAVESIGHT_LLVM_{version}");
        let path = std::env::var_os(&variable).unwrap_or(format!("libLLVM-{version}.so").into());
        // SAFETY: libLLVM's initialisers only set up its own state, the types are those of its C
        // interface, and the library is leaked, so the pointers stay valid.
        unsafe {
            let library = Library::new(path).with_context(|| {
                format!("LLVM {version} is needed; set {variable} to its library")
            })?;
            let library = Box::leak(Box::new(library));
            for part in ["TargetInfo", "TargetMC", "Disassembler"] {
                let name = format!("LLVMInitializeAMDGPU{part}");
                library.get::<unsafe extern "C" fn()>(name.as_bytes())?();
            }
            Ok(Self {
                create: *library.get(b"LLVMCreateDisasmCPUFeatures")?,
                disassemble: *library.get(b"LLVMDisasmInstruction")?,
            })
        }
    }

    pub fn disassembler(&self, target: Target, wave64: bool) -> Result<LlvmDisassembler> {
        let (triple, cpu) = (c"amdgcn-amd-amdhsa", CString::new(target.llvm_cpu())?);
        let features = if wave64 { c"+wavefrontsize64" } else { c"" };
        // SAFETY: the strings end in NUL, and the callbacks are optional.
        let context = unsafe {
            (self.create)(
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                null(),
                0,
                null(),
                null(),
            )
        };
        ensure!(!context.is_null(), "LLVM has no disassembler for {target}");
        Ok(LlvmDisassembler { context, disassemble: self.disassemble, text: [0; _] })
    }
}

impl LlvmDisassembler {
    /// The size of the instruction that starts `code`, unless LLVM rejects it.
    pub fn disassemble(&mut self, code: &[u8; PADDED_BYTES]) -> Option<u32> {
        let (text, capacity) = (self.text.as_mut_ptr(), self.text.len());
        // SAFETY: the context is live and not shared, and each buffer is as long as stated.
        let size = unsafe {
            (self.disassemble)(self.context, code.as_ptr(), code.len() as u64, 0, text, capacity)
        };
        (size > 0).then_some(size as u32)
    }

    /// The text of the last instruction that was accepted, unless it is garbage.
    pub fn text(&self) -> Option<&str> {
        Some(CStr::from_bytes_until_nul(&self.text).ok()?.to_str().ok()?.trim_start())
    }
}
