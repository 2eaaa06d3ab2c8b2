//! Finds the text of a source file on a machine that may not be the one that compiled it.
//!
//! A capture can come from anyone and name any file, so [`Audience`] limits what is taken.

mod recorded;
mod text;

use std::cell::Cell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use self::recorded::RecordedCopies;
pub use self::text::SourceText;
use crate::ui::SourceCopies;
use crate::{CompiledFile, Run};

/// How many components of a path's end are tried under a folder.
const MAX_COMPONENTS: usize = 100;
/// How much one finder reads in all. A small capture can name one large file many times over.
const MAX_TOTAL_MEBIBYTES: usize = 256;

/// Who will see the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// Only the user, who may read the file anyway.
    User,
    /// Whoever gets an export. The text must lie under a source root, be one of the capture's own
    /// copies, or match the line table's MD5.
    Others,
}

/// Why there is no text for a source file. It displays as the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MissingSource {
    /// No regular file has its name in any of the places.
    NotFound,
    /// This file cannot be read, for this reason.
    Unreadable(PathBuf, String),
    /// This file does not match the line table's MD5.
    Differs(PathBuf),
    /// This file ends before this line, which the code names.
    TooShort(PathBuf, u32),
    /// Nothing vouches for this file, so it is not given to [`Audience::Others`].
    Untrusted(PathBuf),
}

impl fmt::Display for MissingSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const OTHER_TEXT: &str = "so it is not the text that was compiled. \
            Name a folder that holds that text with --source-root.";
        match self {
            Self::NotFound => f.write_str(
                "Its text was not found; name a folder that holds it with --source-root.",
            ),
            Self::Unreadable(path, cause) => {
                write!(f, "{} cannot be read: {cause}.", path.display())
            }
            Self::Differs(path) => {
                write!(f, "{} does not match the line table's MD5, {OTHER_TEXT}", path.display())
            }
            Self::TooShort(path, line) => {
                write!(f, "{} ends before line {line}, {OTHER_TEXT}", path.display())
            }
            Self::Untrusted(path) => write!(
                f,
                "{} is under no --source-root, and the line table has no MD5 for it. \
                 If it is source that you want to share, name its folder with --source-root.",
                path.display()
            ),
        }
    }
}

/// Finds and reads the source files of one run.
pub struct SourceFinder<'a> {
    run: &'a Run,
    /// The source roots, each as the user gave it and with its links resolved.
    roots: Vec<(&'a Path, PathBuf)>,
    copies: Option<SourceCopies<'a>>,
    recorded: Option<RecordedCopies>,
    audience: Audience,
    bytes_read: Cell<usize>,
}

impl<'a> SourceFinder<'a> {
    /// A finder that looks under `roots` first.
    pub fn new(run: &'a Run, roots: &'a [PathBuf], audience: Audience) -> Self {
        let roots = roots.iter().filter_map(|root| Some((root.as_path(), real_path(root)?)));
        let copies = run.code.ui.as_deref().map(SourceCopies::of);
        let recorded = RecordedCopies::of(run);
        Self { run, roots: roots.collect(), copies, recorded, audience, bytes_read: Cell::new(0) }
    }

    /// The text of `file`, or what was wrong with the first file that had its name.
    ///
    /// It looks under the roots, among the copies in a recording or a `ui_output` folder, at an
    /// absolute path itself, and then in the run's folder and the one above. Under a folder, longer
    /// endings of the path come first. The first text that can be the compiled one is taken.
    pub fn find(&self, file: &CompiledFile) -> Result<SourceText, MissingSource> {
        let (mut seen, mut first_fault) = (HashSet::new(), None);
        for path in self.candidates(&file.path) {
            let real = real_path(&path).filter(|real| real.is_file() && seen.insert(real.clone()));
            match real.map(|real| self.accept(path, &real, file)) {
                Some(Ok(text)) => return Ok(text),
                Some(Err(fault)) => first_fault = first_fault.or(Some(fault)),
                None => {}
            }
        }
        Err(first_fault.unwrap_or(MissingSource::NotFound))
    }

