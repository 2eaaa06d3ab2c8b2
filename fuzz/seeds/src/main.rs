//! Writes the first inputs of every fuzz target into `fuzz/corpus`.

#[allow(dead_code)]
#[path = "../../../crates/codeobj/tests/codeobj/build.rs"]
mod containers;
#[allow(dead_code)]
#[path = "../../src/input.rs"]
mod input;
mod kernels;
mod rgp;
#[path = "../../../crates/sqtt/tests/sqtt/properties/streams.rs"]
mod streams;
mod ui;

use std::error::Error;
use std::fs;
use std::path::Path;

use containers::Method;
use input::{SEPARATOR, TinyProgram};
use kernels::Sample;
use wavesight_isa::Target;
use wavesight_sqtt::Generation;
use wavesight_synth::{ListedLaunch, ListedProcess};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const GEMM_OBJECT: &[u8] =
    include_bytes!("../../../examples/gemm/simulated_gfx942_code_object_id_1.out");
const GEMM_TRACE: &[u8] =
    include_bytes!("../../../examples/gemm/simulated_4000_shader_engine_0_1.att");

const TRACE_TARGETS: &[&str] = &[
    "decoding_is_bounded",
    "vectors_change_nothing",
    "parts_make_the_whole",
    "scan_finds_the_dispatches",
];

fn main() -> Result<()> {
    let samples = kernels::samples(4)?;
    let mut traces: Vec<_> = samples.iter().map(|sample| sample.run.trace.clone()).collect();
    for &generation in Generation::ALL {
        traces.extend((0..12).map(|seed| streams::stream(generation, seed, 150 << (seed % 4))));
    }
    traces.extend((0..4).map(|seed| streams::nearly_regular_gfx9(seed, 64)[..2000].to_vec()));
    for target in TRACE_TARGETS {
        write(target, traces.clone())?;
    }
    let long_waves = Generation::ALL.iter().flat_map(|&generation| {
        (0..12).map(move |seed| streams::stream_of_waves(generation, seed, 4000, true))
    });
    let long_loops = kernels::samples(80)?.into_iter().map(|sample| sample.run.trace);
    write("pieces_make_the_whole", long_waves.chain(long_loops))?;
    let with_program = |trace: &Vec<u8>| {
        // Each class, and then short branches.
        let words = (0..19).chain(0xb8..).take(TinyProgram::WORDS);
        words.chain(trace.iter().copied()).collect()
    };
    write("stitching_follows_the_program", traces.iter().map(with_program))?;
    write("disassembly_matches_size", samples.iter().flat_map(instructions))?;
    write("code_object_damage_is_named", code_objects(&samples))?;
    write("rgp_damage_is_reported", rgp::classic_files(&samples))?;
    write("rdf_damage_is_reported", rgp::classic_files(&samples).flat_map(rgp::rdf_files))?;
    write("rgp_counters_are_bounded", rgp::counter_chunks())?;
    write("ui_damage_is_reported", samples.iter().map(|it| ui::files(it).join(SEPARATOR)))?;

    write("side_files_are_read_or_refused", side_files()?)?;

    let mut captures = vec![[&GEMM_TRACE[..6000], GEMM_OBJECT].join(SEPARATOR)];
    for (seed, sample) in (0..).zip(&samples) {
        let (trace, elf) = (&sample.run.trace[..], &sample.elf.to_bytes()[..]);
        let stream = streams::stream(sample.target.generation(), seed, 1000);
        captures.extend([[trace, elf].join(SEPARATOR), [trace, elf, &stream].join(SEPARATOR)]);
    }
    write("report_survives_damage", captures)
}

fn side_files() -> Result<Vec<Vec<u8>>> {
    let counters = vec![("TCC_HIT_sum", 3.0), ("TCC_MISS_sum", 5.0), ("FETCH_SIZE", 10.5)];
    let launch = |dispatch_id| ListedLaunch {
        dispatch_id,
        kernel: "gemm(float*, int)".into(),
        workgroups: 8,
        nanoseconds: 900,
        counters: counters.clone(),
    };
    let process = ListedProcess { agent: 4000, launches: vec![launch(1), launch(3)] };
    let path = std::env::temp_dir().join(format!("wavesight-seed-{}.db", std::process::id()));
    process.write_database(&path, "")?;
    let database = fs::read(&path)?;
    fs::remove_file(path)?;
    let texts = [
        ListedProcess::agent_info().into(),
        process.kernel_trace(),
        process.counter_collection(),
        process.json(),
    ];
    Ok(texts.into_iter().map(String::into_bytes).chain([database]).collect())
}

fn instructions(sample: &Sample) -> impl Iterator<Item = Vec<u8>> {
    let choice = Target::all().position(|target| target == sample.target).unwrap_or(0) as u8;
    sample.elf.text().windows(20).step_by(4).map(move |code| [&[2 * choice], code].concat())
}

fn code_objects(samples: &[Sample]) -> Vec<Vec<u8>> {
    let mut files: Vec<_> = samples.iter().map(|sample| sample.elf.to_bytes()).collect();
    let bundle = containers::bundle(&[("gfx942", files[0].clone())]);
    let mut squeezed = containers::Elf::gpu(containers::GFX1100);
    squeezed.code(".text", &[0; 16]);
    squeezed.compressed(".debug_info", 64, &containers::compress(Method::Zlib, &[0; 64]));
    files.extend([
        GEMM_OBJECT.to_vec(),
        squeezed.finish(),
        containers::compressed(2, Method::Zlib, &bundle),
        containers::compressed(3, Method::Zstd, &bundle),
        containers::host_program(std::slice::from_ref(&bundle)),
        bundle,
    ]);
    files
}

fn write(target: &str, seeds: impl IntoIterator<Item = Vec<u8>>) -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus").join(target);
    fs::create_dir_all(&folder)?;
    for (index, seed) in seeds.into_iter().enumerate() {
        fs::write(folder.join(format!("seed-{index}")), seed)?;
    }
    Ok(())
}
