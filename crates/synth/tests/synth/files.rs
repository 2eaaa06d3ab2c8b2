//! Streaming, capture folders and the committed example.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;

use wavesight_codeobj::CodeObject;
use wavesight_isa::Disassembler;
use wavesight_sqtt::{Decoder, Generation, Pc, Record};
use wavesight_synth::{CaptureFolder, Error, Kernel, Listing, Simulation, TiledLoop, example};

fn files(directory: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(directory).unwrap().map(Result::unwrap);
    entries
        .map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap()))
        .collect()
}

fn counting_loop(generation: Generation, iterations: u64) -> Simulation {
    let source = "top: \n ds_read_b32 \n v_add_f32 \n s_cbranch_scc1 top \n s_endpgm";
    let listing = Listing::parse(generation, source).unwrap();
    Simulation::new(Kernel { iterations, workgroups: 1, ..Kernel::new(listing) })
}

#[derive(Default)]
struct Pieces(Vec<Vec<u8>>);

impl Write for Pieces {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.push(bytes.to_vec());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_stream_is_the_same_trace_in_small_pieces() {
    for generation in [Generation::Gfx9, Generation::Gfx12] {
        let simulation = counting_loop(generation, 10_000);
        let (run, mut pieces) = (simulation.run(0).unwrap(), Pieces::default());
        let totals = simulation.stream(0, &mut pieces).unwrap();
        assert!(pieces.0.concat() == run.trace);
        assert!(pieces.0.len() > 2 && pieces.0.iter().all(|piece| piece.len() < 33 << 10));
        assert_eq!(totals.waves, run.waves.len() as u64);
        assert_eq!(totals.instructions, totals.waves * 30_001);
    }
}

#[test]
fn only_the_seed_and_the_engine_change_a_trace() {
    let mut simulation = Simulation::new(TiledLoop::default().build().unwrap().1);
    let first = simulation.run(0).unwrap().waves;
    assert!(simulation.run(0).unwrap().waves == first);
    assert!(simulation.run(1).unwrap().waves != first);
    simulation.seed = 1;
    assert!(simulation.run(0).unwrap().waves != first);
}

#[test]
fn a_folder_has_the_names_of_rocprofv3() {
    let root = tempfile::tempdir().unwrap();
    let folder = CaptureFolder { engines: 2, ..CaptureFolder::new(root.path().join("host")) };
    let simulation = counting_loop(Generation::Gfx9, 2);
    folder.code_object(TiledLoop::target(), 3, b"code").unwrap();
    assert_eq!(folder.dispatch(7, &simulation).unwrap().waves, 8);
    let expected = [
        ("100_4000_shader_engine_0_7.att", simulation.run(0).unwrap().trace),
        ("100_4000_shader_engine_1_7.att", simulation.run(1).unwrap().trace),
        ("100_gfx942_code_object_id_3.out", b"code".to_vec()),
    ];
    assert_eq!(files(&folder.directory), expected.map(|(n, bytes)| (n.to_owned(), bytes)).into());
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = TiledLoop::default().write_capture(file.path()).unwrap_err();
    assert!(matches!(error, Error::File { path, .. } if path == file.path()));
}

#[test]
fn the_example_fits_its_code_object_which_names_its_source_and_inlined_helpers() {
    let mut files = files(&example::directory());
    let elf = files.remove("simulated_gfx942_code_object_id_1.out").unwrap();
    let object = CodeObject::from_bytes("gemm", elf).unwrap();
    let disassembler = Disassembler::new(object.target().unwrap());
    let mut program = |pc: Pc| disassembler.line(object.code_at(pc.address)?);
    let (mut waves, mut addresses) = (0, BTreeSet::new());
    let mut sink = |record: Record<'_>| {
        if let Record::Wave(wave) = record {
            assert_eq!((wave.ended, wave.misfit), (true, None));
            addresses.extend(wave.instructions.iter().map(|it| it.pc.address));
            waves += 1;
        }
        ControlFlow::Continue(())
    };
    let trace = &files["simulated_4000_shader_engine_0_1.att"];
    Decoder::new().decode(trace, &mut program, &mut sink).unwrap();
    assert_eq!(waves, 8);

    let symbolizer = object.symbolizer();
    let frames = addresses.into_iter().flat_map(|address| symbolizer.frames(address));
    let frames: String = frames.map(|frame| format!("{frame}\n")).collect();
    for name in ["load_global", "store_lds", "load_fragment", "multiply", "store_result"] {
        assert!(frames.contains(name), "{name} is not in\n{frames}");
    }
    assert!(frames.contains("gemm.hip:") && !frames.contains(" /"), "{frames}");
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn the_example_is_current() {
    let fresh = tempfile::tempdir().unwrap();
    example::write(fresh.path(), false).unwrap();
    let (fresh, mut committed) = (files(fresh.path()), files(&example::directory()));
    committed.remove("README.md");
    assert!(fresh == committed, "run `cargo run -p wavesight-synth --example gemm`");
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn prefetching_speeds_up_the_example() {
    let life = |prefetch| {
        let folder = tempfile::tempdir().unwrap();
        let waves = example::write(folder.path(), prefetch).unwrap().run(0).unwrap().waves;
        waves.iter().map(|wave| wave.end - wave.begin).sum::<i64>()
    };
    let (flawed, fixed) = (life(false), life(true));
    assert!(fixed * 100 < flawed * 80, "{fixed} cycles against {flawed}");
}
