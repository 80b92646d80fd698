#include "gpu/cuda/untraced_work.h"

#include "gpu/agent/cuda/device_calls.h"
#include "symbolizer/cubin/calls.h"

typedef enum { LAUNCHES, STEERS_GRAPH, CAUSES } Cause;

static const char *const CONSEQUENCES[CAUSES] = {
    [LAUNCHES] = "can launch kernels or graphs from the device. CUPTI does not trace those, so they have no rows, and "
                 "the GPU may be busier than shown",
    [STEERS_GRAPH] = "steers a graph's conditional node. If that is a loop, CUPTI may trace only one turn of it, and "
                     "its kernels' times and counts are then too low",
};

struct UntracedWork {
    GHashTable *kernels[CAUSES]; /* Sets of symbols. */
};

UntracedWork *untraced_work_create(void)
{
    UntracedWork *work = g_new(UntracedWork, 1);
    for (int cause = 0; cause < CAUSES; cause++)
        work->kernels[cause] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return work;
}

void untraced_work_destroy(UntracedWork *work)
{
    for (int cause = 0; cause < CAUSES; cause++)
        g_hash_table_unref(work->kernels[cause]);
    g_free(work);
}

/* CAUSES if a call of the symbol starts no untraced work. The driver defines most such symbols: they have no
 * section. */
static Cause cause_of(const CubinElf *file, uint32_t index)
{
    GElf_Sym symbol;
    const char *name = gelf_getsym(file->symbols, (int)index, &symbol) && GELF_ST_TYPE(symbol.st_info) == STT_FUNC
                           ? elf_strptr(file->elf, file->symbol_names_section, symbol.st_name)
                           : NULL;
    if (!name || !g_str_has_prefix(name + strspn(name, "_"), "cuda"))
        return CAUSES;
    if (strstr(name, DEVICE_CALL_LAUNCH) || g_str_equal(name, DEVICE_CALL_GRAPH_LAUNCH))
        return LAUNCHES;
    return g_str_equal(name, DEVICE_CALL_CONDITION) ? STEERS_GRAPH : CAUSES;
}

static void add_callers(UntracedWork *work, const CubinElf *file)
{
    /* Far more functions than the device's runtime has. Each callee costs a search of the call graph. */
    enum { MAX_CALLEES = 64 };
    bool damaged = false;
    CubinFunctions *functions = cubin_functions_create(file, &damaged);
    CubinCalls *calls = cubin_calls_create(file, &damaged);
    for (uint32_t index = 1, callees = 0; index < file->symbol_count && callees < MAX_CALLEES; index++) {
        Cause cause = cause_of(file, index);
        if (cause == CAUSES)
            continue;
        callees++;
        g_autoptr(GPtrArray) kernels = g_ptr_array_new();
        cubin_calls_find_kernels(calls, functions, &(CubinFunction){.symbol_index = index}, kernels);
        for (guint i = 0; i < kernels->len; i++)
            g_hash_table_add(work->kernels[cause], g_strdup(kernels->pdata[i]));
    }
    cubin_calls_destroy(calls);
    cubin_functions_destroy(functions);
}

void untraced_work_add_image(UntracedWork *work, GBytes *image)
{
    if (!device_calls_may_be_in(g_bytes_get_data(image, NULL), g_bytes_get_size(image)))
        return;
    CubinElf file = {0};
    if (cubin_elf_open(&file, image, NULL))
        add_callers(work, &file);
    cubin_elf_close(&file);
}

void untraced_work_notice(const UntracedWork *work, const Stream *stream)
{
    ProfileBuilder *builder = stream->output->builder;
    for (int cause = 0; cause < CAUSES; cause++) {
        for (ProfileId id = 1;
             g_hash_table_size(work->kernels[cause]) && id <= profile_builder_count(builder, TABLE_TASK); id++) {
            const TaskRow *task = profile_builder_row(builder, TABLE_TASK, id);
            if (g_hash_table_contains(work->kernels[cause], task->symbol)) {
                profile_builder_notice(builder, "Kernel %s %s.", task->name, CONSEQUENCES[cause]);
                break;
            }
        }
    }
}
