/* The strongly connected components of a directed graph. */
#pragma once
#include <glib.h>

typedef struct {
    guint from, to;
} GraphEdge;

/* The component of each of `nodes` nodes, numbered from 0 so that no edge leads to a higher number. The caller frees
 * the array. */
guint *graph_components(guint nodes, const GArray *edges);
