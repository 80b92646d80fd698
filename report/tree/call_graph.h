/* The tree of call paths, and the function and arc times that follow from it. Arc times are measured, not shared out.
 */
#pragma once
#include "report/tree/function_table.h"

typedef struct CallNode {
    Function *function; /* NULL at the root, whose children are the outermost functions. */
    struct CallNode *parent, *first_child, *next_sibling;
    uint64_t self_ns, calls;
    bool recursive;     /* Once finished: its function is also among its callers. */
    uint8_t children;   /* private: it stops counting soon */
    unsigned rank_slot; /* For ranks.c. */
} CallNode;

/* Times are of the paths that pass through the arc, each once. `self_ns` is the callee's own part. */
typedef struct {
    Function *caller, *callee;
    uint64_t self_ns, total_ns, gpu_ns;
    uint64_t calls; /* Exact, or 0 if not counted. */
} Arc;

typedef struct CallGraph CallGraph;

CallGraph *call_graph_create(void);
void call_graph_destroy(CallGraph *graph);

/* `path` holds at least one Function, outermost first. Returns its node, to which more time may be added. */
CallNode *call_graph_add(CallGraph *graph, const GPtrArray *path, uint64_t ns, uint64_t calls);

/* The node of the path of `node` with `functions` added. */
CallNode *call_graph_extend(CallGraph *graph, CallNode *node, FunctionSpan functions);

/* Calls with no path: of `callee` in all, and of one arc. Either enters its functions, which need have no time. */
void call_graph_add_calls(CallGraph *graph, Function *callee, uint64_t calls);
void call_graph_add_arc(CallGraph *graph, Function *caller, Function *callee, uint64_t calls);

/* Once, after the last path: fills in each Function's times, calls and arcs, the latter longest first. */
void call_graph_finish(CallGraph *graph);

/* The node after `node` in depth-first order; the first for NULL, and NULL after the last. */
const CallNode *call_graph_next(const CallGraph *graph, const CallNode *node);
