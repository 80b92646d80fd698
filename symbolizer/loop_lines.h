/* The function and the lines that a machine loop comes from. Debug information does not list loops, so they are judged
 * from the line table's rows in the loop's code. */
#pragma once
#include "symbolizer/elf_names.h"

typedef struct {
    uint32_t level; /* Which function of the inline chain at the loop's test it belongs to: 0 for the outermost. */
    uint32_t first_line, last_line; /* 0 if not known. */
    uint32_t test_line;             /* 0 if the test has none of its own. */
} LoopLines;

/* `code` has uint64_t numbers: the address of the loop's test, the first line of the loop around it or 0, and then the
 * start and end of each of its ranges, in order. One range starts at the test's block. */
LoopLines loop_lines_find(ElfNames *names, const GArray *code);
