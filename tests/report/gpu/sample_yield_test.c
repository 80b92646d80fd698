#include "report/gpu/sample_yield.h"

#include <criterion/criterion.h>
#include <math.h>

#include "tests/report/made_gpu.h"

enum { PERIOD_LOG2 = 17 };

static ProfileId sampling;
static SampleYield *yields;

static void begin(void)
{
    made_thread(1, 1, "app");
    ProfileId device = profile_builder_intern(made_builder(), TABLE_DEVICE, &MADE_HOPPER);
    sampling = profile_builder_add(made_builder(), TABLE_PC_SAMPLING,
                                   &(PcSamplingRow){.process = 1, .device = device, .period_log2 = PERIOD_LOG2});
}

static void end(void)
{
    g_free(yields);
}

TestSuite(sample_yield, .init = begin, .fini = end);

typedef struct {
    uint32_t blocks;
    uint64_t launches, each_ns;
    double processors;   /* That gave samples throughout. */
    double share, alone; /* Of its time. */
} Ran;

static ProfileId ran(const char *name, Ran how)
{
    ShapeRow shape = {0, how.blocks, 1, 1, 256, 1, 1, 32, 0, 0, NULL, NULL};
    OperationTotalRow total =
        made_work((MadeWork){name, .shape = shape, .count = how.launches, .each_ns = how.each_ns});
    uint64_t ns = total.total_ns;
    profile_builder_add(made_builder(), TABLE_DEVICE_SHARE,
                        &(DeviceShareRow){0, 1, total.device, total.task, ns, how.share * ns, how.alone * ns});
    made_stall(total.task, 1, "", "wait", how.processors * ns * MADE_HOPPER.clock_khz / 1e6 / (1 << PERIOD_LOG2));
    ProfileId last = profile_builder_count(made_builder(), TABLE_PC_SAMPLE);
    ((PcSampleRow *)profile_builder_edit(made_builder(), TABLE_PC_SAMPLE, last))->process = 1;
    return total.task;
}

static void judge(void)
{
    g_autoptr(ProfileBuilder) builder = made_builder();
    g_autoptr(Profile) profile = profile_builder_take_batch(builder);
    yields = sample_yields_of(profile, (const bool[]){true, true});
}

static void expect_yield(ProfileId task, double yield, double missing_share)
{
    double found = sample_yield(&yields[task]), missing = sample_yield_missing_share(&yields[task]);
    cr_expect(fabs(found - yield) < 0.01 && fabs(missing - missing_share) < 0.01, "task %u: yield %g, %g missing", task,
              found, missing);
}

Test(sample_yield, only_a_shortfall_that_nothing_explains_is_missing)
{
    ProfileId whole = ran("whole", (Ran){16384, 100, 10 * MS, 132, 1, 1});
    ProfileId lossy = ran("lossy", (Ran){16384, 100, 10 * MS, 0.35 * 132, 1, 1});
    ProfileId small = ran("small", (Ran){4, 100, 10 * MS, 4, 1, 1});
    ProfileId small_and_lossy = ran("small_and_lossy", (Ran){4, 100, 10 * MS, 1, 1, 1});
    ProfileId slow_clock = ran("slow_clock", (Ran){16384, 100, 10 * MS, 0.65 * 132, 1, 1});
    ProfileId thin_wave = ran("thin_wave", (Ran){133, 100, 10 * MS, 66.5, 1, 1});
    ProfileId brief = ran("brief", (Ran){1024, 1000000, 3 * US, 0.3 * 132, 1, 1});
    ProfileId unlucky = ran("unlucky", (Ran){16384, 5, 30 * US, 0, 1, 1});
    ProfileId silent = ran("silent", (Ran){16384, 100, 10 * MS, 0, 1, 1});
    judge();
    expect_yield(whole, 1, 0);
    expect_yield(lossy, 0.35, 0.65);
    expect_yield(small, 1, 0);
    expect_yield(small_and_lossy, 0.25, 0.75);
    expect_yield(slow_clock, 0.65, 0);
    expect_yield(thin_wave, 0.5, 0);
    expect_yield(brief, 0.3, 0);
    expect_yield(unlucky, 0, 0);
    expect_yield(silent, 0, 1);
}

