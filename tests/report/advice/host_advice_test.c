#include <criterion/criterion.h>

#include "report/analyser.h"
#include "tests/report/made_gpu.h"

#define MALLOC "main;step@app@7;malloc@libc.so.6"
#define MUTEX "main;victim@app@3;pthread_mutex_lock@libc.so.6;<blocked in futex>"

static Analysis *analysis;
static json_t *json;

static void begin(void)
{
    analysis = analysis_create(SIDES_BOTH);
}

static void end(void)
{
    analysis_destroy(analysis);
    json_decref(json);
}

TestSuite(host_advice, .init = begin, .fini = end);

/* The thread of that number, from 1, is in `stack` from one millisecond to another. */
static void spend(ProfileId thread, const char *stack, unsigned from_ms, unsigned to_ms)
{
    ProfileBuilder *builder = made_builder();
    while (profile_builder_count(builder, TABLE_THREAD) < thread)
        made_thread(1, profile_builder_count(builder, TABLE_THREAD) + 1, "app");
    bool is_blocked = strstr(stack, "<blocked");
    for (uint64_t ms = from_ms; ms < to_ms; ms++)
        profile_builder_add(builder, TABLE_SAMPLE,
                            &(SampleRow){.thread = thread,
                                         .stack = made_stack(stack),
                                         .flags = is_blocked ? SAMPLE_BLOCKED : 0,
                                         .time_ns = ms * MS + MS / 2,
                                         .weight_ns = MS});
    profile_builder_run(builder)->user_ns += is_blocked ? 0 : (to_ms - from_ms) * MS;
}

/* Ends a profile of a second. `rank` may be NULL. */
static void end_run(const char *rank, unsigned cpus)
{
    RunRow *run = profile_builder_run(made_builder());
    run->end_ns = 1000 * MS;
    run->rank = rank;
    run->cpus = cpus;
    run->blocked_sampled = true;
    made_add_to(analysis);
}

static json_t *finding(const char *kind)
{
    if (!json) {
        analysis_finish(analysis);
        json = made_json(analysis);
    }
    size_t i;
    json_t *each;
    json_array_foreach(json_object_get(json, "host_advice"), i, each)
    {
        if (g_str_equal(json_string_value(json_object_get(each, "kind")), kind))
            return each;
    }
    return NULL;
}

static void expect_saving(const char *kind, double seconds)
{
    double found = json_real_value(json_object_get(finding(kind), "seconds"));
    cr_expect_float_eq(found, seconds, 0.01, "%s saves %g s, not %g s", kind, found, seconds);
}

Test(host_advice, threads_side_by_side_save_the_time_of_one)
{
    for (ProfileId thread = 1; thread <= 4; thread++) {
        spend(thread, MALLOC, 0, 300);
        spend(thread, "main", 300, 1000);
    }
    end_run(NULL, 4);
    expect_saving("allocation", 0.3);
    cr_expect_str_eq(json_string_value(json_object_get(finding("allocation"), "function")), "step");
}

Test(host_advice, threads_in_turn_save_the_time_of_all)
{
    for (ProfileId thread = 1; thread <= 100; thread++) {
        spend(thread, MALLOC, 10 * thread - 10, 10 * thread - 4);
        spend(thread, "main", 10 * thread - 4, 10 * thread);
    }
    end_run(NULL, 4);
    expect_saving("allocation", 0.6);
}

Test(host_advice, a_serial_phase_counts_in_full_however_many_threads_follow_or_spin)
{
    spend(1, MALLOC, 0, 250);
    for (ProfileId thread = 1; thread <= 16; thread++) {
        spend(thread, "main;<OpenMP wait>", thread == 1 ? 250 : 0, 250);
        spend(thread, "main", 250, 1000);
    }
    end_run(NULL, 16);
    expect_saving("allocation", 0.25);
}

Test(host_advice, a_little_in_each_of_many_threads_is_healthy)
{
    for (ProfileId thread = 1; thread <= 16; thread++) {
        spend(thread, "main", 0, 60 * thread - 60);
        spend(thread, MALLOC, 60 * thread - 60, 60 * thread);
        spend(thread, "main", 60 * thread, 1000);
    }
    end_run(NULL, 16);
    cr_expect_null(finding("allocation"));
}

Test(host_advice, ranks_save_the_time_of_the_one_with_most)
{
    spend(1, MALLOC, 0, 500);
    spend(1, "main", 500, 1000);
    end_run("0", 1);
    spend(1, MALLOC, 0, 250);
    spend(1, "main", 250, 1000);
    end_run("1", 1);
    expect_saving("allocation", 0.5);
}

