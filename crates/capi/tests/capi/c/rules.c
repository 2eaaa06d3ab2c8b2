/* The result of each wrong or unusual call. The trace is from gfx9. */
#include "support.h"

#include <time.h>

#define INVALID(call) CHECK((call) == STATUS(ERROR_INVALID_ARGUMENT))

static FN(handle_t) handle;
static const char junk[] = "\0\0 is no trace and no code object";
static uint8_t out[1 << 16];

static TYPE(status) ignore(TYPE(record_type) type, void *records, uint64_t count, void *userdata) {
    (void)type, (void)records, (void)count, (void)userdata;
    return STATUS(SUCCESS);
}

static TYPE(status) refuse(TYPE(record_type) type, void *records, uint64_t count, void *left) {
    CHECK(*(int *)left > 0);
    return --*(int *)left ? ignore(type, records, count, NULL) : STATUS(ERROR_NOT_IMPLEMENTED);
}

static TYPE(status) scan(uint64_t index, const void *data, uint64_t size) {
    return FN(quick_scan)(handle, index, data, size, ignore, NULL);
}

static TYPE(status) cut(uint64_t index, const void *data, uint64_t begin, uint64_t end) {
    uint64_t size = sizeof out;
    return FN(build_standalone)(handle, index, data, 24, begin, end, out, &size);
}

__attribute__((constructor)) static void before_main(void) {
    OK(FN(create_handle)(&handle));
}

static void version_and_strings(void) {
    FN(version_t) version;
    OK(FN(get_version)(&version));
    CHECK(version.size == 24 && version.major == 0 && version.minor == 2 && version.patch == 2);
    INVALID(FN(get_version)(NULL));
    CHECK(!strcmp(FN(get_status_string)((TYPE(status))-1), "STATUS_UNKNOWN"));
    CHECK(!strncmp(FN(get_info_string)((TYPE(info))1), "Data Lost:", 10));
    CHECK(FN(get_info_string)((TYPE(info))99));
}

static void dead_handles(void) {
    FN(handle_t) dead, next;
    INVALID(FN(create_handle)(NULL));
    OK(FN(create_handle)(&dead));
    OK(FN(destroy_handle)(dead));
    OK(FN(create_handle)(&next));
    CHECK(handle.handle == 1 && dead.handle == 2 && next.handle == 3);
    uint64_t size = sizeof out;
    INVALID(FN(destroy_handle)(dead));
    INVALID(FN(set_isa_callback)(dead, NULL, NULL));
    INVALID(FN(set_se_data_callback)(dead, NULL, NULL));
    INVALID(FN(codeobj_load)(dead, 1, 0, 0, elf.data, elf.size));
    INVALID(FN(codeobj_unload)(dead, 1));
    INVALID(FN(parse)(dead, trace.data, trace.size, ignore, NULL));
    INVALID(FN(quick_scan)(dead, 0, trace.data, trace.size, ignore, NULL));
    INVALID(FN(build_standalone)(dead, 0, trace.data, trace.size, 8, 24, out, &size));
}

static void bad_input(void) {
    INVALID(FN(parse_data)(NULL, ignore, give_text, NULL));
    INVALID(FN(parse_data)(lend, NULL, give_text, NULL));
    INVALID(FN(parse_data)(lend, ignore, NULL, NULL));
    INVALID(FN(parse)(handle, trace.data, trace.size, NULL, NULL));
    INVALID(FN(parse)(handle, trace.data, UINT64_MAX, ignore, NULL));
    CHECK(FN(parse)(handle, junk, sizeof junk, ignore, NULL) == STATUS(ERROR_INVALID_SHADER_DATA));
    CHECK(FN(parse)(handle, trace.data, 8, ignore, NULL) == STATUS(ERROR_INVALID_SHADER_DATA));
    CHECK(FN(codeobj_load)(handle, 1, 0, 0, junk, sizeof junk) == STATUS(ERROR));
    CHECK(FN(codeobj_load)(handle, 1, 0, 0, NULL, 0) == STATUS(ERROR));
    CHECK(FN(codeobj_unload)(handle, 1) == STATUS(ERROR));
}

