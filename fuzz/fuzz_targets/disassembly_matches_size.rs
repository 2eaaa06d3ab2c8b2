//! An instruction's size and text agree, and depend on no byte beyond the longest instruction.

#![no_main]

use libfuzzer_sys::fuzz_target;
use wavesight_isa::{Disassembler, MAX_INSTRUCTION_BYTES, Target};

fuzz_target!(|input: &[u8]| {
    let [choice, code @ ..] = input else { return };
    let targets: Vec<_> = Target::all().collect();
    let target = targets[usize::from(choice / 2) % targets.len()];
    let disassembler = Disassembler::new(target).with_wave64(choice % 2 == 1);
    let read = |code| {
        let mut text = String::new();
        let (size, line) = (disassembler.write_text(code, &mut text), disassembler.line(code));
        assert_eq!(size, line.map(|line| line.size));
        assert_eq!(text.is_empty(), size.is_none());
        line.map(|line| (line, text))
    };
    let Some((line, text)) = read(code) else {
        return assert!(code.len() < MAX_INSTRUCTION_BYTES);
    };
    let size = line.size as usize;
    assert!(size.is_multiple_of(4) && (4..=MAX_INSTRUCTION_BYTES).contains(&size));
    assert!(text.bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{text:?}");
    assert!(size <= code.len());
    // Some words are told from the start of a longer instruction only by what follows them.
    assert_eq!(read(&code[..code.len().min(MAX_INSTRUCTION_BYTES)]), Some((line, text)));
});
