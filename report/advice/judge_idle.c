/* The finding that the GPU waits for the program's own code. */
#include "profile/known_libraries.h"
#include "report/advice/judge.h"

/* Labels have no module. */
static bool is_programs(const Function *function)
{
    return function->module != NULL;
}

/* These labels' time may be spent on the program's behalf, so the bound on the saving counts it. */
static bool is_unplaced(const Function *function)
{
    LabelKind kind = function->label.kind;
    return kind == LABEL_KERNEL || kind == LABEL_UNSAMPLED || kind == LABEL_UNKNOWN;
}

static bool is_blamed(const Judge *judge, const Function *function)
{
    ARRAY_FOR_EACH (const Finding, finding, judge->findings)
        if ((finding->sources & FROM_HOST_WORK) && finding->at.function == function)
            return true;
    return false;
}

/* Before the first kernel, Python mostly imports. */
static bool is_interpreter(const Function *function)
{
    return library_kind(function->module) == LIBRARY_PYTHON;
}

static const WallShare *worst_share(const WallTime *wall)
{
    ARRAY_FOR_EACH (const WallShare, share, wall->idle_during)
        if (is_programs(share->at.function))
            return share;
    return NULL;
}

/* An interpreter's or a library's time may well be spent on each launch, so it does not count. */
double judge_other_work_ns(const Judge *judge)
{
    const WallShare *worst = worst_share(judge->wall);
    if (!worst || is_interpreter(worst->at.function) || strstr(worst->at.function->module, ".so"))
        return 0;
    ARRAY_FOR_EACH (const LaunchSite, site, judge->wall->launch_sites)
        if (site->at.function == worst->at.function)
            return 0;
    return judge_matters(judge, judge->from_wall * worst->ns, LEAST_IDLE_SHARE) ? judge->from_wall * worst->ns : 0;
}

/* The idle time that deserves a finding. Gaps that an earlier finding blames on calls are left out, unless another
 * function stands out in them. So is work before the first kernel or after the last, unless one function takes long
 * over that work. */
static double unexplained_ns(const Judge *judge, const Function *worst, double worst_ns, double program_ns)
{
    double ns = MAX(program_ns - judge->blamed_gaps_ns, is_blamed(judge, worst) ? 0 : worst_ns);
    bool stands_out = worst_ns >= program_ns / 2 && !is_interpreter(worst);
    double least_ns = stands_out ? LEAST_ONE_OFF_NS * judge->profiles : G_MAXDOUBLE;
    double usual_ns = (judge->preparing_ns < least_ns ? judge->preparing_ns : 0) +
                      (judge->finishing_ns < least_ns ? judge->finishing_ns : 0);
    ns = MIN(ns, program_ns - usual_ns - (is_blamed(judge, worst) ? judge->blamed_gaps_ns : 0));
    return MIN(ns, judge->idle_ns);
}

void judge_idle_gpu(Judge *judge)
{
    const WallShare *worst = worst_share(judge->wall);
    double program_ns = 0, unplaced_ns = 0;
    ARRAY_FOR_EACH (const WallShare, share, judge->wall->idle_during)
        if (is_programs(share->at.function))
            program_ns += judge->from_wall * share->ns;
        else if (is_unplaced(share->at.function))
            unplaced_ns += judge->from_wall * share->ns;
    double worst_ns = worst ? judge->from_wall * worst->ns : 0;
    if (!worst ||
        !judge_matters(judge, unexplained_ns(judge, worst->at.function, worst_ns, program_ns), LEAST_IDLE_SHARE))
        return;

    const char *name = worst->at.function->name;
    const char *overlap = judge->preparing_ns > program_ns / 2   ? "start the GPU on the first data meanwhile."
                          : judge->finishing_ns > program_ns / 2 ? "start it on the first results while the GPU works."
                                                                 : "launch the next work before it runs.";
    bool dominant = worst_ns >= program_ns / 2;
    Finding *finding =
        judge_add(judge, "idle_gpu", MIN(program_ns + unplaced_ns, judge->idle_ns), worst->at, FROM_HOST_WORK);
    finding->title = g_strdup_printf("The GPU is idle while the host runs %s%s", name, dominant ? "" : " and others");
    finding->evidence =
        g_strdup_printf("Host code runs alone for %.0f%% of the wall time, %.0f%% of that in this function.",
                        100 * program_ns / judge->wall_ns, 100 * worst_ns / program_ns);
    finding->remedy = g_strconcat("Speed it up, move it to the GPU, or ", overlap, NULL);
}
