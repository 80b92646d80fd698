/* The function and the lines that a machine loop comes from. Debug information does not list loops, so they are judged
 * from the lines of addresses that are spread over the loop's code. */
#pragma once
#include "symbolizer/elf_names.h"

typedef struct {
    uint32_t level; /* Which function of the inline chain at the loop's test it belongs to: 0 for the outermost. */
    uint32_t first_line, last_line; /* 0 if not known. */
} LoopLines;

/* `code` has uint64_t addresses: that of the loop's test, and then the start and end of each of its ranges, in order.
 */
LoopLines loop_lines_find(ElfNames *names, const GArray *code);
