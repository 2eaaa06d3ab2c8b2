//! Times the built-in disassembler and LLVM on the same instructions, in turns.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use wavesight_isa::generator_support::Word;
use wavesight_isa::{Disassembler, Target};

use crate::corpus::boundaries;
use crate::llvm::PADDED_BYTES;
use crate::probe::Oracle;
use crate::worker::Worker;

/// The fastest round counts, since other work on the machine only ever adds time.
const ROUNDS: usize = 5;
/// Instructions in a round: few enough that it usually runs without interruption.
const BATCH: usize = 512;

#[derive(Serialize, Deserialize)]
pub struct Timing {
    pub target: String,
    pub instructions: usize,
    pub llvm: Duration,
    pub text: Duration,
    pub line: Duration,
    /// The time to read the target's table, which the first instruction pays for.
    pub first_use: Duration,
}

pub fn measure(worker: &Worker, target: Target, sections: &[Vec<u8>]) -> Result<Timing> {
    let ours = Disassembler::new(target);
    let first_use = time(|| _ = black_box(ours.line(&[0; 4])));

    // Only the words that LLVM accepts are timed, so that both make the same text.
    let oracle = Oracle::new(worker, target)?;
    let words = sections
        .iter()
        .flat_map(|code| boundaries(ours, code).map(|offset| Word::new(&code[offset..], false)));
    let accepted = words.filter(|&word| oracle.read_verbatim(word).is_some());
    let code: Vec<[u8; PADDED_BYTES]> =
        accepted.map(|word| std::array::from_fn(|index| word.0[index])).collect();
    ensure!(!code.is_empty(), "there is no {target} instruction to time");

    let (mut theirs, mut out) = (worker.disassembler(target, false)?, String::new());
    let [mut llvm, mut text, mut line] = [Duration::ZERO; 3];
    for batch in code.chunks(BATCH) {
        llvm += fastest(batch, |code| _ = black_box(theirs.disassemble(code)));
        text += fastest(batch, |code| {
            out.clear();
            black_box((ours.write_text(code, &mut out), &out));
        });
        line += fastest(batch, |code| _ = black_box(ours.line(code)));
    }
    Ok(Timing { target: target.to_string(), instructions: code.len(), llvm, text, line, first_use })
}

fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn fastest<T>(batch: &[T], mut work: impl FnMut(&T)) -> Duration {
    (0..ROUNDS).map(|_| time(|| batch.iter().for_each(&mut work))).min().unwrap_or_default()
}
