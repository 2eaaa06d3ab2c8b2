/* rules GROUP FILE
 * Checks one group of the rules of wavesight_code.h, on a code object with one kernel and DWARF. */
#include "../../c/support.h"

#include <signal.h>

#include <rocprof_trace_decoder/wavesight_code.h>

enum { MACHINE_ID_BYTE = 48, THREADS = 8 };

static const char *path;
static wavesight_code_t *code;
static wavesight_function_t kernel;
static wavesight_error_t error;

/* The call must give this status, and a message that contains these words. */
#define FAILS(call, status, words) \
    (error.message[0] = 0, CHECK((call) == STATUS(status) && strstr(error.message, words)))
#define REFUSED(call, words) FAILS(call, ERROR_INVALID_ARGUMENT, words)

/* Each callback folds all that it is given into the hash that `userdata` points to. */
static wavesight_status_t hash_text(const char *text, uint64_t size, void *userdata) {
    uint64_t *hash = userdata;
    CHECK(text[size] == 0);
    for (uint64_t i = 0; i <= size; i++) *hash = *hash * 31 + (uint8_t)text[i] + 1;
    return STATUS(SUCCESS);
}

static wavesight_status_t hash_string(const char *text, uint64_t number, void *userdata) {
    *(uint64_t *)userdata += number;
    return text ? hash_text(text, strlen(text), userdata) : STATUS(SUCCESS);
}

static wavesight_status_t hash_function(const wavesight_function_t *it, void *hash) {
    return hash_string(it->name, it->address + it->size + it->file_offset, hash);
}

static wavesight_status_t hash_instruction(const wavesight_instruction_t *it, void *hash) {
    return hash_string(it->text, it->address + it->size, hash);
}

static wavesight_status_t hash_frame(const wavesight_frame_t *it, void *hash) {
    hash_string(it->function, it->line + it->approximate, hash);
    return hash_string(it->file, it->column, hash);
}

static wavesight_status_t hash_row(const wavesight_funcmap_row_t *it, void *hash) {
    CHECK(it->text && it->source && it->line > 0 && it->kind <= WAVESIGHT_FUNCMAP_BAD);
    return hash_string(it->text, it->id, hash);
}

static wavesight_status_t keep_function(const wavesight_function_t *it, void *kept) {
    *(wavesight_function_t *)kept = *it;
    return STATUS(SUCCESS);
}

static wavesight_status_t expect_text(const char *text, uint64_t size, void *expected) {
    return size == strlen(expected) && !strcmp(text, expected) ? STATUS(SUCCESS) : STATUS(ERROR);
}

/* Asks everything about every `step`th byte of the kernel. Only disassembly may fail. */
static uint64_t ask_everything(const wavesight_code_t *object, uint64_t step) {
    uint64_t hash = 0;
    wavesight_error_t why = {{0}};
    for (uint64_t at = kernel.address; at < kernel.address + kernel.size; at += step) {
        OK(wavesight_code_frames(object, at, hash_frame, &hash, NULL));
        OK(wavesight_code_source_column(object, at, hash_text, &hash, NULL));
        OK(wavesight_code_symbolize(object, at, true, hash_text, &hash, NULL));
        OK(wavesight_code_symbolize(object, at, false, hash_text, &hash, NULL));
        hash += wavesight_code_disassemble(object, at, 16, hash_instruction, &hash, &why) != 0;
        CHECK(!strstr(why.message, "internal error"));
    }
    OK(wavesight_code_target(object, hash_text, &hash, NULL));
    OK(wavesight_code_functions(object, hash_function, &hash, NULL));
    OK(wavesight_code_warnings(object, hash_text, &hash, NULL));
    return hash;
}

