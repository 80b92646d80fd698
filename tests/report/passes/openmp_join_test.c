/* Simulated teams with a core for each thread, whose true shares are known. */
#include <criterion/criterion.h>

#include "profile/builder.h"
#include "report/passes/openmp.h"
#include "tests/report/made_profile.h"
#include "tests/report/passes/openmp_frames.h"

enum { MAX_THREADS = 256, MICROSECOND = 1000 };

/* Like a kernel's software clock, it fires after each period of the thread's own CPU time. */
typedef struct {
    ProfileId id;
    double until_sample_us;
} Thread;

typedef struct {
    Thread threads[MAX_THREADS]; /* The first opens the regions. */
    unsigned size;
    double now_us, period_us;
    bool spins, uneven_periods;
    GRand *random;
} Team;

typedef struct {
    ProfileId opener_works, opener_waits, worker_works;
} Region;

static Team team_start(unsigned pid, unsigned first_tid, unsigned size, bool spins, double period_us)
{
    static GRand *random;
    random = random ? random : g_rand_new_with_seed(7);
    Team team = {.size = size, .period_us = period_us, .spins = spins, .random = random};
    for (unsigned i = 0; i < size; i++)
        team.threads[i] = (Thread){made_thread(pid, first_tid + i, "app"), g_rand_double(random) * period_us};
    return team;
}

static void run(Team *team, Thread *thread, ProfileId stack, double start_us, double length_us)
{
    while (thread->until_sample_us <= length_us) {
        double period_us = team->period_us * (team->uneven_periods ? g_rand_double_range(team->random, 0.3, 1.7) : 1);
        SampleRow row = {.thread = thread->id, .stack = stack, .weight_ns = period_us * MICROSECOND};
        row.time_ns = (start_us + thread->until_sample_us) * MICROSECOND;
        profile_builder_add(made_builder(), TABLE_SAMPLE, &row);
        thread->until_sample_us += period_us;
    }
    thread->until_sample_us -= length_us;
}

static Region region_of(const char *caller, const char *function, const char *callee)
{
    g_autofree char *works = g_strdup_printf("main;%s;%s;" GOMP_OPEN ";%s;%s", caller, function, function, callee);
    g_autofree char *waits =
        g_strdup_printf("main;%s;%s;" GOMP(3000) ";gomp_barrier_wait@libgomp.so.1", caller, function);
    g_autofree char *worker = g_strdup_printf(GOMP_WORKER ";%s;%s", function, callee);
    return (Region){made_stack(works), made_stack(waits), made_stack(worker)};
}

/* Each worker works for about `length_us`, and the opener for a part of that. */
static void run_region(Team *team, Region region, double length_us, double openers_part)
{
    length_us *= g_rand_double_range(team->random, 0.9, 1.1);
    run(team, &team->threads[0], region.opener_works, team->now_us, length_us * openers_part);
    if (team->spins)
        run(team, &team->threads[0], region.opener_waits, team->now_us + length_us * openers_part,
            length_us * (1 - openers_part));
    for (unsigned i = 1; i < team->size; i++)
        run(team, &team->threads[i], region.worker_works, team->now_us, length_us);
    team->now_us += length_us;
}

static void run_serially(Team *team, ProfileId serial, ProfileId idle, double length_us)
{
    for (unsigned i = 0; i < (team->spins ? team->size : 1); i++)
        run(team, &team->threads[i], i ? idle : serial, team->now_us, length_us);
    team->now_us += length_us;
}

/* The microseconds on the lines of a folded report that match a glob. */
static double time_of(const char *folded, const char *paths)
{
    g_auto(GStrv) lines = g_strsplit(folded, "\n", 0);
    g_autofree char *pattern = g_strconcat(paths, " *", NULL);
    double sum = 0;
    for (char **line = lines; *line; line++)
        sum += g_pattern_match_simple(pattern, *line) ? strtod(strrchr(*line, ' '), NULL) : 0;
    return sum;
}

static double heavy_share(void)
{
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    double all = time_of(folded, "*;work"), heavy = time_of(folded, "main;heavy;*work");
    cr_expect_geq((heavy + time_of(folded, "main;light;*work")) / all, 0.99, "%s", folded);
    return 100 * heavy / all;
}

static void expect_75_25(void)
{
    double share = heavy_share();
    cr_expect_float_eq(share, 75, 3, "%.1f%%", share);
}

static double simulate(double length_us, double openers_part, bool spins, bool slowly, double serial_part)
{
    Team team = team_start(1, 1, 4, spins, slowly ? 5025 : 1003);
    team.uneven_periods = slowly;
    Region heavy = region_of("heavy", "f", "work"), light = region_of("light", "f", "work");
    ProfileId serial = made_stack("main;serial"), idle = made_stack(GOMP_WORKER ";" GOMP_BARRIER);
    /* Long enough for 2,000 samples of the opener at work. */
    while (team.now_us / (4 + serial_part) * 4 * openers_part < 2000 * team.period_us) {
        run_region(&team, heavy, 3 * length_us, openers_part);
        run_serially(&team, serial, idle, serial_part * length_us);
        run_region(&team, light, length_us, openers_part);
    }
    return heavy_share();
}

