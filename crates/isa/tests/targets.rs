//! Naming targets.

use wavesight_isa::{Disassembler, Gpu, PipeCycles, Semantics, Target, TargetError};
use wavesight_sqtt::Generation;

#[test]
fn flags_and_names_lead_to_the_same_target() {
    for target in Target::all() {
        assert_eq!(Target::from_name(target.name()), Ok(target));
        assert_eq!(
            Target::from_elf_flags(0x0100_0f00 | u32::from(target.machine_id())),
            Ok(target)
        );
    }
    assert_eq!(Target::from_elf_flags(0x54c), Target::from_name("gfx942:sramecc+:xnack-"));
    assert_eq!(Target::from_elf_flags(0x40).unwrap().llvm_cpu(), "gfx942");
    assert_eq!(Target::from_elf_flags(0x5a).unwrap().generation(), Generation::Mi400);
}

#[test]
fn old_and_new_machines_are_told_apart() {
    assert_eq!(Target::from_elf_flags(0x2a), Err(TargetError::TooOld { id: 0x2a }));
    assert_eq!(Target::from_elf_flags(0x3c), Err(TargetError::TooOld { id: 0x3c }));
    assert_eq!(Target::from_elf_flags(0x50), Err(TargetError::TooNew { id: 0x50 }));
    assert_eq!(Target::from_elf_flags(0x100), Err(TargetError::Unspecified));
    assert!(Target::from_elf_flags(0x50).unwrap_err().to_string().contains("0x50"));
    assert!(Target::from_name("gfx803").unwrap_err().to_string().contains("gfx803"));
}

#[test]
fn gfx1170_has_its_own_matrix_instructions_at_an_unknown_rate() {
    let text = |flags| {
        let (code, mut text) = (0x1C02_0902_CC40_4008_u64.to_le_bytes(), String::new());
        Disassembler::new(Target::from_elf_flags(flags).unwrap()).write_text(&code, &mut text);
        text
    };
    let (old, new) = (text(0x57), text(0x5d));
    assert_eq!(old, "v_wmma_f32_16x16x16_f16 v[8:15], v[2:9], v[4:11], v[0:7]");
    assert_eq!(new, "v_wmma_f32_16x16x16_f16 v[8:15], v[2:5], v[4:7], v[0:7]");
    assert_eq!([0x5c, 0x5e, 0x62].map(text), [&new; 3].map(String::clone));
    let facts = |name, text: &str| {
        let gpu = Gpu::from_name(name).unwrap().that_can_run([text]);
        (Semantics::of(text, gpu).pipe_cycles, gpu.matrix_rate(text))
    };
    for (name, text) in [("gfx1154", &old), ("gfx11", &old)] {
        assert_eq!(facts(name, text), (Some(PipeCycles::Fixed(32)), Some(512)), "{name}");
    }
    for (name, text) in [("gfx1170", &new), ("gfx11", &new)] {
        assert_eq!(facts(name, text), (Some(PipeCycles::Unknown), None), "{name}");
    }
}