    /// If `folder` is the run's own `ui_output` folder: each copy that it lists, with the path of
    /// the original, whether or not the code names that.
    pub fn own_copies_in(&self, folder: &Path) -> impl Iterator<Item = (&str, SourceText)> {
        let folder = real_path(folder);
        let copies = self.copies.as_ref().filter(|copies| copies.real_folder == folder);
        copies.into_iter().flat_map(SourceCopies::listed).filter_map(|(original, path)| {
            real_path(&path).filter(|real| self.is_own_copy(real))?;
            Some((original, self.read(&path).ok()?))
        })
    }

    fn candidates(&self, file: &str) -> impl Iterator<Item = PathBuf> {
        let named = self.roots.iter().flat_map(|(root, _)| under(root, file));
        let recorded = self.recorded.as_ref().and_then(|copies| copies.find(file));
        let copy = self.copies.as_ref().and_then(|copies| copies.find(file));
        let original = Path::new(file).is_absolute().then(|| PathBuf::from(file));
        let nearby = self.run.path.ancestors().take(2).flat_map(|folder| under(folder, file));
        named.chain(recorded).chain(copy).chain(original).chain(nearby)
    }

    fn accept(
        &self,
        path: PathBuf,
        real: &Path,
        file: &CompiledFile,
    ) -> Result<SourceText, MissingSource> {
        let is_trusted = self.audience == Audience::User
            || self.roots.iter().any(|(_, root)| real.starts_with(root))
            || self.is_own_copy(real);
        if !is_trusted && file.checksums.is_empty() {
            return Err(MissingSource::Untrusted(path));
        }
        let mut text = match self.read(&path) {
            Ok(text) => text,
            Err(cause) => return Err(MissingSource::Unreadable(path, cause.to_string())),
        };
        if !file.checksums.iter().all(|checksum| text.matches(checksum)) {
            return Err(MissingSource::Differs(path));
        }
        text.is_verified = !file.checksums.is_empty();
        if !text.is_verified && text.lines().count() < file.last_line as usize {
            return Err(MissingSource::TooShort(path, file.last_line));
        }
        Ok(text)
    }

    fn read(&self, path: &Path) -> io::Result<SourceText> {
        if self.bytes_read.get() >= MAX_TOTAL_MEBIBYTES << 20 {
            let cause = format!("the code names more than {MAX_TOTAL_MEBIBYTES} MiB of source");
            return Err(io::Error::other(cause));
        }
        let text = SourceText::read(path)?;
        self.bytes_read.set(self.bytes_read.get() + text.bytes.len());
        Ok(text)
    }

    fn is_own_copy(&self, real: &Path) -> bool {
        self.copies.as_ref().is_some_and(|copies| copies.holds(real, &self.run.path))
            || self.recorded.as_ref().is_some_and(|copies| copies.holds(real))
    }
}

/// `path` without links or `..`; `None` if nothing is there.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    // The folder of a bare file name is the empty path.
    Path::new(".").join(path).canonicalize().ok()
}

/// The last component of a path that a compiler recorded, on Unix or on Windows.
pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

fn under(folder: &Path, file: &str) -> impl Iterator<Item = PathBuf> {
    let names = Vec::from_iter(file.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")));
    let firsts = names.len().saturating_sub(MAX_COMPONENTS)..names.len();
    firsts.map(move |first| folder.join(PathBuf::from_iter(&names[first..])))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Capture, Options};

    #[test]
    fn a_finder_stops_reading_at_its_limit() {
        let capture = Capture::open(&["../../examples/gemm".into()], &Options::default()).unwrap();
        let finder = SourceFinder::new(&capture.runs()[0], &[], Audience::User);
        let file = CompiledFile { path: "gemm.hip".into(), ..CompiledFile::default() };
        finder.bytes_read.set((MAX_TOTAL_MEBIBYTES << 20) - 1);
        assert!(finder.find(&file).is_ok());
        assert!(finder.find(&file).unwrap_err().to_string().contains("more than 256 MiB"));
    }
}
