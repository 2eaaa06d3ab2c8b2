//! The rows of a `.sqtt_funcmap` section.

use std::ffi::{c_char, c_void};

use wavesight_codeobj::{BadMarkerRow, MarkerDefinition};

use super::arguments::{ItemCallback, buffer, c_string, item_sink};
use super::failure::{ErrorMessage, reporting};
use crate::types::Status;

/// `wavesight_funcmap_kind_t`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
enum RowKind {
    Function,
    Kernel,
    UserScope,
    Point,
    Payload,
    WaveSize,
    Clock,
    #[default]
    Bad,
}

/// `wavesight_funcmap_row_t`.
#[derive(Default)]
#[repr(C)]
struct Row {
    text: *const c_char,
    source: *const c_char,
    line: u64,
    kind: RowKind,
    id: u32,
    count: u32,
    shift: u32,
}

/// The row's numbers, and then its two strings.
fn split<'a>(row: Result<MarkerDefinition<'a>, BadMarkerRow<'a>>) -> (Row, String, &'a str) {
    let numbers = |kind, id, count, shift| Row { kind, id, count, shift, ..Row::default() };
    let unnamed = |row| (row, String::new(), "");
    match row {
        Ok(MarkerDefinition::Name { kind, id, name, source }) => {
            let kind = match kind {
                "F" => RowKind::Function,
                "K" => RowKind::Kernel,
                "U" => RowKind::UserScope,
                _ => RowKind::Point,
            };
            (numbers(kind, id, 0, 0), name.into(), source)
        }
        Ok(MarkerDefinition::Payload { id, count }) => {
            unnamed(numbers(RowKind::Payload, id, count, 0))
        }
        Ok(MarkerDefinition::WaveSize(size)) => unnamed(numbers(RowKind::WaveSize, 0, size, 0)),
        Ok(MarkerDefinition::Clock { bits, shift }) => {
            unnamed(numbers(RowKind::Clock, 0, bits, shift))
        }
        Err(bad) => (Row::default(), bad.to_string(), ""),
    }
}

/// Passes on each row of a marker table.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_funcmap_rows(
    data: *const c_void,
    size: u64,
    callback: ItemCallback<Row>,
    userdata: *mut c_void,
    error: *mut ErrorMessage,
) -> Status {
    let list = || {
        // SAFETY: the caller vouches for the bytes and the callback.
        let (table, send) = unsafe { (buffer(data, size)?, item_sink(callback, userdata)?) };
        for (line, row) in MarkerDefinition::numbered(&String::from_utf8_lossy(table)) {
            let (row, text, source) = split(row);
            let (text, source) = (c_string(text), c_string(source));
            send(&Row { text: text.as_ptr(), source: source.as_ptr(), line: line as u64, ..row })?;
        }
        Ok(())
    };
    // SAFETY: the caller vouches for the pointer.
    unsafe { reporting(error, list) }
}
