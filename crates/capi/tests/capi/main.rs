//! Uses the installed library from C, as each of its callers does.
#![cfg(target_os = "linux")]

mod callers;
mod code;
mod prefix;
mod real;
