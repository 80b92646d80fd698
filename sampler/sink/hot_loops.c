#include "sampler/sink/hot_loops.h"

#include "base/isa/loop_stride.h"
#include "base/key_sort.h"
#include "base/pool.h"
#include "base/system/processor_name.h"
#include "profile/known_libraries.h"
#include "symbolizer/function_flow.h"

/* A sample gives its innermost function a heat of 1, the caller 1/2, the next 1/3, and so on. A function is hot with
 * this much heat, with this part of all samples, and with enough to pay for reading its code. */
enum { LEAST_HEAT = 5, HOT_PARTS = 100, BYTES_PER_HEAT = 2048 };
enum { KEPT_TRIALS = 31 };

typedef struct {
    ProfileId row;
    LoopBody *body;
    uint64_t samples, next_trial, trials;
    LoopStride strides[KEPT_TRIALS]; /* Of the latest trials. */
} SampledLoop;

typedef struct HotFunction {
    Binary *binary;
    const IndexedRange *extent;
    double heat;
    GArray *addresses; /* Those seen while it was not hot. NULL once it is. */

    /* Once it is hot, unless its code cannot be read: */
    const FlowGraph *graph;
    const LoopNest *nest;
    GArray **blocks; /* These three are by loop. */
    guint *levels;
    SampledLoop **loops;
} HotFunction;

struct HotLoops {
    Pool *pool;
    ProfileBuilder *builder;
    GHashTable *functions; /* By extent. */
    VectorWidth scalable_width;
    uint64_t samples;
};

HotLoops *hot_loops_create(ProfileBuilder *builder)
{
    Pool *pool = pool_create();
    HotLoops *loops = POOL_NEW(pool, HotLoops, 1);
    unsigned bits = processor_sve_bits();
    *loops = (HotLoops){pool, builder, pool_number_table(pool),
                        .scalable_width = bits >= 512   ? WIDTH_512
                                          : bits >= 256 ? WIDTH_256
                                                        : WIDTH_128};
    return loops;
}

void hot_loops_destroy(HotLoops *loops)
{
    if (loops)
        pool_destroy(loops->pool);
}

static uint64_t block_key(const void *block, const void *unused G_GNUC_UNUSED)
{
    return *(const guint *)block;
}

static void add_ranges(ProfileBuilder *builder, const HotFunction *function, guint loop, ProfileId id)
{
    const FlowGraph *graph = function->graph;
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint inner = loop; inner <= function->nest->loops[loop].last_inner; inner++)
        g_array_append_vals(blocks, function->blocks[inner]->data, function->blocks[inner]->len);
    key_sort(blocks, block_key, NULL);
    LoopRangeRow range = {.loop = id};
    ELEMENT_FOR_EACH (guint, block, blocks) {
        const FlowInstruction *first = &graph->instructions[graph->blocks[*block].first];
        const FlowInstruction *last = &graph->instructions[graph->blocks[*block].end - 1];
        if (range.end_address && range.end_address != first->address)
            profile_builder_add(builder, TABLE_LOOP_RANGE, &range);
        range.address = range.end_address == first->address ? range.address : first->address;
        range.end_address = last->address + last->decoded.length;
    }
    profile_builder_add(builder, TABLE_LOOP_RANGE, &range);
}

static void set_stride(LoopRow *row, LoopStride stride, uint64_t turns)
{
    row->stride_bytes = stride.bytes;
    row->turns = MIN(turns, UINT32_MAX);
    row->flags = (row->flags & ~(LOOP_SPARSE | LOOP_COULD_BE_VECTORISED | LOOP_SUMS)) |
                 (stride.is_sparse ? LOOP_SPARSE : 0) | (stride.could_be_vectorised ? LOOP_COULD_BE_VECTORISED : 0) |
                 (stride.could_be_vectorised && stride.has_sums ? LOOP_SUMS : 0);
}

