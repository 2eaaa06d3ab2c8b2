//! Clang's offload bundles: code objects for several targets in one file.

use md5::{Digest, Md5};

use crate::bytes::Bytes;
use crate::decompress::{self, Method};
use crate::error::{ErrorKind, Fault};

const PLAIN_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const PLAIN: &str = "offload bundle";
const COMPRESSED: &str = "compressed offload bundle";

pub(crate) fn is_bundle(data: &[u8]) -> bool {
    data.starts_with(PLAIN_MAGIC) || data.starts_with(COMPRESSED_MAGIC)
}

pub(crate) struct Bundle {
    /// The bytes that it takes in its file, if that is known.
    pub size: Option<u64>,
    pub entries: Result<Vec<BundleEntry>, Fault>,
}

pub(crate) struct BundleEntry {
    /// Such as `hipv4-amdgcn-amd-amdhsa--gfx942:xnack-`.
    pub id: String,
    pub contents: Result<Bytes, Fault>,
}

/// Reads the bundle at the start of `data`.
pub(crate) fn read(data: &Bytes) -> Bundle {
    let bundle = if data.starts_with(COMPRESSED_MAGIC) { compressed(data) } else { plain(data) };
    bundle.unwrap_or_else(|fault| Bundle { size: None, entries: Err(fault) })
}

fn plain(data: &Bytes) -> Result<Bundle, Fault> {
    let mut header = Header { part: PLAIN, data, position: 0 };
    if header.take(PLAIN_MAGIC.len() as u64)? != PLAIN_MAGIC {
        return Err(Fault::damaged(PLAIN, "it does not start with a bundle's signature"));
    }
    let mut entries = Vec::new();
    let mut end = 0;
    for _ in 0..header.number(8)? {
        let (offset, size, id_length) = (header.number(8)?, header.number(8)?, header.number(8)?);
        let id = String::from_utf8_lossy(header.take(id_length)?).into_owned();
        end = offset.saturating_add(size).max(end);
        if size == 0 || id.starts_with("host-") {
            continue;
        }
        let contents = data.slice(offset, size).ok_or_else(|| {
            let length = data.len();
            let cause = format!("{size} bytes at byte {offset} pass its end, at byte {length}");
            Fault::damaged(PLAIN, cause)
        });
        entries.push(BundleEntry { id, contents });
    }
    Ok(Bundle { size: Some(end.max(header.position as u64)), entries: Ok(entries) })
}

fn compressed(data: &Bytes) -> Result<Bundle, Fault> {
    let mut header = Header { part: COMPRESSED, data, position: COMPRESSED_MAGIC.len() };
    let unsupported = |what: &str, value: u64| {
        Fault::new(ErrorKind::Unsupported, format!("{COMPRESSED} of unknown {what} {value}"))
    };
    let (version, method) = (header.number(2)?, header.number(2)?);
    let (total_size, expanded_size) = match version {
        1 => (None, header.number(4)?),
        2 => (Some(header.number(4)?), header.number(4)?),
        3 => (Some(header.number(8)?), header.number(8)?),
        _ => return Err(unsupported("version", version)),
    };
    let method = match method {
        0 => Method::Zlib,
        1 => Method::Zstd,
        _ => return Err(unsupported("compression method", method)),
    };
    let hash = header.take(8)?;
    let end = total_size.unwrap_or(data.len() as u64);
    let payload = usize::try_from(end).ok().and_then(|end| data.get(header.position..end));
    let payload = payload.ok_or_else(|| {
        Fault::damaged(COMPRESSED, format!("it claims {end} bytes, but has {}", data.len()))
    })?;
    let entries = decompress::expand(COMPRESSED, method, payload, expanded_size).and_then(|data| {
        if !Md5::digest(&data).starts_with(hash) {
            return Err(Fault::damaged(COMPRESSED, "its contents do not match its checksum"));
        }
        plain(&Bytes::new(data))?.entries
    });
    Ok(Bundle { size: total_size, entries })
}

struct Header<'a> {
    part: &'static str,
    data: &'a [u8],
    position: usize,
}

impl<'a> Header<'a> {
    fn take(&mut self, size: u64) -> Result<&'a [u8], Fault> {
        let rest = &self.data[self.position..];
        let field = usize::try_from(size).ok().and_then(|size| rest.get(..size));
        let field = field.ok_or_else(|| {
            let (position, left) = (self.position, rest.len());
            let cause = format!("its header needs {size} bytes at byte {position}; {left} remain");
            Fault::damaged(self.part, cause)
        })?;
        self.position += field.len();
        Ok(field)
    }

    /// A little-endian number of `size` bytes.
    fn number(&mut self, size: u64) -> Result<u64, Fault> {
        Ok(self.take(size)?.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }
}
