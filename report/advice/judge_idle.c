/* The finding that the GPU waits for the program's own code. */
#include "report/advice/judge.h"
#include "report/code_role.h"

/* Labels have no module. */
static bool is_programs(const Function *function)
{
    return function->module != NULL;
}

/* It may be on the program's behalf, so a bound must count it. */
static bool is_unplaced(const Function *function)
{
    return g_strv_contains((const char *[]){LABEL_KERNEL, LABEL_UNSAMPLED, LABEL_UNKNOWN, NULL}, function->name);
}

static bool is_blamed(const Judge *judge, const Function *function)
{
    for (guint i = 0; i < judge->findings->len; i++) {
        const Finding *finding = judge->findings->pdata[i];
        if ((finding->sources & FROM_HOST_WORK) && finding->place.function == function)
            return true;
    }
    return false;
}

/* Before the first kernel, Python mostly imports. */
static bool is_interpreter(const Function *function)
{
    return has_any_prefix(function->module, LIST("python", "libpython"));
}

/* Gaps that are blamed on calls have their finding, unless another function stands out in them. Work before the first
 * kernel is start-up, unless one function takes long over it. */
static double unexplained_ns(const Judge *judge, const Function *worst, double worst_ns, double program_ns)
{
    double ns = MAX(program_ns - judge->blamed_gaps_ns, is_blamed(judge, worst) ? 0 : worst_ns);
    if (judge->preparing_ns < LEAST_PREPARING_NS * judge->profiles || worst_ns < program_ns / 2 ||
        is_interpreter(worst))
        ns = MIN(ns, program_ns - judge->preparing_ns - (is_blamed(judge, worst) ? judge->blamed_gaps_ns : 0));
    return MIN(ns, judge->idle_ns);
}

void judge_idle_gpu(Judge *judge)
{
    const WallShare *worst = NULL;
    double program_ns = 0, unplaced_ns = 0;
    for (guint i = 0; i < judge->wall->idle_during->len; i++) {
        const WallShare *share = judge->wall->idle_during->pdata[i];
        if (is_programs(share->function)) {
            worst = worst ? worst : share;
            program_ns += judge->from_wall * share->ns;
        } else if (is_unplaced(share->function)) {
            unplaced_ns += judge->from_wall * share->ns;
        }
    }
    double worst_ns = worst ? judge->from_wall * worst->ns : 0;
    if (!worst || !judge_matters(judge, unexplained_ns(judge, worst->function, worst_ns, program_ns), LEAST_IDLE_SHARE))
        return;

    const char *name = worst->function->name;
    const char *overlap = judge->preparing_ns > program_ns / 2 ? "start the GPU on the first data meanwhile."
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
            .place = {worst->function, worst->file, worst->line},
            .sources = FROM_HOST_WORK,
        });
}
