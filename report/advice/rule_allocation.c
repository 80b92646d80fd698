/* The finding that the program spends its time getting memory and giving it back. */
#include "report/advice/host_rule.h"

/* The entry points suffice, since the rest of an allocator runs below them. */
static bool is_allocator(const Profile *profile G_GNUC_UNUSED, const FunctionRow *function)
{
    const char *name = function->name;
    if (has_any_prefix(name, LIST("operator new", "operator delete")))
        return true;
    /* The aliases in glibc, tcmalloc, jemalloc and mimalloc. */
    for (const char *const *prefix = LIST("__GI_", "__libc_", "__", "tc_", "je_", "mi_"); *prefix; prefix++)
        name += g_str_has_prefix(name, *prefix) ? strlen(*prefix) : 0;
    return g_strv_contains(LIST("malloc", "calloc", "realloc", "reallocarray", "free", "cfree", "posix_memalign",
                                "aligned_alloc", "memalign", "_mid_memalign", "_int_free"),
                           name);
}

static void add(void *state, const HostInput *input)
{
    const bool *allocating = host_mark_stacks(input, is_allocator);
    ARRAY_FOR_EACH (const SampleRow, sample, input->samples)
        if (allocating[sample->stack] && !(sample->flags & SAMPLE_BLOCKED))
            host_lines_add(state, input, sample);
}

static void judge_allocation(void *state, HostJudge *judge)
{
    const HostLines *lines = state;
    uint64_t function_ns;
    const HostLine *worst = host_lines_worst(lines, &function_ns);
    Finding *finding = worst ? host_judge_add(judge, "allocation", host_saving(judge, lines->cost), worst->at,
                                              FROM_LIBRARIES | FROM_KERNEL)
                             : NULL;
    if (!finding)
        return;
    double ns = (double)host_cost_ns(lines->cost);
    finding->title = g_strdup_printf("Allocating and freeing memory in %s%s", worst->at.function->name,
                                     function_ns >= ns / 2 ? "" : " and others");
    finding->evidence =
        g_strdup_printf("malloc, free and their kin take %.0f%% of the CPU time, %.0f%% of that for this function.",
                        100 * ns / judge->views.summary->cpu_ns, 100 * function_ns / ns);
    finding->remedy = g_strdup("Allocate outside the loop and reuse the memory, or give small objects a fixed size.");
}

const HostRule ALLOCATION_RULE = {sizeof(HostLines), add, judge_allocation};
