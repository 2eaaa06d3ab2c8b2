//! The counters of a wave's outstanding instructions: who raises them, and who waits for them.

use wavesight_sqtt::Generation;

use super::access::returns_old_value;
use super::{Access, Operation, Space, number};

/// A counter of outstanding instructions, by its name on gfx12.
///
/// Earlier GPUs fold several into one. There `vmcnt` is `Load`, `vscnt` is `Store`, and `lgkmcnt`
/// is `Lds`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WaitCounter {
    /// `bvhcnt`.
    Bvh,
    /// `expcnt`.
    Export,
    /// `samplecnt`.
    Sample,
    /// `kmcnt`.
    Scalar,
    /// `storecnt`.
    Store,
    /// `loadcnt`.
    Load,
    /// `tensorcnt`.
    Tensor,
    /// `asynccnt`.
    Async,
    /// `dscnt`.
    Lds,
}

use WaitCounter::*;

impl WaitCounter {
    /// Every counter, in the order of their numbers. A wait treats them in this order.
    pub const ALL: [Self; 9] = [Bvh, Export, Sample, Scalar, Store, Load, Tensor, Async, Lds];
}

/// The counters that an instruction raises when it issues, and lowers when it completes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Raises {
    /// The counter.
    pub counter: WaitCounter,
    /// A second counter that it raises, which may be the same one again.
    pub second: Option<WaitCounter>,
    /// Whether it completes after the earlier instructions on its counters.
    pub in_order: bool,
}

/// How the opcodes of one row of the table are counted.
#[derive(Clone, Copy)]
pub(super) enum Counting {
    Uncounted,
    /// On this counter, in order.
    On(WaitCounter),
    VectorMemory,
    Sampler,
    RayTracing,
    ScalarMemory,
    Message,
    /// The message and its reply each count once.
    MessageAndReply,
}

impl Counting {
    pub fn raises(
        self,
        access: Option<Access>,
        operands: &str,
        generation: Generation,
    ) -> Option<Raises> {
        let from_gfx12 = |new, old| if generation >= Generation::Gfx12 { new } else { old };
        let in_order = |counter| Raises { counter, second: None, in_order: true };
        let scalar = in_order(from_gfx12(Scalar, Lds));
        Some(match self {
            Self::Uncounted => return None,
            Self::On(counter) => in_order(counter),
            Self::Sampler => in_order(from_gfx12(Sample, Load)),
            Self::RayTracing => in_order(from_gfx12(Bvh, Load)),
            Self::ScalarMemory => Raises { in_order: false, ..scalar },
            Self::Message => scalar,
            Self::MessageAndReply => Raises { second: Some(scalar.counter), ..scalar },
            Self::VectorMemory => vector_memory(access?, operands, generation),
        })
    }
}

/// From gfx10 on, what returns no data has a counter of its own, and flat memory keeps its order.
fn vector_memory(access: Access, operands: &str, generation: Generation) -> Raises {
    let only_writes = match access.operation {
        Operation::Store => true,
        Operation::Atomic => !returns_old_value(operands),
        _ => false,
    };
    let (is_flat, is_gfx9) = (access.space == Space::Flat, generation == Generation::Gfx9);
    Raises {
        counter: if only_writes && !is_gfx9 { Store } else { Load },
        second: is_flat.then_some(Lds),
        in_order: !(is_flat && is_gfx9),
    }
}

/// The most that each counter may hold for a wait to end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WaitLimits {
    /// A bit for each counter that is waited for.
    named: u16,
    limits: [u8; WaitCounter::ALL.len()],
}

impl WaitLimits {
    /// Each counter that is waited for, with its limit.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (WaitCounter, u8)> {
        let mut named = self.named;
        std::iter::from_fn(move || {
            let index = named.trailing_zeros() as usize;
            named &= named.wrapping_sub(1);
            Some((*WaitCounter::ALL.get(index)?, self.limits[index]))
        })
    }

    /// Reads `s_waitcnt vmcnt(1)`, `s_waitcnt_vmcnt null, 0x1` or `s_wait_loadcnt 0x1`.
    pub(super) fn of(mnemonic: &str, operands: &str, generation: Generation) -> Self {
        let mut all = Self::default();
        let mut set = |name: &str, limit: Option<u32>| {
            let Some(limit) = limit else { return };
            for &counter in counters_called(name, generation) {
                all.named |= 1 << counter as u16;
                all.limits[counter as usize] = limit.try_into().unwrap_or(u8::MAX);
            }
        };
        let last = operands.rsplit([' ', ',']).next().and_then(number);
        match mnemonic.split('_').skip(2).collect::<Vec<_>>()[..] {
            [] => {
                let counts = operands.split([' ', '&', ',']).filter_map(|one| one.split_once('('));
                counts.for_each(|(name, limit)| set(name, number(limit.trim_end_matches(')'))));
            }
            ["idle"] => set("idle", Some(0)),
            [name] => set(name, last),
            [high, low, ..] => {
                set(high, last.map(|both| both >> 8 & 0x3F));
                set(low, last.map(|both| both & 0x3F));
            }
        }
        all
    }
}

/// On gfx12 an old name stands for all the counters that the old counter was split into.
fn counters_called(name: &str, generation: Generation) -> &'static [WaitCounter] {
    match name {
        "vmcnt" if generation >= Generation::Gfx12 => &[Load, Sample, Bvh],
        "lgkmcnt" if generation >= Generation::Gfx12 => &[Lds, Scalar],
        "vmcnt" | "loadcnt" => &[Load],
        "vscnt" | "storecnt" => &[Store],
        "lgkmcnt" | "dscnt" => &[Lds],
        "expcnt" => &[Export],
        "samplecnt" => &[Sample],
        "bvhcnt" => &[Bvh],
        "kmcnt" => &[Scalar],
        "asynccnt" => &[Async],
        "tensorcnt" => &[Tensor],
        "idle" => &WaitCounter::ALL,
        _ => &[],
    }
}
