//! Finding and loading the shared libraries.

use std::path::{Path, PathBuf};
use std::{env, fmt};

/// A disassembler that can be loaded at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Library {
    /// libLLVM: the file that `WAVESIGHT_LLVM` names, or else the newest one installed.
    Llvm,
    /// ROCm's code object manager: the file that `WAVESIGHT_COMGR` names, or else ROCm's.
    Comgr,
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Llvm => "LLVM",
            Self::Comgr => "comgr",
        })
    }
}

impl Library {
    pub(super) fn variable(self) -> &'static str {
        match self {
            Self::Llvm => "WAVESIGHT_LLVM",
            Self::Comgr => "WAVESIGHT_COMGR",
        }
    }

    /// Loads the library that the user named, or the first usual one that `open` accepts.
    pub(super) fn load<T>(
        self,
        open: impl Fn(&Loaded) -> Result<T, String>,
    ) -> Result<(PathBuf, T), String> {
        let load = |file: PathBuf| Ok((file.clone(), open(&Loaded::new(&file)?)?));
        match env::var_os(self.variable()).filter(|file| !file.is_empty()) {
            Some(file) => load(file.into()),
            None => (self.usual_files().into_iter().find_map(|file| load(file).ok()))
                .ok_or_else(|| "none that supports AMD GPUs is installed".to_owned()),
        }
    }

    fn usual_files(self) -> Vec<PathBuf> {
        let rocm = PathBuf::from(env::var_os("ROCM_PATH").unwrap_or_else(|| "/opt/rocm".into()));
        match self {
            Self::Llvm => {
                // Distributions name the file after its version; leave room for those to come.
                let versioned = (14..=40).rev().flat_map(|version| {
                    [format!("libLLVM.so.{version}.1"), format!("libLLVM-{version}.so")]
                });
                let others = ["libLLVM.so", "/opt/homebrew/opt/llvm/lib/libLLVM.dylib"];
                let others = others.map(PathBuf::from).into_iter();
                let rocm = rocm.join("llvm/lib/libLLVM.so");
                versioned.map(PathBuf::from).chain(others).chain([rocm]).collect()
            }
            Self::Comgr => {
                let names = ["libamd_comgr.so", "libamd_comgr.so.3", "libamd_comgr.so.2"];
                [names.map(|name| rocm.join("lib").join(name)), names.map(PathBuf::from)].concat()
            }
        }
    }
}

/// A library that stays loaded until the process ends.
pub(super) struct Loaded(&'static libloading::Library);

impl Loaded {
    fn new(file: &Path) -> Result<Self, String> {
        // SAFETY: loading runs the library's initialisers, which the user asked for by choosing
        // it. This is the child process, so the worst they can do is end that.
        let library = unsafe { libloading::Library::new(file) }.map_err(|e| e.to_string())?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    /// # Safety
    ///
    /// `F` must be the type of the library's function.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, String> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        unsafe { self.0.get::<F>(name.as_bytes()) }.map(|found| *found).map_err(|e| e.to_string())
    }
}
