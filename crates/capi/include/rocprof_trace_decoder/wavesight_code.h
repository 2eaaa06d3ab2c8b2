/* Disassembly, symbols and source lines of AMD GPU code objects. These functions are Wavesight's
 * own: AMD's library does not have them.
 *
 * Addresses are ELF virtual addresses, and file offsets count from the start of the ELF file.
 *
 * Answers go to a callback, on the calling thread. What it is given lasts until it returns. It
 * returns SUCCESS to go on; any other status ends the call, which then returns that status. It may
 * call the library, but must not throw, longjmp or end its thread.
 *
 * Any number of threads may use one code object at once, until one of them closes it.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef WAVESIGHT_CODE_H
#define WAVESIGHT_CODE_H

#include <stdbool.h>

#include "trace_decoder_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ERROR_INVALID_ARGUMENT: a null pointer, or an address that has no answer.
 * ERROR_NOT_IMPLEMENTED: a GPU or a form of file that the library does not know.
 * ERROR: a file that cannot be read, is damaged, or is no code object. */
typedef rocprofiler_thread_trace_decoder_status_t wavesight_status_t;

/* Why a call failed. It is written only then, and a function's `error` may be null. */
typedef struct wavesight_error_t {
    char message[1024]; /* ends with a NUL */
} wavesight_error_t;

/* An open code object. */
typedef struct wavesight_code_t wavesight_code_t;

/* A kernel or a device function. */
typedef struct wavesight_function_t {
    const char *name; /* its symbol, so mangled if it is C++ */
    uint64_t address;
    uint64_t size; /* up to the next function, if the symbol has no size */
    uint64_t file_offset;
} wavesight_function_t;

typedef struct wavesight_instruction_t {
    const char *text; /* as LLVM prints it, for the wave size of its kernel */
    uint64_t address;
    uint64_t size;
} wavesight_instruction_t;

/* One level of an inline stack. The place of the innermost is that of the instruction, and the
 * place of each other is that of its call. */
typedef struct wavesight_frame_t {
    const char *function; /* demangled; null if unknown */
    const char *file;     /* null if unknown */
    uint32_t line;        /* from 1; 0 if unknown */
    uint32_t column;      /* from 1; 0 if unknown */
    bool approximate;     /* the instruction has no line, so this is that of an earlier one */
} wavesight_frame_t;

/* The kinds of row in a .sqtt_funcmap section, and the fields that each fills in. */
typedef enum wavesight_funcmap_kind_t {
    WAVESIGHT_FUNCMAP_FUNCTION = 0, /* id, text (a symbol), source */
    WAVESIGHT_FUNCMAP_KERNEL,       /* text (a symbol), source */
    WAVESIGHT_FUNCMAP_USER_SCOPE,   /* id, text (a name), source */
    WAVESIGHT_FUNCMAP_POINT,        /* id, text (a name), source */
    WAVESIGHT_FUNCMAP_PAYLOAD,      /* `count` records of data follow each marker `id` */
    WAVESIGHT_FUNCMAP_WAVE_SIZE,    /* a wave has `count` work-items */
    WAVESIGHT_FUNCMAP_CLOCK,        /* a marker's top `count` bits are the clock from bit `shift` */
    WAVESIGHT_FUNCMAP_BAD           /* text (what is wrong with the row) */
} wavesight_funcmap_kind_t;

/* The fields that a kind does not fill in are 0 or empty, never null. */
typedef struct wavesight_funcmap_row_t {
    const char *text;
    const char *source;
    uint64_t line; /* in the section, from 1 */
    wavesight_funcmap_kind_t kind;
    uint32_t id;
    uint32_t count;
    uint32_t shift;
} wavesight_funcmap_row_t;

/* `size` bytes, followed by a NUL that is not counted. */
typedef wavesight_status_t (*wavesight_text_callback_t)(const char *text, uint64_t size,
                                                        void *userdata);
typedef wavesight_status_t (*wavesight_function_callback_t)(const wavesight_function_t *function,
                                                            void *userdata);
typedef wavesight_status_t (*wavesight_instruction_callback_t)(
    const wavesight_instruction_t *instruction, void *userdata);
typedef wavesight_status_t (*wavesight_frame_callback_t)(const wavesight_frame_t *frame,
                                                         void *userdata);
