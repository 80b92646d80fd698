#include "report/views/source_loops.h"

#include "base/key_sort.h"
#include "base/word_table.h"

/* At the end of one copy of a loop, beside another. */
enum { MOST_UNSEEN_LINES = 2 };

typedef struct {
    const Function *function;
    const char *file;
    const Loop *parent;
    GTree *members; /* By `test`. The key ends before this. */
} Family;

SourceLoops *source_loops_create(Pool *pool)
{
    SourceLoops *loops = POOL_NEW(pool, SourceLoops, 1);
    *loops = (SourceLoops){pool_pointers(pool), pool, pool_table(pool, word_table_create(3))};
    return loops;
}

static GTree *members_of(SourceLoops *loops, const Loop *copy)
{
    Family *family = word_table_intern(loops->families, &(Family){copy->at.function, copy->at.file, copy->parent, NULL},
                                       sizeof *family, NULL);
    if (!family->members)
        family->members = POOL_OWN(loops->pool, g_tree_new_with_data(number_key_compare, NULL), g_tree_unref);
    return family->members;
}

/* Where a turn of an outer loop is peeled off, the inner loop has a copy outside it. */
static bool is_within(const Loop *copy, const Loop *loop)
{
    return copy->levels < loop->levels && copy->at.line > loop->at.line && copy->last_line <= loop->last_line &&
           loop->depth < MAX_LOOP_DEPTH;
}

/* A vector loop's test may have no line of its own, as in gfortran's, and the copy then lacks the first line. An OpenMP
 * loop too is on some of the lines of a loop that opens its region, but seldom on the last. */
static bool has_same_body(const Loop *copy, const Loop *loop)
{
    return copy->levels == 1 && loop->levels == 1 && (!copy->is_headed || !loop->is_headed) &&
           copy->calls == loop->calls && copy->at.line <= loop->last_line && loop->at.line <= copy->last_line &&
           MAX(copy->last_line, loop->last_line) - MIN(copy->last_line, loop->last_line) <= MOST_UNSEEN_LINES;
}

static Loop *find_relative(GTree *members, const Loop *copy)
{
    Loop *same = g_tree_lookup(members, NUMBER_KEY(copy->test));
    if (same || !copy->at.file)
        return same;
    GTreeNode *after = g_tree_upper_bound(members, NUMBER_KEY(copy->test));
    GTreeNode *nodes[] = {after ? g_tree_node_previous(after) : g_tree_node_last(members), after};
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++) {
        Loop *loop = nodes[i] ? g_tree_node_value(nodes[i]) : NULL;
        if (loop && (is_within(copy, loop) || has_same_body(copy, loop)))
            return loop;
    }
    return NULL;
}

static Loop *add_new(SourceLoops *loops, const Loop *copy)
{
    Loop *loop = pool_own_memory(loops->pool, g_memdup2(copy, sizeof *copy));
    loop->children = pool_pointers(loops->pool);
    loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
    g_ptr_array_add(loop->parent ? loop->parent->children : loops->outermost, loop);
    g_tree_insert(members_of(loops, loop), NUMBER_KEY(loop->test), loop);
    return loop;
}

static Loop *join(SourceLoops *loops, Loop *copy)
{
    /* A compiler may make a nest of one loop, as for a `continue`. */
    if (copy->is_headed && copy->parent && copy->parent->is_headed && copy->test == copy->parent->test)
        return copy->parent;
    Loop *loop;
    while ((loop = find_relative(members_of(loops, copy), copy)) && is_within(copy, loop))
        copy->parent = loop;
    if (!loop)
        return add_new(loops, copy);
    if (copy->is_headed && !loop->is_headed) {
        loop->is_headed = true;
        loop->test = loop->at.line = copy->at.line;
        g_tree_insert(members_of(loops, loop), NUMBER_KEY(loop->test), loop);
    }
    loop->at.line = loop->is_headed ? loop->at.line : MIN(loop->at.line, copy->at.line);
    loop->last_line = MAX(loop->last_line, copy->last_line);
    loop->levels = MAX(loop->levels, copy->levels);
    return loop;
}

/* With no function if the report hides it. */
static Loop copy_of(const Selection *selection, const MachineLoop *machine, bool folds)
{
    const LocationRow *location = machine->location;
    for (; !shown_code_has(&selection->shown, location, folds); location++)
        if (location == profile_frame_outermost(selection->profile, location->frame))
            return (Loop){0};
    Loop copy = {source_location(selection->profile, selection->functions, location), .address = machine->address,
                 .end_address = machine->end_address, .levels = machine->row->levels,
                 .calls = machine->row->flags & LOOP_CALLS};
    bool is_for_call = location != machine->location;
    copy.at.line = is_for_call ? copy.at.line : machine->first_line;
    copy.last_line = is_for_call ? copy.at.line : machine->last_line;
    copy.at.file = copy.at.line ? function_table_text(selection->functions,
                                                      profile_source(selection->profile, location->source)->path)
                                : NULL;
    copy.is_headed = is_for_call || (machine->test_line == copy.at.line && copy.last_line > copy.at.line);
    copy.test = !copy.at.file ? copy.address : !is_for_call && machine->test_line ? machine->test_line : copy.at.line;
    return copy;
}

static uint64_t most_levels_first(const void *item, const void *unused G_GNUC_UNUSED)
{
    return UINT32_MAX - (*(const MachineLoop *const *)item)->row->levels;
}

Loop **source_loops_add(SourceLoops *loops, const Selection *selection, const LoopIndex *index, bool folds)
{
    ProfileId count = profile_count(selection->profile, TABLE_LOOP);
    Loop **by_id = POOL_NEW(selection->pool, Loop *, count + 1);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (ProfileId id = 1; id <= count; id++)
        g_ptr_array_add(order, &index->loops[id]);
    key_sort_pointers(order, most_levels_first, NULL);
    ARRAY_FOR_EACH (const MachineLoop, machine, order) {
        Loop copy = copy_of(selection, machine, folds);
        if (!copy.at.function)
            continue;
        for (const MachineLoop *outer = machine->parent; outer && !copy.parent; outer = outer->parent) {
            Loop *loop = by_id[outer->row->id];
            copy.parent = loop && loop->at.function == copy.at.function && loop->depth < MAX_LOOP_DEPTH ? loop : NULL;
        }
        Loop *loop = by_id[machine->row->id] = join(loops, &copy);
        for (Loop *outer; (outer = loop->parent) && outer->at.file == loop->at.file; loop = outer) {
            outer->at.line = outer->is_headed ? outer->at.line : MIN(outer->at.line, loop->at.line);
            outer->last_line = MAX(outer->last_line, loop->last_line);
        }
    }
    return by_id;
}
