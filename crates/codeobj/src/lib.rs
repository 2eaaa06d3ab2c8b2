//! Reads AMD GPU code objects: ELF, bundles, kernel resources and DWARF.
