/* The finding that Python's garbage collector takes the time, which it does as a program makes objects that last. */
#include "report/advice/host_rule.h"

static bool is_collector(const Profile *profile, const FunctionRow *function)
{
    return profile_module(profile, function->module)->label.kind == LABEL_GARBAGE_COLLECTOR;
}

static void add(void *state, const HostInput *input)
{
    const bool *collecting = host_mark_stacks(input, is_collector);
    ARRAY_FOR_EACH (const SampleRow, sample, input->samples)
        if (collecting[sample->stack] && !(sample->flags & SAMPLE_BLOCKED))
            host_lines_add(state, input, sample);
}

static void judge_collector(void *state, HostJudge *judge)
{
    HostBlame blame;
    Finding *finding = host_judge_lines(judge, "allocation", state, FROM_LIBRARIES, &blame);
    if (!finding)
        return;
    finding->title = g_strdup_printf("Garbage collection in %s%s", finding->at.function->name, blame.others);
    finding->evidence =
        g_strdup_printf("Python's collector takes %.0f%% of the CPU time, %.0f%% of that in this function.",
                        blame.cpu_percent, blame.function_percent);
    finding->remedy =
        g_strdup("Make it run less often, with gc.set_threshold or gc.disable, or gc.freeze the objects that last.");
}

const HostRule COLLECTOR_RULE = {sizeof(HostLines), add, judge_collector};
