//! Naming targets.

use wavesight_isa::{Target, TargetError};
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