static void add_loop(HotLoops *loops, HotFunction *function, guint number)
{
    const SampledLoop *parent = function->loops[function->nest->loops[number].parent];
    SampledLoop *loop = function->loops[number] = POOL_NEW(loops->pool, SampledLoop, 1);
    const LoopBody *body = loop->body = POOL_OWN(loops->pool,
                                                 loop_body_create(PROCESSOR, loops->scalable_width, function->graph,
                                                                  function->nest, number, function->blocks[number]),
                                                 loop_body_destroy);
    LoopRow row = {.parent = parent ? parent->row : 0,
                   .frame = profile_builder_frame(loops->builder, function->binary->module,
                                                  function->graph->instructions[body->test].address),
                   .levels = function->levels[number],
                   .vector_bits = body->work.vector_bits,
                   .flags = (body->work.divides ? LOOP_DIVIDES : 0) | (body->work.takes_roots ? LOOP_TAKES_ROOTS : 0) |
                            (body->work.calls ? LOOP_CALLS : 0),
                   .arithmetic = body->work.floating,
                   .accesses = body->work.accesses};
    /* The loop may have ended, or spend its time in calls, and then no sample will bring its registers. */
    set_stride(&row, loop_stride(body, NULL), 0);
    loop->row = profile_builder_add(loops->builder, TABLE_LOOP, &row);
    add_ranges(loops->builder, function, number, loop->row);
}

/* Adds the rows of the loops around `address` that have none yet. Returns the innermost loop, or NULL. */
static SampledLoop *loop_at(HotLoops *loops, HotFunction *function, uint64_t address)
{
    guint instruction = function->nest ? flow_graph_find(function->graph, address) : FLOW_NONE;
    if (instruction == FLOW_NONE)
        return NULL;
    const NestedLoop *nest = function->nest->loops;
    guint innermost = function->nest->loop_of[function->graph->instructions[instruction].block];
    while (nest[innermost].depth > MAX_LOOP_DEPTH)
        innermost = nest[innermost].parent;
    guint missing[MAX_LOOP_DEPTH], count = 0;
    for (guint loop = innermost; loop && !function->loops[loop]; loop = nest[loop].parent)
        missing[count++] = loop;
    while (count > 0)
        add_loop(loops, function, missing[--count]);
    return function->loops[innermost];
}

static void find_loops(Pool *pool, HotFunction *function)
{
    g_autoptr(FlowGraph) graph = function_flow_create(function->binary, function->extent->start);
    g_autoptr(LoopNest) nest = graph ? loop_nest_create(graph->block_count, graph->edges, graph->entry) : NULL;
    if (!nest || nest->loop_count == 1)
        return;
    function->blocks = POOL_NEW(pool, GArray *, nest->loop_count);
    function->levels = POOL_NEW(pool, guint, nest->loop_count);
    function->loops = POOL_NEW(pool, SampledLoop *, nest->loop_count);
    for (guint loop = nest->loop_count; loop-- > 1;) {
        guint parent = nest->loops[loop].parent;
        function->blocks[loop] = pool_array(pool, sizeof(guint), 0);
        function->levels[loop]++;
        function->levels[parent] = MAX(function->levels[parent], function->levels[loop]);
    }
    for (guint block = 0; block < graph->block_count; block++)
        if (nest->loop_of[block])
            g_array_append_val(function->blocks[nest->loop_of[block]], block);
    function->graph = POOL_OWN(pool, g_steal_pointer(&graph), flow_graph_destroy);
    function->nest = POOL_OWN(pool, g_steal_pointer(&nest), loop_nest_destroy);
}

static void warm(HotLoops *loops, HotFunction *function, double heat)
{
    function->heat += heat;
    if (!function->addresses || function->heat < LEAST_HEAT || function->heat * HOT_PARTS < (double)loops->samples ||
        function->heat * BYTES_PER_HEAT < (double)(function->extent->end - function->extent->start))
        return;
    find_loops(loops->pool, function);
    const GArray *addresses = g_steal_pointer(&function->addresses);
    ELEMENT_FOR_EACH (uint64_t, address, addresses)
        loop_at(loops, function, *address);
}

