//! What the counters of one launch say, by the formulas of its GPU.

use crate::gpu::RDNA3;
use wavesight_sqtt::Generation;

use crate::Gpu;
use crate::gpu::agreed;

/// An amount of traffic between the L2 cache and what lies behind it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bytes {
    /// The amount.
    pub bytes: f64,
    /// Whether the counters do not give the size of each request, so that the largest is taken.
    pub is_upper_bound: bool,
}

/// The figures that counters give. Each is `None` unless all its counters are there and agree.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Counted {
    /// What the L2 cache read.
    pub read: Option<Bytes>,
    /// What it wrote.
    pub written: Option<Bytes>,
    /// The share of its requests that hit.
    pub l2_hit_rate: Option<f64>,
    /// The same for the vector L1 cache.
    pub l1_hit_rate: Option<f64>,
    /// The cycles that LDS loses to bank conflicts, on all compute units.
    pub lds_conflict_cycles: Option<f64>,
    /// The share of LDS cycles that are lost to bank conflicts.
    pub lds_conflict_share: Option<f64>,
    /// The share of the instruction cache's requests that missed.
    pub instruction_miss_rate: Option<f64>,
}

/// Gives a counter's sum over the GPU by its name, which has no `_sum`.
type Lookup<'a> = &'a dyn Fn(&str) -> Option<f64>;

impl Gpu {
    /// The figures from the counters that `value` gives by their names without `_sum`.
    pub fn counted(self, value: impl Fn(&str) -> Option<f64>) -> Counted {
        let value: Lookup<'_> = &value;
        let (l2, lds) =
            if self.generation() == Generation::Gfx9 { ("TCC", "SQ") } else { ("GL2C", "SQC") };
        let of = |block: &str, name: &str| value(&format!("{block}_{name}"));
        let share = |part: Option<f64>, rest: Option<f64>| fraction(part?, part? + rest?);
        let to_l2 = || {
            let atomics = ["ATOMIC_WITH_RET_REQ", "ATOMIC_WITHOUT_RET_REQ"];
            let all = ["READ_REQ", "WRITE_REQ"].into_iter().chain(atomics);
            let requests = all.map(|name| of("TCP_TCC", name)).sum::<Option<f64>>()?;
            fraction(requests, value("TCP_TOTAL_CACHE_ACCESSES")?)
        };
        let by_model = |formula: fn(&str, Lookup<'_>) -> Option<Bytes>| {
            agreed(self.models().map(|model| formula(model.name(), value))).flatten()
        };
        Counted {
            read: by_model(read),
            written: by_model(written),
            l2_hit_rate: share(of(l2, "HIT"), of(l2, "MISS"))
                .or_else(|| fraction(value("L2CacheHit")?, 100.0)),
            l1_hit_rate: to_l2().map(|misses| 1.0 - misses),
            lds_conflict_cycles: of(lds, "LDS_BANK_CONFLICT"),
            lds_conflict_share: of(lds, "LDS_BANK_CONFLICT")
                .zip(of(lds, "LDS_IDX_ACTIVE"))
                .and_then(|(lost, all)| fraction(lost, all)),
            instruction_miss_rate: share(value("SQC_ICACHE_MISSES"), value("SQC_ICACHE_HITS")),
        }
    }

    /// The hit rates of L2 and of the vector L1 cache in a kernel that reuses nothing.
    ///
    /// A line takes several requests, of which only the first misses. These were measured on a copy
    /// of one array, and for gfx1201 on a read of one.
    pub fn hit_rates_without_reuse(self) -> [Option<f64>; 2] {
        let rates = self.models().map(|model| match model.name() {
            "gfx908" => [Some(0.001), Some(0.5)],
            "gfx90a" => [Some(0.358), Some(0.5)],
            "gfx942" => [Some(0.335), Some(0.625)],
            "gfx950" => [Some(0.338), Some(0.625)],
            "gfx1201" => [Some(0.5), None],
            _ => [None; 2],
        });
        agreed(rates).unwrap_or_default()
    }
}

