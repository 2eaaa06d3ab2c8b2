//! A code object's file, opened when it is first needed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use wavesight_codeobj::{CodeObject, Container, Error, ErrorKind, InputFile, has_extension};
use wavesight_isa::external::External;
use wavesight_sqtt::Generation;

use crate::find::names::ObjectName;

pub(crate) struct CodeFile {
    pub path: PathBuf,
    library: Option<External>,
    /// The file as it was when the capture was opened. An object inside another file has none.
    input: Option<Arc<InputFile>>,
    is_named_by_rocprofv3: bool,
    /// The code objects in the file, of which a bundle has several.
    objects: OnceLock<Result<Vec<Arc<CodeObject>>, Error>>,
}

impl CodeFile {
    pub fn new(path: &Path, library: Option<&External>) -> Arc<Self> {
        Arc::new(Self {
            path: path.into(),
            library: library.cloned(),
            input: Some(InputFile::new(path)),
            is_named_by_rocprofv3: ObjectName::of(path).is_some(),
            objects: OnceLock::new(),
        })
    }

    /// A file that is part of the one at `path`.
    pub fn embedded(path: &Path, object: CodeObject) -> Arc<Self> {
        Self::opened(path, Ok(vec![Arc::new(object)]))
    }

    /// Bytes that `name` stands for.
    pub fn from_bytes(name: &Path, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Arc<Self> {
        let objects = Container::from_bytes(name.display().to_string(), bytes)
            .and_then(|container| container.objects().map(|one| one.map(Arc::new)).collect());
        Self::opened(name, objects)
    }

    fn opened(path: &Path, objects: Result<Vec<Arc<CodeObject>>, Error>) -> Arc<Self> {
        let (library, input, is_named_by_rocprofv3) = Default::default();
        Arc::new(Self {
            path: path.into(),
            library,
            input,
            is_named_by_rocprofv3,
            objects: objects.into(),
        })
    }

    /// The files that must not change while the capture is open.
    ///
    /// A loose file counts only once it has been tried, and never if it is a log like `nohup.out`.
    pub fn inputs(&self) -> impl Iterator<Item = &InputFile> {
        let opened = self.objects.get();
        let is_log = |error: &Error| {
            error.kind() == ErrorKind::NotCodeObject && has_extension(&self.path, &["out"])
        };
        let is_tried = opened.is_some_and(|objects| !objects.as_ref().is_err_and(is_log));
        let own = self.input.as_deref().filter(|_| is_tried || self.is_named_by_rocprofv3);
        let mapped = opened.and_then(|objects| objects.as_ref().ok()?.first()?.file());
        own.into_iter().chain(mapped)
    }

    /// A file that the user asked for must be usable.
    pub fn usable(self: Arc<Self>) -> Result<Arc<Self>, crate::Error> {
        let Err(error) = self.objects() else { return Ok(self) };
        let message = error.to_string();
        let cause = message.strip_prefix(&format!("{}: ", self.path.display())).unwrap_or(&message);
        Err(crate::Error::unsupported(&self.path, cause))
    }

    pub fn objects(&self) -> Result<&[Arc<CodeObject>], &Error> {
        let adopt = |object: CodeObject| Arc::new(object.with_library(self.library.as_ref()));
        let read = || {
            let container = Container::open(&self.path);
            // The container is the file as it is now, so a change since the capture was opened is noted.
            self.input.iter().for_each(|input| _ = input.change());
            container?.objects().map(|one| one.map(adopt)).collect()
        };
        self.objects.get_or_init(read).as_deref()
    }

    /// Why its instructions cannot be read, if they cannot.
    pub fn fault(&self) -> Option<Error> {
        match self.objects() {
            Ok(objects) => objects.first()?.check_gpu().err(),
            Err(error) => Some(error.clone()),
        }
    }

    /// The object for GPUs of `generation`, or else the first, so that the mismatch can be named.
    pub fn object(&self, generation: Generation) -> Option<&CodeObject> {
        let objects = self.objects().ok()?;
        let suitable = objects.iter().find(|object| is_for(object, generation));
        suitable.or(objects.first()).map(Arc::as_ref)
    }
}

/// Whether `object` could run on a GPU of `generation`. A GPU that only LLVM or comgr knows could
/// be of any generation.
pub(crate) fn is_for(object: &CodeObject, generation: Generation) -> bool {
    match object.target() {
        Ok(target) => target.generation() == generation,
        Err(_) => object.check_gpu().is_ok(),
    }
}

/// The ELF address of the GPU address `address`, if `object` at `base` has code there.
pub(crate) fn offset_in(object: &CodeObject, base: u64, address: u64) -> Option<u64> {
    // The trace keeps only the 48 bits that the GPU decodes.
    let offset = address.wrapping_sub(base) & ((1 << 48) - 1);
    object.code_at(offset).map(|_| offset)
}
