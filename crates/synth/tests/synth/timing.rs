//! The simulated waves wait for the right things.

use wavesight_sqtt::{Category, Cycle, Generation, Instruction};
use wavesight_synth::{Branch, Error, Kernel, Listing, Resources, Simulation, TiledLoop, TrueWave};

/// One wave with fixed latencies. Semicolons separate the lines.
fn alone(generation: Generation, source: &str) -> Simulation {
    let listing = Listing::parse(generation, &source.replace(';', "\n")).unwrap();
    let resources = Resources { workgroup_size: [64, 1, 1], ..Resources::default() };
    let mut simulation =
        Simulation::new(Kernel { resources, workgroups: 1, ..Kernel::new(listing) });
    simulation.machine.jitter_percent = 0;
    simulation
}

fn instructions(simulation: &Simulation) -> Vec<Instruction> {
    simulation.run(0).unwrap().waves.remove(0).instructions
}

/// Cycles from the first instruction to the completion of the last wait.
fn waits_until(generation: Generation, source: &str) -> Cycle {
    let all = instructions(&alone(generation, &format!("{source}; s_endpgm")));
    let wait = all.iter().rfind(|it| it.category == Category::Immediate).unwrap();
    wait.end() - all[0].end()
}

#[test]
fn a_wait_lasts_until_its_counters_have_fallen_far_enough() {
    use Generation::{Gfx9, Gfx11, Gfx12};
    for (generation, source, cycles) in [
        (Gfx9, "global_load; global_load; s_waitcnt vmcnt(1)", 500),
        (Gfx9, "global_load; global_load; s_waitcnt vmcnt(0)", 508),
        (Gfx9, "global_store; s_waitcnt vmcnt(0)", 500),
        (Gfx9, "ds_read; global_load; s_waitcnt lgkmcnt(0)", 64),
        (Gfx9, "s_load; ds_read; s_waitcnt vmcnt(0) lgkmcnt(0)", 120),
        (Gfx11, "global_store; s_waitcnt vmcnt(0)", 1),
        (Gfx11, "global_store; s_waitcnt_vscnt null, 0x0", 500),
        (Gfx12, "ds_load; s_load; s_wait_dscnt 0x0", 64),
        (Gfx12, "s_load; s_wait_kmcnt 0x0", 120),
        (Gfx12, "ds_load; global_load; s_wait_loadcnt_dscnt 0x100", 64),
        (Gfx12, "global_load; ds_load; s_wait_loadcnt_dscnt 0x1", 500),
    ] {
        assert_eq!(waits_until(generation, source), cycles, "{generation}: {source}");
    }
}

#[test]
fn a_matrix_instruction_stalls_the_next_but_not_other_vector_work() {
    let source = "v_mfma_f32_32x32x8_f16; v_add_f32; v_mfma_f32_32x32x8_f16; s_endpgm";
    let stalls: Vec<_> =
        instructions(&alone(Generation::Gfx9, source)).iter().map(Instruction::stall).collect();
    assert_eq!(stalls, [0, 0, 24, 0]);
}

#[test]
fn branches_follow_their_rules() {
    let source = "top:; test:; s_cbranch_scc1 out; v_add_f32; s_branch top; out:; s_endpgm";
    let mut simulation = alone(Generation::Gfx11, source);
    let kernel = &mut simulation.kernels[0];
    kernel.branches.insert(kernel.listing.label("test").unwrap(), Branch::Exit(4));
    let adds = instructions(&simulation).into_iter().filter(|it| it.category == Category::Valu);
    assert_eq!(adds.count(), 3);
}

