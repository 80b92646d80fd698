#include "report/sampling_error.h"

#include <math.h>

static const double NOTABLE_ERROR = 0.1;

/* Just short of a round number, so as not to keep step with the program. */
static unsigned sufficient_hz(const BriefThreads *brief)
{
    double hz = MIN(BRIEF_THREAD_SAMPLES * 1e9 * brief->count / brief->sampled_ns, FASTEST_USEFUL_HZ);
    return (unsigned)ceil(hz / 1000) * 1000 - 3;
}

static void notice_bias(Analysis *analysis)
{
    const BriefThreads *brief = &analysis->brief_threads;
    unsigned hz = sufficient_hz(brief);
    g_autofree char *advice = hz > 1.5e9 * brief->count / brief->periods_ns
                                  ? g_strdup_printf("record with -F %u", hz)
                                  : g_strdup("give each of them more work, or profile one that runs for longer");
    summary_notice(&analysis->summary,
                   "Shares are biased: %" G_GUINT64_FORMAT " threads or processes ran for only a few sampling periods, "
                   "and each is sampled at the same ages, so its start and end are missed: %s.",
                   brief->count, advice);
}

bool sampling_error_judge(Analysis *analysis)
{
    /* Nothing is known of <unsampled>, so it makes no share more certain. */
    uint64_t known_ns = analysis->total_ns - analysis->shown_unsampled_ns;
    if (known_ns == 0)
        return true;
    /* The error of a share is greatest at one half, where each sample adds a quarter of its squared weight to the
     * variance. With n equal weights that makes 1.96 * sqrt(0.5 * 0.5 / n). */
    double by_chance = 0.98 * sqrt(analysis->squared_weights) / known_ns;
    double bias = (double)analysis->brief_threads.misplaced_ns / known_ns;
    bool is_biased = bias > by_chance;
    double marked = (double)analysis->shown_biased_ns / known_ns;
    bool misses_unevenly = summary_has_sampler(&analysis->summary, SAMPLER_MISSES_UNEVENLY);
    double missed = misses_unevenly ? (double)analysis->shown_unsampled_ns / analysis->total_ns : 0;
    analysis->sampling_error = MIN(by_chance + (is_biased ? bias : 0) + marked + missed, 1);
    if (summary_has_sampler(&analysis->summary, SAMPLER_STOPS_THREADS) && marked > MAX(by_chance, NOTABLE_ERROR))
        summary_notice(&analysis->summary, "Shares are biased, since ptrace misses the code that follows a system call "
                                           "or starts a thread: record with --sampler=timer or --sampler=perf.");
    if (by_chance > NOTABLE_ERROR)
        summary_notice(&analysis->summary, "There are too few samples to trust: %srun for longer%s.",
                       filter_is_active(analysis->filter) ? "widen the filter, " : "",
                       summary_has_sampler(&analysis->summary, SAMPLER_LIMITS_RATE) || analysis->summary.from_gmon
                           ? ""
                           : ", or raise the rate with -F");
    else if (is_biased && analysis->brief_threads.periods_ns > NOTABLE_ERROR * known_ns)
        notice_bias(analysis);
    return by_chance <= NOTABLE_ERROR;
}
