/* As tinygrad does: many buffers in one call, and an ISA callback that minds an unknown address. */
#include "support.h"

static TYPE(status)
give_cut_text(char *text, uint64_t *memory_size, uint64_t *size, TYPE(pc) pc, void *lender) {
    const line_t *line = find_line(pc);
    CHECK(line && ((lender_t *)lender)->lent);
    if (strlen(line->text) < *size) *size = strlen(line->text);
    memcpy(text, line->text, *size);
    *memory_size = strncmp(line->text, "s_endpgm", 8) ? line->size : 0;
    return STATUS(SUCCESS);
}

/* Every record of a buffer comes before the next is asked for. */
static uint64_t lend_and_print(uint8_t **buffer, uint64_t *size, void *userdata) {
    lender_t *lender = userdata;
    if (lender->lent) print_tally(&lender->tally);
    lender->tally = (tally_t){.gfxip = lender->tally.gfxip};
    return lend(buffer, size, lender);
}

int main(int count, char **arguments) {
    read_arguments(count, arguments);
    lender_t lender = {.left = 3};
    OK(FN(parse_data)(lend_and_print, tally_records, give_cut_text, &lender));
}
