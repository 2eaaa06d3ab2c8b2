/* The records of Wavesight's thread-trace decoder, in the names and layouts of AMD's.
 *
 * Times count cycles of one shader engine's clock. Reserved fields and padding are 0.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef WAVESIGHT_TRACE_DECODER_TYPES_H
#define WAVESIGHT_TRACE_DECODER_TYPES_H

#include <stddef.h>
#include <stdint.h>

/* From gfx10 on, a `cu` or `wgp` field holds both the shader array and the WGP. */
#define ROCPROFILER_TRACE_DECODER_CU_SA_SHIFT 7
#define ROCPROFILER_TRACE_DECODER_CU_SA_MASK 0x80
#define ROCPROFILER_TRACE_DECODER_CU_WGP_SHIFT 0
#define ROCPROFILER_TRACE_DECODER_CU_WGP_MASK 0x7F

typedef enum rocprofiler_thread_trace_decoder_status_t {
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_LAST
} rocprofiler_thread_trace_decoder_status_t;

/* What the record callback's pointer leads to. Each array has at least one element. */
typedef enum rocprofiler_thread_trace_decoder_record_type_t {
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_GFXIP = 0,       /* none: the pointer's value is 9 to 12 */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY,       /* an array of occupancy_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_PERFEVENT,       /* an array of perfevent_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE,            /* one wave_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO,            /* one info_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_EVENT,           /* one event_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_SHADERDATA,      /* an array of shaderdata_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_REALTIME,        /* an array of realtime_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_RT_FREQUENCY,    /* one uint64_t, in Hz */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INST_OTHER_SIMD, /* an array of inst_other_simd_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_DISPATCH,        /* one dispatch_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_LAST
} rocprofiler_thread_trace_decoder_record_type_t;

typedef enum rocprofiler_thread_trace_decoder_info_t {
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_NONE = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST,         /* the hardware dropped trace data */
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_STITCH_INCOMPLETE, /* some instructions have no PC */
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_WAVE_INCOMPLETE,   /* the trace ends inside a wave */
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_LAST
} rocprofiler_thread_trace_decoder_info_t;

/* A place in a program. With both fields 0 it is unknown. */
typedef struct rocprofiler_thread_trace_decoder_pc_t {
    uint64_t address;        /* in the ELF file; on the GPU if the id is 0 */
    uint64_t code_object_id;
} rocprofiler_thread_trace_decoder_pc_t;

/* One sample of four streamed counters (gfx9). */
typedef struct rocprofiler_thread_trace_decoder_perfevent_t {
    int64_t time;
    uint16_t events0;
    uint16_t events1;
    uint16_t events2;
    uint16_t events3;
    uint8_t CU;
    uint8_t bank; /* 0 for counters 0 to 3, 1 for 4 to 7 */
} rocprofiler_thread_trace_decoder_perfevent_t;

/* A wave starts or ends, on any compute unit. */
typedef struct rocprofiler_thread_trace_decoder_occupancy_t {
    rocprofiler_thread_trace_decoder_pc_t pc; /* where its kernel starts */
    uint64_t time;
    uint8_t reserved;
    uint8_t cu;
    uint8_t simd;
    uint8_t wave_id; /* the slot */
    uint32_t start : 1;
    uint32_t me_id : 3;
    uint32_t pipe_id : 4;
    uint32_t is_ext : 1; /* whether the trace gives workgroup_id */
    uint32_t workgroup_id : 7;
    uint32_t cluster_id : 5; /* 0 for none */
    uint32_t _rsvd : 11;
} rocprofiler_thread_trace_decoder_occupancy_t;

typedef enum rocprofiler_thread_trace_decoder_wstate_type_t {
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EMPTY = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_IDLE,
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EXEC,
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_WAIT,
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_STALL,
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_LAST
} rocprofiler_thread_trace_decoder_wstate_type_t;

/* A stretch of a wave's life. They lie back to back from its begin_time. */
typedef struct rocprofiler_thread_trace_decoder_wave_state_t {
    int32_t type; /* a wstate_type_t */
    int32_t duration;
} rocprofiler_thread_trace_decoder_wave_state_t;

