//! Traces with raw addresses, and code objects without an id.

use wavesight_analysis::check;
use wavesight_capture::{Capture, Options};

use super::*;

fn record_raw(lab: &Lab, kernel: &TiledLoop) -> Totals {
    record(&lab.folder(""), kernel, |simulation| simulation.markers = false)
}

/// The same instructions under another name.
fn twin() -> TiledLoop {
    TiledLoop { name: "twin".into(), ..kernel("gemm") }
}

#[test]
fn the_one_loose_object_that_fits_is_taken() {
    let lab = Lab::new();
    let expected = [whole("gemm", lab.record("host", &kernel("gemm")))];
    lab.rename(format!("host/{OBJECT}"), "gemm_128.hsaco");
    lab.write("copy of gemm.hsaco", elf_of(&kernel("gemm")));
    lab.write("other_1.hsaco", elf_of(&kernel("softmax")));
    lab.write("a.out", "a host program");
    assert_eq!(lab.dispatches(&["."]), expected);
    assert_eq!(lab.dispatches(&["host"]), expected);
    assert_mentions(lab.run(0, &["check", "."]).out, &["taken to be code object 1"]);
}

#[test]
fn two_that_fit_are_listed_with_the_flag() {
    let lab = Lab::new();
    let totals = lab.record("", &kernel("gemm"));
    lab.rename(OBJECT, "a.hsaco");
    lab.write("b.hsaco", elf_of(&twin()));
    let problem = lab.problem("ambiguous_code_object", &["."]);
    assert_mentions(
        &problem["remedy"],
        &["--code-object 1=./a.hsaco", "--code-object 1=./b.hsaco"],
    );
    assert_eq!(lab.dispatches(&["."])[0].2, 0);
    for choice in ["1=b.hsaco", "b.hsaco"] {
        assert_eq!(lab.dispatches(&[".", "--code-object", choice]), [whole("twin", totals)]);
    }
    // Other producers end the name with the id.
    lab.rename("a.hsaco", "codeobj_1.out");
    assert_eq!(lab.dispatches(&["."]), [whole("gemm", totals)]);
}

#[test]
fn in_a_large_sweep_the_object_beside_the_trace_is_taken() {
    let lab = Lab::new();
    let totals = lab.record("a", &kernel("gemm"));
    lab.rename(format!("a/{OBJECT}"), "a/gemm.hsaco");
    let twin = elf_of(&twin());
    lab.write("b/twin.hsaco", &twin);
    lab.problem("ambiguous_code_object", &["."]);
    (0..256).for_each(|number| lab.write(format!("b/{number}/twin.hsaco"), &twin));
    assert_eq!(lab.dispatches(&["."]), [whole("gemm", totals)]);
    // The others are still tried if it does not fit.
    lab.write("a/gemm.hsaco", elf_of(&kernel("softmax")));
    assert_eq!(lab.dispatches(&["."]), [whole("twin", totals)]);
}

#[test]
fn raw_addresses_find_their_object_and_load_address() {
    let lab = Lab::new();
    let totals = record_raw(&lab, &kernel("gemm"));
    lab.write("100_gfx942_code_object_id_2.out", elf_of(&kernel("softmax")));
    assert_eq!(lab.dispatches(&["."]), [whole("gemm", totals)]);

    lab.write("100_gfx942_code_object_id_3.out", elf_of(&twin()));
    let choice = "0x7f0000100000=./100_gfx942_code_object_id_3.out";
    assert_mentions(&lab.problem("ambiguous_code_object", &["."])["remedy"], &[choice]);
    assert_eq!(lab.dispatches(&[".", "--code-object", choice]), [whole("twin", totals)]);
}

/// The share of its trace that is decoded to pair the sound run in `lab` with its code.
fn share_sampled(lab: &Lab) -> f64 {
    let capture = Capture::open(&[lab.path("")], &Options::default()).unwrap();
    let (health, _) = check::run(&capture, &wavesight_model::Scope::default(), false).unwrap();
    assert!(health.sound && health.unplaced_instructions == 0, "{health:?}");
    let run = &capture.runs()[0];
    run.code().sampled_bytes() as f64 / run.traces()[0].size() as f64
}

