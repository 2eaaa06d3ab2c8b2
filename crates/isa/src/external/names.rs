//! Names of GPUs that have no built-in tables.

use crate::Target;

/// Machine ids outside [`Target::all`] that some LLVM can disassemble. Its C interface cannot
/// name an id, so this serves code objects whose metadata does not name the GPU either.
const OTHER_MACHINES: &[(u8, &str)] = &[
    (0x28, "gfx801"),
    (0x29, "gfx802"),
    (0x2a, "gfx803"),
    (0x2b, "gfx810"),
    (0x3c, "gfx805"),
    (0x50, "gfx1310"),
    (0x63, "gfx13-generic"),
];

pub(super) fn of_machine(machine_id: u8) -> Option<&'static str> {
    OTHER_MACHINES.iter().find(|(id, _)| *id == machine_id).map(|(_, name)| *name)
}

/// A target of the same family, whose instruction formats a new GPU probably shares.
pub(crate) fn nearest_target(name: &str) -> Option<Target> {
    const FAMILIES: &[(&str, &str)] = &[
        ("gfx125", "gfx1250"),
        ("gfx12", "gfx1201"),
        ("gfx11", "gfx1151"),
        ("gfx10", "gfx1030"),
        ("gfx9", "gfx950"),
    ];
    let (_, nearest) = FAMILIES.iter().find(|(prefix, _)| name.starts_with(prefix))?;
    Target::from_name(nearest).ok()
}
