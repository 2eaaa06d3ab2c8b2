//! Counts how often the built-in disassembler agrees with LLVM.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wavesight_isa::Disassembler;
use wavesight_isa::generator_support::{Field, Format};
use wavesight_sqtt::Line;

use crate::bits::dwords;
use crate::probe::AcceptedWord;

#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    /// Words that LLVM accepts. Each has its size compared.
    pub accepted: u64,
    pub wrong_sizes: u64,
    /// The words in which LLVM finds nothing invalid. Each has its text, class and branch target
    /// compared.
    pub clean: u64,
    pub wrong_texts: u64,
    pub wrong_lines: u64,
    /// For each kind of difference and mnemonic, the count and the first case.
    pub differences: BTreeMap<String, (u64, String)>,
}

impl Tally {
    pub fn add(&mut self, disassembler: Disassembler, theirs: &AcceptedWord) {
        let (word, generation) = (&theirs.word, disassembler.target().generation());
        let wave64 = word.get(Field::WAVE64) == 1;
        let (disassembler, mut text) = (disassembler.with_wave64(wave64), String::new());
        let (size, line) =
            (disassembler.write_text(&word.0, &mut text), disassembler.line(&word.0));

        let mut their_line = Line::from_text(&theirs.text, theirs.size, generation);
        if !matches!(Format::of(word, generation), Format::Sopp | Format::Sopk) {
            // The forks and joins of gfx9 may end in a constant that is no offset.
            their_line.displacement = None;
        }
        // LLVM 23 remarks on more of the registers that are not aligned, which no compiler emits.
        let has_remark =
            disassembler.target().llvm_version() > 22 && theirs.text.contains("; Warning");
        let is_clean = theirs.is_clean() && !has_remark;
        self.accepted += 1;
        self.clean += u64::from(is_clean);
        let (count, kind) = if size != Some(theirs.size) || line.map(|line| line.size) != size {
            (&mut self.wrong_sizes, "size")
        } else if !is_clean {
            return;
        } else if line != Some(their_line) {
            (&mut self.wrong_lines, "class")
        } else if text != theirs.text {
            (&mut self.wrong_texts, "text")
        } else {
            return;
        };
        *count += 1;
        let mnemonic = theirs.text.split(' ').next().unwrap_or_default();
        let case = || {
            let code = dwords(&word.0[..theirs.size as usize]);
            let waves = if wave64 { ", wave64" } else { "" };
            format!("{code}{waves}\n    LLVM: {}\n    ours: {text}", theirs.text)
        };
        self.differences.entry(format!("{kind} of {mnemonic}")).or_insert_with(|| (0, case())).0 +=
            1;
    }

    pub fn wrong(&self) -> u64 {
        self.wrong_sizes + self.wrong_lines + self.wrong_texts
    }

    /// The share of clean words on which all is equal.
    pub fn agreement(&self) -> f64 {
        1.0 - self.wrong() as f64 / self.clean as f64
    }

    /// Prints the `limit` commonest differences to standard error.
    pub fn show_differences(&self, subject: &str, limit: usize) {
        let mut differences: Vec<_> = self.differences.iter().collect();
        differences.sort_by_key(|&(kind, &(count, _))| {
            (kind.starts_with("text"), std::cmp::Reverse(count))
        });
        for (kind, (count, case)) in differences.into_iter().take(limit) {
            eprintln!("{subject}: {kind}, {count} times, first {case}");
        }
    }
}
