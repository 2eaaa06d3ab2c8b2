//! Opening a code object, and its symbols, sections and instructions.

use std::ffi::{CStr, c_char, c_void};
use std::path::Path;
use std::sync::{Arc, Mutex};

use wavesight_codeobj::{CodeObject, OwnedSymbolizer, Symbolizer};

use super::arguments::{
    ItemCallback, TextCallback, buffer, c_string, item_sink, store, string, text_sink,
};
use super::failure::{ErrorMessage, Failure, reporting};
use crate::lock;
use crate::types::Status;

/// Every instruction starts at a multiple of this.
const INSTRUCTION_ALIGNMENT: u64 = 4;

/// `wavesight_code_t`.
pub struct Code {
    object: Arc<CodeObject>,
    /// Made on first use. It fills its caches as it answers, so threads take turns.
    symbolizer: Mutex<Option<OwnedSymbolizer>>,
}

// C shares it between threads where the compiler cannot see.
const _: () = {
    const fn shared_by_threads<T: Send + Sync>() {}
    shared_by_threads::<Code>();
};

/// `wavesight_function_t`.
#[repr(C)]
pub struct Function {
    name: *const c_char,
    address: u64,
    size: u64,
    file_offset: u64,
}

/// `wavesight_instruction_t`.
#[repr(C)]
pub struct Instruction {
    text: *const c_char,
    address: u64,
    size: u64,
}

impl Code {
    /// Refuses a file whose ELF tables are damaged, of which a caller would silently get a part.
    fn new(name: String, bytes: Vec<u8>) -> Result<Self, Failure> {
        let object = CodeObject::from_bytes(name, bytes)?;
        // Damage to the symbol tables shows only once they are read.
        object.functions();
        match object.warnings().into_iter().find(|it| it.is_in_elf_structure()) {
            Some(damage) => Err(damage.into()),
            None => Ok(Self { object: Arc::new(object), symbolizer: Mutex::default() }),
        }
    }

    pub fn of(code: Option<&Self>) -> Result<&Self, Failure> {
        code.ok_or_else(|| Failure::null("code"))
    }

    pub fn ask<T>(&self, question: impl FnOnce(&Symbolizer<'_>) -> T) -> T {
        let new = || OwnedSymbolizer::new(Arc::clone(&self.object));
        lock(&self.symbolizer).get_or_insert_with(new).ask(question)
    }

    fn lacks(&self, what: &str, number: u64) -> Failure {
        Failure::argument(format_args!("{}: {what} {number:#x}", self.object.name()))
    }

    fn instruction(&self, address: u64) -> Result<(String, u32), Failure> {
        if self.object.code_at(address).is_none() {
            return Err(self.lacks("there is no code at address", address));
        }
        if !address.is_multiple_of(INSTRUCTION_ALIGNMENT) {
            return Err(self.lacks("no instruction can start at the unaligned address", address));
        }
        self.object.instruction_at(address).ok_or_else(|| {
            let name = self.object.name();
            let cause = format!("{name}: the code ends inside the instruction at {address:#x}");
            Failure::new(Status::ERROR, cause)
        })
    }
}

#[cfg(unix)]
fn path(location: &CStr) -> Result<&Path, Failure> {
    use std::os::unix::ffi::OsStrExt;
    Ok(std::ffi::OsStr::from_bytes(location.to_bytes()).as_ref())
}

#[cfg(not(unix))]
fn path(location: &CStr) -> Result<&Path, Failure> {
    location.to_str().map(Path::new).map_err(|_| Failure::argument("`location` is not UTF-8"))
}

/// Sets `*code` to what `open` gives, or to null.
///
/// # Safety
///
/// `code` must be null or writable.
unsafe fn hand_over(
    code: *mut Option<Box<Code>>,
    open: impl FnOnce() -> Result<Code, Failure>,
) -> Result<(), Failure> {
    // SAFETY: the caller vouches for the pointer.
    unsafe {
        store(code, "code", None)?;
        store(code, "code", Some(Box::new(open()?)))
    }
}

/// Passes on the bytes that a path or a `file://` URI names.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_read_location(
    location: *const c_char,
    callback: TextCallback,
    userdata: *mut c_void,
    error: *mut ErrorMessage,
) -> Status {
    // SAFETY: the caller vouches for the pointers and the callback.
    unsafe {
        reporting(error, || {
            let send = text_sink(callback, userdata)?;
            send(wavesight_codeobj::read(path(string(location, "location")?)?)?)
        })
    }
}

/// Opens the code object at a path or a `file://` URI.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_code_open(
    location: *const c_char,
    code: *mut Option<Box<Code>>,
    error: *mut ErrorMessage,
) -> Status {
    let open = || {
        // SAFETY: the caller vouches for the string.
        let location = path(unsafe { string(location, "location") }?)?;
        Code::new(location.display().to_string(), wavesight_codeobj::read(location)?)
    };
    // SAFETY: the caller vouches for the pointers.
    unsafe { reporting(error, || hand_over(code, open)) }
}

