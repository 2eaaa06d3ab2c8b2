//! The code objects that are made without a compiler.

use std::process::Command;

use wavesight_codeobj::CodeObject;
use wavesight_isa::Target;
use wavesight_synth::{Elf, Listing, Resources, TiledLoop};

fn with_every_instruction() -> TiledLoop {
    TiledLoop { slow_wave_adds: 3, ..TiledLoop::default() }
}

#[test]
fn the_reader_finds_each_kernel_with_its_code_and_resources() {
    for name in ["gfx906", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"] {
        let mut elf = Elf::new(Target::from_name(name).unwrap());
        let resources = Resources { vgprs: 96, lds_bytes: 4096, ..Resources::default() };
        elf.add_kernel("first", &[1, 2, 3], Resources::default());
        assert_eq!(elf.add_kernel("second", &[0x0403_0201], resources), 0x1100);

        let object = CodeObject::from_bytes(name, elf.to_bytes()).unwrap();
        assert_eq!(object.target().unwrap().name(), name);
        assert_eq!(object.code_at(0x1100), Some(&[1, 2, 3, 4][..]));
        let found: Vec<_> = object.kernels().iter().map(|k| (&*k.name, k.entry, k.size)).collect();
        assert_eq!(found, [("first", 0x1000, 12), ("second", 0x1100, 4)]);
        assert_eq!(object.kernels()[1].resources.vgprs, Some(96));
        assert!(object.warnings().is_empty(), "{:?}", object.warnings());
    }
}

#[test]
fn our_disassembler_finds_the_lines_of_the_tiled_loop() {
    let (elf, kernel) = with_every_instruction().build().unwrap();
    let read = Listing::disassemble(TiledLoop::target(), Listing::START, elf.text()).unwrap();
    let lines = |listing: &Listing| listing.rows().iter().map(|row| row.line).collect::<Vec<_>>();
    assert_eq!(lines(&read), lines(&kernel.listing));
}

#[test]
#[ignore = "needs llvm-objdump-22"]
fn llvm_reads_the_tiled_loop_as_its_listing_says() {
    let (elf, kernel) = with_every_instruction().build().unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, elf.to_bytes()).unwrap();
    let dump = Command::new("llvm-objdump-22").arg("-d").arg(file.path()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&dump.stderr), "");

    let text = String::from_utf8(dump.stdout).unwrap();
    let read = Listing::from_objdump(kernel.listing.generation(), &text).unwrap();
    assert_eq!(read.rows(), kernel.listing.rows());
    assert_eq!(read.label("tiled_loop").unwrap(), kernel.entry);
}