Test(host_advice, separate_runs_add_up)
{
    for (int run = 0; run < 2; run++) {
        spend(1, MALLOC, 0, 1000);
        end_run(NULL, 1);
    }
    expect_saving("allocation", 2);
}

Test(host_advice, cpu_time_brings_its_wait_for_a_cpu_with_it)
{
    for (unsigned ms = 0; ms < 1000; ms += 8) {
        spend(1, MALLOC, ms, ms + 1);
        spend(1, "main", ms + 4, ms + 5);
    }
    profile_builder_run(made_builder())->runnable_ns = 750 * MS;
    end_run(NULL, 1);
    expect_saving("allocation", 0.5);
}

Test(host_advice, the_wait_for_a_cpu_makes_no_finding_of_a_few_samples)
{
    for (unsigned ms = 0; ms < 1000; ms += 100)
        spend(1, MALLOC, ms, ms + 1);
    profile_builder_run(made_builder())->runnable_ns = 990 * MS;
    end_run(NULL, 1);
    cr_expect_null(finding("allocation"));
}

Test(host_advice, the_first_touch_of_a_page_is_not_the_allocators_cost)
{
    spend(1, MALLOC ";<kernel>", 0, 1000);
    end_run(NULL, 1);
    cr_expect_null(finding("allocation"));
}

Test(host_advice, an_interpreters_allocations_are_not_the_users)
{
    spend(1, "Py_BytesMain@python3.11;malloc@libc.so.6", 0, 1000);
    end_run(NULL, 1);
    cr_expect_null(finding("allocation"));
}

Test(host_advice, a_little_allocation_in_each_of_many_functions_is_healthy)
{
    for (unsigned i = 0; i < 10; i++) {
        g_autofree char *stack = g_strdup_printf("main;f%u;malloc@libc.so.6", i);
        spend(1, stack, 20 * i, 20 * i + 20);
    }
    spend(1, "main", 200, 1000);
    end_run(NULL, 1);
    cr_expect_null(finding("allocation"));
}

static void contend(const char *stack, unsigned cpus)
{
    spend(1, "main", 0, 1000);
    spend(2, stack, 0, 500);
    spend(2, "main", 500, 1000);
    end_run(NULL, cpus);
}

Test(host_advice, a_mutex_holds_up_a_thread_that_has_a_cpu)
{
    contend(MUTEX, 2);
    expect_saving("lock_contention", 0.5);
    cr_expect_str_eq(json_string_value(json_object_get(finding("lock_contention"), "title")),
                     "victim waits for a mutex");
}

Test(host_advice, a_mutex_costs_nothing_where_no_cpu_is_free)
{
    contend(MUTEX, 1);
    cr_expect_null(finding("lock_contention"));
}

#define WAITS "@app@3;pthread_mutex_lock@libc.so.6;<blocked in futex>"

Test(host_advice, a_thread_that_only_waits_and_sleeps_holds_nothing_up)
{
    spend(1, "main", 0, 1000);
    spend(2, "monitor" WAITS, 0, 600);
    spend(2, "monitor;<blocked in clock_nanosleep>", 600, 999);
    spend(2, "monitor", 999, 1000);
    end_run(NULL, 2);
    cr_expect_null(finding("lock_contention"));
}

Test(host_advice, a_mutex_costs_no_more_than_the_work_that_it_holds_up)
{
    spend(1, "main", 0, 800);
    spend(2, "writer" WAITS, 0, 800);
    spend(2, "writer", 800, 900);
    spend(2, "writer;<blocked in fsync>", 900, 1000);
    end_run(NULL, 2);
    expect_saving("lock_contention", 0.2);
}

Test(host_advice, a_worker_that_never_gets_the_mutex_is_held_up)
{
    spend(1, "worker", 0, 1000);
    spend(2, "worker" WAITS, 0, 1000);
    end_run(NULL, 2);
    cr_expect_not_null(finding("lock_contention"));
}

Test(host_advice, a_condition_is_no_contention)
{
    contend("main;idle;pthread_cond_wait@libc.so.6;<blocked in futex>", 2);
    cr_expect_null(finding("lock_contention"));
}

Test(host_advice, a_report_of_the_gpu_alone_has_none)
{
    analysis->sides = SIDES_GPU;
    spend(1, MALLOC, 0, 1000);
    end_run(NULL, 1);
    cr_expect_null(finding("allocation"));
    cr_expect_null(json_object_get(json, "host_advice"));
}
