//! Random simulations of random programs with nested loops, skips, calls and barriers.

use proptest::prelude::*;
use wavesight_sqtt::Generation;
use wavesight_synth::{Branch, Kernel, Listing, Resources, Simulation};

const INSTRUCTIONS: &[&str] = &[
    "v_add_f32",
    "v_wmma_f32_16x16x16_f16",
    "s_add_u32",
    "s_load_b32",
    "global_load_b128",
    "buffer_store_b32",
    "flat_load_b32",
    "ds_load_b32",
    "ds_store_b128",
    "s_nop 0",
    "s_waitcnt vmcnt(0)",
    "s_waitcnt vmcnt(2) lgkmcnt(1)",
    "s_delay_alu",
    "s_sendmsg",
    "s_swappc_b64 helper",
];

#[derive(Clone, Debug)]
enum Statement {
    Instruction(&'static str),
    Barrier,
    Loop(Vec<Statement>),
    /// Skipped by some waves, some of the time.
    Optional(Vec<&'static str>),
}

fn statements() -> impl Strategy<Value = Vec<Statement>> {
    let instruction = || prop::sample::select(INSTRUCTIONS);
    let leaf = prop_oneof![
        8 => instruction().prop_map(Statement::Instruction),
        1 => Just(Statement::Barrier),
        1 => prop::collection::vec(instruction(), 0..4).prop_map(Statement::Optional),
    ];
    let statement = leaf.prop_recursive(2, 12, 4, |inner| {
        prop::collection::vec(inner, 0..6).prop_map(Statement::Loop)
    });
    prop::collection::vec(statement, 0..8)
}

fn assemble(statements: &[Statement], generation: Generation, lines: &mut Vec<String>) {
    for statement in statements {
        let label = format!("line{}", lines.len());
        match statement {
            Statement::Instruction(text) => lines.push((*text).to_owned()),
            Statement::Barrier if generation < Generation::Gfx12 => lines.push("s_barrier".into()),
            // The scalar instruction leaves a wave just one reading of its waits.
            Statement::Barrier => lines.push("s_barrier_signal\ns_barrier_wait\ns_add_u32".into()),
            Statement::Loop(body) => {
                lines.push(format!("{label}:"));
                assemble(body, generation, lines);
                lines.push(format!("s_cbranch_scc1 {label}"));
            }
            Statement::Optional(body) => {
                lines.push(format!("s_cbranch_execz {label}\n{}\n{label}:", body.join("\n")));
            }
        }
    }
}

fn kernel(generation: Generation, statements: &[Statement]) -> Kernel {
    let mut lines = vec!["s_mov_b32".to_owned()];
    assemble(statements, generation, &mut lines);
    lines.push("s_endpgm\nhelper:\nv_mul_f32\ns_setpc_b64".into());
    let listing = Listing::parse(generation, &lines.join("\n")).unwrap();
    let skips = listing.rows().iter().filter(|row| row.text.starts_with("s_cbranch_execz"));
    let branches = skips.map(|row| (row.address, Branch::Percent(50))).collect();
    Kernel { branches, iterations: 3, ..Kernel::new(listing) }
}

/// One or two dispatches, each of its own code object.
pub fn simulations() -> impl Strategy<Value = Simulation> {
    let launch = (statements(), 1..8u32, 1..9u32, prop::sample::select(&[64, 256][..]));
    let launches = prop::collection::vec(launch, 1..3);
    (super::generations(), launches, 0..2u8, any::<(bool, bool, u64)>()).prop_map(
        |(generation, launches, target_cu, (markers, mute_barrier_waits, seed))| {
            let launch =
                |(id, (statements, workgroups, waves, vgprs)): (u64, (Vec<_>, u32, u32, _))| {
                    let workgroup_size = [64 * waves, 1, 1];
                    Kernel {
                        code_object: id,
                        load_address: id << 32,
                        workgroups: workgroups + 1,
                        resources: Resources { workgroup_size, vgprs, ..Resources::default() },
                        ..kernel(generation, &statements)
                    }
                };
            let kernels: Vec<_> = (1..).zip(launches).map(launch).collect();
            let mut simulation = Simulation::new(kernels[0].clone());
            simulation.machine.target_cu = target_cu;
            Simulation { kernels, markers, mute_barrier_waits, seed, ..simulation }
        },
    )
}
