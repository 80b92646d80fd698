#include "sampler/sink/skid.h"

#include <stdlib.h>

#include "base/isa/previous_instruction.h"
#include "base/number_table.h"
#include "symbolizer/function_flow.h"

/* Reading code takes about 40 ns a byte. A compiler has megabytes of functions with a sample or two each, which would
 * double gpprof's work. So past the first code of each binary, a function must pay for its bytes with samples, unless
 * it is hot. */
enum { FREE_BYTES = 32 << 10, BYTES_PER_SAMPLE = 32, HOT_SAMPLES = 8, HOT_SHARE_DIVISOR = 32 };

/* Offsets in a function. */
typedef struct {
    uint32_t landed, blamed;
} Move;

typedef struct {
    uint64_t samples;
    bool was_read;
    guint count;
    Move *moves; /* In the order of `landed`. They take a sixth of the memory of a graph. */
} Function;

struct Skid {
    GHashTable *functions;    /* By extent. */
    GHashTable *unpaid_bytes; /* By binary: of the functions that have been read. */
    uint64_t samples;
};

static void function_destroy(gpointer function)
{
    g_free(((Function *)function)->moves);
    g_free(function);
}

Skid *skid_create(void)
{
    Skid *skid = g_new(Skid, 1);
    *skid =
        (Skid){g_hash_table_new_full(NULL, NULL, NULL, function_destroy), .unpaid_bytes = g_hash_table_new(NULL, NULL)};
    return skid;
}

void skid_destroy(Skid *skid)
{
    g_hash_table_unref(skid->functions);
    g_hash_table_unref(skid->unpaid_bytes);
    g_free(skid);
}

static void read_moves(Function *function, Binary *binary, const IndexedRange *extent)
{
    g_autoptr(FlowGraph) graph = function_flow_of_extent(binary, extent);
    g_autofree guint *previous = graph ? previous_instructions(graph) : NULL;
    function->was_read = true;
    function->count = graph ? graph->instruction_count : 0;
    function->moves = g_new(Move, function->count);
    for (guint i = 0; graph && i < function->count; i++)
        function->moves[i] = (Move){graph->instructions[i].address - extent->start,
                                    graph->instructions[previous[i]].address - extent->start};
}

static const Function *count_sample(Skid *skid, Binary *binary, const IndexedRange *extent)
{
    Function *function = g_hash_table_lookup(skid->functions, extent);
    if (!function)
        g_hash_table_insert(skid->functions, (gpointer)extent, function = g_new0(Function, 1));
    skid->samples++;
    function->samples++;
    uint64_t size = extent->end - extent->start;
    bool is_hot = function->samples >= MAX(HOT_SAMPLES, skid->samples / HOT_SHARE_DIVISOR);
    uint64_t unpaid_bytes = is_hot ? 0 : size - MIN(function->samples * BYTES_PER_SAMPLE, size);
    if (!function->was_read && number_table_get(skid->unpaid_bytes, binary) + unpaid_bytes <= FREE_BYTES) {
        number_table_add(skid->unpaid_bytes, binary, unpaid_bytes);
        read_moves(function, binary, extent);
    }
    return function;
}

static int compare_moves(const void *left, const void *right)
{
    const Move *a = left, *b = right;
    return (a->landed > b->landed) - (a->landed < b->landed);
}

static uint64_t blamed_address(Skid *skid, Binary *binary, uint64_t address)
{
    const IndexedRange *extent = binary_extent(binary, address);
    const Function *function = extent ? count_sample(skid, binary, extent) : NULL;
    if (!function || !function->moves)
        return address;
    Move wanted = {.landed = address - extent->start};
    const Move *move = bsearch(&wanted, function->moves, function->count, sizeof(Move), compare_moves);
    return move ? extent->start + move->blamed : address;
}

UnwoundFrame skid_undo(Skid *skid, UnwoundFrame leaf)
{
    if (!leaf.binary)
        return leaf;
    uint64_t address = blamed_address(skid, leaf.binary, leaf.address);
    CodePoint *point = binary_point(leaf.binary, address);
    /* A report takes the samples at a breakpoint for the cost of its trap. */
    if (!point->is_trapped) {
        leaf.address = address;
        leaf.point = point;
    }
    return leaf;
}
