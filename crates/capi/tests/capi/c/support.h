/* What the test programs share. Each takes: TRACE LISTING ELF LOAD_ADDRESS LIBRARY. */
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rocprof_trace_decoder/rocprof_trace_decoder.h>

#define FN(name) rocprof_trace_decoder_##name
#define TYPE(name) rocprofiler_thread_trace_decoder_##name##_t
#define STATUS(name) ROCPROFILER_THREAD_TRACE_DECODER_STATUS_##name
#define RECORD(name) ROCPROFILER_THREAD_TRACE_DECODER_RECORD_##name

#define CHECK(fact) \
    ((fact) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #fact), _Exit(1)))
#define OK(call) CHECK((call) == STATUS(SUCCESS))

typedef struct { uint8_t *data; uint64_t size; } bytes_t;
typedef struct { uint64_t address, size; char text[200]; } line_t;

/* What a decode delivered. The hash covers each wave's categories and PCs, in any order of waves. */
typedef struct { uint64_t gfxip, waves, instructions, hash, dispatches, lds_size, notices; } tally_t;

static bytes_t trace, elf;
static line_t lines[1000];
static size_t line_count;
static uint64_t load_address;

static inline bytes_t read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    bytes_t bytes = {NULL, (uint64_t)ftell(file)};
    bytes.data = malloc(bytes.size);
    rewind(file);
    CHECK(fread(bytes.data, 1, bytes.size, file) == bytes.size);
    fclose(file);
    return bytes;
}

static inline void read_arguments(int count, char **arguments) {
    CHECK(count == 6);
    trace = read_file(arguments[1]);
    FILE *listing = fopen(arguments[2], "r");
    line_t line;
    while (fscanf(listing, "%" SCNx64 " %" SCNu64 " %199[^\n]", &line.address, &line.size,
                  line.text) == 3) {
        CHECK(line_count < sizeof lines / sizeof *lines);
        lines[line_count++] = line;
    }
    fclose(listing);
    elf = read_file(arguments[3]);
    load_address = strtoull(arguments[4], NULL, 10);
}

static inline const line_t *find_line(TYPE(pc) pc) {
    uint64_t address = pc.code_object_id ? pc.address : pc.address - load_address;
    for (size_t i = 0; i < line_count; i++)
        if (lines[i].address == address) return &lines[i];
    return NULL;
}

/* Asks for more room if the text does not fit. */
static inline TYPE(status)
give_text(char *text, uint64_t *memory_size, uint64_t *size, TYPE(pc) pc, void *userdata) {
    (void)userdata;
    const line_t *line = find_line(pc);
    if (!line) return STATUS(ERROR_INVALID_ARGUMENT);
    uint64_t room = *size;
    *size = strlen(line->text);
    if (*size > room) return STATUS(ERROR_OUT_OF_RESOURCES);
    memcpy(text, line->text, *size);
    *memory_size = line->size;
    return STATUS(SUCCESS);
}

static inline void tally_wave(tally_t *tally, const TYPE(wave) *wave) {
    CHECK(tally->gfxip >= 9 && tally->gfxip <= 12);
    CHECK(wave->size == 64 && wave->simd < 4 && wave->wave_id < 32);
    for (uint64_t i = 0; i < wave->timeline_size; i++)
        CHECK(wave->timeline_array[i].type >= 0 && wave->timeline_array[i].type < 5);
    uint64_t hash = 0;
    for (uint64_t i = 0; i < wave->instructions_size; i++) {
        const TYPE(inst) *it = &wave->instructions_array[i];
        hash = ((hash * 31 + it->category) * 31 + it->pc.code_object_id) * 31 + it->pc.address;
    }
    tally->waves++;
    tally->instructions += wave->instructions_size;
    tally->hash += hash;
}

/* Holds each record to what the strictest caller needs. */
static inline TYPE(status)
tally_records(TYPE(record_type) type, void *records, uint64_t count, void *userdata) {
    tally_t *tally = userdata;
    CHECK(type < RECORD(LAST) && (count == 0) == (type == RECORD(GFXIP)));
    if (type == RECORD(GFXIP)) {
        CHECK(tally->gfxip == 0);
        tally->gfxip = (uintptr_t)records;
    } else if (type == RECORD(WAVE)) {
        CHECK(count == 1);
        tally_wave(tally, records);
    } else if (type == RECORD(EVENT)) {
        const TYPE(event) *event = records;
        CHECK(count == 1 && event->size == 40 && event->byte_offset == 0);
    } else if (type == RECORD(DISPATCH)) {
        const TYPE(dispatch) *dispatch = records;
        CHECK(count == 1 && dispatch->size == 80 && dispatch->byte_offset == 0);
        tally->dispatches++;
        tally->lds_size = dispatch->lds_size;
    } else if (type == RECORD(INFO)) {
        tally->notices++;
    }
    return STATUS(SUCCESS);
}

static inline void print_tally(const tally_t *tally) {
    printf("%" PRIu64 " waves, %" PRIu64 " instructions, %" PRIx64 "\n", tally->waves,
           tally->instructions, tally->hash);
    fflush(stdout);
}

/* Lends a fresh copy of the trace `left` times, and spoils each when asked for the next. */
typedef struct { tally_t tally; int left; uint8_t *lent; } lender_t;

static inline uint64_t lend(uint8_t **buffer, uint64_t *size, void *userdata) {
    lender_t *lender = userdata;
    if (lender->lent) memset(lender->lent, 0xFF, trace.size);
    free(lender->lent);
    lender->lent = NULL;
    if (lender->left-- == 0) return 0;
    *buffer = lender->lent = memcpy(malloc(trace.size), trace.data, trace.size);
    return *size = trace.size;
}
