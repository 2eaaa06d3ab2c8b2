//! The child's side: loads a library and answers requests.

use std::collections::HashMap;
use std::io::{self, BufRead, Write};

use super::comgr::Comgr;
use super::llvm::Llvm;
use super::protocol::{Gpu, Reply, Request};
use super::{Library, WINDOW_BYTES};

/// The bytes of one instruction and whatever follows, padded with zeros: LLVM reads a literal
/// without checking that it is there.
pub(super) type Window = [u8; WINDOW_BYTES];

/// A loaded library. Any call may end the process.
pub(super) trait Backend {
    /// The library's state for one GPU. It is never freed: it is needed until the process ends.
    type Context;

    /// The GPU's name and a context for it, if the library knows it.
    fn context(&self, gpu: &Gpu) -> Option<(String, Self::Context)>;

    /// The size and text of the instruction that starts the window.
    fn instruction(&self, context: &Self::Context, window: &Window) -> Option<(usize, String)>;
}

/// Serves an [`External`](super::External) on standard input and output until it hangs up.
///
/// Call it only in a process that does nothing else, since the library may end the process.
pub fn serve(library: Library) -> io::Result<()> {
    forbid_core_dumps();
    match library {
        Library::Llvm => run(library.load(Llvm::open)),
        Library::Comgr => run(library.load(Comgr::open)),
    }
}

fn run(loaded: Result<(std::path::PathBuf, impl Backend), String>) -> io::Result<()> {
    let (mut input, mut out) = (io::stdin().lock(), io::stdout().lock());
    let (file, backend) = match loaded {
        Ok(loaded) => loaded,
        Err(cause) => return Reply::Refused(cause).write(&mut out),
    };
    Reply::Ready(file.display().to_string()).write(&mut out)?;
    let mut contexts = HashMap::new();
    while !input.fill_buf()?.is_empty() {
        let request = Request::read(&mut input)?;
        match contexts.entry(request.gpu.clone()).or_insert_with_key(|gpu| backend.context(gpu)) {
            Some((name, context)) => {
                Reply::Ready(name.clone()).write(&mut out)?;
                sweep(&backend, context, &request, &mut out)?;
            }
            None => Reply::Refused(String::new()).write(&mut out)?,
        }
    }
    Ok(())
}

fn sweep<B: Backend>(
    backend: &B,
    context: &B::Context,
    request: &Request,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut offset = 0;
    while offset < request.length as usize {
        let present = &request.code[offset..request.code.len().min(offset + WINDOW_BYTES)];
        let mut window = [0; WINDOW_BYTES];
        window[..present.len()].copy_from_slice(present);
        let decoded = backend.instruction(context, &window);
        let Some((size, text)) = decoded.filter(|(size, _)| (1..=present.len()).contains(size))
        else {
            return Reply::Refused(String::new()).write(out);
        };
        Reply::Instruction(size as u8, text.trim_start().to_owned()).write(out)?;
        offset += size;
    }
    Ok(())
}

/// Crashes are routine here, and each would leave a large file in the user's directory.
fn forbid_core_dumps() {
    #[cfg(unix)]
    // SAFETY: the call only reads the structure, which outlives it.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
}
