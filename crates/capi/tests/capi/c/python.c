/* As AMD's Python package does: code objects for the built-in disassembler, and both callbacks. */
#include "support.h"

static FN(handle_t) handle;

static tally_t decode(void) {
    tally_t tally = {0};
    OK(FN(parse)(handle, trace.data, trace.size, tally_records, &tally));
    return tally;
}

int main(int count, char **arguments) {
    read_arguments(count, arguments);
    OK(FN(create_handle)(&handle));
    OK(FN(set_isa_callback)(handle, NULL, NULL));
    tally_t without_code = decode();

    /* The second load replaces the first, and the library keeps its own copy. */
    OK(FN(codeobj_load)(handle, 1, 0x1000, 0x10000, elf.data, elf.size));
    OK(FN(codeobj_load)(handle, 1, load_address, 0x10000, elf.data, elf.size));
    memset(elf.data, 0, elf.size);
    tally_t built_in = decode();
    print_tally(&built_in);
    printf("%" PRIu64 " bytes of LDS\n", built_in.lds_size);
    CHECK(built_in.waves == without_code.waves && built_in.hash != without_code.hash);

    lender_t lender = {.left = 2};
    tally_t twice = {0};
    OK(FN(set_se_data_callback)(handle, lend, &lender));
    OK(FN(parse)(handle, "ignored", 7, tally_records, &twice));
    CHECK(twice.waves == 2 * built_in.waves && twice.hash == 2 * built_in.hash);
    OK(FN(set_se_data_callback)(handle, NULL, NULL));

    OK(FN(codeobj_unload)(handle, 1));
    CHECK(decode().hash == without_code.hash);
    OK(FN(set_isa_callback)(handle, give_text, NULL));
    CHECK(decode().hash == built_in.hash);

    tally_t nothing = {0};
    OK(FN(parse)(handle, NULL, 0, tally_records, &nothing));
    CHECK(nothing.gfxip == 0);
    OK(FN(destroy_handle)(handle));
}
