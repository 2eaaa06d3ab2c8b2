//! The simulated hardware.

use wavesight_sqtt::{Cycle, Generation};

/// The size and speed of a simulated shader engine. The figures are plausible, not measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    /// Compute units (or WGPs), of four SIMDs each.
    pub compute_units: u8,
    /// The compute unit whose instructions are traced; from gfx10 on only those of its SIMD 0.
    pub target_cu: u8,
    /// Wave slots of a SIMD.
    pub waves_per_simd: u32,
    /// Vector registers of a SIMD, per lane.
    pub vgprs: u32,
    /// LDS of a compute unit.
    pub lds_bytes: u32,
    /// The unit in which a dispatch states its LDS.
    pub lds_unit: u32,
    /// Cycles for which a vector memory access holds its unit; twice that for 16 bytes a lane.
    pub vmem_cycles: Cycle,
    /// The cycles for which an LDS instruction holds its unit.
    pub lds_cycles: Cycle,
    /// Cycles from a vector memory access to its completion.
    pub vmem_latency: Cycle,
    /// Cycles from an LDS access to its completion.
    pub lds_latency: Cycle,
    /// Cycles from a scalar memory access to its completion.
    pub smem_latency: Cycle,
    /// Each latency is longer by a random share of up to this many percent.
    pub jitter_percent: u64,
    /// Cycles from the last arrival at a barrier to the release.
    pub barrier_latency: Cycle,
    /// Idle cycles after a taken branch.
    pub branch_latency: Cycle,
    /// Cycles between two wave starts, and from a start to the wave's first instruction.
    pub launch_latency: Cycle,
    /// The shader clock, as a multiple of the real-time clock of 100 MHz.
    pub cycles_per_realtime_tick: Cycle,
}

impl Machine {
    /// Two compute units that resemble those of `generation`.
    pub fn of(generation: Generation) -> Self {
        let gfx9 = generation == Generation::Gfx9;
        Self {
            compute_units: 2,
            target_cu: 0,
            waves_per_simd: if gfx9 { 8 } else { 16 },
            vgprs: if gfx9 { 512 } else { 1024 },
            lds_bytes: if gfx9 { 64 << 10 } else { 128 << 10 },
            lds_unit: if generation == Generation::Mi400 { 1024 } else { 512 },
            vmem_cycles: 8,
            lds_cycles: 4,
            vmem_latency: 500,
            lds_latency: 64,
            smem_latency: 120,
            jitter_percent: 30,
            barrier_latency: 8,
            branch_latency: 8,
            launch_latency: 12,
            cycles_per_realtime_tick: 20,
        }
    }
}
