#include "sampler/sink/region_rows.h"

#include "base/text/name_lists.h"
#include "symbolizer/elf/plt_names.h"

typedef enum { CODE_NOT_READ, CODE_PLAIN, CODE_OF_RUNTIME, CODE_ASKS_FOR_WORK } CodeKind;

struct RegionRows {
    ProfileBuilder *builder;
    const Openers *openers;
    GHashTable *stubs; /* Binary -> PltNames */
    GHashTable *kinds; /* unwound_function -> CodeKind */
};

static void stubs_destroy(gpointer stubs)
{
    plt_names_destroy(stubs);
}

RegionRows *region_rows_create(ProfileBuilder *builder, const Openers *openers)
{
    RegionRows *rows = g_new(RegionRows, 1);
    *rows = (RegionRows){builder, openers, g_hash_table_new_full(NULL, NULL, NULL, stubs_destroy),
                         g_hash_table_new(number_key_hash, NULL)};
    return rows;
}

void region_rows_destroy(RegionRows *rows)
{
    g_hash_table_unref(rows->stubs);
    g_hash_table_unref(rows->kinds);
    g_free(rows);
}

/* Compilers divide a static schedule themselves. Any other, and tasks, need these calls. */
static bool hands_out_work(const char *callee)
{
    return callee && has_any_prefix(callee, LIST("GOMP_loop_", "GOMP_sections", "GOMP_task", "__kmpc_dispatch_",
                                                 "__kmpc_omp_task", "__kmpc_taskloop"));
}

static CodeKind read_kind(RegionRows *rows, Binary *binary, uint64_t address)
{
    if (openers_module_is_runtime(rows->openers, binary->module))
        return CODE_OF_RUNTIME;
    const IndexedRange *function = binary_function(binary, address);
    size_t size = function ? function->end - function->start : 0;
    const uint8_t *code = size ? binary_code(binary, function->start, size) : NULL;
    PltNames *stubs = g_hash_table_lookup(rows->stubs, binary);
    if (code && !stubs)
        g_hash_table_insert(rows->stubs, binary, stubs = plt_names_read(binary_file(binary), NULL));
    IsaInstruction instruction;
    for (size_t at = 0; code && at < size && isa_decode(PROCESSOR, code + at, size - at, &instruction);
         at += instruction.length)
        if ((instruction.flow == FLOW_CALL || instruction.flow == FLOW_JUMP) &&
            hands_out_work(plt_names_find(stubs, isa_target(&instruction, function->start + at))))
            return CODE_ASKS_FOR_WORK;
    return CODE_PLAIN;
}

static bool takes_work_on_demand(RegionRows *rows, const UnwoundStack *stack)
{
    bool is_in_region = false;
    for (guint i = stack->frames->len; i-- > 0;) {
        const UnwoundFrame *frame = &g_array_index(stack->frames, UnwoundFrame, i);
        gpointer function = NUMBER_KEY(unwound_function(frame));
        CodeKind kind = GPOINTER_TO_UINT(g_hash_table_lookup(rows->kinds, function));
        if (kind == CODE_NOT_READ && frame->binary)
            g_hash_table_insert(rows->kinds, function,
                                NUMBER_KEY(kind = read_kind(rows, frame->binary, frame->address)));
        if (is_in_region && kind == CODE_ASKS_FOR_WORK)
            return true;
        is_in_region |= kind == CODE_OF_RUNTIME;
    }
    return false;
}

void region_rows_note(RegionRows *rows, Opener opener, ProfileId thread, const UnwoundStack *stack)
{
    if (!opener.least_threads)
        return;
    RegionRow key = {0, thread, opener.site, opener.body, opener.least_threads, opener.most_threads, false};
    ProfileId id = profile_builder_intern(rows->builder, TABLE_REGION, &key);
    RegionRow *row = profile_builder_edit(rows->builder, TABLE_REGION, id);
    row->least_threads = MIN(row->least_threads, opener.least_threads);
    row->most_threads = MAX(row->most_threads, opener.most_threads);
    row->on_demand = row->on_demand || takes_work_on_demand(rows, stack);
}
