#include "report/gpu/start_up.h"

static void add_to(GPtrArray *list, SetUp more)
{
    for (guint i = 0; i < list->len; i++) {
        SetUp *sum = list->pdata[i];
        if (g_str_equal(sum->name, more.name) && sum->caller == more.caller && sum->file == more.file &&
            sum->line == more.line) {
            sum->calls += more.calls;
            sum->calls_ns += more.calls_ns;
            sum->ns += more.ns;
            return;
        }
    }
    if (more.calls || more.ns)
        g_ptr_array_add(list, g_memdup2(&more, sizeof more));
}

void start_up_add(GPtrArray *start_up, GPtrArray *rebuilds, const Profile *profile, FunctionTable *table,
                  OwnCodeFinder *finder, const uint64_t parts_ns[PHASE_STATES])
{
    uint64_t left_ns = parts_ns[PHASE_SETTING_UP];
    PROFILE_FOR_EACH (SetUpRow, row, profile, TABLE_SET_UP) {
        const LocationRow *location = own_code_find(finder, row->stack).location;
        CodePlace place = location ? code_place(profile, table, location, LABEL_UNKNOWN_CALLER) : (CodePlace){0};
        g_autofree char *name = api_documented_name(row->name);
        uint64_t ns = row->repeated ? row->idle_ns : MIN(row->idle_ns, left_ns);
        left_ns -= row->repeated ? 0 : ns;
        add_to(row->repeated ? rebuilds : start_up, (SetUp){function_table_text(table, name), place.function,
                                                            place.file, place.line, row->count, row->total_ns, ns});
    }
    add_to(start_up, (SetUp){.name = "waits before the first kernel", .ns = left_ns});
    add_to(start_up,
           (SetUp){.name = "loading, I/O and libraries before the first kernel", .ns = parts_ns[PHASE_BEFORE_KERNELS]});
    add_to(start_up, (SetUp){.name = "the driver compiling kernels as they are launched",
                             .ns = parts_ns[PHASE_IDLE] + parts_ns[PHASE_IDLE_WAITING]});
}
