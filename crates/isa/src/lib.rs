//! Sizes, classifies and disassembles AMD GPU machine code.
