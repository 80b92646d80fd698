/* Linked into every Criterion test. Criterion names a skipped test only when it is verbose, so this prints the line
 * that scripts/test looks for. */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <stdio.h>

ReportHook(POST_TEST)(struct criterion_test_stats *stats)
{
    if (stats->test_status == CR_STATUS_SKIPPED)
        printf("skipped %s/%s: %s\n", stats->test->category, stats->test->name, stats->message ? stats->message : "");
}
