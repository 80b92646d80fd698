#include "sampler/sink/skid.h"

#include <stdlib.h>

#include "base/isa/previous_instruction.h"
#include "symbolizer/function_flow.h"

/* Offsets in a function. */
typedef struct {
    uint32_t landed, blamed;
} Move;

typedef struct {
    guint count;
    Move moves[]; /* In the order of `landed`. */
} Moves;

struct Skid {
    GHashTable *by_extent; /* To Moves, which take a sixth of a graph's memory. */
};

Skid *skid_create(void)
{
    Skid *skid = g_new(Skid, 1);
    skid->by_extent = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return skid;
}

void skid_destroy(Skid *skid)
{
    g_hash_table_unref(skid->by_extent);
    g_free(skid);
}

static Moves *find_moves(Binary *binary, const IndexedRange *extent)
{
    g_autoptr(FlowGraph) graph = function_flow_of_extent(binary, extent);
    g_autofree guint *previous = graph ? previous_instructions(graph) : NULL;
    guint count = graph ? graph->instruction_count : 0;
    Moves *found = g_malloc(sizeof *found + count * sizeof(Move));
    found->count = count;
    for (guint i = 0; i < count; i++)
        found->moves[i] = (Move){graph->instructions[i].address - extent->start,
                                 graph->instructions[previous[i]].address - extent->start};
    return found;
}

static int compare_moves(const void *left, const void *right)
{
    const Move *a = left, *b = right;
    return (a->landed > b->landed) - (a->landed < b->landed);
}

static uint64_t blamed_address(Skid *skid, Binary *binary, uint64_t address)
{
    const IndexedRange *extent = binary_extent(binary, address);
    if (!extent)
        return address;
    Moves *known = g_hash_table_lookup(skid->by_extent, extent);
    if (!known)
        g_hash_table_insert(skid->by_extent, (gpointer)extent, known = find_moves(binary, extent));
    const Move *move =
        bsearch(&(Move){.landed = address - extent->start}, known->moves, known->count, sizeof(Move), compare_moves);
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
