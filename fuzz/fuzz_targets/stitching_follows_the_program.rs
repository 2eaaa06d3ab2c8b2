//! Whatever the program and the trace, a wave that is said to fit takes a path of the program.

#![no_main]

use libfuzzer_sys::fuzz_target;
use wavesight_fuzz::decoded::Decoded;
use wavesight_fuzz::input::TinyProgram;
use wavesight_sqtt::{Category, Class, Decoder, Instruction, Pc, Wave};

fuzz_target!(|input: &[u8]| {
    let Some((&words, trace)) = input.split_first_chunk() else { return };
    let (program, mut decoded) = (TinyProgram(words), Decoded::default());
    _ = Decoder::new().decode(trace, &mut |pc| program.line(pc), &mut decoded);
    decoded.waves.iter().for_each(|wave| check(wave, &program, trace.len() as u64));
});

fn check(wave: &Wave, program: &TinyProgram, trace_bytes: u64) {
    let executed = || wave.instructions.iter().filter(|it| it.category != Category::Context);
    for entry in executed().filter(|entry| !entry.pc.is_null()) {
        let class = program.line(entry.pc).unwrap().class;
        assert!(!matches!(class, Class::Silent | Class::Unknown), "{entry:?}");
        let branches = matches!(entry.category, Category::Jump | Category::Next);
        assert_eq!(branches, class == Class::Branch, "{entry:?}");
    }
    if let Some(misfit) = wave.misfit {
        assert!(misfit.index < wave.instructions.len(), "{misfit:?}");
        assert!((wave.offset..trace_bytes).contains(&misfit.offset), "{misfit:?}");
        return;
    }
    for (before, entry) in executed().zip(executed().skip(1)) {
        let anchors = wave.anchors.iter().map(|anchor| anchor.pc);
        let mut starts = successors(before, program).chain(anchors);
        assert!(starts.any(|start| leads_to(start, entry.pc, program)), "{before:?}, {entry:?}");
    }
}

fn successors(entry: &Instruction, program: &TinyProgram) -> impl Iterator<Item = Pc> {
    let line = program.line(entry.pc).unwrap();
    let jumps = entry.category == Category::Jump;
    let distance = if jumps { line.displacement } else { Some(line.size as i32) };
    // A gfx9 barrier has two entries.
    let again = (line.class == Class::Barrier).then_some(entry.pc);
    distance.map(|distance| advanced(entry.pc, distance)).into_iter().chain(again)
}

/// Whether only lines that may leave no entry lie between.
fn leads_to(start: Pc, end: Pc, program: &TinyProgram) -> bool {
    let next = |&pc: &Pc| {
        let line = program.line(pc)?;
        matches!(line.class, Class::Silent | Class::BarrierWait)
            .then(|| advanced(pc, line.size as i32))
    };
    std::iter::successors(Some(start), next).take(4 * TinyProgram::WORDS).any(|pc| pc == end)
}

fn advanced(pc: Pc, bytes: i32) -> Pc {
    Pc::new(pc.code_object, pc.address.wrapping_add_signed(bytes.into()))
}
