//! The URIs by which the ROCm runtime names a loaded code object.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::InputFile;
use crate::bytes::Bytes;
use crate::error::{Error, ErrorKind, Fault};

/// Maps the file that a path names, or the part of one that a URI names.
pub(crate) fn map(location: &Path) -> Result<Bytes, Fault> {
    FileRange::of(location)?.map()
}

/// Copies the file that a path names, or the part of one that a `file://` URI names.
///
/// Unlike [`CodeObject::open`](crate::CodeObject::open) it maps nothing, and so installs no signal
/// handler. That suits a library which may be unloaded.
pub fn read(location: impl AsRef<Path>) -> Result<Vec<u8>, Error> {
    let location = location.as_ref();
    let bytes = FileRange::of(location).and_then(|range| range.read());
    bytes.map_err(|fault| fault.in_file(&location.display().to_string()))
}

fn bad_uri(message: String) -> Fault {
    Fault::new(ErrorKind::Uri, message)
}

#[derive(Debug, PartialEq)]
struct FileRange {
    path: PathBuf,
    offset: u64,
    size: Option<u64>,
}

impl FileRange {
    fn of(location: &Path) -> Result<Self, Fault> {
        match location.to_str().and_then(|text| text.split_once("://")) {
            Some((scheme, rest)) if !scheme.contains('/') && !location.exists() => {
                Self::parse(scheme, rest)
            }
            _ => Ok(Self { path: location.into(), offset: 0, size: None }),
        }
    }

    fn parse(scheme: &str, rest: &str) -> Result<Self, Fault> {
        if scheme.eq_ignore_ascii_case("memory") {
            return Err(bad_uri(
                "this names memory of the traced process, which is gone; \
                 use the *_code_object_id_N.out file that rocprofv3 saved"
                    .into(),
            ));
        }
        if !scheme.eq_ignore_ascii_case("file") {
            return Err(bad_uri(format!("unknown URI scheme {scheme:?}; only file:// is read")));
        }
        let (path, items) = rest.split_once(['#', '?']).unwrap_or((rest, ""));
        let number = |wanted: &str| {
            let mut items = items.split('&').filter_map(|item| item.split_once('='));
            let Some((_, value)) = items.find(|(name, _)| *name == wanted) else {
                return Ok(None);
            };
            let not_number = || bad_uri(format!("{wanted} {value:?} is not a 64-bit number"));
            c_number(value).map(Some).ok_or_else(not_number)
        };
        Ok(Self {
            path: path_from_bytes(percent_encoding::percent_decode_str(path).collect()),
            offset: number("offset")?.unwrap_or(0),
            size: number("size")?,
        })
    }

    fn map(&self) -> Result<Bytes, Fault> {
        if self.size == Some(0) {
            return Ok(Bytes::new([]));
        }
        let file = Bytes::map(&InputFile::new(&self.path))?;
        let length = file.len() as u64;
        file.slice(self.offset, self.size_within(length)?).ok_or_else(|| past_end(length))
    }

    fn read(&self) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        if self.size == Some(0) {
            return Ok(bytes);
        }
        let input = InputFile::new(&self.path);
        let mut file = input.open().map_err(Fault::unreadable)?;
        let size = self.size_within(input.size())?;
        file.seek(SeekFrom::Start(self.offset)).map_err(Fault::unreadable)?;
        file.take(size).read_to_end(&mut bytes).map_err(Fault::unreadable)?;
        input.change().map_or(Ok(bytes), |change| Err(Fault::unreadable(change)))
    }

    /// Its size, if a file of `length` bytes holds all of it.
    fn size_within(&self, length: u64) -> Result<u64, Fault> {
        let rest = length.checked_sub(self.offset).ok_or_else(|| past_end(length))?;
        Some(self.size.unwrap_or(rest)).filter(|&size| size <= rest).ok_or_else(|| past_end(length))
    }
}

fn past_end(length: u64) -> Fault {
    bad_uri(format!(
        "the range passes the end of the file, which has {length} bytes; \
         was it rebuilt after the trace?"
    ))
}

#[cfg(unix)]
fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into()
}

#[cfg(not(unix))]
fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// An unsigned number as C writes it: hex after `0x`, octal after `0`, else decimal.
fn c_number(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16),
        None if text.starts_with('0') => u64::from_str_radix(text, 8),
        None => text.parse(),
    }
    .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(path: &str, offset: u64, size: Option<u64>) -> Result<FileRange, Fault> {
        Ok(FileRange { path: path.into(), offset, size })
    }

    #[test]
    fn numbers_are_written_as_in_c() {
        assert_eq!(FileRange::parse("file", "/a#offset=0x10&size=010"), range("/a", 16, Some(8)));
        assert_eq!(FileRange::parse("FILE", "/a?size=10"), range("/a", 0, Some(10)));
        for bad in ["", "12k", "-1", "09", "0x", "18446744073709551616"] {
            assert!(FileRange::parse("file", &format!("/a#offset={bad}")).is_err(), "{bad:?}");
        }
    }

    #[test]
    fn only_whole_escapes_in_the_path_are_decoded() {
        assert_eq!(FileRange::parse("file", "/a%20b+%zz%23%4"), range("/a b+%zz#%4", 0, None));
        assert!(FileRange::parse("file", "/a#offset=%31").is_err());
    }

    #[test]
    fn the_first_item_of_a_name_counts_and_strange_items_are_ignored() {
        let parsed = FileRange::parse("file", "/a#flag&pid=x&offset=1&offset=2");
        assert_eq!(parsed, range("/a", 1, None));
    }
}
