//! A kernel's resources in words.

use wavesight_codeobj::Resources;

/// Labels and their texts, for the groups of which the file says anything.
pub fn describe(resources: &Resources) -> Vec<(&'static str, String)> {
    let count = |value: Option<u32>, unit: &str| value.map(|value| format!("{value} {unit}"));
    let if_any = |value: Option<u32>, unit| count(value.filter(|&value| value > 0), unit);
    let flag = |value: Option<bool>, text: &str| (value == Some(true)).then(|| text.to_owned());
    let registers = |used: Option<u32>, allocated: Option<u32>, unit| match (used, allocated) {
        (Some(used), Some(allocated)) => Some(format!("{used} {unit} ({allocated} allocated)")),
        (None, allocated) => count(allocated, &format!("{unit} allocated")),
        (used, None) => count(used, unit),
    };
    let groups = [
        (
            "launch",
            vec![
                resources.wave_size.map(|size| format!("wave{size}")),
                resources.max_workgroup_size.map(|size| format!("workgroups of up to {size}")),
                flag(resources.wgp_mode, "WGP mode"),
                count(resources.argument_bytes, "bytes of arguments"),
                if_any(resources.preloaded_argument_dwords, "dwords preloaded"),
            ],
        ),
        (
            "registers",
            vec![
                registers(resources.vgprs, resources.allocated_vgprs, "VGPRs"),
                if_any(resources.agprs, "AGPRs"),
                registers(resources.sgprs, resources.allocated_sgprs, "SGPRs"),
            ],
        ),
        (
            "spills",
            vec![if_any(resources.vgpr_spills, "VGPRs"), if_any(resources.sgpr_spills, "SGPRs")],
        ),
        (
            "memory",
            vec![
                count(resources.lds_bytes, "bytes of static LDS"),
                count(resources.scratch_bytes, "bytes of scratch per work-item"),
                flag(resources.dynamic_stack, "dynamic stack"),
            ],
        ),
    ];
    let join = |facts: Vec<Option<String>>| facts.into_iter().flatten().collect::<Vec<_>>();
    let groups = groups.into_iter().map(|(label, facts)| (label, join(facts).join(", ")));
    groups.filter(|(_, text)| !text.is_empty()).collect()
}