/* NULL for code whose loops are not sought. */
static HotFunction *meet_address(HotLoops *loops, const UnwoundFrame *frame)
{
    const IndexedRange *extent = frame->binary ? binary_extent(frame->binary, frame->address) : NULL;
    HotFunction *function = NULL;
    if (extent && !g_hash_table_lookup_extended(loops->functions, extent, NULL, (gpointer *)&function)) {
        const ModuleRow *module = profile_builder_row(loops->builder, TABLE_MODULE, frame->binary->module);
        if (!(library_kind(module->name) & LIBRARIES_OF_TOOLCHAIN)) {
            function = POOL_NEW(loops->pool, HotFunction, 1);
            *function = (HotFunction){frame->binary, extent, .addresses = pool_array(loops->pool, sizeof(uint64_t), 0)};
        }
        g_hash_table_insert(loops->functions, (gpointer)extent, function);
    }
    if (function && function->addresses)
        g_array_append_val(function->addresses, frame->address);
    else if (function)
        loop_at(loops, function, frame->address);
    return function;
}

static int compare_strides(const void *a, const void *b)
{
    const LoopStride *left = a, *right = b;
    if (left->bytes != right->bytes)
        return left->bytes < right->bytes ? -1 : 1;
    return (left->turns_left > right->turns_left) - (left->turns_left < right->turns_left);
}

/* A step may differ from call to call, so the middle one stands. A sample comes halfway through a loop, on average. */
static void settle_stride(ProfileBuilder *builder, const SampledLoop *loop)
{
    size_t count = MIN(loop->trials, KEPT_TRIALS), first = count / 2, last = first;
    LoopStride sorted[KEPT_TRIALS];
    qsort(memcpy(sorted, loop->strides, sizeof sorted), count, sizeof *sorted, compare_strides);
    while (first > 0 && sorted[first - 1].bytes == sorted[last].bytes)
        first--;
    while (last + 1 < count && sorted[last + 1].bytes == sorted[first].bytes)
        last++;
    uint64_t turns_left = 0;
    for (size_t i = first; i <= last; i++)
        turns_left += sorted[i].turns_left;
    set_stride(profile_builder_edit(builder, TABLE_LOOP, loop->row), sorted[(first + last + 1) / 2],
               MIN(2 * turns_left / (last - first + 1), sorted[last].turns_left));
}

static bool read_stack(void *memory, uint64_t address, uint64_t *word)
{
    return stack_memory_read(memory, address, word);
}

/* Trials grow rarer, and are rarer in a long loop, so that they cost little beside the samples. */
static void try_loop(HotLoops *loops, SampledLoop *loop, const LoopMoment *moment)
{
    const LoopBody *body = loop->body;
    if (!body->flows || loop->samples++ < loop->next_trial)
        return;
    loop->strides[loop->trials++ % KEPT_TRIALS] = loop_stride(body, moment);
    loop->next_trial = loop->samples + 4 * loop->trials + body->flows->len / (body->blocks->len == 1 ? 4 : 1);
    settle_stride(loops->builder, loop);
}

void hot_loops_add(HotLoops *loops, const UnwoundStack *stack, const Registers *registers, StackMemory *memory)
{
    guint rank = 0;
    loops->samples++;
    ELEMENT_FOR_EACH (UnwoundFrame, frame, stack->frames) {
        CodePoint *point = frame->point;
        if (!point->was_sought_in_loops)
            point->hot_function = meet_address(loops, frame);
        point->was_sought_in_loops = true;
        if (point->hot_function)
            warm(loops, point->hot_function, 1.0 / ++rank);
    }
    const UnwoundFrame *leaf = stack->frames->len ? &g_array_index(stack->frames, UnwoundFrame, 0) : NULL;
    SampledLoop *loop =
        leaf && leaf->point->hot_function ? loop_at(loops, leaf->point->hot_function, leaf->address) : NULL;
    if (!loop)
        return;
    uint64_t bias = leaf->pc - leaf->address;
    try_loop(
        loops, loop,
        &(LoopMoment){registers->values[REGISTER_PC] - bias, bias, registers->values, REGISTER_PC, read_stack, memory});
}
