//! The `wavesight` command.

fn main() {}
