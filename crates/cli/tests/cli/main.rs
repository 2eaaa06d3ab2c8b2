//! Runs the `wavesight` program as a user would.

mod code_objects;