typedef wavesight_status_t (*wavesight_funcmap_callback_t)(const wavesight_funcmap_row_t *row,
                                                           void *userdata);

/* Gives the bytes that a path names, or a URI such as file:///app.so#offset=8192&size=4096. */
wavesight_status_t wavesight_read_location(const char *location, wavesight_text_callback_t callback,
                                           void *userdata, wavesight_error_t *error);

/* Opens the code object at a path or a file:// URI: an ELF file, linked or relocatable, or an
 * offload bundle or host program that holds exactly one. Damage to the ELF file's own tables is an
 * error. After a failure `*code` is null. */
wavesight_status_t wavesight_code_open(const char *location, wavesight_code_t **code,
                                       wavesight_error_t *error);

/* The same for bytes in memory, which it copies. */
wavesight_status_t wavesight_code_from_bytes(const void *data, uint64_t size,
                                             wavesight_code_t **code, wavesight_error_t *error);

/* Frees a code object, which no call may still be using. Null is allowed. */
void wavesight_code_close(wavesight_code_t *code);

/* Gives the name of the GPU, such as gfx942. */
wavesight_status_t wavesight_code_target(const wavesight_code_t *code,
                                         wavesight_text_callback_t callback, void *userdata,
                                         wavesight_error_t *error);

/* Gives each function, in the order of their addresses. */
wavesight_status_t wavesight_code_functions(const wavesight_code_t *code,
                                            wavesight_function_callback_t callback, void *userdata,
                                            wavesight_error_t *error);

/* Finds where the file keeps the byte at an address, of code or of data. */
wavesight_status_t wavesight_code_file_offset(const wavesight_code_t *code, uint64_t address,
                                              uint64_t *file_offset, wavesight_error_t *error);

/* Finds the address of the machine code at a file offset. */
wavesight_status_t wavesight_code_address(const wavesight_code_t *code, uint64_t file_offset,
                                          uint64_t *address, wavesight_error_t *error);

/* Gives each instruction that starts in the `size` bytes from `address`, so a size of 1 gives one.
 * It fails at the first address that has none. No other function needs to know the GPU. */
wavesight_status_t wavesight_code_disassemble(const wavesight_code_t *code, uint64_t address,
                                              uint64_t size,
                                              wavesight_instruction_callback_t callback,
                                              void *userdata, wavesight_error_t *error);

/* Gives the bytes of the first section of this name. With none, it succeeds without a callback. */
wavesight_status_t wavesight_code_section(const wavesight_code_t *code, const char *name,
                                          wavesight_text_callback_t callback, void *userdata,
                                          wavesight_error_t *error);

/* Gives each frame of an instruction's inline stack, the innermost first. Every address has at
 * least one, of which all may be unknown. */
wavesight_status_t wavesight_code_frames(const wavesight_code_t *code, uint64_t address,
                                         wavesight_frame_callback_t callback, void *userdata,
                                         wavesight_error_t *error);

/* Gives that stack as the Source column of rocprofv3 has it: "k.hip:6 -> k.hip:17", with "?" for
 * line 0. The text is empty if no line table has the address. */
wavesight_status_t wavesight_code_source_column(const wavesight_code_t *code, uint64_t address,
                                                wavesight_text_callback_t callback, void *userdata,
                                                wavesight_error_t *error);

/* Gives the text of amd_comgr_symbolize, in one piece that ends with an empty line. For code it has
 * a line for each frame. For data it has the variable's name, its address and size, and its
 * declaration. What is unknown is "??", which is still a success. */
wavesight_status_t wavesight_code_symbolize(const wavesight_code_t *code, uint64_t address,
                                            bool is_code, wavesight_text_callback_t callback,
                                            void *userdata, wavesight_error_t *error);

/* Gives a message for each piece of damage to DWARF or metadata, which costs only that part. The
 * parts are read on first use, so ask after the work is done. */
wavesight_status_t wavesight_code_warnings(const wavesight_code_t *code,
                                           wavesight_text_callback_t callback, void *userdata,
                                           wavesight_error_t *error);

/* Gives each row of the bytes of a .sqtt_funcmap section, except the blank ones. */
wavesight_status_t wavesight_funcmap_rows(const void *data, uint64_t size,
                                          wavesight_funcmap_callback_t callback, void *userdata,
                                          wavesight_error_t *error);

#ifdef __cplusplus
}
#endif

#endif