Test(openmp_join, two_callers_keep_their_shares, .timeout = 60)
{
    static const double lengths_us[] = {130, 870, 2900, 7100, 19000, 100000};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths_us); i++) {
        for (int kind = 0; kind < 16; kind++) {
            double share = simulate(lengths_us[i], kind & 1 ? 0.2 : 1, kind & 2, kind & 4, kind & 8 ? 2 : 0);
            cr_expect_float_eq(share, 75, 5, "%.1f%% with regions of %.0f us, kind %d", share, lengths_us[i], kind);
        }
    }
}

/* The opener's time in the body is no guide here. */
Test(openmp_join, callers_whose_loads_are_spread_differently)
{
    for (int is_long = 0; is_long < 2; is_long++) {
        Team team = team_start(1, 1, 9, !is_long, 1003);
        Region heavy = region_of("heavy", "f", "work"), light = region_of("light", "f", "work");
        for (double length_us = is_long ? 50000 : 50; team.now_us < 4e6;) {
            run_region(&team, heavy, 3.3 * length_us, 0.05);
            run_region(&team, light, length_us, 1);
        }
        expect_75_25();
    }
}

/* It works equally long for both callers, so by its own time they would read 50/50. */
static void run_with_sleeping_opener(double length_us, bool spins)
{
    Team team = team_start(1, 1, 2, spins, 1003);
    Region heavy = region_of("heavy", "f", "own"), light = region_of("light", "f", "own");
    heavy.worker_works = light.worker_works = region_of("heavy", "f", "work").worker_works;
    while (team.now_us < 4e6) {
        run_region(&team, heavy, 3 * length_us, 1 / 3.0);
        run_region(&team, light, length_us, 1);
    }
}

Test(openmp_join, workers_follow_an_opener_that_is_seen_in_each_region)
{
    for (int length_us = 2200; length_us < 5000; length_us += 800) {
        run_with_sleeping_opener(length_us, false);
        expect_75_25();
    }
}

Test(openmp_join, brief_regions_with_a_sleeping_opener_get_a_notice)
{
    for (int kind = 0; kind < 4; kind++) {
        run_with_sleeping_opener(kind & 1 ? 3000 : 330, kind & 2);
        g_autofree char *json = made_report(SIDES_BOTH, write_json);
        cr_expect_eq(strstr(json, "sleeps through much of it") != NULL, kind == 0, "kind %d", kind);
    }
}

Test(openmp_join, callers_with_teams_of_different_sizes)
{
    Team team = team_start(1, 1, 6, false, 1003);
    Region heavy = region_of("heavy", "f", "work"), light = region_of("light", "f", "work");
    while (team.now_us < 4e6) {
        team.size = 6;
        run_region(&team, heavy, 10000, 1);
        team.size = 2;
        run_region(&team, light, 10000, 1);
    }
    expect_75_25();
}

Test(openmp_join, each_thread_or_process_has_its_own_team)
{
    for (int kind = 0; kind < 4; kind++) {
        double length_us = kind & 1 ? 50 : 50000;
        Team first = team_start(1, 1, 4, false, 1003), second = team_start(kind & 2 ? 1 : 11, 11, 7, false, 1003);
        Region heavy = region_of("heavy", "f", "work"), light = region_of("light", "f", "work");
        while (first.now_us < 5.57e6)
            run_region(&first, heavy, length_us, 0.8);
        while (second.now_us < 1e6)
            run_region(&second, light, length_us, 0.8);
        expect_75_25();
    }
}

Test(openmp_join, one_region_that_runs_each_callers_own_function)
{
    Team team = team_start(1, 1, 4, false, 1003);
    Region add = region_of("a", "dispatch", "add"), multiply = region_of("m", "dispatch", "multiply");
    while (team.now_us < 2e6) {
        run_region(&team, add, 30, 1);
        run_region(&team, multiply, 70, 1);
    }
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    double right = time_of(folded, "main;a;dispatch;add") + time_of(folded, "main;m;dispatch;multiply");
    cr_expect_geq(right, 0.99 * time_of(folded, "*"), "%s", folded);
}

Test(openmp_join, an_inner_team_follows_its_opener_to_the_outer_one)
{
    Team outer = team_start(1, 1, 2, false, 1003), inner = team_start(1, 3, 3, false, 1003);
    inner.threads[0] = outer.threads[1];
    outer.size = 1;
    Region callers[] = {region_of("heavy", "outer", "other"), region_of("light", "outer", "other")};
    Region nested = {made_stack(GOMP_WORKER ";outer;f;" GOMP_OPEN ";f;work"), 0, made_stack(GOMP_WORKER ";f;work")};
    for (int round = 0; round < 200; round++) {
        double length_us = round % 2 ? 10000 : 30000;
        inner.now_us = outer.now_us = MAX(inner.now_us, outer.now_us);
        run_region(&outer, callers[round % 2], length_us, 1);
        run_region(&inner, nested, length_us, 1);
    }
    expect_75_25();
}

