//! Builds the simulated capture in `examples/gemm`. It needs clang and `llvm-objdump` 22.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use wavesight_isa::Target;

use crate::capture::naming;
use crate::{CaptureFolder, Error, Kernel, Listing, Resources, Simulation};

const SOURCE: &str = "gemm.hip";
const TARGET: &str = "gfx942";
/// K = 2,048 in steps of 32.
const STEPS: u64 = 64;
/// One engine's share of a grid that gives each compute unit two workgroups.
const COMPUTE_UNITS: u8 = 9;

/// The folder that holds the source and the committed capture.
pub fn directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/gemm")
}

/// Compiles the kernel, with or without its fix, and writes a capture of it into `output`.
pub fn write(output: &Path, prefetch: bool) -> Result<Simulation, Error> {
    let target = Target::from_name(TARGET).expect("a known target");
    let folder = CaptureFolder { prefix: "simulated".to_owned(), ..CaptureFolder::new(output) };
    let path = folder.code_object(target, 1, &compile(prefetch)?)?;
    let source = directory().join(SOURCE);
    let text = fs::read(&source).map_err(naming(&source))?;
    let copy = output.join(SOURCE);
    fs::write(&copy, text).map_err(naming(&copy))?;

    // LLVM's listing, not ours, so that the example checks our disassembler's sizes too.
    let dump = run("llvm-objdump-22", |command| command.arg("-d").arg(&path))?;
    let listing = Listing::from_objdump(target.generation(), &String::from_utf8_lossy(&dump))?;
    let notes = run("llvm-readelf-22", |command| command.arg("--notes").arg(&path))?;
    let kernel = Kernel {
        entry: listing.label("gemm")?,
        resources: resources(&String::from_utf8_lossy(&notes))?,
        workgroups: 2 * u32::from(COMPUTE_UNITS),
        iterations: STEPS,
        ..Kernel::new(listing)
    };
    let mut simulation = Simulation::new(kernel);
    simulation.machine.compute_units = COMPUTE_UNITS;
    simulation.machine.target_cu = 1;
    folder.dispatch(1, &simulation)?;
    Ok(simulation)
}

fn compile(prefetch: bool) -> Result<Vec<u8>, Error> {
    run("clang-22", |command| {
        command
            .current_dir(directory())
            .args(["-x", "hip", &format!("--offload-arch={TARGET}"), "--cuda-device-only"])
            .args(["--no-gpu-bundle-output", "-nogpulib", "-nogpuinc", "-O3", "-g"])
            // These keep the bytes the same on every machine.
            .args(["-fdebug-compilation-dir=.", "-fuse-cuid=none"])
            .args(prefetch.then_some("-DPREFETCH"))
            .args([SOURCE, "-o", "-"])
    })
}

fn resources(notes: &str) -> Result<Resources, Error> {
    let number = |key: &str| {
        let value = notes.lines().find_map(|line| line.trim().strip_prefix(key)?.strip_prefix(':'));
        let cause = || format!("it printed no number for {key}");
        let value = value.and_then(|value| value.trim().parse().ok());
        value.ok_or_else(|| Error::Tool { program: "llvm-readelf-22", cause: cause() })
    };
    Ok(Resources {
        workgroup_size: [number(".max_flat_workgroup_size")?, 1, 1],
        vgprs: number(".vgpr_count")?,
        sgprs: number(".sgpr_count")?,
        lds_bytes: number(".group_segment_fixed_size")?,
    })
}

/// The standard output of a tool that succeeds.
fn run(
    program: &'static str,
    arguments: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<Vec<u8>, Error> {
    let failed = |cause| Error::Tool { program, cause };
    let output = arguments(&mut Command::new(program)).output();
    let output = output.map_err(|error| failed(error.to_string()))?;
    if !output.status.success() {
        return Err(failed(String::from_utf8_lossy(&output.stderr).into_owned()));
    }
    Ok(output.stdout)
}
