#include "base/isa/loop_nest.h"

#include <criterion/criterion.h>

static GArray *no_edges(void)
{
    return g_array_new(FALSE, FALSE, sizeof(GraphEdge));
}

static void link_blocks(GArray *edges, guint from, guint to)
{
    GraphEdge edge = {from, to};
    g_array_append_val(edges, edge);
}

/* `text` has two digits and a space for each edge. Gives "header:blocks" for each loop, with a "!" if irreducible. */
static void expect_loops(guint blocks, const char *text, const char *expected)
{
    g_autoptr(GArray) edges = no_edges();
    for (const char *at = text; *at; at += 3)
        link_blocks(edges, at[0] - '0', at[1] - '0');
    g_autoptr(LoopNest) nest = loop_nest_create(blocks, edges, 0);
    g_autoptr(GString) found = g_string_new("");
    for (guint i = 1; i < nest->loop_count; i++) {
        g_string_append_printf(found, "%u:", nest->loops[i].header);
        for (guint block = 0; block < blocks; block++)
            if (loop_nest_contains(nest, i, block))
                g_string_append_printf(found, "%u", block);
        g_string_append(found, nest->loops[i].is_irreducible ? "! " : " ");
    }
    cr_expect_str_eq(found->str, expected, "%s gave %s", text, found->str);
}

Test(loop_nest, finds_the_loops_of_small_graphs)
{
    expect_loops(3, "01 02 12 ", "");
    expect_loops(1, "00 ", "0:0 ");
    expect_loops(6, "01 12 22 23 33 34 41 45 ", "1:1234 2:2 3:3 ");
    expect_loops(4, "01 12 13 21 31 ", "1:123 ");
    expect_loops(3, "01 02 12 21 ", "1:12! ");
    expect_loops(4, "01 03 12 23 32 31 ", "1:123! 2:23! ");
    expect_loops(4, "01 12 13 23 32 31 ", "1:123 2:23! ");
}

Test(loop_nest, code_that_is_not_reached_has_its_own_loops_and_spoils_none)
{
    expect_loops(5, "01 12 21 34 43 42 ", "3:34 1:12 ");
}

/* The blocks of `within` that `from` leads to by at least one edge, as bits. */
static guint reached_from(const GArray *edges, guint from, guint within)
{
    guint reached = 0;
    for (guint before = G_MAXUINT; before != reached;) {
        before = reached;
        for (guint i = 0; i < edges->len; i++) {
            GraphEdge edge = g_array_index(edges, GraphEdge, i);
            if (edge.from == from || reached >> edge.from & 1)
                reached |= 1U << edge.to & within;
        }
    }
    return reached;
}

/* Checks that the loops just within `loop` are the cycles of its `blocks`, once its header is taken away. */
static void check_inner_loops(const LoopNest *nest, const GArray *edges, guint loop, guint blocks)
{
    guint within = loop ? blocks & ~(1U << nest->loops[loop].header) : blocks;
    for (guint block = 0; within >> block; block++) {
        if (!(within >> block & 1))
            continue;
        guint inner = nest->loop_of[block], cycle = 0;
        cr_assert(loop_nest_contains(nest, loop, block));
        cr_assert_eq(inner != loop, reached_from(edges, block, within) >> block & 1);
        if (nest->loops[inner].header != block || nest->loops[inner].parent != loop || inner == loop)
            continue;
        for (guint other = 0; within >> other; other++) {
            bool is_member =
                reached_from(edges, block, within) >> other & reached_from(edges, other, within) >> block & 1;
            cr_assert_eq(loop_nest_contains(nest, inner, other), is_member);
            cycle |= is_member ? 1U << other : 0;
        }
        bool has_side_entrance = false;
        for (guint i = 0; i < edges->len; i++) {
            GraphEdge edge = g_array_index(edges, GraphEdge, i);
            has_side_entrance |= !(cycle >> edge.from & 1) && cycle >> edge.to & 1 && edge.to != block;
        }
        cr_assert_eq(nest->loops[inner].is_irreducible, has_side_entrance);
        cr_assert_eq(nest->loops[inner].depth, nest->loops[loop].depth + 1);
        check_inner_loops(nest, edges, inner, cycle);
    }
}

Test(loop_nest, agrees_with_the_definition_on_random_graphs)
{
    enum { BLOCKS = 10 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 500; round++) {
        g_autoptr(GArray) edges = no_edges();
        for (int i = 0; i < round % 12; i++)
            link_blocks(edges, g_rand_int(random) % BLOCKS, g_rand_int(random) % BLOCKS);
        for (guint i = 1; i < BLOCKS; i++)
            link_blocks(edges, g_rand_int(random) % i, i);
        g_autoptr(LoopNest) nest = loop_nest_create(BLOCKS, edges, 0);
        check_inner_loops(nest, edges, 0, (1U << BLOCKS) - 1);
    }
}

/* Following each entrance out through every loop would take 10^10 steps. */
Test(loop_nest, takes_a_deep_nest_whose_innermost_loop_has_many_entrances, .timeout = 60)
{
    enum { DEPTH = 100000 };
    g_autoptr(GArray) edges = no_edges();
    for (guint i = 0; i < DEPTH; i++) {
        link_blocks(edges, i, i + 1);
        link_blocks(edges, DEPTH, i + 1);
        link_blocks(edges, 0, DEPTH + 1 + i);
        link_blocks(edges, DEPTH + 1 + i, DEPTH);
    }
    g_autoptr(LoopNest) nest = loop_nest_create(2 * DEPTH + 1, edges, 0);
    cr_assert_eq(nest->loop_count, DEPTH + 1);
    cr_expect_eq(nest->loops[nest->loop_of[DEPTH]].depth, DEPTH);
    cr_expect(nest->loops[1].is_irreducible && !nest->loops[DEPTH].is_irreducible);
}
