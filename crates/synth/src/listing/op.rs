//! What an instruction does to a simulated wave, read from its text.

use wavesight_sqtt::{Category, Class, Cycle, Generation};

/// A unit that one instruction holds at a time. Each SIMD has the first three to itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Scalar,
    Vector,
    Matrix,
    Smem,
    Vmem,
    Lds,
}

/// The kinds of outstanding memory access. Each kind completes in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    Load,
    Store,
    Lds,
    Scalar,
}

/// A wait lasts until no more than so many accesses of these kinds are outstanding.
pub(crate) type Limit = (&'static [Counter], usize);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// For a matrix instruction, `weight` is its cycles. For any other, it multiplies the unit's
    /// cycles.
    Issue {
        unit: Unit,
        category: Category,
        weight: Cycle,
        counter: Option<Counter>,
    },
    /// A wait, or with no limits a no-op.
    Wait(Vec<Limit>),
    Branch {
        conditional: bool,
    },
    Call(u64),
    Return,
    Barrier,
    BarrierSignal,
    BarrierWait,
    End,
    Silent,
    Unsupported,
}

impl Op {
    pub fn of(text: &str, class: Class, generation: Generation) -> Self {
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
        let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
        let plain = |unit, category| Self::Issue { unit, category, weight: 1, counter: None };
        let memory = |unit, category, counter| {
            let weight = if has(&["x4", "b128", "2_b64"]) { 2 } else { 1 };
            Self::Issue { unit, category, weight, counter: Some(counter) }
        };
        let access = if has(&["store"]) { Counter::Store } else { Counter::Load };
        match class {
            Class::Salu if has(&["s_setpc", "s_set_pc"]) => Self::Return,
            // Only the hardware knows where these lead.
            Class::Salu if has(&["s_swap", "s_call"]) => Self::Unsupported,
            Class::Salu => plain(Unit::Scalar, Category::Salu),
            Class::Valu | Class::ScaledMatrix if has(&["mfma", "smfmac", "wmma"]) => {
                let weight = matrix_cycles(mnemonic, generation);
                Self::Issue { unit: Unit::Matrix, category: Category::Valu, weight, counter: None }
            }
            Class::Valu | Class::WideMove => plain(Unit::Vector, Category::Valu),
            Class::Smem => memory(Unit::Smem, Category::Smem, Counter::Scalar),
            Class::Lds => memory(Unit::Lds, Category::Lds, Counter::Lds),
            Class::Vmem if generation == Generation::Gfx9 && has(&["global_", "scratch_"]) => {
                memory(Unit::Vmem, Category::Flat, access)
            }
            Class::Vmem => memory(Unit::Vmem, Category::Vmem, access),
            Class::Flat => memory(Unit::Vmem, Category::Flat, access),
            Class::Bvh if generation != Generation::Gfx9 => {
                memory(Unit::Vmem, Category::Bvh, access)
            }
            Class::Immediate | Class::RegisterWait | Class::Signal => {
                Self::Wait(limits(mnemonic, operands, generation))
            }
            Class::Branch => Self::Branch { conditional: mnemonic != "s_branch" },
            Class::Barrier => Self::Barrier,
            Class::BarrierWait => Self::BarrierWait,
            Class::Message if has(&["s_barrier_signal"]) => Self::BarrierSignal,
            Class::Message => plain(Unit::Scalar, Category::Message),
            Class::EndProgram => Self::End,
            Class::Silent => Self::Silent,
            _ => Self::Unsupported,
        }
    }
}

/// A rule of thumb from the shape. It is exact for the common 16-bit forms of each generation.
fn matrix_cycles(mnemonic: &str, generation: Generation) -> Cycle {
    let by_shape = [("_4x4x", 8), ("_32x32x", 32)].into_iter().find(|s| mnemonic.contains(s.0));
    let slow =
        generation == Generation::Gfx11 || ["f32", "f64"].iter().any(|t| mnemonic.ends_with(t));
    by_shape.map_or(16, |(_, cycles)| cycles) << u32::from(slow)
}

fn limits(mnemonic: &str, operands: &str, generation: Generation) -> Vec<Limit> {
    let limit = |name: &str, most| {
        let counters: &[Counter] = match name {
            "vmcnt" if generation == Generation::Gfx9 => &[Counter::Load, Counter::Store],
            "vmcnt" | "loadcnt" => &[Counter::Load],
            "vscnt" | "storecnt" => &[Counter::Store],
            "lgkmcnt" => &[Counter::Lds, Counter::Scalar],
            "dscnt" => &[Counter::Lds],
            "kmcnt" => &[Counter::Scalar],
            _ => return None,
        };
        Some((counters, most))
    };
    if mnemonic == "s_waitcnt" {
        let named = operands.split_whitespace().filter_map(|one| one.split_once('('));
        return named
            .filter_map(|(name, n)| limit(name, number(n.trim_end_matches(')'))))
            .collect();
    }
    // The last counter of the mnemonic has the lowest byte of the operand.
    let bytes = number(operands.rsplit(' ').next().unwrap_or_default()).to_le_bytes();
    mnemonic.rsplit('_').zip(bytes).filter_map(|(name, most)| limit(name, most.into())).collect()
}

/// A missing operand counts as 0.
fn number(text: &str) -> usize {
    text.strip_prefix("0x").map_or(text.parse(), |hex| usize::from_str_radix(hex, 16)).unwrap_or(0)
}
