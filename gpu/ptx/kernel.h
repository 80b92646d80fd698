/* Counts what one thread of a kernel does, by following its integers through branches, loops and calls. */
#pragma once
#include "gpu/ptx/module.h"

/* A loop whose number of turns is not known. */
typedef struct {
    char *function;            /* The symbol of the device function that it is in; NULL for the kernel itself. */
    uint32_t line, outer_line; /* In the PTX. `outer_line` is that of an enclosing PtxLoop, or 0. */
    PtxCounts turn;            /* The counts of one turn, without the PtxLoops inside it. */
} PtxLoop;

typedef struct {
    char *symbol, *target;
    PtxCounts counts;                                 /* On the longest path, outside `loops`. */
    GPtrArray *loops;                                 /* By line. */
    GPtrArray *unknown_instructions, *external_calls; /* Names. */
    unsigned doubts;                                  /* A bit for each PtxDoubt; none if it is exact. */
    bool is_uneven;                                   /* Bounds guards apart, threads may do different amounts. */
} PtxKernel;

void ptx_kernel_destroy(PtxKernel *kernel);

/* The counts that the kernel's intensity is taken from: those of the loop with most work in a turn, preferring a loop
 * with arithmetic; or else the kernel's own. */
const PtxCounts *ptx_kernel_typical_counts(const PtxKernel *kernel);

/* Operations, tensor ones included, for each byte of global memory; NAN if there are no such bytes. */
double ptx_kernel_intensity(const PtxKernel *kernel);

bool ptx_kernel_counts_equal(const PtxKernel *a, const PtxKernel *b);

/* Steps that may be spent on long loops and repeated calls. One budget serves a whole file, and grows with each
 * module, so that time is linear in its size. */
typedef struct {
    int64_t steps;
} PtxBudget;

#define PTX_BUDGET ((PtxBudget){40000000})

/* The value of every kernel's parameter at `index`. */
typedef struct {
    uint32_t index;
    uint64_t value;
    bool is_used; /* Set once a kernel reads it as an integer. */
} PtxArgument;

/* Appends a PtxKernel for each of the module's kernels; or, unless `wanted` is NULL, for those in that set of Slices.
 * `arguments` holds PtxArguments, or is NULL. */
void ptx_count_kernels(const PtxModule *module, GHashTable *wanted, GArray *arguments, PtxBudget *budget,
                       GPtrArray *kernels);
