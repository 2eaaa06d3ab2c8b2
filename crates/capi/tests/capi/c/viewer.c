/* As ROCprof Compute Viewer does: linked statically, eight decodes at once on one handle. */
#include "support.h"

enum { THREADS = 8 };
static FN(handle_t) handle;
static pthread_barrier_t all_decoding;

/* The viewer lists whatever is asked for, so a request must name a real instruction. */
static TYPE(status)
give_known(char *text, uint64_t *memory_size, uint64_t *size, TYPE(pc) pc, void *userdata) {
    CHECK(userdata == &handle && find_line(pc));
    return give_text(text, memory_size, size, pc, NULL);
}

static TYPE(status) meet(TYPE(record_type) type, void *records, uint64_t count, void *tally) {
    if (type == RECORD(GFXIP)) pthread_barrier_wait(&all_decoding);
    return tally_records(type, records, count, tally);
}

static void *decode(void *tally) {
    OK(FN(parse)(handle, trace.data, trace.size, meet, tally));
    return NULL;
}

int main(int count, char **arguments) {
    read_arguments(count, arguments);
    OK(FN(create_handle)(&handle));
    CHECK(handle.handle != 0);
    OK(FN(set_isa_callback)(handle, give_known, &handle));
    pthread_t threads[THREADS];
    tally_t tallies[THREADS] = {0};
    pthread_barrier_init(&all_decoding, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, decode, &tallies[i]));
    for (int i = 0; i < THREADS; i++) {
        CHECK(!pthread_join(threads[i], NULL) && tallies[i].notices == 0);
        print_tally(&tallies[i]);
    }
    OK(FN(destroy_handle)(handle));
}