/* Its few samples come with each call, however long the region: by them the callers would read 50/50. */
Test(openmp_join, an_opener_that_only_sleeps_is_no_guide)
{
    for (int callers = 1; callers <= 2; callers++) {
        Team team = team_start(1, 1, 2, false, 1003);
        Region regions[] = {region_of("heavy", "f", "work"), region_of("light", "f", "work")};
        regions[0].opener_works = made_stack("main;heavy;f;" GOMP_END ";<kernel>");
        regions[1].opener_works = made_stack("main;light;f;" GOMP_END ";<kernel>");
        for (int round = 0; round < 10000; round++)
            run_region(&team, regions[round % callers], round % 2 ? 100 : 300, round % 2 ? 0.3 : 0.1);
        g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
        const char *home = callers == 1 ? "main;heavy;f;work" : "<OpenMP worker>;f;work";
        cr_expect_eq(time_of(folded, home), time_of(folded, "*;work"), "%s", folded);
    }
}

Test(openmp_join, idle_workers_wait_under_the_region_only_while_it_is_open)
{
    Team team = team_start(1, 1, 4, true, 1003);
    ProfileId alone = made_stack("main;f;" GOMP_OPEN ";f"), serial = made_stack("main;serial");
    ProfileId idle = made_stack(GOMP_WORKER ";" GOMP_BARRIER);
    while (team.now_us < 2e6) {
        run_serially(&team, alone, idle, 3000);
        run_serially(&team, serial, idle, 9000);
    }
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    cr_expect_float_eq(time_of(folded, "main;f;<OpenMP wait>") / time_of(folded, "*<OpenMP wait>"), 0.25, 0.02);
}

Test(openmp_join, threads_that_take_turns_and_sleep_between)
{
    for (int is_uneven = 0; is_uneven < 2; is_uneven++) {
        Team first = team_start(1, 1, 4, false, 1003), second = team_start(1, 11, 4, false, 1003);
        Region heavy = region_of("heavy", "f", "work"), light = region_of("light", "f", "work");
        while (first.now_us < 3e6) {
            run_region(&first, heavy, 90000, is_uneven ? 0.2 : 1);
            second.now_us = first.now_us;
            run_region(&second, light, 30000, is_uneven ? 0.2 : 1);
            first.now_us = second.now_us;
        }
        expect_75_25();
    }
}

Test(openmp_join, teams_that_cannot_be_told_apart_get_a_notice)
{
    Team first = team_start(1, 1, 4, true, 1003), second = team_start(1, 11, 4, true, 1003);
    run_region(&first, region_of("heavy", "f", "work"), 1e6, 1);
    run_region(&second, region_of("light", "f", "work"), 1e6, 1);
    g_autofree char *json = made_report(SIDES_BOTH, write_json);
    EXPECT_IN(json, "Several threads had one OpenMP region open at once");
}

/* Events that all the team has at the start of a region, with values that would be long as nanoseconds. */
static void add_events(const Team *team, Region region, ProfileId metric)
{
    for (unsigned i = 0; i < team->size; i++) {
        SampleRow row = {.thread = team->threads[i].id,
                         .stack = i ? region.worker_works : region.opener_works,
                         .metric = metric,
                         .time_ns = (team->now_us + 1 + i) * MICROSECOND,
                         .value = 50000000};
        if (g_rand_boolean(team->random))
            profile_builder_add(made_builder(), TABLE_SAMPLE, &row);
    }
}

static bool is_under(const Profile *profile, ProfileId stack, ProfileId frame)
{
    for (const StackRow *row; stack; stack = row->caller)
        if ((row = profile_row(profile, TABLE_STACK, stack))->frame == frame)
            return true;
    return false;
}

Test(openmp_join, events_go_to_the_caller_that_has_them_and_leave_time_alone)
{
    Team team = team_start(1, 1, 4, true, 1003);
    Region heavy = region_of("heavy", "f", "work"), light = region_of("light", "f", "work");
    ProfileId light_frame = profile_builder_stack_row(made_builder(), made_stack("main;light")).frame;
    ProfileId metric = profile_builder_add(made_builder(), TABLE_METRIC, &(MetricRow){0, UNIT_COUNT, "faults", 0});
    for (int i = 0; i < 4000; i++) {
        run_region(&team, heavy, 3 * 130, 1);
        add_events(&team, light, metric);
        run_region(&team, light, 130, 1);
    }
    g_autoptr(Profile) profile = profile_builder_take_batch(made_builder());
    openmp_join_workers(profile);
    double all[2] = {0}, under_light[2] = {0};
    PROFILE_FOR_EACH (SampleRow, sample, profile, TABLE_SAMPLE) {
        all[sample->metric] += sample->value;
        under_light[sample->metric] += is_under(profile, sample->stack, light_frame) ? sample->value : 0;
    }
    cr_expect_float_eq(under_light[0] / all[0], 0.25, 0.03);
    cr_expect_geq(under_light[metric] / all[metric], 0.97);
}
