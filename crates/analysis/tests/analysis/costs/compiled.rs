//! The waits that LLVM generates, held against what our rules say that they release.

use std::process::Command;
use wavesight_model::released_by_waits;

use wavesight_isa::{Gpu, Operation, Semantics, mnemonic};

use super::*;

/// Each kernel issues several loads, and then uses their results one at a time.
const KERNELS: &str = r#"
#define BARRIER __builtin_amdgcn_sched_barrier(0);
#define USE(x) BARRIER __asm__ volatile("; use %0" :: "v"(x));
#define LANE __builtin_amdgcn_workitem_id_x()
#define LOAD_3(p) BARRIER int a = p[LANE]; BARRIER int b = p[LANE + 999]; BARRIER int c = p[LANE + 1999];
kernel void from_global(global int *p) { LOAD_3(p) USE(a) USE(b) USE(c) }
kernel void from_lds(local int *p) { LOAD_3(p) USE(a) USE(b) USE(c) }
kernel void from_flat(ulong address) { int *p = (int *)address; LOAD_3(p) USE(a) USE(b) USE(c) }
kernel void from_scratch(uint address) {
    private int *p = (private int *)address;
    LOAD_3(p) USE(a) USE(b) USE(c)
}
kernel void among_stores(global int *p, global int *q, local int *l) {
    BARRIER int a = p[LANE]; BARRIER q[LANE] = 1;
    BARRIER int b = __atomic_fetch_add(q + LANE + 99, 1, __ATOMIC_RELAXED);
    BARRIER __atomic_fetch_add(q + LANE + 199, 1, __ATOMIC_RELAXED);
    BARRIER int c = l[LANE]; BARRIER l[LANE + 99] = 1; BARRIER int d = p[LANE + 999];
    USE(a) USE(c) USE(b) USE(d)
}
"#;

/// The instructions of each kernel, with a line `use vN` wherever the source uses a result.
fn compile(target: &str) -> Vec<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("kernels.cl");
    fs::write(&source, KERNELS).unwrap();
    let flags = "--target=amdgcn-amd-amdhsa -nogpulib -cl-std=CL2.0 -O2 -S -o -".split(' ');
    let output = Command::new("clang-22")
        .args(flags)
        .arg(format!("-mcpu={target}"))
        .arg(source)
        .output()
        .expect("clang-22");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap().replace("; use", "use");
    // Clang also emits each kernel's body as a function, which does not end the program.
    let bodies = text.split(".type").filter(|body| body.contains("s_endpgm")).map(|body| {
        let lines = body.lines().map(|line| line.split(';').next().unwrap().trim());
        lines.filter(|line| line.starts_with(char::is_lowercase)).map(String::from).collect()
    });
    bodies.collect()
}

fn first_operand(text: &str) -> Option<&str> {
    text.split([' ', ',']).nth(1)
}

#[test]
#[ignore = "needs clang-22"]
fn a_wait_links_to_the_load_whose_result_is_used_next() {
    for target in
        ["gfx906", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1250"]
    {
        let (gpu, kernels) = (Gpu::from_name(target).unwrap(), compile(target));
        let mut linked = 0;
        for lines in &kernels {
            let links = released_by_waits(lines, gpu.generation());
            let fills = |index: usize, register| {
                let access = Semantics::of(&lines[index], gpu).access;
                access.is_some_and(|it| it.operation != Operation::Store)
                    && first_operand(&lines[index]) == register
            };
            for used in (0..lines.len()).filter(|&index| mnemonic(&lines[index]) == "use") {
                let place = format!("{target}, line {used} of {lines:#?}");
                let register = first_operand(&lines[used]);
                let load = (0..used).rfind(|&index| fills(index, register)).expect(&place);
                let link = links.iter().rfind(|(wait, all)| *wait < used && all.contains(&load));
                let (wait, released) = link.expect(&place);
                // LLVM waits no longer than it must, so where loads keep their order, this load is
                // the youngest that the wait releases.
                if Semantics::of(&lines[load], gpu).raises.unwrap().in_order {
                    assert_eq!((*wait, released.iter().max()), (used - 1, Some(&load)), "{place}");
                    linked += 1;
                }
            }
        }
        assert_eq!(
            (kernels.len(), linked),
            (5, if target.starts_with("gfx9") { 13 } else { 16 }),
            "{target}"
        );
    }
}
