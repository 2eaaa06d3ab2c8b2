/* The functions of Wavesight's thread-trace decoder, under the names of AMD's.
 *
 * Any thread may call any function at any time, also before and after main. Callbacks run on the
 * calling thread, and must return: neither throw nor longjmp out of one. An unknown handle, or a
 * null pointer where none is allowed, gives ERROR_INVALID_ARGUMENT.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef WAVESIGHT_ROCPROF_TRACE_DECODER_H
#define WAVESIGHT_ROCPROF_TRACE_DECODER_H

#include "trace_decoder_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Never 0, and never used twice. */
typedef struct rocprof_trace_decoder_handle_t {
    uint64_t handle;
} rocprof_trace_decoder_handle_t;

typedef struct rocprof_trace_decoder_version_t {
    uint64_t size; /* of this structure; the library fills it in */
    uint32_t major;
    uint32_t minor;
    uint32_t patch;
} rocprof_trace_decoder_version_t;

/* Lends the whole trace of one shader engine by storing its address and length, and returns
 * anything but 0; or returns 0 when there are no more. The bytes are only read. All their records
 * are delivered before the next call, at which they may be freed. */
typedef uint64_t (*rocprof_trace_decoder_se_data_callback_t)(
    uint8_t **buffer, uint64_t *buffer_size, void *userdata);

/* Receives `count` records, which last until it returns. Any result but SUCCESS stops the decode or
 * scan, and becomes its result. */
typedef rocprofiler_thread_trace_decoder_status_t (*rocprof_trace_decoder_trace_callback_t)(
    rocprofiler_thread_trace_decoder_record_type_t type, void *records, uint64_t count,
    void *userdata);

/* Gives the instruction at `address`: its text as LLVM prints it, without a terminator, the text's
 * length in `*size`, and the instruction's in `*memory_size`.
 *
 * On entry `*size` is the room for text. To get more, store the length needed and return
 * ERROR_OUT_OF_RESOURCES; one more call follows. Any other error means "no instruction here". */
typedef rocprofiler_thread_trace_decoder_status_t (*rocprof_trace_decoder_isa_callback_t)(
    char *instruction, uint64_t *memory_size, uint64_t *size,
    rocprofiler_thread_trace_decoder_pc_t address, void *userdata);

/* Decodes each buffer that `se_data_callback` lends. All three callbacks get `userdata`. A buffer
 * that is no trace, or is damaged, ends the call with ERROR_INVALID_SHADER_DATA. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_parse_data(
    rocprof_trace_decoder_se_data_callback_t se_data_callback,
    rocprof_trace_decoder_trace_callback_t trace_callback,
    rocprof_trace_decoder_isa_callback_t isa_callback, void *userdata);

/* Both give static text, for any argument. */
const char *rocprof_trace_decoder_get_info_string(rocprofiler_thread_trace_decoder_info_t info);
const char *rocprof_trace_decoder_get_status_string(rocprofiler_thread_trace_decoder_status_t status);

/* The version of the interface, which is not that of Wavesight. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_get_version(
    rocprof_trace_decoder_version_t *version);

rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_create_handle(
    rocprof_trace_decoder_handle_t *handle);

/* Calls that are using the handle go on to their end. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_destroy_handle(
    rocprof_trace_decoder_handle_t handle);

/* Copies the ELF file in `data`, in place of any with the same id. It serves the PCs with that id,
 * and GPU addresses in the `load_size` bytes from `load_addr`. A file that is no code object of a
 * known GPU gives ERROR. Decodes that have begun keep the objects that they began with. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_codeobj_load(
    rocprof_trace_decoder_handle_t handle, uint64_t load_id, uint64_t load_addr,
    uint64_t load_size, const void *data, uint64_t data_size);

/* An id that is not loaded gives ERROR. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_codeobj_unload(
    rocprof_trace_decoder_handle_t handle, uint64_t load_id);

/* With a callback, instructions come from it; with null, from the handle's code objects. Decodes on
 * several threads call it at the same time.
 *
 * Both setters return once the decodes that use the old callback have ended, unless they are called
 * from a callback of such a decode. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_set_isa_callback(
    rocprof_trace_decoder_handle_t handle, rocprof_trace_decoder_isa_callback_t callback,
    void *userdata);

/* While a callback is set, parse takes its buffers and ignores `data`. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_set_se_data_callback(
    rocprof_trace_decoder_handle_t handle, rocprof_trace_decoder_se_data_callback_t callback,
    void *userdata);

/* Decodes the trace in `data`. Only `trace_callback` gets `userdata`. No data is a success. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_parse(
    rocprof_trace_decoder_handle_t handle, const void *data, uint64_t data_size,
    rocprof_trace_decoder_trace_callback_t trace_callback, void *userdata);

/* Delivers only the dispatches and queue events of one chunk of a trace, with their byte offsets.
 *
 * Chunk 0 starts with the header, and begins a new trace on the handle. Each later chunk starts
 * with a token, and goes on from the registers of the one before: it waits for that one's scan, and
 * gives ERROR_OUT_OF_RESOURCES if none begins within 0.1 s. A chunk has at least 8 bytes; a call
 * without data succeeds, and does not count as one. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_quick_scan(
    rocprof_trace_decoder_handle_t handle, uint64_t chunk_index, const void *data,
    uint64_t data_size, rocprof_trace_decoder_trace_callback_t trace_callback, void *userdata);

/* Writes the tokens that start from `offset_begin` to before `offset_end`, more than 8 bytes apart,
 * as a trace that decodes alone. Except for chunk 0, the chunk before must be among the last 1,024
 * that were scanned.
 *
 * `*size_out` is the room in `data_out` on entry, and the trace's length on return. With too little
 * room nothing is written, and the result is ERROR_OUT_OF_RESOURCES. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_build_standalone(
    rocprof_trace_decoder_handle_t handle, uint64_t chunk_index, const void *data,
    uint64_t data_size, uint64_t offset_begin, uint64_t offset_end, void *data_out,
    uint64_t *size_out);

#ifdef __cplusplus
}
#endif

#endif