/// Opens a copy of a code object that is in memory.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_code_from_bytes(
    data: *const c_void,
    size: u64,
    code: *mut Option<Box<Code>>,
    error: *mut ErrorMessage,
) -> Status {
    let open = || {
        // SAFETY: the caller vouches for the bytes, which are copied at once.
        let bytes = unsafe { buffer(data, size) }?;
        Code::new(format!("the code object of {size} bytes in memory"), bytes.to_vec())
    };
    // SAFETY: the caller vouches for the pointers.
    unsafe { reporting(error, || hand_over(code, open)) }
}

/// Frees a code object.
#[unsafe(no_mangle)]
extern "C" fn wavesight_code_close(code: Option<Box<Code>>) {
    drop(code);
}

/// Passes on the name of the GPU.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_code_target(
    code: Option<&Code>,
    callback: TextCallback,
    userdata: *mut c_void,
    error: *mut ErrorMessage,
) -> Status {
    let name = || Code::of(code).map(|code| code.object.target_name().as_bytes().into());
    // SAFETY: the caller vouches for the pointer and the callback.
    unsafe { reporting(error, || text_sink(callback, userdata)?(name()?)) }
}

/// Passes on each kernel and device function.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_code_functions(
    code: Option<&Code>,
    callback: ItemCallback<Function>,
    userdata: *mut c_void,
    error: *mut ErrorMessage,
) -> Status {
    let list = || {
        // SAFETY: the caller vouches for the callback.
        let send = unsafe { item_sink(callback, userdata) }?;
        let object = &Code::of(code)?.object;
        for symbol in object.functions() {
            let Some(file_offset) = object.file_offset(symbol.address) else { continue };
            let (name, address, size) = (c_string(&*symbol.name), symbol.address, symbol.size);
            send(&Function { name: name.as_ptr(), address, size, file_offset })?;
        }
        Ok(())
    };
    // SAFETY: the caller vouches for the pointer.
    unsafe { reporting(error, list) }
}

/// Finds where the byte at an address is in the ELF file.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_code_file_offset(
    code: Option<&Code>,
    address: u64,
    file_offset: *mut u64,
    error: *mut ErrorMessage,
) -> Status {
    let find = || {
        let code = Code::of(code)?;
        let found = code.object.file_offset(address);
        found.ok_or_else(|| code.lacks("the file has no byte for address", address))
    };
    // SAFETY: the caller vouches for the pointers.
    unsafe { reporting(error, || store(file_offset, "file_offset", find()?)) }
}

/// Finds the address of the machine code at an offset in the ELF file.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_code_address(
    code: Option<&Code>,
    file_offset: u64,
    address: *mut u64,
    error: *mut ErrorMessage,
) -> Status {
    let find = || {
        let code = Code::of(code)?;
        let found = code.object.code_address(file_offset);
        found.ok_or_else(|| code.lacks("there is no code at file offset", file_offset))
    };
    // SAFETY: the caller vouches for the pointers.
    unsafe { reporting(error, || store(address, "address", find()?)) }
}

/// Passes on each instruction that starts in the `size` bytes from `start`.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_code_disassemble(
    code: Option<&Code>,
    start: u64,
    size: u64,
    callback: ItemCallback<Instruction>,
    userdata: *mut c_void,
    error: *mut ErrorMessage,
) -> Status {
    let list = || {
        // SAFETY: the caller vouches for the callback.
        let send = unsafe { item_sink(callback, userdata) }?;
        let code = Code::of(code)?;
        code.object.check_gpu()?;
        let mut address = start;
        while address - start < size {
            let (text, size) = code.instruction(address)?;
            let text = c_string(text);
            send(&Instruction { text: text.as_ptr(), address, size: size.into() })?;
            address += u64::from(size);
        }
        Ok(())
    };
    // SAFETY: the caller vouches for the pointer.
    unsafe { reporting(error, list) }
}

/// Passes on the bytes of a section, if there is one of that name.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_code_section(
    code: Option<&Code>,
    name: *const c_char,
    callback: TextCallback,
    userdata: *mut c_void,
    error: *mut ErrorMessage,
) -> Status {
    let find = || {
        // SAFETY: the caller vouches for the string and the callback.
        let (name, send) = unsafe { (string(name, "name")?, text_sink(callback, userdata)?) };
        let section = Code::of(code)?.object.try_section(&name.to_string_lossy())?;
        section.map_or(Ok(()), |bytes| send(bytes.into()))
    };
    // SAFETY: the caller vouches for the pointer.
    unsafe { reporting(error, find) }
}

/// Passes on a message for each piece of damage met so far.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_code_warnings(
    code: Option<&Code>,
    callback: TextCallback,
    userdata: *mut c_void,
    error: *mut ErrorMessage,
) -> Status {
    let list = || {
        // SAFETY: the caller vouches for the callback.
        let send = unsafe { text_sink(callback, userdata) }?;
        let warnings = Code::of(code)?.object.warnings();
        warnings.iter().try_for_each(|warning| send(warning.to_string().into()))
    };
    // SAFETY: the caller vouches for the pointer.
    unsafe { reporting(error, list) }
}
