/* The words that a profiler adds to a thread trace, in the names and layouts of AMD's header.
 *
 * The unions hold anonymous structures, which need C11 or the usual extension of C++.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef WAVESIGHT_TRACE_DECODER_INSTRUMENT_H
#define WAVESIGHT_TRACE_DECODER_INSTRUMENT_H

#include <stdint.h>

/* gfx9 hardware writes no header, so the profiler puts this before the tokens. */
typedef union rocprof_trace_decoder_gfx9_header_t {
    struct {
        uint64_t legacy_version : 13; /* 0 or 0x11 */
        uint64_t gfx9_version2 : 3;   /* 4 up to MI200, 5 for MI300, 6 for MI350 */
        uint64_t DSIMDM : 4;          /* a bit for each traced SIMD */
        uint64_t DCU : 5;             /* the traced compute unit */
        uint64_t reserved1 : 1;
        uint64_t SEID : 6;            /* the shader engine */
        uint64_t reserved2 : 32;      /* its lowest bit marks double buffering */
    };
    uint64_t raw;
} rocprof_trace_decoder_gfx9_header_t;

/* Writing the bytes 0, 'R', 'O', 'C' to the register USERDATA2 announces the packets below. */
typedef union rocprof_trace_decoder_instrument_enable_t {
    struct {
        uint32_t char1 : 8;
        uint32_t char2 : 8;
        uint32_t char3 : 8;
        uint32_t char4 : 8;
    };
    uint32_t u32All;
} rocprof_trace_decoder_instrument_enable_t;

/* The first word of a packet. Its payload follows in further writes to the same register. */
typedef union rocprof_trace_decoder_packet_header_t {
    struct {
        uint32_t opcode : 8;
        uint32_t type : 4;
        uint32_t data20 : 20;
    };
    uint32_t u32All;
} rocprof_trace_decoder_packet_header_t;

typedef enum rocprof_trace_decoder_packet_opcode_t {
    /* To USERDATA2, with a codeobj_marker_type_t and one word of payload. */
    ROCPROF_TRACE_DECODER_PACKET_OPCODE_CODEOBJ = 4,
    /* To USERDATA3 on gfx9. The payload is the real-time clock: low half, high half, low half. */
    ROCPROF_TRACE_DECODER_PACKET_OPCODE_RT_TIMESTAMP,
    /* To USERDATA2, with an agent_info_type_t and the value in data20. */
    ROCPROF_TRACE_DECODER_PACKET_OPCODE_AGENT_INFO
} rocprof_trace_decoder_packet_opcode_t;

typedef enum rocprof_trace_decoder_agent_info_type_t {
    ROCPROF_TRACE_DECODER_AGENT_INFO_TYPE_RT_FREQUENCY_KHZ = 0,
    ROCPROF_TRACE_DECODER_AGENT_INFO_TYPE_COUNTER_INTERVAL, /* in cycles */
    ROCPROF_TRACE_DECODER_AGENT_INFO_TYPE_LAST
} rocprof_trace_decoder_agent_info_type_t;

/* A marker sets the halves of a code object's id, address and size; its tail then applies them. */
typedef enum rocprof_trace_decoder_codeobj_marker_type_t {
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_TAIL = 0,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_SIZE_LO,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_ADDR_LO,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_ADDR_HI,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_SIZE_HI,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_ID_LO,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_ID_HI,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_LAST
} rocprof_trace_decoder_codeobj_marker_type_t;

typedef union rocprof_trace_decoder_codeobj_marker_tail_t {
    struct {
        uint32_t isUnload : 1;
        uint32_t bFromStart : 1; /* it was loaded before the trace began */
        uint32_t legacy_id : 30; /* unless 0, it is the id */
    };
    uint32_t raw;
} rocprof_trace_decoder_codeobj_marker_tail_t;

#endif
