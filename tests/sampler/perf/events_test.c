#include <criterion/criterion.h>
#include <unistd.h>

#include "sampler/perf/events.h"

Test(perf_events, gives_way_where_rings_would_cut_stacks)
{
    g_autoptr(GArray) tids = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(pid_t)), &(pid_t){getpid()}, 1);
    g_autoptr(GError) error = NULL;
    PerfRequest request = {.periods_ns = {1000000}, .local_ranks = 512, .needs_whole_stacks = true};
    cr_assert_null(perf_events_open(tids, &request, &error));
    cr_expect_str_eq(error->message, "there is too little lockable memory for perf_event to copy whole stacks: run "
                                     "fewer ranks on a node, each bound to its own cores");
}
