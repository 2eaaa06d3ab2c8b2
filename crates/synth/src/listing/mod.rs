//! The program that a simulation runs.

mod op;

use std::collections::BTreeMap;

pub(crate) use op::{Counter, Op, Unit};
use wavesight_isa::{Disassembler, Target};
use wavesight_sqtt::{Class, Generation, Line};

use crate::Error;

/// One instruction of a [`Listing`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListingRow {
    /// Its ELF address.
    pub address: u64,
    /// Its text, as LLVM prints it.
    pub text: String,
    /// Its size, class and branch target.
    pub line: Line,
    pub(crate) op: Op,
}

/// Instructions in the order of their addresses, with labels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    generation: Generation,
    rows: Vec<ListingRow>,
    labels: BTreeMap<String, u64>,
}

impl Listing {
    /// Where [`Self::parse`] puts the first instruction.
    pub const START: u64 = 0x1000;

    /// Reads assembly with one instruction or `label:` to a line. Operands are optional.
    ///
    /// Branches and `s_swappc_b64` take a label; `s_setpc_b64` returns from the latest call.
    /// Memory and matrix instructions take 8 bytes, and all others 4.
    pub fn parse(generation: Generation, source: &str) -> Result<Self, Error> {
        let mut listing = Self::empty(generation);
        let mut address = Self::START;
        let mut instructions = Vec::new();
        for text in source.lines().map(str::trim).filter(|text| !text.is_empty()) {
            if let Some(label) = text.strip_suffix(':') {
                listing.labels.insert(label.to_owned(), address);
                continue;
            }
            let long = matches!(
                Op::of(text, Line::from_text(text, 4, generation).class, generation),
                Op::Issue { unit: Unit::Smem | Unit::Vmem | Unit::Lds | Unit::Matrix, .. }
            );
            let size = if long { 8 } else { 4 };
            instructions.push((address, size, text));
            address += u64::from(size);
        }
        for (address, size, text) in instructions {
            let (head, operand) = text.rsplit_once(' ').unwrap_or((text, ""));
            match listing.labels.get(operand).copied() {
                Some(target) if head.starts_with("s_swap") => {
                    listing.push(address, size, text)?.op = Op::Call(target);
                }
                Some(target) => {
                    let words = (target.wrapping_sub(address + 4) / 4) as u16;
                    listing.push(address, size, &format!("{head} {words}"))?;
                }
                None => _ = listing.push(address, size, text)?,
            }
        }
        Ok(listing)
    }

    /// Reads the machine code `code`, which starts at the ELF address `address`.
    pub fn disassemble(target: Target, mut address: u64, mut code: &[u8]) -> Result<Self, Error> {
        let mut listing = Self::empty(target.generation());
        let disassembler = Disassembler::new(target);
        while !code.is_empty() {
            let mut text = String::new();
            let read = disassembler.line(code).zip(disassembler.write_text(code, &mut text));
            let (line, size) = read.ok_or(Error::NoCode { address })?;
            let op = Op::of(&text, line.class, listing.generation);
            listing.rows.push(ListingRow { address, text, line, op });
            code = &code[size as usize..];
            address += u64::from(size);
        }
        Ok(listing)
    }

    /// Reads the output of `llvm-objdump -d`. Symbols become labels.
    pub fn from_objdump(generation: Generation, output: &str) -> Result<Self, Error> {
        let mut listing = Self::empty(generation);
        for line in output.lines() {
            let hex = |digits: &str| {
                u64::from_str_radix(digits.trim(), 16).map_err(|_| Error::Syntax(line.to_owned()))
            };
            if let Some((address, name)) = line.strip_suffix(">:").and_then(|l| l.split_once(" <"))
            {
                listing.labels.insert(name.to_owned(), hex(address)?);
            } else if let Some((text, comment)) = line.split_once("//") {
                let (address, words) = comment.split_once(':').unwrap_or((comment, ""));
                let words = words.split_whitespace().take_while(|word| hex(word).is_ok());
                listing.push(hex(address)?, 4 * words.count() as u32, text.trim())?;
            }
        }
        Ok(listing)
    }

    pub(crate) fn empty(generation: Generation) -> Self {
        Self { generation, rows: Vec::new(), labels: BTreeMap::new() }
    }

    pub(crate) fn push(
        &mut self,
        address: u64,
        size: u32,
        text: &str,
    ) -> Result<&mut ListingRow, Error> {
        let line = Line::from_text(text, size, self.generation);
        if line.class == Class::Branch && line.displacement.is_none() {
            return Err(Error::Syntax(text.to_owned()));
        }
        let op = Op::of(text, line.class, self.generation);
        Ok(self.rows.push_mut(ListingRow { address, text: text.to_owned(), line, op }))
    }

    /// The generation that it is written for.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// Its instructions.
    pub fn rows(&self) -> &[ListingRow] {
        &self.rows
    }

    /// The instruction that starts at `address`.
    pub fn row(&self, address: u64) -> Option<&ListingRow> {
        self.index_of(address).map(|index| &self.rows[index])
    }

    /// The address of a label or symbol.
    pub fn label(&self, name: &str) -> Result<u64, Error> {
        self.labels.get(name).copied().ok_or_else(|| Error::NoLabel(name.to_owned()))
    }

    /// The address after its last instruction.
    pub fn end(&self) -> u64 {
        self.rows.last().map_or(0, |row| row.address + u64::from(row.line.size))
    }

    pub(crate) fn index_of(&self, address: u64) -> Option<usize> {
        self.rows.binary_search_by_key(&address, |row| row.address).ok()
    }
}
