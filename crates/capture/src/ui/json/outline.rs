//! Reads a JSON file without holding its long lists.
//!
//! The outline of a file is its text without the rows that were taken out of those lists.
//! `serde_json` reads that, so it alone says what is valid and what is wrong.

use std::path::Path;

use serde::de::DeserializeOwned;
use wavesight_codeobj::InputFile;

use super::Text;
use crate::{Error, bytes};

/// An outline of this size is checked for damage, and again whenever it has doubled.
const FIRST_CHECK_BYTES: usize = 1 << 18;

/// Reads the file as a `T`. Just inside each list that lies in no other, `take_rows` gets the keys
/// that lead there. It may [`skim`](super::LongList::skim) rows, which the `T` then lacks.
pub(in crate::ui) fn read_outline<T: DeserializeOwned>(
    path: &Path,
    mut take_rows: impl FnMut(&[String], &mut Text) -> Result<(), Error>,
) -> Result<T, Error> {
    // This says why a file is not to be read, as when it is compressed.
    bytes::map(&InputFile::new(path))?;
    let (mut text, mut outline) = (Text::new(path), Outline::default());
    let (mut next_check, mut last_fault) = (FIRST_CHECK_BYTES, None);
    while !text.rest().is_empty() || text.read_more()? {
        let list = text.rest().iter().position(|&byte| outline.push(byte));
        text.consume(list.map_or(text.rest().len(), |at| at + 1));
        if list.is_some() {
            let start = text.offset();
            take_rows(&outline.keys, &mut text)?;
            outline.gaps.push((outline.bytes.len(), text.offset() - start));
        }
        if outline.bytes.len() >= next_check {
            // A fault that only comes from the end of the outline moves with that.
            let fault = serde_json::from_slice::<T>(&outline.bytes).err();
            let fault = fault.map(|fault| (fault.line(), fault.column()));
            if fault.is_some() && fault == last_fault {
                break;
            }
            (next_check, last_fault) = (2 * outline.bytes.len(), fault);
        }
    }
    serde_json::from_slice(&outline.bytes).map_err(|fault| outline.locate(path, &fault))
}

#[derive(Default)]
struct Outline {
    bytes: Vec<u8>,
    /// Where in those some bytes of the file are missing, and how many.
    gaps: Vec<(usize, u64)>,
    /// The latest key of each open object that lies in no list.
    keys: Vec<String>,
    open_lists: usize,
    /// Where the latest string starts.
    string_start: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl Outline {
    /// Takes the next byte, and says whether it opens a list that lies in no other.
    fn push(&mut self, byte: u8) -> bool {
        let at = self.bytes.len();
        self.bytes.push(byte);
        if self.is_in_string {
            self.is_in_string = self.is_escaped || byte != b'"';
            self.is_escaped = !self.is_escaped && byte == b'\\';
            return false;
        }
        match byte {
            b'"' => (self.is_in_string, self.string_start) = (true, at),
            b'[' => self.open_lists += 1,
            b']' => self.open_lists = self.open_lists.saturating_sub(1),
            _ if self.open_lists > 0 => {}
            b'{' => self.keys.push(String::new()),
            b'}' => drop(self.keys.pop()),
            b':' => {
                let string = &self.bytes[std::mem::replace(&mut self.string_start, at)..at];
                if let Some(key) = self.keys.last_mut() {
                    *key = serde_json::from_slice(string).unwrap_or_default();
                }
            }
            _ => {}
        }
        byte == b'[' && self.open_lists == 1
    }

    /// The error for a `fault` of the outline, with the line and column that it has in the file.
    fn locate(&self, path: &Path, fault: &serde_json::Error) -> Error {
        let (message, (line, column)) = (fault.to_string(), (fault.line(), fault.column()));
        let Some(cause) = message.strip_suffix(&format!(" at line {line} column {column}")) else {
            return Error::damaged(path, message);
        };
        let lines_before = self.bytes.split_inclusive(|&byte| byte == b'\n').take(line - 1);
        let offset = lines_before.map(<[u8]>::len).sum::<usize>() + column;
        let missing = self.gaps.iter().filter(|gap| gap.0 < offset).map(|gap| gap.1).sum::<u64>();
        let (mut line, mut column) = (1_u64, 0_u64);
        let counted = Text::new(path).pass(offset as u64 + missing, |passed| {
            for &byte in passed {
                (line, column) = if byte == b'\n' { (line + 1, 0) } else { (line, column + 1) };
            }
        });
        let damage = || Error::damaged(path, format!("{cause} at line {line} column {column}"));
        counted.err().unwrap_or_else(damage)
    }
}
