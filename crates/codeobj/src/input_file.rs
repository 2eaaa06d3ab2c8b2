//! A file that is read through a memory map, and that another program may change meanwhile.

use std::fs::{self, File, Metadata};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering};
use std::time::SystemTime;
use std::{fmt, io};

use memmap2::Mmap;

/// A file as it was at one moment. What was read from it counts only while it has no [`Change`].
///
/// It takes no lock, so a forked process can go on using it.
#[derive(Debug)]
pub struct InputFile {
    path: PathBuf,
    stamp: Option<Stamp>,
    /// The first change that was seen, as its number, or 0.
    change: AtomicU8,
    lost_pages: AtomicBool,
    mappings: AtomicUsize,
}

/// What has happened to an [`InputFile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// Its path leads to no file any more.
    Deleted = 1,
    /// It has fewer bytes.
    Shortened,
    /// It was written to, or another file has taken its place.
    Rewritten,
    /// The system failed to deliver some of its bytes.
    Unreadable,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Deleted => "it was deleted or moved while it was open",
            Self::Shortened => "it changed while it was open, and is shorter now",
            Self::Rewritten => "it changed while it was open",
            Self::Unreadable => "the system failed to read a part of it while it was open",
        })
    }
}

#[derive(Debug)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// The inode's number, and when it last changed. Both are 0 on systems without inodes.
    inode: (u64, [i64; 2]),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), [metadata.ctime(), metadata.ctime_nsec()])
        };
        #[cfg(not(unix))]
        let inode = Default::default();
        Self { size: metadata.len(), modified: metadata.modified().ok(), inode }
    }

    /// Whether `now` is the same file with the same bytes, whatever its permissions and links.
    fn still_holds(&self, now: &Self) -> bool {
        // A file that takes its place can have its size and time, as after `cp -p` and `mv`. The
        // number alone does not show that, since a file system may make up its inode numbers.
        let is_replaced = self.inode.0 != now.inode.0 && self.inode.1 != now.inode.1;
        (self.size, self.modified) == (now.size, now.modified) && !is_replaced
    }

    fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }
}

impl InputFile {
    /// The file at `path` as it is now. It need not exist.
    pub fn new(path: &Path) -> Arc<Self> {
        let (change, lost_pages, mappings) = Default::default();
        Arc::new(Self { path: path.into(), stamp: Stamp::at(path), change, lost_pages, mappings })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its length in bytes; 0 if it did not exist.
    pub fn size(&self) -> u64 {
        self.stamp.as_ref().map_or(0, |stamp| stamp.size)
    }

    /// Asks the system whether it has changed. A file that once has stays so.
    pub fn change(&self) -> Option<Change> {
        self.known_change().or_else(|| self.compare(Stamp::at(&self.path)))
    }

    /// Whether a change can have reached what was read so far. Only a mapped file costs a call.
    pub fn change_while_read(&self) -> Option<Change> {
        if self.mappings.load(Ordering::SeqCst) > 0 { self.change() } else { self.known_change() }
    }

    fn known_change(&self) -> Option<Change> {
        use Change::*;
        let number = self.change.load(Ordering::SeqCst);
        [Deleted, Shortened, Rewritten, Unreadable].into_iter().find(|&one| one as u8 == number)
    }

    fn compare(&self, now: Option<Stamp>) -> Option<Change> {
        let change = match (&self.stamp, &now) {
            (None, None) => return None,
            (Some(then), Some(now)) if then.still_holds(now) => {
                self.lost_pages.load(Ordering::SeqCst).then_some(Change::Unreadable)?
            }
            (_, None) => Change::Deleted,
            (_, Some(now)) if now.size < self.size() => Change::Shortened,
            _ => Change::Rewritten,
        };
        self.change.store(change as u8, Ordering::SeqCst);
        Some(change)
    }

    /// Opens it, unless it has changed or is no regular file.
    pub(crate) fn open(&self) -> io::Result<File> {
        let refuse = |change: Option<Change>| {
            change.map_or(Ok(()), |it| Err(io::Error::other(it.to_string())))
        };
        refuse(self.change())?;
        // Asked before opening, because opening a named pipe waits for a writer.
        let metadata = fs::metadata(&self.path)?;
        if !metadata.is_file() {
            let what = if metadata.is_dir() { "a directory" } else { "a pipe or a device" };
            return Err(io::Error::other(format!("it is {what}, not a file")));
        }
        let opened = File::open(&self.path)?;
        refuse(self.compare(Some(Stamp::of(&opened.metadata()?))))?;
        Ok(opened)
    }

    /// Maps its bytes, unless it has changed.
    ///
    /// Bytes that the file loses later read as zeros. On Unix that takes a handler for `SIGBUS`,
    /// which this installs, and which passes on every signal that is not about such a map.
    pub fn map(self: &Arc<Self>) -> io::Result<MappedFile> {
        let opened = self.open()?;
        // SAFETY: the map is read-only, and is read as bytes of no assumed value. If another
        // program shortens the file, the guard keeps every page readable. If it writes to the file,
        // the bytes change but not their number, and `change` has the results thrown away.
        let map = unsafe { Mmap::map(&opened) }?;
        self.mappings.fetch_add(1, Ordering::SeqCst);
        Ok(MappedFile {
            // SAFETY: the guard is the first field, so it is dropped before the map and the file.
            #[cfg(unix)]
            _guard: unsafe { crate::lost_pages::Guard::new(&map, &self.lost_pages) },
            map,
            file: Arc::clone(self),
        })
    }
}

/// The bytes of an [`InputFile`].
pub struct MappedFile {
    #[cfg(unix)]
    _guard: crate::lost_pages::Guard,
    map: Mmap,
    file: Arc<InputFile>,
}

impl MappedFile {
    /// Takes the pages of `bytes` out of this process's memory. Reading them brings them back.
    pub fn release(&self, bytes: Range<usize>) {
        let length = self.map[bytes.clone()].len();
        #[cfg(unix)]
        // SAFETY: the range is within a read-only view of a file, so a page comes back as the file
        // has it. A refusal only costs memory.
        let _ = unsafe {
            self.map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, bytes.start, length)
        };
    }
}

impl Drop for MappedFile {
    fn drop(&mut self) {
        // Records a change, since `change_while_read` does not ask once the file is unmapped.
        self.file.change();
        self.file.mappings.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Deref for MappedFile {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.map
    }
}

impl AsRef<[u8]> for MappedFile {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
