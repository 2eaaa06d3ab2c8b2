//! The `wavesight` executable.

fn main() -> std::process::ExitCode {
    wavesight::main(std::env::args_os(), None).into()
}
