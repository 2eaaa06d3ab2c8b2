//! Compares the built-in disassembler with LLVM on real code objects.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;
use wavesight_codeobj::Container;
use wavesight_isa::generator_support::Word;
use wavesight_isa::{Disassembler, Target};

use crate::probe::Oracle;
use crate::tally::Tally;
use crate::worker::Worker;

const EXTENSIONS: [&str; 4] = ["co", "hsaco", "o", "out"];

/// The executable sections of some code objects, by target.
pub type Corpus = BTreeMap<Target, Vec<Vec<u8>>>;

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub target: String,
    pub sections: usize,
    pub instructions: u64,
    /// The number of instructions whose opcode the tables lack.
    pub unknown: u64,
    /// The agreement with LLVM, over each wave size that the target has.
    pub tally: Tally,
}

/// Reads the code objects in and below `paths`.
pub fn load(paths: &[PathBuf]) -> Result<Corpus> {
    let mut corpus = Corpus::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
        let path = entry?.into_path();
        if !path.extension().is_some_and(|found| EXTENSIONS.iter().any(|&known| found == known)) {
            continue;
        }
        for object in Container::open(&path)?.objects() {
            let object = object?;
            let sections = object.code_sections().map(|section| section.bytes.to_vec());
            corpus.entry(object.target()?).or_default().extend(sections);
        }
    }
    ensure!(!corpus.is_empty(), "there is no code object in {paths:?}");
    Ok(corpus)
}

/// The offset of each whole instruction in `code`.
pub fn boundaries(disassembler: Disassembler, code: &[u8]) -> impl Iterator<Item = usize> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let offset = next;
        next += disassembler.line(&code[offset..])?.size as usize;
        Some(offset)
    })
}

pub fn compare(worker: &Worker, target: Target, sections: &[Vec<u8>]) -> Result<Outcome> {
    let (oracle, disassembler) = (Oracle::new(worker, target)?, Disassembler::new(target));
    let wave_sizes = if oracle.has_two_wave_sizes() { &[false, true][..] } else { &[false] };
    let (mut instructions, mut unknown, mut tally) = (0, 0, Tally::default());
    for section in sections {
        for code in boundaries(disassembler, section).map(|offset| &section[offset..]) {
            let mut text = String::new();
            disassembler.write_text(code, &mut text).context("`line` and `write_text` disagree")?;
            instructions += 1;
            unknown += u64::from(text.contains("unknown"));
            for &wave64 in wave_sizes {
                if let Some(reading) = oracle.read_verbatim(Word::new(code, wave64)) {
                    tally.add(disassembler, &reading);
                }
            }
        }
    }
    Ok(Outcome {
        target: target.to_string(),
        sections: sections.len(),
        instructions,
        unknown,
        tally,
    })
}
