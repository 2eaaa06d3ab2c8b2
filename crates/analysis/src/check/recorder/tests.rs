//! Reads each remedy as a user would, and holds what it asks for to the recorder's own rules.

use super::*;

const MIB: u64 = 1 << 20;

/// Every generation, with 1 to 32 engines, or some that no mask can name, and traces of all sizes.
fn setups(recorders: &'static [Recorder]) -> impl Iterator<Item = Setup> {
    let sizes =
        [0, 1, 24, 96, 127, 256, 384, 450, 511, 1023, 1800, 2047, 5000].map(|mib| mib * MIB);
    let engines = || {
        (1..=32).map(|count| Vec::from_iter(0..count)).chain([vec![3, 31], vec![2, 40], vec![70]])
    };
    Generation::ALL.iter().flat_map(move |&generation| {
        engines().flat_map(move |engines| {
            sizes.map(|longest| Setup { recorders, generation, engines: engines.clone(), longest })
        })
    })
}

/// The words of `remedy`. Its actions must hold just the settings that those give a value.
fn words(remedy: Remedy) -> String {
    let mut rest = remedy.to_string();
    for action in &remedy.actions {
        let Action::Record { settings, .. } = action else { panic!("{action:?}") };
        for Setting { name, value } in settings {
            let joint = if name.starts_with("--") { ' ' } else { '=' };
            let spelled =
                value.as_ref().map_or(name.to_string(), |it| format!("{name}{joint}{it}"));
            assert!(rest.contains(&spelled), "{remedy:?}");
            rest = rest.replacen(&spelled, "", 1);
        }
    }
    assert!(!rest.contains(" 0x") && !rest.contains('='), "{remedy:?}");
    remedy.to_string()
}

/// The number that follows `name` in `remedy`.
fn value(remedy: &str, name: &str) -> Option<u64> {
    let rest = remedy.split_once(name)?.1;
    let word = rest.split(|next: char| !next.is_ascii_alphanumeric()).next()?;
    word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| u64::from_str_radix(hex, 16)).ok()
}

/// Checks the options in `remedy`, and gives the share of each engine if it sets a buffer.
fn accepted_share(setup: &Setup, remedy: &str) -> Option<u64> {
    let mask = value(remedy, "--att-shader-engine-mask ");
    assert!(mask.is_none_or(|mask| (1..1 << 32).contains(&mask)), "{remedy}");
    assert!(value(remedy, "--att-target-cu ").is_none_or(|cu| cu <= 15), "{remedy}");
    let simds = if setup.generation == Generation::Gfx9 { 1..=15 } else { 0..=3 };
    assert!(value(remedy, "--att-simd-select ").is_none_or(|it| simds.contains(&it)), "{remedy}");

    let total = value(remedy, "--att-buffer-size ")?;
    let engines = mask.map_or(setup.engines.len() as u64, |mask| mask.count_ones().into());
    let share = (total - (64 - engines) * 4096) / engines / 4096 * 4096;
    let limit = if setup.generation == Generation::Gfx11 { 512 * MIB } else { 16 << 30 };
    assert!((MIB..1 << 31).contains(&total) && share >= 128 << 10, "{setup:?}: {remedy}");
    assert!(total / engines < limit, "{setup:?}: {remedy}");
    Some(share)
}

#[test]
fn a_buffer_is_accepted_and_larger_or_else_none_could_be() {
    for setup in setups(&[Recorder::Rocprofv3]) {
        let remedy = words(setup.hold_more(setup.engines[0]));
        let most = if setup.generation == Generation::Gfx11 { 512 * MIB } else { 2048 * MIB };
        match accepted_share(&setup, &remedy) {
            Some(share) => {
                assert!(share > setup.longest, "{setup:?}: {remedy}");
                assert!(value(&remedy, "--att-buffer-size ") > Some(384 * MIB), "{remedy}");
            }
            None => {
                assert!(setup.longest > most / 8 * 7, "{setup:?}: {remedy}");
                assert!(remedy.contains("cannot grow"), "{remedy}");
            }
        }
    }
}

#[test]
fn mesa_counts_bytes_and_tinygrad_mib_for_each_engine() {
    for setup in setups(&[Recorder::Mesa, Recorder::Tinygrad]) {
        let remedy = words(setup.hold_more(0));
        let mesa = value(&remedy, "RADV_THREAD_TRACE_BUFFER_SIZE=");
        let tinygrad = value(&remedy, "SQTT_BUFFER_SIZE=").map(|mib| mib * MIB);
        let limit = if setup.generation == Generation::Gfx11 { 512 * MIB } else { 2048 * MIB };
        for (bytes, default) in [(mesa, 32 * MIB), (tinygrad, 256 * MIB)] {
            assert!(
                bytes.is_none_or(|it| it > default.max(setup.longest) && it < limit),
                "{remedy}"
            );
            assert!(
                bytes.is_some() || (setup.longest > 24 * MIB && remedy.contains("cannot grow")),
                "{remedy}"
            );
        }
        assert!(
            mesa.is_none_or(|bytes| bytes * (setup.engines.len() as u64) < 1 << 31),
            "{remedy}"
        );
        assert!(!remedy.contains("--att"), "{remedy}");
    }
}

#[test]
fn counters_and_simd_masks_are_advised_only_on_gfx9() {
    for setup in setups(&[Recorder::Rocprofv3]) {
        let is_gfx9 = setup.generation == Generation::Gfx9;
        let (loss, silence) =
            (words(setup.lose_less(setup.engines[0], true)), words(setup.trace_instructions()));
        // Fewer engines get larger shares, so the buffer must be set with them.
        assert_eq!(accepted_share(&setup, &loss).is_some(), setup.engines.len() > 1, "{loss}");
        assert_eq!(loss.contains("engine-mask"), setup.engines.len() > 1, "{loss}");
        assert_eq!(loss.contains("--att-perfcounter-ctrl"), is_gfx9, "{loss}");
        assert!(!words(setup.lose_less(0, false)).contains("counter"));
        for remedy in [&loss, &silence] {
            assert_eq!(remedy.contains("--att-simd-select"), is_gfx9, "{remedy}");
        }
        assert!(
            silence.contains("--att-no-detail") && !silence.contains("engine-mask"),
            "{silence}"
        );
    }
}

#[test]
fn a_unit_is_named_only_if_it_can_be_chosen_and_no_engine_is_dropped() {
    for setup in setups(&[Recorder::Rocprofv3]).filter(|setup| setup.longest == 0) {
        let simd = (setup.generation != Generation::Gfx9).then_some(2);
        let engine = *setup.engines.last().unwrap();
        let remedy = words(setup.catch_waves(&[
            (engine, (129, simd), 9),
            (engine, (16, simd), 9),
            (engine, (5, simd), 1),
        ]));
        accepted_share(&setup, &remedy);
        assert_eq!(value(&remedy, "--att-target-cu "), (engine < 32).then_some(5), "{remedy}");
        if engine < 32 {
            let mask = setup.engines.iter().map(|engine| 1 << engine).sum();
            assert_eq!(value(&remedy, "--att-shader-engine-mask "), Some(mask), "{remedy}");
            assert_eq!(value(&remedy, "--att-simd-select "), simd.map(u64::from), "{remedy}");
        }
    }
}
