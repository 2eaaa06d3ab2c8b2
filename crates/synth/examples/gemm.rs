//! Regenerates the simulated capture in `examples/gemm`, or writes its fixed variant elsewhere.

use std::path::Path;
use std::process::ExitCode;

use wavesight_synth::example;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let written = match &arguments[..] {
        [] => example::write(&example::directory(), false),
        [flag, output] if flag == "--prefetch" => example::write(Path::new(output), true),
        _ => {
            eprintln!("usage: cargo run -p wavesight-synth --example gemm [-- --prefetch DIR]");
            return ExitCode::from(2);
        }
    };
    if let Err(error) = written {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
