//! Finds the code objects in whatever file the user has.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, iter};

use object::elf;
use object::read::elf::{FileHeader, SectionHeader};

use crate::bytes::Bytes;
use crate::error::{Error, ErrorKind, Fault};
use crate::layout::{self, LE};
use crate::{CodeObject, InputFile, Packing, bundle, uri};

const FAT_BINARY: &str = ".hip_fatbin";
/// The linker starts each translation unit's bundle at a multiple of this.
const BUNDLE_ALIGNMENT: u64 = 4096;

/// A file with any number of code objects: a bare ELF, a plain or compressed offload bundle, or
/// a host program or library with a `.hip_fatbin` section. The contents decide, not the name.
///
/// ```no_run
/// for object in wavesight_codeobj::Container::open("libkernels.so")?.objects() {
///     println!("{}", object?.name());
/// }
/// # Ok::<(), wavesight_codeobj::Error>(())
/// ```
pub struct Container {
    name: String,
    contents: Contents,
}

enum Contents {
    Object(Bytes),
    Bundles(Bytes),
}

impl Container {
    /// Opens a path, or a URI such as `file:///opt/app/lib.so#offset=8192&size=4096`.
    pub fn open(location: impl AsRef<Path>) -> Result<Self, Error> {
        let name = location.as_ref().display().to_string();
        Self::mapped(name, uri::map(location.as_ref()))
    }

    /// Opens `file`, or a `part` of it, unless it has changed. `name` stands for that in messages.
    pub fn from_file(
        name: impl Into<String>,
        file: &Arc<InputFile>,
        part: Option<Range<u64>>,
    ) -> Result<Self, Error> {
        let bytes = Bytes::map(file).and_then(|whole| match part {
            Some(Range { start, end }) => (whole.slice(start, end.saturating_sub(start)))
                .ok_or_else(|| layout::past_end("the code object", &whole)),
            None => Ok(whole),
        });
        Self::mapped(name.into(), bytes)
    }

    fn mapped(name: String, bytes: Result<Bytes, Fault>) -> Result<Self, Error> {
        let bytes = bytes.map_err(|fault| fault.in_file(&name))?;
        if let Some((packing, file)) = Packing::of(&bytes).zip(bytes.file.as_ref()) {
            let message = packing.explain(file.path());
            return Err(Fault::new(ErrorKind::Packed(packing), message).in_file(&name));
        }
        Self::new(name, bytes)
    }

    /// Reads bytes already in memory. `name` stands for them in messages.
    pub fn from_bytes(
        name: impl Into<String>,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Self::new(name.into(), Bytes::new(bytes))
    }

    fn new(name: String, bytes: Bytes) -> Result<Self, Error> {
        let contents = identify(bytes).map_err(|fault| fault.in_file(&name))?;
        Ok(Self { name, contents })
    }

    /// Each code object, or the reason why it cannot be read; never nothing at all.
    ///
    /// Compressed bundles are expanded one at a time, as the iterator reaches them.
    pub fn objects(&self) -> impl Iterator<Item = Result<CodeObject, Error>> {
        let (bare, bundles) = match &self.contents {
            Contents::Object(bytes) => (Some(bytes), None),
            Contents::Bundles(bytes) => (None, Some(bytes)),
        };
        let bare = bare.map(|bytes| CodeObject::parse(self.name.clone(), bytes.clone()));
        let bundled = bundles.into_iter().flat_map(|bytes| self.bundled_objects(bytes));
        let mut objects = bare.into_iter().chain(bundled);
        let first = objects.next().unwrap_or_else(|| {
            let message = "the offload bundle has no GPU code";
            Err(Fault::new(ErrorKind::NotCodeObject, message).in_file(&self.name))
        });
        iter::once(first).chain(objects)
    }