static void null_pointers(void) {
    uint64_t n = 0, at = kernel.address;
    wavesight_code_t *opened = code;
    REFUSED(wavesight_code_open(NULL, &opened, &error), "`location` is a null pointer");
    CHECK(opened == NULL);
    REFUSED(wavesight_code_open(path, NULL, &error), "`code`");
    REFUSED(wavesight_code_from_bytes(NULL, 64, &opened, &error), "`data`");
    REFUSED(wavesight_code_from_bytes(elf.data, elf.size, NULL, &error), "`code`");
    REFUSED(wavesight_code_from_bytes(elf.data, UINT64_MAX, &opened, &error), "no buffer");
    REFUSED(wavesight_read_location(NULL, hash_text, &n, &error), "`location`");
    REFUSED(wavesight_read_location(path, NULL, &n, &error), "`callback`");
    REFUSED(wavesight_funcmap_rows(NULL, 1, hash_row, &n, &error), "`data`");
    REFUSED(wavesight_funcmap_rows("W:1", 3, NULL, &n, &error), "`callback`");
    REFUSED(wavesight_code_section(code, NULL, hash_text, &n, &error), "`name`");
    REFUSED(wavesight_code_file_offset(NULL, at, &n, &error), "`code`");
    REFUSED(wavesight_code_file_offset(code, at, NULL, &error), "`file_offset`");
    REFUSED(wavesight_code_address(NULL, kernel.file_offset, &n, &error), "`code`");
    REFUSED(wavesight_code_address(code, kernel.file_offset, NULL, &error), "`address`");
    for (int no_code = 0; no_code < 2; no_code++) {
        const wavesight_code_t *it = no_code ? NULL : code;
        const char *words = no_code ? "`code`" : "`callback`";
        wavesight_text_callback_t text = no_code ? hash_text : NULL;
        REFUSED(wavesight_code_target(it, text, &n, &error), words);
        REFUSED(wavesight_code_section(it, ".text", text, &n, &error), words);
        REFUSED(wavesight_code_source_column(it, at, text, &n, &error), words);
        REFUSED(wavesight_code_symbolize(it, at, true, text, &n, &error), words);
        REFUSED(wavesight_code_warnings(it, text, &n, &error), words);
        REFUSED(wavesight_code_functions(it, no_code ? hash_function : NULL, &n, &error), words);
        REFUSED(wavesight_code_frames(it, at, no_code ? hash_frame : NULL, &n, &error), words);
        wavesight_instruction_callback_t instruction = no_code ? hash_instruction : NULL;
        REFUSED(wavesight_code_disassemble(it, at, 1, instruction, &n, &error), words);
    }
    CHECK(wavesight_code_target(NULL, NULL, NULL, NULL) == STATUS(ERROR_INVALID_ARGUMENT));
    OK(wavesight_funcmap_rows(NULL, 0, hash_row, &n, NULL));
    OK(wavesight_code_section(code, ".absent", hash_text, &n, NULL));
    OK(wavesight_code_disassemble(code, at, 0, hash_instruction, &n, NULL));
    CHECK(n == 0);
    wavesight_code_close(NULL);
}

static void wild_addresses(void) {
    const uint64_t wild[] = {1u << 30, 1ull << 48, INT64_MAX, UINT64_MAX - 3, UINT64_MAX};
    uint64_t n = 0;
    for (size_t i = 0; i < sizeof wild / sizeof *wild; i++) {
        uint64_t at = wild[i];
        REFUSED(wavesight_code_file_offset(code, at, &n, &error), "no byte for address 0x");
        REFUSED(wavesight_code_address(code, at, &n, &error), "no code at file offset 0x");
        REFUSED(wavesight_code_disassemble(code, at, at, hash_instruction, &n, &error), path);
        OK(wavesight_code_symbolize(code, at, true, expect_text, "?? at ??:0:0\n\n", NULL));
        OK(wavesight_code_symbolize(code, at, false, expect_text, "??\n0 0\n??:?\n\n", NULL));
        OK(wavesight_code_source_column(code, at, expect_text, "", NULL));
        OK(wavesight_code_frames(code, at, hash_frame, &n, NULL));
        CHECK(n == 0);
    }
    uint64_t at = kernel.address;
    REFUSED(wavesight_code_disassemble(code, at + 2, 1, hash_instruction, &n, &error), "unaligned");
    REFUSED(wavesight_code_disassemble(code, at, UINT64_MAX, hash_instruction, &n, &error),
            "no code at address");
    CHECK(n != 0);
}

