#include <criterion/criterion.h>

#include "profile/builder.h"
#include "tests/report/made_profile.h"
#include "tests/report/passes/openmp_frames.h"

#define SITE "main;solve@app@10"
#define OPENER SITE ";" AGENT ";" GOMP_OPEN ";solve@app@11"
#define WORKER SITE ";" GOMP_JOINED ";solve@app@11"

static void open_region(uint32_t tid, unsigned threads, bool on_demand)
{
    ProfileId thread = made_thread(1, tid, "app");
    ProfileId frame = profile_builder_stack_row(made_builder(), made_stack(SITE)).frame;
    profile_builder_add(made_builder(), TABLE_REGION, &(RegionRow){0, thread, frame, 0, threads, threads, on_demand});
}

static void run_team(unsigned openers_ms, unsigned workers_ms)
{
    made_samples(OPENER, openers_ms, 0);
    made_thread(1, 2, "app");
    made_samples(WORKER, workers_ms, 0);
}

/* A part of the one region's JSON. */
static void expect_json(const char *part)
{
    g_autofree char *json = made_report(SIDES_BOTH, write_json);
    EXPECT_IN(json, part);
}

Test(regions, waiting_is_no_work_and_the_serial_share_is_of_the_elapsed_time)
{
    open_region(1, 2, false);
    made_samples("main;read_input", 200, 0);
    made_samples(OPENER ";GOMP_barrier@libgomp.so.1", 400, 0);
    run_team(200, 600);
    made_samples(GOMP_WORKER ";" GOMP_BARRIER, 200, 0);
    made_thread(1, 3, "logger");
    made_samples("write_log", 100, 0);
    g_autofree char *text = made_report(SIDES_BOTH, write_text);
    EXPECT_IN(text, "  75.0     0.60     0.80        2        33%  solve, ");
    EXPECT_IN(text, "  25.0     0.20     0.20        1             <serial>\n");
}

Test(regions, threads_that_have_no_samples_count)
{
    open_region(1, 4, false);
    made_samples(OPENER, 100, 0);
    expect_json("\"imbalance\": 0.75");
}

Test(regions, few_samples_give_no_imbalance)
{
    open_region(1, 2, false);
    run_team(14, 6);
    expect_json("\"imbalance\": null");
}

Test(regions, the_teams_of_two_openers_are_not_compared)
{
    open_region(1, 2, false);
    made_samples(OPENER, 900, 0);
    open_region(3, 2, false);
    run_team(100, 100);
    expect_json("\"imbalance\": null");
}

Test(regions, work_with_a_cut_stack_may_be_the_missing_share)
{
    open_region(1, 2, false);
    run_team(500, 100);
    made_samples("<truncated>;work", 400, 0);
    expect_json("\"imbalance\": null");
}

Test(regions, a_wait_for_a_cpu_explains_uneven_shares_of_work_that_is_handed_out)
{
    open_region(1, 2, true);
    run_team(600, 200);
    expect_json("\"imbalance\": null");
}
