/* The cycles of a call graph: its strongly connected components. */
#pragma once
#include "report/views/call_graph.h"

/* Two or more functions that can each reach the others. */
typedef struct {
    unsigned number;                   /* From 1, by the index of its first member. */
    GPtrArray *members;                /* By index. */
    Cost cost;                         /* In the metric that is shown. */
    uint64_t outer_calls, inner_calls; /* Both 0 unless all were counted. */
} Cycle;

typedef struct {
    GPtrArray *list;
    Cycle **of_function; /* By index; NULL for a function that is in none. */
} Cycles;

/* `functions` are those of the finished graph, in the order of their indexes. */
Cycles cycles_find(const GPtrArray *functions);
void cycles_clear(Cycles *cycles);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cycles, cycles_clear)
