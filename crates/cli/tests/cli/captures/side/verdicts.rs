//! What counters change in the bound and the findings.

use super::*;

fn late_loads() -> TiledLoop {
    TiledLoop { prefetch: false, multiplies: 2, iterations: 24, ..TiledLoop::default() }
}

/// The dispatch of `lab` with `counters`, in a launch that takes a millisecond.
fn with(lab: &Lab, counters: &[(&'static str, f64)]) -> Value {
    lab.write(AGENTS, ListedProcess::agent_info());
    lab.write(
        LAUNCHES,
        process([ListedLaunch { nanoseconds: 1_000_000, ..launch(3, "gemm") }]).kernel_trace(),
    );
    lab.write(
        COUNTERS,
        process([ListedLaunch { counters: counters.into(), ..counted(3, "gemm") }])
            .counter_collection(),
    );
    dispatch(lab, &["."])
}

/// Reads at this share of the peak for a millisecond, and no writes.
fn traffic(share: f64) -> [(&'static str, f64); 2] {
    [("FETCH_SIZE", share * 5325e6 / 1024.0), ("WRITE_SIZE", 0.0)]
}

#[test]
fn advice_gives_the_hit_rate_in_place_of_its_counters() {
    let lab = Lab::new();
    trace_into(&lab, "", late_loads());
    let advice = |counters: &[_]| with(&lab, counters)["bound"]["advice"].take();
    assert_mentions(advice(&[]), &["The counters TCC_HIT_sum and TCC_MISS_sum show"]);
    assert_mentions(advice(&[("TCC_HIT_sum", 6.0)]), &["The counter TCC_MISS_sum shows"]);
    assert_eq!(
        advice(&[("TCC_HIT_sum", 6.0), ("TCC_MISS_sum", 4.0)]),
        "What helps is more loads in flight at once, or more cache hits. The L2 hit rate is 60.0%, above the 33.5% of a kernel that reuses nothing."
    );
    assert_mentions(
        advice(&[("TCC_HIT_sum", 97.0), ("TCC_MISS_sum", 3.0)]),
        &["in flight at once. The L2"],
    );
}

#[test]
fn waits_on_a_saturated_memory_are_no_matter_of_latency() {
    let lab = Lab::new();
    trace_into(&lab, "", late_loads());
    let spare = with(&lab, &traffic(0.3));
    assert_eq!(
        [&spare["bound"]["kind"], &spare["findings"][0]["kind"]],
        ["memory_latency", "late_load"]
    );
    let saturated = with(&lab, &traffic(0.85));
    assert_eq!(saturated["bound"]["kind"], "memory_throughput");
    assert_mentions(&saturated["bound"]["evidence"], &["4,526 GB/s, 85.0% of the memory's peak"]);
    assert!(!saturated["findings"].to_string().contains("late_load"));
    assert!(!saturated["bound"].to_string().contains("FETCH_SIZE"));

    // In a hundredth of the time, the same rate can all come from the last-level cache.
    with(&lab, &traffic(0.0085));
    lab.write(
        LAUNCHES,
        process([ListedLaunch { nanoseconds: 10_000, ..launch(3, "gemm") }]).kernel_trace(),
    );
    assert_eq!(dispatch(&lab, &["."])["bound"]["kind"], "memory_latency");
}

#[test]
fn bank_conflicts_count_towards_the_bound_and_get_advice() {
    let lab = Lab::new();
    trace_into(&lab, "", TiledLoop { lds_reads: 12, prefetch: true, ..late_loads() });
    let conflicts =
        |lost| with(&lab, &[("SQ_LDS_BANK_CONFLICT", lost), ("SQ_LDS_IDX_ACTIVE", 100.0)]);
    let (none, many) = (conflicts(0.0), conflicts(20.0));
    let share = |one: &Value| one["bound"]["shares"]["lds"].as_f64().unwrap();
    assert!(
        (share(&many) - (share(&none) / 0.8).min(1.0)).abs() < 1e-9 && share(&many) > share(&none)
    );
    assert!(
        !none.to_string().contains("avoid_bank_conflicts")
            && !none["findings"].to_string().contains("SQ_LDS")
    );
    assert_mentions(&many["bound"], &["Bank conflicts take 20.0% of that", "fewer bank conflicts"]);
    with(&lab, &[("SQ_LDS_BANK_CONFLICT", 30.0), ("SQ_INSTS_LDS", 10.0)]);
    assert_mentions(report_text(&lab, "."), &["Bank conflicts: 3 cycles for each LDS instruction"]);
    assert_mentions(&many["findings"], &["avoid_bank_conflicts", "pad or swizzle"]);
}
