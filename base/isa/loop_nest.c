/* Loops are gathered from the inside out, as the search leaves their headers, and each shrinks to its header. An edge
 * is held back until the search leaves the lowest block that is above both its ends, since no loop below that block can
 * have the edge. So each edge is followed once, even into an irreducible loop. */
#include "base/isa/loop_nest.h"

#define NONE G_MAXUINT

typedef struct {
    guint entered;                 /* When the search came, from 1; 0 until then. */
    guint parent;                  /* In the search. */
    guint unseen, held, ways_in;   /* Lists of edges. */
    guint open_above, shrunk_to;   /* Links of two forests: to a block not yet left, and to an outermost header. */
    guint outer_header;            /* Of the innermost loop that has it and that it does not head. */
    guint highest_way_in;          /* The least `entered` of the blocks that hold an edge to it or into its loop. */
    guint inner_loops, next_inner; /* How many loops it heads or has within; the next number to give one of them. */
    bool is_header, is_irreducible;
} Node;

typedef struct {
    const GraphEdge *edges;
    guint *next_edge; /* By edge: the next in whichever list has it. */
    Node *nodes;
    guint *left; /* Blocks, as the search leaves them. */
    guint entered_count, left_count;
} Search;

static void push(Search *search, guint *list, guint edge)
{
    search->next_edge[edge] = *list;
    *list = edge;
}

static guint pop(Search *search, guint *list)
{
    guint edge = *list;
    *list = search->next_edge[edge];
    return edge;
}

static guint open_above(Node *nodes, guint block)
{
    while (nodes[block].open_above != block)
        block = nodes[block].open_above = nodes[nodes[block].open_above].open_above;
    return block;
}

static guint outermost(Node *nodes, guint block)
{
    while (nodes[block].shrunk_to != block)
        block = nodes[block].shrunk_to = nodes[nodes[block].shrunk_to].shrunk_to;
    return block;
}

static void gather_loop(Search *search, guint header)
{
    Node *nodes = search->nodes, *head = &nodes[header];
    while (head->held != NONE) {
        guint edge = pop(search, &head->held);
        push(search, &nodes[outermost(nodes, search->edges[edge].to)].ways_in, edge);
    }
    head->is_header = head->ways_in != NONE;
    while (head->ways_in != NONE) {
        guint block = outermost(nodes, search->edges[pop(search, &head->ways_in)].from);
        if (block == header)
            continue;
        nodes[block].shrunk_to = nodes[block].outer_header = header;
        while (nodes[block].ways_in != NONE)
            push(search, &head->ways_in, pop(search, &nodes[block].ways_in));
    }
}

static guint enter(Search *search, guint block, guint parent)
{
    search->nodes[block].entered = ++search->entered_count;
    search->nodes[block].parent = parent;
    return block;
}

static void hold(Search *search, guint edge, guint holder)
{
    Node *to = &search->nodes[search->edges[edge].to];
    to->highest_way_in = MIN(to->highest_way_in, search->nodes[holder].entered);
    push(search, &search->nodes[holder].held, edge);
}

/* Edges into what an earlier search reached are dropped: a handler of exceptions is no entrance to its loop. */
static void search_from(Search *search, guint root)
{
    Node *nodes = search->nodes;
    for (guint at = enter(search, root, NONE); at != NONE;) {
        if (nodes[at].unseen == NONE) {
            gather_loop(search, at);
            search->left[search->left_count++] = at;
            nodes[at].open_above = at == root ? root : nodes[at].parent;
            at = nodes[at].parent;
            continue;
        }
        guint edge = pop(search, &nodes[at].unseen), to = search->edges[edge].to;
        if (!nodes[to].entered) {
            hold(search, edge, at);
            at = enter(search, to, at);
        } else if (nodes[to].entered >= nodes[root].entered) {
            hold(search, edge, open_above(nodes, to));
        }
    }
}

/* The search leaves a loop's blocks before its header. Returns how many loops there are. */
static guint sum_up_loops(Search *search)
{
    guint count = 0;
    for (guint i = 0; i < search->left_count; i++) {
        Node *node = &search->nodes[search->left[i]];
        count += node->is_header;
        node->inner_loops += node->is_header;
        if (node->outer_header == NONE)
            continue;
        Node *head = &search->nodes[node->outer_header];
        head->inner_loops += node->inner_loops;
        head->is_irreducible |= node->highest_way_in < head->entered;
        head->highest_way_in = MIN(head->highest_way_in, node->highest_way_in);
    }
    return count;
}

static void number_loops(Search *search, LoopNest *nest)
{
    guint next_outermost = 1;
    for (guint i = search->left_count; i-- > 0;) {
        guint block = search->left[i];
        Node *node = &search->nodes[block];
        guint outer = nest->loop_of[block] = node->outer_header == NONE ? 0 : nest->loop_of[node->outer_header];
        if (!node->is_header)
            continue;
        guint *next = outer ? &search->nodes[node->outer_header].next_inner : &next_outermost;
        nest->loops[*next] = (NestedLoop){block, outer, nest->loops[outer].depth + 1, *next + node->inner_loops - 1,
                                          node->is_irreducible};
        nest->loop_of[block] = *next;
        node->next_inner = *next + 1;
        *next += node->inner_loops;
    }
}

LoopNest *loop_nest_create(guint blocks, const GArray *edges, guint entry)
{
    g_autofree guint *next_edge = g_new(guint, edges->len), *left = g_new0(guint, blocks);
    g_autofree Node *nodes = g_new0(Node, blocks);
    Search search = {.edges = (const GraphEdge *)edges->data, .next_edge = next_edge, .nodes = nodes, .left = left};
    for (guint i = 0; i < blocks; i++) {
        nodes[i].unseen = nodes[i].held = nodes[i].ways_in = nodes[i].outer_header = nodes[i].highest_way_in = NONE;
        nodes[i].open_above = nodes[i].shrunk_to = i;
    }
    for (guint i = edges->len; i-- > 0;)
        push(&search, &nodes[search.edges[i].from].unseen, i);

    LoopNest *nest = g_new0(LoopNest, 1);
    search_from(&search, entry);
    nest->reached_count = search.left_count;
    nest->order = g_new(guint, nest->reached_count);
    for (guint i = 0; i < nest->reached_count; i++)
        nest->order[i] = left[nest->reached_count - 1 - i];
    for (guint i = 0; i < blocks; i++)
        if (!nodes[i].entered)
            search_from(&search, i);

    nest->loop_count = sum_up_loops(&search) + 1;
    nest->loops = g_new0(NestedLoop, nest->loop_count);
    nest->loops[0] = (NestedLoop){.header = entry, .last_inner = nest->loop_count - 1};
    nest->loop_of = g_new0(guint, blocks);
    number_loops(&search, nest);
    return nest;
}

void loop_nest_destroy(LoopNest *nest)
{
    g_free(nest->loops);
    g_free(nest->loop_of);
    g_free(nest->order);
    g_free(nest);
}
