//! The hardware counters that show what a trace cannot, as `rocprofv3 --pmc` takes them.

mod figures;
mod passes;

pub use self::figures::{Bytes, Counted};
use crate::Gpu;
use crate::gpu::is_among;

/// Something that only hardware counters measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Measurement {
    /// The hits and misses of the L2 cache.
    L2Hits,
    /// The bytes that the L2 cache reads from memory.
    BytesRead,
    /// The bytes that the L2 cache writes to memory.
    BytesWritten,
    /// The cycles that LDS loses to bank conflicts.
    LdsBankConflicts,
    /// The misses of the instruction cache.
    InstructionCacheMisses,
}

use Measurement::*;

type Names = &'static [&'static str];

const GFX9: Names = &["gfx900", "gfx906", "gfx908", "gfx90a", "gfx94", "gfx950"];
const GFX9_BEFORE_950: Names = &["gfx900", "gfx906", "gfx908", "gfx90a", "gfx94"];
const FROM_GFX90A: Names = &["gfx90a", "gfx94", "gfx950"];
const GFX10_AND_11: Names =
    &["gfx1010", "gfx1030", "gfx1031", "gfx1032", "gfx1100", "gfx1101", "gfx1102"];
const GFX12: Names = &["gfx1200", "gfx1201"];

/// The counters for each measurement, by the prefixes of the models that have them in ROCm 7.0.
///
/// `FETCH_SIZE` exists on gfx950 and gfx12 too, but gives half of the bytes on the first and none
/// on the second. No formula for the bytes written holds on gfx12.
const COUNTERS: &[(Measurement, Names, Names)] = &[
    (L2Hits, GFX9, &["TCC_HIT_sum", "TCC_MISS_sum"]),
    (L2Hits, GFX10_AND_11, &["GL2C_HIT_sum", "GL2C_MISS_sum"]),
    (L2Hits, GFX12, &["GL2C_HIT_sum", "GL2C_MISS_sum"]),
    (BytesRead, GFX9_BEFORE_950, &["FETCH_SIZE"]),
    (
        BytesRead,
        &["gfx950"],
        &["TCC_EA0_RDREQ_32B_sum", "TCC_EA0_RDREQ_64B_sum", "TCC_EA0_RDREQ_128B_sum"],
    ),
    (BytesRead, GFX10_AND_11, &["FETCH_SIZE"]),
    (
        BytesRead,
        GFX12,
        &[
            "GL2C_EA_RDREQ_sum",
            "GL2C_EA_RDREQ_32B_sum",
            "GL2C_EA_RDREQ_64B_sum",
            "GL2C_EA_RDREQ_128B_sum",
        ],
    ),
    (BytesWritten, GFX9, &["WRITE_SIZE"]),
    (BytesWritten, GFX10_AND_11, &["WRITE_SIZE"]),
    (LdsBankConflicts, FROM_GFX90A, &["SQ_LDS_BANK_CONFLICT", "SQ_LDS_IDX_ACTIVE"]),
    (LdsBankConflicts, GFX9, &["SQ_LDS_BANK_CONFLICT"]),
    (LdsBankConflicts, GFX10_AND_11, &["SQC_LDS_BANK_CONFLICT", "SQC_LDS_IDX_ACTIVE"]),
    (LdsBankConflicts, GFX12, &["SQC_LDS_BANK_CONFLICT", "SQC_LDS_IDX_ACTIVE"]),
    (InstructionCacheMisses, FROM_GFX90A, &["SQC_ICACHE_MISSES", "SQC_ICACHE_HITS"]),
];

impl Gpu {
    /// The counters that give `measurement`. They are only those that every model which this GPU
    /// could be has under the same names.
    pub fn counters(self, measurement: Measurement) -> &'static [&'static str] {
        let rows = self.models().map(|model| {
            let row = COUNTERS.iter().find(|row| row.0 == measurement && is_among(model, row.1));
            row.map_or(&[][..], |row| row.2)
        });
        let shared = |one: Names, other: Names| {
            &one[..one.iter().zip(other).take_while(|(a, b)| a == b).count()]
        };
        rows.reduce(shared).unwrap_or_default()
    }
}
