//! AMD's RDF container: an index of named chunks, each with a header and data that may be compressed.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::path::Path;

use crate::rgp::contents::{long, word};
use crate::{Error, TraceBytes};

pub const MAGICS: [&[u8]; 2] = [b"AMD_RDF ", b"RTA_DATA"];

const VERSION: u32 = 3;
const ENTRY_BYTES: usize = 64;
const NAME_BYTES: usize = 16;
/// The offsets within an entry. The header and the data each have an offset and then a size.
const COMPRESSION: usize = 16;
const CHUNK_VERSION: usize = 20;
const HEADER: usize = 24;
const DATA: usize = 40;
const EXPANDED_SIZE: usize = 56;

const UNCOMPRESSED: u8 = 0;
const ZSTD: u8 = 1;
/// The most that the chunks of one file may expand to, since they are then held in memory.
const MAX_EXPANDED_BYTES: u64 = 1 << 30;

/// The name of a chunk, and the versions whose layout is known.
pub struct Kind {
    pub name: &'static str,
    pub versions: RangeInclusive<u32>,
}

pub struct Container<'a> {
    pub path: &'a Path,
    file: &'a TraceBytes,
    index: TraceBytes,
    /// The bytes of the file that no chunk has claimed yet. Chunks that shared their data could
    /// make far more work than the file's size.
    unclaimed_bytes: Cell<u64>,
    expandable_bytes: Cell<u64>,
}

pub struct Chunk<'a> {
    container: &'a Container<'a>,
    kind: &'a Kind,
    entry: &'a [u8; ENTRY_BYTES],
    /// What messages call it.
    pub label: String,
}

impl<'a> Container<'a> {
    pub fn open(path: &'a Path, file: &'a TraceBytes) -> Result<Self, Error> {
        let end = file.len();
        let damaged = |cause| Error::damaged(path, format!("it ends at byte {end}, {cause}"));
        let (Some(version), Some(offset), Some(size)) =
            (word(file, 8), long(file, 16), long(file, 24))
        else {
            return Err(damaged("inside its RDF header".into()));
        };
        if version != VERSION {
            let cause = format!("it has RDF version {version}; only {VERSION} is known");
            return Err(Error::unsupported(path, cause));
        }
        let index = within(file, offset, size)
            .ok_or_else(|| damaged(format!("before the end of its index at byte {offset}")))?;
        if !index.len().is_multiple_of(ENTRY_BYTES) {
            let cause = format!("its index at byte {offset} ends inside an entry");
            return Err(Error::damaged(path, cause));
        }
        let (unclaimed_bytes, expandable_bytes) = ((end as u64).into(), MAX_EXPANDED_BYTES.into());
        Ok(Self { path, file, index, unclaimed_bytes, expandable_bytes })
    }

    /// The chunks with the name of `kind`, in the order of the index.
    pub fn chunks<'s>(&'s self, kind: &'s Kind) -> impl Iterator<Item = Chunk<'s>> {
        let places = (self.index.range.start..).step_by(ENTRY_BYTES);
        self.index.as_chunks().0.iter().zip(places).filter_map(move |(entry, place)| {
            let name = entry[..NAME_BYTES].split(|&byte| byte == 0).next()?;
            (name == kind.name.as_bytes()).then(|| {
                let label = format!("the {} chunk that is listed at byte {place}", kind.name);
                Chunk { container: self, kind, entry, label }
            })
        })
    }
}

fn within(file: &TraceBytes, offset: u64, size: u64) -> Option<TraceBytes> {
    let part = file.part(offset.try_into().ok()?, size.try_into().ok()?);
    (part.len() as u64 == size).then_some(part)
}

/// Takes `bytes` from what is `left`, if there are as many.
fn take(left: &Cell<u64>, bytes: u64) -> Option<()> {
    left.get().checked_sub(bytes).map(|rest| left.set(rest))
}

impl Chunk<'_> {
    pub fn path(&self) -> &Path {
        self.container.path
    }

    pub fn damaged(&self, cause: &str) -> Error {
        Error::damaged(self.path(), format!("{} {cause}", self.label))
    }

    pub fn too_small(&self) -> Error {
        self.damaged("is too small for what it holds")
    }

    fn unsupported(&self, cause: String) -> Error {
        Error::unsupported(self.path(), format!("{} {cause}", self.label))
    }

    fn field(&self, offset: usize) -> u64 {
        long(self.entry, offset).expect("an entry has all its fields")
    }

    fn part(&self, field: usize) -> Result<TraceBytes, Error> {
        let version = self.field(CHUNK_VERSION) as u32;
        if !self.kind.versions.contains(&version) {
            return Err(self.unsupported(format!("has version {version}, which is not known")));
        }
        let part = within(self.container.file, self.field(field), self.field(field + 8));
        part.ok_or_else(|| self.damaged("reaches beyond the end of the file"))
    }

    pub fn header(&self) -> Result<TraceBytes, Error> {
        self.part(HEADER)
    }

    /// Its data, expanded if need be. Each call counts against the limits, so ask once.
    pub fn data(&self) -> Result<TraceBytes, Error> {
        let stored = self.part(DATA)?;
        take(&self.container.unclaimed_bytes, stored.len() as u64)
            .ok_or_else(|| self.damaged("overlaps other chunks"))?;
        match self.entry[COMPRESSION] {
            UNCOMPRESSED => Ok(stored),
            ZSTD => {
                let (size, limit) = (self.field(EXPANDED_SIZE), MAX_EXPANDED_BYTES >> 30);
                take(&self.container.expandable_bytes, size).ok_or_else(|| {
                    let limit = format!("the limit is {limit} GiB for all chunks together");
                    self.unsupported(format!("claims to expand to {size} bytes; {limit}"))
                })?;
                let expanded = wavesight_codeobj::expand_zstd(&self.label, &stored, size);
                expanded.map(TraceBytes::owned).map_err(|cause| Error::damaged(self.path(), cause))
            }
            other => Err(self.unsupported(format!("has compression {other}, which is not known"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The header and the data of each chunk called `name` in a test file of AMD's RDF library.
    fn contents(file: &str, name: &'static str) -> Vec<[Vec<u8>; 2]> {
        let path = Path::new("../../../shared/cases/side-files/rdf-container").join(file);
        let bytes = TraceBytes::owned(std::fs::read(&path).unwrap());
        assert!(crate::rgp::is_rgp(&bytes));
        let (container, kind) =
            (Container::open(&path, &bytes).unwrap(), Kind { name, versions: 1..=3 });
        let both = |chunk: Chunk<'_>| [chunk.header(), chunk.data()].map(|it| it.unwrap().to_vec());
        container.chunks(&kind).map(both).collect()
    }

    #[test]
    #[ignore = "needs the real RDF files in ../shared"]
    fn the_files_of_amds_library_are_read() {
        let chunk0 = [[&b"first"[..], b"some data"], [b"second", b"some data"]];
        assert_eq!(contents("test.rdf", "chunk0"), chunk0);
        assert_eq!(contents("test.rdf", "chunk1"), [[&b""[..], b"third"]]);
        assert_eq!(contents("test.rdf", "chunk2"), [[b"", b""]]);
        assert!(contents("test.rdf", "chunk").is_empty());
        assert_eq!(contents("empty-chunk.rdf", "empty-chunk"), [[&[1, 3, 3, 7][..], &[]]]);
        assert_eq!(contents("empty-header.rdf", "empty-header"), [[&[][..], &[1, 3, 3, 7]]]);
    }
}
