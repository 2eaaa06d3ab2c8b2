/* As rocprofv3 does without interception: scans chunks on several threads, with a callback that
 * waits for the earlier ones, and cuts from each dispatch to the next event.
 * The lengths of the chunks come on standard input. */
#include "support.h"

#include <time.h>

typedef struct {
    uint64_t index, launch;
    bytes_t bytes;
    pthread_t thread;
} chunk_t;

static FN(handle_t) handle;
static atomic_uint_fast64_t finished;

static void sleep_ms(long ms) {
    nanosleep(&(struct timespec){0, ms * 1000000}, NULL);
}

static void cut(const chunk_t *chunk, uint64_t end) {
    uint64_t size = 16;
    uint8_t *out = calloc(size, 1);
#define BUILD() FN(build_standalone)(handle, chunk->index, chunk->bytes.data, chunk->bytes.size, \
                                     chunk->launch, end, out, &size)
    CHECK(BUILD() == STATUS(ERROR_OUT_OF_RESOURCES) && out[0] == 0 && out[1] == 0);
    uint64_t needed = size;
    CHECK(needed <= end - chunk->launch + 4096);
    out = realloc(out, size);
    OK(BUILD());
    tally_t tally = {0};
    OK(FN(parse)(handle, out, size, tally_records, &tally));
    CHECK(size == needed && tally.dispatches == 1 && tally.notices == 0);
    print_tally(&tally);
    free(out);
}

static TYPE(status) found(TYPE(record_type) type, void *record, uint64_t count, void *userdata) {
    chunk_t *chunk = userdata;
    while (finished < chunk->index) sleep_ms(1);
    CHECK(count == 1);
    if (type == RECORD(DISPATCH)) {
        CHECK(((TYPE(dispatch) *)record)->time == 0);
        chunk->launch = ((TYPE(dispatch) *)record)->byte_offset;
    } else {
        CHECK(type == RECORD(EVENT));
        cut(chunk, ((TYPE(event) *)record)->byte_offset);
    }
    return STATUS(SUCCESS);
}

static void *scan(void *userdata) {
    chunk_t *chunk = userdata;
    TYPE(status) status;
    /* On a busy machine the thread before this one may be slow to start. */
    do status = FN(quick_scan)(handle, chunk->index, chunk->bytes.data, chunk->bytes.size, found, chunk);
    while (status == STATUS(ERROR_OUT_OF_RESOURCES));
    OK(status);
    while (finished < chunk->index) sleep_ms(1);
    finished++;
    return NULL;
}

int main(int count, char **arguments) {
    read_arguments(count, arguments);
    OK(FN(quick_scan)(handle, 0, NULL, 0, NULL, NULL));
    OK(FN(create_handle)(&handle));
    OK(FN(set_isa_callback)(handle, give_text, NULL));
    chunk_t chunks[16];
    int total = 0;
    for (uint64_t size, start = 0; scanf("%" SCNu64, &size) == 1; start += size, total++)
        chunks[total] = (chunk_t){.index = total, .bytes = {trace.data + start, size}};
    for (int i = total; i--;) CHECK(!pthread_create(&chunks[i].thread, NULL, scan, &chunks[i]));
    for (int i = total; i--;) CHECK(!pthread_join(chunks[i].thread, NULL));
}
