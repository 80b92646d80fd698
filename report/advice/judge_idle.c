/* The finding that the GPU waits for the program's own code. */
#include "profile/known_libraries.h"
#include "report/advice/judge.h"
#include "report/code/code_role.h"

/* Labels have no module. */
static bool is_programs(const Function *function)
{
    return function->module != NULL;
}

/* Such time may be on the program's behalf, so the bound on the saving counts it. */
static bool is_unplaced(const Function *function)
{
    LabelKind kind = function->label.kind;
    return kind == LABEL_KERNEL || kind == LABEL_UNSAMPLED || kind == LABEL_UNKNOWN;
}

static bool is_blamed(const Judge *judge, const Function *function)
{
    for (guint i = 0; i < judge->findings->len; i++) {
        const Finding *finding = judge->findings->pdata[i];
        if ((finding->sources & FROM_HOST_WORK) && finding->at.function == function)
            return true;
    }
    return false;
}

/* Before the first kernel, Python mostly imports. */
static bool is_interpreter(const Function *function)
{
    return library_kind(function->module) == LIBRARY_PYTHON;
}

static const WallShare *worst_share(const WallTime *wall)
{
    for (guint i = 0; i < wall->idle_during->len; i++)
        if (is_programs(((const WallShare *)wall->idle_during->pdata[i])->at.function))
            return wall->idle_during->pdata[i];
    return NULL;
}

/* An interpreter's or a library's time may well be spent on each launch, so it does not count. */
double judge_other_work_ns(const Judge *judge)
{
    const WallShare *worst = worst_share(judge->wall);
    if (!worst || is_interpreter(worst->at.function) || strstr(worst->at.function->module, ".so"))
        return 0;
    for (guint i = 0; i < judge->wall->launch_sites->len; i++)
        if (((const LaunchSite *)judge->wall->launch_sites->pdata[i])->at.function == worst->at.function)
            return 0;
    return judge_matters(judge, judge->from_wall * worst->ns, LEAST_IDLE_SHARE) ? judge->from_wall * worst->ns : 0;
}

/* Gaps that are blamed on calls have their finding, unless another function stands out in them. Work before the first
 * kernel or after the last is usual, unless one function takes long over it. */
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
    for (guint i = 0; i < judge->wall->idle_during->len; i++) {
        const WallShare *share = judge->wall->idle_during->pdata[i];
        if (is_programs(share->at.function))
            program_ns += judge->from_wall * share->ns;
        else if (is_unplaced(share->at.function))
            unplaced_ns += judge->from_wall * share->ns;
    }
    double worst_ns = worst ? judge->from_wall * worst->ns : 0;
    if (!worst ||
        !judge_matters(judge, unexplained_ns(judge, worst->at.function, worst_ns, program_ns), LEAST_IDLE_SHARE))
        return;

    const char *name = worst->at.function->name;
    const char *overlap = judge->preparing_ns > program_ns / 2   ? "start the GPU on the first data meanwhile."
                          : judge->finishing_ns > program_ns / 2 ? "start it on the first results while the GPU works."
                                                                 : "launch the next work before it runs.";
    bool dominant = worst_ns >= program_ns / 2;
    judge_add(
        judge, MIN(program_ns + unplaced_ns, judge->idle_ns),
        (Finding){
            .kind = "idle_gpu",
            .title = g_strdup_printf("The GPU is idle while the host runs %s%s", name, dominant ? "" : " and others"),
            .evidence = g_strdup_printf("Host code runs alone for %.0f%% of the wall time, %.0f%% of that in this "
                                        "function.",
                                        100 * program_ns / judge->wall_ns, 100 * worst_ns / program_ns),
            .remedy = g_strconcat("Speed it up, move it to the GPU, or ", overlap, NULL),
            .at = worst->at,
            .sources = FROM_HOST_WORK,
        });
}