/* An instruction can also have the category 14, which is past LAST: the trace ends before it gives
 * its kind (gfx9), or gives a code that the library does not know. It has no PC. */
typedef enum rocprofiler_thread_trace_decoder_inst_category_t {
    ROCPROFILER_THREAD_TRACE_DECODER_INST_NONE = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_SMEM,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_SALU,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_VMEM,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_FLAT,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_LDS,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_VALU,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_JUMP,    /* a branch that was taken */
    ROCPROFILER_THREAD_TRACE_DECODER_INST_NEXT,    /* one that was not */
    ROCPROFILER_THREAD_TRACE_DECODER_INST_IMMED,   /* uses no unit, as a wait does */
    ROCPROFILER_THREAD_TRACE_DECODER_INST_CONTEXT, /* a trap or context switch; it has no PC */
    ROCPROFILER_THREAD_TRACE_DECODER_INST_MESSAGE,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_BVH,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_LAST
} rocprofiler_thread_trace_decoder_inst_category_t;

/* One executed instruction. */
typedef struct rocprofiler_thread_trace_decoder_inst_t {
    uint32_t category : 8; /* an inst_category_t, or 14 if its kind never reached the trace */
    uint32_t stall : 24;   /* it issued at time + stall */
    int32_t duration;      /* the stall, plus issue on gfx9 or execution later */
    int64_t time;          /* its first attempt to issue */
    rocprofiler_thread_trace_decoder_pc_t pc;
} rocprofiler_thread_trace_decoder_inst_t;

/* A wave of the traced compute unit. An empty array is null. */
typedef struct rocprofiler_thread_trace_decoder_wave_t {
    uint8_t cu;
    uint8_t simd;
    uint8_t wave_id;      /* the slot */
    uint8_t contexts;     /* how often it was switched out */
    uint8_t dispatcher;   /* 16 * micro engine + pipe */
    uint8_t workgroup_id; /* on gfx9, the number of active threads instead */
    uint8_t cluster_id;   /* 0 for none */
    uint8_t reserved;
    uint64_t size; /* of this structure */
    int64_t begin_time;
    int64_t end_time;
    uint64_t timeline_size;
    uint64_t instructions_size;
    rocprofiler_thread_trace_decoder_wave_state_t *timeline_array;
    rocprofiler_thread_trace_decoder_inst_t *instructions_array;
} rocprofiler_thread_trace_decoder_wave_t;

/* One instant on the engine's clock and on the clock that all engines share. */
typedef struct rocprofiler_thread_trace_decoder_realtime_t {
    int64_t shader_clock;
    uint64_t realtime_clock;
    uint64_t reserved;
} rocprofiler_thread_trace_decoder_realtime_t;

/* Bit numbers, not masks. */
typedef enum rocprofiler_thread_trace_decoder_shaderdata_flags_t {
    ROCPROFILER_THREAD_TRACE_DECODER_SHADERDATA_FLAGS_IMM = 0, /* from s_ttracedata_imm */
    ROCPROFILER_THREAD_TRACE_DECODER_SHADERDATA_FLAGS_PRIV     /* from the trap handler */
} rocprofiler_thread_trace_decoder_shaderdata_flags_t;

/* A value that a wave wrote into the trace. */
typedef struct rocprofiler_thread_trace_decoder_shaderdata_t {
    int64_t time;
    uint64_t value;
    uint8_t cu;
    uint8_t simd;
    uint8_t wave_id;
    uint8_t flags;
    uint32_t reserved;
} rocprofiler_thread_trace_decoder_shaderdata_t;

/* A memory instruction of the SIMD that shares the traced one's pipes. */
typedef struct rocprofiler_thread_trace_decoder_inst_other_simd_t {
    uint64_t size; /* of this structure */
    int64_t time;  /* when it issued */
    uint16_t cycles;
    uint8_t wgp;
    uint8_t category;
} rocprofiler_thread_trace_decoder_inst_other_simd_t;