#[test]
fn a_long_trace_of_one_kernel_is_sampled_only_at_its_start() {
    // Many short waves, and a few that last for the whole trace.
    for (iterations, workgroups) in [(100, 100), (12_000, 1)] {
        let lab = Lab::new();
        record_raw(&lab, &TiledLoop { iterations, workgroups, ..kernel("gemm") });
        let share = share_sampled(&lab);
        assert!(share > 0.0 && share < 0.26, "{share} of {} bytes", lab.read(TRACE).len());
    }
}

#[test]
fn a_later_kernel_in_another_object_is_paired_too() {
    let lab = Lab::new();
    let (elf, mut second) = kernel("softmax").build().unwrap();
    second.load_address += 1 << 24;
    lab.write("softmax.hsaco", elf.to_bytes());
    let first = TiledLoop { iterations: 100, workgroups: 100, ..kernel("gemm") };
    record(&lab.folder(""), &first, |simulation| {
        simulation.markers = false;
        simulation.kernels.push(second);
    });
    assert!(share_sampled(&lab) > 1.0);
    let kernels = lab.dispatches(&["."]).into_iter().map(|(kernel, ..)| kernel);
    assert_eq!(Vec::from_iter(kernels), ["gemm", "softmax"]);
}

#[test]
fn an_object_that_does_not_fit_is_not_taken() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.remove(OBJECT);
    lab.write("stale.hsaco", elf_of(&kernel("softmax")));
    let problem = lab.problem("missing_code_object", &["."]);
    assert_mentions(&problem["message"], &["code object 1", "stale.hsaco"]);
}

#[test]
fn the_wrong_object_is_caught_where_it_first_differs() {
    for raw in [false, true] {
        let lab = Lab::new();
        record(&lab.folder(""), &kernel("gemm"), |simulation| simulation.markers = !raw);
        lab.write(OBJECT, elf_of(&kernel("softmax")));
        let problem = lab.problem("code_mismatch", &["."]);
        assert_mentions(&problem["message"], &[OBJECT, "does not match", "ran JUMP"]);
        let listing = kernel("gemm").build().unwrap().1.listing;
        let branch = listing.rows().iter().find(|row| row.line.displacement.is_some()).unwrap();
        assert_eq!(problem["pc"]["address"], branch.address);
        assert!(number(&problem["byte_offset"]) > 0);
    }
}

#[test]
fn a_bad_choice_is_refused() {
    let lab = Lab::new();
    record_raw(&lab, &kernel("gemm"));
    assert_mentions(lab.run(1, &["report", ".", "--code-object", "1=absent"]).err, &["absent: "]);
    assert_mentions(lab.run(2, &["report", ".", "--code-object", "0xZ=a"]).err, &["hexadecimal"]);
}

#[test]
fn a_choice_that_no_wave_uses_is_named_with_what_they_do_use() {
    let start = 0x7f00_0010_0000 + kernel("gemm").build().unwrap().1.listing.rows()[0].address;
    let addresses = format!("no ids, and start at GPU address {start:#x}");
    for (raw, right, starts) in [
        (false, "1=k.hsaco", "start in code object 1"),
        (true, "0x7f0000100000=k.hsaco", &addresses),
    ] {
        let lab = Lab::new();
        record(&lab.folder(""), &kernel("gemm"), |simulation| simulation.markers = !raw);
        lab.write("k.hsaco", elf_of(&kernel("gemm")));
        let export =
            |choice| lab.export(0, &[".", "--force", "-o=out", "--code-object", choice]).err;
        assert_eq!(export(right), "");
        assert_mentions(
            export("9=k.hsaco"),
            &["k.hsaco: ", "no wave used code object id 9", starts],
        );
        assert_mentions(export("0x5000=k.hsaco"), &["load address 0x5000", starts]);
    }
}

#[test]
fn the_flag_for_an_awkward_name_can_be_pasted() {
    let lab = Lab::new();
    let totals = lab.record("", &kernel("gemm"));
    let name = format!("b k=1's{}.hsaco", " $long".repeat(20));
    lab.rename(OBJECT, "a.hsaco");
    lab.write(&name, elf_of(&twin()));
    let printed = lab.run(3, &["check", "."]).out;
    let last = &printed[printed.rfind("--code-object").unwrap()..];
    let words = shlex::split(last.lines().next().unwrap()).unwrap();
    assert_eq!(words, ["--code-object".to_owned(), format!("1=./{name}")]);
    assert_eq!(lab.dispatches(&[".", &words[0], &words[1]]), [whole("twin", totals)]);
}
