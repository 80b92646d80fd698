#include <criterion/criterion.h>

#include "report/analyser.h"
#include "tests/report/made_gpu.h"

enum { MB = 1 << 20, PAGE = 4096 };

/* A run of a second, in which `main` computes for `cpu_ms`. */
static RunRow *made_run(unsigned cpu_ms)
{
    made_samples("main", cpu_ms, 0);
    RunRow *run = profile_builder_run(made_builder());
    run->end_ns = 1000 * MS;
    run->user_ns = cpu_ms * MS;
    run->kernel_sampled = true;
    run->page_bytes = PAGE;
    return run;
}

static bool has_finding(const char *kind)
{
    g_autofree char *json = made_report(SIDES_BOTH, write_json);
    g_autofree char *key = g_strdup_printf("\"kind\": \"%s\"", kind);
    return strstr(json, key);
}

static bool has_faults_finding(uint64_t faulted_mb, uint64_t regained_mb)
{
    made_samples("main;step;<kernel>@page fault", 500, 0);
    RunRow *run = made_run(500);
    run->peak_rss_bytes = UINT64_C(100) * MB;
    run->page_faults = faulted_mb * MB / PAGE;
    run->regained_bytes = regained_mb * MB;
    return has_finding("page_faults");
}

Test(page_faults_rule, needs_memory_that_is_faulted_in_again_and_again)
{
    cr_expect_not(has_faults_finding(100, 0));
    cr_expect_not(has_faults_finding(210, 99));
    cr_expect_not(has_faults_finding(1000, 0), "pages that are only read");
    cr_expect(has_faults_finding(1000, 1));
    made_samples("main;step;munmap@libc.so.6;<kernel>@munmap", 50, 0);
    cr_expect(has_faults_finding(1000, 0), "too fast for the resident set to show");
    cr_expect(has_faults_finding(2, 400), "with huge pages");
}

static bool has_io_finding(const char *stack, uint64_t bytes_each)
{
    made_samples(stack, 500, 0);
    RunRow *run = made_run(500);
    run->write_calls = 500000;
    run->write_bytes = run->write_calls * bytes_each;
    return has_finding("tiny_io");
}

Test(tiny_io_rule, needs_small_calls_that_take_the_time)
{
    cr_expect(has_io_finding("main;syscall@libc.so.6;<kernel>@write", 80));
    cr_expect_not(has_io_finding("main;write@libc.so.6;<kernel>@write", 4096));
    cr_expect_not(has_io_finding("main;read@libc.so.6;<kernel>@read", 80));
    cr_expect_not(has_io_finding("main;write", 80), "the program's own function");
}

static RunRow *made_wait(unsigned cpu_ms, unsigned runnable_ms, const char *cpus)
{
    RunRow *run = made_run(cpu_ms);
    run->runnable_ns = runnable_ms * MS;
    run->runnable_cpus = cpus;
    run->host_name = "node";
    return run;
}

Test(oversubscribed_rule, tells_too_many_threads_from_a_busy_machine)
{
    made_wait(2000, 6000, "0,1");
    cr_expect(has_finding("oversubscribed"));
    made_wait(1200, 800, "0,1");
    cr_expect_not(has_finding("oversubscribed"), "a CPU for each thread");
    made_wait(300, 3000, "0,1");
    cr_expect_not(has_finding("oversubscribed"), "others hold the CPUs");
}

Test(oversubscribed_rule, is_where_the_threads_work_and_not_where_they_spin)
{
    made_samples("exchange;PMPI_Barrier@libmpi.so.40;opal_progress@libopen-pal.so.40", 1500, 0);
    made_wait(500, 6000, "0");
    g_autofree char *json = made_report(SIDES_BOTH, write_json);
    const char *finding = strstr(json, "\"kind\": \"oversubscribed\"");
    cr_assert_not_null(finding);
    g_autofree char *fields = g_strndup(finding, strchr(finding, '}') - finding);
    EXPECT_IN(fields, "\"main\"");
}

static char *report_of_two_ranks(const char *second_cpu, void (*write)(const Analysis *, FILE *))
{
    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    for (int rank = 0; rank < 2; rank++) {
        RunRow *run = made_wait(500, 500, rank ? second_cpu : "0");
        run->rank = rank ? "1" : "0";
        run->ranks = 2;
        run->peak_rss_bytes = rank ? 3000000 : 5000000;
        run->page_faults = rank ? 0 : 700;
        made_add_to(analysis);
    }
    analysis_finish(analysis);
    return made_output(analysis, write);
}

Test(oversubscribed_rule, counts_the_ranks_that_share_a_cpu)
{
    g_autofree char *together = report_of_two_ranks("0", write_json), *apart = report_of_two_ranks("1", write_json);
    EXPECT_IN(together, "\"kind\": \"oversubscribed\"");
    EXPECT_NOT_IN(apart, "\"kind\": \"oversubscribed\"");
}

Test(machine_use, of_ranks_is_the_largest_peak_and_the_sums_that_all_know)
{
    g_autofree char *json = report_of_two_ranks("1", write_json);
    EXPECT_IN(json, "\"peak_rss_bytes\": 5000000");
    EXPECT_IN(json, "\"runnable_seconds\": 1.0");
    EXPECT_IN(json, "\"page_faults\": null");
}
