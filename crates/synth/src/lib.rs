//! Encodes and simulates thread traces for tests and examples.
