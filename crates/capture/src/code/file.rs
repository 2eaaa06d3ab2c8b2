//! A code object's file, opened when it is needed and closed when many others have been since.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, Weak};

use wavesight_codeobj::{CodeObject, Container, Error, ErrorKind, InputFile, has_extension};
use wavesight_isa::external::External;
use wavesight_sqtt::Generation;

use crate::TraceBytes;
use crate::find::names::ObjectName;

/// How many files of all captures together stay open. Each is a memory map, of which Linux allows a
/// process 65,530.
const MOST_OPEN: usize = 1024;

/// The open files that can be opened again, in the order in which they come up for closing.
static OPEN: Mutex<VecDeque<Weak<CodeFile>>> = Mutex::new(VecDeque::new());

/// The code objects in a file, of which a bundle has several.
pub(crate) type Objects = Arc<[Arc<CodeObject>]>;

#[derive(Default)]
pub(crate) struct CodeFile {
    pub path: PathBuf,
    library: Option<External>,
    /// The file as it was when the capture was opened. An object inside another file has none.
    input: Option<Arc<InputFile>>,
    is_named_by_rocprofv3: bool,
    /// Where it is opened from. Unless it is a part of a file, that is noted on first use.
    source: OnceLock<Source>,
    /// What its first use showed: the ELF addresses that its code lies within, or why it has none.
    extent: OnceLock<Result<Range<u64>, Error>>,
    objects: RwLock<Option<Objects>>,
    /// Whether it has been used since it last came up for closing.
    is_in_use: AtomicBool,
    /// Why it could not be opened again, which spoils any result since.
    pub lost: OnceLock<Error>,
}

struct Source {
    name: String,
    file: Arc<InputFile>,
    part: Option<Range<u64>>,
}

impl CodeFile {
    /// A file that was found among the capture's.
    pub fn new(path: &Path, library: Option<&External>) -> Arc<Self> {
        Arc::new(Self::closed(path, library))
    }

    fn closed(path: &Path, library: Option<&External>) -> Self {
        Self {
            path: path.into(),
            library: library.cloned(),
            input: Some(InputFile::new(path)),
            is_named_by_rocprofv3: ObjectName::of(path).is_some(),
            ..Self::default()
        }
    }

    /// A file or URI that the user named. It stays open.
    pub fn given(path: &Path, library: Option<&External>) -> Arc<Self> {
        Self::closed(path, library).holding(Container::open(path))
    }

    /// The code object called `name` whose `bytes` are a part of `file`, or were expanded from one.
    pub fn embedded(
        name: String,
        file: &Arc<InputFile>,
        bytes: TraceBytes,
        library: Option<&External>,
    ) -> Arc<Self> {
        let closed =
            Self { path: file.path().into(), library: library.cloned(), ..Self::default() };
        let Some(Range { start, end }) = bytes.place_in_file() else {
            return closed.holding(Container::from_bytes(name, bytes));
        };
        let source = Source { name, file: Arc::clone(file), part: Some(start as u64..end as u64) };
        Arc::new(Self { source: source.into(), ..closed })
    }

