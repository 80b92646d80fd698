#include <criterion/criterion.h>

#include "profile/backlog.h"
#include "profile/builder.h"

enum { LIMIT_BYTES = 1 << 16, SAMPLES_A_BATCH = 100, STACKS = 5 };

static bool add_batch(Backlog *backlog, ProfileBuilder *builder)
{
    profile_builder_run(builder)->end_ns++;
    profile_builder_add(builder, TABLE_WAIT, &(WaitRow){0});
    for (int i = 0; i < SAMPLES_A_BATCH; i++)
        profile_builder_add(builder, TABLE_SAMPLE, &(SampleRow){.stack = 1 + i % STACKS, .weight_ns = 1 + i % STACKS});
    g_autoptr(Profile) batch = profile_builder_take_batch(builder);
    return backlog_add(backlog, batch);
}

Test(backlog, keeps_every_row_below_its_limit)
{
    g_autoptr(ProfileBuilder) builder = profile_builder_create();
    g_autoptr(Backlog) backlog = backlog_create(LIMIT_BYTES);
    for (int i = 0; i < 3; i++)
        cr_expect_not(add_batch(backlog, builder));
    cr_expect_eq(profile_count(backlog_rows(backlog), TABLE_SAMPLE), 3 * SAMPLES_A_BATCH);
    cr_expect_eq(profile_count(backlog_rows(backlog), TABLE_WAIT), 3);
}

Test(backlog, stays_bounded_for_an_hour_and_keeps_totals_and_ids_whole)
{
    enum { BATCHES = 3600 };
    g_autoptr(ProfileBuilder) builder = profile_builder_create();
    g_autoptr(Backlog) backlog = backlog_create(LIMIT_BYTES);
    g_autoptr(Profile) whole = profile_create();
    bool condensed = false;
    for (int i = 1; i <= BATCHES; i++) {
        condensed |= add_batch(backlog, builder);
        cr_assert_lt(profile_count(backlog_rows(backlog), TABLE_SAMPLE) * sizeof(SampleRow), 2 * LIMIT_BYTES);
        if (i % (BATCHES / 2) == 0) {
            backlog_complete(backlog, whole);
            profile_destroy(backlog_take(backlog));
        }
    }
    cr_expect(condensed);
    cr_expect_eq(profile_count(whole, TABLE_RUN), 1);
    cr_expect_eq(((RunRow *)profile_row(whole, TABLE_RUN, 1))->end_ns, BATCHES);

    uint64_t weights[STACKS + 1] = {0};
    ProfileId id = 0;
    PROFILE_FOR_EACH (SampleRow, sample, whole, TABLE_SAMPLE) {
        cr_assert_eq(sample->id, ++id);
        weights[sample->stack] += sample->weight_ns;
    }
    for (uint64_t stack = 1; stack <= STACKS; stack++)
        cr_expect_eq(weights[stack], stack * BATCHES * SAMPLES_A_BATCH / STACKS);
}
