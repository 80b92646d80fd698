/* The finding that hot code was compiled with no optimisation. */
#include "base/number_table.h"
#include "report/advice/host_rule.h"
#include "report/code/producer.h"

typedef struct {
    HostLines lines;
    GHashTable *by_origin; /* The name of a unit, or else of a module -> time */
    const char *origin;    /* The one with most time. */
    bool is_from_flags;    /* Of that origin. */
} State;

static void add_origin(State *state, const HostInput *input, const char *path, bool is_from_flags, uint64_t ns)
{
    const char *origin = function_table_text(input->table, basename(path));
    state->by_origin = state->by_origin ? state->by_origin : pool_number_table(input->pool);
    if (number_table_add(state->by_origin, origin, ns) >= number_table_get(state->by_origin, state->origin)) {
        state->origin = origin;
        state->is_from_flags = is_from_flags;
    }
}

static void add(void *data, const HostInput *input)
{
    State *state = data;
    const Profile *profile = input->profile;
    Optimisation *units = POOL_NEW(input->scratch, Optimisation, profile_count(profile, TABLE_UNIT) + 1);
    PROFILE_FOR_EACH (UnitRow, unit, profile, TABLE_UNIT)
        units[unit->id] = producer_optimisation(unit->producer);
    ARRAY_FOR_EACH (const SampleRow, sample, input->samples) {
        const LocationRow *code = profile_frame_outermost(profile, profile_stack(profile, sample->stack)->frame);
        const FunctionRow *function = profile_function(profile, code->function);
        bool is_from_flags = units[code->unit] == OPTIMISATION_OFF;
        if (!is_from_flags && (units[code->unit] == OPTIMISATION_ON || !function->looks_unoptimised))
            continue;
        const ModuleRow *module = profile_module(profile, function->module);
        const UnitRow *unit = code->unit ? profile_row(profile, TABLE_UNIT, code->unit) : NULL;
        if (!path_is_system_library(module->path) && host_lines_add(&state->lines, input, sample))
            add_origin(state, input, unit && unit->name ? unit->name : module->name, is_from_flags, sample->weight_ns);
    }
}

static void judge_unoptimised(void *data, HostJudge *judge)
{
    const State *state = data;
    HostBlame blame;
    Finding *finding = host_judge_lines(judge, "unoptimised", &state->lines, FROM_OWN_CODE, &blame);
    if (!finding)
        return;
    finding->title = g_strdup_printf("Unoptimised code in %s%s", finding->at.function->name, blame.others);
    finding->evidence =
        g_strdup_printf("%.0f%% of the CPU time is in code of %s%s that %s.", blame.cpu_percent, state->origin,
                        g_hash_table_size(state->by_origin) > 1 ? " and others" : "",
                        state->is_from_flags ? "was compiled at -O0" : "keeps every variable in memory, as at -O0");
    finding->remedy = g_strdup("Build with -O2 -g, or CMake's RelWithDebInfo, and profile again before you tune.");
}

const HostRule UNOPTIMISED_RULE = {sizeof(State), add, judge_unoptimised};