    /// Bytes that `name` stands for.
    pub fn from_bytes(name: &Path, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Arc<Self> {
        let container = Container::from_bytes(name.display().to_string(), bytes);
        Self { path: name.into(), ..Self::default() }.holding(container)
    }

    fn holding(self, container: Result<Container, Error>) -> Arc<Self> {
        let objects = self.read(container).ok();
        let mapped = objects.as_ref().and_then(|objects| objects.first()?.file().cloned());
        if let Some(file) = mapped {
            self.source.get_or_init(|| Source { name: String::new(), file, part: None });
        }
        Arc::new(Self { objects: objects.into(), ..self })
    }

    fn read(&self, container: Result<Container, Error>) -> Result<Objects, Error> {
        let adopt = |object: CodeObject| Arc::new(object.with_library(self.library.as_ref()));
        let objects: Result<Objects, _> =
            container.and_then(|all| all.objects().map(|one| one.map(adopt)).collect());
        self.extent.get_or_init(|| objects.as_deref().map(extent).map_err(Error::clone));
        objects
    }

    /// The files that must not change while the capture is open.
    ///
    /// A loose file counts only once it has been tried, and never if it is a log like `nohup.out`.
    pub fn inputs(&self) -> impl Iterator<Item = &InputFile> {
        let tried = self.extent.get();
        let is_log = |error: &Error| {
            error.kind() == ErrorKind::NotCodeObject && has_extension(&self.path, &["out"])
        };
        let is_tried = tried.is_some_and(|extent| !extent.as_ref().is_err_and(is_log));
        let own = self.input.as_deref().filter(|_| is_tried || self.is_named_by_rocprofv3);
        let mapped = self.source.get().filter(|_| tried.is_some_and(Result::is_ok));
        own.into_iter().chain(mapped.map(|source| &*source.file))
    }

    /// A file that the user asked for must be usable.
    pub fn usable(self: Arc<Self>) -> Result<Arc<Self>, crate::Error> {
        let Err(error) = self.objects() else { return Ok(self) };
        let message = error.to_string();
        let cause = message.strip_prefix(&format!("{}: ", self.path.display())).unwrap_or(&message);
        Err(crate::Error::unsupported(&self.path, cause))
    }

    /// Its code objects, which stay open for as long as they are held.
    pub fn objects(self: &Arc<Self>) -> Result<Objects, Error> {
        if let Some(objects) = &*self.objects.read().unwrap_or_else(PoisonError::into_inner) {
            self.is_in_use.store(true, Ordering::Relaxed);
            return Ok(Arc::clone(objects));
        }
        let mut open = self.objects.write().unwrap_or_else(PoisonError::into_inner);
        match (&*open, self.extent.get()) {
            (Some(objects), _) => return Ok(Arc::clone(objects)),
            (_, Some(Err(error))) => return Err(error.clone()),
            _ => {}
        }
        let Source { name, file, part } = self.source.get_or_init(|| {
            let file = InputFile::new(&self.path);
            // That is the file as it is now, so a change since the capture was opened is noted.
            self.input.iter().for_each(|input| _ = input.change());
            Source { name: self.path.display().to_string(), file, part: None }
        });
        let was_read = self.extent.get().is_some();
        let objects = self.read(Container::from_file(name, file, part.clone()));
        let objects = objects.inspect_err(|error| {
            if was_read {
                _ = self.lost.set(error.clone())
            }
        })?;
        *open = Some(Arc::clone(&objects));
        drop(open);
        self.make_room();
        Ok(objects)
    }

    /// Counts it among the open files, and closes one that is not in use if they are too many.
    fn make_room(self: &Arc<Self>) {
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        // Each gets one more turn if it was used during its last.
        let mut turns = 0..MOST_OPEN;
        let mut unused = None;
        while open.len() >= MOST_OPEN {
            unused = open.pop_front().and_then(|file| file.upgrade());
            let is_in_use = |file: &mut Arc<Self>| file.is_in_use.swap(false, Ordering::Relaxed);
            if let Some(file) = unused.take_if(|file| is_in_use(file) && turns.next().is_some()) {
                open.push_back(Arc::downgrade(&file));
            }
        }
        open.push_back(Arc::downgrade(self));
        drop(open);
        if let Some(file) = unused {
            file.objects.write().unwrap_or_else(PoisonError::into_inner).take();
        }
    }

    /// False if it is known, without opening it again, to have no code at `address` when at `base`.
    pub fn may_hold(&self, base: u64, address: u64) -> bool {
        let holds = |extent: &Range<u64>| extent.contains(&elf_address(base, address));
        self.extent.get().is_none_or(|extent| extent.as_ref().is_ok_and(holds))
    }

    /// Why its instructions cannot be read, if they cannot.
    pub fn fault(self: &Arc<Self>) -> Option<Error> {
        match self.objects() {
            Ok(objects) => objects.first()?.check_gpu().err(),
            Err(error) => Some(error),
        }
    }

    /// The object for GPUs of `generation`, or else the first, so that the mismatch can be named.
    pub fn object(self: &Arc<Self>, generation: Generation) -> Option<Arc<CodeObject>> {
        let objects = self.objects().ok()?;
        let suitable = objects.iter().find(|object| is_for(object, generation));
        suitable.or(objects.first()).cloned()
    }
}

/// The ELF addresses from the first byte of code in any of `objects` to the last.
fn extent(objects: &[Arc<CodeObject>]) -> Range<u64> {
    let sections = objects.iter().flat_map(|object| object.code_sections());
    let ranges = sections.map(|it| it.address..it.address.saturating_add(it.bytes.len() as u64));
    ranges.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end)).unwrap_or_default()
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
    Some(elf_address(base, address)).filter(|&offset| object.code_at(offset).is_some())
}

fn elf_address(base: u64, address: u64) -> u64 {
    // The trace keeps only the 48 bits that the GPU decodes.
    address.wrapping_sub(base) & ((1 << 48) - 1)
}
