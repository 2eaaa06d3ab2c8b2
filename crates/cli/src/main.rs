//! The `wavesight` executable.

fn main() -> std::process::ExitCode {
    wavesight::embedded::main(std::env::args_os(), None).into()
}
