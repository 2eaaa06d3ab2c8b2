//! The counters and the bytes of memory instructions.

use wavesight_isa::{Operation, Space, Unit, WaitCounter};
use wavesight_sqtt::Generation;

use super::*;

#[test]
fn every_memory_opcode_of_every_target_has_an_entry() {
    for target in Target::all() {
        let mut checked = 0;
        for (format, name) in opcodes(target) {
            let semantics = on(target.name(), &name);
            let (space, unit) = match format.as_str() {
                "Smem" => (Space::Scalar, Unit::Smem),
                "Ds" if name.contains("bvh") => (Space::Lds, semantics.unit),
                "Ds" | "LdsDirect" => (Space::Lds, Unit::Lds),
                "Flat" => (Space::Flat, Unit::Vmem),
                "Scratch" => (Space::Scratch, Unit::Vmem),
                "Global" | "Buffer" | "TypedBuffer" | "Image" | "Sample" => {
                    (Space::Global, Unit::Vmem)
                }
                _ => {
                    assert_eq!(semantics.access, None, "{target} {name}");
                    continue;
                }
            };
            let access = semantics.access.unwrap_or_else(|| panic!("{target} lacks {name}"));
            assert_eq!((access.space, semantics.unit), (space, unit), "{target} {name}");
            assert_ne!(access.operation, Operation::Unknown, "{target} {name}");
            assert_eq!(semantics.raises.is_none(), name.contains("prefetch"), "{target} {name}");
            let moves_data =
                matches!(access.operation, Operation::Load | Operation::Store | Operation::Atomic);
            let has_descriptor =
                ["image", "format", "tensor", "block"].iter().any(|it| name.contains(it));
            let expected = (!moves_data || !has_descriptor).then_some(moves_data);
            assert_eq!(
                access.bytes.of_wave(32).map(|bytes| bytes > 0),
                expected,
                "{target} {name}"
            );
            checked += 1;
        }
        assert!(checked > 300, "{target} has {checked}");
    }
}

#[test]
fn every_wait_for_a_counter_names_one() {
    let mut checked = 0;
    for target in Target::all() {
        let names = opcodes(target).into_iter().map(|(_, name)| name);
        for name in names.filter(|name| name.starts_with("s_wait") && name.ends_with("cnt")) {
            let operand = if name == "s_waitcnt" { "lgkmcnt(0)" } else { "0x0" };
            let waits = on(target.name(), &format!("{name} {operand}")).waits;
            assert_eq!(waits.iter().count() == 0, name == "s_wait_xcnt", "{target} {name}");
            checked += 1;
        }
    }
    assert!(checked > 100, "{checked}");
}

#[test]
fn counters_follow_the_generation() {
    use WaitCounter::*;
    for (text, counters) in [
        ("global_store_b32 v0, v1, s[0:1]", [Load, Store, Store]),
        ("global_atomic_add_u32 v0, v1, s[0:1]", [Load, Store, Store]),
        ("global_atomic_add_u32 v2, v0, v1, s[0:1] th:TH_ATOMIC_RETURN", [Load, Load, Load]),
        ("image_msaa_load v[0:3], v0, s[0:7]", [Load, Load, Sample]),
        ("image_bvh_intersect_ray v[0:3], v0, s[0:3]", [Load, Load, Bvh]),
        ("s_buffer_load_b32 s0, s[0:3], 0x0", [Lds, Lds, Scalar]),
        ("ds_bvh_stack_rtn_b32 v0, v1, v2, v[4:7]", [Lds, Lds, Lds]),
    ] {
        let found = [Generation::Gfx9, Generation::Gfx11, Generation::Gfx12].map(|generation| {
            Semantics::of(text, Gpu::new(generation, None)).raises.unwrap().counter
        });
        assert_eq!(found, counters, "{text}");
    }
}

#[test]
fn bytes_come_from_the_mnemonic() {
    for (text, bytes) in [
        ("global_load_ubyte_d16_hi", Amount::PerLane(1)),
        ("buffer_load_d16_b16", Amount::PerLane(2)),
        ("buffer_load_dwordx3", Amount::PerLane(12)),
        ("ds_read2st64_b64", Amount::PerLane(16)),
        ("ds_store_2addr_stride64_b32", Amount::PerLane(8)),
        ("ds_read_b96_tr_b6", Amount::PerLane(12)),
        ("ds_load_tr16_b128", Amount::PerLane(16)),
        ("ds_bpermute_b32", Amount::PerLane(0)),
        ("flat_atomic_add_x2", Amount::PerLane(8)),
        ("global_atomic_pk_add_bf16", Amount::PerLane(4)),
        ("global_load_tr_b128", Amount::PerWave(512)),
        ("s_load_dwordx16", Amount::PerWave(64)),
        ("buffer_load_format_xyzw", Amount::Unknown),
    ] {
        assert_eq!(on("gfx1200", text).access.unwrap().bytes, bytes, "{text}");
    }
}

#[test]
fn only_a_load_from_vector_memory_goes_to_lds() {
    for (text, to_lds) in [
        ("buffer_load_dwordx4 v1, s[0:3], 0 offen sc0 lds", true),
        ("global_load_dword v[2:3], off lds", true),
        ("scratch_load_lds_dword v2, off", true),
        ("cluster_load_async_to_lds_b32 v1, v0, s[0:1]", true),
        ("tensor_load_to_lds s[0:3], s[4:11]", true),
        ("buffer_load_dword v0, v1, s[0:3], 0 offen", false),
        ("buffer_store_lds_dword s[4:7], s8 lds", false),
        ("global_store_async_from_lds_b32 v[2:3], v1, off", false),
        ("lds_direct_load v1", false),
    ] {
        assert_eq!(on("gfx950", text).access.unwrap().to_lds, to_lds, "{text}");
    }
}
