#include "sampler/perf/core_kinds.h"

#include "sampler/unwind/processor.h"

/* The precise_ip for the exact instruction. Level 3 has only one counter on some processors, so events would
 * compete. */
enum { WANTED_PRECISION = 2 };

static char *read_file(const char *folder, const char *pmu, const char *name)
{
    g_autofree char *path = g_build_filename(folder, pmu, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static unsigned read_number(const char *folder, const char *pmu, const char *name)
{
    g_autofree char *text = read_file(folder, pmu, name);
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

/* As in "0-3,8,10-11". */
static void parse_cpus(char *list, cpu_set_t *cpus)
{
    for (; g_ascii_isdigit(*list); list += *list == ',') {
        uint64_t first = g_ascii_strtoull(list, &list, 10);
        uint64_t last = *list == '-' ? g_ascii_strtoull(list + 1, &list, 10) : first;
        for (uint64_t cpu = first; cpu <= MIN(last, CPU_SETSIZE - 1); cpu++)
            CPU_SET(cpu, cpus);
    }
}

static int compare_types(gconstpointer a, gconstpointer b)
{
    uint32_t left = ((const CoreKind *)a)->type, right = ((const CoreKind *)b)->type;
    return (left > right) - (left < right);
}

/* A core's PMU has a file `cpus`, or is the only core PMU and named "cpu". PMUs outside the cores have `cpumask`. */
GArray *core_kinds_read(const char *folder)
{
    GArray *kinds = g_array_new(FALSE, TRUE, sizeof(CoreKind));
    g_autoptr(GDir) pmus = g_dir_open(folder, 0, NULL);
    for (const char *pmu; pmus && (pmu = g_dir_read_name(pmus));) {
        g_autofree char *cpus = read_file(folder, pmu, "cpus");
        if (!cpus)
            continue;
        CoreKind kind = {.type = read_number(folder, pmu, "type"),
                         .max_precise = read_number(folder, pmu, "caps/max_precise")};
        g_strlcpy(kind.name, pmu, sizeof kind.name);
        parse_cpus(cpus, &kind.cpus);
        if (CPU_COUNT(&kind.cpus) > 0)
            g_array_append_val(kinds, kind);
    }
    g_array_sort(kinds, compare_types);
    if (kinds->len == 0) {
        CoreKind only = {"cpu", .max_precise = read_number(folder, "cpu", "caps/max_precise")};
        memset(&only.cpus, 0xff, sizeof only.cpus);
        g_array_append_val(kinds, only);
    }
    if (kinds->len == 1)
        g_array_index(kinds, CoreKind, 0).type = 0;
    return kinds;
}

const CoreKind *core_kinds_of_cpu(const GArray *kinds, int cpu)
{
    guint i = kinds->len - 1;
    while (i > 0 && !(cpu < CPU_SETSIZE && CPU_ISSET(cpu, &g_array_index(kinds, CoreKind, i).cpus)))
        i--;
    return &g_array_index(kinds, CoreKind, i);
}

void core_kind_aim(const CoreKind *kind, struct perf_event_attr *attributes)
{
    attributes->config |= (uint64_t)kind->type << PERF_PMU_TYPE_SHIFT;
    attributes->exclude_guest = 1; /* Some PMUs refuse an event without this. */
    attributes->precise_ip = MIN(kind->max_precise, WANTED_PRECISION);
    /* Otherwise Intel's PEBS gives the exact instruction with the later stack pointer of the interrupt. */
    if (attributes->precise_ip) {
        attributes->sample_type |= PERF_SAMPLE_REGS_INTR;
        attributes->sample_regs_intr = PERF_REGISTER_MASK;
    }
}
