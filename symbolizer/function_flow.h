/* The control flow of a binary's functions. Extents are those of binary_extent, so symbols are optional. Addresses are
 * link-time ones. Not thread-safe. */
#pragma once
#include "base/isa/flow_graph.h"
#include "symbolizer/binary.h"

/* The graph of the function around `address`, with its jump tables, its calls that never return, and its cold
 * part if that jumps back. It borrows the binary's code. NULL if no extent has the address, or the function has
 * megabytes of code. */
FlowGraph *function_flow_create(Binary *binary, uint64_t address);

/* A cheaper graph, of the one `extent`: it lacks the edges from a cold part, and every call returns. NULL as above. */
FlowGraph *function_flow_of_extent(Binary *binary, const IndexedRange *extent);
