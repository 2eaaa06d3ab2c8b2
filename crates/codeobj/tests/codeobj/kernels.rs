//! Descriptors and metadata.

use serde_json::json;
use wavesight_codeobj::{CodeObject, ErrorKind, Resources};

use crate::build::{Elf, FUNCTION, GFX900, GFX942, GFX1100, GFX1250, NO_TYPE, OBJECT};

const WAVE32: u32 = 1 << 10;

/// One kernel `k` at address 256, whose descriptor has these (byte offset, dword) fields.
fn elf(machine: u8, fields: &[(usize, u32)]) -> Elf {
    let mut descriptor = [0; 64];
    for &(offset, value) in fields {
        descriptor[offset..][..4].copy_from_slice(&value.to_le_bytes());
    }
    let mut elf = Elf::gpu(machine);
    let (text, rodata) = (elf.code(".text", &[0; 1024]), elf.data(".rodata", &descriptor));
    elf.symbol("helper", FUNCTION, text, 0, 256);
    elf.symbol("k", NO_TYPE, text, 256, 0);
    elf.symbol("k.kd", OBJECT, rodata, 0, 64);
    elf
}

fn open(elf: Elf) -> CodeObject {
    CodeObject::from_bytes("f", elf.finish()).unwrap()
}

fn resources(machine: u8, fields: &[(usize, u32)]) -> Resources {
    open(elf(machine, fields)).kernels()[0].resources.clone()
}

#[test]
fn a_descriptor_is_what_makes_a_kernel() {
    let object = open(elf(GFX942, &[(0, 4096), (4, 16), (8, 24)]));
    let [kernel] = object.kernels() else { panic!("{:?}", object.kernels()) };
    assert_eq!((&*kernel.name, kernel.address, kernel.size, kernel.entry), ("k", 256, 768, 256));
    let Resources { lds_bytes, scratch_bytes, argument_bytes, vgprs, .. } = kernel.resources;
    assert_eq!([lds_bytes, scratch_bytes, argument_bytes], [4096, 16, 24].map(Some));
    assert_eq!(vgprs, None);
    assert_eq!(
        [255, 256, 1023, 1024].map(|at| object.kernel_at(at).is_some()),
        [false, true, true, false]
    );
}

#[test]
fn waves_skip_the_prologue_if_arguments_are_preloaded() {
    let object = open(elf(GFX942, &[(56, 14 << 16)]));
    assert_eq!(object.kernels()[0].entry, 512);
    assert_eq!(object.kernels()[0].resources.preloaded_argument_dwords, Some(14));
}

#[test]
fn gfx1250_preloads_arguments_without_a_prologue() {
    assert_eq!(open(elf(GFX1250, &[(56, 14 << 16)])).kernels()[0].entry, 256);
}

#[test]
fn registers_are_counted_in_each_familys_units() {
    let allocated = |machine, properties| {
        let found = resources(machine, &[(44, 5), (48, 1 << 29 | 2 << 6 | 9), (56, properties)]);
        (found.allocated_vgprs, found.allocated_sgprs, found.first_agpr, found.wgp_mode)
    };
    assert_eq!(allocated(GFX900, 0), (Some(40), Some(24), None, None));
    assert_eq!(allocated(GFX942, 0), (Some(80), Some(24), Some(24), None));
    assert_eq!(allocated(GFX1100, 0), (Some(40), None, None, Some(true)));
    assert_eq!(allocated(GFX1100, WAVE32), (Some(80), None, None, Some(true)));
    assert_eq!(allocated(GFX1250, WAVE32), (Some(160), None, None, None));
}

#[test]
fn a_device_function_has_the_wave_size_of_the_kernels() {
    assert_eq!(open(elf(GFX1100, &[(56, WAVE32)])).wave_size_at(0), Some(32));
    assert_eq!(open(elf(GFX1100, &[])).wave_size_at(0), Some(64));
}

#[test]
fn the_kernels_of_all_notes_are_joined() {
    let mut elf = elf(GFX942, &[]);
    let k = json!({".symbol": "k.kd", ".vgpr_count": 37, ".sgpr_spill_count": 2, ".new": [{}]});
    elf.metadata(&json!({"amdhsa.kernels": [k]}));
    elf.metadata(&json!({"amdhsa.kernels": [{".name": "other", ".vgpr_count": 1}]}));
    let object = open(elf);
    let resources = &object.kernels()[0].resources;
    assert_eq!(
        (resources.vgprs, resources.sgpr_spills, resources.agprs),
        (Some(37), Some(2), None)
    );
    assert_eq!(object.warnings(), []);
}

#[test]
fn a_damaged_note_leaves_the_descriptor() {
    let deep = [&b"\x81\xa1x"[..], &[0x91; 100_000]].concat();
    for note in [&b"\x81\xaeamdhsa.kernels\xdd\xff\xff\xff\xff"[..], &deep] {
        let mut elf = elf(GFX942, &[(0, 512)]);
        elf.note(note);
        let object = open(elf);
        assert_eq!(object.kernels()[0].resources.lds_bytes, Some(512));
        assert!(object.warnings()[0].to_string().starts_with("f: damaged metadata note: "));
    }
}

#[test]
fn an_unknown_gpu_has_everything_but_a_target() {
    let mut elf = elf(0x77, &[(0, 512)]);
    elf.metadata(&json!({"amdhsa.target": "amdgcn-amd-amdhsa--gfx1400:xnack-"}));
    let object = open(elf);
    let error = object.target().unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("0x77"));
    assert_eq!(object.target_name(), "gfx1400");
    let resources = &object.kernels()[0].resources;
    assert_eq!((resources.lds_bytes, resources.allocated_vgprs), (Some(512), None));
}

#[test]
fn a_graphics_pipeline_has_shaders_and_a_hash() {
    let mut elf = Elf::gpu(GFX1100);
    let text = elf.code(".text", &[0; 512]);
    elf.symbol("_amdgpu_ps_main", FUNCTION, text, 256, 64);
    let stage = json!({".entry_point": "_amdgpu_ps_main", ".vgpr_count": 12, ".lds_size": 128,
        ".wavefront_size": 64});
    let pipeline =
        json!({".internal_pipeline_hash": [u64::MAX, 2], ".hardware_stages": {".ps": stage}});
    elf.metadata(&json!({"amdpal.pipelines": [pipeline]}));
    let object = open(elf);
    assert_eq!(object.pipeline_hash(), Some([u64::MAX, 2]));
    let shader = object.kernel_at(300).unwrap();
    let Resources { vgprs, lds_bytes, wave_size, .. } = shader.resources;
    assert_eq!((shader.entry, [vgprs, lds_bytes, wave_size]), (256, [12, 128, 64].map(Some)));
}