static void bad_locations(void) {
    wavesight_code_t *opened;
    FAILS(wavesight_code_open("absent\xff.co", &opened, &error), ERROR, ".co: cannot read");
    FAILS(wavesight_code_open("/", &opened, &error), ERROR, "a directory");
    FAILS(wavesight_code_open("/dev/null", &opened, &error), ERROR, "a pipe or a device");
    FAILS(wavesight_code_open("memory://1#offset=1&size=1", &opened, &error), ERROR, "memory of");
    FAILS(wavesight_code_from_bytes("text", 4, &opened, &error), ERROR, "not a code object");
    FAILS(wavesight_code_from_bytes(NULL, 0, &opened, &error), ERROR, "empty");

    /* A library that may be unloaded must leave no signal handler behind. */
    struct sigaction action;
    CHECK(sigaction(SIGBUS, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
}

static wavesight_status_t stop(const wavesight_instruction_t *it, void *calls) {
    (void)it;
    return ++*(int *)calls == 2 ? STATUS(ERROR_OUT_OF_RESOURCES) : STATUS(SUCCESS);
}

static wavesight_status_t ask_again(const wavesight_frame_t *it, void *hash) {
    (void)it;
    return wavesight_code_symbolize(code, kernel.address, true, hash_text, hash, NULL);
}

static void callbacks(void) {
    int calls = 0;
    FAILS(wavesight_code_disassemble(code, kernel.address, kernel.size, stop, &calls, &error),
          ERROR_OUT_OF_RESOURCES, "the callback stopped");
    CHECK(calls == 2);
    uint64_t hash = 0;
    OK(wavesight_code_frames(code, kernel.address, ask_again, &hash, NULL));
    CHECK(hash != 0);
    OK(wavesight_code_target(code, expect_text, "gfx942", NULL));
}

static void damage(void) {
    wavesight_code_t *opened;
    uint64_t hash = 0;
    /* The section table is last, so every cut reaches it. */
    for (uint64_t size = 1; size < elf.size; size += size < 80 ? 1 : 97) {
        void *start = memcpy(malloc(size), elf.data, size);
        FAILS(wavesight_code_from_bytes(start, size, &opened, &error), ERROR, " bytes in memory: ");
        free(start);
    }

    int refused = 0, warned = 0;
    for (uint64_t at = 0; at < elf.size; at += at < 64 ? 1 : 29) {
        elf.data[at] ^= 0xff;
        if (wavesight_code_from_bytes(elf.data, elf.size, &opened, &error) == STATUS(SUCCESS)) {
            uint64_t warnings = 0;
            ask_everything(opened, 256);
            OK(wavesight_code_warnings(opened, hash_text, &warnings, NULL));
            warned += warnings != 0;
            wavesight_code_close(opened);
        } else {
            CHECK(opened == NULL && strstr(error.message, " bytes in memory: "));
            refused++;
        }
        elf.data[at] ^= 0xff;
    }
    CHECK(refused > 5 && warned > 5);
    OK(wavesight_funcmap_rows(elf.data, elf.size, hash_row, &hash, NULL));

    /* Of an unknown GPU, only the instructions are out of reach. */
    elf.data[MACHINE_ID_BYTE] = 0xee;
    OK(wavesight_code_from_bytes(elf.data, elf.size, &opened, NULL));
    FAILS(wavesight_code_disassemble(opened, kernel.address, 1, hash_instruction, &hash, &error),
          ERROR_NOT_IMPLEMENTED, "0xee");
    OK(wavesight_code_file_offset(opened, kernel.address, &hash, NULL));
    CHECK(hash == kernel.file_offset);
    wavesight_code_close(opened);
}

static pthread_barrier_t start;

static void *ask_on_a_thread(void *hash) {
    pthread_barrier_wait(&start);
    *(uint64_t *)hash = ask_everything(code, 4);
    wavesight_code_t *own;
    OK(wavesight_code_open(path, &own, NULL));
    CHECK(ask_everything(own, 4) == *(uint64_t *)hash);
    wavesight_code_close(own);
    return NULL;
}

/* They start together, so that they also race to read the metadata and the DWARF. */
static void threads(void) {
    pthread_t all[THREADS];
    uint64_t hashes[THREADS];
    CHECK(pthread_barrier_init(&start, NULL, THREADS) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&all[i], NULL, ask_on_a_thread, &hashes[i]) == 0);
    for (int i = 0; i < THREADS; i++) CHECK(pthread_join(all[i], NULL) == 0);
    uint64_t alone = ask_everything(code, 4);
    for (int i = 0; i < THREADS; i++) CHECK(hashes[i] == alone);
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    const char *group = arguments[1];
    elf = read_file(path = arguments[2]);
    OK(wavesight_code_open(path, &code, NULL));
    OK(wavesight_code_functions(code, keep_function, &kernel, NULL));
    CHECK(kernel.size > 0);
    if (!strcmp(group, "arguments")) {
        null_pointers();
        wild_addresses();
        bad_locations();
    } else if (!strcmp(group, "callbacks")) {
        callbacks();
    } else if (!strcmp(group, "damage")) {
        damage();
    } else {
        CHECK(!strcmp(group, "threads"));
        threads();
    }
    wavesight_code_close(code);
    free(elf.data);
    puts("done");
}
