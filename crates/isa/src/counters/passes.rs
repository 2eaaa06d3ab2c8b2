//! Sets of counters that the hardware can count in one run of a program.
//!
//! A run has four counters in each cache and eight in the sequencer. `SQ_WAVES` is in each set,
//! since it confirms which launch was counted.

use super::Names;
use crate::Gpu;
use crate::gpu::{agreed, is_among};

const CDNA_FIRST: &str = "TCP_TOTAL_CACHE_ACCESSES_sum TCP_TCC_READ_REQ_sum TCP_TCC_WRITE_REQ_sum \
    SQ_LDS_BANK_CONFLICT SQ_LDS_IDX_ACTIVE SQ_WAVES";
const CDNA_SECOND: &str = "TCC_HIT_sum TCC_MISS_sum TCP_TCC_ATOMIC_WITH_RET_REQ_sum \
    TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum SQC_ICACHE_HITS SQC_ICACHE_MISSES SQ_WAVES";
const RDNA_FIRST: &str = "SQC_LDS_BANK_CONFLICT SQC_LDS_IDX_ACTIVE SQ_WAVES";
const RDNA_SECOND: &str = "GL2C_HIT_sum GL2C_MISS_sum SQ_WAVES";

/// For some models, the run that counts reads and the one that counts writes.
#[rustfmt::skip]
const PASSES: &[(Names, [[&str; 2]; 2])] = &[
    (&["gfx908", "gfx90a"], [
        ["TCC_EA_RDREQ_sum TCC_EA_RDREQ_32B_sum", CDNA_FIRST],
        ["TCC_EA_WRREQ_sum TCC_EA_WRREQ_64B_sum", CDNA_SECOND],
    ]),
    (&["gfx942"], [
        ["TCC_EA0_RDREQ_sum TCC_EA0_RDREQ_32B_sum TCC_BUBBLE_sum", CDNA_FIRST],
        ["TCC_EA0_WRREQ_sum TCC_EA0_WRREQ_64B_sum", CDNA_SECOND],
    ]),
    (&["gfx950"], [
        ["TCC_EA0_RDREQ_sum TCC_EA0_RDREQ_32B_sum TCC_EA0_RDREQ_64B_sum TCC_EA0_RDREQ_128B_sum", CDNA_FIRST],
        ["TCC_EA0_WRREQ_sum TCC_EA0_WRREQ_64B_sum", CDNA_SECOND],
    ]),
    (&["gfx1030", "gfx1031", "gfx1032", "gfx1100", "gfx1101", "gfx1102"], [
        ["GL2C_EA_RDREQ_32B_sum GL2C_EA_RDREQ_64B_sum GL2C_EA_RDREQ_96B_sum GL2C_EA_RDREQ_128B_sum", RDNA_FIRST],
        ["GL2C_MC_WRREQ_sum GL2C_EA_WRREQ_64B_sum", RDNA_SECOND],
    ]),
    (&["gfx1200", "gfx1201"], [
        ["GL2C_EA_RDREQ_sum GL2C_EA_RDREQ_32B_sum GL2C_EA_RDREQ_64B_sum GL2C_EA_RDREQ_128B_sum", RDNA_FIRST],
        ["GL2C_EA_WRREQ_sum", RDNA_SECOND],
    ]),
];

impl Gpu {
    /// The counters behind all that [`Counted`](crate::Counted) has, a list for each run of the
    /// program. There are none for a GPU whose counters are not known.
    pub fn counter_passes(self) -> Vec<Vec<&'static str>> {
        let rows = self.models().map(|model| PASSES.iter().find(|row| is_among(model, row.0)));
        let passes = agreed(rows).flatten().into_iter().flat_map(|row| row.1);
        passes.map(|parts| parts.into_iter().flat_map(str::split_whitespace).collect()).collect()
    }
}
