//! What can go wrong, and where.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Packing;

/// Why a file, or a part of one, could not be read. Displays as `file: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    file: String,
    fault: Fault,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file could not be opened.
    Io,
    /// The URI is malformed, or names something that is not a file.
    Uri,
    /// The file is something else, or holds no GPU code.
    NotCodeObject,
    /// The file may be sound, but is of a version or for a GPU that this crate does not know.
    Unsupported,
    /// The file contradicts itself or is cut short.
    Damaged,
    /// Compressed data claims to expand beyond the limit.
    TooLarge,
    /// One code object was wanted and the file holds several.
    Ambiguous,
    /// The file has to be unpacked or fetched first.
    Packed(Packing),
}

impl Error {
    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.fault.kind
    }

    /// The file that it is about.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Whether the ELF file is cut short or its own tables are damaged, rather than contents such
    /// as DWARF or metadata.
    pub fn is_in_elf_structure(&self) -> bool {
        self.fault.is_in_elf_structure
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.fault.message)
    }
}

impl std::error::Error for Error {}

/// An error that has not been given its file's name yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    kind: ErrorKind,
    message: String,
    is_in_elf_structure: bool,
}

impl Fault {
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), is_in_elf_structure: false }
    }

    pub fn unreadable(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Io, format_args!("cannot read: {cause}"))
    }

    pub fn damaged(part: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Damaged, format_args!("damaged {part}: {cause}"))
    }

    pub fn damaged_elf(part: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self { is_in_elf_structure: true, ..Self::damaged(format_args!("ELF {part}"), cause) }
    }

    pub fn in_file(self, file: &str) -> Error {
        Error { file: file.to_owned(), fault: self }
    }
}

/// Damage that cost only a part of a code object. Shared, because parts are read on first use.
#[derive(Default)]
pub(crate) struct Warnings(Mutex<Vec<Fault>>);

impl Warnings {
    /// One wrong byte can spoil every entry of a table; the first few say enough.
    const LIMIT: usize = 8;

    pub fn add(&self, fault: Fault) {
        let mut faults = self.lock();
        if faults.len() < Self::LIMIT && !faults.contains(&fault) {
            faults.push(fault);
        }
    }

    /// The value, or `None` after noting that `part` is damaged.
    pub fn check<T>(
        &self,
        part: impl fmt::Display,
        result: Result<T, impl fmt::Display>,
    ) -> Option<T> {
        result.map_err(|cause| self.add(Fault::damaged(part, cause))).ok()
    }

    /// Does what [`check`](Self::check) does, for a part of the ELF structure.
    pub fn check_elf<T>(&self, part: &str, result: Result<T, impl fmt::Display>) -> Option<T> {
        result.map_err(|cause| self.add(Fault::damaged_elf(part, cause))).ok()
    }

    pub fn in_file(&self, file: &str) -> Vec<Error> {
        self.lock().iter().map(|fault| fault.clone().in_file(file)).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Fault>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
