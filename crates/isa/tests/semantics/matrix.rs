//! The cycles and the arithmetic of matrix instructions.

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::process::Command;

use wavesight_isa::{PipeCycles, Unit};

use super::*;

fn matrix_cycles(text: &str, target: Option<&str>) -> Option<u8> {
    match on(target.unwrap_or("gfx9"), text).pipe_cycles? {
        PipeCycles::Fixed(cycles) => Some(cycles),
        _ => None,
    }
}

#[test]
fn a_scaled_wmma_loads_its_scales_before_it_takes_the_pipe() {
    let cycles = |text| on("gfx1250", text).pipe_cycles;
    assert_eq!(cycles("v_wmma_scale16_f32_32x16x128_f4"), Some(PipeCycles::TracedAfter(1)));
    assert_eq!(cycles("v_wmma_f32_32x16x128_f4"), Some(PipeCycles::TracedAfter(0)));
    assert_eq!(cycles("v_wmma_ld_scale_paired_b32"), None);
}

/// AMD states each GPU's peak for each type. No opcode may exceed it, and some must reach it.
#[test]
fn flops_over_cycles_give_the_peak_rates() {
    for (target, simds, ending, per_cu_and_cycle) in [
        ("gfx908", 4, "f32", 256),
        ("gfx908", 4, "bf16", 512),
        ("gfx908", 4, "i8", 1024),
        ("gfx90a", 4, "bf16_1k", 1024),
        ("gfx90a", 4, "f64", 256),
        ("gfx942", 4, "_f16", 2048),
        ("gfx942", 4, "_f32", 256),
        ("gfx950", 4, "_f16", 4096),
        ("gfx950", 4, "f8f6f4", 8192),
        ("gfx1100", 2, "_f16", 512),
    ] {
        let all = opcodes(Target::from_name(target).unwrap()).into_iter().map(|(_, name)| name);
        let dense = all.filter(|name| name.ends_with(ending) && !name.contains("smfmac"));
        let rates = dense.filter_map(|name| {
            let cycles = matrix_cycles(&name, Some(target))?;
            Some(on(target, &name).flops.of_wave(64).unwrap() * simds / u64::from(cycles))
        });
        assert_eq!(rates.max(), Some(per_cu_and_cycle), "{target} {ending}");
    }
}

#[test]
fn no_opcode_exceeds_the_rate_of_its_type() {
    for (target, simds) in
        [("gfx908", 4), ("gfx90a", 4), ("gfx942", 4), ("gfx950", 4), ("gfx1100", 2)]
    {
        let (mut reached, mut rates) = (BTreeSet::new(), BTreeSet::new());
        for (_, name) in opcodes(Target::from_name(target).unwrap()) {
            let Some(cycles) = matrix_cycles(&name, Some(target)) else { continue };
            let own = on(target, &name).flops.of_wave(64).unwrap() * simds / u64::from(cycles);
            let rate = u64::from(gpu(target).matrix_rate(&name).unwrap());
            assert!(own <= rate, "{target} {name}: {own} against {rate}");
            reached.insert(own);
            rates.insert(rate);
        }
        assert!(rates.len() > 1 && rates.is_subset(&reached), "{target}: {rates:?}, {reached:?}");
    }
}

#[test]
fn a_rate_needs_models_that_agree() {
    for (name, text, rate) in [
        ("gfx950", "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0", Some(4096)),
        ("gfx9-4-generic", "v_mfma_f32_16x16x16_f16", None),
        ("gfx9-4-generic", "v_mfma_f32_16x16x4_f32", Some(256)),
        ("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3] cbsz:4 blgp:2", Some(16_384)),
        ("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3] cbsz:4", Some(8192)),
        ("gfx950", "v_mfma_f32_16x16x8_xf32", None),
        ("gfx950", "v_add_f32", None),
        ("gfx1201", "v_wmma_f32_16x16x16_fp8_bf8", Some(2048)),
        ("gfx1201", "v_swmmac_i32_16x16x64_iu4", Some(8192)),
        ("gfx12", "v_wmma_f32_16x16x16_f16", None),
        ("gfx1250", "v_wmma_f32_16x16x32_f16", None),
    ] {
        assert_eq!(gpu(name).matrix_rate(text), rate, "{name} {text}");
    }
}

