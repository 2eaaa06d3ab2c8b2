//! Cuts a code object into functions and those into instructions, with either disassembler.

use std::cell::Cell;

use anyhow::anyhow;
use wavesight_codeobj::{CodeObject, Kernel, Symbol};
use wavesight_isa::Disassembler;
use wavesight_isa::external::{External, ExternalDisassembler};
use wavesight_sqtt::{Generation, Line};

use super::Filter;
use crate::objects::Numbered;
use crate::output;

/// Whose wave size decides between `vcc_lo` and `vcc`.
#[derive(Clone, Copy, PartialEq)]
pub enum Masks {
    LlvmDefault,
    OfKernel,
}

enum Engine {
    BuiltIn(Disassembler),
    External(ExternalDisassembler),
}

pub struct Listing<'a> {
    pub number: usize,
    pub object: &'a CodeObject,
    engine: Engine,
    masks: Masks,
    filter: Filter<'a>,
    rejected_words: Cell<usize>,
}

/// The code from one function, or from the start of a section, to the next function.
pub struct Piece<'a> {
    pub section: &'a str,
    pub function: Option<&'a Symbol>,
    pub kernel: Option<&'a Kernel>,
    pub address: u64,
    pub code: &'a [u8],
}

pub struct DisassemblyRow<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    pub text: String,
    pub branch_target: Option<u64>,
    /// LLVM or comgr refused the word, so the text is our own.
    pub rejected: bool,
}

impl<'a> Listing<'a> {
    pub(super) fn new(
        Numbered { number, object }: &'a Numbered,
        external: Option<&External>,
        masks: Masks,
        filter: Filter<'a>,
    ) -> anyhow::Result<Self> {
        let engine = match external {
            Some(library) => Engine::External(object.external_disassembler(library)?),
            None => match object.target() {
                Ok(target) => Engine::BuiltIn(Disassembler::new(target)),
                Err(error) => return Err(anyhow!("{error}\ntry --disassembler llvm or comgr")),
            },
        };
        Ok(Self { number: *number, object, engine, masks, filter, rejected_words: Cell::new(0) })
    }

    /// Decoding starts afresh at each function, so that data between two cannot put it out of step.
    pub fn pieces(&self) -> Vec<Piece<'a>> {
        let mut pieces = Vec::new();
        let mut functions = self.object.functions().iter().peekable();
        for section in self.object.code_sections() {
            let end = section.address + section.bytes.len() as u64;
            let mut address = section.address;
            while address < end {
                let function = functions.next_if(|function| function.address == address);
                let next = functions.peek().map_or(end, |next| next.address.min(end));
                let size = match (self.filter, function) {
                    (Filter::Everything, _) => next - address,
                    (filter, Some(it)) if filter.allows(it) => it.size.min(next - address),
                    _ => 0,
                };
                let code = &section.bytes[(address - section.address) as usize..][..size as usize];
                if !code.is_empty() {
                    let kernel = self.object.kernel_at(address).filter(|it| it.address == address);
                    pieces.push(Piece { section: section.name, function, kernel, address, code });
                }
                address = next;
            }
        }
        pieces
    }

    /// Rows that cover every byte of the piece.
    pub fn rows(&self, piece: &Piece<'a>) -> anyhow::Result<Vec<DisassemblyRow<'a>>> {
        let wave64 =
            self.masks == Masks::OfKernel && self.object.wave_size_at(piece.address) == Some(64);
        let mut rows =
            DisassemblyRows { rows: Vec::new(), address: piece.address, rest: piece.code };
        match &self.engine {
            Engine::BuiltIn(disassembler) => {
                let disassembler = disassembler.with_wave64(wave64);
                let mut text = String::new();
                while let Some(size) = disassembler.write_text(rows.rest, &mut text) {
                    let line = disassembler.line(rows.rest);
                    rows.push(size, std::mem::take(&mut text), line, false);
                }
            }
            Engine::External(disassembler) => {
                let disassembler = disassembler.clone().with_wave64(wave64);
                for found in disassembler.listing(piece.code, piece.code.len())? {
                    self.rejected_words.update(|count| count + usize::from(found.rejected));
                    // Branches are written alike in every generation.
                    let line = Line::from_text(&found.text, found.size, Generation::Gfx9);
                    rows.push(found.size, found.text, Some(line), found.rejected);
                }
            }
        }
        // What is left is too short for the instruction that it starts.
        while let Some(&word) = rows.rest.first_chunk() {
            rows.push(4, format!(".long {:#010x}", u32::from_le_bytes(word)), None, false);
        }
        while let Some(byte) = rows.rest.first() {
            rows.push(1, format!(".byte {byte:#04x}"), None, false);
        }
        Ok(rows.rows)
    }

    pub fn print_warnings(&self) {
        let name = self.object.name();
        self.object.warnings().iter().for_each(output::warning);
        if self.object.code_sections().next().is_none() {
            output::warning(format_args!("{name}: it has no code"));
        }
        if let count @ 1.. = self.rejected_words.get() {
            let words = if count == 1 { "word" } else { "words" };
            output::warning(format_args!(
                "{name}: the library rejected {count} {words}; Wavesight's own reading is shown"
            ));
        }
    }
}

struct DisassemblyRows<'a> {
    rows: Vec<DisassemblyRow<'a>>,
    address: u64,
    rest: &'a [u8],
}

impl DisassemblyRows<'_> {
    fn push(&mut self, size: u32, text: String, line: Option<Line>, rejected: bool) {
        let (bytes, rest) = self.rest.split_at(size as usize);
        let displacement = line.and_then(|line| line.displacement);
        let branch_target = displacement.and_then(|by| self.address.checked_add_signed(by.into()));
        self.rows.push(DisassemblyRow {
            address: self.address,
            bytes,
            text,
            branch_target,
            rejected,
        });
        self.address += u64::from(size);
        self.rest = rest;
    }
}
