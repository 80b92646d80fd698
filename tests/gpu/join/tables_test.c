#include <criterion/criterion.h>
#include <glib.h>

#include "gpu/join/launch_table.h"
#include "gpu/join/wait_table.h"
#include "gpu/timeline/busy_time.h"

Test(busy_time, is_the_union_of_intervals_that_come_out_of_order)
{
    enum { SPAN = 6000000, INTERVALS = 400000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autofree bool *covered = g_new0(bool, SPAN + 2000);
    BusyTime *busy = busy_time_create();
    uint64_t expected = 0;
    for (int i = 0; i < INTERVALS; i++) {
        int start = i * (SPAN / INTERVALS) + g_rand_int_range(random, 1, 1000),
            end = start + g_rand_int_range(random, 0, 12);
        busy_time_add(busy, start, end);
        for (int time = start; time < end; time++) {
            expected += !covered[time];
            covered[time] = true;
        }
    }
    cr_expect_eq(busy_time_total_ns(busy), expected);

    /* A kernel that ran throughout is reported last. */
    busy_time_add(busy, 0, SPAN + 2000);
    cr_expect_eq(busy_time_total_ns(busy), SPAN + 2000);
    busy_time_destroy(busy);
}

Test(launch_table, keeps_recent_launches_as_ids_wrap_and_forgets_old_ones)
{
    LaunchTable *table = launch_table_create();
    uint32_t first = UINT32_MAX - 2 * LAUNCH_TABLE_KEPT, count = 2 * LAUNCH_TABLE_KEPT + 10;
    for (uint32_t i = 0; i < count; i++)
        launch_table_add(table, first + i, (Launch){.stack = i + 1});
    cr_expect_eq(launch_table_find(table, first + count - 1, true).stack, count);
    cr_expect_eq(launch_table_find(table, first + count - LAUNCH_TABLE_KEPT, true).stack,
                 count - LAUNCH_TABLE_KEPT + 1);
    cr_expect_eq(launch_table_find(table, first, true).stack, 0);
    launch_table_destroy(table);
}

Test(launch_table, forgets_answered_launches_early_but_not_one_whose_kernel_still_runs)
{
    enum { SLOW = 5, ANSWERED = 100000, COUNT = 3 * LAUNCH_TABLE_KEPT };
    LaunchTable *table = launch_table_create();
    for (uint32_t id = 1; id <= COUNT; id++) {
        launch_table_add(table, id, (Launch){.stack = id});
        if (id != SLOW && launch_table_find(table, id, false).stack != id)
            cr_assert_fail("launch %u is missing", id);
    }
    cr_expect_eq(launch_table_find(table, SLOW, false).stack, SLOW);
    cr_expect_eq(launch_table_find(table, COUNT - LAUNCH_TABLE_KEPT_ANSWERED, false).stack,
                 COUNT - LAUNCH_TABLE_KEPT_ANSWERED);
    cr_expect_eq(launch_table_find(table, COUNT - ANSWERED, false).stack, 0);
    launch_table_destroy(table);
}

Test(wait_table, covers_ended_and_open_waits_of_that_thread_alone)
{
    WaitTable *table = wait_table_create();
    wait_table_begin(table, 7, 10);
    wait_table_end(table, 7, 10, 20);
    wait_table_begin(table, 7, 30);
    cr_expect(wait_table_covers(table, 7, 15));
    cr_expect_not(wait_table_covers(table, 7, 25));
    cr_expect_not(wait_table_covers(table, 8, 15));
    wait_table_forget(table, 1000);
    cr_expect(wait_table_covers(table, 7, 2000));
    wait_table_end(table, 7, 30, 2500);
    cr_expect_not(wait_table_covers(table, 7, 3000));
    wait_table_destroy(table);
}