#[test]
fn blocks_multiply_the_flops() {
    for (target, text, flops) in [
        ("gfx942", "v_mfma_f32_32x32x4_2b_f16", 16_384),
        ("gfx90a", "v_mfma_f32_32x32x4f16", 16_384),
        ("gfx90a", "v_mfma_f32_32x32x4bf16", 8_192),
        ("gfx90a", "v_mfma_f32_4x4x4bf16_1k", 2_048),
        ("gfx90a", "v_mfma_f64_4x4x4f64", 512),
        ("gfx1200", "v_swmmac_f32_16x16x32_f16", 16_384),
    ] {
        assert_eq!(on(target, text).flops, Amount::PerWave(flops), "{text}");
    }
}

#[test]
fn an_eight_bit_operand_doubles_the_cycles() {
    let cycles = |modifiers| {
        let text = format!("v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:7], 0 {modifiers}");
        matrix_cycles(&text, Some("gfx950")).unwrap()
    };
    let formats = ["cbsz:4 blgp:2", "cbsz:4", "blgp:4", "cbsz:1 blgp:4", ""];
    assert_eq!(formats.map(cycles), [16, 32, 32, 32, 32]);
}

#[test]
fn nothing_is_guessed() {
    assert_eq!(matrix_cycles("v_mfma_f32_64x64x8_f16 a0", Some("gfx950")), None);
    assert_eq!(matrix_cycles("v_mfma_f32_16x16x32_f16 a0", Some("gfx942")), None);
    assert_eq!(matrix_cycles("v_mfma_f32_16x16x32_f16 a0", None), Some(16));
    assert_eq!(matrix_cycles("v_mfma_f64_16x16x4_f64 a0", None), None);
}

fn run(command: &str, input: &str) -> String {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    file.rewind().unwrap();
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).stdin(file).output();
    String::from_utf8(output.expect(command).stdout).unwrap()
}

/// The matrix instructions that LLVM finds among the 128 opcodes of the format `first_word`.
fn matrix_instructions(target: &str, first_word: u32, second_word: u32) -> Vec<String> {
    let encode = |opcode: u32| {
        let words = u64::from(first_word | opcode << 16) | u64::from(second_word) << 32;
        format!("{:?}\n", words.to_le_bytes())
    };
    let command = format!("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={target} --disassemble");
    let text = run(&command, &String::from_iter((0..128).map(encode)));
    text.lines()
        .map(str::trim)
        .filter(|line| on(target, line).unit == Unit::Matrix)
        .map(String::from)
        .collect()
}

#[test]
#[ignore = "needs llvm-mc-22 and llvm-mca-22"]
fn every_opcode_that_llvm_knows_has_the_cycles_of_its_scheduling_model() {
    for (target, opcodes) in [("gfx908", 20), ("gfx90a", 27), ("gfx942", 46), ("gfx950", 66)] {
        let instructions = matrix_instructions(target, 0xd380_0000, 0x0402_0100);
        let command = format!(
            "llvm-mca-22 -mtriple=amdgcn-amd-amdhsa -mcpu={target} -all-views=false \
             -instruction-info -iterations=1"
        );
        let table = run(&command, &instructions.join("\n"));
        let rows =
            Vec::from_iter(table.lines().filter_map(|row| Some(row.split_at(row.find("v_")?))));
        assert_eq!(rows.len(), opcodes, "{target}");
        for (figures, text) in rows {
            let passes: f64 = figures.split_whitespace().nth(2).unwrap().parse().unwrap();
            // llvm-mca gives the cycles for four-bit operands, whatever the format.
            let narrow = format!("{text} cbsz:4 blgp:4");
            let cycles = matrix_cycles(&narrow, Some(target)).map(f64::from);
            assert_eq!(cycles, Some(4.0 * passes), "{target}: {text}");
        }
    }
    // LLVM's model has no cycles for these, so only the list is compared.
    let wmma = matrix_instructions("gfx1100", 0xcc00_0000, 0x1c02_0100);
    assert_eq!(wmma.iter().filter_map(|text| matrix_cycles(text, Some("gfx1100"))).count(), 6);
    assert_eq!(wmma.len(), 6);
}
