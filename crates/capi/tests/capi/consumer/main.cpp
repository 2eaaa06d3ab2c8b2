#include <cstdio>

#include <rocprof_trace_decoder/rocprof_trace_decoder.h>
#include <rocprof_trace_decoder/trace_decoder_instrument.h>
#include <rocprof_trace_decoder/trace_decoder_types.h>

int main() {
    rocprof_trace_decoder_version_t version{};
    rocprof_trace_decoder_get_version(&version);
    std::printf("%u.%u.%u\n", version.major, version.minor, version.patch);
}
