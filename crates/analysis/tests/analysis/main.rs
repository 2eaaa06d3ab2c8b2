//! The analyses, through the crate's public interface.

mod costs;
mod units;
