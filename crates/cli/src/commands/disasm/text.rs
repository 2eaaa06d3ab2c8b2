//! The listing for people to read.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write};

use wavesight_capture::base_name;
use wavesight_codeobj::{CodeObject, Frame, Symbolizer};

use super::listing::{DisassemblyRow, Listing, Piece};
use super::resources;
use crate::output::{self, Escaped, FAINT, HEADING};

/// The column of the remark after an instruction.
const TEXT_WIDTH: usize = 40;
/// Zeros, `s_nop 0` and `s_code_end`.
const FILLERS: [u32; 3] = [0, 0xbf80_0000, 0xbf9f_0000];

pub fn print(listings: &[Listing<'_>]) -> anyhow::Result<()> {
    let mut out = output::stdout();
    for (index, listing) in listings.iter().enumerate() {
        let object = listing.object;
        write!(out, "{}{}: ", if index == 0 { "" } else { "\n" }, Escaped(object.name()))?;
        if listings.len() > 1 {
            write!(out, "object {}, ", listing.number)?;
        }
        let linking = if object.is_relocatable() { ", relocatable" } else { "" };
        let lines = if object.has_line_table() { "" } else { ", no line table" };
        writeln!(out, "{}{linking}{lines}", Escaped(object.target_name()))?;

        let symbolizer = object.has_line_table().then(|| object.symbolizer());
        for piece in listing.pieces() {
            print_heading(&mut out, &piece)?;
            print_rows(&mut out, object, symbolizer.as_ref(), &piece, &listing.rows(&piece)?)?;
        }
    }
    Ok(out.flush()?)
}

fn print_heading(out: &mut impl Write, piece: &Piece<'_>) -> io::Result<()> {
    let Some(function) = piece.function else {
        return writeln!(out, "\n{HEADING}section {}{HEADING:#}", Escaped(piece.section));
    };
    let kind = if piece.kernel.is_some() { "kernel" } else { "function" };
    let name = function.demangled();
    writeln!(out, "\n{HEADING}{kind} {}{HEADING:#}", Escaped(&name))?;
    let mut facts = Vec::new();
    if name != function.name {
        facts.push(("symbol", function.name.clone()));
    }
    facts.push(("code", format!("{} bytes at {:#x}", function.size, function.address)));
    facts.extend(piece.kernel.iter().flat_map(|kernel| resources::describe(&kernel.resources)));
    for (label, text) in facts {
        writeln!(out, "  {label:<10} {}", Escaped(text))?;
    }
    writeln!(out)
}

fn print_rows(
    out: &mut impl Write,
    object: &CodeObject,
    symbolizer: Option<&Symbolizer<'_>>,
    piece: &Piece<'_>,
    rows: &[DisassemblyRow<'_>],
) -> io::Result<()> {
    let labels = labels(object, piece, rows);
    let (rows, padding) = split_padding(piece, rows);
    let width = format!("{:#x}", rows.last().map_or(0, |row| row.address)).len();
    let entry = piece.kernel.map(|kernel| kernel.entry).filter(|&entry| entry != piece.address);
    let mut shown_source = None;
    for row in rows {
        if entry == Some(row.address) {
            writeln!(out, "{FAINT}; waves start here, with their arguments preloaded{FAINT:#}")?;
        }
        if let Some(label) = labels.get(&row.address) {
            writeln!(out, "{HEADING}{}:{HEADING:#}", Escaped(label))?;
        }
        let source = symbolizer.and_then(|it| source_line(&it.frames(row.address)));
        if let Some(text) = source.as_ref().filter(|_| source != shown_source) {
            writeln!(out, "{FAINT}; {}{FAINT:#}", Escaped(text))?;
            shown_source = source;
        }
        write!(out, "  {FAINT}{:#0width$x}{FAINT:#}  ", row.address)?;
        let target = row.branch_target.map(|target| match labels.get(&target) {
            Some(label) => format!("to {label}"),
            None => format!("to {target:#x}"),
        });
        match target.or_else(|| row.rejected.then(|| "rejected by the library".to_owned())) {
            Some(remark) => {
                let (text, remark) = (Escaped(&row.text), Escaped(remark));
                writeln!(out, "{text:TEXT_WIDTH$} {FAINT}; {remark}{FAINT:#}")?;
            }
            None => writeln!(out, "{}", Escaped(&row.text))?,
        }
    }
    if padding > 0 {
        writeln!(out, "{FAINT}; {padding} bytes of padding{FAINT:#}")?;
    }
    Ok(())
}

/// The file's own labels within the piece, and `.L1`, `.L2` and so on for other branch targets.
fn labels(
    object: &CodeObject,
    piece: &Piece<'_>,
    rows: &[DisassemblyRow<'_>],
) -> BTreeMap<u64, String> {
    let starts_row = |address: &u64| rows.binary_search_by_key(address, |row| row.address).is_ok();
    let all = object.labels();
    let from = |address| all.partition_point(|label| label.address < address);
    let own = &all[from(piece.address)..from(piece.address + piece.code.len() as u64)];
    let mut labels: BTreeMap<_, _> = own.iter().map(|it| (it.address, it.name.clone())).collect();
    let mut targets: Vec<_> = rows.iter().filter_map(|row| row.branch_target).collect();
    targets.retain(|target| starts_row(target) && !labels.contains_key(target));
    targets.sort_unstable();
    targets.dedup();
    labels.extend(targets.into_iter().zip(1..).map(|(target, n)| (target, format!(".L{n}"))));
    labels
}

/// Takes off the filler that follows a function, and gives its size.
fn split_padding<'r, 'a>(
    piece: &Piece<'_>,
    rows: &'r [DisassemblyRow<'a>],
) -> (&'r [DisassemblyRow<'a>], usize) {
    let function_end = piece.function.map_or(piece.address, |it| it.address + it.size);
    let is_filler = |row: &&DisassemblyRow<'_>| {
        row.address >= function_end && FILLERS.iter().any(|word| row.bytes == word.to_le_bytes())
    };
    let (rows, filler) =
        rows.split_at(rows.len() - rows.iter().rev().take_while(is_filler).count());
    (rows, filler.iter().map(|row| row.bytes.len()).sum())
}

/// As `/src/k.hip:6, inlined at k.hip:9, k.hip:17`; `None` for code of no particular line.
fn source_line(frames: &[Frame]) -> Option<String> {
    let (own, callers) = frames.split_first()?;
    let location = own.location.as_ref().filter(|it| it.line != 0 && !own.approximate)?;
    let mut text = format!("{}:{}", location.file, location.line);
    for (depth, call) in callers.iter().filter_map(|frame| frame.location.as_ref()).enumerate() {
        let file = base_name(&call.file);
        let _ =
            write!(text, ",{} {file}:{}", if depth == 0 { " inlined at" } else { "" }, call.line);
    }
    Some(text)
}