#[test]
fn programs_that_cannot_run_are_errors() {
    let error = |source: &str, change: fn(&mut Simulation)| {
        let mut simulation = alone(Generation::Gfx12, source);
        change(&mut simulation);
        simulation.run(0).unwrap_err().to_string()
    };
    assert_eq!(error("v_add_f32", |_| {}), "there is no whole instruction at 0x1004");
    assert_eq!(error("s_setpc_b64", |_| {}), "cannot simulate `s_setpc_b64` at 0x1000");
    assert_eq!(
        error("top:; s_branch top", |it| it.instruction_limit = 9),
        "a wave is still at 0x1000 after 9 instructions; does its loop end?"
    );
    assert_eq!(
        error("s_endpgm", |it| it.kernels[0].resources.lds_bytes = 1 << 20),
        "a workgroup of the kernel at 0x1000 does not fit on a compute unit"
    );
    let one_sided = "s_cbranch_scc1 out; s_barrier_signal; s_barrier_signal; s_barrier_wait; out:";
    let two_waves = |it: &mut Simulation| {
        it.kernels[0].resources.workgroup_size[0] = 128;
        it.kernels[0].branches.insert(Listing::START, Branch::UnlessWave(0));
    };
    assert_eq!(
        error(&format!("{one_sided}; s_endpgm"), two_waves),
        "a wave waits for ever at the barrier at 0x100c"
    );
    let typo = Listing::parse(Generation::Gfx9, "top:\ns_branch tpo");
    assert!(matches!(typo, Err(Error::Syntax(text)) if text == "s_branch tpo"));
}

/// The waves of a tiled loop, with the text of each of their instructions at hand.
struct Profile {
    waves: Vec<TrueWave>,
    listing: Listing,
}

impl Profile {
    fn of(kernel: TiledLoop) -> Self {
        let kernel = kernel.build().unwrap().1;
        let listing = kernel.listing.clone();
        Self { waves: Simulation::new(kernel).run(0).unwrap().waves, listing }
    }

    fn matching(&self, prefix: &str) -> impl Iterator<Item = &Instruction> {
        let all = self.waves.iter().flat_map(|wave| &wave.instructions);
        all.filter(move |it| self.listing.row(it.pc.address).unwrap().text.starts_with(prefix))
    }

    /// The percentage of wave life spent in instructions that start with `prefix`.
    fn share(&self, prefix: &str) -> Cycle {
        let cycles: Cycle = self.matching(prefix).map(|it| Cycle::from(it.duration)).sum();
        100 * cycles / self.waves.iter().map(|wave| wave.end - wave.begin).sum::<Cycle>()
    }

    /// The percentage of the time in which the four matrix pipes work.
    fn utilisation(&self) -> Cycle {
        let span = self.waves.iter().map(|wave| wave.end).max().unwrap() - self.waves[0].begin;
        100 * 16 * self.matching("v_mfma").count() as Cycle / (4 * span)
    }

    fn most_waves_on_a_simd(&self) -> u8 {
        self.waves.iter().map(|wave| wave.place.slot + 1).max().unwrap()
    }
}

#[test]
fn each_knob_of_the_tiled_loop_plants_its_problem() {
    let usual = TiledLoop::default;
    let healthy = Profile::of(usual());
    assert!(healthy.utilisation() > 90, "{}", healthy.utilisation());
    assert_eq!(healthy.most_waves_on_a_simd(), 4);

    let late = TiledLoop { prefetch: false, multiplies: 4, ..usual() };
    let lds_bound = TiledLoop { lds_reads: 64, ..usual() };
    let slow_wave = TiledLoop { slow_wave_adds: 300, ..usual() };
    let epilogue = TiledLoop { epilogue_stores: 400, iterations: 4, ..usual() };
    for (kernel, costly) in [
        (late, "s_waitcnt vmcnt"),
        (lds_bound, "ds_read"),
        (slow_wave, "s_barrier"),
        (epilogue, "global_store"),
    ] {
        let planted = Profile::of(kernel);
        let (before, after) = (healthy.share(costly), planted.share(costly));
        assert!(before < 15 && after > 40, "{costly}: from {before}% to {after}%");
        assert!(planted.utilisation() < 50, "{costly}: {}", planted.utilisation());
    }

    let resources = Resources { vgprs: 264, ..usual().resources };
    let crowded = Profile::of(TiledLoop { resources, ..usual() });
    assert_eq!(crowded.most_waves_on_a_simd(), 1);
    assert!(crowded.utilisation() < 70, "{}", crowded.utilisation());
}
