/* Which instruction a timer's interrupt waited for. A processor finishes its oldest instruction before it takes an
 * interrupt, so the address in a sample is that of the instruction after the slow one. */
#pragma once
#include "base/isa/flow_graph.h"

/* By instruction: the one that ran just before it. The caller frees the array.
 *
 * That is known where there is one way in. After a call it is the call, and at a loop's header it is the loop's one way
 * back, which all turns but the first come by. A branch gives way to a comparison with memory just before it, since
 * the two may run as one.
 *
 * An instruction stands for itself where ways join, at the function's entry, at any block's start if the graph is
 * incomplete, and if an interrupt can come in the middle of it. */
guint *previous_instructions(const FlowGraph *graph);