fn fraction(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0 && part <= whole).then(|| part / whole)
}

/// The bytes of requests of known `sizes`, and of the rest of `all` requests at `other_size`.
fn requests(value: Lookup<'_>, sizes: &[(&str, u32)], all: Option<(&str, u32)>) -> Option<f64> {
    let (mut count, mut bytes) = (0.0, 0.0);
    for &(name, size) in sizes {
        count += value(name)?;
        bytes += value(name)? * f64::from(size);
    }
    let Some((all, other_size)) = all else { return Some(bytes) };
    let all = value(all)?;
    // Counters of different runs differ a little.
    (count <= 1.01 * all).then(|| bytes + (all - count).max(0.0) * f64::from(other_size))
}

fn exactly(bytes: Option<f64>) -> Option<Bytes> {
    bytes.map(|bytes| Bytes { bytes, is_upper_bound: false })
}

fn at_most(bytes: Option<f64>) -> Option<Bytes> {
    bytes.map(|bytes| Bytes { bytes, is_upper_bound: true })
}

fn read(model: &str, value: Lookup<'_>) -> Option<Bytes> {
    let of = |sizes: &[(&str, u32)], all| requests(value, sizes, all);
    let derived = || Some(1024.0 * value("FETCH_SIZE")?);
    let [s32, s64, s128] =
        [("GL2C_EA_RDREQ_32B", 32), ("GL2C_EA_RDREQ_64B", 64), ("GL2C_EA_RDREQ_128B", 128)];
    let small = ("TCC_EA0_RDREQ_32B", 32);
    match model {
        "gfx900" | "gfx906" | "gfx1010" => exactly(derived()),
        "gfx908" | "gfx90a" => {
            exactly(of(&[("TCC_EA_RDREQ_32B", 32)], Some(("TCC_EA_RDREQ", 64))).or_else(derived))
        }
        "gfx942" => {
            exactly(of(&[small, ("TCC_BUBBLE", 128)], Some(("TCC_EA0_RDREQ", 64))).or_else(derived))
        }
        // `FETCH_SIZE` gives half of the bytes here, and none on gfx12.
        "gfx950" => {
            exactly(of(&[small, ("TCC_EA0_RDREQ_64B", 64), ("TCC_EA0_RDREQ_128B", 128)], None))
                .or_else(|| at_most(of(&[small], Some(("TCC_EA0_RDREQ", 128)))))
        }
        "gfx1200" | "gfx1201" => exactly(of(&[s32, s64, s128], Some(("GL2C_EA_RDREQ", 256)))),
        _ if is_rdna2_or_3(model) => {
            exactly(of(&[s32, s64, ("GL2C_EA_RDREQ_96B", 96), s128], None).or_else(derived))
        }
        _ => None,
    }
}

fn written(model: &str, value: Lookup<'_>) -> Option<Bytes> {
    let derived = || Some(1024.0 * value("WRITE_SIZE")?);
    let of =
        |all, large| exactly(requests(value, &[(large, 64)], Some((all, 32))).or_else(derived));
    match model {
        "gfx900" | "gfx906" | "gfx1010" => exactly(derived()),
        "gfx908" | "gfx90a" => of("TCC_EA_WRREQ", "TCC_EA_WRREQ_64B"),
        "gfx942" | "gfx950" => of("TCC_EA0_WRREQ", "TCC_EA0_WRREQ_64B"),
        "gfx1200" | "gfx1201" => at_most(requests(value, &[("GL2C_EA_WRREQ", 256)], None)),
        _ if is_rdna2_or_3(model) => of("GL2C_MC_WRREQ", "GL2C_EA_WRREQ_64B"),
        _ => None,
    }
}

fn is_rdna2_or_3(model: &str) -> bool {
    RDNA3.iter().chain(&["gfx103"]).any(|start| model.starts_with(start))
}
