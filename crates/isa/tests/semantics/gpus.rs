//! Narrowing the models that a GPU could be, and the products that have them.

use wavesight_isa::Product;

use super::*;

#[test]
fn opcodes_leave_out_the_models_that_lack_them() {
    let wide = "buffer_load_dwordx4 v1, s[0:3], 0 offen lds";
    for (name, texts, models) in [
        ("gfx9", &["v_mfma_f32_16x16x32_f16 a[0:3]"][..], "[gfx950]"),
        ("gfx9", &["; a_kernel", "v_mov_b64_e32 v[0:1], 0"], "[gfx940, gfx941, gfx942, gfx950]"),
        ("gfx9", &["v_mfma_f32_4x4x1f32", "v_mfma_f32_16x16x32_f16"], "[gfx908, gfx90a]"),
        ("gfx9", &["buffer_load_dwordx4 v[0:3], off, s[0:3], 0", wide], "[gfx950]"),
        ("gfx12", &["s_wait_xcnt 0x0"], "[gfx1250, gfx1251]"),
        ("gfx12", &["v_wmma_f32_16x16x16_f16"], "[gfx1200, gfx1201]"),
        ("gfx942", &[wide], "[gfx942]"),
    ] {
        let left = Vec::from_iter(gpu(name).that_can_run(texts.iter().copied()).models());
        assert_eq!(format!("{left:?}"), models, "{texts:?}");
    }
}

#[test]
fn no_model_is_left_out_by_its_own_opcodes() {
    for family in ["gfx9", "gfx10", "gfx11", "gfx12"].map(gpu) {
        for model in family.models() {
            let mut all = opcodes(model);
            // The table of MI400 has this shape only because LLVM's assembler accepts it.
            all.retain(|(_, name)| {
                !(model.name().starts_with("gfx125") && name.contains("_16x16x16_"))
            });
            let left = family.that_can_run(all.iter().map(|(_, name)| name.as_str()));
            assert!(left.models().any(|it| it == model), "{model}");
        }
    }
}

#[test]
fn two_descriptions_meet_in_their_shared_models() {
    for (one, other, both) in [
        ("gfx9", "gfx950", Some("gfx950")),
        ("gfx12", "MI400", Some("MI400")),
        ("gfx942", "gfx950", None),
    ] {
        assert_eq!(gpu(one).intersection(gpu(other)), both.map(gpu));
        assert_eq!(gpu(other).intersection(gpu(one)), both.map(gpu));
    }
}

#[test]
fn the_rate_of_lds_is_that_of_the_fastest_model() {
    let rates = ["gfx9", "gfx950", "gfx942", "gfx11"].map(|name| gpu(name).lds_bytes_per_cycle());
    assert_eq!(rates, [256, 256, 128, 128]);
}

#[test]
fn products_are_found_by_name_and_by_gpu() {
    for &product in Product::all() {
        assert_eq!(Product::from_name(product.name), Some(product));
        assert!(gpu(product.target).products().any(|it| it == product), "{product:?}");
    }
    let names = ["AMD Instinct MI300X", "radeon rx7900-xt", "MI300", "AMD"];
    let found = names.map(|name| Some(Product::from_name(name)?.name));
    assert_eq!(found, [Some("MI300X"), Some("RX 7900 XT"), None, None]);
    let first = ["gfx942", "gfx950", "gfx1100", "gfx1201", "MI400"]
        .map(|name| gpu(name).products().next().map_or("", |it| it.name));
    assert_eq!(first, ["MI300X", "MI350X", "RX 7900 XTX", "RX 9070 XT", ""]);
}

#[test]
fn products_reach_the_teraflops_that_amd_states() {
    for (name, text, stated) in [
        ("MI100", "v_mfma_f32_32x32x8f16", 184.6),
        ("MI210", "v_mfma_f64_16x16x4f64", 45.3),
        ("MI300X", "v_mfma_f32_32x32x8_f16", 1307.4),
        ("MI355X", "v_mfma_f32_32x32x16_f16", 2516.6),
        ("RX 7900 XTX", "v_wmma_f32_16x16x16_f16", 123.0),
        ("RX 9070 XT", "v_wmma_f32_16x16x16_f16", 195.0),
    ] {
        let product = Product::from_name(name).unwrap();
        let rate = gpu(product.target).matrix_rate(text).unwrap();
        let peak = f64::from(rate * product.compute_units) * f64::from(product.megahertz) / 1e6;
        assert!((peak / stated - 1.0).abs() < 0.005, "{name}: {peak}");
    }
}
