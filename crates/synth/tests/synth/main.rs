//! The simulator and its files. The encoders are tested against the decoder, in `crates/sqtt`.

mod code_objects;
mod files;
mod timing;
