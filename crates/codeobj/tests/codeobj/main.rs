//! Tests of the public interface, on files that `build` makes and on the example's code object.

mod allocations;
mod build;
mod containers;
mod damage;
mod kernels;
mod names;
mod real;
mod source;
mod symbols;

use std::path::{Path, PathBuf};

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A linked gfx942 kernel with DWARF, from clang.
fn example() -> Vec<u8> {
    std::fs::read(workspace().join("examples/gemm/simulated_gfx942_code_object_id_1.out")).unwrap()
}

#[test]
fn a_code_object_can_be_shared_between_threads() {
    let object = wavesight_codeobj::CodeObject::from_bytes("gemm", example()).unwrap();
    let name = std::thread::spawn(move || {
        std::thread::scope(|scope| scope.spawn(|| object.kernels()[0].name.clone()).join())
    });
    assert_eq!(name.join().unwrap().unwrap(), "gemm");
}
