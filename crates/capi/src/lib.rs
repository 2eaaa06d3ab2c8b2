//! A drop-in replacement for AMD's librocprof-trace-decoder.
