#include <criterion/criterion.h>
#include <glib.h>

#include "symbolizer/elf/range_index.h"

static const IndexedRange *linear_find(const IndexedRange *ranges, size_t count, uint64_t address)
{
    const IndexedRange *best = NULL;
    for (const IndexedRange *range = ranges; range < ranges + count; range++)
        if (range->start <= address && address < range->end &&
            (!best || range->start > best->start || (range->start == best->start && range->end < best->end)))
            best = range;
    return best;
}

Test(range_index, agrees_with_a_linear_search_as_overlapping_ranges_are_added)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    RangeIndex *index = range_index_create();
    IndexedRange ranges[150];
    size_t disagreements = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++) {
        uint64_t start = g_rand_int_range(random, 0, 200);
        ranges[i] = (IndexedRange){start, start + g_rand_int_range(random, 0, i % 10 ? 5 : 60), i};
        range_index_add(index, ranges[i].start, ranges[i].end, i);
        for (uint64_t address = 0; address < 270; address++) {
            const IndexedRange *expected = linear_find(ranges, i + 1, address);
            const IndexedRange *found = range_index_find(index, address);
            disagreements += expected && found ? expected->value != found->value : expected != found;
        }
    }
    cr_expect_eq(disagreements, 0);
    range_index_destroy(index);
}
