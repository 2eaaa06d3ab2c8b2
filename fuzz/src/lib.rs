//! What several fuzz targets share. `docs/testing.md` says how to run them.

#[path = "../../crates/sqtt/tests/sqtt/support/agreement.rs"]
pub mod agreement;
pub mod capture;
#[path = "../../crates/sqtt/tests/sqtt/support/decoded.rs"]
pub mod decoded;
pub mod input;
#[path = "../../crates/sqtt/tests/sqtt/support/pieces.rs"]
pub mod pieces;