static void the_first_error_of_a_callback_is_the_last_call(void) {
    for (int calls = 1; calls <= 6; calls++) {
        int left = calls;
        CHECK(FN(parse)(handle, trace.data, trace.size, refuse, &left) ==
              STATUS(ERROR_NOT_IMPLEMENTED));
        left = calls;
        CHECK(FN(quick_scan)(handle, 0, trace.data, trace.size, refuse, &left) ==
              STATUS(ERROR_NOT_IMPLEMENTED));
    }
}

static void chunks(void) {
    static const uint8_t padding[24];
    INVALID(scan(0, trace.data, 7));
    INVALID(FN(quick_scan)(handle, 0, trace.data, trace.size, NULL, NULL));
    OK(FN(quick_scan)(handle, 0, trace.data, 8, NULL, NULL));
    CHECK(scan(2, padding, 24) == STATUS(ERROR_OUT_OF_RESOURCES));
    INVALID(cut(2, padding, 0, 24));
    for (uint64_t index = 1; index <= 1100; index++) OK(scan(index, padding, 24));
    OK(cut(78, padding, 0, 24));
    INVALID(cut(77, padding, 0, 24));
    INVALID(cut(1100, padding, 0, 8));
    INVALID(cut(1100, padding, 0, 25));
    INVALID(cut(1100, padding, UINT64_MAX, 24));
    INVALID(cut(1100, NULL, 0, 24));

    OK(scan(0, junk, sizeof junk));
    INVALID(cut(1100, padding, 0, 24));
    CHECK(cut(1, padding, 0, 24) == STATUS(ERROR_NOT_IMPLEMENTED));
}

static TYPE(status) scan_next(TYPE(record_type) type, void *records, uint64_t count, void *unused) {
    OK(scan(1, trace.data + 8, trace.size - 8));
    return ignore(type, records, count, unused);
}

static TYPE(status) meddle(TYPE(record_type) type, void *records, uint64_t count, void *tally) {
    if (type == RECORD(GFXIP)) {
        OK(FN(set_isa_callback)(handle, NULL, NULL));
        OK(FN(codeobj_load)(handle, 9, 0, 0, elf.data, elf.size));
        OK(FN(parse)(handle, trace.data, trace.size, ignore, NULL));
        OK(FN(destroy_handle)(handle));
    }
    return tally_records(type, records, count, tally);
}

static atomic_int stage;

static TYPE(status) linger(TYPE(record_type) type, void *records, uint64_t count, void *unused) {
    if (type == RECORD(GFXIP)) {
        stage = 1;
        nanosleep(&(struct timespec){0, 50000000}, NULL);
        stage = 2;
    }
    return ignore(type, records, count, unused);
}

static void *decode_slowly(void *unused) {
    OK(FN(parse)(handle, trace.data, trace.size, linger, NULL));
    return unused;
}

static void a_setter_waits_for_other_threads(void) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, decode_slowly, NULL));
    while (stage == 0) sched_yield();
    OK(FN(set_isa_callback)(handle, give_text, NULL));
    CHECK(stage == 2 && !pthread_join(thread, NULL));
}

int main(int count, char **arguments) {
    read_arguments(count, arguments);
    version_and_strings();
    dead_handles();
    bad_input();
    the_first_error_of_a_callback_is_the_last_call();
    chunks();
    a_setter_waits_for_other_threads();

    /* A callback may call the library, and what it changes does not touch its own call. */
    OK(FN(quick_scan)(handle, 0, trace.data, trace.size, scan_next, NULL));
    tally_t tally = {0};
    OK(FN(parse)(handle, trace.data, trace.size, meddle, &tally));
    print_tally(&tally);
}