    fn bundled_objects(&self, bytes: &Bytes) -> impl Iterator<Item = Result<CodeObject, Error>> {
        bundles(bytes).enumerate().flat_map(move |(index, entries)| {
            let place = if index == 0 { String::new() } else { format!("bundle {}", index + 1) };
            let name = |id: &str| match [&place, id].join(" ").trim() {
                "" => self.name.clone(),
                place => format!("{} ({place})", self.name),
            };
            let open = |entry: bundle::BundleEntry| match entry.contents {
                Ok(bytes) => CodeObject::parse(name(&entry.id), bytes),
                Err(fault) => Err(fault.in_file(&name(&entry.id))),
            };
            match entries {
                Ok(entries) => entries.into_iter().map(open).collect(),
                Err(fault) => vec![Err(fault.in_file(&name("")))],
            }
        })
    }

    /// The only code object.
    pub(crate) fn single(&self) -> Result<CodeObject, Error> {
        let mut objects = self.objects().collect::<Result<Vec<_>, _>>()?;
        if objects.len() == 1 {
            return Ok(objects.remove(0));
        }
        let mut targets: Vec<_> = objects.iter().map(CodeObject::target_name).collect();
        targets.sort();
        targets.dedup();
        let message = format!("holds {} code objects, for {}", objects.len(), targets.join(", "));
        Err(Fault::new(ErrorKind::Ambiguous, message).in_file(&self.name))
    }
}

impl CodeObject {
    /// The file that it is mapped from. There is none if it was in memory or had to be expanded.
    pub fn file(&self) -> Option<&Arc<InputFile>> {
        self.bytes.file.as_ref()
    }

    /// Fails if that file has changed, so that what was read from it may be wrong.
    pub fn require_unchanged(&self) -> Result<(), Error> {
        let change = self.file().and_then(|file| file.change());
        change.map_or(Ok(()), |change| Err(Fault::new(ErrorKind::Io, change).in_file(self.name())))
    }
}

impl fmt::Debug for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Container").field("name", &self.name).finish_non_exhaustive()
    }
}

/// The entries of each bundle. Steps by size, since a signature can also occur inside data;
/// only after a bundle of unknown size does it take the next aligned signature.
fn bundles(bytes: &Bytes) -> impl Iterator<Item = Result<Vec<bundle::BundleEntry>, Fault>> {
    let mut offset = 0u64;
    let mut lost = false;
    iter::from_fn(move || {
        loop {
            let rest = bytes.tail(offset).filter(|rest| !rest.is_empty())?;
            let padding = || rest.iter().take(BUNDLE_ALIGNMENT as usize).all(|&byte| byte == 0);
            if !bundle::is_bundle(&rest) && (lost || padding()) {
                offset += BUNDLE_ALIGNMENT;
                continue;
            }
            let bundle = bundle::read(&rest);
            let size = bundle.size.filter(|&size| size <= rest.len() as u64);
            lost = size.is_none();
            offset += size.unwrap_or(1).next_multiple_of(BUNDLE_ALIGNMENT);
            return Some(bundle.entries);
        }
    })
}

fn identify(bytes: Bytes) -> Result<Contents, Fault> {
    if bundle::is_bundle(&bytes) {
        return Ok(Contents::Bundles(bytes));
    }
    let header = layout::header(&bytes)?;
    if header.e_machine(LE) == elf::EM_AMDGPU {
        return Ok(Contents::Object(bytes));
    }
    let sections =
        header.sections(LE, &*bytes).map_err(|cause| Fault::damaged_elf("section table", cause))?;
    let (_, section) = sections.section_by_name(LE, FAT_BINARY.as_bytes()).ok_or_else(|| {
        let message = format!("an ELF file for another processor, with no {FAT_BINARY} section");
        Fault::new(ErrorKind::NotCodeObject, message)
    })?;
    let (offset, size) = section.file_range(LE).unwrap_or_default();
    let bundles = bytes.slice(offset, size).ok_or_else(|| layout::past_end(FAT_BINARY, &bytes))?;
    Ok(Contents::Bundles(bundles))
}
