//! What is different in the folders that the older `rocprof` v2 wrote.
//!
//! | | Columns |
//! |---|---|
//! | A row of `code.json` | Text, kind, a branch's target, source, two counts of lines, hits, cycles |
//! | A wave's instruction | Time, category, 0, duration, the index of its row |
//!
//! A duration includes the stall, for which there is no figure. There are no addresses either, so
//! the instructions are numbered in steps of [`INSTRUCTION_STEP`] in the order of their rows.
//! Waves lack their `s_endpgm`, and a disassembled listing may lack its row.

use std::collections::HashSet;

use wavesight_sqtt::{Category, Class, Generation, Instruction, Pc, Wave};

use super::listing::Listing;
use crate::ui_format::CodeRow;

const INSTRUCTION_STEP: u64 = 4;
/// The kind of a label, a comment or a directive. Instructions have smaller ones.
const NOT_AN_INSTRUCTION: u64 = 100;
/// The first row of a listing that was disassembled as the waves ran.
const TITLE: &str = "; Begin ATT ASM";
const END: &str = "s_endpgm";

/// Later forms give every instruction the kind 0.
pub(super) fn is_listing(rows: &[CodeRow]) -> bool {
    rows.iter().any(is_instruction)
}

fn is_instruction(row: &CodeRow) -> bool {
    // Lines of an assembly file's metadata, such as `.vgpr_count: 8`, can be given a kind too.
    row.kind.as_u64().is_some_and(|kind| (1..NOT_AN_INSTRUCTION).contains(&kind))
        && row.text.trim_start().starts_with(|first: char| first.is_ascii_alphabetic())
}

/// What a row of the listing is.
pub(super) enum V2Row {
    /// A function starts at this address.
    Function(String, u64),
    /// A branch can name this address.
    Label(String, u64),
    /// An instruction, with its columns as the early form of `rocprofv3` has them.
    Instruction(CodeRow),
}

/// The functions, labels and instructions among `rows`.
pub(super) fn items(mut rows: Vec<CodeRow>) -> impl Iterator<Item = V2Row> {
    let is_disassembled = rows.first().is_some_and(|row| row.text == TITLE);
    if is_disassembled && !rows.iter().any(|row| row.text == END) {
        rows.push(CodeRow {
            text: END.into(),
            kind: (Category::Immediate as u8).into(),
            ..CodeRow::default()
        });
    }
    let branches = rows.iter().filter(|row| is_instruction(row) && row.text.contains("branch"));
    let targets: HashSet<String> =
        branches.filter_map(|row| row.text.split_whitespace().nth(1)).map(String::from).collect();
    let mut address = INSTRUCTION_STEP;
    rows.into_iter().zip(0..).filter_map(move |(row, index)| {
        if is_instruction(&row) {
            // The totals are the last two columns, however many there are.
            let (hits, latency) =
                row.stall.map_or((row.hits, row.latency), |last| (row.latency, last));
            let number = Some(index);
            let row =
                CodeRow { number, code_object: 0, address, hits, latency, stall: None, ..row };
            address += INSTRUCTION_STEP;
            return Some(V2Row::Instruction(row));
        }
        if is_disassembled {
            let name = row.text.strip_prefix("; ").filter(|_| index > 0)?;
            return Some(V2Row::Function(name.into(), address));
        }
        let name = row.text.split_whitespace().next()?.strip_suffix(':')?;
        let is_label =
            name.starts_with('.') || name.starts_with("label_") || targets.contains(name);
        Some(if is_label { V2Row::Label } else { V2Row::Function }(name.into(), address))
    })
}

/// The `s_endpgm` at which the waves of a listing end where no branch says which, if it has one.
pub(super) fn default_end(listing: &Listing) -> Option<Pc> {
    listing.rows.iter().find(|(_, row)| row.text == END).map(|(&pc, _)| pc)
}

/// Gives a whole gfx9 wave the `s_endpgm` that it must have run, in the form of later releases: from
/// the instruction before to the wave's end. Without it, the wait for stores would read as idle.
pub(super) fn add_end(wave: &mut Wave, listing: &Listing) -> Option<()> {
    let last = *wave.instructions.last().filter(|_| wave.ended && wave.misfit.is_none())?;
    let line = |pc| listing.line(pc, Generation::Gfx9);
    let before = line(last.pc).filter(|line| line.class != Class::EndProgram)?;
    let distance = match last.category {
        Category::Jump => before.displacement,
        _ => before.size.try_into().ok(),
    };
    let next = distance.map(|by| Pc::raw(last.pc.address.wrapping_add_signed(by.into())));
    let next = next.filter(|&pc| line(pc).is_some_and(|line| line.class == Class::EndProgram));
    let duration = wave.end.checked_sub(last.end())?.max(0).try_into().ok()?;
    let end =
        Instruction::new(last.end(), Category::Message, 0, duration, next.or(listing.default_end)?);
    wave.instructions.push(end);
    Some(())
}
