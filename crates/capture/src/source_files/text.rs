//! The one reader of source files, and the test of their text against an MD5.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use md5::{Digest, Md5};
use wavesight_codeobj::Checksum;

/// A line table can name any file. One that is larger than this is not source.
const MAX_MEBIBYTES: u64 = 16;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A source file that has been read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceText {
    /// Where it was read from.
    pub path: PathBuf,
    /// The file as it is stored.
    pub bytes: Vec<u8>,
    /// Whether it matches an MD5 in the line table, and so is what was compiled.
    pub is_verified: bool,
    /// Decoded, with a line feed for each line ending.
    text: String,
}

impl SourceText {
    /// What to tell a reader of text that [is not verified](Self::is_verified).
    pub const UNVERIFIED: &str = "This text is unchecked: the line table has no MD5 for it, \
        so its lines may have moved since it was compiled.";

    /// Reads a regular file of up to 16 MiB: UTF-8, or UTF-16 with a byte order mark.
    pub fn read(path: &Path) -> io::Result<Self> {
        // Opening a named pipe would wait for ever.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.len() > MAX_MEBIBYTES << 20 {
            return Err(io::Error::other(format!("it is larger than {MAX_MEBIBYTES} MiB")));
        }
        // The files of /proc pass for regular and empty, but can hold secrets or never end.
        let mut bytes = Vec::new();
        File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
        Ok(Self::new(path, bytes))
    }

    fn new(path: &Path, bytes: Vec<u8>) -> Self {
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        Self { path: path.into(), bytes, is_verified: false, text }
    }

    /// Its lines, divided as a compiler divides them.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.lines()
    }

    /// Whether the file that had `checksum` had these lines.
    ///
    /// Checkouts and editors change the line endings, the last of them, the byte order mark and the
    /// encoding without moving a line, so each way of saving the lines is tried.
    pub(super) fn matches(&self, checksum: &Checksum) -> bool {
        let is_it = |hash: &Md5| <[u8; 16]>::from(hash.clone().finalize()) == checksum.0;
        let is_saved_with = |text: &[u8], mark: &[u8], ending: &[u8]| {
            let mut hash = Md5::new_with_prefix(mark);
            let lines = text.strip_suffix(b"\n").unwrap_or(text).split(|&byte| byte == b'\n');
            for (index, line) in lines.enumerate() {
                hash.update(if index == 0 { b"" } else { ending });
                hash.update(line.strip_suffix(b"\r").unwrap_or(line));
            }
            is_it(&hash) || is_it(&hash.chain_update(ending))
        };
        // Compilers accept bytes that are not UTF-8, which only the stored form still has.
        let forms = [self.text.as_bytes(), &self.bytes];
        let ways = [&b""[..], BYTE_ORDER_MARK].map(|mark| [(mark, &b"\n"[..]), (mark, b"\r\n")]);
        is_it(&Md5::new_with_prefix(&self.bytes))
            || forms.iter().any(|text| {
                ways.as_flattened().iter().any(|(mark, ending)| is_saved_with(text, mark, ending))
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(compiled: &[u8], found: &[u8]) -> bool {
        SourceText::new(Path::new("k.hip"), found.into())
            .matches(&Checksum(Md5::digest(compiled).into()))
    }

    #[test]
    fn the_same_lines_match_however_either_side_was_saved() {
        let saved = ["é\n\nb\n", "é\r\n\r\nb\r\n", "\u{feff}é\r\n\r\nb", "é\n\nb"];
        for compiled in saved.map(str::as_bytes) {
            for found in saved.into_iter().chain(["é\r\rb\r", "é\r\n\nb\n"]) {
                assert!(matches(compiled, found.as_bytes()), "{compiled:?} {found:?}");
            }
            let wide = "\u{feff}é\r\n\r\nb\r\n".encode_utf16();
            assert!(matches(compiled, &Vec::from_iter(wide.clone().flat_map(u16::to_le_bytes))));
            assert!(matches(compiled, &Vec::from_iter(wide.flat_map(u16::to_be_bytes))));
        }
        assert!(matches(b"caf\xe9\nb\n", b"caf\xe9\r\nb\r\n"));
    }

    #[test]
    fn a_moved_or_changed_line_does_not_match() {
        for found in ["\na\nb\n", "a\n\nb\n", "a\nc\n", "ab\n", ""] {
            assert!(!matches(b"a\nb\n", found.as_bytes()), "{found:?}");
        }
    }
}
