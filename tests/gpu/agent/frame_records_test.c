#include <criterion/criterion.h>

#include "gpu/agent/frame_records.h"

Test(frame_records, follows_a_chain_outwards_until_it_leaves_the_stack_or_turns_back)
{
    static void *elsewhere[2];
    void *found[8], *records[3][2] = {{records[1], (void *)1}, {records[2], (void *)2}, {NULL, (void *)3}};
    void *ends[] = {NULL, elsewhere, records[0], records[2], (char *)records[2] + 17, (void *)-8};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        records[2][0] = ends[i];
        cr_assert_eq(frame_records_follow(records, found, 8), 3, "end %zu", i);
        cr_expect(found[0] == (void *)1 && found[1] == (void *)2 && found[2] == (void *)3);
    }
    cr_expect_eq(frame_records_follow(records, found, 2), 2);
    cr_expect_eq(frame_records_follow(elsewhere, found, 8), 0);
}