typedef enum rocprofiler_thread_trace_decoder_event_type_t {
    ROCPROF_TRACE_DECODER_EVENT_NONE = 0,
    ROCPROF_TRACE_DECODER_EVENT_CS_PARTIAL_FLUSH,
    ROCPROF_TRACE_DECODER_EVENT_BOTTOM_OF_PIPE_TS,
    ROCPROF_TRACE_DECODER_EVENT_SAVE_CONTEXT,
    ROCPROF_TRACE_DECODER_EVENT_DISPATCH_END,
    ROCPROF_TRACE_DECODER_EVENT_CACHE_FLUSH,
    ROCPROF_TRACE_DECODER_EVENT_PACKET_LOSS,
    ROCPROF_TRACE_DECODER_EVENT_CODE_OBJECT_LOAD,
    ROCPROF_TRACE_DECODER_EVENT_CODE_OBJECT_UNLOAD,
    ROCPROF_TRACE_DECODER_EVENT_TT_STALL_BEGIN,
    ROCPROF_TRACE_DECODER_EVENT_TT_STALL_END,
    ROCPROF_TRACE_DECODER_EVENT_TT_FLUSH,
    ROCPROF_TRACE_DECODER_EVENT_DIDT_STALL_BEGIN,
    ROCPROF_TRACE_DECODER_EVENT_DIDT_STALL_END,
    ROCPROF_TRACE_DECODER_EVENT_CLUSTER_BARRIER,
    ROCPROF_TRACE_DECODER_EVENT_RESERVED,
    ROCPROF_TRACE_DECODER_EVENT_GC_RINSE,
    ROCPROF_TRACE_DECODER_EVENT_SPM_SAMPLE,
    ROCPROF_TRACE_DECODER_EVENT_LAST
} rocprofiler_thread_trace_decoder_event_type_t;

typedef enum rocprofiler_thread_trace_decoder_event_flags_t {
    ROCPROF_TRACE_DECODER_EVENT_FLAGS_NONE = 0,
    ROCPROF_TRACE_DECODER_EVENT_FLAGS_PER_PIPE = 1,
    ROCPROF_TRACE_DECODER_EVENT_FLAGS_BOP = 2, /* reported at the bottom of the pipe */
    ROCPROF_TRACE_DECODER_EVENT_FLAGS_LAST = 2
} rocprofiler_thread_trace_decoder_event_flags_t;

typedef union rocprofiler_thread_trace_decoder_event_payload_t {
    uint64_t raw;
    uint64_t code_object_id; /* of a load or unload */
    struct {
        int32_t cluster_id;
        int32_t barrier_id;
    } cluster_barrier;
} rocprofiler_thread_trace_decoder_event_payload_t;

/* Something that happened to the whole engine or to one queue. */
typedef struct rocprofiler_thread_trace_decoder_event_t {
    uint64_t size; /* of this structure */
    int64_t time;  /* 0 in a quick scan */
    rocprofiler_thread_trace_decoder_event_type_t type;
    uint8_t me_id;
    uint8_t pipe_id;
    uint16_t flags;
    rocprofiler_thread_trace_decoder_event_payload_t payload;
    uint64_t byte_offset; /* in a quick scan, the byte of the chunk in which its token starts */
} rocprofiler_thread_trace_decoder_event_t;

typedef enum rocprofiler_thread_trace_decoder_dispatch_flags_t {
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_NONE = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_SCALAR_CACHE_INVALIDATE = 1,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_VECTOR_CACHE_INVALIDATE = 2,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_IS_CTX_RESTORE = 4,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_SCRATCH_ENABLED = 8,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_REALTIME_TS = 16,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_LAST = 16
} rocprofiler_thread_trace_decoder_dispatch_flags_t;

/* A kernel launch. */
typedef struct rocprofiler_thread_trace_decoder_dispatch_t {
    uint64_t size; /* of this structure */
    int64_t time;  /* 0 in a quick scan */
    uint8_t me_id;
    uint8_t pipe_id;
    uint16_t user_sgprs;
    int32_t flags;
    uint32_t vgprs; /* with the accumulation registers */
    uint32_t sgprs;
    uint32_t lds_size; /* in bytes */
    uint32_t thread_dim_x;
    uint32_t thread_dim_y;
    uint32_t thread_dim_z;
    uint64_t dispatch_pkt_addr;
    uint64_t byte_offset; /* as in event_t */
    rocprofiler_thread_trace_decoder_pc_t entry_point;
} rocprofiler_thread_trace_decoder_dispatch_t;

#endif