Test(sample_yield, the_clock_is_no_excuse_once_cupti_admits_a_loss)
{
    ProfileId task = ran("k", (Ran){16384, 100, 10 * MS, 0.7 * 132, 1, 1});
    ((PcSamplingRow *)profile_builder_edit(made_builder(), TABLE_PC_SAMPLING, sampling))->overflows = 1;
    judge();
    expect_yield(task, 0.7, 0.3);
}

Test(sample_yield, chance_is_a_period_for_each_launch)
{
    ProfileId few_long = ran("few_long", (Ran){24000, 5, 500 * US, 0.37 * 132, 1, 1});
    ProfileId many_brief = ran("many_brief", (Ran){24000, 50, 25 * US, 0.37 * 132, 1, 1});
    judge();
    expect_yield(few_long, 0.37, 0.63);
    expect_yield(many_brief, 0.37, 0);
}

Test(sample_yield, what_cupti_counts_as_lost_is_missing_from_the_kernels_that_are_short)
{
    ProfileId whole = ran("whole", (Ran){16384, 100, 10 * MS, 0.99 * 132, 1, 1});
    ProfileId lossy = ran("lossy", (Ran){133, 100, 10 * MS, 0.5 * 132, 1, 1});
    uint64_t due = 132.0 * 1000 * MADE_HOPPER.clock_khz / (1 << PERIOD_LOG2);
    PcSamplingRow *counts = profile_builder_edit(made_builder(), TABLE_PC_SAMPLING, sampling);
    counts->dropped = counts->non_user = due / 16;
    counts->total = 1.615 * due;
    judge();
    expect_yield(whole, 0.99, 0);
    expect_yield(lossy, 0.5, 0.2);
}

Test(sample_yield, a_yield_that_no_clock_gives_is_not_known)
{
    ProfileId boosted = ran("boosted", (Ran){16384, 100, 10 * MS, 1.2 * 132, 1, 1});
    ProfileId untraced = ran("untraced", (Ran){16384, 10, 10 * MS, 4 * 132, 1, 1});
    ProfileId lucky = ran("lucky", (Ran){16384, 1, 3 * US, 22 * 132, 1, 1});
    judge();
    expect_yield(boosted, 1.2, 0);
    cr_expect(isnan(sample_yield(&yields[untraced])));
    g_autofree char *text = sample_yield_text(&yields[lucky]);
    cr_expect_str_eq(text, "not known");
}

Test(sample_yield, kernels_that_overlap_may_divide_the_samples_in_any_way)
{
    ProfileId greedy = ran("greedy", (Ran){16384, 100, 10 * MS, 122, 0.5, 0});
    ProfileId starved = ran("starved", (Ran){16384, 100, 10 * MS, 10, 0.5, 0});
    ProfileId streams = ran("in_eight_streams", (Ran){16384, 800, 10 * MS, 132 / 8.0, 0.125, 0.125});
    ProfileId small_streams = ran("small_in_eight_streams", (Ran){2, 800, 10 * MS, 2, 0.125, 0.125});
    judge();
    expect_yield(greedy, 1, 0);
    expect_yield(starved, 1, 0);
    expect_yield(streams, 1, 0);
    expect_yield(small_streams, 1, 0);
}

Test(sample_yield, overlap_hides_no_loss)
{
    ProfileId one = ran("one", (Ran){16384, 100, 10 * MS, 22, 0.5, 0});
    ProfileId other = ran("other", (Ran){16384, 100, 10 * MS, 11, 0.5, 0});
    judge();
    expect_yield(one, 0.25, 0.75);
    expect_yield(other, 0.25, 0.75);
}

Test(sample_yield, an_unknown_clock_gives_an_unknown_yield)
{
    ProfileId task = ran("k", (Ran){16384, 100, 10 * MS, 10, 1, 1});
    ((DeviceRow *)profile_builder_edit(made_builder(), TABLE_DEVICE, 1))->clock_khz = 0;
    judge();
    cr_expect(yields[task].unknown && yields[task].missing == 0 && isnan(sample_yield(&yields[task])));
}
