#include <criterion/criterion.h>

#include "profile/builder.h"
#include "report/analyser.h"
#include "tests/report/made_profile.h"

#define WAITING "main;PMPI_Barrier@libmpi.so.40;opal_progress@libopen-pal.so.40"

/* What follows is of a new rank, in a launcher's profile of one second. */
static void begin_rank(uint32_t rank, uint32_t ranks)
{
    ProfileBuilder *builder = made_builder();
    ProfileId id = profile_builder_count(builder, TABLE_PROCESS) + 1;
    made_thread(100 + id, 100 + id, "app");
    ProcessRow *process = profile_builder_edit(builder, TABLE_PROCESS, id);
    process->rank = rank;
    process->ranks = ranks;
    profile_builder_run(builder)->end_ns = 1000000000;
}

static void make_rank(uint32_t rank, uint32_t ranks, unsigned solve_ms)
{
    begin_rank(rank, ranks);
    made_samples("main;common", 100, 0);
    made_samples("main;solve", solve_ms, 0);
    made_samples(WAITING, 900 - solve_ms, 0);
}

Test(rank_balance, many_ranks_have_few_rows)
{
    for (uint32_t rank = 0; rank < 40; rank++)
        make_rank(rank, 40, rank == 17 ? 900 : 100);
    g_autofree char *text = made_report(SIDES_BOTH, write_text);
    EXPECT_IN(text, "imbalance: rank 17 computes 4.55 times the mean, and 5.0 times rank 39:\n"
                    "  compute  MPI wait  MPI work  other  rank\n"
                    "     1.00      0.00      0.00   0.00  17\n"
                    "     0.20      0.80      0.00   0.00  0\n"
                    "     0.20      0.80      0.00   0.00  1\n"
                    "     0.20      0.80      0.00   0.00  mean of 34 more\n");
    EXPECT_IN(text, "0.78 s, 78%: Rank 17 has more to do than the others, in solve");
    EXPECT_IN(text, "rank 0 waits 0.80 s in MPI");
}

Test(rank_balance, one_idle_rank_is_the_one_named)
{
    for (uint32_t rank = 0; rank < 4; rank++)
        make_rank(rank, 4, rank == 2 ? 0 : 900);
    g_autofree char *text = made_report(SIDES_BOTH, write_text);
    EXPECT_IN(text, "Rank 2 has less to do than the others, in solve");
}

Test(rank_balance, set_up_is_no_imbalance)
{
    begin_rank(0, 2);
    made_samples("main;PMPI_Init@libmpi.so.40;hwloc_topology_load@libhwloc.so.15", 800, 0);
    made_samples("main;solve", 200, 0);
    begin_rank(1, 2);
    made_samples("main;solve", 200, 0);
    g_autofree char *text = made_report(SIDES_BOTH, write_text);
    EXPECT_IN(text, "no imbalance beyond sampling error");
    EXPECT_NOT_IN(text, "to do than");
}

Test(rank_balance, a_few_samples_show_no_imbalance)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        begin_rank(rank, 2);
        made_samples("main;solve", 1 + 2 * rank, 0);
    }
    g_autofree char *text = made_report(SIDES_BOTH, write_text);
    EXPECT_IN(text, "no imbalance beyond sampling error");
}

/* Rank 0 computes in one thread what rank 1 does in eight, of which `at_once` run side by side. */
static char *report_of_workers(uint32_t at_once)
{
    static const uint64_t WORKER_NS = 100000000;
    begin_rank(0, 2);
    made_samples("main;solve", 800, 0);
    begin_rank(1, 2);
    for (uint32_t worker = 0; worker < 8; worker++) {
        SampleRow sample = {.thread = made_thread(102, 200 + worker, "worker"),
                            .stack = made_stack("work;solve"),
                            .time_ns = (worker / at_once + 1) * WORKER_NS,
                            .weight_ns = WORKER_NS};
        profile_builder_add(made_builder(), TABLE_SAMPLE, &sample);
    }
    return made_report(SIDES_BOTH, write_text);
}

Test(rank_balance, threads_add_up_only_if_they_follow_one_another)
{
    g_autofree char *in_turn = report_of_workers(1), *in_pairs = report_of_workers(2);
    EXPECT_IN(in_turn, "no imbalance");
    EXPECT_IN(in_pairs, "rank 0 computes 1.33 times the mean, and 2.0 times rank 1");
}

Test(rank_balance, rank_that_reads_files_is_not_idle)
{
    make_rank(0, 2, 890);
    make_rank(1, 2, 890);
    begin_rank(2, 3);
    made_samples(WAITING, 10, 0);
    made_sample("main;read@libc.so.6;<blocked in read>", 990, SAMPLE_BLOCKED);
    g_autofree char *text = made_report(SIDES_BOTH, write_text);
    EXPECT_IN(text, "computes 1.50 times the mean:");
    EXPECT_NOT_IN(text, "to do than");
}

Test(rank_balance, two_jobs_in_one_run_are_not_compared)
{
    for (uint32_t i = 0; i < 4; i++)
        make_rank(i % 2, 2, 100 * i);
    g_autofree char *text = made_report(SIDES_BOTH, write_text);
    EXPECT_IN(text, "more than one MPI job");
    EXPECT_NOT_IN(text, "by rank");
}

Test(rank_balance, runs_of_a_launcher_are_summed)
{
    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    for (int run = 0; run < 2; run++) {
        make_rank(0, 2, 100);
        make_rank(1, 2, 900);
        made_add_to(analysis);
    }
    analysis_finish(analysis);
    cr_expect_not(analysis->ranks->is_job);
    cr_expect_eq(analysis->summary.wall_ns, 2000000000);
    cr_expect_eq(analysis->summary.mpi_wait_ns, 1600000000);
}

Test(rank_balance, ranks_on_other_machines_are_missed)
{
    make_rank(0, 8, 100);
    make_rank(1, 8, 100);
    g_autofree char *text = made_report(SIDES_BOTH, write_text);
    EXPECT_IN(text, "Only 2 of the job's 8 ranks");
}
