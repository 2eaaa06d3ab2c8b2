// The short name that AMD's C++ code has for a place in a program. It is global, so no other header
// here includes this one. Callers define their own comparisons and hash for it.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef WAVESIGHT_CXX_COMMON_HPP
#define WAVESIGHT_CXX_COMMON_HPP

#include "../trace_decoder_types.h"

using pcinfo_t = rocprofiler_thread_trace_decoder_pc_t;

#endif
