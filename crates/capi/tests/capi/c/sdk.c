/* As rocprofiler-sdk does: loads the library by name, and decodes while the process exits. */
#include "support.h"

#include <dlfcn.h>

static void *library;
static __typeof__(FN(parse_data)) *parse_data;
static __typeof__(FN(create_handle)) *create_handle;
static __typeof__(FN(destroy_handle)) *destroy_handle;
static pthread_key_t key;

static void decode(void) {
    lender_t lender = {.left = 1};
    OK(parse_data(lend, tally_records, give_text, &lender));
    print_tally(&lender.tally);
    FN(handle_t) handle;
    OK(create_handle(&handle));
    OK(destroy_handle(handle));
}

static void at_thread_exit(void *unused) {
    (void)unused;
    decode();
}

static void *thread_main(void *unused) {
    pthread_setspecific(key, &key);
    decode();
    return unused;
}

static const char *path;

static void at_process_exit(void) {
    decode();
    /* A thread-local destructor would keep the library loaded. */
    CHECK(dlclose(library) == 0 && dlopen(path, RTLD_LAZY | RTLD_NOLOAD) == NULL);
}

static void *symbol(const char *name) {
    void *found = dlsym(library, name);
    CHECK(found);
    return found;
}

int main(int count, char **arguments) {
    read_arguments(count, arguments);
    /* Registered first, so it runs after whatever the library might register. */
    atexit(at_process_exit);
    CHECK((library = dlopen(path = arguments[5], RTLD_LAZY | RTLD_LOCAL)));
    parse_data = symbol("rocprof_trace_decoder_parse_data");
    create_handle = symbol("rocprof_trace_decoder_create_handle");
    destroy_handle = symbol("rocprof_trace_decoder_destroy_handle");
    symbol("rocprof_trace_decoder_get_info_string");
    symbol("rocprof_trace_decoder_get_status_string");
    symbol("rocprof_trace_decoder_get_version");

    decode();
    pthread_t thread;
    CHECK(!pthread_key_create(&key, at_thread_exit));
    CHECK(!pthread_create(&thread, NULL, thread_main, NULL) && !pthread_join(thread, NULL));
}
