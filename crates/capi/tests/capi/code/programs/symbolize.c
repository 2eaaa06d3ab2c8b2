/* symbolize LIBAMD_COMGR FILE CODE_ADDRESS... data DATA_ADDRESS...
 * Prints our answer for each address, and then comgr's. */
#include "../../c/support.h"

#include <dlfcn.h>

#include <rocprof_trace_decoder/wavesight_code.h>

/* comgr's handles are structures of one number. */
typedef struct { uint64_t handle; } comgr_handle_t;
enum { COMGR_EXECUTABLE = 8 };

static int (*create_data)(int kind, comgr_handle_t *data);
static int (*set_data)(comgr_handle_t data, size_t size, const void *bytes);
static int (*create_symbolizer_info)(comgr_handle_t data, void (*print)(const char *, void *),
                                     comgr_handle_t *symbolizer);
static int (*symbolize)(comgr_handle_t symbolizer, uint64_t address, bool is_code, void *userdata);

#define LOAD(name) CHECK((*(void **)&name = dlsym(comgr, "amd_comgr_" #name)))

static void print_theirs(const char *text, void *file) { fputs(text, file); }

static wavesight_status_t print_ours(const char *text, uint64_t size, void *file) {
    CHECK(strlen(text) == size);
    fputs(text, file);
    return STATUS(SUCCESS);
}

int main(int count, char **arguments) {
    void *comgr = dlopen(arguments[1], RTLD_LAZY);
    CHECK(comgr);
    LOAD(create_data);
    LOAD(set_data);
    LOAD(create_symbolizer_info);
    LOAD(symbolize);

    elf = read_file(arguments[2]);
    comgr_handle_t data, symbolizer;
    CHECK(create_data(COMGR_EXECUTABLE, &data) == 0 && set_data(data, elf.size, elf.data) == 0);
    CHECK(create_symbolizer_info(data, print_theirs, &symbolizer) == 0);
    wavesight_code_t *code;
    OK(wavesight_code_from_bytes(elf.data, elf.size, &code, NULL));

    bool is_code = true;
    for (int i = 3; i < count; i++) {
        if (strcmp(arguments[i], "data") == 0) {
            is_code = false;
            continue;
        }
        uint64_t address = strtoull(arguments[i], NULL, 10);
        OK(wavesight_code_symbolize(code, address, is_code, print_ours, stdout, NULL));
        CHECK(symbolize(symbolizer, address, is_code, stdout) == 0);
    }
    wavesight_code_close(code);
}
