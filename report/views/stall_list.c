#include "report/views/stall_list.h"

static bool comes_before(const Stall *left, const Stall *right)
{
    return left->samples != right->samples ? left->samples > right->samples : strcmp(left->reason, right->reason) < 0;
}

void stalls_add(GPtrArray **list, const Stall *stall)
{
    GPtrArray *sums = *list = *list ? *list : g_ptr_array_new_with_free_func(g_free);
    guint at = 0;
    while (at < sums->len && stall_at(sums, at)->reason != stall->reason)
        at++;
    if (at == sums->len)
        g_ptr_array_add(sums, g_memdup2(&(Stall){stall->reason, 0}, sizeof(Stall)));
    Stall *sum = sums->pdata[at];
    sum->samples += stall->samples;
    for (; at > 0 && comes_before(sum, stall_at(sums, at - 1)); at--)
        sums->pdata[at] = sums->pdata[at - 1];
    sums->pdata[at] = sum;
}

void stalls_add_all(GPtrArray **list, const GPtrArray *stalls)
{
    for (guint i = 0; stalls && i < stalls->len; i++)
        stalls_add(list, stall_at(stalls, i));
}

uint64_t stalls_samples(const GPtrArray *list, const char *reason)
{
    uint64_t samples = 0;
    for (guint i = 0; list && i < list->len; i++)
        samples += !reason || g_str_equal(stall_at(list, i)->reason, reason) ? stall_at(list, i)->samples : 0;
    return samples;
}

char *stalls_in_brief(const GPtrArray *list)
{
    enum { MAX_REASONS = 2, LEAST_PERCENT = 10 };
    GString *text = g_string_new(NULL);
    for (guint i = 0; list && i < MIN(list->len, MAX_REASONS); i++) {
        double share = 100.0 * stall_at(list, i)->samples / stalls_samples(list, NULL);
        if (i == 0 || share >= LEAST_PERCENT)
            g_string_append_printf(text, "%s%s %.0f%%", i ? ", " : "", stall_at(list, i)->reason, share);
    }
    return g_string_free(text, FALSE);
}

static const char *meaning_with_slow_doubles(const char *reason)
{
    return g_str_equal(reason, "short_scoreboard") ? "an unmeant double, shared memory or special function"
           : g_str_equal(reason, "tex_throttle")   ? "unmeant doubles or texture fetches fill their queue"
                                                   : NULL;
}

bool stall_may_be_of_doubles(const char *reason)
{
    return meaning_with_slow_doubles(reason) != NULL;
}

const char *stall_meaning(const char *reason, bool has_slow_doubles)
{
    if (has_slow_doubles && stall_may_be_of_doubles(reason))
        return meaning_with_slow_doubles(reason);
    static const char *const meanings[][2] = {
        {LABEL_NO_SAMPLE, "lost, or multiprocessors held none of its warps"},
        {"barrier", "waiting for the rest of its block"},
        {"branch_resolving", "waiting for a branch target"},
        {"dispatch_stall", "held back by the dispatcher"},
        {"drain", "waiting for its stores, after exit"},
        {"gmma", "waiting for warpgroup matrix operations"},
        {"imc_miss", "waiting for the constant cache"},
        {"lg_throttle", "the global memory queue is full"},
        {"long_scoreboard", "waiting for global memory"},
        {"math_pipe_throttle", "an arithmetic unit is saturated"},
        {"membar", "waiting for a memory fence"},
        {"mio_throttle", "the shared memory queue is full"},
        {"misc", "other hardware causes"},
        {"no_instructions", "waiting for instruction fetch"},
        {"not_selected", "ready, waiting for its turn"},
        {REASON_RUNNING, "on a CPU, where stalls are not known"},
        {"selected", "issuing"},
        {"short_scoreboard", "waiting for shared memory or a special function"},
        {"sleeping", "sleeping"},
        {"tex_throttle", "the texture queue is full"},
        {"wait", "waiting for an earlier instruction's fixed latency"},
        {"warpgroup_arrive", "waiting for its warpgroup"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (g_str_equal(meanings[i][0], reason))
            return meanings[i][1];
    return "";
}
